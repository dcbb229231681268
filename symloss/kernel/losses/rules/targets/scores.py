"""Derivatives, convexity and optimal predictions for any number of scores."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context, differs, mentions
from symloss.algebra.continuity import is_continuous
from symloss.algebra.normal import is_zero
from symloss.algebra.terms import EACH, LAST_SCORE, Entry, K, M, N, P, V, Vector, Y
from symloss.kernel.core.goals import Concave, Goal, Sign, defined, met, require, smooth
from symloss.kernel.core.proofs import rule
from symloss.kernel.losses.costs import exact_point
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import (
    Optima,
    Optimal,
    after,
    differentiable,
    listed,
    only,
    predictions,
    space_of,
)
from symloss.kernel.losses.rules.binary.results import Minimisers, at_the_optimum
from symloss.kernel.losses.rules.vector.calculus import without_idle_tests
from symloss.kernel.losses.rules.vector.optimum import factors, is_risk, onto
from symloss.kernel.losses.space import Space, slope
from symloss.syntax import tree as t


@dataclass(frozen=True)
class Converges(Goal):
    """For every interior p the prediction `link` is optimal, and every sequence whose risks tend to the least converges
    to it, up to shifts if the loss `ignores_shifts`."""

    loss: Loss
    link: Vector


def free_scores(loss: Loss) -> Space:
    space = space_of(loss)
    require(not (space.are_reports or space.domain or space.has_fixed_sum), "the scores are not free")
    return space


def differentiability(space: Space) -> list[Goal]:
    """Goals under which the partial losses are continuously differentiable."""
    terms = product(map(space.partial, space.loss.classes), space.variables)
    return [*space.goals, *(goal for x, variable in terms for goal in differentiable(x, variable, space.ctx))]


def in_p(space: Space, link: Vector) -> None:
    for x in listed(link):
        only(x, P, *(() if space.coordinates else (EACH,)))


def differentiated(x: Expr, scores: tuple[Expr, ...], ctx: Context) -> Expr:
    for score in scores:
        x = without_idle_tests(slope(x, score), ctx)
    return x


def named_scores(space: Space, names: tuple[Expr, ...]) -> Iterator[tuple[tuple[Expr, ...], Context]]:
    """Each choice of one score for each of these indices."""
    for choice in product(*map(space.scores, names)):
        yield tuple(x for x, _ in choice), space.ctx.when(sp.Mul(*(guard for _, guard in choice)))


def place_of(space: Space, score: Expr) -> t.Node:
    """The index of a score in formulas."""
    if score == LAST_SCORE:
        return t.ONE_MORE
    return t.number(space.coordinates.index(score) + 1) if space.coordinates else t.Var(score.args[1].name)


@rule(Equals)
def derivative_by_scores(goal: Equals) -> list[Goal]:
    """Away from kinks, the derivatives by any of the scores follow from the rules of differentiation."""
    require(goal.key in ("gradient", "hessian") and not goal.given, "the rule proves another result")
    loss, names = goal.loss, (K,) if goal.key == "gradient" else (K, M)
    space = free_scores(loss)
    goals = list(space.goals)
    for y, (scores, ctx) in product(loss.classes, named_scores(space, names)):
        places = {name.name: place_of(space, x) for name, x in zip(names, scores) if x != V}
        formula = t.substitute(goal.formula[int(y) - 1] if isinstance(goal.formula, tuple) else goal.formula, places)
        ctx = replace(ctx, generic=True)
        claimed, needs = loss.read(formula, y, ctx)
        only(claimed, *space.variables, Y, *(() if space.coordinates else names))
        goals += met(
            [*needs, *(need for x in space.variables for need in domain.requirements(space.partial(y), ctx, x))]
        )
        goals += met([(claimed - differentiated(space.partial(y), scores, space.ctx), "==", ctx)])
    return list(dict.fromkeys(goals))


def as_one_vector(space: Space, x: Expr) -> tuple[Expr, Context]:
    """A term in the scores as one in the entries of a vector that holds them all, and what is then known."""
    ctx, scores = space.ctx, space.coordinates
    beyond = [s for s in space.variables if s != V and s in tm.symbols(x)]
    if not beyond:
        return x, ctx
    require(not ctx.universal and not any(mentions(f, tm.Over) for f, _ in ctx.facts), "the hypotheses name classes")
    if ctx.explicit and scores:
        entries = {score: Entry(V, k) for k, score in enumerate(scores, 1)}
        return tm.substitute(x, entries), replace(ctx, n=sp.Integer(len(scores)))
    require(beyond == [LAST_SCORE] and ctx.n == N, "the scores do not fit one vector")

    def over_fewer(term: Expr) -> Expr:
        term = tm.transform(term, over_fewer, {Y})
        if not isinstance(term, tm.Binder) or isinstance(term, tm.Integral):
            return term
        index, body, guard = term.opened({Y})
        return term.of(index, body, guard * differs(index, N))

    facts = [(tm.substitute(fact, {N: N - 1}), relation) for fact, relation in ctx.facts]
    x = tm.substitute(over_fewer(tm.substitute(x, {N: N - 1})), {LAST_SCORE: Entry(V, N)})
    return x, replace(ctx, facts=(*facts, (N - 3, ">="), (N - Y, ">")))


@rule(Holds)
def convex_in_all_scores(goal: Holds) -> list[Goal]:
    """A loss on free scores is convex if each partial loss is, as a function of all the scores."""
    require(goal.key == "convex" and goal.truth == 1 and not goal.given, "the rule proves another verdict")
    space = free_scores(goal.loss)
    functions = (as_one_vector(space, -space.partial(y)) for y in goal.loss.classes)
    return [*space.goals, *(Concave(x, V, ctx) for x, ctx in functions)]


def risk_slopes(space: Space, p: Vector, v: Vector, ctx: Context) -> list[tuple[Expr, Context]]:
    """The derivatives of the conditional risk at p and v."""
    slopes = []
    for score, guard in space.scores(K):
        where = ctx.when(guard)
        at_p = tm.plug(space.risk_derivative(score, space.ctx.inside(P).when(guard)), {P: p})
        slopes.append((pieces.resolve(space.at(at_p, v), where), where))
    return slopes


@rule(Optimal)
def stationary_scores(goal: Optimal) -> list[Goal]:
    """On free scores, a differentiable convex conditional risk is least where its derivatives vanish."""
    space = free_scores(goal.loss)
    require(all(K not in tm.symbols(x) and not space.varies(x) for x in (*listed(goal.p), *listed(goal.v))), "a clash")
    require(K not in goal.ctx.symbols, "the index is not new")
    slopes = [Sign(x, "==", ctx) for x, ctx in risk_slopes(space, goal.p, goal.v, goal.ctx)]
    return [*differentiability(space), *space.allow(goal.v, goal.ctx), *slopes, Holds(goal.loss, "convex")]


@rule(Optimal)
def instance_of_link(goal: Optimal, link: Vector) -> list[Goal]:
    """The limit of the minimising sequences is optimal."""
    ctx = goal.ctx
    require(isinstance(goal.v, tuple) == isinstance(link, tuple) and len(listed(link)) == len(listed(goal.v)), "no fit")
    require(isinstance(link, tuple) or goal.loss.definition.score_per_class, "the scores are not those of the classes")
    pairs = zip(listed(goal.v), listed(after(link, P, goal.p)))
    same = [g for a, b in pairs for g in (*defined(a, ctx), Sign(a - b, "==", ctx))]
    return [*same, Converges(goal.loss, link)]


def truth(loss: Loss) -> Vector:
    return tuple(Entry(P, y) for y in loss.classes) if loss.ctx.explicit else Entry(P, EACH)


def link_of(goal: Equals, space: Space) -> tuple[Vector, list[Goal]]:
    """A formula in y, which here runs over the scores, as a prediction."""
    loss, formula = goal.loss, goal.formula
    require(not isinstance(formula, tuple), "the link is one formula")
    entries, needs = [], []
    for score, guard in space.scores(Y):
        places = {} if score == V else {"y": place_of(space, score)}
        x, more = loss.read(t.substitute(t.entries(formula)[0], places), Y, loss.inside.when(guard))
        only(x, P, *((Y,) if Y in tm.symbols(score) else ()))
        entries.append(tm.substitute(x, {Y: EACH}))
        needs += more
    return space.prediction(entries), met(needs)


@rule(Equals)
def read_off_optimum(goal: Equals, link: Vector = ()) -> list[Goal]:
    """The link is an optimal prediction, and for a single score the only one. The Bayes risk is the risk there."""
    require(goal.key in ("link", "bayes_risk") and not goal.given, "the rule proves another result")
    loss, space = goal.loss, free_scores(goal.loss)
    require(not loss.definition.score_per_class or loss.definition.scalar_score, "there is one score a class")
    if goal.key == "link":
        link, goals = link_of(goal, space)
    else:
        in_p(space, link)
        goals = [*space.goals, *is_risk(goal, space.risk_at(link), loss.inside)]
    if space.coordinates == (V,):
        return [*goals, Converges(loss, link)]
    return [*goals, Optimal(loss, truth(loss), link, loss.inside)]


def curvatures(space: Space, link: Vector) -> Iterator[tuple[Expr, Context]]:
    for score, guard in space.scores(K):
        ctx = space.loss.inside.when(guard)
        second = slope(space.risk_derivative(score, space.ctx.inside(P).when(guard)), score)
        yield pieces.resolve(space.at(second, link), ctx), ctx


@rule(Converges)
def curved_in_each_score(goal: Converges) -> list[Goal]:
    """Let a smooth convex risk be a sum of functions of one free score each. If at a minimiser all their second
    derivatives are positive, every minimising sequence converges to it."""
    loss, space = goal.loss, free_scores(goal.loss)
    in_p(space, goal.link)
    require(space.is_separable, "the risk is not a sum of functions of one score each")
    terms = product(map(space.partial, loss.classes), space.variables)
    goals = [g for x, variable in terms for g in smooth(x, variable, space.ctx)]
    goals += [g for x, ctx in curvatures(space, goal.link) for g in (*defined(x, ctx), Sign(x, ">", ctx))]
    return [*space.goals, *goals, Holds(loss, "convex"), Optimal(loss, truth(loss), goal.link, loss.inside)]


def _continuous(loss: Loss) -> list[Goal]:
    space = predictions(loss)
    require(all(is_continuous(space.partial(y), V, loss.ctx) for y in loss.classes), "the loss may jump")
    require(not space.domain, "the scores are restricted")
    return space.goals


@rule(Converges)
def only_minimum_of_convex_risk(goal: Converges) -> list[Goal]:
    """A continuous convex risk stays above its only minimum on any closed set that avoids it."""
    loss = goal.loss
    predictions(loss).check(goal.link, P)
    optimal = Optimal(loss, truth(loss), goal.link, loss.inside)
    return [*_continuous(loss), Holds(loss, "convex"), Optima(loss, "single"), optimal]


@rule(Converges)
def towards_the_truth(goal: Converges) -> list[Goal]:
    """The risk of a strictly proper loss rises along every ray from p. If it is continuous inside the simplex, it
    therefore stays above the Bayes risk outside any ball around p."""
    require(predictions(goal.loss).are_reports and goal.link == truth(goal.loss), "the link is not the truth")
    return [*_continuous(goal.loss), Holds(goal.loss, "strictly_proper")]


@rule(Converges)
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


@rule(Converges)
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


def chord_gap(goal: Shows) -> tuple[Expr, Expr, list[Goal]]:
    """A partial loss at the midpoint of a witness's v and u, and the mean of its values at them."""
    space, points = free_scores(goal.loss), {name: exact_point(goal.loss, x) for name, x in goal.witness}
    require(points.keys() == {"y", "v", "u"} and points["y"][0] in goal.loss.classes, "the witness is no chord")
    middle = tuple((a + b) / 2 for a, b in zip(points["v"], points["u"], strict=True))
    between, *ends = (space.at(space.partial(points["y"][0]), x) for x in (middle, points["v"], points["u"]))
    return between, sp.Add(*ends) / 2, space.goals


@rule(Shows)
def above_chord_of_scores(goal: Shows) -> list[Goal]:
    """A partial loss is not convex if at the midpoint of two predictions it exceeds the mean of its values there."""
    require(goal.key == "convex" and not goal.given, "the rule proves another verdict")
    between, mean, goals = chord_gap(goal)
    return [*goals, Sign(between - mean, ">", goal.loss.ctx)]
