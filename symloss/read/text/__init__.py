"""LaTeX, Unicode and loose text: spelling, tokens, the grammar, and what the parse means."""
