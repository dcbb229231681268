"""The regret, the canonical link and the weight of any loss, from its partial losses and its Bayes risk."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import EACH, ONE, D, Entry, P, Q, Unsupported, Y
from symloss.derive.constructions.pairwise import sums_over_pairs
from symloss.derive.core import formulas as f
from symloss.derive.core.candidates import Argument, Candidate, first_proved
from symloss.derive.core.study import Study
from symloss.derive.partial_losses import honest_report, typed
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.rules.representation import (
    AT_C,
    AT_Q,
    both,
    difference,
    domain_of,
    expectation,
    link_terms,
    moved,
    with_vectors,
)
from symloss.record.families import PAIRWISE
from symloss.record.findings import Named, Result
from symloss.search.core.integrals import breakpoints
from symloss.syntax import tree as t
from symloss.tidy.forms import show, tidy
from symloss.tidy.gather import atoms


def regret(study: Study, key: str, given: Named) -> Result:
    partials, risk = f.earlier(study, "partial_loss"), f.earlier(study, "bayes_risk")
    if not risk.rests_on:
        return first_proved(study, key, _regrets(study.loss, partials, risk))
    # The condition becomes a hypothesis, under which the Bayes risk is argued again.
    partials, risk = replace(partials, where=None), replace(risk, where=None)
    return f.if_proper(study, key, lambda loss: _regrets(loss, partials, risk, honest_report(study)))


def _regrets(loss: Loss, partials: Result, risk: Result, for_risk: Argument | None = None) -> Iterator[Candidate]:
    where = both(risk.where, moved(partials.where, "regret"))
    premises = {"partial_losses": partials.formula, "loss_where": partials.where}
    premises |= {"risk": risk.formula, "risk_where": risk.where}
    for view, (losses, risks) in f.views(loss, partials.formula, risk.formula):
        conditional, least = expectation(view, losses, AT_Q), f.single(risks)
        forms = [*_distances(loss, partials.formula, risk.formula)]
        forms += _differences(conditional, least, domain_of(view, "regret", where))
        alike = f.alike(view, partials.formula, losses), f.alike(view, risk.formula, risks)
        argument = f.by("excess_risk", None, for_risk, **premises, alike=alike if all(alike) else None)
        yield from (Candidate(form, argument, where) for form in sorted(forms, key=t.size))
    yield Candidate(to_tree(conditional - least), f.by("excess_risk", None, for_risk, **premises), where)


def _differences(conditional: Expr, least: Expr, ctx: Context) -> Iterator[t.Node]:
    """Forms of the conditional risk less the Bayes risk."""
    excess = conditional - least
    yield from _in_differences(excess, ctx)
    if f.is_unwieldy(excess):
        yield difference(to_tree(conditional), to_tree(least))
        return
    yield show(excess, ctx, eta=False)
    if pieces.varies_in_pieces(excess, P):
        yield difference(show(conditional, ctx, eta=False), show(least, ctx, eta=False))


def _distances(loss: Loss, partials: t.Formula, risk: t.Formula) -> Iterator[t.Node]:
    """A loss that is typed as a squared distance from the outcome has, as its regret, that distance from p."""
    if isinstance(partials, tuple) or loss.n == 2 or not any(isinstance(x, t.Pow) for x in t.walk(partials)):
        return
    general = Loss(loss.definition, Context(loss.n, facts=loss.ctx.facts, universal=loss.ctx.universal), loss.values)
    ctx = general.ctx.inside(P, tm.Q)

    def averaged(x: Expr) -> Expr:
        if Y not in tm.symbols(x):
            return x
        if isinstance(x, tm.Indicator) or x == Y:
            return tidy(loss.known(tm.total(Entry(P, Y) * x, Y)), ctx)
        return tm.transform(x, averaged, ctx.symbols | tm.symbols(x))

    with suppress(Unsupported):
        at_q = tm.plug(general.read(partials, Y, ctx)[0], AT_Q)
        if not any(isinstance(x, Entry) and Y in x.args for x in tm.subterms(at_q)):
            guess, true = averaged(at_q), tm.total(Entry(P, Y) * at_q, Y) - loss.read(risk, ONE, ctx)[0]
            if is_zero(guess - true, loss.ctx.inside(P, tm.Q)):
                yield to_tree(guess)


def _in_differences(excess: Expr, ctx: Context) -> Iterator[t.Node]:
    """The regret of a quadratic loss, as a form in the p_i - q_i."""
    if ctx.explicit and ctx.n > 2 and all(isinstance(x, Entry | tm.Parameter) for x in atoms(excess, ctx)):
        moving = ctx.summing_to_zero(D)
        form = normal(tm.plug(excess, {P: Entry(Q, EACH) + Entry(D, EACH)}), moving)
        if Q not in tm.symbols(form):
            yield with_vectors(show(form, moving), {"d": lambda i: difference(t.Var("p", i), t.Var("q", i))})


def canonical_link(study: Study, key: str, given: Named) -> Result:
    candidates = _loss_differences(study)
    if not study.definition.is_score_loss and f.is_proper(study):
        candidates = (replace(x, argument=f.by("of_proper_loss", x.argument)) for x in candidates)
    return first_proved(study, key, candidates)


def _loss_differences(study: Study) -> Iterator[Candidate]:
    if PAIRWISE.holds(study.definition):
        yield from sums_over_pairs(study.loss, "canonical_link")
    partials = f.earlier(study, "partial_loss")
    formula, where = partials.formula, partials.where
    for view, (terms,) in f.views(study.loss, formula):
        links = link_terms(view, terms)
        argument = f.by("loss_differences", partial_losses=formula, alike=f.alike(view, formula, terms))
        yield Candidate(f.shown(links, domain_of(view, "canonical_link", where)), argument, where)
    yield Candidate(f.per_class(links, to_tree), f.by("loss_differences", partial_losses=formula), where)


def weight(study: Study, key: str, given: Named) -> Result | None:
    if study.loss.n != 2:
        return None
    risk = f.earlier(study, "bayes_risk")
    if not risk.rests_on:
        return first_proved(study, key, _weights(study.loss, risk))
    return f.if_proper(study, key, lambda loss: _weights(loss, replace(risk, where=None), honest_report(study)))


def _weights(loss: Loss, risk: Result, for_risk: Argument | None = None) -> Iterator[Candidate]:
    where = moved(risk.where, "weight")
    ctx = domain_of(loss, "weight", where)
    curve = tm.plug(loss.read(risk.formula, ONE, loss.inside)[0], AT_C)
    if f.is_tangled(curve):
        raise Unsupported("the Bayes risk has so many nested roots that its second derivative was not worked out")
    slope = tidy(derivative(curve, C), ctx)
    arguments = [f.by("risk_curvature", for_risk, risk=risk.formula, risk_where=risk.where)]
    with suppress(Unsupported):
        if where is None and (points := tuple(breakpoints(curve, C, loss.ctx))):
            arguments.insert(0, f.by("curvature_and_kinks", for_risk, risk=risk.formula, points=points))

    def forms() -> Iterator[t.Formula]:
        if loss.kind == "weight" and not loss.definition.is_score_loss:
            yield from typed(loss)
            yield to_tree(loss.weight)
        yield show(-derivative(slope, C), ctx)

    return (Candidate(x, argument, where) for x in forms() for argument in arguments)
