"""The normal form of sums, products and extrema over a symbolic number of classes.

A sum is split at the classes that its index is compared with, and then by linearity into sums of monomials.
What remains are sums over all classes, over those below a class, and over the pairs j < i.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import product

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, normal, pieces, signs
from symloss.algebra import terms as tm
from symloss.algebra.context import POSITIVE, Context, differs, facts_of
from symloss.algebra.rational import Quotient, by_power
from symloss.algebra.terms import ONE, ZERO, ClassSum, IsPositive, Unsupported, substitute, symbols

MAX_WRITTEN_OUT = 40


def normal_over(x: tm.Over, ctx: Context) -> Expr:
    """An equal term, in which each sum or extremum outside a function's argument is an atom."""
    if ctx.explicit:
        if ctx.n > MAX_WRITTEN_OUT:
            raise Unsupported("too many classes to write out")
        return normal.normal(tm.write_out(x, int(ctx.n)), ctx)
    index, body, guard = x.opened(ctx.symbols)
    if isinstance(x, ClassSum) and (other := swapped(index, body, guard, ctx)) is not None:
        return normal.normal(other, ctx)
    if isinstance(x, ClassSum):
        return _sum(index, _inner(tm.If(guard, body, ZERO), ctx), ONE, ctx)
    if isinstance(x, tm.ClassProduct) and signs.sign(body, ctx.when(guard)) == POSITIVE:
        return normal.normal(sp.exp(ClassSum.of(index, sp.log(body), guard)), ctx)
    if (parts := split(x, ctx)) != x:
        return normal.normal(parts, ctx)
    if index not in symbols(body) and isinstance(x, tm.ClassProduct):
        if guard != 1 and not domain.has_value(body, ctx):
            return x  # An empty product has a value even where its factor has none.
        return normal.normal(body ** ClassSum.of(index, guard), ctx)
    if index not in symbols(body):
        return normal.normal(body, ctx)
    if ctx.generic and not isinstance(x, tm.ClassProduct):
        if any(isinstance(term, tm.ClassMax | tm.ClassMin) and index in symbols(term) for term in tm.subterms(body)):
            raise Unsupported("an extremum over pairs of classes")
        best = tm.ArgMax.of(index, body if isinstance(x, tm.ClassMax) else -body, guard)
        return normal.normal(substitute(body, {index: best}), ctx)
    return x.of(index, normal.normal(body, ctx), guard)


def swapped(index: Expr, body: Expr, guard: Expr, ctx: Context) -> Expr | None:
    """The sum with its index moved inside each sum over i that holds running totals up to i, which do not depend on it.

    So the mean over y of the sum over i of (F_i - [y <= i])^2 is taken for each i. None if there is no such sum.
    """

    def is_outer(term: Expr) -> bool:
        deeper = [t for t in tm.subterms(term.args[1]) if isinstance(t, tm.Over)] if isinstance(term, ClassSum) else []
        running = any(term.args[0] in symbols(t) for t in deeper)
        return running and index in symbols(term) and all(index not in symbols(t) for t in (*deeper, term.args[2]))

    for inner in (t for t in tm.subterms(body) if guard == 1 and tm.is_closed(t) and is_outer(t)):
        spare = ctx.fresh(sp.Symbol, body, index)
        line = substitute(body, {inner: spare})
        if _is_linear(line, spare):
            rest = substitute(line, {spare: ZERO})
            other, inner_body, within = inner.opened(ctx.symbols | symbols(body))
            factor = sp.expand_mul(substitute(line, {spare: ONE}) - rest)
            return ClassSum.of(other, ClassSum.of(index, factor * inner_body), within) + ClassSum.of(index, rest)
    return None


def _is_linear(x: Expr, spare: Expr) -> bool:
    moving = [arg for arg in x.args if spare in symbols(arg)]
    return x == spare or bool(x.is_Add or x.is_Mul and len(moving) == 1) and all(_is_linear(a, spare) for a in moving)


def split(x: Expr, ctx: Context) -> Expr:
    """The term with every class that a body singles out taken out of its sum or extremum: f(y) + sum over i != y."""
    x = tm.transform(x, lambda arg: split(arg, ctx), ctx.symbols | symbols(x))
    if not isinstance(x, tm.Over):
        return x
    index, body, guard = x.opened(ctx.symbols)
    body = pieces.resolve(body, ctx.when(guard))
    for term in (term for term in tm.subterms(body) if isinstance(term, tm.IsZero)):
        if pair := pieces.compared(term, index, ctx):
            inside = pieces.resolve(substitute(guard, {index: pair[0]}), ctx)
            narrower = guard * differs(index, pair[0])
            if inside != 1 or x.combine not in (sp.Add, sp.Mul) and not _has_members(index, narrower, ctx):
                continue
            at_pair = pieces.resolve(substitute(body, {index: pair[0]}), ctx)
            return x.combine(split(at_pair, ctx), split(x.of(index, substitute(body, {term: ZERO}), narrower), ctx))
    return x.of(index, body, guard)


def _has_members(index: Expr, guard: Expr, ctx: Context) -> bool:
    facts = facts_of(guard)
    exclusions = all(relation == "!=" and pieces.compared(tm.IsZero(fact), index, ctx) for fact, relation in facts)
    return exclusions and len(facts) < ctx.fewest_classes


def _inner(body: Expr, ctx: Context) -> Expr:
    """The body with its own sums in normal form."""
    if isinstance(body, tm.Over):
        return normal_over(body, ctx)
    if not any(isinstance(term, tm.Over) for term in tm.subterms(body)):
        return body
    return tm.transform(body, lambda arg: _inner(arg, ctx), ctx.symbols)


def _sum(index: Expr, body: Expr, guard: Expr, ctx: Context) -> Expr:
    body = pieces.resolve(body, ctx)
    tests = {term: pair for term in tm.subterms(body) if (pair := pieces.compared(term, index, ctx))}
    if not tests:
        return _linear(index, body, guard, ctx)
    pivot = next(iter(tests.values()))[0]
    tests = {term: pair for term, pair in tests.items() if pair[0] == pivot}
    below, above = (
        pieces.resolve(substitute(body, {t: int(side * s in t.signs) for t, (_, s) in tests.items()}), ctx)
        for side in (-1, 1)
    )
    # Each side's formula is extended to all classes, so it must have a value there.
    given = domain.requirements(body, ctx)
    needs = (need for part in (below, above) for need in domain.requirements(part, ctx) if need not in given)
    if below == above and guard == 1:
        # There is a class besides the pivot, so what does not depend on the class is needed by the sum itself.
        needs = (need for need in needs if need[2] != ctx or index in symbols(need[0]))
    if not all(signs.evident(*need) for need in needs):
        return ClassSum.of(index, body, guard)
    at = {index: pivot}
    correction = tm.If(substitute(guard, at), substitute(body, at) - substitute(above, at), ZERO)
    lower = ZERO if below == above else _sum(index, below - above, guard * IsPositive(pivot - index), ctx)
    return _sum(index, above, guard, ctx) + normal.normal(correction, ctx) + lower


def _terms(x: Expr, index: Expr) -> list[Expr]:
    """The terms of x, with the brackets that hold the index multiplied out."""
    if index not in symbols(x):
        return [x]
    if x.is_Add:
        return [term for arg in x.args for term in _terms(arg, index)]
    if x.is_Mul:
        choices = [_terms(arg, index) for arg in x.args]
        if sp.prod(map(len, choices)) <= 64:
            return [sp.Mul(*choice) for choice in product(*choices)]
    return [x]


def _separated(x: Expr, indices: set[Expr]) -> tuple[Expr, Expr]:
    """The factors with these indices, and the others. Dividing would not do: SymPy keeps a^(i - y)/a^(i - y)."""
    indexed, free = sp.sift(sp.Mul.make_args(x), lambda factor: not indices.isdisjoint(symbols(factor)), binary=True)
    return sp.Mul(*indexed), sp.Mul(*free)


def _monomials(x: Expr, indices: set[Expr], ctx: Context) -> list[tuple[Expr, Expr]]:
    """x as a combination of monomials in the indices, with coefficients free of them."""
    number, factors = normal.factored(x, ctx)
    outside, below, above = number, ONE, ONE
    for factor, k, _ in factors:
        if indices.isdisjoint(symbols(factor)):
            outside *= factor**k
        else:
            below, above = (below * factor**k, above) if k < 0 else (below, above * factor**k)
    fraction = normal.rational(above, ctx)
    below /= fraction.expr(fraction.denominator)
    found: dict[Expr, Expr] = {}
    for term in fraction.terms(fraction.numerator) if number else ():
        indexed, coefficient = _separated(term * below, indices)
        found[indexed] = found.get(indexed, ZERO) + coefficient
    return [(outside * coefficient, monomial) for monomial, coefficient in found.items()]


def _linear(index: Expr, body: Expr, guard: Expr, ctx: Context) -> Expr:
    result = ZERO
    for term in _terms(body, index):
        for coefficient, monomial in _monomials(term, {index}, ctx):
            if any(pieces.compared(x, index, ctx) for x in tm.subterms(monomial)) and monomial != body:
                result += coefficient * _sum(index, monomial, guard, ctx)
            else:
                result += coefficient * _single(index, monomial, guard, ctx)
    return result


def _single(index: Expr, monomial: Expr, guard: Expr, ctx: Context) -> Expr:
    """The sum of one monomial."""
    end = guard.args[0] + index if isinstance(guard, IsPositive) else ctx.n + 1 if guard == 1 else None
    if end is not None and index not in symbols(end) and (k := _degree(monomial, index)) is not None:
        return _power_sum(k, end)
    if end == 1 or end == 2:
        return ZERO if end == 1 else normal.normal(substitute(monomial, {index: ONE}), ctx)
    if guard != 1:
        return ClassSum.of(index, monomial, guard)
    if any(monomial == tm.Entry(vector, index) for vector in ctx.simplex | ctx.centred):
        return ONE if monomial.args[0] in ctx.simplex else ZERO
    inner = [f for f in sp.Mul.make_args(monomial) if isinstance(f, ClassSum)]
    if len(inner) == 1:
        other, body, within = inner[0].opened(ctx.symbols | symbols(monomial))
        body *= monomial / inner[0]
        if within == IsPositive(index - other):
            return _pairs(index, other, body, ctx)
        if within == 1:
            mirrored = substitute(body, {index: other, other: index})
            diagonal = _sum(index, substitute(body, {other: index}), ONE, ctx)
            return _pairs(index, other, body, ctx) + _pairs(index, other, mirrored, ctx) + diagonal
    return ClassSum.of(index, monomial)


def _degree(monomial: Expr, index: Expr) -> int | None:
    base, k = monomial.as_base_exp()
    return 0 if monomial == 1 else int(k) if base == index and k.is_Integer and 0 < k < 20 else None


@lru_cache(maxsize=256)
def _power_sum(k: int, end: Expr) -> Expr:
    """The sum of i^k over 1 <= i < end."""
    x = sp.Dummy()
    polynomial = sp.bernoulli(k + 1, x) / (k + 1)
    return polynomial.xreplace({x: end}) - polynomial.xreplace({x: ONE})


def _pairs(i: Expr, j: Expr, body: Expr, ctx: Context) -> Expr:
    """The sum over j < i."""
    result, lower = ZERO, IsPositive(i - j)
    for coefficient, monomial in _monomials(body, {i, j}, ctx):
        b, a = _separated(monomial, {j})
        value = ClassSum.of(i, ClassSum.of(j, monomial, lower))
        if i not in symbols(b):
            b, a_below = substitute(b, {j: i}), substitute(a, {i: j})
            both = _sum(i, a, ONE, ctx) * _sum(i, b, ONE, ctx) - _sum(i, a * b, ONE, ctx)
            if (k := _degree(b, i)) is not None:
                value = _sum(i, a * _power_sum(k, i), ONE, ctx)
            elif (k := _degree(a, i)) is not None:
                value = both - _sum(i, b * _power_sum(k, i), ONE, ctx)
            elif a == b:
                value = both / 2
            elif tm.ordered([a, b])[0] == b:
                value = both - ClassSum.of(i, ClassSum.of(j, b * a_below, lower))
        result += coefficient * value
    return result


def merged(fraction: Quotient, ctx: Context) -> Expr | None:
    """The numerator, with like sums of fractions joined under one sign so that their terms can cancel."""
    rest = fraction.numerator
    hard = [k for k, x in enumerate(fraction.generators) if isinstance(x, ClassSum) and rest.degrees()[k] == 1]
    hard = [k for k in hard if any(t.is_Pow and t.base.is_Add for t in tm.subterms(fraction.generators[k].args[1]))]
    i = ctx.fresh(tm.Index, *fraction.generators)
    j = ctx.fresh(tm.Index, i, *fraction.generators)
    bodies: dict[Expr | None, Expr] = {}
    for k in hard:
        parts = by_power(rest, k)
        if 1 in parts:
            rest = parts.get(0, 0 * rest)
            body, guard = fraction.generators[k].at(i)
            if guard == 1 and isinstance(body, ClassSum) and body.at(j)[1] == IsPositive(i - j):
                body, guard = body.at(j)[0], None
            bodies[guard] = bodies.get(guard, ZERO) + fraction.expr(parts[1]) * body
    if not bodies:
        return None
    joined = (
        _pairs(i, j, body, ctx) if guard is None else _linear(i, normal.normal(body, ctx), guard, ctx)
        for guard, body in bodies.items()
    )
    return sp.Add(fraction.expr(rest), *joined)
