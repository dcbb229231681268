"""Search for two-class losses whose prediction is one number: knots, optimal predictions and verdicts."""
