"""Rules that estimate: by a classical inequality, by a bound on one subterm, and at the class of an extremum."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import indices_in
from symloss.algebra.limits import limit
from symloss.algebra.normal import is_zero
from symloss.algebra.terms import ONE, ZERO
from symloss.kernel.core.goals import Goal, Sign, defined, require, smooth
from symloss.kernel.core.proofs import rule
from symloss.kernel.core.rules.inequalities import instance
from symloss.kernel.core.rules.signs import interval, within


@rule(Sign)
def classical(
    goal: Sign, name: str, terms: tuple[Expr, ...], guard: Expr = ONE, strict_at: Expr | None = None
) -> list[Goal]:
    """This is one of the classical inequalities. It is strict if its case of equality fails at some class."""
    require(goal.relation == ">=" or goal.relation == ">" and strict_at is not None, "not an inequality of this kind")
    found = instance(name, terms, guard, goal.ctx, strict_at)
    require(is_zero(goal.expr - found.gap, goal.ctx), "the term is not the difference of the inequality's sides")
    return list(found.needs)


@rule(Sign)
def subtract(goal: Sign, gap: Expr, multiplier: Expr, rest: Expr, strict: int = 0) -> list[Goal]:
    """A term is at least what is left after taking away a product of two non-negative terms."""
    require(goal.relation in (">", ">="), "not an inequality")
    ctx, relation = goal.ctx, ">" if strict else ">="
    require(is_zero(goal.expr - multiplier * gap - rest, ctx), "the parts do not add up to the term")
    return [
        *(need for x in (gap, multiplier, rest) for need in defined(x, ctx)),
        Sign(multiplier, relation, ctx),
        Sign(gap, relation, ctx),
        Sign(rest, ">=" if strict else goal.relation, ctx),
    ]


def _require_replaceable(goal: Sign, term: Expr, variable: sp.Symbol, *others: Expr) -> None:
    """The term is a real number, and the variable that is to stand for it is new."""
    everything = (goal.expr, term, *others, *(fact for fact, _ in goal.ctx.facts))
    heads = {x.args[0] for y in everything for x in tm.subterms(y) if isinstance(x, tm.Entry | tm.Unspecified)}
    is_number = not isinstance(term, tm.Index | tm.ArgMax) and term != tm.N and term not in heads and tm.symbols(term)
    require(is_number and not goal.ctx.generic, "the term is not a real number")
    taken = goal.ctx.symbols.union(*map(tm.symbols, everything))
    require(type(variable) is sp.Symbol and variable not in taken | {tm.UNDEFINED}, "the variable is not new")


@rule(Sign)
def at_bound(
    goal: Sign, term: Expr, bound: Expr, side: int, variable: sp.Symbol, low: Expr, high: Expr, strict: int = 0
) -> list[Goal]:
    """Where a formula increases with a subterm, it is at least its value at a lower bound of that subterm; where it
    decreases, at an upper bound."""
    require(goal.relation in (">", ">=") and side in (1, -1), "not an inequality")
    require(low != sp.oo and high != -sp.oo, "not an interval")
    _require_replaceable(goal, term, variable, bound, low, high)
    ctx, relation = goal.ctx, ">" if strict else ">="
    function, inside = tm.substitute(goal.expr, {term: variable}), ctx.between(variable, low, high)
    return [
        *(need for x in (term, bound) for need in (*defined(x, ctx), *within(x, low, high, ctx))),
        *smooth(function, variable, inside),
        Sign(side * derivative(function, variable), relation, inside),
        Sign(side * (term - bound), relation, ctx),
        Sign(tm.substitute(function, {variable: bound}), ">=" if strict else goal.relation, ctx),
    ]


@rule(Sign)
def rescale(goal: Sign, term: Expr, unit: Expr, power: int, variable: sp.Symbol) -> list[Goal]:
    """A positive term is any other positive term times a power of a positive number."""
    require(type(power) is int and 0 < power < 10, "the power is not a small whole number")
    _require_replaceable(goal, term, variable, unit)
    ctx, change = goal.ctx, {term: unit * variable**power}
    carried = ((tm.substitute(x, change), relation) for x, relation in ctx.facts)
    return [
        *(need for x in (term, unit) for need in within(x, ZERO, sp.oo, ctx)),
        Sign(tm.substitute(goal.expr, change), goal.relation, ctx.assume((variable, ">"), *carried)),
    ]


@rule(Sign)
def attained(goal: Sign, extremum: Expr, index: tm.Index) -> list[Goal]:
    """A maximum or minimum over the classes is attained at some class."""
    ctx = goal.ctx
    require(isinstance(extremum, tm.ClassMax | tm.ClassMin) and not ctx.generic, "the term is no extremum")
    taken = ctx.symbols | tm.symbols(goal.expr) | tm.symbols(extremum)
    require(isinstance(index, tm.Index) and index not in taken and tm.is_closed(index), "the class is not new")
    body, guard = extremum.at(index)
    direction = 1 if isinstance(extremum, tm.ClassMax) else -1
    rivals = (extremum.at(other) for other in indices_in(goal.expr))
    facts = [(direction * (body - term), ">=") for term, counts in rivals if counts == 1]
    return [
        *defined(extremum, ctx),
        Sign(tm.substitute(goal.expr, {extremum: body}), goal.relation, ctx.when(guard).assume(*facts)),
    ]


@rule(Sign)
def above_its_chord(goal: Sign, variable: sp.Symbol) -> list[Goal]:
    """A concave function on a bounded open interval is not negative if its limits at the two ends are not."""
    require(goal.relation in (">", ">=") and not goal.ctx.generic, "not an inequality")
    low, high = interval(variable, goal.ctx)
    rest = goal.ctx.without(variable)
    ctx = rest.between(variable, low, high)
    ends = [limit(goal.expr, variable, end, side, rest) for end, side in ((low, 1), (high, -1))]
    require(not any(x.is_infinite for x in (low, high, *ends)), "the interval or a limit is infinite")
    return [
        *within(variable, low, high, goal.ctx),
        *smooth(goal.expr, variable, ctx),
        *(Sign(x, ">=", rest) for x in ends),
        Sign(-derivative(derivative(goal.expr, variable), variable), goal.relation, ctx),
    ]


@rule(Sign)
def by_squaring(goal: Sign, large: Expr, small: Expr) -> list[Goal]:
    """A non-negative term exceeds another if its square exceeds the other's."""
    require(goal.relation in (">", ">="), "not an inequality")
    require(is_zero(goal.expr - large + small, goal.ctx), "the term is not the difference of the two")
    return [
        *defined(large, goal.ctx),
        *defined(small, goal.ctx),
        Sign(large, ">=", goal.ctx),
        Sign(large**2 - small**2, goal.relation, goal.ctx),
    ]
