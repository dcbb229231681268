"""Tactics for a second derivative: split it into a diagonal and squares of sums, or else take its matrix."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import NEGATIVE, POSITIVE, Context
from symloss.algebra.normal import factored, is_zero, normal
from symloss.algebra.terms import EACH, ONE, ZERO, D, Entry
from symloss.kernel.core.goals import Definite
from symloss.kernel.core.proofs import Proof
from symloss.search.core.calculus import slope_at
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks, seen_signs
from symloss.tidy.gather import atoms, coefficients

_D = Entry(D, EACH)


def prove_definite(prover: Prover, goal: Definite) -> Proof | None:
    ctx = goal.ctx
    if ctx.explicit:
        return _by_matrix(prover, goal)
    if not looks(goal.form, ">=", ctx):
        return None
    if proof := _by_running_totals(prover, goal):
        return proof
    for weights, rest in diagonal_parts(goal.form, ctx):
        proof = None
        if looks(weights, ">=", ctx) and looks(rest, ">=", ctx):
            proof = prover.by("diagonal", goal, weights=weights, rest=_as_squares(rest, ctx))
        elif looks(weights, ">", ctx):
            proof = _by_cauchy_schwarz(prover, goal, weights, rest)
        if proof := proof or (_one_exception(prover, goal, weights) if rest == 0 and weights != 0 else None):
            return proof
    return None


def _by_running_totals(prover: Prover, goal: Definite) -> Proof | None:
    weights = ZERO
    for atom in (atom for atom in atoms(goal.form, goal.ctx) if isinstance(atom, tm.ClassSum)):
        body = atom.at(EACH)[0]
        for square in (f for f in sp.Mul.make_args(body) if f.is_Pow and isinstance(f.base, tm.ClassSum)):
            if EACH in tm.symbols(square) and D in tm.symbols(square):
                weights += coefficients(goal.form, atom, goal.ctx).get(1, ZERO) * body / square
    options = (0, 1) if weights != 0 else ()
    return first(prover.by("running_totals", goal, weights=weights, inclusive=k) for k in options)


def _by_matrix(prover: Prover, goal: Definite) -> Proof | None:
    size = int(goal.ctx.n) - (D in goal.ctx.centred)
    small = prover.by("minors", goal, leading=1) if size <= 3 else None
    return small or prover.by("pivots", goal) or (prover.by("minors", goal, leading=0) if size <= 4 else None)


def diagonal_parts(form: Expr, ctx: Context) -> Iterator[tuple[Expr, Expr]]:
    """Ways to write the form as the sum of a_i d_i^2 and a quadratic form in sums and single entries of d."""
    weights, rest = ZERO, normal(form, ctx)
    for atom in (atom for atom in atoms(form, ctx) if isinstance(atom, tm.ClassSum)):
        body, guard = atom.at(EACH)
        if D in tm.symbols(body) and D not in tm.symbols(body / _D**2):
            parts = coefficients(rest, atom, ctx)
            weights, rest = weights + parts.get(1, ZERO) * guard * body / _D**2, parts.get(0, ZERO)
    weights = normal(weights, ctx)
    yield weights, rest
    for entry in (atom for atom in atoms(rest, ctx) if isinstance(atom, Entry) and atom.args[0] == D):
        of_square = coefficients(rest, entry, ctx).get(2, ZERO)
        if of_square != 0:
            at = normal(tm.substitute(weights, {EACH: entry.args[1]}) + of_square, ctx)
            yield tm.If(tm.IsZero(EACH - entry.args[1]), at, weights), normal(rest - of_square * entry**2, ctx)


def squares(form: Expr, ctx: Context) -> Iterator[list[tuple[Expr, Expr]]]:
    """Ways to write a quadratic form in the atoms that hold d as a sum of c L^2, by completing squares."""
    linear = [atom for atom in atoms(form, ctx) if D in tm.symbols(atom)]
    if len(linear) > 6:
        return
    for order in permutations(linear) if len(linear) <= 3 else [linear]:
        rest, found = form, []
        for atom in order:
            parts = coefficients(rest, atom, ctx)
            if 2 in parts:
                line = normal(atom + parts.get(1, ZERO) / (2 * parts[2]), ctx)
                line = sp.Mul(*(f**k for f, k, _ in factored(line, ctx)[1] if D in tm.symbols(f)))
                found.append((normal(parts[2] / coefficients(line, atom, ctx)[1] ** 2, ctx), line))
                rest = normal(rest - found[-1][0] * line**2, ctx)
        if is_zero(rest, ctx):
            yield found


def _as_squares(form: Expr, ctx: Context) -> Expr:
    good = (found for found in squares(form, ctx) if all(looks(c, ">=", ctx) for c, _ in found))
    return next((sp.Add(*(c * line**2 for c, line in found)) for found in good), form)


def vector_of(line: Expr, ctx: Context) -> Expr:
    """The u with line = sum u_i d_i."""
    u = ZERO
    for atom in (atom for atom in atoms(line, ctx) if D in tm.symbols(atom)):
        direction = tm.IsZero(EACH - atom.args[1]) if isinstance(atom, Entry) else sp.Mul(*atom.at(EACH)) / _D
        u += coefficients(line, atom, ctx)[1] * direction
    return u


def _by_cauchy_schwarz(prover: Prover, goal: Definite, weights: Expr, rest: Expr) -> Proof | None:
    ctx = goal.ctx
    for found in squares(rest, ctx):
        negative = [(c, line) for c, line in found if seen_signs(c, ctx) & NEGATIVE]
        if len(negative) != 1:
            continue
        factor, u = -negative[0][0], vector_of(negative[0][1], ctx)
        others = sp.Add(*(c * line**2 for c, line in found if (c, line) != negative[0]))
        shifts = [ZERO, normal(tm.total(u / weights) / tm.total(1 / weights), ctx)] if D in ctx.centred else [ZERO]
        for shift in shifts:
            cert = {"weights": weights, "factor": factor, "vector": u - shift, "rest": others}
            slack = 1 - factor * tm.total((u - shift) ** 2 / weights)
            # The case of equality is shorter to read than a shifted vector.
            options = (0,) if not goal.strict else (0, 1) if seen_signs(slack, ctx) & POSITIVE else (1,)
            if proof := first(prover.by("cauchy_schwarz", goal, **cert, tight=tight) for tight in options):
                return proof
    return None


def _one_exception(prover: Prover, goal: Definite, weights: Expr) -> Proof | None:
    """Bound 1/a(t) on [0, 1 - p_m] by its chord or a tangent, whose sum over the other classes is known."""
    ctx = goal.ctx
    for x in tm.ordered(ctx.simplex & tm.symbols(weights)):
        entry, left = Entry(x, EACH), 1 - Entry(x, tm.M)

        def inverse(at: Expr, entry: Expr = entry) -> Expr:
            return tm.substitute(ONE / weights, {entry: at})

        mean = left / (ctx.n - 1)
        slope = slope_at(1 / weights, entry, mean)
        bounds = [inverse(ZERO) + entry * (inverse(left) - inverse(ZERO)) / left]
        bounds += [inverse(mean) + slope * (entry - mean)] if slope is not None else []
        usable = (normal(bound, ctx) for bound in bounds if not bound.has(tm.UNDEFINED))
        if proof := first(prover.by("one_exception", goal, weights=weights, bound=b, vector=x) for b in usable):
            return proof
    return None
