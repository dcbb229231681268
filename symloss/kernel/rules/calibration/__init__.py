"""Rules for the calibration of probability losses, for prediction calibration, and for mixability."""

from symloss.kernel.rules.calibration import cells, decoders, failures, mixability, ordering  # noqa: F401
