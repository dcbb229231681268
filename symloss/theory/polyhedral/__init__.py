"""Passes for piecewise-linear losses, angle-based codes and empirical objectives."""

from symloss.theory.rows import Row

PASSES: tuple[Row, ...] = ()
