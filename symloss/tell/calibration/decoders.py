"""Prediction calibration: the decoder, or two probabilities that no decoder can tell apart."""

from __future__ import annotations

from dataclasses import replace

from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.rules.calibration.decoders import chord_heights, tangent_at_half
from symloss.kernel.losses.rules.calibration.premises import chosen_point, risk_term
from symloss.record.prose import Block
from symloss.tell.calibration.steps import by_bayes_risk, on_both_sides, recalled, shown, split_risk
from symloss.tell.core.subjects import Subject
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import say, text
from symloss.tell.page.relations import point, values
from symloss.tell.page.telling import Telling, narrator

_ABOVE_LINE = (
    r"A mixture $z$ of loss vectors has the risk $z_2 + \eta\, (z_1 - z_2)$, where $\eta = p_1$. Decode it as class "
    r"$1$ if $z_1 - z_2$ is less than the slope of the supporting line, and otherwise as class $2$. If this is the "
    r"less probable class, the risk of $z$ is at least the height of that line, which exceeds $\BayesRisk(\eta)$."
)


def midpoint_gap(head: str) -> str:
    """Twice the height of a function above its chord from p to q, at their midpoint r."""
    return rf"2 {head}(r) - {head}(p) - {head}(q)"


def by_strict_concavity() -> Block:
    gap = midpoint_gap(r"\BayesRisk")
    return say(
        r"For a mixture $z$ of loss vectors let $E(p) = p \cdot z - \BayesRisk(p)$ be its excess risk, and decode $z$ "
        r"as a most probable class of a minimiser $q$ of $E$. With $r = (p + q)/2$ we have $E(r) \ge E(q) \ge 0$, so "
        rf"$E(p) \ge E(p) + E(q) - 2 E(r) = {gap}$. By strict concavity this has a positive lower bound on the $q$ "
        "that rank a less probable class first, which form a closed set without $p$."
    )


@narrator("strictly_concave_risk", idea="The Bayes risk is strictly concave on the closed simplex.")
def _strictly_concave(page: Telling, step: Checked) -> list[Block]:
    return [
        say(r"#1 $\BayesRisk$ is finite on the closed simplex.", by_bayes_risk(step)),
        *page.tell(step.premises[-1], Subject(r"\BayesRisk", known=False)),
        by_strict_concavity(),
    ]


@narrator("zero_one_risk", idea="The excess risk is at least a multiple of that of the 0-1 loss.")
def _zero_one(page: Telling, step: Checked) -> list[Block]:
    loss = step.goal.loss
    risk = risk_term(loss, step.certificate["risk"])[0]
    blocks, bound = split_risk(page, step, by_bayes_risk(step), risk, replace(loss.inside, generic=True))
    rate = step.certificate["rate"]
    times = text("#1 times ", shown(rate, loss.ctx)) if rate != 1 else ()
    decoder = (
        r"For a mixture $z$ of loss vectors, the minimax theorem gives a distribution $\mu$ such that, for all $p$, "
        r"the excess risk of $z$ is at least #1$\max_i p_i - \mu \cdot p$. Decode $z$ as a class $k$ with the "
        r"largest $\mu_k$. Its excess risk is then at least #2."
    )
    return [*blocks, say(decoder, times, bound.text)]


@narrator("exposed_at_half", idea="It depends on whether a supporting line touches the Bayes risk at one half alone.")
def _exposed(page: Telling, step: Checked) -> list[Block]:
    loss, name = step.goal.loss, page.letter("GHF")
    slope, gaps = tangent_at_half(loss, risk_term(loss, step.certificate["risk"])[0])
    beside = [Named(rf"{name}(1/2 {side} \varepsilon)", x) for side, x in zip("-+", gaps)]
    line = say(
        rf"#1 $\BayesRisk$, as a function of $\eta = p_1$, has a supporting line of slope #2 at $1/2$. Let ${name}$ "
        r"be the height of that line above $\BayesRisk$.",
        by_bayes_risk(step),
        shown(slope, loss.ctx),
    )
    behaviour = on_both_sides(beside, loss.ctx)
    if step.goal.truth == 1:
        return [
            line,
            say(r"Since #1, the line touches $\BayesRisk$ at $1/2$ alone.", behaviour),
            say(_ABOVE_LINE),
        ]
    close = (
        r"Then #1, so $\BayesRisk$ is affine on that side. Loss vectors that are optimal just on the other side must "
        "be decoded as the class that is more probable there, yet they come arbitrarily near to being optimal on the "
        "affine piece."
    )
    return [line, say(close, behaviour)]


@narrator("calibrated_margin", idea="With two classes it follows from classification calibration.")
def _margin(page: Telling, step: Checked) -> list[Block]:
    touches = text(r"a supporting line touches the Bayes risk $\BayesRisk$ at $p_1 = 1/2$ alone")
    return [*recalled(page, step.premises[-1], touches), say(_ABOVE_LINE)]


@narrator("flat_across_classes", idea="The Bayes risk is affine between points with different most probable classes.")
def _flat(page: Telling, step: Checked) -> list[Block]:
    loss = step.goal.loss
    p, q = (chosen_point(step.goal, name, step.certificate.get(name, ())) for name in "pq")
    at_p, at_q, middle = chord_heights(loss, risk_term(loss, step.certificate["risk"])[0], p, q)[0]
    sides = [
        Named(r"\BayesRisk\left(\tfrac{1}{2} (p + q)\right)", middle),
        Named(r"\tfrac{1}{2} \left(\BayesRisk(p) + \BayesRisk(q)\right)", (at_p + at_q) / 2),
    ]
    return [
        say("Take #1 and #2. #3", point("p", p, loss.ctx), point("q", q, loss.ctx), by_bayes_risk(step)),
        values(loss.ctx, sides),
        say(
            "so a loss vector that is nearly optimal at the midpoint is nearly optimal at both $p$ and $q$. These have "
            "different most probable classes, so any decoder is wrong for one of them."
        ),
    ]
