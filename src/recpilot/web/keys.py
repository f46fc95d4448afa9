"""The organiser's password and the API's key. They stay out of the database, which gets shared."""

import os
import re
import secrets
import tomllib
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import URL

from recpilot.errors import InputError
from recpilot.service.database import create_private, file_of

_STRONG = re.compile(r"[!-~]{16,}")


class Keys(NamedTuple):
    organizer_password: str
    api_key: str


def keys_file(url: URL, study: str) -> Path:
    """Beside a SQLite file, or else in the working folder."""
    return Path(f"{file_of(url) or f'recpilot-pilot-{study}'}.secrets.toml")


def from_environment(name: str) -> str | None:
    return os.environ.get(f"RECPILOT_{name.upper()}")


def load_keys(path: Path) -> Keys:
    """From the environment, or else from a private file that is generated at the first start."""
    found = {name: from_environment(name) for name in Keys._fields}
    if not all(found.values()):
        try:
            if not path.exists() or not path.stat().st_size:
                create_private(path)
                path.write_text("".join(f'{n} = "{secrets.token_urlsafe(24)}"\n' for n in found))
            stored = tomllib.loads(path.read_text("utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot use {path}: {error}") from None
        found = {name: value or stored.get(name) for name, value in found.items()}
    for name, value in found.items():
        if not isinstance(value, str) or not _STRONG.fullmatch(value):
            raise InputError(
                f"The {name} needs at least 16 ASCII characters and no spaces. "
                f"It comes from RECPILOT_{name.upper()} or {path}."
            )
    return Keys(*map(str, found.values()))
