"""Arguments and exit codes. Imports no SymPy."""
