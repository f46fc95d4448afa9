"""The errors that a user is meant to read."""


class InputError(ValueError):
    """The input is at fault. The message names the cause and what to do about it."""


class UnsuitableDataError(InputError):
    """The data is sound but cannot support one study. `assess` skips it and runs the others."""
