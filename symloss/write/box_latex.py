"""Boxes written as LaTeX, with each pair of brackets sized to what it holds."""

from __future__ import annotations

import re

from symloss.write.boxes import SIZES, Box, Boxes, Fence, Frac, Grid, Group, Script, Sym, Words, kind, map_parts

DISPLAY, TEXT, SCRIPT = range(3)
STRETCH = len(SIZES)
r"""The size of a bracket that only `\left` and `\right` can make."""


def sized(boxes: Boxes, mode: int) -> Boxes:
    """The boxes with the size of every bracket settled."""
    return tuple(_sized(box, mode)[0] for box in boxes)


def _sized(box: Box, mode: int) -> tuple[Box, int]:
    """The box, and the size that a bracket around it needs."""
    if isinstance(box, Script):
        base, need = _sized(box.base, mode)
        return Script(base, _plain(box.sub), _plain(box.sup)), need
    inner = max(mode, TEXT) if isinstance(box, Frac | Grid) else mode
    needs = [0]

    def visit(boxes: Boxes) -> Boxes:
        pairs = [_sized(item, inner) for item in boxes]
        needs.extend(need for _, need in pairs)
        return tuple(item for item, _ in pairs)

    box, need = map_parts(box, visit), max(needs)
    match box:
        case Fence(left, body, right, size):
            size = STRETCH if "." in (left, right) else max(size, need)
            return Fence(left, body, right, size), max(size, 1 if left == "(" else 0)
        case Frac(command=command) if command == r"\dfrac" or (mode == DISPLAY and command != r"\tfrac"):
            return box, STRETCH if need == STRETCH else 3 if need else 2
        case Frac():
            return box, max(need, 1)
        case Grid():
            return box, STRETCH
    return box, max(need, (2 if mode == DISPLAY else 1) if kind(box) == "large" else 0)


def _plain(boxes: Boxes) -> Boxes:
    """Enlarged brackets do not shrink in a script, so it has none."""
    parts = (map_parts(box, _plain) for box in boxes)
    return tuple(Fence(box.left, box.body, box.right) if isinstance(box, Fence) else box for box in parts)


def to_latex(boxes: Boxes) -> str:
    out: list[str] = []
    for box in boxes:
        piece = _latex(box)
        if out and piece[:1].isalpha() and re.search(r"\\[A-Za-z]+$", out[-1]):
            out.append(" ")
        if piece != " " or (out and out[-1] != " "):
            out.append(piece)
    return "".join(out)


def _script(mark: str, boxes: Boxes) -> str:
    latex = to_latex(boxes)
    return "" if not latex else mark + (latex if len(latex) == 1 else f"{{{latex}}}")


def _latex(box: Box) -> str:
    match box:
        case Sym(latex, size):
            side = {"open": "l", "close": "r"}.get(kind(box), "")
            return f"\\{SIZES[min(size, STRETCH - 1)]}{side}{latex}" if size else latex
        case Words(latex):
            return rf"\text{{{latex}}}"
        case Group(body, command):
            return f"{command}{{{to_latex(body)}}}"
        case Script(base, sub, sup):
            head = f"{{{_latex(base)}}}" if isinstance(base, Script) else _latex(base)
            if kind(base) == "large" and len(top := to_latex(sup)) == 1:
                return f"{head}{_script('_', sub)}^{{{top}}}"
            return head + _script("_", sub) + _script("^", sup)
        case Frac(top, bottom, command):
            return f"{command}{{{to_latex(top)}}}{{{to_latex(bottom)}}}"
        case Fence(left, body, right, size):
            before, after = ("", "") if not size else (r"\left", r"\right")
            if 0 < size < STRETCH:
                before, after = f"\\{SIZES[size]}l", f"\\{SIZES[size]}r"
            return to_latex((Sym(before + left), *body, Sym(after + right)))
        case Grid(name, rows):
            lines = r" \\ ".join(" & ".join(map(to_latex, row)) for row in rows).replace(r"\\ [", r"\\ {}[")
            if name == "substack":
                return rf"\substack{{{lines}}}"
            columns = f"{{{'l' * max(map(len, rows), default=1)}}}" if name == "array" else ""
            return rf"\begin{{{name}}}{columns} {lines} \end{{{name}}}"
    raise TypeError(f"a template has no argument for {box}")
