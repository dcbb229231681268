"""Text, Python and TOML to a definition."""
