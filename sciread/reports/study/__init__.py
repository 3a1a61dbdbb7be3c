"""The sections of a study's report: one question to a file."""
