"""Compiled loops. A module with a `.pyi` stub beside it is compiled by the build and runs only so."""
