"""What stands behind the accuracy verdict: the models, who gains, and the second opinions."""

from recpilot.report.blocks import Block, Chart, Series, Table, percent, percent_range
from recpilot.stats.curves import crossing
from recpilot.studies.accuracy.result import AccuracyResult, Comparison, Heterogeneity, Point

_FIGURES = {
    "rank_error": ("Rank error", "{:.3f}"),
    "recall": ("Recall", "{:.1%}"),
    "hit_rate": ("Hit rate", "{:.1%}"),
    "catalog_coverage": ("Catalogue shown", "{:.1%}"),
    "fallback_share": ("Fallback", "{:.1%}"),
}


def details(result: AccuracyResult) -> list[Block]:
    blocks: list[Block] = [_models("All models, with all the users", result)]
    if result.gain_over_bias and result.baseline != "bias":
        blocks.append(f"Against plain bias, the gain is {percent_range(result.gain_over_bias)}.")
    # Parts of a gain that may not exist would only invite guesses.
    if result.gain.low > 0:
        blocks += [*_history(result), *_popularity(result)]
    if result.heterogeneity:
        blocks.append(_heterogeneity(result.heterogeneity))
    if later := result.time_split:
        title = (
            f"On the latest data, learning only from the past, CF gains {percent_range(later.gain)}"
        )
        blocks.append(_models(title, later))
    if lists := result.lists:
        title = f"In top-n lists of liked items, CF gains {percent_range(lists.gain)}"
        blocks.append(_models(title, lists))
    return blocks


def series_of(name: str, points: list[Point], dashed: bool = False) -> Series:
    return Series(name, [float(p.at) for p in points], [p.gain for p in points], dashed)


def _models(title: str, comparison: Comparison) -> Table:
    shown = {key: form for key, form in _FIGURES.items() if key in comparison.models[0].figures}
    return Table(
        title,
        ["Model", comparison.measure, "Gain", *(label for label, _ in shown.values())],
        [
            [
                model.name,
                f"{model.score:.4f}",
                percent_range(model.gain) if model.gain else "baseline",
                *(form.format(model.figures[key]) for key, (_, form) in shown.items()),
            ]
            for model in comparison.models
        ],
        f"{comparison.tested_users:,} users tested. The headline gain is that of the models picked "
        f"beforehand in each draw, most often {comparison.model} and {comparison.baseline}. "
        "Fallback is the share on which a model had no opinion, so that a baseline answered.",
    )


def _history(result: AccuracyResult) -> list[Chart]:
    points = result.by_history
    if len(points) < 2:
        return []
    noun = "ratings" if result.measure == "MAD" else "items"
    lengths = [int(point.at) for point in points]
    needed = crossing(lengths, [point.gain.estimate for point in points], result.target)
    if needed is None:
        title = f"Even {lengths[-1]} {noun} from a newcomer do not reach the target"
    elif needed == 1:
        title = f"A newcomer gains from the first of their {noun}"
    else:
        title = f"A newcomer needs a history of about {needed} {noun} to reach the target"
    series = series_of("Gain", points)
    caption = "The same users at every point, with their histories cut short."
    x_label = f"{noun.capitalize()} in the history"
    return [Chart(title, x_label, "Gain", [series], caption, True, True, target=result.target)]


def _popularity(result: AccuracyResult) -> list[Chart]:
    points = result.by_popularity
    if len(points) < 2:
        return []
    least, *_, most = sorted(points, key=lambda point: point.gain.estimate)
    title = (
        f"The gain is larger for {most.at} items than for {least.at} ones"
        if most.gain.low > least.gain.high
        else "The gain does not clearly depend on an item's popularity"
    )
    series = Series("Gain", [f"{p.at} items" for p in points], [p.gain for p in points])
    caption = "Each group holds about a third of the hidden items."
    if len(points) < 3:
        caption += " A group in which the baseline finds almost nothing is left out."
    return [Chart(title, "Items", "Gain", [series], caption, True, target=result.target)]


def _heterogeneity(parts: Heterogeneity) -> Chart:
    shares = {
        "Shared: item quality": parts.shared,
        "Personal: use of the scale": parts.generosity,
        "Personal: predictable taste": parts.taste,
        "Noise, to these models": parts.noise,
    }
    return Chart(
        f"Predictable taste explains {percent(parts.taste)} of the variation in ratings",
        "Source",
        "Share of the variance",
        [Series("Share", list(shares), list(shares.values()))],
        "Only predictable taste needs collaborative filtering.",
        percent=True,
        bars=True,
    )
