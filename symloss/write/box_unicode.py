"""Boxes written as one line of Unicode, with the brackets that a slashed fraction or a caret needs."""

from __future__ import annotations

import re
import unicodedata

from symloss.write.boxes import Box, Boxes, Fence, Frac, Grid, Group, Script, Sym, Words, kind
from symloss.write.symbols import ACCENTS, symbol

_LOWERED = dict(zip("0123456789+−ijkmn", "₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₖₘₙ"))
_RAISED = dict(zip("0123456789+−n⊤′*", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿᵀ′*"))
DOUBLE_STRUCK = dict(zip("RNZQCEP", "ℝℕℤℚℂ𝔼ℙ"))
MATRIX_BRACKETS = {"pmatrix": "()", "bmatrix": "[]", "vmatrix": "||", "cases": "{}"}
_OPERATORS = ("function", "limit", "large")


def words(latex: str) -> str:
    r"""The content of `\text`."""
    return re.sub(r"\\([^A-Za-z])", lambda match: " " if match[1] in ",; " else match[1], latex).replace("~", " ")


def to_unicode(boxes: Boxes, tight: bool = False) -> str:
    solid = [box for box in boxes if kind(box) != "space"]
    out, seen = "", 0
    for box in boxes:
        if kind(box) == "space":
            blank = symbol(box.latex).unicode if isinstance(box, Sym) else " "
            last = solid[seen - 1] if seen else None
            dropped = (tight and not isinstance(last, Group)) or last in (Sym(r"\nabla"), Sym(r"\partial"))
            out += blank if len(blank) > 1 or not (dropped or out.endswith(" ")) else ""
            continue
        before, after = (solid[k] if 0 <= k < len(solid) else None for k in (seen - 1, seen + 1))
        seen += 1
        piece, role, previous = _box(box, tight), kind(box), kind(before) if before else ""
        if isinstance(box, Frac) and _needs_brackets(before, after):
            piece = f"({piece})"
        signed = role == "bin" and previous in ("", "rel", "bin", "open", "punct", "words", *_OPERATORS)
        if role in ("rel", "bin") and not signed and not tight:
            out += ("" if out.endswith(" ") else " ") + piece + " "
        elif previous == "function" and piece.startswith("("):
            out = out.rstrip() + piece
        else:
            loose = (
                isinstance(before, Script | Frac)
                and re.search(r"[_^][^\s(){}]+$", out)
                and role not in ("close", "punct")
            )
            loose = loose and piece[:1].isalnum()
            apart = previous in _OPERATORS or (role in _OPERATORS and previous in ("ord", "close")) or loose
            apart = apart and role not in ("close", "punct") and not (previous == "limit" and piece[:1] == "{")
            out += " " if apart and not out.endswith(" ") else ""
            out += piece.lstrip() if out.endswith(" ") else piece
            out += " " if role == "punct" and after and not tight else ""
    return out.strip()


def _needs_brackets(before: Box | None, after: Box | None) -> bool:
    factor = after is not None and (kind(after) in ("ord", "open", *_OPERATORS) or after == Sym(r"\cdot"))
    product = isinstance(before, Script) and before.base == Sym(r"\prod")
    function = before is not None and (kind(before) == "function" or before == Sym("/"))
    return (factor and after != Sym(".")) or product or function


def _operand(boxes: Boxes, tight: bool, alone: bool) -> str:
    """One side of a slash, or what is under a root. Unless it must stand `alone`, a product needs no brackets."""
    solid = [box for box in boxes if kind(box) != "space"]
    loose = any(kind(x) in ("bin", "rel", *_OPERATORS) or isinstance(x, Frac) or x == Sym("/") for x in solid)
    text = to_unicode(boxes, tight)
    return f"({text})" if loose or (alone and len(solid) > 1) else text


def _script(boxes: Boxes, mark: str, small: dict[str, str], brackets: str) -> str:
    text = to_unicode(boxes, tight=True)
    if all(character in small for character in text):
        return "".join(small[character] for character in text)
    enclosed = len(boxes) == 1 and isinstance(boxes[0], Fence) and text[0] + text[-1] == brackets
    return mark + (text if len(text) == 1 or enclosed else brackets[0] + text + brackets[1])


def _bracket(latex: str) -> str:
    return "" if latex == "." else symbol(latex).unicode


def _box(box: Box, tight: bool) -> str:
    match box:
        case Sym(latex):
            return symbol(latex).unicode
        case Words(latex):
            return words(latex)
        case Group(body, r"\sqrt"):
            return "√" + _operand(body, tight, alone=True)
        case Group(body, command):
            text = to_unicode(body, tight)
            if command == r"\mathbb":
                return DOUBLE_STRUCK.get(text, text)
            return unicodedata.normalize("NFC", text[:1] + ACCENTS.get(command, "")) + text[1:]
        case Script(Sym(r"\sum" | r"\prod") as base, sub, sup) if sup:
            start, end = to_unicode(sub, True), to_unicode(sup, True)
            whole = end == "n" and start[1:] == "=1"
            return _box(base, tight) + (_script(sub[:1], "_", _LOWERED, "{}") if whole else f"_{{{start}..{end}}}")
        case Script(base, sub, sup):
            head = _box(base, tight)
            head = f"({head})" if isinstance(base, Frac) else head
            return head + _script(sub, "_", _LOWERED, "{}") + _script(sup, "^", _RAISED, "()")
        case Frac(top, bottom, r"\binom"):
            return f"binom({to_unicode(top)}, {to_unicode(bottom)})"
        case Frac(top, bottom):
            return f"{_operand(top, tight, alone=False)}/{_operand(bottom, tight, alone=True)}"
        case Fence(left, body, right):
            return _bracket(left) + to_unicode(body, tight) + _bracket(right)
        case Grid(name, rows):
            between = ", " if name.endswith("matrix") else " "
            lines = [between.join(to_unicode(cell, tight) for cell in row).rstrip(",") for row in rows]
            pair = MATRIX_BRACKETS.get(name, "")
            return pair[:1] + ("," if name == "substack" else "; ").join(lines) + pair[1:]
    return ""
