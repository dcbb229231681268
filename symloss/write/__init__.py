"""Reports to the terminal, LaTeX, HTML, Markdown and JSON. Imports no SymPy."""
