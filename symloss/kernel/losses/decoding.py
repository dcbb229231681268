"""A target's decoder as inequalities on the prediction. A condition with the index `J` is one for every class."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, islice

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import ANY, RELATION, Context, differs, facts_of, mask_of, mentions
from symloss.algebra.terms import LAST_SCORE, ONE, Entry, K, V
from symloss.kernel.core.goals import Rejected, require
from symloss.kernel.losses.target import Decision, Target
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen

J = tm.Index("j")
MOST_WAYS = 100
_MIRRORED = {"<": ">", "<=": ">="}


@frozen
class Condition:
    """`test relation 0`, for every J whose `guard` is 1. The relation is >, >= or ==."""

    test: Expr
    relation: str
    guard: Expr = ONE

    @classmethod
    def of(cls, test: Expr, relation: str) -> Condition:
        """A bound that holds for a largest entry is one on every entry."""
        if relation in _MIRRORED:
            test, relation = -test, _MIRRORED[relation]
        require(relation != "!=", "a condition of the decoder is no inequality")
        if test.is_Mul:
            test /= abs(test.as_coeff_Mul()[0])
        largest = next((-x for x in test.as_ordered_terms() if isinstance(-x, tm.ClassMax)), None)
        if largest is None:
            return cls(test, relation)
        require(relation != "==" and J not in tm.symbols(test), "a condition of the decoder is too deep")
        body, guard = largest.at(J)
        rest = test + largest - body
        # A class ties with itself.
        is_idle = relation == ">=" and guard == 1 and tm.substitute(rest, {J: K}) == 0
        return cls(rest, relation, differs(J, K) if is_idle else guard)

    def at(self, index: Expr, value: Expr) -> Condition:
        change = {index: value}
        return Condition(tm.substitute(self.test, change), self.relation, tm.substitute(self.guard, change))


@frozen
class Way:
    """A decision, and conditions on the prediction. `K` stands for some class."""

    d: Decision
    conditions: tuple[Condition, ...]


def is_argmax(target: Target) -> bool:
    return target.task.decode is None and not target.task.top and not target.centre


def counted(target: Target) -> Condition | None:
    """If the decision is 1 plus the number of J < n that pass a test: that test."""
    total = target.decoded[0] - 1 if target.task.decode is not None and target.task.decisions is None else None
    if not isinstance(total, tm.ClassSum):
        return None
    passed, guard = total.at(J)
    fits = isinstance(passed, tm.IsPositive | tm.IsNonnegative) and guard == tm.IsPositive(target.space.loss.n - J)
    return Condition(passed.args[0], RELATION[mask_of(passed)], guard) if fits else None


def index_range(target: Target) -> Context:
    """With p inside the simplex, and J among the indices that the decoder's tests have."""
    count = counted(target)
    return target.space.loss.inside.when(count.guard if count else ONE)


def _is_listed(target: Target) -> bool:
    if target.task.decode is None:
        return target.space.coordinates is not None
    return not mentions(target.decoded[0], tm.Binder)


def _listed(target: Target) -> list[Way]:
    """The decision is d exactly if the conditions of one of its ways hold."""
    if target.task.decode is None:
        regions = ((d, facts_of(target.region(d)[0])) for d in target.decisions)
        return [Way(d, tuple(Condition.of(*fact) for fact in facts)) for d, facts in regions]
    space = target.space

    def branches(x: Expr, ctx: Context, conditions: tuple[Condition, ...]) -> Iterator[Way]:
        x = pieces.resolve(x, ctx)
        choices = (c for c in tm.subterms(x) if isinstance(c, tm.Indicator | tm.Extreme) and space.varies(c))
        if (choice := next(choices, None)) is None:
            yield Way(x, conditions)
            return
        for test, relation, value in _outcomes(choice):
            taken = (*conditions, Condition.of(test, relation))
            yield from branches(tm.substitute(x, {choice: value}), ctx.assume((test, relation)), taken)

    ways = list(islice(branches(target.decoded[0], target.decodes_on, ()), MOST_WAYS + 1))
    require(len(ways) <= MOST_WAYS, "the decoder has too many cases")
    return ways


def _outcomes(choice: Expr) -> list[tuple[Expr, str, Expr]]:
    """Each sign that settles a comparison, and what is then left of it."""
    if isinstance(choice, tm.Extreme):
        a, b, *rest = choice.args
        lead = choice.direction * (a - b)
        return [(lead, ">=", choice.func(a, *rest)), (lead, "<", choice.func(b, *rest))]
    test = choice.args[0]
    if isinstance(choice, tm.IsZero):
        return [(test, "==", ONE), (test, ">", tm.ZERO), (test, "<", tm.ZERO)]
    return [(test, RELATION[mask_of(choice)], ONE), (test, RELATION[ANY ^ mask_of(choice)], tm.ZERO)]


def _on_top(score: Expr, target: Target) -> tuple[Condition, ...]:
    guard = differs(J, score.args[1]) if isinstance(score, Entry) else ONE
    conditions = [Condition(score - Entry(V, J), ">=", guard)]
    if target.space.loss.definition.dimension == t.ONE_MORE and score != LAST_SCORE:
        conditions.append(Condition(score - LAST_SCORE, ">="))
    return tuple(conditions)


def _by_largest_score(target: Target) -> list[Way]:
    loss = target.space.loss
    require(is_argmax(target), "the decisions are not listed")
    require(loss.definition.dimension == target.task.decisions in (None, t.ONE_MORE), "the scores are not decisions")
    ways = [Way(K, _on_top(Entry(V, K), target))]
    if target.task.decisions is not None:
        ways.append(Way(loss.n + 1, _on_top(LAST_SCORE, target)))
    return ways


def _first_to_pass(target: Target) -> tuple[tuple[Condition, ...], Condition]:
    """For the decoder `the first class K that passes, or else n + 1`: what passing takes, and the negation of the one
    condition that is more than having the largest score."""
    x, n = target.decoded[0], target.space.loss.n
    choice = x.at(K)[0] if isinstance(x, tm.ClassMin) and x.args[2] == 1 else None
    if (
        not isinstance(choice, tm.If)
        or choice.args[1:] != (K, n + 1)
        or not target.space.loss.definition.score_per_class
    ):
        raise Rejected("no method reads this decoder for every number of classes")
    conditions = tuple(Condition.of(*fact) for fact in facts_of(choice.args[0]))
    others = [c for c in conditions if c not in _on_top(Entry(V, K), target)]
    require(len(others) == 1 and J not in tm.symbols(others[0].test), "a class must pass just one test of its own")
    require(others[0].relation != "==" and others[0].guard == 1, "the test that a class must pass is no inequality")
    return conditions, Condition(-others[0].test, ">" if others[0].relation == ">=" else ">=")


def necessary(target: Target) -> list[Way]:
    """Whatever decision a prediction leads to, it meets the conditions of one of that decision's ways."""
    if _is_listed(target):
        return _listed(target)
    if target.task.decode is None:
        return _by_largest_score(target)
    passes, fails = _first_to_pass(target)
    return [Way(K, passes), Way(target.space.loss.n + 1, (*_on_top(Entry(V, K), target), fails))]


def first_sets(size: int) -> list[tuple[Expr, ...]]:
    """The sets of so many among the first classes, of which there is one more."""
    return list(combinations(map(sp.Integer, range(1, size + 2)), size))


def _ranking_first(d: tuple[Expr, ...]) -> Way:
    outside = sp.Mul(*(differs(J, k) for k in d))
    return Way(d, tuple(Condition(Entry(V, k) - Entry(V, J), ">=", outside) for k in d))


def sufficient(target: Target) -> list[Way]:
    """Some ways, with no `K`, whose conditions lead to their decision."""
    if _is_listed(target):
        return _listed(target)
    first, second = ONE, 2 * ONE
    if target.task.top:
        require(target.space.loss.definition.score_per_class, "the scores are not those of the classes")
        return [_ranking_first(d) for d in first_sets(target.task.top)]
    if count := counted(target):

        def stopping_at(d: Expr) -> Way:
            passed = Condition(count.test, ">", tm.IsPositive(d - J))
            failed = Condition(-count.test, ">", tm.IsNonnegative(J - d) * count.guard)
            return Way(d, (failed,) if d == 1 else (passed, failed))

        return [stopping_at(first), stopping_at(second)]
    if target.task.decode is None:
        general, *last = _by_largest_score(target)
        return [*(Way(k, tuple(x.at(K, k) for x in general.conditions)) for k in (first, second)), *last]
    passes, fails = _first_to_pass(target)
    return [Way(first, tuple(x.at(K, first) for x in passes)), Way(target.space.loss.n + 1, (fails.at(K, J),))]
