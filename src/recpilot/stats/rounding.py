"""Counts that are estimates, and should not look exact."""


def roughly(count: float) -> int:
    """To two significant figures."""
    return round(float(f"{count:.2g}"))
