"""The gradient and the Hessian of a loss on a vector of scores, written through the probabilities where that is shorter."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial as bind
from itertools import product

import sympy as sp
from sympy import Expr

from symloss.algebra import calculus, pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import partial
from symloss.algebra.context import Context
from symloss.algebra.normal import normal
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import Entry, K, M, P, T, Unsupported, V, Vector, Y
from symloss.kernel.predictions import Predictions, spelt_out
from symloss.kernel.proofs import Proof
from symloss.record.findings import Named, Result
from symloss.record.prose import Block, Display, say, text
from symloss.search.gather import length, shorter
from symloss.search.samples import looks
from symloss.search.tidy import tidy
from symloss.search.vector import views as vw
from symloss.search.vector.formulas import report_of
from symloss.syntax import tree as t
from symloss.theory.formulas import class_rows
from symloss.theory.study import Study
from symloss.theory.vector.claims import Claim, proved, subject

_SIDES = {"gradient": r"\partial_k \ell_@(v)", "hessian": r"\partial_k \partial_m \ell_@(v)"}
MAX_LISTED_ENTRIES = 64
MAX_TIDIED = 130


def derivative(study: Study, key: str, given: Named) -> Result:
    own = vw.general(subject(study))
    found = proved(study, key, _claims(own, key))
    if found is None:
        raise Unsupported("a formula was found, but the kernel could not confirm it")
    return found


def _claims(own: Predictions, key: str) -> Iterator[Claim]:
    ctx = replace(vw.loose(own.ctx), generic=True)
    names = (K,) if key == "gradient" else (K, M)
    raw = [_derived(own.partial(y), names) for y in own.loss.classes]

    def claim(terms: list[Expr], report: Vector | None = None) -> Claim:
        short = tuple(map(to_tree, terms)) if ctx.explicit else to_tree(terms[0])
        shares = None if report is None else _one_formula(report)
        formula = short if shares is None else spelt_out(short, "p", shares)
        return Claim(formula, "score_derivative", bind(_told, own, short, shares))

    forms = []
    with suppress(Unsupported):
        if found := report_of(own):
            report, section = found
            inside = replace(own.loss.inside, generic=True)
            terms = _by_chain_rule(own, report, section, names, inside)
            terms = terms or [_neat(tm.plug(x, {V: section}), names, inside) for x in raw]
            if all(looks(tm.plug(x, {P: report}) - true, "==", ctx) for x, true in zip(terms, raw)):
                forms.append((sum(map(length, terms)), claim(terms, report)))
    if not forms or forms[0][0] > 150 * len(raw):
        with suppress(Unsupported):
            terms = [_neat(x, names, ctx) for x in raw]
            forms.append((sum(map(length, terms)), claim(terms)))
    yield from (x for _, x in sorted(forms, key=lambda item: item[0]))
    yield claim(raw)


def _by_chain_rule(
    own: Predictions, report: Vector, section: Vector, names: tuple[Expr, ...], ctx: Context
) -> list[Expr]:
    """For a loss h(u) with u = log s_y, the derivatives through those of u, in terms of the report s."""
    if ctx.explicit or not own.partial(Y).has(tm.ClassSum):
        return []
    curve = tm.substitute(normal(tm.plug(own.partial(Y), {V: section}), ctx), {Entry(P, Y): T})
    if P in tm.symbols(curve):
        return []
    line, u = ctx.between(T, 0, 1), sp.log(tm.entry(report, Y))
    slope = normal(T * calculus.derivative(curve, T), line)
    first, second = (tm.substitute(tidy(x, line), {T: Entry(P, Y)}) for x in (slope, T * calculus.derivative(slope, T)))

    def of_u(*at: Expr) -> Expr:
        return _neat(tm.plug(_derived(u, at), {V: section}), at, ctx)

    found = first * of_u(*names) + (second * of_u(K) * of_u(M) if len(names) == 2 else 0)
    return [found if second != 0 else shorter(tidy(found, ctx), found)]


def _derived(x: Expr, names: tuple[Expr, ...]) -> Expr:
    for k in names:
        x = partial(x, V, k)
    return x


def _neat(x: Expr, names: tuple[Expr, ...], ctx: Context) -> Expr:
    if not ctx.explicit:
        kinked = pieces.varies_in_pieces(x, V) or pieces.varies_in_pieces(x, P)
        form = x if kinked else normal(x, ctx)
        return _with_indicators(tidy(form, ctx) if length(form) <= MAX_TIDIED else _collapsed(x, ctx), ctx)
    if ctx.n ** (len(names) + 1) > MAX_LISTED_ENTRIES:
        raise Unsupported("there are too many entries to tidy")
    return _by_entries(x, names, ctx)


def _with_indicators(x: Expr, ctx: Context) -> Expr:
    """`a if k == y else b` as b + (a - b) [k = y], where a - b is short."""
    x = tm.transform(x, lambda arg: _with_indicators(arg, ctx), ctx.symbols) if x.has(tm.If) else x
    if isinstance(x, tm.If) and isinstance(x.args[0], tm.IsZero) and tm.symbols(x.args[0]) <= {K, M, Y}:
        first, *others = (index for index in (K, M, Y) if index in tm.symbols(x.args[0]))
        step = tidy(normal(tm.substitute(x.args[1] - x.args[2], dict.fromkeys(others, first)), ctx), ctx)
        return x.args[2] + x.args[0] * step if others and length(step) <= length(x.args[1]) else x
    return x


def _one_formula(report: Vector) -> t.Node:
    """Listed shares as one formula in y, in which only a coefficient goes by cases."""
    if not isinstance(report, tuple):
        return to_tree(tm.substitute(report, {tm.EACH: Y}))
    shared = sp.Mul(*(f for f in sp.Mul.make_args(report[0]) if all(f in sp.Mul.make_args(x) for x in report)))
    own = [tm.substitute(x / shared, {Entry(V, k): Entry(V, Y)}) for k, x in enumerate(report, 1)]
    common = sp.Mul(*(f for f in sp.Mul.make_args(own[0]) if all(f in sp.Mul.make_args(x) for x in own)))
    return to_tree(tm.entry(tuple(x / common for x in own), Y) * common * shared)


def _collapsed(x: Expr, ctx: Context) -> Expr:
    """The term as the rules of differentiation leave it, but for the sums that an indicator reduces to one term."""
    if isinstance(x, tm.ClassSum) and not tm.symbols(x).isdisjoint({K, M}) and not pieces.varies_in_pieces(x, V):
        return tidy(normal(x, ctx), ctx)
    return x if isinstance(x, tm.Binder) else tm.transform(x, lambda arg: _collapsed(arg, ctx))


def _by_entries(x: Expr, names: tuple[Expr, ...], ctx: Context) -> Expr:
    """For listed classes: a formula in p[k] and p[m] if one fits all entries, and otherwise one case an entry."""
    classes = [sp.Integer(k + 1) for k in range(int(ctx.n))]
    table = {at: tidy(tm.substitute(x, dict(zip(names, at))), ctx) for at in product(classes, repeat=len(names))}

    def fits(form: Expr) -> bool:
        return all(looks(tm.substitute(form, dict(zip(names, at))) - true, "==", ctx) for at, true in table.items())

    def lifted(at: tuple[Expr, ...]) -> Expr:
        return tm.substitute(table[at], {Entry(z, k): Entry(z, name) for z in (P, V) for k, name in zip(at, names)})

    for a, b in product(table, repeat=2):
        test = tm.IsZero(K - b[0]) if len(names) == 1 else tm.IsZero(K - M)
        if len(set(a)) == len(a) and len(set(b)) == 1:
            off = tm.substitute(lifted(a), {M: K})
            form = lifted(a) + test * tidy(tm.substitute(lifted(b), {M: K}) - off, ctx)
            if fits(form):
                return shorter(form, tidy(form, ctx))

    def cases(at: tuple[Expr, ...]) -> Expr:
        if len(at) == len(names):
            return table[at]
        return tm.entry(tuple(cases((*at, k)) for k in classes), names[len(at)])

    return cases(())


def _told(own: Predictions, short: t.Formula, report: t.Formula | None, result: Result, _: Proof) -> tuple[Block, ...]:
    key, kinked = result.key, any(pieces.varies_in_pieces(own.partial(y), V) for y in own.loss.classes)
    noun = "gradient" if key == "gradient" else "Hessian"
    proviso = text(", away from the points where the formula changes," if kinked else "")
    free = text(", with the scores taken as free," if own.has_fixed_sum and not kinked else "")
    renamed = tuple(t.rename_vectors(x, {"p": "s"}) for x in t.entries(short))
    rows = class_rows(_SIDES[key], renamed if isinstance(short, tuple) else renamed[0])
    if report is None or not any("p" in t.free_names(x) for x in t.entries(short)):
        return say(f"The {noun} of the loss#1#2 is", proviso, free, fresh=True), Display(rows)
    lead = say(f"The {noun} of the loss#1#2 is", proviso, free, fresh=True)
    return lead, Display(rows, ","), say("where"), Display(class_rows("s_@", report))
