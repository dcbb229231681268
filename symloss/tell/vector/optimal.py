"""Why a prediction v is optimal for p. The page's `subject` says which p and v these are."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from symloss.algebra import terms as tm
from symloss.algebra.normal import normal
from symloss.algebra.terms import K, P, V
from symloss.kernel.core.goals import Concave, Rejected
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.predictions import predictions, space_of
from symloss.kernel.losses.rules.vector.separable import slopes_beside
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.vectors import after, mapped
from symloss.record.prose import Block, Text
from symloss.tell.core.signs import side_conditions
from symloss.tell.core.subjects import Subject
from symloss.tell.page.names import Named, accented
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import form_of, inline
from symloss.tell.page.telling import Telling, narrator, once
from symloss.tell.vector.notation import (
    by_class,
    confirmed,
    entries,
    identity,
    in_shares,
    is_printable,
    noun,
    slopes,
    spelt,
)
from symloss.tell.vector.structure import Curves, Factoring, penalty_stated, verdict
from symloss.tidy.printing import is_short, neat, tree
from symloss.tidy.vectors import balanced

_STATIONARY = "The conditional risk is convex, and so is least where it is stationary."


def _there(page: Telling) -> Text:
    return page.subject or ("There",)


def optimum(page: Telling, step: Checked, where: str = "", recall: str = "") -> list[Block]:
    """That the goal's v, a function of p, is optimal. `where` refers to it, if it has just been stated."""
    goal, space = step.goal, space_of(step.goal.loss)
    formula = spelt("v_@", goal.v, goal.ctx) if space.has_entry_per_class else entries(space, "v", goal.v, goal.ctx)
    claim = f"the {noun(space)} with #1 is optimal for $p$"

    def argument() -> list[Block]:
        lead = [] if where else [say(f"We show that {claim}.", formula)]
        return [*lead, *page.branch().tell(step, text(where or "At this $v$"))]

    return _once_for(step, argument, recall or f"By [=there], {claim}.", formula)


def probabilities(page: Telling, step: Checked, where: str = "") -> list[Block]:
    """That every v is optimal for the goal's p, a function of v."""
    goal, space = step.goal, predictions(step.goal.loss)
    if not page.is_new((goal.loss, "served")):
        return []

    def argument() -> list[Block]:
        lead = [] if where else [say("We show that $v$ is optimal for #1.", spelt("p_@", goal.p, goal.ctx))]
        return [*lead, *page.branch().tell(step, text(where or "For this $p$"))]

    return _once_for(step, argument, f"By [=there], every {noun(space)} is optimal for some interior $p$.")


def _once_for(step: Checked, argument: Callable[[], list[Block]], recall: str, *args: Text) -> list[Block]:
    """Two findings may hold the same point in different forms."""
    goal = step.goal
    points = [mapped(x, lambda entry: normal(entry, goal.ctx)) for x in (goal.p, goal.v)]
    return once((identity(goal.loss), goal.ctx, points), argument, recall, *args)


def _risk_slopes(step: Checked, space: Space) -> tuple[list[Block], Text]:
    """The partial derivatives of the risk, and the names in them."""
    if not space.has_entry_per_class:
        return [], slopes(space)
    ctx = space.ctx.inside(P)
    slope = confirmed(step, step.certificate["slope"], space.risk_gradient, ctx)
    if isinstance(slope, tuple) or space.are_reports or not is_printable(slope):
        return [], spelt(r"\partial_@ L(p, v)", slope, ctx, K)
    (named,) = by_class(r"\partial_@ L(p, v)", slope, K)
    names, (short,) = in_shares([tree(named.term)], ctx)
    return names, inline(ctx, named, "==", Named("#1", named.term, (short,)))


def _at_optimum(step: Checked, space: Space, condition: str) -> Text:
    """The common value of the derivatives at the goal's p and v, if it is short."""
    goal = step.goal
    with suppress(Rejected):
        at = space.at(tm.entry(step.certificate["slope"], tm.ONE if goal.ctx.explicit else K), goal.v, goal.p)
        level = balanced(normal(at, goal.ctx), goal.ctx) if space.has_fixed_sum else tm.ZERO
        if space.has_entry_per_class and is_short(level, 40) and K not in tm.symbols(level):
            return text(r"each $\partial_k L(p, v)$ equals #1", form_of(at, level, goal.ctx))
    return text(f"these derivatives {condition}" if space.has_entry_per_class else "that is so")


@narrator("stationary_prediction", idea=_STATIONARY)
def _stationary(page: Telling, step: Checked) -> list[Block]:
    goal, space = step.goal, space_of(step.goal.loss)
    names, rates = _risk_slopes(step, space)
    condition = "agree" if space.has_fixed_sum else "vanish"
    flat = text("the derivative #1 vanishes" if space.coordinates == (V,) else f"the derivatives #1 {condition}", rates)
    tied = f"As the entries of $v$ sum to ${int(space.are_reports)}$, it" if space.has_fixed_sum else "It"

    def argument() -> list[Block]:
        least = say(f"Hence the risk $L(p, v)$ is convex in $v$. {tied} is least where #1.", flat)
        return [*verdict(page.branch(), step.premises[-1]), least]

    recall = "As in the proof of [=there], $v$ is optimal for $p$ if #1."
    return [
        *names,
        *once((identity(goal.loss), "stationary"), argument, recall, flat),
        say("#1, #2.", _there(page), _at_optimum(step, space, condition)),
        *side_conditions(page, step.premises),
    ]


@narrator("truth_is_optimal", "only_the_truth")
def _truth(page: Telling, step: Checked) -> list[Block]:
    return verdict(page, step.premises[-1])


def is_only_at_the_truth(step: Checked) -> bool:
    """Whether a proof that v is optimal shows too that a prediction is optimal just when its report is p."""
    return step.rule == "through_report" and step.premises[-1].rule == "only_the_truth"


@narrator("through_report", idea="The loss is a probability loss at a report, which is to be the optimal one.")
def _through(page: Telling, step: Checked) -> list[Block]:
    goal, found, inner = step.goal, Factoring.of(step), step.premises[-1]
    image = confirmed(step, step.certificate["image"], after(found.report, V, goal.v), goal.ctx)
    s, q = found.letters[:2]
    if inner.rule in ("truth_is_optimal", "only_the_truth"):
        blocks = [*found.truth_is_best(page, inner.premises[-1]), say(f"#1 we have ${s} = p$.", _there(page))]
    else:
        blocks = found.stated(page)
        blocks.append(say(f"So $v$ is optimal if ${s}$ is an optimal report for ${found.head}$."))
        if goal.v != found.space.whole(V):
            blocks.append(say("#1 we have #2.", _there(page), spelt(f"{s}_@", image, goal.ctx)))
        there = f"At ${q} = {s}$"
        is_link = goal.p == found.space.whole(P)
        blocks += found.of_base(optimum(page, inner, there) if is_link else page.tell(inner, text(there)))
    return [*blocks, *side_conditions(page, step.premises)]


@narrator("without_penalty", idea="A penalty vanishes at a prediction that is optimal for the rest of the loss.")
def _penalty(page: Telling, step: Checked) -> list[Block]:
    enough = say(r"#1 the penalty vanishes, so it is enough that $v$ is optimal for $\bar{\ell}$.", _there(page))
    rest = accented(page.tell(step.premises[-1], page.subject), "bar")
    return [*penalty_stated(step), enough, *side_conditions(page, step.premises), *rest]


@narrator("least_term_by_term", idea="The risk is a sum of terms in one entry each.")
def _term_by_term(page: Telling, step: Checked) -> list[Block]:
    curves, ctx, level = Curves.of(step), step.goal.ctx, step.certificate["multiplier"]
    blocks = curves.stated(page)
    if curves.space.has_fixed_sum:
        multiplier = inline(ctx, Named(r"\mu", level), "==", neat(level, ctx))
        least = rf"#1, with #2, the function ${curves.term()} - \mu t$ is least at $t = v_k$ for every class $k$."
        total = r"Summing over $k$ shows that $v$ is optimal, since $\mu \sum_k v_k$ is constant."
        blocks += [say(least, _there(page), multiplier), *side_conditions(page, step.premises), say(total)]
    else:
        least = rf"The risk is the sum over $k$ of ${curves.term()}$ at $t = v_k$. #1 each of these terms is least."
        blocks += [say(least, _there(page)), *side_conditions(page, step.premises)]
    return blocks


@narrator("slopes_enclose_multiplier", idea="One number lies between the one-sided slopes of all terms of the risk.")
def _enclosed(page: Telling, step: Checked) -> list[Block]:
    goal, curves, ctx = step.goal, Curves.of(step), step.goal.ctx
    spans = []
    for k in goal.loss.classes:
        left, right = (form_of(x, neat(x, ctx), ctx) for x in slopes_beside(curves.a, curves.b, goal.p, goal.v, k, ctx))
        spans.append(left if left == right else text("from #1 to #2", left, right))

    def convexity() -> list[Block]:
        heads = {-f.term: f.head for name in curves.present for f in curves.functions(name)}
        parts = (x for x in step.premises if isinstance(x.goal, Concave))
        blocks = [block for x in parts for block in page.tell(x, Subject(heads[x.goal.expr], sign=-1))]
        return [*blocks, say(f"The risk is the sum over $k$ of the convex functions ${curves.term()}$ at $t = v_k$.")]

    why = "as its entries have a fixed sum" if curves.space.has_fixed_sum else "term by term"
    return [
        *curves.stated(page),
        *(convexity() if page.is_new((curves, "convex")) else ()),
        say("#1, the slopes of these terms are #2.", _there(page), joined(spans)),
        say(
            f"The number $#1$ is a slope of each, so $v$ is optimal, {why}.", neat(step.certificate["multiplier"], ctx)
        ),
    ]
