"""The report's part for Im's protocol. Its tables and figures keep the paper's numbers."""

from recpilot.report.im.sections import domains_section, section

__all__ = ["domains_section", "section"]
