"""Python's expressions, as calls to the table of operations."""

from __future__ import annotations

import ast
import builtins
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from symloss.read.core import limits
from symloss.read.python import arithmetic, operations
from symloss.read.python import tensors as a
from symloss.read.python.arithmetic import Extremum
from symloss.read.python.labels import FALSE, TRUE
from symloss.read.python.operations import Layer
from symloss.read.python.source import LIBRARIES, RUN_HELPS, Class, Function, Library
from symloss.read.python.tensors import Mismatch, Run, Tensor
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

Variables = dict[str, Any]
OPERATORS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Pow: "**", ast.MatMult: "@"},
    **{ast.BitAnd: "&", ast.BitOr: "|"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
}
# The modules whose functions are in the table, and the library whose conventions each follows.
_MODULES = {
    "builtins": "builtins",
    **dict.fromkeys(("math", "mpmath"), "math"),
    **dict.fromkeys(("numpy", "numpy.core", "numpy.lib", "numpy.linalg", "scipy.special", "scipy.linalg"), "numpy"),
    **dict.fromkeys(("jax", "jax.numpy", "jax.numpy.linalg", "jax.nn", "jax.lax", "jax.scipy.special"), "jax"),
    **dict.fromkeys(("torch", "torch.nn", "torch.nn.functional", "torch.special", "torch.linalg"), "torch"),
    **dict.fromkeys(("torch.autograd", "torch.autograd.variable", "torch.cuda", "torch.nn.parameter"), "torch"),
    **dict.fromkeys(("torch.functional", "torch.nn.modules.loss", "torch.nn.modules.activation"), "torch"),
}
_RENAMED = {"scipy.stats.norm.cdf": "scipy.special.ndtr", "scipy.stats.norm.logcdf": "scipy.special.log_ndtr"}
_RENAMED |= {"jax.lax.max": "jax.numpy.maximum", "jax.lax.min": "jax.numpy.minimum"}
_CONSTANTS = {"pi": t.Const("pi"), "e": t.Const("e"), "inf": t.Const("oo")}
_SHARED_METHODS = (
    "sum", "mean", "prod", "max", "min", "cumsum", "dot", "reshape", "flatten", "ravel", "squeeze", "transpose",
    "swapaxes", "clip", "item", "any", "all", "argmax", "repeat",
)  # fmt: skip
_ANNOUNCEMENTS = ("builtins.print", "warnings.warn")
_TYPES = {"float": "float", "int": "int bool", "bool": "bool", "str": "str", "list": "list", "tuple": "tuple"}
_TYPES |= {"dict": "dict", "Tensor": "torch", "Variable": "torch", "ndarray": "numpy"}
_NUMPY_METHODS = ("astype", "copy")


@dataclass
class Instance:
    """An object of a class of the user's. Once it is built, a call may not change an attribute that it has `seen`,
    nor any of an object that `is_shared`: the next call would then give something else."""

    of: Class
    attributes: Variables = field(default_factory=dict)
    is_built: bool = False
    is_shared: bool = False
    seen: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)


@frozen
class Inherited:
    """What `super()` gives."""

    base: Class | Library | None
    receiver: Instance


@frozen
class Method:
    function: Function
    receiver: Instance


def as_state(value: Any) -> Any:
    """Mark the arrays that outlive a call."""
    if isinstance(value, Tensor):
        value.is_state = True
    if isinstance(value, Instance):
        value.is_shared = True
    if isinstance(value, dict):
        as_state([*value.values()])
    for item in value if isinstance(value, tuple | list) else ():
        as_state(item)
    return value


def _is_built_in(receiver: Any, name: str) -> bool:
    """Whether a method is an array's, Python's or PyTorch's, and not the user's."""
    if isinstance(receiver, Inherited | Library):
        base = receiver.base if isinstance(receiver, Inherited) else None
        return name == "__init__" and not (isinstance(base, Class) and base.constructor)
    if isinstance(receiver, Instance):
        return name not in receiver.attributes and bool(receiver.of.root) and receiver.of.member(name) is None
    return isinstance(receiver, Tensor | Layer)


class Expressions(ABC):
    def __init__(self, function: Function, run: Run) -> None:
        self.function, self.run = function, run

    @abstractmethod
    def called(self, target: Function | Method | Class | Instance, args: Sequence[Any], keywords: Variables) -> Any:
        """The value of a call to the user's own code."""

    @abstractmethod
    def either(self, test: t.Node, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
        """The value of the branch that the condition chooses."""

    @abstractmethod
    def comprehension(self, body: ast.expr, loops: Sequence[ast.comprehension], variables: Variables) -> Any: ...

    @abstractmethod
    def nested_total(self, name: str, node: ast.GeneratorExp | ast.ListComp, variables: Variables) -> Any: ...

    def at(self, node: ast.stmt | ast.expr) -> None:
        self.run.steps += 1
        if hasattr(node, "lineno"):
            self.run.place = f"line {node.lineno} of {self.function.file}"
        if self.run.steps > limits.PYTHON_STEPS:
            raise InputError("the function is too long, or has too many branches")

    def apply(self, node: ast.stmt | ast.expr, name: str, *args: Any) -> Any:
        self.at(node)
        return operations.apply(self.run, self.run.library, name, args, {})

    def outer(self, found: object, name: str) -> Any:
        """The value of a global name or of a default."""
        if isinstance(found, ast.expr):
            place = self.run.place
            value = as_state(self.value(found, {}))
            self.run.place = place
            return value
        if isinstance(found, Fraction):
            return a.number(int(found) if found.denominator == 1 else found)
        if isinstance(found, float):
            return arithmetic.exact(found)
        if isinstance(found, Library):
            module, _, last = found.name.rpartition(".")
            if module in _MODULES and last in (*_CONSTANTS, "newaxis"):
                return Tensor(_CONSTANTS[last], is_array=False) if last in _CONSTANTS else None
        elif not isinstance(found, Function | Class):
            raise InputError(f"the value of `{name}` is not known{RUN_HELPS}")
        return found

    def name(self, name: str, variables: Variables) -> Any:
        if name in variables:
            if isinstance(variables[name], InputError):
                raise variables[name]
            return variables[name]
        found = self.function.lookup(name)
        if hasattr(builtins, name) and (found is None or (found == Library(f"math.{name}") and name != "pow")):
            found = Library(f"builtins.{name}")
        return self.outer(found, name)

    def value(self, node: ast.expr, variables: Variables) -> Any:
        def value(child: ast.expr) -> Any:
            return self.value(child, variables)

        self.at(node)
        match node:
            case ast.Constant(bool(truth)):
                return a.truth_value(truth)
            case ast.Constant(int(number)):
                return a.number(number)
            case ast.Constant(float(number)):
                return arithmetic.exact(number)
            case ast.Constant(word) if word is None or word is Ellipsis or isinstance(word, str):
                return word
            case ast.Constant(described):  # a live value
                return self.outer(described, "a live object")
            case ast.Dict(keys, entries) if all(isinstance(getattr(key, "value", None), str) for key in keys):
                return {value(key): value(entry) for key, entry in zip(keys, entries) if key}
            case ast.Name(name):
                return self.name(name, variables)
            case ast.Attribute(base, name):
                return self.attribute(node, value(base), name)
            case ast.UnaryOp(ast.USub() | ast.Invert() as operator, operand):
                return self.apply(node, "neg" if isinstance(operator, ast.USub) else "~", value(operand))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.apply(node, "+", arithmetic.ZERO, value(operand))
            case ast.UnaryOp(ast.Not(), operand):
                return arithmetic.logic(self.run, "not", self.truth(value(operand)))
            case ast.BinOp(op=ast.BitXor()):
                raise InputError("^ is not a power in Python; write **")
            case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
                return self.apply(node, OPERATORS[type(operator)], value(left), value(right))
            case ast.BoolOp(operator, operands):
                return self.short_circuit(isinstance(operator, ast.And), operands, variables)
            case ast.Compare(left, operators, rest):
                sides = [value(side) for side in (left, *rest)]
                tests = [self.relation(node, *triple) for triple in zip(operators, sides, sides[1:])]
                return tests[0] if len(tests) == 1 else arithmetic.logic(self.run, "and", *map(self.truth, tests))
            case ast.IfExp(test, then, otherwise):
                return self.either(self.condition(test, variables), lambda: value(then), lambda: value(otherwise))
            case ast.Subscript(base, key):
                return self.subscript(node, value(base), value(key))
            case ast.Slice(lower, upper, step):
                return slice(*(part and value(part) for part in (lower, upper, step)))
            case ast.ListComp(body, loops) | ast.GeneratorExp(body, loops):
                return self.comprehension(body, loops, variables)
            case ast.Tuple(entries) | ast.List(entries):
                return (tuple if isinstance(node, ast.Tuple) else list)(self.items(entries, variables))
            case ast.Call():
                return self.call(node, variables)
        raise InputError(f"`{ast.unparse(node)[:60]}` is not translated")

    def items(self, nodes: Sequence[ast.expr], variables: Variables) -> list[Any]:
        found: list[Any] = []
        for node in nodes:
            item = self.value(node.value if isinstance(node, ast.Starred) else node, variables)
            if isinstance(node, ast.Starred) and not isinstance(item, tuple | list):
                raise InputError("`*` is translated only before a tuple or a list")
            found += item if isinstance(node, ast.Starred) else [item]
        return found

    def truth(self, value: Any) -> Tensor:
        if value is None or isinstance(value, str | tuple | list | dict):
            return a.truth_value(bool(value))
        if any(axis != a.UNIT for axis in a.tensor(value).shape):
            raise Mismatch(f"an array of shape {a.described(value.shape)} is neither true nor false")
        test = value if value.dtype == "bool" else arithmetic.compare(self.run, "!=", value, arithmetic.ZERO)
        return replace(test, shape=(), is_array=False)

    def condition(self, node: ast.expr, variables: Variables) -> t.Node:
        """The condition of a branch. One that the values of parameters decide is decided."""
        return self.run.known(self.truth(self.value(node, variables)).entry)

    def short_circuit(self, is_and: bool, operands: Sequence[ast.expr], variables: Variables) -> Any:
        """`a or b` is `a` itself if that is true, and so need not be a truth value."""
        first = self.value(operands[0], variables)
        if len(operands) == 1:
            return first
        test = self.truth(first)
        if test.entry == (FALSE if is_and else TRUE):
            return first
        rest = self.short_circuit(is_and, operands[1:], variables)
        if test.entry in (TRUE, FALSE):
            return rest
        if first.dtype == "bool" and isinstance(rest, Tensor) and rest.dtype == "bool":
            return arithmetic.logic(self.run, "and" if is_and else "or", test, rest)
        then, otherwise = (rest, first) if is_and else (first, rest)
        return self.either(self.run.known(test.entry), lambda: then, lambda: otherwise)

    def relation(self, node: ast.expr, operator: ast.cmpop, left: Any, right: Any) -> Tensor:
        if isinstance(operator, ast.NotIn | ast.IsNot) or (
            isinstance(operator, ast.NotEq) and not (isinstance(left, Tensor) and isinstance(right, Tensor))
        ):
            opposite = {ast.NotIn: ast.In, ast.IsNot: ast.Is, ast.NotEq: ast.Eq}[type(operator)]()
            return arithmetic.logic(self.run, "not", self.relation(node, opposite, left, right))
        if isinstance(operator, ast.Is | ast.Eq) and any(x is None or isinstance(x, str) for x in (left, right)):
            return a.truth_value(left == right)
        if isinstance(operator, ast.Is) and isinstance(right, Tensor) and right.entry in (TRUE, FALSE):
            is_bool = isinstance(left, Tensor) and left.dtype == "bool" and not left.is_array
            return self.relation(node, ast.Eq(), left, right) if is_bool else a.truth_value(False)
        if isinstance(operator, ast.In) and isinstance(right, tuple | list):
            tests = [self.truth(self.relation(node, ast.Eq(), left, item)) for item in right]
            return arithmetic.logic(self.run, "or", a.truth_value(False), *tests)
        if isinstance(operator, ast.Eq) and isinstance(left, tuple) and isinstance(right, tuple):
            tests = [self.truth(self.relation(node, operator, *pair)) for pair in zip(left, right)]
            return arithmetic.logic(self.run, "and", a.truth_value(len(left) == len(right)), *tests)
        if type(operator) not in OPERATORS:
            raise InputError(f"`{ast.unparse(node)[:60]}` is not translated")
        return a.tensor(self.apply(node, OPERATORS[type(operator)], left, right))

    def attribute(self, node: ast.expr, owner: Any, name: str) -> Any:
        if isinstance(owner, Library):
            return self.outer(Library(f"{owner.name}.{name}"), name)
        if isinstance(owner, Class) and owner.is_autograd and name == "apply":
            return Instance(owner, is_built=True)
        if isinstance(owner, Class):
            return self.outer(owner.member(name), f"{owner.name}.{name}")
        if isinstance(owner, Inherited) and isinstance(owner.base, Class) and owner.base.member(name):
            return self.bound(owner.base.member(name), owner.receiver, name)
        if isinstance(owner, Instance):
            owner.seen |= {name} - owner.written
            if name in owner.attributes:
                return owner.attributes[name]
            if name == "training" and owner.of.root and owner.of.member(name) is None:
                return a.truth_value(True)
            return self.bound(owner.of.member(name), owner, name)
        if isinstance(owner, Extremum) and name == "values":
            return owner.values
        if isinstance(owner, Tensor):
            if name in ("dtype", "device"):
                return owner.dtype if name == "dtype" else "cpu"
            if name == "is_cuda":
                return a.truth_value(False)
            if name == "size":
                return operations.apply(self.run, "numpy", name, [owner], {})
            if name in ("shape", "ndim", "T", "data"):
                return self.apply(node, name, owner)
        raise InputError(f"`{ast.unparse(node)[:60]}` is not translated")

    def bound(self, member: object, owner: Instance, name: str) -> Any:
        if not isinstance(member, Function) or member.binding == "staticmethod":
            return self.outer(member, f"self.{name}")
        method = Method(member, owner)
        return self.called(method, [], {}) if member.binding == "property" else method

    def inherited(self, args: Sequence[str], variables: Variables) -> Inherited:
        """The base of the class in which the present method is written."""
        receiver, node = variables.get(next(iter(self.function.arguments), "")), self.function.node
        for one in receiver.of.lineage() if isinstance(receiver, Instance) else ():
            if getattr(one.declared(getattr(node, "name", "")), "node", None) is node:
                if args and args[0] != one.name:  # which would pass over a class
                    break
                return Inherited(one.base(), receiver)  # type: ignore[arg-type]
        raise InputError("this use of `super` is not translated")

    def is_instance(self, value: Any, kinds: Any) -> Tensor:
        kind = type(value).__name__
        if isinstance(value, Tensor):
            kind = (self.run.library or "array") if value.is_array else "list" if value.shape else value.dtype
        names = [getattr(x, "name", "").rpartition(".")[2] for x in (kinds if isinstance(kinds, tuple) else [kinds])]
        if kind == "array" and names in (["Tensor"], ["ndarray"]):
            kind = self.run.library = _TYPES[names[0]]
        if not set(names) <= set(_TYPES) or (kind == "array" and {"Tensor", "ndarray"} & set(names)):
            raise InputError("this check of a type is not translated")
        return a.truth_value(any(kind in _TYPES[name].split() for name in names))

    def subscript(self, node: ast.expr, base: Any, key: Any) -> Any:
        if isinstance(base, dict) and isinstance(key, str) and key in base:
            return base[key]
        if isinstance(base, Extremum):
            base = (base.values,)
            if self.run.integer(key) != 0:
                raise InputError("the place of a maximum is not translated, since ties matter")
        if isinstance(base, tuple | list):
            if isinstance(key, slice):
                return base[slice(*(x and self.run.integer(x) for x in (key.start, key.stop, key.step)))]
            if not a.varies(a.tensor(key).entry) and not t.free_names(key.entry):
                if not -len(base) <= (position := self.run.integer(key)) < len(base):
                    raise Mismatch(f"`{ast.unparse(node)[:60]}` does not exist")
                return base[position]
            base = arithmetic.as_array(self.run, base)
        if isinstance(base, Tensor) and isinstance(base.entry, t.Param) and not base.shape:
            # An argument that is indexed has one entry a class.
            keys = key if isinstance(key, tuple) else (key,)
            if base.entry.name not in self.run.values and all(isinstance(x, Tensor) for x in keys):
                indices = (*base.entry.indices, *(a.slot(place) for place in range(-len(keys), 0)))
                base = Tensor(t.Param(base.entry.name, indices), (a.CLASSES,) * len(keys))
        return self.apply(node, "[]", a.tensor(base), key)

    def call(self, node: ast.Call, variables: Variables) -> Any:
        receiver: Any = None
        if isinstance(node.func, ast.Name) and node.func.id == "super":
            return self.inherited([ast.unparse(x) for x in node.args], variables)
        if isinstance(node.func, ast.Attribute):
            receiver = self.value(node.func.value, variables)
            is_method = _is_built_in(receiver, node.func.attr)
            target = node.func.attr if is_method else self.attribute(node.func, receiver, node.func.attr)
        else:
            target = self.value(node.func, variables)
        match target, node.args:
            case Library(name), [ast.GeneratorExp(_, [_, _, *_]) | ast.ListComp(_, [_, _, *_]) as nested]:
                if name.rpartition(".")[2] in ("sum", "prod", "min", "max") and not node.keywords:
                    return self.nested_total(name.rpartition(".")[2], nested, variables)
        if isinstance(target, Library) and target.name in _ANNOUNCEMENTS:
            return None
        args, keywords = self.items(node.args, variables), dict[str, Any]()
        for keyword in node.keywords:
            given = self.value(keyword.value, variables)
            if keyword.arg is None and not isinstance(given, dict):
                raise InputError("`**` is translated only before a dictionary")
            keywords |= {keyword.arg: given} if keyword.arg else given
        self.at(node)
        if isinstance(receiver, Tensor):
            return self.method(target, [receiver, *args], keywords)
        if isinstance(target, str) and receiver is not None:
            return self.built_in(receiver, target, args, keywords)
        if target == Library("builtins.isinstance") and len(args) == 2:
            return self.is_instance(*args)
        if target == Library("torch.is_tensor") and len(args) == 1:
            return self.is_instance(args[0], Library("torch.Tensor"))
        if isinstance(target, Function | Method | Class | Instance):
            return self.called(target, args, keywords)
        if isinstance(target, Layer) and not keywords:
            return self.library("torch", target.name, args, target.keywords)
        if not isinstance(target, Library):
            raise InputError(f"`{ast.unparse(node.func)[:60]}` is not a function that is translated")
        module, _, name = _RENAMED.get(target.name, target.name).rpartition(".")
        module = re.sub(r"\._.*|(?<=numpy\.core)\..*|(?<=numpy\.lib)\..*|(?<=linalg)\..*", "", module)
        if module not in _MODULES:
            known = "" if module.partition(".")[0] in _MODULES else ": it is not from math, NumPy, SciPy or PyTorch"
            is_users = target.name.partition(".")[0] not in (*LIBRARIES, *sys.stdlib_module_names, "tensorflow")
            raise InputError(f"`{target.name}` is not translated{known}" + (RUN_HELPS if is_users else ""))
        return self.library(_MODULES[module], name, args, keywords)

    def built_in(self, receiver: Any, name: str, args: Sequence[Any], keywords: Variables) -> Any:
        """The methods that an object inherits from PyTorch."""
        match receiver, name, args:
            case (Inherited(), "__init__", []) | (Library(), "__init__", [Instance()]) if not keywords:
                return None
            case Instance(), "register_buffer", [str(word), value]:
                return self.assign(receiver, word, value)
            case Instance(), "save_for_backward", _:
                return self.assign(receiver, "saved_tensors", tuple(args))
            case Instance() | Layer(), "to" | "cuda" | "cpu", _:
                return receiver
        raise InputError(f"this call of `{name}` is not translated{RUN_HELPS if name == '__init__' else ''}")

    def assign(self, owner: Instance, name: str, value: Any) -> None:
        old = self.attribute(ast.Name(name), owner, name) if owner.is_built and name in owner.seen else None
        if (
            isinstance(old, Tensor)
            and isinstance(value, Tensor)
            and (old.entry, old.shape) == (value.entry, value.shape)
        ):
            return  # it was only moved to a device
        if owner.is_built and (owner.is_shared or name in owner.seen):
            raise InputError(f"`{owner.of.name}` changes its own state, so it is no function of one example")
        if self.run.fork:
            raise InputError("this attribute depends on a parameter that has no value; give it one with --set")
        if self.run.indices:
            raise InputError("a loop that assigns an attribute is not translated; build the total in a variable")
        member = owner.of.member(name)
        if isinstance(member, Function) and isinstance(member.node, ast.FunctionDef) and member.node.decorator_list:
            raise InputError(f"what the setter of `{name}` does is not translated")
        owner.attributes[name] = value
        owner.written.add(name)

    def library(self, library: str, name: str, args: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
        if library in ("numpy", "jax", "torch") and any(isinstance(x, Tensor) and a.varies(x.entry) for x in args):
            self.run.library = self.run.library or library
            if (library == "torch") != (self.run.library == "torch"):
                raise InputError("this mixes PyTorch's tensors with another library's arrays")
        return operations.apply(self.run, library, name, args, keywords)

    def method(self, name: str, args: Sequence[Any], keywords: Variables) -> Any:
        if name in ("get_label", "get_weight") and len(args) == 1:  # a booster's data set, which has no weights
            self.run.signs.add("data set")
            return args[0] if name == "get_label" else None
        if name == "fill":
            raise InputError("NumPy's `fill` is not translated; use `np.full`")
        if not self.run.library and (name not in _SHARED_METHODS or {"dim", "keepdim"} & set(keywords)):
            self.run.library = "numpy" if name in _NUMPY_METHODS else "torch"
        if name == "where" and len(args) > 1:
            args = [args[1], args[0], *args[2:]]
        if name.startswith("new") and self.run.library == "torch":  # a new array of the receiver's type
            maker = {"new": "Tensor", "new_tensor": "tensor"}.get(name, name.removeprefix("new_"))
            return operations.apply(self.run, "torch", maker, args[1:], {"dtype": args[0].dtype, **keywords})
        if name == "view" and self.run.library != "torch":
            raise InputError("NumPy's `view` is not translated")
        library = self.run.library or ("numpy" if {"axis", "keepdims"} & set(keywords) else "")
        return operations.apply(self.run, library, name, args, keywords)
