"""Run the studies, judge them and advise: on one set of ratings, or on domains side by side."""

import platform
import time
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from typing import Any

import numpy as np

from recpilot.data.ratings import Ratings
from recpilot.decision.accuracy import AccuracyResult
from recpilot.decision.advice import advise
from recpilot.decision.results import STUDIES, DomainGap, DomainsResult, Result, Run
from recpilot.decision.settings import Settings
from recpilot.errors import InputError, UnsuitableDataError
from recpilot.papers.im import domains as im
from recpilot.papers.im.result import ImResult
from recpilot.recommenders.protocol import name_of
from recpilot.running.runner import Runner
from recpilot.stats.intervals import Interval
from recpilot.studies.study import Context, Skipped, StudyResult


def run_studies(
    ratings: Ratings, studies: Collection[str], settings: Settings, context: Context
) -> Result:
    """Codes and figures: `report.reasons.in_words` adds the sentences.

    Under the paper protocol, Im's figures stand beside the verdicts that correct them.
    """
    digest, paper = ratings.digest(), settings.protocol == "paper"
    context = replace(context, runner=_resumable(context, digest, studies, settings))
    measures = {name: (paper and how.paper) or how.run for name, how in STUDIES.items()}
    asked = [n for n, how in STUDIES.items() if measures[n] and {n, *how.joins} & set(studies)]
    seconds = {}

    @cache
    def found(name: str) -> StudyResult:
        study, measure, own = STUDIES[name], measures[name], settings.of(name)
        assert measure is not None
        if hasattr(own, "details") and (paper or name not in asked):
            own = own.model_copy(update={"details": False})
        start = time.perf_counter()
        try:
            figures = measure(ratings, context, own)
        except UnsuitableDataError as why:
            return Skipped(code=why.code, evidence=why.evidence)
        finally:
            seconds[name] = round(time.perf_counter() - start, 3)
        return study.decide(figures, **{other: partial(found, other) for other in study.consults})

    results: dict[str, Any] = {name: found(name) for name in asked}
    own = {"recommenders": list(map(name_of, context.recommenders))}
    record = Run(
        versions={"python": platform.python_version()}
        | {package: version(package) for package in ("recpilot", "numpy", "scipy", "numba")},
        seed=settings.seed,
        settings=_recorded(settings, asked) | own,
        input_hash=digest,
        seconds={name: seconds[name] for name in asked},
    )
    result = Result(data=ratings.summary(), run=record, **results)
    return result if paper else result.model_copy(update={"advice": advise(result)})


def _resumable(
    context: Context, digest: str, studies: Collection[str], settings: Settings
) -> Runner:
    runner, strips = context.runner, settings.of("shopping").strips
    # Nothing tells whether the team's own code has changed, so its trials always run again.
    if runner.checkpoints is None or context.recommenders or (strips and not strips.is_file()):
        return replace(runner, checkpoints=None)
    inputs = digest, *sorted(studies), settings.model_dump_json()
    checkpoints = runner.checkpoints.of_run(*inputs, strips.read_bytes() if strips else b"")
    return replace(runner, checkpoints=checkpoints)


def _recorded(settings: Settings, ran: Collection[str]) -> dict[str, Any]:
    recorded = settings.model_dump(mode="json", exclude=set(STUDIES) - set(ran))
    if "shopping" in ran and (strips := settings.of("shopping").strips):
        # Results get forwarded, and a path tells of its owner.
        recorded["shopping"]["strips"] = strips.name
    return recorded


def compare_domains(
    domains: Mapping[str, Ratings], settings: Settings, context: Context
) -> DomainsResult:
    if len(domains) < 2:
        raise InputError("A comparison needs two sets of ratings or more.")
    if len({ratings.implicit for ratings in domains.values()}) > 1:
        raise InputError(
            "Gains on ratings and on clicks do not compare. "
            "Read all the files as clicks with --feedback implicit."
        )
    if settings.protocol == "paper":
        shared = im.common_settings(domains.values(), settings.of("im"))
        settings = settings.model_copy(update={"im": shared})
    results = {
        name: run_studies(ratings, ["accuracy"], settings, context)
        for name, ratings in domains.items()
    }
    papers = {name: r.im for name, r in results.items() if isinstance(r.im, ImResult)}
    tested = {
        name: r.accuracy for name, r in results.items() if isinstance(r.accuracy, AccuracyResult)
    }
    size = min((int(result.curve[-1].at) for result in tested.values()), default=None)
    gains = {name: _gain_at(result, size) for name, result in tested.items() if size}
    names = list(tested)
    return DomainsResult(
        domains=results,
        common_size=size,
        gains_at_common_size=gains,
        differences=[
            DomainGap(
                domain=name,
                gain_at_common_size=_less(gains[name], gains[names[0]]),
                growth=_growth_gap(tested[name], tested[names[0]]),
            )
            for name in names[1:]
        ],
        im=im.compare(papers) if len(papers) > 1 else None,
    )


def _gain_at(result: AccuracyResult, size: int) -> Interval:
    logs = np.log([int(point.at) for point in result.curve])
    return Interval(
        **{
            end: np.interp(np.log(size), logs, [getattr(p.gain, end) for p in result.curve])
            for end in Interval.model_fields
        }
    )


def _growth_gap(one: AccuracyResult, other: AccuracyResult) -> Interval | None:
    return _less(one.growth, other.growth) if one.growth and other.growth else None


def _less(one: Interval, other: Interval) -> Interval:
    """Domains have different users, so their errors add in squares."""
    gap = one.estimate - other.estimate
    below = np.hypot(one.estimate - one.low, other.high - other.estimate)
    above = np.hypot(one.high - one.estimate, other.estimate - other.low)
    return Interval(estimate=gap, low=gap - below, high=gap + above)
