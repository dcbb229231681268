"""The signs that a term evidently has, wherever it has a value.

Three arguments are combined: the rules of signs, interval bounds, and for each irreducible factor the signs of its
coefficients once every atom is written as a function of a positive variable.
"""

from __future__ import annotations

import threading
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import permutations, product
from math import inf
from typing import Any

import flint
import sympy as sp
from sympy import Expr

from symloss.algebra import normal, pieces
from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds, enclosure
from symloss.algebra.context import (
    ANY,
    NEGATIVE,
    NULL,
    POSITIVE,
    SIGNS,
    Context,
    differs,
    flipped,
    indices_in,
    is_bound,
)
from symloss.algebra.intervals import Interval
from symloss.algebra.rational import MAX_TERMS, Polynomial, Quotient, by_power
from symloss.algebra.terms import Unsupported

_THREAD = threading.local()
_ODD_INCREASING = (sp.atan, sp.erf, sp.erfinv, sp.sinh, sp.tanh, sp.asinh, sp.atanh, sp.asin, sp.LambertW)
_CURVATURE = {"concave": NEGATIVE | NULL, "strictly concave": NEGATIVE | NULL}
_CURVATURE |= {"convex": POSITIVE | NULL, "strictly convex": POSITIVE | NULL}


def evident(expr: Expr, relation: str, ctx: Context) -> bool:
    """Whether `expr relation 0` is evident. False says nothing."""
    wanted = SIGNS[relation]
    if relation == "==" and normal.is_zero(expr, ctx):
        return True
    return not _structural(expr, ctx) & ~wanted or not sign(expr, ctx) & ~wanted


@lru_cache(maxsize=1 << 15)
def sign(expr: Expr, ctx: Context) -> int:
    """The signs that the term may have."""
    mask = _structural(expr, ctx)
    if _is_single(mask) or not (expr.is_Add or expr.is_Mul or expr.is_Pow or isinstance(expr, tm.Entry | tm.Over)):
        return mask
    # A sum that has no normal form can turn up again as a term of its own factor.
    pending = _THREAD.__dict__.setdefault("pending", set())
    if (expr, ctx) in pending:
        return mask
    pending.add((expr, ctx))
    try:
        fraction = normal.rational(expr, ctx)
        if fraction.numerator.is_zero():
            return NULL
        number, factors = normal.factored(expr, ctx)
        found = (_power(factor_signs, k) for _, k, factor_signs in factors)
        mask &= reduce(_times, found, POSITIVE if number > 0 else NEGATIVE)
        if not _is_single(mask) and (cases := pieces.index_cases(fraction.generators, expr, ctx)):
            mask &= reduce(int.__or__, (sign(*case) for case in cases))
    except Unsupported:
        pass
    finally:
        pending.discard((expr, ctx))
    return mask


def _is_single(mask: int) -> bool:
    return mask & (mask - 1) == 0


def _times(a: int, b: int) -> int:
    return (b if a & POSITIVE else 0) | (flipped(b) if a & NEGATIVE else 0) | (NULL if a & NULL and b else 0)


def _plus(a: int, b: int) -> int:
    if (a & POSITIVE and b & NEGATIVE) or (a & NEGATIVE and b & POSITIVE):
        return ANY
    return (a | b) & ~NULL | a & b & NULL


def _power(mask: int, k: int) -> int:
    mask = mask & ~NULL if k < 0 else mask
    return mask if k % 2 else mask & NULL | (POSITIVE if mask & ~NULL else 0)


def of_interval(span: Interval) -> int:
    zero = (span.low < 0 or span.low == 0 and not span.low_open) and (
        span.high > 0 or span.high == 0 and not span.high_open
    )
    return NEGATIVE * (span.low < 0) | NULL * zero | POSITIVE * (span.high > 0)


@lru_cache(maxsize=1 << 15)
def _structural(x: Expr, ctx: Context) -> int:
    mask = of_interval(bounds(x, ctx))
    if not tm.symbols(x):
        for bits in (256, 2048):
            mask = mask if _is_single(mask) else mask & of_interval(enclosure(x, ctx, {}, bits))
    stated = _stated(ctx)
    mask &= stated.get(x, ANY)
    if _is_single(mask):
        return mask
    if x.is_Add:
        return mask & reduce(_plus, (sign(arg, ctx) for arg in x.args))
    if x.is_Mul:
        return mask & reduce(_times, (sign(arg, ctx) for arg in x.args))
    if x.is_Pow:
        base = sign(x.base, ctx)
        if x.exp.is_Integer:
            return mask & _power(base, int(x.exp))
        if base & NEGATIVE and not x.exp.is_Rational:
            return mask
        return mask & (POSITIVE | NULL if base & NULL and sign(x.exp, ctx) & POSITIVE else POSITIVE)
    if isinstance(x, sp.log):
        return mask & sign(x.args[0] - 1, ctx)
    if isinstance(x, _ODD_INCREASING):
        return mask & sign(x.args[0], ctx)
    if isinstance(x, tm.Unspecified) and x.args[1] == 2:
        return mask & _CURVATURE.get(dict(ctx.shapes).get(x.args[0].name, ""), ANY)
    if isinstance(x, tm.If):
        return mask & (sign(x.args[1], ctx.when(x.args[0])) | sign(x.args[2], ctx.when(x.args[0], False)))
    if isinstance(x, tm.Extreme):
        masks = [sign(x.direction * arg, ctx) for arg in x.args]
        greatest = reduce(int.__or__, masks) & -max(possible & -possible for possible in masks)
        if x.direction > 0 and len(x.args) == 2 and x.args[0] == -x.args[1]:
            greatest = _power(masks[0], 2)
        return mask & (greatest if x.direction > 0 else flipped(greatest))
    return mask & _over(x, ctx) if isinstance(x, tm.Over) else mask


def _over(x: tm.Over, ctx: Context) -> int:
    index, body, guard = x.opened(ctx.symbols)
    each = sign(body, ctx.when(guard))
    if isinstance(x, tm.ClassProduct):
        return ANY if each & NEGATIVE else each | POSITIVE
    if isinstance(x, tm.ClassSum):
        inhabited = guard == 1 or any(guard == differs(index, other) for other in indices_in(x))
        inhabited = inhabited or any(pieces.resolve(x.at(end)[1], ctx) == 1 for end in (tm.ONE, ctx.n))
        return _plus(each, each) | (0 if inhabited else NULL)
    return each


@lru_cache(maxsize=1 << 10)
def _stated(ctx: Context) -> dict[Expr, int]:
    masks: dict[Expr, int] = {}
    for fact, relation in ctx.facts:
        masks[fact] = masks.get(fact, ANY) & SIGNS[relation]
        masks[-fact] = flipped(masks[fact])
    return masks


@lru_cache(maxsize=1 << 12)
def _from_fact(fact: Expr, relation: str, ctx: Context) -> tuple[tuple[Expr, int], ...]:
    """What a fact says of its irreducible factors."""
    mask = SIGNS[relation]
    if is_bound(fact) and not ctx.explicit:
        return ((fact / abs(fact.as_content_primitive()[0]), mask),)
    try:
        number, factors = normal.factored(fact, ctx)
    except Unsupported:
        return ()
    unknown = [(factor, k) for factor, k, factor_signs in factors if factor_signs != POSITIVE]
    if len(unknown) == 1 and unknown[0][1] % 2:
        return ((unknown[0][0], mask if number > 0 else flipped(mask)),)
    return () if mask & NULL else tuple((factor, ANY ^ NULL) for factor, _ in unknown)


@lru_cache(maxsize=1 << 12)
def _known(ctx: Context, indices: tuple[Expr, ...]) -> dict[Expr, int]:
    """The signs of factors and of sums that follow from one fact, with the universal ones taken at `indices`."""
    facts = list(ctx.facts)
    for fact, relation in ctx.universal:
        free_indices = indices_in(fact)
        if len(indices) ** len(free_indices) <= 16:
            facts += [
                (tm.substitute(fact, dict(zip(free_indices, at))), relation)
                for at in product(indices, repeat=len(free_indices))
            ]
    masks: dict[Expr, int] = {}
    for fact, relation in facts:
        # Facts are factored with only the bounds in view, or factoring would need its own result.
        background = ctx.plain if not is_bound(fact) else replace(ctx, facts=(), universal=())
        found = _from_fact(fact, relation, background)
        if fact.is_Add and any(x.is_Pow and x.exp == -1 for term in fact.args for x in sp.Mul.make_args(term)):
            found += ((fact, SIGNS[relation]),)  # As it stands, v - 1/n shares a term with v; n v - 1 does not.
        for factor, mask in found:
            masks[factor] = masks.get(factor, ANY) & mask
            masks[-factor] = flipped(masks[factor])
    return masks


def polynomial_sign(expr: Expr, polynomial: Polynomial, fraction: Quotient, ctx: Context) -> int:
    """The signs of one irreducible factor, given both as a term and in the ring of `fraction`."""
    if (
        len(polynomial) == 1
        and not isinstance(expr, tm.Entry | tm.Index)
        and _is_single(mask := _structural(expr, ctx))
    ):
        return mask
    at = [term.args[1] for term in tm.subterms(expr) if isinstance(term, tm.Entry) and tm.is_closed(term)]
    known = _known(ctx, tuple(tm.ordered({*at, *indices_in(expr)})) if ctx.universal else ())
    mask = known.get(expr, ANY) & _structural(expr, ctx)
    if _is_single(mask):
        return mask
    mask &= _by_coefficients(polynomial, fraction, ctx) if len(polynomial) > 1 else ANY
    for other in () if _is_single(mask) else _rewritten(expr, fraction, polynomial, ctx):
        mask &= other
    for fact, fact_signs in () if _is_single(mask) or len(polynomial) > 6 else known.items():
        # expr = c fact + rest, with c chosen so that a term cancels.
        if not fact_signs & NEGATIVE and not is_bound(fact) and fact != expr and fact.is_Add and ctx != ctx.plain:
            mine, theirs = expr.as_coefficients_dict(), fact.as_coefficients_dict()
            for c in tm.ordered({mine[m] / theirs[m] for m in theirs if m != 1 and m in mine}):
                mask &= _plus(
                    fact_signs if c > 0 else flipped(fact_signs), sign(sp.expand_mul(expr - c * fact), ctx.plain)
                )
    return mask


def _rewritten(expr: Expr, fraction: Quotient, polynomial: Polynomial, ctx: Context) -> list[int]:
    """The signs that follow as a sum exceeds each term, a class is at most n, and an arctangent below pi/2."""
    used = [generator for generator, degree in zip(fraction.generators, polynomial.degrees()) if degree]
    free = indices_in(expr)
    for angle in (x for x in used if isinstance(x, sp.atan) and sp.pi in used):
        share = ctx.fresh(sp.Symbol, expr)
        return [sign(expr.xreplace({angle: sp.pi * (share - sp.S.Half)}), ctx.between(share, 0, 1))]
    if len(polynomial) > 200 or ctx.explicit and not free or not expr.is_Add:
        return []
    spare = ctx.fresh(sp.Symbol, expr)
    masks = []
    for term in (x for x in used if free and isinstance(x, tm.ClassSum) and x.args[2] == 1):
        index, body, _ = term.opened(ctx.symbols | tm.symbols(expr))
        if sign(body, ctx) == POSITIVE:
            peeled = expr.xreplace({term: term.at(free[0])[0] + spare})
            masks.append(sign(peeled, ctx.assume((spare, ">"))))
            break
    for last in (x for x in used if isinstance(x, tm.Entry) and x.args[0] in ctx.simplex):
        vector, index = last.args
        before = tm.ClassSum.of(tm.EACH, tm.Entry(vector, tm.EACH), tm.IsPositive(index - tm.EACH))
        if index != tm.EACH and before in used and evident(ctx.n - index, ">", ctx):  # A running total is below 1.
            masks.append(sign(expr.xreplace({before: spare - last}), ctx.between(spare, 0, 1)))
            break
    for index in free if ctx.n in used else ():
        if all(index not in tm.symbols(x) for x in used if x != index) and index in used:
            spread = expr.xreplace({index: 1 + (ctx.n - 1) * spare})
            masks.append(sign(spread, ctx.assume((spare, ">="), (1 - spare, ">="))))
            break
    for a, b in permutations((x for x in used if isinstance(x, tm.Entry) and x.args[0] in ctx.simplex), 2):
        if a.args[0] == b.args[0] and len(used) == 2 and not sign(a.args[1] - b.args[1], ctx) & NULL:
            rest = ctx.assume((spare, ">"), (1 - spare, ">" if ctx.fewest_classes > 2 else ">="))
            return [*masks, sign(expr.xreplace({b: (1 - a) * spare}), rest)]
    return masks


def _by_coefficients(polynomial: Polynomial, fraction: Quotient, ctx: Context) -> int:
    """Move every generator to (0, oo); a polynomial whose coefficients then have one sign has that sign."""
    mask = _on_orthant(polynomial, fraction, ctx, set())
    if ctx.explicit and not _is_single(mask):
        done: set[int] = set()
        for vector in tm.ordered(ctx.simplex):
            places = [k for k, x in enumerate(fraction.generators) if isinstance(x, tm.Entry) and x.args[0] == vector]
            if len(places) > 1 and all(fraction.generators[k].args[1].is_Integer for k in places):
                polynomial, done = _homogeneous(polynomial, places), done | set(places)
        mask &= _on_orthant(polynomial, fraction, ctx, done) if done else ANY
    return mask


def _homogeneous(polynomial: Polynomial, places: list[int]) -> Polynomial:
    """The numerator after p[i] = x[i]/(1 + sum(x))."""
    ring = polynomial.context()
    scale = sum((ring.gen(k) for k in places), ring.constant(1))
    layers: dict[int, dict[Any, Any]] = {}
    for powers, c in polynomial.terms():
        layers.setdefault(int(sum(powers[k] for k in places)), {})[powers] = c
    result = ring.constant(0)
    for degree in range(max(layers) + 1):
        result = result * scale + ring.from_dict(layers.get(degree, {}))
        if len(result) > MAX_TERMS:
            raise Unsupported("the expanded formula is too large")
    return result


def _on_orthant(polynomial: Polynomial, fraction: Quotient, ctx: Context, done: set[int]) -> int:
    ring = polynomial.context()
    corners: list[tuple[int, list[int]]] = []
    for k, generator in enumerate(fraction.generators):
        degree, x = int(polynomial.degrees()[k]), ring.gen(k)
        if degree <= 0 or k in done:
            continue
        span = _span(generator, ctx)
        low, high = (
            end if isinstance(end, float) else flint.fmpq(*Fraction(end).as_integer_ratio()) for end in span[:2]
        )
        parts = by_power(polynomial, k)
        if span.low == -inf and span.high == inf:
            if any(power % 2 for power in parts):
                return ANY
            corners.append((k, [0] if sign(generator, ctx) & NULL else []))
            continue
        if span.high == inf or span.low == -inf:
            top, bottom = (low + x if span.high == inf else high - x), ring.constant(1)
            corners.append((k, [] if span.low_open and span.high_open else [0]))
        else:
            top, bottom = low + high * x, 1 + x
            ends = ((0, span.low_open), (degree, span.high_open))
            corners.append((k, [power for power, is_open in ends if not is_open]))
        if len(polynomial) * (degree + 1) > 4 * MAX_TERMS:
            return ANY
        polynomial = sum((part * top**j * bottom ** (degree - j) for j, part in parts.items()), ring.constant(0))
    found = {c > 0 for c in polynomial.coeffs()}
    if len(found) != 1:
        return ANY if found else NULL
    mask = POSITIVE if True in found else NEGATIVE
    return mask if _survives(polynomial.monoms(), [corner for corner in corners if corner[1]]) else mask | NULL


def _survives(monomials: list[Any], corners: list[tuple[int, list[int]]]) -> bool:
    """Whether some monomial is left, whichever closed ends the generators take."""
    if not corners or not monomials:
        return bool(monomials)
    (k, powers), *rest = corners
    return all(_survives([m for m in monomials if m[k] == power], rest) for power in powers)


def _span(generator: Expr, ctx: Context) -> Interval:
    span, mask = bounds(generator, ctx), _structural(generator, ctx)
    low, high = -inf if mask & NEGATIVE else Fraction(0), inf if mask & POSITIVE else Fraction(0)
    narrowed = span.meet(Interval(low, high, low == -inf or not mask & NULL, high == inf or not mask & NULL))
    return span if narrowed.is_empty else narrowed
