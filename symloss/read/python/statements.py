"""Python statements to one formula: assignments are substituted, branches become cases, and loops become sums."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Any

from symloss.read import values as v
from symloss.read.python.calls import Calls
from symloss.read.python.expressions import OPERATORS, TRUTHS, Extremum, Variables
from symloss.read.python.source import Function
from symloss.read.values import SLOT, Vector
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError


class Statements(Calls):
    def inline(self, function: Function, args: Sequence[Any], keywords: Variables) -> Any:
        callee, names = Statements(function, self.shared), function.arguments
        if len(args) > len(names) or set(keywords) - set(names[len(args) :]):
            raise InputError("the arguments of this call do not match the function")
        variables = dict(zip(names, args)) | keywords
        for name in names:
            if name not in variables:
                variables[name] = callee.outer(function.defaults.get(name), name)
        variables["the caller's"] = tuple(variables.values())
        return callee.body(variables)

    def body(self, variables: Variables) -> Any:
        node = self.function.node
        with self.line(node):
            if isinstance(node, ast.Lambda):
                return self.anything(node.body, variables)
            return self.run(node.body, variables)

    def run(self, block: Sequence[ast.stmt], variables: Variables) -> Any:
        """The value that the statements return."""
        for position, statement in enumerate(block):
            with self.line(statement):
                match statement:
                    case ast.Return(value=ast.expr() as result):
                        return self.anything(result, variables)
                    case ast.Continue():
                        return self.run(block[-1:], variables)
                    case ast.If(body=[ast.Raise()], orelse=[]) | ast.Assert() | ast.Pass() | ast.Expr(ast.Constant()):
                        pass
                    case ast.If(test, then, otherwise):
                        rest, condition = block[position + 1 :], self.scalar(test, variables)
                        if condition in TRUTHS:
                            return self.run([*(then if TRUTHS[condition] else otherwise), *rest], variables)
                        branches = [self.run([*branch, *rest], dict(variables)) for branch in (then, otherwise)]
                        if not all(isinstance(branch, t.Node | Vector) for branch in branches):
                            raise InputError("each branch must return one number or one vector")
                        return v.choose(condition, *branches)
                    case ast.For(orelse=[]):
                        self.loop(statement, variables)
                    case _:
                        self.assign(statement, variables)
        raise InputError("the function can end without returning a value")

    def assign(self, statement: ast.stmt, variables: Variables) -> None:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                found = self.anything(value, variables)
                variables[name] = v.bounded(found) if isinstance(found, t.Node | Vector) else found
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(values) and all(
                isinstance(target, ast.Name) for target in targets
            ):
                variables |= dict(zip(map(ast.unparse, targets), [self.value(value, variables) for value in values]))
            case ast.Assign([ast.Tuple([ast.Name(first), ast.Name(second)])], ast.Call() | ast.Attribute() as value):
                found = self.anything(value, variables)
                pair = (found.value, ast.Pass()) if isinstance(found, Extremum) else found
                if not isinstance(pair, tuple) or len(pair) != 2:
                    raise InputError(f"`{ast.unparse(value)[:60]}` is not a pair")
                variables |= dict(zip((first, second), pair))
            case ast.AugAssign(target, operator, value) if isinstance(operator, ast.Add) or type(operator) in OPERATORS:
                old = self.value(target, variables)
                new = self.combine(operator, old, self.value(value, variables))
                if isinstance(target, ast.Subscript):
                    self.set_entry(target, v.scalar(new), variables)
                elif isinstance(old, Vector):
                    self.mutate(old, new, variables)
                else:
                    variables[ast.unparse(target)] = new
            case ast.Assign([ast.Subscript() as target], value):
                self.set_entry(target, self.scalar(value, variables), variables)
            case _:
                raise InputError(f"`{ast.unparse(statement).splitlines()[0][:60]}` is not translated")

    def set_entry(self, target: ast.Subscript, value: t.Node, variables: Variables) -> None:
        old = v.whole(self.value(target.value, variables))
        test = t.Compare(("==",), (SLOT, self.position(target.slice, variables)))
        entry = t.Call("ind", (test,)) if (value, old.entry) == (v.ONE, v.ZERO) else t.If(test, value, old.entry)
        self.mutate(old, Vector(entry), variables)

    def mutate(self, old: Vector, new: v.Value, variables: Variables) -> None:
        """Change an array in place, under every name that it has."""
        sliced = any(isinstance(x, Vector) and x.only is not None for x in variables.values())
        if sliced or self.shared.indices or old in variables.get("the caller's", ()):
            raise InputError("this change of an array in place is not translated; assign a new one")
        variables |= {name: new for name, value in variables.items() if value is old}

    def loop(self, loop: ast.For, variables: Variables) -> None:
        """A loop over the classes that adds to, or multiplies, running totals."""
        inside = [x for statement in loop.body for x in ast.walk(statement)]
        updates = [x for x in inside if isinstance(x, ast.AugAssign) and ast.unparse(x.target) in variables]
        totals = {ast.unparse(x.target): "prod" if isinstance(x.op, ast.Mult | ast.Div) else "sum" for x in updates}
        stored = [
            x.id for x in [*inside, *ast.walk(loop.target)] if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)
        ]
        allowed = {"sum": (ast.Add, ast.Sub), "prod": (ast.Mult, ast.Div)}
        if (
            any(isinstance(x, ast.Return | ast.Break) for x in inside)
            or any(not isinstance(x.op, allowed[totals[ast.unparse(x.target)]]) for x in updates)
            or sum(isinstance(x, ast.Name) and x.id in totals for x in inside) != len(updates)
            or not totals
        ):
            raise InputError("a loop is translated only if it builds a total with += or *=; or use a comprehension")
        local = {name: value for name, value in variables.items() if name not in stored}
        local |= {name: ast.Pass() for name in stored}  # no value is carried from one round to the next
        source = loop.iter
        if any(isinstance(x, ast.Name) and x.id in stored for x in ast.walk(source)):
            raise InputError("the loop changes what it runs over")
        index, conditions = self.bind(loop.target, source, local)
        results = {}
        for name, operator in totals.items():
            neutral = {total: v.ZERO if kind == "sum" else v.ONE for total, kind in totals.items()}
            finish = ast.copy_location(ast.Return(ast.copy_location(ast.Name(name), loop)), loop)
            term, tests = v.scalar(self.run([*loop.body, finish], local | neutral)), list(conditions)
            if isinstance(term, t.If) and neutral[name] in (term.then, term.otherwise):
                skips = term.then == neutral[name]
                tests.append(t.Logic("not", (term.condition,)) if skips else term.condition)
                term = term.otherwise if skips else term.then
            over = t.Over(operator, term, (index,), v.conjunction(tests))
            results[name] = self.combine(
                ast.Add() if operator == "sum" else ast.Mult(), v.scalar(variables[name]), over
            )
        self.shared.indices.pop()
        variables |= {name: ast.Pass() for name in stored} | results

    def combine(self, operator: ast.operator, left: v.Value, right: v.Value) -> v.Value:
        if left == v.ZERO and isinstance(operator, ast.Add | ast.Sub):
            return v.add(right) if isinstance(operator, ast.Add) else v.negate(right)
        return super().combine(operator, left, right)
