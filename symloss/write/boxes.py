r"""LaTeX mathematics as a tree of boxes, which can be measured, broken into lines and written in any format.

Formulas and templates both pass through here. Brackets are paired, and their sizes are chosen on the way out.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from symloss.syntax.frozen import frozen
from symloss.write.symbols import ACCENTS, FONTS, symbol


@frozen
class Sym:
    """A symbol or a number. A bracket that has lost its partner to a line break keeps its `size`."""

    latex: str
    size: int = 0


@frozen
class Hole:
    """The place of a template's argument, counted from 0."""

    index: int


@frozen
class Words:
    latex: str


@frozen
class Group:
    r"""Braces, after a `command` such as `\hat`, `\mathbf` or `\sqrt` if there is one."""

    body: Boxes
    command: str = ""


@frozen
class Script:
    base: Box
    sub: Boxes = ()
    sup: Boxes = ()


@frozen
class Frac:
    top: Boxes
    bottom: Boxes
    command: str = r"\frac"


@frozen
class Fence:
    """A pair of brackets, of at least this `size`: 1 is `big`, 4 is `Bigg`. A missing one is `.`."""

    left: str
    body: Boxes
    right: str
    size: int = 0


@frozen
class Grid:
    """`cases`, a matrix, an `array` or a `substack`."""

    name: str
    rows: tuple[tuple[Boxes, ...], ...]


Box = Sym | Hole | Words | Group | Script | Frac | Fence | Grid
Boxes = tuple[Box, ...]

BLANK = Sym(" ")
SIZES = ("", "big", "Big", "bigg", "Bigg")
_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\*?\}|\\operatorname\*|\\[A-Za-z]+|\\.|#\d|\d+(?:\.\d+)?|\s+|.", re.S)
_SIZED = re.compile(r"\\(?:(big|Big|bigg|Bigg)([lrm]?)|(left|right|middle))")
_IGNORED = (r"\displaystyle", r"\textstyle", r"\limits", r"\nolimits", r"\nonumber", r"\notag", r"\allowbreak")
_CLASSES = (r"\mathopen", r"\mathclose", r"\mathord", r"\mathop", r"\mathrel", r"\mathbin")
_ENDS = ("}", "&", r"\\", "")


def parse(latex: str) -> Boxes:
    """Read LaTeX. Nothing is refused: a stray brace is dropped and an unknown command is a symbol."""
    reader = _Reader(latex)
    boxes = reader.sequence()
    while reader.take():
        boxes += reader.sequence()
    return boxes


class _Reader:
    def __init__(self, latex: str) -> None:
        self.tokens = [" " if token.isspace() else token for token in reversed(_TOKEN.findall(latex))]

    def peek(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def take(self) -> str:
        return self.tokens.pop() if self.tokens else ""

    def skip_blanks(self) -> None:
        while self.peek() == " ":
            self.take()

    def sequence(self) -> Boxes:
        items: list[Box] = []
        opened: list[tuple[int, str, int]] = []
        while self.peek() not in _ENDS and not self.peek().startswith(r"\end{"):
            token, size, side = self.take(), 0, ""
            if token in ("^", "_"):
                self.attach(items, token, opened[-1][0] + 1 if opened else 0)
                continue
            if sized := _SIZED.fullmatch(token):
                self.skip_blanks()
                token, size, side = self.take(), SIZES.index(sized[1] or ""), (sized[2] or sized[3] or "")[:1]
            role = {"l": "open", "r": "close", "m": "ord"}.get(side) or symbol(token).kind
            if role == "bar":
                role = "close" if opened and opened[-1][1] == token else "open"
            while role == "close" and opened and symbol(opened[-1][1]).kind == "bar" and opened[-1][1] != token:
                opened.pop()  # a lone bar, as in {x | x > 0}
            if role == "close" and opened:
                start, left, least = opened.pop()
                items[start:] = [Fence(left, tuple(items[start + 1 :]), token, least)]
            elif role == "open":
                opened.append((len(items), token, size))
                items.append(Sym(token, size))
            elif token not in _IGNORED:
                items.extend([Sym(token, size)] if size else self.atom(token))
        return tuple(items)

    def attach(self, items: list[Box], mark: str, floor: int) -> None:
        while items and items[-1] == BLANK:
            items.pop()
        base = items.pop() if len(items) > floor else Group(())
        if base == Sym("'") and len(items) > floor:
            base = Group((items.pop(), base))
        if not isinstance(base, Script) or (base.sup if mark == "^" else base.sub):
            base = Script(base)
        items.append(replace(base, sup=self.argument()) if mark == "^" else replace(base, sub=self.argument()))

    def argument(self) -> Boxes:
        self.skip_blanks()
        token = self.take()
        if token == "{":
            body = self.sequence()
            self.take()
            return body
        if token[:1].isdigit() and token[1:]:
            self.tokens.extend(reversed(_TOKEN.findall(token[1:])))
            token = token[0]
        return self.atom(token)

    def verbatim(self) -> str:
        self.skip_blanks()
        text, depth = "", 0
        while token := self.take():
            depth += (token == "{") - (token == "}")
            text += token
            if depth == 0:
                break
        return text[1:-1] if text.startswith("{") else text

    def atom(self, token: str) -> Boxes:
        if token == "{":
            self.tokens.append(token)
            return (Group(self.argument()),)
        if re.fullmatch(r"#\d", token):
            return (Hole(int(token[1]) - 1),)
        if token in (r"\frac", r"\tfrac", r"\dfrac", r"\binom"):
            return (Frac(self.argument(), self.argument(), token),)
        if token in (r"\text", r"\textrm", r"\mbox"):
            runs = enumerate(re.split(r"(#\d)", self.verbatim()))
            return tuple(Hole(int(run[1]) - 1) if k % 2 else Words(run) for k, run in runs if run)
        if token == r"\sqrt" and self.peek() == "[":
            degree = "".join(iter(lambda: self.take() or "]", "]"))[1:]
            return (Script(Fence("(", self.argument(), ")"), sup=parse(f"1/{degree}")),)
        if token in ACCENTS or token in FONTS or token == r"\sqrt":
            return (Group(self.argument(), token),)
        if token in _CLASSES:
            return self.argument()
        if token == r"\substack":
            self.skip_blanks()
            self.take()
            return (self.grid("substack"),)
        if token.startswith(r"\begin{"):
            if token == r"\begin{array}":
                self.verbatim()
            return (self.grid(token[7:-1]),)
        return (Sym(token),) if token else ()

    def grid(self, name: str) -> Grid:
        rows = [[trim(self.sequence())]]
        while (token := self.take()) in ("&", r"\\"):
            if token == r"\\":
                rows.append([])
            rows[-1].append(trim(self.sequence()))
        return Grid(name, tuple(tuple(row) for row in rows if any(row)))


def trim(boxes: Boxes) -> Boxes:
    solid = [k for k, box in enumerate(boxes) if box != BLANK]
    return boxes[solid[0] : solid[-1] + 1] if solid else ()


def kind(box: Box) -> str:
    """The class that decides the space around a box."""
    match box:
        case Sym(latex):
            return symbol(latex).kind
        case Script(base):
            return kind(base)
        case Group(command=r"\operatorname"):
            return "function"
        case Group(command=r"\operatorname*"):
            return "limit"
        case Words():
            return "words"
    return "ord"


def map_parts(box: Box, change: Callable[[Boxes], Boxes]) -> Box:
    match box:
        case Group(body) | Fence(body=body):
            return replace(box, body=change(body))
        case Script(base, sub, sup):
            head = change((base,))
            return Script(head[0] if len(head) == 1 else Group(head), change(sub), change(sup))
        case Frac(top, bottom, command):
            return Frac(change(top), change(bottom), command)
        case Grid(name, rows):
            return Grid(name, tuple(tuple(map(change, row)) for row in rows))
    return box


def descendants(boxes: Boxes) -> Iterator[Box]:
    for box in boxes:
        yield box
        match box:
            case Group(body) | Fence(body=body):
                yield from descendants(body)
            case Script(base, sub, sup):
                yield from descendants((base, *sub, *sup))
            case Frac(top, bottom):
                yield from descendants((*top, *bottom))
            case Grid(rows=rows):
                yield from descendants(tuple(item for row in rows for cell in row for item in cell))
