"""How formulas in one score or one probability are printed: with the logistic function, in 1 - eta, and in cases."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby

import sympy as sp
from sympy import Expr

from symloss.algebra import domain
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.lowering import lower
from symloss.algebra.normal import expanded, is_zero, normal, rational
from symloss.algebra.raising import to_tree
from symloss.algebra.rational import by_power
from symloss.algebra.terms import ETA, ONE, Q, V
from symloss.kernel.rules.binary.results import THETA
from symloss.search.gather import length
from symloss.search.prover import is_parametric
from symloss.search.tidy import tidy
from symloss.syntax import tree as t

Pieces = Sequence[tuple[Expr, t.Node]]
"""Formulas from left to right, each with the upper end of its interval."""
_A, _B = sp.symbols("share rest")
"""A probability and its complement, which the algebra treats as unrelated so that it keeps both in sight."""
LONG = 400


@lru_cache(maxsize=512)
def shown(x: Expr, ctx: Context, *others: Expr) -> t.Node:
    """The shortest form that is found of a term, or of `others` that are equal to it."""
    if x.is_infinite:
        return to_tree(x)
    plain = to_tree(tidy(x, ctx))
    forms = [to_tree(other) for other in others]
    for method in (_logistic, _complemented, _rationalised) if t.size(plain) > 3 and length(x) < LONG else ():
        with suppress(tm.Unsupported):
            forms += method(x, ctx)
    return _shortest(x, ctx, forms, plain)


def _shortest(x: Expr, ctx: Context, forms: list[t.Node], plain: t.Node) -> t.Node:
    better = (form for form in sorted(forms, key=_weight) if _weight(form) <= _weight(plain) and form != plain)
    return next((form for form in better if is_zero(lower(form) - x, ctx)), plain)


def _weight(node: t.Node) -> float:
    """The size of a tree, with `1 - eta` and `-v` taken as single things and nested fractions as heavy."""
    if isinstance(node, t.Add) and len(node.terms) == 2 and node.terms[0] == t.number(1) and t.size(node) <= 4:
        return 2
    own = 0.5 if isinstance(node, t.Neg) else 1
    nested = isinstance(node, t.Div) and any(isinstance(x, t.Div) for x in t.walk(node.denominator))
    return own + 2 * nested + sum(map(_weight, t.children(node)))


def _pair(ctx: Context, *variables: sp.Symbol) -> Context:
    for variable in variables:
        ctx = ctx.without(variable)
    return ctx.assume((_A, ">"), (_B, ">"))


def _unit_sum(x: Expr, ctx: Context) -> Expr:
    return normal(tm.substitute(normal(x, ctx), {_A + _B: ONE}), ctx)


def _logistic(x: Expr, ctx: Context) -> Iterator[t.Node]:
    """In sigmoid(u) and sigmoid(-u), where the term has 1 + exp(u) in it."""
    form = normal(x, ctx)
    if not form.has(sp.exp) or V not in tm.symbols(form):
        return
    odds = normal(form / (1 - form), ctx)
    if odds != 0 and not (logit := normal(sp.log(odds), ctx)).has(sp.exp):
        yield t.Call("sigmoid", (to_tree(tidy(logit, ctx)),))
    sums = (s for s in tm.subterms(form) if s.is_Add and len(s.args) == 2 and s.args[0] == 1)
    u = next((s.args[1].args[0] for s in sums if isinstance(s.args[1], sp.exp) and not is_parametric(s)), None)
    if u is None:
        return
    powers = ((s, normal(s.args[0] / u, ctx)) for s in tm.subterms(form) if isinstance(s, sp.exp))
    inner = _pair(ctx)
    own = _unit_sum(tm.substitute(form, {s: (_A / _B) ** k for s, k in powers if is_parametric(k)}), inner)
    sigmoids = {x.name: t.Call("sigmoid", (to_tree(s * u),)) for x, s in ((_A, 1), (_B, -1))}
    yield t.substitute(to_tree(tidy(own, inner)), sigmoids)


def _with_rest(x: Expr, variable: sp.Symbol) -> Expr:
    """The term with each multiple of 1 - variable written in its own letter."""
    sums = (s for s in tm.subterms(x) if s.is_Add and tm.symbols(s) == {variable} and len(s.args) == 2)
    scales = ((s, s.as_coeff_Add()[0]) for s in sums)
    return tm.substitute(x, {variable: _A} | {s: c * _B for s, c in scales if s == c - c * variable})


def _complemented(x: Expr, ctx: Context) -> Iterator[t.Node]:
    for variable in (s for s in (ETA, Q) if s in tm.symbols(x)):
        inner = _pair(ctx, variable)
        names = {_A.name: to_tree(variable), _B.name: to_tree(1 - variable)}
        for own in dict.fromkeys(_with_rest(y, variable) for y in (x, normal(x, ctx))):
            yield t.substitute(to_tree(tidy(_unit_sum(own, inner), inner)), names)


def in_theta(x: Expr, etas: Context, ctx: Context) -> t.Node:
    """A term in eta, at eta = (1 + theta)/2."""
    true = tm.substitute(normal(x, etas), {ETA: (1 + THETA) / 2})
    inner, forms = _pair(etas, ETA), []
    names = {_A.name: to_tree(1 + THETA), _B.name: to_tree(1 - THETA)}
    with suppress(tm.Unsupported):
        halves = tm.substitute(_unit_sum(_with_rest(x, ETA), inner), {_A: _A / 2, _B: _B / 2})
        # The terms that are rational in theta are added up; the others keep 1 + theta and 1 - theta.
        terms = sp.Add.make_args(expanded(halves, inner))
        plain = sp.Add(*(term for term in terms if term.is_rational_function(_A, _B)))
        first = tidy(tm.substitute(plain, {_A: 1 + THETA, _B: 1 - THETA}), ctx)
        rest = tidy(sp.Add(*terms) - plain, inner)
        forms += (t.substitute(to_tree(own), names) for own in (first + rest, tidy(first + rest, inner)))
    return _shortest(true, ctx, forms, shown(true, ctx))


def _rationalised(x: Expr, ctx: Context) -> Iterator[t.Node]:
    """With a square root taken out of the denominator, where that leaves one that does not vanish."""
    fraction = rational(x, ctx)
    for k, degree, _ in fraction.roots:
        if degree == 2 and fraction.generators[k].is_Pow and len(parts := by_power(fraction.denominator, k)) == 2:
            conjugate = fraction.expr(parts[0]) - fraction.expr(parts[1]) * fraction.generators[k]
            above, below = (fraction.expr(y) * conjugate for y in (fraction.numerator, fraction.denominator))
            form = normal(normal(above, ctx) / normal(below, ctx), ctx)
            if domain.has_value(form, ctx):
                yield to_tree(tidy(form, ctx))


def in_cases(variable: t.Node, pieces: Pieces) -> t.Node:
    """One formula, with the neighbours that are alike joined."""
    kept = [list(run)[-1] for _, run in groupby(pieces, key=lambda piece: piece[1])]
    result = kept[-1][1]
    for k in reversed(range(len(kept) - 1)):
        end, formula = kept[k]
        chain = (*[to_tree(kept[k - 1][0])] * (k > 0), variable, to_tree(end))
        result = t.If(t.Compare(("<=", "<")[k == 0 :], chain), formula, result)
    return result
