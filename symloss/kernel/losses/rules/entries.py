"""Rules for parameters with one entry a class."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import indices_in
from symloss.algebra.normal import is_zero
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import EACH, Entry
from symloss.kernel.core.goals import STRICT, WEAK, Concave, Goal, Sign, defined, met, require
from symloss.kernel.core.proofs import rule
from symloss.kernel.losses.entries import FIRST, SECOND, extremum, narrowed, quantified
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.theorems import theorem
from symloss.syntax import tree as t


def _is_class(node: t.Node) -> bool:
    return isinstance(node, t.Var) and not node.indices and node.name not in ("n", "eta", "c", "v")


def _is_impartial(node: t.Node) -> bool:
    """Whether classes occur only as variables, which pick entries or are compared for equality."""
    if isinstance(node, t.Var | t.Param) and node.indices:
        return all(map(_is_class, node.indices))
    if isinstance(node, t.Var):
        return node.name == "n"
    if isinstance(node, t.Compare) and set(node.operators) <= {"==", "!="} and all(map(_is_class, node.operands)):
        return True
    if isinstance(node, t.Integral) or isinstance(node, t.Over) and "n" in node.indices:
        return False
    return all(map(_is_impartial, t.children(node)))


def treats_classes_alike(loss: Loss, with_target: bool) -> bool:
    """True only if renumbering the classes, and the entries of the parameters with them, changes nothing."""
    d, target = loss.definition, loss.definition.target
    formulas = [d.formula, d.link, d.inverse_link, d.domain]
    if with_target:
        formulas.append(target.cost)
        if target.table or target.decisions or target.decode:
            return False
    if d.table or not d.score_per_class or any(isinstance(x, tuple) for x in formulas):
        return False
    terms = [x for x, _ in loss.ctx.facts + loss.ctx.universal] + [x for pair in loss.values for x in pair]
    return all(map(_is_impartial, [*(x for x in formulas if isinstance(x, t.Node)), *map(to_tree, terms)]))


@theorem(Holds)
def first_classes(goal: Holds, on: Expr, relation: str) -> list[Goal]:
    """Let the loss and the hypotheses treat all classes alike. If a hypothesis says that some class, or some pair of
    classes, has a property, they may be taken to be the classes 1 and 2: no verdict depends on the numbering."""
    loss, some = goal.loss, quantified(on, relation)
    require(goal.truth in (0, 1) and not goal.given, "the verdict may name classes")
    require((on, relation) in loss.ctx.facts, "that is no hypothesis")
    require(some is not None and not some.is_universal, "the hypothesis is not about some class")
    require(treats_classes_alike(loss, goal.key == "calibrated"), "the classes are not alike")
    assert some is not None
    others = replace(loss.ctx, facts=tuple(fact for fact in loss.ctx.facts if fact != (on, relation)))
    return [replace(goal, loss=narrowed(replace(loss, ctx=others), *some.instance))]


def least_pair(weights: Expr) -> Expr:
    """The least sum of the weights of two classes."""
    return extremum(tm.ClassMin, sp.Add(*(tm.substitute(weights, {EACH: k}) for k in (FIRST, SECOND))))


@rule(Concave)
def all_but_one_strict(goal: Concave, weights: Expr, curve: Expr, name: sp.Symbol, rest: Expr) -> list[Goal]:
    """Let g be strictly concave, and of the weights c_i >= 0 let at most one be zero. Then the sum of c_i g(p_i) and
    a concave `rest` is strictly concave on every face, because two points of the simplex differ in two entries."""
    x, ctx = goal.variable, goal.ctx
    require(x in ctx.simplex and not ctx.explicit and not ctx.generic, "the variable is not in the simplex")
    taken = ctx.symbols | tm.symbols(goal.expr) | tm.symbols(weights)
    require(type(name) is sp.Symbol and name not in taken | {tm.UNDEFINED}, "the new variable is not new")
    require(not any(map(indices_in, (goal.expr, *(fact for fact, _ in ctx.facts)))), "a class is singled out")
    require(x not in tm.symbols(weights) and indices_in(weights) == [EACH], "the weights are not those of the classes")
    require(x not in tm.symbols(curve) and not indices_in(curve), "the curve depends on more than its variable")
    total = tm.total(weights * tm.substitute(curve, {name: Entry(x, EACH)}))
    require(is_zero(goal.expr - total - rest, ctx), "the sum is another function")
    constants = replace(ctx.without(x), universal=tuple(f for f in ctx.universal if x not in tm.symbols(f[0])))
    line = constants.between(name, 0, 1)
    return [
        *defined(weights, constants),
        *defined(curve, line),
        *defined(rest, ctx),
        *met([(weights, ">=", constants)]),
        Sign(least_pair(weights), ">", constants),
        Concave(curve, name, line, STRICT),
        Concave(rest, x, ctx, WEAK),
    ]
