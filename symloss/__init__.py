"""Derivations and checked proofs for loss functions."""
