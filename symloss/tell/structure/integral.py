"""The fair part of a loss, and a binary proper loss as a mixture of cost-weighted losses."""

from __future__ import annotations

from symloss.algebra.normal import is_zero
from symloss.algebra.terms import ONE
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.loss import C
from symloss.kernel.losses.rules.representation import domain_of
from symloss.kernel.losses.rules.structure.integral import end_values, risk_curve, vertex_loss
from symloss.record.findings import Result
from symloss.record.prose import Block
from symloss.syntax import tree as t
from symloss.tell.constructions.weights import MIXTURE
from symloss.tell.formulas.weight import kinks_of, point_masses, slopes_at_kinks
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import displayed, equations, inline, point, result_rows
from symloss.tell.page.results import opening, symbol_of
from symloss.tell.page.telling import Telling, narrator, source, statement
from symloss.tidy.printing import neat


@statement("fair_part")
def _fair_part(page: Telling, result: Result, step: Checked) -> list[Block]:
    loss = step.goal.loss
    constants = [Named(rf"\ell_{{{y}}}(e_{{{y}}})", vertex_loss(loss, y)) for y in loss.classes]
    if all(is_zero(x.term, loss.ctx) for x in constants):
        return [say(r"As $\ell_y(e_y) = 0$ at the vertex $e_y$ of every class, the loss is its own fair part.")]
    return [
        say("At the vertex $e_y$ of its own class, each partial loss is"),
        equations(loss.ctx, [(x, neat(x.term, loss.ctx)) for x in constants]),
        *opening(result, text("subtracting these constants leaves the fair loss")),
        result_rows(step, symbol_of(step)),
    ]


@statement("point_masses")
def _mixture(page: Telling, result: Result, step: Checked) -> list[Block]:
    loss, c = step.goal.loss, step.certificate
    curve = risk_curve(loss, c["risk"])
    kinks, ends = kinks_of(loss, curve, c["points"]), tuple(end_values(loss, curve))
    parts, clauses = [], []
    if not all(is_zero(x, loss.ctx) for x in ends):
        parts.append("b")
        clauses.append(point("b", ends, loss.ctx))
    if c["weight"] != t.number(0):
        parts.append(r"\int_0^1 \ell^c(\eta)\, w(c)\, dc")
        ctx = domain_of(loss, "weight")
        weight = Named("w(c)", loss.read(c["weight"], ONE, ctx)[0])
        clauses.append(inline(ctx, weight, "==", Named("#1", weight.term, (c["weight"],))))
    if kinks:
        parts.append(r"\sum_c m(c)\, \ell^c(\eta)")
        clauses.append(text("$m$ consists of #1", point_masses(loss, kinks, C)))
    lead = (
        r"Let $\ell^c$ be the cost-weighted loss, which charges $1 - c$ for class 1 if $\eta < c$, and $c$ for class 2 "
        r"if $\eta \ge c$. For $0 < \eta < 1$#1,"
    )
    mixture = Named(r"\ell(\eta) = " + (" + ".join(parts) or "0"), curve)
    blocks: list[Block] = [say(lead, " and away from ties" if c["points"] else "")]
    if not clauses:
        return [*blocks, displayed(mixture)]
    return [*blocks, displayed(mixture, ","), say("where #1.", joined(clauses))]


@narrator("cost_weighted_mixture", idea=f"Integrate the curvature of the Bayes risk {MIXTURE}.")
def _integrated(page: Telling, step: Checked) -> list[Block]:
    loss, c = step.goal.loss, step.certificate
    risk = Function(r"\BayesRisk", C, risk_curve(loss, c["risk"]))
    slopes = (
        r"By #1, $\ell_1 = \BayesRisk + (1 - \eta)\, \BayesRisk'$ and $\ell_2 = \BayesRisk - \eta\, \BayesRisk'$ "
        r"wherever $\BayesRisk$ is differentiable. So $\ell_1' = (1 - \eta)\, \BayesRisk''$ and "
        r"$\ell_2' = -\eta\, \BayesRisk''$."
    )
    blocks: list[Block] = [say(slopes, source(step.premises[0]))]
    if kinks := kinks_of(loss, risk.term, c["points"]):
        jumps = (
            r"Where the slope of $\BayesRisk$ drops by $m(c)$, $\ell_1$ falls by $(1 - c)\, m(c)$ and $\ell_2$ rises "
            r"by $c\, m(c)$. Here #1."
        )
        blocks.append(say(jumps, slopes_at_kinks(loss, risk, kinks)))
    ends = (
        r"As $\BayesRisk$ is concave and bounded, $\ell_1 - \BayesRisk$ tends to $0$ at $1$, and $\ell_2 - \BayesRisk$ "
        f"does so at $0$. Integrate from there {MIXTURE}."
    )
    return [*blocks, say(ends)]
