"""Splitters, declared models and metrics, and the one evaluation that takes them."""
