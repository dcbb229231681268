"""Why a loss on a vector of scores is classification calibrated, or is not."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.limits import SMALL, limit_at_zero
from symloss.algebra.signs import evident
from symloss.algebra.terms import P, T, V
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.predictions import INFINITE, Optima, predictions
from symloss.kernel.losses.rules.vector.consistency import slope_at_tie
from symloss.kernel.losses.rules.vector.separable import turning_limits
from symloss.record.prose import Block, Text
from symloss.tell.core.signs import established, side_conditions
from symloss.tell.core.subjects import Subject, concave_parts
from symloss.tell.page.curves import far_out, point
from symloss.tell.page.names import Function, Named, accented
from symloss.tell.page.phrases import on_its_own, say, text
from symloss.tell.page.relations import form_of, inline
from symloss.tell.page.telling import Telling, narrator
from symloss.tell.vector.composite import claim
from symloss.tell.vector.notation import given
from symloss.tell.vector.optimal import optimum
from symloss.tell.vector.results import of_probability_loss
from symloss.tell.vector.structure import Curves, Factoring, penalty_stated, verdict
from symloss.tidy.gather import constant_factor
from symloss.tidy.printing import is_short, neat

_AT_TIES = "The best prediction that does not favour the likelier class is a tie, and breaking the tie lowers the risk."
_SWAP = "Every minimiser ranks the classes as $p$ does, since a swap or a split would improve it."
_STRICT = "A strictly proper loss is classification calibrated [@vernet2011, Proposition 3]."


def _best_tie(page: Telling, step: Checked) -> list[Block]:
    """An optimum with v_y = v_k for the p in which p_y and p_k are averaged."""
    convex, attained = (next(x for x in step.premises if isinstance(x.goal, kind)) for kind in (Holds, Optima))
    return [
        *verdict(page, convex),
        *claim(page, attained),
        say(
            r"Let $p_y > p_k$, and let $\bar{p}$ be $p$ with both of these replaced by their mean. As the loss treats "
            r"the classes alike, $L(\bar{p}, v)$ is symmetric in $v_y$ and $v_k$, and so has a minimiser with "
            "$v_y = v_k$.",
            fresh=True,
        ),
    ]


def _tie_is_improved() -> Block:
    return say(
        r"So at $v$ the gradient of $L(p, \cdot) - L(\bar{p}, \cdot)$ is a positive multiple of $e_k - e_y$. Hence $v$ "
        r"is not optimal for $p$, and by convexity no prediction with $v_y \le v_k$ does better."
    )


@narrator("slope_at_ties", idea=_AT_TIES)
def _ties(page: Telling, step: Checked) -> list[Block]:
    space = predictions(step.goal.loss)
    y, k = (1, 2) if space.ctx.explicit else "yk"
    slope = Named(rf"\partial_{k} \ell_{y}(v) - \partial_{y} \ell_{y}(v)", slope_at_tie(space)[0])
    lead = text("By symmetry let $y = 1$ and $k = 2$. There " if space.ctx.explicit else "There ")
    return [*_best_tie(page, step), *established(page, lead, step.premises[-1], slope), _tie_is_improved()]


def _value(f: Function, at: Expr, step: Checked) -> Text:
    ctx = step.goal.loss.ctx
    return inline(ctx, f.at(at), "==", neat(f.at(at).term, ctx))


@narrator("slope_at_zero", idea=_AT_TIES)
def _at_zero(page: Telling, step: Checked) -> list[Block]:
    curves = Curves.of(step)
    lead = "Shifts change nothing, and where the scores sum to zero" if curves.space.ignores_shifts else "We have"
    blocks = curves.stated(page, lead)
    for name, part in zip("ab", concave_parts(step)):
        blocks += page.tell(part, Subject(name, sign=-1))
    blocks += _best_tie(page, step)
    slopes = [_value(curves.functions(name)[0].derivative(), tm.ZERO, step) for name in curves.present]
    numbers = curves.written(r"\bar{p}_j\, @'(v_j)", r"(1 - \bar{p}_j)\, @'(v_j)")
    if len(slopes) == 2:
        why = (
            rf"There the numbers ${numbers}$ have one value $\mu$. The scores sum to zero and both slopes increase, so "
            r"$\mu$ lies strictly between #1 and #2. If $a'(v_y) \ge b'(v_y)$, then $a'(v_y) \ge \mu \ge b'(v_y)$, and "
            r"$v_y$ would be both positive and negative. Thus $a'(v_y) < b'(v_y)$."
        )
    else:
        (name,) = curves.present
        sign, bound = ("negative", "most") if name == "a" else ("positive", "least")
        why = (
            f"There the numbers ${numbers}$ agree. Some $v_j$ is at {bound} $0$, ${name}'$ increases and #1 is {sign}, "
            f"so they are all {sign}, and with them ${name}'(v_y)$."
        )
    return [*blocks, say(why, *slopes), *side_conditions(page, step.premises), _tie_is_improved()]


@narrator("falling_terms", "turning_terms", idea=_SWAP)
def _falling(page: Telling, step: Checked) -> list[Block]:
    curves = Curves.of(step)
    head, sign = {"a": ("a", -1), "b": ("b", 1), "ab": ("(b - a)", 1)}["".join(curves.present)]
    slope = Function(head, T, sign * (step.certificate["b"] - step.certificate["a"])).derivative()
    blocks = curves.stated(page)
    if step.rule == "falling_terms":
        blocks += [curves.walls(), *established(page, "Moreover ", step.premises[-1], slope, sign)]
    else:
        blocks += [*established(page, "Here ", step.premises[-1], slope, sign), _turning(step, curves)]
    minus = "" if sign > 0 else "-"
    high, low = ("v_k", "v_y") if sign > 0 else ("v_y", "v_k")
    return [
        *blocks,
        say(
            rf"Let $v$ be a minimiser and $p_y > p_k$. If $v_y < v_k$, swapping the two lowers the risk by "
            rf"$(p_y - p_k)\, \left({head}({high}) - {head}({low})\right) > 0$. If $v_y = v_k$, moving along "
            rf"$e_y - e_k$ lowers it at the rate ${minus}(p_y - p_k)\, {head}'(v_y) > 0$. So $v_y > v_k$, and by "
            r"compactness the predictions with $v_y \le v_k$ stay a positive distance above the least risk.",
            fresh=True,
        ),
    ]


def _turning(step: Checked, curves: Curves) -> Block:
    ctx = step.goal.loss.ctx
    limits = turning_limits(step.certificate["a"], step.certificate["b"], ctx)
    ends = (text("$#1$", x) if x in INFINITE else form_of(x, neat(x, ctx), ctx) for x in limits)
    return say(
        rf"So the term ${curves.term()}$ of the risk has a slope with the sign of $r(t) - p_k$, where "
        r"$r = b'/(b' - a')$. As $r$ tends to #1 at $-\infty$ and to #2 at $\infty$, each term rises towards both "
        "ends, and the predictions that come close enough to the least risk lie in a compact set.",
        *ends,
    )


def rising(page: Telling, step: Checked, entry: str, vector: str) -> list[Block]:
    """That an entry of one vector is an increasing function of the same entry of another."""
    h = Function(page.letter("hGHF"), T, step.certificate["curve"])
    sign = next(x for x in step.premises if getattr(x.goal, "expr", None) == h.derivative().term)
    if not is_short(h.term, 60):
        return [say(f"For a fixed ${vector}$, ${entry}$ is an increasing function of ${vector}_y$.")]
    factor, power = constant_factor(h.term, T)
    if power == sp.exp(T) and evident(factor, ">", sign.goal.ctx):
        return [say(f"The numbers ${entry}$ are proportional to $e^{{{vector}_y}}$.")]
    fixed = f"For a fixed ${vector}$ we" if tm.symbols(h.term) & {P, V} else "We"
    lead = text(
        f"{fixed} have ${entry} = {h.head}({vector}_y)$ with #1, and ", inline(sign.goal.ctx, h.named, "==", h.term)
    )
    return established(page, lead, sign, h.derivative())


@narrator("increasing_link", idea="The only optimal prediction ranks the classes as $p$ does.")
def _increasing(page: Telling, step: Checked) -> list[Block]:
    *_, convex, single, optimal = step.premises
    return [
        *optimum(page, optimal),
        *rising(page, step, "v_y", "p"),
        say("So this $v$ ranks the classes as $p$ does."),
        *on_its_own(claim(page, single)),
        *verdict(page, convex),
        say("A convex risk stays above its only minimum on any closed set that avoids it."),
    ]


def _base_is_calibrated(page: Telling, step: Checked) -> list[Block]:
    if step.rule == "calibrated_if_strict":
        return [*verdict(page, step.premises[-1]), say(_STRICT)]
    return on_its_own(page.tell(step))


def reduced_to_report(page: Telling, step: Checked, found: Factoring, conclusion: str) -> list[Block]:
    """Why it is enough that the probability loss behind the scores is `calibrated`, or is `not calibrated`."""
    return [
        *found.stated(page),
        *found.onto(page, step.certificate["section"]),
        *rising(page, step, f"{found.s}_y", "v"),
        say(
            f"So the two losses have the same least risk, ${found.s}$ ranks the classes as $v$ does, and it is enough "
            f"that ${found.head}$ is {conclusion}."
        ),
    ]


@narrator("same_ranking", idea="The scores rank the classes as a report does, whose loss is calibrated.")
def _ranking(page: Telling, step: Checked) -> list[Block]:
    found = Factoring.of(step)
    reduction = reduced_to_report(page, step, found, "calibrated")
    return [*reduction, *found.of_base(_base_is_calibrated(page, step.premises[-1]))]


@narrator("link_keeps_order", idea="The link keeps the order of the classes, and the probability loss is calibrated.")
def _keeps_order(page: Telling, step: Checked) -> list[Block]:
    inner = step.premises[-1]
    enough = (
        "So the scores rank the classes as the report does, and it is enough that the probability loss is calibrated."
    )
    if inner.rule == "calibrated_if_strict":
        told = [*of_probability_loss(page, inner.premises[-1]), say(_STRICT)]
    else:
        told = of_probability_loss(page, inner)
    return [*rising(page, step, "v_y", "p"), say(enough), *on_its_own(told)]


@narrator("penalised_shift", idea="A shift of the scores removes a penalty, and leaves the rest of the loss as it is.")
def _shifted(page: Telling, step: Checked) -> list[Block]:
    shift = step.certificate["shift"]
    effect = r"takes the penalty to $0$ as $t \to \infty$" if SMALL in tm.symbols(shift) else "removes the penalty"
    blocks = [
        *penalty_stated(step),
        *side_conditions(page, step.premises),
        say(rf"Adding $#1$ to all scores leaves $\bar{{\ell}}$ as it is, and {effect}.", far_out(shift).of(shift)),
    ]
    if isinstance(step.goal, Equals):
        blocks.append(say(r"So $\ell$ and $\bar{\ell}$ have the same Bayes risk."))
    else:
        blocks.append(say(r"It keeps the order of the scores, so it is enough that $\bar{\ell}$ is calibrated."))
    return [*blocks, *accented(on_its_own(page.tell(step.premises[-1])), "bar")]


@narrator("ties_reach_floor", idea="Equal scores bring the risk down to its infimum.")
def _floor(page: Telling, step: Checked) -> list[Block]:
    space, ctx, level = predictions(step.goal.loss), step.goal.loss.ctx, step.certificate["level"]
    p, v, y = given(step, "p"), space.vector(lambda _: level), space.loss.classes[0]
    pooled = step.certificate.get("pooled")
    cost = Named("L(p, v)", tm.plug(space.risk, {P: p})) if pooled else Named(rf"\ell_{{{y}}}(v)", space.partial(y))
    floor = limit_at_zero(tm.plug(cost.term, {V: v}), ctx)
    bound = inline(
        space.ctx, cost, ">=", neat(floor, ctx), by=[x for x in step.premises if x.goal.expr == cost.term - floor]
    )
    reached = r"approached as $t \to \infty$ along" if SMALL in tm.symbols(level) else "attained at"
    others = " The other partial losses reach their infima there too." if ctx.explicit and not pooled else ""
    return [
        say("Take #1. For all scores, #2.", point("p", p, ctx), bound),
        *side_conditions(page, step.premises),
        say(f"This bound is {reached} #1.{others}", point("v", v, ctx, far_out(v))),
        say(
            f"These scores tie all classes, so they rank class {given(step, 'y')} first, although "
            f"$p_{{{given(step, 'k')}}} > p_{{{given(step, 'y')}}}$."
        ),
    ]
