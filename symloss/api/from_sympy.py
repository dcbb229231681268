"""A user's SymPy expression as a formula tree."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symloss.api.symbols import OverClasses
from symloss.api.vocabulary import Vocabulary, is_series, name_of
from symloss.report.evaluation import CONSTANTS, FUNCTIONS
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.listing import joined

_MOST_TERMS = 100
_NAMES = {value: name for name, value in (FUNCTIONS | CONSTANTS).items()}
_IN_OTHER_WORDS: dict[type, Callable[..., sp.Basic]] = {
    sp.erfc: lambda x: 1 - sp.erf(x),
    sp.loggamma: lambda x: sp.log(sp.gamma(x)),
    sp.factorial: lambda x: sp.gamma(x + 1),
    sp.beta: lambda a, b: sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b),
    sp.Heaviside: lambda x, middle: sp.Piecewise((1, x > 0), (middle, sp.Eq(x, 0)), (0, True)),
    sp.KroneckerDelta: lambda a, b, *_: sp.Piecewise((1, sp.Eq(a, b)), (0, True)),
    sp.UnevaluatedExpr: lambda x: x,
    sp.ITE: lambda a, b, c: (a & b) | (~a & c),
}
_RECIPROCALS = {sp.cot: "tan", sp.sec: "cos", sp.csc: "sin", sp.coth: "tanh", sp.sech: "cosh", sp.csch: "sinh"}
_ONE = t.number(1)
Bound = Mapping[Any, str]


def expressions_in(value: Any) -> Iterator[sp.Basic]:
    """The SymPy expressions in a formula, a list or a table of them."""
    if isinstance(value, Mapping | list | tuple | sp.Tuple | sp.MatrixBase):
        for entry in value.values() if isinstance(value, Mapping) else value:
            yield from expressions_in(entry)
    elif isinstance(value, sp.Basic):
        yield value


def exact(value: float) -> Fraction:
    """A float as it was typed: `0.1` is 1/10, and Python's `1/3` is a third."""
    simple = Fraction(value).limit_denominator(10**4)
    return simple if float(simple) == value else Fraction(repr(value))


class Translator:
    """`classes` is the number of classes if it is known, so that a `Sum` up to it needs no condition."""

    def __init__(self, vocabulary: Vocabulary, classes: int | None) -> None:
        self.vocabulary, self.classes = vocabulary, classes

    def __call__(self, value: Any) -> Any:
        """SymPy expressions become trees, also in lists and tables. Text and functions are left to the reader."""
        if isinstance(value, Mapping):
            return {key: self(entry) for key, entry in value.items()}
        if isinstance(value, list | tuple | sp.Tuple | sp.MatrixBase):
            return [self(entry) for entry in value]
        try:
            if isinstance(value, sp.Basic) or (isinstance(value, float) and abs(value) < float("inf")):
                return self.tree(sp.Float(value) if isinstance(value, float) else value, {})
        except RecursionError:
            raise InputError("the expression is nested too deeply") from None
        return value

    def tree(self, x: sp.Basic, bound: Bound) -> t.Node:
        def each(*args: sp.Basic) -> tuple[t.Node, ...]:
            return tuple(self.tree(arg, bound) for arg in args)

        if isinstance(x, sp.Symbol | sp.IndexedBase | sp.Idx):
            return self.symbol(x, bound)
        if isinstance(x, sp.Indexed):
            role = self.vocabulary.role(x.base, True)
            return t.Var(role, each(*x.indices)) if role else t.Param(name_of(x.base), each(*x.indices))
        if x.is_Rational or x.is_Float:
            value = Fraction(x.p, x.q) if x.is_Rational else exact(float(x)) if x._prec <= 53 else Fraction(str(x))
            return t.number(value)
        if x.is_Atom and x in _NAMES:
            return t.Const(_NAMES[x])
        if x.is_Add:
            terms = sorted(x.as_ordered_terms(), key=lambda term: term.is_number and term.could_extract_minus_sign())
            first = next((term for term in terms if not term.could_extract_minus_sign()), terms[0])
            terms.remove(first)
            return t.Add(each(first, *terms))
        if x.is_Mul or x.is_Pow or x is sp.S.NegativeInfinity:
            return self.product(x, bound)
        if x.is_Relational:
            return t.Compare((x.rel_op,), each(*x.args))
        if isinstance(x, sp.And | sp.Or | sp.Not):
            return t.Logic(type(x).__name__.lower(), each(*x.args))
        if isinstance(x, sp.Piecewise):
            return self.pieces([each(*pair.args) for pair in x.args])
        if isinstance(x, OverClasses | sp.Sum | sp.Product | sp.Integral):
            return self.binder(x, bound)
        if isinstance(x, AppliedUndef | sp.Derivative | sp.Subs):
            return self.unspecified(x, bound)
        if x.func in _IN_OTHER_WORDS:
            return self.tree(_IN_OTHER_WORDS[x.func](*x.args), bound)
        if x.func in _RECIPROCALS:
            return t.Div(_ONE, t.Call(_RECIPROCALS[x.func], each(*x.args)))
        if x.func in _NAMES and (len(x.args) == 1 or x.func in (sp.Min, sp.Max)):
            return t.Call(_NAMES[x.func], each(*x.args))
        raise InputError(f"{str(x)[:60]} is outside the formulas that symloss knows")

    def symbol(self, x: sp.Basic, bound: Bound) -> t.Node:
        if x in bound:
            return t.Var(bound[x])
        if x in self.vocabulary.entries:
            vector, position = self.vocabulary.entries[x]
            return t.Var(vector, (t.number(position),))
        if role := self.vocabulary.role(x, False):
            return t.Var(role)
        return t.Param(name_of(x)) if name_of(x) in self.vocabulary.parameters else t.Var(name_of(x))

    def product(self, x: sp.Expr, bound: Bound) -> t.Node:
        number, rest = x.as_coeff_Mul(rational=True) if x.is_Mul else (sp.S.One, x)
        if x is sp.S.NegativeInfinity:
            return t.Neg(t.Const("oo"))
        above = [t.number(abs(number.p))] if abs(number.p) != 1 else []
        below = [t.number(number.q)] if number.q != 1 else []
        for factor in rest.as_ordered_factors():
            base, exponent = factor.args if factor.is_Pow else (factor, sp.S.One)
            down = exponent.is_Rational and exponent < 0
            node, exponent = self.tree(base, bound), -exponent if down else exponent
            if exponent != 1:
                node = t.Call("sqrt", (node,)) if exponent == sp.S.Half else t.Pow(node, self.tree(exponent, bound))
            (below if down else above).append(node)
        top, bottom = (t.Mul(tuple(part)) if len(part) > 1 else next(iter(part), _ONE) for part in (above, below))
        quotient = t.Div(top, bottom) if below else top
        return t.Neg(quotient) if number < 0 else quotient

    def pieces(self, pairs: list[tuple[t.Node, ...]]) -> t.Node:
        (result, last), *earlier = reversed(pairs)
        if last != t.Const("true"):
            raise InputError("end a Piecewise with (value, True), so that it has a value everywhere")
        for value, condition in earlier:
            is_indicator = (value, result) == (_ONE, t.number(0))
            result = t.Call("ind", (condition,)) if is_indicator else t.If(condition, value, result)
        return result

    def binder(self, x: sp.Basic, bound: Bound) -> t.Node:
        if isinstance(x, sp.Sum | sp.Product) and (is_series(x) or self.classes is None):
            index, low, high = x.limits[-1]
            if low.is_Integer and high.is_Integer and high - low < _MOST_TERMS:
                inner = x.func(x.function, *x.limits[:-1]) if x.limits[:-1] else x.function
                terms = [self.tree(inner.subs(index, k), bound) for k in range(low, high + 1)]
                return joined("sum" if isinstance(x, sp.Sum) else "prod", terms)
            if is_series(x) and not any(self.vocabulary.role(s, False) == "n" for s in high.atoms(sp.Symbol)):
                raise InputError(f"this series runs over no classes: put a number below {_MOST_TERMS} for {high}")
        limits: list[Any] = (
            [(index,) for index in x.args[1]] if isinstance(x, OverClasses) else list(reversed(x.limits))
        )
        inner, integral = dict(bound), isinstance(x, sp.Integral)
        for index, *_ in limits:
            taken = {*inner.values(), *self.vocabulary.parameters, *self.vocabulary.roles.values()}
            taken |= {name_of(symbol) for symbol in x.free_symbols if not isinstance(symbol, sp.Indexed)}
            usual = "tsu" if integral else "ijlrs"
            inner[index] = name_of(index) if name_of(index) in set(usual) - taken else t.unused_name(taken, usual)
        body = self.tree(x.parts[0] if isinstance(x, OverClasses) else x.args[0], inner)
        names = tuple(inner[limit[0]] for limit in limits)
        if isinstance(x, OverClasses):
            return t.Over(x.word, body, names, None if x.args[2] is sp.true else self.tree(x.args[2], inner))
        if any(len(limit) != 3 for limit in limits):
            raise InputError("an Integral needs both its limits")
        if integral:
            for name, (_, low, high) in reversed(list(zip(names, limits))):
                body = t.Integral(body, name, self.tree(low, inner), self.tree(high, inner))
            return body
        tests = [test for name, (_, low, high) in zip(names, limits) for test in self.range(name, low, high, inner)]
        guard = t.Logic("and", tuple(tests)) if len(tests) > 1 else next(iter(tests), None)
        return t.Over("sum" if isinstance(x, sp.Sum) else "prod", body, names, guard)

    def range(self, name: str, low: sp.Expr, high: sp.Expr, bound: Bound) -> Iterator[t.Node]:
        """The conditions that restrict an index over all the classes to the range from `low` to `high`."""
        if low.is_number and low < 1:
            raise InputError("classes are numbered from 1: write Sum(..., (i, 1, n))")
        beyond = any(self.vocabulary.role(x, False) == "n" and (high - x).is_positive for x in high.atoms(sp.Symbol))
        if beyond or high.is_infinite or (high.is_number and self.classes and high > self.classes):
            raise InputError(f"a Sum or Product runs over classes, and {high} is past the last one")
        if low != 1:
            strict = (low - 1).is_Symbol
            yield t.Compare(("<" if strict else "<=",), (self.tree(low - 1 if strict else low, bound), t.Var(name)))
        if high != self.classes and self.tree(high, bound) != t.Var("n"):
            yield t.Compare(("<=",), (t.Var(name), self.tree(high, bound)))

    def unspecified(self, x: sp.Basic, bound: Bound) -> t.Node:
        inner = x.expr if isinstance(x, sp.Subs) else x
        call, order = (inner.expr, inner.derivative_count) if isinstance(inner, sp.Derivative) else (inner, 0)
        plain = isinstance(call, AppliedUndef) and len(call.args) == 1
        if not plain or (order and set(inner.variables) != set(call.args)):
            raise InputError(f"evaluate {str(x)[:60]} first, with .doit()")
        if (name := name_of(call.func)) not in self.vocabulary.functions:
            raise InputError(f'say what is known of the function {name}, as in functions={{{name}: "concave"}}')
        argument = call.args[0].subs(list(zip(x.variables, x.point))) if isinstance(x, sp.Subs) else call.args[0]
        return t.Unknown(name, int(order), self.tree(argument, bound))
