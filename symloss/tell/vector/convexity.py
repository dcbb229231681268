"""Why a loss on scores is convex."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.normal import normal
from symloss.algebra.raising import MIRRORED
from symloss.algebra.terms import EACH, Entry, K, M, V, Y
from symloss.kernel.core.goals import Concave, Rejected
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.predictions import Predictions, space_of
from symloss.record.prose import Block
from symloss.tell.core.inequalities import plainest
from symloss.tell.core.signs import established, side_conditions
from symloss.tell.core.subjects import Subject, concave_parts, subject_of
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling, narrator
from symloss.tell.vector.notation import S, report_named
from symloss.tidy.printing import is_short, tree


def convex_domain(page: Telling, premises: Sequence[Checked]) -> list[Block]:
    """That the domain is convex, if some of these steps show its curved conditions to be concave."""
    curved = [x for x in premises if isinstance(x.goal, Concave) and page.is_new(x.goal)]
    blocks = [block for x in curved for block in page.tell(x, Subject(sign=-1))]
    return [*blocks, say("So the domain is a convex set.")] if curved else []


@narrator("convex_in_scores", idea="Each partial loss is built from convex functions, or has a semidefinite Hessian.")
def _convex(page: Telling, step: Checked) -> list[Block]:
    space = space_of(step.goal.loss)
    parts = list(zip(space.loss.classes, concave_parts(step)[-len(space.loss.classes) :]))
    is_symmetric = isinstance(space, Predictions) and space.is_symmetric
    is_alike = len(parts) > 1 and (is_symmetric or len({tuple(x.rule for x in part) for _, part in parts}) == 1)
    blocks = convex_domain(page, step.premises[: -len(parts)])
    if not space.ctx.explicit and tm.LAST_SCORE in space.variables:
        blocks.append(say("In this proof only, $n$ is the number of scores, so that $v_n$ is the last."))
    for y, part in parts[:1] if is_alike else parts:
        blocks += page.tell(part, Subject(rf"\ell_{{{y}}}", sign=-1))
    if is_alike:
        blocks.append(say("The other partial losses are convex in the same way."))
    return [*blocks, *side_conditions(page, step.premises)]


@narrator("log_convex")
def _log_convex(page: Telling, step: Checked) -> list[Block]:
    goal, subject, exponents = step.goal, subject_of(page, step), concave_parts(step)
    kind = "convex" if exponents else "affine"
    what = "the logarithm of a sum" if isinstance(-goal.expr, sp.log) else "built by sums, products and powers"
    why = f"is {what} of exponentials of {kind} functions, and so is convex [@boyd2004, Section 3.5]."
    blocks = [*page.tell_all(exponents), *side_conditions(page, step.premises)]
    if subject.whole(goal.expr) == -goal.expr:
        return [*blocks, say(f"#1 {why}", subject.opening(goal))]
    rest = ", being this function" if subject.factor == 1 else ", being a non-negative multiple of it"
    if subject.rest != 0:
        rest += " plus an affine one"
    return [*blocks, say(f"The function $#1$ {why}", -goal.expr), subject.conclusion(goal, rest)]


def _in_softmax(sign: Checked, entry: Expr) -> list[Block]:
    """The entries of a Hessian off its diagonal, if they are rational functions of the softmax with a plain sign."""
    ctx, relation, share = sign.goal.ctx, MIRRORED[sign.goal.relation], sp.exp(Entry(V, EACH))
    softmax, lines = share / tm.total(share), []
    apart = ctx.assume((K - Y, "!="), (M - Y, "!="))
    cases = [Named("H_{km}", entry), Named("H_{ym}", tm.substitute(entry, {K: Y}))]
    for case in cases if Y in tm.symbols(entry) else cases[:1]:
        term = pieces.resolve(case.term, apart)
        in_shares = normal(tm.plug(term, {V: sp.log(Entry(S, EACH))}), apart.inside(S))
        if in_shares.has(sp.log) or not is_short(form := plainest(in_shares, relation, apart.inside(S)), 120):
            return []
        try:
            value = Named("#1", tm.plug(form, {S: softmax}), (tree(form),))
            lines.append(inline(apart, case, "==", value, relation, 0, by=[sign]))
        except Rejected:
            return []
    lead = r"For distinct $k$ and $m$ other than $y$, #1." if lines[1:] else r"For $k \ne m$, #1."
    return [report_named(softmax, ctx), say(lead, joined(lines))]


@narrator("laplacian_hessian")
def _laplacian(page: Telling, step: Checked) -> list[Block]:
    goal, subject, entry = step.goal, subject_of(page, step), step.premises[-1]
    blocks: list[Block] = [say("#1 has a Hessian $H$ whose rows sum to zero.", subject.opening(goal))]
    named = Named("H_{km}", -subject.factor * entry.goal.expr)
    if goal.ctx.explicit or subject.sign > 0:
        sign = "negative" if subject.sign < 0 else "positive"
        opposite = "positive" if subject.sign < 0 else "negative"
        blocks.append(say(f"Off the diagonal its entries are {sign if goal.strictness else f'not {opposite}'}."))
    else:
        blocks += _in_softmax(entry, named.term) or established(
            page, text(r"For $k \ne m$, "), entry, named, -1, subject.factor
        )
    shape = subject.shape(goal) + (" on vectors with a fixed sum" if goal.strictness else "")
    return [*blocks, say(rf"As $d^\top H d = -\sum_{{k < m}} H_{{km}} (d_k - d_m)^2$, the function is {shape}.")]


@narrator("exponentiated")
def _exponentiated(page: Telling, step: Checked) -> list[Block]:
    return established(page, "On taking exponentials, this is ", step.premises[-1])
