"""Everything that Im's paper does with one domain."""

from recpilot.data.ratings import Ratings
from recpilot.papers.im import curves, pilots
from recpilot.papers.im.draws import Panel
from recpilot.papers.im.hypotheses import NAMES, judge, untestable
from recpilot.papers.im.mixing import in_both_modes, mixtures
from recpilot.papers.im.modes import select, sizes_up_to
from recpilot.papers.im.result import ImResult
from recpilot.papers.im.settings import ImSettings
from recpilot.papers.im.simulation import Simulation
from recpilot.papers.im.statistics import describe, mode_difference
from recpilot.studies.context import Context


def run(ratings: Ratings, context: Context, settings: ImSettings, mixing: bool = True) -> ImResult:
    """Data that allows no simulation still gets a result, with every hypothesis not testable."""
    result = ImResult(settings=settings, scale=ratings.scale, hypotheses={})
    if ratings.implicit:
        return _untested(result, "The paper's measures need ratings, and these are clicks.")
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
        largest = max(statistics, key=lambda row: row.eligible).mode
        return _untested(result, f"Too little data in {largest}: {selection.left_out[largest]}.")

    names = [row.mode for row in selection.modes]
    numbers = (
        [ratings.mode_ids.numbers[name] for name in names] if len(ratings.mode_ids) > 1 else [0]
    )
    simulation = Simulation(Panel.of(ratings, numbers), settings, context.runner)
    sizes = {
        row.mode: sizes_up_to(min(row.users, selection.users), settings) for row in selection.modes
    }
    pair, users = names[:2], sizes[names[0]][-1]
    found = curves.curves(simulation, sizes)
    result = result.model_copy(
        update={
            "curves": found,
            "slopes": curves.slopes(found),
            "differences": [mode_difference(ratings, name, names[0]) for name in names[1:]],
            "spreads": pilots.spreads(simulation, pair, users) if settings.pilots else [],
            "group_sizes": pilots.group_sizes(simulation, pair, users) if settings.pilots else [],
        }
    )
    if len(pair) == 2:
        mixed = mixtures(simulation, pair, users) if mixing else []
        result = result.model_copy(
            update={
                "pair": tuple(pair),
                "roles_known": selection.roles_known,
                "head_start": curves.head_start(*found[:2]),
                "mixtures": mixed,
                "mixing": in_both_modes(*mixed) if mixed else {},
            }
        )
    return result.model_copy(update={"hypotheses": judge(result)})


def _untested(result: ImResult, reason: str) -> ImResult:
    return result.model_copy(update={"hypotheses": dict.fromkeys(NAMES, untestable(reason))})
