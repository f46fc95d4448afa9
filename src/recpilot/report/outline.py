"""A result as a headline and sections, and those as one self-contained page."""

import json
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeAlias

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from recpilot.data.summary import ReadReport
from recpilot.decision.accuracy import AccuracyResult
from recpilot.decision.results import DomainsResult, ExperimentResult, Result
from recpilot.decision.shopping import AhnResult
from recpilot.papers.im.result import ImResult
from recpilot.report import ahn, data, experiment, im, plan
from recpilot.report.accuracy import about, series_of
from recpilot.report.blocks import Chart, Section, Table, percent, percent_range
from recpilot.report.reasons import words_for
from recpilot.studies.study import Skipped, StudyResult

AnyResult: TypeAlias = Result | DomainsResult | ExperimentResult
VERDICT_WORDS = {
    "helps": "Yes",
    "no_gain": "No",
    "cannot_tell": "Cannot tell",
    "pool": "No: pool them",
    "separate": "Yes: separate them",
    "blend": "Yes: blend them",
    "skipped": "Skipped",
}
_DOMAINS = "In which domain does collaborative filtering gain more?"
_PAPER = "These figures are for research, and can mislead. Base a decision on a default run."


@dataclass(frozen=True)
class Outline:
    headline: str
    next_step: str
    sections: list[Section]
    sources: list[Result]
    log: ReadReport | None = None  # of a live test, which has no `sources`

    @property
    def generated(self) -> bool:
        accounts = [self.log] if self.log else [source.data.account for source in self.sources]
        return any(account.generated for account in accounts)

    @property
    def preface(self) -> list[str]:
        """What was read, and what was left out."""
        if self.log:
            return [f"From {self.log.source}.", *data.left_out(self.log)]
        parts = [(data.one_line(s.data), *data.cautions(s.data)) for s in self.sources]
        return [line for lines in parts for line in lines]


def outline(result: AnyResult) -> Outline:
    if isinstance(result, ExperimentResult):
        sections = experiment.sections(result.experiment, result.worth)
        return Outline(result.advice.headline, result.advice.next_step, sections, [], result.log)
    if isinstance(result, DomainsResult):
        return _of_domains(result)
    sections = _sections(result)
    if result.advice:
        return Outline(result.advice.headline, result.advice.next_step, sections, [result])
    if result.run.settings["protocol"] == "paper":
        return Outline("The papers' protocol on this data", _PAPER, sections, [result])
    if result.plan and len(result.studies()) == 1:
        return Outline(
            plan.headline(result.plan), plan.how_to_start(result.plan), sections, [result]
        )
    whole = "For the decision on whether to build, run recpilot assess."
    return Outline(f"The {' and '.join(result.run.seconds)} study", whole, sections, [result])


def _sections(result: Result) -> list[Section]:
    studies = result.studies()
    if result.placements and result.data.feedback == "implicit":
        studies.pop("accuracy", None)  # it repeats the first placement
    sections = [
        replace(section, study=name)
        for name, found in studies.items()
        for section in _of_study(name, found)
    ]
    if "im" in studies:  # beside Im's literal figures, say which ones are not his
        sections = [
            replace(s, question=f"By the default protocol: {s.question}")
            if s.study in ("placements", "accuracy", "modes")
            else s
            for s in sections
        ]
    return sorted(sections, key=lambda s: (s.study != "im", s.verdict == "skipped"))


def _of_study(name: str, found: StudyResult) -> list[Section]:
    several = getattr(words_for(name), "sections", None)
    return several(found) if several else [_section(name, found)]


def _section(name: str, found: StudyResult) -> Section:
    """A study without a section of its own shows its tables."""
    words = ahn if isinstance(found, AhnResult) else words_for(name)
    question = getattr(words, "QUESTION", f"What does the {name} study find?")
    if isinstance(found, Skipped):
        return Section(question, "skipped", found.skipped, hint=found.hint or "")
    if words and hasattr(words, "section"):
        own: Section = words.section(found)
        return own
    tables = [
        Table(title, list(rows[0]), [[_cell(row.get(key)) for key in rows[0]] for row in rows])
        for title, rows in found.tables().items()
        if rows
    ]
    answer = getattr(found, "reason", None) or "The report has its tables."
    return Section(question, getattr(found, "verdict", None), answer, tables)


def _cell(value: object) -> str:
    return "–" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def _of_domains(result: DomainsResult) -> Outline:
    sections = [_side_by_side(result)]
    if result.im:
        papers = {name: r.im for name, r in result.domains.items() if isinstance(r.im, ImResult)}
        sections.append(im.domains_section(papers, result.im))
    for name, domain in result.domains.items():
        sections += [replace(s, question=f"{name}: {s.question}") for s in _sections(domain)]
    advice = [f"{name}: {r.advice.headline}" for name, r in result.domains.items() if r.advice]
    sources = list(result.domains.values())
    return Outline("Domains side by side", " ".join(advice) or _PAPER, sections, sources)


@cache
def _templates() -> Environment:
    from recpilot.report.charts import draw  # matplotlib is slow to import

    templates = Environment(
        loader=PackageLoader("recpilot.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "svg": lambda chart: Markup(draw(chart)),  # matplotlib escapes the chart's text
        "kind": lambda block: type(block).__name__,
        "facts": data.facts,
        "one_line": data.one_line,
        "verdict_word": VERDICT_WORDS.__getitem__,
        "as_json": lambda value: json.dumps(value, ensure_ascii=False),
    }
    return templates


def render(result: AnyResult) -> str:
    return _templates().get_template("report.html").render(report=outline(result))


def _side_by_side(result: DomainsResult) -> Section:
    tested = {
        name: domain.accuracy
        for name, domain in result.domains.items()
        if isinstance(domain.accuracy, AccuracyResult)
    }
    if len(tested) < 2:
        return Section(_DOMAINS, "skipped", "Fewer than two of the domains have enough data.")
    first, gains = next(iter(tested)), result.gains_at_common_size
    figures = "; ".join(f"{percent_range(gain)} in {name}" for name, gain in gains.items())
    findings = []
    for difference in result.differences:
        for gap, claim in (
            (difference.gain_at_common_size, "At equal size, {} gains more than {}."),
            (difference.growth, "The gain is growing faster in {} than in {}."),
        ):
            if gap and (gap.low > 0 or gap.high < 0):
                findings.append(
                    claim.format(*[difference.domain, first][:: 1 if gap.low > 0 else -1])
                )
    findings = findings or [f"No domain clearly differs from {first}."]
    chart = Chart(
        findings[0].rstrip("."),
        "Users that the models learn from",
        "Gain over the best baseline",
        [series_of(name, found.curve) for name, found in tested.items()],
        "The bands are 95% intervals.",
        percent=True,
        log_x=True,
        target=tested[first].target,
    )
    columns = [
        _column(found) | {f"Gain at {result.common_size:,} users": percent_range(gains[name])}
        for name, found in tested.items()
    ]
    table = Table(
        "Side by side",
        ["", *tested],
        [[row, *(column.get(row, "–") for column in columns)] for row in max(columns, key=len)],
        "Domains also differ in how many items each user rates, which raises the gain by itself.",
    )
    answer = f"At {result.common_size:,} users the gain is {figures}. {' '.join(findings)}"
    return Section(_DOMAINS, None, answer, [chart, table])


def _column(result: AccuracyResult) -> dict[str, str]:
    mass = result.critical_mass
    column = {
        "Verdict": result.verdict.replace("_", " "),
        "Users": f"{result.curve[-1].at:,}",
        "Gain with all users": percent_range(result.gain),
        "Growth over the last doubling": percent_range(result.growth) if result.growth else "–",
        "Critical mass": about(mass.estimate) if mass else "not shown to be reached",
    }
    if parts := result.heterogeneity:
        column |= {
            "Variance: shared": percent(parts.shared),
            "Variance: use of the scale": percent(parts.generosity),
            "Variance: predictable taste": percent(parts.taste),
            "Variance: noise": percent(parts.noise),
        }
    return column
