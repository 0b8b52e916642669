"""Immutable results: their metrics, intervals, merging and saved form."""
