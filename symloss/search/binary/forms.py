"""How formulas in one score or one probability are printed: with the logistic function, in cases, for either class."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.normal import is_zero, normal, rational
from symloss.algebra.raising import to_tree
from symloss.algebra.rational import by_power
from symloss.search.prover import is_parametric
from symloss.search.samples import looks
from symloss.search.tidy import tidy
from symloss.syntax import tree as t

Pieces = Sequence[tuple[Expr, t.Node]]
"""Formulas from left to right, each with the upper end of its interval."""
_SHARE, _REST = sp.symbols("share rest")


@lru_cache(maxsize=512)
def shown(x: Expr, ctx: Context) -> t.Node:
    """The shortest form that is found, as a tree."""
    if x.is_Atom or x.is_infinite:
        return to_tree(x)
    forms = [to_tree(tidy(x, ctx))]
    with suppress(tm.Unsupported):
        forms[:0] = _logistic(x, ctx)
    with suppress(tm.Unsupported):
        forms += (to_tree(tidy(own, ctx)) for own in _rationalised(x, ctx))
    return min(forms, key=t.size)


def _logistic(x: Expr, ctx: Context) -> Iterator[t.Node]:
    """In s = sigmoid(u) and 1 - s = sigmoid(-u), where the term has 1 + exp(u) in it."""
    form = normal(x, ctx)
    sums = (s for s in tm.subterms(form) if s.is_Add and len(s.args) == 2 and s.args[0] == 1)
    power = next((s.args[1] for s in sums if isinstance(s.args[1], sp.exp) and not is_parametric(s)), None)
    if power is None:
        return
    u, inner = power.args[0], ctx.between(_SHARE, 0, 1)
    moving = next(s for s in tm.ordered(tm.symbols(u)) if not is_parametric(s))
    rate = normal(u / moving, ctx)
    odds = _SHARE / (1 - _SHARE)
    table = {s: odds**k for s in tm.subterms(form)
             if isinstance(s, sp.exp) and is_parametric(k := normal(s.args[0] / u, ctx))}  # fmt: skip
    options = [tm.substitute(form, table)]
    if is_parametric(rate) and moving in tm.symbols(options[0]):
        options.append(tm.substitute(options[0], {moving: sp.log(odds) / rate}))
    for option in options:
        own = tm.substitute(tidy(normal(option, inner), inner), {1 - _SHARE: _REST})
        sigmoids = {name: t.Call("sigmoid", (to_tree(s * u),)) for name, s in (("share", 1), ("rest", -1))}
        yield t.substitute(to_tree(own), sigmoids)


def _rationalised(x: Expr, ctx: Context) -> Iterator[Expr]:
    """With a square root taken out of the denominator, where that leaves none that vanishes."""
    fraction = rational(x, ctx)
    for k, degree, _ in fraction.roots:
        if degree == 2 and fraction.generators[k].is_Pow and len(parts := by_power(fraction.denominator, k)) == 2:
            conjugate = fraction.expr(parts[0]) - fraction.expr(parts[1]) * fraction.generators[k]
            top, bottom = (
                normal(fraction.expr(y) * conjugate, ctx) for y in (fraction.numerator, fraction.denominator)
            )
            form = normal(top / bottom, ctx)
            below = sp.denom(form)
            if (looks(below, ">", ctx) or looks(below, "<", ctx)) and is_zero(form - x, ctx):
                if all(tm.substitute(below, {s: sp.S.Half}) != 0 for s in tm.symbols(below)):
                    yield form


def in_cases(variable: t.Node, pieces: Pieces) -> t.Node:
    """One formula, with the neighbours that are alike joined."""
    kept = [list(run)[-1] for _, run in groupby(pieces, key=lambda piece: piece[1])]
    result, start = kept[-1][1], [None, *(end for end, _ in kept)]
    for k in reversed(range(len(kept) - 1)):
        end, formula = kept[k]
        test = t.Compare(("<",), (variable, to_tree(end)))
        if (low := start[k]) is not None:
            test = t.Compare(("<=", "<"), (to_tree(low), variable, to_tree(end)))
        result = t.If(test, formula, result)
    return result
