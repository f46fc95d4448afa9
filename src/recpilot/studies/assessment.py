"""Run studies on one set of ratings, and gather what they find."""

import platform
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any, Literal, TypeAlias

from recpilot.data.ratings import Ratings
from recpilot.errors import UnsuitableDataError
from recpilot.papers.im import study as im
from recpilot.recommenders.protocol import Recommender, name_of
from recpilot.running.runner import Runner
from recpilot.studies.accuracy import study as accuracy
from recpilot.studies.advice import advise, in_light_of
from recpilot.studies.context import Context
from recpilot.studies.modes import study as modes
from recpilot.studies.result import Result, Run
from recpilot.studies.settings import Settings
from recpilot.studies.shopping import study as shopping
from recpilot.studies.study_result import Skipped, StudyResult

Study: TypeAlias = Literal["accuracy", "modes", "shopping"]
ALL_STUDIES: tuple[Study, ...] = ("accuracy", "modes", "shopping")
_BRIEF = {"details": False}


def run_studies(
    ratings: Ratings,
    studies: Collection[Study],
    settings: Settings,
    runner: Runner,
    recommenders: tuple[Recommender, ...] = (),
) -> Result:
    """Under the paper protocol, Im's figures stand beside the verdicts that correct them."""
    digest = ratings.digest()
    runner = _resumable(runner, digest, studies, settings, recommenders)
    context = Context(runner, settings.protocol, settings.target, recommenders)
    paper = settings.protocol == "paper"
    brief = _BRIEF if paper else {}
    work: dict[str, Callable[[], StudyResult]] = {
        "accuracy": partial(
            accuracy.run, ratings, context, settings.accuracy.model_copy(update=brief)
        ),
        "modes": partial(modes.run, ratings, context, settings.modes.model_copy(update=brief)),
        "shopping": partial(shopping.run, ratings, context, settings.shopping),
    }
    work = {name: run for name, run in work.items() if name in studies}
    if paper and work.keys() & {"accuracy", "modes"}:
        work["im"] = partial(im.run, ratings, context, settings.im)
    found: dict[str, Any] = {}
    seconds = {}
    for name, run in work.items():
        start = time.perf_counter()
        try:
            found[name] = run()
        except UnsuitableDataError as reason:
            found[name] = Skipped(skipped=str(reason))
        seconds[name] = round(time.perf_counter() - start, 3)
    if "accuracy" in found:
        of_modes = found.get("modes")
        if of_modes is None and getattr(found["accuracy"], "verdict", None) == "no_gain":
            # Unasked, because pooling may have cancelled the taste out.
            with suppress(UnsuitableDataError):
                of_modes = modes.run(ratings, context, settings.modes.model_copy(update=_BRIEF))
        found["accuracy"] = in_light_of(found["accuracy"], of_modes)
    if "accuracy" in found and not paper:
        found["advice"] = advise(found["accuracy"], found.get("shopping"), found.get("modes"))
    record = Run(
        versions={"python": platform.python_version()}
        | {package: version(package) for package in ("recpilot", "numpy", "scipy", "numba")},
        seed=settings.seed,
        settings=_recorded(settings, work) | {"recommenders": list(map(name_of, recommenders))},
        input_hash=digest,
        seconds=seconds,
    )
    return Result(data=ratings.summary(), run=record, **found)


def _resumable(
    runner: Runner,
    digest: str,
    studies: Collection[Study],
    settings: Settings,
    recommenders: tuple[Recommender, ...],
) -> Runner:
    strips = settings.shopping.strips
    # Nothing tells whether the team's own code has changed, so its trials always run again.
    if runner.checkpoints is None or recommenders or (strips and not strips.is_file()):
        return replace(runner, checkpoints=None)
    inputs: tuple[str | bytes, ...] = (
        digest,
        *sorted(studies),
        settings.model_dump_json(),
        strips.read_bytes() if strips else b"",
    )
    return replace(runner, checkpoints=runner.checkpoints.of_run(*inputs))


def _recorded(settings: Settings, ran: Collection[str]) -> dict[str, Any]:
    recorded = settings.model_dump(mode="json", exclude={*ALL_STUDIES, "im"} - set(ran))
    if "shopping" in ran and settings.shopping.strips:
        # Results get forwarded, and a path tells of its owner.
        recorded["shopping"]["strips"] = settings.shopping.strips.name
    return recorded
