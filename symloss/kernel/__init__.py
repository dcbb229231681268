"""Statements, the rules that prove them, and the replay of a proof. Trusted."""
