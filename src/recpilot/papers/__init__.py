"""The protocols of Im and Ahn to the letter, on the same parts as the studies."""
