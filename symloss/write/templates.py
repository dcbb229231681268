"""A template with its formulas put in. A formula is bracketed exactly when its neighbours require it."""

from __future__ import annotations

from dataclasses import replace

from symloss.record.prose import Math
from symloss.syntax import tree as t
from symloss.write.box_latex import DISPLAY, SCRIPT, TEXT, sized
from symloss.write.boxes import Box, Boxes, Fence, Frac, Grid, Hole, Script, Sym, kind, map_parts, parse, trim
from symloss.write.notation import Notation
from symloss.write.numerals import decimal
from symloss.write.printer import ATOM, POWER, PRODUCT, SUM, Printed, Printer

_SIGNS = (Sym("+"), Sym("-"), Sym(r"\pm"), Sym(r"\mp"))
_APART = (Sym(r"\quad"), Sym(r"\qquad"), Sym("."))
_DERIVATIVES = (Sym(r"\partial"), Sym(r"\nabla"))


def fill(math: Math, notation: Notation, mode: int = DISPLAY) -> Boxes:
    template = notation.rename(parse(math.template))
    return sized(trim(_fill(template, math.args, Printer(notation, mode))), mode)


def _fill(boxes: Boxes, args: tuple[t.Node, ...], printer: Printer) -> Boxes:
    solid = [k for k, box in enumerate(boxes) if kind(box) != "space" or box in _APART]
    neighbours = [None, *(boxes[k] for k in solid), None]
    places = {k: (neighbours[at], neighbours[at + 2]) for at, k in enumerate(solid)}
    out: list[Box] = []
    for k, box in enumerate(boxes):
        if isinstance(box, Hole):
            placed = _placed(args[box.index], printer, *places[k])
            if places[k][0] == Sym("+") and placed.startswith("-"):
                del out[max(at for at, x in enumerate(out) if x == Sym("+")) :]
                placed = "- " + placed[1:]
            out.extend(parse(placed))
        elif isinstance(box, Script):
            out.extend(_scripted(box, args, printer))
        elif isinstance(box, Frac | Grid):
            inner = printer.within(SCRIPT if isinstance(box, Frac) and printer.mode != DISPLAY else TEXT)
            out.append(map_parts(box, lambda part, inner=inner: _fill(part, args, inner)))  # type: ignore[misc]
        else:
            out.append(map_parts(box, lambda part: _fill(part, args, printer)))
    return tuple(out)


def _scripted(box: Script, args: tuple[t.Node, ...], printer: Printer) -> Boxes:
    sub, sup = (_fill(part, args, printer.within(SCRIPT)) for part in (box.sub, box.sup))
    if not isinstance(box.base, Hole):
        return (Script(_fill((box.base,), args, printer)[0], sub, sup),)
    *head, last = base = trim(parse(printer.whole(args[box.base.index]).at(ATOM).latex))
    if not isinstance(last, Script):
        return (*head, Script(last, sub, sup))
    if sub or last.sup:
        return (Script(Fence("(", base, ")"), sub, sup),)
    return (*head, replace(last, sup=sup))


def _role(box: Box | None) -> str:
    """What a neighbour does to a formula: nothing, adds to it, multiplies it, or applies to it."""
    if box is None or box in _APART or kind(box) in ("punct", "words"):
        return "free"
    if box in _SIGNS or box == Sym("/"):
        return "+" if box == Sym("+") else "/" if box == Sym("/") else "-"
    if kind(box) == "function" or (box.base if isinstance(box, Script) else box) in _DERIVATIVES:
        return "function"
    return kind(box) if kind(box) in ("rel", "bin", "large", "limit") else "factor"


def _placed(node: t.Node, printer: Printer, before: Box | None, after: Box | None) -> str:
    printed, left, right = printer.whole(node), _role(before), _role(after)
    if Sym(r"\approx") in (before, after):
        printed = _approximate(node) or printed
    if isinstance(node, t.Num) and left in ("free", "rel", "+", "-") and right == "factor" and printer.mode == TEXT:
        printed = printer.number(node.value, coefficient=True)
    if after in (Sym("'"), Sym("!")):
        printed = printed.at(ATOM)
    elif right in ("factor", "function", "large", "limit", "bin", "/"):
        printed = printed.closed()
    elif right in ("+", "-"):
        printed = printed.bracketed() if printed.tail == "cases" else printed.at(SUM)
    if left == "+":
        printed = printed.at(SUM)
    elif left == "function":
        simple = printed.level == ATOM and right not in ("factor", "/")
        printed = printed if simple and not printed.latex.endswith("_+") else printed.bracketed()
    elif left == "/":
        printed = printed.closed().at(POWER)
    elif left not in ("free", "rel"):
        printed = printed.at(PRODUCT)
    numeric = (
        printed.latex.startswith((*"0123456789", r"\mathbf{1}"))
        or printed.latex.startswith((r"\frac", r"\tfrac"))
        and isinstance(node, t.Num)
    )
    joined = r"\cdot " if left == "factor" and numeric else ""
    digit_follows = isinstance(after, Sym) and after.latex[:1].isdigit()
    return joined + printed.latex + (r" \cdot " if digit_follows else "")


def _approximate(node: t.Node) -> Printed | None:
    """A rounded value is written as a decimal, even where a fraction is shorter."""
    match node:
        case t.Num(value) if value >= 1e-5 and (digits := decimal(value)):
            return Printed(digits)
        case t.Neg(operand) if inner := _approximate(operand):
            return Printed("-" + inner.latex, SUM)
    return None
