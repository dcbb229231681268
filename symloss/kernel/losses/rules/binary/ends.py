"""Limits at the end of a cell.

A term f(u(x)) tends to the limit of f at infinity if u tends to infinity, however fast; exp(-x^3) is such a term.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.limits import Undetermined, limit
from symloss.algebra.normal import expanded, normal
from symloss.algebra.signs import evident
from symloss.kernel.losses.one_number import Pair

INNER = sp.Symbol("u")


def nestings(terms: Pair, x: sp.Symbol) -> Iterator[tuple[Expr, Pair]]:
    """Each u, inner ones first, through which alone the terms depend on x; and the terms in `INNER`, for u."""
    for u in tm.subterms(terms[0]) if not any(INNER in tm.symbols(term) for term in terms) else ():
        if u != x and x in tm.symbols(u) and tm.is_closed(u):
            outer = tuple(tm.substitute(term, {u: INNER, -u: -INNER}) for term in terms)
            if not any(x in tm.symbols(term) for term in outer):
                yield u, outer


def ratio_of(losses: Pair, x: sp.Symbol, ctx: Context) -> Expr:
    first, second = (derivative(term, x) for term in losses)
    return normal(second / (second - first), ctx)


def _limit(term: Expr, x: sp.Symbol, end: Expr, side: int, ctx: Context) -> Expr:
    if x not in tm.symbols(term):
        return term
    if not end.is_infinite and not pieces.may_jump(term, x):
        needs = [(tm.substitute(need, {x: end}), to) for need, to, _ in domain.requirements(term, ctx)]
        value = tm.substitute(term, {x: end})
        if not any(z.has(tm.UNDEFINED) for z, _ in [(value, ""), *needs]) and all(evident(*z, ctx) for z in needs):
            return normal(value, ctx)
    try:
        return limit(term, x, end, side, ctx)
    except Undetermined:
        raise
    except tm.Unsupported:
        # Term by term, a fast exponential may occur only in denominators.
        return limit(expanded(term, ctx), x, end, side, ctx)


def _nested_limit(
    term: Expr, parts: Pair, outer: Callable[[Pair], Expr], x: sp.Symbol, end: Expr, side: int, ctx: Context
) -> Expr:
    """The limit of a term; if the `parts` are functions of some u, the term is `outer` of those functions, at u."""
    try:
        return _limit(term, x, end, side, ctx)
    except Undetermined:
        raise
    except tm.Unsupported:
        for u, in_u in nestings(parts, x):
            with suppress(tm.Unsupported):
                if (far := _limit(u, x, end, side, ctx)).is_infinite:
                    return _limit(outer(in_u), INNER, far, -1 if far == sp.oo else 1, ctx)
        raise


@lru_cache(maxsize=1 << 10)
def end_value(term: Expr, x: sp.Symbol, end: Expr, side: int, ctx: Context) -> Expr:
    """The limit of a formula without pieces, by substitution if it is continuous there."""
    return _nested_limit(term, (term,), lambda in_u: in_u[0], x, end, side, ctx)


@lru_cache(maxsize=1 << 10)
def end_ratio(ratio: Expr, losses: Pair, x: sp.Symbol, end: Expr, side: int, ctx: Context) -> Expr:
    """The limit of the ratio of these losses. By the chain rule, an inner function's slope cancels from it."""
    return _nested_limit(ratio, losses, lambda in_u: ratio_of(in_u, INNER, ctx), x, end, side, ctx)
