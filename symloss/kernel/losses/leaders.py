"""A partial loss that depends on the prediction through who leads it, in each of the places that class y can take."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context, differs, indices_in
from symloss.algebra.pieces import resolve
from symloss.algebra.signs import evident
from symloss.algebra.terms import EACH, ONE, ZERO, Entry, P, Y
from symloss.kernel.core.goals import require
from symloss.syntax.frozen import frozen

TOP, SECOND, LOWER, LEADERS = sp.symbols("top second lower m")
"""The largest entry, the next one if the largest is alone, that of y if it is behind, and how many are largest."""


@frozen
class Place:
    """Class y has this `entry`, and so many `rivals` have the largest. The vector may lie on the simplex's boundary."""

    vector: sp.Symbol
    entry: Expr
    rivals: Expr
    ctx: Context

    def value(self, x: Expr) -> Expr:
        """The term without the vector and the classes."""
        x = resolve(self._without_sums(x), self.ctx)
        require(self.vector not in tm.symbols(x) and not indices_in(x), "the loss depends on more than who leads")
        return x

    def _without_sums(self, x: Expr) -> Expr:
        if x == Entry(self.vector, Y):
            return self.entry
        if not isinstance(x, tm.Over):
            return tm.transform(x, self._without_sums)
        require(set(indices_in(x)) <= {Y}, "one sum over the classes depends on another")
        if x == tm.ClassMax.of(EACH, Entry(self.vector, EACH)):
            return TOP
        if x == tm.ClassMax.of(EACH, Entry(self.vector, EACH), differs(EACH, Y)):
            return SECOND if self.rivals == 0 else TOP
        require(x.combine in (sp.Add, sp.Mul), "an extremum is not that of the entries")
        index, body, guard = x.opened({Y, *self.ctx.symbols})
        term, entry = self._without_sums(tm.If(guard, body, x.combine.identity)), Entry(self.vector, index)
        other, below = tm.substitute(term, {tm.IsZero(index - Y): 0}), sp.Dummy()
        trailing = self.ctx.assume((TOP - below, ">"))
        of_y = self.value(tm.substitute(term, {index: Y}))
        of_leader = x.combine.identity if self.rivals == 0 else self.value(tm.substitute(other, {entry: TOP}))
        of_rest = resolve(tm.substitute(other, {entry: below}), trailing)
        require(not indices_in(of_rest), "a term depends on the number of its class")
        if x.combine is sp.Mul:
            require(0 in (of_y, of_leader) or of_y == of_leader == of_rest == 1, "a product is neither 0 nor 1")
            return of_y * of_leader
        if below in tm.symbols(of_rest):  # All that is known of these terms is that they are not negative.
            require(evident(of_rest, ">=", trailing), "the loss depends on the classes that are behind")
            return of_y + self.rivals * of_leader + tm.absolute(below)
        return of_y + self.rivals * of_leader + (self.ctx.n - 1 - self.rivals) * of_rest


def places(vector: sp.Symbol, ctx: Context, on_simplex: bool) -> tuple[Place, Place, Place]:
    """Class y leads alone, shares the lead, or is behind."""
    ctx = replace(ctx, generic=False)  # The count of the leaders is a whole number: one value of it is no tie.
    alone = ctx.assume((TOP - SECOND, ">"))
    tied = ctx.assume((LEADERS - 2, ">="))
    behind = ctx.assume((TOP - LOWER, ">"), (LEADERS - 1, ">="))
    if on_simplex:
        alone = alone.assume((SECOND, ">="), (TOP, ">"), (1 - TOP, ">="))
        tied = tied.assume((TOP, ">"), (ONE / 2 - TOP, ">="))
        behind = behind.assume((LOWER, ">="), (ONE / 2 - LOWER, ">"), (TOP, ">"))
    return Place(vector, TOP, ZERO, alone), Place(vector, TOP, LEADERS - 1, tied), Place(vector, LOWER, LEADERS, behind)


def is_picked(vector: sp.Symbol) -> list[Expr]:
    """The 0/1 terms that say that y is the first, or the last, of the classes with the largest entry."""
    gap = Entry(vector, EACH) - tm.ClassMax.of(EACH, Entry(vector, EACH))
    leads = (tm.IsZero(gap), tm.IsNonnegative(gap))
    return [tm.IsZero(Y - kind.of(EACH, EACH, test)) for kind in (tm.ClassMin, tm.ClassMax) for test in leads]


def depends_on_order_alone(x: Expr) -> bool:
    """Whether p occurs only in comparisons of its entries and their extrema."""

    def is_entry(term: Expr) -> bool:
        if isinstance(term, tm.ClassMax | tm.ClassMin):
            return is_entry(term.args[1]) and depends_on_order_alone(term.args[2])
        if isinstance(term, tm.Extreme):
            return all(map(is_entry, term.args))
        return isinstance(term, Entry) and term.args[0] == P and depends_on_order_alone(term.args[1])

    sides = list(sp.Add.make_args(x.args[0])) if isinstance(x, tm.Indicator) else []
    if len(sides) == 2 and any(is_entry(a) and is_entry(-b) for a, b in (sides, sides[::-1])):
        return True
    return x != P and all(map(depends_on_order_alone, x.args))
