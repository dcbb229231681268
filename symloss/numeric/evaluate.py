"""Formula trees compiled to closures, in floats or in mpmath.

    risk = compile_formula(tree, FLOATS)            # or precise(50)
    risk({"n": 3, "y": 1, "p": [0.5, 0.25, 0.25], parameter_key("gamma"): 2.0})

Where the formula has no real value the call raises `NoValue`. A difference at the level of rounding counts as zero
wherever its sign matters, so `1/3 + 1/3 + 1/3 == 1` holds and an exact tie stays one.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from fractions import Fraction
from itertools import accumulate, count, pairwise, product
from typing import Any

from symloss.numeric.arithmetic import FLOATS, Arithmetic, NoValue, Number, OutOfReach
from symloss.numeric.arithmetic import precise as precise
from symloss.numeric.calculus import MANY_CLASSES, runs
from symloss.syntax import tree as t

Scope = dict[str, Any]
"""Values by name. `n` and class indices are `int`s; a vector is a sequence, and so is an indexed parameter (row by
row). An unspecified function is a callable `(order, x)` under its `parameter_key`."""
Compiled = Callable[[Scope], Any]

_ACCEPTED_SIGNS = {"==": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}
_SIGN_MATTERS = {"log", "sqrt", "sign", "pos", "acosh"}


def parameter_key(name: str) -> str:
    """Where a scope keeps a parameter, apart from any variable of the same name."""
    return "$" + name


def scope_of(variables: Mapping[str, Any], parameters: Mapping[str, Any], arithmetic: Arithmetic) -> Scope:
    """A scope from exact numbers: integers, fractions and sequences of them."""

    def convert(value: Any) -> Any:
        if isinstance(value, tuple | list):
            return [convert(entry) for entry in value]
        if isinstance(value, Fraction) and value.denominator == 1:
            return int(value)
        return value if isinstance(value, int) or callable(value) else arithmetic.number(value)

    named = {**variables, **{parameter_key(name): value for name, value in parameters.items()}}
    return {name: convert(value) for name, value in named.items() if value is not None}


def evaluate(
    node: t.Node,
    variables: Mapping[str, Any] | None = None,
    parameters: Mapping[str, Any] | None = None,
    arithmetic: Arithmetic = FLOATS,
) -> Any:
    """The value of a formula, or the truth of a condition, at one point."""
    return compile_formula(node, arithmetic)(scope_of(variables or {}, parameters or {}, arithmetic))


def count_at(count: t.Node | None, n: int) -> int:
    """The number of scores or of decisions for n classes."""
    return n if count is None else int(evaluate(count, {"n": n}))


def compile_formula(node: t.Node, arithmetic: Arithmetic = FLOATS) -> Compiled:
    """A function from a scope to the formula's value, which may be infinite only if the formula says `oo`."""
    return _guarded(_Compiler(arithmetic).build(node, False), t.Const("oo") in t.walk(node))


def compile_vector(formula: t.Formula, arithmetic: Arithmetic = FLOATS) -> Compiled:
    """A function from a scope to the list of values for y = 1, ..., n, of one formula or of one for each class."""
    if not isinstance(formula, tuple):
        return compile_formula(t.Over("list", formula, ("y",)), arithmetic)
    parts = [compile_formula(entry, arithmetic) for entry in formula]
    return lambda scope: [part({**scope, "y": y}) for y, part in enumerate(parts, 1)]


def compile_failures(condition: t.Node, known: Collection[str], arithmetic: Arithmetic = FLOATS) -> Compiled:
    """A function that counts where a condition fails, as each variable outside `known` runs over the classes."""
    failure = t.Call("ind", (t.Logic("not", (condition,)),))
    indices = tuple(sorted(t.free_names(condition) - set(known)))
    return compile_formula(t.Over("sum", failure, indices) if indices else failure, arithmetic)


def _guarded(run: Compiled, unbounded: bool) -> Compiled:
    def value(scope: Scope) -> Any:
        try:
            result = run(scope)
        except OverflowError:
            raise OutOfReach("an overflow") from None
        except (ZeroDivisionError, ValueError) as error:
            raise NoValue(str(error) or "a division by zero") from None
        for entry in result if type(result) is list else (result,):
            if type(entry) is float and not unbounded and not math.isfinite(entry):
                raise OutOfReach("an overflow")
            if unbounded and entry != entry:
                raise NoValue("an indeterminate form")
        return result

    return value


class _Compiler:
    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic = arithmetic
        self.loop: tuple[str, ...] = ()
        self.slots = count()

    def build(self, node: t.Node, careful: bool) -> Compiled:
        """`careful` says that the sign of the value matters, so that sums must cancel exactly."""
        if self.loop and not isinstance(node, t.Num | t.Var) and t.free_names(node).isdisjoint(self.loop):
            return self.once(node, careful)
        arithmetic = self.arithmetic
        match node:
            case t.Num(exact):
                constant = int(exact) if exact.denominator == 1 else arithmetic.number(exact)
                return lambda scope: constant
            case t.Const(name):
                known = {"pi": arithmetic.pi, "oo": arithmetic.inf, "true": True, "false": False}
                constant = arithmetic.functions["exp"](1) if name == "e" else known[name]
                return lambda scope: constant
            case t.Var(name, indices):
                return self.lookup(name, indices)
            case t.Param(name, indices):
                return self.lookup(parameter_key(name), indices)
            case t.Neg(operand):
                inner = self.build(operand, careful)
                return lambda scope: -inner(scope)
            case t.Add((minuend, t.Neg(subtrahend))) if not careful:
                left, right = self.build(minuend, False), self.build(subtrahend, False)
                return lambda scope: left(scope) - right(scope)
            case t.Add(terms):
                parts = [self.build(term, careful) for term in terms]
                if len(parts) == 2 and not careful:
                    left, right = parts
                    return lambda scope: left(scope) + right(scope)
                add = self.cancelling_sum if careful else _sum
                return lambda scope: add([part(scope) for part in parts])
            case t.Mul(factors):
                parts = [self.build(factor, careful) for factor in factors]
                if len(parts) == 2:
                    left, right = parts
                    return lambda scope: left(scope) * right(scope)
                return lambda scope: math.prod([part(scope) for part in parts])
            case t.Div(numerator, denominator):
                return self.quotient(self.build(numerator, careful), self.build(denominator, True))
            case t.Pow(base, exponent):
                return self.power(base, exponent, careful)
            case t.Call(name, args):
                return self.call(name, [self.build(arg, careful or name in _SIGN_MATTERS) for arg in args])
            case t.Unknown(name, order, argument):
                key, inner = parameter_key(name), self.build(argument, True)
                return lambda scope: scope[key](order, inner(scope))
            case t.Compare(operators, operands):
                return self.chain(operators, [self.build(operand, True) for operand in operands])
            case t.Logic(word, operands):
                parts = [self.build(operand, True) for operand in operands]
                if word == "not":
                    return lambda scope: not parts[0](scope)
                combine = all if word == "and" else any
                return lambda scope: combine(part(scope) for part in parts)
            case t.If(condition, then, otherwise):
                test, left, right = (
                    self.build(condition, True),
                    self.build(then, careful),
                    self.build(otherwise, careful),
                )
                return lambda scope: left(scope) if test(scope) else right(scope)
            case t.Over():
                return self.over(node, careful)
            case t.Integral(body, variable, low, high):
                inner, left, right = self.build(body, False), self.build(low, False), self.build(high, False)
                return lambda scope: arithmetic.integrate(
                    lambda x: inner({**scope, variable: x}), left(scope), right(scope)
                )
        raise TypeError(f"not a formula: {node!r}")

    def cancelling_sum(self, terms: list[Number]) -> Number:
        total = _sum(terms)
        if type(total) is int or abs(total) > self.arithmetic.tie * max(map(abs, terms)):
            return total
        return total if abs(total) == self.arithmetic.inf or total != total else 0

    def lookup(self, key: str, indices: tuple[t.Node, ...]) -> Compiled:
        if not indices:
            return lambda scope: scope[key]
        places = [self.build(index, True) for index in indices]

        def entry(scope: Scope) -> Number:
            n, position = len(scope[key]) if key == "v" else scope["n"], 0
            for place in places:
                index = place(scope)
                if type(index) is not int and abs(index - round(float(index))) < 1e-9:
                    index = round(float(index))
                if type(index) is not int or not 1 <= index <= n:
                    raise NoValue(f"there is no class {index}")
                position = position * n + index - 1
            return scope[key][position]

        return entry

    def quotient(self, numerator: Compiled, denominator: Compiled) -> Compiled:
        number = self.arithmetic.number

        def divide(scope: Scope) -> Number:
            top = numerator(scope)
            return (number(top) if type(top) is int else top) / denominator(scope)

        return divide

    def power(self, base: t.Node, exponent: t.Node, careful: bool) -> Compiled:
        if base == t.Const("e"):
            return self.call("exp", [self.build(exponent, False)])
        if exponent == t.Num(Fraction(2)):
            inner = self.build(base, careful)
            return lambda scope: (x := inner(scope)) * x
        left, right, power = self.build(base, True), self.build(exponent, True), self.arithmetic.power
        return lambda scope: power(left(scope), right(scope))

    def call(self, name: str, args: list[Compiled]) -> Compiled:
        inner, exp = args[0], self.arithmetic.functions["exp"]
        if name in ("min", "max"):
            pick = min if name == "min" else max
            return lambda scope: pick([arg(scope) for arg in args])
        elementary: dict[str, Callable[[Number], Number]] = {
            "abs": abs,
            "ind": lambda x: 1 if x else 0,
            "sign": lambda x: (x > 0) - (x < 0),
            "pos": lambda x: x if x > 0 else 0,
            "sigmoid": lambda x: 1 / (1 + exp(-x)) if x > 0 else (small := exp(x)) / (1 + small),
        }
        function = elementary.get(name) or self.arithmetic.functions[name]
        return lambda scope: function(inner(scope))

    def chain(self, operators: tuple[str, ...], operands: list[Compiled]) -> Compiled:
        links = [(_ACCEPTED_SIGNS[operator], operand) for operator, operand in zip(operators, operands[1:])]
        first, subtract = operands[0], self.cancelling_sum

        def holds(scope: Scope) -> bool:
            left = first(scope)
            for accepted, operand in links:
                right = operand(scope)
                gap = 0 if left == right else subtract([left, -right])
                if (gap > 0) - (gap < 0) not in accepted:
                    return False
                left = right
            return True

        return holds

    def once(self, node: t.Node, careful: bool) -> Compiled:
        """Keep a value that does not change within the enclosing loop in that loop's own copy of the scope."""
        outer, self.loop = self.loop, ()
        slot, compute = f"#{next(self.slots)}", self.build(node, careful)
        self.loop = outer

        def remembered(scope: Scope) -> Number:
            if slot not in scope:
                scope[slot] = compute(scope)
            return scope[slot]

        return remembered

    def over(self, node: t.Over, careful: bool) -> Compiled:
        outer, self.loop = self.loop, node.indices
        body, names = self.build(node.body, careful), node.indices
        guard = self.build(node.condition, True) if node.condition else None
        self.loop = outer
        inf = self.arithmetic.inf
        combiners: dict[str, Callable[[list[Number]], Number]] = {
            "sum": self.cancelling_sum if careful else _sum,
            "prod": math.prod,
            "list": list,
            "min": lambda values: min(values, default=inf),
            "max": lambda values: max(values, default=-inf),
        }
        combine, last = combiners[node.operator], names[-1]

        def by_stretches(scope: Scope, stretches: list[range]) -> Number:
            inner, values = dict(scope), []
            for classes in stretches:
                inner[last] = classes[0]
                if guard is None or guard(inner):
                    value = body(inner)
                    values += [len(classes) * value] if node.operator == "sum" else [value] * len(classes)
            return combine(values)

        def total(scope: Scope) -> Number:
            if scope["n"] > MANY_CLASSES and (stretches := _alike_classes(node, scope)):
                return by_stretches(scope, stretches)
            inner, values = dict(scope), []
            classes = range(1, scope["n"] + 1)
            for earlier in product(classes, repeat=len(names) - 1):
                inner.update(zip(names, earlier))
                for k in classes:
                    inner[last] = k
                    if guard is None or guard(inner):
                        values.append(body(inner))
            return combine(values)

        return total


def _alike_classes(node: t.Over, scope: Scope) -> list[range] | None:
    """Stretches of classes that can be exchanged as values of the index. None if their numbers may matter."""
    indices = {index for x in t.walk(node) if isinstance(x, t.Over) for index in x.indices}
    keys, n = set[str](), scope["n"]

    def is_name(x: t.Node) -> bool:
        return isinstance(x, t.Var) and not x.indices

    def is_symmetric(x: t.Node) -> bool:
        if isinstance(x, t.Var | t.Param) and len(x.indices) == 1 and is_name(x.indices[0]):
            keys.add(x.name if isinstance(x, t.Var) else parameter_key(x.name))
            return True
        if isinstance(x, t.Compare) and set(x.operators) <= {"==", "!="} and all(map(is_name, x.operands)):
            return True
        return not (isinstance(x, t.Var) and x.name in indices) and all(map(is_symmetric, t.children(x)))

    if len(node.indices) > 1 or not is_symmetric(node) or any(len(scope.get(key, ())) != n for key in keys):
        return None
    starts = accumulate((length for _, length in runs(zip(*(scope[key] for key in keys)))), initial=1)
    named = [k for name in t.free_names(node) if type(k := scope.get(name)) is int and 1 <= k <= n]
    return [range(a, b) for a, b in pairwise(sorted({*starts, *named, *(k + 1 for k in named), n + 1}))]


def _sum(terms: list[Number]) -> Number:
    return sum(terms[1:], terms[0]) if terms else 0
