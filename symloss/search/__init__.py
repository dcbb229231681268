"""Heuristics that look for proofs, counterexamples and tidy forms. Untrusted."""
