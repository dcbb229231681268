"""Literal text made safe for pdflatex, with no package and in any font encoding."""

from __future__ import annotations

import re
import unicodedata

from symloss.write.symbols import SYMBOLS

SPECIALS = {character: "\\" + character for character in "%&#_{}"} | {
    "\\": r"\textbackslash{}", "$": r"\textup{\char36}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}",
}  # fmt: skip
_LETTERS = {
    "\\": r"\ensuremath{\backslash}", "{": r"\ensuremath{\{}", "}": r"\ensuremath{\}}", '"': "''", "`": "{`}",
    "–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "\u00a0": "~",
    "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "æ": r"\ae{}", "Æ": r"\AE{}",
    "œ": r"\oe{}", "Œ": r"\OE{}", "ı": r"\i{}", "²": r"\ensuremath{^2}", "³": r"\ensuremath{^3}",
}  # fmt: skip
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc"))
_MATH = {entry.unicode: latex for latex, entry in SYMBOLS.items() if not entry.unicode.isascii()}
_LONGEST_RUN = 16


def escape(text: str) -> str:
    """A letter that TeX's standard fonts lack is printed as its code point. A very long word may break anywhere."""
    words = re.split(r"(\s+)", unicodedata.normalize("NFC", text))
    return "".join(" " if word.isspace() else _word(word) for word in words)


def _word(word: str) -> str:
    pieces = [_character(character) for character in word]
    if len(word) <= _LONGEST_RUN:
        return "".join(pieces)
    return r"\allowbreak{}".join("".join(pieces[k : k + 4]) for k in range(0, len(pieces), 4))


def _character(character: str) -> str:
    if known := _LETTERS.get(character) or SPECIALS.get(character):
        return known
    if unicodedata.category(character) in ("Cc", "Cf", "Cs"):
        return ""
    if character.isascii():
        return character
    if character in _MATH:
        return rf"\ensuremath{{{_MATH[character]}}}"
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return rf"\allowbreak{{}}[U+{ord(character):04X}]"
