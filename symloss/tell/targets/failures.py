"""Why a loss is not calibrated for its target: a prediction of least risk leads to a wrong decision."""

from __future__ import annotations

from dataclasses import replace

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.terms import P, Vector
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Shows
from symloss.kernel.losses.rules.targets.failures import excess, witnessed_decision
from symloss.kernel.losses.target import Decision, Target, target_of
from symloss.record.prose import Block, Text
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling, narrator, source
from symloss.tell.targets.scores import entries
from symloss.tell.vector.notation import point
from symloss.tidy.printing import neat


def decision(d: Decision) -> Text:
    if isinstance(d, tuple):
        return text("the classes #1", joined([text("$#1$", k) for k in d]))
    return text("the decision $#1$", d)


def costs_more(step: Checked, target: Target, p: Vector, d: Decision, better: Decision) -> Text:
    """`the expected cost of the decision 1 exceeds that of the decision 2 by 1/3`."""
    ctx = target.space.loss.ctx
    gap = excess(target, p, d, better)[0]
    by = inline(ctx, neat(gap, ctx), ">", 0, by=step.premises)
    return text("the expected cost of #1 exceeds that of #2 by #3", decision(d), decision(better), by)


def prediction(name: str, v: Vector, ctx: Context) -> Text:
    """`v = (1, 0)`, whatever the number of listed scores."""
    if not isinstance(v, tuple):
        return point(name, v, ctx)
    if len(v) == 1:
        return inline(ctx, Named(name, v[0]), "==", neat(v[0], ctx))
    return point(name, v, replace(ctx, n=tm.ONE * len(v), simplex=ctx.simplex - {P}))


def _scores(target: Target, name: str, v: Vector) -> Text:
    space = target.space
    is_plain = isinstance(v, tuple) or space.loss.definition.score_per_class
    return prediction(name, v, space.loss.ctx) if is_plain else entries(space, name, v, space.loss.ctx)


@narrator("zero_one_target")
def _zero_one(page: Telling, step: Checked) -> list[Block]:
    (inner,) = step.premises
    if source(inner):
        return [say("The target is the 0-1 loss, so this is #1.", source(inner))]
    return page.tell(inner)


@narrator("wrong_decision_optimal", idea="An optimal prediction leads to a decision that is not the best.")
def _wrong_decision(page: Telling, step: Checked) -> list[Block]:
    target, ctx, given = target_of(step.goal), step.goal.loss.ctx, step.certificate
    if isinstance(step.goal, Shows):
        p, v, d = witnessed_decision(step.goal, target)
    else:
        p, v, d = given["p"], given["v"], given.get("d", tm.ONE)
    if given.get("u", ()) == ():
        decoded = text("This $v$ may be decoded to #1", decision(d))
    else:
        near = "The predictions strictly between $v$ and #1 lead to #2, and their risks tend to that of $v$"
        decoded = text(near, _scores(target, "u", given["u"]), decision(d))
    return [
        say("Take #1 and #2.", point("p", p, ctx), _scores(target, "v", v)),
        *page.tell(step.premises[-1], text("At this $p$ and $v$")),
        say("So $v$ is optimal. #1. Yet #2.", decoded, costs_more(step, target, p, d, given["better"])),
    ]
