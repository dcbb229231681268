"""What the readers of text, code and manuscripts share: scopes, values, conventions and limits."""
