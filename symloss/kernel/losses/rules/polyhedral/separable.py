"""Losses f(v_y) + sum of h(v_j) over the other classes, on scores that sum to zero: calibration and psi for every n."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.terms import N, V
from symloss.kernel.core.goals import Goal, require
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.field import NOUGHT, UNIT, Field, dot, minus, scaled
from symloss.kernel.losses.polyhedra.piecewise import Reader, pieces, value
from symloss.kernel.losses.polyhedra.reading import SCORE, require_convex, separated, terms_of, unlisted
from symloss.kernel.losses.polyhedra.regions import Polyhedron
from symloss.kernel.losses.rules.bounds.general import TRANSFORM, is_function
from symloss.kernel.losses.rules.bounds.multiclass import broken_line
from symloss.kernel.losses.rules.polyhedral.ordinal import slopes
from symloss.kernel.losses.rules.polyhedral.verdicts import CALIBRATED
from symloss.kernel.losses.theorems import theorem
from symloss.syntax.definition import ZERO_ONE


def _require_centred(loss: Loss) -> None:
    bounds = terms_of(unlisted(loss))[1]
    require(not bounds and loss.definition.scores != "free", "the scores are not just those that sum to zero")


@theorem(Holds, proves=CALIBRATED)
def no_kink_on_top(goal: Holds) -> list[Goal]:
    """On the scores that sum to zero, let l_y(v) = f(v_y) + sum of h(v_j) over j != y, where f and h are convex,
    piecewise linear and bounded below. The loss is classification calibrated if both are affine on a neighbourhood of
    [0, oo), with f' < h' there: the greatest score lies in that set, so if it is v_y and p_k > p_y, then the risk falls
    as v_k rises and v_y falls."""
    _require_centred(goal.loss)
    terms, ctx = separated(goal.loss), unlisted(goal.loss).ctx
    for x in terms:
        require_convex(x, 1, ctx)
    field = Field.holding(terms, ctx)
    reader, on_top = Reader(field, V, 1), []
    for cell, forms in pieces([reader.read(x) for x in terms], Polyhedron.space(field, 1)):
        generators = [*(g for g, _ in cell.generators), *(scaled(s, x) for x in cell.lines for s in (UNIT, -UNIT))]
        for form, ray in ((form, g) for form in forms for g in generators if not g[-1]):
            field.need(dot(form, ray), ">=", "f or h is unbounded below")
        if any(field.holds(g[0], ">=") or field.side(g[0]) >= 0 for g in generators):
            on_top.append(tuple(form[0] for form in forms))
    require(all(field.is_zero(minus(x, on_top[0])) for x in on_top), "the greatest score may lie on a kink")
    field.need(on_top[0][1] - on_top[0][0], ">", "a score does no more good to its own class than to the others")
    return []


def hinge_on_others(loss: Loss) -> tuple[Expr, Expr]:
    """The positive a and b for which l_y(v) is the sum of a max(0, b + v_j) over j != y, on scores that sum to zero."""
    _require_centred(loss)
    f, h = separated(loss)
    require(f == 0, "the score of the true class counts")
    field = Field.holding([h], unlisted(loss).ctx)
    at_zero, at_one = (value(Reader(field, V, 1).read(h), (x,), field) for x in (NOUGHT, UNIT))
    for x in (at_zero, at_one - at_zero):
        field.need(x, ">", "the hinge is flat at zero")
    margin = field.term(at_zero / (at_one - at_zero))
    rise, fall = slopes(tm.substitute(h, {SCORE: SCORE - margin}), field)
    require(field.holds(fall, "=="), "the term is no hinge")
    return field.term(rise), margin


@theorem(Equals, answers=TRANSFORM)
def hinges_are_linear(goal: Equals) -> list[Goal]:
    """On the scores that sum to zero, let l_y(v) be the sum of a max(0, b + v_j) over j != y, with a, b > 0. Its
    psi-transform for the 0-1 loss is that of a b n (1 - q_y) on the simplex. For the shares q of the hinges in their
    sum keep the first place and have no greater losses, and v = b (n q - 1) has just those."""
    require(goal.loss.definition.target == ZERO_ONE and goal.loss.n == N, "the target is another, or n is fixed")
    a, b = hinge_on_others(goal.loss)
    return is_function(goal, a * b * N * broken_line(N))
