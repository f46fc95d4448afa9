"""How long a live test takes, in words."""

from recpilot.decision.plan import Plan
from recpilot.experiments.power import Duration
from recpilot.report.blocks import Section, Table
from recpilot.report.worth import share
from recpilot.stats.verdicts import roughly

QUESTION = "Is a live test within reach?"
_METRICS = {
    "revenue": "revenue a person",
    "purchases": "purchases a person",
    "activity": "events a person",
    "conversion": "conversion",
    "click_rate": "clicks on the list",
}
_DESIGNS = {
    "ab": "an A/B test",
    "cuped": "an A/B test that allows for each person's past",
    "conversion": "an A/B test",
    "clicks": "an A/B test",
    "interleaving": "interleaving",
}
_ROWS = {"cuped": "A/B, with each person's past", "interleaving": "Interleaving"}


def section(plan: Plan) -> Section:
    within = f"{plan.max_weeks} weeks" if plan.measured_weeks else "these people"
    table = Table(
        f"What it takes to find a lift {plan.power:.0%} of the time",
        ["Design", "Lift in", "People", "Time", "If you look daily", f"Smallest lift in {within}"],
        [
            [
                _ROWS.get(name, "A/B"),
                f"{_METRICS[found.metric]}, {share(found.lift)}",
                f"{roughly(found.users):,}",
                _time(plan, found.weeks),
                _time(plan, found.watched_weeks)
                if plan.measured_weeks
                else f"{roughly(found.watched_users):,} people",
                share(found.detectable) if found.detectable else "–",
            ]
            for name, found in plan.designs().items()
        ],
        "People are those of both arms together. Clicks and interleaving show which list people "
        "prefer, and not what it earns.",
    )
    verdict = "helps" if plan.design else "no_gain"
    return Section(QUESTION, verdict, _answer(plan), [table], _method(plan))


def headline(plan: Plan) -> str:
    if plan.design is None:
        return "Too few people to show such a lift."
    found = plan.designs()[plan.design]
    return f"Run {_DESIGNS[plan.design]}, {_length(plan, found)}."


def how_to_start(plan: Plan) -> str:
    if plan.design is None:
        return next_step(plan)
    return "Run it with your own tools, or with recpilot serve --experiment."


def next_step(plan: Plan) -> str:
    """One or two sentences, which also end the assessment's advice."""
    if plan.design is None:
        least = plan.interleaving.detectable
        could = (
            f" Interleaving could show a gain in clicks of {share(least)} or more." if least else ""
        )
        return f"No live test would show the lift hoped for {_limit(plan)}.{could}"
    found = plan.designs()[plan.design]
    only = ", though not what it earns" if found.metric == "click_rate" else ""
    return (
        f"To confirm a lift of {share(found.lift)} in {_METRICS[found.metric]}{only}, run "
        f"{_DESIGNS[plan.design]}, {_length(plan, found)}."
    )


def _limit(plan: Plan) -> str:
    if plan.measured_weeks:
        return f"within {plan.max_weeks} weeks"
    return f"with these {plan.available_users:,} people"


def _length(plan: Plan, found: Duration) -> str:
    people = f"about {roughly(found.users):,} people"
    return f"for {_time(plan, found.weeks)} ({people})" if found.weeks else f"with {people}"


def _time(plan: Plan, weeks: int | None) -> str:
    if not plan.measured_weeks:
        return "–"
    if weeks is None or weeks > 520:
        return "over 10 years"
    if weeks > 104:
        return f"{round(weeks / 52)} years"
    return f"{weeks} weeks" if weeks > 1 else "1 week"


def _answer(plan: Plan) -> str:
    def needs(found: Duration) -> str:
        people = f"about {roughly(found.users):,} people"
        return f"{people} and {_time(plan, found.weeks)}" if plan.measured_weeks else people

    past = f" Allowing for each person's past, it takes {needs(plan.cuped)}." if plan.cuped else ""
    text = (
        f"To show a lift of {share(plan.lift)} in {_METRICS[plan.metric]}, an A/B test takes "
        f"{needs(plan)}.{past}"
    )
    if plan.design not in ("ab", "cuped"):
        if plan.design:
            reach = "conversion" if plan.design == "conversion" else "clicks"
            text = f"For {reach}, but not for {_METRICS[plan.metric]}. {text}"
        if plan.conversion:
            text += f" For conversion it takes {needs(plan.conversion)}."
        text += (
            f" For {share(plan.clicks.lift)} more clicks on the list, an A/B test takes "
            f"{needs(plan.clicks)}, and interleaving {needs(plan.interleaving)}."
        )
    if not plan.measured_weeks:
        return (
            f"{text} The log has {plan.available_users:,} people, and no times to count weeks by."
        )
    if plan.measured_weeks < 2:
        text += " The log is under two weeks long, so these times are rough."
    return text


def _method(plan: Plan) -> list[str]:
    text = (
        "Live test: the people, the spread of their outcomes and what their past explains were "
        "measured in stretches of the log as long as the test. "
        if plan.measured_weeks
        else "Live test: the whole log was taken as one test. "
    )
    if any(found.extrapolated for found in plan.designs().values()):
        text += "Past the log's length, newcomers are assumed to keep their pace. "
    if not plan.all_visitors:
        text += "The log lacks visitors who only looked. A test counts them too, on top of these. "
    return [
        f"{text}The log has no clicks on a list, so {plan.click_rate:g} are assumed for each visit."
    ]
