"""The shopping study's part of the report."""

from recpilot.report.blocks import Section
from recpilot.report.shopping import default, extras, paper, wording
from recpilot.studies.shopping.result import ShoppingResult

QUESTION = "Does a strip of similar products save shoppers time?"


def section(result: ShoppingResult) -> Section:
    blocks = paper.blocks(result) if result.protocol == "paper" else default.blocks(result)
    if result.extras:
        blocks += extras.blocks(result, result.extras)
    return Section(QUESTION, result.verdict, wording.answer(result), blocks, wording.method(result))
