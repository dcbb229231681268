"""Tactics and counterexamples for properness and its relatives."""
