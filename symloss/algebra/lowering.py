"""From a formula tree to a term, recording what the formula needs in order to have a value.

The record is made here because SymPy would cancel `t/t` before anyone could ask about t = 0.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import product

import sympy as sp
from sympy import Expr

from symloss.algebra import domain, pieces, ranks
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.signs import evident
from symloss.algebra.terms import ONE, UNDEFINED, ZERO, Unsupported
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen
from symloss.syntax.listing import joined_where

FUNCTIONS = {name: getattr(sp, name) for name in t.UNARY_FUNCTIONS if hasattr(sp, name)}
FUNCTIONS = {name: f for name, f in FUNCTIONS.items() if name not in ("sqrt", "sign")}
FUNCTIONS |= {"lambertw": sp.LambertW, "Gamma": sp.gamma}
OPERATORS = {"sum": tm.ClassSum, "prod": tm.ClassProduct, "max": tm.ClassMax, "min": tm.ClassMin}
_CONSTANTS = {"pi": sp.pi, "e": sp.E, "true": ONE, "false": ZERO, "oo": sp.oo}
_MAX_BITS = 100_000


def variable(name: str) -> sp.Symbol:
    """The symbol for a free variable. `y`, `k`, `m`, `each`, and `i` or `j` with any digits are classes."""
    return (
        tm.Index(name)
        if name in ("y", "k", "m", "each") or name.rstrip("0123456789") in ("i", "j")
        else sp.Symbol(name)
    )


@frozen
class Scope:
    """Values for variables and parameters: of numbers by symbol, of vectors by symbol, of single entries by term.

    `sizes` gives the length of a vector that has fewer entries than there are classes.
    """

    values: Mapping[Expr, Expr] = field(default_factory=dict)
    vectors: Mapping[sp.Symbol, tm.Vector] = field(default_factory=dict)
    sizes: Mapping[sp.Symbol, Expr] = field(default_factory=dict)


def lower(node: t.Node, scope: Scope | None = None) -> Expr:
    """The term for a formula or a condition, with no regard to its domain."""
    return _Lowering(scope or Scope(), None).term(node, {})


def lower_checked(node: t.Node, ctx: Context, scope: Scope | None = None) -> tuple[Expr, list[domain.Requirement]]:
    """The term, and what must hold for the formula to have a value throughout the context."""
    lowering = _Lowering(scope or Scope(), ctx)
    return lowering.term(node, {}), list(dict.fromkeys(lowering.needs))


def written_out(node: t.Node, n: int) -> t.Node:
    """The formula with its sums over the classes written out, so that each term keeps its own domain."""
    if not isinstance(node, t.Over):
        return t.map_children(node, lambda child: written_out(child, n))
    kept: list[tuple[t.Node, t.Node | None]] = []
    for at in product(range(1, n + 1), repeat=len(node.indices)):
        values = {name: t.number(k) for name, k in zip(node.indices, at)}
        guard = node.condition and written_out(t.substitute(node.condition, values), n)
        test = lower(guard, Scope({tm.N: sp.Integer(n)})) if guard else ONE
        if test != ZERO:
            kept.append((written_out(t.substitute(node.body, values), n), None if test == 1 else guard))
    return joined_where(node.operator, kept)


@dataclass
class _Lowering:
    scope: Scope
    ctx: Context | None
    needs: list[domain.Requirement] = field(default_factory=list)

    def under(self, condition: Expr, holds: bool = True) -> _Lowering:
        return replace(self, ctx=self.ctx and self.ctx.when(condition, holds))

    def operation(self, kind: type, *args: Expr) -> Expr:
        if UNDEFINED in args:
            return UNDEFINED
        if self.ctx:
            self.needs += domain.of_operation(kind, args, self.ctx, smooth=False)
        numeric = kind is sp.Pow and args[0].is_Rational and args[1].is_Rational
        if numeric and max(abs(args[0].p), args[0].q).bit_length() * abs(args[1]) > _MAX_BITS:
            raise Unsupported("a number is too large")
        value = tm.logarithm(*args) if kind is sp.log else kind(*args)
        return UNDEFINED if kind not in (sp.Add, sp.Mul) and value.has(sp.zoo, sp.nan, sp.I) else value

    def term(self, node: t.Node, bound: Mapping[str, Expr]) -> Expr:
        def each(*nodes: t.Node) -> list[Expr]:
            return [self.term(child, bound) for child in nodes]

        match node:
            case t.Num(value):
                return sp.Rational(value.numerator, value.denominator)
            case t.Const(name):
                self.needs += [(ZERO, ">", self.ctx)] if name == "oo" and self.ctx else []
                return _CONSTANTS[name]
            case t.Var(name, ()) if name in bound:
                return bound[name]
            case t.Var("v", (t.ONE_MORE,)):
                return self.scope.values.get(tm.LAST_SCORE, tm.LAST_SCORE)
            case t.Var(name, indices) | t.Param(name, indices):
                symbol = variable(name) if isinstance(node, t.Var) else tm.Parameter(name)
                return self.entry(symbol, each(*indices)) if indices else self.scope.values.get(symbol, symbol)
            case t.Neg(operand):
                return self.operation(sp.Mul, -ONE, *each(operand))
            case t.Add(parts) | t.Mul(parts):
                return self.operation(sp.Add if isinstance(node, t.Add) else sp.Mul, *each(*parts))
            case t.Div(top, bottom):
                return self.operation(sp.Mul, *each(top), self.operation(sp.Pow, *each(bottom), -ONE))
            case t.Pow(base, exponent):
                return self.operation(sp.Pow, *each(base, exponent))
            case t.Call(name, args):
                return self.call(name, each(*args))
            case t.Unknown(name, order, argument):
                return self.operation(tm.Unspecified, sp.Symbol(name), sp.Integer(order), *each(argument))
            case t.Compare(operators, operands):
                values = each(*operands)
                return sp.Mul(*(compared(op, a - b) for op, a, b in zip(operators, values, values[1:])))
            case t.Logic(operator, operands):
                tests = each(*operands)
                return sp.Mul(*tests) if operator == "and" else (
                    1 - tests[0] if operator == "not" else 1 - sp.Mul(*(1 - test for test in tests))
                )  # fmt: skip
            case t.If(condition, then, otherwise):
                test = self.term(condition, bound)
                test = pieces.resolve(test, self.ctx) if self.ctx else test
                branches = ((then, True), (otherwise, False))
                return tm.If(test, *(ZERO if test == int(not holds) else self.under(test, holds).term(branch, bound)
                                     for branch, holds in branches))  # fmt: skip
            case t.Over():
                return self.over(node, bound)
            case t.Integral(body, name, low, high):
                dummy = sp.Symbol(f"dummy{len(bound)}")
                inner = {**bound, f"shadowed{len(bound)}": ZERO, name: dummy}
                return self.integral(body, inner, dummy, *each(low, high))
        raise TypeError(f"not a formula: {node!r}")

    def integral(self, body: t.Node, bound: Mapping[str, Expr], dummy: sp.Symbol, low: Expr, high: Expr) -> Expr:
        integrand = _Lowering(self.scope, None).term(body, bound)
        value = tm.Integral.of(dummy, integrand, ONE, low, high)
        if self.ctx is None:
            return value
        self.needs += domain.requirements(value, self.ctx)
        # Those are the needs of the integrand as SymPy holds it. As typed it may have more: sqrt(u)^2 has.
        for a, b in ((low, high), (high, low)):
            if not evident(a - b, ">=", self.ctx):
                span = self.ctx.between(dummy, a, b)
                known = ((x, to) for x, to, where in domain.requirements(integrand, span) if where == span)
                typed = _Lowering(self.scope, span.assume(*known))
                typed.term(body, bound)
                self.needs += [need for need in typed.needs if not evident(*need)]
        return value

    def entry(self, symbol: sp.Symbol, indices: list[Expr]) -> Expr:
        if symbol in self.scope.sizes:
            if (named := self.scope.values.get(tm.Entry(symbol, *indices))) is not None:
                return named  # It need not be the entry of a class.
            if self.ctx:
                self.needs.append((self.scope.sizes[symbol] + 1 - indices[0], ">", self.ctx))
        value = self.operation(tm.Entry, symbol, *indices)
        if symbol in self.scope.vectors and value != UNDEFINED:
            return tm.entry(self.scope.vectors[symbol], indices[0])
        return self.scope.values.get(value, value)

    def call(self, name: str, args: list[Expr]) -> Expr:
        x = args[0]
        if name in FUNCTIONS:
            return self.operation(FUNCTIONS[name], x)
        if name == "sqrt":
            return self.operation(sp.Pow, x, sp.S.Half)
        if name in ("max", "min", "abs", "pos"):
            args += [-x] if name == "abs" else [ZERO] if name == "pos" else []
            return self.operation(tm.Least if name == "min" else tm.Greatest, *args)
        if name == "ind" or x == UNDEFINED:
            return x
        return tm.IsPositive(x) - tm.IsPositive(-x) if name == "sign" else 1 / (1 + sp.exp(-x))

    def over(self, node: t.Over, bound: Mapping[str, Expr]) -> Expr:
        kind = OPERATORS[node.operator]
        indices = [tm.Index(f"bound{len(bound) + k}x{len(self.needs)}") for k in range(len(node.indices))]
        # Each index lengthens the table, even where it shadows another, so that inner names are new.
        inner = {**bound, **{index.name: ZERO for index in indices}, **dict(zip(node.indices, indices))}
        guard = self.term(node.condition, inner) if node.condition else ONE
        value = self.under(guard).term(node.body, inner)
        if len(indices) > 1 and guard != 1 and kind in (tm.ClassMax, tm.ClassMin):
            return self.pair_extremum(kind, indices, value, guard)
        for index in reversed(indices):
            self.needs += domain.of_range(kind, index, guard, self.ctx) if self.ctx else []
            value, guard = kind.of(index, value, guard), ONE
        return value

    def pair_extremum(self, kind: type[tm.Over], indices: list[sp.Symbol], body: Expr, guard: Expr) -> Expr:
        """A guard on pairs may leave an inner range empty, so pairs that fail it count as the pair (1, 2) or (2, 1).
        Any other guard may only ask for different classes, of which there must be enough."""
        for pair in ((1, 2), (2, 1)) if len(indices) == 2 else ():
            at = dict(zip(indices, pair))
            if tm.substitute(guard, at) == 1:
                return kind.of(indices[0], kind.of(indices[1], tm.If(guard, body, tm.substitute(body, at))))
        if (excluded := ranks.exclusions(indices, body, guard)) is None:
            raise Unsupported("an extremum over several indices under this condition")
        if self.ctx:
            self.needs.append((self.ctx.n - max(map(len, excluded)), ">", self.ctx))
        return ranks.nested(kind, indices, body, excluded)


def compared(operator: str, gap: Expr) -> Expr:
    """The 0/1 term for `gap operator 0`."""
    if operator in ("==", "!="):
        return tm.IsZero(gap) if operator == "==" else 1 - tm.IsZero(gap)
    return (tm.IsNonnegative if "=" in operator else tm.IsPositive)(gap if ">" in operator else -gap)
