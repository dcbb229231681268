"""The derivatives of a loss with one score, by the chain rule where a partial loss is a composition."""

from __future__ import annotations

from itertools import groupby

from sympy import Expr, Symbol

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.terms import P, V
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.one_number import CLASSES, reported
from symloss.kernel.losses.rules.binary.curve import Cell, Curve
from symloss.kernel.losses.rules.binary.ends import INNER, nestings
from symloss.kernel.losses.rules.binary.links import uncomposed
from symloss.record.prose import Block
from symloss.syntax import tree as t
from symloss.tell.binary import wording as w
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import say
from symloss.tell.page.relations import Line, chain, form_of, inline
from symloss.tell.page.telling import Telling, narrator
from symloss.tidy.binary import shown
from symloss.tidy.gather import length, shorter
from symloss.tidy.printing import neat, tree


def _composition(term: Expr) -> tuple[Expr, Expr] | None:
    """An inner function, and an outer one that is not affine; of these, the two that are shortest to write."""
    found = [(u, outer) for u, (outer,) in nestings((term,), V) if INNER in tm.symbols(derivative(outer, INNER))]
    found = [(u, outer) for u, outer in found if derivative(u, V) != 1 and u != -V]
    return min(reversed(found), key=lambda pair: length(pair[0]) + length(pair[1]), default=None)


def _through_the_link(loss: Loss, cell: Cell, y: int) -> tuple[Expr, Expr] | None:
    """The probability that the score reports, and the loss of that report."""
    if loss.kind != "loss":
        return None
    inner = pieces.resolve(reported(loss, V, cell.ctx)[0][0], cell.ctx)
    outer = uncomposed(loss).given(CLASSES[y - 1], cell.base.between(INNER, 0, 1), {P: (INNER, 1 - INNER)})[0]
    outer = shorter(outer, neat(outer, cell.base.between(INNER, 0, 1)))
    is_smooth = not pieces.varies_in_pieces(outer, INNER) and not pieces.varies_in_pieces(inner, V)
    return (inner, outer) if is_smooth and inner != V else None


def _chain_rule(page: Telling, loss: Loss, cell: Cell, y: int) -> list[Block]:
    term, ctx = cell.losses[y - 1], cell.ctx
    if (found := _through_the_link(loss, cell, y) or _composition(term)) is None:
        return []
    if term.is_polynomial(V) and found[0].as_poly(V).degree() == 1:
        return []  # A power of an affine function is differentiated at sight.
    (inner, outer), u = found, Symbol(w.letter(page, "uszU"))

    def in_u(x: Expr) -> Named:
        return Named("#1", tm.substitute(x, {INNER: inner}), (tree(tm.substitute(x, {INNER: u})),))

    outer_slope, inner_slope = in_u(neat(derivative(outer, INNER), cell.base)), cell.derived(inner)
    factor = getattr(form_of(inner_slope, shown(inner_slope, ctx), ctx)[0], "args", ())
    first, second = (f"({x})" if isinstance(node, t.Add) or is_last and isinstance(node, t.Neg) else x
                     for x, node, is_last in (("#1", *outer_slope.args, False), ("#2", *factor, True)))  # fmt: skip
    product = Named(rf"{first} \cdot {second}", outer_slope.term * inner_slope, (*outer_slope.args, *factor))
    slope = cell.slopes[y - 1]
    lines = Line("==", product), Line("==", shown(slope, ctx, derivative(term, V)))
    composed = inline(ctx, w.loss_at(loss, y, 0, V, term), "==", in_u(outer))
    opening = say(
        "#1 #2 with #3, so by the chain rule",
        w.for_cell(cell, "We have"),
        composed,
        w.valued(Named(u.name, inner), ctx),
    )
    return [opening, chain(ctx, w.loss_at(loss, y, 1, V, slope), *lines)]


def _differentiated_again(loss: Loss, cell: Cell, y: int) -> list[Block]:
    """The slope, its derivative as the rules of calculus leave it, and the tidy form of that."""
    ctx, curvature = cell.ctx, cell.curvatures[y - 1]
    if cell.losses[y - 1].is_polynomial(V):
        return []
    slope = neat(cell.slopes[y - 1], ctx)
    raw, result = derivative(slope, V), shown(curvature, ctx)
    is_a_step = t.size(result) + 2 < t.size(tree(raw)) <= w.LONGEST
    lines = [Line("==", raw), Line("==", result)] if is_a_step else [Line("==", result)]
    first = inline(ctx, w.loss_at(loss, y, 1, V, cell.slopes[y - 1]), "==", slope)
    opening = say("#1 #2. Differentiating again,", w.for_cell(cell, "We have"), first)
    return [opening, chain(ctx, w.loss_at(loss, y, 2, V, curvature), *lines)]


@narrator("derivative_by_cells")
def _derivative(page: Telling, step: Checked) -> list[Block]:
    """The derivatives of a polynomial, and a gradient that needs no chain rule, go without a proof."""
    loss, blocks, is_whole = step.goal.loss, list[Block](), True
    is_gradient = step.goal.key == "gradient"
    cells = Curve(loss, step.certificate["knots"]).cells.values()
    for y in (1,) if loss.kind == "margin" else (1, 2):
        for _, run in groupby(cells, key=lambda cell: (cell.losses[y - 1], cell.slopes[y - 1])):  # noqa: B023
            alike = list(run)
            piece = Cell(V, alike[0].low, alike[-1].high, loss.ctx, (alike[0].losses[y - 1],) * 2)
            told = _chain_rule(page, loss, piece, y) if is_gradient else _differentiated_again(loss, piece, y)
            blocks, is_whole = blocks + told, is_whole and bool(told)
    if blocks and not is_whole:
        blocks.append(say("The other derivatives are immediate."))
    if blocks and loss.kind == "margin" and is_gradient:
        blocks.append(say(r"Finally, $\ell_1'(v) = \phi'(v)$ and $\ell_2'(v) = -\phi'(-v)$."))
    elif blocks and loss.kind == "margin":
        blocks.append(say(r"Finally, $\ell_1''(v) = \phi''(v)$ and $\ell_2''(v) = \phi''(-v)$."))
    return blocks
