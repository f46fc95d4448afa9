"""`--recommender module:name`."""

import sys
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Any

from recpilot.errors import InputError


def load_recommender(reference: str) -> Any:
    """The instance that `reference` names, or the one that its class or function makes."""

    def fault(what: str) -> InputError:
        return InputError(f"--recommender {reference}: {what}")

    module_name, _, name = reference.partition(":")
    module_name = module_name.removesuffix(".py")
    if not all(part.isidentifier() for part in f"{module_name}.{name}".split(".")):
        raise fault("give MODULE:NAME, such as mine:Model for the class Model in ./mine.py.")
    # Last, so that a stray file in the working folder cannot replace a library that we need.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        module = import_module(module_name)
    except (Exception, SystemExit) as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        if f"{module_name}.".startswith(f"{missing}."):
            raise fault(f"{missing} is neither installed nor in the working folder.") from error
        raise fault(f"importing it raised {type(error).__name__}: {error}") from error
    try:
        found = attrgetter(name)(module)
    except AttributeError as error:
        raise fault(f"{getattr(module, '__file__', None) or module_name} has no {name}.") from error
    if not callable(found) or (not isinstance(found, type) and _is_model(found)):
        return found
    try:
        return found()
    except (Exception, SystemExit) as error:
        raise fault(f"calling {name}() raised {type(error).__name__}: {error}") from error


def _is_model(found: object) -> bool:
    """Some models can be called, as LensKit's scorers can."""
    return hasattr(found, "fit") or hasattr(found, "train")
