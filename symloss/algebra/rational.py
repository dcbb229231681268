"""Rational functions over atoms, on FLINT's polynomials.

A generator is a power `base^exponent`. Roots of a polynomial, cosines and indicators obey their defining equations.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from math import lcm
from typing import Any

import flint
import sympy as sp
from sympy import Expr

from symloss.algebra.terms import ONE, Indicator, Unsupported, power, scaled

MAX_TERMS = 40_000
MAX_DEGREE = 600

Shape = tuple[Any, ...]
"""`("q", Fraction)`, `("+", shapes)`, `("*", shapes)`, `("^", shape, int)`, or `("g", base, m, k)` for base^(k m)."""
Polynomial = Any
_ONCE = Fraction(1)


def constant(value: Fraction | int) -> Shape:
    return ("q", Fraction(value))


def atom(expr: Expr) -> Shape:
    return ("g", expr, ONE, _ONCE)


@dataclass(frozen=True, eq=False)
class Quotient:
    """A numerator and a denominator in `generators`. `roots` lists `(position, k, f)` where generator^k is f."""

    generators: tuple[Expr, ...]
    numerator: Polynomial
    denominator: Polynomial
    roots: tuple[tuple[int, int, Polynomial], ...]

    def monomial(self, powers: tuple[int, ...]) -> Expr:
        return _monomial(*[(generator, int(k)) for generator, k in zip(self.generators, powers) if k])

    def terms(self, polynomial: Polynomial) -> list[Expr]:
        if len(polynomial) > MAX_TERMS // 10:
            raise Unsupported("the expanded formula is too large")
        return [scaled(_number(int(c.p), int(c.q)), self.monomial(powers)) for powers, c in polynomial.terms()]

    def expr(self, polynomial: Polynomial) -> Expr:
        terms = self.terms(polynomial)
        return terms[0] if len(terms) == 1 else sp.Add(*terms)

    @cached_property
    def factors(self) -> tuple[Expr, list[tuple[Polynomial, int]]]:
        """A rational number and the irreducible factors with their exponents."""
        top, above = self.numerator.factor()
        bottom, below = (1, []) if self.denominator.is_one() else self.denominator.factor()
        number = top / bottom
        return sp.Rational(int(number.p), int(number.q)), [(f, int(k)) for f, k in above] + [
            (f, -int(k)) for f, k in below
        ]


_number = lru_cache(maxsize=1 << 10)(sp.Rational)


@lru_cache(maxsize=1 << 14)
def _monomial(*powers: tuple[Expr, int]) -> Expr:
    return sp.Mul(*(power(generator, k) for generator, k in powers))


@lru_cache(maxsize=1 << 12)
def _generator(base: Expr, exponent: Expr, scale: int) -> Expr:
    return base ** (exponent / scale)


@lru_cache(maxsize=1 << 12)
def _rank(key: tuple[Expr, Expr]) -> tuple[Any, Any]:
    return key[0].sort_key(), key[1].sort_key()


@lru_cache(maxsize=64)
def _ring(size: int) -> tuple[Any, tuple[Polynomial, ...]]:
    """The polynomials in so many variables, and those variables."""
    ring = flint.fmpq_mpoly_ctx.get(("x", size), "lex")
    return ring, ring.gens()


def quotient(shape: Shape, shape_of: Callable[[Expr], Shape]) -> Quotient:
    """Multiply a shape out. `shape_of` gives the shape of a root's base."""
    scales: dict[tuple[Expr, Expr], int] = {}
    equations: dict[tuple[Expr, Expr], Shape] = {}
    seen: set[int] = set()

    def collect(x: Shape) -> None:
        if id(x) in seen:
            return
        seen.add(id(x))
        if x[0] == "g":
            key, base = x[1:3], x[1]
            scales[key] = lcm(scales.get(key, 1), x[3].denominator)
            if x[2] is ONE and key not in equations and (base.is_Add or base.is_Rational or isinstance(base, sp.cos)):
                equations[key] = shape_of(1 - sp.sin(base.args[0]) ** 2 if isinstance(base, sp.cos) else base)
                collect(equations[key])
        elif x[0] != "q":
            for part in (x[1],) if x[0] == "^" else x[1]:
                collect(part)

    collect(shape)
    keys = sorted(scales, key=_rank)
    ring, letters = _ring(max(len(keys), 1))
    variables, one = dict(zip(keys, letters)), ring.constant(1)
    done: dict[int, tuple[Polynomial, Polynomial]] = {}

    def value(x: Shape) -> tuple[Polynomial, Polynomial]:
        if id(x) not in done:
            done[id(x)] = computed(x)
        return done[id(x)]

    def computed(x: Shape) -> tuple[Polynomial, Polynomial]:
        if x[0] == "q":
            return ring.constant(flint.fmpq(x[1].numerator, x[1].denominator)), one
        if x[0] == "g":
            return _power((variables[x[1:3]], one), x[3].numerator * scales[x[1:3]] // x[3].denominator)
        if x[0] == "^":
            return _power(value(x[1]), x[2])
        top, bottom = (ring.constant(0), one) if x[0] == "+" else (one, one)
        for a, b in map(value, x[1]):
            if x[0] == "*":
                top, bottom = _times(top, a), _times(bottom, b)
            elif b == bottom:
                top = top + a
            else:
                common = bottom.gcd(b)
                top, bottom = _times(top, b / common) + _times(a, bottom / common), _times(bottom, b / common)
        return _cancelled(top, bottom)

    roots = []
    for position, key in enumerate(keys):
        if key in equations:
            top, bottom = value(equations[key])
            if bottom.is_constant():
                roots.append((position, scales[key] * (2 if isinstance(key[0], sp.cos) else 1), top / bottom))
        elif isinstance(key[0], Indicator) and key[1] is ONE and scales[key] == 1:
            roots.append((position, 2, variables[key]))
    top, bottom = value(shape)
    top, bottom = _cancelled(_reduced(top, roots), _reduced(bottom, roots))
    generators = tuple(_generator(base, m, scales[base, m]) for base, m in keys) or (ONE,)
    return Quotient(generators, top, bottom, tuple(roots))


def _cancelled(top: Polynomial, bottom: Polynomial) -> tuple[Polynomial, Polynomial]:
    if bottom.is_zero():
        raise Unsupported("a division by zero")
    if bottom.is_one():
        return top, bottom
    common = bottom if bottom.is_constant() else top.gcd(bottom)
    return top / common, bottom / common


def _times(a: Polynomial, b: Polynomial) -> Polynomial:
    if len(a) * len(b) > 100 * MAX_TERMS or len(product := a * b) > MAX_TERMS:
        raise Unsupported("the expanded formula is too large")
    return product


def _power(pair: tuple[Polynomial, Polynomial], k: int) -> tuple[Polynomial, Polynomial]:
    top, bottom = pair if k >= 0 else pair[::-1]
    if bottom.is_zero():
        raise Unsupported("a division by zero")
    if abs(k) == 1 and max(len(top), len(bottom)) <= MAX_TERMS:
        return top, bottom
    if abs(k) > MAX_DEGREE:
        raise Unsupported("an exponent is too large to expand")
    if len(top) == len(bottom) == 1:
        return top ** abs(k), bottom ** abs(k)
    result = top.context().constant(1), top.context().constant(1)
    for _ in range(abs(k)):
        result = _times(result[0], top), _times(result[1], bottom)
    return result


def by_power(polynomial: Polynomial, position: int) -> dict[int, Polynomial]:
    """The coefficient of each power of one generator."""
    generator, parts, k = polynomial.context().gen(position), {}, 0
    while not polynomial.is_zero():
        polynomial, part = divmod(polynomial, generator)
        if not part.is_zero():
            parts[k] = part
        k += 1
    return parts


def _reduced(polynomial: Polynomial, roots: list[tuple[int, int, Polynomial]]) -> Polynomial:
    ring = polynomial.context()
    while due := [root for root in roots if polynomial.degrees()[root[0]] >= root[1]]:
        position, degree, base = due[0]
        parts = by_power(polynomial, position).items()
        polynomial = ring.constant(0)
        for k, part in parts:
            polynomial += _times(part, _power((base, ring.constant(1)), k // degree)[0]) * ring.gen(position) ** (
                k % degree
            )
    return polynomial
