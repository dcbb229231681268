"""Solving one equation for one unknown, by undoing the operations around it. The kernel checks by substituting."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.normal import normal, rational
from symloss.algebra.rational import by_power
from symloss.algebra.terms import ONE, ZERO

_INVERSES = {sp.exp: sp.log, sp.log: sp.exp, sp.tanh: sp.atanh, sp.sinh: sp.asinh, sp.asinh: sp.sinh}
_INVERSES |= {sp.atan: sp.tan, sp.erf: sp.erfinv, sp.atanh: sp.tanh, sp.erfinv: sp.erf, sp.tan: sp.atan}
MAX_REWRITES = 3


def solutions(left: Expr, right: Expr, x: sp.Symbol, ctx: Context) -> list[Expr]:
    """Candidates for the x with left = right, where only the left side holds x. Some may be no solutions."""
    found: list[Expr] = []
    with suppress(tm.Unsupported):
        found += (root for root in _undone(left, right, x, ctx, MAX_REWRITES) if not root.has(sp.I, sp.zoo, sp.nan))
    return list(dict.fromkeys(found))[:4]


def _undone(left: Expr, right: Expr, x: sp.Symbol, ctx: Context, rewrites: int) -> Iterator[Expr]:
    if left == x:
        yield right
        return
    moving = [arg for arg in left.args if x in tm.symbols(arg)]
    if len(moving) == 1 and (steps := _steps(left, moving[0], right)):
        for value in steps:
            yield from _undone(moving[0], value, x, ctx, rewrites)
    elif moving and rewrites:
        for inner, value in _collected(left, right, x, ctx):
            yield from _undone(inner, value, x, ctx, rewrites - 1)


def _steps(left: Expr, inner: Expr, right: Expr) -> list[Expr]:
    """The values of `inner`, the one argument that holds the unknown."""
    if left.is_Add:
        return [right - (left - inner)]
    if left.is_Mul:
        return [right / sp.Mul(*(factor for factor in left.args if factor != inner))]
    if left.is_Pow and inner == left.base:
        root = right ** (1 / left.exp)
        if left.exp.is_Integer and abs(left.exp) > 1:
            return [root, -root if left.exp % 2 == 0 else -((-right) ** (1 / left.exp))]
        return [root]
    if left.is_Pow:
        return [sp.log(right) / sp.log(left.base)]
    return [_INVERSES[left.func](right)] if left.func in _INVERSES else []


def _collected(left: Expr, right: Expr, x: sp.Symbol, ctx: Context) -> Iterator[tuple[Expr, Expr]]:
    """Equations with fewer occurrences of the unknown: powers are joined, or a polynomial in one atom is solved."""
    if (joined := sp.powsimp(normal(left, ctx), force=True, combine="exp")).count(x) == 1:
        yield joined, right
        return
    level = sp.Dummy()
    fraction = rational(left - level, ctx)
    degrees = zip(fraction.generators, fraction.numerator.degrees())
    places = [k for k, (atom, degree) in enumerate(degrees) if degree > 0 and x in tm.symbols(atom)]
    if len(places) != 1:
        yield from _two_powers(left - right, x, ctx)
        return
    parts = {k: fraction.expr(part) for k, part in by_power(fraction.numerator, places[0]).items()}
    parts = {k: value for k, part in parts.items() if (value := tm.substitute(part, {level: right})) != 0}
    parts = {k - min(parts): part for k, part in parts.items()}
    atom, top = fraction.generators[places[0]], max(parts, default=0)
    if len(parts) == 2:
        yield atom**top, normal(-parts[0] / parts[top], ctx)
    elif top == 2:
        a, b, c = (parts.get(k, ZERO) for k in (2, 1, 0))
        yield from ((atom, (s * sp.sqrt(normal(b**2 - 4 * a * c, ctx)) - b) / (2 * a)) for s in (1, -1))


def _two_powers(gap: Expr, x: sp.Symbol, ctx: Context) -> Iterator[tuple[Expr, Expr]]:
    """Two terms cancel, whose ratio is one power with a symbolic exponent, as in t^a = c (1 - t)^a."""
    sums = (factor for factor in (gap, *sp.Mul.make_args(normal(gap, ctx))) if factor.is_Add and len(factor.args) == 2)
    for first, second in (factor.args for factor in sums):
        scale, exponents = ONE, defaultdict[Expr, Expr](lambda: ZERO)
        for factor in sp.Mul.make_args(-first / second):
            base, exponent = factor.as_base_exp()
            if x in tm.symbols(factor):
                exponents[base] += exponent
            else:
                scale *= factor
        unit = normal(next(iter(exponents.values()), ZERO), ctx)
        if not unit.is_Rational and not any(x in tm.symbols(k) for k in exponents.values()):
            shares = {base: normal(k / unit, ctx) for base, k in exponents.items()}
            if all(k.is_Integer for k in shares.values()):
                yield sp.Mul(*(base**k for base, k in shares.items())), (1 / scale) ** (1 / unit)
                return


def linear_root(equation: Expr, x: sp.Symbol, ctx: Context) -> Expr | None:
    """The x at which an equation that is linear in x holds, with no regard to a division by zero."""
    fraction = rational(equation, ctx)
    parts = by_power(fraction.numerator, fraction.generators.index(x)) if x in fraction.generators else {}
    if 1 not in parts or max(parts) > 1:
        return None
    return normal(-fraction.expr(parts[0]) / fraction.expr(parts[1]), ctx) if 0 in parts else ZERO
