"""Python's statements: assignments are substituted, branches become cases, and calls are followed."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from symloss.read.core import values as v
from symloss.read.python import indexing, operations
from symloss.read.python import tensors as a
from symloss.read.python.arithmetic import Extremum
from symloss.read.python.expressions import OPERATORS, Instance, Method, Variables, as_state
from symloss.read.python.labels import FALSE, TRUE
from symloss.read.python.loops import Loops
from symloss.read.python.source import Class, Function, Library
from symloss.read.python.tensors import Mismatch, Tensor
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

_HOOKS = ("__new__", "__setattr__", "__getattribute__", "__init_subclass__")


@frozen
class Failure:
    """What a branch gives that raises an error or returns nothing."""

    cause: str
    is_raised: bool


class _EndOfNoGrad(ast.Pass):
    pass


class Statements(Loops):
    def called(self, target: Function | Method | Class | Instance, args: Sequence[Any], keywords: Variables) -> Any:
        if isinstance(target, Class):
            for hook in _HOOKS:
                if isinstance(target.member(hook), Function):
                    raise InputError(f"what `{target.name}.{hook}` does is not translated")
            instance = Instance(target)
            if target.constructor:
                self.called(Method(target.constructor, instance), args, keywords)
            elif args or keywords:
                raise InputError(f"`{target.name}` takes no arguments")
            as_state(instance.attributes)
            instance.is_built, instance.seen, instance.written = True, set(), set()
            return instance
        if isinstance(target, Instance) and target.of.is_autograd:
            result = a.tensor(self.called(Method(target.of.forward, target), args, keywords))
            result = replace(result, entry=a.with_gradient(result.entry))  # `backward` gives the gradient
            self.run.applied.append((target, args, replace(result)))
            return result
        if isinstance(target, Instance):
            forward = target.of.forward
            target = forward if forward.binding == "staticmethod" else Method(forward, target)
        if isinstance(target, Method):
            args = [target.receiver, *args]
            target = target.function
        callee = Statements(target, self.run)
        variables = callee.arguments(args, keywords)
        no_grad, node = self.run.no_grad, target.node
        found = (
            callee.value(node.body, variables) if isinstance(node, ast.Lambda) else callee.block(node.body, variables)
        )
        self.run.no_grad = no_grad
        if isinstance(found, Failure) and found.is_raised:
            raise Mismatch("the function raises an error")
        return None if isinstance(found, Failure) else found

    def arguments(self, args: Sequence[Any], keywords: Variables) -> Variables:
        names, given = self.function.arguments, self.function.node.args
        count = min(len(args), len(names) - len(given.kwonlyargs))
        others = {name: x for name, x in keywords.items() if name not in names[count:]}
        if (args[count:] and not given.vararg) or (others and not given.kwarg) or set(others) & set(names):
            raise InputError("the arguments of this call do not match the function")
        variables = dict(zip(names, args[:count]))
        for name in names[count:]:
            variables[name] = keywords[name] if name in keywords else self.outer(self.function.defaults.get(name), name)
        if given.vararg:
            variables[given.vararg.arg] = tuple(args[count:])
        if given.kwarg:
            variables[given.kwarg.arg] = others
        return variables

    def block(self, block: Sequence[ast.stmt], variables: Variables) -> Any:
        """The value that the statements return."""
        for position, statement in enumerate(block):
            rest = block[position + 1 :]
            self.at(statement)
            match statement:
                case ast.Return(ast.expr() as result):
                    return self.value(result, variables)
                case ast.Return():
                    break
                case ast.Raise():
                    return Failure(f"{self.run.place}: the function raises an error", True)
                case ast.Continue():
                    return self.block(block[-1:], variables)  # a loop's body ends by returning its variables
                case ast.Assert(test):
                    self.guard(test, TRUE, variables)
                case ast.If(test, [ast.Raise()], []):
                    self.guard(test, FALSE, variables)
                case ast.If(test, then, otherwise):
                    return self.branch(self.condition(test, variables), [*then, *rest], [*otherwise, *rest], variables)
                case ast.With([ast.withitem(ast.Call(manager, [], []), None)], body):
                    if self.value(manager, variables) != Library("torch.no_grad") or self.run.no_grad:
                        raise InputError("`with` is translated only for one `torch.no_grad()`")
                    self.run.no_grad = True
                    return self.block([*body, _EndOfNoGrad(), *rest], variables)
                case _EndOfNoGrad():
                    self.run.no_grad = False
                case ast.For(orelse=[]):
                    self.loop(statement, variables)
                case ast.Pass() | ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
                    pass
                case ast.Delete(targets) if all(isinstance(x, ast.Name) for x in targets):
                    pass
                case ast.Expr(ast.Call() as call):
                    self.value(call, variables)
                case ast.Assign([ast.Name(name)], ast.GeneratorExp()) if not _is_used_at_once(name, rest):
                    raise InputError("a generator runs only once, and only when it is used; make it a list")
                case ast.Assign(targets, value):
                    found = self.value(value, variables)
                    for target in targets:
                        self.bind(target, found, variables)
                case ast.AnnAssign(target, _, ast.expr() as value):
                    self.bind(target, self.value(value, variables), variables)
                case ast.AugAssign(_, operator) if type(operator) in OPERATORS:
                    self.update(statement, variables)
                case _:
                    raise InputError(f"`{ast.unparse(statement).splitlines()[0][:60]}` is not translated")
        return Failure(f"{self.run.place}: the function can end without returning a value", False)

    def guard(self, test: ast.expr, wanted: t.Node, variables: Variables) -> None:
        """A check of the input changes no value. It may rule out a shape, or say how many classes there are."""
        found, classes, writes = None, self.run.classes, len(self.run.writes)
        with suppress(InputError):
            found = self.truth(self.value(test, variables)).entry
        self.run.classes = classes
        if len(self.run.writes) > writes:
            raise InputError("this check changes an array")
        if found in (TRUE, FALSE) and found != wanted:
            raise Mismatch(f"the check `{ast.unparse(test)[:60]}` fails")
        match found:
            case t.Compare((relation,), (v.N, t.Num() | t.Param() as count) | (t.Num() | t.Param() as count, v.N)):
                if relation == ("==" if wanted == TRUE else "!="):
                    self.run.class_axis(self.run.integer(Tensor(count)))

    def branch(self, test: t.Node, then: list[ast.stmt], otherwise: list[ast.stmt], variables: Variables) -> Any:
        return self.either(
            test, lambda: self.block(then, dict(variables)), lambda: self.block(otherwise, dict(variables))
        )

    def either(self, test: t.Node, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
        if test in (TRUE, FALSE):
            return then() if test == TRUE else otherwise()
        run, results, states = self.run, [], []
        fork, no_grad, start, classes = run.fork, run.no_grad, len(run.writes), run.classes
        run.fork = first_new = Tensor(v.ZERO).serial
        for follow in (then, otherwise):
            results.append(follow())
            # Undo the branch's writes to older arrays, and keep what it wrote.
            older = [(x, before) for x, before in run.writes[start:] if x.serial < first_new]
            states.append({x: x.entry for x, _ in older})
            results[-1] = _snapshot(results[-1])
            for x, before in reversed(older):
                x.entry = before
            del run.writes[start:]
            run.no_grad = no_grad
        run.fork = fork
        if run.classes != classes:
            raise InputError("one branch needs a fixed number of classes; give --classes")
        for x in states[0] | states[1]:
            run.writes.append((x, x.entry))
            sides = (replace(x, entry=state.get(x, x.entry)) for state in states)
            x.entry = indexing.where(run, Tensor(test, dtype="bool"), *sides).entry
        return self.merged(test, *results)

    def merged(self, test: t.Node, then: Any, otherwise: Any) -> Any:
        if isinstance(then, Failure) or isinstance(otherwise, Failure):
            failure, other = (then, otherwise) if isinstance(then, Failure) else (otherwise, then)
            if isinstance(other, Failure):
                return other if failure.is_raised else failure
            if failure.is_raised and t.free_names(test) - {"y"} and "y" not in t.free_names(test) - a.PREDICTIONS:
                return other  # a check of the input
            if not isinstance(other, Tensor):
                raise InputError("a branch that fails or returns nothing is not translated here")
            missing = replace(other, entry=a.Flaw(v.ZERO, a.FAILS, failure.cause))
            then, otherwise = (missing, other) if failure is then else (other, missing)
        if isinstance(then, tuple | list) and type(then) is type(otherwise) and len(then) == len(otherwise):
            return type(then)(self.merged(test, *pair) for pair in zip(then, otherwise))
        if not isinstance(then, Tensor) or not isinstance(otherwise, Tensor):
            if then == otherwise:
                return then
            raise InputError("each branch must give a number or an array")
        if then.shape != otherwise.shape:
            raise InputError("the branches give arrays of different shapes")
        dtype = a.widest([then, otherwise])
        build = (lambda x: x) if dtype == "bool" else a.numeric

        def choose(yes: t.Node, no: t.Node) -> t.Node:
            choice = yes if yes == no else t.If(test, a.numeric(build(yes)), a.numeric(build(no)))
            return a.condition(choice) if dtype == "bool" else choice

        found = a.entrywise(
            self.run, choose, [then, otherwise], dtype, "sum" if then.is_array or not then.shape else ""
        )
        for side in (then, otherwise):  # the result may be either array itself
            for other in list(side.views):
                if other not in found.views:
                    found.views = [*(found.views or [found]), other]
        for other in found.views:
            other.views = found.views
        return found

    def bind(self, target: ast.expr, value: Any, variables: Variables) -> None:
        match target:
            case ast.Name(name):
                variables[name] = value
            case ast.Tuple(targets) | ast.List(targets):
                if isinstance(value, Extremum):
                    value = (value.values, InputError("the place of a maximum is not translated, since ties matter"))
                if isinstance(value, Tensor) and value.shape[:1] == (a.CLASSES,):
                    self.run.class_axis(len(targets))
                    value = [self.apply(target, "[]", value, a.number(k)) for k in range(len(targets))]
                if not isinstance(value, tuple | list) or len(value) != len(targets):
                    raise Mismatch(f"this is not a sequence of {len(targets)} values")
                for one, item in zip(targets, value):
                    self.bind(one, item, variables)
            case ast.Attribute(base, name) if isinstance(owner := self.value(base, variables), Instance):
                self.assign(owner, name, value)
            case ast.Subscript(base, key):
                array, place = a.tensor(self.value(base, variables)), self.value(key, variables)
                self.at(target)
                self.write(array, indexing.with_entries(self.run, array, place, a.tensor(value)))
            case _:
                raise InputError(f"an assignment to `{ast.unparse(target)[:60]}` is not translated")

    def write(self, array: Tensor, new: Tensor) -> None:
        a.overwrite(self.run, array, operations.without_gradient(self.run, new))

    def update(self, statement: ast.AugAssign, variables: Variables) -> None:
        """`x += 1` changes an array in place, but makes a new number."""
        target, library = statement.target, self.run.library
        old = a.tensor(self.value(target, variables))
        new = self.apply(statement, OPERATORS[type(statement.op)], old, self.value(statement.value, variables))
        is_number = not old.is_array or library == "jax" or (not old.shape and library != "torch")
        if isinstance(target, ast.Subscript) or is_number:
            if old.is_array and not library and not isinstance(target, ast.Subscript):
                a.make_stale(self.run, old)  # NumPy would leave it alone, and PyTorch would change it
            self.bind(target, new, variables)
        else:
            self.write(old, new)


def _snapshot(value: Any) -> Any:
    """The value as it is now, before a branch's writes are undone."""
    if isinstance(value, tuple | list):
        return type(value)(map(_snapshot, value))
    return a.view(value, replace(value)) if isinstance(value, Tensor) else value


def _is_used_at_once(name: str, rest: Sequence[ast.stmt]) -> bool:
    """Whether the next statement is a plain one that has the only use of the name."""
    uses = [x for statement in rest for x in ast.walk(statement) if isinstance(x, ast.Name) and x.id == name]
    return len(uses) == 1 and not isinstance(rest[0], ast.For) and uses[0] in ast.walk(rest[0])
