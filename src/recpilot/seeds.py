"""Random streams that depend on a seed and a name, never on the order of the work."""

import zlib

import numpy as np


def stream(seed: int, *key: int | str) -> np.random.Generator:
    """The same seed and key always give the same numbers; other keys give independent ones."""
    numbers = [zlib.crc32(part.encode()) if isinstance(part, str) else int(part) for part in key]
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=numbers))
