"""Results that save themselves, load again, and show themselves in a notebook."""

import html
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from recpilot.data.exporting import csv_text
from recpilot.decision.results import (
    FORMAT_VERSION,
    DomainsResult,
    ExperimentResult,
    Result,
    migrated,
)
from recpilot.decision.shipping import advised_system, own_models
from recpilot.errors import InputError
from recpilot.frozen import explain
from recpilot.recommenders.algorithm import as_ratings
from recpilot.recommenders.placement_model import PlacementModel, fit_systems
from recpilot.report.folder import REPORT, RESULTS, write_files
from recpilot.report.outline import VERDICT_WORDS, AnyResult, outline, render
from recpilot.studies.study import Records


class _Presentable:
    @property
    def _result(self) -> AnyResult:
        assert isinstance(self, AnyResult)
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
        files |= {REPORT: self.to_html(), RESULTS: self.to_json()}
        write_files(folder, files, only_these=True)
        return folder / REPORT

    def __str__(self) -> str:
        report = outline(self._result)
        lines = report.preface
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

    def best_model(
        self, ratings: Any, placement: str | None = None, recommenders: Sequence[Any] = ()
    ) -> PlacementModel:
        """The system that the report advises, with CF or without, fitted on all of `ratings`.

        Parameters:
            ratings: the assessed data or a newer version of it, as `Ratings` or a data frame.
            placement: "home", "product" or "cart". By default the first that was tested.
            recommenders: your own models and baselines, if the system uses them.

        Example:
            result.best_model(ratings, placement="cart").recommend(["tea"])
        """
        system, own = (
            advised_system(self, placement),
            own_models(self.run.seed, recommenders=recommenders),
        )
        return fit_systems({0: system}, as_ratings(ratings).events, own)[0]


class Domains(_Presentable, DomainsResult):
    """What `compare` returns."""


class Analysis(_Presentable, ExperimentResult):
    """What `analyze` returns."""


def load_results(path: str | Path) -> Assessment | Domains | Analysis:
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
        kind = Domains if "domains" in saved else Analysis if "experiment" in saved else Assessment
        result = kind.model_validate(migrated(saved))
        outline(result)  # parts can be well formed and still not fit together
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {str(explain(error))[:300]}") from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: a part of it is empty or missing.") from error
    return result


def _csv(rows: Records) -> str:
    header = list(dict.fromkeys(key for row in rows for key in row))
    return csv_text(header, ([row.get(key) for key in header] for row in rows))
