"""Whether a wrong ranking can be optimal: a linear programme whose solution is a counterexample, and whose dual a proof."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, permutations
from typing import Any

from flint import fmpq

from symloss.algebra.raising import to_tree
from symloss.algebra.terms import ONE, ZERO, Unsupported
from symloss.kernel.goals import Holds
from symloss.kernel.loss import Loss
from symloss.kernel.polyhedra.duality import Mixture
from symloss.kernel.polyhedra.field import UNIT, Form, Ratio, Undecided, combined, dot, minus, scaled
from symloss.kernel.polyhedra.programme import Blocks, Programme, Vertex, on_edges, on_wrong_edges, programme
from symloss.kernel.proofs import Proof
from symloss.kernel.rules.polyhedral.verdicts import CALIBRATED, mistakes
from symloss.record.findings import Named
from symloss.search.polyhedral.cases import applied, first_of
from symloss.search.polyhedral.optimum import checked, efficient, either_way, least, premise, with_cutoff, written
from symloss.search.polyhedral.simplex import Answer, Sample, matches, samples
from symloss.search.prover import Prover
from symloss.syntax import tree as t

Attempt = tuple[str, dict[str, Any]]
"""A rule and its certificate."""
MAX_ATTEMPTS = 6


@dataclass(frozen=True)
class Cone:
    """The p in which the class `likelier` is more probable than y; or, if `ordered`, the decreasing ones."""

    table: Programme
    y: int = 0
    likelier: int = 0
    ordered: bool = False

    def row(self, vertex: Vertex) -> Form:
        weights = self.table.weights(vertex)
        if self.ordered or self.y == self.likelier:
            return on_edges(weights, self.ordered)
        return on_wrong_edges(weights, self.y, self.likelier)

    def probabilities(self, point: Form) -> Form:
        p = list(accumulate(point[::-1]))[::-1] if self.ordered else list(point)
        if not self.ordered and self.y != self.likelier:
            p[self.likelier] += p[self.y]
        return scaled(UNIT / dot(p, self.table.sizes), tuple(p))

    def inside(self, vertex: Vertex, rivals: list[Vertex], sample: Sample) -> Form | None:
        """A point, in small numbers if possible, at which the vertex is better than all its rivals."""
        row, rows = self.row(vertex), [self.row(x) for x in rivals if x is not vertex]
        point = matches(row, rows, sample, 1).point
        if point is None or any(isinstance(x, Ratio) for own in (point, row, *rows) for x in own):
            return point
        roundings = (
            tuple(max(UNIT, fmpq((x * k / max(point) + fmpq(1, 2)).floor())) for x in point) for k in range(1, 40)
        )
        return next((x for x in roundings if all(dot(minus(other, row), x) > 0 for other in rows)), point)


def _best(table: Programme, p: Form, sample: Sample) -> Vertex:
    """An optimal prediction at the sample; if the risk is unbounded, a good one."""
    order = sorted(range(len(p)), key=lambda k: -p[k]) if table.symmetric else list(range(len(p)))
    at = tuple(p[k] for k in order)
    best = min(table.contenders, key=lambda x: dot(sample.vector(table.weights(x)), at))
    for ray in (ray for ray in table.rays if dot(sample.vector(table.weights(ray)), at) < 0):
        best = min(best, table.at(combined(best.scores, UNIT, ray.scores)), key=lambda x: sample.of(table.risk(x, at)))
    return Vertex(*(tuple(x[order.index(k)] for k in range(len(p))) for x in (best.scores, best.losses)))


def _challenged(cone: Cone, whole: Programme, vertex: Vertex, sample: Sample) -> tuple[Answer, list[Vertex]]:
    """Whether the vertex is optimal somewhere in the cone. A rival joins when it is seen to do better."""
    rivals: list[Vertex] = []
    while (answer := matches(cone.row(vertex), [cone.row(x) for x in rivals], sample)).point is not None:
        p = sample.vector(cone.probabilities(answer.point))
        rival = _best(whole, p, sample)
        if dot(sample.vector(minus(whole.weights(vertex), whole.weights(rival))), p) <= 0:
            break
        rivals.append(rival)
    return answer, rivals


def _cones(loss: Loss, blocks: Blocks) -> Iterator[Cone]:
    if not blocks:
        return (Cone(*mistake) for mistake in mistakes(loss))
    return (Cone(programme(loss, blocks, y), y, k) for y, k in permutations(range(len(blocks)), 2))


def counterexamples(loss: Loss, blocks: Blocks) -> Iterator[Attempt]:
    """Those come first in which the wrong ranking is optimal on an open set of p."""
    whole = programme(loss, blocks)
    field, places = whole.field, range(len(whole.sizes))

    def found(rule: str, cone: Cone, point: Form, **vectors: Form) -> Attempt:
        named = {name: written(field, x) for name, x in (("p", cone.probabilities(point)), *vectors.items())}
        return rule, {**named, "y": cone.y, "likelier": cone.likelier, "blocks": blocks}

    for sample in samples(field):
        if any(sample.of(x) < 0 for ray in whole.rays for x in ray.losses):
            for cone, ray in ((cone, ray) for cone in _cones(loss, blocks) for ray in cone.table.rays):
                if point := cone.inside(ray, [Vertex((), scaled(0, ray.losses))], sample):
                    yield found("falling_ray", cone, point, direction=ray.scores)
            return
        chosen = efficient(whole, sample, whole.symmetric)
        for vertex in chosen:
            scores = sample.vector(vertex.scores)
            pairs = [
                (y, k) for y, k in permutations(places, 2) if scores[y] == max(scores) and not (whole.symmetric and k)
            ]
            for y, k in sorted(pairs, key=lambda pair: (scores[pair[1]], -pair[0] * (not whole.symmetric))):
                cone = Cone(whole, y, k, whole.symmetric)
                if point := cone.inside(vertex, chosen, sample):
                    yield found("wrong_vertex_optimal", cone, point, v=vertex.scores)
                    break
        for cone, vertex in ((cone, vertex) for cone in _cones(loss, blocks) for vertex in cone.table.vertices):
            if point := _challenged(cone, whole, vertex, sample)[0].point:
                yield found("wrong_vertex_optimal", cone, point, v=vertex.scores)
        return


def partitions(loss: Loss) -> list[Blocks]:
    n = loss.n
    return list(
        dict.fromkeys([(ONE, ONE, n - 2), (ONE, n - 1), *[(ONE, ONE, ONE, n - 3)] * (loss.ctx.fewest_classes > 3)])
    )


def refuted(loss: Loss, step: Callable[[str, dict[str, Any]], Proof], in_blocks: bool) -> Proof:
    """`step` applies a rule to the goal at hand."""

    def with_blocks(blocks: Blocks) -> Proof:
        attempts = zip(range(MAX_ATTEMPTS), counterexamples(loss, blocks))
        return first_of((partial(step, *attempt) for _, attempt in attempts), "no counterexample was found")

    return first_of(partial(with_blocks, blocks) for blocks in (partitions(loss) if in_blocks else [()]))


def _listed_proof(loss: Loss) -> Proof:
    whole, used = programme(loss), dict[Form, int]()
    field = whole.field

    def mixture(cone: Cone, vertex: Vertex, sample: Sample) -> Mixture:
        answer, rivals = _challenged(cone, whole, vertex, sample)
        rows = [cone.row(x) for x in rivals]
        own = checked(field, cone.row(vertex), rows, answer, "a wrong ranking may be optimal", strictly=True)
        return tuple((used.setdefault(rivals[k].scores, len(used)), weight) for k, weight in own)

    mixtures = tuple(
        tuple(first_of(partial(mixture, cone, x, sample) for sample in samples(field)) for x in cone.table.vertices)
        for cone in _cones(loss, ())
    )
    rivals = tuple(written(field, x) for x in used)
    return applied("wrong_vertices_dominated", Holds(loss, CALIBRATED), rivals=rivals, mixtures=mixtures)


def _block_proof(prover: Prover, loss: Loss) -> Proof:
    known = least(loss).goal
    if not known.in_blocks or len(known.optimal) > 1:
        raise Unsupported("no counterexample was found, and no one prediction is optimal for all decreasing p")
    step = partial(
        applied, "wrong_blocks_worse", Holds(loss, CALIBRATED), partial(premise, prover), optimal=known.optimal[0]
    )
    return with_cutoff(loss, lambda cutoff: step(cutoff=cutoff))


def calibration(prover: Prover, loss: Loss) -> tuple[bool, Proof]:
    def step(rule: str, certificate: dict[str, Any]) -> Proof:
        return applied(rule, Holds(loss, CALIBRATED, ZERO), **certificate)

    def decided(in_blocks: bool) -> Proof:
        try:
            return refuted(loss, step, in_blocks)
        except Unsupported as error:
            doubt = error
        try:
            return _block_proof(prover, loss) if in_blocks else _listed_proof(loss)
        except Unsupported as error:
            raise doubt if isinstance(doubt, Undecided) and not isinstance(error, Undecided) else error from None

    proof = either_way(loss, partial(decided, False), partial(decided, True))
    return proof.goal.truth == 1, proof


def shared_optima(loss: Loss, blocks: Blocks) -> Iterator[Attempt]:
    """Two vectors p with one optimal prediction, or one with none, for a loss without parameters."""
    table = programme(loss, blocks)
    field, cone, sample = table.field, Cone(table, ordered=table.symmetric), samples(table.field)[0]
    for ray in table.rays:
        if point := Cone(table).inside(ray, [Vertex((), scaled(0, ray.losses))], sample):
            p, direction = written(field, Cone(table).probabilities(point)), written(field, ray.scores)
            yield "falling_ray", {"p": p, "direction": direction, "blocks": blocks}
    chosen = efficient(table, sample, table.symmetric)
    if point := cone.inside(chosen[0], chosen, sample):
        for k in (1, 2, 4, 16, 256, 1 << 16, 1 << 32):
            other = (point[0] * k + 1, *scaled(k, point[1:]))
            vectors = cone.probabilities(point), cone.probabilities(other), chosen[0].scores
            yield "shared_optimum", {**{name: written(field, x) for name, x in zip("pqv", vectors)}, "blocks": blocks}


def witness_of(certificate: dict[str, Any]) -> Named:
    """The vectors of a certificate with one entry a class, and its class."""
    sizes = [int(size) for size in certificate["blocks"]] or [1] * len(certificate["p"])
    names = [name for name in ("p", "q", "v", "direction") if name in certificate]
    spread = (
        (name, tuple(x for x, size in zip(map(to_tree, certificate[name]), sizes) for _ in range(size)))
        for name in names
    )
    return (*spread, *([("y", t.number(1 + sum(sizes[: certificate["y"]])))] if "y" in certificate else []))
