"""Rules for piecewise-linear losses on a vector of scores."""

from symloss.kernel.rules.polyhedral import optimum, verdicts  # noqa: F401
