"""The candidates for the link and the inverse link of a loss, and the probability losses that it factors through."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice, product

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.limits import SMALL, limit_at_zero, near_zero
from symloss.algebra.normal import normal
from symloss.algebra.terms import EACH, ZERO, D, Entry, P, Q, T, Unsupported, V, Vector
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.predictions import INFINITE, Predictions, inner_loss, predictions
from symloss.kernel.losses.rules.properness import stationarity
from symloss.kernel.losses.rules.vector.optimum import with_scores
from symloss.kernel.losses.vectors import after, listed, mapped
from symloss.search.core.samples import looks
from symloss.search.vector import views as vw
from symloss.search.vector.domains import on_constraint, shift_free, shift_into
from symloss.search.vector.lagrangian import confined_links, kinked_links
from symloss.search.vector.solving import solutions
from symloss.search.vector.stationary import LEVEL, entrywise, inverses, stationary_p
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen
from symloss.tidy.gather import coordinates
from symloss.tidy.vectors import balanced, unconstrained


@frozen
class Factoring:
    """The loss is `base` at the `report`, a function of v. The `section` gives a v with the report p, if one was found.

    `inner` is the formula of `base`, unless the definition composes it.
    """

    report: Vector
    inner: t.Formula | None
    base: Predictions
    section: Vector | None


@lru_cache(maxsize=64)
def factoring(space: Predictions) -> Factoring | None:
    view, d = vw.general(space), space.loss.definition
    with suppress(Rejected, Unsupported):
        if d.inverse_link is not None:
            section = next(inverses(view, view.read(d.inverse_link, view.ctx, V)[0]), None)
            section = None if section is None else vw.fit(space, section)
            return Factoring(
                space.read(d.inverse_link, space.ctx, V)[0], None, predictions(inner_loss(space.loss)), section
            )
        return _through_shares(space)
    return None


def _through_shares(space: Predictions) -> Factoring | None:
    view, ctx = vw.general(space), vw.general(space).loss.inside
    if not space.domain:
        pairs = ((report, section) for report in _reports(view) for section in islice(inverses(view, report), 1))
    else:  # The domain may be the open simplex itself.
        pairs = ((view.whole(V), view.whole(P)) for fact in view.domain if fact == (view.sum(view.whole(V)) - 1, "=="))
    for report, section in pairs:
        partials = after(view.vector(view.partial), V, section)
        if vw.look_alike(view.vector(view.partial), after(partials, P, report), view.ctx):
            inner = vw.as_formula(vw.tidied(mapped(partials, lambda x: normal(x, ctx)), ctx))
            base = predictions(inner_loss(space.loss, inner))
            return Factoring(vw.fit(space, report), inner, base, vw.fit(space, section))
    return None


@lru_cache(maxsize=64)
def onto_simplex(space: Predictions) -> Factoring | None:
    """A factoring whose report takes every interior value. A given inverse link may have a smaller range."""
    found = factoring(space) if prefers_factoring(space) or _couples_scores(space) else None
    if found and found.section is None:
        with suppress(Rejected, Unsupported):
            return _through_shares(space)
    return found if found and found.section is not None and is_new(found, space) else None


def _reports(space: Predictions) -> Iterator[Vector]:
    """The shares of the terms of each sum over the classes; for scores, the softmax too."""
    found: list[Vector] = []
    for total in vw.aggregates(listed(space.vector(space.partial)), V):
        if isinstance(total, tm.ClassSum) and total.args[2] == 1:
            found.append(total.at(EACH)[0])
        elif total.is_Add and all(len(coordinates(term, V)) == 1 for term in total.args):
            found.append(space.vector(lambda k: sp.Add(*(x for x in total.args if x.has(Entry(V, k))))))  # noqa: B023
    found += [] if space.are_reports else [space.vector(lambda k: sp.exp(Entry(V, k)))]
    for weights in list(dict.fromkeys(found))[:3]:
        report = mapped(weights, lambda x: x / space.sum(weights))  # noqa: B023
        smooth = not any(pieces.varies_in_pieces(x, V) for x in listed(weights))
        if smooth and vw.all_look(weights, ">", space.ctx) and not vw.look_alike(report, space.whole(V), space.ctx):
            yield report


def report_of(space: Predictions) -> tuple[Vector, Vector] | None:
    """The probabilities that a formula in v is best written in, and a v that has the probabilities p."""
    given, ctx = space.loss.definition.inverse_link, space.loss.inside
    if given is not None:
        reports = [space.read(given, space.ctx, V)[0]]
    else:
        reports = list(_reports(space)) if vw.aggregates(listed(space.vector(space.partial)), V) else []
    for report in reports:
        for v in entrywise(space, report, unconstrained(ctx)):
            section = mapped(v, lambda x: tm.substitute(x, {LEVEL: 1}))
            if vw.look_alike(after(report, V, section), space.whole(P), ctx):
                return report, section
    return None


def prefers_factoring(space: Predictions) -> bool:
    """A convex loss is minimised directly, unless it is written as a proper loss at a report, as the softmax is."""
    if space.loss.definition.is_composed or not vw.looks_convex(space):
        return True
    if space.domain:
        return factoring(space) is not None
    if not space.are_reports and not _couples_scores(space):
        return False
    return (found := factoring(space)) is not None and looks_honest(found.base)


def _couples_scores(space: Predictions) -> bool:
    return (
        not space.are_reports and not vw.curves(space) and bool(vw.aggregates(listed(space.vector(space.partial)), V))
    )


@lru_cache(maxsize=64)
def looks_honest(space: Predictions) -> bool:
    """Whether the truth seems to be a stationary report."""
    loss = space.loss
    with suppress(Unsupported):
        return space.are_reports and looks(stationarity(loss, Entry(D, EACH)), "==", loss.inside.summing_to_zero(D))
    return False


@lru_cache(maxsize=64)
def inverse_link(space: Predictions) -> tuple[Vector | None, tuple[Expr, ...]]:
    """The p for which v seems optimal, and the terms that are positive on the piece of the loss where this holds."""
    view = vw.general(space)
    if view is not space:
        p, region = inverse_link(view)
        return None if p is None else vw.fit(space, p), tuple(x for term in region for x in _instances(space, term))
    if looks_honest(space):
        return space.whole(V), ()
    if shift_into(space) is not None:
        return inverse_link(shift_free(space))
    if prefers_factoring(space) and (found := factoring(space)) and is_new(found, space):
        p, region = inverse_link(found.base)
        if p is not None and not region:
            return after(p, V, found.report), ()
    return stationary_p(space)


def is_new(found: Factoring, space: Predictions) -> bool:
    """A factoring that a probability loss was itself found by is not followed any further."""
    return not space.are_reports or looks_honest(found.base) or vw.looks_convex(found.base)


def _instances(space: Predictions, term: Expr) -> list[Expr]:
    indices = [s for s in tm.ordered(tm.symbols(term)) if isinstance(s, tm.Index)]
    if not indices:
        return [space.loss.known(term)]
    return [x for k in space.loss.classes for x in _instances(space, tm.substitute(term, {indices[0]: k}))]


@lru_cache(maxsize=64)
def links(space: Predictions) -> tuple[Vector, ...]:
    """The predictions that seem optimal for p."""
    view = vw.general(space)
    if view is not space:
        return tuple(vw.fit(space, link) for link in links(view))
    if looks_honest(space):
        return (space.whole(P),)
    for source in (_shifted_links, confined_links, _stationary_links, on_constraint, kinked_links):
        with suppress(Unsupported):
            if found := tuple(_neat(space, link) for link in islice(source(space), 2)):
                return found
    return ()


def _stationary_links(space: Predictions) -> Iterable[Vector]:
    found = factoring(space) if prefers_factoring(space) else None
    if found and found.section is not None and is_new(found, space) and (inner := links(found.base)):
        return (after(found.section, P, link) for link in inner)
    p = inverse_link(space)[0]
    return () if p is None else (v for v in inverses(space, p) if _may_be_allowed(space, v))


def _may_be_allowed(space: Predictions, v: Vector) -> bool:
    """False if a sample shows that the link leaves the domain, and there is one on its boundary to try."""
    inside = all(looks(tm.plug(x, {V: v}), relation, space.loss.inside) for x, relation in space.domain)
    return inside or next(on_constraint(space), None) is None


def _shifted_links(space: Predictions) -> Iterator[Vector]:
    """The links of a loss that ignores shifts, moved into a domain or to where a penalty vanishes."""
    if (whole := shift_free(space)) and (shift := shift_into(space)) is not None:
        shifts = [shift]
    elif not space.domain and (found := penalty_of(space)):
        whole = predictions(with_scores(space.loss, formula=found.rest, orientation="loss"))
        shifts = removing_shifts(space, found)
    else:
        return
    ctx = space.loss.inside
    for link, shift in product(links(whole) if shifts else (), shifts[:1]):
        moved = tm.plug(shift, {V: link})
        if looks(moved, "==", ctx):
            yield link
        else:
            yield space.vector(lambda k: normal(tm.entry(link, k) + moved, ctx))  # noqa: B023


def _neat(space: Predictions, link: Vector) -> Vector:
    named, share = with_share(space, link)
    neat = vw.tidied(named, space.loss.inside.inside(Q))
    return neat if share is None else after(neat, Q, share)


def with_share(space: Predictions, link: Vector) -> tuple[Vector, Expr | None]:
    """The link with the name q for a distribution that it takes the logarithm of, and that distribution."""
    logs = (x.args[0] for x in tm.subterms(link) if isinstance(x, sp.log)) if not isinstance(link, tuple) else ()
    shares = (
        x for x in logs if x.is_Add and EACH in tm.symbols(x) and looks(space.sum(x) - 1, "==", space.loss.inside)
    )
    share = next(shares, None)
    if share is None:
        return link, None

    def named(x: Expr) -> Expr:
        for index in (s for s in tm.symbols(x) if isinstance(s, tm.Index)):
            if x == tm.substitute(share, {EACH: index}):
                return Entry(Q, index)
        return tm.transform(x, named, tm.symbols(x))

    return named(link), share


@frozen
class Penalty:
    """The loss is `rest`, which ignores shifts, plus a `penalty` that is the same for all classes."""

    rest: t.Formula
    penalty: Expr


@lru_cache(maxsize=64)
def penalty_of(space: Predictions) -> Penalty | None:
    view = vw.general(space)
    if space.loss.kind != "score_loss" or view.ctx.explicit or space.has_fixed_sum or space.ignores_shifts:
        return None
    terms = sp.Add.make_args(view.partial(EACH))
    shifted = {V: Entry(V, EACH) + T}
    for term in (term for term in terms if EACH not in tm.symbols(term) and looks(term, ">=", view.ctx)):
        rest = view.partial(EACH) - term
        if V in tm.symbols(term) and looks(tm.plug(rest, shifted) - rest, "==", view.ctx) and rest != ZERO:
            return Penalty(vw.as_formula(rest), space.loss.known(term))
    return None


def removing_shifts(space: Predictions, found: Penalty) -> list[Expr]:
    """Functions of v that, added to all scores, may make the penalty zero."""
    return solutions(tm.plug(found.penalty, {V: space.vector(lambda k: Entry(V, k) + T)}), ZERO, T, space.ctx)


@lru_cache(maxsize=64)
def fading_penalty(space: Predictions) -> tuple[Penalty, Expr] | None:
    """The loss as its limit under a growing shift of the scores, plus a penalty; and that shift."""
    view = vw.general(space)
    if (
        space.loss.kind != "score_loss"
        or view.ctx.explicit
        or space.has_fixed_sum
        or space.domain
        or space.ignores_shifts
    ):
        return None
    loss, ctx = view.partial(tm.Y), view.ctx
    for shift in (-sp.log(SMALL), sp.log(SMALL)):
        with suppress(Unsupported):
            rest = _faded(tm.plug(loss, {V: Entry(V, EACH) + shift}), ctx)
            penalty = normal(loss - rest, ctx) if rest not in INFINITE else tm.Y
            if V in tm.symbols(rest) and tm.Y not in tm.symbols(penalty) and looks(penalty, ">=", ctx):
                return Penalty(vw.as_formula(balanced(rest, ctx)), space.loss.known(balanced(penalty, ctx))), shift
    return None


def _faded(x: Expr, ctx: Context) -> Expr:
    return limit_at_zero(normal(x, near_zero(ctx)), ctx)
