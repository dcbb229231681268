"""Partial losses, as given or from a Bayes risk (Proposition 11, equation 3), and the risks that they lead to."""

from __future__ import annotations

from collections.abc import Iterator

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import partial
from symloss.algebra.context import Context, mentions
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import EACH, Entry, P
from symloss.derive.constructions.pairwise import sums_over_pairs
from symloss.derive.core import formulas as f
from symloss.derive.core.candidates import Argument, Candidate, first_proved
from symloss.derive.core.study import Study
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.representation import AT_Q, domain_of, expectation, moved, negated
from symloss.record.families import PAIRWISE
from symloss.record.findings import Named, Result
from symloss.search.core.integrals import branches
from symloss.search.core.samples import looks
from symloss.syntax import tree as t
from symloss.tidy.forms import show, tidy
from symloss.tidy.gather import coordinates

_MOST_CLASSES_IN_PAIRS = 4
_AS_DEFINED = Argument("partial_losses_as_defined")


def as_loss(loss: Loss) -> t.Formula:
    """The defining formula, turned round if it is a reward."""
    formula = loss.definition.formula
    assert formula is not None
    if loss.definition.orientation != "reward":
        return formula
    return tuple(map(negated, formula)) if isinstance(formula, tuple) else negated(formula)


def typed(loss: Loss) -> Iterator[t.Formula]:
    """The definition in its author's own form, unless that has a name for a number in it."""
    formula = as_loss(loss)
    fixed = {x.name for x, _ in loss.values if isinstance(x, tm.Parameter)}
    if not any(isinstance(x, t.Param) and x.name in fixed for entry in t.entries(formula) for x in t.walk(entry)):
        yield formula


def partial_loss(study: Study, key: str, given: Named) -> Result | None:
    loss = study.loss
    if loss.kind == "loss":
        return first_proved(study, key, (Candidate(x, _AS_DEFINED) for x in _as_given(loss)))
    if loss.kind == "bayes_risk":
        return first_proved(study, key, _from_risk(_without_nested_extrema(loss)))
    if loss.kind.startswith("pairwise") and loss.n == 2:
        formula = f.shown({y: loss.partial(y) for y in loss.classes}, domain_of(loss, key))
        return first_proved(study, key, [Candidate(formula, _AS_DEFINED)])
    return None


def _as_given(loss: Loss) -> Iterator[t.Formula]:
    yield from typed(loss)
    for view, (terms,) in f.views(loss, as_loss(loss)):
        yield f.shown(terms, view.inside)
    yield as_loss(loss)


def _without_nested_extrema(loss: Loss) -> Loss:
    """The best of the pairs of classes has no name, so for a maximum over pairs the classes are listed."""
    extrema = (x for x in tm.subterms(loss.risk) if isinstance(x, tm.ClassMax | tm.ClassMin))
    if not any(not tm.is_closed(x) for x in extrema):
        return loss
    if not loss.n.is_Integer or loss.n > _MOST_CLASSES_IN_PAIRS:
        raise tm.Unsupported(f"an extremum over pairs of classes needs a fixed n of at most {_MOST_CLASSES_IN_PAIRS}")
    return loss.written_out()


def _from_risk(loss: Loss) -> Iterator[Candidate]:
    for view, (terms,) in f.views(loss, as_loss(loss)):
        alike = f.alike(view, as_loss(loss), terms)
        yield Candidate(_generated(view, f.single(terms)), f.by(_AS_DEFINED.rule, alike=alike))
    yield Candidate(f.per_class({y: loss.partial(y) for y in loss.classes}, to_tree), _AS_DEFINED)


def _generated(loss: Loss, risk: Expr) -> t.Formula:
    ctx = domain_of(loss, "partial_loss")
    slopes = {y: tidy(partial(risk, P, y), ctx) for y in loss.classes}
    mean = loss.total(lambda y: Entry(P, y) * slopes[y])
    return f.per_class({y: risk + slope - mean for y, slope in slopes.items()}, lambda x: f.by_pieces(x, ctx))


def conditional_risk(study: Study, key: str, given: Named) -> Result:
    partials = f.earlier(study, "partial_loss")
    where = moved(partials.where, key)

    def expected(alike: t.Node | None = None) -> Argument:
        return f.by("expected_loss", partial_losses=partials.formula, loss_where=partials.where, alike=alike)

    def candidates() -> Iterator[Candidate]:
        for view, (terms,) in f.views(study.loss, partials.formula):
            risk, alike = expectation(view, terms, AT_Q), f.alike(view, partials.formula, terms)
            yield Candidate(show(risk, domain_of(view, key, where), eta=False), expected(alike=alike), where)
        yield Candidate(to_tree(risk), expected(), where)

    return first_proved(study, key, candidates())


def bayes_risk(study: Study, key: str, given: Named) -> Result | None:
    return bayes_risk_if_proper(study, key, given) if f.is_proper(study) else None


def bayes_risk_if_proper(study: Study, key: str, given: Named) -> Result | None:
    """L(p, p), unless the loss is known not to be proper."""
    if f.verdict_on(study, "proper").status == "refuted":
        return None
    if PAIRWISE.holds(study.definition):
        return f.if_proper(study, key, lambda loss: sums_over_pairs(loss, key))
    argument = honest_report(study)
    return f.if_proper(study, key, lambda loss: (Candidate(x, argument) for x in _honest_risks(study, loss)))


def honest_report(study: Study) -> Argument:
    if study.loss.kind == "weight":
        return f.by("honest_report", partial_losses=f.earlier(study, "partial_loss").formula)
    return f.by("honest_report")


def _honest_risks(study: Study, loss: Loss) -> Iterator[t.Formula]:
    is_given = loss.kind == "bayes_risk"
    if is_given:
        yield from typed(loss)
    for view, (terms,) in f.views(loss, as_loss(loss) if is_given else f.earlier(study, "partial_loss").formula):
        risk = f.single(terms) if is_given else expectation(view, terms, {P: Entry(P, EACH)})
        neat = tidy(risk, view.inside)
        if mentions(risk, tm.Indicator) and mentions(risk, tm.ClassMax):  # Away from ties one class leads.
            yield show(risk, domain_of(view, "bayes_risk"))
        yield from (show(x, view.inside) for x in (*_least_piece(neat, view.inside), neat))
    yield to_tree(risk)


def _least_piece(risk: Expr, ctx: Context) -> Iterator[Expr]:
    """A concave function that is linear in pieces is the least of them."""
    if isinstance(risk, tm.If) and not mentions(risk, tm.Binder):
        parts = branches(risk, P)
        slopes = (partial(x, P, entry.args[1]) for x in parts for entry in coordinates(x, P))
        if not any(P in tm.symbols(slope) for slope in slopes) and looks(risk - tm.Least(*parts), "==", ctx):
            yield tm.Least(*parts)
