"""A formula tree as a SymPy expression, with values for some of its letters; and a result's value at a point."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

import sympy as sp

from symloss.record.findings import Result
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.syntax.plain import to_text

FUNCTIONS = {name: getattr(sp, name) for name in sorted(t.UNARY_FUNCTIONS) if hasattr(sp, name)}
FUNCTIONS |= {"abs": sp.Abs, "lambertw": sp.LambertW, "Gamma": sp.gamma, "min": sp.Min, "max": sp.Max}
CONSTANTS = {"pi": sp.pi, "e": sp.E, "oo": sp.oo, "true": sp.true, "false": sp.false}
OPERATIONS = {"sum": (sp.Add, 0), "prod": (sp.Mul, 1), "max": (sp.Max, -sp.oo), "min": (sp.Min, sp.oo)}
_SPELLED_OUT = {
    "pos": lambda x: sp.Max(x, 0),
    "sigmoid": lambda x: 1 / (1 + sp.exp(-x)),
    "ind": lambda condition: sp.Piecewise((1, condition), (0, True)),
}
_LOGIC = {"and": sp.And, "or": sp.Or, "not": sp.Not}


@dataclass(frozen=True)
class Evaluator:
    """`values` and `parameter_values` replace letters by numbers, and vectors by tuples. Sums are written out."""

    definition: Definition
    _: KW_ONLY
    classes: int | None = None
    values: Mapping[str, Any] = field(default_factory=dict)
    parameter_values: Mapping[str, Any] = field(default_factory=dict)

    def entries(self, name: str) -> Any:
        return self.values[name] if isinstance(self.values.get(name), tuple) else None

    def variable(self, name: str, is_vector: bool) -> Any:
        return sp.IndexedBase(name) if is_vector else sp.Symbol(name)

    def parameter_symbol(self, name: str, is_vector: bool) -> Any:
        return sp.IndexedBase(name) if is_vector else sp.Symbol(name)

    def function(self, name: str) -> Any:
        return sp.Function(name)

    def unused(self, name: str, bound: Mapping[str, sp.Expr], choices: str) -> str:
        taken = {*map(str, bound.values()), *(x.name for x in self.definition.parameters)}
        return name if name not in taken else t.unused_name(taken, choices)

    def number(self, name: str) -> sp.Expr:
        if name in self.values:
            return self.values[name]
        return sp.Integer(self.classes) if name == "n" and self.classes else self.variable(name, False)

    def parameter(self, name: str, indices: list[sp.Expr]) -> sp.Expr:
        declared = next(x for x in self.definition.parameters if x.name == name)
        if declared.value is not None:
            return self.build(declared.value, dict(zip("ijkl", indices)))
        if name in self.parameter_values:
            value = self.parameter_values[name]
            for index in indices:
                value = _entry(value, index)
            return value
        symbol = self.parameter_symbol(name, bool(indices))
        return symbol[tuple(indices)] if indices else symbol

    def build(self, node: t.Node, bound: Mapping[str, sp.Expr]) -> Any:
        def each(*nodes: t.Node) -> list[Any]:
            return [self.build(child, bound) for child in nodes]

        match node:
            case t.Num(value):
                return sp.Rational(value.numerator, value.denominator)
            case t.Const(name):
                return CONSTANTS[name]
            case t.Var(name, ()):
                return bound[name] if name in bound else self.number(name)
            case t.Var(name, (index,)):
                listed, (place,) = self.entries(name), each(index)
                return self.variable(name, True)[place] if listed is None else _entry(listed, place)
            case t.Param(name, indices):
                return self.parameter(name, each(*indices))
            case t.Neg(operand):
                return -self.build(operand, bound)
            case t.Add(terms):
                return sp.Add(*each(*terms))
            case t.Mul(factors):
                return sp.Mul(*each(*factors))
            case t.Div(top, bottom):
                return self.build(top, bound) / _unless_infinite(self.build(bottom, bound))
            case t.Pow(base, exponent):
                return sp.Pow(*map(_unless_infinite, each(base, exponent)))
            case t.Call(name, args):
                return (_SPELLED_OUT.get(name) or FUNCTIONS[name])(*each(*args))
            case t.Unknown(name, order, argument):
                function, dummy = self.function(name), sp.Dummy("t")
                (x,) = each(argument)
                return function(dummy).diff(dummy, order).subs(dummy, x) if order else function(x)
            case t.Compare(operators, operands):
                sides = each(*operands)
                return sp.And(*(sp.Rel(a, b, operator) for operator, a, b in zip(operators, sides, sides[1:])))
            case t.Logic(word, operands):
                return _LOGIC[word](*each(*operands))
            case t.If(condition, then, otherwise):
                (test,) = each(condition)
                if test in (sp.true, sp.false):
                    return self.build(then if test else otherwise, bound)
                return sp.Piecewise(*zip(each(then, otherwise), (test, True)))
            case t.Over():
                return self.over(node, bound)
            case t.Integral(body, name, low, high):
                dummy = sp.Symbol(self.unused(name, bound, "tsu"))
                return sp.Integral(self.build(body, {**bound, name: dummy}), (dummy, *each(low, high)))
        raise TypeError(f"not a formula: {node!r}")

    def over(self, node: t.Over, bound: Mapping[str, sp.Expr]) -> sp.Expr:
        (combine, neutral), terms = OPERATIONS[node.operator], []
        for at, count in self.places(node, node.indices, bound):
            if (test := self.build(node.condition or t.Const("true"), at)) is not sp.false:
                term = self.build(node.body, at)
                term = term if test is sp.true else sp.Piecewise((term, test), (neutral, True))
                terms.append(
                    count * term if node.operator == "sum" else term**count if node.operator == "prod" else term
                )
        return combine(*terms)

    def places(
        self, node: t.Node, indices: Sequence[str], bound: Mapping[str, sp.Expr]
    ) -> Iterator[tuple[Mapping[str, sp.Expr], int]]:
        """Classes for the indices, with the number of choices that each stands for.

        Classes that the formula cannot tell apart are taken once, so a thousand cost little more than three.
        """
        if not indices:
            yield bound, 1
            return
        apart: Container[int] = range(1, (self.classes or 1) + 1)
        if self._is_symmetric(node, bound):
            named = [*bound.values(), *(self.values[name] for name in "ykm" if name in self.values), self.classes or 1]
            apart = {*map(int, named), *(int(x.value) for x in t.walk(node) if isinstance(x, t.Num))}
        for kind in self._kinds:
            single, alike = [k for k in kind if k in apart], [k for k in kind if k not in apart]
            for k, count in [*((k, 1) for k in single), *((k, len(alike)) for k in alike[:1])]:
                for at, more in self.places(node, indices[1:], {**bound, indices[0]: sp.Integer(k)}):
                    yield at, count * more

    @cached_property
    def _kinds(self) -> list[list[int]]:
        """The classes, grouped by their entries in the given vectors."""
        vectors = [x for x in (*self.values.values(), *self.parameter_values.values()) if isinstance(x, tuple)]
        kinds: dict[object, list[int]] = {}
        for k in range(self.classes or 1):
            kinds.setdefault(tuple(x[k : k + 1] for x in vectors), []).append(k + 1)
        return list(kinds.values())

    def _is_symmetric(self, node: t.Node, bound: Mapping[str, sp.Expr]) -> bool:
        """Whether an index is used just to pick an entry of a given vector, or to be equal to another or not."""
        classes = {name: x for name, x in {**self.values, **bound}.items() if name in (*bound, *"ykm")}
        if not all(isinstance(x, sp.Integer) for x in classes.values()):
            return False
        numbers = {"n", *(name for name in self.values if name not in classes)}
        numbers -= {index for x in t.walk(node) if isinstance(x, t.Over) for index in x.indices}

        def is_class(x: t.Node) -> bool:
            return isinstance(x, t.Num) or isinstance(x, t.Var) and not x.indices and x.name not in numbers - {"n"}

        def visit(x: t.Node) -> bool:
            if isinstance(x, t.Var | t.Param) and x.indices:
                given = self.values if isinstance(x, t.Var) else self.parameter_values
                return x.name in given and len(x.indices) == 1 and is_class(x.indices[0])
            if isinstance(x, t.Compare) and set(x.operators) <= {"==", "!="} and all(map(is_class, x.operands)):
                return True
            return x.name in numbers if isinstance(x, t.Var) else all(map(visit, t.children(x)))

        return visit(node) and t.free_names(node).isdisjoint({"y", "k", "m"} - classes.keys())

    def require_valid(self, result: Result) -> None:
        """Raise at a point where the formula was not proved, and so may not be the true value."""
        d = self.definition
        for condition in (*d.assumptions, *t.conjuncts(result.validity)):
            indices = sorted(t.free_names(condition) & set("ijklmy") - self.values.keys())
            if any(self._fails(condition, at) for at, _ in self.places(condition, indices, {})):
                ties = "the point is at a tie: " if condition in t.conjuncts(result.off_ties) else ""
                shown = to_text(condition, [x.name for x in d.parameters])
                raise InputError(f"{ties}the formula holds only where {shown}")
        on_boundary = any(0 in self.values[x] for x in "pq" if isinstance(self.values.get(x), tuple))
        if on_boundary and any(t.may_jump(entry) for entry in t.entries(result.formula) + d.formulas):
            raise InputError("the formula holds inside the simplex, and this loss may jump at its boundary")

    def _fails(self, condition: t.Node, at: Mapping[str, sp.Expr]) -> bool:
        """A condition on numbers that SymPy cannot settle may be a tie, and so counts as failing."""
        try:
            truth = self.build(condition, at)
        except TypeError:  # SymPy will not compare what has no real value.
            return True
        return truth is not sp.true and not truth.free_symbols


def require_value(*values: Any) -> None:
    if any(x.has(sp.nan, sp.zoo) or getattr(x, "is_extended_real", None) is False for x in values):
        raise InputError("the formula has no value there; it holds inside the simplex and away from ties")


def _unless_infinite(x: Any) -> Any:
    """SymPy makes 1/log(0) zero, and so 0^(1/log(0)) one. What has no value must stay without one."""
    return sp.nan if x is sp.zoo else x


def _entry(values: Any, index: sp.Expr) -> Any:
    if index.is_Integer:
        return values[int(index) - 1] if 1 <= index <= len(values) else sp.nan
    return sp.Piecewise(*((value, sp.Eq(index, k)) for k, value in enumerate(values[:-1], 1)), (values[-1], True))
