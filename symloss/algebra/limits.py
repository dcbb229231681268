"""Limits, from the leading term c t^a log(1/t)^k of an expansion as t decreases to 0.

Where leading terms cancel, the next is found from the derivative (l'Hopital's rule).
"""

from __future__ import annotations

from math import inf
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.calculus import derivative
from symloss.algebra.context import NEGATIVE, NULL, POSITIVE, Context
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.signs import evident, sign
from symloss.algebra.terms import ONE, ZERO, Unsupported

SMALL = sp.Symbol("epsilon")
_AT_INFINITY = {sp.atan: sp.pi / 2, sp.erf: ONE, sp.tanh: ONE}
_CONTINUOUS = (sp.sin, sp.cos, sp.atan, sp.erf, sp.asin, sp.acos, sp.tanh, sp.LambertW, sp.erfinv, sp.gamma)
_MAX_REFINEMENTS, _MAX_SIZE = 30, 250


class Undetermined(Unsupported):
    """The answer depends on the sign of `term`, which is not evident."""

    def __init__(self, term: Expr) -> None:
        super().__init__("a limit depends on a sign that is not known")
        self.term = term


class Lead(NamedTuple):
    """The function is t^power log(1/t)^logs (coefficient + o(1)). The coefficient may be zero."""

    coefficient: Expr
    power: Expr = ZERO
    logs: Expr = ZERO


def near_zero(ctx: Context) -> Context:
    return ctx.between(SMALL, 0, sp.S.Half)


def limit(expr: Expr, x: sp.Symbol, end: Expr | int, side: int, ctx: Context) -> Expr:
    """The limit as x tends to `end` from above (`side` 1) or below (-1). It may be `oo` or `-oo`."""
    if x != SMALL and SMALL in tm.symbols(expr) | tm.symbols(ZERO + end):
        raise Unsupported("a limit at a moving point")
    ctx = ctx.without(x).without(SMALL)
    if abs(end) != sp.oo:
        return limit_at_zero(tm.substitute(expr, {x: end + side * SMALL}), ctx)
    try:
        return limit_at_zero(tm.substitute(expr, {x: -side / SMALL}), ctx)
    except Unsupported:
        return limit_at_zero(tm.substitute(expr, {x: side * sp.log(SMALL)}), ctx)


def limit_at_zero(expr: Expr, ctx: Context) -> Expr:
    """The limit as `SMALL` decreases to 0."""
    expansion = _Expansion(near_zero(ctx))
    value = expansion.limit(expansion.settled(expr))
    # Asked about an algebraic number, `is_infinite` may spend minutes on its minimal polynomial.
    return value if value.has(sp.oo, -sp.oo, sp.zoo) and value.is_infinite else normal(value, ctx)


def leading(expr: Expr, ctx: Context) -> Lead:
    """The leading term as `SMALL` decreases to 0: its coefficient is evidently not zero, unless the term is."""
    expansion = _Expansion(near_zero(ctx))
    return expansion.exact(expansion.settled(expr))


def _product(leads: list[Lead]) -> Lead:
    coefficients, powers, logs = zip(*leads)
    return Lead(sp.Mul(*coefficients), sp.Add(*powers), sp.Add(*logs))


class _Expansion:
    def __init__(self, ctx: Context) -> None:
        self.ctx, self.depth = ctx, 0
        self.refinements: dict[Expr, Lead] = {}

    def sign(self, x: Expr) -> int:
        """-1, 0 or 1."""
        mask = sign(x, self.ctx)
        if mask not in (NEGATIVE, NULL, POSITIVE):
            raise Undetermined(x)
        return mask // 2 - 1

    def settled(self, x: Expr) -> Expr:
        """The formula that holds for all small t, with no sum over the classes and no pieces."""
        if x == tm.UNDEFINED:
            raise Unsupported("a formula has no real value")
        if SMALL not in tm.symbols(x) or x.is_Symbol:
            return x
        if isinstance(x, tm.Over):
            value = normal(x, self.ctx)
            if any(isinstance(term, tm.Over) and SMALL in tm.symbols(term) for term in tm.subterms(value)):
                raise Unsupported("no limit of a sum over the classes")
            return self.settled(value)
        if isinstance(x, tm.If):
            condition = pieces.resolve(self.settled(x.args[0]), self.ctx)
            if condition not in (0, 1):
                raise Undetermined(next(pieces.switches(condition), condition))
            return self.settled(x.args[2 - int(condition)])
        x = tm.rebuild(x, [self.settled(arg) for arg in x.args]) if not isinstance(x, tm.Binder) else x
        if isinstance(x, tm.Indicator):
            return sp.Integer(self.sign(self.exact(x.args[0]).coefficient) in x.signs)
        if isinstance(x, tm.Extreme):
            best = x.args[0]
            for arg in x.args[1:]:
                best = arg if self.sign(self.exact(arg - best).coefficient) == x.direction else best
            return best
        return x

    def limit(self, x: Expr) -> Expr:
        if x.is_Add and SMALL in tm.symbols(x):
            try:
                parts = [self.limit(arg) for arg in x.args]
                if len(infinite := {part for part in parts if part.is_infinite}) < 2:
                    return infinite.pop() if infinite else sp.Add(*parts)
            except Unsupported:
                pass
        lead = self.lead(x)
        order = self.sign(lead.power) or -self.sign(lead.logs)
        if order >= 0:
            return ZERO if order else lead.coefficient
        if self.sign(lead.coefficient) == 0:
            raise Unsupported("no limit was found")
        return self.sign(lead.coefficient) * sp.oo

    def exact(self, x: Expr) -> Lead:
        if is_zero(x, self.ctx):
            return Lead(ZERO)
        lead = self.lead(x)
        if sign(lead.coefficient, self.ctx) == NULL:
            raise Unsupported("no leading term was found")
        if not evident(lead.coefficient, "!=", self.ctx):
            raise Undetermined(lead.coefficient)
        return lead

    def lead(self, x: Expr) -> Lead:
        if SMALL not in tm.symbols(x):
            if x == tm.UNDEFINED:
                raise Unsupported("a formula has no real value")
            return Lead(x)
        if x == SMALL:
            return Lead(ONE, ONE)
        if x.is_Mul:
            return _product([self.lead(arg) for arg in x.args])
        if x.is_Pow and SMALL not in tm.symbols(x.exp):
            base = self.lead(x.base) if x.exp.is_Integer and x.exp > 0 else self.nonzero(x.base)
            if x.exp.is_Rational and not x.exp.is_Integer:
                self.refuse_negative(base)
            return Lead(base.coefficient**x.exp, base.power * x.exp, base.logs * x.exp)
        if x.is_Pow and SMALL not in tm.symbols(x.base) and not evident(x.base, ">", self.ctx):
            raise Undetermined(x.base)  # 0^t does not tend to 1.
        if x.is_Pow or isinstance(x, sp.exp):
            return self.exponential(x.exp * sp.log(x.base) if x.is_Pow else x.args[0])
        if isinstance(x, sp.log):
            inner = self.nonzero(x.args[0])
            self.refuse_negative(inner)
            if not (is_zero(inner.power, self.ctx) and is_zero(inner.logs, self.ctx)):
                return Lead(-inner.power, ZERO, ONE)
            return self.lead(x.args[0] - 1) if is_zero(inner.coefficient - 1, self.ctx) else Lead(sp.log(inner[0]))
        lead = self.of_sum(x) if x.is_Add else self.of_function(x)
        return self.refined(x, lead) if is_zero(lead.coefficient, self.ctx) else lead

    def nonzero(self, x: Expr) -> Lead:
        lead = self.exact(x)
        if lead.coefficient == 0:
            raise Unsupported("a formula is zero where it must not be")
        return lead

    def refuse_negative(self, argument: Lead) -> None:
        """For a root or a logarithm."""
        if sign(argument.coefficient, self.ctx) == NEGATIVE:
            raise Unsupported("a formula has no real value")

    def of_sum(self, x: Expr) -> Lead:
        terms = [arg for arg in x.args if not is_zero(arg, self.ctx)]
        try:
            return self.dominant([self.lead(arg) for arg in terms] or [Lead(ZERO)])
        except Undetermined:
            best = self.dominant([self.rough(arg) for arg in terms])
            if is_zero(best.coefficient, self.ctx):
                raise
            return best

    def rough(self, x: Expr) -> Lead:
        """Where it is open which term of a sum leads, a power below all of theirs, with the coefficient zero."""
        try:
            return self.lead(x)
        except Undetermined:
            if not (x.is_Add or x.is_Mul):
                raise
            leads = [self.rough(arg) for arg in x.args]
            if x.is_Mul:
                return _product(leads)
            spans = [bounds(lead.power, self.ctx) for lead in leads]
            if any(span.low == -inf for span in spans):
                raise
            return Lead(ZERO, min(sp.Rational(span.low) - (0 if span.low_open else ONE / 8) for span in spans))

    def dominant(self, leads: list[Lead]) -> Lead:
        problem = Unsupported("no leading term was found")
        for best in leads:
            try:
                orders = [self.sign(other.power - best.power) or self.sign(best.logs - other.logs) for other in leads]
            except Undetermined as error:
                problem = error
                continue
            if min(orders) == 0:
                return best._replace(coefficient=sp.Add(*(lead[0] for lead, k in zip(leads, orders) if k == 0)))
        raise problem

    def of_function(self, x: Expr) -> Lead:
        if isinstance(x, tm.Integral) and SMALL not in tm.symbols(x.args[1]):
            value = x.func(*x.args[:3], *map(self.limit, x.args[3:]))
            if domain.has_value(value, self.ctx):
                return Lead(ZERO if is_zero(value.args[3] - value.args[4], self.ctx) else value)
        elif isinstance(x, (*_CONTINUOUS, tm.Unspecified)):
            inner = self.limit(x.args[-1])
            if isinstance(x, sp.erfinv) and inner in (1, -1):
                gap = self.nonzero(1 - inner * x.args[0])
                if self.sign(gap.power) > 0:
                    return Lead(inner * sp.sqrt(gap.power), ZERO, sp.S.Half)  # erfinv(1 - t) ~ sqrt(log(1/t))
            if inner.is_infinite and x.func in _AT_INFINITY:
                return Lead(sp.sign(inner) * _AT_INFINITY[x.func])
            needs = domain.of_operation(x.func, (*x.args[:-1], inner), self.ctx, smooth=False)
            if not inner.is_infinite and all(evident(*need) for need in needs):
                return Lead(x.func(*x.args[:-1], inner))
        elif isinstance(x, sp.Function) and not (value := normal(x, self.ctx)).has(x.func):
            return self.lead(value)
        raise Unsupported(f"no limit of {type(x).__name__} was found")

    def exponential(self, exponent: Expr) -> Lead:
        lead = self.lead(exponent)
        order = self.sign(lead.power)
        if order < 0 and self.sign(lead.coefficient) < 0:
            return Lead(ZERO, sp.Integer(1000))
        rate = lead.coefficient if order == 0 and lead.logs == 1 else ZERO
        rest = self.limit(normal(exponent + rate * sp.log(SMALL), self.ctx) if rate != 0 else exponent)
        if rest.is_infinite:
            raise Unsupported("an exponential is outside the scale of powers")
        return Lead(sp.exp(rest), -rate)

    def refined(self, x: Expr, weak: Lead) -> Lead:
        """A better leading term when the first has the coefficient zero."""
        if x in self.refinements:
            return self.refinements[x]
        if len(self.refinements) > _MAX_REFINEMENTS or self.depth > 6 or weak.power == 1000:
            return weak
        self.refinements[x] = weak
        self.depth += 1
        try:
            self.refinements[x] = self.next_term(x, weak)
        except Unsupported:
            del self.refinements[x]
            raise
        finally:
            self.depth -= 1
        return self.refinements[x]

    def next_term(self, x: Expr, weak: Lead) -> Lead:
        try:
            tidy = normal(x, self.ctx)
            if sum(1 for _ in tm.subterms(tidy)) > _MAX_SIZE:
                return weak
            if tidy != x and tidy != -x:
                return Lead(ZERO, sp.Integer(1000)) if tidy == 0 else self.lead(tidy)
            if weak.logs != 0 and self.sign(weak.power) <= 0:
                return weak
            # The scaled function tends to 0, so it is the integral of its derivative from 0.
            shift = weak.power if self.sign(weak.power) < 0 else ZERO
            slope = self.lead(normal(derivative(x / SMALL**shift, SMALL), self.ctx))
            if self.sign(slope.power + 1) > 0:
                return Lead(slope.coefficient / (slope.power + 1), slope.power + 1 + shift, slope.logs)
        except Undetermined:
            if not evident(weak.power, ">=", self.ctx) or weak.logs != 0:
                raise
        except Unsupported:
            pass
        return weak
