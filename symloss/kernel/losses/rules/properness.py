"""Rules that prove a probability loss proper, strictly proper, fair or convex, or its Bayes risk concave.

Vernet, Williamson and Reid, Corollary 10, Proposition 11 and Lemmas 20 and 21.
"""

from __future__ import annotations

from dataclasses import replace
from math import inf

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.calculus import along, derivative
from symloss.algebra.context import Context
from symloss.algebra.limits import limit
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.sums import split
from symloss.algebra.terms import EACH, ETA, ONE, ZERO, D, Entry, P, Q
from symloss.kernel.core.goals import STRICT_ON_FACES, Concave, Goal, Sign, defined, met, require, smooth
from symloss.kernel.losses.boundary import ends_are_limits, has_derivative, is_unbounded
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import FROM_PAIRS, WITH_FORMULAS, given_by
from symloss.syntax.tree import Formula

TWO = sp.Integer(2)
LINE = {P: (ETA, 1 - ETA)}


def _bounded_below(loss: Loss, risk: Expr) -> list[Goal]:
    """A concave risk is bounded below if it is so towards each vertex."""
    if bounds(risk, loss.inside).low != -inf:
        return []
    limits = [loss.radial(risk, loss.vertex(y), loss.ctx) for y in loss.classes]
    require(not any(value.is_infinite for value in limits), "the risk is infinite at a vertex")
    return [g for value in limits for g in defined(value, loss.ctx)]


@theorem(Holds, proves="concave", about=given_by("bayes_risk"))
def concave_inside(goal: Holds) -> list[Goal]:
    """A risk that is concave inside the simplex, and whose boundary values are its limits, is concave."""
    loss = goal.loss
    return [*met(loss.needs), *ends_are_limits(loss), Concave(loss.risk, P, loss.inside)]


@theorem(Holds, proves="proper", about=given_by("bayes_risk"))
def supergradient(goal: Holds) -> list[Goal]:
    """The loss made from the supergradients of a concave risk that is bounded below is proper (Proposition 11)."""
    loss = goal.loss
    return [*ends_are_limits(loss), *_bounded_below(loss, loss.risk), replace(goal, key="concave")]


def stationarity(loss: Loss, direction: tm.Vector) -> Expr:
    """The derivative of q -> L(p, q) at q = p."""
    return loss.total(lambda y: Entry(P, y) * along(unfolded(loss.partial(y), loss.inside), P, direction))


def unfolded(x: Expr, ctx: Context) -> Expr:
    """The term without the kinks that are none, such as that of |p_i - [i = y]| inside the simplex."""
    x = pieces.resolve(x, ctx)
    return split(x, ctx) if pieces.varies_in_pieces(x, P) else x


def smooth_partials(loss: Loss) -> list[Goal]:
    partials = (unfolded(loss.partial(y), loss.inside) for y in loss.classes)
    return [*met(loss.needs), *(g for x in partials for g in smooth(x, P, loss.inside))]


def has_limits_at_the_boundary(loss: Loss) -> list[Goal]:
    """Goals under which a loss that is proper inside the simplex is so on the whole of it."""
    return [*smooth_partials(loss), *has_derivative(loss), *_bounded_below(loss, normal(loss.risk, loss.inside))]


@theorem(Holds, proves="proper", about=given_by("loss"))
def stationary(goal: Holds, risk: Expr) -> list[Goal]:
    """A smooth loss whose boundary values are its limits is proper if L(p, q) is stationary at q = p, and L(p, p) is
    concave and bounded below (Corollary 10)."""
    loss = goal.loss
    inside = loss.inside
    return [
        *smooth_partials(loss),
        *ends_are_limits(loss),
        *defined(risk, inside),
        *_bounded_below(loss, risk),
        Sign(stationarity(loss, Entry(D, EACH)), "==", inside.summing_to_zero(D)),
        Sign(loss.risk - risk, "==", inside),
        Concave(risk, P, inside),
    ]


@theorem(Holds, proves="proper", about=given_by("loss"))
def binary_pieces(goal: Holds, points: tuple[Expr, ...]) -> list[Goal]:
    """A binary loss is proper if L(eta, eta) is concave with the supergradient l_1 - l_2 at every eta, the `points`
    between its smooth pieces included, and reporting 0 or 1 costs the limit on its own class and no less on the
    other."""
    loss = goal.loss
    require(loss.n == 2 and loss.ctx.explicit, "there are not two classes")
    require(all(tm.symbols(x).isdisjoint((P, ETA)) for x in points), "a point is not a constant")
    ctx, partials = loss.ctx, [tm.plug(loss.partial(y), LINE) for y in loss.classes]
    risk, slope = ETA * partials[0] + (1 - ETA) * partials[1], partials[0] - partials[1]
    goals = met(loss.needs)
    for low, high in zip((ZERO, *points), (*points, ONE)):
        piece = ctx.between(ETA, low, high)
        arcs = [pieces.resolve(x, piece) for x in partials]
        goals += [*defined(high, ctx), Sign(high - low, ">", ctx), *(g for x in arcs for g in smooth(x, ETA, piece))]
        goals.append(Sign(ETA * derivative(arcs[0], ETA) + (1 - ETA) * derivative(arcs[1], ETA), "==", piece))
    for point, side in ((point, side) for point in points for side in (-1, 1)):
        beside = limit(slope, ETA, point, side, ctx)
        require(not beside.is_infinite, "the loss is infinite inside the simplex")
        goals.append(Sign(side * (tm.substitute(slope, {ETA: point}) - beside), ">=", ctx))
    for k, y in ((k, y) for k in loss.classes for y in loss.classes):
        value, approach = loss.given_at(y, loss.vertex(k), ctx), loss.radial(loss.partial(y), loss.vertex(k), ctx)
        if not (k != y and value == sp.oo):
            require(not value.is_infinite and not approach.is_infinite, "the loss is infinite on its own class")
            goals.append(Sign(value - approach, "==" if k == y else ">=", ctx))
    return [*goals, Concave(risk, ETA, ctx.between(ETA, 0, 1))]


@theorem(Holds, proves="proper", about=given_by("loss"))
def by_definition(goal: Holds) -> list[Goal]:
    """A loss with a value on the whole closed simplex is proper if L(p, q) - L(p, p) >= 0 there."""
    loss = goal.loss
    require(loss.ctx.explicit, "the classes are not listed")
    heads = {x: [Entry(x, k) for k in loss.classes[:-1]] for x in (P, Q)}
    points = {x: (*head, 1 - sp.Add(*head)) for x, head in heads.items()}
    ctx = loss.ctx.assume(*((entry, ">=") for point in points.values() for entry in point))
    read = {x: [loss.given(y, ctx, {P: points[x]}) for y in loss.classes] for x in (P, Q)}
    regret = sp.Add(*(weight * (b[0] - a[0]) for weight, a, b in zip(points[P], read[P], read[Q])))
    return [*met(need for _, needs in read[P] for need in needs), Sign(regret, ">=", ctx)]


@theorem(Holds, proves="strictly_proper", about=given_by("loss", "bayes_risk"))
def strictly_concave(goal: Holds, risk: Expr) -> list[Goal]:
    """A proper loss is strictly proper if its Bayes risk is strictly concave on the closed simplex."""
    loss = goal.loss
    require(loss.is_continuous or loss.n == 2, "the Bayes risk may jump at the boundary")
    return [
        *defined(risk, loss.inside),
        *_bounded_below(loss, risk),
        replace(goal, key="proper"),
        Sign(loss.risk - risk, "==", loss.inside),
        Concave(risk, P, loss.inside, STRICT_ON_FACES),
    ]


@theorem(Holds, proves="fair proper strictly_proper", about=given_by("weight"))
def weight_sign(goal: Holds, partial_losses: Formula) -> list[Goal]:
    """If its integrals converge, the loss with weight w is fair; proper if w >= 0, and strictly so if w > 0."""
    loss = goal.loss
    sign = Sign(loss.weight, ">=" if goal.key == "proper" else ">", loss.ctx.between(C, 0, 1))
    return [*met(loss.needs), Equals(loss, "partial_loss", partial_losses), *([sign] if goal.key != "fair" else [])]


@theorem(Holds, proves="concave proper strictly_proper", about=FROM_PAIRS)
def pairwise(goal: Holds) -> list[Goal]:
    """A pairwise construction is concave, proper or strictly proper if all its binary inputs are (Lemmas 20 and 21)."""
    loss = goal.loss
    inputs = list(dict.fromkeys(loss.pairs.values()))
    is_strict = goal.key == "strictly_proper" and loss.kind == "pairwise_loss"
    require(not is_strict or not any(map(is_unbounded, inputs)), "a binary risk is infinite at an end")
    risks = (g for binary in inputs if binary.kind == "bayes_risk" for g in _bounded_below(binary, binary.risk))
    return [*risks, *(replace(goal, loss=binary) for binary in inputs)]


def at_own_vertex(loss: Loss, y: Expr) -> Expr:
    """l_y(e_y). For a loss made from a Bayes risk that is continuous there, it is the risk at e_y."""
    if loss.kind in ("loss", "bayes_risk"):
        value = loss.given_at(y, loss.vertex(y), loss.ctx)
        if loss.kind == "bayes_risk" and not loss.is_continuous:
            require(value == loss.radial(loss.risk, loss.vertex(y), loss.ctx), "the risk may jump at a vertex")
        if loss.kind == "bayes_risk" and value.is_infinite:
            require(not pieces.varies_in_pieces(loss.risk, P), "the risk is infinite at a vertex")
            return loss.radial(loss.partial(y), loss.vertex(y), loss.ctx)
        return value
    if loss.ctx.explicit:
        others = (j for j in loss.classes if j != y)
        terms = [at_own_vertex(loss.pair(*sorted((y, j))), ONE if y < j else TWO) for j in others]
    else:
        terms = [(loss.n - y) * at_own_vertex(loss.pair(y, y), ONE), (y - 1) * at_own_vertex(loss.pair(y, y), TWO)]
    require(not any(term.has(sp.oo, -sp.oo) for term in terms), "a binary input is infinite on its own class")
    return sp.Add(*terms)


@theorem(Holds, proves="fair", about=WITH_FORMULAS)
def vertex_values(goal: Holds) -> list[Goal]:
    """A loss is fair if l_y(e_y) = 0 for every class."""
    loss = goal.loss
    values = [at_own_vertex(loss, y) for y in loss.classes]
    require(not any(value.is_infinite for value in values), "the loss is infinite on its own class")
    return [*met(loss.needs), *(Sign(value, "==", loss.ctx) for value in dict.fromkeys(values))]


@theorem(Holds, proves="convex", about=WITH_FORMULAS)
def convex_inside(goal: Holds) -> list[Goal]:
    """A loss whose boundary values are its limits is convex if each partial loss is convex inside the simplex."""
    loss = goal.loss
    return [*has_derivative(loss), *(Concave(-loss.partial(y), P, loss.inside) for y in loss.classes)]


@theorem(Holds, proves="convex", about=WITH_FORMULAS)
def convex_by_symmetry(goal: Holds) -> list[Goal]:
    """With two classes it is enough that l_1 is convex, if l_2 is l_1 with the two entries exchanged."""
    loss = goal.loss
    require(loss.n == 2 and loss.ctx.explicit, "there are not two classes")
    *goals, _ = convex_inside(goal)
    mirrored = tm.plug(loss.partial(ONE), {P: (Entry(P, 2), Entry(P, 1))})
    require(is_zero(loss.partial(TWO) - mirrored, loss.inside), "the loss is not symmetric")
    return goals
