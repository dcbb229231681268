"""The objective J of a linear model: the mean loss of its scores on some examples, plus a positive multiple of the
squared norm of its weights."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import indices_in
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.pieces import has_nested_extrema
from symloss.algebra.terms import EACH, Entry, N, T, Unsupported, V, Y
from symloss.kernel.core.goals import Goal, met, require
from symloss.kernel.losses.goals import Describes, Equals, Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.reading import terms_of, unlisted
from symloss.kernel.losses.rules.vector.links import WITHOUT_VECTOR_LINK
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import ON_SCORES
from symloss.syntax import tree as t

KEY = "objective"
TRUE = t.Const("true")


def _states(goal: Describes, clause: str) -> None:
    require((goal.clause, goal.formula) == (clause, TRUE), "the rule proves another clause")


@theorem(Describes, answers=KEY, about=ON_SCORES)
def objective_gradient(goal: Describes, gradient: t.Formula | None = None) -> list[Goal]:
    """Wherever the loss is differentiable at the scores of every example, the chain rule gives the gradient of J from
    that of the loss."""
    _states(goal, "gradient")
    return [] if gradient is None else [Equals(goal.loss, "gradient", gradient)]


@theorem(Describes, answers=KEY, about=WITHOUT_VECTOR_LINK)
def objective_strictly_convex(goal: Describes) -> list[Goal]:
    """The scores are linear in the weights and the penalty is strictly convex. So if the loss is convex, J is strictly
    convex and has at most one minimiser."""
    _states(goal, "strictly_convex")
    return [Holds(goal.loss, "convex")]


def margin_forms(loss: Loss) -> list[Expr]:
    """With two classes, the loss of the first at the scores (t, -t), and that of the second at (-t, t)."""
    require(loss.definition.scores != "free" and loss.ctx.fewest_classes == 2, "two scores need not be opposite")
    losses, bounds = terms_of(loss.fixing({N: sp.Integer(2)}).written_out())
    require(not bounds, "the scores have a domain")
    return [tm.plug(x, {V: (sign * T, -sign * T)}) for x, sign in zip(losses, (1, -1))]


@theorem(Describes, answers=KEY, about=ON_SCORES)
def objective_of_margins(goal: Describes) -> list[Goal]:
    """Two scores that sum to zero are (t, -t). If swapping them swaps the partial losses, the loss is a margin loss."""
    _states(goal, "margin_loss")
    first, second = margin_forms(goal.loss)
    require(first == second or is_zero(first - second, goal.loss.ctx), "the loss does not treat the two classes alike")
    return []


def _unhinged(x: Expr, arguments: list[Expr], loss: Loss) -> Expr:
    """The term with each hinge on one score replaced by its argument, which joins `arguments` as a term in t."""
    if V not in tm.symbols(x):
        return x
    if not isinstance(x, tm.Greatest) or len(x.args) != 2 or 0 not in x.args:
        return tm.transform(x, lambda arg: _unhinged(arg, arguments, loss), tm.symbols(x) | loss.ctx.symbols)
    inner = sp.Add(*x.args)
    score = next(term for term in tm.subterms(inner) if isinstance(term, Entry) and term.args[0] == V)
    argument = tm.substitute(inner, {score: T})
    if V in tm.symbols(argument) or indices_in(argument) or T in tm.symbols(derivative(argument, T)):
        raise Unsupported("a hinge is not on one score")
    arguments.append(argument)
    return inner


def linear_form(loss: Loss) -> tuple[list[Expr], Expr, Expr, Expr]:
    """The arguments of the hinges; the loss where none is negative; and the a and b for which that may be a - b v_y."""
    loss, arguments = unlisted(loss), list[Expr]()
    (term,), _ = terms_of(loss)
    require(not has_nested_extrema(term), "the loss has a maximum over pairs")
    affine = _unhinged(term, arguments, loss)
    own_class = tm.IsZero(EACH - Y)
    constant = normal(tm.plug(affine, {V: tm.ZERO}), loss.ctx)
    slope = normal(constant - tm.plug(affine, {V: own_class - (1 - own_class) / (loss.n - 1)}), loss.ctx)
    return list(dict.fromkeys(arguments)), affine, constant, slope


@theorem(Describes, answers=KEY, about=ON_SCORES)
def objective_linear(goal: Describes) -> list[Goal]:
    """Constrain all scores so that each hinge equals its argument. If the loss is then a - b v_y with b > 0, to
    minimise J on N examples is to minimise minus the sum of their own scores, plus N/b times the penalty."""
    _states(goal, "linear_under_constraints")
    arguments, affine, constant, slope = linear_form(goal.loss)
    require(arguments and goal.loss.definition.scores != "free", "there is no hinge, or the scores are free")
    require(not indices_in(constant) and not indices_in(slope), "the loss depends on the class")
    ctx = unlisted(goal.loss).ctx.summing_to_zero(V)
    require(is_zero(affine - constant + slope * Entry(V, Y), ctx), "the loss is not affine in the score of its class")
    return met([(slope, ">", ctx)])
