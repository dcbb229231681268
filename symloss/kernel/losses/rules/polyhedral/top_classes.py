"""Hinges on the largest scores: their convexity, and their failures for the top-k error with any number of classes."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra.ranks import as_sums_of_largest, unnumbered
from symloss.kernel.core.goals import Goal, require
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.duality import Scores
from symloss.kernel.losses.polyhedra.programme import Blocks
from symloss.kernel.losses.polyhedra.reading import is_piecewise_linear, require_convex, terms_of, unlisted
from symloss.kernel.losses.rules.polyhedral.verdicts import block_table, block_vector, inner_point, witnessed
from symloss.kernel.losses.theorems import theorem


def summed_by_parts(loss: Loss) -> Expr:
    (term,), bounds = terms_of(unlisted(loss))
    require(not bounds and is_piecewise_linear(term), "the loss is not piecewise linear on all scores")
    return as_sums_of_largest(unnumbered(term))


@theorem(Holds, proves="convex")
def sums_of_largest(goal: Holds) -> list[Goal]:
    """The sum of the k largest of some convex terms is their greatest sum over k classes, and so convex. Hence so is a
    sum of the largest, the second largest and so on, with weights that do not increase and are not negative."""
    require_convex(summed_by_parts(goal.loss), 1, goal.loss.ctx)
    return []


@theorem(Holds, Shows, refutes="calibrated")
def wrong_top_optimal(goal: Holds | Shows, p: Scores, v: Scores, blocks: Blocks, rival: int) -> list[Goal]:
    """Let a convex piecewise-linear loss treat the classes alike, and let p and v be constant on blocks of classes. Let
    the last block hold all but the k most probable. The loss is not calibrated for the top-k error if v is as good as
    every vertex, and scores the last block at least as high as a `rival` block."""
    k = goal.loss.definition.target.top
    require(k and blocks and sp.Add(*blocks[:-1]) == k, "the first blocks are not the top k classes")
    table = block_table(goal, blocks)
    at, scores = inner_point(goal, table, "p", p), block_vector(goal, table, "v", v)
    require(0 <= rival < len(blocks) - 1, "the rival is not among the top classes")
    for x in at[:-1]:
        table.field.need(x - at[-1], ">", "the last classes are not the least probable")
    table.field.need(scores[-1] - scores[rival], ">=", "the scores keep the top classes apart")
    table.require_optimal(table.at(scores), at)
    if isinstance(goal, Shows):
        named, spread = set(witnessed(goal, table, "d")), witnessed(goal, table, "v")
        inside, outside = ([x for j, x in enumerate(spread, 1) if (j in named) == side] for side in (True, False))
        require(len(inside) == len(named) == k and max(named) > k, "the witness names no wrong set of k classes")
        table.field.need(min(inside) - max(outside), ">=", "the scores do not lead to the decision")
    return []
