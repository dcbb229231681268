"""Python functions, translated from their syntax tree and never run."""
