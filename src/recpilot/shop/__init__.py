"""The simulated store, its shoppers and the search for their strategies."""
