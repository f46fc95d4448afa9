"""The report as one self-contained page."""

import json
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from recpilot.decision.results import DomainsResult, Result
from recpilot.report import data
from recpilot.report.charts import draw
from recpilot.report.outline import VERDICT_WORDS, outline


@cache
def _templates() -> Environment:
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
        "cautions": data.cautions,
        "one_line": data.one_line,
        "verdict_word": VERDICT_WORDS.__getitem__,
        "as_json": lambda value: json.dumps(value, ensure_ascii=False),
    }
    return templates


def render(result: Result | DomainsResult) -> str:
    return _templates().get_template("report.html").render(report=outline(result))
