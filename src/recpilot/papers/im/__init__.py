"""Im's study of domains and search modes, to the letter."""
