"""A piecewise-linear loss with listed classes and any target: what it embeds, its calibration and its regret bound.

Throughout, the loss is continuous, has a closed polyhedral domain and falls along no ray; the decoder is piecewise
linear; and one of the `optimal` predictions is optimal for each p, in any order if the loss treats the classes alike.
"""

from __future__ import annotations

from itertools import combinations, pairwise, permutations

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.terms import ONE, THETA, Entry, Q
from symloss.kernel.core.goals import Goal, met, require
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.losses.polyhedra.decoding import Decoding, decoding
from symloss.kernel.losses.polyhedra.duality import Scores
from symloss.kernel.losses.polyhedra.field import NOUGHT, UNIT, Field, Form, Number, dot, minus
from symloss.kernel.losses.polyhedra.piecewise import Reader, pieces
from symloss.kernel.losses.polyhedra.programme import LISTED
from symloss.kernel.losses.polyhedra.reading import is_continuous_in
from symloss.kernel.losses.polyhedra.regions import Polyhedron
from symloss.kernel.losses.rules.bounds.general import TRANSFORM, largest_regret
from symloss.kernel.losses.rules.polyhedral.optimum import AmongOptimal
from symloss.kernel.losses.rules.polyhedral.verdicts import witnessed
from symloss.kernel.losses.theorems import theorem
from symloss.syntax import tree as t


def _premises(goal: Holds | Shows | Equals, optimal: tuple[Scores, ...], task: Decoding) -> list[Goal]:
    return [AmongOptimal(goal.loss, optimal, LISTED), *task.goals]


def _read(task: Decoding, node: t.Node, goals: list[Goal]) -> Expr:
    """A term in the parameters and theta, which is called q_1. What it needs is added to the goals."""
    loss = task.target.space.loss
    term, needs = loss.read(node, ONE, loss.ctx)
    require(Q not in tm.symbols(term) and "y" not in t.free_names(node), "the formula has a stray variable")
    goals += met(needs)
    return tm.substitute(term, {THETA: Entry(Q, 1)})


@theorem(Equals, answers="embeds")
def rows_are_vertices(goal: Equals, optimal: tuple[Scores, ...], multiple: Expr | None = None) -> list[Goal]:
    """If the Bayes risk is the least of the risks of some loss vectors, and each is the only best one at some p, then
    they are the vertices of the superprediction set's convex hull. If a positive `multiple` is given, the Bayes risk
    is that multiple of the target's; if 0 is given, it is no positive multiple. Both are linear on the cells of a
    common subdivision, and so may be compared at its corners."""
    task, goals = decoding(goal.loss, optimal, False), list[Goal]()
    field, reader = task.field, Reader(task.field, Q, 1)
    if goal.where is not None and not reader.constant(_read(task, goal.where, goals)):
        require(multiple is None, "nothing is claimed here")
        return goals
    rows = [x.losses for x in task.best]
    claimed = [
        tuple(reader.constant(_read(task, x, goals)) for x in row) for row in t.rows_of(goal.formula, len(rows[0]))
    ]
    is_listed = all(any(field.is_zero(minus(row, x)) for x in claimed) for row in rows)
    require(is_listed and len(claimed) == len(rows), "the rows are not the losses of the optimal predictions")
    centres = []
    for row in rows:
        cell = [x[:-1] for x in task.corners if not field.side(dot(row, x) - x[-1])]
        centres.append(tuple(map(sum, zip(*cell))))
    for k, other in permutations(range(len(rows)), 2):
        field.need(dot(minus(rows[other], rows[k]), centres[k]), ">", "a row is no vertex")
    if multiple is None:
        return [AmongOptimal(goal.loss, optimal, LISTED), *goals]
    if multiple == 0:
        require(corners_out_of_proportion(task), "the Bayes risk may be a multiple of the target's")
    else:
        field.need(factor := field.of(multiple), ">", "the multiple is not positive")
        gaps = (risk - factor * cost for *_, risk, cost in task.common_corners)
        require(field.is_zero(gaps), "the Bayes risk is not that multiple of the target's")
    return [*_premises(goal, optimal, task), *goals]


def corners_out_of_proportion(task: Decoding) -> tuple[Form, ...]:
    """One or two corners at which the Bayes risk is evidently not one positive multiple of the least cost."""
    field = task.field
    for x in task.common_corners:
        if not field.mask(x[-2]) & field.mask(x[-1]):
            return (x,)
    pairs = combinations(task.common_corners, 2)
    return next(((a, b) for a, b in pairs if field.holds(a[-2] * b[-1] - a[-1] * b[-2], "!=")), ())


@theorem(Holds, proves="calibrated")
def optimal_vertices_decide_well(goal: Holds, optimal: tuple[Scores, ...]) -> list[Goal]:
    """Let every prediction lead to a decision. The least risk in a decision's region is that of a vertex of its
    closure, and the p for which that vertex is optimal are the mixtures of some corners of the Bayes risk's cells. The
    loss is calibrated if, whenever these mixtures reach inside the simplex, the decision is optimal at the corners."""
    task = decoding(goal.loss, optimal)
    places = range(len(task.decisions))
    for k in places:
        for p in dict.fromkeys(p for face in task.faces(k) for p in face.corners):
            for other in places:
                task.field.need(task.saving(k, other, p), "<=", "an optimal prediction leads to a wrong decision")
    return _premises(goal, optimal, task)


@theorem(Holds, Shows, refutes="calibrated")
def optimal_vertex_decides_badly(
    goal: Holds | Shows, optimal: tuple[Scores, ...], v: Scores, decision: int, better: int, p: Scores, inside: Scores
) -> list[Goal]:
    """Let v lie in the closure of a decision's region, and be optimal both at a point p where another decision costs
    less, and at a point inside the simplex. Between the two, near p, it is optimal and the decision is not. So the loss
    is not calibrated."""
    task = decoding(goal.loss, optimal)
    field, places = task.field, range(len(task.decisions))
    require(decision in places and better in places, "there is no such decision")
    vertex = task.table.at(field.vector(v))
    require(any(x.scores == vertex.scores for x in task.region(decision).vertices), "v is no vertex of the region")
    for point, relation in ((field.vector(p), ">="), (field.vector(inside), ">")):
        require(len(point) == len(vertex.losses) and field.holds(sum(point) - 1, "=="), "p is no probability vector")
        for x in point:
            field.need(x, relation, "the probabilities are not in the simplex")
        for rival in task.best:
            field.need(dot(minus(rival.losses, vertex.losses), point), ">=", "v is not optimal")
    field.need(task.saving(decision, better, field.vector(p)), ">", "the other decision costs no less")
    if isinstance(goal, Shows):
        named = task.decisions[decision]
        shown = {"p": p, "v": v, "d": named if isinstance(named, tuple) else (named,)}
        fits = all(witnessed(goal, task.table, name) == field.vector(x) for name, x in shown.items())
        require(fits and p == inside, "the witness is another")
    return _premises(goal, optimal, task)


def chord(field: Field, start: Form, end: Form) -> Form:
    """The slope and the constant of the line through two points."""
    field.need(end[0] - start[0], ">", "the knots are not in order")
    slope: Number = (end[1] - start[1]) / (end[0] - start[0])
    return slope, start[1] - slope * start[0]


@theorem(Equals, answers=TRANSFORM)
def envelope_of_corners(goal: Equals, optimal: tuple[Scores, ...], knots: tuple[Scores, ...]) -> list[Goal]:
    """Let every prediction lead to a decision. Cut the closed simplex into cells on which the Bayes risk and the least
    cost are linear. There a decision's regret is linear, and so is the excess risk of each vertex of its region. Hence
    psi is the lower convex envelope of these pairs at the corners: the polygon through some of them, from the origin
    to the greatest regret, that has them all on or above each of its sides."""
    require(isinstance(goal.formula, t.Node) and len(knots) > 1, "the formula is a list, or there are too few knots")
    task, goals = decoding(goal.loss, optimal), list[Goal]()
    field, points = task.field, [(x.regret, x.risk) for x in task.excesses]
    polygon = [field.vector(x) for x in knots]
    require(all(x in points for x in polygon) and field.is_zero(polygon[0]), "a knot is not attained")
    for *p, _, least_cost in task.common_corners:
        for costs in task.costs:
            field.need(polygon[-1][0] - dot(costs, p) + least_cost, ">=", "no prediction has the greatest regret")
    end = Reader(field, Q, 1).constant(largest_regret(goal))
    require(field.holds(end - polygon[-1][0], "=="), "the range of theta is another")
    term = _read(task, t.entries(goal.formula)[0], goals)
    require(is_continuous_in(Q, term), "the formula may jump")
    claimed = Reader(field, Q, 1).read(term)
    for start, end in pairwise(polygon):
        line = chord(field, start, end)
        for regret, risk in points:
            field.need(risk - dot(line, (regret, UNIT)), ">=", "a point lies below the polygon")
        side = Polyhedron.space(field, 1).within([(UNIT, NOUGHT - start[0]), (-UNIT, end[0])])
        is_line = all(field.is_zero(minus(form, line)) for _, (form,) in pieces([claimed], side))
        require(is_line, "the formula is not the polygon")
    return [*_premises(goal, optimal, task), *goals]
