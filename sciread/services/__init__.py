"""Clients of the outside services that a user names."""
