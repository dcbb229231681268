"""The check that every tree passes, however it was read: known names, indices in range, numbers and conditions
each in their place. Bound indices that clash with another name are renamed.
"""

from __future__ import annotations

from collections.abc import Mapping

from symloss.read.core import limits
from symloss.read.core.dimension import over_scores, score_index
from symloss.read.core.scope import Scope
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.plain import to_text

_RESERVED = frozenset({"n", "y", "p", "q", "v", "eta"}) | t.CONSTANTS
Bound = Mapping[str, t.Var]


def is_condition(node: t.Node) -> bool:
    return isinstance(node, t.Compare | t.Logic) or node in (t.Const("true"), t.Const("false"))


def conform(node: t.Node, scope: Scope) -> t.Node:
    limits.check_shape(node)
    node = over_scores(node, scope.dimension, scope.classes)
    checked = _Checker(node, scope).visit(node, {}, scope.condition)
    limits.check_growth(checked)
    return checked


class _Checker:
    def __init__(self, root: t.Node, scope: Scope) -> None:
        self.scope = scope
        self.taken = {x.name for x in t.walk(root) if isinstance(x, t.Var)} | set(scope.parameters)
        self.taken |= {name for x in t.walk(root) if isinstance(x, t.Over) for name in x.indices} | set(scope.scalars)
        self.dummies: set[str] = set()
        self.free: set[str] = set()
        if scope.free_indices:
            indexed = (x for x in t.walk(root) if isinstance(x, t.Var | t.Param))
            self.free = {index.name for x in indexed for index in x.indices if isinstance(index, t.Var)}
            self.free = (self.free & t.free_names(root)) - _RESERVED

    def visit(self, x: t.Node, bound: Bound, condition: bool = False) -> t.Node:
        if is_condition(x) and not condition:
            raise InputError(f"`{self.show(x)}` is a condition where a number is needed; ind(...) makes it 0 or 1")
        if condition and not is_condition(x):
            raise InputError(f"`{self.show(x)}` is a number where a condition, such as a > 0, is needed")
        match x:
            case t.Var(name, ()) if name in bound:
                return bound[name]
            case t.Var(name, ()):
                if name not in self.scope.scalars and name not in self.free:
                    raise InputError(self.scope.unknown(name))
                return x
            case t.Var(name, indices):
                if name not in self.scope.vectors:
                    raise InputError(self.scope.unknown(name))
                if len(indices) > 1:
                    raise InputError(f"`{name}` takes one index, not {len(indices)}")
                if name == "v" and (place := score_index(indices[0], self.scope.dimension, self.scope.classes)):
                    return t.Var(name, (place,))
                return t.Var(name, (self.index(indices[0], bound),))
            case t.Param(name, indices):
                if name not in self.scope.parameters:
                    raise InputError(self.scope.unknown(name))
                return t.Param(name, tuple(self.index(index, bound) for index in indices))
            case t.Unknown(name) if name not in self.scope.functions:
                raise InputError(f"the function `{name}` is not declared under [functions]")
            case t.Logic():
                return t.map_children(x, lambda child: self.visit(child, bound, True))
            case t.Call("ind", (test,)):
                return t.Call("ind", (self.visit(test, bound, True),))
            case t.If(test, then, otherwise):
                return t.If(self.visit(test, bound, True), self.visit(then, bound), self.visit(otherwise, bound))
            case t.Compare(("==" | "!=",), (t.Var("y", ()), other)) if (
                "y" not in bound and limits.rational(other) is not None
            ):
                self.index(other, bound)
            case t.Over():
                return self.over(x, bound)
            case t.Integral(body, variable, low, high):
                name = self.fresh(variable, bound, "tus")
                self.dummies.add(name)
                body = self.visit(body, {**bound, variable: t.Var(name)})
                self.dummies.discard(name)
                return t.Integral(body, name, self.visit(low, bound), self.visit(high, bound))
        return t.map_children(x, lambda child: self.visit(child, bound))

    def over(self, x: t.Over, bound: Bound) -> t.Node:
        if len(set(x.indices)) < len(x.indices):
            raise InputError(f"an index is repeated in `{self.show(x)}`")
        inner = dict(bound)
        for name in x.indices:
            inner[name] = t.Var(self.fresh(name, inner, "ijklrs"))
        if len(inner) > limits.NESTED_INDICES:
            raise InputError(f"more than {limits.NESTED_INDICES} sums over the classes are nested")
        shadowed = {t.Param(name) for name in x.indices}
        if any(index in shadowed for node in t.walk(x) if isinstance(node, t.Var | t.Param) for index in node.indices):
            raise InputError(f"in `{self.show(x)}` an index has the name of a parameter; use another letter")
        test = x.condition and self.visit(x.condition, inner, True)
        return t.Over(x.operator, self.visit(x.body, inner), tuple(inner[name].name for name in x.indices), test)

    def fresh(self, name: str, bound: Bound, choices: str) -> str:
        scope = self.scope
        clash = name in _RESERVED or name in scope.scalars or name in scope.parameters or name in bound
        if clash or not (name.isascii() and name.isalnum()) or name in self.free:
            name = t.unused_name(self.taken, choices)
            self.taken.add(name)
        return name

    def index(self, x: t.Node, bound: Bound) -> t.Node:
        value, classes = limits.rational(x), self.scope.classes
        if value is not None:
            if value.denominator != 1 or value < 1:
                raise InputError(f"there is no class {value}: the classes are numbered from 1")
            if classes is not None and value > classes:
                raise InputError(f"there is no class {value}: the loss has {classes} classes")
            return t.Num(value)
        checked = self.visit(x, bound)
        allowed = {*self.scope.indices, *self.free, "n", *(name.name for name in bound.values())} - self.dummies
        if not (isinstance(checked, t.Var) and not checked.indices and checked.name in allowed):
            raise InputError(f"`{self.show(x)}` cannot be an index: write a class number, n, y or a summation index")
        return checked

    def show(self, x: t.Node) -> str:
        text = to_text(x)
        return text if len(text) <= 70 else text[:67] + "..."
