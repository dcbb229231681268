"""Why a loss with one score is convex or proper composite, or is not."""

from __future__ import annotations

from itertools import groupby

from sympy import Expr

from symloss.algebra.normal import is_zero
from symloss.algebra.terms import V
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.rules.binary.curve import Curve, risk
from symloss.kernel.losses.rules.binary.optimum import Arc
from symloss.kernel.losses.rules.binary.verdicts import is_mirrored, local, slope_jump
from symloss.record.prose import Block, Text
from symloss.tell.binary import wording as w
from symloss.tell.binary.optimum import argued, argument, minima, ruled_out, shape
from symloss.tell.binary.ratio import ratio_letter
from symloss.tell.binary.results import no_probability_of_its_own
from symloss.tell.core.signs import established, side_conditions
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import inline, values
from symloss.tell.page.telling import Telling, narrator
from symloss.tidy.binary import shown

_NO_PROBABILITY = "Some score is optimal for no probability."


def curve_of(step: Checked) -> Curve:
    return Curve(step.goal.loss, step.certificate["knots"])


def _kink(step: Checked, k: int, y: int, relation: str) -> Text:
    """The slopes on the two sides of a knot."""
    curve, ctx = curve_of(step), step.goal.loss.ctx
    cells = {side: curve.cell(k + side) for side in (-1, 1)}
    slopes = {side: cell.at_end(cell.slopes[y - 1], -side) for side, cell in cells.items()}
    left, right = (w.loss_at(curve.loss, y, 1, curve.endpoint(k).at, x, side) for side, x in slopes.items())
    forms = shown(left.term, ctx), relation, shown(right.term, ctx)
    return inline(ctx, left, "==", *forms, "==", right, by=step.premises)


def _bends_up(page: Telling, step: Checked, y: int) -> list[Block]:
    curve = curve_of(step)
    loss, name = curve.loss, w.head(curve.loss, y)
    pieces = [list(run) for _, run in groupby(curve.cells, key=lambda k: curve.cell(k).losses[y - 1])]
    blocks = w.signed_by_pieces(page, "We have" if y == 1 else "Also", step, curve, y, 2, ">=")
    if any(cell.curvatures[y - 1] == 0 for cell in curve.cells.values()):
        words = "Elsewhere #1 is affine." if blocks else "The function #1 is piecewise affine."
        blocks.append(say(words if pieces[1:] else "The function #1 is affine.", text(f"${name}$")))
    joints = {piece[-1] + 1 for piece in pieces}
    if knots := [
        k for k in list(curve.endpoints)[1:-1] if k in joints or not is_zero(slope_jump(curve, k, y), loss.ctx)
    ]:
        slopes = [_kink(step, k, y, "==" if is_zero(slope_jump(curve, k, y), loss.ctx) else "<=") for k in knots]
        blocks.append(say("Where its pieces meet it is continuous, and its slope does not drop: #1.", joined(slopes)))
    return blocks


@narrator("convex_by_cells", idea="The second derivatives are not negative, and no slope drops at a kink.")
def _convex(page: Telling, step: Checked) -> list[Block]:
    curve = curve_of(step)
    blocks = [block for y in ((1,) if is_mirrored(curve) else (1, 2)) for block in _bends_up(page, step, y)]
    blocks += side_conditions(page, step.premises)
    if curve.loss.kind == "margin":
        return [*blocks, say(r"So $\phi(v)$ and $\phi(-v)$ are convex.")]
    if is_mirrored(curve):
        blocks.append(say(r"So $\ell_1$ is convex, and with it $\ell_2(v) = \ell_1(-v)$."))
    return blocks


@narrator("above_a_chord", idea="A partial loss lies above one of its chords.")
def _chord(page: Telling, step: Checked) -> list[Block]:
    curve, (y, a, b) = curve_of(step), (step.certificate[name] for name in ("y", "v", "w"))
    left, centre, right = (curve.at(x)[y - 1] for x in (a, (a + b) / 2, b))
    if curve.loss.kind == "margin" and y == 2:  # That partial loss is phi(-v).
        y, a, b = 1, -b, -a
    loss, name = curve.loss, w.head(curve.loss, y)
    ends = tuple(shown(x, loss.ctx) for x in (a, b))
    mean = Named(rf"\tfrac{{1}}{{2}} \left({name}(#1) + {name}(#2)\right)", (left + right) / 2, ends)
    sides = values(loss.ctx, [w.loss_at(loss, y, 0, (a + b) / 2, centre), mean])
    return [
        say("We have"),
        sides,
        say(f"so ${name}$ lies above one of its chords."),
        *side_conditions(page, step.premises),
    ]


@narrator("bends_down", idea="A partial loss bends downwards somewhere.")
def _bends_down(page: Telling, step: Checked) -> list[Block]:
    curve, (y, k, v, end) = curve_of(step), (step.certificate[name] for name in ("y", "k", "v", "end"))
    loss, last = curve.loss, step.premises[-1]
    if k in curve.endpoints:
        words = f"The slope of ${w.head(loss, y)}$ drops at a kink: #1."
        return [say(words, _kink(step, k, y, ">")), *side_conditions(page, [last])]
    cell = curve.cell(k)
    formula = say(
        "#1 #2.", w.for_cell(cell, "We have"), w.valued(w.loss_at(loss, y, 2, V, cell.curvatures[y - 1]), cell.ctx)
    )
    if v is not None:
        return [formula, *established(page, "So ", last, w.loss_at(loss, y, 2, v, -last.goal.expr), -1)]
    words = r"This is negative as $v \to #1$, where the coefficient of its leading term is "
    lead = text(words, shown(cell.high if end > 0 else cell.low, loss.ctx))
    return [formula, *established(page, lead, last, Named(w.letter(page, "CKZ"), -last.goal.expr), -1)]


def _arcs(page: Telling, step: Checked) -> list[Block]:
    return page.tell_all(x for x in step.premises if isinstance(x.goal, Arc))


@narrator("ratio_is_bijection", idea="The risk is stationary for one probability, which runs through all of $(0, 1)$.")
def _bijection(page: Telling, step: Checked) -> list[Block]:
    r = ratio_letter(page)
    words = (
        rf"So ${r}$ takes each value $\eta$ in $(0, 1)$ once, and the score at which it does is the only optimal one "
        r"for $\eta$. Also, a score $v$ is optimal for $\eta = {r}(v)$ alone."
    )
    return [*_arcs(page, step), *side_conditions(page, step.premises), say(words.replace("{r}", r))]


@narrator("dominated_score", idea="One score is no better than another on either class.")
def _dominated(page: Telling, step: Checked) -> list[Block]:
    curve, ctx, scores = curve_of(step), step.goal.loss.ctx, (step.certificate["v"], step.certificate["w"])
    (worse, better), losses = (shown(x, ctx) for x in scores), [w.pair(curve.at(x), ctx) for x in scores]
    if losses[0] == losses[1]:
        fact = text("The scores $#1$ and $#2$ both have the partial losses #3", worse, better, losses[0])
    else:
        fact = text(
            "The score $#1$ has the partial losses #3, and $#2$ has #4, which are no larger", worse, better, *losses
        )
    return [say("#1. So $#2$ is never the only optimal score.", fact, worse), *side_conditions(page, step.premises)]


def _slopes(step: Checked, v: Expr) -> Text:
    slopes = local(curve_of(step), v)[:2]
    names = (Named(rf"\ell_{y}'(#1)", x, (shown(v, step.goal.loss.ctx),)) for y, x in enumerate(slopes, 1))
    return joined([w.valued(name, step.goal.loss.ctx) for name in names])


def _stationary(step: Checked) -> tuple[Expr, Block]:
    """The one probability for which the risk is stationary at the certificate's score."""
    v, ctx = step.certificate["v"], step.goal.loss.ctx
    first, second = local(curve_of(step), v)[:2]
    eta = second / (second - first)
    words = "As #1, the risk is stationary at #2 only for #3."
    return eta, say(words, _slopes(step, v), w.choice(V, v, ctx), w.valued(Named(r"\eta", eta), ctx))


@narrator("one_probability_two_scores", idea="Two scores are stationary for one and the same probability.")
def _twins(page: Telling, step: Checked) -> list[Block]:
    other = step.certificate["w"]
    words = (
        "As #1, the same holds at #2. So either both scores are optimal for the same probability, or one of them is "
        "optimal for none."
    )
    return [_stationary(step)[1], say(words, _slopes(step, other), w.choice(V, other, step.goal.loss.ctx))]


@narrator("matched_at_its_ratio", idea="Some score is the only optimal one for no probability.")
def _matched(page: Telling, step: Checked) -> list[Block]:
    curve, ctx, (eta, opening) = curve_of(step), step.goal.loss.ctx, _stationary(step)
    scores = step.certificate["v"], step.certificate["w"]
    risks = [Named(r"L(\eta, #1)", risk(eta, curve.at(x)), (shown(x, ctx),)) for x in scores]
    moral = say("so $#1$ is never the only optimal score.", shown(scores[0], ctx))
    return [opening, say("But then"), values(ctx, risks), moral, *side_conditions(page, step.premises[-1:])]


@narrator("both_losses_fall", idea=_NO_PROBABILITY)
def _both_fall(page: Telling, step: Checked) -> list[Block]:
    v = step.certificate["v"]
    words = "The slopes #1 have the same sign. So a nearby score is better on both classes, and #2 is never optimal."
    return [say(words, _slopes(step, v), w.choice(V, v, step.goal.loss.ctx)), *side_conditions(page, step.premises)]


@narrator("stationary_maximum", idea=_NO_PROBABILITY)
def _maximum(page: Telling, step: Checked) -> list[Block]:
    v, ctx, (eta, opening) = step.certificate["v"], step.goal.loss.ctx, _stationary(step)
    bend = Named(r"\partial_v^2 L(\eta, #1)", risk(eta, local(curve_of(step), v)[2:]), (shown(v, ctx),))
    sign = inline(ctx, bend, "==", shown(bend.term, ctx), "<", 0, by=step.premises)
    words = "But then #1, so this score is a local maximum of the risk, and is never optimal."
    return [opening, say(words, sign), *side_conditions(page, step.premises)]


@narrator("ratio_overshoots", idea=_NO_PROBABILITY)
def _overshoots(page: Telling, step: Checked) -> list[Block]:
    words = (
        f"So ${ratio_letter(page)}$ takes values #1, and the scores at which it does are optimal for no probability."
    )
    outside = "above $1$" if step.certificate["end"] else "below $0$"
    return [*_arcs(page, step), *side_conditions(page, step.premises), say(words, text(outside))]


@narrator("affine_bayes_risk", idea="The Bayes risk is affine on a range of probabilities.")
def _affine(page: Telling, step: Checked) -> list[Block]:
    (least,) = minima(step)
    band = say("Let #1.", w.on_band(least.goal.band, step.goal.loss.ctx))
    return [band, *argument(page, [least], False), no_probability_of_its_own(least)]


def on_its_band(page: Telling, step: Checked, conclusion: Text) -> list[Block]:
    """The proof of a rule that rules out some parts on one band."""
    band = w.on_band(step.certificate["band"], step.goal.loss.ctx)
    blocks = shape(page, curve_of(step), step.premises)
    return [*blocks, *argued(band, ruled_out(page, step.premises, step.premises), conclusion)]


@narrator("no_optimal_score", idea="For some probability no score is optimal.")
def _unattained(page: Telling, step: Checked) -> list[Block]:
    return on_its_band(page, step, text("no score is optimal"))
