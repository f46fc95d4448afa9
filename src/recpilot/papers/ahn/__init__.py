"""Ahn's simulated shopping, to the letter."""
