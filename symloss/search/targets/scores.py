"""Optimal predictions and their limits, for any number of scores."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.normal import normal
from symloss.algebra.terms import EACH, ONE, K, P, T, Unsupported, Vector
from symloss.kernel.core.goals import Goal, Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import Converges, Optimal, Predictions, free_scores, space_of
from symloss.kernel.losses.regularizer import regularizer_of
from symloss.kernel.losses.rules.targets.signs import Weights, is_centred, marginal_gains, mass, share_range
from symloss.kernel.losses.space import Space, slope
from symloss.kernel.losses.vectors import after
from symloss.record.findings import Named
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks
from symloss.search.vector import formulas as fm
from symloss.search.vector import views as vw
from symloss.search.vector.solving import solutions
from symloss.search.vector.verdicts import by_convex_parts
from symloss.syntax import tree as t
from symloss.tidy.gather import constant_factor, spread
from symloss.tidy.printing import neat
from symloss.tidy.vectors import in_running_totals

NEAR_ZERO = sp.Rational(1, 100)


@lru_cache(maxsize=64)
def weighting(space: Space) -> tuple[Expr, Weights] | None:
    """The g and M with l_y = the sum of M_yk g(s_k) and a constant, for the shares s, if the loss seems to be so."""
    loss, scores = space.loss, [x for x, _ in space.scores(K)]
    with suppress(Rejected, Unsupported):
        # From here on, v stands for the shares.
        in_shares = {y: _in_shares(space, space.partial(y)) for y in loss.classes}
        line = share_range(space)
        equal_shares = space.prediction([T] * len(scores))
        level = space.at(in_shares[loss.classes[0]], equal_shares)
        terms = [x for x in spread(normal(level, line), T) if T in tm.symbols(x)]
        if not terms:
            return None
        curve = normal(sp.Add(*terms) / constant_factor(terms[0], T)[0], line)
        curve *= vw.sign_at_sample(derivative(level, T) / derivative(curve, T), line)

        def weight(x: Expr, score: Expr) -> Expr:
            rate = space.at(slope(x, score), equal_shares)
            return normal(rate / derivative(curve, T), line)

        weights = tuple(tuple(weight(in_shares[y], score) for score in scores) for y in loss.classes)
        if curve != 0 and not any(T in tm.symbols(x) or space.varies(x) for row in weights for x in row):
            return neat(curve, line), weights
    return None


def _in_shares(space: Space, x: Expr) -> Expr:
    if space.are_reports or is_centred(space):
        return x
    total = space.total(sp.exp)
    if total not in tm.subterms(x):
        raise Unsupported("the loss has no softmax")
    logarithms = space.prediction([sp.log(score) for score, _ in space.scores(EACH)])
    return pieces.resolve(space.at(tm.substitute(x, {total: ONE}), logarithms), space.ctx)


def links(prover: Prover, loss: Loss) -> Iterator[Vector]:
    """Predictions that seem optimal for p."""
    space, d = space_of(loss), loss.definition
    if d.kind == "regularizer":
        yield regularizer_of(loss).gradient
    elif isinstance(space, Predictions):
        yield from fm.links(space)
    elif space.are_reports:
        yield space.truth
    elif d.score_per_class:
        if (formula := prover.formula(loss, "link")) is not None:
            yield (loss.read(formula, ONE, loss.inside)[0],)
    elif space.is_separable:
        yield from _score_by_score(space)
    elif found := weighting(space):
        yield from _by_shares(space, *found)


@lru_cache(maxsize=64)
def _score_by_score(space: Space) -> tuple[Vector, ...]:
    entries = []
    for score, guard in space.scores(K):
        ctx = space.loss.inside.when(guard)
        rate = tm.substitute(space.risk_derivative(score, ctx), {score: T})
        rate = normal(pieces.resolve(rate, ctx.between(T, -NEAR_ZERO, NEAR_ZERO)), ctx)  # The middle piece is tried.
        roots = (neat(x, ctx) for x in solutions(rate, tm.ZERO, T, ctx) if vw.has_values(x, ctx))
        if (root := next(roots, None)) is None:
            return ()
        entries.append(tm.substitute(in_running_totals(root, K, ctx), {K: EACH}))
    return (space.prediction(entries),)


def _by_shares(space: Space, curve: Expr, weights: Weights) -> Iterator[Vector]:
    """If g' is a multiple of t^-a, the best shares are proportional to the u_k^(1/a)."""
    ctx, rate = space.loss.inside, derivative(curve, T)
    power = normal(-T * derivative(rate, T) / rate, ctx.between(T, 0, 1))
    if T not in tm.symbols(power) and power != 0:
        masses = (normal(mass(space, weights, x), ctx) for x, _ in space.scores(K))
        yield space.prediction([tm.substitute(sp.log(x) / power, {K: EACH}) for x in masses])


def convex(prover: Prover, goal: Holds) -> Proof | None:
    if goal.key != "convex" or goal.loss.definition.score_per_class:
        return None
    proof = prover.using("convex_in_scores", goal, {}, lambda premise: by_convex_parts(prover, premise))
    can_list = goal.loss.n.is_Integer and not goal.loss.ctx.explicit
    return proof or (prover.by("list_classes", goal) if can_list else None)


def chords(loss: Loss, key: str, given: Named) -> Iterator[Named]:
    """Chords along one score that seem to lie below a partial loss."""
    space = free_scores(loss)
    if not loss.ctx.explicit or not space.coordinates or loss.n > 4:
        raise Unsupported("there are too many classes to search")
    places = range(len(space.coordinates))
    for (middle, step), y, k in product(((0, 1), (2, 2), (-2, 2), (5, 3), (-5, 3)), loss.classes, places):
        v, between, u = ([(middle + s * step) * (j == k) for j in places] for s in (-1, 0, 1))
        a, b, c = (space.at(space.partial(y), tuple(map(sp.Integer, x))) for x in (v, between, u))
        if not looks(a + c - 2 * b, ">=", loss.ctx):
            yield ("y", t.number(int(y))), ("v", tuple(map(t.number, v))), ("u", tuple(map(t.number, u)))


def optimal(prover: Prover, goal: Optimal) -> Proof | None:
    space = space_of(goal.loss)
    if found := weighting(space):
        level = normal(marginal_gains(goal, *found)[-1], goal.ctx)
        if proof := prover.by("equal_marginal_gains", goal, curve=found[0], weights=found[1], level=level):
            return proof
    if isinstance(space, Predictions):
        return None
    if proof := prover.by("stationary_prediction", goal, slope=space.risk_gradient):
        return proof
    candidates = links(prover, goal.loss) if goal.loss.definition.score_per_class else ()
    return first(prover.by("instance_of_link", goal, link=link) for link in candidates)


def converges(prover: Prover, goal: Converges) -> Proof | None:
    space = space_of(goal.loss)
    if not isinstance(space, Predictions):
        if space.are_reports or goal.loss.definition.link is not None:
            return first(prover.by("towards_the_linked_truth", goal, direction=side) for side in (1, -1))
        return prover.by("curved_in_each_score", goal) or _along_the_curve(prover, goal)
    if goal.link == space.truth and (proof := prover.by("towards_the_truth", goal)):
        return proof
    found = fm.factoring(space) if fm.prefers_factoring(space) else None
    if found and found.section is not None and fm.is_new(found, space):
        certificate = {"report": found.report, "inner": found.inner, "section": found.section}
        for image in fm.links(found.base):
            fits = vw.look_alike(goal.link, after(found.section, P, image), goal.loss.inside)
            if fits and (proof := prover.by("converges_through_report", goal, image=image, **certificate)):
                return proof
    return prover.by("only_minimum_of_convex_risk", goal) if vw.looks_convex(space) else None


def _along_the_curve(prover: Prover, goal: Converges) -> Proof | None:
    loss = goal.loss
    formula = prover.formula(loss, "link") if loss.definition.score_per_class else None
    cited = prover.prove(Equals(loss, "link", formula)) if formula is not None else None
    steps = [x for x in cited or () if isinstance(x.goal, Equals) and x.goal.key == "link"]

    def prove(premise: Goal) -> Proof | None:
        if not isinstance(premise, Converges):
            return prover.prove(premise)
        traced = (x for x in steps if x.rule == "at_the_optimum")
        return first(prover.by("only_minimum_of_curve", premise, formula=formula, **x.certificate) for x in traced)

    integrated = (dict(x.certificate) for x in steps if x.rule == "weight_integrated")
    return first(prover.using("converges_when_integrated", goal, x, prove) for x in integrated) or prove(goal)


def by_substitution(prover: Prover, goal: Equals) -> Proof | None:
    """A claimed formula is put to the rule that would check a derived one."""
    d = goal.loss.definition
    if goal.key in ("gradient", "hessian") and not d.score_per_class:
        return prover.by("score_derivative", goal)
    if goal.key == "link":
        return prover.by("optimal_link", goal)
    if goal.key == "bayes_risk" and not d.score_per_class:
        free_scores(goal.loss)
        return first(prover.by("loss_at_link", goal, link=link) for link in links(prover, goal.loss))
    return None
