"""The mixability constant: the largest b for which H - b B is concave, with H the entropy and B the Bayes risk.

It is the infimum, over interior p and directions d, of (sum_i d_i^2/p_i)/(-B''(p)[d, d]), and 0 if B has a kink
(van Erven, Reid and Williamson). Each rule bounds the ratio below, and names a curve along which the bound is reached.
"""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context, differs
from symloss.algebra.limits import SMALL, limit, limit_at_zero
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.terms import EACH, ONE, ZERO, D, Entry, K, M, P
from symloss.kernel.core.goals import Concave, Definite, Goal, Sign, defined, met, require, smooth
from symloss.kernel.core.proofs import rule
from symloss.kernel.core.rules.concavity import curvature_form
from symloss.kernel.losses.costs import Point
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.rules.calibration.premises import adds_up, also_at_ties, bounded_by_risk, constant, risk_term
from symloss.kernel.losses.theorems import theorem
from symloss.syntax.tree import Node

KEY = "mixability"


def _claimed(goal: Equals) -> tuple[Loss, Expr, list[Goal]]:
    require(isinstance(goal.formula, Node), "the constant is one formula")
    loss = goal.loss
    x, needs = loss.read(goal.formula, ONE, loss.ctx)
    return loss, pieces.resolve(constant(x), loss.ctx), met(needs)


def _reaches(rate: Expr, supremum: Expr, loss: Loss) -> list[Goal]:
    ctx = loss.ctx
    if supremum == sp.oo:
        return [Sign(rate, "==", ctx)]
    require(not supremum.is_infinite, "the risk is not concave")
    return [
        *bounded_by_risk(loss),
        *defined(supremum, ctx),
        Sign(supremum, ">", ctx),
        Sign(rate * supremum - 1, "==", ctx),
    ]


def on_line(risk: Expr) -> Expr:
    return tm.plug(risk, {P: (C, 1 - C)})


def weight_of(loss: Loss, risk: Expr | None) -> Expr:
    """w(c) away from ties: the given one, or minus the second derivative of the Bayes risk."""
    return loss.weight if risk is None else -derivative(derivative(on_line(risk), C), C)


def flanks(ratio: Expr, peak: Expr, ctx: Context) -> list[tuple[int, Expr, Expr]]:
    """Where the ratio must rise (1) and fall (-1); one side is enough if it is symmetric about 1/2."""
    mirrored = peak == sp.S.Half and is_zero(tm.substitute(ratio, {C: 1 - C}) - ratio, ctx.between(C, 0, 1))
    return [(s, a, b) for s, a, b in ((1, ZERO, peak), (-1, peak, ONE)) if a != b and (s > 0 or not mirrored)]


@theorem(Equals, answers=KEY)
def greatest_weight(
    goal: Equals, risk: Node | None, ratio: Expr, peak: Expr, side: int, points: Point = (), unimodal: int = 0
) -> list[Goal]:
    """With two classes, 1/b is the supremum of the `ratio` c (1 - c) w(c), if B is smooth between the `points` and
    has no kink at them. The ratio tends to 1/b on one `side` of the `peak`, and is nowhere greater: directly, or if
    `unimodal`, as it rises up to the peak and falls after it. With no `risk`, the loss is proper and w is given."""
    loss, rate, goals = _claimed(goal)
    ctx = loss.ctx
    require(loss.n == 2 and ctx.explicit, "there are not two classes")
    require(side in (1, -1), "there is no such side")
    if risk is None:
        require(loss.kind == "weight" and not loss.definition.is_score_loss, "the loss is not given by a weight")
        x, goals = None, [*goals, Holds(loss, "proper")]
    else:
        x, premises = risk_term(loss, risk)
        goals += premises
    line = replace(ctx.between(C, 0, 1), generic=True)
    goals += [Sign(C * (1 - C) * weight_of(loss, x) - constant(ratio, C), "==", line), *defined(constant(peak), ctx)]
    goals += met((gap, ">" if s == side else ">=", ctx) for gap, s in ((peak, -1), (1 - peak, 1)))
    supremum = limit(ratio, C, peak, side, ctx)
    goals += _reaches(rate, supremum, loss)
    for low, high in zip((ZERO, *map(constant, points)), (*points, ONE)):
        piece = ctx.between(C, low, high)
        arc = pieces.resolve(ratio, piece)
        goals += [*defined(high, ctx), Sign(high - low, ">", ctx), *defined(ratio, piece), *smooth(arc, C, piece)]
        goals += smooth(pieces.resolve(on_line(x), piece), C, piece) if x is not None else []
        if supremum != sp.oo and x is not None and high != 1:
            left, right = (limit(derivative(on_line(x), C), C, high, s, ctx) for s in (-1, 1))
            require(not (left.is_infinite or right.is_infinite), "a slope is infinite")
            goals.append(Sign(left - right, "==", ctx))
        if supremum != sp.oo and not unimodal:
            goals.append(Sign(supremum - arc, ">=", piece))
        elif supremum != sp.oo:
            require(not points, "the weight has several pieces")
            goals += [Sign(s * derivative(arc, C), ">=", ctx.between(C, a, b)) for s, a, b in flanks(arc, peak, ctx)]
    return goals


def entropy_form(loss: Loss) -> Expr:
    """Minus the second derivative of the entropy in the direction d."""
    return loss.known(tm.total(Entry(D, EACH) ** 2 / Entry(P, EACH)))


@lru_cache(maxsize=64)
def bend_along(loss: Loss, risk: Expr, p: Point, d: Point) -> Expr:
    """The curvature of B, relative to that of the entropy, at p and in the direction d."""
    form = curvature_form(risk, P)
    form = form if loss.ctx.explicit else normal(form, loss.inside.summing_to_zero(D))
    return -tm.plug(form, {P: p, D: d}) / tm.plug(entropy_form(loss), {P: p, D: d})


@theorem(Equals, answers=KEY)
def greatest_curvature(goal: Equals, risk: Node, p: Point, d: Point) -> list[Goal]:
    """For a smooth B, the constant is b if sum_i d_i^2/p_i + b B''(p)[d, d] is never negative, and the ratio of the two
    curvatures tends to b along the curve (p, d)."""
    loss, rate, goals = _claimed(goal)
    x, premises = risk_term(loss, risk)
    x, inside = pieces.resolve(x, loss.inside), loss.inside
    goals += [*premises, *smooth(x, P, inside), *adds_up(loss, p, 1, ">"), *adds_up(loss, d, 0)]
    require(any(a.is_Rational and a != 0 for a in d[:-1]), "the direction may be zero")
    supremum = limit_at_zero(bend_along(loss, x, p, d), loss.ctx)
    goals += _reaches(rate, supremum, loss)
    if supremum == sp.oo:
        return goals
    return [*goals, Definite(supremum * entropy_form(loss) + curvature_form(x, P), inside.summing_to_zero(D))]


def slopes_at(loss: Loss, risk: Expr, p: Point, d: Point) -> list[Expr]:
    """The one-sided derivatives of B at p along d: behind p, and ahead of it."""

    def at(step: Expr) -> Expr:
        return tm.plug(risk, {P: tuple(a + step * b for a, b in zip(p, d))})

    return [limit_at_zero(side * (at(2 * side * SMALL) - at(side * SMALL)) / SMALL, loss.ctx) for side in (-1, 1)]


@theorem(Equals, answers=KEY)
def kinked_risk(goal: Equals, risk: Node, p: Point, d: Point) -> list[Goal]:
    """The constant is 0 if the Bayes risk has a kink at an interior p, along a direction d."""
    loss, rate, goals = _claimed(goal)
    x, premises = risk_term(loss, risk)
    require(len(p) == len(d) and not any(a.has(SMALL) for a in (*p, *d)), "the point and the direction do not fit")
    goals += [
        *premises,
        *adds_up(loss, p, 1, ">"),
        *adds_up(loss, d, 0),
        *([] if loss.n == 2 else also_at_ties(x, loss)),
    ]
    behind, ahead = slopes_at(loss, x, p, d)
    require(not (behind.is_infinite or ahead.is_infinite), "a slope is infinite")
    return [*goals, Sign(behind - ahead, ">", loss.ctx), Sign(rate, "==", loss.ctx)]


@rule(Definite)
def two_classes_at_a_time(goal: Definite, share: Expr, form: Expr) -> list[Goal]:
    """For d that sums to zero, a sum_i d_i^2/p_i >= Q(d) if Q is a non-negative form and Q(e_k - e_m) <= 4a for all
    k and m. By Cauchy-Schwarz the sum is at least (sum_i |d_i|)^2, and on the ball of that norm Q is greatest at a
    vertex."""
    ctx = goal.ctx
    require(D in ctx.centred and P in ctx.simplex and not goal.strict, "the direction need not sum to zero")
    require({K, M, EACH}.isdisjoint(ctx.symbols | tm.symbols(goal.form) | tm.symbols(form)), "an index is not new")
    require(all(D not in tm.symbols(x) for x, _ in ctx.facts + ctx.universal), "the direction is restricted")
    entropy = tm.total(Entry(D, EACH) ** 2 / Entry(P, EACH))
    entropy = tm.write_out(entropy, int(ctx.n)) if ctx.explicit else entropy
    require(is_zero(goal.form - constant(share) * entropy + form, ctx), "the form is another")
    pairs = [(k * ONE, m * ONE, ctx) for m in range(1, int(ctx.n) + 1) for k in range(1, m)] if ctx.explicit else []
    goals = [*defined(share, ctx), *defined(form, ctx), Definite(form, ctx)]
    for k, m, distinct in pairs or [(K, M, ctx.when(differs(K, M)))]:
        goals.append(Sign(4 * share - tm.plug(form, {D: tm.IsZero(EACH - k) - tm.IsZero(EACH - m)}), ">=", distinct))
    return goals


def shares_of(weights: Expr, centred: int) -> Expr:
    """s_i of `worst_on_an_edge`."""
    p = Entry(P, EACH)
    return p * weights / tm.total(p * weights) if centred else p


def edge_form(level: Expr, weights: Expr, centred: int) -> Expr:
    """The form of `worst_on_an_edge`."""
    p, d = Entry(P, EACH), Entry(D, EACH)
    form = tm.total((level - weights) * d**2 / p)
    return form + tm.total(weights * d) ** 2 / tm.total(p * weights) if centred else form


@rule(Definite)
def worst_on_an_edge(goal: Definite, level: Expr, weights: Expr, curve: Expr, centred: int, shape: int) -> list[Goal]:
    """Let w_i = g(s_i), for a positive and smooth g that never falls, and (1 - c) g(c) + c g(1 - c) <= a on (0, 1).
    With s = p, sum_i (a - w_i) d_i^2/p_i >= 0 for d that sums to zero. With s_i = p_i w_i/Z and Z = sum_i p_i w_i, the
    same holds once the form is `centred` by adding (sum_i w_i d_i)^2/Z. For at most one w_i exceeds a, and
    Cauchy-Schwarz bounds its term by the others. By Jensen's inequality it is enough that g(1/2) <= a, if g is concave
    (`shape` 1) or g(c)/c is (`shape` 2)."""
    ctx = goal.ctx
    require(D in ctx.centred and P in ctx.simplex and not goal.strict, "the direction need not sum to zero")
    require({C, EACH}.isdisjoint(ctx.symbols | tm.symbols(goal.form)), "a variable is not new")
    form = edge_form(constant(level), constant(weights, P, EACH), centred)
    require(is_zero(goal.form - (tm.write_out(form, int(ctx.n)) if ctx.explicit else form), ctx), "the form is another")
    ctx = replace(ctx, explicit=False)
    line = replace(ctx, simplex=frozenset(), centred=frozenset()).without(P).without(D).between(C, 0, 1)
    goals = [*defined(level, ctx), *defined(weights, ctx), *smooth(constant(curve, C), C, line)]
    goals += met([(weights, ">", ctx), (curve, ">", line), (derivative(curve, C), ">=", line)])
    goals.append(Sign(weights - tm.substitute(curve, {C: shares_of(weights, centred)}), "==", ctx))
    if not shape:
        return [*goals, Sign(level - (1 - C) * curve - C * tm.substitute(curve, {C: 1 - C}), ">=", line)]
    top = tm.substitute(curve, {C: sp.S.Half})
    return [*goals, Sign(level - top, ">=", ctx), Concave(curve if shape == 1 else curve / C, C, line)]
