"""The vertices that are optimal for some p, and the mixtures of them that dominate all the others."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial

from symloss.algebra.terms import ONE, N, Parameter, Unsupported, symbols
from symloss.kernel.core.goals import Goal, Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.duality import Contest, Mixture, Scores, contests, surplus
from symloss.kernel.losses.polyhedra.field import Field, Form, Undecided, minus
from symloss.kernel.losses.polyhedra.hinges import expansion
from symloss.kernel.losses.polyhedra.programme import (
    ENDS_APART,
    FIRST_APART,
    LAST_APART,
    LISTED,
    MAX_LISTED,
    Programme,
    Vertex,
    blocks_of,
    ends_apart,
    on_edges,
    whole_programme,
)
from symloss.kernel.losses.rules.polyhedral.optimum import AmongOptimal
from symloss.search.core.prover import Prover
from symloss.search.polyhedral.attempts import applied, first_of
from symloss.search.polyhedral.lower_bounds import lower_bound_proof
from symloss.search.polyhedral.simplex import Answer, Sample, beats, envelope, matches, samples

FEW = 5
"""Up to this many classes are listed without a try at blocks."""
CUTOFFS = (2, 3, 4)
BEYOND_BLOCKS = "the optimal scores depend on more of p than its largest and smallest entries, so n must be fixed"


def either_way(loss: Loss, listed: Callable[[], Proof], in_blocks: Callable[[], Proof]) -> Proof:
    if loss.n == N and loss.ctx.fewest_classes == 2:
        raise Undecided(N - 2)
    if not loss.n.is_Integer or loss.n > MAX_LISTED:
        return in_blocks()
    if loss.n > FEW:
        with suppress(Unsupported):
            return in_blocks()
    return listed()


def written(field: Field, vector: Form) -> Scores:
    return tuple(map(field.term, vector))


def efficient(table: Programme, sample: Sample, ordered: bool) -> list[Vertex]:
    """Vertices that are optimal on open sets of p, one for each risk: the simplest."""
    ranked = sorted(table.contenders, key=lambda x: (x.loose, sum(s * s for s in sample.vector(x.scores))))
    return [ranked[k] for k in envelope([sample.vector(on_edges(table.weights(x), ordered)) for x in ranked])]


def checked(
    field: Field, row: Form, rivals: list[Form], answer: Answer, reason: str, strictly: bool = False
) -> Mixture:
    """The weights of an answer as a certificate, once the kernel's test accepts them."""
    if answer.point is not None:
        raise Unsupported(reason)
    mixture = tuple((place, field.term(weight)) for place, weight in answer.weights)
    excess = surplus(field, row, rivals, mixture)
    if strictly:
        field.need_nonzero(excess, reason)
    return mixture


def dominating(field: Field, row: Form, rivals: list[Form]) -> Mixture:
    """A mixture that is as good as the row, and if possible better."""
    gaps = [minus(row, x) for x in rivals]
    below = [k for k, gap in enumerate(gaps) if all(field.holds(x, ">=") for x in gap)]
    alone = [((k, ONE),) for k in sorted(below, key=lambda k: not field.is_nonzero(gaps[k]))]
    if alone and (len(rivals) == 1 or field.is_nonzero(gaps[alone[0][0][0]])):
        return alone[0]

    def solved(method: Callable[[Form, list[Form], Sample], Answer], sample: Sample) -> Mixture:
        return checked(field, row, rivals, method(row, rivals, sample), BEYOND_BLOCKS)

    strict, weak = ([partial(solved, method, sample) for sample in samples(field)] for method in (matches, beats))
    return first_of([*strict, lambda: alone[0]] if alone else [*strict, *weak])


def _mixtures(contest: Contest) -> tuple[Mixture, ...]:
    contest.table.require_bounded()
    chosen = {pair: ((k, ONE),) for k, pair in enumerate(zip(contest.scores, contest.rows))}
    pairs = ((x.scores, contest.row(x)) for x in contest.table.contenders)
    return tuple(chosen.get(pair) or dominating(contest.table.field, pair[1], contest.rows) for pair in pairs)


def _by_vertices(loss: Loss, in_blocks: int) -> Proof:
    table = whole_programme(loss, blocks_of(loss, in_blocks))
    table.require_bounded()
    field, ordered = table.field, table.symmetric or bool(in_blocks)
    chosen = efficient(table, samples(field)[0], ordered)
    goal = AmongOptimal(loss, tuple(written(field, x.scores) for x in chosen), in_blocks)
    if in_blocks:  # Thresholds show more plainly here than among the arrangements.
        rows = [on_edges(table.weights(x), True) for x in chosen]
        _mixtures(Contest(table, ends_apart(loss), rows, [x.scores for x in chosen]))

    def proved(cutoff: int) -> Proof:
        mixtures = tuple(map(_mixtures, contests(loss, goal.optimal, cutoff)))
        return applied("vertices_dominated", goal, mixtures=mixtures, cutoff=cutoff)

    return with_cutoff(loss, proved) if in_blocks else proved(0)


def with_cutoff(loss: Loss, attempt: Callable[[int], Proof]) -> Proof:
    """Small blocks get their own entries until the signs among the large ones are evident."""
    for cutoff in CUTOFFS[:-1] if not loss.n.is_Integer else ():
        try:
            return attempt(cutoff)
        except Undecided as error:
            if any(isinstance(x, Parameter) for x in symbols(error.term)):
                raise
    return attempt(CUTOFFS[-1])


@lru_cache(maxsize=256)
def _outcome(loss: Loss) -> Proof | Unsupported:
    try:
        return either_way(loss, partial(_by_vertices, loss, LISTED), partial(_by_vertices, loss, ENDS_APART))
    except Unsupported as error:
        return error


def among_vertices(loss: Loss, unique: bool = False) -> Proof:
    """That one of some vertices is always optimal: by a chain of inequalities if possible, else by a table."""
    if isinstance(known := _outcome(loss), Unsupported):
        raise known
    goal = replace(known.goal, unique=unique)
    if goal.in_blocks == LISTED and (proof := lower_bound_proof(goal)):
        return proof
    return applied(known.rule, goal, **known.certificate) if unique else known


@lru_cache(maxsize=256)
def among_listed(loss: Loss) -> Proof:
    """As `among_vertices`, with every class listed. Beyond three, a chain of inequalities is dear to find."""
    return among_vertices(loss) if loss.n <= 3 else _by_vertices(loss, LISTED)


@lru_cache(maxsize=256)
def class_by_class(loss: Loss, unique: bool = False) -> Proof | None:
    """For every n, where the risk is a sum over the classes and optimal scores set one class apart."""
    for in_blocks in () if loss.n == 2 else (FIRST_APART, LAST_APART):
        with suppress(Rejected, Unsupported):
            table = expansion(loss, in_blocks).table
            chosen = efficient(table, samples(table.field)[0], True)
            optimal = tuple(written(table.field, x.scores) for x in chosen)
            if proof := lower_bound_proof(AmongOptimal(loss, optimal, in_blocks, unique)):
                return proof
    return None


def least(loss: Loss, unique: bool = False) -> Proof:
    """The most readable proof that one of some predictions is always optimal."""
    return class_by_class(loss, unique) or among_vertices(loss, unique)


def premise(prover: Prover, known: Proof | None, goal: Goal) -> Proof | None:
    """A proof of what a rule of this subject leaves to be shown, unless it is the `known` one."""
    if known and known.goal == goal:
        return known
    prover.restart(200)
    return prover.prove(goal)
