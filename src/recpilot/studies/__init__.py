"""The studies, their results and the runner of their trials."""
