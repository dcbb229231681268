"""Regret bounds for two classes: the gap between the Bayes risk and its tangent where the decision changes."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.normal import is_zero
from symloss.algebra.terms import ETA, V
from symloss.kernel.core.goals import Sign
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.rules.binary.curve import risk as risk_at
from symloss.kernel.losses.rules.bounds import binary as rules
from symloss.kernel.losses.rules.bounds.binary import Stakes
from symloss.record.prose import Block
from symloss.tell.bounds.general import regret_noun
from symloss.tell.calibration.steps import by_bayes_risk, recalled, shown
from symloss.tell.core.signs import established
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import say, text
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling, narrator
from symloss.tidy.printing import neat, tree

_IDEA = "On the wrong side of the threshold, the least risk is the tangent of the Bayes risk there."


def _tangent(page: Telling, step: Checked, stakes: Stakes, tie: Expr) -> tuple[list[Block], Function, str]:
    """That a wrong decision costs at least the gap to the tangent; the Bayes risk; and the letter for the tie."""
    loss, certificate = step.goal.loss, step.certificate
    ctx, decision = loss.ctx, certificate["decision"]
    risk, c = Function(r"\BayesRisk", ETA, rules.on_line(loss, certificate["risk"])), page.letter("ctb")
    distance = tm.absolute(ETA - neat(stakes.threshold, ctx))
    blocks: list[Block] = [
        say(
            f"The decision ${decision}$ is right if $\\eta$ exceeds #1, and the wrong decision has the "
            f"{regret_noun(step)} $#2$. Let #3.",
            shown(stakes.threshold, ctx),
            neat(stakes.total, ctx) * distance,
            inline(ctx, Named(c, tie), "==", neat(tie, ctx)),
        )
    ]
    verdict = next((x for x in step.premises if isinstance(x.goal, Holds)), step)
    if certificate["reason"] == rules.CONVEX:
        score = V - certificate["switch"]
        slope = tm.substitute(derivative(risk_at(ETA, tuple(rules.partial_losses(loss)[0])), V), {V: score})
        named = Named(r"\partial_v L(\eta, #1)", slope, (tree(score),))
        words = f"The decision changes at the score $#1$, where #2 changes its sign at ${c}$."
        blocks.append(say(words, score, inline(ctx, named, "==", neat(slope, ctx))))
        blocks += recalled(page, verdict, text("this score is the best of those on the far side of the optimum"))
    elif certificate["reason"] == rules.PROPER:
        then = text(r"the risk does not fall as the reported probability moves away from $\eta$")
        blocks += [*recalled(page, verdict, then), say(f"The decision changes where that probability is ${c}$.")]
    else:
        first, second = rules.partial_losses(loss)[0]
        x = loss.definition.letter()
        lead = Named(rf"\BayesRisk'({c}) - \ell_1({x}) + \ell_2({x})", risk.derivative().at(tie).term - first + second)
        signs = [s for s in step.premises if isinstance(s.goal, Sign) and s.goal.expr in (lead.term, -lead.term)]
        blocks += established(page, text(f"Where the decision is ${decision}$, "), signs[0], lead)
        blocks += established(page, "Where it is the other, ", signs[-1], lead, -1)
        slope = rf"The risk $L(\eta, {x})$ has the slope $\ell_1({x}) - \ell_2({x})$ in $\eta$"
        blocks.append(say(rf"{slope}, and at ${c}$ it is at least $\BayesRisk({c})$."))
    words = (
        rf"So a prediction that is decoded as if $\eta$ were on the other side of ${c}$ has a regret of at least "
        rf"$D(\eta) = \BayesRisk({c}) + \BayesRisk'({c})\, (\eta - {c}) - \BayesRisk(\eta)$."
    )
    return [*blocks, say(words)], risk, c


@narrator("gap_to_tangent", idea=_IDEA)
def _gap(page: Telling, step: Checked) -> list[Block]:
    loss, tie, side = step.goal.loss, step.certificate["tie"], step.certificate["side"]
    stakes, ordered = Stakes.of(loss, step.certificate["decision"])[0], step.premises[-1]
    blocks, risk, c = _tangent(page, step, stakes, tie)
    weight = Named(r"w(\eta) = -\BayesRisk''(\eta)", -risk.derivative(2).term)
    blocks += established(page, text("#1 ", by_bayes_risk(step)), step.premises[-2], weight)
    attained = f"So the predictions that are nearly optimal just to either side of ${c}$ lead to either decision, and "
    blocks.append(say(attained + "they attain $D$ in the limit."))
    near, far = "+-" if side > 0 else "-+"
    place = neat(stakes.threshold, loss.ctx) + side * tm.THETA / neat(stakes.total, loss.ctx)
    if is_zero(ordered.goal.expr, ordered.goal.ctx):
        blocks.append(say(f"The weight $w$ is symmetric about ${c}$, and so is $D$."))
    elif step.certificate["by_weight"]:
        blocks += established(page, "Also ", ordered, Named(f"w({c} {far} t) - w({c} {near} t)", ordered.goal.expr))
        blocks.append(say(f"Integrating twice, $D({c} {near} t) \\le D({c} {far} t)$."))
    else:
        other = "below" if side > 0 else "above"
        words = rf"At the same $\theta$, the value of $D$ {other} the threshold is larger by "
        blocks += established(page, text(words), ordered)
    close = r"Hence $\Psi(\theta)$ is $D$ at $#1$, which is convex in $\theta$"
    if is_zero(tie - stakes.threshold, loss.ctx):
        return [*blocks, say(f"{close}.", place)]
    flat = f"except that it is zero until that point reaches ${c}$: before that, the optimal prediction is itself wrong"
    return [*blocks, say(f"{close}, {flat}.", place)]


@narrator("weight_stays_above", idea=_IDEA)
def _floor(page: Telling, step: Checked) -> list[Block]:
    loss, floor = step.goal.loss, step.certificate["floor"]
    stakes = Stakes.of(loss, step.certificate["decision"])[0]
    blocks, _, c = _tangent(page, step, stakes, stakes.threshold)
    letter = page.letter("wuk")
    slack = Named(rf"-\BayesRisk''(\eta) - {letter}", step.premises[-1].goal.expr)
    lead = text("#1 with #2, ", by_bayes_risk(step), inline(loss.ctx, Named(letter, floor), "==", floor))
    taylor = say(rf"So $D(\eta) \ge {letter}\, (\eta - {c})^2/2$ by Taylor's formula.")
    return [*blocks, *established(page, lead, step.premises[-1], slack), taylor]
