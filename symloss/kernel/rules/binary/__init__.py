"""Rules for two-class losses whose prediction is one number."""

from symloss.kernel.rules.binary import calibration, curve, links, optimum, results, transform, verdicts  # noqa: F401
