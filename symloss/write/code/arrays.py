"""Trees to array code. Each free class index is one trailing axis; the axes of the batch come before them.

Equal pieces of code are equal objects, so whatever is used twice is computed once and given a name.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.write.code import folding as f
from symloss.write.code.formulas import POSITIVE, SIGN

_COMPARE, _LOGIC, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(7)
_WIDTH = 88
_SPECIAL = {
    "sigmoid": "expit",
    "erf": "erf",
    "erfinv": "erfinv",
    "ndtr": "ndtr",
    "log_ndtr": "log_ndtr",
    "Gamma": "gamma",
}
_NUMPY = {"max": "maximum", "min": "minimum"} | {
    f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")
}
_TORCH = {"max": "maximum", "min": "minimum", "pos": "relu", "ndtr": "special.ndtr", "log_ndtr": "special.log_ndtr"}
_STEMS = {"exp": "e", "sigmoid": "s", "ind": "mask", "softplus": "softplus", "max": "top", "log": "log"}


@dataclass(frozen=True, eq=False)
class Code:
    """`template` with a `{}` for each part, which needs brackets below its `needs`. `stem` starts its name."""

    template: str
    parts: tuple[Code, ...]
    needs: tuple[int, ...]
    level: int
    stem: str


@dataclass(frozen=True)
class Array:
    """Code, and the indices that its last axes stand for. A `bare` one is a Python number; an `unbatched` one has no
    axes before those of its indices.
    """

    code: Code
    axes: tuple[int, ...] = ()
    bare: bool = False
    unbatched: bool = False


Axes = Mapping[str, int]


class Compiler:
    """The body of one function, whose first argument is called `prediction`."""

    def __init__(self, torch: bool, prediction: str, parameters: Mapping[str, str]) -> None:
        self.torch, self.prediction, self.parameters = torch, prediction, parameters
        self.library = "torch" if torch else "np"
        self.known: dict[tuple[object, ...], Code] = {}
        self.guards: list[Array] = []
        self.used: set[str] = set()

    def code(self, template: str, *parts: Code, needs: Sequence[int] = (), level: int = _ATOM, stem: str = "t") -> Code:
        return self.known.setdefault(
            (template, parts), Code(template, parts, tuple(needs) or (0,) * len(parts), level, stem)
        )

    def name(self, word: str, axes: tuple[int, ...] = (), bare: bool = False, unbatched: bool = False) -> Array:
        self.used.add(word)
        return Array(self.code(word), axes, bare, unbatched or bare)

    def aligned(self, array: Array, axes: tuple[int, ...]) -> Code:
        wanted = axes[axes.index(array.axes[0]) :] if array.unbatched and array.axes else axes
        if array.axes == wanted or (array.unbatched and not array.axes):
            return array.code
        slices = [":" if axis in array.axes else "None" for axis in wanted]
        slices = slices if array.unbatched else ["...", *slices[slices.index("None") :]]
        return self.code(f"{{}}[{', '.join(slices)}]", array.code, needs=[_ATOM], stem="")

    def join(
        self, template: str, arrays: Sequence[Array], needs: Sequence[int] = (), level: int = _ATOM, stem: str = "t"
    ) -> Array:
        axes = tuple(sorted({axis for array in arrays for axis in array.axes}))
        code = self.code(template, *(self.aligned(x, axes) for x in arrays), needs=needs, level=level, stem=stem)
        return Array(code, axes, all(x.bare for x in arrays), all(x.unbatched for x in arrays))

    def tensor(self, array: Array) -> Array:
        if not (self.torch and array.bare):
            return array
        return replace(self.join(f"{self.prediction}.new_tensor({{}})", [array], stem=""), bare=False)

    def function(self, name: str, *arrays: Array, stem: str = "t") -> Array:
        template = f"{name}({', '.join(['{}'] * len(arrays))})"
        return replace(self.join(template, [self.tensor(x) for x in arrays], stem=stem), bare=False)

    def where(self, test: Array, then: Array, otherwise: Array) -> Array:
        self.used.add("where")
        then = self.tensor(then) if otherwise.bare else then
        return replace(self.join(f"{self.library}.where({{}}, {{}}, {{}})", [test, then, otherwise]), bare=False)

    def number(self, test: Array) -> Array:
        if self.torch:
            return self.join(f"{{}}.to({self.prediction}.dtype)", [test], [_ATOM], stem="mask")
        return self.join("1.0 * {}", [test], [_SIGN], _PRODUCT, "mask")

    def is_label(self, node: t.Node, axes: Axes) -> bool:
        return node == t.Var("y") or (isinstance(node, t.Var) and node.name in axes)

    def position(self, node: t.Node, axes: Axes) -> Array:
        """A class, counted from 0."""
        if isinstance(node, t.Var) and node.name in axes:
            return self.name("classes", (axes[node.name],), unbatched=True)
        if node == t.Var("y"):
            return self.name("y")
        if node == t.Var("n") or isinstance(node, t.Num):
            return self.build(f.add([node, t.number(-1)]), axes)
        raise InputError("an index that is not a class cannot be exported")

    def entry(self, vector: Code, index: t.Node, axes: Axes) -> Array:
        if isinstance(index, t.Var) and index.name in axes:
            return Array(vector, (axes[index.name],))
        position = self.position(index, axes)
        if position.bare:
            return Array(self.code("{}[..., {}]", vector, position.code, needs=[_ATOM, 0], stem=""))
        return Array(
            self.code("_pick({}, y)", vector, stem=f"{vector.template if not vector.parts else vector.stem}_y")
        )

    def guarded(self, array: Array) -> Array:
        """Autograd would carry a nan back from a branch that is not taken; there the prediction is held constant."""
        for test in self.guards:
            array = self.where(test, array, self.join("{}.detach()", [array], [_ATOM], stem=""))
        return array

    def under(self, test: Array, node: t.Node, axes: Axes) -> Array:
        risky = any(
            (isinstance(x, t.Div) and f.constant(x.denominator) is None)
            or (isinstance(x, t.Pow) and f.constant(x.exponent) not in (2, 3, 4))
            or (isinstance(x, t.Call) and x.name not in ("pos", "abs", "max", "min", "ind", "softplus", "sigmoid"))
            for x in t.walk(node)
        )
        outer = self.guards
        self.guards = [*outer, test] if self.torch and risky else outer
        array = self.build(node, axes)
        self.guards = outer
        return array

    def build(self, node: t.Node, axes: Axes) -> Array:
        def build(child: t.Node) -> Array:
            return self.build(child, axes)

        match node:
            case t.Num(value):
                short = len(repr(float(value))) < 9 if 1e-300 < value < 1e300 else False
                text = repr(float(value)) if short and (value.denominator > 1 or value > 2**53) else str(value)
                return Array(
                    self.code(text.replace("/", " / "), level=_PRODUCT if "/" in text else _ATOM), (), True, True
                )
            case t.Const("true" | "false" as word):
                return self.compare("==", f.ONE, f.ONE if word == "true" else f.ZERO, axes)
            case t.Const(word):
                return self.name(f"{self.library}.{word.replace('oo', 'inf')}", bare=True)
            case t.Var("n", ()):
                return self.name("n", bare=True)
            case t.Var() if node in (POSITIVE, SIGN):
                return self.name(node.name)
            case t.Var() if self.is_label(node, axes):
                return self.number(self.join("{} + 1", [self.position(node, axes)], [_SUM], _SUM))
            case t.Var(_, indices):
                vector = self.name(self.prediction)
                return self.guarded(self.entry(vector.code, indices[0], axes) if indices else vector)
            case t.Param(word, indices):
                array = self.name(self.parameters[word], unbatched=True)
                places = [self.position(index, axes) for index in indices]
                if len(places) == 1 and places[0].axes:
                    return replace(array, axes=places[0].axes)
                template = f"{self.parameters[word]}[{', '.join(['{}'] * len(places))}]"
                return replace(self.join(template, places), bare=False) if places else array
            case t.Neg(operand):
                level = _PRODUCT if isinstance(operand, t.Mul | t.Div) else _SIGN
                return self.join("-{}", [build(operand)], [level], level, "")
            case t.Add(terms):
                signs = "".join(" - {}" if isinstance(x, t.Neg) else " + {}" for x in terms[1:])
                rest = [build(x.operand if isinstance(x, t.Neg) else x) for x in terms[1:]]
                return self.join("{}" + signs, [build(terms[0]), *rest], [_SUM] + [_PRODUCT] * len(rest), _SUM)
            case t.Mul(factors):
                arrays = [build(factor) for factor in factors]
                return self.join(" * ".join(["{}"] * len(arrays)), arrays, [_PRODUCT] * len(arrays), _PRODUCT)
            case t.Div(top, bottom):
                return self.join("{} / {}", [build(top), build(bottom)], [_PRODUCT, _SIGN], _PRODUCT)
            case t.Pow(base, exponent):
                return self.join("{} ** {}", [build(base), build(exponent)], [_ATOM, _ATOM], _POWER)
            case t.Compare(operators, operands):
                return self.logic("and", [self.compare(*link, axes) for link in zip(operators, operands, operands[1:])])
            case t.Logic(word, operands):
                return self.logic(word, [build(operand) for operand in operands])
            case t.If(condition, then, otherwise):
                test = build(condition)
                other = self.under(self.logic("not", [test]), otherwise, axes)
                return self.where(test, self.under(test, then, axes), other)
            case t.Call("softmax", (t.Over(_, body, (index,)), at)):
                axis = max(axes.values(), default=0) + 1
                scores = self.build(body, {**axes, index: axis})
                if scores.axes != (axis,) or scores.unbatched:
                    return build(t.Call("exp", (t.Add((t.substitute(body, {index: at}), t.Neg(node.args[0]))),)))
                template = "torch.softmax({}, -1)" if self.torch else "_softmax({})"
                return self.entry(self.code(template, scores.code, stem="softmax"), at, axes)
            case t.Call(word, args):
                return self.call(word, [build(arg) for arg in args])
            case t.Over():
                return self.over(node, axes)
        raise TypeError(f"no code for {node!r}")

    def compare(self, operator: str, left: t.Node, right: t.Node, axes: Axes) -> Array:
        labels = [self.is_label(x, axes) for x in (left, right)]
        whole = all(
            label or (isinstance(x, t.Num) and x.value.denominator == 1) for label, x in zip(labels, (left, right))
        )
        a, b = ((self.position if any(labels) and whole else self.build)(x, axes) for x in (left, right))
        test = self.join(f"{{}} {operator} {{}}", [self.tensor(a) if b.bare else a, b], [_SUM, _SUM], _COMPARE, "test")
        return replace(test, bare=False)

    def logic(self, word: str, tests: Sequence[Array]) -> Array:
        if word == "not":
            return self.function(f"{self.library}.logical_not", tests[0], stem="test")
        template = f" {'&' if word == 'and' else '|'} ".join(["{}"] * len(tests))
        return self.join(template, tests, [_ATOM] * len(tests), _LOGIC, "test") if len(tests) > 1 else tests[0]

    def call(self, word: str, args: list[Array]) -> Array:
        stem = _STEMS.get(word, "t")
        if word == "ind":
            return self.number(args[0])
        if len(args) > 2:
            return self.call(word, [self.call(word, args[:-1]), args[-1]])
        if word in ("softplus", "times_exp"):
            return self.function(f"_{word}", *args, stem=stem)
        if self.torch:
            name = {"lambertw": "_lambertw", "Gamma": "_gamma"}.get(word) or f"torch.{_TORCH.get(word, word)}"
            return self.function(name, *args, stem=stem)
        if word in ("pos", "lambertw"):
            return replace(
                self.join("np.maximum({}, 0)" if word == "pos" else "special.lambertw({}).real", args), bare=False
            )
        return self.function(
            f"special.{_SPECIAL[word]}" if word in _SPECIAL else f"np.{_NUMPY.get(word, word)}", *args, stem=stem
        )

    def over(self, node: t.Over, axes: Axes) -> Array:
        first = max([*axes.values(), *(axis for test in self.guards for axis in test.axes)], default=0) + 1
        own = {name: first + k for k, name in enumerate(node.indices)}
        inner = {**axes, **own}
        if node.condition is None:
            body = self.build(node.body, inner)
        else:
            neutral = {"sum": f.ZERO, "prod": f.ONE, "min": t.Const("oo")}.get(node.operator, t.Neg(t.Const("oo")))
            body = self.build(t.If(node.condition, node.body, neutral), inner)
        name = {"max": "amax", "min": "amin"}.get(node.operator, node.operator) if self.torch else node.operator
        template = "_logsumexp({})" if name == "logsumexp" and not self.torch else f"{{}}.{name}(-1)"
        for axis in reversed(own.values()):
            body = self.spread(body, axis)
            stem = "lse" if name == "logsumexp" else "total" if name == "sum" else "t"
            code = self.code(template, body.code, needs=[_ATOM * template.startswith("{")], stem=stem)
            body = Array(code, body.axes[:-1], False, body.unbatched)
        return body

    def spread(self, array: Array, axis: int) -> Array:
        """The array repeated along an axis that it does not depend on."""
        if axis in array.axes:
            return array
        ones = f"{self.prediction}.new_ones(n)" if self.torch else "np.ones(n)"
        self.used.add("n")
        return self.join("{} * {}", [array, Array(self.code(ones), (axis,), False, True)], [_PRODUCT] * 2, _PRODUCT)

    def result(self, node: t.Node, indices: Sequence[str], vector: bool) -> Code:
        """The code of a formula, with one value for each example and each value of `indices`."""
        array = self.build(node, {name: axis for axis, name in enumerate(indices, 1)})
        if t.free_names(node) & {"v", "p", "eta"} and len(array.axes) == len(indices):
            return array.code
        first = self.name(self.prediction).code
        like = Array(self.code("{}[..., 0]", first, stem="") if vector else first)
        zeros = self.function(f"{self.library}.zeros_like", like)
        for axis in range(1, len(indices) + 1):
            array = self.spread(array, axis)
        return (
            zeros.code
            if node == f.ZERO and not indices
            else self.join("{} + {}", [zeros, array], [_SUM, _PRODUCT], _SUM).code
        )


def statements(root: Code, is_taken: Callable[[str], bool]) -> list[str]:
    """Assignments for what is shared or too long for a line, and then the return."""
    uses: Counter[Code] = Counter()
    lines: list[str] = []
    shown: dict[Code, tuple[str, int]] = {}
    names: set[str] = set()

    def count(code: Code) -> None:
        uses[code] += 1
        if uses[code] == 1 or not code.stem:
            for part in code.parts:
                count(part)

    def assign(code: Code) -> None:
        stem = code.stem or "t"
        choices = (stem + str(k or "") for k in range(stem == "t", len(lines) + 999) if k != 1 or stem == "t")
        names.add(name := next(x for x in choices if x not in names and not is_taken(x)))
        lines.append(f"{name} = {shown[code][0]}")
        shown[code] = name, _ATOM

    def text(code: Code) -> str:
        parts = (shown[part] for part in code.parts)
        return code.template.format(*(x if level >= need else f"({x})" for (x, level), need in zip(parts, code.needs)))

    def show(code: Code) -> None:
        if code in shown:
            return
        for part in code.parts:
            show(part)
        for part in sorted(dict.fromkeys(code.parts), key=lambda part: -len(shown[part][0])):
            if len(text(code)) > _WIDTH and len(shown[part][0]) > 16:
                assign(part)
        shown[code] = text(code), code.level
        if uses[code] > 1 and code.parts and code.stem and len(shown[code][0]) > 7:
            assign(code)

    count(root)
    show(root)
    return [*lines, f"return {shown[root][0]}"]
