"""How a proof deals with a given link or weight."""

from __future__ import annotations

from symloss.algebra import terms as tm
from symloss.algebra.terms import ETA, V
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.rules.binary.links import slopes_by_link
from symloss.record.prose import Block, Text
from symloss.tell.binary import wording as w
from symloss.tell.core.signs import side_conditions
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import say, text
from symloss.tell.page.relations import equations
from symloss.tell.page.telling import Telling, narrator, once
from symloss.tidy.binary import shown


def _trend(step: Checked) -> str:
    return "increasing" if step.certificate["direction"] > 0 else "decreasing"


@narrator("link_inverted")
def _inverted(page: Telling, step: Checked) -> list[Block]:
    inner, inverse = page.tell(step.premises[-1]), step.certificate["inverse"]
    if not inner:
        return []
    words = f"The given link is strictly {_trend(step)}, and by its inverse the score $v$ reports the probability $#1$."
    blocks = [say(words, inverse), *side_conditions(w.afresh(page), step.premises)]
    return [*once(blocks, lambda: blocks, "The score $v$ reports $#1$, as in [=there].", inverse), *inner]


@narrator("link_straightened")
def _straightened(page: Telling, step: Checked) -> list[Block]:
    zero: Text = ()
    if step.goal.key == "classification_calibrated":
        zero = text(" and vanishes at #1", w.choice(ETA, step.certificate["centre"], step.goal.loss.ctx))
    words = f"The given link is strictly {_trend(step)}#1, so we may relabel the scores: here #2."
    report = step.premises[-1].goal.loss.definition.inverse_link
    relabelled = say(words, zero, text("the reported probability is $#1$", report))
    blocks = [relabelled, *side_conditions(page, step.premises), *page.tell(step.premises[-1])]
    if step.goal.key == "link" and isinstance(step.goal, Equals):
        blocks.append(say(r"So the optimal score reports $\eta$, and is the one that the given link assigns to it."))
    return blocks


@narrator("convex_through_link", idea="The slopes of both partial losses grow with the score.")
def _convex_through_link(page: Telling, step: Checked) -> list[Block]:
    direction = step.certificate["direction"]
    curve, _, slopes = slopes_by_link(step.goal.loss, direction)
    ctx = curve.loss.ctx.between(ETA, 0, 1)
    names = [Named(rf"\ell_{y}'(v)", tm.substitute(x, {V: direction * ETA})) for y, x in enumerate(slopes, 1)]
    words = (
        r"Let $v$ be the score that the link gives to $\eta$. By the chain rule, a derivative in $v$ is that in $\eta$ "
        "divided by the slope of the link, so"
    )
    return [
        say(words),
        equations(ctx, [(name, shown(name.term, ctx)) for name in names]),
        say(rf"As $v$ is {_trend(step)} in $\eta$, neither decreases with $v$."),
        *side_conditions(page, step.premises),
    ]


@narrator("weight_integrated")
def _integrated(page: Telling, step: Checked) -> list[Block]:
    return page.tell(step.premises[-1])
