"""What a run saves as results.json."""

from typing import Any, Literal

from recpilot.data.summary import Summary
from recpilot.frozen import Frozen
from recpilot.papers.im.domains import DomainTests
from recpilot.papers.im.result import ImResult
from recpilot.stats.intervals import Interval
from recpilot.studies.accuracy.result import AccuracyResult
from recpilot.studies.advice import Advice
from recpilot.studies.modes.result import ModesResult
from recpilot.studies.shopping.result import ShoppingResult
from recpilot.studies.study_result import Records, Skipped, StudyResult

FORMAT_VERSION = 1


class Run(Frozen):
    versions: dict[str, str]
    seed: int
    # Plain values, so that saved results outlive any change to the settings.
    settings: dict[str, Any]
    input_hash: str
    seconds: dict[str, float]


class Result(StudyResult):
    """A study that was not asked for is None."""

    format_version: Literal[1] = 1
    advice: Advice | None = None
    data: Summary
    accuracy: AccuracyResult | Skipped | None = None
    modes: ModesResult | Skipped | None = None
    shopping: ShoppingResult | Skipped | None = None
    im: ImResult | Skipped | None = None
    run: Run

    def tables(self) -> dict[str, Records]:
        studies = (self.accuracy, self.modes, self.shopping, self.im)
        return {name: rows for s in studies if s for name, rows in s.tables().items() if rows}


class Difference(Frozen):
    """A later domain's figure less the first's."""

    domain: str
    gain_at_common_size: Interval
    growth: Interval | None


class DomainsResult(StudyResult):
    """Domains side by side, at the size of the smallest."""

    format_version: Literal[1] = 1
    domains: dict[str, Result]
    common_size: int | None = None
    gains_at_common_size: dict[str, Interval] = {}
    differences: list[Difference] = []
    im: DomainTests | None = None

    def tables(self) -> dict[str, Records]:
        tables: dict[str, Records] = {}
        for domain, result in self.domains.items():
            for name, rows in result.tables().items():
                tables.setdefault(name, []).extend({"domain": domain} | row for row in rows)
        return tables | (self.im.tables() if self.im else {})
