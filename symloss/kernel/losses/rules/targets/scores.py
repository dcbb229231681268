"""The limits of minimising sequences, for any number of scores."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.continuity import is_continuous
from symloss.algebra.normal import is_zero
from symloss.algebra.terms import EACH, K, P, V, Vector
from symloss.kernel.core.goals import Goal, Sign, defined, require, smooth
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import Converges, Optima, Optimal, free_scores, predictions, space_of
from symloss.kernel.losses.rules.binary.results import Minimisers, at_the_optimum
from symloss.kernel.losses.rules.vector.optimum import factors, onto
from symloss.kernel.losses.space import Space, slope
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import after, listed
from symloss.record.families import ON_PROBABILITIES
from symloss.syntax import tree as t


@theorem(Optimal)
def instance_of_link(goal: Optimal, link: Vector) -> list[Goal]:
    """The limit of the minimising sequences is optimal."""
    space, ctx = space_of(goal.loss), goal.ctx
    require(isinstance(link, tuple) or goal.loss.definition.score_per_class, "the scores are not those of the classes")
    space.check(link, P)
    space.check(goal.v, P, *space.variables)
    pairs = zip(listed(goal.v), listed(after(link, P, goal.p)))
    same = [g for a, b in pairs for g in (*defined(a, ctx), Sign(a - b, "==", ctx))]
    return [*same, Converges(goal.loss, link)]


def curvatures(space: Space, link: Vector) -> Iterator[tuple[Expr, Context]]:
    for score, guard in space.scores(K):
        ctx = space.loss.inside.when(guard)
        second = slope(space.risk_derivative(score, space.ctx.inside(P).when(guard)), score)
        yield pieces.resolve(space.at(second, link), ctx), ctx


@theorem(Converges)
def curved_in_each_score(goal: Converges) -> list[Goal]:
    """Let a smooth convex risk be a sum of functions of one free score each. If at a minimiser all their second
    derivatives are positive, every minimising sequence converges to it."""
    loss, space = goal.loss, free_scores(goal.loss)
    space.check(goal.link, P)
    require(space.is_separable, "the risk is not a sum of functions of one score each")
    terms = product(map(space.partial, loss.classes), space.variables)
    goals = [g for x, variable in terms for g in smooth(x, variable, space.ctx)]
    goals += [g for x, ctx in curvatures(space, goal.link) for g in (*defined(x, ctx), Sign(x, ">", ctx))]
    return [*space.goals, *goals, Holds(loss, "convex"), Optimal(loss, space.truth, goal.link, loss.inside)]


def _continuous(loss: Loss) -> list[Goal]:
    space = predictions(loss)
    require(all(is_continuous(space.partial(y), V, loss.ctx) for y in loss.classes), "the loss may jump")
    require(not space.domain, "the scores are restricted")
    return space.goals


@theorem(Converges)
def only_minimum_of_convex_risk(goal: Converges) -> list[Goal]:
    """A continuous convex risk stays above its only minimum on any closed set that avoids it."""
    loss = goal.loss
    predictions(loss).check(goal.link, P)
    optimal = Optimal(loss, space_of(loss).truth, goal.link, loss.inside)
    return [*_continuous(loss), Holds(loss, "convex"), Optima(loss, "single"), optimal]


@theorem(Converges, about=ON_PROBABILITIES)
def towards_the_truth(goal: Converges) -> list[Goal]:
    """The risk of a strictly proper loss rises along every ray from p. If it is continuous inside the simplex, it
    therefore stays above the Bayes risk outside any ball around p."""
    require(goal.link == space_of(goal.loss).truth, "the link is not the truth")
    return [*_continuous(goal.loss), Holds(goal.loss, "strictly_proper")]


@theorem(Converges)
def converges_through_report(
    goal: Converges, report: Vector, inner: t.Formula | None, section: Vector, image: Vector
) -> list[Goal]:
    """Let the loss be a probability loss at a report s(v), which has a continuous inverse up to idle shifts. If the
    reports converge to `image`, the scores converge to those of that report."""
    space, ctx = predictions(goal.loss), goal.loss.inside
    base, goals = factors(space, report, inner)
    space.check(goal.link, P)
    require(all(is_continuous(x, P, goal.loss.ctx) for x in listed(section)), "the inverse may jump")
    goals += [*onto(space, report, section), *space.same(after(section, P, report), space.whole(V), space.reduced)]
    goals += [*space.has_value(goal.link, ctx), *space.same(goal.link, after(section, P, image), ctx)]
    return [*goals, Converges(base, image)]


@theorem(Converges)
def only_minimum_of_curve(goal: Converges, formula: t.Node, knots: tuple[Expr, ...], winners: Minimisers) -> list[Goal]:
    """With two classes and one score, the scores and their limits form a compact set. So minimising sequences converge
    to the link, if for every eta it is the only point of that set at which the risk has its infimum."""
    loss = goal.loss
    require(loss.n == 2 and loss.definition.scalar_score and len(winners) == 1, "the link may have several pieces")
    link = loss.read(formula, tm.ONE, loss.inside)[0]
    require(goal.link == (link,) and not pieces.varies_in_pieces(link, P), "the formula is not the link")
    return at_the_optimum(Equals(loss, "link", formula), knots, winners)


def ignores_shifts(space: Space, x: Expr) -> bool:
    """True only if adding one number to every score leaves the term as it is."""
    shifted = space.prediction([tm.substitute(score, {K: EACH}) + tm.T for score, _ in space.scores(K)])
    return is_zero(space.at(x, shifted) - x, space.ctx)
