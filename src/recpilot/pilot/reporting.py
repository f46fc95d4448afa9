"""The assessment of a study's ratings, and what it means for recruiting."""

import re
import time
from typing import NamedTuple

from recpilot.service.loading import read_pilot
from recpilot.studies.accuracy.result import AccuracyResult
from recpilot.studies.evidence import Needs
from recpilot.studies.modes.result import ModesResult
from recpilot.studies.result import Result
from recpilot.studies.study_result import Skipped, StudyResult

_ONE_MODE = "This needs ratings in two modes or more. The study’s settings list them as [[modes]]."


class Finding(NamedTuple):
    question: str
    verdict: str
    answer: str
    advice: str


class Report(NamedTuple):
    page: str
    headline: str
    findings: list[Finding]
    people: int
    ratings: int
    made_at: float


def make_report(source: str) -> Report:
    from recpilot.report.outline import VERDICT_WORDS, outline
    from recpilot.report.page import render
    from recpilot.running.runner import Runner
    from recpilot.studies.assessment import ALL_STUDIES, run_studies
    from recpilot.studies.settings import Settings

    ratings = read_pilot(source)
    result = run_studies(ratings, ALL_STUDIES, Settings(), Runner(jobs=1))
    result = _for_the_site(result, len(ratings.mode_ids))
    people, summary = len(ratings.user_ids), outline(result)
    studies = result.accuracy, result.modes, result.shopping
    findings = [
        Finding(
            part.question,
            VERDICT_WORDS[str(part.verdict)],
            _without_flags(part.answer),
            _next(study, people),
        )
        for part, study in zip(summary.sections, studies, strict=True)
    ]
    return Report(render(result), summary.headline, findings, people, len(ratings), time.time())


def _for_the_site(result: Result, modes: int) -> Result:
    """The studies explain a skip to someone at the command line, and the organiser is not."""
    update = {
        name: Skipped(skipped=_without_flags(study.skipped))
        for name, study in result
        if isinstance(study, Skipped)
    }
    if modes < 2:
        update["modes"] = Skipped(skipped=_ONE_MODE)
    return result.model_copy(update=update)


def _without_flags(text: str) -> str:
    sentences = re.split(r"(?<=\.) (?=[A-Z])", text)
    return " ".join(s for s in sentences if not re.search(r" --[a-z]", s)) or text


def _next(study: StudyResult | None, people: int) -> str:
    if not isinstance(study, AccuracyResult | ModesResult):
        return ""
    if study.verdict == "cannot_tell":
        return shortfall(study.needs, people)
    if isinstance(study, ModesResult):
        return f"For the site’s own lists, set “pooling = {study.pooling:.2g}”."
    return "There are enough participants for this question."


def shortfall(needs: Needs | None, people: int) -> str:
    """How many more participants, or ratings from each, would settle an open question."""
    ways = []
    if needs and needs.users:
        ways.append(f"{needs.users - people:,} more participants ({needs.users:,} in all)")
    if needs and needs.ratings_per_user:
        ways.append(f"{needs.ratings_per_user:,} rated items from each participant so far")
    if ways:
        return f"About {', or '.join(ways)} would probably settle it."
    if needs and needs.tried and needs.tried > 1:
        return (
            f"Even {people * needs.tried:,} participants like these would not settle it. "
            "Use a smaller catalogue, more anchors and a higher minimum."
        )
    return "The report says why it is open."
