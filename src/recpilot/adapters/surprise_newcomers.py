"""Surprise scores only the users that it was fitted on. This adds others, without refitting.

Each newcomer gets the parameters that are a user's own, from their history alone. All that was
learned of items and of fitted users stays as it is, and no newcomer is anyone's neighbour.
"""

import copy
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from recpilot.adapters.people import each_row
from recpilot.arrays import Floats, Ints
from recpilot.data.csr import CSR
from recpilot.errors import InputError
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
