"""Rules that prove a statement, or show that it fails."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context, facts_of
from symloss.algebra.limits import SMALL, leading, near_zero
from symloss.algebra.lowering import lower, lower_checked, written_out
from symloss.algebra.signs import evident
from symloss.kernel.core.goals import Goal, Sign, defined, met, require
from symloss.kernel.core.proofs import rule
from symloss.kernel.core.statements import (
    Counterexample,
    FailsThroughout,
    Statement,
    conditions_for_a_value,
    scope_at,
)
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen
from symloss.syntax.statement import OPPOSITE, Assertion, free_occurrences, negation, parts

MOST_LISTED = 12


def _about(goal: Statement, relation: t.Node, *hypotheses: t.Node) -> Statement:
    return replace(goal, assertion=replace(goal.assertion, relation=relation).assuming(*hypotheses))


def _single(relation: t.Node) -> tuple[t.Node, str, t.Node]:
    require(isinstance(relation, t.Compare) and len(relation.operators) == 1, "it is not one comparison")
    assert isinstance(relation, t.Compare)
    return relation.operands[0], relation.operators[0], relation.operands[1]


def where_it_is_claimed(goal: Statement) -> Statement:
    """With the hypotheses that come from claiming nothing where a side has no value."""
    assertion = goal.assertion
    if not assertion.where_defined:
        return goal
    return _about(goal, assertion.relation, *conditions_for_a_value(assertion, assertion.relation))


@rule(Statement)
def two_sides(goal: Statement) -> list[Goal]:
    """A comparison holds if its sides have values, and their difference has the sign that it claims."""
    left, operator, right = _single(goal.assertion.relation)
    goal = where_it_is_claimed(goal)
    needs = [] if goal.assertion.where_defined else met([*goal.needs(left), *goal.needs(right)])
    gap = goal.term(left) - goal.term(right)
    require(not gap.has(tm.UNDEFINED), "a side has no value")
    return [*needs, Sign(-gap if "<" in operator else gap, operator.replace("<", ">"), goal.ctx)]


@rule(Statement)
def each_part(goal: Statement) -> list[Goal]:
    """Relations that are joined by `and`, or in a chain, are proved one by one."""
    return [_about(goal, part) for part in parts(goal.assertion.relation)]


@rule(Statement)
def one_alternative(goal: Statement, kept: int) -> list[Goal]:
    """One of several alternatives holds where the others fail, and has a value wherever those before it fail."""
    relation = goal.assertion.relation
    require(isinstance(relation, t.Logic) and relation.operator == "or", "there are no alternatives")
    assert isinstance(relation, t.Logic)
    require(kept in range(len(relation.operands)), "there is no such alternative")
    others = [x for place, x in enumerate(relation.operands) if place != kept]
    needs = [need for x in others for need in goal.needs(x)] if not goal.assertion.where_defined else []
    if kept < len(others) and not goal.assertion.where_defined:
        reached = [negation(x) for x in others[:kept]]
        for part in parts(relation.operands[kept]):
            needs += _about(goal, part, *reached).needs(part)
            reached.append(part)
    return [*met(needs), _about(goal, relation.operands[kept], *map(negation, others))]


@rule(Statement)
def each_class(goal: Statement) -> list[Goal]:
    """For a fixed n, write out the sums, and give the letters for classes each of their values."""
    assertion, goals = goal.assertion, list[Goal]()
    require(goal.n.is_Integer and goal.n <= MOST_LISTED, "the classes are not few")
    names = [name for name in assertion.letters.indices if name in goal.symbols]
    require(len(names) <= 3, "too many letters are classes")
    for at in product(range(1, int(goal.n) + 1), repeat=len(names)):
        values = dict(zip(names, map(t.number, at)))
        relation, *hypotheses = (t.substitute(x, values) for x in (assertion.relation, *assertion.hypotheses))
        case = Statement(replace(assertion, relation=relation, hypotheses=tuple(hypotheses)), listed=True)
        if all(case.term(assertion.for_all(x)) != 0 for x in hypotheses):
            goals.append(case)
    return goals


@frozen
class Failure:
    """A comparison that fails at a point, and its two sides there. None stands for one that has no value."""

    comparison: t.Compare
    sides: tuple[Expr | None, Expr | None]


class Point:
    """The statement's formulas at a witness, once that is found to give each letter a value of its kind."""

    def __init__(self, goal: Counterexample) -> None:
        self.assertion, self.n = goal.assertion, goal.classes
        letters, given = goal.assertion.letters, dict(goal.witness)
        require(self.n >= letters.min_classes and letters.classes in (None, self.n), "the number of classes is wrong")
        unknowns, values = goal.assertion.unknowns(), dict[str, tm.Vector]()
        require(given.keys() == unknowns.keys(), "the witness does not give each letter a value")
        for name, node in unknowns.items():
            read = [lower_checked(x, Context()) for x in t.entries(given[name])]
            numbers = [x for x, needs in read if x.is_Rational and all(evident(*need) for need in needs)]
            has_shape = len(node.indices) == isinstance(given[name], tuple) and 0 < len(read) <= self.n
            require(has_shape and len(numbers) == len(read), f"{name} has no exact value of its shape")
            total = sp.Add(*numbers) + (self.n - len(numbers)) * numbers[-1]
            require(name not in letters.simplex or min(numbers) > 0 and total == 1, f"{name} is not inside the simplex")
            require(name not in letters.centred or total == 0, f"{name} does not sum to zero")
            is_class = numbers[0].is_Integer and 1 <= numbers[0] <= self.n
            require(name not in letters.indices or is_class, f"{name} is not a class")
            values[name] = tm.entry(tuple(numbers), tm.EACH) if node.indices else numbers[0]
        self.ctx, self.scope = Context(sp.Integer(self.n)), scope_at(goal.assertion, values, sp.Integer(self.n))

    def value(self, node: t.Node) -> Expr | None:
        """None only if the formula has no value."""
        term, needs = lower_checked(written_out(node, self.n) if self.n <= MOST_LISTED else node, self.ctx, self.scope)
        if term == tm.UNDEFINED:
            return None
        if all(evident(*need) for need in needs) and not term.has(tm.UNDEFINED) and tm.symbols(term) <= {tm.N}:
            return term
        broken = (self.value(self.assertion.for_all(x)) for x in conditions_for_a_value(self.assertion, node))
        require(any(x is None or evident(x, "==", self.ctx) for x in broken), "it is unknown if a formula has a value")
        return None

    def meets(self, condition: t.Node) -> bool:
        truth = self.value(self.assertion.for_all(condition))
        return truth is not None and evident(truth, ">", self.ctx)

    def failures(self, relation: t.Node) -> list[Failure]:
        """The comparisons whose failing makes the relation fail; none if it is not seen to fail."""
        if len(joined := parts(relation)) > 1:
            return next((found for found in map(self.failures, joined) if found), [])
        if isinstance(relation, t.Logic) and relation.operator == "or":
            found: list[Failure] = []
            for alternative in relation.operands:
                if not (failed := self.failures(alternative)):
                    return []
                found += failed
                if None in failed[-1].sides:
                    break
            return found
        left, operator, right = _single(relation)
        a, b = self.value(left), self.value(right)
        is_failure = not self.assertion.where_defined
        if a is not None and b is not None:
            is_failure = evident(a - b, OPPOSITE[operator], self.ctx)
        return [Failure(t.Compare((operator,), (left, right)), (a, b))] if is_failure else []


@rule(Counterexample)
def at_the_point(goal: Counterexample) -> list[Goal]:
    """At the witness the hypotheses hold, and the relation is false or one of its sides has no value."""
    point = Point(goal)
    require(all(map(point.meets, goal.assertion.hypotheses)), "the witness breaks a hypothesis")
    require(point.failures(goal.assertion.relation), "the statement is not seen to fail at the witness")
    return []


Path = tuple[tuple[str, Expr | tuple[Expr, Expr]], ...]
"""Values that may depend on `SMALL`. A vector is given by its first entry, and the one that all others share."""


def is_about(assertion: Assertion, hypothesis: t.Node, names: tuple[str, ...]) -> bool:
    return all(x.name in (*names, "n") for x in free_occurrences(assertion.for_all(hypothesis)))


def along(goal: FailsThroughout, path: Path) -> tuple[Expr, Context, list[Goal]]:
    """The difference of the two sides on a path, and the goals under which its end meets the hypotheses."""
    assertion, whole = goal.assertion, Statement(goal.assertion)
    letters, unknowns, n = assertion.letters, assertion.unknowns(), whole.n
    is_real = (not unknowns[name].indices and name not in letters.indices for name in goal.fixed)
    require(all(is_real) and dict(path).keys() == unknowns.keys() - set(goal.fixed), "the path has other letters")
    given = [x for x in assertion.hypotheses if is_about(assertion, x, goal.fixed)]
    ctx = replace(Statement(replace(assertion, hypotheses=tuple(given))).ctx, simplex=frozenset(), centred=frozenset())
    values: dict[str, tm.Vector] = {name: whole.symbols[name] for name in goal.fixed}
    allowed, goals = {*values.values(), tm.N, SMALL}, list[Goal]()
    for name, value in path:
        entries = value if isinstance(value, tuple) else (value,)
        require(len(entries) == 1 + len(unknowns[name].indices) <= 2, f"{name} has another shape")
        require(all(tm.symbols(x) <= allowed for x in entries), f"{name} depends on another letter")
        require(name not in letters.indices or value in (1, 2), f"{name} is not a class")
        goals += [need for x in entries for need in defined(x, near_zero(ctx))]
        if name in letters.simplex:
            goals += [_eventually(x, ">", ctx) for x in entries]
        if name in (*letters.simplex, *letters.centred):
            goals.append(Sign(entries[0] + (n - 1) * entries[1] - int(name in letters.simplex), "==", near_zero(ctx)))
        values[name] = tm.entry(value, tm.EACH) if isinstance(value, tuple) else value
    scope = scope_at(assertion, values, n)
    for hypothesis in (x for x in assertion.hypotheses if x not in given):
        truth, needs = lower_checked(assertion.for_all(hypothesis), near_zero(ctx), scope)
        goals += [*met(needs), *(_eventually(x, relation, ctx) for x, relation in facts_of(truth))]
    left, _, right = _single(assertion.relation)
    return lower(left, scope) - lower(right, scope), ctx, goals


def _eventually(x: Expr, relation: str, ctx: Context) -> Sign:
    """A goal under which x has this sign for every small enough value of `SMALL`."""
    require(not x.has(tm.UNDEFINED), "a formula has no value on the path")
    if SMALL not in tm.symbols(x):
        return Sign(x, relation, ctx)
    require(relation[0] in "<>", "not an inequality")
    return Sign(leading(x, ctx).coefficient, relation[0], ctx)


@rule(FailsThroughout)
def near_the_end(goal: FailsThroughout, path: Path) -> list[Goal]:
    """An inequality fails near the end of a path on which the difference of its sides leads with the wrong sign."""
    require(not goal.assertion.where_defined, "the sides may have no value on the path")
    gap, ctx, goals = along(goal, path)
    return [*goals, _eventually(gap, OPPOSITE[_single(goal.assertion.relation)[1]], ctx)]
