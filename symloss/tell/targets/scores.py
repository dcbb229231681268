"""Optimal predictions, and the limits of minimising sequences, of a loss with any number of scores."""

from __future__ import annotations

from symloss.algebra import terms as tm
from symloss.algebra.terms import K, V
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.predictions import Optima, space_of
from symloss.kernel.losses.rules.targets.scores import curvatures
from symloss.kernel.losses.rules.targets.signs import is_centred, mass
from symloss.record.prose import Block
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import joined, say
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling, narrator
from symloss.tell.vector.composite import claim
from symloss.tell.vector.notation import entries, subscript
from symloss.tell.vector.optimal import optimum
from symloss.tell.vector.structure import Factoring, verdict
from symloss.tidy.printing import neat


def weighted_risk(page: Telling, step: Checked) -> list[Block]:
    """The conditional risk as a weighted sum of one function of the shares."""
    space, ctx = space_of(step.goal.loss), step.goal.loss.inside
    g = Function("g", tm.T, step.certificate["curve"])
    scores = [x for x, _ in space.scores(K)]
    masses = (Named("u" + subscript(space, x), mass(space, step.certificate["weights"], x)) for x in scores)
    shares = "report" if space.are_reports else "score vector" if is_centred(space) else "softmax of the scores"
    blocks: list[Block] = [
        say(
            rf"Let $s$ be the {shares}. Up to a term free of $s$, the conditional risk is $\sum_k u_k\, g(s_k)$, where "
            "#1, and #2.",
            inline(ctx, g.named, "==", g.term),
            joined([inline(ctx, x, "==", neat(x.term, ctx)) for x in masses]),
        )
    ]
    return blocks if page.is_new((space.loss, "weighted")) else []


@narrator("equal_marginal_gains", idea="The risk is a weighted sum of one convex function of the shares.")
def _equal_gains(page: Telling, step: Checked) -> list[Block]:
    level = neat(step.certificate["level"], step.goal.ctx)
    return [
        *weighted_risk(page, step),
        say(
            r"As $g$ is convex and the $s_k$ have a fixed sum, it is least where all $u_k\, g'(s_k)$ agree. "
            "#1 each equals $#2$.",
            page.subject or "There",
            level,
        ),
    ]


@narrator("instance_of_link")
def _instance(page: Telling, step: Checked) -> list[Block]:
    return page.tell(step.premises[-1])


@narrator("curved_in_each_score")
def _curved(page: Telling, step: Checked) -> list[Block]:
    space, parts = space_of(step.goal.loss), []
    for (score, _), (x, ctx) in zip(space.scores(K), curvatures(space, step.goal.link)):
        second = Named(rf"\partial{subscript(space, score) or '_v'}^2 L(p, v)", x)
        parts.append(inline(ctx, second, "==", neat(x, ctx), ">", 0, by=step.premises))
    apart = "" if space.coordinates == (V,) else "The risk is a sum of functions of one score each. "
    unique = say(f"{apart}At this $v$ we have #1, so every minimising sequence converges to it.", joined(parts))
    return [*optimum(page, step.premises[-1]), unique]


@narrator("only_minimum_of_convex_risk")
def _only_minimum(page: Telling, step: Checked) -> list[Block]:
    convex, single = (next(x for x in step.premises if isinstance(x.goal, kind)) for kind in (Holds, Optima))
    return [
        *optimum(page, step.premises[-1]),
        *claim(page, single),
        *verdict(page, convex),
        say("So every minimising sequence converges to this prediction#1.", _up_to_shifts(step)),
    ]


def _up_to_shifts(step: Checked) -> str:
    return ", up to shifts" if space_of(step.goal.loss).ignores_shifts else ""


@narrator("towards_the_truth")
def _truth(page: Telling, step: Checked) -> list[Block]:
    rising = "So its risk rises along every ray from $p$, and every minimising sequence of reports converges to $p$."
    return [*verdict(page, step.premises[-1]), say(rising)]


@narrator("converges_through_report")
def _through_report(page: Telling, step: Checked) -> list[Block]:
    found, space = Factoring.of(step), space_of(step.goal.loss)
    limit = entries(space, "v", step.goal.link, step.goal.loss.inside)
    return [
        *found.stated(page),
        *found.of_base(page.tell(step.premises[-1])),
        say(f"The scores are continuous in ${found.s}$#1, and so tend to #2.", _up_to_shifts(step), limit),
    ]


@narrator("only_minimum_of_curve")
def _of_curve(page: Telling, step: Checked) -> list[Block]:
    link = entries(space_of(step.goal.loss), "v", step.goal.link, step.goal.loss.inside)
    return [say("By the proof of [=link], every minimising sequence of scores converges to #1.", link)]
