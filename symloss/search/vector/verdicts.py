"""Tactics that prove a loss on a vector of scores convex, proper composite or classification calibrated."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.normal import expanded, normal
from symloss.algebra.terms import EACH, Entry, N, P, T, V, Vector
from symloss.kernel.core.goals import Concave, Goal
from symloss.kernel.core.proofs import Proof
from symloss.kernel.core.rules.concavity import is_affine
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.predictions import Predictions, predictions
from symloss.kernel.losses.rules.vector.consistency import KEY, slope_at_tie
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.vectors import listed
from symloss.search.core.prover import Prover, first
from symloss.search.vector import formulas as fm
from symloss.search.vector import views as vw
from symloss.search.vector.optima import looks_markov, whole_inverse
from symloss.syntax.definition import Role
from symloss.tidy.gather import constant_factor, spread
from symloss.tidy.vectors import loose

MAX_LISTED = 4


def is_ours(goal: Holds) -> bool:
    """Of the verdicts on a probability loss, only the calibration of one that a score loss factors through."""
    d = goal.loss.definition
    wanted = (
        goal.key in ("convex", "proper_composite", KEY)
        if d.is_score_loss
        else goal.key == KEY and d.role is Role.AUXILIARY
    )
    return wanted and not goal.given and vw.is_on_vectors(goal.loss)


def is_piecewise_linear(space: Space) -> bool:
    def linear(x: Expr) -> bool:
        if not space.varies(x) or x.is_Symbol or isinstance(x, Entry):
            return True
        moving = [arg for arg in x.args if space.varies(arg)]
        joins = x.is_Add or isinstance(x, (*pieces.PIECEWISE, tm.ClassSum)) or x.is_Mul and len(moving) == 1
        return bool(joins) and all(map(linear, moving))

    return all(linear(space.partial(y)) for y in space.loss.classes) and all(linear(x) for x, _ in space.domain)


def prove_on_vectors(prover: Prover, goal: Holds) -> Proof | None:
    if goal.truth != 1 or not is_ours(goal):
        return None
    space, loss = predictions(goal.loss), goal.loss
    proof = {"convex": _convex, "proper_composite": _composite, KEY: _calibrated}[goal.key](prover, goal, space)
    if proof is None and loss.definition.is_score_loss and not _seems_to_hold(space, goal.key):
        _suggest_exceptions(prover, goal)
    can_list = loss.n != N and not loss.ctx.explicit and loss.n <= (MAX_LISTED if goal.key == "convex" else 2)
    return proof or (prover.by("list_classes", goal) if can_list else None)


def _convex(prover: Prover, goal: Holds, space: Predictions) -> Proof | None:
    if not vw.looks_convex(space):
        return None
    return prover.using("convex_in_scores", goal, {}, lambda premise: by_convex_parts(prover, premise))


def by_convex_parts(prover: Prover, goal: Goal) -> Proof | None:
    """A logarithm of a sum of exponentials is recognised as such, before any second derivative is taken."""
    if not isinstance(goal, Concave) or not goal.expr.has(sp.log) or not goal.expr.has(sp.exp):
        return prover.prove(goal)
    if proof := prover.by("log_convex", goal):
        return proof
    factor, rest = constant_factor(goal.expr, V)
    if factor not in (1, -1) and isinstance(rest, sp.log) and vw.sign_at_sample(factor, goal.ctx) < 0:
        return prover.using("scale", goal, {"factor": -factor, "function": -rest}, lambda x: by_convex_parts(prover, x))
    for form in _forms(goal):
        terms = spread(form, V)
        flat = sp.Add(*(term for term in terms if is_affine(term, V)))
        parts = tuple(x for x in (*(term for term in terms if not is_affine(term, V)), flat) if x != 0)
        fits = parts != (goal.expr,) and len(parts) < 8
        if fits and (
            proof := prover.using("concave_sum", goal, {"parts": parts}, lambda x: by_convex_parts(prover, x))
        ):
            return proof
    return prover.prove(goal)


def _forms(goal: Concave) -> Iterator[Expr]:
    """The function, then with the logarithms of its products taken apart, then multiplied out."""

    def apart(x: Expr) -> Expr:
        if not isinstance(x, sp.log):
            return tm.transform(x, apart, tm.symbols(x)) if x.has(sp.log) else x
        powers = [factor.as_base_exp() for factor in sp.Mul.make_args(x.args[0])]
        return (
            sp.Add(*(k * sp.log(base) for base, k in powers))
            if all(b.is_negative is not True for b, _ in powers)
            else x
        )

    yield goal.expr
    yield apart(goal.expr)
    yield expanded(goal.expr, loose(goal.ctx))


def _composite(prover: Prover, goal: Holds, space: Predictions) -> Proof | None:
    return prover.by("scores_match_probabilities", goal) if _seems_to_hold(space, goal.key) else None


def _suggest_exceptions(prover: Prover, goal: Holds) -> None:
    """Values of a parameter at which a verdict that fails elsewhere seems to hold."""
    for gap in vw.exceptions(goal.loss, lambda space: _seems_to_hold(space, goal.key)):
        prover.suggest(gap)


def _seems_to_hold(space: Predictions, key: str) -> bool:
    if key == KEY:
        return space.is_symmetric
    return vw.looks_convex(space) if key == "convex" else looks_markov(space) or whole_inverse(space) is not None


def curve_of(space: Predictions, vector: Vector, variable: sp.Symbol) -> Expr:
    """The entry of a vector as a function h(t) of the same entry of the variable, with sums over the classes fixed."""
    if not isinstance(vector, tuple):
        return tm.substitute(vector, {Entry(variable, EACH): T})
    sums = {x: x for x in vw.aggregates(vector, variable)}
    return tm.substitute(vector[0], sums | {Entry(variable, 1): T})


def _calibrated(prover: Prover, goal: Holds, space: Predictions) -> Proof | None:
    if is_piecewise_linear(space) and not space.are_reports:
        return None
    proof = first(prover.by(rule, goal, **certificate) for rule, certificate in ways_to_calibration(space))
    if proof is None and vw.looks_convex(space) and space.is_symmetric:
        prover.suggest(normal(*slope_at_tie(space)))
    return proof


def through_report(space: Predictions) -> dict[str, object] | None:
    """The certificate that the loss is a probability loss, at a report that ranks the classes as the scores do."""
    view, found = vw.general(space), fm.onto_simplex(space)
    if found is None:
        return None
    curve = space.loss.known(curve_of(view, (fm.onto_simplex(view) or found).report, V))
    return {"report": found.report, "inner": found.inner, "section": found.section, "curve": curve}


def ways_to_calibration(space: Predictions) -> Iterator[tuple[str, dict[str, object]]]:
    view = vw.general(space)
    if fm.looks_honest(space):
        yield "calibrated_if_strict", {}
    if fm.prefers_factoring(space) and (certificate := through_report(space)):
        yield "same_ranking", certificate
    if (terms := vw.curves(space)) and all(len(set(listed(x))) == 1 for x in terms):
        a, b = (listed(x)[0] for x in terms)
        yield "falling_terms", {"a": a, "b": b}
        yield "turning_terms", {"a": a, "b": b}
        if vw.looks_convex(space):
            yield "slope_at_zero", {"a": a, "b": b}
    if fading := fm.fading_penalty(space):
        yield "penalised_shift", {"rest": fading[0].rest, "penalty": fading[0].penalty, "shift": fading[1]}
    if vw.looks_convex(space):
        yield "slope_at_ties", {}
        if not terms and (centred := vw.centred_curves(space)):
            yield "slope_at_zero", {"a": centred[0], "b": centred[1]}
        for link in fm.links(view):
            yield "increasing_link", {"link": vw.fit(space, link), "curve": space.loss.known(curve_of(view, link, P))}
    if penalty := fm.penalty_of(space):
        for shift in fm.removing_shifts(space, penalty):
            yield "penalised_shift", {"rest": penalty.rest, "penalty": penalty.penalty, "shift": shift}
    if not fm.prefers_factoring(space) and (certificate := through_report(space)):
        yield "same_ranking", certificate
