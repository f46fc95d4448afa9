"""Live tests: how long one takes, who gets which list, and what its log shows."""
