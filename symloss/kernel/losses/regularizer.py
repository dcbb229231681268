"""The regularizer Omega of a Fenchel-Young loss l_y(v) = Omega*(v) + Omega(e_y) - v_y, as terms in p.

Omega* is the maximum of p.v - Omega(p) over the closed simplex, on whose boundary Omega is its limit from inside.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, lru_cache

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import partial
from symloss.algebra.context import Context
from symloss.algebra.limits import limit
from symloss.algebra.normal import normal
from symloss.algebra.terms import EACH, ONE, Entry, P, T, Vector
from symloss.kernel.core.goals import Goal, require
from symloss.kernel.losses.loss import Loss
from symloss.syntax.frozen import frozen

KIND = "regularizer"


@frozen
class Regular(Goal):
    """The regularizer is convex and continuous on the closed simplex."""

    loss: Loss


@lru_cache(maxsize=64)
def regularizer_of(loss: Loss) -> Regularizer:
    require(loss.kind == KIND, "the loss is not given by a regularizer")
    d = loss.definition
    require(d.orientation == "loss" and d.scores == "free" and d.domain is None, "it is no loss on free scores")
    return Regularizer(loss)


@frozen
class Regularizer:
    loss: Loss

    @cached_property
    def written(self) -> Loss:
        """Omega is read as a Bayes risk is: one formula in p, with limits on the boundary."""
        return self.loss.redefined("bayes_risk", self.loss.definition.formula or ())

    @property
    def term(self) -> Expr:
        return self.written.risk

    @cached_property
    def _at_vertices(self) -> dict[Expr, Expr]:
        loss = self.loss
        values = {y: self.written.given_at(ONE, loss.vertex(y), loss.ctx) for y in loss.classes}
        require(not any(x.has(tm.UNDEFINED, sp.oo, -sp.oo) for x in values.values()), "Omega(e_y) is infinite")
        return {y: normal(x, loss.ctx) for y, x in values.items()}

    def at_vertex(self, y: Expr) -> Expr:
        """Omega(e_y)."""
        return self._at_vertices[y] if self.loss.ctx.explicit else tm.substitute(self._at_vertices[tm.Y], {tm.Y: y})

    @cached_property
    def positive(self) -> Context:
        """With the entries of p between 0 and 1 but free, so that none is traded for the others."""
        ctx = self.loss.ctx
        entries = [Entry(P, k) for k in (self.loss.classes if ctx.explicit else (tm.Index("i"),))]
        bounds = tuple((gap, ">") for x in entries for gap in (x, 1 - x))
        return ctx.assume(*bounds) if ctx.explicit else replace(ctx, universal=(*ctx.universal, *bounds))

    @cached_property
    def gradient(self) -> Vector:
        """With the entries of p taken as free, and away from kinks."""
        if self.loss.ctx.explicit:
            return tuple(normal(partial(self.term, P, k), self.positive) for k in self.loss.classes)
        return tm.substitute(normal(partial(self.term, P, tm.K), self.positive), {tm.K: EACH})

    @cached_property
    def slopes(self) -> Vector | None:
        """The h_y'(t), if Omega is a sum of functions h_y(p_y) on the simplex, as it always is for two classes."""
        gradient = self.gradient
        if not isinstance(gradient, tuple):
            slope = tm.substitute(gradient, {Entry(P, EACH): T})
            return None if P in tm.symbols(slope) else slope
        slopes = tuple(tm.substitute(x, {Entry(P, k): T}) for k, x in enumerate(gradient, 1))
        if len(slopes) == 2 and any(P in tm.symbols(x) or T not in tm.symbols(x) for x in slopes):
            half = (gradient[0] - gradient[1]) / 2
            return tm.plug(half, {P: (T, 1 - T)}), tm.plug(-half, {P: (1 - T, T)})
        return None if any(P in tm.symbols(x) for x in slopes) else slopes

    def slope(self, y: Expr) -> Expr:
        require(self.slopes is not None, "the regularizer is not a sum with one term for each class")
        return tm.entry(self.slopes, y)

    def slope_at_end(self, y: Expr, end: int) -> Expr:
        """The limit of h_y' at 0 or at 1."""
        return limit(self.slope(y), T, end, 1 - 2 * end, self.loss.ctx)

    @cached_property
    def bayes_risk(self) -> Expr:
        return self.loss.total(lambda y: Entry(P, y) * self.at_vertex(y)) - self.term

    def link(self, y: Expr) -> Expr:
        """The gradient, shifted so that it sums to zero."""
        return tm.entry(self.gradient, y) - self.loss.total(lambda k: tm.entry(self.gradient, k)) / self.loss.n

    def proper_loss(self, y: Expr) -> Expr:
        """l_y at the gradient, where Omega* is p.v - Omega(p)."""
        conjugate = self.loss.total(lambda k: Entry(P, k) * tm.entry(self.gradient, k)) - self.term
        return conjugate + self.at_vertex(y) - tm.entry(self.gradient, y)
