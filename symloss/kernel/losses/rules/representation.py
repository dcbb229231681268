"""Rules for the partial losses of a loss, and for what follows from them: risks, regret, canonical link and weight.

Vernet, Williamson and Reid, Proposition 11 and equation (3).
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import along, derivative
from symloss.algebra.context import Context, facts_of
from symloss.algebra.continuity import is_continuous
from symloss.algebra.normal import factored
from symloss.algebra.terms import EACH, ONE, Entry, P, Q, Y
from symloss.kernel.core.goals import Goal, Rejected, Sign, are_evident, met, require
from symloss.kernel.losses.goals import Equals, Holds, same_formula
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import ON_PROBABILITIES, WITH_FORMULAS
from symloss.syntax import tree as t

AT_Q = {P: Entry(Q, EACH)}
AT_C = {P: (C, 1 - C)}
_VARIABLES: dict[str, tuple[sp.Symbol, ...]] = {"conditional_risk": (P, Q), "regret": (P, Q)}
_VARIABLES |= {"partial_loss": (P, Y), "canonical_link": (P, Y), "bayes_risk": (P,), "weight": (C,)}


def domain_of(loss: Loss, key: str, where: t.Node | None = None) -> Context:
    """Where a result is claimed: inside the simplex, away from ties, and under its condition."""
    ctx = loss.ctx.between(C, 0, 1) if key == "weight" else loss.ctx.inside(*set(_VARIABLES[key]) - {Y})
    if where is not None:
        require("y" not in t.free_names(where), "the condition depends on the class")
        test = loss.read(where, ONE, ctx)[0]
        # On a set without interior every point would pass for a tie, and no derivative is known.
        require(all(_is_open(*fact, ctx) for fact in facts_of(test)), "the condition may not hold on an open set")
        ctx = ctx.when(test)
    return replace(ctx, generic=True)


def _is_open(x: Expr, relation: str, ctx: Context) -> bool:
    moving = tm.symbols(x) & {P, Q, C}
    is_strict = relation in (">", "<", "!=")
    return all(is_strict and is_continuous(x, variable, ctx) for variable in moving)


def off_ties(needs: Iterable[domain.Requirement]) -> list[Goal]:
    """The requirements as goals, where a term may vanish at ties."""
    goals: list[Goal] = []
    for x, relation, ctx in dict.fromkeys(needs):
        needed = met([(x, relation, ctx)])
        may_be_a_tie = relation in (">", "!=") and x != 0 and not are_evident(needed)
        if not (may_be_a_tie and factored(x, ctx)[0] != 0 and pieces.is_never_tied(x, ctx)):
            goals += needed
        elif relation == ">":
            goals += met([(x, ">=", ctx)])
    return goals


def term_of(loss: Loss, key: str, formula: t.Formula, y: Expr, ctx: Context) -> tuple[Expr, list[Goal]]:
    """A result's formula as a term in its own variables, and the goals under which it has a value."""
    require(Y in _VARIABLES[key] or isinstance(formula, t.Node), "the result is not a list")
    require(Y in _VARIABLES[key] or "y" not in t.free_names(t.entries(formula)[0]), "the result depends on no class")
    x, needs = loss.read(formula, y, ctx)
    known = {*_VARIABLES[key], tm.N, *(sp.Symbol(name) for name, _ in ctx.shapes)}
    require(all(s in known or isinstance(s, tm.Parameter) for s in tm.symbols(x)), "the formula has a stray variable")
    return x, off_ties(needs)


def as_cases(x: Expr) -> Expr:
    """The term with each greatest or least of several written as a choice, by the tests that its derivative makes."""
    if isinstance(x, tm.Indicator | tm.ArgMax | tm.ClassMax | tm.ClassMin) or not x.has(tm.Extreme):
        return x
    if isinstance(x, tm.Extreme):
        first, rest = x.args[0], x.func(*x.args[1:])
        return tm.If(tm.IsPositive(x.direction * (first - rest)), as_cases(first), as_cases(rest))
    return tm.transform(x, as_cases, tm.symbols(x))


def claims(goal: Equals, key: str, true: Mapping[Expr, Expr], view: Loss | None = None) -> list[Goal]:
    """Goals under which the claimed formula, and the true term of each class, have the same value."""
    loss = view or goal.loss
    ctx, goals = domain_of(loss, key, goal.where), list[Goal]()
    for y, x in true.items():
        claimed, needs = term_of(loss, key, goal.formula, y, ctx)
        goals += [*needs, *off_ties(domain.requirements(x, ctx)), Sign(as_cases(claimed) - as_cases(x), "==", ctx)]
    return list(dict.fromkeys(goals))


def premise(loss: Loss, key: str, formula: t.Formula, where: t.Node | None) -> dict[Expr, Expr]:
    """The terms, by class, of a result that is proved as a premise."""
    classes = loss.classes if key == "partial_loss" else (ONE,)
    return {y: term_of(loss, key, formula, y, domain_of(loss, key, where))[0] for y in classes}


def unlisted(loss: Loss) -> Loss:
    """The same loss, with one class standing for all."""
    return replace(loss, ctx=replace(loss.ctx, explicit=False))


def able_to_read(loss: Loss, formula: t.Formula) -> Loss:
    """The same loss, with its classes listed if the formula is a list."""
    return loss.written_out() if isinstance(formula, tuple) and not loss.ctx.explicit else loss


def view_for(loss: Loss, partial_losses: t.Formula, alike: object) -> Loss:
    return unlisted(loss) if alike else able_to_read(loss, partial_losses)


def restated(
    loss: Loss, key: str, formula: t.Formula, where: t.Node | None, general: t.Node | None
) -> tuple[dict[Expr, Expr], list[Goal]]:
    """The terms of a result and the premise that states it; or those of an equal formula that names no class."""
    goals: list[Goal] = [Equals(loss, key, formula, where)]
    loss = able_to_read(loss, formula)
    if general is None:
        return premise(loss, key, formula, where), goals
    if general != formula:
        goals += claims(Equals(loss, key, general, where), key, premise(loss, key, formula, where))
    return premise(unlisted(loss), key, general, where), goals


def expectation(loss: Loss, partials: Mapping[Expr, Expr], at: Mapping[sp.Symbol, tm.Vector]) -> Expr:
    """The sum of p_y l_y, with the partial losses taken at another vector."""
    return loss.total(lambda y: Entry(P, y) * tm.plug(partials[y], at))


def moved(where: t.Node | None, key: str) -> t.Node | None:
    """A condition on p as one on the report q, or for the weight on c."""
    if where is None:
        return None
    if key != "weight":
        return t.rename_vectors(t.substitute(where, {"eta": t.Var("p", (t.number(1),))}), {"p": "q"})
    if isinstance(where, t.Var) and (where.name == "eta" or where.name == "p" and where.indices):
        first = t.Compare(("==",), (*(where.indices or (t.number(1),)), t.number(1)))
        other = t.Add((t.number(1), t.Neg(t.Var("c"))))
        known = {(): t.Var("c"), (t.number(1),): t.Var("c"), (t.number(2),): other}
        return known.get(where.indices, t.If(first, t.Var("c"), other))
    return t.map_children(where, lambda child: moved(child, key) or child)


def both(*conditions: t.Node | None) -> t.Node | None:
    kept = tuple(dict.fromkeys(x for x in conditions if x is not None))
    return t.Logic("and", kept) if len(kept) > 1 else next(iter(kept), None)


def added(nodes: Iterable[t.Node]) -> t.Node:
    """The sum of some formulas, without brackets or zeros."""
    terms = tuple(x for node in nodes for x in (node.terms if isinstance(node, t.Add) else (node,)) if x != t.number(0))
    return t.Add(terms) if len(terms) > 1 else next(iter(terms), t.number(0))


def negated(x: t.Node) -> t.Node:
    return x if x == t.number(0) else x.operand if isinstance(x, t.Neg) else t.Neg(x)


def difference(a: t.Node, b: t.Node) -> t.Node:
    """a - b, with no bracket around b."""
    return added([a, *map(negated, b.terms if isinstance(b, t.Add) else (b,))])


def with_vectors(node: t.Node, vectors: Mapping[str, Callable[[tuple[t.Node, ...]], t.Node]]) -> t.Node:
    """Replace the entries of some vectors, all at once, by formulas in their indices that have no other bound name."""
    node = t.map_children(node, lambda child: with_vectors(child, vectors))
    return (
        vectors[node.name](node.indices) if isinstance(node, t.Var) and node.indices and node.name in vectors else node
    )


def restricted(loss: Loss, where: t.Node) -> Loss:
    """The loss with a condition on its parameters and n among its hypotheses."""
    require(t.free_names(where) <= {"n"}, "the condition is not one on the parameters")
    truth, needs = loss.read(where, ONE, loss.ctx)
    require(are_evident(met(needs)), "the condition may have no value")
    for x, relation in facts_of(truth):
        loss = loss.assuming(loss.known(x), relation)
    return loss


@theorem(Equals)
def under_condition(goal: Equals) -> list[Goal]:
    """A result holds under a condition on the parameters and n if it holds with that condition as a hypothesis."""
    if goal.where is None:
        raise Rejected("the result has no condition")
    return [replace(goal, loss=restricted(goal.loss, goal.where), where=None)]


@theorem(Equals, about=ON_PROBABILITIES)
def of_proper_loss(goal: Equals) -> list[Goal]:
    """The result holds, and the loss is proper. Only then are the differences of its partial losses a link."""
    return [Holds(goal.loss, "proper"), goal]


@theorem(Equals, answers="partial_loss", about=WITH_FORMULAS)
def partial_losses_as_defined(goal: Equals, alike: t.Node | None = None) -> list[Goal]:
    """The partial losses are those given or summed over pairs, or L(p) + (e_y - p) grad L(p) for a given risk L.

    This is equation (3). L may be replaced by a formula `alike` that names no class and equals it inside the simplex.
    """
    loss = able_to_read(goal.loss, goal.formula)
    if alike is None or loss.kind != "bayes_risk":
        return [*met(loss.needs), *claims(goal, "partial_loss", {y: loss.partial(y) for y in loss.classes}, loss)]
    same = claims(Equals(loss, "bayes_risk", alike), "bayes_risk", {ONE: loss.risk})
    risk = premise(unlisted(loss), "bayes_risk", alike, None)[ONE]
    true = risk + along(risk, P, tm.IsZero(EACH - Y) - Entry(P, EACH))
    return [*met(loss.needs), *same, *claims(goal, "partial_loss", {Y: true}, unlisted(loss))]


@theorem(Equals, answers="bayes_risk", about=ON_PROBABILITIES)
def honest_report(goal: Equals, partial_losses: t.Formula | None = None) -> list[Goal]:
    """The Bayes risk of a proper loss is L(p, p). A loss that is given by its weight needs its partial losses."""
    loss = goal.loss
    require((loss.kind == "weight") == (partial_losses is not None), "only a weight needs its partial losses")
    if partial_losses is None:
        return [Holds(loss, "proper"), *met(loss.needs), *claims(goal, "bayes_risk", {ONE: loss.risk})]
    risk = expectation(loss, premise(loss, "partial_loss", partial_losses, None), {})
    return [
        Holds(loss, "proper"),
        Equals(loss, "partial_loss", partial_losses),
        *claims(goal, "bayes_risk", {ONE: risk}),
    ]


@theorem(Equals, answers="conditional_risk")
def expected_loss(
    goal: Equals, partial_losses: t.Formula, loss_where: t.Node | None = None, alike: t.Node | None = None
) -> list[Goal]:
    """The conditional risk is L(p, q), the sum of p_y l_y(q). `alike` restates l without naming a class."""
    require(same_formula(goal.where, moved(loss_where, goal.key)), "the condition is not that of the premise")
    view = view_for(goal.loss, partial_losses, alike)
    partials, goals = restated(goal.loss, "partial_loss", partial_losses, loss_where, alike)
    return [*goals, *claims(goal, "conditional_risk", {ONE: expectation(view, partials, AT_Q)}, view)]


@theorem(Equals, answers="regret")
def excess_risk(
    goal: Equals,
    partial_losses: t.Formula,
    risk: t.Node,
    loss_where: t.Node | None = None,
    risk_where: t.Node | None = None,
    alike: tuple[t.Node, t.Node] | None = None,
) -> list[Goal]:
    """The regret is the sum of p_y l_y(q), less the Bayes risk at p. `alike` restates both without naming a class."""
    where = both(risk_where, moved(loss_where, goal.key))
    require(same_formula(goal.where, where), "the condition is not that of the premises")
    require(alike is None or len(alike) == 2 and all(alike), "both formulas must be restated")
    view = view_for(goal.loss, partial_losses, alike)
    partials, first = restated(goal.loss, "partial_loss", partial_losses, loss_where, alike[0] if alike else None)
    risks, second = restated(goal.loss, "bayes_risk", risk, risk_where, alike[1] if alike else None)
    risks = risks if alike else premise(view, "bayes_risk", risk, risk_where)
    return [*first, *second, *claims(goal, "regret", {ONE: expectation(view, partials, AT_Q) - risks[ONE]}, view)]


def link_terms(loss: Loss, partials: Mapping[Expr, Expr]) -> dict[Expr, Expr]:
    last = partials[loss.n] if loss.ctx.explicit else tm.substitute(partials[Y], {Y: loss.n})
    return {y: last - x for y, x in partials.items()}


@theorem(Equals, answers="canonical_link")
def loss_differences(goal: Equals, partial_losses: t.Formula, alike: t.Node | None = None) -> list[Goal]:
    """The canonical link is l_n(p) - l_y(p). `alike` restates l without naming a class."""
    view = view_for(goal.loss, partial_losses, alike)
    partials, goals = restated(goal.loss, "partial_loss", partial_losses, goal.where, alike)
    return [*goals, *claims(goal, "canonical_link", link_terms(view, partials), view)]


@theorem(Equals, answers="weight")
def risk_curvature(goal: Equals, risk: t.Node, risk_where: t.Node | None = None) -> list[Goal]:
    """With two classes the weight is -L''(c), wherever the Bayes risk L has no kink."""
    loss = goal.loss
    require(loss.n == 2 and loss.ctx.explicit, "the weight is for two classes")
    require(same_formula(goal.where, moved(risk_where, "weight")), "the condition is not that of the premise")
    curve = tm.plug(premise(loss, "bayes_risk", risk, risk_where)[ONE], AT_C)
    curvature = derivative(derivative(curve, C), C)
    return [Equals(loss, "bayes_risk", risk, risk_where), *claims(goal, "weight", {ONE: -curvature})]
