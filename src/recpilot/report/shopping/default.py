"""What every run of the default protocol shows."""

from collections.abc import Sequence

from recpilot.report.blocks import Block, Chart, Series, Table, percent, percent_range
from recpilot.report.shopping import replay
from recpilot.report.shopping.wording import capital, duration, label, share
from recpilot.studies.shopping.result import Benefit, ShoppingResult, StripRow

_KINDS = {
    "simple": "Simple",
    "control": "Control",
    "cf": "CF",
    "personal": "CF",
    "own": "Your own",
}


def blocks(result: ShoppingResult) -> list[Block]:
    if not any(row.accepted for row in result.strips):
        names = ", ".join(row.strip for row in result.strips[1:])
        return [
            f"Shoppers did best to ignore every strip that was tried: {names}.",
            _checks(result),
        ]
    found: list[Block] = [
        strips_chart(
            result.strips,
            result.target,
            "Each strip is on the shelf order that suits it best. Shoppers ignore a strip that "
            "does not pay, and it then saves exactly nothing.",
        ),
        Table(
            "Every strip",
            (
                "Strip",
                "Kind",
                "A trip takes",
                "Saving over the best simple store",
                "Opened from it",
            ),
            [
                (
                    label(row.strip),
                    _KINDS[row.kind],
                    duration(row.seconds),
                    percent_range(row.over_rival),
                    share(row.accepted),
                )
                for row in result.strips
            ],
            "The last column is the share of opened products that came from the strip.",
        ),
        _checks(result),
    ]
    if len(result.goals) > 1:
        found.append(_goals(result))
    if result.benefit:
        found.append(_benefit(result.benefit))
    if result.replay:
        found.append(replay.block(result.replay))
    return found


def strips_chart(rows: Sequence[StripRow], target: float, caption: str, lead: str = "") -> Chart:
    rows = sorted(rows[1:], key=lambda row: -row.over_no_strip.estimate)
    best = rows[0]
    title = f"{best.strip} saves the most: {percent(best.over_no_strip.estimate)}"
    if best.over_no_strip.low <= 0:
        title = "none of the strips surely saves time"
    series = Series("Saving", [label(r.strip) for r in rows], [r.over_no_strip for r in rows])
    return Chart(
        capital(lead + title),
        "Strip",
        "Time saved over the store with no strip",
        [series],
        caption,
        percent=True,
        target=target,
    )


def _checks(result: ShoppingResult) -> Table:
    checks = [
        ("A random strip, over no strip", result.placebo_saving, "About nothing"),
        (
            "Unrated products filled in by a model",
            result.filled_saving,
            "The same side of the target",
        ),
        ("Taste planted in the same data", result.control_saving, "A clear saving"),
    ]
    return Table(
        "Checks on the verdict",
        ("Check", "Saving", "Should show"),
        [(name, percent_range(saving), should) for name, saving, should in checks if saving],
    )


def _goals(result: ShoppingResult) -> Chart:
    best = max(result.goals, key=lambda goal: goal.saving.estimate)
    names = [capital(goal.condition) for goal in result.goals]
    return Chart(
        f"The strip saves most on {best.condition} goals"
        if best.saving.low > 0
        else "The saving is not sure for any kind of goal",
        "Goal",
        "Time saved over the best simple store",
        [Series("Saving", names, [goal.saving for goal in result.goals])],
        "A scanning shopper takes anything that they like. A problemistic shopper wants "
        "something in particular: products of certain categories.",
        percent=True,
        target=result.target,
    )


def _benefit(benefit: Benefit) -> Table:
    return Table(
        f"{share(benefit.faster)} of shoppers are faster than in the best simple store, and "
        f"{share(benefit.better_ignoring)} would do better to ignore the strip",
        ("Percentile of shoppers", *(f"{level}th" for level in benefit.percentiles)),
        [("Time saved", *map(percent, benefit.percentiles.values()))],
    )
