"""The two pilot simulations of section IV.4. They are reported, and change no setting."""

from dataclasses import replace
from typing import Literal

import numpy as np

from recpilot.arrays import Floats
from recpilot.papers.im.draws import Condition
from recpilot.papers.im.result import MEASURES, GroupSizes, Measure, Spread
from recpilot.papers.im.simulation import Simulation

_GROUP_SIZES = (5, *range(10, 101, 10), 125, 150, 200, 300, 500, 750, 1000)


def spreads(simulation: Simulation, modes: list[str], users: int) -> list[Spread]:
    """Figure 4. It goes to twice the iterations in use, to show whether those are enough."""
    used = simulation.settings
    doubled = {"user_draws": 2 * used.user_draws, "item_draws": 2 * used.item_draws}
    longer = replace(simulation, settings=used.model_copy(update=doubled))
    conditions = [Condition(users, mode) for mode in range(len(modes))]
    found = []
    for mode, errors in zip(modes, longer.run("Im: iterations", conditions), strict=True):
        tables = {measure: getattr(errors, measure)[..., 0] for measure in MEASURES}
        by_users = {m: t[:, : used.item_draws].mean(axis=1)[None] for m, t in tables.items()}
        found += [_spread(mode, "items", tables), _spread(mode, "users", by_users)]
    return found


def _spread(mode: str, of: Literal["items", "users"], tables: dict[Measure, Floats]) -> Spread:
    """A table has a column an iteration. Its rows repeat the experiment."""
    counts = list(range(2, tables["mad"].shape[1] + 1))
    sd = {
        measure: [float(np.sqrt(table[:, :count].var(axis=1, ddof=1).mean())) for count in counts]
        for measure, table in tables.items()
    }
    return Spread(mode=mode, of=of, iterations=counts, sd=sd)


def group_sizes(simulation: Simulation, modes: list[str], users: int) -> list[GroupSizes]:
    """Accuracy against the size of the reference group. Of equally good sizes the smallest wins."""
    sizes = sorted({min(size, users - 1) for size in _GROUP_SIZES})
    conditions = [Condition(users, mode) for mode in range(len(modes))]
    outcomes = simulation.run("Im: group sizes", conditions, sizes)
    found = []
    for mode, errors in zip(modes, outcomes, strict=True):
        mad, rank_gain = (e.mean(axis=(0, 1)).round(10) for e in (errors.mad, errors.rank_gain))
        found.append(
            GroupSizes(
                mode=mode,
                x=sizes,
                points=[errors.accuracy(slice(n, n + 1)) for n in range(len(sizes))],
                users=users,
                best={"mad": sizes[mad.argmin()], "rank_gain": sizes[rank_gain.argmax()]},
            )
        )
    return found
