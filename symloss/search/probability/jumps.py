"""Tactics for the properness of a loss that jumps, and of one whose risk is unbounded below."""

from __future__ import annotations

from symloss.algebra import terms as tm
from symloss.algebra.pieces import may_jump
from symloss.algebra.terms import P, Q, V, Y
from symloss.kernel.core.goals import Sign
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.boundary import is_unbounded
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.polyhedra.reading import unlisted
from symloss.kernel.losses.rules.mixtures import summands
from symloss.record.families import given_by
from symloss.search.core.prover import Prover, first
from symloss.search.probability.properness import risk_forms
from symloss.syntax import tree as t

KEYS = ("proper", "strictly_proper")
WORK = 300


def prove_with_jumps(prover: Prover, goal: Holds) -> Proof | None:
    """Two classes have a method of their own."""
    loss, formula = unlisted(goal.loss), goal.loss.definition.formula
    if goal.key not in KEYS or goal.truth != 1 or not given_by("loss").holds(loss.definition):
        return None
    if loss.n == 2 or not isinstance(formula, t.Node) or loss.is_continuous:
        return None
    terms = [loss.read(node, Y, loss.ctx)[0] for node in summands(formula)]
    jumping = tuple(k for k, x in enumerate(terms) if may_jump(x, P) or P not in tm.symbols(x))
    with prover.limited(WORK):
        return (
            prover.by("leaders_share", goal)
            or prover.by("risk_pair_by_pair", goal)
            or prover.by("sum_of_proper", goal, jumping=jumping)
            or prover.by("each_against_the_rest", goal)
        )


def prove_unbounded(prover: Prover, goal: Holds) -> Proof | None:
    loss = goal.loss
    if goal.key not in KEYS or goal.truth != 1 or not given_by("loss", "bayes_risk").holds(loss.definition):
        return None
    if not loss.is_continuous or not is_unbounded(loss):
        return None
    return first(prover.by("tangents_of_unbounded_risk", goal, risk=risk) for risk in risk_forms(loss))


def by_place_of_a_class(prover: Prover, goal: Sign) -> Proof | None:
    """For a count of the leading classes."""
    sums = (x for x in tm.subterms(goal.expr) if isinstance(x, tm.ClassSum))
    if not any(x.has(tm.Indicator) and x.has(tm.ClassMax) for x in sums) or goal.relation == "==":
        return None
    vectors = [x for x in (P, Q, V) if x in tm.symbols(goal.expr)]
    return prover.by("in_every_place", goal, vector=vectors[0]) if len(vectors) == 1 else None
