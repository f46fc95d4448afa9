"""The errors that a user is meant to read."""

from typing import Any


class InputError(ValueError):
    """The input is at fault. The message names the cause and what to do about it."""


class UnsuitableDataError(InputError):
    """The data is sound but cannot support one study. `assess` skips it and runs the others.

    `report` has the words for the code. The evidence is plain JSON values.
    """

    def __init__(self, code: str, **evidence: Any) -> None:
        super().__init__(code)
        self.code, self.evidence = code, evidence
