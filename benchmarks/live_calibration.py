"""False alarms and power of `analyze` and `plan`, on real people who are dealt to arms again.

python benchmarks/live_calibration.py DATA_FOLDER [RUNS] [alarms|peeking|power]
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import recpilot as rp
from recpilot.data.experiment_log import ExperimentLog, MetricRows
from recpilot.data.revenue import revenue_of
from recpilot.data.visits import DAY, Visits
from recpilot.decision.experiment import decide
from recpilot.experiments.analysis import AnalysisSettings, measure
from recpilot.experiments.power import PlanSettings, plan_test
from recpilot.reading.experiment_log import read_experiment_log
from recpilot.seeds import stream

SEED = 2027


def effects(log, arms, shares, horizon):
    """Of a log with a row a person."""
    names = tuple(map(str, range(len(shares))))
    settings = AnalysisSettings(horizon=horizon, split=dict(zip(names, shares, strict=True)))
    return decide(measure(replace(log, arm_names=names, arms=arms), settings)).effects


def alarms(found):
    """The metrics on which some arm is called better or worse."""
    return {effect.metric for effect in found if effect.verdict == "helps" or effect.harms}


def by_day(log, every=False):
    """The log as it stood each evening, or only at the end: who was in it, and their totals."""
    days = log.times // DAY
    for day in np.unique(days) if every else [days.max()]:
        rows = days <= day
        who, people = np.unique(log.people[rows], return_inverse=True)
        metrics = {
            name: MetricRows(
                *(a if a is None else np.bincount(people, a[rows]) for a in m[:2]), m.once
            )
            for name, m in log.metrics.items()
        }
        before = None if log.before is None else log.before[who]
        yield who, ExperimentLog((), np.arange(len(who)), who, metrics, log.primary, before)


def false_alarms(name, log, shares, runs, horizon="fixed", daily=False):
    looks, counts = list(by_day(log, daily)), dict.fromkeys(log.metrics, 0)
    for run in range(runs):
        chances = np.divide(shares, sum(shares))
        arms = stream(SEED, name, run).choice(len(shares), log.size, p=chances)
        raised = set()
        for who, look in looks:
            raised |= alarms(effects(look, arms[who], shares, horizon))
            if len(raised) == len(counts):
                break
        for metric in raised:
            counts[metric] += 1
    rates = ", ".join(f"{metric} {count / runs:.1%}" for metric, count in counts.items())
    print(f"{name}, {horizon} horizon, {len(looks)} looks, {runs} runs: {rates}", flush=True)


def spend(events, weeks, covariate, ago=0, lapsed=False):
    """The orders of some weeks that ended `ago` weeks before the last, as a test's log.

    With `lapsed`, the customers of as many weeks before are in it too, whether or not they buy.
    """
    visits = Visits.of(events)
    paid = np.bincount(visits.numbers, revenue_of(visits.events))
    ages = (visits.times.max() - visits.times) / (7 * DAY) - ago
    inside = (ages >= 0) & (ages < weeks * (1 + lapsed))
    who, people = np.unique(visits.people[inside], return_inverse=True)
    before = np.bincount(visits.people, paid * (ages >= weeks))[who] if covariate else None
    metrics = {"revenue": MetricRows((paid * (ages < weeks))[inside])}
    return ExperimentLog((), people, people, metrics, "revenue", before, visits.times[inside])


def power(events, lift, design, runs, conversion=1.0):
    """Draw the planned number of customers, from a stretch of the year as long as the test."""
    plan, covariate = plan_test(events, PlanSettings(lift=lift)), design == "cuped"
    planned = plan.cuped if covariate else plan
    weeks = min(planned.weeks, 26 if covariate else 52)
    ends = np.unique(np.linspace(0, 52 - weeks * (1 + covariate), 10).round())
    stretches = [next(by_day(spend(events, weeks, covariate, ago, covariate)))[1] for ago in ends]
    found = 0
    for run in range(runs):
        rng = stream(SEED, "power", design, str(lift), run)
        customers = stretches[run % len(stretches)]
        spent = customers.metrics["revenue"].amounts
        size = round(planned.users / conversion / (spent > 0).mean())
        drawn, arms = rng.integers(customers.size, size=size), rng.integers(2, size=size)
        buys = rng.random(size) < conversion
        paid = spent[drawn] * buys * (1 + lift * arms)
        before = None if customers.before is None else customers.before[drawn] * buys
        log = ExperimentLog(
            (), np.arange(size), arms, {"revenue": MetricRows(paid)}, "revenue", before
        )
        found += effects(log, arms, (1, 1), "fixed")[0].verdict == "helps"
    print(
        f"{design}, lift {lift:.0%}, {planned.users:,} customers, {conversion:.0%} of visitors "
        f"buy, {runs} runs: promised {plan.power:.0%}, found {found / runs:.1%}",
        flush=True,
    )


def main(folder, runs=1000, *parts):
    runs, parts = int(runs), parts or ("alarms", "peeking", "power")
    tours = read_experiment_log(Path(folder) / "ab-tests/slantour-2018.csv.gz")
    clicks = replace(tours, metrics={"click_rate": tours.metrics["click_rate"]})
    events = rp.read_ratings(Path(folder) / "online-retail/orders.csv.xz").events
    if "alarms" in parts:
        false_alarms("slantour, 2 arms", tours, (1, 1), runs)
        false_alarms("slantour, 12 arms", tours, (1,) * 12, runs)
        for weeks in (4, 13, 52):
            false_alarms(f"retail, {weeks} weeks", spend(events, weeks, False), (1, 1), runs)
        false_alarms("retail, 13 weeks, CUPED", spend(events, 13, True), (1, 1), runs)
        false_alarms("retail, 13 weeks, 10 to 90", spend(events, 13, False), (1, 9), runs)
    if "peeking" in parts:
        false_alarms("slantour, 2 arms", clicks, (1, 1), runs, "fixed", True)
        false_alarms("slantour, 2 arms", tours, (1, 1), runs, "open", True)
        false_alarms("retail, 13 weeks", spend(events, 13, False), (1, 1), runs, "open", True)
        false_alarms("retail, 4 weeks, CUPED", spend(events, 4, True), (1, 1), runs, "open", True)
    if "power" in parts:
        for lift in (0.1, 0.2, 0.5):
            power(events, lift, "ab", runs)
            power(events, lift, "cuped", runs)
        power(events, 0.5, "ab", runs, conversion=0.1)


if __name__ == "__main__":
    main(*sys.argv[1:])
