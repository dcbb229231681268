"""A Bayes risk L is extremal if, whenever L = g + h with g and h concave inside the simplex, g is a multiple of L plus
an affine function. For a fair L this is extremality in the cone of Vernet, Williamson and Reid, Lemma 23.
"""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import along, derivative
from symloss.algebra.terms import EACH, ONE, ZERO, D, Entry, P
from symloss.kernel.core.goals import Goal, Sign, defined, met, require, smooth
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.reports import in_simplex, partial_at
from symloss.kernel.losses.rules.representation import premise
from symloss.kernel.losses.rules.structure.cells import cells_of, rank
from symloss.kernel.losses.rules.structure.continuity import whole_family
from symloss.kernel.losses.rules.structure.integral import arcs, risk_curve
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.witnesses import vector_of
from symloss.syntax import tree as t


def _has_risk(goal: Holds | Shows, risk: t.Node) -> Goal:
    return Equals(whole_family(goal), "bayes_risk", risk)


def risk_term(loss: Loss, risk: t.Node) -> Expr:
    return premise(loss, "bayes_risk", risk, None)[ONE]


@theorem(Holds, proves="extremal")
def one_kink(goal: Holds, risk: t.Node, points: tuple[Expr, ...]) -> list[Goal]:
    """A binary Bayes risk is extremal if it is affine on both sides of one point."""
    goals = [_has_risk(goal, risk)]
    require(len(points) <= 1, "there is more than one kink")
    for arc, ctx, analytic in arcs(goal.loss, risk_curve(goal.loss, risk), points):
        goals += [*analytic, Sign(derivative(derivative(arc, C), C), "==", ctx)]
    return goals


def fan_of(loss: Loss, term: Expr) -> tuple[Expr, Expr, Expr]:
    """For the one extremum over the classes of a_i p_i + b_i in a term: that extremum, a_y and b_y."""
    found = [x for x in tm.subterms(term) if isinstance(x, tm.ClassMin | tm.ClassMax) and P in tm.symbols(x)]
    require(len(found) == 1 and found[0].args[2] == 1 and tm.is_closed(found[0]), "not one extremum over all classes")
    spare = loss.inside.fresh(sp.Symbol, term)
    line = tm.substitute(found[0].at(tm.Y)[0], {Entry(P, tm.Y): spare})
    return found[0], _slope(line, spare, line), tm.substitute(line, {spare: ZERO})


def _slope(term: Expr, x: sp.Symbol, free_of_p: Expr | None = None) -> Expr:
    slope = derivative(term, x)
    require(not pieces.varies_in_pieces(term, x) and x not in tm.symbols(slope), "the formula is not affine")
    require(P not in tm.symbols(slope if free_of_p is None else free_of_p), "a piece depends on other classes")
    return slope


def common_point(slope: Expr, shift: Expr) -> Expr:
    """Entry y of the point that sums to 1 and at which all a_i p_i + b_i are equal."""
    return ((1 + tm.total(shift / slope, tm.Y)) / tm.total(1 / slope, tm.Y) - shift) / slope


@theorem(Holds, proves="extremal")
def simplicial_fan(goal: Holds, risk: t.Node, side: int) -> list[Goal]:
    """A Bayes risk is extremal if it is an affine function plus a multiple of the least or greatest of a_i p_i + b_i,
    where the a_i have one strict sign and all n terms are equal at an interior point. For its superdifferential
    there is a simplex, whose only summands are its own multiples and translates, and every cell holds that point."""
    loss, known = goal.loss, _has_risk(goal, risk)
    term, ctx = risk_term(loss, risk), loss.inside
    extremum, slope, shift = fan_of(loss, term)
    spare = ctx.fresh(sp.Symbol, term)
    outer = tm.substitute(term, {extremum: spare})
    factor, rest, d = _slope(outer, spare), tm.substitute(outer, {spare: ZERO}), Entry(D, EACH)
    require(side in (1, -1), "a side is 1 or -1")
    return [
        known,
        *(g for x in (slope, shift, factor) for g in defined(x, loss.ctx)),
        *smooth(rest, P, ctx),
        Sign(along(along(rest, P, d), P, d), "==", ctx.summing_to_zero(D)),
        Sign(side * slope, ">", loss.ctx),
        Sign(common_point(slope, shift), ">", loss.ctx),
    ]


@theorem(Holds, proves="extremal")
def rank_test(goal: Holds, risk: t.Node) -> list[Goal]:
    """A piecewise-linear Bayes risk is extremal if the continuous functions that are linear on its cells and vanish at
    the vertices of the simplex are the multiples of one. For a concave summand is linear wherever the sum is."""
    known, loss = _has_risk(goal, risk), goal.loss.written_out()
    require(cells_of(risk_term(loss, risk), int(loss.n)).freedom() <= 1, "the cells leave more freedom")
    return [known]


@theorem(Shows, refutes="extremal")
def concave_summand(goal: Shows, risk: t.Node) -> list[Goal]:
    """A piecewise-linear Bayes risk L is not extremal if the witness g and L - g are concave, and g, L and the n
    coordinates are linearly independent."""
    known, loss, summand = _has_risk(goal, risk), goal.loss, dict(goal.witness).get("summand")
    require(loss.ctx.explicit and isinstance(summand, t.Node), "the witness has no summand")
    n, term = int(loss.n), risk_term(loss, risk)
    part, needs = loss.read(summand, ONE, loss.inside)  # type: ignore[arg-type]
    whole, summand_cells, _ = (cells_of(x, n) for x in (term, part, term - part))
    values = [(*x, whole.value(x), summand_cells.value(x)) for x in (*whole.points, *summand_cells.points)]
    require(rank(values) == n + 2, "the summand is a multiple of the risk")
    return [known, *met(needs)]


def curvature_minors(loss: Loss, term: Expr, p: tuple[Expr, ...]) -> list[Expr]:
    """The leading principal minors of minus the Hessian at p, in the first n - 1 coordinates."""
    edges = [tuple(ONE * (j == k) - (j == loss.n) * ONE for j in loss.classes) for k in loss.classes[:-1]]
    matrix = sp.Matrix([[-tm.plug(along(along(term, P, a), P, b), {P: p}) for a in edges] for b in edges])
    return [matrix[:k, :k].det(method="laplace") for k in range(1, len(p))]


@theorem(Shows, refutes="extremal")
def curved_somewhere(goal: Shows, risk: t.Node) -> list[Goal]:
    """A Bayes risk is not extremal if it is analytic around an interior point, with a negative definite Hessian: it
    stays concave when a small smooth bump there is added or subtracted."""
    known, loss = _has_risk(goal, risk), goal.loss
    require(loss.ctx.explicit and loss.n <= 6 and "p" in dict(goal.witness), "the witness has no point")
    p = vector_of(loss, dict(goal.witness)["p"])
    goals = in_simplex(loss, p, ">", loss.ctx)
    generated = loss.redefined("bayes_risk", risk)
    partial_at(generated, ONE, p, loss.ctx)  # refuses a point at which the risk may not be analytic
    minors = curvature_minors(loss, generated.risk, p)
    return [known, *goals, *(Sign(x, ">", loss.ctx) for x in minors)]
