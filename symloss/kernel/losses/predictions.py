"""A loss whose prediction is the vector v: a vector of scores, or a report inside the simplex.

It gives the partial losses as terms in v, the allowed predictions, and the statements made about optimal ones.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import permutations

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import partial
from symloss.algebra.context import Context, differs
from symloss.algebra.normal import is_zero
from symloss.algebra.sums import split
from symloss.algebra.terms import EACH, Entry, K, M, P, T, V, Vector
from symloss.kernel.core.goals import Concave, Goal, Sign, defined, met, require
from symloss.kernel.core.rules.concavity import is_affine
from symloss.kernel.losses.boundary import has_derivative
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.reports import interior, sums_to
from symloss.kernel.losses.space import Space
from symloss.syntax import tree as t
from symloss.syntax.definition import Role
from symloss.syntax.frozen import frozen

INFINITE = (sp.oo, -sp.oo)
"""Ask whether a limit is one of these: SymPy's `is_infinite` can run for minutes on an algebraic number."""
_PLACE = tm.Index("place")


@frozen
class Optimal(Goal):
    """Wherever in the context `p` lies inside the simplex, `v` is an allowed prediction of least conditional risk."""

    loss: Loss
    p: Vector
    v: Vector
    ctx: Context


@frozen
class BestReport(Goal):
    """No report of the closed simplex has a lower risk than q, for the interior point p. The classes are listed."""

    loss: Loss
    p: tuple[Expr, ...]
    q: tuple[Expr, ...]


@frozen
class Optima(Goal):
    """`attained`: every interior p has an optimal prediction. `single`: it has at most one, up to shifts that change
    nothing. `identified`: a prediction is optimal for at most one p. `served`: each is optimal for some interior p.

    Reports on the boundary are left out here.
    """

    loss: Loss
    claim: str


@frozen
class Converges(Goal):
    """For every interior p the prediction `link` is optimal, and every sequence whose risks tend to the least converges
    to it, up to shifts if the loss `ignores_shifts`."""

    loss: Loss
    link: Vector


def spelt_out(formula: t.Formula, name: str, vector: t.Formula) -> t.Formula:
    """The formula with each entry of the named vector replaced by that of `vector`, a formula in y or a list."""

    def entry(index: t.Node) -> t.Node:
        if not isinstance(vector, tuple):
            return t.substitute(vector, {"y": index})
        entries = [t.substitute(x, {"y": t.number(k)}) for k, x in enumerate(vector, 1)]
        if index in (numbers := [t.number(k + 1) for k in range(len(entries))]):
            return entries[numbers.index(index)]
        result = entries[-1]
        for k in range(len(vector) - 1, 0, -1):
            result = t.If(t.Compare(("==",), (index, t.number(k))), entries[k - 1], result)
        return result

    def spelt(node: t.Node) -> t.Node:
        if isinstance(node, t.Var) and node.name == name and node.indices:
            return entry(node.indices[0])
        require(not isinstance(node, t.Over) or "n" not in node.indices, "an index hides the number of classes")
        return t.map_children(node, spelt)

    return tuple(map(spelt, formula)) if isinstance(formula, tuple) else spelt(formula)


def inner_loss(loss: Loss, formula: t.Formula | None = None) -> Loss:
    """The probability loss that was composed with a link, or else the one with these partial losses."""
    require(formula is not None or loss.definition.is_composed, "the loss is not a composition")
    whole = loss if formula is None else loss.redefined("loss", formula)
    bare = replace(whole.definition, link=None, inverse_link=None, domain=None, scores="free", role=Role.AUXILIARY)
    return replace(whole, definition=bare)


@lru_cache(maxsize=64)
def predictions(loss: Loss) -> Predictions:
    definition = loss.definition
    require(definition.link is None and definition.kind != "weight", "the partial losses are not given by a formula")
    require(Space(loss).has_entry_per_class, "there is not one score a class")
    return Predictions(loss)


def space_of(loss: Loss) -> Space:
    """The predictions of any loss but one with a given vector link."""
    space = Space(loss)
    return predictions(loss) if space.has_entry_per_class and loss.kind != "weight" else space


def free_scores(loss: Loss) -> Space:
    space = space_of(loss)
    require(not (space.are_reports or space.domain or space.has_fixed_sum), "the scores are not free")
    return space


def simple_space(loss: Loss) -> Space:
    """Predictions with one entry a class, or any number of free scores."""
    return predictions(loss) if Space(loss).has_entry_per_class else free_scores(loss)


@frozen
class Predictions(Space):
    @property
    def fixed_sum(self) -> Expr:
        """That of the entries of a prediction, if they have one."""
        return tm.ONE if self.are_reports else tm.ZERO

    @property
    def is_convex_set(self) -> bool:
        return all(relation != "!=" and is_affine(x, V) for x, relation in self.domain)

    @property
    def convexity_of_domain(self) -> list[Goal]:
        """Goals under which the predictions form a convex set: each condition that is not affine is g >= 0 or g > 0,
        for a g that is concave where the affine ones hold."""
        require(all(relation != "!=" for _, relation in self.domain), "the scores may not form a convex set")
        curved = [fact for fact in self.domain if not is_affine(fact[0], V)]
        facts, universal = ((x for x in known if x not in curved) for known in (self.ctx.facts, self.ctx.universal))
        flat, goals = replace(self.ctx, facts=tuple(facts), universal=tuple(universal)), list[Goal]()
        for x, relation in curved:
            require(relation != "==", "the scores may not form a convex set")
            goals += [*defined(x, flat), Concave(x if ">" in relation else -x, V, flat)]
        return goals

    @property
    def is_open(self) -> bool:
        return self.is_convex_set and all(relation in (">", "<") for _, relation in self.domain)

    @property
    def indices(self) -> tuple[Expr, ...]:
        """The places of a vector's entries."""
        return self.loss.classes if self.ctx.explicit else (EACH,)

    def vector(self, entry: Callable[[Expr], Expr]) -> Vector:
        return self.loss.vector(entry)

    def whole(self, name: sp.Symbol) -> Vector:
        return self.vector(lambda k: Entry(name, k))

    def sum(self, vector: Vector) -> Expr:
        return sp.Add(*vector) if isinstance(vector, tuple) else tm.total(vector)

    def distinct(self, ctx: Context, first: Expr = K, second: Expr = M) -> list[tuple[Expr, Expr, Context]]:
        """Every pair of different classes."""
        if ctx.explicit:
            return [(k, m, ctx) for k, m in permutations(self.loss.classes, 2)]
        return [(first, second, ctx.when(differs(first, second)))]

    @cached_property
    def _given(self) -> tuple[dict[Expr, Expr], list[Goal]]:
        loss, ctx = self.loss, self.ctx
        if loss.kind == "score_loss":
            return super()._given
        require(loss.kind != "regularizer", "the partial losses are not given by a formula")
        if self.are_reports:
            # A formula from a certificate may mention v, which its properness would take for a constant.
            require(not any(V in tm.symbols(loss.partial(y)) for y in loss.classes), "the loss mentions a score")
            return {y: tm.plug(loss.partial(y), {P: self.whole(V)}) for y in loss.classes}, has_derivative(loss)
        report, goals = self.read(loss.definition.inverse_link or (), ctx, V)
        inner = predictions(inner_loss(loss))
        partials = {y: tm.plug(inner.partial(y), {V: report}) for y in loss.classes}
        given = met(inner.loss.needs) if loss.kind == "loss" else inner.goals
        return partials, [*given, *goals, *self.in_simplex(report, ctx)]

    @cached_property
    def _partials(self) -> dict[Expr, Expr]:
        if any(map(pieces.has_nested_extrema, self._given[0].values())):
            return self._given[0]
        resolved = {y: pieces.resolve(x, self.ctx) for y, x in self._given[0].items()}
        unfolded = {y: split(x, self.ctx) for y, x in resolved.items() if pieces.varies_in_pieces(x, V)}
        return resolved | {y: x for y, x in unfolded.items() if not pieces.varies_in_pieces(x, V)}

    def slope(self, y: Expr, k: Expr) -> Expr:
        return tm.substitute(partial(self.partial(y), V, _PLACE), {_PLACE: k})

    def risk_slope(self, k: Expr) -> Expr:
        return tm.substitute(partial(self.risk, V, _PLACE), {_PLACE: k})

    @property
    def risk_gradient(self) -> Vector:
        return self.vector(self.risk_slope)

    @cached_property
    def ignores_shifts(self) -> bool:
        if self.has_fixed_sum or self.domain:
            return False
        if self.loss.kind == "regularizer":
            return True
        shifted = {V: self.vector(lambda k: Entry(V, k) + T)}
        return all(is_zero(tm.plug(x, shifted) - x, self.ctx) for x in self._partials.values())

    @cached_property
    def is_symmetric(self) -> bool:
        """True only if renaming the classes changes nothing."""
        if self.domain or not self.ctx.explicit:
            return not self.domain and names_no_class(self.partial(tm.Y))
        classes = self.loss.classes
        orders = ((classes[1], classes[0], *classes[2:]), (*classes[1:], classes[0]))
        return all(
            is_zero(tm.plug(self.partial(y), {V: tuple(Entry(V, k) for k in order)}) - self.partial(image), self.ctx)
            for order in orders
            for y, image in zip(classes, order)
        )

    @property
    def reduced(self) -> Context:
        """With v among the predictions, and of those that differ by an idle shift the one that sums to zero."""
        return self.ctx.summing_to_zero(V) if self.ignores_shifts else self.ctx

    def each(self, vector: Vector, relation: str, ctx: Context) -> list[Goal]:
        return [Sign(tm.entry(vector, y), relation, ctx) for y in self.loss.classes]

    def same(self, a: Vector, b: Vector, ctx: Context) -> list[Goal]:
        return self.each(self.vector(lambda k: tm.entry(a, k) - tm.entry(b, k)), "==", ctx)

    def has_value(self, vector: Vector, ctx: Context) -> list[Goal]:
        return [g for y in self.loss.classes for g in defined(tm.entry(vector, y), ctx)]

    def in_simplex(self, vector: Vector, ctx: Context) -> list[Goal]:
        return interior(self.loss, vector, ctx)

    def is_direction(self, d: Vector, ctx: Context) -> list[Goal]:
        """Goals under which a step along d keeps the sum of the entries, if that is fixed."""
        if self.are_reports:
            return sums_to(self.loss, d, 0, ctx)
        self.check(d)
        if self.has_fixed_sum:
            return [*self.has_value(d, ctx), Sign(self.sum(d), "==", ctx)]
        return self.has_value(d, ctx)


def names_no_class(x: Expr) -> bool:
    """True only if the term treats the classes alike."""
    if isinstance(x, Entry):
        return x.args[0] == V and isinstance(x.args[1], tm.Index)
    free = tm.ordered(tm.symbols(x))
    if isinstance(x, tm.IsZero) and len(free) == 2 and all(isinstance(s, tm.Index) for s in free):
        return bool(x == tm.IsZero(free[0] - free[1]))
    arguments = x.args[1:] if isinstance(x, tm.Binder) else x.args
    return not isinstance(x, tm.Index | tm.ArgMax) and all(map(names_no_class, arguments))
