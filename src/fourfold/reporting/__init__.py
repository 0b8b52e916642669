"""One report model for any result, and thin renderers over it."""

from fourfold.reporting.report import Report, report

__all__ = ["Report", "report"]
