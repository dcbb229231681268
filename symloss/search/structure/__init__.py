"""The search for proofs and counterexamples about the structure of a loss."""
