"""Rules that compare a user's claim with a proved finding: equal throughout, or different at an exact point."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.domain import Requirement
from symloss.algebra.normal import is_zero
from symloss.algebra.signs import evident
from symloss.algebra.terms import EACH, THETA, Entry, P, V
from symloss.kernel.core.goals import Goal, Sign, defined, met, require
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import OPPOSITE, C, Loss
from symloss.kernel.losses.members import MAX_LISTED_WITNESS
from symloss.kernel.losses.predictions import predictions
from symloss.kernel.losses.reports import partial_at
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import Losses
from symloss.record.questions import QUANTITIES
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen

_ON_SCORE_VECTORS = Losses("a loss on a vector of scores", lambda d: d.is_score_loss and not d.scalar_score)
Place = tuple[tuple[Expr, Expr | tuple[Expr, ...]], ...]
"""Exact values of the variables, by symbol."""
Classes = tuple[tuple[str, int], ...]
"""Values of the free indices y, k and m."""


@frozen
class Comparison(Goal):
    """A `claimed` formula or condition for `key`, beside the proved one, which holds under `where`."""

    loss: Loss
    key: str
    claimed: t.Formula
    proved: t.Formula
    where: t.Node | None = None


@frozen
class Agrees(Comparison):
    """The claimed formula has a value and is the proved one, away from ties and under `where`."""


@frozen
class Differs(Comparison):
    """The claim is false at `place`, which is at no tie, for `setting`: the loss with numbers for n and parameters."""

    setting: Loss | None = None
    place: Place = ()
    classes: Classes = ()


def variables(loss: Loss, key: str) -> tuple[tuple[sp.Symbol, ...], tuple[sp.Symbol, ...], Context]:
    """The vectors and the numbers that a result is a function of, and their domain."""
    symbols = tuple(sp.Symbol(name) for name in _letters(key) if name not in "ykm")
    if symbols == (THETA,) and loss.definition.target.has_costs:  # A result's condition says where its range ends.
        return (), symbols, loss.ctx.between(THETA, 0, sp.oo)
    is_by_score = V in symbols or key == "link"
    require(loss.definition.score_per_class or not is_by_score, "formulas are compared only for one score a class")
    if symbols in ((C,), (THETA,)):
        return (), symbols, loss.ctx.between(symbols[0], 0, 1)
    if symbols == (V,) and loss.definition.is_score_loss:
        return ((), symbols, loss.scores) if loss.definition.scalar_score else (symbols, (), loss.scores)
    return symbols, (), loss.ctx.inside(*symbols)


def _letters(key: str) -> tuple[str, ...]:
    return QUANTITIES[key].variables or () if key in QUANTITIES else ()


def is_first_entry(goal: Comparison) -> bool:
    """Whether the claim is a binary link written as one number, which then stands for class 1."""
    claimed = goal.claimed
    return (
        "link" in goal.key and goal.loss.n == 2 and not isinstance(claimed, tuple) and "y" not in t.free_names(claimed)
    )


def index_values(goal: Comparison, loss: Loss) -> list[Classes]:
    """The values of the free indices for which the claim is made; they stay symbols unless the classes are listed."""
    names = [name for name in _letters(goal.key) if name in "ykm"][: 1 if loss.definition.scalar_score else None]
    if not loss.ctx.explicit:
        return [()]
    if is_first_entry(goal) or loss.definition.scalar_score and goal.key == "link":
        return [(("y", 1),)]
    return [tuple(zip(names, at)) for at in product(range(1, int(loss.n) + 1), repeat=len(names))]


def term_of(loss: Loss, key: str, formula: t.Formula, classes: Classes, ctx: Context) -> tuple[Expr, list[Requirement]]:
    """A formula for the key as a term, and what it needs in order to have a value."""
    at: dict[str, t.Node] = {name: t.number(k) for name, k in classes}
    if key == "inverse_link" and loss.definition.scalar_score and not isinstance(formula, tuple):
        formula = formula if "y" in t.free_names(formula) else (formula, t.Add((t.number(1), t.Neg(formula))))
    if key == "inverse_link" and not loss.definition.is_score_loss and loss.n == 2:
        at["v"] = t.Var("v", (t.number(1),))
    entries = tuple(t.substitute(entry, at) for entry in t.entries(formula))
    y = sp.Integer(dict(classes).get("y", 1)) if loss.ctx.explicit else tm.Y
    return loss.read(entries if isinstance(formula, tuple) else entries[0], y, ctx)


def _cases(goal: Comparison) -> Iterator[tuple[Classes, Context, Expr, Expr, list[Goal]]]:
    loss = goal.loss
    require(goal.key != "link" or not loss.definition.scalar_score or is_first_entry(goal), "the link is one number")
    is_by_class = isinstance(goal.claimed, tuple) or "y" in t.free_names(goal.claimed)
    require("y" in _letters(goal.key) or not is_by_class, "the result depends on no class")
    vectors, numbers, whole = variables(loss, goal.key)
    whole = replace(whole, generic=bool(vectors or numbers))
    for classes in index_values(goal, loss):
        ctx = whole.when(term_of(loss, "", goal.where, classes, whole)[0]) if goal.where else whole
        (claimed, needs), (proved, known) = (
            term_of(loss, goal.key, x, classes, ctx) for x in (goal.claimed, goal.proved)
        )
        require(not claimed.has(tm.UNDEFINED), "the claimed formula has no value")
        yield classes, ctx, claimed, proved, met(need for need in needs if need not in known)


@theorem(Agrees)
def same_formula(goal: Agrees, listed: int = 0) -> list[Goal]:
    """The claimed formula has a value, and its difference from the proved one is zero; if `listed`, class by class."""
    goal = replace(goal, loss=goal.loss.written_out()) if listed else goal
    goals = (g for _, ctx, a, b, needs in _cases(goal) for g in (*needs, Sign(a - b, "==", ctx)))
    return list(dict.fromkeys(goals))


def on_scores(loss: Loss, y: Expr) -> Expr:
    """A term in v that determines the partial loss of class y: itself, or the inverse link."""
    if not loss.definition.is_composed:
        return loss.score(y)[0]
    require(loss.definition.inverse_link is not None, "the loss has no formula in the scores")
    return term_of(loss, "inverse_link", loss.definition.inverse_link or (), _class(loss, y), loss.scores)[0]


def _class(loss: Loss, y: Expr) -> Classes:
    return (("y", int(y)),) if loss.ctx.explicit else ()


@theorem(Agrees, answers="link", about=_ON_SCORE_VECTORS)
def harmless_shift(goal: Agrees, shift: Expr) -> list[Goal]:
    """A link stays optimal when one number is added to all its scores, if no such shift changes the loss."""
    loss, definition = goal.loss, goal.loss.definition
    is_free = definition.scores == "free" and definition.domain is None
    require(is_free and not is_first_entry(goal), "a shift may leave the allowed scores")
    require(not any(isinstance(s, tm.Index) for s in tm.symbols(shift)), "the shift depends on the class")
    goals = [
        g
        for _, ctx, a, b, needs in _cases(goal)
        for g in (*needs, *defined(shift, ctx), Sign(a - b - shift, "==", ctx))
    ]
    if loss.kind == "regularizer":  # No shift changes a Fenchel-Young loss.
        return goals
    for term in (on_scores(loss, y) for y in loss.classes):
        moved = tm.plug(term, {V: Entry(V, EACH) + loss.ctx.fresh(sp.Symbol, term)})
        goals += [*defined(moved, loss.ctx), Sign(moved - term, "==", loss.ctx)]
    return list(dict.fromkeys(goals))


def _compact(vector: tuple[Expr, ...]) -> tm.Vector:
    """A long vector as one formula, without the repeats of its last entry."""
    if len(vector) <= MAX_LISTED_WITNESS:
        return vector
    differing = (k for k, x in enumerate(vector, 1) if x != vector[-1])
    return tm.entry(vector[: max(differing, default=0) + 1], EACH)


def needs_no_list(loss: Loss, key: str) -> bool:
    """Whether the domain has no condition on each class: then a point can be put into a result even if the classes
    are not listed."""
    return not variables(loss, key)[2].universal


def named_classes(goal: Comparison, loss: Loss) -> list[Classes]:
    """Numbers for the free indices: all, if the classes are listed, and otherwise the first two and the last."""
    if loss.ctx.explicit:
        return index_values(goal, loss)
    names = [name for name in _letters(goal.key) if name in "ykm"]
    return [tuple(zip(names, at)) for at in product((1, 2, int(loss.n)), repeat=len(names))]


def put(x: Expr, place: Place) -> Expr:
    x = tm.plug(x, {symbol: _compact(value) for symbol, value in place if isinstance(value, tuple)})
    return tm.substitute(x, {symbol: value for symbol, value in place if not isinstance(value, tuple)})


def piece_around(x: Expr, place: Place, ctx: Context, bare: Context) -> Expr:
    """The one piece of the term that applies throughout a neighbourhood of the place. A tie is rejected."""

    def side(gap: Expr) -> int:
        found = [s for s, to in ((1, ">"), (-1, "<")) if evident(put(gap, place), to, bare)]
        require(found or is_zero(gap, ctx), "the point may be at a tie")
        return sum(found)

    if not x.args or isinstance(x, tm.Binder):
        letters = (symbol for coordinate, _ in place for symbol in tm.symbols(coordinate))
        require(not any(pieces.varies_in_pieces(x, symbol) for symbol in letters), "the classes are not listed")
        return x
    if isinstance(x, tm.If):
        test = piece_around(x.args[0], place, ctx, bare)
        require(test in (0, 1), "it is not evident which piece applies")
        return piece_around(x.args[2 - int(test)], place, ctx, bare)
    args = [piece_around(arg, place, ctx, bare) for arg in x.args]
    if isinstance(x, tm.Indicator):
        return sp.Integer(side(args[0]) in x.signs)
    if isinstance(x, tm.Extreme):
        best = args[0]
        for arg in args[1:]:
            best = arg if evident(x.direction * put(arg - best, place), ">", bare) else best
        require(all(side(arg - best) != x.direction for arg in args), "it is not evident which piece applies")
        return best
    return tm.rebuild(x, args)


def value_at(goal: Differs, formula: t.Formula, classes: Classes, key: str | None = None) -> Expr:
    """The exact value at the goal's place, which must lie in the domain and at no tie; `UNDEFINED` if there is none."""
    loss = goal.setting or goal.loss
    ctx = variables(loss, goal.key)[2]
    term = term_of(loss, goal.key if key is None else key, formula, classes, ctx)[0]
    return put(piece_around(term, goal.place, ctx, loss.ctx), goal.place)


def _in_domain(goal: Differs, needs_list: bool = True) -> Loss:
    loss = goal.setting or goal.loss
    require(loss.definition == goal.loss.definition and loss.n.is_Integer, "the setting is not one of this loss")
    vectors, numbers, ctx = variables(loss, goal.key)
    place = dict(goal.place)
    require(set(place) == {*vectors, *numbers}, "the point has other variables")
    require(loss.ctx.explicit or not place or not needs_list, "the classes are not listed")
    require(all(len(place[x]) == loss.n for x in vectors), "the point has the wrong length")
    entries = {x for value in place.values() for x in (value if isinstance(value, tuple) else (value,))}
    require(all(domain.has_value(x, Context()) for x in entries), "an entry of the point is no real number")
    require(goal.classes in named_classes(goal, loss), "the claim is not made for these classes")
    facts = [*ctx.facts, *((sp.Add(*place[x]) - int(x in ctx.simplex), "==") for x in ctx.simplex | ctx.centred)]
    facts += [(entry, ">") for x in ctx.simplex for entry in place[x]]
    require(all(evident(put(x, goal.place), to, Context()) for x, to in set(facts)), "the point is outside the domain")
    if goal.where is not None and goal.key == "inverse_link" and not loss.definition.scalar_score:
        # It is proved at ties too, and its condition may well be an equation.
        test = put(term_of(loss, "", goal.where, goal.classes, ctx)[0], goal.place)
        require(evident(test - 1, "==", loss.ctx), "nothing was proved at the point")
    elif goal.where is not None:
        require(value_at(goal, goal.where, goal.classes, "") == 1, "nothing was proved at the point")
    return loss


@theorem(Differs)
def other_value(goal: Differs, unique: int = 0) -> list[Goal]:
    """The two formulas are continuous at the point and differ there, or the claimed one has no value around it.

    A link or its inverse is refuted so only if the right value is `unique`, as the inverse is when the score is one
    number; and a link only if the difference is no shift of all scores. Nothing is claimed of a score that is optimal
    only for eta = 0 or 1.
    """
    needs_list = goal.where is not None or not needs_no_list(goal.setting or goal.loss, goal.key)
    loss, definition = _in_domain(goal, needs_list), goal.loss.definition
    claimed, proved = (value_at(goal, x, goal.classes) for x in (goal.claimed, goal.proved))
    if goal.key == "inverse_link" and definition.scalar_score:
        is_interior = all(evident(gap, ">", loss.ctx) for gap in (proved, 1 - proved))
        require(is_interior, "the score may be optimal for no interior p")
    if claimed.has(tm.UNDEFINED):
        return _has_no_value(goal, loss)
    goals = [*defined(claimed, loss.ctx), *defined(proved, loss.ctx), Sign(claimed - proved, "!=", loss.ctx)]
    if goal.key == "link" or (goal.key == "inverse_link" and not definition.scalar_score):
        require(unique, "another value may be right as well")
        goals.append(Holds(goal.loss, "proper_composite" if definition.is_score_loss else "strictly_proper"))
    if goal.key == "link" and definition.is_score_loss and not definition.scalar_score:
        gaps = [a - b for a, b in zip(_some_scores(goal, goal.claimed), _some_scores(goal, goal.proved))]
        goals.append(Sign(sp.Add(*((gap - gaps[0]) ** 2 for gap in gaps)), ">", loss.ctx))
    return goals


@theorem(Differs, answers="inverse_link")
def risk_not_stationary(goal: Differs) -> list[Goal]:
    """An inverse link is wrong if it gives v a p for which the smooth conditional risk is not stationary at v."""
    loss = _in_domain(goal)
    space = predictions(loss)
    require(space.is_open, "an optimal prediction need not be stationary")
    p = prediction(goal, goal.claimed)
    slopes = [put(tm.plug(space.risk_slope(k), {P: p}), goal.place) for k in loss.classes]
    level = slopes[0] if space.has_fixed_sum else 0
    size = sp.Add(*((slope - level) ** 2 for slope in slopes))
    return [*space.smoothness, *defined(size, loss.ctx), Sign(size, ">", loss.ctx)]


def _has_no_value(goal: Differs, loss: Loss) -> list[Goal]:
    ctx = variables(loss, goal.key)[2]
    term = piece_around(term_of(loss, goal.key, goal.claimed, goal.classes, ctx)[0], goal.place, ctx, loss.ctx)
    gaps = (put(x, goal.place) for x, to, _ in domain.requirements(term, ctx) if to in (">", ">="))
    broken = any(domain.has_value(gap, loss.ctx) and evident(gap, "<", loss.ctx) for gap in gaps)
    require(broken, "the claimed formula may lack a value only at this point")
    return []


def prediction(goal: Differs, formula: t.Formula) -> tuple[Expr, ...]:
    """The value of a link, or of its inverse, at the place: one score, or a vector."""
    definition = goal.loss.definition
    first = value_at(goal, formula, (("y", 1),))
    if definition.scalar_score:
        return (first,)
    if formula is goal.claimed and is_first_entry(goal):
        if goal.key == "inverse_link" or not definition.is_score_loss:
            return first, 1 - first
        require(definition.scores != "free", "the claim gives only one of two scores")
        return first, -first
    return tuple(value_at(goal, formula, (("y", int(y)),)) for y in (goal.setting or goal.loss).classes)


def _some_scores(goal: Differs, formula: t.Formula) -> tuple[Expr, ...]:
    loss = goal.setting or goal.loss
    if loss.ctx.explicit:
        return prediction(goal, formula)
    return tuple(value_at(goal, formula, classes) for classes in named_classes(goal, loss))


def _scores(loss: Loss, predicted: tuple[Expr, ...]) -> Place:
    return ((V, predicted[0] if loss.definition.scalar_score else predicted),)


def risk_of(goal: Differs, formula: t.Formula) -> Expr:
    """The conditional risk of what a link predicts at the place."""
    loss = goal.setting or goal.loss
    losses = predicted = prediction(goal, formula)
    if loss.definition.is_score_loss:
        terms = (put(on_scores(loss, y), _scores(loss, predicted)) for y in loss.classes)
        losses = predicted = tuple(pieces.resolve(term, loss.ctx) for term in terms)
    if loss.kind not in ("margin", "score_loss"):
        losses = tuple(partial_at(loss, y, predicted, loss.ctx) for y in loss.classes)
    return sp.Add(*(weight * x for weight, x in zip(dict(goal.place)[P], losses)))


def risks(goal: Differs) -> list[Expr]:
    """The least risk that the claim allows, and that of the prediction which stands as `proved`."""
    claimed = risk_of(goal, goal.claimed) if goal.key == "link" else value_at(goal, goal.claimed, ())
    return [claimed, risk_of(goal, goal.proved)]


def constraints(goal: Differs, formula: t.Formula) -> list[tuple[Expr, str]]:
    """What a link's value must meet in order to be a prediction at all, or its inverse's to be a distribution."""
    loss = goal.setting or goal.loss
    if not loss.ctx.explicit:
        ctx = variables(loss, goal.key)[2]
        total = tm.total(term_of(loss, goal.key, formula, (), ctx)[0], tm.Y)
        total = put(piece_around(total, goal.place, ctx, loss.ctx), goal.place)
        if loss.definition.is_score_loss and goal.key != "inverse_link":
            return [(total, "==")] if V in loss.scores.centred else []
        return [(total - 1, "==")]
    predicted = prediction(goal, formula)
    if loss.definition.is_score_loss and goal.key != "inverse_link":
        conditions = [(put(x, _scores(loss, predicted)), to) for x, to in loss.scores.facts]
        return [(sp.Add(*predicted), "=="), *conditions] if V in loss.scores.centred else conditions
    return [(sp.Add(*predicted) - 1, "=="), *((x, ">=") for x in predicted)]


@theorem(Differs, answers="link bayes_risk")
def worse_prediction(goal: Differs) -> list[Goal]:
    """A link is wrong if what it predicts has a greater risk than another allowed prediction, which stands as
    `proved`; and so is a Bayes risk that exceeds the risk of an allowed prediction."""
    loss = _in_domain(goal)
    claimed, rival = risks(goal)
    excess = claimed - rival
    allowed = met((x, to, loss.ctx) for x, to in constraints(goal, goal.proved))
    return [*allowed, *defined(excess, loss.ctx), Sign(excess, ">", loss.ctx)]


@theorem(Differs, answers="link inverse_link")
def not_a_prediction(goal: Differs, broken: int) -> list[Goal]:
    """A link or its inverse is wrong if its value lies outside the simplex, or outside the allowed scores."""
    require(goal.key == "link" or not goal.loss.definition.scalar_score, "the inverse link is one number")
    loss = _in_domain(goal, goal.where is not None or not needs_no_list(goal.setting or goal.loss, goal.key))
    x, to = constraints(goal, goal.claimed)[broken]
    return [*defined(x, loss.ctx), Sign(x, OPPOSITE[to], loss.ctx)]
