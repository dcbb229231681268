"""Where the parts of the book are, and the order of its chapters."""

from __future__ import annotations

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TEXT, LOSSES, BOOK, BUILD = (ROOT / name for name in ("text", "losses", "book", "build"))
MAIN = ROOT / "book.tex"


def chapter_names() -> list[str]:
    """Those files that the main document inputs and that have a text."""
    inputs = re.findall(r"\\input\{book/([\w-]+)\}", MAIN.read_text(encoding="utf-8"))
    return [name for name in inputs if (TEXT / f"{name}.tex").exists()]
