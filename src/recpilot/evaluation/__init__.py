"""Holdouts, metrics and the fair comparison of models."""
