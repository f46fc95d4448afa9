"""A result as a headline and sections, for the page and the terminal alike."""

from dataclasses import dataclass, replace
from typing import Any

from recpilot.papers.im.result import ImResult
from recpilot.report import accuracy, domains, im, modes, shopping
from recpilot.report.blocks import Section
from recpilot.studies.result import DomainsResult, Result
from recpilot.studies.study_result import Skipped

VERDICT_WORDS = {
    "helps": "Yes",
    "no_gain": "No",
    "cannot_tell": "Cannot tell",
    "pool": "No: pool them",
    "separate": "Yes: separate them",
    "blend": "Yes: blend them",
    "skipped": "Skipped",
}
_STUDIES: dict[str, tuple[str, Any]] = {
    "im": ("What does Im's protocol find?", im.section),
    "accuracy": (accuracy.QUESTION, accuracy.section),
    "modes": (modes.QUESTION, modes.section),
    "shopping": (shopping.QUESTION, shopping.section),
}
_PAPER = "These figures are for research, and can mislead. Base a decision on a default run."


@dataclass(frozen=True)
class Outline:
    headline: str
    next_step: str
    sections: list[Section]
    sources: list[Result]

    @property
    def generated(self) -> bool:
        return any(source.data.account.generated for source in self.sources)


def outline(result: Result | DomainsResult) -> Outline:
    if isinstance(result, DomainsResult):
        return _of_domains(result)
    sections = _sections(result)
    if result.advice:
        return Outline(result.advice.headline, result.advice.next_step, sections, [result])
    if result.run.settings["protocol"] == "paper":
        return Outline("The papers' protocol on this data", _PAPER, sections, [result])
    whole = "For the decision on whether to build, run recpilot assess."
    return Outline(f"The {' and '.join(result.run.seconds)} study", whole, sections, [result])


def _sections(result: Result) -> list[Section]:
    sections = {
        key: Section(question, "skipped", found.skipped)
        if isinstance(found, Skipped)
        else section(found)
        for key, (question, section) in _STUDIES.items()
        if (found := getattr(result, key))
    }
    # Beside Im's literal figures, say which ones are not his.
    corrected = {"accuracy", "modes"} if result.im else set()
    return [
        replace(part, question=f"By the default protocol: {part.question}")
        if key in corrected
        else part
        for key, part in sections.items()
    ]


def _of_domains(result: DomainsResult) -> Outline:
    sections = [domains.section(result)]
    if result.im:
        papers = {name: r.im for name, r in result.domains.items() if isinstance(r.im, ImResult)}
        sections.append(im.domains_section(papers, result.im))
    for name, domain in result.domains.items():
        sections += [replace(s, question=f"{name}: {s.question}") for s in _sections(domain)]
    advice = [f"{name}: {r.advice.headline}" for name, r in result.domains.items() if r.advice]
    sources = list(result.domains.values())
    return Outline("Domains side by side", " ".join(advice) or _PAPER, sections, sources)
