"""The classical inequalities, for every number of classes. Their terms are formulas in the class `EACH`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context, is_condition
from symloss.algebra.terms import EACH, ONE, ZERO
from symloss.kernel.core.goals import Goal, Sign, defined, met, require, smooth
from symloss.kernel.core.rules.signs import within
from symloss.syntax.frozen import frozen


@frozen
class Instance:
    """`small <= large` if the `needs` are met. If so are those for `strictness`, then equality implies that `tie` is
    zero for every class that is summed over."""

    small: Expr
    large: Expr
    needs: tuple[Goal, ...] = ()
    tie: Expr = ZERO
    strictness: tuple[Goal, ...] = ()

    @property
    def gap(self) -> Expr:
        return self.large - self.small


@frozen
class Classes:
    """The classes that the sums run over: those for which the `guard` is 1."""

    ctx: Context
    guard: Expr = ONE

    @property
    def each(self) -> Context:
        return self.ctx.when(self.guard)

    def total(self, term: Expr) -> Expr:
        return tm.ClassSum.of(EACH, term, self.guard)

    def all(self, relation: str, *terms: Expr) -> tuple[Goal, ...]:
        return tuple(met((x, relation, self.each) for x in terms))


def _convex(ctx: Context, f: Expr, x: sp.Symbol, low: Expr, high: Expr, *points: Expr) -> Instance:
    """What it takes for f to be convex in x on an open interval that holds the points."""
    taken = ctx.symbols.union(*map(tm.symbols, (low, high, *points)))
    is_vector = any(isinstance(term, tm.Entry | tm.Unspecified) and term.args[0] == x for term in tm.subterms(f))
    require(type(x) is sp.Symbol and x not in taken and x != tm.UNDEFINED and not is_vector, "the variable is not new")
    require(low != sp.oo and high != -sp.oo, "not an interval")
    inside, curvature = ctx.between(x, low, high), derivative(derivative(f, x), x)
    needs = [goal for point in points for goal in within(point, low, high, ctx)]
    needs += [*smooth(f, x, inside), Sign(curvature, ">=", inside)]
    return Instance(ZERO, ZERO, tuple(needs), strictness=(Sign(curvature, ">", inside),))


def tangent(over: Classes, f: Expr, x: sp.Symbol, low: Expr, high: Expr, u: Expr, at: Expr) -> Instance:
    """A convex function lies above its tangent: f(at) + f'(at) (u - at) <= f(u). Nothing is summed."""
    require(over.guard == 1, "there is no sum to restrict")
    line = tm.substitute(f, {x: at}) + tm.substitute(derivative(f, x), {x: at}) * (u - at)
    return replace(_convex(over.ctx, f, x, low, high, u, at), small=line, large=tm.substitute(f, {x: u}), tie=u - at)


def tangents(over: Classes, f: Expr, x: sp.Symbol, low: Expr, high: Expr, u: Expr, at: Expr, w: Expr) -> Instance:
    """The same for each class, summed with positive weights w."""
    one = tangent(Classes(over.each), f, x, low, high, u, at)
    needs = (*over.all(">", w), *one.needs)
    return replace(one, small=over.total(w * one.small), large=over.total(w * one.large), needs=needs)


def jensen(over: Classes, f: Expr, x: sp.Symbol, low: Expr, high: Expr, u: Expr, w: Expr) -> Instance:
    """A convex function of a weighted mean is at most the mean of its values."""
    require(all(EACH not in tm.symbols(term) for term in (f, low, high)), "the function depends on the class")
    mass = over.total(w)
    mean, convex = over.total(w * u) / mass, _convex(over.each, f, x, low, high, u)
    needs = (*over.all(">", w), *met([(mass, ">", over.ctx)]), *convex.needs)
    small, large = mass * tm.substitute(f, {x: mean}), over.total(w * tm.substitute(f, {x: u}))
    return Instance(small, large, needs, u - mean, convex.strictness)


def gibbs(over: Classes, u: Expr, w: Expr) -> Instance:
    """log u <= u - 1, summed with positive weights w."""
    return Instance(over.total(w * (1 - u)), -over.total(w * sp.log(u)), over.all(">", u, w), u - 1)


def log_sum(over: Classes, a: Expr, b: Expr) -> Instance:
    """A log(A/B) <= the sum of a log(a/b), where A and B are the sums of the positive a and b."""
    top, bottom = over.total(a), over.total(b)
    small, large = top * sp.log(top / bottom), over.total(a * sp.log(a / b))
    return Instance(small, large, over.all(">", a, b), a / b - top / bottom)


def means(over: Classes, u: Expr, w: Expr) -> Instance:
    """A weighted geometric mean of positive numbers is at most their arithmetic mean."""
    mass = over.total(w)
    geometric = tm.ClassProduct.of(EACH, u**w, over.guard) ** (1 / mass)
    needs = (*over.all(">", u, w), *met([(mass, ">", over.ctx)]))
    return Instance(mass * geometric, over.total(w * u), needs, u - over.total(w * u) / mass)


def squares(over: Classes, u: Expr, w: Expr) -> Instance:
    """A sum of squares with positive weights is not negative."""
    return Instance(ZERO, over.total(w * u**2), over.all(">", w), u)


def cauchy_schwarz(over: Classes, a: Expr, b: Expr, squared: Expr) -> Instance:
    """An inner product is at most the product of the two lengths; or, if `squared` is 1, so is its square."""
    inner, first, second = over.total(a * b), over.total(a**2), over.total(b**2)
    tie = a * second - b * inner
    if squared == 1:
        return Instance(inner**2, first * second, tie=tie)
    return Instance(inner, sp.sqrt(first) * sp.sqrt(second), tie=tie)


def absolute_products(over: Classes, a: Expr, b: Expr, squared: Expr) -> Instance:
    """The same for the absolute values of a and b."""
    inner, lengths = over.total(tm.absolute(a * b)), cauchy_schwarz(over, a, b, squared).large
    return Instance(inner**2 if squared == 1 else inner, lengths)


def square_of_sum(over: Classes, u: Expr) -> Instance:
    """The square of a sum of absolute values is at least the sum of their squares."""
    return Instance(over.total(u**2), over.total(tm.absolute(u)) ** 2)


def holder(over: Classes, a: Expr, b: Expr, share: Expr) -> Instance:
    """The sum of a^s b^(1 - s) is at most A^s B^(1 - s), where A and B sum the positive a and b, and 0 < s < 1."""
    require(EACH not in tm.symbols(share), "the exponent depends on the class")
    first, second = over.total(a), over.total(b)
    needs = (*over.all(">", a, b), *within(share, ZERO, ONE, over.ctx))
    mixed = over.total(a**share * b ** (1 - share))
    return Instance(mixed, first**share * second ** (1 - share), needs, a * second - b * first)


def pinsker(over: Classes, p: Expr, q: Expr) -> Instance:
    """The relative entropy of two distributions is at least half the square of their 1-distance."""
    needs = (*over.all(">", p, q), *met((over.total(x) - 1, "==", over.ctx) for x in (p, q)))
    return Instance(over.total(tm.absolute(p - q)) ** 2 / 2, over.total(p * sp.log(p / q)), needs, p - q)


def cross_terms(over: Classes, u: Expr, w: Expr) -> Instance:
    """With 2 u_i u_j >= -u_i^2 - u_j^2 in each cross term of the square of a sum with positive weights."""
    return Instance(over.total(w * (2 * w - over.total(w)) * u**2), over.total(w * u) ** 2, over.all(">", w))


def some_terms(over: Classes, u: Expr, *kept: Expr) -> Instance:
    """A sum of non-negative terms is at least the sum of those of some distinct classes."""
    needs = [*over.all(">=", u), *(goal for k in kept for goal in _is_member(over, k))]
    needs += met((a - b, "!=", over.ctx) for place, a in enumerate(kept) for b in kept[:place])
    return Instance(sp.Add(*(tm.entry(u, k) for k in kept)), over.total(u), tuple(needs))


def maximum(over: Classes, u: Expr, k: Expr) -> Instance:
    """A maximum is at least each of its terms."""
    return Instance(tm.entry(u, k), tm.ClassMax.of(EACH, u, over.guard), _is_member(over, k))


def minimum(over: Classes, u: Expr, k: Expr) -> Instance:
    """A minimum is at most each of its terms."""
    return Instance(tm.ClassMin.of(EACH, u, over.guard), tm.entry(u, k), _is_member(over, k))


def _is_member(over: Classes, k: Expr) -> tuple[Goal, ...]:
    is_class = isinstance(k, tm.Index) and k != EACH or k.is_Integer and 1 <= k <= over.ctx.fewest_classes
    require(is_class, "the term is not a class")
    return tuple(met([(tm.entry(over.guard, k) - 1, "==", over.ctx)]))


_ALL: tuple[Callable[..., Instance], ...] = (
    *(tangent, tangents, jensen, gibbs, log_sum, means, squares, cauchy_schwarz, holder, pinsker),
    *(absolute_products, square_of_sum, cross_terms, some_terms, maximum, minimum),
)
INEQUALITIES = {function.__name__: function for function in _ALL}
_WITH_A_FUNCTION = ("tangent", "tangents", "jensen")


def instance(name: str, terms: tuple[Expr, ...], guard: Expr, ctx: Context, strict_at: Expr | None = None) -> Instance:
    """The named inequality for these terms. It needs them, and its own two sides, to have values.

    With `strict_at`, its needs are those under which it is strict because there is no tie at that class.
    """
    require(name in INEQUALITIES and is_condition(guard), "there is no such inequality")
    require(not ctx.generic and all(EACH not in tm.symbols(x) for x, _ in ctx.facts), "the index of the sums is taken")
    over = Classes(ctx, guard)
    found = INEQUALITIES[name](over, *terms)
    require(EACH not in tm.symbols(found.small) | tm.symbols(found.large), "a side depends on the class")
    operands = terms[4:] if name in _WITH_A_FUNCTION else terms
    needs = [*defined(guard, ctx), *(goal for x in operands for goal in defined(x, over.each)), *found.needs]
    needs += [*defined(found.small, ctx), *defined(found.large, ctx)]
    if strict_at is not None:
        tie = tm.entry(found.tie, strict_at)
        needs += [*found.strictness, *_is_member(over, strict_at), *defined(tie, ctx), Sign(tie, "!=", ctx)]
    return replace(found, needs=tuple(dict.fromkeys(needs)))
