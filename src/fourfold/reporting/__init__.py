"""One report model for any result, and thin renderers over it."""

from fourfold.reporting.document import Report, report

__all__ = ["Report", "report"]
