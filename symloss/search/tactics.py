"""For each kind of goal, the tactics that are tried on it, in order. A tactic passes over a goal that is not for it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from symloss.kernel.core.goals import Concave, Definite, Goal, Sign
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.losses.predictions import BestReport, Converges, Optima, Optimal
from symloss.kernel.losses.regularizer import Regular
from symloss.kernel.losses.rules.binary.curve import Traced
from symloss.kernel.losses.rules.binary.optimum import Arc, MinimumAt, NotOptimal, Root, Slope
from symloss.kernel.losses.rules.bounds.multiclass import Ordered
from symloss.kernel.losses.rules.claims import Agrees, Differs
from symloss.kernel.losses.rules.rulings import Covers
from symloss.kernel.losses.rules.vector.consistency import KeepsOrder
from symloss.search.binary import optimum
from symloss.search.binary.links import with_one_score
from symloss.search.binary.tracing import between_knots
from symloss.search.bounds import prove_ordered
from symloss.search.calibration.mixability import restated_risk
from symloss.search.calibration.verdicts import best_report, calibrate, decode, show_failure
from symloss.search.claims import comparisons
from symloss.search.core import entries
from symloss.search.core.classical import by_classical_inequality
from symloss.search.core.concavity import prove_concave
from symloss.search.core.powers import by_tangent_of_power
from symloss.search.core.prover import Tactic
from symloss.search.core.quadratic_forms import prove_definite
from symloss.search.core.signs import prove_sign
from symloss.search.domains.extremes import refute_at_extremes
from symloss.search.domains.ranges import optimal_when_squashed, through_map
from symloss.search.fenchel import regularizers, symmetry
from symloss.search.probability import weights
from symloss.search.probability.jumps import by_place_of_a_class, prove_unbounded, prove_with_jumps
from symloss.search.probability.properness import prove_verdict
from symloss.search.probability.refutation import confirm, refute_verdict
from symloss.search.structure.verdicts import confirm_structure, prove_structure
from symloss.search.targets import scores
from symloss.search.targets import verdicts as targets
from symloss.search.targets.signs import keeps_order
from symloss.search.vector import optima
from symloss.search.vector.domains import decide_in_domain, optimal_in_domain
from symloss.search.vector.given import through_given_link
from symloss.search.vector.infima import fail_in_the_limit
from symloss.search.vector.lagrangian import calibrate_by_clipping, least_score_by_score
from symloss.search.vector.refutation import confirm_on_vectors, refute_on_vectors
from symloss.search.vector.verdicts import prove_on_vectors

TACTICS: Mapping[type[Goal], Sequence[Tactic]] = {
    Sign: (
        optima.by_hypothesis,
        by_tangent_of_power,
        by_place_of_a_class,
        optima.by_power_of_sum,
        prove_sign,
        optima.prove_logarithmic_sign,
        by_classical_inequality,
    ),
    Concave: (entries.strict_but_for_one, prove_concave, optima.prove_exponential_convexity),
    Definite: (prove_definite,),
    Equals: (weights.prove_integrals, scores.by_substitution, restated_risk),
    Holds: (
        entries.at_first_classes,
        *(regularizers.verdict, symmetry.symmetric),
        *(
            prove_structure,
            prove_with_jumps,
            prove_verdict,
            prove_unbounded,
            refute_verdict,
            weights.from_weight,
            with_one_score,
        ),
        *(decide_in_domain, calibrate_by_clipping, fail_in_the_limit),
        *(prove_on_vectors, through_map, refute_on_vectors, through_given_link, calibrate, decode),
        *(weights.by_integrals, refute_at_extremes),
        *(targets.as_classification, targets.calibrate, scores.convex),
    ),
    Shows: (
        *(regularizers.confirm, symmetry.symmetric),
        *(confirm_structure, confirm, weights.from_weight, with_one_score),
        *(fail_in_the_limit, confirm_on_vectors, through_given_link, show_failure, weights.by_integrals),
        *(refute_at_extremes, through_map),
        *(targets.as_classification, targets.confirm),
    ),
    Agrees: (comparisons.agree,),
    Differs: (comparisons.differ,),
    Covers: (comparisons.cover,),
    Optimal: (
        *(regularizers.optimal, optimal_in_domain, optima.prove_optimal, scores.optimal),
        *(least_score_by_score, optimal_when_squashed),
    ),
    Regular: (regularizers.regular,),
    Optima: (regularizers.optima, optima.prove_optima),
    Ordered: (prove_ordered,),
    Converges: (
        regularizers.converges,
        scores.converges,
        least_score_by_score,
    ),
    KeepsOrder: (
        regularizers.keeps_order,
        keeps_order,
    ),
    targets.SomeForm: (targets.some_form,),
    BestReport: (best_report,),
    Traced: (between_knots,),
    Arc: (optimum.by_ratio,),
    Slope: (optimum.by_slope,),
    Root: (optimum.by_substitution,),
    MinimumAt: (optimum.minimum,),
    NotOptimal: (optimum.ruled_out,),
}
WITNESSES = {"symmetric": symmetry.witnesses}
"""Candidate counterexamples for the verdicts that the tactics above decide with no method of their own."""
