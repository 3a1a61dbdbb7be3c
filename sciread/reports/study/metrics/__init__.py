"""The sections that compare metrics and LLM judges with people."""
