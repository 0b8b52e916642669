"""Formulas on arrays of counts."""
