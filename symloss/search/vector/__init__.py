"""The search for the optimal predictions of smooth losses whose prediction is a vector, and for their verdicts."""
