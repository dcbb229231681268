"""Piecewise-linear losses whose theory is the same for every number of classes: quantiles, leads and hinges."""

from __future__ import annotations

from symloss.algebra import terms as tm
from symloss.algebra.terms import Entry, N, Q, T, V, Y
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.polyhedra.reading import SCORE
from symloss.kernel.losses.rules.polyhedral.leads import lead_parts
from symloss.kernel.losses.rules.polyhedral.ordinal import Rounding
from symloss.kernel.losses.rules.polyhedral.separable import hinge_on_others
from symloss.record.prose import Block
from symloss.tell.bounds.multiclass import corners_of_linear_loss
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import say
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling, narrator
from symloss.tell.polyhedral.vectors import number


@narrator("kinks_at_the_classes", idea="The risk is linear between two classes.")
def _at_a_class(page: Telling, step: Checked) -> list[Block]:
    return [say(
        r"Each $\ell_y$ is linear on either side of $y$, and rises away from it. So the risk is linear between two "
        r"neighbouring classes, rises outside $[1, n]$, and is least when $v$ is a class $j$."
    )]  # fmt: skip


@narrator("rounded_quantile", idea="The optimal scores and the optimal decisions are both quantiles of $p$.")
def _quantile(page: Telling, step: Checked) -> list[Block]:
    rounding = Rounding.of(step.goal.loss)
    field, (up, down), (cost_up, cost_down) = rounding.field, rounding.loss, rounding.cost
    level, target_level = number(field, down / (up + down)), number(field, cost_down / (cost_up + cost_down))
    blocks: list[Block] = [say(
        r"Between the classes $j$ and $j + 1$ the risk is linear in $v$, and its slope has the sign of "
        r"$p_1 + \dots + p_j$ minus #1. So the optimal scores are the interval between the classes that are a quantile "
        "of $p$ at this level.", level,
    )]  # fmt: skip
    if not rounding.rounds:
        end, wrong = ("1", "a greater") if field.side(rounding.offset) <= 0 else ("n", "a smaller")
        return [*blocks, say(
            f"For $p$ near $e_{end}$, the score ${end}$ is optimal, and so is the decision ${end}$ alone. Yet scores "
            f"arbitrarily near ${end}$ are decoded to {wrong} one."
        )]  # fmt: skip
    blocks.append(say("In the same way the optimal decisions are the quantiles at the level #1.", target_level))
    if not rounding.is_calibrated:
        return [*blocks, say(
            "Let $p_1$ lie strictly between the two levels, with nearly all the rest on class $2$. Then one of the "
            "classes $1$ and $2$ is the optimal score and is decoded to itself, while only the other is an optimal "
            "decision."
        )]  # fmt: skip
    return [*blocks, say(
        "The scores that are decoded to $d$ form an interval whose closure holds no class but $d$. So if $d$ is no "
        "such quantile, that closure holds no optimal score, and the risk on it stays above the Bayes risk."
    )]  # fmt: skip


@narrator("lead_is_binary", idea="Only the leading class and its lead matter, so two classes decide.")
def _lead(page: Telling, step: Checked) -> list[Block]:
    f, name = tm.substitute(lead_parts(step.goal.loss)[0], {SCORE: T}), page.letter("fFG")
    blocks: list[Block] = [
        say(
            f"The loss is the convex, non-increasing function #1 of the lead of the true class. Among the scores in "
            f"which class $k$ leads by $m$, the risk is therefore least if all the others tie, where it is "
            f"$p_k {name}(m) + (1 - p_k) {name}(-m)$. This is the risk for two classes at $(p_k, 1 - p_k)$, and the "
            r"costs of choosing $k$ and of abstaining are those for two classes as well. So for $\max_k p_k \ge 1/2$ "
            "the loss decides well exactly if it does for two. For a smaller maximum, the lead $0$ is optimal by "
            "convexity, as it is at $(1/2, 1/2)$; calibration there makes abstaining optimal, and a lead beyond a "
            "positive threshold worse. So it is enough to treat $n = 2$.",
            inline(step.goal.loss.ctx, Named(f"{name}(t)", f), "==", f),
        )
    ]
    return [*blocks, *page.tell(step.premises[-1])]


@narrator("rounded_median", idea="The risk interpolates the expected cost, and rounding moves a score only so far.")
def _median(page: Telling, step: Checked) -> list[Block]:
    rounding = Rounding.of(step.goal.loss)
    a, b, c = map(rounding.field.term, (rounding.loss[0], rounding.cost[0], rounding.offset))
    return [say(
        r"The risk is convex, linear between neighbouring classes and least at a class. So the class $d$, taken as a "
        r"score, has the excess risk $#1$ if its regret as a decision is $\theta$. Towards the optimum the risk falls "
        "no faster than that, nor faster than $#2$, and a score that is decoded to $d$ gets at most $#3$ nearer. This "
        "gives the bound. Its first piece is attained by the $p$ on two neighbouring classes, and its end by a $p$ "
        "that is certain of the first or the last class.", a * tm.THETA / b, a, tm.Greatest(c, 1 - c),
    )]  # fmt: skip


@narrator("hinges_are_linear", idea="Only the scores on which no hinge is flat count, and there the loss is linear.")
def _hinges(page: Telling, step: Checked) -> list[Block]:
    a, b = hinge_on_others(step.goal.loss)
    j = tm.Index("j")
    lead = say(
        r"Let $q_j$ be the share of $#1$ in its sum over all classes, which is at least $#2$. Then $q$ ranks first "
        r"what $v$ does, and $\ell_y(v)$ is at least $#3$, with equality if each $v_j$ is $#4$. So we may take this "
        "linear loss on the simplex instead.",
        *(tm.Greatest(0, b + Entry(V, j)), b * N, a * b * N * (1 - Entry(Q, Y)), b * (N * Entry(Q, j) - 1)),
    )
    return [lead, corners_of_linear_loss(a * b * N, step.goal.loss)]
