"""Optimal scores that miss one of the k most probable classes, where all classes but a few are alike."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from symloss.algebra.terms import ONE, ZERO
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.field import UNIT, dot, scaled
from symloss.kernel.losses.polyhedra.programme import programme
from symloss.search.polyhedral.attempts import applied, first_of
from symloss.search.polyhedral.counterexamples import MAX_ATTEMPTS, NONE_FOUND, witness_of
from symloss.search.polyhedral.optimum import written
from symloss.search.polyhedral.simplex import samples
from symloss.syntax import tree as t


def _certificates(loss: Loss) -> Iterator[dict[str, Any]]:
    """The k-th class is barely more probable than those behind it. The ones before it are so too, or hold most."""
    k = loss.definition.target.top
    blocks = (ONE * (k - 1), ONE, loss.n - k) if k > 1 else (ONE, loss.n - 1)
    table = programme(loss, blocks)
    at, n = samples(table.field)[0].of, sum(table.sizes)
    for weights in ((3, 3, 2), (4, 3, 2), (4 * n, 3, 2), (11, 11, 10), (100 * n, 11, 10)):
        shape = scaled(UNIT, weights[-len(blocks) :])
        p = scaled(UNIT / dot(shape, table.sizes), shape)
        least = min(at(table.risk(vertex, p)) for vertex in table.vertices)
        for vertex in (x for x in table.vertices if at(table.risk(x, p)) == least):
            if at(vertex.scores[-1] - vertex.scores[-2]) >= 0:
                vectors = {"p": written(table.field, p), "v": written(table.field, vertex.scores)}
                yield {**vectors, "blocks": blocks, "rival": len(blocks) - 2}
                break


def always_misses(loss: Loss) -> Proof:
    step = partial(applied, "wrong_top_optimal", Holds(loss, "calibrated", ZERO))
    return first_of((partial(step, **x) for x in islice(_certificates(loss), MAX_ATTEMPTS)), NONE_FOUND)


def misses(loss: Loss) -> Iterator[Proof]:
    """For a loss without parameters. The k-th class loses its ties."""
    for certificate in _certificates(loss):
        scores = [x for x, size in zip(certificate["v"], certificate["blocks"]) for _ in range(int(size))]
        top = sorted(range(len(scores)), key=lambda j: (-scores[j], j == loss.definition.target.top - 1))
        named = tuple(t.number(j + 1) for j in sorted(top[: loss.definition.target.top]))
        witness = (*witness_of(certificate), ("d", named))
        yield applied("wrong_top_optimal", Shows(loss, "calibrated", witness), **certificate)
