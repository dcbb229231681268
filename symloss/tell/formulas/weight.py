"""The weight of a binary loss: the curvature of its Bayes risk, and a point mass at each kink."""

from __future__ import annotations

from dataclasses import replace
from itertools import groupby

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.normal import is_zero
from symloss.algebra.terms import ONE, ZERO
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.rules.representation import AT_C, domain_of, premise
from symloss.kernel.losses.rules.structure.integral import arcs, drops
from symloss.record.findings import Result
from symloss.record.prose import Block, Display, Text
from symloss.tell.binary.wording import interval
from symloss.tell.page.names import Function
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import Line, chain, form_of, inline, result_rows, stacked, substituting
from symloss.tell.page.results import opening
from symloss.tell.page.telling import Telling, argued, narrator, source, statement
from symloss.tidy.printing import is_short, neat


def kinks_of(loss: Loss, curve: Expr, points: tuple[Expr, ...]) -> dict[Expr, Expr]:
    """The drop in slope of a term in c at those of a step's points where there is one."""
    found = zip(points, drops(loss, curve, points)) if points else ()
    return {x: mass for x, mass in found if not is_zero(mass, loss.ctx)}


def point_masses(loss: Loss, kinks: dict[Expr, Expr], variable: Expr) -> Text:
    """`the point mass 2 at c = 1/2`."""
    ctx = loss.ctx
    masses = [text("#1 at #2", form_of(m, neat(m, ctx), ctx), substituting(variable, x)) for x, m in kinks.items()]
    return text("the point masses #1" if masses[1:] else "the point mass #1", joined(masses))


def slopes_at_kinks(loss: Loss, risk: Function, kinks: dict[Expr, Expr]) -> Text:
    """The slope on both sides of each."""
    sides = (risk.derivative().beside(x, side, loss.ctx) for x in kinks for side in (-1, 1))
    return joined([inline(loss.ctx, slope, "==", neat(slope.term, loss.ctx)) for slope in sides])


def _risk(step: Checked) -> Function:
    risk = premise(step.goal.loss, "bayes_risk", step.certificate["risk"], step.certificate.get("risk_where"))
    return Function(r"\BayesRisk", C, tm.plug(risk[ONE], AT_C))


def _is_given(step: Checked) -> bool:
    d = step.goal.loss.definition
    return d.kind == "weight" and step.goal.formula == d.formula


@statement("weight")
def _weight(page: Telling, result: Result, step: Checked) -> list[Block]:
    inner = argued(step)
    if _is_given(step):
        return opening(result, text(r"the weight $-\BayesRisk''$ is the given $w$."))
    blocks = [*opening(result, text("the weight is")), result_rows(step, r"w(c) = -\BayesRisk''(c)")]
    if kinks := kinks_of(inner.goal.loss, _risk(inner).term, inner.certificate.get("points", ())):
        blocks.append(say("In addition, $w$ has #1.", point_masses(inner.goal.loss, kinks, C)))
    return blocks


def _slopes(step: Checked, risk: Function) -> list[Display]:
    """The derivative of the risk, on each interval between the step's points. Nothing if it is too long."""
    loss, points = step.goal.loss, step.certificate.get("points")
    parts = [(risk.term, domain_of(loss, "weight", step.goal.where))]
    if points:
        parts = [(arc, ctx) for arc, ctx, _ in arcs(loss, risk.term, points)]
    slopes = [(replace(risk, term=arc).derivative(), ctx) for arc, ctx in parts]
    ends, rows = (ZERO, *(points or ()), ONE), []
    for form, run in groupby(range(len(slopes)), key=lambda k: neat(slopes[k][0].term, slopes[k][1])):
        if not is_short(form):
            return []
        alike = list(run)
        slope, ctx = slopes[alike[0]]
        where = text("for #1", interval(C, ends[alike[0]], ends[alike[-1] + 1], loss.ctx)) if points else ()
        rows.append(chain(ctx, slope.named, Line("==", form, where)))
    return rows


@narrator("risk_curvature", "curvature_and_kinks", idea="Differentiate the Bayes risk twice.")
def _curvature(page: Telling, step: Checked) -> list[Block]:
    if _is_given(step):
        return []
    loss, risk = step.goal.loss, _risk(step)
    lead = text("At $p = (c, 1 - c)$, the Bayes risk")
    if source(step.premises[0]):
        lead += text(" of #1", source(step.premises[0]))
    blocks: list[Block] = []
    if rows := _slopes(step, risk):
        blocks += [say("#1 has the slope", lead), stacked(rows, ","), say("and differentiating again gives $-w$.")]
    if kinks := kinks_of(loss, risk.term, step.certificate.get("points", ())):
        blocks.append(say("A point mass is a drop in the slope, and #1.", slopes_at_kinks(loss, risk, kinks)))
    return blocks
