"""Derivatives of terms, valid wherever the term is smooth; for a piecewise term, away from its kinks and jumps."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.terms import ONE, ZERO, Unsupported


def derivative(expr: Expr, x: sp.Symbol) -> Expr:
    """By a number."""
    return _derive(expr, x, lambda _: ONE, frozenset())


def along(expr: Expr, vector: sp.Symbol, direction: tm.Vector) -> Expr:
    """The derivative by a vector in a direction, its entries taken as free."""
    avoid = frozenset[sp.Symbol]().union(*map(tm.symbols, direction if isinstance(direction, tuple) else (direction,)))
    return _derive(expr, vector, lambda x: tm.entry(direction, x.args[1]), avoid)


def partial(expr: Expr, vector: sp.Symbol, index: Expr | int) -> Expr:
    """By one entry of a vector."""
    return _derive(expr, vector, lambda x: tm.IsZero(x.args[1] - index), tm.symbols(ZERO + index) | {tm.EACH})


def _derive(expr: Expr, variable: sp.Symbol, leaf: Callable[[Expr], Expr], avoid: frozenset[sp.Symbol]) -> Expr:
    done: dict[Expr, Expr] = {}

    def d(x: Expr) -> Expr:
        if x not in done:
            done[x] = computed(x) if variable in tm.symbols(x) else ZERO
        return done[x]

    def computed(x: Expr) -> Expr:
        if x == variable or isinstance(x, tm.Entry) and x.args[0] == variable:
            return leaf(x)
        if x.is_Add:
            return sp.Add(*map(d, x.args))
        if x.is_Mul:
            slopes = [(k, slope) for k, arg in enumerate(x.args) if (slope := d(arg)) != 0]
            return sp.Add(*(sp.Mul(slope, *x.args[:k], *x.args[k + 1 :]) for k, slope in slopes))
        if x.is_Pow:
            growth = x * sp.log(x.base) * d(x.exp) if d(x.exp) != 0 else ZERO
            return x.exp * x.base ** (x.exp - 1) * d(x.base) + growth
        if isinstance(x, tm.Indicator | tm.Entry | tm.ArgMax):
            return ZERO
        if isinstance(x, tm.If):
            return tm.If(x.args[0], d(x.args[1]), d(x.args[2]))
        if isinstance(x, tm.Extreme):
            first, rest = x.args[0], x.func(*x.args[1:])
            return tm.If(tm.IsPositive(x.direction * (first - rest)), d(first), d(rest))
        if isinstance(x, tm.Unspecified):
            return tm.Unspecified(x.args[0], x.args[1] + 1, x.args[2]) * d(x.args[2])
        if isinstance(x, tm.Binder):
            return bound(x, *x.opened(avoid | {variable}))
        if isinstance(x, sp.Function) and len(x.args) == 1 and not isinstance(x, sp.gamma):
            return x.fdiff() * d(x.args[0])
        raise Unsupported(f"no derivative of {type(x).__name__}")

    def bound(x: tm.Binder, index: sp.Symbol, body: Expr, guard: Expr) -> Expr:
        if isinstance(x, tm.Integral):
            if variable in tm.symbols(body):
                raise Unsupported("no derivative under an integral sign")
            return sp.Add(*(s * x.at(end)[0] * d(end) for s, end in zip((-1, 1), x.args[3:]) if d(end) != 0))
        if isinstance(x, tm.ClassSum):
            return ZERO if d(body) == 0 else tm.ClassSum.of(index, d(body), guard)
        if isinstance(x, tm.ClassProduct):
            other = tm.fresh(tm.Index, avoid | tm.symbols(x) | {index})
            factor, kept = x.at(other)
            return tm.ClassSum.of(index, d(body) * x.of(other, factor, kept * (1 - tm.IsZero(other - index))), guard)
        best = tm.ArgMax.of(index, body if isinstance(x, tm.ClassMax) else -body, guard)
        return tm.substitute(d(body), {index: best})

    return d(expr)
