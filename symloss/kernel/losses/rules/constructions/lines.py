"""The restriction of a loss to the line r = p + eta (q - p) is the binary loss (q l(r), p l(r)).

Where it is stationary, -l_1'/(1 - eta) = l_2'/eta is its weight. Vernet, Williamson and Reid, Proposition 8.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import along, derivative
from symloss.algebra.context import Context
from symloss.algebra.limits import limit
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.signs import evident
from symloss.algebra.terms import EACH, ETA, ONE, ZERO, D, Entry, P
from symloss.kernel.core.goals import Definite, Goal, Sign, are_evident, defined, met, require, smooth
from symloss.kernel.losses.goals import Equals, HasNone, Holds, same_formula
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.rules.constructions.pairwise import inputs
from symloss.kernel.losses.rules.properness import LINE
from symloss.kernel.losses.rules.representation import (
    domain_of,
    off_ties,
    premise,
    restated,
    unlisted,
    view_for,
    with_vectors,
)
from symloss.kernel.losses.rules.structure.integral import arcs
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import FROM_PAIRS
from symloss.record.findings import Named
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen

Point = tuple[Expr, ...]
Entries = Callable[[tuple[t.Node, ...]], t.Node]
"""A vector, as the formula for its entry with some index."""


@frozen
class Chord:
    """A segment between two different points of the closed simplex, and the loss for their number of classes."""

    loss: Loss
    start: Point
    end: Point

    @classmethod
    def of(cls, loss: Loss, given: Named) -> Chord:
        require([name for name, _ in given] == ["from", "to"], "a chord needs its two end points")
        bare = Context()
        read = [[Loss(loss.definition, bare).read(x, ONE, bare) for x in t.entries(point)] for _, point in given]
        exact = all(not tm.symbols(x) and are_evident(met(needs)) for point in read for x, needs in point)
        require(exact and len(read[0]) == len(read[1]) > 1, "the end points are not two vectors of numbers")
        start, end = (tuple(normal(x, bare) for x, _ in point) for point in read)
        for point in (start, end):
            inside = is_zero(sp.Add(*point) - 1, bare) and all(x == 0 or evident(x, ">", bare) for x in point)
            require(inside, "an end point is outside the simplex")
        require(any(evident(a - b, "!=", bare) for a, b in zip(start, end)), "the end points are the same")
        require(loss.n in (tm.N, len(start)), "the end points have the wrong number of entries")
        fixed = loss.fixing({tm.N: sp.Integer(len(start))}) if loss.n == tm.N else loss
        require(not any(x.is_Rational for x, _ in fixed.ctx.facts), "the assumptions exclude this number of classes")
        return cls(fixed if fixed.ctx.explicit else fixed.written_out(), start, end)

    @cached_property
    def ctx(self) -> Context:
        return self.loss.ctx.between(ETA, 0, 1)

    @cached_property
    def point(self) -> Point:
        return tuple(a + ETA * (b - a) for a, b in zip(self.start, self.end))

    @property
    def is_interior(self) -> bool:
        return ZERO not in self.point

    def weighted(self, losses: dict[Expr, Expr]) -> list[Expr]:
        """q l(r) and p l(r), from the partial losses of the classes that have mass."""
        require(not any(x.has(sp.oo, -sp.oo) for x in losses.values()), "the loss is infinite on the chord")
        return [sp.Add(*(end[int(y) - 1] * x for y, x in losses.items())) for end in (self.end, self.start)]

    def restriction(self) -> list[Expr]:
        """From the definition, so that it holds on a face and on a tie as well."""
        loss, r = self.loss, dict(zip(self.loss.classes, self.point))
        present = [y for y in loss.classes if r[y] != 0]
        if loss.kind == "loss":
            return self.weighted({y: loss.given_at(y, self.point, self.ctx) for y in present})
        if loss.kind == "bayes_risk":
            return _tangent(_risk_at(loss, self.point, self.ctx))
        shares = {
            (i, j): (normal(r[i] / (r[i] + r[j]), self.ctx), normal(r[j] / (r[i] + r[j]), self.ctx))
            for i, j in combinations(loss.classes, 2)
            if i in present or j in present
        }
        if loss.kind == "pairwise_bayes_risk":
            risks = ((r[i] + r[j]) * _risk_at(loss.pair(i, j), at, self._binary(i, j)) for (i, j), at in shares.items())
            return _tangent(sp.Add(*risks))
        losses = dict.fromkeys(present, ZERO)
        for pair, at in shares.items():
            for k, y in ((k, y) for k, y in enumerate(pair, 1) if y in present):
                losses[y] += loss.pair(*pair).given_at(sp.Integer(k), at, self._binary(*pair))
        return self.weighted(losses)

    def _binary(self, i: Expr, j: Expr) -> Context:
        return self.loss.pair(i, j).ctx.between(ETA, 0, 1)


def _risk_at(loss: Loss, point: Point, ctx: Context) -> Expr:
    """A given risk at a point that moves with eta, where its slope along the way is that of every active piece."""
    require(loss.is_continuous, "the Bayes risk may jump")
    waves = (x for x in tm.subterms(loss.risk) if isinstance(x, sp.sin | sp.cos | sp.tan | sp.cot))
    require(all(domain.has_value(tm.plug(x, {P: point}), ctx) for x in waves), "the Bayes risk may oscillate")
    value = loss.given_at(ONE, point, ctx)
    require(not value.is_infinite, "the Bayes risk is infinite on the chord")
    return value


def _tangent(risk: Expr) -> list[Expr]:
    """q - r and p - r lie along the chord, so only the slope of the risk along it counts."""
    return [risk + (end - ETA) * derivative(risk, ETA) for end in (ONE, ZERO)]


def in_eta(chord: Chord, node: t.Node, ctx: Context) -> tuple[Expr, list[Goal]]:
    require(t.free_names(node) <= {"eta"}, "the formula has a stray variable")
    x, needs = chord.loss.read(node, ONE, ctx, {P: (ETA, 1 - ETA)})
    return x, off_ties(needs)


def from_partial_losses(chord: Chord, partial_losses: t.Formula) -> tuple[list[Expr], list[Goal]]:
    """The restriction by substitution, where the chord can lie neither on the boundary nor on a tie."""
    loss, ctx = chord.loss, replace(chord.ctx, generic=bool(chord.loss.n == 2))
    require(chord.is_interior, "the partial losses are known only inside the simplex")
    inside = premise(loss, "partial_loss", partial_losses, None).values()
    pieced = any(pieces.varies_in_pieces(x, P) for x in inside)
    require(loss.n == 2 or not pieced, "the chord may run along a tie")
    read = {y: loss.read(partial_losses, y, ctx, {P: chord.point}) for y in loss.classes}
    goals = off_ties(need for _, needs in read.values() for need in needs)
    return chord.weighted({y: x for y, (x, _) in read.items()}), goals


def is_direct(loss: Loss) -> bool:
    """Whether the definition says what the loss is at every point of the closed simplex."""
    return loss.kind != "weight" and not loss.definition.is_score_loss


@theorem(Equals, answers="line_loss")
def chord_restriction(goal: Equals, partial_losses: t.Formula | None = None) -> list[Goal]:
    """On a chord from p to q the restricted loss is (q l(r), p l(r)); a class without mass adds nothing.

    For a continuous given risk L this is f + (1 - eta) f' and f - eta f', where f(eta) = L(r). Along a tie, every
    active piece equals f, so their mean has the slope f'. On a face, L does not oscillate, so for all but finitely many
    eta its slope along the chord tends to f', and its slope towards the centre, times the distance, to 0.
    A weight or a score loss needs its `partial_losses`, and a chord that meets the interior and lies on no tie.
    """
    require(goal.where is None, "the result has a condition")
    require(isinstance(goal.formula, tuple) and len(goal.formula) == 2, "a binary loss has two partial losses")
    chord = Chord.of(goal.loss, goal.given)
    # A formula without cases may still leave out a tie on which the definition has other values.
    require(is_direct(goal.loss) == (partial_losses is None), "the restriction has to start from the definition")
    if partial_losses is None:
        true, goals = chord.restriction(), met(goal.loss.needs)
    else:
        true, goals = from_partial_losses(chord, partial_losses)
        goals.insert(0, Equals(goal.loss, "partial_loss", partial_losses))
    ctx = replace(chord.ctx, generic=True)
    for node, x in zip(t.entries(goal.formula), true):
        claimed, needs = in_eta(chord, node, ctx)
        goals += [*needs, *off_ties(domain.requirements(x, ctx)), Sign(claimed - x, "==", ctx)]
    return list(dict.fromkeys(goals))


@theorem(Equals, answers="line_weight")
def chord_weight(
    goal: Equals, losses: t.Formula, sign: str = "", whole: int = 0, points: tuple[Expr, ...] = ()
) -> list[Goal]:
    """If the restricted `losses` have the derivatives -(1 - eta) w and eta w, their weight is w.

    `sign` is a further claim: `>`, `>=`, `==` or `<` 0, or `proper`: w >= 0 because the loss is proper (Proposition 8).
    `whole` claims that the restricted losses are smooth on all of (0, 1), ties included. Then the sign of w decides
    whether they are proper there. `points` claims that the restricted risk is smooth between them and does not jump at
    them, so that a drop in its slope is a point mass of the weight.
    """
    require(goal.where is None, "the result has a condition")
    require(isinstance(goal.formula, t.Node), "the result is not a list")
    chord = Chord.of(goal.loss, goal.given)
    ctx = replace(chord.ctx, generic=not whole)
    weight, goals = in_eta(chord, t.entries(goal.formula)[0], ctx)
    for node, slope in zip(t.entries(losses), (ETA - 1, ETA)):
        x = in_eta(chord, node, ctx)[0]
        goals += [*(smooth(x, ETA, ctx) if whole else ()), Sign(derivative(x, ETA) - slope * weight, "==", ctx)]
    for x in chord.restriction() if whole and is_direct(goal.loss) else ():
        goals += smooth(pieces.resolve(x, ctx), ETA, ctx)
    if points:
        goals += _meets_at(chord.loss, restricted_risk(chord, losses), points)
    require(sign in ("", ">", ">=", "==", "<", "proper"), "the sign is not one of a weight")
    claim = [_proper(goal.loss) if sign == "proper" else Sign(weight, sign, chord.ctx)] if sign else []
    return [Equals(goal.loss, "line_loss", losses, None, goal.given), *dict.fromkeys(goals), *claim]


def restricted_losses(chord: Chord, losses: t.Formula, ctx: Context) -> list[Expr]:
    return [in_eta(chord, x, ctx)[0] for x in t.entries(losses)]


def restricted_risk(chord: Chord, losses: t.Formula) -> Expr:
    """The risk of the honest report on the chord, as a term in c."""
    first, second = restricted_losses(chord, losses, chord.ctx)
    return tm.substitute(ETA * first + (1 - ETA) * second, {ETA: C})


def _meets_at(loss: Loss, curve: Expr, points: tuple[Expr, ...]) -> list[Goal]:
    goals = [goal for _, _, analytic in arcs(loss, curve, points) for goal in analytic]
    for x in points:
        before, after = (limit(curve, C, x, side, loss.ctx) for side in (-1, 1))
        require(not before.is_infinite and not after.is_infinite, "the risk is unbounded")
        goals.append(Sign(before - after, "==", loss.ctx))
    return goals


def imbalance(first: Expr, second: Expr) -> Expr:
    """The slope of a binary conditional risk at the honest report eta."""
    return ETA * derivative(first, ETA) + (1 - ETA) * derivative(second, ETA)


@theorem(HasNone, answers="line_weight")
def not_stationary_on_chord(
    goal: HasNone, losses: t.Formula, span: Point, values: tuple[tuple[Expr, Expr], ...] = (), ends: Named = ()
) -> list[Goal]:
    """The restricted `losses` have no weight if they are smooth on a `span` of eta, and for some `values` of the
    parameters are not stationary at its middle. For a general line, one chord with `ends` inside the simplex will do.
    """
    require(len(t.entries(losses)) == 2, "a binary loss has two partial losses")
    chord, (low, high) = Chord.of(goal.loss, goal.given or ends), span
    require(goal.given or ZERO not in (*chord.start, *chord.end), "an end point is on the boundary")
    require(low.is_Rational and high.is_Rational and 0 <= low < high <= 1, "the span is not one of (0, 1)")
    for name, value in values:
        require(value.is_Rational and isinstance(name.args[0] if name.args else name, tm.Parameter), "not a value")
        require(not name.args or isinstance(name, Entry), "only a parameter can be given a value")
    member = chord.loss.fixing(dict(values))
    require(not member.ctx.facts, "the values may break an assumption")
    ctx = chord.loss.ctx.between(ETA, low, high)
    curves = [pieces.resolve(x, ctx) for x in restricted_losses(chord, losses, ctx)]
    slope = tm.substitute(imbalance(*curves), {**dict(values), ETA: (low + high) / 2})
    return [
        Equals(goal.loss, "line_loss", losses, None, goal.given or ends),
        *(g for x in curves for g in smooth(x, ETA, ctx)),
        *defined(slope, member.ctx),
        Sign(slope, "!=", member.ctx),
    ]


def _proper(loss: Loss) -> Goal:
    require(not loss.definition.is_score_loss, "a score loss has no such verdict")
    return Holds(loss, "proper")


def _entry(name: str) -> Entries:
    return lambda indices: t.Var(name, indices)


def step(indices: tuple[t.Node, ...]) -> t.Node:
    """q_i - p_i."""
    return t.Add((t.Var("q", indices), t.Neg(t.Var("p", indices))))


def on_line(indices: tuple[t.Node, ...]) -> t.Node:
    """r_i."""
    return t.Add((t.Var("p", indices), t.Mul((t.Var("eta"), step(indices)))))


def general_losses(risk: t.Node, report: Entries = on_line) -> tuple[t.Node, ...]:
    """L(q, r) and L(p, r), from a formula for L(p, q)."""
    return tuple(with_vectors(risk, {"p": _entry(end), "q": report}) for end in "qp")


def general_weight(curvature: t.Node, report: Entries = on_line) -> t.Node:
    return with_vectors(curvature, {"p": report, "d": step})


def _is_in_vectors(node: t.Node) -> bool:
    """Whether the name eta is free to stand for the place on the line."""
    return all(getattr(x, "name", "") != "eta" for x in t.walk(node) if isinstance(x, t.Var)) and not any(
        "eta" in (x.indices if isinstance(x, t.Over) else (x.variable,))
        for x in t.walk(node)
        if isinstance(x, t.Over | t.Integral)
    )


@theorem(Equals, answers="line_loss")
def general_restriction(goal: Equals, risk: t.Node) -> list[Goal]:
    """For p and q inside the simplex the restricted loss is (L(q, r), L(p, r)), where L is the conditional `risk`."""
    require(goal.where is None and not goal.given, "the result is not one for every line")
    require(_is_in_vectors(risk) and t.free_names(risk) <= {"p", "q", "n"}, "the risk is not a formula in p and q")
    require(same_formula(goal.formula, general_losses(risk)), "the formulas are not the risks at r")
    return [Equals(goal.loss, "conditional_risk", risk)]


def directions(loss: Loss) -> Context:
    """With p inside the simplex, away from ties, and a direction d along it."""
    return domain_of(loss, "bayes_risk").summing_to_zero(D)


def slopes_along(loss: Loss, partials: dict[Expr, Expr], vector: sp.Symbol) -> Expr:
    """The derivative of q -> vector l(q) at p, in the direction d."""
    return loss.total(lambda y: Entry(vector, y) * along(partials[y], P, Entry(D, EACH)))


@theorem(Equals, answers="curvature")
def stationary_curvature(goal: Equals, partial_losses: t.Formula, alike: t.Node | None = None) -> list[Goal]:
    """The `curvature` of a loss with p (D l(p) d) = 0, for all d that sum to zero, is the form -d (D l(p) d).

    `alike` restates l without naming a class.
    """
    loss = view_for(goal.loss, partial_losses, alike)
    require(goal.where is None, "the result has a condition")
    require(isinstance(goal.formula, t.Node) and t.free_names(goal.formula) <= {"p", "d", "n"}, "a stray variable")
    ctx, (partials, goals) = directions(loss), restated(goal.loss, "partial_loss", partial_losses, None, alike)
    claimed, needs = loss.read(goal.formula, ONE, ctx)
    true = -slopes_along(loss, partials, D)
    return [
        *goals,
        *off_ties([*needs, *domain.requirements(true, ctx)]),
        Sign(slopes_along(loss, partials, P), "==", ctx),
        Sign(claimed - true, "==", ctx),
    ]


def binary_slopes(binary: Loss) -> list[Expr]:
    return [derivative(tm.plug(binary.partial(y), LINE), ETA) for y in binary.classes]


def _weights_of_pairs(loss: Loss, sign: str) -> list[Goal]:
    """A stationary pair of weight u adds u (d_i r_j - d_j r_i)^2/(r_i + r_j)^3. For d != 0 some square is not 0."""
    require(FROM_PAIRS.holds(loss.definition), "the loss is not built from pairs")
    goals: list[Goal] = []
    for binary in inputs(loss):
        ctx, (first, second) = binary.ctx.between(ETA, 0, 1), binary_slopes(binary)
        goals += [Sign(ETA * first + (1 - ETA) * second, "==", replace(ctx, generic=True)), *defined(second, ctx)]
        goals.append(Sign(second - first, sign, ctx))
    return goals


@theorem(Equals, answers="line_weight")
def general_line_weight(goal: Equals, curvature: t.Node, sign: str = "", view: str = "") -> list[Goal]:
    """For p and q inside the simplex, the weight of the restriction is the `curvature` at r in the direction q - p.

    `sign` is a further claim: `>` 0 for p != q, `>=` 0, or `proper`: w >= 0 because the loss is proper (Proposition 8).
    In the `view` of `pairs` it follows from the signs of the binary weights; in that of `alike`, with no class named.
    """
    loss = unlisted(goal.loss) if view == "alike" else goal.loss
    require(goal.where is None and not goal.given, "the result is not one for every line")
    require(_is_in_vectors(curvature), "the curvature uses the name eta")
    require(same_formula(goal.formula, general_weight(curvature)), "the formula is another")
    require(sign in ("", ">", ">=", "proper"), "the sign is not one of a weight")
    goals: list[Goal] = [Equals(goal.loss, "curvature", curvature)]
    if sign in ("", "proper"):
        return [*goals, _proper(goal.loss)] if sign else goals
    if view == "pairs":
        return [*goals, *_weights_of_pairs(loss, sign)]
    ctx = replace(directions(loss), generic=False)
    form = loss.read(curvature, ONE, ctx)[0]
    return [*goals, *defined(form, ctx), Sign(form, ">=", ctx) if sign == ">=" else Definite(form, ctx, True)]
