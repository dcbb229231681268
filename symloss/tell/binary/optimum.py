"""Why a prediction is optimal: how the conditional risk runs on each cell, and what rules out the other parts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby, takewhile

from symloss.algebra import terms as tm
from symloss.algebra.normal import is_zero
from symloss.algebra.terms import ETA, ZERO
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.one_number import Pair
from symloss.kernel.losses.rules.binary.curve import Cell, Curve, risk
from symloss.kernel.losses.rules.binary.optimum import Arc, MinimumAt, NotOptimal, slopes_beside
from symloss.kernel.losses.rules.binary.reading import prediction
from symloss.kernel.losses.rules.binary.verdicts import is_mirrored
from symloss.record.prose import Block, Items, Text
from symloss.syntax import tree as t
from symloss.tell.binary import wording as w
from symloss.tell.binary.ratio import KNOWN_CONVEX, ratio_letter, risk_slope
from symloss.tell.core.signs import side_conditions
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import capitalised, condition, joined, say, text
from symloss.tell.page.relations import Line, chain, form_of, inline
from symloss.tell.page.telling import Telling, narrator, once, source
from symloss.tidy.binary import shown
from symloss.tidy.printing import neat, tree

_TO_ENDS = text(r"The claim is affine in $\eta$, and at an end of the range it comes down to ")


def minima(step: Checked) -> list[Checked]:
    """The premises that say which part is optimal, band by band."""
    found = (x for x in step.premises if isinstance(x.goal, MinimumAt))
    return [x.premises[0] if x.rule == "only_minimum" else x for x in found]


def conditional_risk(loss: Loss) -> Text:
    x = prediction(loss)
    first, second = (r"\phi(v)", r"\phi(-v)") if loss.kind == "margin" else (rf"\ell_1({x})", rf"\ell_2({x})")
    return text(rf"$L(\eta, {x}) = \eta\, {first} + (1 - \eta)\, {second}$")


@narrator("smooth_between_knots")
def _pieces(page: Telling, step: Checked) -> list[Block]:
    """Which formula applies where is for the reader to see from the definition."""
    return []


@narrator("score_has_the_ratio", "score_undoes_the_ratio")
def _side_conditions(page: Telling, step: Checked) -> list[Block]:
    return side_conditions(page, step.premises)


def _below(steps: Iterable[Checked]) -> list[Checked]:
    """These steps and those that they rest on, as far as they are about the curve's parts."""
    found = []
    for step in steps:
        if hasattr(step.goal, "curve") or hasattr(step.goal, "cell"):
            found += [step, *([] if isinstance(step.goal, Arc) else _below(step.premises))]
    return found


def _outer_cells(curve: Curve, steps: Sequence[Checked]) -> tuple[list[int], list[int]]:
    """The first cells, on which neither partial loss rises, and the last, on which neither falls."""
    signs = {x.goal.cell: x.goal.sign for x in _below(steps) if x.rule == "both_losses_agree"}
    left = list(takewhile(lambda k: signs.get(curve.cell(k)) == -1, curve.cells))
    right = list(takewhile(lambda k: signs.get(curve.cell(k)) == 1, reversed(curve.cells)))
    return (left, right) if curve.is_continuous and len(left + right) < len(curve.cells) else ([], [])


def _inner_parts(curve: Curve, steps: Sequence[Checked]) -> range:
    left, right = _outer_cells(curve, steps)
    return range(left[-1] + 1 if left else 0, right[-1] if right else len(curve.parts))


def _affine(cell: Cell) -> Text:
    ctx = cell.base.between(ETA, 0, 1)
    whole, slope = risk(ETA, cell.losses), shown(risk(ETA, cell.slopes), ctx)
    terms = [shown(tm.substitute(whole, {cell.x: ZERO}), ctx)]
    if not cell.is_flat:
        terms.append(t.Mul((slope, tree(cell.x))))
    form = t.Add(tuple(terms)) if terms[1:] and terms[0] != t.number(0) else terms[-1]
    return inline(cell.ctx.between(ETA, 0, 1), Named(rf"L(\eta, {cell.x})", whole), "==", form)


def _derivative(cell: Cell) -> Block:
    ctx = cell.ctx.between(ETA, 0, 1)
    form = w.weighted(cell.slopes, cell.ctx)
    if cell.spread != 0 and cell.x not in tm.symbols(cell.ratio):
        form = w.times(tree(cell.ratio - ETA), shown(cell.spread, cell.ctx))
    return chain(ctx, risk_slope(cell), Line("==", form))


def shape(page: Telling, curve: Curve, steps: Sequence[Checked]) -> list[Block]:
    """What the steps use of the risk on each cell, whatever the band: from left to right, after clipping."""
    x, ctx, below = prediction(curve.loss), curve.loss.ctx, _below(steps)
    blocks: list[Block] = []
    parts = _inner_parts(curve, steps)
    cells = [cell for k, cell in curve.cells.items() if k in parts]
    is_clipped = len(cells) < len(curve.cells)
    if is_clipped:
        words = f"Moving ${x}$ to the nearest point with #1 raises neither partial loss, and lowers their sum."
        blocks.append(say(words, w.interval(x, cells[0].low, cells[-1].high, ctx, "<=")))
    arcs = {step.goal.cell: step for step in below if isinstance(step.goal, Arc)}
    sloped = {step.goal.cell for step in below if hasattr(step.goal, "cell")}
    compared = [curve.parts[step.goal.k] for step in below if step.rule.startswith("worse_than")]
    for cell in cells:
        lead = text("There") if is_clipped and len(cells) == 1 else w.for_cell(cell)
        if cell.curvatures == (0, 0) and (cell in sloped or cell in compared):
            blocks.append(say("#1 #2.", lead, _affine(cell)))
        elif cell in arcs:
            blocks += page.tell(arcs[cell])
        elif cell in sloped:
            blocks += [say("#1", lead), _derivative(cell)]
        elif cell in compared:
            whole, line = Named(rf"L(\eta, {x})", risk(ETA, cell.losses)), Line("==", w.weighted(cell.losses, cell.ctx))
            blocks += [say("#1", lead), chain(cell.ctx.between(ETA, 0, 1), whole, line)]
    agreeing = (need for step in below if step.rule == "both_losses_agree" for need in step.premises)
    return [*blocks, *side_conditions(page, agreeing)]


def _trends(curve: Curve, steps: list[Checked], parts: range) -> Text:
    """`the risk falls for v < 1 and rises for v > 1`."""
    signs = dict(sorted((x.certificate["cell"], x.certificate["sign"]) for x in steps))
    stretches = []
    for (sign, _), run in groupby(enumerate(signs), key=lambda item: (signs[item[1]], item[1] - 2 * item[0])):
        cells = [curve.cell(k) for _, k in run]
        where = text(" for #1", w.interval(cells[0].x, cells[0].low, cells[-1].high, curve.loss.ctx))
        is_all = len(cells) == sum(k in parts for k in curve.cells)
        stretches.append(text("#1#2", "increases" if sign > 0 else "decreases", () if is_all else where))
    return text("the risk #1", joined(stretches))


def _against_endpoint(curve: Curve, rival: int, strict: bool, steps: list[Checked]) -> Text:
    ctx, parts = curve.loss.ctx.between(ETA, 0, 1), sorted(x.goal.k for x in steps)
    beside = {k + side for k in parts if k in curve.cells for side in (-1, 1)}
    limits = [k for k in parts if k in beside and curve.endpoint(k).side]
    rest = [k for k in parts if k not in limits]
    is_level = all(k in curve.cells and curve.cell(k).is_flat and abs(k - rival) == 1 for k in rest)
    if is_level and curve.is_continuous and not strict:
        return text("the risk is constant #1", joined([w.at_part(curve, k) for k in rest]))

    def height(k: int) -> Text:
        term = risk(ETA, curve.endpoint(k).finite)
        return form_of(term, shown(term, ctx), ctx)

    def place(k: int) -> Text:
        return w.at_part(curve, k) if k in curve.cells else text("#1 (where it is #2)", w.at_part(curve, k), height(k))

    places = joined([place(k) for k in rest])
    if limits and strict:
        places += (", limits included",)
    noun, relation = "limit" if curve.endpoint(rival).side else "value", "larger" if strict else "no smaller"
    words = f"compared with its {noun} #2 #3, the risk is {relation} #1"
    return text(words, places, height(rival), w.at_part(curve, rival))


def one_sided(cell: Cell, side: int, slopes: Pair) -> Text:
    """The slope of the risk just above (1) the lower end of a cell, or just below (-1) its upper end."""
    end, mark = (cell.low, "^+") if side > 0 else (cell.high, "^-")
    argument = "#1" if end.is_Atom and not end.is_negative else "(#1)"
    name = Named(rf"\partial_{cell.x} L(\eta, {argument}{mark})", risk(ETA, slopes), (shown(end, cell.base),))
    ctx = cell.base.between(ETA, 0, 1)
    return inline(ctx, name, "==", neat(name.term, ctx))


def _reason(page: Telling, step: Checked) -> Text:
    curve, k, x = step.goal.curve, step.goal.k, prediction(step.goal.curve.loss)
    here = w.at_part(curve, k)
    if step.rule == "infinite_risk":
        return text("the risk is #1 #2", "unbounded" if curve.endpoint(k).side else "infinite", here)
    if step.rule == "descent_from_spot":
        side = step.certificate["side"]
        cell = curve.cell(k + side)
        slopes = tuple(cell.at_end(slope, -side) for slope in cell.slopes)
        reason = text("its slope there is infinite") if any(s.is_infinite for s in slopes) else ()
        words = f"#1 the risk falls towards the {'right' if side > 0 else 'left'}, as #2"
        return text(words, here, reason or one_sided(cell, side, slopes))
    if step.rule == "only_maxima":
        cell, r = curve.cell(k), ratio_letter(page)
        gap = rf"{r}({x}) - \eta" if cell.direction > 0 else rf"\eta - {r}({x})"
        words = f"the risk has no local minimum#1, as its derivative has the sign of ${gap}$ with #2, which decreases"
        here = () if len(curve.cells) == 1 else text(" #1", here)
        return text(words, here, w.valued(Named(f"{r}({x})", cell.ratio), cell.ctx))
    if step.rule == "worse_than_mirror":
        return text(f"#1 the risk at ${x}$ is larger than at $-{x}$", here)
    score = w.choice(x, step.certificate["score"], curve.loss.ctx.between(ETA, *step.goal.band))
    return text("#1 the risk is larger than at #2", here, score)


def ruled_out(page: Telling, steps: Sequence[Checked], every: Sequence[Checked]) -> list[tuple[Text, list[Block]]]:
    """Clauses that rule out the parts that are not optimal on one band, each with the proofs of its hard signs.
    The `shape` of `every` band has been told."""
    found = list({x.goal.k: x for x in _below(steps) if isinstance(x.goal, NotOptimal)}.values())
    if not found:
        return []
    curve, clauses = found[0].goal.curve, []
    parts = _inner_parts(curve, every)
    found = [x for x in found if x.goal.k in parts]
    if sloped := [x for x in found if x.rule == "on_a_slope" and x.certificate["cell"] in parts]:
        signs = (need for x in sloped for slope in x.premises for need in slope.premises)
        clauses.append((_trends(curve, sloped, parts), side_conditions(page, signs, _TO_ENDS)))
    groups: dict[tuple[int, bool], list[Checked]] = {}
    for step in found:
        if step.rule == "worse_than_spot":
            groups.setdefault((step.certificate["rival"], bool(step.certificate["strict"])), []).append(step)
        elif step.rule != "on_a_slope":
            lead = _TO_ENDS if step.rule == "worse_than_mirror" else text("Here ")
            clauses.append((_reason(page, step), side_conditions(page, step.premises, lead)))
    for (rival, strict), group in groups.items():
        signs = (need for x in group for need in x.premises)
        clauses.append((_against_endpoint(curve, rival, strict, group), side_conditions(page, signs, _TO_ENDS)))
    return clauses


def argued(band: Text, clauses: list[tuple[Text, list[Block]]], conclusion: Text) -> list[Block]:
    """One sentence if that will hold it all; otherwise a sentence for each clause."""
    if len(clauses) <= 1 and all(not signs and str(clause[0]).startswith("the") for clause, signs in clauses):
        body = text("#1, so #2", clauses[0][0], conclusion) if clauses else conclusion
        return [say("For #1, #2.", band, body) if band else say("Then #1." if clauses else "So #1.", body)]
    blocks: list[Block] = [say("Let #1.", band)] if band else []
    for clause, signs in clauses:
        blocks += [say("#1.", capitalised(clause)), *signs]
    return [*blocks, say("So #1.", conclusion)]


def _place(page: Telling, goal: MinimumAt) -> Text:
    curve, x = goal.curve, prediction(goal.curve.loss)
    if goal.k in curve.cells:
        return text(rf"at the solution of ${ratio_letter(page)}({x}) = \eta$")
    if curve.endpoint(goal.k).side and (flat := curve.flat_beside(goal.k)):
        return text("for #1", w.on_cell(flat))
    return w.at_part(curve, goal.k)


def _on_one_band(page: Telling, step: Checked, every: Sequence[Checked], band: Text) -> list[Block]:
    goal, curve = step.goal, step.goal.curve
    clauses = ruled_out(page, [step], every)
    if step.rule == "convex_risk" and goal.k in curve.endpoints:
        sides = slopes_beside(curve, goal.k).items()
        words = {-1: ("at most zero", "negative"), 1: ("at least zero", "positive")}
        slopes = [
            text("#1 is #2", one_sided(curve.cell(goal.k + side), side, pair), words[side][goal.unique])
            for side, pair in sides
        ]
        clauses = [(text("the slope #1", joined(slopes)), side_conditions(page, step.premises, _TO_ENDS))]
    place = _place(page, goal)
    if goal.k in curve.endpoints and not curve.is_attained(goal.k):
        return argued(band, clauses, text("the infimum is #1the limit #2", "only " if goal.unique else "", place))
    if goal.k in curve.cells and len(curve.cells) > 1:
        place = text("#1 with #2", place, w.on_cell(curve.cell(goal.k)))
    only = "only " if goal.unique and not curve.negative else ""
    subject = "it" if len(clauses) == 1 and not clauses[0][1] and step.rule != "convex_risk" else "the risk"
    return argued(band, clauses, text(f"{subject} is least {only}#1", place))


def _is_worth_halving(steps: Sequence[Checked]) -> bool:
    """Whether the bands below 1/2 mirror those above, and would take more than a line."""
    curve, pairs = steps[0].goal.curve, [(a.goal, b.goal) for a, b in zip(steps, steps[::-1])]
    if len(steps) == 1 or curve.negative or not curve.loss.definition.is_score_loss or not is_mirrored(curve):
        return False
    is_short = len(steps) == 2 and all(x.rule == "on_a_slope" for x in _below(steps) if isinstance(x.goal, NotOptimal))
    is_short = is_short and all(step.goal.k in curve.endpoints for step in steps)
    mirrors = (
        a.k + b.k == len(curve.parts) - 1 and is_zero(a.band[0] + b.band[1] - 1, curve.loss.ctx) for a, b in pairs
    )
    return not is_short and all(mirrors)


def symmetric(band: Text) -> Block:
    return say(r"The case #1 is symmetric, as $L(\eta, v) = L(1 - \eta, -v)$.", band)


def argument(page: Telling, steps: Sequence[Checked], with_bands: bool = True) -> list[Block]:
    """Which part is optimal on each band."""
    curve, blocks = steps[0].goal.curve, list[Block]()
    loss, x = curve.loss, prediction(curve.loss)
    risk_is = conditional_risk(loss) if with_bands else text(rf"$L(\eta, {x})$")
    if convex := next((step.premises[-1] for step in steps if step.rule == "convex_risk"), None):
        page.told.add(KNOWN_CONVEX)
        turn = "vanishes" if all(step.goal.k in curve.cells for step in steps) else "changes sign"
        blocks += [] if source(convex) else page.tell(convex)
        lead = text("By #1,", source(convex)) if source(convex) else text("So")
        tail = f", so it is least where its derivative {turn}" if with_bands else ""
        blocks.append(say(f"#1 the risk #2 is convex in ${x}${tail}.", lead, risk_is))
    elif with_bands:
        blocks.append(say("The risk is #1.", risk_is))
    is_stationary = with_bands and all(step.rule == "convex_risk" and step.goal.k in curve.cells for step in steps)
    is_one_band, rest = len(steps) == 1, list[Block]()
    if not is_stationary and _is_worth_halving(steps):
        steps = steps[len(steps) // 2 :]
        rest.append(symmetric(w.on_band((ZERO, steps[0].goal.band[0]), loss.ctx)))
    blocks += shape(page, curve, steps)
    if is_stationary:
        ends = [condition(t.Compare(("!=",), (tree(ETA), shown(step.goal.band[1], loss.ctx)))) for step in steps[:-1]]
        words = rf"So #1the derivative vanishes at exactly one ${x}$, where ${ratio_letter(page)}({x}) = \eta$."
        return [*blocks, say(words, text("for #1 ", joined(ends)) if ends else ())]
    bands: list[Text] = [() if is_one_band else w.on_band(step.goal.band, loss.ctx) for step in steps]
    if curve.negative and len({tuple(_on_one_band(w.afresh(page), step, steps, ())) for step in steps}) == 1:
        bands = [()]
    items = [tuple(_on_one_band(page, step, steps, band)) for step, band in zip(steps, bands)]
    if len(items) == 1 or all(len(item) == 1 for item in items):
        return [*blocks, *(block for item in items for block in item), *rest]
    return [*blocks, Items(tuple(items)), *rest]


def optimum(page: Telling, step: Checked) -> list[Block]:
    """The `argument`, in the first proof on a page that needs it; in the others, its outcome."""
    goal, steps = step.goal, minima(step)
    curve, blocks = steps[0].goal.curve, argument(w.afresh(page), steps)
    runs = [(place, list(run)) for place, run in groupby(steps, key=lambda step: _place(page, step.goal))]
    places = [
        text("#1 if #2", place, w.on_band((run[0].goal.band[0], run[-1].goal.band[1]), curve.loss.ctx))
        for place, run in runs
    ]
    is_attained = all(x.goal.k in curve.cells or curve.is_attained(x.goal.k) for x in steps)
    verb = "is least" if is_attained else "tends to its infimum"
    if page.key != "bayes_risk" and all(step.goal.unique for step in steps):
        verb += " only"
    if runs[1:] and page.key in ("partial_loss", "bayes_risk") and isinstance(goal, Equals):
        return once(blocks, lambda: blocks, "We use the optimum that was found in the proof of [=there].")
    outcome = joined(places, ", and ") if runs[1:] else runs[0][0]
    return once(blocks, lambda: blocks, f"By the proof of [=there], the risk {verb} #1.", outcome)
