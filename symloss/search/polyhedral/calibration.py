"""Whether a wrong ranking can be optimal: a linear programme, whose dual is the proof if it has no solution."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from symloss.algebra.terms import ZERO, Unsupported
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.duality import Mixture
from symloss.kernel.losses.polyhedra.field import Form, Undecided
from symloss.kernel.losses.polyhedra.programme import Vertex, programme
from symloss.kernel.losses.rules.polyhedral.verdicts import CALIBRATED
from symloss.search.core.prover import Prover
from symloss.search.polyhedral.attempts import applied, first_of
from symloss.search.polyhedral.counterexamples import Cone, challenged, cones, through_bayes_risk, wrong_ranking
from symloss.search.polyhedral.lower_bounds import MAX_CLASSES
from symloss.search.polyhedral.optimum import (
    BEYOND_BLOCKS,
    among_vertices,
    checked,
    class_by_class,
    either_way,
    premise,
    with_cutoff,
    written,
)
from symloss.search.polyhedral.simplex import Sample, samples

NO_METHOD = "no counterexample was found, and the optimal scores vary too much with p for a proof for every n; fix n"


def _listed_proof(loss: Loss) -> Proof:
    whole, used = programme(loss), dict[Form, int]()
    field = whole.field

    def mixture(cone: Cone, vertex: Vertex, sample: Sample) -> Mixture:
        answer, rivals = challenged(cone, whole, vertex, sample)
        rows = [cone.row(x) for x in rivals]
        weights = checked(field, cone.row(vertex), rows, answer, "a wrong ranking may be optimal", strictly=True)
        return tuple((used.setdefault(rivals[k].scores, len(used)), weight) for k, weight in weights)

    mixtures = tuple(
        tuple(first_of(partial(mixture, cone, x, sample) for sample in samples(field)) for x in cone.table.vertices)
        for cone in cones(loss, ())
    )
    rivals = tuple(written(field, x) for x in used)
    return applied("wrong_vertices_dominated", Holds(loss, CALIBRATED), rivals=rivals, mixtures=mixtures)


def _block_proof(prover: Prover, loss: Loss) -> Proof:
    try:
        known = among_vertices(loss)
    except Unsupported as error:
        raise error if str(error) != BEYOND_BLOCKS else Unsupported(NO_METHOD) from None
    if not known.goal.in_blocks or len(known.goal.optimal) > 1:
        raise Unsupported(NO_METHOD)
    step = partial(applied, "wrong_blocks_worse", Holds(loss, CALIBRATED), partial(premise, prover, known))
    return with_cutoff(loss, lambda cutoff: step(optimal=known.goal.optimal[0], cutoff=cutoff))


def _by_equality(loss: Loss) -> Proof:
    """From what equality in the chain of inequalities for the Bayes risk demands."""
    known = class_by_class(loss)
    if known is None and loss.n.is_Integer and loss.n <= MAX_CLASSES:
        known = among_vertices(loss)
    if known is None or known.rule != "bound_attained":
        raise Unsupported(NO_METHOD)
    predictions = {"optimal": known.goal.optimal, "in_blocks": known.goal.in_blocks}
    return applied("wrong_rankings_lose", Holds(loss, CALIBRATED), lambda _: known, **predictions, **known.certificate)


def calibration(prover: Prover, loss: Loss) -> Proof:
    """A proof that the loss is calibrated, or that it is not."""
    with suppress(Unsupported):
        return _by_equality(loss)
    by_slopes = partial(applied, "no_kink_on_top", Holds(loss, CALIBRATED))
    if not loss.n.is_Integer or loss.n > MAX_CLASSES:
        with suppress(Unsupported):
            return by_slopes()
    unlisted = partial(_block_proof, prover, loss), by_slopes

    def refuted(rule: str, certificate: dict[str, object]) -> Proof:
        return applied(rule, Holds(loss, CALIBRATED, ZERO), **certificate)

    def decided(in_blocks: bool) -> Proof:
        try:
            return through_bayes_risk(prover, wrong_ranking(loss, refuted, in_blocks))
        except Unsupported as error:
            doubt = error
        if isinstance(doubt, Undecided) and not in_blocks:  # It fails at the sample, so there is no proof.
            raise doubt
        try:
            return first_of(unlisted) if in_blocks else _listed_proof(loss)
        except Unsupported as error:
            raise doubt if isinstance(doubt, Undecided) and not isinstance(error, Undecided) else error from None

    return either_way(loss, partial(decided, False), partial(decided, True))
