"""Figures 4 to 6, and the second pilot."""

from collections.abc import Sequence

import numpy as np

from recpilot.papers.im.result import MEASURES, ImResult, Measure, Sweep
from recpilot.report.blocks import Chart, Series
from recpilot.report.im.tables import NAMES, PRIMARY, number

AXES: dict[Measure, str] = {
    "mad": "MAD (lower is better)",
    "rank_gain": "Rank gain",
    "mad_gain": "MAD gain",
}
_GAIN = "A gain is the item average's error minus CF's. "
_BANDS = "Intervals (95%) cover the variance between draws, and not that of who is in the data."


def _lines(sweeps: Sequence[Sweep], measure: Measure, step: int = 1) -> list[Series]:
    return [Series(s.mode, [x * step for x in s.x], s.intervals(measure)) for s in sweeps]


def figure_4(result: ImResult) -> list[Chart]:
    if not result.spreads:
        return []
    used = {"items": result.settings.item_draws, "users": result.settings.user_draws}
    charts = []
    for letter, (of, count) in zip("ab", used.items(), strict=True):
        spreads = [spread for spread in result.spreads if spread.of == of]
        series = []
        for spread in spreads:
            sd, x = spread.sd["rank_gain"], spread.iterations
            errors = (np.array(sd) / np.sqrt(x)).tolist()
            series += [
                Series(f"{spread.mode}: one draw", x, sd),
                Series(f"{spread.mode}: their average", x, errors, dashed=True),
            ]
        error = max(spread.sd["rank_gain"][-1] for spread in spreads) / np.sqrt(count)
        gain = "one sample's rank gain" if of == "items" else "the rank gain"
        charts.append(
            Chart(
                f"Figure 4{letter}. {count} draws of {of} leave a standard error of "
                f"{error:.3f} on {gain}",
                f"Draws of {of}",
                "Standard deviation",
                series,
                "The spread among the first draws, and the standard error of their average.",
            )
        )
    return charts


def group_sizes(result: ImResult) -> list[Chart]:
    pilots = result.group_sizes
    smallest, largest = result.settings.group_sizes
    return [
        Chart(
            f"Pilot. By {NAMES[measure]}, the best reference group has "
            + " and ".join(f"{pilot.best[measure]:,} users in {pilot.mode}" for pilot in pilots),
            "Size of the reference group",
            AXES[measure],
            _lines(pilots, measure),
            f"In samples of {pilots[0].users:,} users. A line goes flat where no more users "
            f"correlate positively. All other figures average the sizes {smallest} to {largest}.",
            log_x=True,
        )
        for measure in PRIMARY
        if pilots
    ]


def figure_5(result: ImResult) -> list[Chart]:
    if not result.curves:
        return []
    first = result.curves[0]
    fallback = "; ".join(
        f"{curve.points[0].fallback:.0%} to {curve.points[-1].fallback:.0%} in {curve.mode}"
        for curve in result.curves
    )
    charts = []
    for letter, measure in zip("abc", MEASURES, strict=True):
        y = first.line(measure)[1]
        charts.append(
            Chart(
                f"Figure 5{letter}. In {first.mode}, {NAMES[measure]} is {number(y[0])} at "
                f"{first.x[0]:,} users and {number(y[-1])} at {first.x[-1]:,}",
                "Users",
                AXES[measure],
                _lines(result.curves, measure),
                f"{_GAIN if measure != 'mad' else ''}{_BANDS} Predictions that fell back to the "
                f"item average, from the smallest sample to the largest: {fallback}.",
            )
        )
    return charts


def figure_6(result: ImResult) -> list[Chart]:
    if not result.mixtures:
        return []
    first, second = result.mixtures
    shares = [point.fallback for mixture in result.mixtures for point in mixture.points]
    charts = []
    for letter, measure in zip("ab", PRIMARY, strict=True):
        own = (first.line(measure)[1] + second.line(measure)[1][::-1]) / 2
        charts.append(
            Chart(
                f"Figure 6{letter}. Over both modes, {NAMES[measure]} is {number(own[-1])} "
                f"unmixed and {number(own[len(own) // 2])} in an even mix",
                f"Users in {first.mode} (%); the rest are in {second.mode}",
                AXES[measure],
                _lines(result.mixtures, measure, step=10),
                f"Samples of {first.users:,} users. A line is the mode in which the test users are "
                f"scored. {min(shares):.0%} to {max(shares):.0%} of the predictions fell back to "
                f"the item average. {_BANDS}",
            )
        )
    return charts
