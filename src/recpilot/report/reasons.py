"""The words for the codes of failed checks and of skips."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar

from recpilot.decision.checks import Judged
from recpilot.frozen import Frozen
from recpilot.studies.study_result import Skipped

T = TypeVar("T")
# A template for `str.format(**evidence)`, or a function of the evidence and the judged result.
Sentence: TypeAlias = str | Callable[[dict[str, Any], Any], str]

_REASONS: dict[str, Sentence] = {
    "conclusive": "That neither shows a gain worth having nor rules one out.",
    "control": "The data is too thin: as a check, we added a typical effect, and the test "
    "missed it.",
}
_SKIPS: dict[str, Sentence] = {}


def worded(found: T, words: object) -> T:
    """Fill in `reason`, `skipped` and `hint`, in a study's result and in the parts that it holds.

    `words` is the study's module in `report`. Its `REASONS`, `SKIPS` and `HINTS` go by code.
    """

    def say(table: str, common: Mapping[str, Sentence], code: str, facts: dict[str, Any]) -> str:
        sentence = {**common, **getattr(words, table, {})}.get(code, "")
        return sentence.format(**facts) if isinstance(sentence, str) else sentence(facts, found)

    if not isinstance(found, Frozen):
        return found
    update: dict[str, Any] = {name: worded(part, words) for name, part in found}
    if isinstance(found, Skipped):
        why = say("SKIPS", _SKIPS, found.code, found.evidence)
        update["skipped"] = why or f"The data does not allow this study ({found.code})."
        update["hint"] = say("HINTS", {}, found.code, found.evidence) or None
    if isinstance(found, Judged) and (check := found.failed):
        why = say("REASONS", _REASONS, check.code, check.evidence)
        update["reason"] = why or f"The check “{check.code}” failed."
    return found.model_copy(update=update)
