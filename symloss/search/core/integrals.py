"""Antiderivatives by methods whose work is bounded, and the points at which a formula changes its piece.

The kernel checks an antiderivative by differentiating it.
"""

from __future__ import annotations

from functools import cmp_to_key

import sympy as sp
from sympy import Expr
from sympy.integrals.rationaltools import ratint

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.continuity import solve_linear
from symloss.algebra.normal import factored, is_zero, normal, rational
from symloss.algebra.signs import evident
from symloss.algebra.terms import ONE, ZERO, Unsupported
from symloss.tidy.gather import whole_factors

MAX_DEGREE = 24
MAX_STEPS = 8


def _normal(expr: Expr, ctx: Context) -> Expr:
    return whole_factors(normal(expr, ctx))


def breakpoints(expr: Expr, x: sp.Symbol, ctx: Context) -> list[Expr]:
    """Points of (0, 1), in order, between which the term keeps to one piece."""
    inside = ctx.between(x, 0, 1)
    found: list[Expr] = []
    for switch in dict.fromkeys(pieces.switches(pieces.resolve(expr, inside))):
        for root in (root for piece in branches(switch, x) for root in _roots(piece, x, inside)):
            outside = evident(root, "<=", ctx) or evident(root - 1, ">=", ctx)
            if not outside and not any(is_zero(root - other, ctx) for other in found):
                found.append(root)

    def order(a: Expr, b: Expr) -> int:
        if not (evident(a - b, ">", ctx) or evident(b - a, ">", ctx)):
            raise Unsupported("the order of the points at which the formula changes is not evident")
        return 1 if evident(a - b, ">", ctx) else -1

    return sorted([ZERO, *found, ONE], key=cmp_to_key(order))[1:-1]


def branches(expr: Expr, x: sp.Symbol) -> list[Expr]:
    """Every formula that some choice of pieces gives."""
    choice = next((e for e in tm.subterms(expr) if isinstance(e, pieces.PIECEWISE[:3]) and x in tm.symbols(e)), None)
    if choice is None:
        return [expr]
    options = (ZERO, ONE) if isinstance(choice, tm.Indicator) else choice.args[isinstance(choice, tm.If) :]
    found = list(dict.fromkeys(b for option in options for b in branches(tm.substitute(expr, {choice: option}), x)))
    if len(found) > 32:
        raise Unsupported("the formula has too many pieces")
    return found


def _roots(expr: Expr, x: sp.Symbol, ctx: Context) -> list[Expr]:
    roots: list[Expr] = []
    for factor, k, _ in factored(expr, ctx)[1]:
        if k < 0 or x not in tm.symbols(factor) or evident(factor, "!=", ctx):
            continue
        if (root := solve_linear(factor, x, ctx)) is not None:
            roots.append(root)
        elif factor.is_polynomial(x) and sp.degree(factor, x) == 2:
            a, b, c = sp.Poly(factor, x).all_coeffs()
            if not evident(b**2 - 4 * a * c, "<", ctx):
                roots += [_normal((-b + s * sp.sqrt(b**2 - 4 * a * c)) / (2 * a), ctx) for s in (1, -1)]
        else:
            raise Unsupported("the points at which the formula changes have no closed form")
    return roots


def antiderivative(expr: Expr, x: sp.Symbol, ctx: Context, steps: int = MAX_STEPS) -> Expr | None:
    """One that has a value throughout the context, in which x lies within (0, 1); None if none is found."""
    if steps < 0 or any(isinstance(term, (tm.Term)) and x in tm.symbols(term) for term in tm.subterms(expr)):
        return None
    total = ZERO
    for kernel, factor in _by_kernel(expr, x, ctx).items():
        methods = (_rational, _by_parts, _undetermined, _by_odds)
        results = (method(factor, kernel, x, ctx, steps - 1) for method in methods)
        found = next((r for r in results if r is not None and domain.has_value(r, ctx)), None)
        if found is None:
            return None
        total += found
    return total


def _by_kernel(expr: Expr, x: sp.Symbol, ctx: Context) -> dict[Expr, Expr]:
    """The term as a sum of rational functions of x, each times a kernel that is not rational."""
    fraction = rational(expr, ctx)
    below = _normal(1 / fraction.expr(fraction.denominator), ctx)
    groups: dict[Expr, Expr] = {}
    for term in fraction.terms(fraction.numerator):
        factors = sp.Mul.make_args(term * below)
        kernel = sp.Mul(*(_fractional(f) for f in factors if x in tm.symbols(f) and not f.is_rational_function(x)))
        groups[kernel] = groups.get(kernel, ZERO) + term * below / kernel
    return {kernel: _normal(factor, ctx) for kernel, factor in groups.items()}


def _fractional(power: Expr) -> Expr:
    return (
        power.base ** (power.exp % 1) if power.is_Pow and power.exp.is_Rational and not power.exp.is_Integer else power
    )


def _small(factor: Expr, x: sp.Symbol) -> bool:
    return bool(factor.is_rational_function(x)) and all(sp.degree(p, x) <= MAX_DEGREE for p in factor.as_numer_denom())


def _rational(factor: Expr, kernel: Expr, x: sp.Symbol, ctx: Context, steps: int) -> Expr | None:
    """Partial fractions, where the denominator has linear factors, or quadratic ones without parameters."""
    if kernel != 1 or not _small(factor, x):
        return None
    if factor.is_polynomial(x):
        return sp.Poly(factor, x).integrate().as_expr()
    below = [f for f, k, _ in factored(factor, ctx)[1] if k < 0 and x in tm.symbols(f)]
    if any(sp.degree(f, x) > (2 if tm.symbols(f) == {x} else 1) for f in below) or len(below) > 4:
        return None
    total = ZERO
    for part in sp.Add.make_args(sp.apart(factor, x)):
        constant, varying = sp.factor_terms(part).as_independent(x, as_Add=False)
        total += constant * ratint(varying, x, real=True)
    turned = {g: sp.log(-g.args[0]) for g in total.atoms(sp.log) if evident(g.args[0], "<", ctx)}
    return None if total.has(sp.I, sp.RootSum) else total.xreplace(turned)


def _by_parts(factor: Expr, kernel: Expr, x: sp.Symbol, ctx: Context, steps: int) -> Expr | None:
    """Differentiate a logarithm or an inverse function, or else the polynomial beside a sine or a cosine."""
    if isinstance(kernel, sp.sin | sp.cos) and factor.is_polynomial(x) and _small(factor, x):
        angle, rate = kernel.args[0], derivative(kernel.args[0], x)
        total, wave = ZERO, kernel
        while factor != 0 and x not in tm.symbols(rate):
            wave = wave.xreplace({sp.sin(angle): -sp.cos(angle), sp.cos(angle): sp.sin(angle)}) / rate
            total, factor = total + factor * wave, sp.expand(-derivative(factor, x))
        return total if factor == 0 else None
    for chosen_factor in sp.Mul.make_args(kernel):
        base, k = chosen_factor.as_base_exp()
        if isinstance(base, sp.log | sp.atan | sp.asin) and k.is_Integer and k > 0:
            scale = _normal(factor * kernel / chosen_factor / derivative(base, x), ctx)
            if x not in tm.symbols(scale):
                return scale * base ** (k + 1) / (k + 1)
            outer = antiderivative(factor * kernel / chosen_factor, x, ctx, steps)
            if outer is None or outer.has(base):
                return None
            rest = antiderivative(outer * derivative(chosen_factor, x), x, ctx, steps)
            return None if rest is None else outer * chosen_factor - rest
    return None


def _undetermined(factor: Expr, kernel: Expr, x: sp.Symbol, ctx: Context, steps: int) -> Expr | None:
    """A polynomial with undetermined coefficients, times the kernel and over the denominator; and a multiple of the
    one integral with this kernel that is not of that form."""
    growth = _normal(derivative(kernel, x) / kernel, ctx)
    if kernel == 1 or not _small(factor, x) or not _small(growth, x):
        return None
    special = _special(kernel, growth, x, ctx)
    share = _normal(derivative(special, x) / kernel, ctx)
    if not _small(share, x):
        special = share = ZERO
    top, bottom = factor.as_numer_denom()
    degree = max(sp.degree(top, x), sp.degree(bottom, x)) + 1
    if degree > 10 or len(tm.symbols(factor * growth)) > 4:
        return None
    multiple, *unknowns = (sp.Dummy() for _ in range(degree + 2))
    guess = sp.Add(*(a * x**k for k, a in enumerate(unknowns)))
    rise, run = _normal(growth - derivative(bottom, x) / bottom, ctx).as_numer_denom()
    extra, under = _normal(share * bottom * run, ctx).as_numer_denom()
    equation = sp.Poly(((guess.diff(x) - top) * run + guess * rise) * under + multiple * extra, x)
    unknowns.append(multiple)
    for solution in sp.linsolve(equation.all_coeffs(), unknowns):
        found = guess * kernel / bottom + multiple * special
        return found.xreplace(dict(zip(unknowns, solution))).xreplace(dict.fromkeys(unknowns, ZERO))
    return None


def _special(kernel: Expr, growth: Expr, x: sp.Symbol, ctx: Context) -> Expr:
    """Up to a factor, the integral of a Gaussian kernel, or of the reciprocal of the root of a quadratic; else 0."""
    if growth.is_polynomial(x) and sp.degree(growth, x) == 1 and evident(rate := -derivative(growth, x), ">", ctx):
        return sp.erf(sp.expand_mul(-growth / sp.sqrt(2 * rate)))
    square = sp.expand_mul(kernel**2)
    if not square.is_polynomial(x) or sp.degree(square, x) != 2:
        return ZERO
    a, b, c = sp.Poly(square, x).all_coeffs()
    if evident(a, ">", ctx):
        return sp.log(2 * a * x + b + 2 * sp.sqrt(a) * kernel)
    if square == x - x**2:
        return sp.asin(sp.sqrt(x))
    return sp.asin((2 * a * x + b) / sp.sqrt(b**2 - 4 * a * c)) if evident(a, "<", ctx) else ZERO


def _by_odds(factor: Expr, kernel: Expr, x: sp.Symbol, ctx: Context, steps: int) -> Expr | None:
    """A substitution that makes the square roots of x and of 1 - x rational."""
    u = ctx.fresh(sp.Symbol, factor, x)
    changes = {
        sp.sqrt(x): (u**2, u, sp.sqrt(x), 1),
        sp.sqrt(1 - x): (1 - u**2, u, sp.sqrt(1 - x), 1),
        sp.sqrt(x) * sp.sqrt(1 - x): (u**2 / (1 + u**2), u / (1 + u**2), sp.sqrt(x / (1 - x)), sp.oo),
    }
    if kernel not in changes:
        return None
    new, root, back, end = changes[kernel]
    inner = ctx.without(x).between(u, 0, end)
    found = _rational(_normal(tm.substitute(factor, {x: new}) * root * derivative(new, u), inner), ONE, u, inner, steps)
    return (
        None
        if found is None
        else tm.substitute(found.xreplace({sp.atan(u): sp.asin(sp.sqrt(x))} if end != 1 else {}), {u: back})
    )
