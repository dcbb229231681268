"""Rules for smooth losses whose prediction is a vector."""

from symloss.kernel.rules.vector import calculus, composite, consistency, links, optimum, separable  # noqa: F401
