"""The normal form: a factored rational function over atoms, equal to the term wherever that has a value.

The rewrites are those of school algebra, each under its side condition: a power or a logarithm is split over factors
that are evidently positive, an exponent over its terms, and a sum over the classes by linearity (`sums`).
"""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache

import flint
import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces, signs, sums
from symloss.algebra import terms as tm
from symloss.algebra.context import NEGATIVE, NULL, POSITIVE, Context, flipped
from symloss.algebra.rational import MAX_DEGREE, Quotient, Shape, atom, constant, quotient
from symloss.algebra.terms import ONE, Unsupported

_ELEMENTARY = {
    sp.sinh: lambda x: (sp.exp(x) - sp.exp(-x)) / 2,
    sp.cosh: lambda x: (sp.exp(x) + sp.exp(-x)) / 2,
    sp.tanh: lambda x: 1 - 2 / (sp.exp(2 * x) + 1),
    sp.asinh: lambda x: sp.log(x + sp.sqrt(x**2 + 1)),
    sp.acosh: lambda x: sp.log(x + sp.sqrt(x**2 - 1)),
    sp.atanh: lambda x: (sp.log(1 + x) - sp.log(1 - x)) / 2,
    sp.acos: lambda x: sp.pi / 2 - sp.asin(x),
    sp.tan: lambda x: sp.sin(x) / sp.cos(x),
    sp.cot: lambda x: sp.cos(x) / sp.sin(x),
}

Factor = tuple[Expr, int, int]
"""An irreducible factor, its exponent, and its possible signs."""


@lru_cache(maxsize=1 << 13)
def rational(expr: Expr, ctx: Context) -> Quotient:
    return quotient(_shape(expr, ctx), lambda base: _shape(base, ctx))


@lru_cache(maxsize=1 << 13)
def factored(expr: Expr, ctx: Context) -> tuple[Expr, tuple[Factor, ...]]:
    """A rational number and the factors, each turned to be non-negative where its sign is evident."""
    fraction = rational(expr, ctx)
    number, found = fraction.factors
    factors = []
    for polynomial, k in found:
        factor = fraction.expr(polynomial)
        mask = signs.polynomial_sign(factor, polynomial, fraction, ctx)
        if mask & NEGATIVE and not mask & POSITIVE:
            number, factor, mask = number * (-1) ** (k % 2), -factor, flipped(mask)
        factors.append((factor, k, mask))
    return number, tuple(sorted(factors, key=lambda factor: tm.sort_key(factor[0])) if len(factors) > 1 else factors)


def normal(expr: Expr, ctx: Context) -> Expr:
    if expr.is_Atom and expr is not tm.UNDEFINED and expr != tm.N:
        return expr
    return _multiplied(expr, ctx)


@lru_cache(maxsize=1 << 13)
def _multiplied(expr: Expr, ctx: Context) -> Expr:
    number, factors = factored(expr, ctx)
    return sp.Mul(number, *(tm.power(factor, k) for factor, k, _ in factors))


def expanded(expr: Expr, ctx: Context) -> Expr:
    """The terms of the numerator, each over the factored denominator."""
    fraction = rational(expr, ctx)
    below = normal(1 / fraction.expr(fraction.denominator), ctx)
    return sp.Add(*(term * below for term in fraction.terms(fraction.numerator)))


@lru_cache(maxsize=1 << 12)
def is_zero(expr: Expr, ctx: Context) -> bool:
    """True only if the term is zero wherever it has a value. False says nothing."""
    try:
        fraction = rational(expr, ctx)
        if fraction.numerator.is_zero():
            return True
        cases = pieces.index_cases(fraction.generators, fraction.expr(fraction.numerator), ctx)
        if cases:
            return all(is_zero(*case) for case in cases)
        merged = sums.merged(fraction, ctx)
        return merged is not None and bool(rational(merged, ctx).numerator.is_zero())
    except Unsupported:
        return False


@lru_cache(maxsize=1 << 15)
def _shape(x: Expr, ctx: Context) -> Shape:
    if x.is_Rational:
        return constant(Fraction(x.p, x.q))
    if x.is_Add or x.is_Mul:
        return ("+" if x.is_Add else "*", tuple(_shape(arg, ctx) for arg in x.args))
    if x == tm.N and ctx.n != x:
        return _shape(ctx.n, ctx)
    if x.is_Symbol and x != tm.UNDEFINED or x is sp.pi or x is sp.E:
        return atom(x)
    if x.is_Pow:
        return _power(x.base, normal(x.exp, ctx), ctx)
    if isinstance(x, sp.exp):
        return _exponential(x.args[0], ctx)
    if isinstance(x, sp.log):
        return _logarithm(x.args[0], ctx)
    if type(x) in _ELEMENTARY:
        return _shape(_ELEMENTARY[type(x)](x.args[0]), ctx)
    if isinstance(x, tm.Entry):
        return _entry(x, ctx)
    if isinstance(x, tm.Over):
        return _tree(sums.normal_over(x, ctx), ctx)
    if isinstance(x, tm.Indicator | tm.If | tm.Extreme):
        return _piece(x, ctx)
    if isinstance(x, sp.Function | tm.Term):
        return _function(x, ctx)
    raise Unsupported("a formula has no real value")


def _tree(x: Expr, ctx: Context) -> Shape:
    """The shape of a term whose sums over the classes are in normal form already."""
    if isinstance(x, tm.Over):
        return atom(x)
    if x.is_Add or x.is_Mul:
        return ("+" if x.is_Add else "*", tuple(_tree(arg, ctx) for arg in x.args))
    return ("^", _tree(x.base, ctx), int(x.exp)) if x.is_Pow and x.exp.is_Integer else _shape(x, ctx)


def _entry(x: Expr, ctx: Context) -> Shape:
    vector, *indices = x.args
    indices = [normal(index, ctx) for index in indices]
    if ctx.explicit and indices == [ctx.n] and vector in ctx.simplex | ctx.centred:
        others = (tm.Entry(vector, k) for k in range(1, int(ctx.n)))
        return _shape(int(vector in ctx.simplex) - sp.Add(*others), ctx)
    return atom(tm.Entry(vector, *indices))


def _function(x: Expr, ctx: Context) -> Shape:
    if isinstance(x, tm.Binder):
        return atom(tm.transform(x, lambda arg: normal(arg, ctx), ctx.symbols))
    if isinstance(x, sp.atan | sp.erfinv | sp.asin) and (inner := _undone(x, ctx)) is not None:
        return _shape(inner, ctx)
    value = tm.transform(x, lambda arg: expanded(arg, ctx) if isinstance(x, sp.sin | sp.cos) else normal(arg, ctx))
    if value.func is x.func:
        return atom(value)
    return ("*", (constant(-1), atom(-value))) if (-value).func is x.func else _shape(value, ctx)


def _undone(x: Expr, ctx: Context) -> Expr | None:
    """u, if x is the inverse function at f(u) and u lies on the principal branch."""
    argument = normal(x.args[0], ctx)
    inner, forward = (sp.erf, sp.erf) if isinstance(x, sp.erfinv) else (sp.sin, sp.sin)
    forward = sp.tan if isinstance(x, sp.atan) else forward
    for u in (s * term.args[0] for term in tm.subterms(argument) if isinstance(term, inner) for s in (1, -1)):
        principal = inner is sp.erf or all(signs.evident(sp.pi / 2 - s * u, ">", ctx) for s in (1, -1))
        if tm.is_closed(u) and principal and is_zero(argument - forward(u), ctx):
            return u
    return None


def _piece(x: Expr, ctx: Context) -> Shape:
    decided = pieces.decide(x, ctx)
    if decided != x:
        return _shape(decided, ctx)
    if isinstance(x, tm.Indicator):
        return _indicator(x, ctx)
    if isinstance(x, tm.If) and all(domain.has_value(branch, ctx) for branch in x.args[1:]):
        return _shape(x.args[0] * x.args[1] + (1 - x.args[0]) * x.args[2], ctx)
    if isinstance(x, tm.If):
        # A branch stays as it is: rewriting it could give it a value where it has none.
        return atom(x)
    value = x.func(*(normal(arg, ctx) for arg in x.args))
    return atom(value) if value.func is x.func else _shape(value, ctx)


def _indicator(x: Expr, ctx: Context) -> Shape:
    """In terms of [u > 0] and [u = 0], for one canonical u."""
    number, factors = factored(x.args[0], ctx)
    if number == 0:
        return constant(int(0 in x.signs))
    u = sp.Mul(*(factor ** (2 - k % 2) for factor, k, mask in factors if mask != POSITIVE))
    if u.could_extract_minus_sign():
        number, u = -number, -u
    above = atom(tm.IsPositive(u))
    level = constant(0) if pieces.is_never_tied(u, ctx) else atom(tm.IsZero(u))
    below = ("+", (constant(1), ("*", (constant(-1), ("+", (above, level))))))
    return ("+", tuple((level, above, below)[sign if number > 0 else -sign] for sign in x.signs))


def _positive_parts(x: Expr, ctx: Context, allowed: int) -> tuple[list[tuple[Expr, Expr]], Expr]:
    """x as a product of powers of irreducible bases whose signs lie in `allowed`, and a rest."""
    number, factors = factored(x, ctx)
    if number == 0:
        return [], number
    if any(mask & ~allowed for _, _, mask in factors) or number < 0:
        allowed = POSITIVE  # A factor that vanishes could hide a negative rest.
    parts = [
        (sp.Integer(base), sp.Integer(s * k))
        for s, whole in ((1, abs(number.p)), (-1, number.q))
        for base, k in _primes(whole)
    ]
    rest = sp.sign(number)
    for factor, k, mask in factors:
        base, exponent = factor.as_base_exp()
        if mask & ~allowed or exponent != 1 and signs.sign(base, ctx) & ~allowed:
            rest *= factor**k
        else:
            parts.append((base, exponent * k))
    return [part for part in parts if part[0] != 1], rest


def _primes(whole: int) -> list[tuple[int, int]]:
    """The small prime factors with their exponents, and what is left."""
    return [(int(base), int(k)) for base, k in flint.fmpz(whole).factor_smooth(14)]


def _power(base: Expr, exponent: Expr, ctx: Context) -> Shape:
    if exponent.is_Integer:
        return ("^", _shape(base, ctx), int(exponent))
    parts, rest = _positive_parts(base, ctx, POSITIVE | NULL if exponent.is_Rational else POSITIVE)
    shapes = [_irreducible_power(part, k * exponent, ctx) for part, k in parts]
    if rest == 0 and signs.evident(exponent, ">", ctx):
        return constant(0)
    if rest.is_Rational and rest != 1 and exponent.is_Rational:
        raise Unsupported("a formula has no real value")
    if rest.is_Pow and rest.exp.is_Integer and rest.exp % 2 == 0:
        shapes.append(_power(tm.absolute(rest.base), normal(rest.exp * exponent, ctx), ctx))
    elif rest != 1 and exponent.is_Rational:
        shapes.append(("g", rest, ONE, Fraction(exponent.p, exponent.q)))
    elif rest != 1:
        shapes.append(atom(rest**exponent))
    return ("*", tuple(shapes))


def _irreducible_power(base: Expr, exponent: Expr, ctx: Context) -> Shape:
    if base is sp.E:
        return _exponential(exponent, ctx)
    if not exponent.is_Rational and signs.sign(base, ctx) != POSITIVE:
        return atom(base**exponent)
    terms = _exponent_terms(exponent, ctx)
    whole = [("^", _shape(base, ctx), int(k)) for k, m in terms if m == 1 and k.denominator == 1]
    return ("*", (*whole, *(("g", base, m, k) for k, m in terms if m != 1 or k.denominator > 1)))


def _exponential(x: Expr, ctx: Context) -> Shape:
    shapes = []
    for k, m in _exponent_terms(x, ctx):
        logs = [factor for factor in sp.Mul.make_args(m) if isinstance(factor, sp.log)]
        if len(logs) == 1:
            shapes.append(_power(logs[0].args[0], sp.Rational(k.numerator, k.denominator) * m / logs[0], ctx))
        elif abs(k) > MAX_DEGREE:  # As a power of exp(m) it would be too large to work with.
            shapes.append(("^", atom(sp.exp(abs(sp.Rational(k)) * m)), 1 if k > 0 else -1))
        else:
            shapes.append(("g", sp.E, m, k))
    return ("*", tuple(shapes))


@lru_cache(maxsize=1 << 10)
def _exponent_terms(x: Expr, ctx: Context) -> list[tuple[Fraction, Expr]]:
    """x as a rational combination of monomials and partial fractions."""
    fraction = rational(x, ctx)
    below = fraction.expr(fraction.denominator)
    if len(fraction.denominator) == 1:
        total = sp.Add(*(term / below for term in fraction.terms(fraction.numerator)))
    elif (
        len(tm.symbols(below)) == 1
        and below.is_polynomial(symbol := next(iter(tm.symbols(below))))
        and all(
            term.is_Rational or term.is_Add or term.is_Mul or term.is_Pow or term.is_Symbol
            for term in tm.subterms(below)
        )
    ):
        total = tm.ZERO
        for term in fraction.terms(fraction.numerator):
            factor_part = sp.Mul(
                *(
                    f
                    for f in sp.Mul.make_args(term)
                    if f == symbol or f.is_Pow and f.base == symbol and f.exp.is_Integer
                )
            )
            total += sp.Add(
                *(
                    term / factor_part * normal(part, ctx)
                    for part in sp.Add.make_args(_apart(factor_part / below, symbol))
                )
            )
    else:
        whole, rest = divmod(fraction.numerator, fraction.denominator)
        inverse = normal(1 / below, ctx)
        total = sp.Add(*fraction.terms(whole), *(term * inverse for term in fraction.terms(rest)))
    pairs = (term.as_coeff_Mul() for term in sp.Add.make_args(total) if term != 0)
    return [(Fraction(k.p, k.q), m) for k, m in pairs]


@lru_cache(maxsize=256)
def _apart(x: Expr, symbol: sp.Symbol) -> Expr:
    return sp.apart(x, symbol)


def _logarithm(x: Expr, ctx: Context) -> Shape:
    parts, rest = _positive_parts(x, ctx, POSITIVE)
    if rest.is_Rational and rest != 1:
        raise Unsupported("a formula has no real value")
    logs = [(base, k) for base, k in (*parts, (rest, ONE)) if base != 1]
    return ("+", tuple(("*", (_shape(k, ctx), constant(1) if b is sp.E else atom(tm.logarithm(b)))) for b, k in logs))
