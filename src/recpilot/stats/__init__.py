"""Intervals, verdicts and tests."""
