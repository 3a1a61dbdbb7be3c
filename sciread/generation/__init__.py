"""Prompts, strategies and contribution extraction."""
