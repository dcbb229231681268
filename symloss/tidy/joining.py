"""Undoing what the normal form splits: powers are multiplied, logarithms joined, and sums put under one sign.

Each function returns a term equal to its argument. `Shorten` tidies the parts that joining creates.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import product

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context, differs, indices_in, is_condition
from symloss.algebra.domain import has_value
from symloss.algebra.normal import normal
from symloss.algebra.pieces import PIECEWISE
from symloss.algebra.signs import evident
from symloss.algebra.terms import ONE, ZERO
from symloss.tidy.gather import constant_factor, is_parametric, length, shorter

Shorten = Callable[[Expr, Context], Expr]
_SHORT = 60
"""Tidying every longer bracket again would double the work, for little gain."""


def joined_powers(x: Expr, ctx: Context, shorten: Shorten) -> Expr:
    """p^a/p as p^(a - 1), and sqrt(p)/sqrt(q) as sqrt(p/q)."""
    if not x.is_Mul:
        return x
    if all(_is_plain(factor) for factor in x.args):
        return x
    exponents: dict[Expr, list[Expr]] = {}
    for factor in sp.Mul.make_args(_radicands_matched(x, ctx)):
        base, exponent = (factor, ONE) if factor.is_Rational else factor.as_base_exp()
        exponents.setdefault(base, []).append(exponent)
    powers: list[Expr] = []
    for base, parts in exponents.items():
        joins = len(parts) > 1 and evident(base, ">", ctx)
        powers += [base ** shorten(sp.Add(*parts), ctx)] if joins else [base**k for k in parts]
    alike: dict[Expr, list[Expr]] = {}
    for power in powers:
        if power.is_Pow and not power.exp.is_Integer and tm.symbols(power.base) and evident(power.base, ">", ctx):
            turned = power.exp.could_extract_minus_sign()
            alike.setdefault(-power.exp if turned else power.exp, []).append(power)
    for exponent, group in alike.items():
        if len(group) > 1:
            base = sp.Mul(*(power.base if power.exp == exponent else 1 / power.base for power in group))
            powers = [power for power in powers if power not in group] + [
                (1 / base) ** -exponent if base.as_numer_denom()[0] == 1 else base**exponent
            ]
    return shorter(sp.Mul(*powers), x)


def _is_plain(factor: Expr) -> bool:
    """Whether a factor is a whole power of its base; SymPy has joined those already."""
    return bool(factor.exp.is_Integer) if factor.is_Pow else not isinstance(factor, sp.exp)


def _radicands_matched(x: Expr, ctx: Context) -> Expr:
    """With a bracket that is a multiple of what stands under a root written as that multiple."""
    roots = [f.base for f in x.args if f.is_Pow and f.base.is_Add and not f.exp.is_Integer]
    for factor, radicand in product(x.args, roots):
        base, k = factor.as_base_exp()
        if base.is_Add and k.is_Integer and base != radicand and (ratio := normal(base / radicand, ctx)).is_Rational:
            return sp.Mul(ratio**k, radicand**k, *(other for other in x.args if other != factor))
    return x


def joined_terms(x: Expr, ctx: Context, shorten: Shorten) -> Expr:
    """With its sums over the classes, its logarithms and its like terms joined, wherever that is shorter."""
    for join in (_sums, _excluded, _logarithms, _absorbed, _common_factor):
        if x.is_Add:
            x = shorter(x, *join(x, ctx, shorten))
    return x


def _multiples(x: Expr, kind: type) -> Iterator[tuple[Expr, Expr, Expr]]:
    """(term, coefficient, factor) for each term with exactly one factor of this kind."""
    for term in sp.Add.make_args(x):
        found = [factor for factor in sp.Mul.make_args(term) if isinstance(factor, kind)]
        if len(found) == 1:
            yield term, _without(term, found[0]), found[0]


def _without(term: Expr, factor: Expr) -> Expr:
    return tm.product_of([other for other in sp.Mul.make_args(term) if other != factor])


def class_sum(index: sp.Symbol, body: Expr, guard: Expr = ONE) -> Expr:
    """The sum, with the factors that do not depend on the class in front of it."""
    if body.is_Add and all(term.could_extract_minus_sign() for term in body.args):
        return -class_sum(index, -body, guard)
    outside, inside = constant_factor(body, index)
    for bracket in (f for f in sp.Mul.make_args(inside) if f.is_Add and outside.could_extract_minus_sign()):
        if 2 * sum(term.could_extract_minus_sign() for term in bracket.args) >= len(bracket.args):
            outside, inside = -outside, -bracket * (inside / bracket)
            break
    return ZERO if body == 0 else outside * tm.ClassSum.of(index, inside, guard)


def _sums(x: Expr, ctx: Context, shorten: Shorten) -> Iterator[Expr]:
    index = ctx.fresh(tm.Index, x)
    groups: dict[tuple[Expr, Expr], list[tuple[Expr, Expr]]] = {}
    for term, coefficient, total in _multiples(x, tm.ClassSum):
        body, guard = total.at(index)
        shared = sp.Mul(*(f for f in sp.Mul.make_args(coefficient) if f.has(tm.Over)))
        groups.setdefault((guard, shared), []).append((term, coefficient / shared * body))
    for (guard, shared), members in groups.items():
        if len(members) > 1:
            terms, bodies = zip(*members)
            joined = shared * class_sum(index, shorten(sp.Add(*bodies), ctx.when(guard)), guard)
            x = shorter(x, x - sp.Add(*terms) + joined)
    yield x


def _excluded(x: Expr, ctx: Context, shorten: Shorten) -> Iterator[Expr]:
    """A sum over all classes, less its term for y, as a sum over the others."""
    sums = [item for item in _multiples(x, tm.ClassSum) if item[2].args[2] == 1]
    if len(sums) == 1 and not (x - sums[0][0]).has(tm.Over):
        term, coefficient, total = sums[0]
        index = ctx.fresh(tm.Index, x)
        for y in indices_in(x):
            at_y = total.at(y)[0]
            if not at_y.has(tm.UNDEFINED):
                rest = shorten(x - term + coefficient * at_y, ctx)
                yield rest + coefficient * tm.ClassSum.of(index, total.at(index)[0], differs(index, y))


def _logarithms(x: Expr, ctx: Context, shorten: Shorten) -> Iterator[Expr]:
    groups: dict[Expr, list[tuple[Expr, Expr, Expr]]] = {}
    for term, coefficient, logarithm in _multiples(x, sp.log):
        number, rest = coefficient.as_content_primitive()
        turned = sp.Mul(*(-f if f.is_Add and f.could_extract_minus_sign() else f for f in sp.Mul.make_args(rest)))
        flips = sum(f.is_Add and f.could_extract_minus_sign() for f in sp.Mul.make_args(rest))
        sign, shape = turned.as_coeff_Mul()
        groups.setdefault(shape, []).append((term, number * sign * (-1) ** flips, logarithm.args[0]))
    for members in (members for members in groups.values() if len(members) > 1):
        terms, forms = sp.Add(*(term for term, _, _ in members)), []
        # Each member in turn keeps its coefficient; a positive one is preferred.
        for term, unit, argument in sorted(members, key=lambda member: member[0].could_extract_minus_sign())[:3]:
            if all((k / unit).is_Integer and abs(k / unit) < 5 for _, k, _ in members):
                inside = shorten(sp.Mul(*(part ** (k / unit) for _, k, part in members)), ctx)
                forms.append(x - terms + term / tm.logarithm(argument) * tm.logarithm(inside))
        x = shorter(*forms, x)
    yield x


def _absorbed(x: Expr, ctx: Context, shorten: Shorten) -> Iterator[Expr]:
    """log(1 + e^v) - v as log(1 + e^-v)."""
    for term, coefficient, logarithm in _multiples(x, sp.log):
        inside = logarithm.args[0]
        for other in x.args if inside.is_Add and inside.has(sp.exp) else ():
            if other != term and inside.has(sp.exp(-other / coefficient)):
                scaled = sp.Add(
                    *(joined_powers(part * sp.exp(other / coefficient), ctx, shorten) for part in inside.args)
                )
                yield x - term - other + coefficient * sp.log(scaled)


def _common_factor(x: Expr, ctx: Context, shorten: Shorten) -> Iterator[Expr]:
    """a c + b c as (a + b) c, for each factor c that some terms share."""
    holders: dict[Expr, list[Expr]] = {}
    for term in x.args:
        for factor in sp.Mul.make_args(term):
            if not factor.is_Rational:
                holders.setdefault(factor, []).append(term)
    for factor in sorted(holders, key=length, reverse=True):
        terms = holders[factor]
        worthwhile = length(factor) > 4 or len(terms) == len(x.args)
        if len(terms) > 1 and worthwhile and all(term in x.args for term in terms):
            bracket = sp.Add(*(_without(term, factor) for term in terms))
            bracket = shorten(bracket, ctx) if length(bracket) <= _SHORT else bracket
            x = shorter(x, sp.Add(*(term for term in x.args if term not in terms), factor * bracket))
    yield x


def class_product(x: Expr) -> Expr:
    """The exponential of a sum of logarithms as a product."""
    for _, power, total in _multiples(x.args[0], tm.ClassSum) if not x.args[0].is_Add else ():
        if isinstance(total.args[1], sp.log):
            return tm.ClassProduct(total.args[0], total.args[1].args[0], total.args[2]) ** power
    return x


def by_cases(condition: Expr, then: Expr, otherwise: Expr, ctx: Context) -> Expr:
    """A choice of two terms; where one is zero, the other times an indicator."""
    for test, value, other in ((condition, then, otherwise), (1 - condition, otherwise, then)):
        if other == 0 and is_condition(test) and has_value(value, ctx):
            # SymPy would multiply a number into 1 - [u > 0].
            return value * (_complement(condition) if test != condition else test)
    if isinstance(condition, tm.IsPositive | tm.IsNonnegative) and not (then - otherwise).has(*PIECEWISE):
        ratio = normal((then - otherwise) / condition.args[0], ctx)
        if is_parametric(ratio) and has_value(then, ctx) and has_value(otherwise, ctx):
            for relation, kind in ((">", tm.Greatest), ("<", tm.Least)):
                if evident(ratio, relation, ctx):
                    return kind(then, otherwise)
    return tm.If(condition, then, otherwise)


def joined_branches(x: Expr, ctx: Context) -> Expr:
    """With two branches of nested choices that have one value made one: `a if c else (a if d else b)` has two."""
    if not x.has(tm.If) or isinstance(x, tm.Binder | tm.Indicator):
        return x
    x = tm.transform(x, lambda arg: joined_branches(arg, ctx), ctx.symbols)
    for test, inner, value in _ways_round(x):
        for more, odd, same in _ways_round(inner):
            if same == value and has_value(more, ctx):
                return tm.If(test * more, odd, value)
    return x


def _ways_round(x: Expr) -> Iterator[tuple[Expr, Expr, Expr]]:
    """A choice as (test, then, otherwise); and turned round, if its test has a plain opposite."""
    if isinstance(x, tm.If) and not x.args[0].is_Add:
        test, then, otherwise = x.args
        yield test, then, otherwise
        if isinstance(test, tm.IsPositive | tm.IsNonnegative):
            yield _complement(test), otherwise, then


def turned_denominators(x: Expr) -> Iterator[Expr]:
    """-1/(t - 1) as 1/(1 - t). A bracket of parameters, such as a - 1, stays as it is."""
    for factor in x.args if x.is_Mul and x.as_coeff_Mul()[0] < 0 else ():
        base, k = factor.as_base_exp()
        if k == -1 and base.is_Add and base.as_coeff_Add()[0] < 0 and not is_parametric(base):
            yield -_without(x, factor) / -base


def _complement(condition: Expr) -> Expr:
    opposite = {tm.IsPositive: tm.IsNonnegative, tm.IsNonnegative: tm.IsPositive}.get(type(condition))
    return opposite(-condition.args[0]) if opposite else 1 - condition
