"""The pieces of a display that are never split, and the signs among them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from symloss.read.manuscript.decoration import (
    GAP,
    IMPOSED,
    NEW_ROW,
    WORDS,
)
from symloss.read.manuscript.tex import Token, Tokens

STEPS = {"=": "==", IMPOSED: "==", "<": "<", "\\le": "<=", ">": ">", "\\ge": ">="}
_OTHER_SIGNS = r"""
:= =: \equiv \ne \in \notin \approx \approxeq \simeq \sim \cong \propto \asymp \lesssim \gtrsim \ll \gg \preceq \succeq
\prec \succ \subset \subseteq \supset \supseteq \to \mapsto \leftarrow \gets \xrightarrow \downarrow \uparrow :
"""
SIGNS = frozenset({*STEPS, *_OTHER_SIGNS.split()})
OPENERS, CLOSERS = ("(", "[", "\\{", "\\langle"), (")", "]", "\\}", "\\rangle")
SEPARATORS = (",", ";", ".", GAP, "&")
ARROW = "\\Rightarrow"
Atom = Tokens
"""One token, a pair of brackets with all that is inside, or text."""


def atoms_of(tokens: Sequence[Token]) -> list[Atom]:
    """A bracket that is never closed stays an atom of its own."""
    atoms: list[Atom] = []
    opened: list[int] = []
    for at, token in enumerate(tokens):
        text = token.text
        while text == "}" and opened and atoms[opened[-1]][0].text in OPENERS:
            opened.pop()
        if text == NEW_ROW and _next_is_sign(tokens, at) and all(atoms[k][0].text in OPENERS for k in opened):
            opened.clear()
        opener = atoms[opened[-1]][0].text if opened else ""
        closes = (text == "}" and opener == "{") or (text in CLOSERS and opener in OPENERS)
        if text == "\\end{array}" and len(opened) > 1 and atoms[opened[-2]][0].text == "\\{":
            opened.pop()  # cases, whose brace has no partner
        if closes or (text.startswith("\\end{") and opener.startswith("\\begin{")):
            start = opened.pop()
            inside = [atom for atom in atoms[start:] if opener not in OPENERS or head(atom) not in ("&", NEW_ROW)]
            if opener == "{" and start and len(atoms[start - 1]) == 1 and head(atoms[start - 1]) == WORDS:
                start, inside = start - 1, atoms[start - 1 :]
            atoms[start:] = [[*joined(inside), token]]
        else:
            if text in ("{", *OPENERS) or text.startswith("\\begin{"):
                opened.append(len(atoms))
            atoms.append([token])
    return atoms


def _next_is_sign(tokens: Sequence[Token], at: int) -> bool:
    return next((x.text in STEPS for x in tokens[at + 1 : at + 5] if x.text not in ("&", GAP)), False)


def head(atom: Atom) -> str:
    return atom[0].text


def joined(atoms: Iterable[Atom]) -> Tokens:
    return [token for atom in atoms for token in atom]
