"""The report's part for Im's protocol. Its tables and figures keep the paper's numbers."""

from recpilot.report.im.hypotheses import complete
from recpilot.report.im.sections import QUESTION, domains_section, section

__all__ = ["QUESTION", "complete", "domains_section", "section"]
