"""Rules for piecewise-linear losses on a vector of scores."""

from symloss.kernel.rules.polyhedral import optimum, separable, verdicts  # noqa: F401
