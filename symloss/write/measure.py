"""How wide boxes and text are: in ems of Computer Modern by TeX's rules, or in a terminal's cells."""

from __future__ import annotations

import unicodedata

from symloss.syntax.frozen import frozen
from symloss.write.box_latex import DISPLAY, SCRIPT, TEXT
from symloss.write.box_unicode import to_unicode
from symloss.write.boxes import Box, Boxes, Fence, Frac, Grid, Group, Script, Sym, Words, kind
from symloss.write.symbols import ROMAN, UPRIGHT, symbol

_SCALE = (1.0, 1.0, 0.82, 0.72)
_ROUND, _CURLY = (0, 0.46, 0.60, 0.74, 0.80, 1.0), (0, 0.59, 0.67, 0.75, 0.81, 1.0)
_THIN, _MEDIUM, _THICK = 0.167, 0.223, 0.278
_OPERATORS = ("function", "limit", "large")
POINTS_PER_EM = 10.95
"""Widths are reckoned for 11pt type, so what fits does in 10pt too."""


@frozen
class Ruler:
    """Measures in ems. On a `terminal`, two cells count as one em."""

    terminal: bool = False

    def math(self, boxes: Boxes, mode: int = DISPLAY) -> float:
        return cells(to_unicode(boxes)) / 2 if self.terminal else 1.01 * _row(boxes, mode)

    def text(self, text: str) -> float:
        return cells(text) / 2 if self.terminal else 1.02 * _roman(text)


def cells(text: str) -> int:
    return sum(0 if unicodedata.combining(x) else 1 + (unicodedata.east_asian_width(x) in "WF") for x in text)


def _roman(text: str) -> float:
    # A letter from outside Latin and Greek is printed as its code point.
    return sum(ROMAN.get(x) or (84 if ord(x) < 0x400 or 0x2000 <= ord(x) < 0x2300 else 480) for x in text) / 100


def _row(boxes: Boxes, mode: int) -> float:
    total, before = 0.0, "ord"
    for position, box in enumerate(boxes):
        total += _box(box, mode)
        now = kind(box)
        if now == "space":
            continue
        if now == "bin" and (not position or before in ("rel", "bin", "open", "punct", *_OPERATORS)):
            now = "ord"
        bracket = now == "open" or isinstance(box.base if isinstance(box, Script) else box, Fence)
        if position and (now in _OPERATORS or (before in _OPERATORS and not bracket)):
            total += _THIN
        if mode < SCRIPT:
            total += {"bin": 2 * _MEDIUM, "rel": 2 * _THICK, "punct": _THIN}.get(now, 0)
        before = now
    return total


def _bracket(latex: str, size: int, mode: int) -> float:
    if latex == ".":
        return 0.12
    return (_ROUND if latex in "()[]" else _CURLY)[size] or symbol(latex).width / 100 * _SCALE[mode]


def _box(box: Box, mode: int) -> float:
    scale, smaller = _SCALE[mode], min(max(mode + 1, SCRIPT), 3)
    match box:
        case Sym(latex, size) if size:
            return _bracket(latex, size, mode)
        case Sym(latex):
            shrink = 0.75 if kind(box) == "large" and mode != DISPLAY else 1
            return symbol(latex).width / 100 * shrink * (1 if kind(box) == "space" else scale)
        case Words(latex):
            return _roman(latex) * scale
        case Group(body, command) if command in UPRIGHT:
            return _roman(to_unicode(body)) * scale
        case Group(body, command):
            bold = 1.16 if command in (r"\mathbf", r"\boldsymbol", r"\mathcal") else 1
            return _row(body, mode) * bold + (scale if command == r"\sqrt" else 0)
        case Script(base, sub, sup):
            head, scripts = _box(base, mode), max(_row(sub, smaller), _row(sup, smaller))
            stacked = mode == DISPLAY and kind(base) in ("large", "limit") and base != Sym(r"\int")
            return max(head, scripts) if stacked else head + scripts + 0.05
        case Frac(top, bottom, command):
            outer = {r"\tfrac": TEXT, r"\dfrac": DISPLAY}.get(command, mode)
            inner = min(outer + 1, 3)
            return max(_row(top, inner), _row(bottom, inner)) + (1.5 if command == r"\binom" else 0.24)
        case Fence(left, body, right, size):
            return _bracket(left, size, mode) + _row(body, mode) + _bracket(right, size, mode)
        case Grid(name, rows):
            inner, count = (SCRIPT if name == "substack" else TEXT), max(map(len, rows), default=0)
            columns = sum(max(_row(row[k], inner) for row in rows if k < len(row)) for k in range(count))
            return columns + (0 if name == "substack" else count + (0.4 if name == "cases" else 1.1))
    return 0
