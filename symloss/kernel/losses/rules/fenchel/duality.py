"""What Fenchel's inequality says of the loss of a regularizer (Blondel, Martins and Niculae 2020).

The risk of v exceeds sum p_y Omega(e_y) - Omega(p) by Omega*(v) + Omega(p) - p.v, which is never negative, and is zero
exactly when v is a subgradient of Omega at p.
"""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.normal import is_zero
from symloss.algebra.pieces import is_class, resolve
from symloss.algebra.terms import ONE, Entry, K, P, V
from symloss.kernel.core.goals import STRICT, Concave, Goal, Sign, defined, met, require
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import Converges, Optima, Optimal, names_no_class, predictions
from symloss.kernel.losses.regularizer import Regular, regularizer_of
from symloss.kernel.losses.rules.representation import claims
from symloss.kernel.losses.rules.vector.consistency import KEY, KeepsOrder
from symloss.kernel.losses.smoothness import differentiable
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import listed
from symloss.kernel.losses.witnesses import witnessed
from symloss.record.families import FENCHEL_YOUNG
from symloss.syntax.tree import Formula


def strictly_convex(loss: Loss) -> Concave:
    """That Omega is so inside the simplex."""
    return Concave(-regularizer_of(loss).term, P, loss.inside, STRICT)


def has_gradient(loss: Loss) -> list[Goal]:
    return differentiable(regularizer_of(loss).term, P, loss.inside)


def treats_classes_alike(loss: Loss) -> bool:
    """True only if no permutation of p changes Omega."""
    omega = regularizer_of(loss).term
    if not loss.ctx.explicit:
        return names_no_class(tm.plug(omega, {P: Entry(V, tm.EACH)}))
    p = tuple(Entry(P, k) for k in loss.classes)
    return all(is_zero(tm.plug(omega, {P: x}) - omega, loss.inside) for x in ((p[1], p[0], *p[2:]), (*p[1:], p[0])))


@theorem(Regular, about=FENCHEL_YOUNG)
def convex_regularizer(goal: Regular) -> list[Goal]:
    """A function that is convex inside the simplex and has finite limits at the vertices is bounded, and so extends
    continuously to the closed simplex (Gale, Klee and Rockafellar 1968)."""
    loss, omega = goal.loss, regularizer_of(goal.loss)
    require(omega.written.is_continuous, "the regularizer may jump")
    values = [g for y in loss.classes for g in defined(omega.at_vertex(y), loss.ctx)]
    return [*met(omega.written.needs), *values, Concave(-omega.term, P, loss.inside)]


@theorem(Equals, answers="bayes_risk", about=FENCHEL_YOUNG)
def fenchel_risk(goal: Equals) -> list[Goal]:
    """The Bayes risk of a Fenchel-Young loss is the sum of p_y Omega(e_y), less Omega(p)."""
    return [*claims(goal, "bayes_risk", {ONE: regularizer_of(goal.loss).bayes_risk}), Regular(goal.loss)]


@theorem(Equals, answers="link partial_loss", about=FENCHEL_YOUNG)
def fenchel_optimum(goal: Equals) -> list[Goal]:
    """Away from kinks, the gradient of Omega at p is an optimal score vector; the proper loss is the loss there."""
    omega = regularizer_of(goal.loss)
    true = {y: omega.link(y) if goal.key == "link" else omega.proper_loss(y) for y in goal.loss.classes}
    return [*claims(goal, "partial_loss", true), Regular(goal.loss)]


def gap_to_gradient(goal: Optimal, k: Expr) -> Expr:
    return tm.entry(goal.v, k) - tm.plug(tm.entry(regularizer_of(goal.loss).gradient, k), {P: goal.p})


@theorem(Optimal, about=FENCHEL_YOUNG)
def gradient_is_optimal(goal: Optimal) -> list[Goal]:
    """If Omega is differentiable, a score vector is optimal for p if it is the gradient there, up to a shift."""
    loss, space = goal.loss, predictions(goal.loss)
    level = gap_to_gradient(goal, ONE if loss.ctx.explicit else K)
    equal = [Sign(gap_to_gradient(goal, y) - level, "==", goal.ctx) for y in loss.classes]
    require(all(tm.symbols(x).isdisjoint({tm.Y, K}) for x in (*listed(goal.p), *listed(goal.v))), "a class is free")
    return [*has_gradient(loss), *space.allow(goal.v, goal.ctx), *equal, Regular(loss)]


def steep(loss: Loss) -> list[Goal]:
    """Goals under which Omega is a sum of differentiable h_y(p_y), whose slopes tend to -oo at 0 but not at
    1, where they could cancel those of the other classes."""
    omega = regularizer_of(loss)
    require(all(omega.slope_at_end(y, 0) == -sp.oo for y in loss.classes), "a slope at 0 is finite")
    require(all(omega.slope_at_end(y, 1) != -sp.oo for y in loss.classes), "two infinite slopes may cancel")
    return has_gradient(loss)


@theorem(Optima, about=FENCHEL_YOUNG)
def subgradients(goal: Optima) -> list[Goal]:
    """The optimal score vectors for an interior p are the subgradients of Omega. There is one; only one, up to shifts,
    if Omega is differentiable; none serves two p if it is strictly convex; and each serves some p if it is steep."""
    loss = goal.loss
    regularizer_of(loss)
    match goal.claim:
        case "attained":
            return [Regular(loss)]
        case "single":
            return [*has_gradient(loss), Regular(loss)]
        case "identified":
            return [strictly_convex(loss), Regular(loss)]
    require(goal.claim == "served", "the rule proves another claim")
    return [*steep(loss), Regular(loss)]


@theorem(Holds, proves="convex", about=FENCHEL_YOUNG)
def conjugate_is_convex(goal: Holds) -> list[Goal]:
    """A Fenchel-Young loss is convex: Omega* is a maximum of affine functions."""
    return [Regular(regularizer_of(goal.loss).loss)]


@theorem(Holds, proves="proper_composite", about=FENCHEL_YOUNG)
def legendre_type(goal: Holds) -> list[Goal]:
    """The loss of a differentiable, strictly convex and steep Omega is proper composite."""
    return [*steep(goal.loss), strictly_convex(goal.loss), Regular(goal.loss)]


@theorem(Holds, Shows, refutes="proper_composite", about=FENCHEL_YOUNG)
def beyond_the_margin(goal: Holds | Shows, margin: Formula) -> list[Goal]:
    """A Fenchel-Young loss with a finite separation margin m is not proper composite. For t > m, only e_1 maximises
    p.v - Omega(p) at v = t e_1. So that v is optimal for e_1 alone, and so is each larger multiple."""
    loss = regularizer_of(goal.loss).loss
    m = resolve(loss.read(margin, ONE, loss.ctx)[0], loss.ctx)
    require(not m.has(sp.oo), "the margin may be infinite")
    goals: list[Goal] = []
    if isinstance(goal, Shows):
        lead, *rest = witnessed(goal, "v")
        require(rest == [0] * (int(loss.n) - 1), "the witness is no multiple of e_1")
        goals.append(Sign(lead - m, ">", loss.ctx))
    return [*goals, Equals(loss, "separation_margin", margin)]


@theorem(Converges, about=FENCHEL_YOUNG)
def only_subgradient(goal: Converges) -> list[Goal]:
    """If Omega is differentiable, the convex risk at an interior p has one minimiser up to shifts, its gradient. So
    minimising sequences converge to it."""
    loss, space = goal.loss, predictions(goal.loss)
    space.check(goal.link, P)
    return [*has_gradient(loss), Optimal(loss, space.whole(P), goal.link, loss.inside), Regular(loss)]


@theorem(Holds, KeepsOrder, proves=KEY, about=FENCHEL_YOUNG)
def symmetric_regularizer(goal: Holds | KeepsOrder) -> list[Goal]:
    """If Omega treats the classes alike and is strictly convex, its subgradients at p rank the classes as p does. The
    risk at an interior p grows in each direction that is no shift, so the loss is classification calibrated."""
    require(treats_classes_alike(goal.loss), "the regularizer does not treat the classes alike")
    return [strictly_convex(goal.loss), Regular(goal.loss)]


def tilt(loss: Loss, y: Expr, k: Expr) -> Expr:
    """D_y Omega - D_k Omega at the centre of the simplex."""
    gradient = regularizer_of(loss).gradient
    return tm.plug(tm.entry(gradient, y) - tm.entry(gradient, k), {P: 1 / loss.n})


@theorem(Holds, refutes=KEY, about=FENCHEL_YOUNG)
def tilted_at_centre(goal: Holds, y: Expr, k: Expr) -> list[Goal]:
    """Let Omega be differentiable, with two unequal partial derivatives at the centre. Near it the class with the
    smaller one is never ranked first, even where it is the most probable, so the loss is not calibrated."""
    loss = goal.loss
    require(all(x.is_Integer and is_class(x, loss.ctx) for x in (y, k)), "no class is named")
    gap = tilt(loss, y, k)
    return [*has_gradient(loss), *defined(gap, loss.ctx), Sign(gap, "!=", loss.ctx), Regular(loss)]


@theorem(Holds, proves=KEY, about=FENCHEL_YOUNG)
def level_at_centre(goal: Holds) -> list[Goal]:
    """With two classes, a differentiable and strictly convex Omega gives a calibrated loss if its partial derivatives
    agree at the centre: their difference, which is v_1 - v_2 at the optimum, rises with p_1."""
    loss = goal.loss
    require(loss.n == 2, "there are not two classes")
    level = Sign(tilt(loss, ONE, 2 * ONE), "==", loss.ctx)
    return [*has_gradient(loss), level, strictly_convex(loss), Regular(loss)]
