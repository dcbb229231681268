"""The optimal scores of a piecewise-linear loss, and the link, partial losses and Bayes risk that they give."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.domain import Requirement
from symloss.algebra.pieces import resolve
from symloss.algebra.terms import EACH, ONE, Entry, P, Q, Y
from symloss.kernel.core.goals import Goal, met, require
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.duality import Mixture, Scores, contests, surplus
from symloss.kernel.losses.polyhedra.field import NOUGHT, Form, dot, minus
from symloss.kernel.losses.polyhedra.piecewise import Reader, pieces
from symloss.kernel.losses.polyhedra.programme import (
    ENDS_APART,
    FIRST_APART,
    LAST_APART,
    Programme,
    Vertex,
    blocks_of,
    orbit,
    whole_programme,
)
from symloss.kernel.losses.polyhedra.reading import is_on_score_vectors, is_symmetric, listed, unlisted
from symloss.kernel.losses.polyhedra.regions import Polyhedron
from symloss.kernel.losses.theorems import theorem
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen

MAX_REGIONS = 150
LARGEST, SMALLEST = (kind.of(EACH, Entry(P, EACH)) for kind in (tm.ClassMax, tm.ClassMin))
_ENDS = {ENDS_APART: {LARGEST: 0, SMALLEST: 2}, FIRST_APART: {LARGEST: 0}, LAST_APART: {SMALLEST: 1}}
"""The block of each probability that a formula may use."""


@frozen
class AmongOptimal(Goal):
    """For every p, in decreasing order if the loss treats the classes alike, one of these predictions is optimal.

    If `unique`, then away from ties nothing else is, up to shifts that change nothing, and then it sums to zero.
    If `in_blocks`, a prediction has one score for each block of classes, as `blocks_of` gives them.
    """

    loss: Loss
    optimal: tuple[Scores, ...]
    in_blocks: int
    unique: bool = False

    @property
    def table(self) -> Programme:
        return whole_programme(self.loss, blocks_of(self.loss, self.in_blocks))

    @property
    def vertices(self) -> list[Vertex]:
        return [self.table.at(self.table.field.vector(v)) for v in self.optimal]


@theorem(AmongOptimal)
def vertices_dominated(goal: AmongOptimal, mixtures: tuple[tuple[Mixture, ...], ...], cutoff: int = 0) -> list[Goal]:
    """Let the loss be continuous and piecewise linear on a closed polyhedral domain, and fall along no ray. If for each
    vertex of its cells a mixture of the given predictions does as well at every p, one of these is always optimal. It
    is the only one, away from ties, if it starts no flat ray and no other vertex that can be optimal has its risk.

    For n >= 3 classes that a convex loss treats alike, let the predictions give one score to all but the first and
    the last class. Their risks depend on max p and min p alone. With those two fixed, p is a mixture of vectors with
    a entries max p, b entries min p and one more; the Bayes risk is concave, so these are the only p to check, and
    for them it is enough to consider scores that are constant on the three blocks."""
    require(goal.in_blocks == bool(cutoff), "the ends apart, and no other blocks, need a cutoff")
    for contest, chosen in zip(contests(goal.loss, goal.optimal, cutoff), mixtures, strict=True):
        field = contest.table.field
        contest.table.require_bounded()
        for vertex, mixture in zip(contest.table.contenders, chosen, strict=True):
            row = contest.row(vertex)
            excess = surplus(field, row, contest.rows, mixture)
            for other, scores in (
                zip(contest.rows, contest.scores) if goal.unique and not field.is_nonzero(excess) else ()
            ):
                if vertex.loose or not field.is_zero(minus(vertex.scores, scores)):
                    field.need_nonzero(minus(row, other), "the optimal scores are not unique")
    return []


@theorem(Equals, answers="bayes_risk partial_loss link")
def optimal_on_regions(goal: Equals, optimal: tuple[Scores, ...], in_blocks: int = 0) -> list[Goal]:
    """Let one of some predictions always be optimal. A piecewise-linear formula is the Bayes risk, the partial loss or
    (if the optimum is unique) the link, if wherever one of them is the best, it is that one's risk, losses or scores.
    If the loss treats the classes alike and the formula does not, they count in every order. In blocks the formula may
    use p only through the extremes that stand apart, and whether p_y is one of these."""
    require(goal.key != "link" or is_on_score_vectors(goal.loss), "a link has one score a class")
    table = whole_programme(goal.loss, blocks_of(goal.loss, in_blocks))
    field, reader = table.field, Reader(table.field, Q if in_blocks else P, len(table.sizes))
    (test,), goals = _read(goal, goal.where or t.Const("true"), False, in_blocks)
    if (constant := reader.read(test).constant) is not None and not constant:
        return goals
    terms, needs = _read(goal, goal.formula, goal.key != "bayes_risk", in_blocks)
    by_class, invariants = (terms, {test}) if len(terms) > 1 else ([ONE] * len(table.sizes), {test, *terms})
    ordered = bool(in_blocks) or table.symmetric and is_symmetric(by_class, invariants, P)
    chosen = [table.at(field.vector(v)) for v in optimal]
    chosen = [x for vertex in chosen for x in orbit(vertex)] if table.symmetric and not ordered else chosen
    require(0 < len(chosen) <= MAX_REGIONS, "there are no predictions, or too many")
    claimed = pieces([reader.read(test)], Polyhedron.simplex(field, table.sizes, ordered))
    for vertex, whole in (x for region, (form,) in claimed if any(form) for x in _won(table, chosen, region)):
        for region, forms in pieces([reader.read(x) for x in terms], whole):
            errors = _errors(goal.key, table, vertex, forms, [g for g, _ in region.generators])
            require(field.is_zero(errors), "on some region the formula is not that of the optimal prediction")
    return [AmongOptimal(goal.loss, optimal, in_blocks, goal.key == "link"), *goals, *needs]


def _won(table: Programme, chosen: list[Vertex], whole: Polyhedron) -> Iterator[tuple[Vertex, Polyhedron]]:
    """The region on which each prediction is the first of least risk, unless it has a lower dimension."""
    for k, vertex in enumerate(chosen):
        part: Polyhedron | None = whole
        for j, rival in enumerate(chosen):
            part = part and part.above((*minus(table.weights(rival), table.weights(vertex)), NOUGHT), j < k)
        if part:
            yield vertex, part


def _errors(key: str, table: Programme, vertex: Vertex, forms: tuple[Form, ...], corners: list[Form]) -> Form:
    if key == "bayes_risk":
        return tuple(dot(forms[0], p) - table.risk(vertex, p) for p in corners)
    true = vertex.scores if key == "link" else vertex.losses
    return tuple(dot(form, p) - x for form, x in zip(forms, true, strict=True) for p in corners)


def _read(goal: Equals, formula: t.Formula, by_class: bool, in_blocks: int) -> tuple[list[Expr], list[Goal]]:
    """A formula's terms in p; in blocks, in the vector q that has one probability for each block."""
    require(by_class or isinstance(formula, t.Node) and "y" not in t.free_names(formula), "the class has no place here")
    loss = unlisted(goal.loss) if in_blocks else listed(goal.loss)
    read = [term_of(loss, formula, y) for y in (loss.classes if by_class else (ONE,))]
    terms, goals = [x for x, _ in read], met(need for _, needs in read for need in needs)
    if in_blocks:
        require(Q not in tm.symbols(terms[0]), "the formula has a stray variable")
        ends = _ENDS[in_blocks]
        term = terms[0]
        terms = []
        for block in range(len(ends) + 1 if by_class else 1):
            tests = {tm.IsZero(Entry(P, Y) - end): int(block == place) for end, place in ends.items()}
            terms.append(tm.substitute(term, tests | {end: Entry(Q, place + 1) for end, place in ends.items()}))
        require(all(tm.symbols(x).isdisjoint({P, Y}) for x in terms), "the formula needs more of p than its extremes")
    return terms, goals


@lru_cache(maxsize=1024)
def term_of(loss: Loss, formula: t.Formula, y: Expr) -> tuple[Expr, list[Requirement]]:
    """As `Loss.read`, but a branch must have a value whatever p is: to weigh the conditions above it would be slow."""
    if isinstance(formula, tuple) and loss.ctx.explicit and len(formula) == loss.n:
        return term_of(loss, formula[int(y) - 1], y)
    if not isinstance(formula, t.If):
        return loss.read(formula, y, loss.ctx)
    test, needs = term_of(loss, formula.condition, y if "y" in t.free_names(formula.condition) else ONE)
    test = test if P in tm.symbols(test) else resolve(test, loss.ctx)
    branches = ((formula.then, 0), (formula.otherwise, 1))
    (a, first), (b, second) = ((tm.ZERO, []) if test == unless else term_of(loss, x, y) for x, unless in branches)
    return tm.If(test, a, b), [*needs, *first, *second]
