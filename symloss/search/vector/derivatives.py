"""Forms for the gradient and the Hessian that follow the build of the loss: curves, pairs, or a report s(v)."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import along, derivative, partial
from symloss.algebra.context import Context, differs
from symloss.algebra.normal import expanded, normal
from symloss.algebra.terms import EACH, ZERO, Entry, K, M, P, T, Unsupported, V, Vector, Y
from symloss.kernel.losses.predictions import Predictions
from symloss.kernel.losses.rules.vector.calculus import differentiated, entries_at, without_idle_tests
from symloss.search.core.samples import looks
from symloss.search.vector import views as vw
from symloss.search.vector.formulas import report_of
from symloss.tidy.forms import tidy
from symloss.tidy.gather import constant_factor, coordinates, length, shorter, spread
from symloss.tidy.vectors import loose, pair_curve, piecewise_tidy, unconstrained, with_indicators

Names = tuple[Expr, ...]
Form = tuple[list[Expr], Vector | None]
"""One term a class; in p, if there is a report, a function of v, for p to stand for."""
MAX_LISTED_ENTRIES = 64
MAX_TIDIED = 130


def forms(space: Predictions, names: Names) -> Iterator[Form]:
    """The derivative by the entries with these names, the neatest form first and the plain one last."""
    ctx = replace(loose(space.ctx), generic=True)
    raw = [differentiated(space.partial(y), entries_at(names), space.ctx) for y in space.loss.classes]
    for method in (_of_curves, _of_pairs, _in_report, _tidied):
        with suppress(Unsupported):
            if found := method(space, names, raw, ctx):
                terms, report = found
                plain = terms if report is None else [tm.plug(x, {P: report}) for x in terms]
                if all(looks(x - true, "==", ctx) for x, true in zip(plain, raw)):
                    yield terms, report
    yield raw, None


def _rate(curve: Expr, order: int, ctx: Context) -> Expr:
    """A derivative of a function of t, piece by piece, with max(u, 0) kept whole."""
    for _ in range(order):
        curve = without_idle_tests(derivative(curve, T), ctx)
    return piecewise_tidy(curve, ctx)


def _by_class(true_class: Expr, other: Expr, y: Expr, ctx: Context) -> Expr:
    """`true_class` where k = y, and `other` elsewhere."""
    test = tm.IsZero(K - y)
    if ZERO in (true_class, other):
        return test * true_class + differs(K, y) * other
    step = piecewise_tidy(true_class - other, ctx)
    return other + test * step if 2 * length(step) <= length(true_class) + 2 else tm.If(test, true_class, other)


def _of_curves(space: Predictions, names: Names, raw: list[Expr], ctx: Context) -> Form | None:
    if (found := vw.curves(space)) is None:
        return None
    a, b = (vw.rolled_curve(x) for x in found)
    diagonal = tm.IsZero(K - M) if len(names) == 2 else tm.ONE

    def rate(curve: Expr) -> Expr:
        return tm.substitute(_rate(curve, len(names), space.loss.ctx), {T: Entry(V, K), EACH: K})

    if not ctx.explicit:
        return [diagonal * _by_class(rate(a), rate(b), Y, ctx)], None
    return [diagonal * _by_class(rate(tm.entry(found[0], y)), rate(b), y, ctx) for y in space.loss.classes], None


def _of_pairs(space: Predictions, names: Names, raw: list[Expr], ctx: Context) -> Form | None:
    """For a multiple of the sum of f(v_j - v_y) over j != y."""
    curve, apart = None if ctx.explicit else pair_curve(space.partial(Y), ctx), differs(EACH, Y)
    if curve is None:
        return None
    rate = tm.substitute(_rate(curve, len(names), space.loss.ctx), {T: Entry(V, EACH) - Entry(V, Y)})
    if rate == 0:
        return [ZERO], None
    if len(names) == 1:
        return [tm.If(tm.IsZero(K - Y), -tm.ClassSum.of(EACH, rate, apart), tm.substitute(rate, {EACH: K}))], None
    return [tm.ClassSum.of(EACH, sp.Mul(rate, *(tm.IsZero(EACH - k) - tm.IsZero(k - Y) for k in names)), apart)], None


def _in_report(space: Predictions, names: Names, raw: list[Expr], _: Context) -> Form | None:
    if (found := report_of(space)) is None:
        return None
    report, section = found
    ctx = replace(space.loss.inside, generic=True)
    at_section = [tm.plug(x, {V: section}) for x in raw]
    if not all(looks(tm.plug(x, {P: report}) - true, "==", space.ctx) for x, true in zip(at_section, raw)):
        return None
    if ctx.explicit:
        return [_neat(x, names, ctx) for x in at_section], report
    curve = tm.substitute(normal(tm.plug(space.partial(Y), {V: section}), ctx), {Entry(P, Y): T})
    if P in tm.symbols(curve):
        slope = normal(tm.plug(partial(space.partial(Y), V, K), {V: section}), ctx)
        if len(names) == 2:
            move = normal(tm.plug(partial(report, V, M), {V: section}), ctx)
            slope = normal(along(slope, P, move), ctx)
        return [with_indicators(tidy(slope, ctx), ctx) if length(slope) <= MAX_TIDIED else slope], report
    # The loss is h(u) with u = log s_y.
    line, u = space.loss.ctx.between(T, 0, 1), sp.log(tm.entry(report, Y))
    slope = normal(T * derivative(curve, T), line)
    first, second = (tm.substitute(tidy(x, line), {T: Entry(P, Y)}) for x in (slope, T * derivative(slope, T)))

    def of_u(*at: Expr) -> Expr:
        return with_indicators(
            tidy(normal(tm.plug(differentiated(u, entries_at(at), space.ctx), {V: section}), ctx), ctx), ctx
        )

    chain = first * of_u(*names) + (second * of_u(K) * of_u(M) if len(names) == 2 else 0)
    return [chain if second != 0 else with_indicators(tidy(chain, ctx), ctx)], report


def _tidied(space: Predictions, names: Names, raw: list[Expr], ctx: Context) -> Form:
    """Term by term, once logarithms of products are taken apart; or as a whole, if that is shorter."""
    if ctx.explicit or pieces.varies_in_pieces(raw[0], V):
        return [_neat(x, names, ctx) for x in raw], None
    loss = space.partial(Y)
    parts = spread(expanded(loss, ctx) if isinstance(constant_factor(loss, V)[1], sp.log) else loss, V)
    termwise = sp.Add(*(_collapsed(differentiated(part, entries_at(names), space.ctx), ctx) for part in parts))
    return [shorter(_neat(raw[0], names, ctx), termwise) if length(raw[0]) < MAX_TIDIED // 2 else termwise], None


def _neat(x: Expr, names: Names, ctx: Context) -> Expr:
    if ctx.explicit:
        if ctx.n ** (len(names) + 1) > MAX_LISTED_ENTRIES or length(x) > 40 * MAX_TIDIED:
            raise Unsupported("there are too many entries to tidy")
        return with_indicators(_by_entries(x, names, ctx), ctx)
    kinked = pieces.varies_in_pieces(x, V) or pieces.varies_in_pieces(x, P)
    form = x if kinked or length(x) > 6 * MAX_TIDIED else normal(x, ctx)
    return with_indicators(tidy(form, ctx) if length(form) <= MAX_TIDIED else _collapsed(x, ctx), ctx)


def _collapsed(x: Expr, ctx: Context) -> Expr:
    """The term as the rules of differentiation leave it, but for the sums that an indicator reduces to one term."""
    if isinstance(x, tm.ClassSum) and not tm.symbols(x).isdisjoint({K, M}) and not pieces.varies_in_pieces(x, V):
        form = normal(x, ctx)
        return tidy(form, ctx) if length(form) <= MAX_TIDIED // 2 else shorter(form, x)
    return x if isinstance(x, tm.Binder) else tm.transform(x, lambda arg: _collapsed(arg, ctx))


def _by_entries(x: Expr, names: Names, ctx: Context) -> Expr:
    """For listed classes: a formula in p[k] and p[m] if one fits all entries, and otherwise one case an entry."""
    classes = [sp.Integer(k + 1) for k in range(int(ctx.n))]
    free = unconstrained(ctx)
    table = {at: tm.substitute(x, dict(zip(names, at))) for at in product(classes, repeat=len(names))}

    def fits(form: Expr) -> bool:
        return all(looks(tm.substitute(form, dict(zip(names, at))) - true, "==", ctx) for at, true in table.items())

    def lifted(at: Names) -> Expr:
        entries = {Entry(z, k): Entry(z, name) for z in (P, V) for k, name in zip(at, names)}
        return tm.substitute(_summed(table[at], ctx), entries)

    for a, b in product(table, repeat=2):
        if len(set(a)) == len(a) and len(set(b)) == 1 and a != b:
            on, off = (tm.substitute(lifted(at), {M: K}) for at in (b, a))
            test = tm.IsZero(K - b[0]) if len(names) == 1 else tm.IsZero(K - M)
            if fits(form := lifted(a) + test * (on - off)):
                return tidy(form, free)

    def cases(at: Names) -> Expr:
        if len(at) == len(names):
            return _summed(table[at], ctx)
        return tm.entry(tuple(cases((*at, k)) for k in classes), names[len(at)])

    return cases(())


def _summed(x: Expr, ctx: Context) -> Expr:
    """Tidied with the sum of all the probabilities taken as 1, and no one of them traded for the others."""
    if P not in ctx.simplex:
        return tidy(x, ctx)
    whole = sp.Add(*(Entry(P, k + 1) for k in range(int(ctx.n))))
    free = unconstrained(ctx)
    both = (tidy(tm.substitute(normal(x, free), {whole: 1}), free), tidy(x, ctx))
    return min(both, key=lambda form: (len(coordinates(form, P)), length(form)))
