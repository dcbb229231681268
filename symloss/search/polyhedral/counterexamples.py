"""Probabilities at which a wrong ranking is optimal, and pairs of them that share an optimal prediction."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate, chain, islice, permutations, product
from typing import Any

from flint import fmpq

from symloss.algebra.raising import to_tree
from symloss.algebra.terms import ONE, Unsupported
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.field import NOUGHT, UNIT, Form, Ratio, Undecided, combined, dot, minus, scaled
from symloss.kernel.losses.polyhedra.programme import Blocks, Programme, Vertex, on_edges, on_wrong_edges, programme
from symloss.kernel.losses.polyhedra.regions import Polyhedron, gap
from symloss.kernel.losses.rules.polyhedral.verdicts import mistakes
from symloss.record.findings import Named
from symloss.search.core.prover import Prover
from symloss.search.polyhedral.attempts import applied, first_of
from symloss.search.polyhedral.optimum import efficient, premise, written
from symloss.search.polyhedral.simplex import Answer, Sample, matches, samples
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen

Attempt = tuple[str, dict[str, Any]]
"""A rule and its certificate."""
Step = Callable[[str, dict[str, Any]], Proof]
"""Applies a rule to the goal at hand."""
MAX_ATTEMPTS = 4
MANY = 100
"""Among more vertices than this, any counterexample will do."""
NONE_FOUND = "no counterexample was found"


@frozen
class Cone:
    """The p in which the class `likelier`, if it is not y, is more probable than y; if `ordered`, the decreasing p."""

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
        if point is None or any(isinstance(x, Ratio) for form in (point, row, *rows) for x in form):
            return point
        for top in range(1, 40):
            near = tuple(max(UNIT, fmpq((x * top / max(point) + fmpq(1, 2)).floor())) for x in point)
            if all(dot(minus(other, row), near) > 0 for other in rows):
                return near
        return point

    def falling(self, sample: Sample) -> Iterator[tuple[Form, Vertex]]:
        """The rays along which the risk falls for some p of the cone, each with such a p."""
        for ray in self.table.rays:
            if point := self.inside(ray, [Vertex((), scaled(NOUGHT, ray.losses))], sample):
                yield self.probabilities(point), ray

    def centre(self, vertex: Vertex, rivals: list[Vertex]) -> Form:
        """The mean of the corners of the region in which the vertex is optimal."""
        table, d = self.table, len(self.table.sizes)
        walls = [(*minus(table.weights(x), table.weights(vertex)), NOUGHT) for x in rivals]
        simplex = Polyhedron.simplex(table.field, table.sizes, self.ordered)
        corners = [g[:-1] for g, _ in simplex.within([*walls, gap(self.likelier, self.y, d)]).generators]
        return tuple(sum(column) / len(corners) for column in zip(*corners))


def cones(loss: Loss, blocks: Blocks) -> Iterator[Cone]:
    """Each with the table of the scores that rank its less probable class first."""
    if not blocks:
        return (Cone(*mistake) for mistake in mistakes(loss))
    return (Cone(programme(loss, blocks, y), y, k) for y, k in permutations(range(len(blocks)), 2))


def _best(table: Programme, p: Form, sample: Sample) -> Vertex:
    """An optimal prediction at the sample; if the risk is unbounded, a good one."""
    order = sorted(range(len(p)), key=lambda k: -p[k]) if table.symmetric else list(range(len(p)))
    at = tuple(p[k] for k in order)

    def risk(x: Vertex) -> fmpq:
        return dot(sample.vector(table.weights(x)), at)

    best = min(table.contenders, key=risk)
    for ray in (ray for ray in table.rays if risk(ray) < 0):
        best = min(best, table.at(combined(best.scores, UNIT, ray.scores)), key=risk)
    scores, losses = (tuple(x[order.index(k)] for k in range(len(p))) for x in (best.scores, best.losses))
    return Vertex(scores, losses)


def challenged(cone: Cone, whole: Programme, vertex: Vertex, sample: Sample) -> tuple[Answer, list[Vertex]]:
    """Whether the vertex is optimal somewhere in the cone. A rival joins when it is seen to do better."""
    rivals: list[Vertex] = []
    while (answer := matches(cone.row(vertex), [cone.row(x) for x in rivals], sample)).point is not None:
        p = sample.vector(cone.probabilities(answer.point))
        rival = _best(whole, p, sample)
        if dot(sample.vector(minus(whole.weights(vertex), whole.weights(rival))), p) <= 0:
            break
        rivals.append(rival)
    return answer, rivals


@frozen
class _Hunt:
    loss: Loss
    blocks: Blocks
    whole: Programme
    sample: Sample

    def attempt(self, cone: Cone, p: Form, vertex: Vertex, name: str = "v") -> Attempt:
        vectors = {"p": written(self.whole.field, p), name: written(self.whole.field, vertex.scores)}
        rule = "wrong_vertex_optimal" if name == "v" else "falling_ray"
        return rule, {**vectors, "y": cone.y, "likelier": cone.likelier, "blocks": self.blocks}

    def robust(self, central: bool) -> Iterator[Attempt]:
        """Wrong rankings that are optimal on an open set of p."""
        whole, chosen = self.whole, efficient(self.whole, self.sample, self.whole.symmetric)
        for vertex in chosen:
            scores = self.sample.vector(vertex.scores)
            pairs = [(y, k) for y, k in permutations(range(len(scores)), 2) if scores[y] == max(scores)]
            # A class that is ranked strictly below makes a plainer example than a tie.
            for y, k in sorted((x for x in pairs if not (whole.symmetric and x[1])), key=lambda x: scores[x[1]]):
                cone = Cone(whole, y, k, whole.symmetric)
                if point := cone.inside(vertex, chosen, self.sample):
                    yield self.attempt(
                        cone, cone.centre(vertex, chosen) if central else cone.probabilities(point), vertex
                    )
                    if not central:
                        break

    def plain(self) -> Iterator[Attempt]:
        """Wrong rankings of the second class at probabilities that depend on no parameter."""
        cone = Cone(self.whole)
        for first, second, other in ((3, 2, 1), (4, 3, 2), (2, 1, 1)):
            weights = (first, second, *(other for _ in self.whole.sizes[2:]))
            p = cone.probabilities(scaled(UNIT, weights))
            vertex = _best(self.whole, self.sample.vector(p), self.sample)
            if (scores := self.sample.vector(vertex.scores))[1] == max(scores):
                yield self.attempt(Cone(self.whole, 1, 0), p, vertex)

    def probed(self) -> Iterator[Attempt]:
        """Wrong rankings that are optimal where two classes lead and are nearly tied."""
        places = range(len(self.whole.sizes))
        for lead, (y, k) in product((4, 1), permutations(places, 2)):
            cone = Cone(self.whole, y, k)
            p = cone.probabilities(tuple(UNIT * (10 * lead if j == y else 1 if j == k else 9) for j in places))
            vertex = _best(self.whole, self.sample.vector(p), self.sample)
            if (scores := self.sample.vector(vertex.scores))[y] == max(scores):
                yield self.attempt(cone, p, vertex)

    def marginal(self) -> Iterator[Attempt]:
        """All wrong rankings that are optimal somewhere."""
        for cone in cones(self.loss, self.blocks):
            for vertex in cone.table.vertices:
                if point := challenged(cone, self.whole, vertex, self.sample)[0].point:
                    yield self.attempt(cone, cone.probabilities(point), vertex)

    def refuted(self, step: Step) -> Proof:
        def first(*sources: Iterator[Attempt], most: int = MAX_ATTEMPTS) -> Proof:
            attempts = chain.from_iterable(islice(source, most) for source in sources)
            return first_of((partial(step, *attempt) for attempt in attempts), NONE_FOUND)

        if any(self.sample.of(x) < 0 for ray in self.whole.rays for x in ray.losses):
            found = ((cone, x) for cone in cones(self.loss, self.blocks) for x in cone.falling(self.sample))
            return first(self.attempt(cone, p, ray, "direction") for cone, (p, ray) in found)
        if self.whole.field.atoms:
            with suppress(Unsupported):
                return first(self.plain())
        if len(self.whole.contenders) > MANY:
            return first(self.probed(), self.marginal())
        try:
            return first(self.robust(False), self.marginal())
        except Undecided:
            # The centre of a region is a clumsier point, but it asks only for case distinctions that matter.
            return first(self.robust(True), self.marginal(), most=4 * MAX_ATTEMPTS)


def wrong_ranking(loss: Loss, step: Step, in_blocks: bool) -> Proof:
    def with_blocks(blocks: Blocks) -> Proof:
        whole = programme(loss, blocks)
        return _Hunt(loss, blocks, whole, samples(whole.field)[0]).refuted(step)

    n = loss.n
    partitions: list[Blocks] = [(ONE, ONE, n - 2), (ONE, n - 1)]
    if loss.ctx.fewest_classes > 3:
        partitions.append((ONE, ONE, ONE, n - 3))
    return first_of(partial(with_blocks, blocks) for blocks in (partitions if in_blocks else [()]))


def shared_optimum(loss: Loss, step: Step, in_blocks: bool) -> Proof:
    """Two vectors p with one optimal prediction, or one with none, for a loss without parameters."""
    blocks = (ONE, loss.n - 1) if in_blocks else ()
    table = programme(loss, blocks)
    cone, sample = Cone(table, ordered=table.symmetric), samples(table.field)[0]

    def attempt(rule: str, **vectors: Form) -> Proof:
        return step(rule, {name: written(table.field, x) for name, x in vectors.items()} | {"blocks": blocks})

    for p, ray in Cone(table).falling(sample):
        return attempt("falling_ray", p=p, direction=ray.scores)
    point = (UNIT,) * len(table.sizes)
    for k in (1, 2, 4, 16, 1 << 8, 1 << 32):
        # What is optimal near enough to p is optimal at p.
        p, q = cone.probabilities(point), cone.probabilities((UNIT * k + 1, *scaled(k, point[1:])))
        with suppress(Unsupported):
            return attempt("shared_optimum", p=p, q=q, v=_best(table, q, sample).scores)
    raise Unsupported(NONE_FOUND)


def through_bayes_risk(prover: Prover, proof: Proof) -> Proof:
    """The same counterexample, whose scores are optimal as they have the Bayes risk, if a formula for that is known."""
    if "v" in proof.certificate and (formula := prover.bayes_risk(proof.goal.loss)):
        with suppress(Unsupported):
            return applied(
                proof.rule, proof.goal, partial(premise, prover, None), **proof.certificate, bayes_risk=formula
            )
    return proof


def witness_of(certificate: dict[str, Any]) -> Named:
    """The vectors of a certificate with one entry a class, and its class."""
    sizes = [int(size) for size in certificate["blocks"]] or [1] * len(certificate["p"])
    witness: list[tuple[str, t.Formula]] = [
        (name, tuple(x for x, size in zip(map(to_tree, certificate[name]), sizes) for _ in range(size)))
        for name in ("p", "q", "v", "direction")
        if name in certificate
    ]
    return (*witness, *([("y", t.number(1 + sum(sizes[: certificate["y"]])))] if "y" in certificate else []))
