"""Tactics for transcendental inequalities: bounds such as log x <= x - 1, monotonicity, and bisection."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf

import sympy as sp
from sympy import Expr

from symloss.algebra import signs
from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.calculus import derivative
from symloss.algebra.context import NEGATIVE, NULL, POSITIVE, SIGNS, mentions
from symloss.algebra.continuity import solve_linear
from symloss.algebra.normal import factored, is_zero, normal
from symloss.algebra.terms import ONE, ZERO
from symloss.kernel.core.goals import Sign
from symloss.kernel.core.proofs import Proof
from symloss.kernel.core.rules.signs import interval
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks, seen_signs
from symloss.tidy.gather import atoms, coefficients, length


def is_transcendental(atom: Expr) -> bool:
    return bool(tm.symbols(atom)) and (isinstance(atom, sp.Function) or atom.is_Pow and not atom.exp.is_Rational)


def slope_at(expr: Expr, entry: Expr, point: Expr) -> Expr | None:
    x = sp.Dummy()
    slope = tm.substitute(derivative(tm.substitute(expr, {entry: x}), x), {x: point})
    return None if slope.has(tm.UNDEFINED) else slope


def by_calculus(prover: Prover, goal: Sign) -> Proof | None:
    if mentions(goal.expr, tm.Binder, tm.Entry, tm.Unspecified) and not mentions(goal.expr, sp.log):
        return None
    found = atoms(goal.expr, goal.ctx)
    if all(x.is_Symbol or isinstance(x, tm.Entry) for x in found) or length(goal.expr) > 1500:
        return None
    for method in (_by_monotonicity, _by_bounds, _by_bisection, _by_halves):
        with prover.limited(400 >> prover.steps):
            if prover.work > 0 and (proof := method(prover, goal)):
                return proof
    return None


def _variables(goal: Sign) -> list[sp.Symbol]:
    vectors = {t.args[0] for t in tm.subterms(goal.expr) if isinstance(t, tm.Entry | tm.Unspecified)}
    numbers = [s for s in tm.ordered(tm.symbols(goal.expr) - vectors) if s != tm.N and not isinstance(s, tm.Index)]
    return sorted(numbers, key=lambda s: isinstance(s, tm.Parameter))[:3]


def _by_monotonicity(prover: Prover, goal: Sign) -> Proof | None:
    ctx = goal.ctx
    for x in _variables(goal):
        low, high = interval(x, ctx)
        if closed := [end for end in (low, high) if not end.is_infinite and signs.sign(x - end, ctx) & NULL]:
            other = ">" if closed[0] == low else "<"
            if proof := prover.by("cases", goal, on=x - closed[0], relations=("==", other)):
                return proof
            continue
        for divisor in _divisors(goal, x):
            if prover.work > 0 and (proof := _divided(prover, goal, x, divisor)):
                return proof
    return None


def _divisors(goal: Sign, x: sp.Symbol) -> Iterator[Expr]:
    """Positive terms after division by which a derivative loses a transcendental atom."""
    ctx, found = goal.ctx, []
    for atom in (atom for atom in atoms(goal.expr, ctx) if x in tm.symbols(atom) and not atom.is_Symbol):
        parts = coefficients(goal.expr, atom, ctx)
        vanishing = isinstance(atom, sp.Function) and not isinstance(atom, sp.exp | sp.sin | sp.cos)
        for part in (parts[max(parts)],) if vanishing else (parts.get(0, ONE), parts[max(parts)] * atom ** max(parts)):
            moving = sp.Mul(*(f**k for f, k, _ in factored(part, ctx)[1] if x in tm.symbols(f)))
            found.append((not vanishing, moving))
    seen: set[Expr] = set()
    for _, divisor in sorted([*found, (True, ONE)], key=lambda item: (item[0], length(item[1]))):
        mask = seen_signs(divisor, ctx)
        if divisor not in seen and mask in (POSITIVE, NEGATIVE) and len(seen) < 3:
            seen.add(divisor)
            yield divisor if mask == POSITIVE else -divisor


def _divided(prover: Prover, goal: Sign, x: sp.Symbol, divisor: Expr) -> Proof | None:
    ctx = goal.ctx
    quotient = goal.expr if divisor == 1 else _term_by_term(goal.expr, divisor, goal)
    slope = normal(derivative(quotient, x), ctx)
    mask = seen_signs(slope, ctx)

    def monotone(premise: Sign) -> Proof | None:
        if premise.expr != quotient:
            return prover.prove(premise)
        sides = [side for side in (1, -1) if looks(side * slope, ">=", premise.ctx)]
        orders = (1, 0) if premise.relation == ">" else (0,)
        return first(prover.by("monotone", premise, variable=x, side=s, strict=k) for s in sides for k in orders)

    if mask & POSITIVE and mask & NEGATIVE:
        turning = _turning_point(slope, x, goal)
        return None if turning is None else _split_at(prover, goal, x - turning)
    if divisor == 1:
        return monotone(goal)
    lemmas: tuple[tuple[Expr, str], ...] = ((quotient, goal.relation),)
    if not signs.evident(divisor, ">", ctx):
        lemmas = ((divisor, ">"), *lemmas)
    return prover.using("have", goal, {"lemmas": lemmas}, monotone)


def _term_by_term(expr: Expr, divisor: Expr, goal: Sign) -> Expr:
    for atom in (atom for atom in atoms(expr, goal.ctx) if is_transcendental(atom)):
        return sp.Add(*(normal(c / divisor, goal.ctx) * atom**k for k, c in coefficients(expr, atom, goal.ctx).items()))
    return normal(expr / divisor, goal.ctx)


def _turning_point(slope: Expr, x: sp.Symbol, goal: Sign) -> Expr | None:
    roots = [solve_linear(factor, x, goal.ctx) for factor, k, _ in factored(slope, goal.ctx)[1] if k > 0]
    guesses = [point for point in (ZERO, sp.S.Half, ONE) if is_zero(tm.substitute(slope, {x: point}), goal.ctx)]
    inside = (r for r in (*roots, *guesses) if r is not None and seen_signs(x - r, goal.ctx) | NULL == 7)
    return next(inside, None)


def _split_at(prover: Prover, goal: Sign, on: Expr) -> Proof | None:
    return prover.by(
        "cases", goal, on=on, relations=tuple(r for r in (">", "==", "<") if SIGNS[r] & signs.sign(on, goal.ctx))
    )


def _known_bounds(atom: Expr, goal: Sign) -> Iterator[tuple[Expr, Expr]]:
    """Classical bounds to try; each is proved where it is used."""
    if isinstance(atom, sp.log):
        u = atom.args[0]
        yield 1 - 1 / u, u - 1
        pade, cubic = 2 * (u - 1) / (u + 1), (u**2 - 1) / (2 * u)
        yield from ((pade, cubic), (cubic, pade))
    elif isinstance(atom, sp.exp):
        yield 1 + atom.args[0], sp.oo
    elif isinstance(atom, sp.atan):
        u = atom.args[0]
        yield from ((u / (1 + u**2), u), (u, u / (1 + u**2)))
    elif atom.is_Pow and not atom.exp.is_Rational:
        tangent = 1 + atom.exp * (atom.base - 1)
        yield from ((tangent, sp.oo), (ZERO, tangent), (ZERO, atom.base), (atom.base, ONE))


def _by_bounds(prover: Prover, goal: Sign) -> Proof | None:
    ctx = goal.ctx
    if (
        len(found := [atom for atom in atoms(goal.expr, ctx) if is_transcendental(atom)]) == 1
        and length(goal.expr) < 14
    ):
        return None
    name = ctx.fresh(sp.Symbol, goal.expr)
    for atom in found:
        for low, high in _known_bounds(atom, goal):
            for relation in (">", ">="):
                gaps = [gap for gap in (atom - low, high - atom) if not gap.has(sp.oo)]
                if all(looks(gap, relation, ctx) for gap in gaps):
                    cert = {"term": atom, "low": low, "high": high, "relation": relation, "scaled": 1}
                    if goal.expr.has(atom) and (proof := prover.by("between", goal, name=name, **cert)):
                        return proof
                    break
    return None


def _by_bisection(prover: Prover, goal: Sign) -> Proof | None:
    if len(tm.symbols(goal.expr)) > 2 or prover.steps > 3 or not looks(goal.expr, ">", goal.ctx):
        return None
    prover.work -= 10
    return prover.by("bisection", goal, boxes=max(12_000 // length(goal.expr), 60))


def _by_halves(prover: Prover, goal: Sign) -> Proof | None:
    """Treat the two ends of a whole interval apart."""
    for x in _variables(goal)[:1] if prover.steps <= 2 else ():
        low, high = bounds(x, goal.ctx)[:2]
        if (low, high) in ((0, 1), (-inf, inf), (0, inf)):
            return _split_at(prover, goal, x - (sp.S.Half if high == 1 else 0 if low else 1))
    return None
