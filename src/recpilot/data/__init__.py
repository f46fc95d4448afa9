"""Events, ratings and catalogues, and generated data."""
