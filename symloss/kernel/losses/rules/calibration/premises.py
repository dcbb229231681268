"""What the rules of calibration share: the cost vector, vectors of classes, and results as premises in one case."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.continuity import is_continuous
from symloss.algebra.limits import SMALL, near_zero
from symloss.algebra.terms import ONE, Entry, N, P
from symloss.kernel.core.goals import Goal, Sign, defined, met, require
from symloss.kernel.losses.costs import COST, Point, cost_of
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.reports import sums_to
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.witnesses import witnessed
from symloss.record.families import ON_PROBABILITIES
from symloss.syntax import tree as t


def chosen_point(goal: Holds | Shows, name: str, certified: Point) -> Point:
    """The point that a witness gives this name; for a statement about a whole family, the certificate's."""
    return witnessed(goal, name) if isinstance(goal, Shows) else certified


def is_central(goal: Holds | Shows) -> bool:
    return len(set(cost_of(goal))) == 1


def constant(x: Expr, *variables: sp.Symbol) -> Expr:
    """Require a term in the parameters, n and these variables."""
    free = {s for s in tm.symbols(x) if not isinstance(s, tm.Parameter)}
    require(free <= {N, *variables}, "a term mentions a variable that it must not")
    return x


def adds_up(loss: Loss, vector: Point, total: int, relation: str = "") -> list[Goal]:
    """Goals under which a vector, which may move with `SMALL`, has this sum and entries of this sign."""
    ctx = near_zero(loss.ctx) if any(x.has(SMALL) for x in vector) else loss.ctx
    return sums_to(loss, vector, total, ctx) + met((x, relation, ctx) for x in vector if relation)


def risk_term(loss: Loss, risk: t.Node) -> tuple[Expr, list[Goal]]:
    """The Bayes risk as a term, away from ties, and the goal that it is the Bayes risk."""
    require(isinstance(risk, t.Node), "the Bayes risk is one formula")
    x = constant(loss.read(risk, ONE, loss.inside)[0], P)
    return x, [Equals(loss, "bayes_risk", risk)]


def also_at_ties(risk: Expr, loss: Loss) -> list[Goal]:
    """Goals under which a formula for the Bayes risk, which is continuous, holds at ties as well."""
    require(is_continuous(risk, P, loss.ctx), "the formula for the Bayes risk may jump")
    return defined(risk, loss.inside)


def closed_simplex(loss: Loss, vector: sp.Symbol) -> tuple[Expr, ...]:
    head = [Entry(vector, k) for k in loss.classes[:-1]]
    return (*head, 1 - sp.Add(*head))


def bounded_by_risk(loss: Loss) -> list[Goal]:
    """Goals under which, also for p on the boundary, no report has a risk below the limit of the Bayes risk.

    That holds for finite loss vectors and their limits. One with an infinite entry is invisible from the inside.
    """
    if loss.kind == "pairwise_loss":
        return [g for binary in dict.fromkeys(loss.pairs.values()) for g in bounded_by_risk(binary)]
    if loss.kind != "loss" or loss.is_continuous:
        return []
    if not loss.ctx.explicit:
        return met(loss.given(tm.Y, loss.ctx, {})[1])
    if loss.n != 2:
        report = closed_simplex(loss, P)
        ctx = loss.ctx.assume(*((x, ">=") for x in report))
        return met(need for y in loss.classes for need in loss.given(y, ctx, {P: report})[1])
    ends = [(y, loss.vertex(y)) for y in loss.classes if loss.given_at(3 - y, loss.vertex(y), loss.ctx).is_infinite]
    gaps = [loss.given_at(y, end, loss.ctx) - loss.radial(loss.partial(y), end, loss.ctx) for y, end in ends]
    return [g for gap in gaps for g in (*defined(gap, loss.ctx), Sign(gap, ">=", loss.ctx))]


@theorem(Holds, answers=COST, about=ON_PROBABILITIES)
def classes_of_cost(goal: Holds) -> list[Goal]:
    """A statement about a cost is one about as many classes as the cost has entries."""
    loss = goal.loss.fixing({N: sp.Integer(len(cost_of(goal)))})
    require(all(tm.symbols(x) for x, _ in loss.ctx.facts), "the assumptions exclude so many classes")
    loss = loss.written_out()
    return [replace(goal, loss=loss, truth=loss.known(goal.truth))]
