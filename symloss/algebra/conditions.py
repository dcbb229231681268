"""A condition as facts. As typed it also asks that its formulas have values, even where SymPy cancels them."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symloss.algebra import terms as tm
from symloss.algebra.context import Context, Fact, facts_of, indices_in
from symloss.algebra.domain import Requirement, requirements
from symloss.algebra.lowering import Scope, compared, lower, lower_checked
from symloss.algebra.signs import evident
from symloss.syntax import tree as t


def with_facts(ctx: Context, facts: list[Fact]) -> Context:
    """A fact with a free index is one about every class."""
    universal = tuple(fact for fact in facts if indices_in(fact[0]))
    return replace(ctx, universal=ctx.universal + universal).assume(*(f for f in facts if f not in universal))


def facts_as_typed(condition: t.Node, scope: Scope, n: sp.Expr) -> list[Fact]:
    """So `sqrt(x)^2 < 1` gives x < 1 and x >= 0."""
    return [*facts_of(lower(condition, scope)), *cancelled_needs(condition, scope, n)]


def cancelled_needs(condition: t.Node, scope: Scope, n: sp.Expr) -> list[Fact]:
    """What the condition needs in order to have a value, and its term no longer shows."""
    bare = Context(n)
    parts = (lower_checked(_in_turn(part), bare, scope) for part in t.conjuncts(condition))
    needs = [need for _, more in parts for need in more if not _is_about_places(need[0], condition)]
    if not needs:
        return []
    facts = facts_of(lower(condition, scope))
    implied = [_as_fact(need) for x, _ in facts for need in requirements(x, bare)]
    known = with_facts(bare, [*facts, *implied])
    lost = (_as_fact((x, to, where)) for x, to, where in needs if not evident(x, to, known.assume(*where.facts)))
    return [fact for fact in dict.fromkeys(lost) if fact not in implied]


def _in_turn(node: t.Node) -> t.Node:
    """With `and` and `or` as choices: an operand needs a value only if the earlier ones leave the answer open."""
    node = t.map_children(node, _in_turn)
    if not isinstance(node, t.Logic) or node.operator == "not":
        return node
    *earlier, result = node.operands
    for test in reversed(earlier):
        result = t.If(test, result, t.Const("false")) if node.operator == "and" else t.If(test, t.Const("true"), result)
    return result


def _is_about_places(x: sp.Expr, condition: t.Node) -> bool:
    """Whether a need says only that an entry exists, or is one of numbers, which the reader has checked."""
    letters = {s for s in tm.symbols(x) if not isinstance(s, tm.Index)}
    has_entries = any(isinstance(node, t.Var | t.Param) and node.indices for node in t.walk(condition))
    return not letters or letters == {tm.N} and has_entries


def _as_fact(need: Requirement) -> Fact:
    """A need in a branch or under a guard holds if that is reached. Its classes get standard names."""
    x, relation, where = need
    if where.facts:
        x = compared(relation, x)
        for gap, to in reversed(where.facts):
            x = tm.If(compared(to, gap), x, tm.ONE)
        x, relation = x - 1, "=="
    indices = indices_in(x)
    names = ["i"] if len(indices) == 1 else [f"i{k + 1}" for k in range(len(indices))]
    return tm.substitute(x, dict(zip(indices, map(tm.Index, names)))), relation
