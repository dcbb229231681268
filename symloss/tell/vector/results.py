"""What a loss on vectors elicits: the link, the inverse link, the proper loss behind it and the Bayes risk."""

from __future__ import annotations

from contextlib import suppress

import sympy as sp

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.terms import EACH, Entry, K, P, V, Vector, Y
from symloss.kernel.core.goals import Concave, Rejected, Sign
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.predictions import Converges, predictions, space_of
from symloss.kernel.losses.rules.vector.links import given_link
from symloss.kernel.losses.rules.vector.optimum import vertex_worth
from symloss.kernel.losses.vectors import after
from symloss.record.findings import Result
from symloss.record.prose import Block, Display
from symloss.syntax.tree import If
from symloss.tell.core.signs import side_conditions
from symloss.tell.core.subjects import Subject
from symloss.tell.page import results
from symloss.tell.page.names import Named, accented
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import Line, chain, equations, result_rows
from symloss.tell.page.telling import Telling, argued, narrator, once, source, statement_by
from symloss.tell.vector.notation import (
    S,
    by_class,
    confirmed,
    inside,
    is_printable,
    noun,
    spelt,
    stated_in_shares,
)
from symloss.tell.vector.optimal import is_only_at_the_truth, optimum, probabilities
from symloss.tell.vector.structure import Factoring, partial_losses, verdict
from symloss.tidy.printing import is_short, tree
from symloss.tidy.vectors import balanced

_INVERSE = r"\psi^{-1}_y(v)"
_WEIGHTS = sp.Symbol("u")


@statement_by("identity_link")
def _identity_stated(page: Telling, result: Result, step: Checked) -> list[Block]:
    why = text(" (#1)", source(step.premises[-1])) if source(step.premises[-1]) else ()
    if result.key == "link":
        return [say(r"As the loss is strictly proper#1, the only optimal report for $p$ is $\psi(p) = p$.", why)]
    return [say(r"As the loss is strictly proper#1, a report $v$ is optimal for $\psi^{-1}(v) = v$ alone.", why)]


@narrator("identity_link")
def _identity(page: Telling, step: Checked) -> list[Block]:
    return [] if source(step.premises[-1]) else page.tell(step.premises[-1])


@statement_by("optimal_link")
def _link_stated(page: Telling, result: Result, step: Checked) -> list[Block]:
    if not space_of(argued(step).goal.loss).has_entry_per_class:
        return results.stated(page, result, step)
    step = argued(step)
    space, optimal = predictions(step.goal.loss), step.premises[-1]
    formula = result_rows(step, r"\psi_y(p)")
    if is_only_at_the_truth(optimal):
        exactly = text(
            f"a {noun(space)}{inside(space)} is optimal for an interior $p$ if and only if $s = p$. One such is"
        )
        blocks = [*Factoring.of(optimal).named(page), *results.opening(result, exactly), formula]
    else:
        blocks = [*results.opening(result, text(f"an optimal {noun(space)} for an interior $p$ is")), formula]
    if space.ignores_shifts:
        blocks.append(say("Adding one number to all scores changes nothing."))
    return blocks


def _optimal(page: Telling, step: Checked, where: str = "") -> list[Block]:
    return page.tell(step) if isinstance(step.goal, Converges) else optimum(page, step, where)


@narrator("optimal_link")
def _link(page: Telling, step: Checked) -> list[Block]:
    return [*_optimal(page, step.premises[-1], r"At $v = \psi(p)$"), *side_conditions(page, step.premises)]


def _as_shares(p: Vector, ctx: Context) -> Display | None:
    """Probabilities with a long normaliser, as u_y over the sum of the u_i."""
    totals = () if isinstance(p, tuple) else (x.base for x in sp.Mul.make_args(p) if x.is_Pow and x.exp == -1)
    for total in (x for x in totals if isinstance(x, tm.ClassSum) and x.args[2] == 1 and not is_short(x, 30)):
        weights = total.at(EACH)[0]
        if weights / total == p:
            form = Entry(_WEIGHTS, Y) / tm.total(Entry(_WEIGHTS, EACH))
            ratio, weight = Named("#1", tm.plug(form, {_WEIGHTS: weights}), (tree(form),)), tm.entry(weights, Y)
            return equations(ctx, [(Named(_INVERSE, tm.entry(p, Y)), ratio), (Named("u_y", weight), weight)])
    return None


@statement_by("optimal_for", "inverse_through_report")
def _inverse_stated(page: Telling, result: Result, step: Checked) -> list[Block]:
    step = argued(step)
    space, optimal = predictions(step.goal.loss), step.premises[-1].goal
    which = "the" if result.where or result.domain else "every"
    subject = text(f"{which} {noun(space)} $v${inside(space)} is optimal for the probabilities")
    lead = results.opening(result, subject)
    if step.rule == "inverse_through_report":
        p, ctx = after(optimal.p, V, space.whole(S)), space.loss.ctx.inside(S)
        rows = equations(ctx, ((x, x.term) for x in by_class(r"\psi^{-1}_@(v)", p)))
        return [*Factoring.of(step).named(page), *lead, _as_shares(p, ctx) or rows]
    if shares := _as_shares(optimal.p, optimal.ctx):
        return [*lead, shares]
    return stated_in_shares(result, step, subject, _INVERSE)


@narrator("optimal_for")
def _inverse(page: Telling, step: Checked) -> list[Block]:
    told = probabilities(page, step.premises[-1], r"For $p = \psi^{-1}(v)$")
    return [*told, *side_conditions(page, step.premises)]


@narrator("inverse_through_report", idea="The loss is a probability loss at a report, which is optimal for this $p$.")
def _inverse_through(page: Telling, step: Checked) -> list[Block]:
    found, optimal = Factoring.of(step), step.premises[-1]
    if optimal.rule in ("truth_is_optimal", "only_the_truth"):
        blocks = [*found.truth_is_best(page, optimal.premises[-1]), say("Hence $v$ is optimal for $p = s$.")]
    else:
        blocks = [*found.stated(page), say(f"So $v$ is optimal if $s$ is an optimal report for ${found.head}$.")]
        blocks += found.of_base(probabilities(page, optimal, "For $q = s$ and the stated $p$"))
    return [*blocks, *side_conditions(page, step.premises)]


@statement_by("loss_at_link")
def _at_link_stated(page: Telling, result: Result, step: Checked) -> list[Block]:
    if result.key == "bayes_risk":
        return results.stated(page, result, step)
    lead = results.opening(result, text("the loss of an optimal score vector for $p$ is the proper loss"))
    return [*lead, result_rows(step, r"\lambda_y(p)")]


@narrator("loss_at_link", idea="Substitute an optimal prediction [@vernet2011, Proposition 5].")
def _at_link(page: Telling, step: Checked) -> list[Block]:
    if "proper_loss" not in step.certificate:
        return [*_optimal(page, step.premises[-1]), say("Putting it into $L(p, v)$ gives the formula.")]
    space, optimal = predictions(step.goal.loss), step.premises[-1]
    ctx, substituted = optimal.goal.ctx, after(space.vector(space.partial), V, optimal.goal.v)
    losses = confirmed(step, step.certificate["proper_loss"], substituted, ctx)
    values = spelt(r"\ell_@(v)", losses, ctx)

    def argument() -> list[Block]:
        blocks = optimum(page, optimal)
        if optimal.rule == "through_report":
            found = Factoring.of(optimal)
            image = optimal.certificate["image"]
            report = text(f"${found.s} = p$") if image == space.whole(P) else spelt(f"{found.s}_@", image, ctx)
            return [*blocks, *found.named(page), say("Substituting #1 gives #2.", report, values)]
        if is_printable(substituted, 120) and not isinstance(losses, tuple):
            (named,) = by_class(r"\ell_@(v)", losses)
            with suppress(Rejected):
                lines = (Line("==", tm.entry(substituted, Y)), Line("==", named.term))
                return [*blocks, say("Substituting it gives"), chain(ctx, named, *lines)]
        return [*blocks, say("Substituting it gives #1.", values)]

    recall = f"By [=there], an optimal {noun(space)} $v$ for $p$ has the losses #1."
    blocks = once((step.goal.loss, ctx, losses), argument, recall, values)
    if step.goal.key == "bayes_risk":
        mean = space.sum(space.vector(lambda y: Entry(P, y) * tm.entry(losses, y)))
        lines = (
            Line("==", Named(r"\sum_y p_y\, \ell_y(v)", mean)),
            *([Line("==", mean)] if is_short(mean, 80) else ()),
        )
        equalities = [x for x in step.premises[-2:-1] if isinstance(x.goal, Sign)]
        # Within a case on the parameters, only its branch of the formula is derived.
        formula = step.goal.formula
        stated = step.goal.loss.read(formula, Y, ctx)[0] if isinstance(formula, If) else None
        last = Line("==", formula if stated is None else pieces.resolve(stated, ctx))
        blocks += [
            say("So"),
            chain(ctx, Named(r"\BayesRisk(p)", mean), *lines, last, by=equalities),
        ]
    return [*blocks, *side_conditions(page, step.premises)]


@narrator("best_vertex", idea="A concave risk is least at a vertex.")
def _vertex(page: Telling, step: Checked) -> list[Block]:
    space, cost, gain = predictions(step.goal.loss), step.certificate["cost"], step.certificate["gain"]
    ctx, paid = space.loss.inside, space.sum(space.vector(lambda y: tm.entry(cost, y) * Entry(P, y)))
    risks = space.vector(lambda k: balanced(paid, ctx) - tm.entry(gain, k) * Entry(P, k))
    values = spelt("L(p, e_@)", risks, ctx, K)

    def argument() -> list[Block]:
        parts = zip(space.loss.classes, (x for x in step.premises if isinstance(x.goal, Concave)))
        concavity = [block for y, x in parts for block in page.branch().tell(x, Subject(rf"\ell_{{{y}}}"))]
        return [*concavity, say("So $L(p, v)$ is concave in $v$, and is least at a vertex $e_k$, where #1.", values)]

    worth = joined([text("$#1$", x.term) for x in by_class("", vertex_worth(space, gain)[0], K)])
    best = "of #1" if ctx.explicit else "#1"
    return [
        *once((step.goal.loss, "vertex"), argument, "By [=there], the risk is least at a vertex, and #1.", values),
        say(f"The best vertex is the one with the largest {best}.", worth),
    ]


@narrator("risk_through_report", idea="The loss is a probability loss at a report that takes every interior value.")
def _risk_through(page: Telling, step: Checked) -> list[Block]:
    found = Factoring.of(step)
    same = say(rf"As ${found.head}$ is continuous up to the boundary, it has the same Bayes risk as $\ell$.")
    told = found.of_base(page.tell(step.premises[-1]))
    return [*found.stated(page), *found.onto(page, step.certificate["section"]), same, *told]


@narrator("inverted_vector_link")
def _inverted(page: Telling, step: Checked) -> list[Block]:
    space = predictions(step.premises[-1].goal.loss)
    report = space.read(step.certificate["inverse"], space.ctx, V)[0]
    lead = say("The link is undone by #1, which gives the loss as a function of $v$.", spelt("p_@", report, space.ctx))
    return [lead, *page.tell(step.premises[-1])]


def of_probability_loss(page: Telling, step: Checked) -> list[Block]:
    """A verdict on the loss that was composed with the given link."""
    base = predictions(step.goal.loss)
    lead = say("Let #1 be the probability loss.", spelt(r"\tilde{\ell}_@(p)", partial_losses(base), base.loss.inside))
    return [lead, *accented(verdict(page, step), "tilde", "q")]


@narrator("one_to_one_link", "canonical_scores", idea="A strictly proper loss is composed with a one-to-one link.")
def _one_to_one(page: Telling, step: Checked) -> list[Block]:
    if step.rule == "canonical_scores":
        why = say("Its canonical link is the gradient of a strictly convex function, and so is one-to-one.")
    else:
        base = given_link(step.goal.loss)[0]
        inverse = spelt("p_@", base.read(step.certificate["inverse"], base.loss.ctx, V)[0], base.loss.ctx)
        why = say("The link is one-to-one, as substituting it for $v$ gives #1.", inverse)
    last = say("So the link's value at $p$ is the only optimal score vector for $p$, and is optimal for nothing else.")
    return [*of_probability_loss(page, step.premises[-1]), why, last]


_KEPT = {
    "link": "So the report $p$ is optimal for $p$, and with it the value of the link at $p$.",
    "partial_loss": r"So the value of the link at $p$ is optimal for $p$, and it has the losses $\tilde{\ell}_y(p)$.",
    "bayes_risk": r"So the value of the link at $p$ is optimal for $p$, and its risk is $p \cdot \tilde{\ell}(p)$.",
}


@narrator("proper_behind_link", idea="The probability loss is proper.")
def _behind_link(page: Telling, step: Checked) -> list[Block]:
    return [*of_probability_loss(page, step.premises[-1]), say(_KEPT[step.goal.key])]
