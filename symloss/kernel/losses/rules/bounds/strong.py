"""Strong properness (Agarwal 2014): the largest m with regret(p, q) >= m/2 times the squared 1-distance.

The regret is the Bregman divergence of the Bayes risk B. By Taylor's formula, m is the infimum of -B''(p)[d, d] over
interior p and over d that sum to zero and have 1-norm 1.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.limits import limit, limit_at_zero
from symloss.algebra.normal import normal
from symloss.algebra.terms import EACH, ONE, ZERO, D, P, T
from symloss.kernel.core.goals import Goal, Sign, defined, met, require, smooth
from symloss.kernel.core.rules.concavity import curvature_form
from symloss.kernel.losses.costs import Point
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.rules.bounds.general import claimed
from symloss.kernel.losses.rules.bounds.multiclass import Entropy
from symloss.kernel.losses.rules.calibration.mixability import flanks, on_line, weight_of
from symloss.kernel.losses.rules.calibration.premises import adds_up, constant, risk_term
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import BY_CLASS, ON_PROBABILITIES
from symloss.syntax.tree import Formula, Node

KEY = "strong_properness"
SIZE = sp.Symbol("j")
"""The number of classes whose probabilities rise."""


def _is_constant(goal: Equals, true: Expr, proper_loss: Formula | None) -> list[Goal]:
    """Goals under which the formula is this number, and the regret is that of a proper loss: the loss itself, or for
    scores the `proper_loss` behind it."""
    loss = goal.loss
    require(goal.where is None, "the constant has a condition")
    x, goals = claimed(goal, loss.ctx)
    goals += [*defined(true, loss.ctx), Sign(constant(x) - true, "==", loss.ctx)]
    if not loss.definition.is_score_loss:
        return [*goals, Holds(loss, "proper")]
    require(proper_loss is not None, "the proper loss behind the scores is not given")
    return [*goals, Equals(loss, "partial_loss", proper_loss or ())]


def _between(loss: Loss, points: Point) -> list[Context]:
    return [loss.ctx.between(C, low, high) for low, high in pairwise((ZERO, *map(constant, points), ONE))]


def _infimum(
    loss: Loss, weight: Expr, place: Expr, side: int, unimodal: int, points: Point = ()
) -> tuple[Expr, list[Goal]]:
    """The limit of a weight, which is not negative, on one side of a place; and goals under which it is its infimum."""
    ctx, line = loss.ctx, loss.ctx.between(C, 0, 1)
    require(side in (1, -1), "there is no such side")
    goals = defined(constant(place), ctx)
    goals += met((gap, ">" if s == side else ">=", ctx) for gap, s in ((place, -1), (1 - place, 1)))
    least = limit(constant(weight, C), C, place, side, ctx)
    require(not least.is_infinite, "the weight is not least there")
    if least == 0:  # A limit says nothing where the weight has no value.
        return least, [*goals, *defined(weight, replace(line, generic=True))]
    if points:
        arcs = [(pieces.resolve(weight, piece), piece) for piece in _between(loss, points)]
        goals += [g for arc, piece in arcs for g in (*defined(weight, piece), *smooth(arc, C, piece))]
        return least, [*goals, *(Sign(arc - least, ">=", piece) for arc, piece in arcs)]
    goals += smooth(weight, C, line)
    if not unimodal:
        return least, [*goals, Sign(weight - least, ">=", line)]
    slope = derivative(weight, C)
    return least, [*goals, *(Sign(-s * slope, ">=", ctx.between(C, a, b)) for s, a, b in flanks(weight, place, ctx))]


@theorem(Equals, answers=KEY, about=BY_CLASS)
def least_weight(
    goal: Equals,
    risk: Node | None,
    weight: Expr,
    place: Expr,
    side: int,
    unimodal: int,
    proper_loss: Formula | None,
    points: Point = (),
) -> list[Goal]:
    """With two classes, m is a quarter of the infimum of the weight -B''. The weight tends to it on one `side` of the
    `place`. Unless it is zero, B is smooth between the `points` and the weight is nowhere smaller: directly, or if
    `unimodal`, as it falls up to that place and rises after it. A kink at one of the points only adds to the regret, as
    B is concave. With no `risk`, the weight is given."""
    loss = goal.loss
    require(loss.n == 2 and loss.ctx.explicit, "there are not two classes")
    require(risk is not None or loss.kind == "weight" and not loss.definition.is_score_loss, "no weight is given")
    x, goals = (None, []) if risk is None else risk_term(loss, risk)
    least, bounded = _infimum(loss, weight, place, side, unimodal, points)
    for point, following in pairwise((*points, ONE)):
        goals += [*defined(point, loss.ctx), *met((gap, ">", loss.ctx) for gap in (point, following - point))]
    for piece in _between(loss, points):
        if x is not None and least != 0:
            goals += smooth(pieces.resolve(on_line(x), piece), C, piece)
        goals += met([(weight_of(loss, x) - weight, "==", piece)])
    return [*goals, *_is_constant(goal, least / 4, proper_loss), *bounded]


def _curvature(loss: Loss, risk: Node, outer: Expr, summand: Expr) -> tuple[Expr, list[Goal]]:
    """w(t), if -B'' is the diagonal matrix of the w(p_i)."""
    entropy = Entropy(loss, outer, summand, 0)
    require(entropy.is_sum, "the Bayes risk is not a sum")
    return entropy.g(order=1) * entropy.h(order=2), entropy.goals(risk)


def on_an_edge(curvature: Expr) -> Expr:
    return tm.substitute(curvature, {T: C}) + tm.substitute(curvature, {T: 1 - C})


@theorem(Equals, answers=KEY, about=BY_CLASS)
def flattest_on_an_edge(
    goal: Equals,
    risk: Node,
    outer: Expr,
    summand: Expr,
    place: Expr,
    side: int,
    unimodal: int,
    proper_loss: Formula | None,
) -> list[Goal]:
    """Let -B'' be diagonal with entries w(p_i) > 0, and let t w(t) never rise. Then m is a quarter of the infimum of
    w(c) + w(1 - c), found as in `least_weight`. For by Cauchy-Schwarz the rising classes count as one with the sum of
    their 1/w(p_i), which is at most 1/w of their mass; and so do the falling ones."""
    loss = goal.loss
    curvature, goals = _curvature(loss, risk, outer, summand)
    least, bounded = _infimum(loss, on_an_edge(curvature), place, side, unimodal)
    falls = Sign(-derivative(T * curvature, T), ">=", loss.ctx.between(T, 0, 1))
    return [*goals, *_is_constant(goal, least / 4, proper_loss), falls, *bounded]


def of_two_groups(n: Expr, power: Expr) -> Expr:
    """The least of a^(-g) j^(g - 1) + (1 - a)^(-g) (n - j)^(g - 1) over a, for the power g."""
    exponent = (power - 1) / (power + 1)
    return (SIZE**exponent + (n - SIZE) ** exponent) ** (power + 1)


def over_sizes(loss: Loss, body: Expr) -> Expr:
    """The least value for 0 < j < n. That of `of_two_groups` is at the most even split, as j^e is convex."""
    if loss.n.is_Integer:
        return tm.substitute(body, {SIZE: loss.n // 2})
    return tm.ClassMin.of(EACH, tm.substitute(body, {SIZE: EACH}), tm.IsPositive(loss.n - EACH))


@theorem(Equals, answers=KEY, about=BY_CLASS)
def two_level_groups(
    goal: Equals,
    risk: Node,
    outer: Expr,
    summand: Expr,
    power: Expr,
    scale: Expr,
    body: Expr,
    proper_loss: Formula | None,
) -> list[Goal]:
    """Let -B'' be diagonal with entries k p_i^(-g), where 0 <= g <= 1. Then m is k/4 times the least over 0 < j < n of
    (j^e + (n - j)^e)^(g + 1), with e = (g - 1)/(g + 1); this is `scale` times the least `body`.

    By Cauchy-Schwarz and the concavity of t^g, the j rising classes are best level, and so are the others. Hölder's
    inequality then splits the mass."""
    loss, ctx = goal.loss, goal.loss.ctx
    curvature, goals = _curvature(loss, risk, outer, summand)
    factor, sizes = tm.substitute(curvature, {T: ONE}), ctx.between(SIZE, 0, loss.n)
    goals += [*defined(factor, ctx), *defined(constant(power), ctx), *defined(constant(body, SIZE), sizes)]
    goals += met([(power, ">=", ctx), (1 - power, ">=", ctx), (constant(scale), ">", ctx)])
    goals.append(Sign(curvature - factor * T**-power, "==", ctx.between(T, 0, 1)))
    goals.append(Sign(scale * body - factor / 4 * of_two_groups(loss.n, power), "==", sizes))
    return [*goals, *_is_constant(goal, scale * over_sizes(loss, body), proper_loss)]


def curvature_along(loss: Loss, risk: Expr, p: Point, d: Point) -> Expr:
    form = curvature_form(pieces.resolve(risk, loss.inside), P)
    form = form if loss.ctx.explicit else normal(form, loss.inside.summing_to_zero(D))
    return -tm.plug(form, {P: p, D: d})


@theorem(Equals, answers=KEY, about=BY_CLASS)
def flat_somewhere(goal: Equals, risk: Node, p: Point, d: Point, proper_loss: Formula | None) -> list[Goal]:
    """The constant is zero if a smooth B has a curvature that tends to zero along a curve p, in a fixed direction d."""
    loss = goal.loss
    x, goals = risk_term(loss, risk)
    require(all(a.is_Rational for a in d) and d[0] != 0, "the direction may vanish")
    goals += [*smooth(pieces.resolve(x, loss.inside), P, loss.inside), *adds_up(loss, p, 1, ">"), *adds_up(loss, d, 0)]
    least = limit_at_zero(curvature_along(loss, x, p, d), loss.ctx)
    require(least == 0, "the curvature does not vanish there")
    return [*goals, *_is_constant(goal, ZERO, proper_loss)]


@theorem(Equals, answers=KEY, about=ON_PROBABILITIES)
def not_even_strictly(goal: Equals) -> list[Goal]:
    """The constant is zero for a proper loss that is not strictly proper."""
    return [*_is_constant(goal, ZERO, None), Holds(goal.loss, "strictly_proper", ZERO)]
