"""Participants, their stored ratings and the live model."""
