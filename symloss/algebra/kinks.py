"""Kinks that are none: they cancel, as in max(x, 0) - max(-x, 0), or they lie outside the domain."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import POSITIVE, Context
from symloss.algebra.domain import has_value
from symloss.algebra.normal import factored, is_zero, normal
from symloss.algebra.signs import evident


def kinks_in(x: Expr, vector: sp.Symbol) -> list[Expr]:
    """The subterms that choose a piece by the vector."""
    choices = (tm.Indicator, tm.Extreme, tm.ClassMax, tm.ClassMin)
    return [term for term in tm.subterms(x) if isinstance(term, choices) and vector in tm.symbols(term)]


def in_absolute_values(x: Expr, ctx: Context) -> Expr:
    """With each outer maximum or minimum of two terms as their mean plus a multiple of an absolute value, which is the
    same for kinks on the same hyperplane."""
    if x.is_Add or x.is_Mul:
        return x.func(*(in_absolute_values(arg, ctx) for arg in x.args))
    if not isinstance(x, tm.Extreme) or len(x.args) != 2:
        return x
    number, factors = factored(x.args[0] - x.args[1], ctx)
    scale = sp.Mul(abs(number), *(factor**k for factor, k, mask in factors if mask == POSITIVE))
    gap = normal(sp.Mul(*(factor**k for factor, k, mask in factors if mask != POSITIVE)), ctx)
    return (sp.Add(*x.args) + x.direction * scale * tm.absolute(gap)) / 2


def without_kinks(x: Expr, vector: sp.Symbol, ctx: Context) -> Expr:
    """A term that equals x wherever that has a value in the context. It keeps the first kink that does not cancel."""
    x = _within_sums(pieces.resolve(x, ctx), vector, ctx)
    while closed := [kink for kink in kinks_in(x, vector) if tm.is_closed(kink)]:
        forms = (form for form in _forms_without(closed[0], x, ctx) if not form.has(closed[0]))
        simpler = next((form for form in forms if has_value(form, ctx)), x)
        if len(kinks_in(simpler, vector)) >= len(kinks_in(x, vector)):
            break
        x = simpler
    return x


def _within_sums(x: Expr, vector: sp.Symbol, ctx: Context) -> Expr:
    """With the kinks cancelled in each term of a sum over the classes. Sums over the same classes are joined first."""
    if not kinks_in(x, vector):
        return x
    if isinstance(x, tm.ClassSum):
        index, body, guard = x.opened(ctx.symbols)
        return x.of(index, without_kinks(body, vector, ctx), guard)
    if x.is_Add and (joined := _joined(x, vector, ctx)) != x:
        return _within_sums(joined, vector, ctx)
    return tm.transform(x, lambda arg: _within_sums(arg, vector, ctx), ctx.symbols)


def _joined(x: Expr, vector: sp.Symbol, ctx: Context) -> Expr:
    index, rest = ctx.fresh(tm.Index, x), tm.ZERO
    bodies: dict[Expr, list[Expr]] = {}
    for term in x.args:
        sums = [f for f in sp.Mul.make_args(term) if isinstance(f, tm.ClassSum) and kinks_in(f, vector)]
        if len(sums) == 1:
            body, guard = sums[0].at(index)
            bodies.setdefault(guard, []).append(term / sums[0] * body)
        else:
            rest += term
    if all(len(terms) == 1 for terms in bodies.values()):
        return x
    return rest + sp.Add(*(tm.ClassSum.of(index, sp.Add(*terms), guard) for guard, terms in bodies.items()))


def _forms_without(kink: Expr, x: Expr, ctx: Context) -> Iterator[Expr]:
    """Terms that equal x where both have a value, the shortest first."""
    if isinstance(kink, tm.Over):
        if is_zero(x - (unshifted := tm.substitute(x, {kink: 0})), ctx):
            yield unshifted
        return
    gap = kink.args[0] if isinstance(kink, tm.Indicator) else kink.args[0] - kink.args[1]
    if not has_value(gap, ctx):
        return
    for relation in (">=", "<=") if gap.has(sp.log) else ():
        if evident(sp.exp(gap) - 1, relation, ctx):
            yield pieces.resolve(x, ctx.assume((gap, relation)))
    for halves in ((">=", "<"), (">", "<=")):
        above, below = (pieces.resolve(x, ctx.assume((gap, relation))) for relation in halves)
        if is_zero(above - below, ctx):
            yield from sorted((above, below), key=lambda form: len(list(tm.subterms(form))))
            return
