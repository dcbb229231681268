"""Rules that prove a probability loss calibrated: a report in a cell T_k(c) that does not hold p is never optimal.

Vernet, Williamson and Reid, Definition 2 and Proposition 3. For classification calibration c is the centre, p is
interior, and the risk on the cell must stay a positive distance above the Bayes risk.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import permutations

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.limits import SMALL, leading, limit
from symloss.algebra.terms import EACH, ETA, ONE, Entry, P, Q
from symloss.kernel.core.goals import STRICT, Concave, Goal, Sign, defined, met, require, smooth
from symloss.kernel.losses.boundary import has_derivative
from symloss.kernel.losses.costs import CLASSES, COST, DECODED, cost_of
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.rules.calibration.premises import closed_simplex, constant, is_central
from symloss.kernel.losses.rules.properness import LINE, unfolded
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import ON_PROBABILITIES, given_by

IN_CELLS = f"{CLASSES} {COST}"


@theorem(Holds, proves=f"{IN_CELLS} {DECODED}", about=ON_PROBABILITIES)
def calibrated_if_strict(goal: Holds) -> list[Goal]:
    """A strictly proper loss is calibrated for every cost (Proposition 3), and for classification and prediction."""
    cost_of(goal)  # A given cost must fit the classes.
    return [Holds(goal.loss, "strictly_proper")]


@theorem(Holds, proves=CLASSES, about=ON_PROBABILITIES)
def strict_inside(goal: Holds, risk: Expr) -> list[Goal]:
    """A proper loss is classification calibrated if L(p, p) is strictly concave inside the simplex."""
    loss = goal.loss
    require(loss.kind != "weight", "the risk is not given by a formula")
    same = [*defined(constant(risk, P), loss.inside), Sign(loss.risk - risk, "==", loss.inside)]
    return [Holds(loss, "proper"), *same, Concave(risk, P, loss.inside, STRICT)]


def _binary(goal: Holds) -> tuple[Loss, Expr]:
    loss = goal.loss
    require(loss.n == 2 and loss.ctx.explicit, "there are not two classes")
    return loss, cost_of(goal)[0]


def slope_of(loss: Loss) -> Expr:
    """l_1 - l_2, in eta."""
    return tm.plug(loss.partial(ONE) - loss.partial(2 * ONE), LINE)


def changes_beside(loss: Loss, c: Expr) -> list[Expr]:
    """A `SMALL` step to each side of c, the change in l_1 - l_2, or the weight."""
    require(loss.kind in ("loss", "bayes_risk", "weight"), "the loss is built from pairs")
    if loss.kind == "weight":
        return [tm.substitute(loss.weight, {C: c + side * SMALL}) for side in (-1, 1)]
    slope = slope_of(loss)
    if loss.kind == "loss":
        at = tm.substitute(slope, {ETA: c})
    else:
        at = sp.Add(*(limit(slope, ETA, c, side, loss.ctx) for side in (-1, 1))) / 2
    require(not at.has(sp.oo, -sp.oo, sp.nan, tm.UNDEFINED), "the loss is not finite at the threshold")
    return [tm.substitute(slope, {ETA: c + side * SMALL}) - at for side in (-1, 1)]


@theorem(Holds, answers=IN_CELLS, about=ON_PROBABILITIES)
def changes_at_threshold(goal: Holds) -> list[Goal]:
    """A proper binary loss is calibrated at c if and only if l_1 - l_2 leaves its value at c at once on both sides,
    that is, if the weight has mass in every interval that ends at c."""
    loss, c = _binary(goal)
    require(goal.truth in (0, 1), "the verdict is conditional")
    left, right = (leading(x, loss.ctx).coefficient for x in changes_beside(loss, c))
    return [Holds(loss, "proper"), Sign(left * right, "!=" if goal.truth else "==", loss.ctx)]


@theorem(Holds, proves=IN_CELLS, about=ON_PROBABILITIES)
def optimal_threshold(goal: Holds) -> list[Goal]:
    """A smooth binary loss whose boundary values are its limits is calibrated at c if L(c, q) falls for q < c and
    rises for q > c, and l_1 - l_2 never rises and has a negative derivative at c."""
    loss, c = _binary(goal)
    ctx = loss.ctx.between(ETA, 0, 1)
    partials = [tm.plug(unfolded(loss.partial(y), loss.inside), LINE) for y in loss.classes]
    first, second = (derivative(x, ETA) for x in partials)
    return [
        *has_derivative(loss),
        *(g for x in partials for g in smooth(x, ETA, ctx)),
        Sign(tm.substitute(second - first, {ETA: c}), ">", loss.ctx),
        Sign(-c * first - (1 - c) * second, ">=", loss.ctx.between(ETA, 0, c)),
        Sign(c * first + (1 - c) * second, ">=", loss.ctx.between(ETA, c, 1)),
        Sign(second - first, ">=", ctx),
    ]


@theorem(Holds, proves=CLASSES, about=given_by("pairwise_bayes_risk", "pairwise_loss"))
def calibrated_pairs(goal: Holds) -> list[Goal]:
    """A pairwise construction is classification calibrated if its binary inputs are proper and so calibrated."""
    inputs = dict.fromkeys(goal.loss.pairs.values())
    return [g for binary in inputs for g in (Holds(binary, "proper"), replace(goal, loss=binary))]


def largest(loss: Loss) -> Expr:
    """max_i p_i."""
    return loss.known(tm.ClassMax.of(EACH, Entry(P, EACH)))


@theorem(Holds, proves=IN_CELLS, about=given_by("bayes_risk"))
def zero_one_part(goal: Holds, rate: Expr, rest: Expr) -> list[Goal]:
    """The loss of a Bayes risk R(p) - a max_i p_i, with a > 0 and R smooth and concave, is calibrated at the centre:
    at a tie the supergradient is a mean in which every active class has a share."""
    loss = goal.loss
    require(is_central(goal), "c is not the centre")
    require(not pieces.may_jump(loss.risk, P), "the pieces are not those of a maximum")
    return [
        Holds(loss, "proper"),
        *defined(constant(rate), loss.ctx),
        *smooth(constant(rest, P), P, loss.inside),
        Sign(loss.risk + rate * largest(loss) - rest, "==", loss.inside),
        Sign(rate, ">", loss.ctx),
        Concave(rest, P, loss.inside),
    ]


@theorem(Holds, proves=IN_CELLS, about=given_by("loss"))
def wrong_class_costs(goal: Holds, rate: Expr, power: int) -> list[Goal]:
    """A loss with a value on the whole closed simplex is calibrated at the centre if, whenever q ranks k first and p
    ranks j first, L(p, q) - L(p, e_j) >= rate (p_j - p_k)^power, for a positive rate."""
    loss = goal.loss
    require(loss.ctx.explicit, "the partial losses are not listed")
    require(is_central(goal), "c is not the centre")
    require(rate.is_Rational and rate > 0 and power in (1, 2), "the bound is not positive")
    p, q = closed_simplex(loss, P), closed_simplex(loss, Q)
    reports = loss.ctx.assume(*((x, ">=") for x in q))
    read = [loss.given(y, reports, {P: q}) for y in loss.classes]
    goals = met(need for _, needs in read for need in needs)
    for j, k in permutations(range(len(p)), 2):
        leads = [*(p[j] - x for x in p), *(q[k] - x for x in q), *p]
        ctx = reports.assume(*((x, ">=") for x in leads if x != 0), (p[j] - p[k], ">"))
        sure = [tm.plug(x, {Q: loss.vertex(loss.classes[j])}) for x, _ in read]
        excess = sp.Add(*(weight * (x - at_vertex) for weight, (x, _), at_vertex in zip(p, read, sure)))
        goals.append(Sign(excess - rate * (p[j] - p[k]) ** power, ">=", ctx))
    return goals
