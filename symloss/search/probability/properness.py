"""Tactics that prove the verdicts on a probability loss."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import indices_in, mentions
from symloss.algebra.normal import expanded
from symloss.algebra.terms import EACH, ETA, D, Entry, N, P
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.properness import LINE, stationarity, unfolded
from symloss.kernel.replay import witness_loss
from symloss.record.families import WITH_FORMULAS
from symloss.record.findings import Verdict
from symloss.search.core.concavity import breakpoints
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks, looks_concave
from symloss.search.core.settings import settings
from symloss.search.probability.counterexamples import first_witnesses
from symloss.search.probability.regret import from_regret
from symloss.search.probability.steepness import by_steepness
from symloss.tidy.forms import tidy
from symloss.tidy.gather import length

KEYS = ("concave", "proper", "strictly_proper", "fair", "convex")
WEAKER = {"strictly_proper": "proper", "proper": "concave"}
MAX_LISTED = 10
QUICK_WORK = 90


def is_ours(goal: Holds) -> bool:
    return goal.key in KEYS and WITH_FORMULAS.holds(goal.loss.definition)


def can_list(loss: Loss) -> bool:
    return loss.n != N and not loss.ctx.explicit and loss.n <= MAX_LISTED


def prove_verdict(prover: Prover, goal: Holds) -> Proof | None:
    if not is_ours(goal) or goal.truth != 1:
        return None
    loss = goal.loss
    if goal.key in WEAKER and prover.knows(replace(goal, key=WEAKER[goal.key], truth=tm.ZERO)):
        return None
    for kept in range(len(loss.ctx.facts)):
        if prover.knows(replace(goal, loss=replace(loss, ctx=replace(loss.ctx, facts=loss.ctx.facts[:kept])))):
            return prover.by("fewer_hypotheses", goal, kept=kept)
    if loss.kind.startswith("pairwise") and goal.key in KEYS[:3]:
        return prover.by("pairwise", goal)
    if can_list(loss) and (loss.n == 2 or loss.n <= 5 and _is_easier_listed(loss)):
        return prover.by("list_classes", goal)
    if loss.n != N and loss.n > MAX_LISTED and not loss.ctx.explicit:
        with prover.limited(QUICK_WORK):  # Samples of a few classes are much cheaper.
            if proof := prover.by("every_n", goal, smaller=1):
                return proof
    if not _is_plausible(goal):
        return None
    with prover.limited(QUICK_WORK):
        proof, finished = _attempt(prover, goal), prover.work > 0
    if proof or _has_counterexample(goal):
        return proof
    proof = None if finished else _attempt(prover, goal)
    return proof or (prover.by("list_classes", goal) if can_list(loss) else None)


def _is_easier_listed(loss: Loss) -> bool:
    """Whether there is an extremum over pairs of classes, or a function of the classes' numbers, as in |i - j|."""

    def is_awkward(x: Expr) -> bool:
        if isinstance(x, tm.ClassMax | tm.ClassMin):
            return mentions(x.args[1], tm.ClassMax, tm.ClassMin)
        on_numbers = bool(indices_in(x)) and not mentions(x, Entry)
        return on_numbers and isinstance(x, tm.Extreme | tm.IsPositive | tm.IsNonnegative | sp.Function)

    return any(map(is_awkward, tm.subterms(loss.risk)))


def _attempt(prover: Prover, goal: Holds) -> Proof | None:
    try:
        return from_regret(prover, goal) or _directly(prover, goal)
    except tm.Unsupported:
        return None


def _has_counterexample(goal: Holds) -> bool:
    """A look at the simplest settings, before a long search for a proof."""
    if goal.key == "fair" or goal.loss.definition.functions:
        return False
    cases = (witness_loss(goal.loss, Verdict(goal.key, "", None, (), n, values)) for n, values in settings(goal.loss))
    return any(first_witnesses(loss, goal.key) for loss in islice(cases, 2))


def _is_plausible(goal: Holds) -> bool:
    loss = goal.loss
    if goal.key == "convex":
        return all(looks_concave(-loss.partial(y), P, loss.inside) for y in loss.classes)
    return goal.key == "fair" or looks_concave(loss.risk, P, loss.inside, goal.key == "strictly_proper")


def risk_forms(loss: Loss) -> Iterator[Expr]:
    """Forms of L(p, p) for a proof of concavity: a given one as it was typed."""
    if loss.kind == "bayes_risk":
        yield loss.risk
        return
    risk = unfolded(loss.risk, loss.inside)
    yield (neat := tidy(risk, loss.inside))
    if (
        not mentions(risk, *pieces.PIECEWISE[1:])
        and length(plain := expanded(risk, loss.inside)) < 600
        and plain != neat
    ):
        yield plain


def _directly(prover: Prover, goal: Holds) -> Proof | None:
    loss = goal.loss
    if goal.key == "convex" and (proof := prover.by("convex_by_symmetry", goal)):
        return proof
    if goal.key in ("concave", "fair", "convex"):
        return prover.by(
            {"concave": "concave_inside", "fair": "vertex_values", "convex": "convex_inside"}[goal.key], goal
        )
    if goal.key == "strictly_proper":
        if not prover.prove(replace(goal, key="proper")):
            return None
        forms = risk_forms(loss)
        return first(by_steepness(prover, goal, x) or prover.by("strictly_concave", goal, risk=x) for x in forms)
    if loss.kind == "bayes_risk":
        return prover.by("supergradient", goal)
    partials = [unfolded(loss.partial(y), loss.inside) for y in loss.classes]
    if not any(pieces.varies_in_pieces(x, P) for x in partials):
        if not looks(stationarity(loss, Entry(D, EACH)), "==", loss.inside.summing_to_zero(D)):
            return None
        if proof := first(prover.by("stationary", goal, risk=risk) for risk in risk_forms(loss)):
            return proof
    if loss.ctx.explicit and loss.n == 2 and (proof := prover.by("binary_pieces", goal, points=kinks(loss))):
        return proof
    return prover.by("by_definition", goal) if loss.ctx.explicit and loss.n <= 6 else None


def kinks(loss: Loss) -> tuple[Expr, ...]:
    """The values of eta at which a piece of a binary loss changes."""
    terms = [loss.partial(y) for y in loss.classes] if loss.kind == "loss" else [loss.risk]
    both = tm.Term(*(tm.plug(term, LINE) for term in terms))
    return tuple(breakpoints(both, ETA, loss.ctx.between(ETA, 0, 1)))
