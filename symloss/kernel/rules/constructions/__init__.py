"""Rules for losses built from others: from a weight, from pairs of classes, and along a line."""

from symloss.kernel.rules.constructions import lines, pairwise, weights  # noqa: F401
