"""Jumps of a loss, kinks of its Bayes risk, and the other proper losses with that risk."""

from __future__ import annotations

from symloss.algebra import pieces
from symloss.algebra.terms import P
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import C
from symloss.kernel.losses.rules.structure.continuity import curves, limits_from
from symloss.kernel.losses.witnesses import vector_of
from symloss.record.prose import Block
from symloss.tell.core.signs import side_conditions
from symloss.tell.page.names import Function
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import chosen, inline, point
from symloss.tell.page.telling import Telling, narrator, source
from symloss.tell.probability.properness import loss_head, name_inputs, risk_head
from symloss.tidy.printing import neat

_CONCLUSIONS = {
    ("risk_differentiable", True): r"A concave function with a continuous supergradient is differentiable "
    "[@vernet2011, Proposition 13].",
    ("risk_differentiable", False): r"So $\BayesRisk$ has two supergradients, and hence a kink, at that point "
    "[@vernet2011, Proposition 13].",
    ("determined_by_risk", True): r"So it is the only one. Any proper loss with this Bayes risk is a supergradient $a$ "
    r"with $p \cdot a = \BayesRisk(p)$, and so equals $\ell(p)$ [@vernet2011, Propositions 12 and 13].",
    ("determined_by_risk", False): "Both are supergradients, and either may serve as the loss at that point without "
    "changing the Bayes risk [@vernet2011, Propositions 11 and 12].",
}


@narrator("continuous_formulas", idea="The formulas are built from continuous functions.")
def _continuous(page: Telling, step: Checked) -> list[Block]:
    loss = step.goal.loss
    if loss.kind.startswith("pairwise"):
        name_inputs(page, loss)
        last = say(r"Each $\ell_y$ is a sum of binary losses at the ratios $p_i/(p_i + p_j)$, which are continuous.")
        return [*page.tell_all(step.premises), last]
    what = f"The formula for ${loss_head(page, loss, 'y')}$ is"
    if loss.kind == "bayes_risk":
        what = f"The formulas for ${risk_head(page, loss)}$ and its gradient are"
    words = f"{what} built from functions that are continuous inside the simplex"
    if any(pieces.varies_in_pieces(loss.partial(y), P) for y in loss.classes):
        words += ", and the branches agree where they meet"
    return [say(words + "."), *side_conditions(page, step.premises)]


@narrator("arcs_meet", idea="The pieces meet.")
def _arcs(page: Telling, step: Checked) -> list[Block]:
    loss, points = step.goal.loss, step.certificate["points"]
    if loss.kind == "loss":
        functions = [Function(loss_head(page, loss, y), C, x) for y, x in zip(loss.classes, curves(loss))]
        lead = "the partial losses are smooth"
    else:
        functions = [Function(risk_head(page, loss), C, curves(loss)[0]).derivative()]
        lead = "the risk is smooth, and it does not jump"
    if not points:
        return [say(f"Inside the simplex {lead}.")]
    meetings = []
    for function in functions:
        for x in points:
            before, after = (function.beside(x, side, loss.ctx) for side in (-1, 1))
            value = (function.at(x), "==") if loss.kind == "loss" else ()
            meetings.append(inline(loss.ctx, before, "==", after, "==", *value, neat(before.term, loss.ctx)))
    places = joined([text("$#1$", x) for x in points], " or ")
    return [say(f"As long as $p_1$ is not #1, {lead}. Moreover #2.", places, joined(meetings))]


@narrator("two_limits", idea="The loss has two limits at one point.")
def _two_limits(page: Telling, step: Checked) -> list[Block]:
    loss, witness = step.goal.loss, dict(step.goal.witness)
    p, q, r = (vector_of(loss, witness[name]) for name in "pqr")
    at, one, other = chosen((name, witness[name]) for name in "pqr")
    first = point("a", tuple(limits_from(loss, p, q)), loss.ctx)
    if r == p:
        second = point(r"\ell(p)", tuple(limits_from(loss, p, r)), loss.ctx)
    else:
        second = text("from #1 it tends to #2", other, point("b", tuple(limits_from(loss, p, r)), loss.ctx))
    return [say("Towards #1 from #2 the loss vector tends to #3, whereas #4.", at, one, first, second)]


@narrator("one_supergradient", idea="For a proper loss this is the same as continuity [@vernet2011, Proposition 13].")
def _supergradients(page: Telling, step: Checked) -> list[Block]:
    proper, continuity = map(source, step.premises)
    holds = isinstance(step.goal, Holds) and step.goal.truth == 1
    lead = r"By #1, $\ell(p)$ is a supergradient of $\BayesRisk$ at $p$"
    if holds:
        lead += ", and by #2 it varies continuously."
    else:
        lead += ", and so is every limit of loss vectors at $p$. By #2 there are two such limits at some point."
    return [say(f"{lead} {_CONCLUSIONS[step.goal.key, holds]}", proper, continuity)]
