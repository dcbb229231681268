"""A loss as a constant vector plus a fair loss, and a binary proper loss as a mixture of cost-weighted losses.

Vernet, Williamson and Reid, Section 7.
"""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.limits import limit
from symloss.algebra.terms import ONE, ZERO
from symloss.kernel.core.goals import Goal, Sign, defined, met, require, smooth
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.rules.properness import at_own_vertex
from symloss.kernel.losses.rules.representation import AT_C, domain_of, premise, risk_curvature, term_of
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import ON_PROBABILITIES
from symloss.syntax import tree as t


def vertex_loss(loss: Loss, y: Expr) -> Expr:
    """l_y(e_y), which must be finite. A loss that is given by its weight is fair by definition."""
    value = ZERO if loss.kind == "weight" else at_own_vertex(loss, y)
    require(not value.has(sp.oo, -sp.oo), "the loss is infinite on its own class, so it has no fair part")
    return value


@theorem(Equals, answers="fair_part", about=ON_PROBABILITIES)
def less_vertex_losses(goal: Equals, partial_losses: t.Formula) -> list[Goal]:
    """The fair part of a loss is l_y(p) - l_y(e_y), if the second term is finite."""
    loss = goal.loss
    require(goal.where is None, "the result has a condition")
    ctx, goals = domain_of(loss, "partial_loss"), list[Goal]()
    for y, term in premise(loss, "partial_loss", partial_losses, None).items():
        (claimed, needs), constant = term_of(loss, "partial_loss", goal.formula, y, ctx), vertex_loss(loss, y)
        goals += [*needs, *defined(constant, loss.ctx), Sign(claimed - term + constant, "==", ctx)]
    return [Equals(loss, "partial_loss", partial_losses), *dict.fromkeys(goals)]


def risk_curve(loss: Loss, risk: t.Node) -> Expr:
    """A binary Bayes risk as a term in c."""
    require(loss.n == 2 and loss.ctx.explicit, "the rule is for two classes")
    return tm.plug(premise(loss, "bayes_risk", risk, None)[ONE], AT_C)


def arcs(loss: Loss, curve: Expr, points: tuple[Expr, ...]) -> Iterator[tuple[Expr, Context, list[Goal]]]:
    """A term in c on each interval between the points, with the goals under which it is analytic there."""
    require(all(isinstance(s, tm.Parameter) for x in points for s in tm.symbols(x)), "a point is not a constant")
    for low, high in zip((ZERO, *points), (*points, ONE)):
        ctx = loss.ctx.between(C, low, high)
        arc = pieces.resolve(curve, ctx)
        yield arc, ctx, [*defined(high, loss.ctx), Sign(high - low, ">", loss.ctx), *smooth(arc, C, ctx)]


def drops(loss: Loss, curve: Expr, points: tuple[Expr, ...]) -> list[Expr]:
    """By how much the slope of a term in c falls at each point."""
    slopes = [derivative(arc, C) for arc, _, _ in arcs(loss, curve, points)]
    sides = [(limit(a, C, x, -1, loss.ctx), limit(b, C, x, 1, loss.ctx)) for x, a, b in zip(points, slopes, slopes[1:])]
    require(not any(x.is_infinite for pair in sides for x in pair), "a slope is infinite")
    return [before - after for before, after in sides]


@theorem(Equals, answers="weight")
def curvature_and_kinks(goal: Equals, risk: t.Node, points: tuple[Expr, ...]) -> list[Goal]:
    """If a binary Bayes risk L is analytic between the `points`, its weight is -L'' there, and has at each of them the
    point mass by which the slope of L drops."""
    loss, curve = goal.loss, risk_curve(goal.loss, risk)
    goals = risk_curvature(goal, risk)
    goals += [g for _, _, analytic in arcs(loss, curve, points) for g in analytic]
    return [*goals, *(g for mass in drops(loss, curve, points) for g in defined(mass, loss.ctx))]


def end_values(loss: Loss, curve: Expr) -> list[Expr]:
    """The limits of a binary Bayes risk where class 1 is certain, and where class 2 is."""
    ends = [limit(curve, C, 1, -1, loss.ctx), limit(curve, C, 0, 1, loss.ctx)]
    require(not any(x.is_infinite for x in ends), "the Bayes risk is unbounded")
    return ends


@theorem(Equals, answers="point_masses", about=ON_PROBABILITIES)
def cost_weighted_mixture(goal: Equals, risk: t.Node, weight: t.Node, points: tuple[Expr, ...]) -> list[Goal]:
    """Let the Bayes risk L of a binary proper loss be bounded, and analytic between the `points`. Off those points the
    loss is (L(1-), L(0+)) plus a mixture of cost-weighted losses, whose measure has the density -L'' and at each c the
    point mass L'(c-) - L'(c+)."""
    loss = goal.loss
    require(goal.where is None, "the result has a condition")
    require(isinstance(goal.formula, t.Node), "the result is not a list")
    curve = risk_curve(loss, risk)
    claimed, needs = loss.read(goal.formula, ONE, loss.ctx.between(C, 0, 1))
    require(all(s == C or isinstance(s, tm.Parameter) for s in tm.symbols(claimed)), "the formula has a stray variable")
    goals = [Holds(loss, "proper"), Equals(loss, "bayes_risk", risk), Equals(loss, "weight", weight), *met(needs)]
    goals += [g for x in end_values(loss, curve) for g in defined(x, loss.ctx)]
    for _, ctx, analytic in arcs(loss, curve, points):
        goals += [*analytic, Sign(claimed, "==", ctx)]
    masses = zip(points, drops(loss, curve, points))
    return [*goals, *(Sign(tm.substitute(claimed, {C: x}) - mass, "==", loss.ctx) for x, mass in masses)]
