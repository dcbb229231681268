"""What a derivation leaves behind, as plain data: findings, proofs and prose. Imports no SymPy."""
