"""Why optimal predictions exist, are unique and determine p, or do not."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.limits import SMALL
from symloss.algebra.terms import D, Entry, K, V, Vector, Y
from symloss.kernel.core.goals import Sign
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Shows
from symloss.kernel.losses.predictions import Optimal, Predictions, predictions
from symloss.kernel.losses.rules.vector.composite import rivals_of
from symloss.kernel.losses.witnesses import witnessed_vector
from symloss.record.prose import Block, Text
from symloss.tell.core.signs import established, side_conditions
from symloss.tell.core.subjects import Subject
from symloss.tell.page.curves import far_out, on_curve, point
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import joined, on_its_own, say, text
from symloss.tell.page.relations import inline, values
from symloss.tell.page.telling import Telling, narrator, once
from symloss.tell.probability.counterexamples import eventually
from symloss.tell.vector.notation import by_class, given, is_printable, noun, spelt, up_to_a_shift
from symloss.tell.vector.optimal import optimum, probabilities
from symloss.tell.vector.structure import Curves, Factoring, verdict
from symloss.tidy.printing import is_short, tree
from symloss.tidy.vectors import balanced

_CLAIMS = {
    "attained": "every interior $p$ has an optimal {noun}",
    "single": "no interior $p$ has more than one optimal {noun}{shift}",
    "identified": "no {noun} is optimal for two different $p$",
    "served": "every {noun} is optimal for some interior $p$",
}


def claim(page: Telling, step: Checked) -> list[Block]:
    """The argument for a claim on optima, once on a page."""
    space = predictions(step.goal.loss)
    words = _CLAIMS[step.goal.claim].format(noun=noun(space), shift=up_to_a_shift(space))
    if not page.is_new(step.goal):
        return []
    if step.rule in ("attained_at_link", "served_by_inverse"):
        return page.tell(step)
    return once(step.goal, lambda: on_its_own(page.branch().tell(step)), f"By the proof of [=there], {words}.")


@narrator("scores_match_probabilities", idea="The optimal score vectors match the probabilities one to one.")
def _composite(page: Telling, step: Checked) -> list[Block]:
    if any(x.rule != "optima_through_report" for x in step.premises):
        return [block for x in step.premises for block in claim(page, x)]
    single = step.premises[-1]
    found, inner = Factoring.of(single), [x.premises[-1] for x in step.premises]
    if all(x.rule == "strictly_proper_optima" for x in inner):
        matched = say("So $v$ is optimal for $p$ if and only if $s = p$.")
        onto = found.onto(page, single.certificate["section"])
        return [*found.truth_is_best(page, inner[0].premises[-1]), *onto, matched, *_one_to_one(page, single)]
    blocks = found.stated(page)
    enough = say(f"So it is enough that the optimal reports of ${found.head}$ match the probabilities one to one.")
    told = [found.of_base(claim(page, x)) for x in inner]
    return [*blocks, *_one_to_one(page, single), enough, *(block for part in told for block in part)]


def _one_to_one(page: Telling, step: Checked) -> list[Block]:
    found = Factoring.of(step)
    blocks = found.onto(page, step.certificate["section"])
    if step.goal.claim == "single":
        blocks.append(say(f"That formula at $p = {found.s}$ gives $v$ back{up_to_a_shift(found.space)}."))
    return blocks


@narrator("optima_through_report")
def _through(page: Telling, step: Checked) -> list[Block]:
    found = Factoring.of(step)
    enough = say(f"So we may argue for ${found.head}$.")
    return [*found.stated(page), *_one_to_one(page, step), enough, *found.of_base(claim(page, step.premises[-1]))]


@narrator("strictly_proper_optima")
def _strictly_proper(page: Telling, step: Checked) -> list[Block]:
    return verdict(page, step.premises[-1])


@narrator("attained_at_link")
def _attained(page: Telling, step: Checked) -> list[Block]:
    recall = f"By [=there], every interior $p$ has an optimal {noun(predictions(step.goal.loss))}."
    return optimum(page, step.premises[-1], recall=recall)


@narrator("served_by_inverse")
def _served(page: Telling, step: Checked) -> list[Block]:
    return probabilities(page, step.premises[-1])


def _floor(page: Telling, step: Checked) -> list[Block]:
    """That the partial losses are bounded below."""
    space, floor = predictions(step.goal.loss), step.certificate["floor"]
    y = space.loss.classes[0]
    bound = next(x for x in step.premises if x.goal == Sign(space.partial(y) - floor, ">=", space.ctx))
    if floor == 0:
        excess = Named(rf"\ell_{{{y}}}(v)", bound.goal.expr)
    else:
        excess = Named(rf"\ell_{{{y}}}(v) - (#1)", bound.goal.expr, (tree(floor),))
    blocks = established(page, "The loss is bounded below, as ", bound, excess)
    if space.ctx.explicit:
        blocks.append(say("The other classes are bounded in the same way."))
    return [*blocks, *side_conditions(page, [x for x in step.premises if x is not bound])]


@narrator("symmetric_recession")
def _recession(page: Telling, step: Checked) -> list[Block]:
    space = predictions(step.goal.loss)
    if space.has_fixed_sum:
        centred = "Its directions sum to zero, so"
    elif space.ignores_shifts:
        centred = "Up to a shift, which changes nothing,"
    else:
        centred = r"As $\ell_y(t, \dots, t) \to \infty$ for $t \to \pm\infty$, its directions sum to zero, so"
    return [
        *verdict(page, step.premises[-1]),
        *_floor(page, step),
        say(
            "So for an interior $p$ the directions in which the risk does not grow are those in which no partial loss "
            f"grows. They form a convex cone, which by symmetry is closed under permutations. {centred} the negative "
            "of a direction is the sum of its other permutations. So the cone is a linear space, along which the risk "
            "is constant, and a convex function with this property attains its minimum."
        ),
    ]


@narrator("one_optimum_suffices")
def _one_optimum(page: Telling, step: Checked) -> list[Block]:
    *_, convex, served, single = step.premises
    return [
        *claim(page, served),
        *claim(page, single),
        *verdict(page, convex),
        *_floor(page, step),
        say(
            "Some interior $p$ has exactly one optimal score vector, so its risk grows along every ray, and so does "
            "one of the partial losses. Hence the risk of every interior $p$ does, and it attains its minimum."
        ),
    ]


@narrator("walls_of_terms")
def _walls(page: Telling, step: Checked) -> list[Block]:
    curves = Curves.of(step)
    return [*curves.stated(page), curves.walls()]


@narrator("strictly_convex_risk")
def _strictly_convex(page: Telling, step: Checked) -> list[Block]:
    space, risk = predictions(step.goal.loss), step.certificate["risk"]
    among = " among the scores that sum to zero" if space.ignores_shifts else ""
    equal = [x for x in step.premises[-2:-1] if isinstance(x.goal, Sign)]
    formula = inline(step.premises[-1].goal.ctx, Named("L(p, v)", space.risk), "==", risk, by=equal)
    head = page.letter("fFGH")
    return [
        say(f"To see that the optimum is unique{among}, regard #1 as a function ${head}$ of $v$.", formula),
        *page.tell(step.premises[-1], Subject(head, sign=-1)),
        say("Hence it has at most one minimiser."),
    ]


@narrator("strictly_convex_partial")
def _strict_partial(page: Telling, step: Checked) -> list[Block]:
    space = predictions(step.goal.loss)
    return [
        *verdict(page, step.premises[-2]),
        *page.tell(step.premises[-1], Subject(rf"\ell_{{{space.loss.classes[0]}}}", sign=-1)),
        say(f"So an interior $p$ has a strictly convex risk, with at most one minimiser{up_to_a_shift(space)}."),
    ]


@narrator("link_undoes")
def _undoes(page: Telling, step: Checked) -> list[Block]:
    space, served = predictions(step.goal.loss), next(x for x in step.premises if isinstance(x.goal, Optimal))
    link = spelt("v_@", step.certificate["link"], space.loss.inside)
    solved = f"As each $v$ is optimal for just one $p$, an optimum solves #1. This forces #2{up_to_a_shift(space)}."
    return [
        *probabilities(page, served),
        *claim(page, step.premises[-1]),
        say(solved, spelt("p_@", step.certificate["inverse"], space.ctx), link),
    ]


@narrator("diagonal_slopes")
def _diagonal(page: Telling, step: Checked) -> list[Block]:
    space, diagonal, column = predictions(step.goal.loss), step.certificate["diagonal"], step.certificate["column"]
    scaled = space.vector(lambda k: balanced(tm.entry(diagonal, k) / tm.entry(column, k), space.ctx) * Entry(D, k))
    numbers = joined([text("$#1$", x.term) for x in by_class("", scaled, K)])
    if not is_printable(scaled):
        numbers = text("certain positive multiples of the $d_k$")
    equal = "are equal" if space.ctx.explicit or not is_printable(scaled) else "is the same for all $k$"
    signs = (
        "As the $d_k$ sum to zero," if scaled == space.whole(D) else "So the $d_k$ have one sign. As they sum to zero,"
    )
    return [
        say(
            "Let $d$ be such that $v$ is optimal for both $p$ and $p + d$. "
            f"Subtracting the two stationarity conditions shows that #1 {equal}.",
            numbers,
        ),
        *side_conditions(page, step.premises),
        say(f"{signs} $d = 0$: no $v$ is optimal for two different $p$."),
    ]


@narrator("markov_slopes")
def _markov(page: Telling, step: Checked) -> list[Block]:
    space, rate = predictions(step.goal.loss), step.premises[-1]

    def argument() -> list[Block]:
        blocks: list[Block] = [say(r"For $k \ne y$, the slope $\partial_k \ell_y(v)$ is positive.")]
        if not space.ctx.explicit and is_short(rate.goal.expr, 160):
            blocks = established(
                page, text(r"For $k \ne y$, "), rate, Named(r"\partial_k \ell_y(v)", space.slope(Y, K))
            )
        chain = (
            r"As $\sum_k \partial_k \ell_y(v) = 0$, these slopes are the rates of an irreducible Markov chain. The "
            "$p$ for which $v$ is stationary are its invariant distributions: there is just one, and it is interior."
        )
        return [*blocks, say(chain)]

    recall = "By the proof of [=there], each $v$ is stationary for just one $p$, which is interior."
    blocks = once((step.goal.loss, "Markov chain"), argument, recall)
    if step.goal.claim == "served":
        return [*blocks, *verdict(page, step.premises[0]), say("So $v$ is optimal for this $p$.")]
    return [*blocks, say("An optimal $v$ is stationary, so it is optimal for no other $p$.")]


def loss_at(space: Predictions, y: Expr, v: Vector) -> Expr:
    return tm.plug(space.partial(y), {V: v})


@narrator("dominated_scores", idea="Some score vector is no better than another, whatever the class.")
def _dominated(page: Telling, step: Checked) -> list[Block]:
    space = predictions(step.goal.loss)
    if isinstance(step.goal, Shows):
        return _dominated_at_witness(space, step.goal)
    ctx, (y, v, u) = space.loss.ctx, (given(step, name) for name in "yvu")
    gap = on_curve(rf"\ell_{{{y}}}(v) - \ell_{{{y}}}(u)", loss_at(space, y, v) - loss_at(space, y, u), ctx)
    way, others = far_out(v, u), [k for k in space.loss.classes if k != y]
    first, *rest = step.premises[-1 - len(others) :]
    blocks: list[Block] = [say("Take #1 and #2.", point("v", v, ctx, way), point("u", u, ctx, way))]
    blocks += eventually(page, ("Then ",), gap, first, ctx, way=way)
    for k, sign in zip(others, rest):
        difference = loss_at(space, k, v) - loss_at(space, k, u)
        other = on_curve(rf"\ell_{{{k}}}(v) - \ell_{{{k}}}(u)", difference, sign.goal.ctx)
        blocks += eventually(
            page, text(rf"For $y \ne {y}$, " if k == Y else "Also "), other, sign, sign.goal.ctx, way=way
        )
    small = "for large $t$, " if SMALL in tm.symbols(gap.term) else ""
    return [
        *blocks,
        say(f"Thus {small}$u$ is at least as good as $v$ for every $p$, so that $v$ is never the only optimum."),
    ]


def _dominated_at_witness(space: Predictions, goal: Shows) -> list[Block]:
    ctx, v, rivals = (
        space.loss.ctx,
        witnessed_vector(goal, "v"),
        [witnessed_vector(goal, name) for name in rivals_of(goal)],
    )
    names = ["u"] if len(rivals) == 1 else [f"u^{{({k})}}" for k in range(1, len(rivals) + 1)]
    mean = r"\ell_@(u)" if len(rivals) == 1 else rf"\tfrac{{1}}{{{len(rivals)}}} \sum_i \ell_@(u^{{(i)}})"
    means = space.vector(lambda y: sp.Add(*(loss_at(space, y, u) for u in rivals)) / len(rivals))
    pairs = zip(by_class(r"\ell_@(v)", space.vector(lambda y: loss_at(space, y, v))), by_class(mean, means))
    better = "$u$" if len(rivals) == 1 else "some $u^{(i)}$ with other losses"
    return [
        say("For #1,", joined([point("v", v, ctx), *(point(name, u, ctx) for name, u in zip(names, rivals))])),
        values(ctx, [x for pair in pairs for x in pair], "."),
        say(f"Thus for every $p$, {better} is at least as good as $v$, so that $v$ is never the only optimum."),
    ]


def _points(step: Checked, names: str, ctx: Context) -> Text:
    return joined([point(name, given(step, name), ctx) for name in names])


@narrator("two_optimal_scores", idea="Two score vectors that differ by more than a shift are optimal for the same $p$.")
def _twins(page: Telling, step: Checked) -> list[Block]:
    return [
        say("Take #1. We show that $v$ and $u$ are both optimal for $p$.", _points(step, "pvu", step.goal.loss.ctx)),
        *page.tell(step.premises[-2], text("At this $v$")),
        *page.tell(step.premises[-1], text("With $u$ in the place of $v$")),
        say("Yet $u$ is no shift of $v$."),
    ]


@narrator("one_score_two_probabilities", idea="One score vector is optimal for two different probabilities.")
def _shared(page: Telling, step: Checked) -> list[Block]:
    return [
        say("Take #1. We show that $v$ is optimal for both $p$ and $q$.", _points(step, "vpq", step.goal.loss.ctx)),
        *page.tell(step.premises[-2], text("For this $p$")),
        *page.tell(step.premises[-1], text("With $q$ in the place of $p$")),
    ]
