"""The search for proofs of calibration and for the mixability constant."""
