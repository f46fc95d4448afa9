"""Findings in words, charts and the report page."""
