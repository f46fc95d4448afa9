"""The assessment of a study's ratings, and what it means for recruiting."""

import time
from typing import NamedTuple

from recpilot.pilot.stored import read_pilot
from recpilot.studies.evidence import Needs


class Finding(NamedTuple):
    question: str
    verdict: str
    advice: str


class Report(NamedTuple):
    page: str
    findings: list[Finding]
    people: int
    ratings: int
    made_at: float


def make_report(source: str) -> Report:
    from recpilot.report.page import render
    from recpilot.studies.accuracy.result import AccuracyResult
    from recpilot.studies.assessment import assess
    from recpilot.studies.modes.result import ModesResult

    ratings = read_pilot(source)
    result = assess(ratings, seed=0, jobs=1)
    people = len(ratings.user_ids)
    findings = []
    for question, study in (
        ("Does CF beat the best simple ranking?", result.accuracy),
        ("Should the modes be kept apart?", result.modes),
    ):
        if not isinstance(study, AccuracyResult | ModesResult):
            findings.append(Finding(question, "not tested", study.skipped if study else ""))
            continue
        advice = "No more participants are needed for this."
        if study.verdict == "cannot_tell":
            advice = shortfall(study.needs, people)
        elif isinstance(study, ModesResult):
            advice += f" For the live lists, set pooling = {study.pooling:.2g}."
        findings.append(Finding(question, study.verdict.replace("_", " "), advice))
    return Report(render(result), findings, people, len(ratings), time.time())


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
