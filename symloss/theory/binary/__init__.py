"""Passes for two-class losses whose prediction is one number."""

from symloss.theory.rows import Row

PASSES: tuple[Row, ...] = ()
