"""The paper browser."""
