"""The Jacobian of a loss, its fair part, and the point masses of a binary proper loss (Corollary 10, Section 7)."""

from __future__ import annotations

from collections.abc import Iterator

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import partial
from symloss.algebra.context import Context
from symloss.algebra.normal import is_zero
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import K, P, Unsupported, Y
from symloss.derive.core import formulas as f
from symloss.derive.core.candidates import Candidate, first_proved
from symloss.derive.core.study import Study
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.representation import domain_of
from symloss.kernel.losses.rules.structure.integral import drops, risk_curve, vertex_loss
from symloss.kernel.losses.rules.structure.order import jacobian_entry
from symloss.record.findings import Named, Result
from symloss.search.structure.verdicts import kinks
from symloss.syntax import tree as t
from symloss.tidy.forms import show, tidy

MAX_MERGED = 40


def jacobian(study: Study, key: str, given: Named) -> Result:
    partials = f.unconditional(study, "partial_loss").formula

    def forms() -> Iterator[t.Formula]:
        for view, (terms,) in f.views(study.loss, partials):
            ctx = domain_of(view, "partial_loss")
            if Y in terms:
                yield from _entries(view, terms[Y], ctx)
            else:
                rows = ({k: jacobian_entry(view, x, k) for k in view.classes[:-1]} for x in terms.values())
                yield tuple(_by_value("k", row, ctx) for row in rows)

    argument = f.by("jacobian_on_simplex", partial_losses=partials)
    return first_proved(study, key, (Candidate(x, argument) for x in forms()))


def _entries(loss: Loss, term: Expr, ctx: Context) -> Iterator[t.Node]:
    """A long entry is left as the difference of two derivatives, which is quicker to tidy and easier to read."""
    slope = tidy(partial(term, P, K), ctx)
    entry = slope - tm.substitute(slope, {K: loss.n})
    yield show(entry, ctx) if t.size(to_tree(slope)) < MAX_MERGED else to_tree(entry)
    yield to_tree(jacobian_entry(loss, term, K))


def _by_value(name: str, values: dict[Expr, Expr], ctx: Context) -> t.Node:
    """The function of the named variable that has these values, and is zero elsewhere."""
    formula = t.number(0)
    for at, value in reversed(values.items()):
        if not is_zero(value, ctx):
            formula = t.If(t.Compare(("==",), (t.Var(name), show(at, ctx))), show(value, ctx), formula)
    return formula


def fair_part(study: Study, key: str, given: Named) -> Result:
    loss, partials = study.loss, f.unconditional(study, "partial_loss").formula
    ctx, constants = domain_of(loss, "partial_loss"), {y: vertex_loss(loss, y) for y in loss.classes}
    forms = [partials]
    if not all(is_zero(x, loss.ctx) for x in constants.values()):
        terms = {y: loss.read(partials, y, ctx)[0] - constant for y, constant in constants.items()}
        forms = [f.shown(terms, ctx), f.per_class(terms, to_tree)]
    return first_proved(study, key, (Candidate(x, f.by("less_vertex_losses", partial_losses=partials)) for x in forms))


def point_masses(study: Study, key: str, given: Named) -> Result:
    if not f.is_proper(study):
        raise Unsupported("only a proper loss is a mixture of cost-weighted losses, and this one was not proved proper")
    loss, risk, weight = study.loss, f.unconditional(study, "bayes_risk").formula, f.unconditional(study, "weight")
    assert isinstance(risk, t.Node)
    curve = risk_curve(loss, risk)
    points = kinks(loss, curve)
    masses = _by_value("c", dict(zip(points, drops(loss, curve, points))), loss.ctx)
    argument = f.by("cost_weighted_mixture", risk=risk, weight=weight.formula, points=points)
    return first_proved(study, key, [Candidate(masses, argument)])
