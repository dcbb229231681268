"""Risks that split into binary problems, one for each class or for each pair of classes. The loss may jump."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import indices_in
from symloss.algebra.limits import limit
from symloss.algebra.normal import is_zero
from symloss.algebra.pieces import resolve
from symloss.algebra.raising import comparison, to_tree
from symloss.algebra.terms import EACH, ONE, ZERO, Entry, N, P, T, V, Y
from symloss.kernel.core.goals import Goal, Sign, defined, met, require
from symloss.kernel.core.rules.concavity import is_affine
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.reading import SCORE, of_one_score, separated_term, unlisted
from symloss.kernel.losses.rules.leaders import ON_VECTORS
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import only
from symloss.record.families import Losses
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition, Parameter, Role
from symloss.syntax.frozen import frozen

UNTIED_SCORES = Losses(
    "a loss that is given by one formula in one score a class, with no fixed sum and no indexed parameter",
    lambda d: (
        d.kind == "score_loss" and ON_VECTORS.holds(replace(d, domain=None)) and not any(x.arity for x in d.parameters)
    ),
)


def _is_risk(goal: Equals, risk: Expr) -> list[Goal]:
    loss = unlisted(goal.loss)
    require(isinstance(goal.formula, t.Node), "the Bayes risk is one formula")
    term, needs = loss.read(goal.formula, Y, loss.inside)
    return [*met(needs), Sign(term - risk, "==", loss.inside)]


def count_of(loss: Loss) -> tm.Parameter:
    """What stands for the number of all the classes in a binary loss."""
    name = "N"
    while name in {x.name for x in loss.definition.parameters} | {f.name for f in loss.definition.functions}:
        name += "N"
    return tm.Parameter(name)


def of_one_class(loss: Loss) -> Loss:
    """The binary loss (a, b) on one score, where l_y(v) is a(v_y) plus the sum of b(v_j) over the other classes."""
    space, renamed = Space(unlisted(loss)), {SCORE: V, N: count_of(loss)}
    require(all(indices_in(x) for x, _ in space.domain), "the domain does not bound each score alike")
    bounds = [(of_one_score(x, indices_in(x)[0]), to) for x, to in space.domain]
    curves = separated_term(space.partial(Y))
    facts = [(x, to) for x, to in space.loss.ctx.facts if tm.symbols(x) != {N}]
    terms = [*curves, *(x for x, _ in (*bounds, *facts))]
    require(not any(x.has(tm.Over) for x in terms), "a term runs over the classes")
    parameters = [x for x in loss.definition.parameters if any(tm.Parameter(x.name) in tm.symbols(z) for z in terms)]
    if any(N in tm.symbols(x) for x in terms):
        parameters.append(Parameter(count_of(loss).name))
        facts.append((N - space.ctx.fewest_classes, ">="))
    formula = tuple(to_tree(tm.substitute(x, renamed)) for x in curves)
    assumptions, domain = ([comparison(tm.substitute(x, renamed), to) for x, to in found] for found in (facts, bounds))
    binary = Definition("score_loss", formula, classes=2, domain=t.conjunction(domain), role=Role.AUXILIARY)
    binary = replace(binary, parameters=tuple(parameters), assumptions=tuple(assumptions))
    return Loss.of(replace(binary, functions=loss.definition.functions))


def summed_over_classes(loss: Loss, binary_risk: t.Node) -> Expr:
    binary = of_one_class(loss)
    term = tm.plug(binary.read(binary_risk, ONE, binary.inside)[0], {P: (T, 1 - T)})
    return tm.total(tm.substitute(term, {T: Entry(P, EACH), count_of(loss): loss.n}))


@theorem(Equals, answers="bayes_risk", about=UNTIED_SCORES)
def risk_class_by_class(goal: Equals, binary_risk: t.Node) -> list[Goal]:
    """Let l_y(v) be a(v_y) plus the sum of b(v_j) over j != y, where each score ranges over the same set on its own.
    The risk is the sum of p_j a(v_j) + (1 - p_j) b(v_j), so the Bayes risk is the sum over j of that of the binary
    loss (a, b) at p_j."""
    loss, count = goal.loss, count_of(goal.loss).name
    binary_risk = t.substitute(binary_risk, {count: t.Param(count)})  # A saved proof knows only the loss's parameters.
    goals = [*Space(unlisted(loss)).goals, *_is_risk(goal, summed_over_classes(loss, binary_risk))]
    return [*goals, Equals(of_one_class(loss), "bayes_risk", binary_risk)]


@frozen
class Rivalry:
    """l_y is `base` plus the sum of a `curve` in t, the lead of y over j, for j != y. A class that is far in front
    pays a rival `ahead`, and one that trails far pays `behind`. `goals` say that this is so."""

    base: Expr
    curve: Expr
    ahead: Expr
    behind: Expr
    goals: list[Goal]

    def least_risk(self, n: Expr) -> Expr:
        i, j = tm.Index("i"), tm.Index("j")
        rarer = tm.total(tm.ClassSum.of(j, tm.Least(Entry(P, i), Entry(P, j)), tm.IsPositive(j - i)), i)
        return self.base + (n - 1) * self.ahead + (self.behind - self.ahead) * rarer


def rivalry(loss: Loss) -> Rivalry:
    loss = unlisted(loss)
    vector, ctx = V if loss.definition.is_score_loss else P, loss.ctx
    term, needs = loss.given(Y, ctx, {})
    sums = [x for x in tm.subterms(term) if isinstance(x, tm.ClassSum) and tm.is_closed(x) and vector in tm.symbols(x)]
    names = {total: sp.Dummy() for total in sums}
    outer, of_y, curve = tm.substitute(term, names), {}, ZERO
    for total, name in names.items():
        require(is_affine(outer, name), "the loss is not linear in a sum over the classes")
        only(factor := derivative(outer, name))
        index, body, guard = total.opened({Y, *ctx.symbols})
        of_y[name] = resolve(tm.substitute(tm.If(guard, body, ZERO), {index: Y}), ctx)
        rival = tm.substitute(tm.If(guard, body, ZERO), {tm.IsZero(index - Y): 0})
        only(of_lead := tm.substitute(rival, {Entry(vector, Y): T, Entry(vector, index): ZERO}), T)
        moved = tm.substitute(of_lead, {T: Entry(vector, Y) - Entry(vector, index)})
        require(is_zero(rival - moved, ctx), "a term depends on more than the lead over a rival")
        curve += factor * of_lead
    only(base := tm.substitute(outer, of_y))
    goals, ends = met(needs), []
    for side in (1, -1):
        ends.append(limit(curve, T, side * sp.oo, -side, ctx))
        require(ends[-1] not in (sp.oo, -sp.oo), "a term is unbounded")
        goals += defined(ends[-1], ctx)
        if vector == P:  # A report cannot lead by much, so any lead must do.
            goals.append(Sign(curve - ends[-1], "==", ctx.assume((side * T, ">"))))
    (ahead, behind), mirrored = ends, tm.substitute(curve, {T: -T})
    goals += [Sign(behind - ahead, ">", ctx), Sign(curve - ahead, ">=", ctx)]
    return Rivalry(base, curve, ahead, behind, [*goals, Sign(curve + mirrored - ahead - behind, ">=", ctx)])


@theorem(Holds, Equals, proves="bayes_risk classification_calibrated proper", about=ON_VECTORS)
def risk_pair_by_pair(goal: Holds | Equals) -> list[Goal]:
    """Let l_y be a constant plus the sum over j != y of g(t), at the lead t of y over j. Let g tend to a as t grows and
    to b > a as it falls, with g(t) >= a and g(t) + g(-t) >= a + b; for reports, let g be constant on each side of 0.
    Two classes with p_i >= p_j then cost at least a p_i + b p_j, and predictions that are spread out in the order of p
    come close to that for all pairs at once. This gives the Bayes risk. The loss is classification calibrated if
    g(t) >= (a + b)/2 for t <= 0, and a loss on reports is proper if g(0) = (a + b)/2."""
    found, ctx = rivalry(goal.loss), unlisted(goal.loss).ctx
    require(isinstance(goal, Equals) == (goal.key == "bayes_risk"), "the question is of another kind")
    if isinstance(goal, Equals):
        return [*_is_risk(goal, found.least_risk(ctx.n)), *found.goals]
    excess = found.curve - (found.ahead + found.behind) / 2
    if goal.key == "proper":
        require(not goal.loss.definition.is_score_loss, "the loss is on scores")
        return [*found.goals, Sign(tm.substitute(excess, {T: ZERO}), "==", ctx)]
    return [*found.goals, Sign(excess, ">=", ctx.assume((-T, ">=")))]
