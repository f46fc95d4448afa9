"""Everything that Im's paper does with one domain."""

from recpilot.data.ratings import Ratings
from recpilot.papers.im import experiments
from recpilot.papers.im.experiments import in_both_modes, mixtures
from recpilot.papers.im.hypotheses import NAMES, judge, untestable
from recpilot.papers.im.modes import describe, mode_difference, select, sizes_up_to
from recpilot.papers.im.result import Hypothesis, ImResult
from recpilot.papers.im.settings import ImSettings
from recpilot.papers.im.simulation import Panel, Simulation
from recpilot.studies.study import Context


def run(ratings: Ratings, context: Context, settings: ImSettings, mixing: bool = True) -> ImResult:
    """Data that allows no simulation still gets a result, with every hypothesis not testable."""
    result = ImResult(settings=settings, scale=ratings.scale, hypotheses={})
    if ratings.implicit:
        return _untested(result, untestable("clicks"))
    overall, statistics = describe(ratings, settings)
    selection = select(statistics, ratings, settings)
    result = result.model_copy(
        update={
            # The row of a mode with one user would give that user's ratings away.
            "overall": overall if overall.users > 1 else None,
            "statistics": [row for row in statistics if row.users > 1],
            "left_out": selection.left_out,
        }
    )
    if not selection.modes:
        largest = max(statistics, key=lambda row: row.eligible)
        evidence = {
            "mode": largest.mode,
            "found": largest.eligible,
            "needed": settings.fewest_users,
        }
        code = selection.left_out[largest.mode]
        return _untested(
            result, untestable(code, ratings=settings.hidden + settings.kept, **evidence)
        )

    names = [row.mode for row in selection.modes]
    numbers = (
        [ratings.mode_ids.numbers[name] for name in names] if len(ratings.mode_ids) > 1 else [0]
    )
    simulation = Simulation(Panel.of(ratings, numbers), settings, context.runner)
    sizes = {
        row.mode: sizes_up_to(min(row.users, selection.users), settings) for row in selection.modes
    }
    pair, users = names[:2], sizes[names[0]][-1]
    found = experiments.curves(simulation, sizes)
    result = result.model_copy(
        update={
            "curves": found,
            "slopes": experiments.slopes(found),
            "differences": [mode_difference(ratings, name, names[0]) for name in names[1:]],
            "spreads": experiments.spreads(simulation, pair, users) if settings.pilots else [],
            "group_sizes": experiments.group_sizes(simulation, pair, users)
            if settings.pilots
            else [],
        }
    )
    if len(pair) == 2:
        mixed = mixtures(simulation, pair, users) if mixing else []
        result = result.model_copy(
            update={
                "pair": tuple(pair),
                "roles_known": selection.roles_known,
                "head_start": experiments.head_start(*found[:2]),
                "mixtures": mixed,
                "mixing": in_both_modes(*mixed) if mixed else {},
            }
        )
    return result.model_copy(update={"hypotheses": judge(result)})


def _untested(result: ImResult, why: Hypothesis) -> ImResult:
    return result.model_copy(update={"hypotheses": dict.fromkeys(NAMES, why)})
