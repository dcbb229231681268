"""Passes for the structure of proper losses: monotonicity, continuity, mixtures and extremality."""

from symloss.theory.rows import Row

PASSES: tuple[Row, ...] = ()
