"""Rules for scores under a domain: a pinned class, a box, a ball, or scores that are divided by their length."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative, partial
from symloss.algebra.context import Context, indices_in
from symloss.algebra.continuity import is_continuous
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import EACH, ZERO, Entry, K, P, T, V, Vector, Y
from symloss.kernel.core.goals import Goal, Sign, defined, require, smooth
from symloss.kernel.core.rules.concavity import is_affine
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.predictions import Optimal, Predictions, names_no_class, predictions, spelt_out
from symloss.kernel.losses.rules.vector.consistency import KEY
from symloss.kernel.losses.rules.vector.optimum import with_scores
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import listed, only
from symloss.record.families import ON_SCORES

SQUARED_LENGTH = tm.total(Entry(V, EACH) ** 2)


def pinned_class(space: Predictions) -> Expr | None:
    """The class c, if the domain is v_c = 0."""
    (x, relation), *others = space.domain
    x = -x if x.could_extract_minus_sign() else x
    is_pinned = isinstance(x, Entry) and x.args[0] == V and relation == "==" and not indices_in(x)
    return x.args[1] if is_pinned and not others else None


def unrestricted(space: Predictions) -> Predictions:
    """A loss on all scores that is the given one on its domain. Where that is v_c = 0, it ignores shifts: if the
    formula does not, each v_j in it is read as v_j - v_c."""
    loss = space.loss
    require(space.domain, "the scores have no domain")
    whole, pinned = predictions(with_scores(loss, domain=None)), pinned_class(space)
    if pinned is None or whole.ignores_shifts or space.has_fixed_sum or loss.kind != "score_loss":
        return whole
    relative = spelt_out(loss.definition.formula or (), "v", to_tree(Entry(V, Y) - Entry(V, pinned)))
    return predictions(with_scores(loss, domain=None, formula=relative))


@theorem(Optimal, about=ON_SCORES)
def without_domain(goal: Optimal) -> list[Goal]:
    """A prediction that is optimal among all scores, and lies in the domain, is optimal there."""
    space = predictions(goal.loss)
    whole = unrestricted(space)
    return [*whole.goals, *space.allow(goal.v, goal.ctx), replace(goal, loss=whole.loss)]


@theorem(Holds, answers=f"{KEY} proper_composite", about=ON_SCORES)
def shifted_into_domain(goal: Holds, shift: Expr) -> list[Goal]:
    """Let a loss ignore shifts, and let every v have a `shift` that lies in the domain. Then the domain does not change
    whether it is calibrated; nor whether it is proper composite, if the domain is one affine equation."""
    space = predictions(goal.loss)
    whole = unrestricted(space)
    require(whole.ignores_shifts, "a shift changes the loss")
    if goal.key != KEY:
        (x, relation), *others = space.domain
        is_plane = relation == "==" and is_affine(x, V) and not indices_in(x)
        require(is_plane and not others, "the domain is not one affine equation")
    only(shift, V)
    moved = space.vector(lambda k: Entry(V, k) + shift)
    return [*whole.goals, *space.allow(moved, whole.ctx), replace(goal, loss=whole.loss)]


@theorem(Holds, proves=KEY, about=ON_SCORES)
def either_class_may_lead(goal: Holds, v: Vector, u: Vector) -> list[Goal]:
    """A convex and calibrated loss on two scores that ignores shifts stays calibrated on a convex domain that holds a v
    with v_1 > v_2 and a u with u_1 < u_2.

    The risk is a convex function of the lead of the likelier class, and is lower at each small positive lead than at
    all that are not positive.
    """
    space, ctx = predictions(goal.loss), goal.loss.ctx
    whole = unrestricted(space)
    require(goal.loss.n == 2 and whole.ignores_shifts, "the loss is no function of the difference of two scores")
    goals = [*whole.goals, *space.convexity_of_domain]
    for side, x in ((1, v), (-1, u)):
        space.check(x)
        goals += [*space.allow(x, ctx), Sign(side * (tm.entry(x, 1) - tm.entry(x, 2)), ">", ctx)]
    return [*goals, Holds(whole.loss, "convex"), replace(goal, loss=whole.loss)]


def joint_constraints(space: Predictions) -> list[tuple[Expr, str]]:
    """Those conditions g >= 0 and g = 0 of the domain that tie several scores together."""

    def is_joint(x: Expr) -> bool:
        entries = {term for term in tm.subterms(x) if isinstance(term, Entry) and term.args[0] == V}
        return not indices_in(x) and (len(entries) > 1 or not all(map(tm.is_closed, entries)))

    closed = ((x, relation) for x, relation in space.domain if relation in (">=", "<=", "==") and is_joint(x))
    return [(-x, ">=") if relation == "<=" else (x, relation) for x, relation in closed]


def lagrangian_slope(space: Predictions, multipliers: tuple[Expr, ...], p: Vector, v: Vector, k: Expr) -> Expr:
    """The derivative by v_k of the risk less the multiples of the joint constraints, at p and v."""
    slope = tm.plug(space.risk_slope(k), {P: p, V: v})
    for (g, _), multiplier in zip(joint_constraints(space), multipliers):
        if multiplier != 0:
            slope -= multiplier * tm.plug(tm.substitute(partial(g, V, K), {K: k}), {V: v})
    return slope


@theorem(Optimal, about=ON_SCORES)
def lagrange_multipliers(goal: Optimal, multipliers: tuple[Expr, ...]) -> list[Goal]:
    """The conditions of Karush, Kuhn and Tucker suffice. Let a convex loss be differentiable on a domain that is given
    by concave g >= 0 and affine g = 0. Let each joint constraint have a multiplier m: zero, or else g is smooth and
    zero at v, and m >= 0 for an inequality. Then v is optimal if the slope r_k of the risk less the sum of the m g has
    r_k (u_k - v_k) >= 0 at v, for every class k and every allowed u."""
    space, ctx = predictions(goal.loss), goal.ctx
    constraints = joint_constraints(space)
    require(len(multipliers) == len(constraints), "there is not one multiplier a constraint")
    require(V not in ctx.symbols, "the prediction is not a given one")
    for x in (*listed(goal.p), *listed(goal.v)):
        only(x, P, EACH)
    goals = [*space.smoothness, *space.convexity_of_domain, *space.allow(goal.v, ctx)]
    for (g, relation), multiplier in zip(constraints, multipliers):
        if multiplier == 0:
            continue
        only(multiplier, P)
        require(not pieces.varies_in_pieces(g, V), "a constraint may have a kink")
        needs = domain.requirements(g, goal.loss.ctx, V)
        goals += [Sign(tm.plug(x, {V: goal.v}), to, ctx) for x, to, _ in needs]
        goals += [*defined(multiplier, ctx), Sign(tm.plug(g, {V: goal.v}), "==", ctx)]
        if relation == ">=":
            goals.append(Sign(multiplier, ">=", ctx))
    allowed = replace(ctx, centred=ctx.centred | space.ctx.centred, universal=ctx.universal + space.ctx.universal)
    allowed = allowed.assume(*space.ctx.facts)
    for y in goal.loss.classes:
        slope = lagrangian_slope(space, multipliers, goal.p, goal.v, y)
        goals.append(Sign(slope * (Entry(V, y) - tm.entry(goal.v, y)), ">=", allowed))
    return [*goals, Holds(goal.loss, "convex")]


def unlisted(space: Predictions) -> Predictions:
    """With one class standing for all."""
    return predictions(replace(space.loss, ctx=replace(space.loss.ctx, explicit=False)))


def squared_lengths(space: Predictions) -> Context:
    """With t the squared length of an allowed v, if the domain speaks of nothing else."""
    facts = [(tm.substitute(x, {SQUARED_LENGTH: T}), relation) for x, relation in space.domain]
    for x, _ in facts:
        only(x, T)
    return space.loss.ctx.assume((T, ">="), *facts)


@theorem(Holds, proves=KEY, about=ON_SCORES)
def order_on_spheres(goal: Holds, curve: Expr, scale: Expr, bound: Expr, holds_origin: int) -> list[Goal]:
    """Let the domain restrict only the length of v, and either exclude 0 or hold all short v. Let u = v/c be bounded,
    for a positive and continuous function c of that length. Let l_y(v) = h(u_y), where h is smooth, may depend on u
    through functions that treat the classes alike, and has h' < 0. Then the loss is calibrated.

    The closure of the set of all u is compact and made of spheres. At a minimiser on it with p_y > p_k, u_y < u_k would
    be improved by a swap, and u_y = u_k by a move along the sphere in the direction e_y - e_k.
    """
    space, ctx = unlisted(predictions(goal.loss)), replace(goal.loss.ctx, explicit=False)
    lengths = squared_lengths(space)
    only(curve, T, V)
    only(scale, T)
    only(bound)
    require(names_no_class(curve), "the loss does not treat the classes alike")
    require(is_continuous(scale, T, ctx), "the scale may jump")
    goals = [*space.goals, *defined(scale, lengths), Sign(scale, ">", lengths), *defined(bound, ctx)]
    goals.append(Sign(bound * scale**2 - T, ">=", lengths))
    if holds_origin:
        for x, relation in ((tm.substitute(x, {SQUARED_LENGTH: T}), relation) for x, relation in space.domain):
            require(relation[0] in "<>" and is_continuous(x, T, ctx), "the domain may not hold all short scores")
            goals += [*defined(x, ctx.assume((T, ">="))), Sign(tm.substitute(x, {T: ZERO}), relation[0], ctx)]
    else:
        goals.append(Sign(T, ">", lengths))
    scaled = Entry(V, EACH) / tm.substitute(scale, {T: SQUARED_LENGTH})
    form = tm.plug(tm.substitute(curve, {T: Entry(V, Y)}), {V: scaled})
    goals += [*smooth(curve, T, ctx), *smooth(curve, V, ctx), Sign(space.partial(Y) - form, "==", space.ctx)]
    return [*goals, Sign(-derivative(curve, T), ">", ctx)]
