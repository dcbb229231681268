"""A risk that is minimised one score at a time, and the ranking that its clipped minimiser gives."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.terms import P, T, V
from symloss.kernel.core.proofs import Checked
from symloss.kernel.core.rules.concavity import is_affine
from symloss.kernel.losses.predictions import INFINITE, Converges, predictions
from symloss.kernel.losses.rules.domains.lagrangian import Constraint, Ends, as_optimal, lagrangian_term
from symloss.record.prose import Block, Text
from symloss.tell.core.signs import established, side_conditions
from symloss.tell.core.subjects import Subject
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import joined, on_its_own, say, text
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling, narrator, once
from symloss.tell.vector.notation import spelt
from symloss.tell.vector.optimal import optimum
from symloss.tidy.printing import neat

_MULTIPLIER = sp.Symbol("mu")


def _limits(ends: Ends) -> Text:
    """`at least -1 and at most 1`."""
    words = (text(f"at {bound} $#1$", end) for bound, end in zip(("least", "most"), ends) if end not in INFINITE)
    return joined(list(words))


def _terms(step: Checked, bound: Constraint) -> list[Block]:
    """The h_y, and how their sum compares with the risk."""
    space, claim, given = predictions(step.goal.loss), as_optimal(step.goal), step.certificate
    ctx, multiplier = claim.ctx, given.get("multiplier", tm.ZERO)
    price = _MULTIPLIER * bound.curve
    terms = space.vector(lambda k: lagrangian_term(given["a"], given["b"], price, space.whole(P), k))
    formula = spelt("h_@(t)", terms, space.loss.inside)
    if price == 0:
        return [say(r"The risk is $\sum_y h_y(v_y)$, with #1.", formula)]
    mu = inline(ctx, Named(r"\mu", multiplier), "==", neat(multiplier, ctx))
    total = bound.level - bound.slack(space, space.whole(V))
    if bound.relation == "==":
        relation = text("On the domain $#1$ is always $#2$, so the risk is", total, bound.level)
    else:
        relation = text("On the domain $#1$ is at most $#2$, so the risk is at least", total, bound.level)
    rest = r"$\sum_y h_y(v_y) - #2$"
    return [say("Put #1 and #2.", mu, formula), say(f"#1 {rest}.", relation, _MULTIPLIER * bound.level)]


@narrator("least_score_by_score", idea="The risk, with a multiple of any joint bound, is least one score at a time.")
def _score_by_score(page: Telling, step: Checked) -> list[Block]:
    space, claim, given = predictions(step.goal.loss), as_optimal(step.goal), step.certificate
    bound = Constraint(*given["constraint"]) if "constraint" in given else Constraint(tm.ZERO, tm.ZERO, "==")
    convex, blocks = step.premises[-len(space.loss.classes) :], _terms(step, bound)
    is_strict, limits = isinstance(step.goal, Converges), _limits(given["ends"])
    page.letters.add("h")
    head = "h"
    if bound.curve != 0 and is_affine(bound.curve, T):  # The rule then leaves it out of the convex term.
        head = page.letter("fFH")
        words = f"Let ${head}_y$ be $h_y$ without the term $#1$, which changes no curvature."
        blocks.append(say(words, _MULTIPLIER * bound.curve))
    subject = Subject(f"{head}_{{{space.loss.classes[0]}}}", sign=-1)
    recall = f"By the proof of [=there], ${subject.head}$ is {subject.shape(convex[0].goal)}."
    blocks += once(convex[0].goal, lambda: page.branch().tell(convex[0], subject), recall)
    if len(convex) > 1:
        blocks.append(say(f"So are the other ${head}_y$."))
    if any(end not in INFINITE for end in given["span"]):
        blocks.append(say("By continuity this extends to every allowed score."))
    if limits:
        points = spelt("u_@", given["stationary"], claim.ctx)
        blocks.append(say("The derivative of $h_y$ vanishes at #1.", points))
        blocks.append(say("Allowed scores are #1, and of these $h_y$ is least at the one nearest to $u_y$.", limits))
    elif is_strict:
        blocks.append(say("The derivative of $h_y$ vanishes at #1.", spelt("v_@", claim.v, claim.ctx)))
    else:
        blocks.append(say("#1 the derivative of each $h_y$ vanishes at $v_y$.", page.subject or ("There",)))
    tight = " and make that bound an equality" if bound.relation == ">=" else ""
    converge = " As the $h_y$ are strictly convex, every minimising sequence converges to them." if is_strict else ""
    blocks += side_conditions(page, step.premises[: -len(convex)])
    return [*blocks, say(f"These scores are allowed{tight}, so they are optimal.{converge}")]


def _value(g: Function, at: Expr, step: Checked) -> tuple[Named, str, Expr]:
    return g.at(at), "==", neat(g.at(at).term, step.goal.loss.inside)


def _against_end(g: Function, step: Checked, side: int, relation: str) -> Text:
    """g(1/n) beside the lower end, or g(1/2) beside the upper."""
    at, end = (
        (1 / step.goal.loss.n, step.certificate["ends"][0]) if side > 0 else (sp.S.Half, step.certificate["ends"][1])
    )
    signs = [x for x in step.premises if hasattr(x.goal, "relation")]
    return inline(step.goal.loss.inside, *_value(g, at, step), relation, end, by=signs)


@narrator("clipping_keeps_the_lead", idea="Nearly optimal scores are close to an increasing function of $p_y$.")
def _keeps_the_lead(page: Telling, step: Checked) -> list[Block]:
    *conditions, rising, converges = step.premises
    ends, g = step.certificate["ends"], Function(page.letter("gGF"), T, step.certificate["curve"])
    sides = [(side, relation) for side, relation, end in zip((1, -1), (">=", "<="), ends) if end not in INFINITE]
    fixed = "For a fixed $p$ we" if P in tm.symbols(g.term) else "We"
    formula = inline(rising.goal.ctx, g.named, "==", g.term)
    lead = text(f"{fixed} have ${'u' if sides else 'v'}_y = {g.head}(p_y)$ with #1, and ", formula)
    blocks = [*page.tell(converges), *on_its_own(established(page, lead, rising, g.derivative()))]
    if not sides:
        return [*blocks, say("So the limit ranks the classes as $p$ does.")]
    room = joined([_against_end(g, step, *side) for side in sides])
    return [
        *blocks,
        say("If $y$ is most probable and $k$ is not, then $p_y > 1/n$ and $p_k < 1/2$."),
        say("Since #1, clipping leaves $v_y > v_k$.", room),
        *side_conditions(page, conditions),
    ]


@narrator("clipping_makes_a_tie", idea="Two classes of different probability are clipped to the same score.")
def _makes_a_tie(page: Telling, step: Checked) -> list[Block]:
    side, g = int(step.certificate["side"]), Function(page.letter("gGF"), T, step.certificate["curve"])
    formula = inline(step.goal.loss.ctx.between(T, 0, 1), g.named, "==", g.term)
    if side > 0:
        tie = "So near the centre of the simplex all scores are the least that is allowed, and every class ranks first."
    else:
        tie = "So if $p_1$ and $p_2$ are near $1/2$, both classes get the largest allowed score, even if they differ."
    beyond = _against_end(g, step, side, "<" if side > 0 else ">")
    return [
        *optimum(page, step.premises[-1]),
        say(f"Before clipping, the score is ${g.head}(p_y)$ with #1, and #2.", formula, beyond, fresh=True),
        *side_conditions(page, step.premises[:-1]),
        say(tie),
    ]
