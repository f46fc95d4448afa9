"""Results that save themselves, load again, and show themselves in a notebook."""

import html
import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from recpilot.data.exporting import csv_text
from recpilot.decision.results import FORMAT_VERSION, DomainsResult, Result, migrated
from recpilot.errors import InputError
from recpilot.frozen import explain
from recpilot.report.data import cautions, one_line
from recpilot.report.outline import VERDICT_WORDS, outline, render
from recpilot.studies.study import Records

RESULTS, REPORT = "results.json", "report.html"


class _Presentable:
    @property
    def _result(self) -> Result | DomainsResult:
        assert isinstance(self, Result | DomainsResult)
        return self

    def to_json(self) -> str:
        unasked = {key for key, value in self._result if value is None}
        return self._result.model_dump_json(indent=1, exclude=unasked)

    def to_html(self) -> str:
        return render(self._result)

    def save(self, folder: str | Path) -> Path:
        """Write report.html, results.json and the tables as CSV. Returns the report's path."""
        folder = Path(folder)
        files = {f"{name}.csv": _csv(rows) for name, rows in self._result.tables().items()}
        stale: set[str] = set()
        with suppress(InputError):
            stale = {f"{name}.csv" for name in load_results(folder / RESULTS).tables()} - set(files)
        write_files(folder, files | {REPORT: self.to_html(), RESULTS: self.to_json()})
        for name in stale:
            (folder / name).unlink(missing_ok=True)
        return folder / REPORT

    def __str__(self) -> str:
        report = outline(self._result)
        lines = [line for s in report.sources for line in (one_line(s.data), *cautions(s.data))]
        if report.generated:
            lines.append("This data is generated, and says nothing of any real shop.")
        for section in report.sections:
            word = f" {VERDICT_WORDS[section.verdict]}." if section.verdict else ""
            lines += ["", f"{section.question}{word}", f"{section.answer} {section.hint}".strip()]
        return "\n".join([*lines, "", report.headline, report.next_step])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles away from the notebook's.
        page = html.escape(self.to_html())
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:46rem;border:0"></iframe>'


class Assessment(_Presentable, Result):
    """What `assess` returns."""


class Domains(_Presentable, DomainsResult):
    """What `compare` returns."""


def load_results(path: str | Path) -> Assessment | Domains:
    """Open a results.json, or the folder that holds one."""
    path = Path(path) / RESULTS if Path(path).is_dir() else Path(path)
    try:
        saved = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read results from {path}: {error}") from None
    version = saved.get("format_version") if isinstance(saved, dict) else None
    if not isinstance(version, int):
        raise InputError(f"{path} does not hold recpilot's results.")
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}. Upgrade recpilot to open it.")
    try:
        return (Domains if "domains" in saved else Assessment).model_validate(migrated(saved))
    except (AttributeError, KeyError, TypeError) as error:  # too damaged to migrate
        raise InputError(f"{path} is damaged: {error}") from None
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {str(explain(error))[:300]}") from None


def check_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write to {folder}: {nearest} is not a writable folder.")


def write_files(folder: Path, files: dict[str, str]) -> None:
    """No earlier file is replaced before all the new ones are whole on disk."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".recpilot-", dir=folder) as staging:
            for name, text in files.items():
                # The mark makes spreadsheets read UTF-8.
                encoding = "utf-8-sig" if name.endswith(".csv") and not text.isascii() else "utf-8"
                (Path(staging) / name).write_text(text, encoding, newline="")
            for name in files:
                (Path(staging) / name).replace(folder / name)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None


def _csv(rows: Records) -> str:
    header = list(dict.fromkeys(key for row in rows for key in row))
    return csv_text(header, ([row.get(key) for key in header] for row in rows))
