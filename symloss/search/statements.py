"""Tactics for a statement, and the search for the best constant in one that fails."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice, product
from math import inf

import sympy as sp
from flint import fmpq
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import NEGATIVE, NULL, POSITIVE
from symloss.algebra.limits import SMALL, limit_at_zero
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import ONE, ZERO
from symloss.kernel.core.goals import Rejected, Sign
from symloss.kernel.core.proofs import Proof
from symloss.kernel.core.rules.statements import Path, along
from symloss.kernel.core.statements import FailsThroughout, Statement
from symloss.search.core.estimates import Estimating
from symloss.search.core.prover import Prover, Tactic, first
from symloss.search.core.samples import satisfies, seen_signs
from symloss.search.core.values import Point, fraction, value
from symloss.search.tactics import TACTICS
from symloss.search.vector.optima import prove_logarithmic_sign
from symloss.syntax import tree as t
from symloss.syntax.statement import free_occurrences, parts
from symloss.tidy.printing import neat

_MOST_PATHS, _NEAR = 400, fmpq(1, 10**9)


def statement_prover(is_easy: bool = False) -> Prover:
    """If it `is_easy`, it proves only the signs that are evident."""
    for_signs: tuple[Tactic, ...] = (_evidently,) if is_easy else (Estimating(), prove_logarithmic_sign)
    return Prover({**TACTICS, Sign: for_signs, Statement: (prove_statement,)})


def _evidently(prover: Prover, goal: Sign) -> Proof | None:
    return prover.by("evident", goal)


def prove_statement(prover: Prover, goal: Statement) -> Proof | None:
    relation = goal.assertion.relation
    if len(parts(relation)) > 1:
        return prover.by("each_part", goal)
    if isinstance(relation, t.Logic):
        longest_first = sorted(range(len(relation.operands)), key=lambda k: -t.size(relation.operands[k]))
        return first(prover.by("one_alternative", goal, kept=k) for k in longest_first)
    if goal.listed or goal.n == tm.N:
        return prover.by("two_sides", goal)
    rules = ("each_class", "two_sides") if goal.n == 2 else ("two_sides", "each_class")
    with prover.limited(prover.work * 2 // 3):
        proof = prover.by(rules[0], goal)
    return proof or prover.by(rules[1], goal)


def best_constants(goal: Statement) -> Iterator[tuple[t.Compare, Path]]:
    """Bounds on a letter that enters an inequality linearly, each with a path on which it cannot be bettered."""
    assertion, relation = goal.assertion, goal.assertion.relation
    if not isinstance(relation, t.Compare) or len(relation.operators) > 1 or relation.operators[0][0] not in "<>":
        return
    left, right = map(goal.term, relation.operands)
    gap = left - right if ">" in relation.operators[0] else right - left
    assumed = {x.name for node in assertion.hypotheses for x in free_occurrences(node)}
    for name, node in assertion.unknowns().items():
        c = goal.symbols[name]
        if name not in assumed or node.indices or isinstance(c, tm.Index) or len(goal.symbols) < 2:
            continue
        slope = derivative(gap, c)
        seen = seen_signs(slope, goal.ctx) & ~NULL
        if c in tm.symbols(slope) or pieces.varies_in_pieces(gap, c) or seen not in (POSITIVE, NEGATIVE):
            continue
        root, side = -tm.substitute(gap, {c: ZERO}) / slope, 1 if seen == POSITIVE else -1
        for path in _extreme_paths(goal, name, side * root):
            with suppress(tm.Unsupported, Rejected):
                on_path, ctx, _ = along(FailsThroughout(assertion, (name,)), path)
                bound = limit_at_zero(-tm.substitute(on_path, {c: ZERO}) / derivative(on_path, c), ctx)
                for operator in () if bound.is_infinite else (">=", ">") if side > 0 else ("<=", "<"):
                    yield t.Compare((operator,), (node, to_tree(neat(bound, ctx)))), path


def _extreme_paths(goal: Statement, constant: str, height: Expr) -> list[Path]:
    """The two paths, of a few simple ones, at whose ends the term is greatest."""
    names = [name for name in goal.symbols if name != constant]
    ctx, scored = goal.ctx.without(goal.symbols[constant]), []
    counts = (ctx.fewest_classes, ctx.fewest_classes + 3) if goal.n == tm.N else (int(goal.n),)
    for place, values in enumerate(islice(product(*(_ends(goal, name) for name in names)), _MOST_PATHS)):
        path = tuple(zip(names, values))
        ends = [_near_end(goal, path, n) for n in counts]
        heights = [value(height, end) if satisfies(end, ctx) else None for end in ends]
        if None not in heights:
            total = sum(map(fraction, heights), Fraction(0))
            scored.append(
                (-round(float(total), 6) if abs(total) < 1e300 else -inf * (1 if total > 0 else -1), place, path)
            )
    return [path for _, _, path in sorted(scored, key=lambda item: item[:2])[:2]]


def _ends(goal: Statement, name: str) -> list[Expr | tuple[Expr, Expr]]:
    letters, n, half = goal.assertion.letters, goal.n, sp.S.Half
    if name in letters.indices:
        return [ONE, 2 * ONE]
    if name in letters.simplex:
        firsts = dict.fromkeys((half, half + SMALL, 1 / n, (1 + SMALL) / n, SMALL, 1 - SMALL))
        return [(x, (1 - x) / (n - 1)) for x in firsts]
    numbers = [ZERO, ONE, -ONE, half, SMALL, -SMALL, 1 + SMALL, 1 - SMALL, half + SMALL, 1 / SMALL, -1 / SMALL]
    if name in letters.centred:
        return [(x, -x / (n - 1)) for x in numbers]
    if goal.assertion.unknowns()[name].indices:
        return [(ONE, ONE), (ONE, -ONE), *((x, ZERO) for x in numbers)]
    return list(numbers)


def _near_end(goal: Statement, path: Path, n: int) -> Point:
    point: Point = {tm.N: n}
    for name, x in path:
        numbers = [value(entry, {tm.N: n, SMALL: _NEAR}) for entry in (x if isinstance(x, tuple) else (x,))]
        point[goal.symbols[name]] = numbers + numbers[-1:] * (n - 2) if isinstance(x, tuple) else numbers[0]
    return point
