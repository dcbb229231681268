"""The prediction map of a regularizer: the p that maximises p.v - Omega(p), which is the gradient of Omega*.

Let Omega be a sum of h_y(p_y) with increasing slopes. Then p is the only maximiser if, for one threshold tau,
h_y'(p_y) = v_y - tau wherever p_y > 0, and h_y'(0) >= v_y - tau elsewhere.
"""

from __future__ import annotations

from itertools import combinations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.terms import EACH, ONE, Entry, K, P, T, V, Vector, Y
from symloss.kernel.core.goals import Goal, Sign, defined, met, require, smooth
from symloss.kernel.losses.goals import Describes, Equals
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import predictions
from symloss.kernel.losses.regularizer import Regular, regularizer_of
from symloss.kernel.losses.rules.fenchel.duality import has_gradient
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import listed, only
from symloss.record.families import FENCHEL_YOUNG

MOST_LISTED = 4
_RESULTS = "inverse_link gradient"
_DESCRIBED = f"{_RESULTS} prediction_map"


def _has_slopes(loss: Loss, a: Vector, shape: Expr, b: Vector, side: int = 1) -> list[Goal]:
    """Goals under which h_y'(t) = a_y shape(t) + b_y, up to a constant, where each a_y has this sign."""
    space, line = predictions(loss), loss.ctx.between(T, 0, 1)
    space.check(a)
    space.check(b)
    gaps = space.vector(lambda y: regularizer_of(loss).slope(y) - tm.entry(a, y) * shape - tm.entry(b, y))
    shift = tm.substitute(tm.entry(gaps, ONE), {T: sp.S.Half})
    return [
        *has_gradient(loss),
        *space.has_value(a, loss.ctx),
        *space.has_value(b, loss.ctx),
        *space.each(a, ">" if side > 0 else "<", loss.ctx),
        *(Sign(tm.entry(gaps, y) - shift, "==", line) for y in loss.classes),
    ]


def _is_map(goal: Equals, p: Vector) -> list[Goal]:
    """Goals under which the result is this map, or the gradient p - e_y of the loss."""
    require(goal.where is None, "the map has a condition")
    loss, goals = goal.loss, list[Goal]()
    for y in loss.classes:
        for k in (y,) if goal.key == "inverse_link" else loss.classes if loss.ctx.explicit else (K,):
            claimed, needs = loss.read(goal.formula, y, loss.ctx, numbers={K: k} if goal.key == "gradient" else {})
            true = tm.entry(p, k) - (tm.IsZero(k - y) if goal.key == "gradient" else 0)
            if claimed != true:  # The rule's own formula has a value.
                goals += [*met(needs), Sign(claimed - true, "==", loss.ctx)]
    return [*goals, Regular(loss)]


def softmax(loss: Loss, a: Vector, b: Vector) -> Vector:
    space = predictions(loss)
    weights = space.vector(lambda k: sp.exp((Entry(V, k) - tm.entry(b, k)) / tm.entry(a, k)))
    return space.vector(lambda k: tm.entry(weights, k) / space.sum(weights))


@theorem(Equals, answers=_RESULTS, about=FENCHEL_YOUNG)
def entropic_map(goal: Equals, a: Vector, b: Vector) -> list[Goal]:
    """If h_y'(t) = a log t + b_y with a > 0, the prediction map is the softmax of (v - b)/a."""
    require(len(set(listed(a))) == 1 and EACH not in tm.symbols(listed(a)[0]), "the factor depends on the class")
    return [*_has_slopes(goal.loss, a, sp.log(T), b), *_is_map(goal, softmax(goal.loss, a, b))]


def threshold(loss: Loss, a: Vector, b: Vector) -> Expr:
    """The largest, over non-empty sets of classes, of the tau at which their (v_j - b_j - tau)/a_j sum to 1. A set of
    the classes with the highest v_j - b_j attains it."""

    def score(j: Expr) -> Expr:
        return Entry(V, j) - tm.entry(b, j)

    if loss.ctx.explicit:
        require(loss.n <= MOST_LISTED, "there are too many sets of classes")
        sets = (x for size in loss.classes for x in combinations(loss.classes, int(size)))
        sums = ([sp.Add(*(top(j) / tm.entry(a, j) for j in x)) for top in (score, lambda _: ONE)] for x in sets)
        return tm.Greatest(*((total - 1) / count for total, count in sums))
    i, j = tm.Index("i"), tm.Index("j")
    total, count = (tm.ClassSum.of(j, x / tm.entry(a, j), tm.IsNonnegative(score(j) - score(i))) for x in (score(j), 1))
    return tm.ClassMax.of(i, (total - 1) / count)


def sparsemax(loss: Loss, a: Vector, b: Vector) -> Vector:
    tau = threshold(loss, a, b)
    return predictions(loss).vector(lambda k: tm.Greatest(0, Entry(V, k) - tm.entry(b, k) - tau) / tm.entry(a, k))


@theorem(Equals, answers=_RESULTS, about=FENCHEL_YOUNG)
def quadratic_map(goal: Equals, a: Vector, b: Vector) -> list[Goal]:
    """If h_y'(t) = a_y t + b_y with a_y > 0, the prediction map is max(v_y - b_y - tau, 0)/a_y. That these sum to 1
    says that the largest sum of the (v_j - b_j - tau)/a_j over a set of classes is 1, which gives tau."""
    return [*_has_slopes(goal.loss, a, T, b), *_is_map(goal, sparsemax(goal.loss, a, b))]


def _clause(goal: Describes, name: str, variable: sp.Symbol) -> Vector:
    require(goal.clause == name, "the rule proves another clause")
    return predictions(goal.loss).read(goal.formula, goal.loss.inside, variable)[0]


@theorem(Describes, answers=_DESCRIBED, about=FENCHEL_YOUNG)
def rising_slopes(goal: Describes) -> list[Goal]:
    """The clause `slopes` gives the h_y'(p_y), which increase strictly. Then the prediction map is the one point of the
    simplex that has a threshold, and the gradient of l_y is that point less e_y."""
    loss, claimed, line = goal.loss, _clause(goal, "slopes", P), goal.loss.ctx.between(T, 0, 1)
    goals = has_gradient(loss)
    for y in loss.classes:
        slope, stated = regularizer_of(loss).slope(y), tm.substitute(tm.entry(claimed, y), {Entry(P, y): T})
        only(stated, T, Y)
        goals += [*defined(stated, line), *smooth(slope, T, line), Sign(stated - slope, "==", line)]
        goals.append(Sign(derivative(slope, T), ">", line))
    return [*goals, Regular(loss)]


def inverted(a: Expr, power: Expr, b: Expr, u: Expr) -> Expr:
    """The t at which a t^power + b is u, or 0 if there is none. The power 0 stands for the logarithm."""
    return sp.exp((u - b) / a) if power == 0 else tm.Greatest(0, (u - b) / a) ** (1 / power)


@theorem(Describes, answers=_DESCRIBED, about=FENCHEL_YOUNG)
def inverted_slopes(goal: Describes, a: Vector, power: Expr, b: Vector, side: int) -> list[Goal]:
    """The clause `inverse` gives the r_y(v_y) for which the prediction map is r_y(v_y - tau), with the one tau at which
    these have values and sum to 1. They invert slopes a_y t^power + b_y, where a_y and the power have one sign."""
    loss, claimed = goal.loss, _clause(goal, "inverse", V)
    only(power)
    require(side in (1, -1) and (power != 0 or side == 1), "the slopes do not increase")
    goals = _has_slopes(loss, a, sp.log(T) if power == 0 else T**power, b, side)
    if power != 0:
        goals += [*defined(power, loss.ctx), Sign(side * power, ">", loss.ctx)]
    for y in loss.classes:
        true = inverted(tm.entry(a, y), power, tm.entry(b, y), Entry(V, y))
        if (stated := tm.entry(claimed, y)) != true:
            reached = loss.ctx if side > 0 else loss.ctx.assume((tm.entry(b, y) - Entry(V, y), ">"))
            goals += [*defined(stated, reached), Sign(stated - true, "==", loss.ctx)]
    return [*goals, Regular(loss)]
