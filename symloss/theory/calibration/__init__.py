"""Passes for the calibration of probability losses, and mixability."""

from symloss.theory.rows import Row

PASSES: tuple[Row, ...] = ()
