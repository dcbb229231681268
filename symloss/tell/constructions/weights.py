"""The binary loss with a given weight: its integrals, their divergence, and convexity read off the weight."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.limits import SMALL
from symloss.algebra.terms import ETA, ONE, Unsupported
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.rules.constructions.weights import bends, integrand_near_end, parameters_under
from symloss.kernel.losses.rules.properness import LINE
from symloss.kernel.losses.witnesses import vector_of
from symloss.record.findings import Absent, Result
from symloss.record.prose import Block, Text
from symloss.syntax import tree as t
from symloss.tell.core.signs import established, side_conditions
from symloss.tell.formulas.risks import as_proper
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import asymptotic, equations, result_rows, substituting
from symloss.tell.page.results import opening
from symloss.tell.page.telling import Telling, narrator, statement_by
from symloss.tell.probability.counterexamples import eventually
from symloss.tidy.printing import neat

MIXTURE = "[@vernet2011, Section 7]"
_INTEGRALS = {
    1: r"\ell_1(\eta) = \int_{\eta}^{1} (1 - c)\, w(c)\, dc",
    2: r"\ell_2(\eta) = \int_{0}^{\eta} c\, w(c)\, dc",
}
_NEAR_END = {1: r"\varepsilon\, w(1 - \varepsilon)", 2: r"\varepsilon\, w(\varepsilon)"}
_SLOPES = r"The partial losses have the slopes $\ell_1'(c) = -(1 - c)\, w(c)$ and $\ell_2'(c) = c\, w(c)$."


def _growth(loss: Loss, y: int, ctx: Context) -> Text:
    return asymptotic(Named(_NEAR_END[y], integrand_near_end(loss, y)), ctx)


@statement_by("integrals_of_weight")
def _partial_losses(page: Telling, result: Result, step: Checked) -> list[Block]:
    lead = opening(result, text("the fair loss with the weight $w$ has the partial losses"))
    return [*lead, result_rows(step, r"\ell_y(\eta)")]


@narrator("integrals_of_weight", idea=f"Integrate the weight {MIXTURE}.")
def _integrals(page: Telling, step: Checked) -> list[Block]:
    loss, formula = step.goal.loss, step.goal.formula
    ctx = parameters_under(loss, step.goal.where)
    blocks: list[Block] = [say(f"By the integral representation {MIXTURE}, ${_INTEGRALS[1]}$ and ${_INTEGRALS[2]}$.")]
    if any(isinstance(x, t.Integral) for entry in formula for x in t.walk(entry)):
        with suppress(Unsupported):
            ends = joined([_growth(loss, y, ctx) for y in (1, 2)])
            return [*blocks, say(r"Both integrals converge, since #1 as $\varepsilon \to 0$.", ends)]
        return [*blocks, say("Both integrals converge."), *side_conditions(page, step.premises)]
    inside, points = replace(ctx.between(ETA, 0, 1), generic=True), step.certificate.get("points", ())
    weight = tm.substitute(loss.weight, {C: ETA})
    names = (r"\ell_1'(\eta) = -(1 - \eta)\, w(\eta)", r"\ell_2'(\eta) = \eta\, w(\eta)")
    slopes = [Named(name, factor * weight) for name, factor in zip(names, (ETA - 1, ETA))]
    ends = text(r"The first tends to $0$ as $\eta \to 1$ and the second as $\eta \to 0$, so they are these integrals.")
    if points:
        cuts = joined([substituting(ETA, x) for x in points])
        lead = rf"The stated functions are continuous at #1, and elsewhere ${names[0]}$ and ${names[1]}$."
        return [*blocks, say(f"{lead} #2", cuts, ends)]
    rows = equations(inside, [(x, neat(x.term, inside)) for x in slopes])
    return [*blocks, say("The stated functions have the derivatives"), rows, say("#1", ends)]


@statement_by("divergent_integral")
def _no_fair_loss(page: Telling, finding: Absent, step: Checked) -> list[Block]:
    loss, unfair = step.goal.loss, step.certificate["unfair"]
    if not unfair:
        return [say("No fair loss has the weight $w$.")]
    ctx = loss.ctx.between(ETA, 0, 1)
    terms = (loss.read(x, ONE, ctx, LINE)[0] for x in unfair)
    rows = [(Named(rf"\ell_{y}(\eta)", x), node) for y, (x, node) in enumerate(zip(terms, unfair), 1)]
    return [say("No fair loss has the weight $w$. Inside $(0, 1)$ it is the weight of the loss"), equations(ctx, rows)]


@narrator("divergent_integral", idea="An integral of the weight diverges.")
def _diverges(page: Telling, step: Checked) -> list[Block]:
    loss, y = step.goal.loss, step.certificate["y"]
    words = rf"A fair loss would have ${_INTEGRALS[y]}$ {MIXTURE}. But #1 as $\varepsilon \to 0$, so this diverges."
    blocks: list[Block] = [say(words, _growth(loss, y, loss.ctx))]
    if step.certificate["unfair"]:
        blocks.append(say(r"The stated functions have the derivatives $-(1 - \eta)\, w(\eta)$ and $\eta\, w(\eta)$."))
    return blocks


@narrator("regret_of_weight", idea="Integrate the slope of the conditional risk.")
def _regret(page: Telling, step: Checked) -> list[Block]:
    before, lead = as_proper(page, step)
    slope = r"$p_1\, \ell_1'(q_1) + (1 - p_1)\, \ell_2'(q_1) = (q_1 - p_1)\, w(q_1)$"
    return [*before, say(f"#1, so the regret vanishes at $q = p$. Its derivative in $q_1$ is {slope}.", lead)]


def _bend(loss: Loss, y: int) -> Function:
    return Function(rf"\ell_{y}", C, bends(loss)[y - 1], 2)


@narrator("weight_convexity", idea="The slopes of the partial losses are multiples of the weight, and do not decrease.")
def _convex(page: Telling, step: Checked) -> list[Block]:
    blocks: list[Block] = [say(_SLOPES)]
    for y, lead, sign in zip((1, 2), ("So ", "Likewise "), step.premises[-2:]):
        blocks += established(page, lead, sign, _bend(step.goal.loss, y))
    return blocks


@narrator("weight_bends_down", idea="The slope of a partial loss is a multiple of the weight, and decreases somewhere.")
def _not_convex(page: Telling, step: Checked) -> list[Block]:
    loss, y, at = step.goal.loss, step.certificate["y"], step.certificate["at"]
    bend = _bend(loss, y)
    if at not in (0, 1):
        return [say(_SLOPES), *established(page, "So ", step.premises[-1], bend.at(at))]
    near = Named(rf"\ell_{y}''({'1 - ' if at else ''}\varepsilon)", bend.at(1 - SMALL if at else SMALL).term)
    return [say(_SLOPES), *eventually(page, ("So ",), near, step.premises[-1], loss.ctx)]


@narrator("weight_concave_between", idea="A partial loss bends down between two reports.")
def _witness(page: Telling, step: Checked) -> list[Block]:
    loss = step.goal.loss
    y = int(vector_of(loss, dict(step.goal.witness)["y"])[0])
    last = say(rf"Hence $\ell_{y}$ lies above its chord there.")
    return [say(_SLOPES), *established(page, "So ", step.premises[-1], _bend(loss, y)), last]
