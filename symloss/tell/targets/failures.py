"""Why a loss is not calibrated for its target: a prediction of least risk leads to a wrong decision."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.terms import Vector
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.predictions import BestReport
from symloss.kernel.losses.rules.targets.failures import mistake_of
from symloss.kernel.losses.target import Decision, Target, excess, target_of
from symloss.kernel.losses.vectors import listed
from symloss.record.prose import Block, Text
from symloss.tell.core.signs import side_conditions
from symloss.tell.page.curves import point, prediction
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling, narrator, source
from symloss.tell.vector.notation import entries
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


def less_probable(step: Checked, target: Target, p: Vector, y: Expr, rival: Expr) -> Text:
    """`p_2 < p_1`, with each entry divided by that of the cost, if there is one."""
    name = "p_{K}/c_{K}" if target.centre else "p_{K}"
    lower, higher = (Named(name.replace("K", str(k)), target.weighed(p, k)) for k in (y, rival))
    return inline(target.space.loss.ctx, lower, "<", higher, by=step.premises)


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


def _mistake(step: Checked, target: Target, p: Vector, v: Vector, d: Decision, better: Decision) -> Text:
    """What is wrong with the prediction, as the rest of a sentence about it."""
    if not target.ranks_classes:
        return text("may be decoded to #1, although #2", decision(d), costs_more(step, target, p, d, better))
    why = less_probable(step, target, p, d, better)
    if target.centre:
        return text(f"lies in the cell $T_{{{d}}}(c)$, and $p$ does not, as #1", why)
    if sum(x == tm.entry(v, d) for x in listed(v)) > 1 or tm.entry(v, better) == tm.entry(v, d):
        return text(f"ties class ${d}$ for first place, although #1", why)
    return text(f"ranks class ${d}$ first, although #1", why)


@narrator("wrong_decision_optimal", idea="An optimal prediction leads to a decision that is not the best.")
def _wrong_decision(page: Telling, step: Checked) -> list[Block]:
    target, optimal = target_of(step.goal), step.premises[-1]
    p, v, d, better = mistake_of(step.goal, **step.certificate)
    name = "q" if isinstance(optimal.goal, BestReport) else "v"
    points = point("p", p, step.goal.loss.ctx), _scores(target, name, v)
    return [
        say(f"Take #1 and #2. We show that ${name}$ is optimal for $p$.", *points),
        *page.tell(optimal, text(f"At this $p$ and ${name}$")),
        say(f"Yet ${name}$ #1.", _mistake(step, target, p, v, d, better)),
        *side_conditions(page, step.premises),
    ]
