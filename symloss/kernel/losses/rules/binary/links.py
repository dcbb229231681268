"""A composition that is given by a scalar link, or by a weight, restated with partial losses and an inverse link."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.continuity import is_continuous
from symloss.algebra.limits import limit
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import ETA, ONE, ZERO, P, V
from symloss.kernel.core.goals import Goal, defined, met, require, smooth
from symloss.kernel.core.rules.signs import within
from symloss.kernel.losses.goals import Equals, HasNone, Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.one_number import Pair
from symloss.kernel.losses.rules.binary.curve import Curve, Traced, constants, ordered
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import Losses
from symloss.syntax import tree as t

_AT_ETA: dict[sp.Symbol, tm.Vector] = {P: (ETA, 1 - ETA)}
_FOR_ALL_LINKS = "bayes_risk partial_loss link proper_composite classification_calibrated"
_COMPOSED_WEIGHT = Losses("a weight that is composed with a link", lambda d: d.kind == "weight" and d.is_composed)


def redefined(loss: Loss, **changes: Any) -> Loss:
    return replace(loss, definition=replace(loss.definition, **changes))


def given_link(loss: Loss) -> tuple[Expr, list[Goal]]:
    """The link with which a probability loss is composed, in eta; and the goals under which it has a value."""
    d, ctx = loss.definition, loss.ctx.between(ETA, 0, 1)
    require(d.link is not None and d.scalar_score and loss.n == 2, "the loss is not composed with a scalar link")
    link, needs = loss.read(d.link or (), ONE, ctx, _AT_ETA)
    link = pieces.resolve(link, ctx)
    constants(tm.substitute(link, {ETA: tm.Parameter("eta")}))
    return link, met(needs)


def continuous_link(loss: Loss, direction: int) -> tuple[Expr, Pair, list[Goal]]:
    """The link, its limits at 0 and 1, and the goals under which the second is larger (1) or smaller (-1)."""
    require(direction in (1, -1), "there is no such direction")
    link, goals = given_link(loss)
    if pieces.varies_in_pieces(link, ETA):
        require(is_continuous(link, ETA, loss.ctx), "the link may jump")
    else:
        goals += smooth(link, ETA, loss.ctx.between(ETA, 0, 1))
    ends = tuple(limit(link, ETA, end, 1 - 2 * end, loss.ctx) for end in (0, 1))
    low, high = ends[::direction]
    return link, ends, [*goals, *ordered(low, high, ">", loss.ctx)]


def monotone_link(loss: Loss, direction: int) -> tuple[Expr, Pair, list[Goal]]:
    """As `continuous_link`, with the goals under which it is analytic and strictly rises (1) or falls (-1)."""
    (link, ends, goals), ctx = continuous_link(loss, direction), loss.ctx.between(ETA, 0, 1)
    require(not pieces.varies_in_pieces(link, ETA), "the link has pieces, and no inverse of it was found")
    return link, ends, [*goals, *met([(direction * normal(derivative(link, ETA), ctx), ">=", ctx)])]


def _node(loss: Loss, x: Expr) -> t.Node:
    node = to_tree(x)
    require(is_zero(loss.read(node, ONE, loss.ctx)[0] - x, loss.ctx), "a term does not read back")
    return node


def with_inverse(loss: Loss, inverse: t.Node, direction: int) -> Loss:
    """The same composition given by an inverse link, on the range of the link."""
    low, high = ([] if x.is_infinite else [_node(loss, x)] for x in continuous_link(loss, direction)[1][::direction])
    chain = (*low, t.Var("v"), *high)
    tests: list[t.Node] = [t.Compare(("<=",) * (len(chain) - 1), chain)] if len(chain) > 1 else []
    tests += filter(None, [loss.definition.domain])
    domain = t.Logic("and", tuple(tests)) if len(tests) > 1 else next(iter(tests), None)
    return redefined(loss, link=None, inverse_link=inverse, domain=domain)


@theorem(Holds, Shows, Equals, HasNone)
def link_inverted(goal: Holds | Shows | Equals | HasNone, inverse: t.Node, direction: int) -> list[Goal]:
    """A continuous link that some formula undoes is strictly monotone, and maps [0, 1] onto the interval between its
    limits. If the formula is continuous on that interval, it is the inverse."""
    require(t.free_names(inverse) <= {"v"}, "the inverse is not a formula in the score")
    loss, ctx = goal.loss, goal.loss.ctx.between(ETA, 0, 1)
    link, ends, goals = continuous_link(loss, direction)
    bounds = ((s * (V - end), ">=") for s, end in zip((1, -1), ends[::direction]) if not end.is_infinite)
    scores = loss.ctx.assume(*bounds)
    term, needs = loss.read(inverse, ONE, scores)
    undone = tm.substitute(term, {V: link})
    require(is_continuous(term, V, loss.ctx) and not undone.has(tm.UNDEFINED), "the inverse may jump, or have no value")
    goals += [*met([*needs, (undone - ETA, "==", ctx)]), *defined(term, scores)]
    # The formula is known to have a value only between the limits, so the link has to stay there.
    low, high = ends[::direction]
    pieced = pieces.varies_in_pieces(link, ETA)
    goals += within(link, low, high, ctx, ">=") if pieced else monotone_link(loss, direction)[2]
    return [*dict.fromkeys(goals), replace(goal, loss=with_inverse(loss, inverse, direction))]


def with_straight_link(loss: Loss, direction: int, centre: Expr) -> Loss:
    """The composition with eta = centre + direction v. An end of [0, 1] is allowed if the link is finite there."""
    require(loss.definition.domain is None, "the scores are restricted")
    constants(centre)
    ends = monotone_link(loss, direction)[1][::direction]
    low, high = (_node(loss, direction * (end - centre)) for end in (ZERO, ONE)[::direction])
    domain = t.Compare(tuple("<" if end.is_infinite else "<=" for end in ends), (low, t.Var("v"), high))
    return redefined(loss, link=None, inverse_link=_node(loss, centre + direction * V), domain=domain)


@theorem(Holds, Shows, Equals, HasNone, answers=_FOR_ALL_LINKS)
def link_straightened(goal: Holds | Shows | Equals | HasNone, direction: int, centre: Expr) -> list[Goal]:
    """The Bayes risk, the proper loss and proper compositeness are the same for all strictly monotone links. So is
    whether some score is optimal, and so is calibration, among the links that have one direction and vanish at one
    `centre`. The link is the given one if, with the straight link, the honest score is the only optimal one."""
    loss = goal.loss
    link, _, goals = monotone_link(loss, direction)
    straight = replace(goal, loss=with_straight_link(loss, direction, centre))
    require(not isinstance(goal, Shows) or dict(goal.witness).keys() <= {"p", "q"}, "the witness names a score")
    if goal.key == "classification_calibrated":
        there = tm.substitute(link, {ETA: centre})
        require(not there.has(tm.UNDEFINED), "the link has no value at the centre")
        goals += met([(centre, ">", loss.ctx), (1 - centre, ">", loss.ctx), (there, "==", loss.ctx)])
    elif goal.key == "link" and isinstance(straight, Equals):
        require(straight.formula == loss.definition.link, "the formula is not the given link")
        honest = t.Mul((t.number(direction), t.Add((t.Var("eta"), t.Neg(_node(loss, centre))))))
        straight = replace(straight, formula=honest)
    elif isinstance(goal, HasNone):
        require(goal.key in ("link", "partial_loss"), "the finding depends on the link")
    return [*goals, *defined(centre, loss.ctx), straight]


def slopes_by_link(loss: Loss, direction: int) -> tuple[Curve, Expr, Pair]:
    """The curve of the loss with v = eta (or -eta), the slope of the link, and those of the losses by the link."""
    straight = with_straight_link(loss, direction, ZERO)
    curve = Curve(straight, (ZERO, ONE) if direction > 0 else (-ONE, ZERO))
    require(curve.is_continuous, "the loss may jump")
    cell = curve.cell(1)
    pace = cell.derived(tm.substitute(given_link(loss)[0], {ETA: direction * V}))
    return curve, pace, tuple(normal(slope / pace, cell.ctx) for slope in cell.slopes)


@theorem(Holds, proves="convex")
def convex_through_link(goal: Holds, direction: int) -> list[Goal]:
    """By the chain rule the slope of a composite partial loss is l_y'(eta)/psi'(eta), where psi is the link. The loss
    is convex if both slopes grow with the score."""
    curve, pace, slopes = slopes_by_link(goal.loss, direction)
    cell = curve.cell(1)
    needs = [(pace, ">", cell.ctx), *((cell.derived(slope), ">=", cell.ctx) for slope in slopes)]
    return [*monotone_link(goal.loss, direction)[2], Traced(curve), *met(needs)]


def uncomposed(loss: Loss) -> Loss:
    return redefined(loss, link=None, inverse_link=None, domain=None)


def with_partial_losses(loss: Loss, partial_losses: t.Formula) -> Loss:
    return redefined(loss, kind="loss", formula=partial_losses, orientation="loss")


@theorem(Holds, Shows, Equals, HasNone, about=_COMPOSED_WEIGHT)
def weight_integrated(goal: Holds | Shows | Equals | HasNone, partial_losses: t.Formula) -> list[Goal]:
    """To compose the loss with a given weight is to compose its partial losses, if they are continuous."""
    loss = with_partial_losses(goal.loss, partial_losses)
    require(uncomposed(loss).is_continuous, "the partial losses may jump")
    return [Equals(uncomposed(goal.loss), "partial_loss", partial_losses), replace(goal, loss=loss)]
