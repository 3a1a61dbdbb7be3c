"""Widgets and colours that several screens share."""
