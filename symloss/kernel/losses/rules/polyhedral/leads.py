"""For every n: a loss of the lead of the true class over its best rival, where a small lead means to abstain."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import differs
from symloss.algebra.terms import EACH, ONE, Entry, K, N, V, Y
from symloss.kernel.core.goals import Goal, met, require
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.field import Field
from symloss.kernel.losses.polyhedra.piecewise import Reader, pieces
from symloss.kernel.losses.polyhedra.reading import SCORE, require_convex, terms_of
from symloss.kernel.losses.polyhedra.regions import Polyhedron
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.target import KEY, Target
from symloss.kernel.losses.theorems import theorem


def _of_the_lead(x: Expr, y: Expr) -> Expr:
    """The term with the score v_y - max of the other v_j for its variable."""
    rival = tm.ClassMax.of(EACH, Entry(V, EACH), differs(EACH, y))
    x = tm.substitute(tm.substitute(x, {Entry(V, y): tm.T + rival}), {rival: tm.THETA})
    require(tm.symbols(x).isdisjoint({V, y, N, tm.THETA}), "a term depends on more than the lead")
    return tm.substitute(x, {tm.T: SCORE})


def lead_parts(loss: Loss) -> tuple[Expr, Expr, Expr, list[Goal]]:
    """The loss as a term in the lead, the threshold, the cost of abstaining, and the goals under which they are so."""
    target, ctx = Target(Space(loss), loss.definition.target), loss.ctx
    (term, *_), bounds = terms_of(loss)
    require(loss.n == N and not bounds and target.count == N + 1, "the scores or the decisions are others")
    decoded, needs = loss.read(target.task.decode or (), ONE, target.space.ctx)
    choice = decoded.at(K)[0] if isinstance(decoded, tm.ClassMin) and decoded.args[2] == 1 else None
    is_choice = isinstance(choice, tm.If) and choice.args[1:] == (K, N + 1)
    require(choice and is_choice and isinstance(choice.args[0], tm.IsPositive | tm.IsNonnegative), "another decoder")
    assert choice is not None
    threshold = sp.expand(SCORE - _of_the_lead(choice.args[0].args[0], K))
    (abstaining, goals), (guessing, more) = target.cost(N + 1, Y, ctx), target.cost(K, Y, ctx)
    is_constant = all(isinstance(s, tm.Parameter) for x in (threshold, abstaining) for s in tm.symbols(x))
    require(is_constant, "the threshold or the cost of abstaining is not constant")
    is_strict = isinstance(choice.args[0], tm.IsPositive)
    needs += [(guessing - differs(K, Y), "==", ctx), (threshold, ">=" if is_strict else ">", ctx)]
    return _of_the_lead(term, Y), threshold, abstaining, [*goals, *more, *met(needs)]


def with_two_classes(loss: Loss) -> Loss:
    """For a loss whose hypotheses say nothing of the classes."""
    facts = [
        *(x for x, _ in loss.ctx.facts if tm.symbols(x) != {N}),
        *(x for item in loss.values for x in item if x != N),
    ]
    is_free = not loss.ctx.universal and not any(x.has(N, tm.Over, Entry) for x in facts)
    require(is_free and not any(x.arity for x in loss.definition.parameters), "a hypothesis depends on the classes")
    ctx = replace(loss.ctx, facts=tuple(fact for fact in loss.ctx.facts if tm.symbols(fact[0]) != {N}))
    return replace(loss, ctx=ctx).fixing({N: sp.Integer(2)}).written_out()


@theorem(Holds, answers=KEY)
def lead_is_binary(goal: Holds) -> list[Goal]:
    """Let l_y = f(v_y - max of the other v_j), with f convex, piecewise linear and non-increasing. Let the decision be
    the class whose lead passes a positive threshold, at the 0-1 cost, or else to abstain, at a constant cost. Then the
    loss is calibrated for n classes exactly if it is for two. A failure carries over if the threshold is 0, too.

    The least risk of the scores in which k leads by m is p_k f(m) + (1 - p_k) f(-m), as for two classes. If all p_k are
    below 1/2, the lead 0 is optimal, and abstaining is so if it is at (1/2, 1/2)."""
    require(goal.truth in (0, 1), "the verdict has a condition")
    f, threshold, _, goals = lead_parts(goal.loss)
    require_convex(f, 1, goal.loss.ctx)
    field = Field.holding([f, threshold], goal.loss.ctx)
    for _, (form,) in pieces([Reader(field, V, 1).read(f)], Polyhedron.space(field, 1)):
        field.need(form[0], "<=", "the loss rises with the lead")
    field.need(field.of(threshold), ">" if goal.truth else ">=", "the threshold is not positive")
    return [*goals, replace(goal, loss=with_two_classes(goal.loss))]
