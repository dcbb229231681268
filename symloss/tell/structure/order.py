"""Monotonicity, invertibility, order sensitivity, stationarity and the Jacobian."""

from __future__ import annotations

from symloss.algebra import terms as tm
from symloss.algebra.terms import ETA, K
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.reports import partial_at
from symloss.kernel.losses.rules.properness import LINE
from symloss.kernel.losses.rules.representation import domain_of
from symloss.kernel.losses.witnesses import vector_of
from symloss.record.findings import Result
from symloss.record.prose import Block
from symloss.tell.core.quadratic_forms import Form
from symloss.tell.core.signs import established, side_conditions
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import chosen, equations, point, result_rows, values
from symloss.tell.page.results import opening
from symloss.tell.page.telling import Telling, narrator, source, statement
from symloss.tell.probability.properness import stationarity_shown
from symloss.tidy.printing import neat

_PRODUCT = r"(\ell(p) - \ell(q)) \cdot (p - q)"


@narrator("implied_by_properness", idea="It follows from properness [@vernet2011, Propositions 6 and 7].")
def _from_properness(page: Telling, step: Checked) -> list[Block]:
    if step.goal.key == "monotone":
        words = (
            r"So $L(p, p) \le L(p, q)$ and $L(q, q) \le L(q, p)$. Add these inequalities [@vernet2011, Proposition 6]."
        )
    else:
        words = r"If $\ell(p) = \ell(q)$, then $L(p, q) = L(p, p)$, and so $q = p$ [@vernet2011, Proposition 7]."
    return [*page.tell(step.premises[-1]), say(words)]


@narrator("falling_along_lines", idea="The derivative of the loss along a segment has one sign.")
def _along_lines(page: Telling, step: Checked) -> list[Block]:
    *conditions, definite = step.premises
    form = r"-d \cdot M d" if step.certificate.get("side", -1) < 0 else r"d \cdot M d"
    sign = r"positive whenever $d \ne 0$" if definite.goal.strict else "never negative"
    words = (
        rf"With $d = p - q$, the product ${_PRODUCT}$ is the mean of $d \cdot M d$ over the segment from $q$ to $p$, "
        rf"where $M$ is the Jacobian of $\ell$. So it is enough that ${form}$ is {sign}."
    )
    return [say(words), *side_conditions(page, conditions), *page.tell(definite, Form(Named(form, definite.goal.form)))]


@narrator("one_monotone_partial", idea="One partial loss is strictly monotone.")
def _monotone_partial(page: Telling, step: Checked) -> list[Block]:
    y, side, sign = step.certificate["y"], step.certificate["side"], step.premises[-1]
    slope = Function(rf"\ell_{y}", ETA, tm.plug(step.goal.loss.partial(y), LINE)).derivative()
    blocks = established(page, text(r"With $p = (\eta, 1 - \eta)$, we have "), sign, slope, side)
    return [*blocks, say(rf"So $\ell_{y}$ alone determines $p$.")]


@narrator("two_reports", idea="Two reports violate the definition.")
def _two_reports(page: Telling, step: Checked) -> list[Block]:
    loss, take = step.goal.loss, joined(chosen(step.goal.witness))
    if step.goal.key == "monotone":
        product = Named(_PRODUCT, step.premises[-1].goal.expr)
        return [say("Take #1. Then", take), values(loss.ctx, [product]), say("which is positive.")]
    p = vector_of(loss, dict(step.goal.witness)["p"])
    vector = tuple(partial_at(loss, y, p, loss.ctx) for y in loss.classes)
    return [say("Take #1. Then #2.", take, point(r"\ell(p) = \ell(q)", vector, loss.ctx))]


@narrator("order_sensitivity", idea="This is equivalent to properness [@vernet2011, Proposition 9].")
def _order_sensitive(page: Telling, step: Checked) -> list[Block]:
    goal, properness = step.goal, step.premises[-1]
    below = r"\le" if goal.key == "order_sensitive" else "<"
    adjective = properness.goal.key.replace("_", " ")
    back = f"Comparing $h = 0$ with $h = 1$ shows that a loss with this property is {adjective}."
    forth = (
        rf"Let $r$ and $s$ lie on the segment from $p$ to $q$, with $r = (1 - a)\, p + a\, s$ and $0 \le a < 1$. Then "
        rf"$L(r, r) {below} L(r, s)$ and $L(s, s) \le L(s, r)$. As $L$ is linear in its first argument, the two give "
        rf"$L(p, r) {below} L(p, s)$ [@vernet2011, Proposition 9]."
    )
    if not isinstance(goal, Holds) or goal.truth == 0:
        return [say(f"{back} By #1 this one is not.", source(properness))]
    if goal.truth == 1:
        return [*page.tell(properness), say(forth)]
    words = f"{back} Conversely, suppose that it is {adjective}. {forth} So the condition is that of #1."
    return [say(words, source(properness))]


@narrator("vanishing_slope", idea="The slopes of the partial losses cancel.")
def _stationary(page: Telling, step: Checked) -> list[Block]:
    last = say(r"So the derivative of $L(p, \cdot)$ at $p$ vanishes in every direction along the simplex.")
    return [*stationarity_shown(page, step.goal.loss), *side_conditions(page, step.premises), last]


@narrator("slope_at_truth", idea="The conditional risk has a slope at the honest report.")
def _not_stationary(page: Telling, step: Checked) -> list[Block]:
    slope = Named(r"\sum_y p_y\, (q - p) \cdot \nabla \ell_y(p)", step.premises[-1].goal.expr)
    lead = say(r"Take #1. At $p$, the slope of $L(p, \cdot)$ towards $q$ is", joined(chosen(step.goal.witness)))
    return [lead, values(step.goal.loss.ctx, [slope], ".")]


@statement("jacobian")
def _jacobian(page: Telling, result: Result, step: Checked) -> list[Block]:
    lead = opening(result, text(r"the derivative of $\ell_y$ in the direction $e_k - e_n$ is"))
    if not isinstance(result.formula, tuple):
        return [*lead, result_rows(step, "M_{yk}(p)")]
    loss = step.goal.loss
    ctx = domain_of(loss, "partial_loss")
    rows = {y: loss.read(result.formula, y, ctx)[0] for y in loss.classes}
    entries = [Named(f"M_{{{y},{k}}}(p)", tm.substitute(rows[y], {K: k})) for y in rows for k in loss.classes[:-1]]
    return [*lead, equations(ctx, [(x, neat(x.term, ctx)) for x in entries])]
