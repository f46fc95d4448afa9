"""The assessment of a study's ratings, and what it means for recruiting."""

import time
from typing import NamedTuple

from recpilot.decision.accuracy import AccuracyResult
from recpilot.decision.modes import ModesResult
from recpilot.service.loading import read_pilot
from recpilot.studies.controls import Needs
from recpilot.studies.study import Skipped, StudyResult

_ONE_MODE = "This needs ratings in two modes or more. The study’s settings list them as [[modes]]."
_SITES_OWN = {"one_mode": {"skipped": _ONE_MODE}}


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
    from recpilot.api import assess
    from recpilot.report.outline import VERDICT_WORDS, outline

    ratings = read_pilot(source)
    result = assess(ratings, jobs=1)
    # Hints are for someone at the command line, and the organiser is not.
    skips = {
        name: study.model_copy(update={"hint": None} | _SITES_OWN.get(study.code, {}))
        for name, study in result
        if isinstance(study, Skipped)
    }
    result = result.model_copy(update=skips)
    people, summary = len(ratings.user_ids), outline(result)
    findings = [
        Finding(part.question, VERDICT_WORDS[str(part.verdict)], part.answer, _next(study, people))
        for part, study in zip(summary.sections, result.studies().values(), strict=True)
    ]
    return Report(result.to_html(), summary.headline, findings, people, len(ratings), time.time())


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
