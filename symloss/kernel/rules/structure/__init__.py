"""Rules for the structure of proper losses: monotonicity, continuity, mixtures and extremality."""

from symloss.kernel.rules.structure import continuity, extremal, integral, order  # noqa: F401
