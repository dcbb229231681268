"""The form in which an author would print a term. The kernel checks whatever is chosen here.

The candidates are the term as it stands with its parts tidied, its normal form factored or collected by its most
complicated atoms, and a split into cases. The shortest wins.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import POSITIVE, Context, is_condition
from symloss.algebra.normal import expanded, factored, is_zero, normal, rational
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import ETA, ONE, ZERO, Entry, P, Q, Unsupported
from symloss.syntax.tree import Node
from symloss.tidy.gather import coordinates, is_parametric, length, shorter, whole_factors
from symloss.tidy.joining import (
    Shorten,
    by_cases,
    class_product,
    class_sum,
    joined_branches,
    joined_powers,
    joined_terms,
    turned_denominators,
)

EFFORT = 4
"""How many times a part of a rewritten term is rewritten in its turn."""
MAX_TERMS = 80
MAX_LENGTH = 1500
_PARAMETRIC, _VARIABLE, _FUNCTION, _OVER_CLASSES = range(4)


@lru_cache(maxsize=1 << 10)
def tidy(expr: Expr, ctx: Context) -> Expr:
    """An equal term that is short and natural."""
    expr = sp.S.One * expr
    if expr.has(tm.UNDEFINED, sp.oo, -sp.oo, sp.nan, sp.zoo):
        return expr
    form = _best(expr, ctx, EFFORT)
    if form == expr or any(True for _ in pieces.switches(expr)) or is_zero(form - expr, ctx):
        return form
    # The kernel would not see that the two are equal.
    with suppress(Unsupported):
        return shorter(expr, normal(expr, ctx))
    return expr


def show(expr: Expr, ctx: Context, eta: bool = True) -> Node:
    """The tidy form as a tree. With two classes it is in eta = p[1], if `eta` is set and p is the only vector."""
    if not (ctx.explicit and ctx.n == 2):
        return to_tree(joined_branches(tidy(expr, ctx), ctx))
    vectors = [x for x in (P, Q) if x in ctx.simplex and x in tm.symbols(expr)]
    second = {Entry(x, 2): 1 - Entry(x, 1) for x in vectors}
    first = {complement: entry for entry, complement in second.items()}
    form = joined_branches(tidy(tm.substitute(expr, second), ctx), ctx)
    if eta and vectors == [P] and ETA not in tm.symbols(form) and set(coordinates(form, P)) <= {Entry(P, 1), *second}:
        return to_tree(tm.substitute(tm.substitute(form, second), {Entry(P, 1): ETA}))
    return to_tree(tm.substitute(form, first))


@lru_cache(maxsize=1 << 14)
def _best(x: Expr, ctx: Context, effort: int) -> Expr:
    if x.is_Atom or isinstance(x, Entry | tm.ArgMax):
        return x
    forms: list[Expr] = []
    # Pieces are told apart first, so that the effort goes into each piece and not into every way of mixing them.
    tests = [] if isinstance(x, tm.Indicator) else list(dict.fromkeys(_tests(x)))
    if 0 < len(tests) <= (2, 8)[effort > 1] and effort > 0:
        with suppress(Unsupported):
            forms.append(_cases(x, tests[0], ctx, effort))
    effort = min(effort, 1 if len(tests) > 1 else 2) if tests else effort
    if (
        effort > 0
        and length(x) < MAX_LENGTH
        and len(tests) < 3
        and not _is_monomial(x)
        and not isinstance(x, tm.Indicator)
    ):
        for view in _views(x, ctx) if effort > 2 or ctx.n != 2 else (ctx,):
            with suppress(Unsupported):
                forms += _rewritten(x, ctx, view, effort)
    if not forms or length(shorter(*forms)) > min(16, length(x) // 3):
        with suppress(Unsupported):
            forms.insert(0, _in_parts(x, ctx, effort))
    best = shorter(*forms, x)
    return shorter(best, *turned_denominators(best))


def _with(effort: int) -> Shorten:
    return lambda x, ctx: _best(x, ctx, effort) if effort >= 0 else x


@lru_cache(maxsize=1 << 13)
def _is_monomial(x: Expr) -> bool:
    return all(base.is_Atom or isinstance(base, Entry) for base, _ in map(_whole_power, sp.Mul.make_args(x)))


@lru_cache(maxsize=1 << 13)
def _in_parts(x: Expr, ctx: Context, effort: int) -> Expr:
    """The same operation on tidy arguments."""
    if isinstance(x, pieces.PIECEWISE) and (decided := pieces.decide(x, ctx)) != x and length(decided) < length(x):
        return _best(decided, ctx, effort)
    if isinstance(x, tm.If):
        test = _test(x.args[0], ctx)
        then, otherwise = (_best(x.args[k], ctx.when(x.args[0], k == 1), effort) for k in (1, 2))
        return by_cases(test, then, otherwise, ctx)
    if isinstance(x, tm.Indicator):
        return _test(x, ctx)
    if isinstance(x, tm.Over):
        index, body, guard = x.opened(ctx.symbols)
        body = _best(body, ctx.when(guard), effort)
        return class_sum(index, body, guard) if isinstance(x, tm.ClassSum) else x.of(index, body, guard)
    x = tm.transform(x, lambda arg: _best(arg, ctx, effort), ctx.symbols)
    if isinstance(x, sp.exp):
        return class_product(x)
    return joined_terms(x, ctx, _with(effort - 1)) if x.is_Add else joined_powers(x, ctx, _with(effort - 1))


def _views(x: Expr, ctx: Context) -> Iterator[Context]:
    """The context, and one in which the last entry of a vector is not traded for the others."""
    yield ctx
    bound = ctx.simplex | ctx.centred
    if ctx.explicit and any(x.has(Entry(vector, ctx.n)) for vector in bound):
        yield _unbound(ctx)


@lru_cache(maxsize=1 << 8)
def _unbound(ctx: Context) -> Context:
    entries = [Entry(vector, k) for vector in tm.ordered(ctx.simplex) for k in range(1, int(ctx.n) + 1)]
    free = replace(ctx, simplex=frozenset(), centred=frozenset())
    return free.assume(*((gap, ">") for entry in entries for gap in (entry, 1 - entry)))


@lru_cache(maxsize=1 << 13)
def _level(x: Expr) -> int:
    if is_parametric(x) or isinstance(x, tm.Index):
        return _PARAMETRIC
    if x.is_Symbol or isinstance(x, Entry) and not x.has(tm.Binder):
        return _VARIABLE
    if x.is_Add or x.is_Mul:
        return max(map(_level, x.args))
    if x.is_Pow and x.exp.is_Rational and (x.exp.is_Integer or not x.base.is_Add):
        return _level(x.base)
    return _OVER_CLASSES if x.has(tm.Binder) else _FUNCTION


def _rewritten(x: Expr, ctx: Context, view: Context, effort: int) -> Iterator[Expr]:
    """The normal form: factored, and with more and more of its factors multiplied into the longest."""
    fraction = rational(x, view)
    if len(fraction.numerator) > 10 * MAX_TERMS or sum(len(f) for f, _ in fraction.factors[1]) > MAX_TERMS:
        return
    number, found = factored(x, view)
    scale, rest = whole_factors(sp.Mul(*(tm.power(factor, k) for factor, k, _ in found))).as_coeff_Mul()
    number, factors = number * scale, list(sp.Mul.make_args(rest))
    shorten = _with(effort - 1)

    def product(parts: list[Expr], *more: Expr) -> Expr:
        neat = (tm.power(_polynomial(base, ctx, view, effort), k) for base, k in map(_whole_power, parts))
        return joined_powers(sp.Mul(*neat, *more), ctx, shorten)

    yield product(factors, number)
    if _level(x) == _VARIABLE and fraction.denominator.is_constant():
        yield _around_one(fraction.expr(fraction.numerator) / fraction.expr(fraction.denominator), ctx)
    sums = [factor for factor in factors if factor.is_Add]
    if not sums or len(fraction.numerator) > MAX_TERMS:
        return
    main = max(sums, key=lambda factor: (_level(factor), length(factor)))
    single = [f for f in factors if _level(f) and not f.as_base_exp()[0].is_Add and _is_reciprocal(f)]
    choices = ([main, *single], [f for f in factors if f == main or _level(f)], [*factors, number])
    for inside, choice in {sp.Mul(*choice): choice for choice in choices}.items():
        if inside != main:
            rest = whole_factors(normal(sp.Mul(*(f for f in (number, *factors) if f not in choice)), view))
            yield from (product(list(sp.Mul.make_args(rest)), form) for form in _collected(inside, ctx, view, effort))


@lru_cache(maxsize=1 << 12)
def _polynomial(x: Expr, ctx: Context, view: Context, effort: int) -> Expr:
    """An irreducible factor."""
    if not x.is_Add:
        return x if x.is_Atom or isinstance(x, Entry) else _in_parts(x, ctx, effort - 1)
    if _level(x) == _VARIABLE and ctx.explicit:
        x = _restored(x, ctx)
    plain = all(map(_is_monomial, sp.Add.make_args(x)))
    if plain and (len(x.args) < 3 or len({_level(f) for term in x.args for f in term.as_coeff_mul()[1]}) == 1):
        return x
    return shorter(*_collected(x, ctx, view, effort), x)


def _collected(x: Expr, ctx: Context, view: Context, effort: int) -> Iterator[Expr]:
    """x as a sum over the monomials in its atoms of some level or higher, with tidy coefficients."""
    fraction, shorten = rational(x, view), _with(effort - 1)
    below = sp.Mul.make_args(whole_factors(normal(1 / fraction.expr(fraction.denominator), view)))
    whole = fraction.terms(fraction.numerator)
    terms = [sp.Mul.make_args(term if below == (ONE,) else sp.Mul(term, *below)) for term in whole]
    levels = sorted({_level(factor) for term in terms for factor in term}, reverse=True)
    seen = []
    for level in levels:
        # The last way is the other way round: by the parameters, as in a mixture of two losses.
        kept = range(level, _OVER_CLASSES + 1) if level else (_PARAMETRIC,)
        groups: dict[Expr, list[Expr]] = {}
        for term in terms:
            heavy: list[Expr] = []
            light: list[Expr] = []
            for factor in term:
                (light if factor.is_Rational or _level(factor) not in kept else heavy).append(factor)
            groups.setdefault(tm.product_of(heavy), []).append(tm.product_of(light))
        if (
            1 < len(groups) <= (MAX_TERMS // 4 if level else 3 * (effort > 2 and levels[0] > _VARIABLE))
            and list(groups) not in seen
        ):
            seen.append(list(groups))
            parts = (shorten(sp.Add(*light), ctx) * _atoms_tidied(x, ctx, effort) for x, light in groups.items())
            yield joined_terms(sp.Add(*(joined_powers(part, ctx, shorten) for part in parts)), ctx, shorten)


@lru_cache(maxsize=1 << 12)
def _atoms_tidied(monomial: Expr, ctx: Context, effort: int) -> Expr:
    def neat(base: Expr) -> Expr:
        return _best(base, ctx, effort - 1) if base.is_Add else _polynomial(base, ctx, ctx, effort)

    return sp.Mul(*(tm.power(neat(base), k) for base, k in map(_whole_power, sp.Mul.make_args(monomial))))


@lru_cache(maxsize=1 << 12)
def _is_reciprocal(x: Expr) -> bool:
    return bool(x.as_numer_denom()[0] == 1)


def _whole_power(x: Expr) -> tuple[Expr, Expr]:
    return (x.base, x.exp) if x.is_Pow and x.exp.is_Integer else (x, ONE)


def _around_one(x: Expr, ctx: Context) -> Expr:
    """A polynomial in one variable t that is a constant plus a multiple of a power of 1 - t, in that form."""
    moving = {f.as_base_exp()[0] for term in sp.Add.make_args(x) for f in sp.Mul.make_args(term) if _level(f)}
    if len(moving) != 1 or not x.is_Add or len(x.args) < 3 or not x.is_polynomial(variable := moving.pop()):
        return x
    level = normal(tm.substitute(x, {variable: 1}), ctx)
    rest = normal(x - level, ctx)
    return shorter(x, level + rest) if any(f.is_Pow and f.base.is_Add for f in sp.Mul.make_args(rest)) else x


@lru_cache(maxsize=1 << 12)
def _restored(x: Expr, ctx: Context) -> Expr:
    """A polynomial with the last entry of each vector brought back, by what the entries sum to."""
    for vector in tm.ordered((ctx.simplex | ctx.centred) & tm.symbols(x)):
        entries = [Entry(vector, k) for k in range(1, int(ctx.n) + 1)]
        total, terms = sp.Add(*entries), sp.Add.make_args(x)
        degrees = [sum(term.as_powers_dict().get(entry, 0) for entry in entries) for term in terms]
        constant = sp.Add(*(term for term, k in zip(terms, degrees) if k == 0))
        if any(k != int(k) or k < 0 for k in degrees) or len(entries) ** max(degrees) > 4 * MAX_TERMS:
            continue
        if max(degrees) == 1 and ctx.n == 2 and len(ctx.simplex) == 1:
            continue
        if max(degrees) == 1:
            gap = total - int(vector in ctx.simplex)
            shifts = dict.fromkeys((constant, *(-x.coeff(entry) for entry in entries)))
            x = shorter(x, *(sp.expand_mul(x + shift * gap) for shift in shifts))
        elif vector in ctx.simplex:
            raised = [term * total ** (max(degrees) - k) for term, k in zip(terms, degrees) if k]
            top = expanded(sp.Add(*raised), free := _unbound(ctx))
            mixed = top.as_coefficients_dict().get(entries[0] ** (max(degrees) - 1) * entries[1], ZERO)
            shifts = dict.fromkeys((constant, ZERO, -mixed / max(degrees)))
            x = shorter(x, *(constant - k + expanded(top + k * total ** max(degrees), free) for k in shifts))
    return x


def _tests(x: Expr) -> Iterator[Expr]:
    """The comparisons that choose between pieces, outer ones first."""
    if isinstance(x, tm.Indicator) and tm.is_closed(x) and not is_parametric(x):
        yield x
    else:
        yield from (test for arg in x.args for test in _tests(arg)) if x.has(tm.Indicator) else ()


def _cases(x: Expr, test: Expr, ctx: Context, effort: int) -> Expr:
    """The term on each side of a jump."""
    sides = []
    for holds in (True, False):
        side = ctx.when(test, holds)
        piece = tm.substitute(x, {test: int(holds)})
        piece = pieces.resolve(tm.substitute(piece, _same_class(test)) if holds else piece, side)
        if piece.has(tm.UNDEFINED, test):
            raise Unsupported("the cases cannot be told apart")
        sides.append(_best(piece, side, effort))
    return by_cases(_test(test, ctx), sides[0], sides[1], ctx)


def _same_class(test: Expr) -> dict[Expr, Expr]:
    """Where y is the best class, it can stand for it."""
    sides = {abs(k) * x for k, x in (term.as_coeff_Mul() for term in sp.Add.make_args(test.args[0]))}
    best, named = ([x for x in sides if isinstance(x, kind)] for kind in (tm.ArgMax, tm.Index))
    matches = isinstance(test, tm.IsZero) and len(best) == len(named) == 1
    return {best[0]: named[0]} if matches and test == tm.IsZero(best[0] - named[0]) else {}


def _test(condition: Expr, ctx: Context) -> Expr:
    """A condition whose comparisons are cleared of their positive factors."""
    if not isinstance(condition, tm.Indicator):
        return tm.transform(condition, lambda arg: _test(arg, ctx)) if is_condition(condition) else condition
    gap = condition.args[0]
    if not gap.has(*pieces.PIECEWISE):
        number, factors = factored(gap, ctx)
        cleared = sp.sign(number) * sp.Mul(*(factor**k for factor, k, mask in factors if mask != POSITIVE))
        gap = shorter(gap, _best(cleared, ctx, 1))
    return condition.func(gap)
