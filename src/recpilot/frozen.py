"""The bases of settings and of results."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from recpilot.errors import InputError


class Frozen(BaseModel):
    """Immutable values that go to and from JSON. A value that is not known is None, never NaN."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def explain(error: ValidationError) -> InputError:
    """Turn pydantic's list of faults into one message."""
    faults: list[Any] = error.errors(include_url=False)
    return InputError(
        "; ".join(
            f"{'.'.join(map(str, fault['loc'])) or error.title}: "
            f"{fault['msg'].removeprefix('Value error, ')}"
            for fault in faults
        )
    )
