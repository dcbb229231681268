"""Rules for the calibration of probability losses, and mixability."""
