"""The derivative of the conditional risk on a cell: a factor of one sign, times r - eta for a monotone ratio r."""

from __future__ import annotations

from symloss.algebra import terms as tm
from symloss.algebra.signs import evident
from symloss.algebra.terms import ETA, ZERO
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.rules.binary.curve import Cell, risk
from symloss.kernel.losses.rules.binary.optimum import outer_cell
from symloss.record.prose import Block, Text
from symloss.syntax import tree as t
from symloss.tell.binary import wording as w
from symloss.tell.core.signs import hard, side_conditions
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import say, text
from symloss.tell.page.relations import Line, chain, equations, form_of, inline
from symloss.tell.page.telling import Telling, narrator, once
from symloss.tidy.binary import shown
from symloss.tidy.printing import tree

KNOWN_CONVEX = "the loss is convex"
"""In `page.told` once the proof has said so."""


def ratio(page: Telling, cell: Cell) -> Function:
    return Function(ratio_letter(page), cell.x, cell.ratio)


def ratio_letter(page: Telling) -> str:
    return w.letter(page, "rRZ")


def risk_slope(cell: Cell) -> Named:
    return Named(rf"\partial_{cell.x} L(\eta, {cell.x})", risk(ETA, cell.slopes))


def _course(page: Telling, cell: Cell) -> Text:
    low, high = (shown(end, cell.base) for end in cell.span[:: cell.direction])
    verb = "increases" if cell.direction > 0 else "decreases"
    return text(f"${ratio_letter(page)}$ {verb} from $#1$ to $#2$", low, high)


def _sign_word(cell: Cell) -> str:
    return "positive" if cell.direction > 0 else "negative"


def _factored(page: Telling, step: Checked) -> list[Block]:
    """The derivative, in two factors."""
    cell, ctx = step.goal.cell, step.goal.cell.ctx.between(ETA, 0, 1)
    r, spread, slopes = ratio(page, cell), shown(cell.spread, cell.ctx), w.weighted(cell.slopes, cell.ctx)
    factor = Function(w.letter(page, "DEM"), cell.x, cell.spread)
    names = [(r.named, shown(cell.ratio, cell.ctx))]
    form_of(cell.spread, spread, cell.ctx)
    if t.size(spread) > 25 or _spread_is_hard(page, step):
        names.insert(0, (factor.named, spread))
        spread = tree(factor(cell.x))
    gap = t.Add((tree(r(cell.x)), t.Neg(tree(ETA))))
    product = Named("#1", cell.spread * (cell.ratio - ETA), (gap if cell.spread == 1 else t.Mul((spread, gap)),))
    lines = [Line("==", slopes)] if t.size(slopes) <= w.LONGEST else []
    blocks: list[Block] = [
        say("#1", w.for_cell(cell)),
        chain(ctx, risk_slope(cell), *lines, Line("==", product), end=","),
    ]
    if len(names) == 1 and t.size(names[0][1]) <= 20:
        return [*blocks, say("where #1.", w.valued(r.named, cell.ctx))]
    return [*blocks, say("where"), equations(cell.ctx, names)]


def _spread_is_hard(page: Telling, step: Checked) -> bool:
    cell = step.goal.cell
    return any(x.goal.expr == cell.direction * cell.spread for x in hard(page, step.premises))


def _by_derivative(page: Telling, step: Checked) -> list[Block]:
    cell, blocks = step.goal.cell, list[Block]()
    relation, course = ">" if cell.direction > 0 else "<", _course(page, cell)
    if _spread_is_hard(page, step):
        factor = Named(f"{w.letter(page, 'DEM')}({cell.x})", cell.spread)
        blocks, lead = w.signed(page, "Now ", step, factor, relation, cell.ctx), text("Further, #1", course)
    elif cell.spread.is_Rational:
        lead = text("The function #1", course)
    else:
        lead = text(f"The first factor is {_sign_word(cell)}, and #1", course)
    if t.size(shown(cell.ratio, cell.ctx)) <= 8 and not hard(page, step.premises):
        return [*blocks, say("#1.", lead)]
    slope = Named(f"{ratio_letter(page)}'({cell.x})", cell.derived(cell.ratio))
    if not evident(cell.direction * slope.term, ">", cell.ctx):
        relation += "="
    return [*blocks, *w.signed(page, text("#1, as ", lead), step, slope, relation, cell.ctx)]


def _by_convexity(page: Telling, step: Checked, is_known: bool) -> list[Block]:
    cell, scale, x = step.goal.cell, step.certificate["scale"], step.goal.cell.x
    slopes = [Named(rf"\ell_{y}'({x})", slope) for y, slope in enumerate(cell.slopes, 1)][:: cell.direction]
    opposed = inline(cell.ctx, slopes[0], "<", 0, "<", slopes[1], by=step.premises)
    name, blocks = w.letter(page, "mMZ"), list[Block]()
    if is_known:
        signs = side_conditions(page, (x for x in step.premises if x.goal.relation != ">="), "Indeed, ")
        blocks += [say("We have #1.", opposed), *signs, say("By convexity neither derivative decreases.")]
    elif scale == 1:
        blocks.append(say("We have #1, and neither derivative decreases.", opposed))
    else:
        words = rf"We have #1, and with #2 neither $\ell_1'/{name}$ nor $\ell_2'/{name}$ decreases."
        blocks.append(say(words, opposed, w.valued(Named(f"{name}({x})", scale), cell.ctx)))
    for y, slope in enumerate(cell.slopes, 1):
        latex = rf"\ell_{y}''({x})" if scale == 1 else rf"(\ell_{y}'/{name})'({x})"
        bend = Named(latex, cell.derived(slope / scale))
        if not is_known:
            blocks += w.signed(page, "Indeed, " if y == 1 else "Likewise ", step, bend, ">=", cell.ctx)
    rest = [x for x in step.premises if not is_known or x.goal.relation != ">="]
    words = rf"So $\ell_2' - \ell_1'$ is {_sign_word(cell)}, and #1."
    return [*blocks, *side_conditions(page, rest), say(words, _course(page, cell))]


def _by_inner_function(page: Telling, step: Checked) -> list[Block]:
    cell = step.goal.cell
    inner, outer = outer_cell(cell, **step.certificate)
    trend = "increases" if step.certificate["rising"] > 0 else "decreases"
    words = f"The losses depend on ${cell.x}$ only through #1, which {trend}. Take $u$ as the variable."
    closing = rf"Back in ${cell.x}$, the difference $\ell_2' - \ell_1'$ is {_sign_word(cell)}, and #1."
    opening = say(words, w.valued(Named(outer.x.name, inner), cell.ctx))
    inside = [*side_conditions(page, step.premises), *page.tell(step.premises[-1])]
    return [opening, *inside, say(closing, _course(page, cell))]


@narrator("monotone_ratio", "opposed_convex_losses", "through_inner_function")
def _arc(page: Telling, step: Checked) -> list[Block]:
    cell = step.goal.cell
    if not page.is_new(step.goal):
        return []
    if cell.x not in tm.symbols(cell.ratio):
        slope = w.valued(risk_slope(cell), cell.ctx.between(ETA, 0, 1))
        return [say("#1 #2.", w.for_cell(cell), slope), *side_conditions(page, step.premises)]
    is_convex = step.rule == "opposed_convex_losses" and step.certificate["scale"] == 1
    alone = w.afresh(page)
    blocks = _factored(alone, step)
    if step.rule == "opposed_convex_losses":
        blocks += _by_convexity(alone, step, is_convex and KNOWN_CONVEX in page.told)
    else:
        blocks += (_by_derivative if step.rule == "monotone_ratio" else _by_inner_function)(alone, step)
    where = () if cell.low.is_infinite and cell.high.is_infinite else text(" for #1", w.on_cell(cell))
    r, x = ratio_letter(page), cell.x
    gap = rf"{r}({x}) - \eta" if cell.direction > 0 else rf"\eta - {r}({x})"
    recall = rf"By the proof of [=there], $\partial_{x} L(\eta, {x})$ has the sign of ${gap}$#1, where #2."
    return once(cell if is_convex else blocks, lambda: blocks, recall, where, _course(page, cell))


@narrator("part_of_an_arc")
def _part_of_arc(page: Telling, step: Checked) -> list[Block]:
    cell = step.goal.cell
    blocks = [*page.tell(step.premises[-1]), *side_conditions(page, step.premises)]
    if ZERO in (cell.low, cell.high) and page.is_new(("ratio at 0", cell.ratio)):
        blocks.append(say("Moreover #1.", w.valued(ratio(page, cell).at(ZERO), cell.base)))
    return blocks
