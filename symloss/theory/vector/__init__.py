"""Passes for smooth losses whose prediction is a vector."""

from symloss.theory.rows import Row

PASSES: tuple[Row, ...] = ()
