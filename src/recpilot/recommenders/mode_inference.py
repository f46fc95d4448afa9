"""Which mode is a visitor in? Bayes' rule on what they rate, and how."""

import numpy as np
from scipy import special

from recpilot.arrays import Floats, Ints
from recpilot.data.modes import in_mode, leveled, mode_shifts
from recpilot.data.ratings import Ratings
from recpilot.recommenders.bias import Offsets
from recpilot.recommenders.factors import Factors

_STRENGTHS = np.geomspace(0.1, 1e5, 25)
MOST_RATINGS = 50  # more would cost time, and add little but overconfidence


class ModeInference:
    """P(mode) × P(these items | mode) × P(these ratings | items, mode).

    The ratings are jointly normal about the mode's item means, with the covariance that a
    visitor's unknown offset and factors give them.
    """

    def __init__(self, ratings: Ratings) -> None:
        shape = len(ratings.mode_ids), len(ratings.item_ids)
        cells = ratings.modes.astype(np.int64) * shape[1] + ratings.items
        counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
        self.prior = (counts.sum(axis=1) + 1e-9) / counts.sum()
        self.choice = np.log(_shares(counts, self.prior) / self.prior[:, None])
        self.explicit = not ratings.implicit
        if self.explicit:
            self._fit_ratings(ratings, cells, counts)

    def _fit_ratings(self, ratings: Ratings, cells: Ints, counts: Ints) -> None:
        shifts = mode_shifts(ratings)
        level = leveled(ratings, shifts)
        offsets = Offsets(level)
        common = offsets.mean + offsets.items[:-1]
        left = level.values - common[level.items] - offsets.split(level.by_user)[0][level.users]
        totals = np.bincount(cells, left, counts.size).reshape(counts.shape)
        noise = max(float(left.var()), offsets.noise)
        # The method of moments, as for Bias's slopes: chance differences shrink to nothing.
        variance = max((totals**2 - noise * counts).sum() / (counts**2.0).sum(), 0)
        self.means = common + shifts[:, None] + variance * totals / (variance * counts + noise)
        self.generosity = offsets.noise / offsets.user_shrinkage
        self.loadings: list[Floats] = []
        self.noise: list[float] = []
        for mode, size in enumerate(counts.sum(axis=1)):
            own = Factors().fit(in_mode(ratings, mode) if size else ratings)
            self.loadings.append(own.loadings())
            # A mode with few ratings borrows the pooled noise.
            self.noise.append((size * own.offsets.noise + 100 * noise) / (size + 100))

    def probabilities(self, items: Ints, values: Floats) -> Floats:
        """The probability of each mode, given one visitor's ratings."""
        items, values = items[-MOST_RATINGS:], values[-MOST_RATINGS:]
        evidence = np.log(self.prior) + self.choice[:, items].sum(axis=1)
        if self.explicit and len(items):
            loadings = np.stack([table[items] for table in self.loadings])
            covariance = loadings @ loadings.transpose(0, 2, 1) + self.generosity
            # Taste is part of each rating's variance, not an addition to it.
            diagonal = np.einsum("mii->mi", covariance)
            total = np.array(self.noise)[:, None] + self.generosity
            diagonal[:] = np.maximum(total, diagonal + 0.5 * (total - self.generosity))
            left = (values - self.means[:, items])[:, :, None]
            distance = (left * np.linalg.solve(covariance, left)).sum(axis=(1, 2))
            evidence -= (distance + np.linalg.slogdet(covariance)[1]) / 2
        odds: Floats = np.exp(evidence - evidence.max())
        return odds / float(odds.sum())


def _shares(counts: Ints, prior: Floats) -> Floats:
    """Each mode's share of each item, shrunk to the prior by the likeliest Dirichlet strength."""
    totals = counts.sum(axis=0)

    def likelihood(strength: float) -> float:
        pseudo = strength * prior[:, None]
        within = (special.gammaln(counts + pseudo) - special.gammaln(pseudo)).sum()
        return float(
            within - (special.gammaln(totals + strength) - special.gammaln(strength)).sum()
        )

    strength = float(max(_STRENGTHS, key=likelihood))
    shares: Floats = (counts + strength * prior[:, None]) / (totals + strength)
    return shares
