"""The smoothest patterns in the graph of users and items, as graph filters use them."""

import numpy as np
from scipy.sparse import csr_array

from recpilot.arrays import Floats
from recpilot.data.csr import CSR
from recpilot.seeds import stream

_USER_POWER, _ITEM_POWER = 0.3, 0.4
_ROUNDS = 4


class Spectrum:
    """The leading singular vectors of the clicks, with busy users and popular items scaled down.

    `project(history) @ items.T` is the low-pass filter of GF-CF (Shen et al. 2021). The few rounds
    of subspace iteration leave the cut soft, which ranks no worse than an exact one.
    """

    def __init__(self, rows: CSR, width: int, rank: int, seed: int) -> None:
        clicks = np.bincount(rows.columns, rows.values, width)
        self._scales = np.where(clicks > 0, clicks, np.inf) ** -_ITEM_POWER
        shares = np.repeat(rows.sums(rows.values), rows.lengths) ** -_USER_POWER
        matrix = self._matrix(rows._replace(values=rows.values * shares), self._scales)
        back = matrix.T.tocsr()
        basis = stream(seed, "spectrum").standard_normal((width, rank), np.float32)
        for _ in range(_ROUNDS):
            basis = back @ (matrix @ basis)
            squares, axes = _principal_axes(basis)
            basis = basis @ (axes / np.sqrt(squares)).astype(np.float32)
        self.strengths, axes = _principal_axes(matrix @ basis)
        self.items: Floats = basis @ axes.astype(np.float32)
        self.items *= (clicks**_ITEM_POWER)[:, None]

    def project(self, histories: CSR) -> Floats:
        """A row a person, and a column a pattern, the strongest first."""
        people: Floats = self._matrix(histories, self._scales**2) @ self.items
        return people

    @staticmethod
    def _matrix(rows: CSR, scales: Floats) -> csr_array:
        values = (rows.values * scales[rows.columns]).astype(np.float32)
        return csr_array((values, rows.columns, rows.starts), (rows.height, len(scales)))


def _principal_axes(vectors: Floats) -> tuple[Floats, Floats]:
    """Squared singular values, falling, and their axes, without those lost in float32's noise."""
    squares, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    kept = np.flatnonzero(squares > 1e-6 * squares[-1])[::-1]
    return squares[kept], axes[:, kept]
