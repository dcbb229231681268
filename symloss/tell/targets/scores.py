"""Derivatives, convexity and optimal predictions of a loss with any number of scores."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.terms import K, P, V, Vector
from symloss.kernel.core.goals import Concave
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.predictions import Optima, Predictions, space_of
from symloss.kernel.losses.rules.targets.scores import chord_gap, curvatures
from symloss.kernel.losses.rules.targets.signs import is_centred, mass
from symloss.kernel.losses.space import Space
from symloss.record.prose import Block, Text
from symloss.tell.core.signs import side_conditions
from symloss.tell.core.subjects import Subject
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import chosen, inline, values
from symloss.tell.page.telling import Telling, narrator, once
from symloss.tell.vector.composite import claim
from symloss.tell.vector.notation import identity
from symloss.tell.vector.optimal import optimum
from symloss.tell.vector.structure import Factoring, verdict
from symloss.tidy.printing import is_short, neat
from symloss.tidy.vectors import in_running_totals


def subscript(space: Space, score: Expr) -> str:
    """LaTeX for the place of a score; nothing if there is only one."""
    if score == V:
        return ""
    if space.coordinates:
        return f"_{{{space.coordinates.index(score) + 1}}}"
    return "_{n + 1}" if score == tm.LAST_SCORE else f"_{score.args[1]}"


def entries(space: Space, name: str, vector: Vector, ctx: Context) -> Text:
    """`v_k = log p_k and v_{n+1} = log w`, which defines them."""
    parts = []
    for score, guard in space.scores(K):
        x = in_running_totals(neat(space.at(score, vector), ctx.when(guard)), K, ctx.when(guard))
        parts.append(inline(ctx.when(guard), Named(name + subscript(space, score), x), "==", x))
    return joined(parts)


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


def slopes(space: Space) -> Text:
    """The derivatives of the conditional risk."""
    parts = []
    for score, guard in space.scores(K):
        ctx = space.ctx.inside(P).when(guard)
        rate = Named(rf"\partial{subscript(space, score) or '_v'} L(p, v)", space.risk_derivative(score, ctx))
        form = in_running_totals(neat(rate.term, ctx), K, ctx)
        parts.append(inline(ctx, rate, "==", form) if is_short(form, 90) else rate.text)
    return joined(parts)


@narrator("stationary_scores", idea="The conditional risk is convex, and so is least where it is stationary.")
def _stationary(page: Telling, step: Checked) -> list[Block]:
    derivatives = slopes(space_of(step.goal.loss))
    return [
        *verdict(page, step.premises[-1]),
        say(
            "So a prediction is optimal if it gives #1 the value $0$. #2 that is so.",
            derivatives,
            page.subject or "There",
        ),
    ]


def optimal_link(page: Telling, step: Checked) -> list[Block]:
    """That the goal's v, a function of p, is optimal."""
    goal, space = step.goal, space_of(step.goal.loss)
    if isinstance(space, Predictions):
        return optimum(page, step)
    formula = entries(space, "v", goal.v, goal.ctx)

    def argument() -> list[Block]:
        return [say("Take #1.", formula), *page.branch().tell(step, text("At this $v$"))]

    return once((identity(goal.loss), goal.v), argument, "By [=there], the prediction with #1 is optimal.", formula)


@narrator("read_off_optimum", idea="Find the optimal prediction, and evaluate the risk there.")
def _read_off(page: Telling, step: Checked) -> list[Block]:
    last = step.premises[-1]
    blocks = page.tell(last) if hasattr(last.goal, "link") else optimal_link(page, last)
    if step.goal.key == "bayes_risk":
        blocks.append(say(r"Putting it into $L(p, v)$ gives the formula."))
    return blocks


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
    return [*optimal_link(page, step.premises[-1]), unique]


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
    space = space_of(step.goal.loss)
    return ", up to shifts" if isinstance(space, Predictions) and space.ignores_shifts else ""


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


@narrator("derivative_by_scores")
def _derivative(page: Telling, step: Checked) -> list[Block]:
    return []


@narrator("convex_in_all_scores", idea="Each partial loss is built from convex functions.")
def _convex(page: Telling, step: Checked) -> list[Block]:
    loss = step.goal.loss
    parts = list(zip(loss.classes, (x for x in step.premises if isinstance(x.goal, Concave))))
    blocks: list[Block] = []
    if not loss.ctx.explicit and tm.LAST_SCORE in space_of(loss).variables:
        blocks.append(say("In this proof only, $n$ is the number of scores, so that $v_n$ is the last."))
    is_alike = len(parts) > 1 and len({tuple(x.rule for x in part) for _, part in parts}) == 1
    for y, part in parts[:1] if is_alike else parts:
        blocks += page.tell(part, Subject(rf"\ell_{{{y}}}", sign=-1))
    if is_alike:
        blocks.append(say("The other partial losses are convex in the same way."))
    return [*blocks, *side_conditions(page, step.premises)]


@narrator("above_chord_of_scores", idea="A partial loss lies above one of its chords.")
def _chord(page: Telling, step: Checked) -> list[Block]:
    between, mean, _ = chord_gap(step.goal)
    sides = [Named(r"\ell_y\left(\tfrac{1}{2} (v + u)\right)", between)]
    sides.append(Named(r"\tfrac{1}{2} \left(\ell_y(v) + \ell_y(u)\right)", mean))
    return [
        say("Take #1. Then", joined(chosen(step.goal.witness))),
        values(step.goal.loss.ctx, sides),
        say(r"so $\ell_y$ lies above this chord."),
    ]
