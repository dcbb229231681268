"""Rules that refute a verdict on a probability loss: at exact points, or for all parameter values along a curve.

A curve is a vector of terms in `SMALL`; what is shown holds for all small enough values of it.
"""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context, Fact
from symloss.algebra.limits import SMALL, leading, near_zero
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.signs import evident
from symloss.algebra.terms import EACH, ONE, ZERO, D, P, Vector
from symloss.kernel.core.goals import Goal, Sign, are_evident, defined, met, require, smooth
from symloss.kernel.core.proofs import rule
from symloss.kernel.core.rules.concavity import curvature_form
from symloss.kernel.losses.boundary import has_derivative
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.properness import about, at_own_vertex, smooth_partials, stationarity, unfolded
from symloss.syntax.tree import Formula, entries

KINDS = ("loss", "bayes_risk", "pairwise_bayes_risk", "pairwise_loss")


def _entries(vector: Vector) -> tuple[Expr, ...]:
    return vector if isinstance(vector, tuple) else (vector,)


def _is_named(y: Expr | None, ctx: Context) -> bool:
    return y is not None and pieces.is_class(y, ctx) and not tm.symbols(y) - {tm.N}


def _sums_to(loss: Loss, vector: Vector, total: int, ctx: Context) -> list[Goal]:
    listed = isinstance(vector, tuple)
    fits = listed and len(vector) == loss.n if loss.ctx.explicit else len(_entries(vector)) <= ctx.fewest_classes + 1
    free = {s for x in _entries(vector) for s in tm.symbols(x) if not isinstance(s, tm.Parameter)}
    require(fits and free <= {tm.N, SMALL, *([] if listed else [EACH])}, "the vector does not fit the classes")
    require(is_zero(loss.total(lambda y: tm.entry(vector, y)) - total, ctx), f"the entries do not sum to {total}")
    return [g for x in _entries(vector) for g in defined(x, ctx)]


def in_simplex(loss: Loss, point: Vector, relation: str, ctx: Context) -> list[Goal]:
    return [*_sums_to(loss, point, 1, ctx), *met((x, relation, ctx) for x in _entries(point))]


def risk_at(loss: Loss, point: Vector, ctx: Context) -> Expr:
    """L(p, p) at a point of the closed simplex."""
    if loss.kind == "bayes_risk":
        return loss.given_at(ONE, point, ctx)
    if loss.kind == "loss":
        return conditional_risk(loss, point, point, ctx)
    if all(evident(x, ">", ctx) for x in _entries(point)):
        return tm.plug(loss.risk, {P: point})
    require(loss.ctx.explicit, "the classes are not listed")
    pairs = ((i, j, tm.entry(point, i), tm.entry(point, j)) for i in loss.classes for j in loss.classes if i < j)
    kept = [(i, j, a, b) for i, j, a, b in pairs if not is_zero(a + b, ctx)]
    require(all(evident(a + b, ">", ctx) for _, _, a, b in kept), "the mass of a pair may be zero")
    return sp.Add(*((a + b) * risk_at(loss.pair(i, j), (a / (a + b), b / (a + b)), ctx) for i, j, a, b in kept))


def partial_at(loss: Loss, y: Expr, point: Vector, ctx: Context) -> Expr:
    """l_y at a point: any point if the partial losses are given, and otherwise an interior one off every kink."""
    if loss.kind == "loss":
        return loss.given_at(y, point, ctx)
    require(all(evident(x, ">", ctx) for x in _entries(point)), "the point is on the boundary")
    if loss.kind.startswith("pairwise") and loss.ctx.explicit:
        pairs = (sorted((y, j)) for j in loss.classes if j != y)
        masses = ((i, j, tm.entry(point, i), tm.entry(point, j)) for i, j in pairs)
        return sp.Add(
            *(partial_at(loss.pair(i, j), ONE + (y == j), (a / (a + b), b / (a + b)), ctx) for i, j, a, b in masses)
        )
    if loss.kind == "bayes_risk" and loss.ctx.explicit:
        _require_smooth_at(loss.risk, point, ctx)
    else:
        require(are_evident(has_derivative(loss)), "the risk may not be smooth")
    return tm.plug(loss.partial(y), {P: point})


def _require_smooth_at(x: Expr, point: Vector, ctx: Context) -> None:
    """Require that the term is analytic in p around a point: no piece is tied there, no root is at zero."""
    if P not in tm.symbols(x) or isinstance(x, tm.Entry):
        return

    def at(term: Expr) -> Expr:
        return tm.plug(term, {P: point})

    parts, needs = list(x.args), list(domain.of_operation(x.func, tuple(map(at, x.args)), ctx, smooth=True))
    require(not isinstance(x, tm.Binder), "the classes are not listed")
    if isinstance(x, tm.If):
        test = pieces.resolve(at(x.args[0]), ctx)
        require(test in (0, 1), "it is not evident which piece applies")
        parts = [x.args[0], x.args[2 - int(test)]]
    elif isinstance(x, tm.Extreme):
        parts = [a for a in x.args if all(b is a or evident(x.direction * at(a - b), ">", ctx) for b in x.args)]
        require(parts, "the point is at a kink")
    elif isinstance(x, tm.Indicator):
        needs = [(at(x.args[0]), "!=", ctx)]
    require(all(evident(*need) for need in needs), "the risk may not be smooth at the point")
    for part in parts:
        _require_smooth_at(part, point, ctx)


def conditional_risk(loss: Loss, p: Vector, q: Vector, ctx: Context) -> Expr:
    """L(p, q), with 0 times infinity taken as 0."""
    if not loss.ctx.explicit:
        inside = all(evident(x, ">", ctx) for x in _entries(q))
        require(inside or loss.kind == "loss", "the report is on the boundary")
        require(inside or not partial_at(loss, tm.Y, q, ctx).has(sp.oo, -sp.oo), "the risk is infinite")
        return loss.total(lambda y: tm.entry(p, y) * partial_at(loss, y, q, ctx))
    values = [(w, partial_at(loss, y, q, ctx)) for y in loss.classes if not is_zero(w := tm.entry(p, y), ctx)]
    require(not any(value.is_infinite for _, value in values), "the risk is infinite")
    return sp.Add(*(w * value for w, value in values))


def midpoint(p: Vector, q: Vector) -> Vector:
    if isinstance(p, tuple) and isinstance(q, tuple):
        return tuple(
            (tm.entry(p, min(k, len(p))) + tm.entry(q, min(k, len(q)))) / 2 for k in range(1, 1 + max(len(p), len(q)))
        )
    return (tm.entry(p, EACH) + tm.entry(q, EACH)) / 2


def excess(loss: Loss, key: str, p: Vector, q: Vector, y: Expr | None, chord: bool, ctx: Context) -> Expr:
    """What the verdict says is not positive: the gain from reporting q, or the gap on the wrong side of a chord."""
    weights: tuple[Expr, ...]
    if key == "convex":
        require(_is_named(y, ctx), "no class is named")
        values = [partial_at(loss, y, x, ctx) for x in (midpoint(p, q), p, q)]
        if values[0] == sp.oo and not any(value.is_infinite for value in values[1:]):
            return ONE
        weights = (1, -sp.S.Half, -sp.S.Half)
    elif chord:
        require(key != "concave" or "bayes_risk" in loss.kind, "the loss is not given by a risk")
        inside = all(evident(x, ">", ctx) for x in (*_entries(p), *_entries(q)))
        require(key == "concave" or inside or loss.is_continuous or "loss" in loss.kind, "the risk may jump")
        values, weights = [risk_at(loss, x, ctx) for x in (midpoint(p, q), p, q)], (-1, sp.S.Half, sp.S.Half)
    else:
        require(key in ("proper", "strictly_proper"), "a better report refutes only properness")
        inside = all(evident(x, ">", ctx) for x in _entries(p))
        require(inside or loss.is_continuous or "loss" in loss.kind, "the risk may jump")
        values, weights = [risk_at(loss, p, ctx), conditional_risk(loss, p, q, ctx)], (1, -1)
    require(not any(value.has(sp.oo, -sp.oo, sp.nan, tm.UNDEFINED) for value in values), "a value is not finite")
    return sp.Add(*(w * value for w, value in zip(weights, values)))


def _lemmas(loss: Loss, lemmas: tuple[Fact, ...]) -> tuple[Context, list[Goal]]:
    ctx, goals = loss.ctx, list[Goal]()
    for x, relation in lemmas:
        require(all(isinstance(s, tm.Parameter) or s == tm.N for s in tm.symbols(x)), "a lemma is not on parameters")
        goals += [*defined(x, ctx), Sign(x, relation, ctx)]
        ctx = ctx.assume((x, relation))
    return ctx, goals


def _eventually(x: Expr, relation: str, ctx: Context) -> Goal:
    return Sign(leading(x, ctx).coefficient if SMALL in tm.symbols(x) else x, relation, ctx)


def _two_points(loss: Loss, key: str, p: Vector, q: Vector, y: Expr | None, chord: bool, ctx: Context) -> list[Goal]:
    near = near_zero(ctx)
    goals = [*in_simplex(loss, p, ">=", near), *in_simplex(loss, q, ">=", near)]
    # Every probability loss has values inside the simplex, or it is no loss; here that has to be shown.
    goals += met(loss.needs)
    gap = excess(loss, key, p, q, y, chord, near)
    if key == "strictly_proper":
        distance = loss.total(lambda k: (tm.entry(p, k) - tm.entry(q, k)) ** 2)
        return [*goals, Sign(distance, ">", near), _eventually(gap, ">=", ctx)]
    return [*goals, _eventually(gap, ">", ctx)]


@rule(Holds)
def two_points(
    goal: Holds, p: Vector, q: Vector, chord: int, y: Expr | None = None, lemmas: tuple[Fact, ...] = ()
) -> list[Goal]:
    """Reporting q beats the truth p; or the midpoint of p and q is on the wrong side of the `chord` of the risk
    L(p, p), which properness makes concave, or of a partial loss. For strictness a tie is enough."""
    loss = about(goal, ("concave", "proper", "strictly_proper", "convex"), KINDS, 0)
    ctx, goals = _lemmas(loss, lemmas)
    return goals + _two_points(loss, goal.key, p, q, y, bool(chord), ctx)


def vector_of(loss: Loss, formula: Formula) -> tuple[Expr, ...]:
    """The exact entries of a witness; unless the classes are listed, without the repeats of the last."""
    read = [loss.read(node, ONE, loss.ctx) for node in entries(formula)]
    require(all(not tm.symbols(x) and are_evident(met(needs)) for x, needs in read), "a witness must be exact numbers")
    values = [x for x, _ in read]
    while not loss.ctx.explicit and len(values) > 1 and values[-1] == values[-2]:
        values.pop()
    return tuple(values)


@rule(Shows)
def counterexample(goal: Shows, chord: int = 0) -> list[Goal]:
    """The same at the witness's exact points; for fairness, l_y(e_y) is not zero."""
    loss, witness = goal.loss, dict(goal.witness)
    require(loss.kind in KINDS and not loss.definition.is_score_loss, "the rule is for another kind of loss")
    y = vector_of(loss, witness["y"])[0] if "y" in witness else None
    if goal.key == "fair":
        return unfair(Holds(loss, "fair", ZERO), y)
    require(goal.key in ("concave", "proper", "strictly_proper", "convex"), "the rule refutes another verdict")
    require(goal.key != "proper" or not chord, "properness is refuted by a better report")
    require(all(len(entries(witness[name])) == loss.n for name in "pq"), "the witness has the wrong length")
    p, q = (vector_of(loss, witness[name]) for name in "pq")
    return _two_points(loss, goal.key, p, q, y, bool(chord), loss.ctx)


@rule(Holds)
def unfair(goal: Holds, y: Expr) -> list[Goal]:
    """l_y(e_y) is not zero."""
    loss = about(goal, ("fair",), KINDS, 0)
    require(_is_named(y, loss.ctx), "no class is named")
    value = at_own_vertex(loss, y)
    return [] if value.is_infinite else [*defined(value, loss.ctx), Sign(value, "!=", loss.ctx)]


@rule(Holds)
def not_stationary(goal: Holds, p: Vector, d: Vector, lemmas: tuple[Fact, ...] = ()) -> list[Goal]:
    """A smooth loss is not proper if L(p, q) is not stationary at q = p for some interior p (Corollary 10)."""
    loss = about(goal, ("proper",), ("loss",), 0)
    ctx, goals = _lemmas(loss, lemmas)
    goals += [*smooth_partials(loss), *in_simplex(loss, p, ">", near_zero(ctx)), *_sums_to(loss, d, 0, near_zero(ctx))]
    return [*goals, _eventually(tm.plug(flat(stationarity(loss, tm.Entry(D, EACH)), loss), {P: p, D: d}), "!=", ctx)]


def flat(x: Expr, loss: Loss) -> Expr:
    """A term in p and d without nested sums, which are dear to evaluate."""
    return x if loss.ctx.explicit else normal(x, loss.inside.summing_to_zero(D))


def curved(loss: Loss, key: str, y: Expr | None) -> Expr:
    """The function that the verdict makes concave."""
    return unfolded(-loss.partial(y) if key == "convex" else loss.risk, loss.inside)


@rule(Holds)
def wrong_curvature(
    goal: Holds, p: Vector, d: Vector, y: Expr | None = None, lemmas: tuple[Fact, ...] = ()
) -> list[Goal]:
    """At an interior p the second derivative in the direction d has the wrong sign: that of the risk L(p, p), which
    properness makes concave, or that of a partial loss."""
    loss = about(goal, ("concave", "proper", "convex"), KINDS, 0)
    require(goal.key != "concave" or "bayes_risk" in loss.kind, "the loss is not given by a risk")
    require(goal.key != "convex" or _is_named(y, loss.ctx), "no class is named")
    ctx, goals = _lemmas(loss, lemmas)
    function = curved(loss, goal.key, y)
    goals += [*(has_derivative(loss) if goal.key == "convex" else met(loss.needs)), *smooth(function, P, loss.inside)]
    goals += [*in_simplex(loss, p, ">", near_zero(ctx)), *_sums_to(loss, d, 0, near_zero(ctx))]
    return [*goals, _eventually(tm.plug(flat(curvature_form(function, P), loss), {P: p, D: d}), ">", ctx)]


@rule(Holds)
def fails_weaker(goal: Holds) -> list[Goal]:
    """What is not proper is not strictly proper, and a risk that is not concave gives no proper loss."""
    require(goal.key in ("proper", "strictly_proper") and goal.truth == 0, "the rule proves another verdict")
    if goal.key == "strictly_proper":
        return [replace(goal, key="proper")]
    loss = about(goal, ("proper",), ("bayes_risk", "pairwise_bayes_risk"), 0)
    require(loss.is_continuous, "the risk may jump")
    return [replace(goal, key="concave")]


@rule(Holds)
def fails_on_edge(goal: Holds, pair: tuple[Expr, Expr] | None) -> list[Goal]:
    """On an edge a pairwise construction is its binary input plus an affine function, so it inherits a failure."""
    loss = about(goal, ("concave", "proper", "strictly_proper"), ("pairwise_bayes_risk", "pairwise_loss"), 0)
    require(pair in loss.pairs and loss.is_continuous, "the binary inputs may jump")
    finite = [at_own_vertex(binary, y) for binary in loss.pairs.values() for y in binary.classes]
    require(not any(value.is_infinite for value in finite), "a binary input is infinite on its own class")
    return [replace(goal, loss=loss.pairs[pair])]
