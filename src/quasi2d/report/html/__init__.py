"""Rendering of a `ReportPage` as self-contained HTML."""
