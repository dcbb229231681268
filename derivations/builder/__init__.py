"""What turns the book's text into LaTeX. It reaches symloss only through the public API."""
