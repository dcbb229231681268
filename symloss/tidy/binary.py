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
from symloss.algebra.signs import evident
from symloss.algebra.terms import ETA, ONE, THETA, Q, V
from symloss.syntax import tree as t
from symloss.tidy.forms import tidy
from symloss.tidy.gather import is_parametric, length, shorter

Pieces = Sequence[tuple[Expr, t.Node]]
"""Formulas from left to right, each with the upper end of its interval."""
_A, _B = sp.symbols("first second")
"""A probability and its complement, which the algebra treats as unrelated so that it keeps both in sight."""
LONG = 110
"""A longer term is printed as it was built, which is quicker and keeps its repeated parts in sight."""
_WEIGHTS = {"sigmoid": 0.5, "exp": 2}


@lru_cache(maxsize=512)
def shown(x: Expr, ctx: Context, *others: Expr) -> t.Node:
    """The shortest form that is found of a term, or of `others` that are equal to it."""
    if x.has(sp.oo, -sp.oo, sp.zoo) and x.is_infinite:
        return to_tree(x)
    if x.has(sp.cot):
        return _without_cotangent(x)
    if length(x) > LONG:
        with suppress(tm.Unsupported):
            x = shorter(x, normal(x, ctx), *_rationalised(x, ctx))
        if length(x) > LONG:
            return to_tree(x)
    plain = to_tree(tidy(x, ctx))
    forms = [to_tree(other) for other in others]
    for method in (_logistic, _complemented, _without_root_below) if t.size(plain) > 3 else ():
        with suppress(tm.Unsupported):
            forms += method(x, ctx)
    return _shortest(x, ctx, forms, plain)


def _without_cotangent(x: Expr) -> t.Node:
    """With -tan(u - pi/2) for cot(u), which the plain language could only write with a pole in the middle."""
    found = {cot: sp.Symbol(f"turn{k}") for k, cot in enumerate(s for s in tm.subterms(x) if isinstance(s, sp.cot))}
    turns = {name.name: to_tree(sp.expand(cot.args[0] / sp.pi - sp.S.Half)) for cot, name in found.items()}
    tangents = {name: t.Call("tan", (t.Mul((t.Const("pi"), turn)),)) for name, turn in turns.items()}
    return t.substitute(to_tree(tm.substitute(x, {cot: -name for cot, name in found.items()})), tangents)


def _shortest(x: Expr, ctx: Context, forms: list[t.Node], plain: t.Node) -> t.Node:
    better = (form for form in sorted(forms, key=_weight) if _weight(form) <= _weight(plain) and form != plain)
    return next((form for form in better if is_zero(lower(form) - x, ctx)), plain)


def _weight(node: t.Node) -> float:
    """The size of a tree, with `1 - eta` and `-v` taken as single things and nested fractions as heavy."""
    if isinstance(node, t.Add) and len(node.terms) == 2 and node.terms[0] == t.number(1) and t.size(node) <= 4:
        return 2
    weight = 0.5 if isinstance(node, t.Neg) else _WEIGHTS.get(node.name, 1) if isinstance(node, t.Call) else 1
    nested = isinstance(node, t.Div) and any(isinstance(x, t.Div) for x in t.walk(node.denominator))
    return weight + 4 * nested + sum(map(_weight, t.children(node)))


def _pair(ctx: Context, *variables: sp.Symbol) -> Context:
    for variable in variables:
        ctx = ctx.without(variable)
    return ctx.assume((_A, ">"), (_B, ">"))


def _unit_sum(x: Expr, ctx: Context) -> Expr:
    """The normal form, with each polynomial in a probability and its complement shortened by their sum being 1."""

    def shortened(term: Expr) -> Expr:
        if term.is_Add and term.has(_A) and term.has(_B) and term.is_polynomial(_A, _B):
            return shorter(term, *(sp.expand(term.xreplace({a: 1 - b})) for a, b in ((_A, _B), (_B, _A))))
        return tm.transform(term, shortened) if term.args else term

    return shortened(normal(tm.substitute(normal(x, ctx), {_A + _B: ONE}), ctx))


def _logistic(x: Expr, ctx: Context) -> Iterator[t.Node]:
    """In sigmoid(u) and sigmoid(-u), where the term has 1 + exp(u) in it."""
    form = normal(x, ctx)
    if not form.has(sp.exp) or V not in tm.symbols(form):
        return
    odds = normal(form / (1 - form), ctx)
    logit = normal(sp.log(odds), ctx) if evident(odds, ">", ctx) else None
    if logit is not None and logit.is_polynomial(V):
        yield t.Call("sigmoid", (to_tree(tidy(logit, ctx)),))
    inner_terms = (s.args[0] for s in tm.subterms(form) if s.is_Pow or isinstance(s, sp.log))
    sums = (s for s in inner_terms if s.is_Add and len(s.args) == 2 and s.args[0] == 1)
    u = next((s.args[1].args[0] for s in sums if isinstance(s.args[1], sp.exp) and not is_parametric(s)), None)
    if u is None:
        return
    powers = ((s, normal(s.args[0] / u, ctx)) for s in tm.subterms(form) if isinstance(s, sp.exp))
    inner = _pair(ctx)
    table = {s: (_A / _B) ** k for s, k in powers if is_parametric(k)}
    paired = tm.substitute(form, table)
    if V in tm.symbols(paired) and is_parametric(rate := normal(u / V, ctx)):
        paired = tm.substitute(paired, {V: (sp.log(_A) - sp.log(_B)) / rate})
    paired = _unit_sum(paired, inner)
    yield from (t.substitute(to_tree(x), _sigmoids(u)) for x in (paired, tidy(paired, inner)))


def _sigmoids(u: Expr) -> dict[str, t.Node]:
    return {x.name: t.Call("sigmoid", (to_tree(s * u),)) for x, s in ((_A, 1), (_B, -1))}


def _with_rest(x: Expr, variable: sp.Symbol) -> Expr:
    """The term with each multiple of 1 - variable written in its own letter."""
    sums = (s for s in tm.subterms(x) if s.is_Add and tm.symbols(s) == {variable} and len(s.args) == 2)
    scales = ((s, s.as_coeff_Add()[0]) for s in sums)
    return tm.substitute(x, {variable: _A} | {s: c * _B for s, c in scales if s == c - c * variable})


def _complemented(x: Expr, ctx: Context) -> Iterator[t.Node]:
    for variable in (s for s in (ETA, Q) if s in tm.symbols(x)):
        inner = _pair(ctx, variable)
        names = {_A.name: to_tree(variable), _B.name: to_tree(1 - variable)}
        for paired in dict.fromkeys(_with_rest(y, variable) for y in (x, normal(x, ctx))):
            yield t.substitute(to_tree(tidy(_unit_sum(paired, inner), inner)), names)


def _rational_and_rest(x: Expr, ctx: Context) -> tuple[Expr, list[Expr]]:
    """The sum of the terms that are rational in a probability and its complement, and the other terms."""
    terms = sp.Add.make_args(expanded(x, ctx))
    rest = [term for term in terms if not term.is_rational_function(_A, _B)]
    return sp.Add(*terms) - sp.Add(*rest), rest


def mixed(losses: Sequence[Expr], ctx: Context) -> t.Node:
    """eta l_1 + (1 - eta) l_2. Logarithms keep the look of an entropy, unless merging them gains much."""
    true = ETA * losses[0] + (1 - ETA) * losses[1]
    best, inner = shown(true, ctx), _pair(ctx, ETA)
    if all(x.has(sp.log) and length(x) < 40 for x in losses):
        with suppress(tm.Unsupported):
            shares = (share * _with_rest(tidy(x, ctx), ETA) for share, x in zip((_A, _B), losses))
            plain, rest = _rational_and_rest(sp.Add(*shares), inner)
            first = tidy(tm.substitute(plain, {_A: ETA, _B: 1 - ETA}), ctx)
            terms = sorted(rest, key=lambda term: term.has(_B))
            if first != 0:
                terms.insert(0, first)
            form = t.substitute(t.Add(tuple(map(to_tree, terms))), {_A.name: to_tree(ETA), _B.name: to_tree(1 - ETA)})
            if terms[1:] and _weight(form) <= _weight(best) + 3 and is_zero(lower(form) - true, ctx):
                return form
    return best


def in_theta(x: Expr, etas: Context, ctx: Context) -> t.Node:
    """A term in eta, at eta = (1 + theta)/2."""
    true = tm.substitute(shorter(x, normal(x, etas)), {ETA: (1 + THETA) / 2})
    if length(true) > 2 * LONG:
        return to_tree(true)
    inner, forms = _pair(etas, ETA), list[t.Node]()
    names = {_A.name: to_tree(1 + THETA), _B.name: to_tree(1 - THETA)}
    with suppress(tm.Unsupported):
        halves = tm.substitute(_unit_sum(_with_rest(x, ETA), inner), {_A: _A / 2, _B: _B / 2})
        # The terms that are rational in theta are added up; the others keep 1 + theta and 1 - theta.
        plain, others = _rational_and_rest(halves, inner)
        first = tidy(tm.substitute(plain, {_A: 1 + THETA, _B: 1 - THETA}), ctx)
        rest = tidy(sp.Add(*others), inner)
        forms += (t.substitute(to_tree(form), names) for form in (first + rest, tidy(first + rest, inner)))
    return _difference_of_squares(_shortest(true, ctx, forms, shown(true, ctx)))


def _difference_of_squares(node: t.Node) -> t.Node:
    """With (1 - theta)(1 + theta) as authors write it."""
    factors = to_tree(1 - THETA), to_tree(1 + THETA)
    if node in (t.Mul(factors), t.Mul(factors[::-1])):
        return to_tree(1 - THETA**2)
    return t.map_children(node, _difference_of_squares)


def _without_root_below(x: Expr, ctx: Context) -> Iterator[t.Node]:
    return (to_tree(tidy(form, ctx)) for form in _rationalised(x, ctx))


def _rationalised(x: Expr, ctx: Context) -> Iterator[Expr]:
    """With a square root taken out of the denominator, where that leaves one that does not vanish."""
    fraction = rational(x, ctx)
    for k, degree, _ in fraction.roots:
        if degree == 2 and fraction.generators[k].is_Pow and len(parts := by_power(fraction.denominator, k)) == 2:
            conjugate = fraction.expr(parts[0]) - fraction.expr(parts[1]) * fraction.generators[k]
            above, below = (fraction.expr(y) * conjugate for y in (fraction.numerator, fraction.denominator))
            form = normal(normal(above, ctx) / normal(below, ctx), ctx)
            if set(domain.open_requirements(form, ctx)) <= set(domain.open_requirements(normal(x, ctx), ctx)):
                yield form


def in_cases(variable: t.Node, pieces: Pieces) -> t.Node:
    """One formula, with the neighbours that are alike joined."""
    kept = [list(run)[-1] for _, run in groupby(pieces, key=lambda piece: piece[1])]
    result = kept[-1][1]
    for end, formula in reversed(kept[:-1]):
        result = t.If(t.Compare(("<",), (variable, to_tree(end))), formula, result)
    return result
