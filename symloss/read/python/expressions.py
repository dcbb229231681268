"""Python expressions to formulas, for one example: the prediction is a vector over the classes, or one number."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any

from symloss.read import functions, limits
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
_UNCHANGED = ("asarray", "array", "as_tensor", "float", "double", "float64", "copy", "clone", "item", "list", "squeeze")
_TRUTHS = {t.Const("true"): True, t.Const("false"): False}


class Untranslated(InputError):
    """An error that already names its line."""


@dataclass
class Translation:
    """What all the functions of one translation share. `shapes` records whether a batch or one example was assumed."""

    scope: Scope
    single: bool
    one_hot: bool
    indices: list[str] = field(default_factory=list)
    shapes: set[str] = field(default_factory=set)
    steps: int = 0


def choose(test: Value, then: Value, otherwise: Value) -> Value:
    if isinstance(test, t.Node) and test in _TRUTHS:
        return then if _TRUTHS[test] else otherwise
    return v.choose(v.scalar(test), then, otherwise)


class Expressions:
    def __init__(self, function: Function, shared: Translation) -> None:
        self.function, self.shared, self.classes = function, shared, shared.scope.classes

    def inline(self, function: Function, args: Sequence[Any], keywords: Variables) -> Any:
        raise NotImplementedError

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
            limits.check_shape(found.entry if isinstance(found, Vector) else found)
            return found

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
                    return self.length(owner, "one example")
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
                return choose(value(test), value(then), value(otherwise))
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

    def combine(self, operator: ast.operator, left: Value, right: Value) -> Value:
        if isinstance(operator, ast.MatMult):
            return self.library("dot", [left, right], {})
        return v.add(left, right) if isinstance(operator, ast.Add) else OPERATORS[type(operator)](left, right)

    def assume(self, shape: str) -> None:
        self.shared.shapes.add(shape)
        if {"a batch", "one example"} <= self.shared.shapes:
            raise InputError("this treats the input both as a batch and as one example; write it for one example")

    def length(self, value: Any, shape: str) -> t.Node:
        if not isinstance(value, Vector) or value.only is not None:
            raise InputError("only the length of a vector over all classes is known")
        self.assume(shape)
        return v.N

    def subscript(self, node: ast.Subscript, variables: Variables) -> Any:
        places = list(node.slice.elts) if isinstance(node.slice, ast.Tuple) else [node.slice]
        if isinstance(node.value, ast.Attribute) and node.value.attr == "shape":
            return self.length(self.value(node.value.value, variables), self.axis(self.scalar(node.slice, variables)))
        if isinstance(node.value, ast.Call) and ast.unparse(node.value.func).endswith("eye") and len(places) == 1:
            return v.one_hot(self.position(places[0], variables))
        base = self.anything(node.value, variables)
        if len(places) == 2 and not isinstance(base, t.Param):
            rows = places[0]
            every = isinstance(rows, ast.Call) and ast.unparse(rows.func).endswith("range") and len(rows.args) == 1
            if every or ast.unparse(rows) in (":", "..."):
                if ast.unparse(rows) != "...":
                    self.assume("a batch")
                if ast.unparse(places[1]) == "None":
                    return base
                places = places[1:]
        elif isinstance(base, Vector):
            self.assume("one example")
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
            return Vector(base.entry, index.entry)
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

    def call(self, node: ast.Call, variables: Variables) -> Any:
        receiver: list[Any] = []
        if isinstance(node.func, ast.Attribute) and not isinstance(
            owner := self.anything(node.func.value, variables), Library
        ):
            target, receiver = Library(f"method.{node.func.attr}"), [owner]
        else:
            target = self.anything(node.func, variables)
        name = target.name.rpartition(".")[2] if isinstance(target, Library) else ""
        match node.args:
            case [ast.GeneratorExp(body, loops) | ast.ListComp(body, loops)] if len(loops) > 1 and not node.keywords:
                if name in ("sum", "prod", "min", "max"):
                    return self.comprehension(name, body, loops, variables)
        args = [
            *receiver,
            *(self.anything(x, variables) for x in node.args if ast.unparse(x) != "None" or name != "clip"),
        ]
        if len(args) < len(receiver) + len(node.args):
            args.insert(1 if ast.unparse(node.args[-1]) != "None" else 2, None)
        ignored = ("keepdims", "keepdim", "dtype", "device", "reduction") if name else ()
        keywords = {str(x.arg): self.anything(x.value, variables) for x in node.keywords if x.arg not in ignored}
        if isinstance(target, Function):
            return self.inline(target, args, keywords)
        if not isinstance(target, Library):
            raise InputError(f"`{ast.unparse(node.func)[:60]}` is not a function")
        if "scipy.stats" in target.name:
            name = {"norm.cdf": "ndtr", "norm.logcdf": "log_ndtr"}.get(
                target.name.removeprefix("scipy.stats."), target.name
            )
        if (
            name in ("max", "min")
            and len(args) == 2
            and not target.name.startswith("builtins")
            and (target.name.startswith(("numpy", "jax")) or args[1] in (v.ZERO, v.ONE, t.number(-1)))
        ):
            keywords["axis"] = args.pop()
        if name == "clip" and None in args:
            keywords |= {key: x for key, x in zip(("min", "max"), args[1:]) if x is not None}
            args = args[:1]
        if len(args) == 1 and isinstance(args[0], tuple) and name in ("max", "min"):
            args = list(args[0])
        if not all(isinstance(x, t.Node | Vector) for x in [*args, *keywords.values()]):
            raise InputError(f"the arguments of `{name}` must be numbers or vectors over the classes")
        return self.library(name, args, keywords)

    def library(self, name: str, args: list[Value], keywords: dict[str, Value]) -> Value:
        if name in ("dot", "inner"):
            args = [v.Y if x == labels.label(v.Y) else x for x in args]
        if name in functions.OVER_CLASSES:
            if len(args) == 2 and name not in ("max", "min", "norm", "vector_norm"):
                keywords["axis"] = args.pop()
            axis = keywords.pop("axis", None) or keywords.pop("dim", None)
            if args and isinstance(args[0], Vector) and len(args) == 1:
                if axis is None and name == "mean" and self.shared.one_hot:
                    raise InputError("this mean could be over the classes or over a batch; write it for one example")
                self.assume(self.axis(axis) if axis else "either" if name in ("sum", "mean") else "one example")
            elif (
                name in ("sum", "mean")
                and len(args) == 1
                and (not self.shared.single or self.shared.scope.key == "margin")
            ):
                return args[0]  # over a batch of one
            elif axis is not None:
                raise InputError(f"`{name}` along an axis needs a vector over the classes")
        return self.array_function(name, args, keywords)

    def array_function(self, name: str, args: list[Value], keywords: dict[str, Value]) -> Value:
        match name, args:
            case _, [value, *_] if name in _UNCHANGED or name == "unsqueeze":
                copied = name in ("array", "copy", "clone", "list") and isinstance(value, Vector)
                return Vector(v.whole(value).entry, v.whole(value).only) if copied else value
            case "len", [value]:
                return self.length(value, "one example")
            case "size", [value, axis]:
                return self.length(value, self.axis(axis))
            case "range" | "arange", [t.Node(), *_] if len(args) <= 2 and not keywords:
                start, stop = [v.ZERO, *map(v.scalar, args)][-2:]
                return Vector(labels.label(SLOT), labels.between(start, stop, self.classes))
            case "zeros" | "ones", [size] if size in (v.N, t.number(self.classes or 0)):
                return Vector(v.ZERO if name == "zeros" else v.ONE)
            case "zeros_like" | "ones_like", [value]:
                return v.entrywise(lambda _: v.ZERO if name == "zeros_like" else v.ONE, [value])
            case "one_hot", [t.Node() as label, *_]:
                return v.one_hot(labels.class_at(label, self.classes))
            case "gather", [Vector() as value, axis, t.Node() as label]:
                self.assume(self.axis(axis))
                return value.at(labels.class_at(label, self.classes))
            case "delete", [Vector(only=None) as value, t.Node() as label] if not keywords:
                return Vector(value.entry, t.Compare(("!=",), (SLOT, labels.class_at(label, self.classes))))
            case "cross_entropy" | "nll_loss", [Vector() as value, t.Node() as label] if not keywords:
                logs = functions.apply("log_softmax", [value], {}) if name == "cross_entropy" else value
                return v.negate(v.whole(logs).at(labels.class_at(label, self.classes)))
            case "gamma", [value]:
                return v.call("Gamma", value)
        if name not in functions.NAMES:
            raise InputError(f"the function `{name}` is not translated")
        return functions.apply(name, args, keywords)
