"""Passes for the calibration of probability losses, for prediction calibration, and for mixability."""

from symloss.theory.rows import Row, on_any, on_probabilities

PASSES: tuple[Row, ...] = (
    ("classification_calibrated", on_probabilities, "calibration.verdicts:classification"),
    ("cost_calibrated", on_any, "calibration.verdicts:cost"),
    ("prediction_calibrated", on_any, "calibration.verdicts:prediction"),
    ("mixability", on_any, "calibration.mixability:mixability"),
)
