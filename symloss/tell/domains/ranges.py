"""A loss that sees its scores through a map, and risks that are least at an extreme."""

from __future__ import annotations

import sympy as sp

from symloss.algebra import terms as tm
from symloss.algebra.terms import EACH, Entry, K, P, T, V, Y
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Shows
from symloss.kernel.losses.predictions import Optimal, predictions
from symloss.kernel.losses.rules.domains.ranges import in_a_box, range_of
from symloss.kernel.losses.rules.vector.domains import unlisted
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.vectors import after
from symloss.record.prose import Block
from symloss.tell.core.signs import established, side_conditions
from symloss.tell.page.curves import far_out, point
from symloss.tell.page.names import Function, Named, accented
from symloss.tell.page.phrases import on_its_own, say, text
from symloss.tell.page.relations import NEAR_ZERO, inline
from symloss.tell.page.telling import Telling, narrator
from symloss.tell.vector.calibration import reduced_to_report
from symloss.tell.vector.notation import given, spelt
from symloss.tell.vector.optimal import probabilities
from symloss.tell.vector.structure import Factoring, verdict

_SQUASHED = sp.Symbol("w")


@narrator(
    "misranking_through_report", idea="The scores rank the classes as a report does, whose loss is not calibrated."
)
def _through_report(page: Telling, step: Checked) -> list[Block]:
    found = Factoring.of(step)
    reduction = reduced_to_report(page, step, found, "not calibrated")
    return [*reduction, *found.of_base(on_its_own(page.tell(step.premises[-1])))]


@narrator("squashed_scores", idea="The loss sees the scores through an increasing map onto the inside of a box.")
def _squashed(page: Telling, step: Checked) -> list[Block]:
    loss, curve = step.goal.loss, step.certificate["curve"]
    base, g = in_a_box(loss, curve, step.certificate["formula"]), Function(page.letter("gGF"), T, curve)
    formula = spelt(r"\bar{\ell}_@(w)", after(base.vector(base.partial), V, base.whole(_SQUASHED)), loss.ctx)
    blocks: list[Block] = [
        say(rf"We have $\ell_y(v) = \bar{{\ell}}_y(w)$ with #1, at the scores $w_k = {g.head}(v_k)$.", formula),
        say("Here #1 increases from $#2$ to $#3$.", inline(loss.ctx, g.named, "==", curve), *range_of(curve, loss)),
        *side_conditions(page, step.premises[:-1]),
    ]
    if isinstance(step.goal, Optimal):
        blocks.append(say("So it is enough that $w$ is optimal among all scores between these bounds."))
    else:
        blocks.append(
            say(
                "Every point of the closed box between these bounds is a limit of such $w$ that rank the classes as it "
                r"does. As $\bar{\ell}$ is continuous, we may take that loss on the box instead."
            )
        )
    return [*blocks, *accented(on_its_own(page.tell(step.premises[-1], page.subject)), "bar", "w")]


@narrator("probability_out_of_range", idea="The inverse link misses some probabilities.")
def _out_of_range(page: Telling, step: Checked) -> list[Block]:
    space, p, y = predictions(step.goal.loss), given(step, "p"), given(step, "y")
    share = tm.entry(step.certificate["inverse"], y)
    bound = inline(space.ctx, Named(f"p_{{{y}}}", share), ">", tm.entry(p, y), by=step.premises[:-1])
    return [
        *probabilities(page, step.premises[-1]),
        say("Whatever $v$, these probabilities have #1.", bound, fresh=True),
        *side_conditions(page, step.premises[:-1]),
        say(
            "So #1 is not among them. Either no prediction is optimal for it, or one is optimal for two probabilities.",
            point("p", p, space.loss.ctx),
        ),
    ]


@narrator("larger_score_costs_more", idea="Giving the largest score to a least likely class never raises the risk.")
def _costs_more(page: Telling, step: Checked) -> list[Block]:
    space, gap = unlisted(predictions(step.goal.loss)), step.premises[-1]
    difference = Named(r"\ell_k(v) - \ell_y(v)", space.partial(K) - space.partial(Y))
    if isinstance(step.goal, Shows):
        choice = text(
            f"Take #1, whose class $y = {given(step, 'y')}$ is least likely.",
            point("p", given(step, "p"), step.goal.loss.ctx),
        )
    else:
        choice = text("Take any $p$ that is not uniform, and a least likely class $y$.")
    return [
        *established(
            page, text(r"Renaming the classes changes nothing, and where $v_k \ge v_y$ we have "), gap, difference
        ),
        say(
            r"#1 Exchanging $v_y$ with a largest score $v_k$ changes the risk by $(p_y - p_k)\, \left(\ell_k(v) - "
            r"\ell_y(v)\right) \le 0$. So the predictions that rank $y$ first come as low as any.",
            choice,
        ),
    ]


@narrator("unbounded_for_wrong_sign", idea="The risk is unbounded below among scores of the wrong sign.")
def _wrong_sign(page: Telling, step: Checked) -> list[Block]:
    eta, ctx = step.certificate["eta"], step.goal.loss.ctx
    risk = tm.plug(Space(step.goal.loss).risk, {P: (eta, 1 - eta)})
    likelier, end = (1, r"-\infty") if 2 * eta > 1 else (2, r"\infty")
    return [
        say(f"Take #1, so that class {likelier} is the more probable.", point("p", (eta, 1 - eta), ctx)),
        say(
            rf"The risk #1 tends to $-\infty$ as $v \to {end}$, where the score favours the other class.",
            inline(ctx, Named("L(p, v)", risk), "==", risk),
        ),
    ]


@narrator("rarest_class_pays_all", idea="The losses have a constant sum, and it is best to put it on the rarest class.")
def _rarest(page: Telling, step: Checked) -> list[Block]:
    loss, v, total = step.goal.loss, step.certificate["v"], step.certificate["total"]
    letter, way = ("v", far_out(v)) if loss.definition.is_score_loss else ("q", NEAR_ZERO)
    floor = total * tm.ClassMin.of(EACH, Entry(P, EACH))
    return [
        say("The partial losses are not negative, and their sum is $#1$. So no risk is below $#2$.", total, floor),
        *side_conditions(page, step.premises),
        say(
            rf"Take #1. As {way.limit}, $\ell_1({letter})$ tends to $#2$, and so the other partial losses tend to $0$. "
            "The loss treats the classes alike, so a least likely class may take the place of class 1, and the risk "
            "then tends to that bound.",
            point(letter, v, loss.ctx, way),
            total,
        ),
    ]


@narrator("rises_along_rays", idea="Interval arithmetic shows that no report does better.")
def _rays(page: Telling, step: Checked) -> list[Block]:
    return [
        say(
            "The segments from $q$ to the vertices and to the midpoints of the edges cut the simplex into six "
            "triangles, and the risk is smooth inside each. Interval arithmetic on finitely many pieces of them shows "
            "that, at every report, the risk is at least $L(p, q)$ or does not fall along the ray from $q$."
        )
    ]


@narrator("same_risk")
def _same_risk(page: Telling, step: Checked) -> list[Block]:
    return [*page.tell(step.premises[0]), *side_conditions(page, step.premises[1:])]


@narrator("towards_the_linked_truth")
def _linked_truth(page: Telling, step: Checked) -> list[Block]:
    blocks = verdict(page, step.premises[-1])
    rises = "So its risk rises on both sides of $p$, and every minimising sequence of reports converges to $p$."
    if not step.goal.loss.definition.is_score_loss:
        return [*blocks, say(rises)]
    limit = inline(step.goal.loss.inside, Named("v", step.goal.link[0]), "==", step.goal.link[0])
    linked = say("The link is continuous and strictly monotone, so the scores converge to #1.", limit)
    return [say("Consider the loss on probabilities, before the link."), *blocks, say(rises), linked]


@narrator("converges_when_integrated")
def _integrated(page: Telling, step: Checked) -> list[Block]:
    return page.tell(step.premises[-1])


@narrator("assumed_of_every_class")
def _assumed(page: Telling, step: Checked) -> list[Block]:
    return [say("This is the condition of the statement.")]
