"""What user kNN and item kNN share: centring, similarity and the weighted mean of neighbours."""

from functools import cached_property
from typing import Literal, Self, TypeAlias

import numpy as np
from pydantic import Field

from recpilot.arrays import Floats, Ints
from recpilot.data.ratings import Ratings
from recpilot.data.rows import Rows
from recpilot.errors import InputError
from recpilot.frozen import Frozen
from recpilot.kernels import neighbors as kernels
from recpilot.kernels.grouping import group
from recpilot.kernels.threads import in_blocks
from recpilot.recommenders.bias import Offsets
from recpilot.recommenders.lists import filled, tie_breaks

Similarity: TypeAlias = Literal["shrunk", "pearson", "cosine"]
_METHODS = {"shrunk": kernels.SHRUNK, "pearson": kernels.PEARSON, "cosine": kernels.COSINE}
_VISITS_A_BLOCK = 10_000_000


class NeighborSettings(Frozen):
    """prediction = centre + Σ w·(neighbour's rating − its centre) / (damping + Σ w), for w > 0.

    shrunk:  the correlation of residuals from Bias on the n shared ratings, times
             (n − 1) / (n − 1 + shrinkage).
    pearson: the correlation of the shared ratings, about their own means.
    cosine:  x·y / (|x|·|y| + shrinkage), on the whole rows of raw ratings or clicks.

    The default is shrunk for ratings, and cosine for clicks. For clicks, and in item kNN's lists
    under the cosine, the score is Σ w·rating: no centre and no division.
    """

    neighbors: int = Field(40, ge=1)
    similarity: Similarity | None = None
    shrinkage: float | None = Field(None, ge=0, description="100 for shrunk and 0 for cosine")
    center: Literal["bias", "mean"] = "bias"
    damping: float = Field(0.4, ge=0)

    def for_data(self, ratings: Ratings) -> Self:
        """The settings with the similarity filled in."""
        if ratings.implicit and self.similarity not in (None, "cosine"):
            raise InputError(f"Clicks do not vary, so they have no {self.similarity} similarity.")
        default = "cosine" if ratings.implicit else "shrunk"
        return self.model_copy(update={"similarity": self.similarity or default})


def residuals(offsets: Offsets, rated: Rows) -> Rows:
    """What Bias leaves unexplained. Someone who gives one rating to everything shows no taste."""
    return Rows(rated.starts, rated.columns, offsets.split(rated, only_varied=True)[1])


def fitted_residuals(ratings: Ratings) -> tuple[Rows, Rows]:
    """The residuals of the fitted ratings, by user and by item."""
    by_user = residuals(ratings.derived(Offsets), ratings.by_user)
    return by_user, by_user.transposed(len(ratings.item_ids))


def row_means(rows: Rows) -> Floats:
    return rows.sums(rows.values) / np.maximum(rows.lengths, 1)


class Candidates:
    """The users, or the items, among whom neighbours are sought."""

    def __init__(self, settings: NeighborSettings, postings: Rows, count: int) -> None:
        self.settings = settings
        self.postings = postings
        self.count = count

    @cached_property
    def measure(self) -> kernels.Measure:
        method = _METHODS[self.settings.similarity or "shrunk"]
        norms, shrinkage = np.zeros(0), self.settings.shrinkage
        if method == kernels.COSINE:
            norms = np.sqrt(np.bincount(self.postings.columns, self.postings.values**2, self.count))
        if shrinkage is None:
            shrinkage = 100 if method == kernels.SHRUNK else 0
        return kernels.Measure(method, float(shrinkage), norms, tie_breaks(self.count))

    def _block(self, queries: Rows) -> int:
        visits = self.postings.lengths[queries.columns].sum() + 1
        return int(np.clip(_VISITS_A_BLOCK * queries.height // visits, 4, 512))

    def weighted_means(
        self, queries: Rows, selves: Ints, query: Ints, lists: Rows, listed: Ints
    ) -> Floats:
        """For each k, the weighted mean of row `listed[k]` of `lists`, as seen from `query[k]`."""
        starts, order = group(query.astype(np.int32), queries.height)
        means = np.empty(len(order))
        in_blocks(
            kernels.weighted_means,
            queries.height,
            self._block(queries),
            queries,
            selves.astype(np.int32),
            self.postings,
            self.measure,
            (starts, listed[order].astype(np.int32)),
            lists,
            self.settings.neighbors,
            float(self.settings.damping),
            means,
        )
        unsorted = np.empty_like(means)
        unsorted[order] = means
        return unsorted

    def nearest(self, queries: Rows, selves: Ints, n: int) -> Rows:
        """Each query's `n` most similar candidates, best first. Only positive similarities count."""
        found = np.zeros((queries.height, min(n, self.count)), np.int32)
        closeness = np.zeros(found.shape)
        arguments = queries, selves.astype(np.int32), self.postings, self.measure, found, closeness
        in_blocks(kernels.most_similar, queries.height, self._block(queries), *arguments)
        order = np.argsort(-closeness, axis=1)
        closest = np.take_along_axis(closeness, order, 1).round(12)
        return filled(np.take_along_axis(found, order, 1), closest, 0)
