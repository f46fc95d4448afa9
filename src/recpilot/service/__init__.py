"""What a server stores, and the models that it keeps fitted to it."""
