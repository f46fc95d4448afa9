"""The shopping study's part of the report."""

from recpilot.report.shopping.default import section
from recpilot.report.shopping.wording import HINTS, QUESTION, REASONS, SKIPS, complete

__all__ = ["HINTS", "QUESTION", "REASONS", "SKIPS", "complete", "section"]
