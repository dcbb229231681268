"""Scores under a domain: shifts into it, optima on its boundary, and the tactics that use them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import partial
from symloss.algebra.context import Context, indices_in
from symloss.algebra.continuity import solve_linear
from symloss.algebra.limits import limit
from symloss.algebra.normal import normal
from symloss.algebra.terms import EACH, ONE, ZERO, Entry, K, P, T, Unsupported, V, Vector, Y
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.predictions import INFINITE, Optimal, Predictions, predictions
from symloss.kernel.losses.rules.vector.consistency import KEY
from symloss.kernel.losses.rules.vector.domains import (
    SQUARED_LENGTH,
    joint_constraints,
    squared_lengths,
    unlisted,
    unrestricted,
)
from symloss.kernel.losses.vectors import listed, mapped
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks
from symloss.search.vector import views as vw
from symloss.search.vector.lagrangian import LINE, least_score_by_score, solution
from symloss.search.vector.solving import solutions
from symloss.search.vector.stationary import LEVEL, UNKNOWN, risk_slope
from symloss.tidy.gather import coordinates


@lru_cache(maxsize=64)
def shift_free(space: Predictions) -> Predictions | None:
    """The loss without its domain, if it has one, and then ignores shifts."""
    with suppress(Rejected, Unsupported):
        if space.domain and unrestricted(space).ignores_shifts:
            return unrestricted(space)
    return None


def box(space: Predictions) -> tuple[Expr, Expr] | None:
    """The least and the greatest score, if the domain just bounds every score alike. An end may be infinite."""
    view, ends = vw.general(space), {1: -sp.oo, -1: sp.oo}
    for x, relation in view.domain:
        indices = indices_in(x)
        root = solve_linear(x, Entry(V, indices[0]), view.loss.ctx) if len(indices) == 1 else None
        if root is None or relation != ">=" or V in tm.symbols(root) or indices_in(root):
            return None
        ends[vw.sign_at_sample(normal(partial(x, V, indices[0]), view.ctx), view.loss.ctx)] = space.loss.known(root)
    return (ends[1], ends[-1]) if view.domain else None


@lru_cache(maxsize=64)
def shift_into(space: Predictions) -> Expr | None:
    """A function of v that, added to all scores, seems to take them into the domain and to leave the loss as it is."""
    if shift_free(space) is None:
        return None
    if ends := box(space):
        # A log-sum-exp is beyond every score, and is smooth.
        sides = [(end, side) for end, other, side in ((*ends, 1), (*ends[::-1], -1)) if other.is_infinite]
        shifts = [end + side * sp.log(tm.total(sp.exp(-side * Entry(V, EACH)))) for end, side in sides]
        return space.loss.known(shifts[0]) if shifts else None
    (x, _), *others = space.domain
    if others or indices_in(x):
        return None
    moved = normal(tm.plug(x, {V: space.vector(lambda k: Entry(V, k) + T)}), space.loss.ctx)
    shifts = solutions(moved, ZERO, T, space.loss.ctx)
    return next((shift for shift in shifts if vw.has_values(shift, space.loss.ctx)), None)


def farthest_for_first_class(space: Predictions) -> Iterator[Vector]:
    """Scores on the boundary of the domain, with the first as far ahead of the others as it allows."""
    ctx = space.loss.ctx
    if (ends := box(space)) and not any(end.is_infinite for end in ends):
        yield space.vector(lambda k: tm.If(tm.IsZero(k - 1), ends[1], ends[0]))
    for g, _ in joint_constraints(space)[:1]:
        ray, ahead = space.vector(lambda k: T * (space.loss.n * tm.IsZero(k - 1) - 1)), ctx.assume((T, ">"))
        for step in solutions(normal(tm.plug(g, {V: ray}), ahead), ZERO, T, ahead):
            if vw.all_look(step, ">", ctx):
                yield mapped(ray, lambda x: tm.substitute(x, {T: step}))  # noqa: B023


def on_constraint(space: Predictions) -> Iterator[Vector]:
    """Predictions, as functions of p, at which the gradient of the risk is a multiple of that of the one joint
    constraint, and that constraint is tight."""
    constraints = joint_constraints(space)
    if len(constraints) != 1 or space.ctx.explicit:
        return
    g, ctx = constraints[0][0], space.loss.inside.assume((LEVEL, ">"))
    gradient = tm.substitute(normal(partial(g, V, K), space.loss.ctx), {K: EACH})
    normal_vector = vw.varying(gradient, EACH, space.loss.ctx)
    for sign in (1, -1):
        equation = tm.substitute(risk_slope(space) + sign * LEVEL * normal_vector, {Entry(V, EACH): UNKNOWN})
        for v in () if coordinates(equation, V) else solutions(equation, ZERO, UNKNOWN, ctx):
            for level in solutions(normal(tm.plug(g, {V: v}), ctx), ZERO, LEVEL, ctx) if vw.has_values(v, ctx) else ():
                link = tm.substitute(v, {LEVEL: level})
                if vw.has_values(link, space.loss.inside) and _multipliers(space, space.whole(P), link, ctx):
                    yield link


def _multipliers(space: Predictions, p: Vector, v: Vector, ctx: Context) -> tuple[Expr, ...] | None:
    """That of the one joint constraint, if it seems to have the right sign."""
    ((g, relation),) = joint_constraints(space)
    k = ONE if space.ctx.explicit else K
    multiplier = normal(tm.plug(space.risk_slope(k) / partial(g, V, k), {P: p, V: v}), ctx)
    fits = K not in tm.symbols(multiplier) and (relation == "==" or vw.all_look(multiplier, ">=", ctx))
    return (multiplier,) if fits else None


def optimal_in_domain(prover: Prover, goal: Optimal) -> Proof | None:
    space = predictions(goal.loss)
    if not space.domain:
        return None
    if shift_into(space) is not None and (proof := prover.by("without_domain", goal)):
        return proof
    if (parted := solution(space)) and parted.ends != LINE and (proof := least_score_by_score(prover, goal)):
        return proof  # It says why clipping is right.
    if any(V in tm.symbols(x) for x in listed(goal.v)) or not vw.looks_convex(space):
        return None
    count = len(joint_constraints(space))
    if count == 1 and (found := _multipliers(space, goal.p, goal.v, goal.ctx)):
        return prover.by("lagrange_multipliers", goal, multipliers=found)
    return prover.by("lagrange_multipliers", goal, multipliers=(ZERO,) * count)


def decide_in_domain(prover: Prover, goal: Holds) -> Proof | None:
    """Calibration, and whether the loss is proper composite, by the shape of the set of scores."""
    d = goal.loss.definition
    if goal.key not in (KEY, "proper_composite") or not d.is_score_loss or not vw.is_on_vectors(goal.loss):
        return None
    space = predictions(goal.loss)
    if (shift := shift_into(space)) is not None and (proof := prover.by("shifted_into_domain", goal, shift=shift)):
        return proof
    if goal.key != KEY or goal.truth != 1:
        return None
    if goal.loss.n == 2 and shift_free(space) and (ends := box(space)):
        v, u = (space.vector(lambda k, j=j: tm.If(tm.IsZero(k - j), ends[1], ends[0])) for j in (1, 2))  # type: ignore[misc]
        return prover.by("either_class_may_lead", goal, v=v, u=u)
    return first(prover.by("order_on_spheres", goal, **certificate) for certificate in _on_spheres(unlisted(space)))


def _on_spheres(space: Predictions) -> Iterator[dict[str, object]]:
    loss, ctx = space.partial(Y), space.loss.ctx
    if not loss.has(SQUARED_LENGTH) and not any(x.has(SQUARED_LENGTH) for x, _ in space.domain):
        return
    lengths = squared_lengths(space)
    scale, unscaled = _scaling(loss)
    bounds = [root for x, _ in lengths.facts for root in solutions(x, ZERO, T, ctx) if root != 0 and scale == 1]
    if (far := limit(T / scale**2, T, sp.oo, -1, ctx)) not in INFINITE:
        bounds.append(far)
    holds_origin = all(looks(tm.substitute(x, {T: ZERO}), relation, ctx) for x, relation in lengths.facts)
    for form in (unscaled, normal(unscaled, ctx)):
        curve = tm.substitute(form, {Entry(V, Y): T})
        if Y not in tm.symbols(curve):
            yield from ({"curve": curve, "scale": scale, "bound": x, "holds_origin": int(holds_origin)} for x in bounds)
            return


def _scaling(loss: Expr) -> tuple[Expr, Expr]:
    """A function c of the squared length t by which the loss divides the scores, and the loss without it."""
    in_length = tm.substitute(loss, {SQUARED_LENGTH: T})
    for term in tm.subterms(in_length):
        factors = [x for x in term.args if T in tm.symbols(x) and V not in tm.symbols(x)] if term.is_Mul else []
        if factors and V in tm.symbols(term):
            unscaled = tm.substitute(
                in_length, {x.as_base_exp()[0]: ONE for x in factors} | dict.fromkeys(factors, ONE)
            )
            if T not in tm.symbols(unscaled):
                return 1 / sp.Mul(*factors), unscaled
    return ONE, loss
