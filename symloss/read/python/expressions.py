"""Python expressions to formulas, for one example: the prediction is a vector over the classes, or one number."""

from __future__ import annotations

import ast
import builtins
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any

from symloss.read import limits
from symloss.read import values as v
from symloss.read.python import labels
from symloss.read.python.source import LIBRARIES, Function, Library
from symloss.read.scope import Scope
from symloss.read.values import SLOT, Value, Vector
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

Variables = dict[str, Any]
OPERATORS = {ast.Sub: v.subtract, ast.Mult: v.multiply, ast.Div: v.divide, ast.Pow: v.power, ast.MatMult: v.inner}
_COMPARISONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
TRUTHS: dict[t.Node, bool] = {t.Const("true"): True, t.Const("false"): False}


FIRST_AXIS = "the length of the first axis"


def _is_constant(value: Value) -> bool:
    """Whether this is a vector of parameters, which is the same for every example of a batch."""
    inside = list(t.walk(value.entry)) if isinstance(value, Vector) else []
    varies = any(isinstance(x, t.Var) and (x.indices or x == v.Y) for x in inside)
    return not varies and any(isinstance(x, t.Param) and x.indices for x in inside)


class Untranslated(InputError):
    """An error that already names its line."""


@dataclass(frozen=True)
class Literal:
    """None or a string. It can only choose a branch, as in `reduction == "mean"`."""

    value: str | None


@dataclass(frozen=True)
class Extremum:
    """What PyTorch's `max` and `min` return along an axis: the value, and an index that is not translated."""

    value: t.Node


@dataclass
class Translation:
    """What all the functions of one translation share. `shapes` records whether a batch or one example was assumed.

    With `batch`, the first axis runs over the examples, so that its length is 1 and not n.
    """

    scope: Scope
    single: bool
    one_hot: bool
    batch: bool = False
    indices: list[str] = field(default_factory=list)
    shapes: set[str] = field(default_factory=set)
    steps: int = 0


class Expressions(ABC):
    def __init__(self, function: Function, shared: Translation) -> None:
        self.function, self.shared, self.classes = function, shared, shared.scope.classes

    @abstractmethod
    def call(self, node: ast.Call, variables: Variables) -> Any: ...

    @contextmanager
    def line(self, node: ast.stmt | ast.expr) -> Iterator[None]:
        try:
            self.shared.steps += 1
            if self.shared.steps > limits.PYTHON_STEPS:
                raise InputError("the function is too long, or has too many branches")
            yield
        except (Untranslated, v.LabelMeetsVector):
            raise
        except InputError as error:
            raise Untranslated(f"line {node.lineno} of {self.function.file}: {error}") from None

    def value(self, node: ast.expr, variables: Variables) -> Value:
        with self.line(node):
            found = self.anything(node, variables)
            if not isinstance(found, t.Node | Vector):
                raise InputError(f"`{ast.unparse(node)[:60]}` is not a number or a vector")
            return v.bounded(found)

    def scalar(self, node: ast.expr, variables: Variables) -> t.Node:
        return v.scalar(self.value(node, variables))

    def outer(self, found: object, name: str) -> Any:
        """The value of a global name or of a default."""
        if isinstance(found, ast.expr):
            return self.anything(found, {})
        if isinstance(found, Fraction | float):
            return t.number(found) if isinstance(found, Fraction) else limits.exact(Decimal(repr(found)))
        if isinstance(found, Library):
            root, last = found.name.partition(".")[0], found.name.rpartition(".")[2]
            if root not in LIBRARIES:
                raise InputError(f"`{found.name}` is not from math, NumPy, SciPy or PyTorch")
            return t.Const(last.replace("inf", "oo")) if last in ("pi", "e", "inf") else found
        if not isinstance(found, Function):
            raise InputError(f"the value of `{name}` is not known without running the code")
        return found

    def anything(self, node: ast.expr, variables: Variables) -> Any:
        def value(child: ast.expr) -> Value:
            return self.value(child, variables)

        match node:
            case ast.Constant(value=bool(truth)):
                return t.Const("true" if truth else "false")
            case ast.Constant(value=int(number) | float(number)):
                return self.outer(Fraction(number) if isinstance(number, int) else number, "")
            case ast.Constant(value=None | str() as word):
                return Literal(word)
            case ast.Compare(
                left,
                [ast.Is() | ast.IsNot() | ast.Eq() | ast.NotEq() as relation],
                [ast.Constant(None | str() as word)],
            ):
                same = self.anything(left, variables) == Literal(word)
                return t.Const("true" if same == isinstance(relation, ast.Is | ast.Eq) else "false")
            case ast.Name(name) if name in variables:
                return variables[name]
            case ast.Name(name):
                found = self.function.lookup(name)
                if hasattr(builtins, name) and (
                    found is None or (isinstance(found, Library) and found.name == f"math.{name}")
                ):
                    found = Library(f"builtins.{name}")
                return self.outer(found, name)
            case ast.Attribute(base, name):
                owner = self.anything(base, variables)
                if isinstance(owner, Library):
                    return self.outer(Library(f"{owner.name}.{name}"), name)
                if name == "size":
                    return self.length(owner, "either")
                if name == "values" and isinstance(owner, Extremum):
                    return owner.value
                if name == "shape" and isinstance(owner, Vector):
                    return self.shape(owner)
            case ast.UnaryOp(ast.USub(), operand):
                return v.negate(value(operand))
            case ast.UnaryOp(ast.UAdd(), operand):
                return value(operand)
            case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
                return v.logic("not", [value(operand)])
            case ast.BinOp(left, ast.BitAnd() | ast.BitOr() as operator, right):
                return v.logic("and" if isinstance(operator, ast.BitAnd) else "or", [value(left), value(right)])
            case ast.BinOp(left, operator, right) if isinstance(operator, ast.Add) or type(operator) in OPERATORS:
                if any(isinstance(side, ast.List | ast.ListComp) for side in (left, right)):
                    raise InputError("arithmetic on a list is not translated; make it an array")
                return self.combine(operator, value(left), value(right))
            case ast.BinOp(op=ast.BitXor()):
                raise InputError("^ is not a power in Python; write **")
            case ast.BoolOp(operator, operands):
                return v.logic("and" if isinstance(operator, ast.And) else "or", [value(x) for x in operands])
            case ast.Compare(left, operators, rest) if all(type(x) in _COMPARISONS for x in operators):
                names = [_COMPARISONS[type(x)] for x in operators]
                return v.arithmetic(lambda *sides: labels.comparison(names, sides), *map(value, [left, *rest]))
            case ast.IfExp(test, then, otherwise):
                condition = self.scalar(test, variables)
                if condition in TRUTHS:
                    return self.anything(then if TRUTHS[condition] else otherwise, variables)
                return v.choose(condition, value(then), value(otherwise))
            case ast.Subscript():
                return self.subscript(node, variables)
            case ast.ListComp(body, [loop]) | ast.GeneratorExp(body, [loop]):
                over = self.comprehension("sum", body, [loop], variables)
                put = {over.indices[0]: SLOT}
                return Vector(t.substitute(over.body, put), over.condition and t.substitute(over.condition, put))
            case ast.Tuple(entries) | ast.List(entries):
                return tuple(map(value, entries))
            case ast.Call():
                return self.call(node, variables)
        raise InputError(f"`{ast.unparse(node)[:60]}` is not translated")

    def check_shapes(self, values: Sequence[Value]) -> None:
        """An argument that meets a vector could be one number or a weight for each class."""
        if any(isinstance(x, Vector) for x in values):
            for x in (x for value in values if isinstance(value, t.Node) for x in t.walk(value)):
                if isinstance(x, t.Param) and not x.indices and x.name in self.shared.scope.shapeless:
                    raise InputError(
                        f"`{x.name}` could be a number or have one entry a class; "
                        f'say which, as in --assume "{x.name} > 0" or --assume "{x.name}[i] > 0"'
                    )

    def combine(self, operator: ast.operator, left: Value, right: Value) -> Value:
        self.check_shapes([left, right])
        if isinstance(operator, ast.Div) and right == v.ONE:
            return left
        if isinstance(operator, ast.MatMult):
            left, right = (v.Y if x == labels.label(v.Y) else x for x in (left, right))
        return v.add(left, right) if isinstance(operator, ast.Add) else OPERATORS[type(operator)](left, right)

    def assume(self, shape: str) -> None:
        self.shared.shapes.add(shape)
        if {"a batch", "one example"} <= self.shared.shapes:
            raise InputError("this treats the input both as a batch and as one example; write it for one example")

    def length(self, value: Any, shape: str) -> t.Node:
        """The length along the axis that holds the classes if the input has this `shape`."""
        if shape == "one example" and isinstance(value, t.Node | Vector) and not _is_constant(value):
            self.shared.shapes.add(FIRST_AXIS)
            if self.shared.batch or isinstance(value, t.Node):
                self.assume("a batch")
                return v.ONE
        if not isinstance(value, Vector) or value.only is not None:
            raise InputError("only the length of a vector over all classes is known")
        self.assume("either" if _is_constant(value) else shape)
        return v.N

    def shape(self, value: Vector) -> tuple[t.Node, ...]:
        first = self.length(value, "one example")
        return (first, self.length(value, "a batch")) if first == v.ONE else (first,)

    def subscript(self, node: ast.Subscript, variables: Variables) -> Any:
        places = list(node.slice.elts) if isinstance(node.slice, ast.Tuple) else [node.slice]
        if isinstance(node.value, ast.Attribute) and node.value.attr == "shape":
            return self.length(self.value(node.value.value, variables), self.axis(self.scalar(node.slice, variables)))
        if isinstance(node.value, ast.Call) and ast.unparse(node.value.func).endswith("eye") and len(places) == 1:
            return v.one_hot(self.position(places[0], variables))
        base = self.anything(node.value, variables)
        if isinstance(base, Extremum) and ast.unparse(node.slice) == "0":
            return base.value
        if len(places) == 2 and not isinstance(base, t.Param):
            rows = places[0]
            every = isinstance(rows, ast.Call) and ast.unparse(rows.func).endswith("range") and len(rows.args) == 1
            if every or ast.unparse(rows) in (":", "..."):
                if ast.unparse(rows) != "...":
                    self.assume("a batch")
                if ast.unparse(places[1]) == "None":
                    return base
                places = places[1:]
        elif isinstance(base, Vector) and not _is_constant(base):
            masked = isinstance(node.slice, ast.Name) and isinstance(variables.get(node.slice.id), Vector)
            self.assume("either" if masked else "one example")
        if base == labels.label(v.Y):
            raise v.LabelMeetsVector("y is used both as a label and as a vector")
        if isinstance(base, t.Param):
            return t.Param(base.name, (*base.indices, *(self.position(place, variables) for place in places)))
        if not isinstance(base, Vector) or len(places) != 1:
            raise InputError(f"`{ast.unparse(node)[:60]}` is not an entry of a vector over the classes")
        if isinstance(place := places[0], ast.Slice) and place.step is None and base.only is None:
            start = self.scalar(place.lower, variables) if place.lower else v.ZERO
            stop = self.scalar(place.upper, variables) if place.upper else v.N
            return Vector(base.entry, labels.between(start, stop, self.classes))
        index = self.value(place, variables)
        if (
            isinstance(index, Vector)
            and isinstance(index.entry, t.Compare | t.Logic)
            and base.only is index.only is None
        ):
            own = index.entry == t.Compare(("==",), (SLOT, v.Y))
            return base.at(v.Y) if own else Vector(base.entry, index.entry)
        return base.at(labels.class_at(v.scalar(index), self.classes))

    def position(self, node: ast.expr, variables: Variables) -> t.Node:
        return labels.class_at(self.scalar(node, variables), self.classes)

    def axis(self, axis: Value) -> str:
        shapes: dict[Value, str] = {v.ZERO: "one example", v.ONE: "a batch", t.number(-1): "either"}
        if axis not in shapes:
            raise InputError("the axis of the classes must be 0, 1 or -1")
        return shapes[axis]

    def bind(self, target: ast.expr, source: ast.expr, variables: Variables) -> tuple[str, list[t.Node]]:
        """Start a loop over the classes: give `target` its value, and return the new index and the conditions on it."""
        name = t.unused_name({*self.shared.indices, *self.shared.scope.parameters}, "ijlrs")
        called = ast.unparse(source.func) if isinstance(source, ast.Call) and not source.keywords else ""
        sources = source.args if isinstance(source, ast.Call) and called in ("zip", "enumerate") else [source]
        targets = target.elts if isinstance(target, ast.Tuple) else [target]
        vectors = [self.value(x, variables) for x in sources]
        if labels.label(v.Y) in vectors:
            raise v.LabelMeetsVector("y is used both as a label and as a vector")
        columns = [Vector(labels.label(SLOT))] * (called == "enumerate") + [v.whole(x) for x in vectors]
        if len(targets) != len(columns) or any(x.only != columns[0].only for x in columns):
            raise InputError("this loop is not translated")
        for one, column in zip(targets, columns):
            variables[ast.unparse(one)] = Vector(column.entry).at(t.Var(name))
        self.assume("one example")
        self.shared.indices.append(name)
        return name, [Vector(columns[0].only).at(t.Var(name))] if columns[0].only else []

    def comprehension(
        self, operator: str, body: ast.expr, loops: Sequence[ast.comprehension], outer: Variables
    ) -> t.Over:
        variables, names, tests = dict(outer), [], []
        for loop in loops:
            name, conditions = self.bind(loop.target, loop.iter, variables)
            names.append(name)
            tests += [*conditions, *(self.scalar(test, variables) for test in loop.ifs)]
        over = t.Over(operator, v.as_number(self.scalar(body, variables)), tuple(names), v.conjunction(tests))
        del self.shared.indices[-len(names) :]
        return over
