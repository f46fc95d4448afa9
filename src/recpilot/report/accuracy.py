"""The accuracy study in words and charts."""

from recpilot.evaluation.holdout import LEAST_HISTORY
from recpilot.report.accuracy_details import details, series_of
from recpilot.report.blocks import Block, Chart, Section, percent, percent_range
from recpilot.stats.rounding import roughly
from recpilot.stats.verdicts import helps
from recpilot.studies.accuracy.result import AccuracyResult, CriticalMass, Point
from recpilot.studies.advice import IN_PLAIN_WORDS
from recpilot.studies.evidence import CONTRADICTED, Control

QUESTION = "Does collaborative filtering beat the simple alternatives?"
_TWINS = "{:,} users were left out, because their history repeats another's, as a bot's may."


def section(result: AccuracyResult) -> Section:
    blocks: list[Block] = [_curve(result), *_outlook(result), *details(result)]
    return Section(QUESTION, result.verdict, _answer(result), blocks, _method(result))


def about(users: float) -> str:
    return f"{roughly(users):,}"


def describe_mass(mass: CriticalMass) -> str:
    if mass.at_most:
        start = f"{mass.estimate:,} users, the fewest tested"
    else:
        start = f"about {about(mass.estimate)} users"
    if mass.high is None:
        return f"{start}, but only narrowly even now"
    same = about(mass.high) == about(mass.estimate)
    return start if same else f"{start}, and surely from {about(mass.high)}"


def describe_control(control: Control | None, effect: str) -> list[str]:
    if control is None:
        return []
    seen = "so the test would have seen" if control.passed else "so the test could have missed"
    return [
        f"Positive control: {effect} of typical strength ({control.taste:.0%}), planted on this "
        f"pattern of who rated what, gave a gain of {percent_range(control.gain)}, {seen} it."
    ]


def _effect(result: AccuracyResult) -> str:
    gain = percent_range(result.gain)
    rival = f"the best simple alternative: {IN_PLAIN_WORDS[result.baseline]}"
    if round(result.gain.estimate, 3) <= 0:
        return f"It does no better than {rival}. The gain is {gain}."
    if result.measure == "MAD":
        return f"It cuts the error of predicted ratings by {gain} against {rival}."
    hits = {model.name: model.figures["hit_rate"] for model in result.models}
    return (
        f"Its lists score {gain} higher than {rival}. For {hits[result.model]:.0%} of users, its "
        f"top {result.measure.split('@')[1]} holds something that they really chose, against "
        f"{hits[result.baseline]:.0%}."
    )


def _reach(result: AccuracyResult) -> str:
    share = result.eligible_users / int(result.curve[-1].at)
    if share >= 0.8:
        return ""
    return (
        f"This speaks only for the {result.eligible_users:,} users ({percent(share)}) who could "
        f"be tested, which takes at least {result.hidden + LEAST_HISTORY} items."
    )


def _answer(result: AccuracyResult) -> str:
    if result.critical_mass:
        mass = describe_mass(result.critical_mass)
        sure = f"The gain reaches the {percent(result.target)} target from {mass}."
    elif result.verdict == "no_gain":
        sure = f"That is surely below the {percent(result.target)} target."
    else:
        sure = result.reason or ""
    if result.verdict == "helps" and result.measure != "MAD" and not result.time_split:
        sure += " No test on later data was possible, so passing fashions could be part of it."
    if result.time_split and result.reason == CONTRADICTED:
        later = result.time_split
        sure += (
            f" There the gain over {later.baseline} is {percent_range(later.gain)}, for "
            f"{later.tested_users:,} users."
        )
    return " ".join(filter(None, [_effect(result), sure, _reach(result), _disagreement(result)]))


def _disagreement(result: AccuracyResult) -> str:
    if not result.lists:
        return ""
    gain = result.lists.gain
    if result.verdict != "helps" and helps(gain, result.target):
        return (
            "Top-n lists disagree: it beats the most popular items at finding what people went on "
            f"to rate highly, by {percent_range(gain)}. If lists are your aim, assess the data as "
            "clicks, with --feedback implicit."
        )
    if result.verdict == "helps" and not helps(gain, result.target):
        return (
            "Top-n lists do not confirm it: at finding what people went on to rate highly, its "
            f"gain over the most popular items is {percent_range(gain)}."
        )
    return ""


def _curve(result: AccuracyResult) -> Chart:
    users = result.curve[-1].at
    if result.critical_mass:
        title = f"The gain reaches the target from {describe_mass(result.critical_mass)}"
    elif result.verdict == "no_gain":
        title = f"With all {users:,} users, the gain is below the target"
    else:
        gain = percent(result.gain.estimate)
        title = f"With all {users:,} users the gain is {gain}, which settles nothing"
    measure = "mean absolute error (MAD)" if result.measure == "MAD" else result.measure
    caption = f"The gain is in {measure}, and the band is a 95% interval."
    return _against_users(result, title, [], caption)


def _against_users(result: AccuracyResult, title: str, ahead: list[Point], caption: str) -> Chart:
    lines = {"Measured": result.curve} | ({"Forecast": [result.curve[-1], *ahead]} if ahead else {})
    return Chart(
        title,
        "Users that the models learn from",
        "Gain over the best baseline",
        [series_of(name, points, dashed=name == "Forecast") for name, points in lines.items()],
        caption,
        percent=True,
        log_x=True,
        target=result.target,
    )


def _outlook(result: AccuracyResult) -> list[Block]:
    forecast = result.forecast
    if forecast is None:
        return []
    check = forecast.back_test[-1]
    back_test = (
        f"From a quarter of the users, the same method predicted {percent_range(check.gain)} for "
        f"all {check.at:,}, where the measured gain is {percent(result.gain.estimate)}."
    )
    if not forecast.points:
        return [f"There is no forecast, because it missed in its back-test. {back_test}"]
    point = forecast.points[len(forecast.points) // 2]
    title = f"At {point.at:,} users, expect a gain of {percent_range(point.gain)}"
    if forecast.reaches_target_at:
        title += f". You reach the target at about {about(forecast.reaches_target_at)}"
    caption = f"The forecast assumes that new users give as much as the present ones. {back_test}"
    return [_against_users(result, title, forecast.points, caption)]


def _method(result: AccuracyResult) -> list[str]:
    sampled = result.tested_users < result.eligible_users
    who = f"a random {result.tested_users:,} of the" if sampled else "each of the"
    times = "once" if result.draws == 1 else f"{result.draws} times over"
    hidden = "1 item was" if result.hidden == 1 else f"{result.hidden} items were"
    measure = (
        "MAD is the mean absolute error of a predicted rating. Every model gets a monotone "
        "calibration. Bias knows which items are good and which users are generous. Refined bias "
        "also knows the ends of the scale, and how items fared over time. Built-in CF adds its "
        "taste to that."
        if result.measure == "MAD"
        else f"{result.measure} rewards hidden items that stand high in a list drawn from the "
        "whole catalogue."
    )
    return [
        f"Accuracy: {hidden} hidden from {who} {result.eligible_users:,} users "
        f"who have enough, {times}. The verdict speaks for such users alone. Models learned from "
        "nested random pools of users, and were tuned and chosen on validation data within the "
        f"pool. {measure} Intervals are paired over users, and hold at once for all sizes and "
        "models.",
        *([_TWINS.format(result.twins)] if result.twins else []),
        *describe_control(result.control, "taste"),
    ]
