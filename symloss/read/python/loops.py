"""Loops and comprehensions. One over the classes or the examples is followed once, for a symbolic position."""

from __future__ import annotations

import ast
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from symloss.read.core import values as v
from symloss.read.python import arithmetic, labels
from symloss.read.python import tensors as a
from symloss.read.python.expressions import Expressions, Variables
from symloss.read.python.labels import FALSE, TRUE, folded
from symloss.read.python.source import Library
from symloss.read.python.tensors import ROW, Axis, Mismatch, Tensor, slot
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

_ONLY_TOTALS = "a loop is translated only if it builds a total with += or *=; or use a comprehension"


@frozen
class Round:
    """The general round of a loop along `axis`: what the loop's target is at the position `index`."""

    axis: Axis
    index: str
    item: Any


class Loops(Expressions):
    @abstractmethod
    def block(self, block: Sequence[ast.stmt], variables: Variables) -> Any: ...

    @abstractmethod
    def bind(self, target: ast.expr, value: Any, variables: Variables) -> None: ...

    def rounds(self, source: ast.expr, variables: Variables) -> Round | Sequence[Any]:
        """The general round, or all the items of a sequence that is written out."""
        called = ""
        if isinstance(source, ast.Call) and isinstance(source.func, ast.Name) and not source.keywords:
            found = self.value(source.func, variables)
            called = found.name.removeprefix("builtins.") if isinstance(found, Library) else ""
        is_zip = called == "zip" or (called == "enumerate" and len(getattr(source, "args", ())) == 1)
        columns = [
            self.value(x, variables) for x in (source.args if isinstance(source, ast.Call) and is_zip else [source])
        ]
        if all(isinstance(x, tuple | list) for x in columns):
            if called == "enumerate":
                columns.insert(0, list(map(a.number, range(len(columns[0])))))
            return list(zip(*columns)) if is_zip else columns[0]
        arrays = [arithmetic.as_array(self.run, x) if isinstance(x, tuple | list) else a.tensor(x) for x in columns]
        axes = {x.shape[0] if x.shape else None for x in arrays}
        if None in axes or len({axis.kind for axis in axes if axis}) > 1:
            raise Mismatch("a loop needs arrays of the same length")
        axis = arrays[0].shape[0]
        if len(axes) > 1 or axis.kind not in ("batch", "classes") or (called == "enumerate" and axis.only is not None):
            raise InputError("this loop is not translated")
        index = ROW.name if axis.kind == "batch" else t.unused_name({*self.run.indices}, "ijlrs")
        if index in self.run.indices:
            raise Mismatch("these loops pair each example with all the others")
        items = [a.view(x, a.rearranged(x, x.axes()[1:], {-len(x.shape): t.Var(index)})) for x in arrays]
        if called == "enumerate":
            position = ROW if axis.kind == "batch" else labels.label(t.Var(index))
            items.insert(0, Tensor(position, dtype="int", is_array=False))
        return Round(axis, index, tuple(items) if is_zip else items[0])

    def collected(self, one: Round, item: Tensor, tests: Sequence[t.Node]) -> Tensor:
        """The items of all rounds that meet the tests, as an array with a new first axis."""
        if any(x.only is not None and one.index in t.free_names(x.only) for x in item.shape):
            raise InputError("rows of different lengths are not translated")
        entry = item.entry
        if one.axis.kind == "batch" and (item.pooled or item.has("batch", "flat")):
            entry = self.run.coupled(entry, "each round of this loop uses the whole batch")
        if one.axis.kind == "classes":
            entry = t.substitute(entry, {one.index: slot(-len(item.shape) - 1)})
            tests = [t.substitute(test, {one.index: v.SLOT}) for test in tests]
        only = v.conjunction([x for x in (one.axis.only, *tests) if x is not None and x != TRUE])
        return replace(item, entry=entry, shape=(Axis(one.axis.kind, only), *item.shape), is_array=False)

    def inside(self, one: Round, target: ast.expr, variables: Variables) -> tuple[int, int]:
        """Enter the general round. `leave` takes what this returns."""
        self.run.indices.append(one.index)
        self.bind(target, one.item, variables)
        return len(self.run.writes), Tensor(v.ZERO).serial

    def leave(self, start: tuple[int, int]) -> None:
        self.run.indices.pop()
        if any(x.serial < start[1] for x, _ in self.run.writes[start[0] :]):
            raise InputError("a loop that changes an array in place is not translated; use a comprehension")

    def comprehension(self, body: ast.expr, loops: Sequence[ast.comprehension], variables: Variables) -> Any:
        if len(loops) > 1:
            raise InputError("a comprehension with two loops is translated only in sum, prod, min or max")
        return self.listed(loops[0], variables, lambda local: self.value(body, local))

    def listed(self, loop: ast.comprehension, variables: Variables, body: Any) -> Any:
        local, rounds = dict(variables), self.rounds(loop.iter, variables)
        if isinstance(rounds, Round):
            start = self.inside(rounds, loop.target, local)
            tests = [self.condition(test, local) for test in loop.ifs]
            item = a.tensor(body(local))
            self.leave(start)
            return self.collected(rounds, item, tests)
        found = []
        for item in rounds:
            self.bind(loop.target, item, local)
            tests = [self.condition(test, local) for test in loop.ifs]
            if set(tests) - {TRUE, FALSE}:
                raise InputError("this filter on a fixed range is not translated; run over range(len(p))")
            if FALSE not in tests:
                found.append(body(local))
        return found

    def nested_total(self, name: str, node: ast.GeneratorExp | ast.ListComp, variables: Variables) -> Any:
        def total(loops: Sequence[ast.comprehension], local: Variables) -> Any:
            if not loops:
                return self.value(node.elt, local)
            items = self.listed(loops[0], local, lambda inner: total(loops[1:], inner))
            if isinstance(items, Tensor) and len(items.shape) > 1:
                raise InputError("a total of arrays over two loops is not translated")
            found = self.library("math" if name == "prod" else "builtins", name, [items], {})
            match found.entry:  # one total over both indices, since the inner range may be empty
                case t.Over(operator, t.Over(inner, body, more, test), indices, first) if len(loops) > 1:
                    if operator == inner == name and not set(more) & set(indices):
                        both = v.conjunction([x for x in (first, test) if x is not None])
                        found.entry = t.Over(name, body, (*indices, *more), both)
            return found

        return total(node.generators, variables)

    def loop(self, loop: ast.For, variables: Variables) -> None:
        inner = [x for statement in loop.body for x in ast.walk(statement)]
        if any(isinstance(x, ast.Return | ast.Break | ast.With) for x in inner):
            raise InputError(_ONLY_TOTALS)
        stored = {x.id for x in inner if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)}
        targets = {x.id for x in ast.walk(loop.target) if isinstance(x, ast.Name)}
        carried = sorted(name for name in stored - targets if isinstance(variables.get(name), Tensor))
        finish = ast.Return(ast.Tuple([ast.Name(name) for name in carried]))
        lost = InputError("a value that is kept from a round of a loop is not translated, unless it is a total")
        rounds = self.rounds(loop.iter, variables)
        variables |= dict.fromkeys(stored - set(carried), lost)
        if isinstance(rounds, Round):
            variables |= self.totals(loop, rounds, carried, finish, variables)
        else:
            for item in rounds:
                local = dict(variables)
                self.bind(loop.target, item, local)
                variables |= zip(carried, self.round([*loop.body, finish], local))
        variables |= dict.fromkeys(targets, lost)

    def round(self, body: Sequence[ast.stmt], variables: Variables) -> tuple[Any, ...]:
        found = self.block(body, variables)
        if not isinstance(found, tuple):
            raise Mismatch("the loop raises an error")
        return found

    def totals(self, loop: ast.For, one: Round, names: list[str], finish: ast.stmt, variables: Variables) -> Variables:
        """Each carried variable starts the round as a symbol, and must end it as that symbol plus or times a term."""
        local = dict(variables)
        symbols = {name: t.Var(f"#carried{len(self.run.indices)}{name}") for name in names}
        start = self.inside(one, loop.target, local)
        for name, symbol in symbols.items():
            local[name] = replace(variables[name], entry=symbol, pooled=False, degree=0)
        results = self.round([*loop.body, finish], local)
        self.leave(start)
        self.at(loop)
        found: Variables = {}
        for name, result in zip(names, results):
            old, found[name] = variables[name], InputError(_ONLY_TOTALS)
            for operator, sign in (("sum", "+"), ("prod", "*")):
                term = _increment(a.tensor(result).entry, symbols[name], operator)
                if term is not None and not t.free_names(term) & {x.name for x in symbols.values()}:
                    term, tests = _without_skips(term, v.ZERO if operator == "sum" else v.ONE)
                    terms = self.collected(one, replace(result, entry=term), tests)
                    total = arithmetic.reduction(self.run, operator, terms, arithmetic.ZERO)
                    found[name] = self.apply(loop, sign, old, replace(total, is_array=result.is_array))
                    break
            if old.is_array and (old.shape or self.run.library != "numpy"):
                for other in old.views or [old]:  # the loop may have changed it in place
                    a.make_stale(self.run, other)
        return found


def _increment(node: t.Node, symbol: t.Node, operator: str) -> t.Node | None:
    """What has been added to the symbol, or multiplied into it."""
    match node:
        case _ if node == symbol:
            return v.ZERO if operator == "sum" else v.ONE
        case t.If(test, then, otherwise):
            yes, no = (_increment(side, symbol, operator) for side in (then, otherwise))
            return yes and no and t.If(test, yes, no)
        case t.Div(above, below) if operator == "prod":
            found = _increment(above, symbol, operator)
            return found and t.Div(found, below)
        case t.Add(items) | t.Mul(items) if isinstance(node, t.Add) == (operator == "sum"):
            for k, item in enumerate(items):
                if (found := _increment(item, symbol, operator)) is not None:
                    return folded(type(node)((*items[:k], found, *items[k + 1 :])), None)
    return None


def _without_skips(term: t.Node, neutral: t.Node) -> tuple[t.Node, list[t.Node]]:
    """The term of the rounds that are not skipped, and the condition on them."""
    if not isinstance(term, t.If) or neutral not in (term.then, term.otherwise):
        return term, []
    if term.otherwise == neutral:
        return term.then, [term.condition]
    return term.otherwise, [folded(t.Logic("not", (term.condition,)), None)]
