"""The predictions that a loss allows, and its partial losses at them: all that the meaning of a verdict refers to."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative, partial
from symloss.algebra.context import Context, Fact, indices_in
from symloss.algebra.limits import SMALL
from symloss.algebra.normal import normal
from symloss.algebra.terms import EACH, LAST_SCORE, Entry, K, P, V, Vector, Y
from symloss.kernel.core.goals import Goal, Sign, defined, met, require
from symloss.kernel.losses import reports
from symloss.kernel.losses.goals import Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.one_number import losses_at
from symloss.kernel.losses.smoothness import differentiable
from symloss.kernel.losses.vectors import listed, only
from symloss.kernel.losses.witnesses import witnessed, witnessed_vector
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen


def slope(x: Expr, score: Expr) -> Expr:
    """The derivative by one score."""
    return partial(x, V, score.args[1]) if isinstance(score, Entry) else derivative(x, score)


@frozen
class Space:
    """The prediction is called v, whether it is a report inside the simplex, one score or several.

    A particular prediction is a `Vector`: a tuple with a term for each of the `coordinates`, or if those are not
    listed, one term in `EACH`, which takes the value n + 1 for a score beyond the classes.
    """

    loss: Loss

    @property
    def are_reports(self) -> bool:
        return not self.loss.definition.is_score_loss

    @property
    def has_entry_per_class(self) -> bool:
        return self.loss.definition.score_per_class and self.coordinates != (V,)

    @cached_property
    def ctx(self) -> Context:
        """With v among the allowed predictions."""
        return self.loss.ctx.inside(V) if self.are_reports else self.loss.scores

    @property
    def has_fixed_sum(self) -> bool:
        return V in self.ctx.simplex | self.ctx.centred

    @cached_property
    def domain(self) -> list[Fact]:
        """The conditions that the definition puts on v."""
        known = self.loss.ctx.facts + self.loss.ctx.universal
        return [fact for fact in self.ctx.facts + self.ctx.universal if fact not in known]

    @cached_property
    def coordinates(self) -> tuple[Expr, ...] | None:
        """The numbers that make up a prediction, or None if there is one for each of n classes that are not listed."""
        loss, dimension = self.loss, self.loss.definition.dimension
        if loss.definition.is_score_loss and (loss.definition.scalar_score or loss.kind == "margin"):
            return (V,)
        if not loss.ctx.explicit and not isinstance(dimension, t.Num):
            return None
        if dimension == t.ONE_MORE:
            return (*(Entry(V, k) for k in loss.classes), LAST_SCORE)
        entries = (Entry(V, k) for k in range(1, int(loss.count(dimension)) + 1))
        return tuple(loss.scores_beyond_classes.get(x, x) for x in entries)

    @cached_property
    def variables(self) -> tuple[sp.Symbol, ...]:
        """v, and the scores that belong to no class."""
        return (V, *(x for x, _ in self.scores(K) if x.is_Symbol and x != V))

    def varies(self, x: Expr) -> bool:
        return not tm.symbols(x).isdisjoint(self.variables)

    def scores(self, index: Expr) -> list[tuple[Expr, Expr]]:
        """Each score with a 0/1 term that says whether there is one. Unless they are listed, one has this index."""
        dimension = self.loss.definition.dimension
        if self.coordinates is not None:
            return [(x, tm.ONE) for x in self.coordinates]
        of_class = Entry(V, index), tm.IsPositive(self.loss.n - index) if dimension == t.ONE_FEWER else tm.ONE
        return [of_class, (LAST_SCORE, tm.ONE)] if dimension == t.ONE_MORE else [of_class]

    def prediction(self, entries: Sequence[Expr]) -> Vector:
        """The one with an entry for each of `scores(EACH)`."""
        if self.coordinates is not None:
            return tuple(entries)
        return tm.If(tm.IsZero(EACH - self.loss.n - 1), entries[-1], entries[0])

    def total(self, term: Callable[[Expr], Expr]) -> Expr:
        """The sum of `term(x)` over the scores x."""
        terms = ((term(x), guard, EACH in tm.symbols(x)) for x, guard in self.scores(EACH))
        return sp.Add(*(tm.ClassSum.of(EACH, x, guard) if is_general else x for x, guard, is_general in terms))

    def only_score(self, x: Expr) -> Expr:
        """The one score on which a term depends."""
        if self.coordinates == (V,):
            return V
        found = [s for s in tm.subterms(x) if self.varies(s) and s != V and (s.is_Symbol or isinstance(s, Entry))]
        require(len(found) == 1 and tm.is_closed(found[0]), "a term depends on several scores")
        return found[0]

    def place_of(self, score: Expr) -> t.Node:
        """The index of a score in formulas."""
        if score == LAST_SCORE:
            return t.ONE_MORE
        return t.number(self.coordinates.index(score) + 1) if self.coordinates else t.Var(score.args[1].name)

    def _require_fit(self, vector: Vector) -> None:
        size = len(vector) if isinstance(vector, tuple) else None
        require(size == (self.coordinates and len(self.coordinates)), "the vector does not fit the predictions")

    def check(self, vector: Vector, *variables: sp.Symbol) -> None:
        """Require one entry for each of a prediction, in the parameters and these variables alone."""
        self._require_fit(vector)
        for x in listed(vector):
            only(x, *variables, *(() if self.coordinates else (EACH,)))

    def read(self, formula: t.Formula, ctx: Context, *variables: sp.Symbol) -> tuple[Vector, list[Goal]]:
        """A formula in y, which runs over the scores, as a vector; and the goals under which it has a value."""
        if isinstance(formula, tuple):
            self._require_fit(tuple(tm.ZERO for _ in formula))
        entries, needs = [], []
        for score, guard in self.scores(Y):
            if isinstance(score, Entry):
                x, more = self.loss.read(formula, score.args[1], ctx.when(guard))
            else:
                place = {} if score == V else {"y": self.place_of(score)}
                x, more = self.loss.read(t.substitute(t.entries(formula)[0], place), Y, ctx)
            only(x, *variables, *(tm.symbols(score) & {Y}))
            entries.append(tm.substitute(x, {Y: EACH}))
            needs += more
        return self.prediction(entries), met(needs)

    def witnessed(self, goal: Shows, name: str) -> Vector:
        """The prediction that a witness gives this name."""
        return witnessed(goal, name) if self.coordinates else witnessed_vector(goal, name)

    def at(self, x: Expr, prediction: Vector, p: Vector | None = None) -> Expr:
        """A term in v at a particular prediction; and if that is given, at a particular p as well."""
        self._require_fit(prediction)
        if self.coordinates and not self.loss.definition.score_per_class:
            entries = (term for term in tm.subterms(x) if isinstance(term, Entry) and term.args[0] == V)
            require(
                all(term in self.coordinates for term in entries), "a score is picked by a class that is not listed"
            )
        places = enumerate(self.coordinates, 1) if self.coordinates else [(self.loss.n + 1, LAST_SCORE)]
        numbers = {score: tm.entry(prediction, k) for k, score in places if score in self.variables}
        held = {score: sp.Dummy() for score in numbers}  # so that all are put in at once
        x = tm.plug(tm.substitute(x, held), {V: prediction} if p is None else {V: prediction, P: p})
        return tm.substitute(x, {held[score]: value for score, value in numbers.items()})

    def allow(self, prediction: Vector, ctx: Context) -> list[Goal]:
        """Goals under which this is an allowed prediction."""
        loss = self.loss
        self._require_fit(prediction)
        require(not any(indices_in(x) for x, _ in ctx.facts), "the context singles out a class")
        if prediction == self.prediction([x for x, _ in self.scores(EACH)]) and _implies(ctx, self.ctx):
            return []
        if self.are_reports:
            return reports.interior(loss, prediction, ctx)
        goals: list[Goal] = []
        for score, guard in self.scores(Y):
            entry, where = self.at(score, prediction), ctx.when(guard)
            goals += defined(entry if loss.definition.score_per_class else pieces.resolve(entry, where), where)
        conditions = [(self.at(_apart_from(prediction, x), prediction), relation) for x, relation in self.domain]
        if self.has_fixed_sum:
            conditions.append((sp.Add(*prediction) if isinstance(prediction, tuple) else tm.total(prediction), "=="))
        return [*goals, *(goal for x, relation in conditions for goal in (*defined(x, ctx), Sign(x, relation, ctx)))]

    def contains(self, curve: Vector, ctx: Context, relation: str = ">=") -> list[Goal]:
        """The same for a point that may move with `SMALL`. With the relation >=, a report may lie on the boundary."""
        if self.are_reports:
            return reports.in_simplex(self.loss, curve, relation, ctx)
        self.check(curve, SMALL)
        return self.allow(curve, ctx)

    @cached_property
    def _given(self) -> tuple[dict[Expr, Expr], list[Goal]]:
        """The partial losses of a loss that is given on scores, and the goals under which they have values."""
        loss, d = self.loss, self.loss.definition
        require(loss.kind in ("margin", "score_loss"), "the partial losses are not given on scores")
        if d.score_per_class:
            read = {y: loss.score(y) for y in loss.classes}
        else:
            sign = -1 if d.orientation == "reward" else 1
            given = {y: loss.read(d.formula or (), y, self.ctx) for y in loss.classes}
            read = {y: (sign * x, needs) for y, (x, needs) in given.items()}
        return {y: x for y, (x, _) in read.items()}, met(need for _, needs in read.values() for need in needs)

    @property
    def goals(self) -> list[Goal]:
        """Those under which `partial` is the loss at every allowed prediction. For reports, the loss on the boundary
        is then its limit."""
        return self._given[1]

    @cached_property
    def _partials(self) -> dict[Expr, Expr]:
        return self._given[0]

    def partial(self, y: Expr) -> Expr:
        return self._partials[y] if self.ctx.explicit else tm.substitute(self._partials[Y], {Y: y})

    def partial_at(self, y: Expr, prediction: Vector, ctx: Context) -> tuple[Expr, list[Goal]]:
        """l_y at a prediction that the space `contains`, and the goals under which it is that."""
        loss = self.loss
        if self.are_reports:
            return reports.partial_at(loss, y, prediction, ctx), met(loss.needs)
        if self.coordinates == (V,) and loss.definition.is_composed:
            terms, needs = losses_at(loss, listed(prediction)[0], ctx)
            return tm.entry(terms, y), met(needs)
        return self.at(self.partial(y), prediction), self.goals

    @property
    def smoothness(self) -> list[Goal]:
        """Goals under which the partial losses have continuous derivatives, which the usual rules give."""
        terms = product(map(self.partial, self.loss.classes), self.variables)
        return [*self.goals, *(goal for x, variable in terms for goal in differentiable(x, variable, self.ctx))]

    @property
    def lies_on_a_kink(self) -> bool:
        """Whether a flat set of scores decides a piece of the loss, which may then change in a free direction."""
        if not self.has_fixed_sum and not pieces.may_be_flat(self.ctx):
            return False
        free = self.loss.ctx if pieces.may_be_flat(self.ctx) else replace(self.ctx, centred=frozenset())
        return any(pieces.resolve(x, self.ctx) != pieces.resolve(x, free) for x in self._given[0].values())

    @property
    def convexity_of_domain(self) -> list[Goal]:
        """Goals under which the predictions form a convex set."""
        require(not self.domain and not self.has_fixed_sum, "the scores are not free")
        return []

    @cached_property
    def ignores_shifts(self) -> bool:
        """True only if adding one number to all free scores changes nothing."""
        return False

    @property
    def truth(self) -> Vector:
        """p itself."""
        return self.loss.vector(lambda y: Entry(P, y))

    @cached_property
    def risk(self) -> Expr:
        """L(p, v)."""
        return self.loss.total(lambda y: Entry(P, y) * self.partial(y))

    def risk_derivative(self, score: Expr, ctx: Context) -> Expr:
        """That of L(p, v) by one score, with the sums that it empties removed. `ctx` says that the score exists."""
        return self.loss.total(lambda y: Entry(P, y) * normal(slope(self.partial(y), score), ctx))

    @property
    def risk_gradient(self) -> Vector:
        rates = (self.risk_derivative(x, self.ctx.inside(P).when(guard)) for x, guard in self.scores(K))
        return self.prediction([tm.substitute(rate, {K: EACH}) for rate in rates])

    @cached_property
    def is_separable(self) -> bool:
        """True only if the derivative by each score depends on no other."""
        rates = ((x, self.risk_derivative(x, self.ctx.when(guard))) for x, guard in self.scores(K))
        return not any(self.varies(tm.substitute(rate, {x: tm.T})) for x, rate in rates)

    def risk_at(self, prediction: Vector) -> Expr:
        """L(p, v) for a prediction that depends on p. The mean over y is taken first, inside each sum over scores."""
        risk = tm.ZERO
        for term in sp.Add.make_args(self.partial(Y)) if not self.ctx.explicit else ():
            if isinstance(term, tm.ClassSum) and Y not in tm.symbols(term.args[2]):
                index, body, guard = term.opened({Y})
                risk += term.of(index, tm.total(Entry(P, Y) * body, Y), guard)
            else:
                risk += tm.total(Entry(P, Y) * term, Y)
        return pieces.resolve(self.at(self.risk if self.ctx.explicit else risk, prediction), self.loss.inside)


def _apart_from(prediction: Vector, condition: Expr) -> Expr:
    """A condition on every class, in indices that the prediction does not use for a class of its own."""
    taken = frozenset[sp.Symbol]().union(*map(tm.symbols, listed(prediction)))
    for index in indices_in(condition):
        if index in taken:
            condition = tm.substitute(condition, {index: tm.fresh(tm.Index, taken | tm.symbols(condition))})
    return condition


def _implies(ctx: Context, other: Context) -> bool:
    stated = set(other.facts) <= set(ctx.facts) and set(other.universal) <= set(ctx.universal)
    return stated and other.simplex <= ctx.simplex and other.centred <= ctx.centred
