"""Builders, drivers, mock servers and fixtures that tests of several folders share."""
