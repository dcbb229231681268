"""For listed classes and any target: the embedded loss, optimal scores that decide badly, and the polygon psi."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import sympy as sp
from flint import fmpq

from symloss.algebra.raising import to_tree
from symloss.algebra.terms import THETA, ZERO, Greatest, N, Unsupported
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.decoding import Decoding, Face, decoding
from symloss.kernel.losses.polyhedra.field import Form, Number, Ratio, Undecided, combined, minus, scaled
from symloss.kernel.losses.rules.polyhedral.leads import lead_parts, with_two_classes
from symloss.kernel.losses.rules.polyhedral.ordinal import Rounding
from symloss.kernel.losses.rules.polyhedral.targets import chord, corners_out_of_proportion
from symloss.search.core.prover import Prover
from symloss.search.polyhedral.attempts import applied, first_of
from symloss.search.polyhedral.optimum import among_listed, premise, written
from symloss.search.polyhedral.simplex import samples
from symloss.search.polyhedral.top_classes import always_misses
from symloss.syntax import tree as t

NEEDS_N = "no method settled it for every n; as the loss is piecewise linear, fix n for an exact answer"
FEW_FOR_TARGET = 4
"""Up to this many classes are listed in the search for a wrong decision."""
_STEPS = (1, 2, 3, 4, 6, 10, 100, 10**4, 10**8, 10**32)
"""A counterexample lies one part in so many of the way from a corner to the centre of its face."""


def _task(loss: Loss, with_regions: bool = True) -> Decoding:
    return decoding(loss, among_listed(loss).goal.optimal, with_regions)


def _step(prover: Prover, rule: str, goal: Holds | Shows | Equals, **certificate: Any) -> Proof:
    known = among_listed(goal.loss)
    return applied(rule, goal, partial(premise, prover, known), optimal=known.goal.optimal, **certificate)


def embedding(prover: Prover, loss: Loss, formula: t.Formula | None = None, where: t.Node | None = None) -> Proof:
    """Of this formula, or else of the one that is found; if possible, with its relation to the target."""
    task = _task(loss, False)
    if formula is None:
        formula = tuple(to_tree(task.field.term(x)) for vertex in task.best for x in vertex.losses)
    step = partial(_step, prover, "rows_are_vertices", Equals(loss, "embeds", formula, where))
    with suppress(Unsupported):
        if corners_out_of_proportion(task):
            return step(multiple=ZERO)
        for *_, risk, cost in task.common_corners:
            if task.field.holds(cost, "!="):
                return step(multiple=task.field.term(risk / cost))
    return step()


def _size(form: Form) -> int:
    return sum(10 if isinstance(x, Ratio) else int(x.q) for x in form)


def _points(task: Decoding, face: Face, corner: Form, better: int) -> Iterator[tuple[Form, Form]]:
    """Where the other decision costs less, and a point inside the simplex: if possible one point, in small numbers."""
    centre = scaled(fmpq(1, len(face.corners)), tuple(map(sum, zip(*face.corners))))
    between = [corner, *(combined(corner, fmpq(1, k), minus(centre, corner)) for k in _STEPS)]
    for p in sorted(between, key=_size):
        if all(task.field.holds(x, ">") for x in (*p, task.saving(face.decision, better, p))):
            yield p, p
    yield corner, centre


def _mistakes(task: Decoding, k: int) -> Iterator[dict[str, Any]]:
    """Certificates for a decision that is evidently wrong; at the end, `Undecided` if there may be others."""
    field = task.field
    faces = sorted(task.faces(k), key=lambda x: (not task.leads_to(x.vertex.scores, k), -len(x.corners)))
    rivals = [(face, p, other) for face in faces for p in face.corners for other in range(len(task.costs))]
    for face, corner, better in rivals:
        if field.holds(task.saving(k, better, corner), ">"):
            p, inside = next(_points(task, face, corner, better))
            vectors = {"v": face.vertex.scores, "p": p, "inside": inside}
            yield {"decision": k, "better": better} | {name: written(field, x) for name, x in vectors.items()}
    for _, corner, better in rivals:
        field.need(task.saving(k, better, corner), "<=", "the decision is wrong")


def _mistake(task: Decoding) -> dict[str, Any] | None:
    def first(k: int) -> dict[str, Any]:
        for certificate in _mistakes(task, k):
            return certificate
        raise _NoMistake

    try:
        return first_of(partial(first, k) for k in range(len(task.costs)))
    except _NoMistake:
        return None


class _NoMistake(Unsupported):
    pass


def calibration(prover: Prover, loss: Loss) -> Proof:
    """A proof that the loss is calibrated for its target, or that it is not."""
    if loss.definition.target.top and (loss.n == N or loss.n > FEW_FOR_TARGET):
        try:
            return always_misses(loss)
        except Unsupported as error:
            if isinstance(error, Undecided):
                raise
    if loss.n == N:
        return _for_every_n(prover, loss)
    if mistake := _mistake(_task(loss)):
        return _step(prover, "optimal_vertex_decides_badly", Holds(loss, "calibrated", ZERO), **mistake)
    return _step(prover, "optimal_vertices_decide_well", Holds(loss, "calibrated"))


def _for_every_n(prover: Prover, loss: Loss) -> Proof:
    try:
        if loss.definition.scalar_score:
            truth = sp.Integer(Rounding.of(loss).is_calibrated)
            return applied("rounded_quantile", Holds(loss, "calibrated", truth), prover.prove)
        lead_parts(loss)
        binary = calibration(prover, with_two_classes(loss))
        return applied("lead_is_binary", replace(binary.goal, loss=loss), partial(premise, prover, binary))
    except Undecided:
        raise
    except (Rejected, Unsupported):
        raise Unsupported(NEEDS_N) from None


def counterexamples(prover: Prover, loss: Loss) -> Iterator[Proof]:
    """For a loss without parameters."""
    task = _task(loss)
    if mistake := _mistake(task):
        vectors = {"p": mistake["p"], "v": mistake["v"], "d": task.decisions[mistake["decision"]]}
        witness = tuple(
            (name, tuple(map(to_tree, x)) if isinstance(x, tuple) else to_tree(x)) for name, x in vectors.items()
        )
        yield _step(prover, "optimal_vertex_decides_badly", Shows(loss, "calibrated", witness), **mistake)


def _polygon(task: Decoding) -> list[Form]:
    """The lower convex hull of the pairs of a regret and an excess risk, as it is at a sample of the parameters."""
    at, hull = samples(task.field)[0].of, list[tuple[Number, Number]]()

    def turn(a: Form, b: Form, c: Form) -> fmpq:
        return at((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]))

    for point in sorted(((x.regret, x.risk) for x in task.excesses), key=lambda x: (at(x[0]), at(x[1]))):
        if not hull or at(point[0]) > at(hull[-1][0]):
            while len(hull) > 1 and turn(hull[-2], hull[-1], point) <= 0:
                hull.pop()
            hull.append(point)
    if len(hull) < 2:
        for pair in task.excesses:
            task.field.side(pair.regret)
        raise Unsupported("no prediction leads to a decision with a positive regret")
    return list(hull)


def range_of_regret(loss: Loss) -> t.Node | None:
    """That theta is at most the target's greatest regret, unless this is 1."""
    task = decoding(loss, (), False)
    gaps = dict.fromkeys(x for a in task.costs for b in task.costs for x in minus(a, b))
    greatest = [x for x in gaps if not any(z != x and task.field.holds(z - x, ">=") for z in gaps)]
    end = Greatest(*written(task.field, tuple(greatest)))
    return None if end == 1 else t.Compare(("<=",), (t.Var("theta"), to_tree(end)))


def regret_bound(prover: Prover, loss: Loss, formula: t.Formula | None = None, where: t.Node | None = None) -> Proof:
    """That psi is this formula on this range, or else the one that is found."""
    task = _task(loss)
    field, polygon = task.field, _polygon(task)
    if formula is None:
        lines = (written(field, chord(field, start, end)) for start, end in pairwise(polygon))
        sides = tuple(to_tree(slope * THETA + constant) for slope, constant in lines)
        formula = t.Call("max", sides) if sides[1:] else sides[0]
    goal = Equals(loss, "psi_transform", formula, where)
    return _step(prover, "envelope_of_corners", goal, knots=tuple(written(field, x) for x in polygon))
