"""Untrusted: optimal vertices, dual certificates and counterexamples for piecewise-linear losses."""
