"""Properness where the usual calculus stops: sums of proper losses that jump, and risks that are unbounded below."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.limits import limit
from symloss.algebra.raising import to_tree
from symloss.algebra.signs import evident
from symloss.algebra.terms import EACH, D, Entry, N, P, T, V, Y
from symloss.kernel.core.goals import STRICT, WEAK, Concave, Goal, Sign, defined, require
from symloss.kernel.losses.boundary import ends_are_limits, is_unbounded
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.leaders import depends_on_order_alone
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.reading import SCORE, separated_term, unlisted
from symloss.kernel.losses.rules.kinks import retyped
from symloss.kernel.losses.rules.properness import smooth_partials, stationarity
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import given_by
from symloss.syntax import tree as t


def summands(node: t.Node) -> list[t.Node]:
    return [x for term in node.terms for x in summands(term)] if isinstance(node, t.Add) else [node]


def _on_closed_simplex(loss: Loss, *facts: tuple[Expr, str]) -> tuple[Expr, bool]:
    """The partial loss, and whether its formula has a value on the boundary too."""
    require(isinstance(loss.definition.formula, t.Node), "the loss is given class by class")
    loss = unlisted(loss)
    in_unit_interval = ((Entry(P, EACH), ">="), (1 - Entry(P, EACH), ">="))
    ctx = replace(loss.ctx, universal=(*loss.ctx.universal, *in_unit_interval)).assume(*facts)
    term, needs = loss.given(Y, ctx, {})
    return term, all(evident(*need) for need in needs)


def parts_of(loss: Loss, jumping: tuple[int, ...]) -> tuple[Loss, Loss]:
    """The summands that are not at these places, and those that are."""
    formula = loss.definition.formula
    terms = list(enumerate(summands(formula))) if isinstance(formula, t.Node) else []
    first, second = ([x for k, x in terms if (k in jumping) == side] for side in (False, True))
    require(first and second, "the formula is no sum of two parts")
    return retyped(loss, t.Add(tuple(first))), retyped(loss, t.Add(tuple(second)))


def _is_finite_or_infinite(loss: Loss) -> bool:
    """Whether the formula lacks a value only where the loss is infinite."""
    if _on_closed_simplex(loss)[1]:
        return True
    term, has_value = _on_closed_simplex(loss, (Entry(P, Y), ">"))
    curve = tm.substitute(term, {Entry(P, Y): T})
    return has_value and P not in tm.symbols(curve) and limit(curve, T, tm.ZERO, 1, loss.ctx) == sp.oo


@theorem(Holds, proves="proper strictly_proper", about=given_by("loss"))
def sum_of_proper(goal: Holds, jumping: tuple[int, ...]) -> list[Goal]:
    """A proper loss plus a finite proper loss is proper, and strictly so if the first is. Where the first is a limit on
    the boundary, the second must not matter or not change on the way: it depends on the order of the entries alone."""
    first, second = parts_of(goal.loss, jumping)
    term, has_value = _on_closed_simplex(second)
    adds_up = depends_on_order_alone(term) and first.is_continuous
    require(adds_up or has_value and _is_finite_or_infinite(first), "the parts may not add up on the boundary")
    return [replace(goal, loss=first), Holds(second, "proper")]


def binary_part(loss: Loss) -> Loss:
    """The loss (a, b) for two classes, where l_y(q) is a(q_y) plus the sum of b(q_j) over the other classes."""
    term, has_value = _on_closed_simplex(loss)
    require(has_value, "the formula may have no value on the boundary")
    curves = [tm.substitute(x, {SCORE: Entry(P, 1)}) for x in separated_term(tm.plug(term, {P: Entry(V, EACH)}))]
    require(not any(x.has(N, tm.Over) for x in curves), "a term depends on the number of classes")
    facts = tuple(fact for fact in loss.ctx.facts if not fact[0].has(N, tm.Over, Entry))
    d = replace(loss.redefined("loss", tuple(map(to_tree, curves))).definition, classes=2, min_classes=2)
    return Loss(d, Context(sp.Integer(2), facts=facts, explicit=True, shapes=loss.ctx.shapes), ((N, sp.Integer(2)),))


@theorem(Holds, proves="proper strictly_proper", about=given_by("loss"))
def each_against_the_rest(goal: Holds) -> list[Goal]:
    """Let l_y(q) be a(q_y) plus the sum of b(q_j) over j != y, with finite a and b. Its risk is the sum over j of the
    risks of the binary loss (a, b) at p_j and q_j. So it is proper, or strictly proper, if that is."""
    require(not any(x.arity for x in goal.loss.definition.parameters), "a parameter depends on the classes")
    return [replace(goal, loss=binary_part(goal.loss))]


@theorem(Holds, proves="proper strictly_proper", about=given_by("loss", "bayes_risk"))
def tangents_of_unbounded_risk(goal: Holds, risk: Expr) -> list[Goal]:
    """Let each L(., q) inside the simplex be a tangent of a concave risk, which is unbounded below. On the boundary
    L(p, q) is the limit as q comes from the centre, also where its terms are infinite with both signs. Then the loss is
    proper. With two classes it is strictly proper if the risk is strictly concave, as L(p, q) then rises strictly while
    q moves away from p."""
    loss, inside, is_strict = goal.loss, goal.loss.inside, goal.key == "strictly_proper"
    require(is_unbounded(loss), "the risk is not infinite at a vertex")
    require(not is_strict or loss.n == 2, "several reports on the boundary may have the risk minus infinity")
    goals = [*smooth_partials(loss), *ends_are_limits(loss), *defined(risk, inside)]
    if loss.kind == "loss":
        goals.append(Sign(stationarity(loss, Entry(D, EACH)), "==", inside.summing_to_zero(D)))
    return [*goals, Sign(loss.risk - risk, "==", inside), Concave(risk, P, inside, STRICT if is_strict else WEAK)]
