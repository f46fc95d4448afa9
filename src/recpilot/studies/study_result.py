"""What the results of all studies share."""

from typing import Any, TypeAlias

from recpilot.frozen import Frozen

Records: TypeAlias = list[dict[str, Any]]  # text, numbers or None


class StudyResult(Frozen):
    def tables(self) -> dict[str, Records]:
        """The tables to save as CSV, by file name without its ending."""
        return {}


class Skipped(StudyResult):
    """A study that the data does not allow."""

    skipped: str = ""  # why, in the words of `report`
    hint: str | None = None  # the flag or setting that would change it
    code: str = "unsuitable"
    evidence: dict[str, Any] = {}
