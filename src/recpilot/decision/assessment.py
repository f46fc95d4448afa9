"""A run and its settings: measure, judge and advise, on one set of ratings or on several."""

import platform
import time
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BaseModel, Field, ValidationError, create_model

from recpilot.data.ratings import Ratings
from recpilot.decision.accuracy import AccuracyResult, with_lists
from recpilot.decision.advice import advise
from recpilot.decision.results import STUDIES, DomainGap, DomainsResult, Result, Run
from recpilot.errors import InputError, UnsuitableDataError
from recpilot.frozen import Frozen, explain
from recpilot.papers.im import domains as im
from recpilot.papers.im.result import ImResult
from recpilot.recommenders.protocol import name_of
from recpilot.running.runner import Runner
from recpilot.stats.intervals import Interval
from recpilot.studies.shopping.scenario import FILES
from recpilot.studies.study import DEFAULT_TARGET, Context, Skipped, StudyResult


def _fraction(target: float) -> float:
    if not 0 < target < 1:
        raise ValueError("give a fraction between 0 and 1, such as 0.05 for 5%")
    return target


class Settings(Frozen):
    """For Python, the flags and the TOML file alike. `load` adds a table for each study."""

    seed: int = Field(0, ge=0)
    protocol: Literal["default", "paper"] = "default"
    target: Annotated[float, AfterValidator(_fraction)] = DEFAULT_TARGET

    def of(self, study: str) -> Any:
        return getattr(self, study)

    @staticmethod
    def load(config: str | Path | None = None, **given: Any) -> "Settings":
        """The file's values, under those given. None means "not given"."""
        try:
            values = _merged({} if config is None else _read(Path(config)), given)
            return _WithTables.model_validate(_with_one_list_length(values))
        except ValidationError as error:
            raise explain(error) from None


_TABLES: dict[str, Any] = {
    name: (study.settings, Field(default_factory=study.settings)) for name, study in STUDIES.items()
}
_WithTables: type[Settings] = create_model("Settings", __base__=Settings, **_TABLES)


def _read(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the settings in {path}: {error}") from None
    shopping = values.get("shopping")
    for name in FILES:
        if isinstance(shopping, dict) and isinstance(shopping.get(name), str):
            shopping[name] = path.parent / shopping[name]
    return values


def _with_one_list_length(values: dict[str, Any]) -> dict[str, Any]:
    """`accuracy` reports the placements' lists, so its length holds for them unless they differ."""
    accuracy = values.get("accuracy")
    length = accuracy.get("list_length") if isinstance(accuracy, dict) else None
    return _merged({"placements": {"list_length": length}}, values) if length else values


def _merged(base: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in given.items():
        if isinstance(value, BaseModel):
            value = value.model_dump(exclude_unset=True)
        if isinstance(value, Mapping) and isinstance(base.get(key, {}), dict):
            merged[key] = _merged(base.get(key, {}), value)
        elif value is not None:
            merged[key] = value
    return merged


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
    if paper and not ratings.implicit:  # neither paper speaks of lists
        asked = [name for name in asked if name != "placements"]
    if paper:  # nor of money or live tests
        asked = [name for name in asked if not STUDIES[name].follows]
    seconds: dict[str, float] = {}

    @cache
    def found(name: str) -> StudyResult:
        study, measure, own = STUDIES[name], measures[name], settings.of(name)
        assert measure is not None
        if hasattr(own, "details") and (paper or name not in asked):
            own = own.model_copy(update={"details": False})
        earlier = {other: found(other) for other in study.follows if other in asked}
        start = time.perf_counter()
        try:
            figures = measure(ratings, context, own, **earlier)
        except UnsuitableDataError as why:
            return Skipped(code=why.code, evidence=why.evidence)
        finally:
            seconds[name] = round(time.perf_counter() - start, 3)
        return study.decide(figures, **{other: partial(found, other) for other in study.consults})

    results: dict[str, Any] = {name: found(name) for name in asked}
    summary = ratings.summary()
    if {"accuracy", "placements"} <= results.keys():
        both = results["accuracy"], results["placements"]
        results["accuracy"] = with_lists(*both, ratings.implicit, summary.users)
    own = {key: list(map(name_of, getattr(context, key))) for key in ("recommenders", "baselines")}
    record = Run(
        versions={"python": platform.python_version()}
        | {package: version(package) for package in ("recpilot", "numpy", "scipy", "numba")},
        seed=settings.seed,
        settings=_recorded(settings, asked) | own,
        input_hash=digest,
        seconds={name: seconds[name] for name in asked},
    )
    result = Result(data=summary, run=record, **results)
    return result if paper else result.model_copy(update={"advice": advise(result)})


def _resumable(
    context: Context, digest: str, studies: Collection[str], settings: Settings
) -> Runner:
    runner, files = context.runner, settings.of("shopping").files().values()
    # Nothing tells whether the team's own code has changed, so its trials always run again.
    own = context.recommenders or context.baselines
    if runner.checkpoints is None or own or not all(map(Path.is_file, files)):
        return replace(runner, checkpoints=None)
    inputs = digest, *sorted(studies), settings.model_dump_json(), str(context.list_target)
    checkpoints = runner.checkpoints.of_run(*inputs, *map(Path.read_bytes, files))
    return replace(runner, checkpoints=checkpoints)


def _recorded(settings: Settings, ran: Collection[str]) -> dict[str, Any]:
    recorded = settings.model_dump(mode="json", exclude=set(STUDIES) - set(ran))
    if "shopping" in ran:
        # Results get forwarded, and a path tells of its owner.
        recorded["shopping"] |= {key: f.name for key, f in settings.of("shopping").files().items()}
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
    own = dict.fromkeys(domains, settings)
    if settings.protocol == "paper":
        by_domain = im.domain_settings(domains, settings.of("im"))
        own = {name: settings.model_copy(update={"im": one}) for name, one in by_domain.items()}
    results = {
        name: run_studies(ratings, ["accuracy"], own[name], context)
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
