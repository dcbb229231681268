"""Formulas for the Bayes risk, the link and the partial losses, from the optimal vertices.

Where the loss treats the classes alike the vertices are those for decreasing p, and p is sorted by maxima and minima.
"""

from __future__ import annotations

from functools import cached_property

import sympy as sp
from sympy import Expr

from symloss.algebra.raising import comparison, to_tree
from symloss.algebra.terms import Entry, P, Unsupported, symbols
from symloss.kernel.losses.polyhedra.field import NOUGHT, UNIT, Form, Number, minus, scaled
from symloss.kernel.losses.polyhedra.programme import (
    FIRST_APART,
    LAST_APART,
    Programme,
    Vertex,
    on_edges,
)
from symloss.kernel.losses.rules.polyhedral.optimum import AmongOptimal
from symloss.search.polyhedral.simplex import Sample, feasible, samples
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen

MAX_REGIONS = 24
_ENDS = ("max", "min")
"""`max2` stands for the sum of the two largest probabilities, and so on."""
_P_Y = t.Var("p", (t.Var("y"),))


def extreme_sum(operator: str, count: int) -> t.Node:
    """The largest or the smallest sum of so many probabilities."""
    names = tuple("ijlrst"[:count])
    entries = tuple(t.Var("p", (t.Var(name),)) for name in names)
    if count == 1:
        return t.Over(operator, entries[0], names)
    return t.Over(operator, t.Add(entries), names, t.Compare(("<",) * (count - 1), tuple(map(t.Var, names))))


@frozen
class Optima:
    """The predictions of which one is always optimal, and how to write what depends on them."""

    goal: AmongOptimal
    terse: bool = True

    @cached_property
    def table(self) -> Programme:
        return self.goal.table

    @cached_property
    def vertices(self) -> list[Vertex]:
        return self.goal.vertices

    @property
    def ordered(self) -> bool:
        return self.table.symmetric or bool(self.goal.in_blocks)

    def _ranked(self, values: Form) -> Form:
        """Two blocks as three: the first class, those in the middle, and the last."""
        if self.goal.in_blocks == FIRST_APART:
            return (*values, values[1])
        return (values[0], *values) if self.goal.in_blocks == LAST_APART else values

    def tree(self, x: Number) -> t.Node:
        return to_tree(self.table.field.term(x))

    def _terms(self, losses: Form) -> list[tuple[Number, Expr]]:
        """An expected loss as coefficients of 1 and of sums of the largest and of the smallest probabilities."""
        losses = self._ranked(losses)
        d = len(losses)
        if not self.ordered:
            base = max(losses, key=losses.count)
            base = base if losses.count(base) > max(d / 2, losses.count(0)) else 0 * base
            return [(base, sp.S.One), *((x - base, Entry(P, k + 1)) for k, x in enumerate(losses))]
        half = d // 2
        tops = [(losses[k - 1] - losses[k], sp.Symbol(f"max{k}")) for k in range(1, half + 1)]
        bottoms = [(losses[-k] - losses[-k - 1], sp.Symbol(f"min{k}")) for k in range(1, d - half)]
        if d == 2 and not losses[0]:
            return [(losses[1], sp.Symbol("min1"))]
        return [(losses[half], sp.S.One), *tops, *bottoms]

    def _filled(self, node: t.Node) -> t.Node:
        sums = (name for name in t.free_names(node) if name[:3] in _ENDS)
        return t.substitute(node, {name: extreme_sum(name[:3], int(name[3:])) for name in sums})

    def _sum(self, terms: list[tuple[Number, Expr]]) -> Expr:
        return sp.Add(*(self.table.field.term(c) * x for c, x in terms))

    def risk(self, vertex: Vertex) -> t.Node:
        terms = [(c, x) for c, x in self._terms(vertex.losses) if c]
        if len(terms) > 1 and all(c in (terms[0][0], -terms[0][0]) for c, _ in terms):
            scale = self.table.field.term(terms[0][0])
            scale, sign = (-scale, -1) if scale.could_extract_minus_sign() else (scale, 1)
            inner = to_tree(sp.Add(*(sign * x if c == terms[0][0] else -sign * x for c, x in terms)))
            return self._filled(inner if scale == 1 else t.Mul((to_tree(scale), inner)))
        return self._filled(to_tree(self._sum(terms)))

    def better(self, vertex: Vertex, rival: Vertex) -> t.Node:
        """The condition on p under which the first does better, without the common factor of its coefficients."""
        field, gap = self.table.field, minus(rival.losses, vertex.losses)
        factors = sp.Mul.make_args(sp.factor(self._sum(self._terms(gap))))
        for c in (
            field.of(x)
            for x in factors
            if not any(s == P or type(s) is sp.Symbol and s.name[:3] in _ENDS for s in symbols(x))
        ):
            gap = scaled(field.side(c) / c, gap) if field.holds(c, ">") or field.holds(c, "<") else gap
        return self._filled(comparison(self._sum(self._terms(gap)), ">"))

    def walls(self, place: int, among: list[int]) -> list[Vertex]:
        """The rivals that bound a vertex's region, as far as the samples show if `terse`; otherwise all."""
        kept = [k for k in among if k != place]

        def bounds(k: int, sample: Sample) -> bool:
            rows = [sample.vector(on_edges(self.table.weights(x), self.ordered)) for x in self.vertices]
            others = [*(minus(rows[place], rows[j]) for j in kept if j != k), minus(rows[k], rows[place])]
            return feasible(others, [NOUGHT] * (len(others) - 1) + [-UNIT], len(rows[0]), sample).point is not None

        for k in list(kept) if self.terse else ():
            if not any(bounds(k, sample) for sample in samples(self.table.field)):
                kept.remove(k)
        return [self.vertices[k] for k in kept]

    def region(self, place: int, among: list[int]) -> t.Node:
        tests = tuple(dict.fromkeys(self.better(self.vertices[place], x) for x in self.walls(place, among)))
        return tests[0] if len(tests) == 1 else t.Logic("and", tests) if tests else t.Const("true")

    def _by_rank(self, values: Form) -> t.Node:
        """The value that goes with the rank of p_y."""
        values = self._ranked(values)
        d, node = len(values), self.tree(values[-1 if len(values) == 2 else -2])
        likelier = t.Over("sum", t.Call("ind", (t.Compare((">",), (t.Var("p", (t.Var("i"),)), _P_Y)),)), ("i",))
        tests = [(k - 1, k, t.Compare(("<",), (likelier, t.number(k)))) for k in range(d - 2, 1, -1)]
        if d > 2:
            tests.append((d - 1, d - 2, t.Compare(("==",), (_P_Y, extreme_sum("min", 1)))))
        for rank, other, test in (*tests, (0, 1, t.Compare(("==",), (_P_Y, extreme_sum("max", 1))))):
            node = t.If(test, self.tree(values[rank]), node) if values[rank] != values[other] else node
        return node

    def formula(self, key: str) -> t.Formula:
        count = len(self.vertices)
        if count > MAX_REGIONS and key != "bayes_risk":
            raise Unsupported(f"it has {count} pieces, too many to write out")
        if key == "bayes_risk":
            return least_of([self.risk(x) for x in self.vertices])
        tests = [self.region(k, list(range(k, count))) for k in range(count - 1)]
        vectors = [x.scores if key == "link" else x.losses for x in self.vertices]

        def chain(values: list[t.Node]) -> t.Node:
            node = values[-1]
            for test, value in reversed(list(zip(tests, values))):
                if isinstance(value, t.If) and value.otherwise == node:
                    node = t.If(t.Logic("and", (*t.conjuncts(test), value.condition)), value.then, node)
                elif value != node:
                    node = t.If(test, value, node)
            return node

        if self.ordered:
            return chain([self._by_rank(x) for x in vectors])
        return tuple(chain([self.tree(x) for x in column]) for column in zip(*vectors))


def least_of(risks: list[t.Node]) -> t.Node:
    kept = tuple(dict.fromkeys(risks))
    return kept[0] if len(kept) == 1 else t.Call("min", kept)
