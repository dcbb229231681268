"""Numerical evaluation of definitions, and the cross-checks. Independent of the algebra: imports no SymPy."""
