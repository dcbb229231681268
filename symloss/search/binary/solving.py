"""Closed forms for the x with f(x) = target: undo the outer operations, or solve a quadratic in one atom.

These are candidates, and some belong to another branch. Samples sift them, and the kernel checks the one that is used.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import NEGATIVE, NULL, POSITIVE, Context
from symloss.algebra.normal import factored, normal, rational
from symloss.algebra.rational import by_power
from symloss.algebra.terms import ZERO
from symloss.search.core.samples import seen_signs

MAX_DEPTH, MAX_CANDIDATES = 9, 8
_TARGET = sp.Symbol("target")
_INVERSES: dict[type, Callable[[Expr], tuple[Expr, ...]]] = {
    sp.exp: lambda u: (sp.log(u),),
    sp.log: lambda u: (sp.exp(u),),
    sp.erf: lambda u: (sp.erfinv(u),),
    sp.erfinv: lambda u: (sp.erf(u),),
    sp.atan: lambda u: (sp.tan(u),),
    sp.tan: lambda u: (sp.atan(u),),
    sp.asin: lambda u: (sp.sin(u),),
    sp.acos: lambda u: (sp.cos(u),),
    sp.sin: lambda u: (sp.asin(u), sp.pi - sp.asin(u)),
    sp.cos: lambda u: (sp.acos(u), -sp.acos(u)),
    sp.tanh: lambda u: (sp.atanh(u),),
    sp.atanh: lambda u: (sp.tanh(u),),
    sp.sinh: lambda u: (sp.asinh(u),),
    sp.asinh: lambda u: (sp.sinh(u),),
}


@lru_cache(maxsize=512)
def solutions(expr: Expr, target: Expr, x: sp.Symbol, ctx: Context) -> tuple[Expr, ...]:
    """`ctx` holds the range of x, and of the target's own variable."""
    found: list[Expr] = []
    with suppress(tm.Unsupported):
        found += islice(_Solver(x, ctx).solve(expr, target, 0), MAX_CANDIDATES)
    return tuple(dict.fromkeys(found))


def zeros(expr: Expr, x: sp.Symbol, ctx: Context) -> list[Expr]:
    """Candidates for the zeros and the poles of a term."""
    factors = (f for f, _, mask in factored(expr, ctx)[1] if mask != POSITIVE and x in tm.symbols(f))
    found: list[Expr] = []
    for f in factors:
        # The normal form may have pulled apart what the term, as it stands, holds in one place.
        found += solutions(f, ZERO, x, ctx) or _guessed(f, x, ctx) or solutions(expr, ZERO, x, ctx)
    return list(dict.fromkeys(found))


def _guessed(factor: Expr, x: sp.Symbol, ctx: Context) -> list[Expr]:
    guesses = (ZERO, sp.S.Half, sp.S.One, -sp.S.One)
    values = ((guess, tm.substitute(factor, {x: guess})) for guess in guesses)
    return [guess for guess, value in values if seen_signs(value, ctx.without(x)) == NULL]


class _Solver:
    def __init__(self, x: sp.Symbol, ctx: Context) -> None:
        self.x, self.ctx = x, ctx

    def moves(self, term: Expr) -> bool:
        return self.x in tm.symbols(term)

    def solve(self, expr: Expr, target: Expr, depth: int) -> Iterator[Expr]:
        if target.has(sp.zoo, sp.nan, sp.I, sp.oo, -sp.oo) or depth > MAX_DEPTH or not self.moves(expr):
            return
        if expr == self.x:
            yield target
            return
        for inner, value in self.steps(expr, target):
            yield from self.solve(inner, value, depth + 1)

    def steps(self, expr: Expr, target: Expr) -> list[tuple[Expr, Expr]]:
        """Simpler equations, one of which holds."""
        moving = [arg for arg in expr.args if self.moves(arg)]
        rest = [arg for arg in expr.args if not self.moves(arg)]
        if expr.is_Add and len(moving) == 1:
            return [(moving[0], target - sp.Add(*rest))]
        if expr.is_Mul and len(moving) == 1 and not moving[0].is_Pow:
            return [(moving[0], target / sp.Mul(*rest))]
        if type(expr) in _INVERSES:
            return [(expr.args[0], value) for value in _INVERSES[type(expr)](target)]
        return (not expr.is_Add and self.of_powers(expr, target)) or self.of_polynomial(expr, target)

    def of_powers(self, expr: Expr, target: Expr) -> list[tuple[Expr, Expr]]:
        """A product of exponentials, or of powers whose exponents are multiples of one."""
        scale = sp.Mul(*(f for f in sp.Mul.make_args(expr) if not self.moves(f)))
        exponents: dict[Expr, Expr] = {}
        for base, exponent in (f.as_base_exp() for f in sp.Mul.make_args(expr) if self.moves(f)):
            exponents[base] = exponents.get(base, ZERO) + exponent
        if not any(map(self.moves, exponents)):
            return [(normal(sp.Add(*(k * sp.log(b) for b, k in exponents.items())), self.ctx), sp.log(target / scale))]
        if any(map(self.moves, exponents.values())):
            return self.of_lambert(exponents, target / scale)
        unit = normal(next(iter(exponents.values())), self.ctx)
        unit = -unit if len(exponents) > 1 and seen_signs(unit, self.ctx) == NEGATIVE else unit
        shares = {base: normal(k / unit, self.ctx) for base, k in exponents.items()} if unit != 0 else {}
        if not shares or not all(k.is_Rational for k in shares.values()):
            return []
        common = sp.ilcm(1, *(k.q for k in shares.values()))
        inner, unit = sp.Mul(*(base ** (k * common) for base, k in shares.items())), unit / common
        if unit == 1:
            return [(inner, target / scale)] if len(shares) == 1 else []
        if seen_signs(unit, self.ctx) == NEGATIVE and target != 0:
            scale, target, unit = 1 / scale, 1 / target, normal(-unit, self.ctx)
        if seen_signs(scale, self.ctx) == POSITIVE and not unit.is_Rational:
            return [(inner, normal(scale ** (-1 / unit), self.ctx) * target ** (1 / unit))]
        return [(inner, root) for root in self.roots(target / scale, unit)]

    def of_lambert(self, exponents: dict[Expr, Expr], target: Expr) -> list[tuple[Expr, Expr]]:
        """b^k exp(u), where u is affine in b."""
        bases = [base for base in exponents if base != sp.E]
        if len(bases) != 1 or sp.E not in exponents or self.moves(k := exponents[bases[0]]):
            return []
        rate = normal(sp.diff(exponents[sp.E], self.x) / sp.diff(bases[0], self.x), self.ctx)
        shift = normal(exponents[sp.E] - rate * bases[0], self.ctx)
        if self.moves(rate) or self.moves(shift):
            return []
        roots = self.roots(target * sp.exp(-shift), k)
        return [(bases[0], k / rate * sp.LambertW(rate / k * root)) for root in roots]

    def roots(self, value: Expr, degree: Expr) -> list[Expr]:
        if value == 0:
            return [ZERO] if seen_signs(degree, self.ctx) == POSITIVE else []
        if degree in (1, -1):
            return [value**degree]
        negative = seen_signs(value, self.ctx) == NEGATIVE
        if degree.is_Integer and degree % 2:
            return [-((-value) ** (1 / degree)) if negative else value ** (1 / degree)]
        if degree == 2 and not negative:
            return [s * self.square_root(value) for s in (1, -1)]
        return [] if negative else [s * value ** (1 / degree) for s in (1, -1)[: 1 + degree.is_Integer]]

    def of_polynomial(self, expr: Expr, target: Expr) -> list[tuple[Expr, Expr]]:
        placeholder = _TARGET if target != 0 else ZERO
        fraction = rational(expr - placeholder, self.ctx)
        degrees = fraction.numerator.degrees()
        used = [k for k, atom in enumerate(fraction.generators) if degrees[k] > 0 and self.moves(atom)]
        radicals = [k for k, degree, _ in fraction.roots if degree == 2 and k in used]
        if not used or len(used) > 1 and not radicals:
            return []
        k = used[0] if len(used) == 1 else radicals[0]
        parts = {
            power: tm.substitute(fraction.expr(part), {_TARGET: target})
            for power, part in by_power(fraction.numerator, k).items()
        }
        atom, low = fraction.generators[k], min(parts)
        if len(used) > 1:
            squared = parts.get(0, ZERO) ** 2 - parts[1] ** 2 * atom**2
            factors = factored(squared, self.ctx)[1]
            return [(factor, ZERO) for factor, power, _ in factors if power > 0 and self.moves(factor)]
        step = sp.igcd(0, *(power - low for power in parts))
        if not step or max(parts) - low > 2 * step:
            return []
        c, b, a = (parts.get(low + j * step, ZERO) for j in range(3))
        values = [normal(-c / b, self.ctx)] if a == 0 else self.quadratic(a, b, c)
        return [(atom, root) for value in values for root in self.roots(value, sp.Integer(step))]

    def square_root(self, value: Expr) -> Expr:
        """One of the two roots: a square factor is taken out with its sign, not as an absolute value."""
        number, factors = factored(value, self.ctx)
        inside = number * sp.Mul(*(f ** (1 if k > 0 else -1) for f, k, _ in factors if k % 2))
        return normal(sp.sqrt(inside), self.ctx) * sp.Mul(*(f ** int(k / 2) for f, k, _ in factors))

    def quadratic(self, a: Expr, b: Expr, c: Expr) -> list[Expr]:
        discriminant = normal(b**2 - 4 * a * c, self.ctx)
        if seen_signs(discriminant, self.ctx) == NEGATIVE:
            return []
        root = self.square_root(discriminant)
        usual = [(s * root - b) / (2 * a) for s in (1, -1)]
        steady = seen_signs(a, self.ctx) in (POSITIVE, NEGATIVE)
        return usual if steady else [*(2 * c / (s * root - b) for s in (1, -1)), *usual]
