"""A binary loss that is given by its weight: its partial losses, integrated piece by piece, and tactics for it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.limits import leading, limit
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.raising import comparison, to_tree
from symloss.algebra.signs import evident
from symloss.algebra.terms import ETA, ONE, ZERO, Unsupported
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.rules.constructions.weights import bends, integrand_near_end, parameters_under, stretches
from symloss.kernel.losses.rules.representation import both
from symloss.record.findings import Named
from symloss.search.core.integrals import antiderivative, breakpoints
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks
from symloss.search.probability import counterexamples
from symloss.search.probability.properness import KEYS
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen
from symloss.tidy.forms import tidy

_POINTS = (sp.S.Zero, sp.S.One, *(sp.Rational(k, 8) for k in (4, 2, 6, 1, 3, 5, 7)))
_FACTORS = {1: 1 - C, 2: C}


@frozen
class Piece:
    """An integrand on an interval of c, and an antiderivative there if one was found."""

    low: Expr
    high: Expr
    integrand: Expr
    primitive: Expr | None
    ctx: Context

    def integral(self, low: Expr, high: Expr) -> Expr:
        """Between an end of the piece and eta, or between both ends."""
        if self.primitive is None:
            return tm.Integral.of(C, self.integrand, ONE, low, high)
        return self.at(high, -1) - self.at(low, 1)

    def at(self, end: Expr, side: int) -> Expr:
        assert self.primitive is not None
        value = tm.substitute(self.primitive, {C: ETA}) if end == ETA else limit(self.primitive, C, end, side, self.ctx)
        if value.is_infinite:
            raise Unsupported("an integral of the weight diverges inside the interval")
        return value


def _pieces(loss: Loss, factor: Expr, points: tuple[Expr, ...], ctx: Context, closed: bool) -> list[Piece]:
    found = []
    for low, high, inside in zip((ZERO, *points), (*points, ONE), stretches(points, C, ctx)):
        integrand = factor * pieces.resolve(loss.weight, inside)
        primitive = ZERO if is_zero(integrand, inside) else None
        with suppress(Unsupported):
            primitive = antiderivative(integrand, C, inside) if primitive is None and closed else primitive
        neat = tidy(integrand, inside)
        found.append(Piece(low, high, neat, None if primitive is None else tidy(primitive, inside), inside))
    return found


def growth(loss: Loss, y: int) -> Expr | None:
    """The power of the distance to its end that the integrand of l_y behaves like, if that decides its convergence."""
    with suppress(Unsupported):
        lead = leading(integrand_near_end(loss, y), loss.ctx)
        if lead.coefficient != 0 and (lead.logs == 0 or evident(lead.power + 1, "!=", loss.ctx)):
            return normal(lead.power, loss.ctx)
    return None


@lru_cache(maxsize=16)
def convergence(loss: Loss) -> t.Node | None:
    """The condition on the parameters under which both integrals converge at their ends."""
    margins = (power + 1 for y in _FACTORS if (power := growth(loss, y)) is not None)
    return both(*(comparison(normal(x, loss.ctx), ">") for x in margins if not evident(x, ">", loss.ctx)))


def integrals(loss: Loss) -> Iterator[t.Formula]:
    """Candidates for the partial losses: in closed form as far as one is found, and then as integrals."""
    return filter(None, (_integrals(loss, closed) for closed in (True, False)))


@lru_cache(maxsize=16)
def _integrals(loss: Loss, closed: bool) -> t.Formula | None:
    points, ctx = tuple(breakpoints(loss.weight, C, loss.ctx)), parameters_under(loss, convergence(loss))
    with suppress(Unsupported):
        return tuple(_glued(_pieces(loss, x, points, ctx, closed), y, points, ctx) for y, x in _FACTORS.items())
    return None


def _glued(parts: list[Piece], y: int, points: tuple[Expr, ...], ctx: Context) -> t.Node:
    """The partial loss of class y: on each piece, the whole pieces beyond it and its share of that one."""
    values = []
    for k, (piece, inside) in enumerate(zip(parts, stretches(points, ETA, ctx))):
        beyond = (other.integral(other.low, other.high) for other in (parts[k + 1 :] if y == 1 else parts[:k]))
        share = piece.integral(ETA, piece.high) if y == 1 else piece.integral(piece.low, ETA)
        values.append(to_tree(tidy(share + sp.Add(*beyond), inside)))
    eta, live = t.Var("eta"), [k for k, piece in enumerate(parts) if piece.primitive != 0]
    if len(live) == 1 and points and parts[live[0]].primitive is not None:
        low, high = parts[live[0]].low, parts[live[0]].high
        clipped: t.Node = t.Call("max", (eta, to_tree(low))) if low != 0 else eta
        clipped = t.Call("min", (clipped, to_tree(high))) if high != 1 else clipped
        if sum(x == eta for x in t.walk(values[live[0]])) == 1:
            return t.substitute(values[live[0]], {"eta": clipped})
    node = values[-1]
    for point, value in zip(points[::-1], values[-2::-1]):
        node = node if value == node else t.If(t.Compare(("<",), (eta, to_tree(point))), value, node)
    return node


def from_the_middle(loss: Loss) -> tuple[t.Node, ...]:
    """The integrals of a smooth weight from 1/2, if they have a closed form."""
    if not pieces.varies_in_pieces(loss.weight, C):
        with suppress(Unsupported):
            (one,), (two,) = (_pieces(loss, factor, (), loss.ctx, True) for factor in _FACTORS.values())
            losses = one.integral(ETA, sp.S.Half), two.integral(sp.S.Half, ETA)
            return tuple(to_tree(tidy(x, loss.ctx.between(ETA, 0, 1))) for x in losses)
    return ()


def has_integral(formula: t.Formula) -> bool:
    return any(isinstance(x, t.Integral) for entry in t.entries(formula) for x in t.walk(entry))


def _is_given_by_weight(loss: Loss) -> bool:
    return loss.kind == "weight" and not loss.definition.is_score_loss


def partial_losses(prover: Prover, loss: Loss) -> t.Formula | None:
    """The proved formula for them, if the loss is given by its weight."""
    if not _is_given_by_weight(loss):
        return None
    whole = Loss.of(loss.definition)
    with prover.aside():
        prover.restart()
        goals = (Equals(whole, "partial_loss", x, convergence(whole)) for x in integrals(whole))
        return next((goal.formula for goal in goals if prover.prove(goal)), None)


def with_partial_losses(prover: Prover, loss: Loss) -> Loss:
    """A loss that is given by its weight, as the one with those partial losses. Any other as it is."""
    formula = partial_losses(prover, loss)
    return loss if formula is None else loss.redefined("loss", formula)


def prove_integrals(prover: Prover, goal: Equals) -> Proof | None:
    loss = goal.loss
    if not _is_given_by_weight(loss) or goal.key != "partial_loss":
        return None
    return prover.by("integrals_of_weight", goal, points=tuple(breakpoints(loss.weight, C, loss.ctx)))


def from_weight(prover: Prover, goal: Holds | Shows) -> Proof | None:
    """A loss given by its weight is decided by the weight's sign, or else from its partial losses."""
    if goal.key.endswith("calibrated"):  # Its rules read the weight as it is.
        return None
    formula = partial_losses(prover, goal.loss)
    if formula is None:
        return None
    if isinstance(goal, Holds) and (proof := prover.by("weight_sign", goal, partial_losses=formula)):
        return proof
    if has_integral(formula) and goal.key in KEYS:
        return _by_slopes(prover, goal, formula) if goal.key == "convex" else None
    return prover.by("integrated", goal, partial_losses=formula)


def by_integrals(prover: Prover, goal: Holds | Shows) -> Proof | None:
    """Where the weight may be negative, calibration is decided from the partial losses."""
    if goal.key != "classification_calibrated" or goal.loss.kind != "weight":
        return None
    formula = partial_losses(prover, goal.loss)
    return None if formula is None or has_integral(formula) else prover.by("integrated", goal, partial_losses=formula)


def _by_slopes(prover: Prover, goal: Holds | Shows, formula: t.Formula) -> Proof | None:
    """The slopes are multiples of the weight, so convexity needs no closed form."""
    if isinstance(goal, Shows):
        return prover.by("weight_concave_between", goal, partial_losses=formula)
    if goal.truth != 0:
        return prover.by("weight_convexity", goal, partial_losses=formula)
    places = ((y, at) for at in _POINTS for y in (1, 2))
    return first(prover.by("weight_bends_down", goal, partial_losses=formula, y=y, at=at) for y, at in places)


def witnesses(prover: Prover, loss: Loss, key: str, given: Named) -> Iterator[Named]:
    formula = partial_losses(prover, loss)
    if key == "convex" and formula is not None and has_integral(formula):
        return _bending_down(loss)
    return counterexamples.witnesses(with_partial_losses(prover, loss), key, given)


def _bending_down(loss: Loss) -> Iterator[Named]:
    """Neighbouring fractions between which a partial loss seems to bend down."""
    for size in (4, 8, 16, 64):
        for k in range(1, size - 1) if size < 64 else (1, size - 2):
            ends = sp.Rational(k, size), sp.Rational(k + 1, size)
            p, q = ((to_tree(x), to_tree(1 - x)) for x in ends)
            for y, bend in enumerate(bends(loss), 1):
                if looks(bend, "<", loss.ctx.between(C, *ends)):
                    yield ("y", t.number(y)), ("p", p), ("q", q)
