"""Ratings and catalogues: the types, reading and generated data."""
