"""The text of an exported module: its docstring, one function for each formula, and the helpers that they call."""

from __future__ import annotations

import json
import keyword
import re
import textwrap
from collections.abc import Callable, Sequence

from symloss.record.findings import Report
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.plain import to_text
from symloss.write.code import boosting, helpers, ranges, regularizer
from symloss.write.code import folding as f
from symloss.write.code.arrays import NUDGE, RESERVED, Compiler
from symloss.write.code.formulas import V, at_class, formulas_of, has_vector, pair
from symloss.write.code.functions import Derivatives, K, for_all_classes, up_to_rounding
from symloss.write.code.stable import stabilised, with_log_softmax
from symloss.write.code.statements import statements

_QUIET = '@np.errstate(all="ignore")  # a branch that is dropped may have no value, and a loss may be infinite\n'


def export_module(report: Report, target: str) -> str:
    """Python source for `target`, which is `numpy` or `torch`."""
    if target not in ("numpy", "torch"):
        raise InputError(f"code is exported to numpy or torch, not to `{target}`")
    if not report.definition.score_per_class:
        raise InputError("code is exported for a loss with one score a class")
    kind = _RegularizerModule if report.definition.kind == "regularizer" else _Module
    return kind(report, target == "torch").text()


def _docstring(paragraphs: Sequence[str], indent: str = "") -> str:
    """A docstring in which a user's text stays text."""
    safe = [
        "".join(c if c.isprintable() else " " for c in x).replace("\\", "\\\\").replace('"', '\\"') for x in paragraphs
    ]
    wrapped = [textwrap.fill(x, 104, break_long_words=False, break_on_hyphens=False) for x in safe if x]
    body = "\n\n".join(wrapped)
    return textwrap.indent(f'"""{body}\n"""' if "\n" in body else f'"""{body}"""', indent)


class _Module:
    reserved: tuple[str, ...] = RESERVED

    def __init__(self, report: Report, torch: bool) -> None:
        self.definition, self.torch = report.definition, torch
        # What was derived holds for the given values only, so those are no arguments.
        self.values = {x.name: x.value for x in self.definition.parameters if x.value is not None}
        self.formulas = formulas_of(report)
        self.names: dict[str, str] = {}
        for parameter in self.definition.parameters:
            is_taken = keyword.iskeyword(parameter.name) or parameter.name in self.reserved
            self.names[parameter.name] = parameter.name + "_" if is_taken else parameter.name
        self.declared = [word for name, word in self.names.items() if name not in self.values]
        self.keywords = "".join(f", {x}" for x in ["*", *self.declared]) if self.declared else ""
        self.passed = "".join(f", {x}={x}" for x in self.declared)
        self.has_range = self.definition.domain is not None or bool(self.formulas.link_range)
        self.prediction = "v" if self.definition.is_score_loss else "eta" if self.formulas.single else "p"

    def shown(self, formula: t.Formula) -> str:
        return ", ".join(to_text(entry, self.names) for entry in t.entries(formula))

    def text(self) -> str:
        d, single = self.definition, self.formulas.single
        parts = self.functions()
        if d.scores != "free":
            parts.append(boosting.scores_text(d.scores, self.torch))
        equations = self.equations()
        if self.has_range:
            parts.append(ranges.into_range_text(single, list(equations)))
        if d.is_score_loss and d.kind != "regularizer":
            parts.append(boosting.objective_text(d.scores, single, self.has_range, bool(equations), self.declared))
        parts += equations.values()
        parts.append(self.checked())
        if self.has_range:
            parts.append(self.is_allowed())
        parts += helpers.called_by("\n".join(parts), self.torch)
        body = "\n\n\n".join(x.strip() for x in parts)
        imports = {"np": "import numpy as np", "torch": "import torch", "special": "from scipy import special"}
        needed = [line for name, line in imports.items() if re.search(rf"(?<![\w.]){name}\.\w", body)]
        return "\n".join([self.heading(), "", *needed, "", "", body, ""])

    def heading(self) -> str:
        d, x = self.definition, self.prediction
        if self.formulas.single:
            meaning = "the score" if x == "v" else "the probability"
            layout = (
                f"{x} is {meaning} of the positive class, in an array of any shape. The label y is 1 for the positive "
                "class, and 0 or -1 for the negative one."
            )
        else:
            count = f"{d.classes}" if d.classes else f"any n >= {d.min_classes}"
            layout = (
                f"{x} holds the {'scores' if x == 'v' else 'probabilities'} of {count} classes along its last axis; "
                "axes before it are a batch. The label y counts the classes from 0, where formulas count them from 1."
            )
        given = {d.kind: d.formula, "link": d.link, "inverse_link": d.inverse_link, "domain": d.domain}
        defined = [f"{key} = {self.shown(formula)}" for key, formula in given.items() if formula is not None]
        defined += [f"{name} = {self.shown(value)}" for name, value in self.values.items()]
        has_inverse = self.formulas.inverse_link or d.inverse_link or d.kind == "regularizer"
        reward = " (a reward: the loss is its negative)" if d.orientation == "reward" else ""
        return _docstring(
            [
                f"{d.name or 'A loss'}, exported by symloss.",
                "; ".join(defined) + reward,
                layout,
                f"It assumes that {self.shown(d.assumptions)}." if d.assumptions else "",
                "The scores sum to zero: scores() makes them from a model's outputs." if d.scores != "free" else "",
                "No inverse link was derived." if d.is_score_loss and not has_inverse else "",
            ]
        )

    def specialised(self, formula: t.Formula) -> t.Formula:
        """With the numbers that the definition fixes."""
        if isinstance(formula, tuple):
            return tuple(map(self.with_numbers, formula))
        return self.with_numbers(formula)

    def with_numbers(self, node: t.Node) -> t.Node:
        node, classes = _with_values(node, self.values), self.definition.classes
        return t.substitute(node, {"n": t.number(classes)}) if classes else node

    def functions(self) -> list[str]:
        single, near = self.formulas.single, self.formulas.near_boundary
        exact = Derivatives(self.specialised(self.formulas.loss), single)
        inside = None if near is None else Derivatives(self.specialised(near), single)

        def function(name: str, about: str, indices: str, formula: Callable[[Derivatives], t.Node]) -> str:
            near_boundary = None if inside is None else formula(inside)
            return self.function(name, about, "" if single else indices, formula(exact), near_boundary)

        loss = Derivatives.loss_for_autograd if self.torch else Derivatives.loss
        found = [function("loss", "The loss of each example.", "", loss)]
        if not self.definition.is_score_loss:
            return found
        found += self.inverse_link()
        about = "The derivative by each score. At a kink it is that of one piece which meets there: a subgradient."
        found.append(function("gradient", about, "k", Derivatives.gradient))
        about = "The second derivative." if single else "The second derivatives, in the last two axes."
        found.append(function("hessian", about, "km", Derivatives.hessian))
        if not single:
            found.append(function("hessian_diagonal", "The diagonal of the Hessian.", "k", lambda x: x.hessian(True)))
        return found

    def function(self, name: str, about: str, indices: str, node: t.Node, near_boundary: t.Node | None) -> str:
        x, single = self.prediction, self.formulas.single
        compiler = Compiler(self.torch, x, self.names, autograd=self.torch and name == "loss")
        body = self.body(compiler, node, indices, single)
        if near_boundary is not None:
            inside = self.body(compiler, near_boundary, indices, single)
            body = ["", f"def formula({x}):", *_indented(body), "", f"def inside({x}, step):", *_indented(inside)]
            limit = "_steady_limit" if self.formulas.oscillates else "_limit"
            body += ["", f"return _or_limit(formula, inside, {x}, {limit})"]
        if not single:
            labels = [f"y = _labels(y, {x})"]
        elif "sign" in compiler.used:
            labels = [f"sign = _signs(_positive(y, {x}))"]
        else:
            labels = [f"positive = _positive(y, {x})" if "positive" in compiler.used else f"_positive(y, {x})"]
        return self.defined(f"{name}({x}, y{self.keywords})", [about], [self.check(), *labels], compiler, body)

    def inverse_link(self) -> list[str]:
        derived = self.formulas.inverse_link
        formula = derived.formula if derived else self.definition.inverse_link
        if formula is None:
            return []
        formula = self.specialised(formula)
        single = any(V in t.walk(x) for x in t.entries(formula)) or (self.formulas.single and not has_vector(formula))
        what = "The positive class's probability" if single else "The class probabilities"
        about = [f"{what} for which this prediction is optimal." if derived else f"{what} in the loss."]
        compiler = Compiler(self.torch, "v", self.names, autograd=self.torch)
        lines = []
        if self.definition.scores != "free" and not single:
            about.append("The scores' mean is subtracted first, as it is in training.")
            lines.append("v = v - v.mean(-1)[..., None]")
        if derived and (valid := f.both(derived.domain, derived.where)):
            about.append(f"It is defined where {self.shown(valid)}.")
            message = f"outside the range of the link: the inverse is defined only where {self.shown(valid)}"
            lines += self.required(compiler, self.in_link_range(valid), message)
        node = stabilised(pair(formula)[0] if single else at_class(formula, K))
        *steps, last = self.body(compiler, node, "" if single else "k", single)
        is_probability = "_at_most(-p, 0) & _at_most(p, 1)" if single else "_in_simplex(p)"
        lines += [*steps, last.replace("return", "p =", 1)]
        lines.append(f'_require({is_probability}, "v is outside the range of the link: no probability gives it")')
        lines.append("return p.clip(0, 1)")
        return [self.defined(f"inverse_link(v{self.keywords})", about, [self.check()], compiler, lines)]

    def check(self) -> str:
        names = ", ".join([self.prediction, *self.declared])
        return f"{names} = _checked({names})"

    def checked(self) -> str:
        """The function that converts the arguments, and raises wherever the loss is not defined."""
        d, x, single = self.definition, self.prediction, self.formulas.single
        opening = [f"{x} = _floats({x})"]
        if not single:
            wrong = f"!= {d.classes}" if d.classes else f"< {d.min_classes}"
            count = d.classes or f"at least {d.min_classes}"
            opening.append(f"if {x}.ndim == 0 or {x}.shape[-1] {wrong}:")
            opening.append(f'    raise ValueError("the last axis of {x} must hold {count} classes")')
        opening += self.parameters()
        compiler, lines = Compiler(self.torch, x, self.names), []
        for assumption in d.assumptions:
            condition = for_all_classes(self.with_numbers(assumption), single, up_to_rounding)
            lines += self.required(compiler, condition, f"the loss assumes that {self.shown(assumption)}")
        for where in self.formulas.where:
            condition = for_all_classes(self.with_numbers(where), single, up_to_rounding)
            lines += self.required(compiler, condition, f"the formula was derived only for {self.shown(where)}")
        if x == "eta":
            lines.append('_require((eta >= 0) & (eta <= 1), "eta must be a probability")')
        if x == "p":
            lines.append('_require((p >= 0).all(-1) & _in_simplex(p), "p must be probabilities that sum to 1")')
        if self.has_range:
            places = [] if d.domain is None else [f"the domain, where {self.shown(d.domain)}"]
            places += ["the range of the link"] if self.formulas.link_range else []
            lines.append(f"_require(_is_allowed(v{self.passed}), {_quoted('v must be in ' + ' and in '.join(places))})")
        names = ", ".join([x, *self.declared])
        about = ["The arguments as arrays, if the loss is defined for them."]
        return self.defined(f"_checked({names})", about, opening, compiler, [*lines, f"return {names}"])

    def parameters(self) -> list[str]:
        x, lines = self.prediction, []
        size = self.definition.classes or f"{x}.shape[-1]"
        for parameter in self.definition.parameters:
            name = self.names[parameter.name]
            shape = f", ({size},) * {parameter.arity}" if parameter.arity else ""
            if name in self.declared:
                lines.append(f'{name} = _parameter({name}, "{name}", {x}{shape})')
        return lines

    def in_link_range(self, condition: t.Node) -> t.Node:
        """Rounding takes a score that is far out to the end of an open range, so the range counts as closed."""
        return for_all_classes(self.with_numbers(condition), self.formulas.single, lambda x: up_to_rounding(x, True))

    def is_allowed(self) -> str:
        single, domain = self.formulas.single, self.definition.domain
        conditions = [self.in_link_range(x) for x in self.formulas.link_range]
        if domain is not None:
            conditions.append(for_all_classes(self.with_numbers(domain), single, up_to_rounding))
        compiler = Compiler(self.torch, "v", self.names)
        # The last condition gives the answer the shape of the batch.
        entry = V if single else t.Var("v", (f.ONE,))
        if not any(map(f.varies, conditions)):
            conditions.append(f.compare(entry, "<=", t.Const("oo")))
        body = statements(compiler.build(f.both(*conditions) or f.TRUE, {}).code, compiler.is_taken)
        about = ["Whether the loss is defined at the scores of each example."]
        return self.defined(
            f"_is_allowed(v{self.keywords})", about, ["v = _floats(v)", *self.parameters()], compiler, body
        )

    def equations(self) -> dict[str, str]:
        """By its name, a function for each equation that the range holds."""
        d, functions = self.definition, dict[str, str]()
        if self.formulas.single or not self.has_range:
            return functions
        gaps = [] if d.scores == "free" else [t.Over("sum", t.Var("v", (K,)), (K.name,))]
        conditions = [*self.formulas.link_range, *f.conjuncts(d.domain)]
        for number, gap in enumerate([*gaps, *ranges.gaps(conditions)], 1):
            name, compiler = f"_equation_{number}", Compiler(self.torch, "v", self.names)
            body = self.body(compiler, stabilised(self.with_numbers(gap)), "", False)
            opening = ["v = _floats(v)", *self.parameters()]
            about = ["It is zero at allowed scores."]
            functions[name] = self.defined(f"{name}(v{self.keywords})", about, opening, compiler, body)
        return functions

    def required(self, compiler: Compiler, condition: t.Node, message: str) -> list[str]:
        if condition == f.TRUE:
            return []
        *steps, last = statements(compiler.build(condition, {}).code, compiler.is_taken)
        return [*steps, f"_require({last.removeprefix('return ')}, {_quoted(message)})"]

    def body(self, compiler: Compiler, node: t.Node, indices: str, single: bool) -> list[str]:
        return statements(
            compiler.result(with_log_softmax(self.with_numbers(node)), indices, not single), compiler.is_taken
        )

    def defined(self, head: str, about: list[str], opening: list[str], compiler: Compiler, body: list[str]) -> str:
        x, lines = compiler.prediction, list(opening)
        size = self.definition.classes or f"{x}.shape[-1]"
        if "n" in compiler.used:
            lines.append(f"n = {size}")
        if "classes" in compiler.used:
            lines.append(
                f"classes = torch.arange({size}, device={x}.device)" if self.torch else f"classes = np.arange({size})"
            )
        if NUDGE in compiler.used:
            lines.append(f"{NUDGE} = _nudge({x}, y)")
        may_warn = not self.torch and any(re.search(r"/ \D|\*\*|log|sqrt|exp|arc|inf|mills", x) for x in body)
        text = "\n".join(_indented([*lines, *body]))
        return f"{_QUIET if may_warn else ''}def {head}:\n{_docstring(about, '    ')}\n{text}"


class _RegularizerModule(_Module):
    reserved = (*RESERVED, *regularizer.LOCALS)

    def __init__(self, report: Report, torch: bool) -> None:
        super().__init__(report, torch)
        self.clauses = regularizer.prediction_map(report)

    def functions(self) -> list[str]:
        inverse = self.clauses.get("inverse")
        found = regularizer.functions_text(self.torch, inverse is not None, self.check(), self.keywords, self.passed)
        omega = t.substitute(t.entries(self.formulas.loss)[0], {"eta": t.Var("p", (f.ONE,))})
        found.append(self.formula("_regularizer", "p", "Omega(p).", omega, ""))
        if inverse is None:
            about = "The slope of each class's term in Omega."
            return [*found, self.formula("_slopes", "p", about, at_class(self.clauses["slopes"], K), "k")]
        about = "For each class, the point at which the slope of its term in Omega is v, up to a constant."
        return [*found, self.formula("_shares", "v", about, at_class(inverse, K), "k")]

    def formula(self, name: str, x: str, about: str, node: t.Node, indices: str) -> str:
        compiler = Compiler(self.torch, x, self.names)
        body = statements(compiler.result(self.with_numbers(node), indices, True), compiler.is_taken)
        return self.defined(f"{name}({x}{self.keywords})", [about], [], compiler, body)


def _indented(lines: list[str]) -> list[str]:
    return ["    " + line if line else "" for line in lines]


def _quoted(message: str) -> str:
    return json.dumps(message)


def _with_values(node: t.Node, values: dict[str, t.Node]) -> t.Node:
    if isinstance(node, t.Param) and node.name in values:
        return t.substitute(values[node.name], dict(zip("ijkl", node.indices)))
    return t.map_children(node, lambda child: _with_values(child, values))
