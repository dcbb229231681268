"""Calls to math, NumPy, SciPy and PyTorch: their axes, their keywords, and the functions that only arrays have."""

from __future__ import annotations

import ast
import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from symloss.read import functions
from symloss.read import values as v
from symloss.read.python import criteria, labels
from symloss.read.python.criteria import Criterion
from symloss.read.python.expressions import Expressions, Extremum, Literal, Variables
from symloss.read.python.source import Function, Library
from symloss.read.values import SLOT, Value, Vector
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

_UNCHANGED = ("asarray", "array", "as_tensor", "float", "double", "float64", "copy", "clone", "item", "list", "squeeze")
_LAST = t.number(-1)


USUALLY_A_BATCH = "a built-in loss"


def _check_values(name: str, args: Sequence[object]) -> None:
    if not all(isinstance(x, t.Node | Vector) for x in args):
        raise InputError(f"the arguments of `{name}` must be numbers or vectors over the classes")


class Calls(Expressions):
    @abstractmethod
    def inline(self, function: Function, args: Sequence[Any], keywords: Variables) -> Any:
        """The value of a call to another function of the user's."""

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
            case [ast.Constant("inf" | "-inf" as word)] if name == "float":
                return t.Const("oo") if word == "inf" else t.Neg(t.Const("oo"))
            case [ast.GeneratorExp(body, loops) | ast.ListComp(body, loops)] if len(loops) > 1 and not node.keywords:
                if name in ("sum", "prod", "min", "max"):
                    return self.comprehension(name, body, loops, variables)
        if (
            name in ("astype", "to", "type")
            and receiver
            and re.search("float|double|dtype", "".join(map(ast.unparse, node.args)))
        ):
            return receiver[0]
        if name == "long" and receiver == [labels.label(v.Y)] or name in ("cuda", "cpu") and receiver:
            return receiver[0]
        if name == "to" and receiver and len(node.args) == 1 and ast.unparse(node.args[0]).endswith("device"):
            return receiver[0]
        args = [*receiver, *(self.anything(x, variables) for x in node.args)]
        ignored = ("keepdims", "keepdim", "dtype", "device") if name else ()
        keywords = {str(x.arg): self.anything(x.value, variables) for x in node.keywords if x.arg not in ignored}
        if isinstance(target, Function):
            return self.inline(target, args, keywords)
        if isinstance(target, Criterion) and not keywords:
            return self.criterion(target.name, args, dict(target.keywords))
        if name in criteria.MODULES and not args:
            return Criterion(criteria.MODULES[name], keywords)
        if name in criteria.MODULES.values():
            return self.criterion(name, args, keywords)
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
            and (target.name.startswith(("numpy", "jax")) or ast.unparse(node.args[-1]) in ("0", "1", "-1"))
        ):
            keywords["axis"] = args.pop()
        if name == "gather" and len(args) < 3:
            args += [keywords.pop(key) for key in ("dim", "index")[len(args) - 1 :] if key in keywords]
        if name in ("clip", "clamp") and len(args) <= 3:
            keywords |= dict(zip(("min", "max"), args[1:]))
            args = args[:1]
        keywords = {key: x for key, x in keywords.items() if x != Literal(None)}
        if ".random." in target.name or (len(args) > 1 and target.name in ("builtins.sum", "numpy.log")):
            raise InputError(f"`{ast.unparse(node)[:60]}` is not translated")
        if len(args) == 1 and isinstance(args[0], tuple) and name in ("max", "min"):
            args = list(args[0])
        if "reduction" in keywords:
            raise InputError(f"the function `{name}` is not translated")
        _check_values(name, [*args, *keywords.values()])
        if name == "size" and len(args) == 1 and receiver:
            return self.shape(v.whole(args[0]))
        self.check_shapes(args)
        along = name in ("max", "min") and bool({"dim", "axis"} & set(keywords))
        paired = along and (target.name.startswith("torch") or "dim" in keywords or receiver and self.uses_torch())
        found = self.library(name, args, keywords)
        return Extremum(v.scalar(found)) if paired else found

    def uses_torch(self) -> bool:
        """Whether arrays are tensors, whose `x.max(1)` is a pair where NumPy's is the maximum."""
        named = {x.id: self.function.lookup(x.id) for x in ast.walk(self.function.node) if isinstance(x, ast.Name)}
        return any(isinstance(x, Library) and x.name.startswith("torch") for x in named.values())

    def criterion(self, name: str, args: list[Value], keywords: Variables) -> Value:
        keywords = {key: x for key, x in keywords.items() if x != Literal(None)}
        reduction = keywords.pop("reduction", Literal("mean"))
        if reduction not in map(Literal, ("none", "sum", "mean")):
            raise InputError('`reduction` must be "none", "sum" or "mean"')
        _check_values(name, [*args, *keywords.values()])
        if "weight" in keywords and reduction.value == "mean":
            raise InputError('a weighted mean divides by the weights of the whole batch; use reduction="none"')
        found = criteria.unreduced(name, args, keywords, self.classes)
        if name in criteria.OF_A_LABEL or reduction.value == "none":
            self.shared.shapes.add(USUALLY_A_BATCH)
            return found
        return self.library(reduction.value, [found], {})

    def library(self, name: str, args: list[Value], keywords: dict[str, Value]) -> Value:
        if name in ("dot", "inner"):
            args = [v.Y if x == labels.label(v.Y) else x for x in args]
        if name in functions.OVER_CLASSES:
            if len(args) == 2 and name not in ("max", "min", "norm", "vector_norm"):
                keywords["axis"] = args.pop()
            axis = keywords.pop("axis", None) or keywords.pop("dim", None)
            if args and isinstance(args[0], Vector) and len(args) == 1:
                if axis is None and name == "mean" and self.shared.one_hot:
                    raise InputError(
                        "this mean could be over the classes or over a batch; "
                        "give it axis=-1 for the classes, or leave it out for one probability an example"
                    )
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
            case _, [value, *_] if name in (*_UNCHANGED, "unsqueeze", "contiguous"):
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
            case "one_hot", [t.Node() as label, *count] if count != [v.ONE]:
                return v.one_hot(labels.class_at(label, self.classes))
            case "gather", [Vector() as value, axis, t.Node() as label]:
                self.assume(self.axis(axis))
                return value.at(labels.class_at(label, self.classes))
            case "delete", [Vector(only=None) as value, t.Node() as label] if not keywords:
                return Vector(value.entry, t.Compare(("!=",), (SLOT, labels.class_at(label, self.classes))))
            case "view" | "reshape" | "flatten", [t.Node() as value, *sizes] if set(sizes) <= {v.ONE, _LAST}:
                return value
            case "view" | "reshape", [Vector() as value, v.ONE | t.Neg(v.ONE), v.N]:
                return value
            case "bool", [value]:
                return v.entrywise(_nonzero, [value])
            case "masked_fill", [Vector() as value, Vector(entry=t.Compare() | t.Logic()) as mask, t.Node() as fill]:
                return v.choose(mask, fill, value)
            case "scatter", [Vector() as value, axis, t.Node() as label, t.Node() as fill] if not keywords:
                self.assume(self.axis(axis))
                hot = v.one_hot(labels.class_at(label, self.classes))
                if (fill, value.entry) == (v.ONE, v.ZERO):
                    return hot
                return v.choose(v.entrywise(_nonzero, [hot]), fill, value)
            case "normalize", [Vector() as value] if set(keywords) <= {"p", "dim"}:
                self.assume(self.axis(keywords.get("dim", v.ONE)))
                return v.divide(value, v.norm(value, v.scalar(keywords.get("p", v.TWO))))
            case "softplus", [value] if list(keywords) == ["beta"]:
                return v.divide(functions.apply(name, [v.multiply(keywords["beta"], value)], {}), keywords["beta"])
            case "argmax" | "argmin", _:
                raise InputError(f"`{name}` is not translated, since ties matter; compare with the extreme entry")
            case "gamma", [value]:
                return v.call("Gamma", value)
        if name not in functions.NAMES:
            raise InputError(f"the function `{name}` is not translated")
        return functions.apply(name, args, keywords)


def _nonzero(x: t.Node) -> t.Node:
    return x.args[0] if isinstance(x, t.Call) and x.name == "ind" else t.Compare(("!=",), (v.as_number(x), v.ZERO))
