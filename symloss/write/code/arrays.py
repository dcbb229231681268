"""Trees to array code. Each free class index is one trailing axis; the axes of the batch come before them.

Equal pieces of code are equal objects, so whatever is used twice is computed once and given a name. A sum that would
need more axes than the result has is a running sum if it can be, and otherwise a loop, so memory stays linear.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen
from symloss.write.code import folding as f
from symloss.write.code.statements import ATOM, DEFINITION, Code, statements

POSITIVE, SIGN = t.Var("positive"), t.Var("sign")
"""In code for one score: the condition that the label is that of the positive class, and the label as 1 or -1."""
NUDGE = "nudge"
"""The vector along which ties are broken."""
RESERVED = (
    "v", "p", "eta", "y", "n", "classes", "positive", "sign", "nudge", "step", "formula", "inside", "np", "torch",
    "special", "loss", "inverse_link", "gradient", "hessian", "hessian_diagonal", "code", "scores", "objective",
    "into_range", "min_hessian", "max_step", "dict", "float", "Objective", "ValueError",
)  # fmt: skip
"""Names that a parameter or an intermediate value must not take."""

_COMPARE, _LOGIC, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(ATOM + 1)
_SPECIAL = {
    "erf": "erf",
    "erfinv": "erfinv",
    "ndtr": "ndtr",
    "log_ndtr": "log_ndtr",
    "Gamma": "gamma",
    "lgamma": "gammaln",
    "digamma": "digamma",
}
_HELPERS = (
    "softplus", "log_softplus", "times_exp", "mills", "mills_slope", "log_cloglog", "cloglog_rate",
    "cloglog_rate_slope", "trigamma", "with_slope", "at_most", "close", "gamma_sign",
)  # fmt: skip
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "!=": "!="}
_NUMPY = {"max": "maximum", "min": "minimum"} | {
    f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")
}
_TORCH = {"max": "maximum", "min": "minimum", "pos": "relu", "ndtr": "special.ndtr", "log_ndtr": "special.log_ndtr"}
_HARMLESS = ("pos", "abs", "max", "min", "ind", "softplus", "sigmoid", "settled", "leader")
_STEMS = {"exp": "e", "sigmoid": "s", "ind": "mask", "softplus": "softplus", "max": "top", "log": "log"}


@frozen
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
    """The body of one function, whose first argument is called `prediction`. With `autograd`, PyTorch will
    differentiate it.
    """

    def __init__(self, torch: bool, prediction: str, parameters: Mapping[str, str], autograd: bool = False) -> None:
        self.torch, self.prediction, self.parameters, self.autograd = torch, prediction, parameters, autograd
        self.library = "torch" if torch else "np"
        self.known: dict[tuple[object, ...], Code] = {}
        self.guards: list[Array] = []
        self.used: set[str] = set()
        self.loops: list[str] = []
        self.most_axes = 1

    def is_taken(self, word: str) -> bool:
        return word in self.parameters.values() or word in RESERVED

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
        if then.bare and otherwise.bare:  # or two whole numbers would make an array of integers
            then = self.tensor(then) if self.torch else self.join("float({})", [then], stem="")
        return replace(self.join(f"{self.library}.where({{}}, {{}}, {{}})", [test, then, otherwise]), bare=False)

    def number(self, test: Array) -> Array:
        if self.torch:
            return self.join(f"{{}}.to({self.prediction}.dtype)", [test], [_ATOM], stem="mask")
        return self.join("1.0 * {}", [test], [_SIGN], _PRODUCT, "mask")

    def is_label(self, node: t.Node, axes: Axes) -> bool:
        is_leader = isinstance(node, t.Call) and node.name == "leader"
        return is_leader or node == t.Var("y") or (isinstance(node, t.Var) and node.name in (*axes, *self.loops))

    def position(self, node: t.Node, axes: Axes) -> Array:
        """A class, counted from 0."""
        if isinstance(node, t.Var) and node.name in axes:
            return self.name("classes", (axes[node.name],), unbatched=True)
        if node == t.Var("y"):
            return self.name("y")
        if isinstance(node, t.Var) and node.name in self.loops:
            return self.name(node.name, unbatched=True)
        match node:
            case t.Call("leader", (t.Over(_, height, (index,), condition), t.Over() as rank)):
                axis = self.free_axis(axes)
                inner = {**axes, index: axis}
                slope = t.substitute(rank.body, {rank.indices[0]: t.Var(index)})
                height = height if condition is None else t.If(condition, height, f.neutral("max"))
                with self.guarding([]):
                    arrays = [self.spread(self.build(x, inner), axis) for x in (height, slope)]
                found = self.function("_leader", *arrays, stem="leader")
                return replace(found, axes=found.axes[:-1])
        if node == t.Var("n") or isinstance(node, t.Num):
            return self.build(f.add([node, t.number(-1)]), axes)
        raise InputError("an index that is not a class cannot be exported")

    def entry(self, vector: Code, index: t.Node, axes: Axes) -> Array:
        if isinstance(index, t.Var) and index.name in axes:
            return Array(vector, (axes[index.name],))
        position = self.position(index, axes)
        if position.unbatched:
            return Array(self.code("{}[..., {}]", vector, position.code, needs=[_ATOM, 0], stem=""))
        return Array(
            self.code("_pick({}, y)", vector, stem=f"{vector.template if not vector.parts else vector.stem}_y")
        )

    def free_axis(self, axes: Axes) -> int:
        return max([*axes.values(), *(axis for test in self.guards for axis in test.axes)], default=0) + 1

    @contextmanager
    def guarding(self, guards: list[Array]) -> Iterator[None]:
        outer, self.guards = self.guards, guards
        yield
        self.guards = outer

    def guarded(self, array: Array, guards: Sequence[Array]) -> Array:
        """Autograd would carry a nan back from a branch that is not taken; there the prediction is held constant."""
        for test in guards:
            array = self.where(test, array, self.join("{}.detach()", [array], [_ATOM], stem=""))
        return array

    def under(self, test: Array, node: t.Node, axes: Axes) -> Array:
        risky = any(
            (isinstance(x, t.Div) and f.constant(x.denominator) is None)
            or (isinstance(x, t.Pow) and f.constant(x.exponent) not in (2, 3, 4))
            or (isinstance(x, t.Call) and x.name not in _HARMLESS)
            for x in t.walk(node)
        )
        with self.guarding([*self.guards, test] if self.autograd and risky else self.guards):
            return self.build(node, axes)

    def reduction(self, node: t.Over | t.Call, axes: Axes) -> Array:
        """A guard with axes that the node lacks is put on its value, since inside it would multiply the memory."""
        used_axes = {axes[name] for name in t.free_names(node) if name in axes}
        outside = [test for test in self.guards if not used_axes.issuperset(test.axes)]
        with self.guarding([test for test in self.guards if test not in outside]):
            array = self.over(node, axes) if isinstance(node, t.Over) else self.share(node, axes)
        return self.guarded(array, outside if f.varies(node) else [])

    def share(self, node: t.Call, axes: Axes) -> Array:
        """An entry of a softmax, or of its logarithm."""
        total, at = node.args
        assert isinstance(total, t.Over)
        (index,), axis = total.indices, self.free_axis(axes)
        scores = self.build(total.body, {**axes, index: axis})
        if scores.axes != (axis,) or scores.unbatched:
            logarithm = t.Add((t.substitute(total.body, {index: at}), t.Neg(total)))
            return self.build(f.call("exp", logarithm) if node.name == "softmax" else logarithm, axes)
        template = "torch.softmax({}, -1)" if self.torch and node.name == "softmax" else f"_{node.name}({{}})"
        return self.entry(self.code(template, scores.code, stem=node.name), at, axes)

    def build(self, node: t.Node, axes: Axes) -> Array:
        def build(child: t.Node) -> Array:
            return self.build(child, axes)

        match node:
            case t.Num(value):
                short = len(repr(float(value))) < 9 if 1e-300 < value < 1e300 else False
                text = repr(float(value)) if short and value.denominator > 1 else str(value)
                if max(value.numerator, value.denominator) > 2**53 and 1e-300 < value < 1e300:
                    text = repr(float(value))  # neither library takes a long integer
                return Array(
                    self.code(text.replace("/", " / "), level=_PRODUCT if "/" in text else _ATOM), (), True, True
                )
            case t.Const("true" | "false" as word):
                return self.compare("==", f.ONE, f.ONE if word == "true" else f.ZERO, axes)
            case t.Const(word):
                return self.name(f"{self.library}.{word.replace('oo', 'inf')}", bare=True)
            case t.Var("n" | "step" as word, ()):
                return self.name(word, bare=True)
            case t.Var() if node in (POSITIVE, SIGN):
                return self.name(node.name)
            case t.Var() if self.is_label(node, axes):
                return self.number(self.join("{} + 1", [self.position(node, axes)], [_SUM], _SUM))
            case t.Var(word, (index,)) if word == NUDGE:
                return self.entry(self.name(NUDGE).code, index, axes)
            case t.Var(_, indices):
                vector = self.name(self.prediction)
                return self.guarded(self.entry(vector.code, indices[0], axes) if indices else vector, self.guards)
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
            case t.Pow(base, exponent) if self.autograd and f.varies(base) and 0 < (f.constant(exponent) or 0.5) < 1:
                return self.function("_power", build(base), build(exponent))
            case t.Call("sqrt", (base,)) if self.autograd and f.varies(base):
                return build(t.Pow(base, t.Div(f.ONE, f.TWO)))
            case t.Pow(base, exponent):
                return self.join("{} ** {}", [build(base), build(exponent)], [_ATOM, _ATOM], _POWER)
            case t.Compare(operators, operands):
                with self.guarding([]):
                    links = [self.compare(*link, axes) for link in zip(operators, operands, operands[1:])]
                return self.logic("and", links)
            case t.Logic(word, operands):
                return self.logic(word, [build(operand) for operand in operands])
            case t.If(condition, then, otherwise):
                test = build(condition)
                other = self.under(self.logic("not", [test]), otherwise, axes)
                return self.where(test, self.under(test, then, axes), other)
            case t.Call("softmax" | "log_softmax") | t.Over():
                return self.reduction(node, axes)
            case t.Call("peak", (x,)) if self.torch:
                return self.join("{}.detach()", [self.tensor(build(x))], [_ATOM], stem="top")
            case t.Call("flat", (x,)):
                return self.join(f"_flat({{}}, {self.prediction})", [self.tensor(build(x))])
            case t.Call("settled" | "peak", (x,)):
                return build(x)
            case t.Call(word, args):
                return self.call("exp" if word == "decay" else word, [build(arg) for arg in args])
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
        if word == "sum_exp":
            pairs = ", ".join(["({}, {})"] * (len(args) // 2))
            return replace(self.join(f"_sum_exp({pairs})", [self.tensor(x) for x in args]), bare=False)
        if len(args) > 2:
            return self.call(word, [self.call(word, args[:-1]), args[-1]])
        if word in _HELPERS:
            return self.function(f"_{word}", *args, stem=stem)
        if self.torch:
            name = {"lambertw": "_lambertw", "Gamma": "_gamma"}.get(word) or f"torch.{_TORCH.get(word, word)}"
            return self.function(name, *args, stem=stem)
        if word == "sigmoid":
            return self.function("_sigmoid", *args, stem=stem)
        if word in ("pos", "lambertw"):
            return replace(
                self.join("np.maximum({}, 0)" if word == "pos" else "special.lambertw({}).real", args), bare=False
            )
        return self.function(
            f"special.{_SPECIAL[word]}" if word in _SPECIAL else f"np.{_NUMPY.get(word, word)}", *args, stem=stem
        )

    def over(self, node: t.Over, axes: Axes) -> Array:
        index, *others = node.indices
        if others:
            return self.over(t.Over(node.operator, replace(node, indices=tuple(others)), (index,)), axes)
        if running := self.running(node, axes):
            return running
        term = node.body if node.condition is None else t.If(node.condition, node.body, f.neutral(node.operator))
        if len(t.free_names(node) & axes.keys()) >= self.most_axes and not self.autograd:  # which keeps every term
            return self.loop(node.operator, term, index, axes)
        axis = self.free_axis(axes)
        body = self.spread(self.build(term, {**axes, index: axis}), axis)
        name = {"max": "amax", "min": "amin"}.get(node.operator, node.operator) if self.torch else node.operator
        template = "_logsumexp({})" if name == "logsumexp" and not self.torch else f"{{}}.{name}(-1)"
        stem = "lse" if name == "logsumexp" else "total" if name == "sum" else "t"
        code = self.code(template, body.code, needs=[_ATOM if template.startswith("{") else 0], stem=stem)
        return Array(code, body.axes[:-1], False, body.unbatched)

    def loop(self, operator: str, term: t.Node, index: str, axes: Axes) -> Array:
        """A sum, or the like, that takes its terms one class at a time from a function of their own."""
        variable = "_" + "j" * (len(self.loops) + 1)
        self.loops.append(variable)
        body = self.tensor(self.build(t.substitute(term, {index: t.Var(variable)}), axes))
        self.loops.pop()
        lines = statements(body.code, self.is_taken)
        function = self.code("\n    ".join([f"def {{}}({variable}):", *lines]), stem=DEFINITION)
        code = self.code(f'_fold("{operator}", {{}}, {{}})', function, self.name("classes").code, stem="total")
        return Array(code, body.axes, False, body.unbatched)

    def running(self, node: t.Over, axes: Axes) -> Array | None:
        """A sum, or the like, over the classes before, after or other than each class, in linear memory."""
        index, tests = t.Var(node.indices[0]), f.conjuncts(node.condition)
        crossing = [x for x in tests if not t.free_names(x).isdisjoint(axes.keys() - {index.name})]
        if len(crossing) != 1 or t.free_names(node.body) & (axes.keys() - {index.name}):
            return None
        match crossing[0]:
            case t.Compare((relation,), (left, right)) if relation in _MIRRORED and index in (left, right):
                other, relation = (right, relation) if left == index else (left, _MIRRORED[relation])
            case _:
                return None
        if not (isinstance(other, t.Var) and other.name in axes):
            return None
        rest, axis = f.both(*(x for x in tests if x != crossing[0])), self.free_axis(axes)
        with self.guarding([]):
            term = node.body if rest is None else t.If(rest, node.body, f.neutral(node.operator))
            body = self.spread(self.build(term, {index.name: axis}), axis)
        code = self.code(f'_running("{node.operator}", {{}}, "{relation}")', body.code)
        return self.guarded(Array(code, (axes[other.name],), False, body.unbatched), self.guards)

    def spread(self, array: Array, axis: int) -> Array:
        """The array repeated along an axis that it does not depend on."""
        if axis in array.axes:
            return array
        ones = f"{self.prediction}.new_ones(n)" if self.torch else "np.ones(n)"
        self.used.add("n")
        return self.join("{} * {}", [array, Array(self.code(ones), (axis,), False, True)], [_PRODUCT] * 2, _PRODUCT)

    def result(self, node: t.Node, indices: Sequence[str], vector: bool) -> Code:
        """The code of a formula, with one value for each example and each value of `indices`."""
        self.most_axes = max(1, len(indices))
        array = self.build(node, {name: axis for axis, name in enumerate(indices, 1)})
        if f.varies(node) and len(array.axes) == len(indices):
            return array.code
        first = self.name(self.prediction).code
        like = Array(self.code("{}[..., 0]", first, stem="") if vector else first)
        zeros = self.function(f"{self.library}.zeros_like", like)
        if node == f.ZERO and len(indices) < 2:
            return self.function(f"{self.library}.zeros_like", Array(first)).code if indices else zeros.code
        for axis in range(1, len(indices) + 1):
            array = self.spread(array, axis)
        return self.join("{} + {}", [zeros, array], [_SUM, _PRODUCT], _SUM).code
