"""The Surprise library's algorithms.

Surprise scores only the users that it was fitted on. Here a newcomer gets the parameters that are
a user's own, from their history alone. Nothing else is refitted, and no newcomer is a neighbour.
"""

import copy
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from recpilot.adapters.people import Numbering, as_fitted, each_row
from recpilot.arrays import Floats, Ints
from recpilot.data.csr import CSR
from recpilot.data.ids import UNKNOWN
from recpilot.data.ratings import Ratings
from recpilot.errors import InputError
from recpilot.recommenders.algorithm import reads_frames
from recpilot.recommenders.bias import Bias
from recpilot.recommenders.model import Model
from recpilot.recommenders.protocol import Histories
from recpilot.recommenders.similarity import row_means
from recpilot.seeds import stream

_STEPS = 4


def by_row(rows: CSR, first: int = 0) -> dict[int, list[tuple[int, float]]]:
    """The form of a trainset's `ur` and `ir`."""
    return {
        number: list(zip(columns.tolist(), values.tolist(), strict=True))
        for number, (columns, values) in enumerate(each_row(rows), first)
    }


def with_newcomers(fitted: Any, people: Histories) -> Any:
    """A shallow copy of the algorithm, in which these people follow the fitted users."""
    algorithm, trainset = copy.copy(fitted), copy.copy(fitted.trainset)
    trainset._global_mean = fitted.trainset.global_mean
    trainset.ur = trainset.ur | by_row(people.rated, trainset.n_users)
    trainset.n_users += people.rated.height
    algorithm.trainset = trainset
    folding_of(fitted)(algorithm, people)
    return algorithm


def _extend(algorithm: Any, **parameters: Any) -> None:
    for name, values in parameters.items():
        setattr(algorithm, name, np.concatenate([getattr(algorithm, name), values]))


def _descend(
    point: Floats, design: Floats, targets: Floats, rates: Floats, penalties: Floats
) -> Floats:
    """Where gradient descent from `point` stops. `rates` are learning rates times epochs.

    Surprise stops long before the optimum, which would overfit. A few implicit steps follow the
    same path whatever the order of the ratings.
    """
    from scipy.linalg import lu_factor, lu_solve

    step = rates / _STEPS
    curvature = design.T @ design + np.diag(len(targets) * penalties)
    factored = lu_factor(np.eye(len(step)) + step[:, None] * curvature, check_finite=False)
    pull = step * (design.T @ targets)
    for _ in range(_STEPS):
        point = lu_solve(factored, point + pull, check_finite=False)
    return point


def _svd(algorithm: Any, people: Histories) -> None:
    a, biased = algorithm, getattr(algorithm, "biased", True)
    rates = a.n_epochs * np.array([a.lr_bu * biased, *[a.lr_pu] * a.n_factors])
    penalties = np.array([a.reg_bu, *[a.reg_pu] * a.n_factors])

    def solve(items: Ints, values: Floats) -> Floats:
        targets = values - biased * (a.trainset.global_mean + a.bi[items])
        if hasattr(a, "yj"):
            targets -= a.qi[items] @ a.yj[items].sum(axis=0) / np.sqrt(len(items))
        design = np.column_stack([np.ones(len(items)), a.qi[items]])
        # Fitted users keep much of their random start. Without one, newcomers would do better.
        rng = stream(zlib.crc32(items.tobytes()), "start")
        start = np.append(0, rng.normal(a.init_mean, a.init_std_dev, a.n_factors))
        return _descend(start, design, targets, rates, penalties)

    solved = np.array([solve(*row) for row in each_row(people.rated)])
    _extend(a, bu=solved[:, 0], pu=solved[:, 1:])


def _nmf(algorithm: Any, people: Histories) -> None:
    """Surprise's own updates, from the middle of its starting range."""
    a, solved = algorithm, []
    for items, values in each_row(people.rated):
        factors, offset, traits = (
            np.full(a.n_factors, (a.init_low + a.init_high) / 2),
            0,
            a.qi[items],
        )
        base = a.biased * (a.trainset.global_mean + a.bi[items])
        rate = a.biased * (1 - (1 - a.lr_bu) ** len(items))
        for _ in range(a.n_epochs):
            estimates = base + offset + traits @ factors
            offset += rate * ((values - estimates).mean() - a.reg_bu * offset)
            divisor = estimates @ traits + len(items) * a.reg_pu * factors
            factors *= np.divide(
                values @ traits, divisor, np.zeros(len(factors)), where=divisor != 0
            )
        solved.append([offset, *factors])
    _extend(a, bu=np.array(solved)[:, 0], pu=np.array(solved)[:, 1:])


def _baseline(algorithm: Any, people: Histories) -> None:
    rated, options = people.rated, algorithm.bsl_options
    totals = rated.sums(rated.values - algorithm.trainset.global_mean - algorithm.bi[rated.columns])
    if options.get("method", "als") == "als":
        offsets = totals / (options.get("reg_u", 15) + rated.lengths)
    else:
        decay = 1 + options.get("reg", 0.02)
        left = (1 - options.get("learning_rate", 0.005) * decay) ** options.get("n_epochs", 20)
        offsets = totals / (rated.lengths * decay) * (1 - left**rated.lengths)
    _extend(algorithm, bu=offsets)


def _slope_one(algorithm: Any, people: Histories) -> None:
    _extend(algorithm, user_mean=row_means(people.rated))


def _knn(algorithm: Any, people: Histories) -> None:
    a, trainset = algorithm, algorithm.trainset
    if a.bu is not None:
        _baseline(a, people)
        a.bx, a.by = a.switch(a.bu, a.bi)
    if not a.sim_options["user_based"]:
        a.yr = trainset.ur
        return
    if hasattr(a, "means"):
        _extend(a, means=row_means(people.rated))
    if hasattr(a, "sigmas"):
        _extend(a, sigmas=[values.std() or a.overall_sigma for _, values in each_row(people.rated)])
    # A similarity depends on its two users alone. Neighbours still come from `yr`: the fitted.
    first = trainset.n_users - people.rated.height
    raters = people.rated.transposed(trainset.n_items)
    added = by_row(raters._replace(columns=raters.columns + first))
    trainset.ir = {item: fitted + added[item] for item, fitted in trainset.ir.items()}
    a.sim = a.compute_similarities()
    twins = np.flatnonzero(people.users >= 0)
    a.sim[first + twins, people.users[twins]] = 0


_FOLDINGS = {
    **dict.fromkeys(("SVD", "SVDpp"), _svd),
    "NMF": _nmf,
    "SlopeOne": _slope_one,
    "BaselineOnly": _baseline,
    **dict.fromkeys(("KNNBasic", "KNNWithMeans", "KNNWithZScore", "KNNBaseline"), _knn),
}


def folding_of(algorithm: Any) -> Callable[[Any, Histories], None]:
    for kind in type(algorithm).__mro__:
        if kind.__module__.startswith("surprise.") and kind.__name__ in _FOLDINGS:
            return _FOLDINGS[kind.__name__]
    raise InputError(
        f"The studies score people whom a model was not fitted on. The Surprise adapter can do "
        f"that with an instance of {', '.join(_FOLDINGS)}, but not of {type(algorithm).__name__}."
    )


@dataclass(frozen=True)
class Surprise:
    """SVD, SVDpp, NMF, SlopeOne, BaselineOnly or one of the kNN algorithms. For ratings only."""

    algorithm: Any
    name: str = ""
    seed: int = 0  # where the algorithm has no `random_state`
    predicts_ratings: ClassVar[bool] = True
    thread_safe: ClassVar[bool] = True

    def __post_init__(self) -> None:
        folding_of(self.algorithm)
        object.__setattr__(self, "name", self.name or f"Surprise {type(self.algorithm).__name__}")

    @reads_frames
    def fit(self, ratings: Ratings) -> "SurpriseModel":
        if ratings.implicit:
            raise InputError(
                "Surprise predicts ratings, and these are clicks, whose values are all the same. "
                "Use a model for clicks, such as implicit's."
            )
        return SurpriseModel(self, ratings)


class SurpriseModel(Model):
    def __init__(self, settings: Surprise, ratings: Ratings) -> None:
        from surprise import Trainset

        super().__init__(settings.name, ratings, Bias().fit(ratings))
        self.numbering = Numbering(ratings.by_user, len(ratings.item_ids))
        rows, items = self.numbering.fitted, len(self.numbering.rated)
        trainset = Trainset(
            by_row(rows),
            by_row(rows.transposed(items)),
            rows.height,
            items,
            len(rows.values),
            ratings.scale,
            {user: user for user in range(rows.height)},
            {item: item for item in range(items)},
        )
        self.algorithm = copy.deepcopy(settings.algorithm)
        self.algorithm.verbose = False
        if getattr(self.algorithm, "random_state", 0) is None:
            self.algorithm.random_state = settings.seed
        self.algorithm.fit(trainset)

    def _knowing(self, algorithm: Any, histories: Histories) -> tuple[Any, Ints]:
        """The algorithm with these people in it, and its number for each who has a history."""
        people = self.numbering.histories(histories)
        users = as_fitted(people, self.numbering.fitted)
        new = np.flatnonzero((users == UNKNOWN) & (people.rated.lengths > 0))
        if not len(new):
            return algorithm, users
        users[new] = self.numbering.fitted.height + np.arange(len(new))
        return with_newcomers(algorithm, people.take(new)), users

    def score(self, histories: Histories, who: Ints, items: Ints) -> Floats:
        return self._estimates(self.algorithm, histories, who, items)

    def score_all(self, histories: Histories) -> Floats:
        """For lists. A random start would drown the one rating that a strip is made from."""
        algorithm, shape = (
            copy.copy(self.algorithm),
            (histories.rated.height, len(self.numbering.items)),
        )
        algorithm.init_std_dev = 0
        who, items = np.indices(shape).reshape(2, -1)
        return self._estimates(algorithm, histories, who, items).reshape(shape)

    def _estimates(self, algorithm: Any, histories: Histories, who: Ints, items: Ints) -> Floats:
        from surprise import PredictionImpossible

        algorithm, users = self._knowing(algorithm, histories)
        scores = np.full(len(who), np.nan)
        pairs = zip(users[who].tolist(), self.numbering.items[items].tolist(), strict=True)
        for place, (user, item) in enumerate(pairs):
            if user == UNKNOWN or item == UNKNOWN:
                continue
            # Surprise's own `predict` would put the overall mean here, uncounted.
            try:
                estimate = algorithm.estimate(user, item)
            except PredictionImpossible:
                continue
            scores[place] = estimate[0] if isinstance(estimate, tuple) else estimate
        return scores
