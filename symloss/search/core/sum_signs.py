"""Tactics for the sign of a term with sums over the classes: term by term, or between the sums' extreme values."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.context import mentions
from symloss.algebra.normal import normal
from symloss.algebra.pieces import PIECEWISE
from symloss.algebra.terms import EACH, ZERO
from symloss.kernel.core.goals import Sign
from symloss.kernel.core.proofs import Proof
from symloss.search.core import calculus
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks
from symloss.tidy.gather import atoms, coefficients, coordinates


def variable_for(goal: Sign) -> sp.Symbol:
    taken = goal.ctx.symbols | tm.symbols(goal.expr)
    return next((s for s in sp.symbols("t s u x") if s not in taken), goal.ctx.fresh(sp.Symbol, goal.expr))


def _sums_in(goal: Sign) -> list[Expr]:
    return [x for x in atoms(goal.expr, goal.ctx) if isinstance(x, tm.ClassSum)]


def under_sum(prover: Prover, goal: Sign) -> Proof | None:
    """Put everything under one sum, adding a multiple of sum (p_i - 1/n), and compare term by term."""
    ctx = goal.ctx
    if isinstance(goal.expr, tm.ClassSum) and (proof := prover.by("termwise", goal)):
        return proof
    if ctx.explicit or EACH in ctx.symbols | tm.symbols(goal.expr):
        return None
    body, rest = ZERO, goal.expr
    for atom in _sums_in(goal):
        parts = coefficients(rest, atom, ctx)
        if set(parts) <= {0, 1} and 1 in parts:
            summand, guard = atom.at(EACH)
            body, rest = body + parts[1] * tm.If(guard, summand, ZERO), parts.get(0, ZERO)
    if body == 0 or isinstance(goal.expr, tm.ClassSum) and rest == 0 and goal.expr.at(EACH)[0] == body:
        return None
    forms = (tm.total(x) for x in _padded(body, rest, goal) if looks(x, goal.relation, ctx))
    return first(prover.by("have", goal, form=form) for form in forms if form != goal.expr)


def _padded(body: Expr, rest: Expr, goal: Sign) -> Iterator[Expr]:
    n = goal.ctx.n
    yield body + rest / n
    entries = [tm.Entry(x, EACH) for x in tm.ordered(goal.ctx.simplex) if coordinates(body, x)]
    if len(entries) == 2 and mentions(body, *PIECEWISE):
        yield from (body + rest * sp.Add(*entries) / 2 + k * (entries[0] - entries[1]) / 2 for k in (0, 1, -1, 2, -2))
    for entry in entries:
        yield body + rest * entry
        slope = calculus.slope_at(body, entry, 1 / n)
        if slope is not None:
            yield body + rest / n - slope * (entry - 1 / n)


def by_bounding_sums(prover: Prover, goal: Sign) -> Proof | None:
    """A sum of f(p_i) lies between its values at the centre and at a vertex, if f is convex or concave."""
    ctx = goal.ctx
    sums = [x for x in tm.subterms(normal(goal.expr, ctx)) if isinstance(x, tm.ClassSum) and tm.is_closed(x)]
    for total in sums[:1] if len(sums) <= 2 and goal.expr.has(*sums) else ():
        for low, high in _sum_bounds(total, goal):
            if goal.expr - total in (-low,) or goal.expr + total == high:
                continue
            for relation in (">", ">="):
                if looks(total - low, relation, ctx) and looks(high - total, relation, ctx):
                    cert = {"term": total, "low": low, "high": high, "relation": relation, "scaled": 1}
                    if proof := prover.by("between", goal, name=variable_for(goal), **cert):
                        return proof
    return None


def _sum_bounds(total: Expr, goal: Sign) -> Iterator[tuple[Expr, Expr]]:
    ctx = goal.ctx
    span = bounds(total, ctx)
    if abs(span.low) != inf and abs(span.high) != inf:
        yield sp.Rational(span.low), sp.Rational(span.high)
    for x in tm.ordered(ctx.simplex & tm.symbols(total)):
        ends = [tm.plug(total, {x: point}) for point in ((1 / ctx.n,), tm.IsZero(EACH - 1))]
        if not any(end.has(tm.UNDEFINED) for end in ends):
            centre, vertex = (normal(end, ctx) for end in ends)
            yield from ((centre, vertex), (vertex, centre))
