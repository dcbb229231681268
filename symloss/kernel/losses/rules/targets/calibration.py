"""Calibration for a target, once each test of its decoder `Follows` a term in p. What is left is about p alone."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context, differs
from symloss.algebra.terms import EACH, ZERO, Entry, K, M, P, V, Vector, Y
from symloss.kernel.core.goals import Goal, Sign, defined, met, require
from symloss.kernel.core.rules.concavity import is_affine
from symloss.kernel.losses.decoding import Condition, J, Way, counted, index_range, is_argmax, necessary, sufficient
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.reports import interior
from symloss.kernel.losses.rules.targets.signs import Follows
from symloss.kernel.losses.target import KEY, Decision, Target, excess, target_of, witnessed_decision
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import listed, only
from symloss.record.families import BY_CLASS
from symloss.syntax import tree as t

Forms = tuple[tuple[Expr, Expr], ...]
"""Tests, each with the term in p whose sign it takes."""
Combination = tuple[int, tuple[Expr, ...]]
"""Whether it shows the conditions to be impossible, and a multiplier for each of them, which may depend on J."""


def follows(target: Target, test: Expr, form: Expr) -> Follows:
    only(form, P, *(tm.symbols(test) & {J, K, M}))
    at_the_top = is_argmax(target) and target.space.coordinates != (V,)
    return Follows(target.space.loss, test, form, index_range(target), at_the_top)


def _premises(target: Target, forms: Forms) -> list[Goal]:
    goals = [follows(target, test, form) for test, form in forms]
    needs = target.decoded[1] if target.task.decode is not None else []
    return [*needs, *(g for x in goals for g in defined(x.form, x.ctx)), *goals]


def form_of(condition: Condition, forms: Forms) -> Expr:
    """The term in p for the condition's test."""
    found = [sign * form for test, form in forms for sign in (1, -1) if sp.expand(sign * test - condition.test) == 0]
    require(found, "a test of the decoder has no form")
    return found[0]


def rivals(target: Target, way: Way) -> list[tuple[Decision, Context]]:
    """Every other decision."""
    loss, count = target.space.loss, target.task.decisions
    if isinstance(count, t.Num) or loss.ctx.explicit:
        require(isinstance(way.d, tuple) or way.d.is_Integer, "the decision is not named")
        return [(d, loss.inside) for d in target.decisions if d != way.d]
    require(count != t.ONE_FEWER and not target.task.top, "the decisions are not listed")
    others: list[tuple[Decision, Context]]
    others = [(M, loss.inside.when(differs(M, way.d)) if way.d == K else loss.inside)]
    return [*others, (loss.n + 1, loss.inside)] if count is not None and way.d != loss.n + 1 else others


def saving(target: Target, d: Decision, rival: Decision, ctx: Context) -> tuple[Expr, list[Goal]]:
    """How much less than the rival the decision d costs under p."""
    (cost, goals), (more, needs) = target.risk(d, ctx), target.risk(rival, ctx)
    return pieces.resolve(more - cost, ctx), [*goals, *needs]


def combined(way: Way, forms: Forms, multipliers: tuple[Expr, ...]) -> Expr:
    """A sum of multiples of the forms, which is not negative if the way's conditions hold."""
    total = ZERO
    for condition, multiplier in zip(way.conditions, multipliers, strict=True):
        term = multiplier * form_of(condition, forms)
        is_general = J in tm.symbols(condition.test)
        only(multiplier, K, M, *((J,) if is_general else ()))
        total += tm.ClassSum.of(J, term, condition.guard) if is_general else condition.guard * term
    return total


def comparisons(target: Target) -> Iterator[tuple[Way, Decision, Context]]:
    return ((way, rival, ctx) for way in necessary(target) for rival, ctx in rivals(target, way))


@theorem(Holds, proves=KEY)
def decisions_are_best(goal: Holds, forms: Forms, combinations: tuple[Combination, ...]) -> list[Goal]:
    """A nearly optimal prediction leads to a decision d only if some forms in p are not negative. The loss is
    calibrated if then, for each other decision, the saving of d is at least a combination of these forms with
    non-negative multipliers; or if such a combination is always negative."""
    target, goals = target_of(goal), list[Goal]()
    for (way, rival, ctx), (is_impossible, multipliers) in zip(comparisons(target), combinations, strict=True):
        gain, needs = saving(target, way.d, rival, ctx)
        total = combined(way, forms, multipliers)
        goals += [*needs, *([] if way.d == K else target.admits(way.d))]
        for condition, x in zip(way.conditions, multipliers):
            goals += [*defined(x, ctx), *(met([(x, ">=", ctx)]) if condition.relation != "==" else ())]
        goals.append(Sign(-total, ">", ctx) if is_impossible else Sign(gain - total, ">=", ctx))
    return list(dict.fromkeys([*_premises(target, forms), *goals]))


def ranking_tests(target: Target) -> list[Expr]:
    loss = target.space.loss
    pairs = combinations(loss.classes, 2) if loss.ctx.explicit else [(K, M)]
    return [Entry(V, k) - Entry(V, m) for k, m in pairs]


@theorem(Holds, proves=KEY, about=BY_CLASS)
def top_classes_are_likeliest(goal: Holds, forms: Forms) -> list[Goal]:
    """A loss is calibrated for the top-k error if nearly optimal predictions rank any two classes as p does."""
    target, ctx = target_of(goal), goal.loss.inside
    require(target.task.top, "the target is not the top-k error")
    require([test for test, _ in forms] == ranking_tests(target), "the tests are not those of a ranking")
    same = (Sign(form - tm.plug(test, {V: Entry(P, EACH)}), "==", ctx) for test, form in forms)
    return [*same, *_premises(target, forms)]


def _cost(target: Target, d: Expr, y: Expr, ctx: Context) -> tuple[Expr, list[Goal]]:
    require(target.task.cost is not None and not target.space.ctx.explicit, "the cost is not one formula")
    cost, goals = target.cost(d, y, ctx)
    return pieces.resolve(cost, ctx), goals


@theorem(Holds, proves=KEY)
def count_is_best(goal: Holds, form: Expr, scale: Expr) -> list[Goal]:
    """Let the decision be 1 plus the number of tests j < n that pass, and the cost be convex in the decision. If test j
    takes the sign of the saving from j to j + 1, the loss is calibrated: these savings fall as j grows, so the count
    stops where the expected cost is least."""
    target, n = target_of(goal), goal.loss.n
    count, ctx = counted(target), index_range(target)
    require(count is not None and is_affine(form, P), "the decoder does not count, or the form is not affine")
    assert count is not None
    only(scale, J)
    goals = [*_premises(target, ((count.test, form),)), *defined(scale, ctx), Sign(scale, ">", ctx)]
    y: Expr
    for y, where in ((Y, ctx.assume((J - Y, ">"))), (J, ctx), (Y, ctx.assume((Y - J, ">"), (Y - J - 1, ">=")))):
        (here, needs), (there, more) = (_cost(target, J + step, y, where) for step in (0, 1))
        at_vertex = tm.plug(form, {P: tm.IsZero(EACH - y)})
        goals += [*needs, *more, Sign(here - there - scale * at_vertex, "==", where)]
    ctx = ctx.assume((n - J - 2, ">="))
    for y, where in ((Y, ctx.assume((J - Y, ">="))), (J + 1, ctx), (Y, ctx.assume((Y - J - 2, ">=")))):
        (first, needs), (second, _), (third, more) = (_cost(target, J + step, y, where) for step in (0, 1, 2))
        goals += [*needs, *more, Sign(first - 2 * second + third, ">=", where)]
    return list(dict.fromkeys(goals))


def margins(conditions: Iterable[Condition], forms: Forms, p: Vector, ctx: Context) -> list[tuple[Expr, Context]]:
    """The forms at p, which must be positive for the conditions to hold."""
    return [(tm.plug(form_of(x, forms), {P: p}), ctx.when(x.guard)) for x in conditions]


@theorem(Holds, Shows, refutes=KEY)
def wrong_decision_is_forced(
    goal: Holds | Shows, forms: Forms, way: int, better: Decision, p: Vector = ()
) -> list[Goal]:
    """A loss is not calibrated if, for an interior p, all nearly optimal predictions lead to a decision that costs more
    than a `better` one. If the forms are affine, p may lie on the boundary, as strict inequalities hold near it too."""
    target, loss, ctx = target_of(goal), goal.loss, goal.loss.ctx
    chosen = sufficient(target)[way]
    if isinstance(goal, Shows):
        p, v, d = witnessed_decision(goal, target)
        require(d == chosen.d and v == (), "the witness names another decision, or a prediction")
    require(all(x.relation != "==" for x in chosen.conditions), "the decision needs a tie")
    for x in listed(p):
        only(x, *(() if isinstance(p, tuple) else (EACH,)))
    may_touch = isinstance(goal, Holds) and all(is_affine(form, P) for _, form in forms)
    loses, goals = excess(target, p, chosen.d, better)
    goals += [*interior(loss, p, ctx, ">=" if may_touch else ">"), Sign(loses, ">", ctx)]
    goals += [Sign(x, ">", where) for x, where in margins(chosen.conditions, forms, p, ctx)]
    return [*goals, *_premises(target, forms)]
