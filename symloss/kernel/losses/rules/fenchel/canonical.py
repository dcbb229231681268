"""A proper loss under its canonical link is part of a Fenchel-Young loss (Williamson, Vernet and Reid 2016)."""

from __future__ import annotations

from symloss.algebra import terms as tm
from symloss.algebra.normal import is_zero
from symloss.algebra.terms import ONE, ZERO
from symloss.kernel.core.goals import Goal, Sign, met, require
from symloss.kernel.losses.boundary import has_derivative
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.predictions import inner_loss
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import only
from symloss.record.families import Losses

_LINKED = Losses("a loss that is composed with a given link", lambda d: d.link is not None)


@theorem(Holds, proves="convex", about=_LINKED)
def part_of_conjugate(goal: Holds) -> list[Goal]:
    """Let a proper loss with the Bayes risk L have a link v_y = c(p) - l_y(p); a single score v stands for (v, 0). Then
    c(p) is the supremum F(v) of q.v + L(q) over q, so l_y = F(v) - v_y, and F is convex on all scores. So the loss is
    convex on each segment within the range of the link. That range need not be convex, but it is to be flat: the last
    score, or the sum of the scores, is zero."""
    loss, d, ctx = goal.loss, goal.loss.definition, goal.loss.inside
    base, goals, levels, scores = inner_loss(loss), list[Goal](), {}, {}
    require(base.is_continuous, "the loss may jump")
    for y in loss.classes:
        score, needs = (ZERO, []) if d.scalar_score and y == 2 else loss.read(d.link or (), y, ctx)
        only(score, tm.P, tm.Y)
        scores[y], levels[y] = score, score + base.partial(y)
        goals += met(needs)
    last = scores[loss.n] if ctx.explicit else tm.substitute(scores[tm.Y], {tm.Y: loss.n})
    require(is_zero(last, ctx) or is_zero(loss.total(scores.__getitem__), ctx), "the range of the link is not flat")
    first = levels[ONE] if ctx.explicit else tm.substitute(levels[tm.Y], {tm.Y: tm.K})
    goals += [Sign(level - first, "==", ctx) for level in levels.values()]
    return [*goals, *has_derivative(base), Holds(base, "proper")]
