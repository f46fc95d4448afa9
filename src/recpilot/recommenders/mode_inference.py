"""Which mode is a visitor in? Bayes' rule on what they rate, and how."""

import numpy as np
from scipy import special

from recpilot.arrays import Floats, Ints
from recpilot.data.csr import CSR
from recpilot.data.modes import in_mode, leveled, mode_shifts
from recpilot.data.ratings import Ratings
from recpilot.kernels.mode_evidence import add_normal_evidence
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
        sizes = counts.sum(axis=1)
        own = [Factors().fit(in_mode(ratings, mode) or ratings) for mode in range(len(sizes))]
        self.loadings = np.stack([model.loadings() for model in own])
        # A mode with few ratings borrows the pooled noise.
        self.noise = (sizes * [model.offsets.noise for model in own] + 100 * noise) / (sizes + 100)

    def probabilities(self, rated: CSR) -> Floats:
        """A row a visitor and a column a mode. Give at most `MOST_RATINGS` of each visitor."""
        evidence = np.tile(np.log(self.prior), (rated.height, 1))
        np.add.at(evidence, rated.rows, self.choice.T[rated.columns])
        if self.explicit:
            longest = rated.lengths.max(initial=0)
            normal = self.means, self.loadings, self.noise, self.generosity
            add_normal_evidence(rated[:], *normal, np.empty((longest + 1, longest)), evidence)
        odds: Floats = np.exp(evidence - evidence.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        return odds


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
