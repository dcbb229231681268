"""What a loss on vectors elicits: the link, the inverse link, the proper loss behind it and the Bayes risk.

Vernet, Williamson and Reid, Proposition 5 and Section 5.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import NULL, Context, differs
from symloss.algebra.domain import open_requirements
from symloss.algebra.limits import SMALL
from symloss.algebra.normal import factored, normal
from symloss.algebra.raising import comparison, to_tree
from symloss.algebra.terms import EACH, ONE, Entry, K, P, Q, Unsupported, V, Vector, Y
from symloss.derive.core.candidates import Argument, Candidate, first_proved
from symloss.derive.core.study import Study
from symloss.derive.vector.space import WORK, for_given_loss, studied_space
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import Predictions, predictions, spelt_out
from symloss.kernel.losses.rules.vector.infima import at_even_prediction
from symloss.kernel.losses.rules.vector.links import CANONICAL, has_vector_link
from symloss.kernel.losses.rules.vector.optimum import under, vertex_worth, with_scores
from symloss.kernel.losses.vectors import after, listed, mapped
from symloss.record.findings import Named, Result, Verdict
from symloss.search.calibration.edges import has_symbolic_power
from symloss.search.core.samples import looks, looks_concave
from symloss.search.vector import formulas as fm
from symloss.search.vector import views as vw
from symloss.search.vector.given import general_link, inversion
from symloss.search.vector.infima import giving_up
from symloss.search.vector.lagrangian import inverse_between_kinks, inverse_on_reports
from symloss.search.vector.optima import whole_inverse
from symloss.search.vector.stationary import sums_to_one
from symloss.search.vector.verdicts import is_piecewise_linear
from symloss.syntax import tree as t
from symloss.tidy.forms import tidy
from symloss.tidy.gather import length
from symloss.tidy.printing import tree
from symloss.tidy.vectors import balanced, unconstrained


def elicited(study: Study, key: str, given: Named) -> Result | None:
    if study.loss.kind == "score_loss" and is_piecewise_linear(studied_space(study)):
        return None
    return first_proved(study, key, _candidates(study, key), work=WORK)


def _candidates(study: Study, key: str) -> Iterator[Candidate]:
    if has_vector_link(study.definition):
        yield from _of_given_link(study, key)
    elif not study.definition.is_score_loss:
        honest = study.loss.kind != "loss" or fm.looks_honest(studied_space(study))
        if honest and _is_proved(study, "proper"):
            if key != "bayes_risk":
                yield Candidate(t.Var("p" if key == "link" else "v", (t.Var("y"),)), Argument("identity_link"))
            raise Unsupported("the honest report is optimal, but it was not shown to be the only one")
    space = studied_space(study)
    yield from for_given_loss(study, chain(_of_space(study, space, key), _unless_constant(study, space, key)))
    if key == "inverse_link":
        raise Unsupported("no prediction was shown to be optimal for a probability with a closed form")
    raise Unsupported("the optimal prediction was not found in closed form")


def _of_space(study: Study, space: Predictions, key: str) -> Iterator[Candidate]:
    return _inverse_links(space) if key == "inverse_link" else _at_links(study, space, key)


def _unless_constant(study: Study, space: Predictions, key: str) -> Iterator[Candidate]:
    """A value of a parameter at which the loss ignores the prediction is left out, or is a case of the Bayes risk."""

    def is_constant(special: Predictions) -> bool:
        return all(V not in tm.symbols(special.partial(y)) for y in special.loss.classes)

    for gap in vw.exceptions(space.loss, is_constant):
        for found in _of_space(study, predictions(space.loss.assuming(gap, "!=")), key):
            if key == "bayes_risk" and found.where is None and isinstance(found.formula, t.Node):
                for even in _at_even_prediction(space.loss.assuming(gap, "==")):
                    formula = t.If(comparison(gap, "=="), t.entries(even.formula)[0], found.formula)
                    cases = {"on": gap, "relations": ("!=", "==")}
                    yield Candidate(formula, Argument("parameter_cases", cases, (found.argument, even.argument)))
            yield replace(found, where=t.conjunction([found.where, comparison(gap, "!=")]))


def common_minimum(study: Study, key: str, given: Named) -> Result | None:
    """The Bayes risk of a loss for which one prediction is the best whatever the class."""
    candidates = list(_at_even_prediction(study.loss))
    return first_proved(study, key, candidates) if candidates else None


def _at_even_prediction(loss: Loss) -> Iterator[Candidate]:
    with suppress(Rejected, Unsupported):
        pairs, ctx, _ = at_even_prediction(loss)
        if all(vw.all_look(x - floor, ">=", ctx) for x, floor in pairs):
            least = dict(zip(loss.classes, (floor for _, floor in pairs)))
            risk = normal(loss.total(lambda y: Entry(P, y) * least[y]), loss.inside)
            yield Candidate(tree(tidy(risk, loss.inside)), Argument("best_for_every_class"))


def _is_proved(study: Study, key: str) -> bool:
    verdict = study.find(key)
    return isinstance(verdict, Verdict) and verdict.status == "proved"


def _of_given_link(study: Study, key: str) -> Iterator[Candidate]:
    loss, found = study.loss, inversion(study.loss)
    base, link = general_link(loss)
    ctx, inverse = base.loss.inside, found.inverse if found else None
    if not fm.looks_honest(base) or inverse is None and (key == "inverse_link" or loss.definition.link != CANONICAL):
        return
    if key == "inverse_link" and inverse is not None:
        yield Candidate(inverse, Argument("one_to_one_link", {"inverse": inverse}))
        return
    partials = after(base.vector(base.partial), V, base.whole(P))
    value = {"link": link, "partial_loss": partials, "bayes_risk": base.loss.risk}[key]
    formula = vw.as_formula(vw.tidied(value, ctx))
    for strict in (1, 0):  # The inverse link needs the strict form, which a page then proves once for all.
        yield Candidate(formula, Argument("proper_behind_link", {"inverse": inverse, "strict": strict}))


def _positive(space: Predictions, vector: Vector) -> t.Node:
    """The condition that every entry is positive."""
    if isinstance(vector, tuple):
        return t.conjunction([comparison(x, ">") for x in vector]) or t.Const("true")
    shift, rest = vector.as_coeff_Add()
    scale, entry = rest.as_coeff_Mul()
    if isinstance(entry, Entry):
        return comparison(shift + scale * (tm.ClassMin if scale > 0 else tm.ClassMax).of(EACH, entry), ">")
    return t.Compare((">",), (to_tree(tm.ClassMin.of(EACH, vector)), t.number(0)))


def _context(space: Predictions, conditions: list[t.Node], variable: sp.Symbol) -> Context:
    return under(Equals(space.loss, "", t.number(0), t.conjunction(conditions)), variable)[1]


def _inverse_links(space: Predictions) -> Iterator[Candidate]:
    view = vw.general(space)
    p, region = fm.inverse_link(view)
    if p is None:
        p, region = inverse_between_kinks(view)
    if p is None:
        return
    if not isinstance(p, tuple) and has_symbolic_power(p) and (plain := inverse_on_reports(view)) is not None:
        p = min(p, plain, key=length)
    found = fm.factoring(view) if fm.prefers_factoring(view) else None
    if found and fm.is_new(found, view) and (inner := whole_inverse(found.base)) is not None:
        report, inverse = vw.as_formula(found.report), vw.as_formula(inner)
        certificate = {"report": report, "inner": found.inner, "inverse": inverse}
        yield Candidate(spelt_out(inverse, "v", report), Argument("inverse_through_report", certificate))
    conditions = _on_piece(view, region, view.whole(V))
    if conditions is None:
        return
    # A pole of the formula bounds the piece too.
    ctx = _context(view, conditions, V)
    poles = [x for entry in listed(p) for x, _, _ in open_requirements(entry, ctx) if not x.has(tm.Binder)]
    sides = (x * vw.sign_at_sample(tm.plug(x, {V: vw.centre(view)}), view.loss.ctx) for x in poles)
    conditions += _on_piece(view, [x for x in sides if V in tm.symbols(x)], view.whole(V)) or []
    if not vw.all_look(p, ">", _context(view, conditions, V)) or _is_negative_near_a_face(view, p):
        conditions.append(_positive(view, p))
    for equation in _summing_to_one(view, p):
        yield Candidate(vw.as_formula(p), Argument("optimal_for"), t.conjunction([*conditions, *equation]))


def _is_negative_near_a_face(space: Predictions, p: Vector) -> bool:
    """Samples of a report do not go there."""
    if not space.are_reports or isinstance(p, tuple):
        return False
    report = mapped(giving_up(space), lambda x: tm.substitute(x, {SMALL: ONE / 10**12}))
    return not looks(tm.plug(tm.entry(p, ONE), {V: report}), ">", space.loss.ctx)


def _summing_to_one(space: Predictions, p: Vector) -> Iterator[list[t.Node]]:
    if sums_to_one(space, p):
        yield []
        return
    plain = t.Compare(("==",), (to_tree(space.sum(p)), t.number(1)))
    vanishing = [f for f, k, mask in factored(space.sum(p) - 1, space.ctx)[1] if k > 0 and mask & NULL]
    if len(vanishing) == 1 and 2 * t.size(short := comparison(vanishing[0], "==")) < t.size(plain):
        yield [short]
    yield [plain]


def _on_piece(space: Predictions, region: Iterable[Expr], v: Vector) -> list[t.Node] | None:
    """The conditions under which a prediction lies on a piece of the loss, if each bounds one entry at a time."""
    conditions = []
    for term in region:
        indices = [s for s in tm.symbols(term) if isinstance(s, tm.Index)]
        if len(indices) > 1:
            return None
        at = tm.plug(tm.substitute(term, dict.fromkeys(indices, EACH)), {V: v})
        if not vw.all_look(at, ">", space.loss.inside):
            conditions.append(_positive(space, at if indices else (at,)))
    return conditions


def _at_links(study: Study, space: Predictions, key: str) -> Iterator[Candidate]:
    view = vw.general(space)
    if key != "link" and not isinstance(known := study.find("link"), Result):
        yield from chain(_unattained(space), _in_the_limit(space), _on_the_rarest(space)) if key == "bayes_risk" else ()
        return
    yield from _at_vertex(space, view, key)
    for link in fm.links(view):
        conditions = _on_piece(view, fm.inverse_link(view)[1], link) or []
        if space.are_reports and not vw.all_look(link, ">", view.loss.inside):
            conditions.append(_positive(view, link))
        where = t.conjunction(conditions)
        if key == "link":
            yield Candidate(
                vw.as_formula(link), Argument("optimal_link"), t.conjunction(conditions + _not_idle(view, link))
            )
        elif known.formula == vw.as_formula(link):  # type: ignore[union-attr]
            ctx = _context(view, conditions, P)
            partials, risk = _proper_loss(view, link, ctx)
            certificate = {"link": vw.fit(space, link), "proper_loss": vw.fit(space, partials)}
            formula = vw.as_formula(partials) if key == "partial_loss" else tree(risk)
            yield Candidate(formula, Argument("loss_at_link", certificate), where)


def _not_idle(space: Predictions, link: Vector) -> list[t.Node]:
    """Where shifts come to change nothing the link must sum to zero. If it does not, such values are left out."""
    if space.has_fixed_sum or vw.all_look(space.sum(link), "==", space.loss.inside):
        return []
    return [comparison(gap, "!=") for gap in vw.exceptions(space.loss, lambda special: special.ignores_shifts)]


def _unattained(space: Predictions) -> Iterator[Candidate]:
    """The Bayes risk of a loss whose probability loss is least at a vertex, which no score reaches."""
    found = fm.factoring(space) if not space.are_reports and fm.prefers_factoring(space) else None
    if found and found.section is not None:
        certificate = {"report": found.report, "inner": found.inner, "section": found.section}
        for inner in _at_vertex(found.base, vw.general(found.base), "bayes_risk"):
            yield Candidate(inner.formula, Argument("risk_through_report", certificate, (inner.argument,)))


def _in_the_limit(space: Predictions) -> Iterator[Candidate]:
    """The Bayes risk of a loss with a penalty that fades as all scores move together."""
    if (found := fm.fading_penalty(space)) is None:
        return
    rest = predictions(with_scores(space.loss, formula=found[0].rest, orientation="loss"))
    view, certificate = vw.general(rest), {"rest": found[0].rest, "penalty": found[0].penalty, "shift": found[1]}
    for link in fm.links(view):
        partials, risk = _proper_loss(view, link, view.loss.inside)
        at = {"link": vw.fit(rest, link), "proper_loss": vw.fit(rest, partials)}
        yield Candidate(to_tree(risk), Argument("penalised_shift", certificate, (Argument("loss_at_link", at),)))


def _on_the_rarest(space: Predictions) -> Iterator[Candidate]:
    """The Bayes risk of a loss with a constant sum, if one class may be made to pay all of it."""
    total = space.sum(space.vector(space.partial))
    level = tm.plug(total, {V: vw.centre(space)})
    if not space.domain and vw.all_look(total - level, "==", space.ctx):
        level = normal(level, space.loss.ctx)
        certificate = {"v": giving_up(space), "total": level}
        yield Candidate(
            to_tree(level * tm.ClassMin.of(EACH, Entry(P, EACH))), Argument("rarest_class_pays_all", certificate)
        )


def _proper_loss(space: Predictions, link: Vector, ctx: Context) -> tuple[Vector, Expr]:
    """The loss at the link, and its mean under p."""
    found = fm.factoring(space) if fm.prefers_factoring(space) else None
    if found and found.section is not None and fm.is_new(found, space) and (inner := fm.links(found.base)):
        space, link = found.base, inner[0]
    link, share = fm.with_share(space, link)
    ctx = ctx if share is None else ctx.inside(Q)
    free = unconstrained(ctx)
    partials = vw.tidied(mapped(after(space.vector(space.partial), V, link), lambda x: normal(x, free)), ctx)
    risk = balanced(normal(space.sum(space.vector(lambda y: Entry(P, y) * tm.entry(partials, y))), free), ctx)
    return (partials, risk) if share is None else (after(partials, Q, share), tm.plug(risk, {Q: share}))


def _at_vertex(space: Predictions, view: Predictions, key: str) -> Iterator[Candidate]:
    loss, ctx = view.loss, view.loss.ctx
    if not space.are_reports or not all(looks_concave(view.partial(y), V, view.ctx) for y in loss.classes):
        return
    with suppress(Rejected, Unsupported):

        def at(y: Expr, is_right: bool) -> Expr:
            if ctx.explicit:
                return loss.given_at(y, loss.vertex(y if is_right else (2 * ONE if y == 1 else ONE)), ctx)
            where = ctx if is_right else ctx.when(differs(Y, K))
            return tm.substitute(normal(loss.given_at(Y, loss.vertex(Y if is_right else K), where), where), {Y: y})

        cost = view.vector(lambda y: at(y, False))
        gain = view.vector(lambda y: normal(at(y, False) - at(y, True), ctx))
        if any(K in tm.symbols(x) for x in listed(cost)):
            return
        certificate = {"cost": vw.fit(space, cost), "gain": vw.fit(space, gain)}
        worth, best, unit = vertex_worth(view, gain)
        if key == "link":
            formula = vw.as_formula(mapped(worth, lambda x: tm.IsZero(x - best)))
        else:
            paid = tidy(view.sum(view.vector(lambda y: tm.entry(cost, y) * Entry(P, y))), loss.inside)
            formula = to_tree(paid - unit * best)
        yield Candidate(formula, Argument("best_vertex", certificate))
