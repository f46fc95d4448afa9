"""The output folder. Only what recpilot wrote, and nobody has changed, is replaced or removed."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from recpilot.errors import InputError

RESULTS, REPORT = "results.json", "report.html"
LEDGER = ".recpilot-files.json"  # the digests of what was written, by file name
# Known beforehand, so that a clash is refused before the work. Any other is refused on saving.
_TABLES = {
    "accuracy": "curve forecast by_history by_popularity models users",
    "placements": "periods by_history curve signals",
    "modes": "gains users",
    "shopping": "shoppers strips goals all_strips habits sizes sensitivity conditions sort_noise",
    "plan": "designs",
    "experiment": "effects",
    "im": "table_1 table_1_tests table_1_domains table_2 table_4 table_5 figure_4 figure_5 "
    "figure_6 group_sizes slopes domain_slopes h2",
}
NAMES = [RESULTS, REPORT] + [f"{s}_{name}.csv" for s in _TABLES for name in _TABLES[s].split()]
_ONE_SAVE = 5  # seconds


def check_writable(folder: Path) -> None:
    """Refuse before a run what would be refused after it."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write to {folder}: {nearest} is not a writable folder.")
    ledger = _ledger(folder)
    _refuse_others(folder, {name: ledger.get(name, []) for name in [*NAMES, *ledger]})


def write_files(folder: Path, files: dict[str, str], only_these: bool = False) -> None:
    """No earlier file is replaced before all the new ones are whole on disk.

    With `only_these`, recpilot's other files go, unless somebody has changed them.
    """
    # The mark makes spreadsheets read UTF-8.
    contents = {
        name: text.encode("utf-8-sig" if name.endswith(".csv") and not text.isascii() else "utf-8")
        for name, text in files.items()
    }
    new = {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}
    ledger = _ledger(folder)
    _refuse_others(folder, {name: [new[name], *ledger.get(name, [])] for name in new})
    ours = {name: [found] for name in ledger if (found := _digest(folder / name)) in ledger[name]}
    # It goes first and knows old and new, so a crash halfway leaves no file of ours a stranger.
    ledger = ours | {name: sorted({new[name], *ours.get(name, [])}) for name in new}
    contents = {LEDGER: json.dumps(ledger, indent=1).encode()} | contents
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".recpilot-", dir=folder) as staging:
            for name, data in contents.items():
                (Path(staging) / name).write_bytes(data)
            for name in contents:
                (Path(staging) / name).replace(folder / name)
        for name in ours.keys() - new.keys() if only_these else ():
            (folder / name).unlink()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None


def _refuse_others(folder: Path, allowed: dict[str, list[str]]) -> None:
    empty = hashlib.sha256().hexdigest()  # as a shell's `>` leaves it: nothing is lost
    for name, digests in allowed.items():
        if os.path.lexists(folder / name) and _digest(folder / name) not in (empty, *digests):
            raise InputError(
                f"{folder / name} could be replaced, and recpilot did not write it or it was "
                "changed since. Move it, or choose another folder."
            )


def _digest(path: Path) -> str:
    with suppress(OSError):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return "not a plain file"


def _ledger(folder: Path) -> dict[str, list[str]]:
    with suppress(OSError, ValueError, AttributeError, TypeError):
        listed = json.loads((folder / LEDGER).read_bytes())
        return {
            name: [digest for digest in digests if len(digest) == 64]
            for name, digests in listed.items()
            if Path(name).name == name
        }
    return {name: [_digest(folder / name)] for name in _saved_in_format_1(folder)}


def _saved_in_format_1(folder: Path) -> Iterable[str]:
    """That release kept no ledger. What is as old as its results.json was saved with it."""
    with suppress(OSError, ValueError, AttributeError, KeyError):
        if json.loads((folder / RESULTS).read_bytes()).get("format_version") == 1:
            times = {n: (folder / n).stat().st_mtime for n in NAMES if (folder / n).is_file()}
            # A results.json that is younger than its report has been edited.
            saved = min(times[RESULTS], times[REPORT])
            return [name for name, time in times.items() if abs(time - saved) < _ONE_SAVE]
    return []
