"""Names, places and signs on the curve of a loss with one prediction, as they are printed."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from sympy import Expr

from symloss.algebra.context import Context
from symloss.algebra.raising import MIRRORED
from symloss.algebra.terms import ETA, Q
from symloss.kernel.core.goals import Rejected, Sign
from symloss.kernel.core.proofs import Checked, Proof
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.one_number import Pair
from symloss.kernel.losses.rules.binary.curve import Cell, Curve
from symloss.kernel.losses.rules.binary.optimum import Band
from symloss.kernel.losses.rules.binary.reading import prediction
from symloss.kernel.replay import check_proof
from symloss.record.prose import Block, Text
from symloss.syntax import tree as t
from symloss.tell.core.signs import established, is_routine
from symloss.tell.page.names import Named, primed
from symloss.tell.page.phrases import condition, over, say, text
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling
from symloss.tidy.binary import shown
from symloss.tidy.printing import neat, tree

LONGEST = 70
"""The size of the largest formula that a proof prints in running text."""


def noun(loss: Loss) -> str:
    return "report" if prediction(loss) == Q else "score"


def letter(page: Telling, wishes: str) -> str:
    """The same letter throughout a page, and none that a parameter has."""
    return next(x for x in wishes if x not in page.letters)


def afresh(page: Telling) -> Telling:
    """For an argument that stands alone, since another proposition may be the one that prints it."""
    return replace(page, letters=set(page.letters), told=set(), names={})


def head(loss: Loss, y: int) -> str:
    return r"\phi" if loss.kind == "margin" and y == 1 else rf"\ell_{y}"


def loss_at(loss: Loss, y: int, order: int, x: Expr, term: Expr, side: int = 0) -> Named:
    """`term` is this derivative of a partial loss at x, or its limit from above (1) or below (-1)."""
    argument = "#1" if not side or x.is_Atom and not x.is_negative else "(#1)"
    mark = {1: "^+", 0: "", -1: "^-"}[side]
    return Named(f"{primed(head(loss, y), order)}({argument}{mark})", term, (shown(x, loss.ctx),))


def valued(name: Named, ctx: Context) -> Text:
    return inline(ctx, name, "==", shown(name.term, ctx))


def choice(x: Expr | str, value: Expr, ctx: Context) -> Text:
    """`v = 1`, where a sentence speaks of that point."""
    return condition(t.Compare(("==",), (t.Var(str(x)), shown(value, ctx))))


def interval(x: Expr, low: Expr, high: Expr, ctx: Context, less: str = "<") -> Text:
    """`0 < v < 1`, `v > 0` or `all v`."""
    if low.is_infinite and high.is_infinite:
        return text("all $#1$", x)
    if high.is_infinite:
        return condition(t.Compare((MIRRORED[less],), (tree(x), shown(low, ctx))))
    if low.is_infinite:
        return condition(t.Compare((less,), (tree(x), shown(high, ctx))))
    return condition(t.Compare((less, less), (shown(low, ctx), tree(x), shown(high, ctx))))


def on_cell(cell: Cell) -> Text:
    return interval(cell.x, cell.low, cell.high, cell.base)


def for_cell(cell: Cell, otherwise: str = "Here") -> Text:
    """The start of a sentence about a cell."""
    return text(otherwise) if cell.low.is_infinite and cell.high.is_infinite else text("For #1,", on_cell(cell))


def on_band(band: Band, ctx: Context) -> Text:
    low, high = band
    if low == 0 and high != 1:
        return condition(t.Compare(("<",), (tree(ETA), shown(high, ctx))))
    if high == 1 and low != 0:
        return condition(t.Compare((">",), (tree(ETA), shown(low, ctx))))
    return interval(ETA, low, high, ctx)


def at_part(curve: Curve, k: int) -> Text:
    """`for v > 1`, `at v = 1`, or `as v -> oo`."""
    if k in curve.cells:
        return text("for #1", on_cell(curve.cell(k)))
    end, x, ctx = curve.endpoint(k), prediction(curve.loss), curve.loss.ctx
    if not end.side:
        return text("at #1", choice(x, end.at, ctx))
    arrow = r"\to" if end.at.is_infinite else r"\downarrow" if end.side > 0 else r"\uparrow"
    return text(f"as ${x} {arrow} #1$", shown(end.at, ctx))


def times(factor: t.Node, other: t.Node) -> t.Node:
    """A product as an author writes it: with its sign and its number in front."""
    if isinstance(other, t.Neg):
        return t.Neg(times(factor, other.operand))
    if other == t.number(1):
        return factor
    if isinstance(other, t.Div):
        return t.Div(times(factor, other.numerator), other.denominator)
    parts = other.factors if isinstance(other, t.Mul) else (other,)
    numbers = [x for x in parts if isinstance(x, t.Num)]
    return t.Mul((*numbers, factor, *(x for x in parts if x not in numbers)))


def weighted(values: Pair, ctx: Context) -> t.Node:
    """eta a + (1 - eta) b, with both terms in sight."""
    shares = zip((ETA, 1 - ETA), (shown(x, ctx) for x in values))
    terms = [times(tree(share), form) for share, form in shares if form != t.number(0)]
    return t.Add(tuple(terms)) if terms[1:] else next(iter(terms), t.number(0))


def signed(page: Telling, lead: str | Text, step: Checked, name: Named, relation: str, ctx: Context) -> list[Block]:
    """`name = formula > 0` and why, for a sign that the step's rule asks for. The range goes unsaid."""
    turn = -1 if "<" in relation else 1
    goal = Sign(turn * name.term, MIRRORED[relation] if turn < 0 else relation, ctx)
    proof = next((x for x in step.premises if x.goal == goal), None)
    form = shown(name.term, ctx)
    if (proof is None or is_routine(proof)) and form != tree(neat(name.term, ctx)) and t.size(form) <= LONGEST:
        with suppress(Rejected):
            return [say("#1#2.", lead, inline(ctx, name, "==", form, relation, 0, by=step.premises))]
    proof = proof or check_proof(Proof("evident", goal, {}))
    return established(page.within(over(ctx, name.term)), lead, proof, name, turn)


def signed_by_pieces(
    page: Telling, lead: str, step: Checked, curve: Curve, y: int, order: int, relation: str
) -> list[Block]:
    """The sign of a derivative of a partial loss, wherever it is not zero. Cells that read alike are one piece."""

    def told(on: Telling, opening: str | Text, cell: Cell) -> list[Block]:
        term = (cell.slopes, cell.curvatures)[order - 1][y - 1]
        name = loss_at(curve.loss, y, order, cell.x, term)
        return signed(on, opening, step, name, relation, cell.ctx) if term != 0 else []

    blocks: list[Block] = []
    for _, run in groupby(curve.cells.values(), key=lambda cell: told(afresh(page), "", cell)):
        first, *others = run
        piece = replace(first, high=(first, *others)[-1].high)
        blocks += told(page, text("#1 ", for_cell(piece, lead)), first)
        for cell in others:
            told(page, "", cell)  # The page has now seen the argument.
    return blocks


def pair(values: Sequence[Expr], ctx: Context) -> Text:
    return text("$(#1, #2)$", *(shown(x, ctx) for x in values))
