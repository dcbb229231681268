"""Formula trees, definitions and the plain language. Trusted; imports no SymPy."""
