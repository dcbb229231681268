"""The text of an exported module: its docstring, one function for each formula, and the helpers that they call."""

from __future__ import annotations

import keyword
import re
import textwrap
from collections.abc import Sequence

from symloss.record.findings import Report
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.plain import to_text
from symloss.write.code import fixed_text
from symloss.write.code.arrays import Compiler, statements
from symloss.write.code.formulas import POSITIVE, SIGN, V, Y, at_class, formulas_of, has_vector, pair
from symloss.write.code.stable import stabilised

_K = t.Var("k")
_RESERVED = (
    "v p eta y n classes positive sign np torch special loss inverse_link gradient hessian hessian_diagonal code "
    "scores objective first second outputs sample_weight min_hessian g h matrix len hasattr float int"
)


def export_module(report: Report, target: str) -> str:
    """Python source for `target`, which is `numpy` or `torch`."""
    if target not in ("numpy", "torch"):
        raise InputError(f"code is exported to numpy or torch, not to `{target}`")
    return _Module(report, target == "torch").text()


def _docstring(paragraphs: Sequence[str], indent: str = "") -> str:
    """A docstring in which a user's text stays text."""
    safe = [
        "".join(c if c.isprintable() else " " for c in x).replace("\\", "\\\\").replace('"', '\\"') for x in paragraphs
    ]
    wrapped = [textwrap.fill(x, 104, break_long_words=False, break_on_hyphens=False) for x in safe if x]
    body = "\n\n".join(wrapped)
    return textwrap.indent(f'"""{body}\n"""' if "\n" in body else f'"""{body}"""', indent)


class _Module:
    def __init__(self, report: Report, torch: bool) -> None:
        self.definition, self.torch = report.definition, torch
        self.formulas = formulas_of(report)
        self.names: dict[str, str] = {}
        for parameter in self.definition.parameters:
            clash = keyword.iskeyword(parameter.name) or parameter.name in _RESERVED.split()
            self.names[parameter.name] = parameter.name + "_" * clash
        # What was derived holds for the given values only, so those are no arguments.
        self.values = {x.name: x.value for x in self.definition.parameters if x.value is not None}
        self.declared = [word for name, word in self.names.items() if name not in self.values]
        self.passed = "".join(f", {name}={name}" for name in self.declared)
        self.prediction = "v" if self.definition.is_score_loss else "eta" if self.formulas.single else "p"

    def shown(self, formula: t.Formula) -> str:
        return ", ".join(to_text(entry, self.names) for entry in t.entries(formula))

    def text(self) -> str:
        functions = self.functions()
        if self.definition.scores != "free":
            size = "outputs.shape[-1]" + " + 1" * (self.definition.scores == "simplex-coded")
            convert = "torch.as_tensor(outputs)" if self.torch else "np.asarray(outputs, dtype=float)"
            matrix = f"outputs.new_tensor(code({size}))" if self.torch else f"code({size})"
            functions += [
                fixed_text.CODES[self.definition.scores],
                fixed_text.SCORES.format(convert=convert, matrix=matrix),
            ]
        if {"gradient", "hessian"} <= set(self.formulas.results):
            functions += self.objective()
        helpers = fixed_text.TORCH_HELPERS if self.torch else fixed_text.NUMPY_HELPERS
        functions += [text for name, text in helpers.items() if any(f"{name}(" in x for x in functions)]
        body = "\n\n\n".join(x.strip() for x in functions)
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
        keys = ("inverse_link", "gradient", "hessian") if d.is_score_loss else ()
        missing = [key for key in keys if key not in self.formulas.results and not getattr(d, key, None)]
        return _docstring(
            [
                f"{d.name or 'A loss'}, exported by symloss.",
                "; ".join(defined) + " (a reward: the loss is its negative)" * (d.orientation == "reward"),
                layout,
                f"It assumes that {self.shown(d.assumptions)}." if d.assumptions else "",
                "The scores sum to zero: scores() makes them from a model's outputs." if d.scores != "free" else "",
                f"No closed form was derived for: {', '.join(missing)}." if missing else "",
            ]
        )

    def functions(self) -> list[str]:
        d, results, single = self.definition, self.formulas.results, self.formulas.single

        def valid(key: str) -> str:
            where = results[key].where
            return f"Valid where {self.shown(where)}." if where else ""

        found = [self.function("loss", ["The loss of each example."], self.formulas.loss)]
        if "inverse_link" in results:
            about = ["The class probabilities for which this prediction is optimal.", valid("inverse_link")]
            found.append(self.inverse_link(about, results["inverse_link"].formula))
        elif d.inverse_link is not None:
            found.append(self.inverse_link(["The probabilities that the loss is evaluated at."], d.inverse_link))
        if "gradient" in results:
            about = ["The derivative of the loss by each score, away from kinks.", valid("gradient")]
            found.append(self.function("gradient", about, results["gradient"].formula, "" if single else "k"))
        if "hessian" in results:
            formula = results["hessian"].formula
            about = [
                "The second derivative." if single else "The second derivatives, in the last two axes.",
                valid("hessian"),
            ]
            found.append(self.function("hessian", about, formula, "" if single else "km"))
            if not single:
                found.append(self.function("hessian_diagonal", ["The diagonal of the Hessian."], formula, "k"))
        return found

    def inverse_link(self, about: list[str], formula: t.Formula) -> str:
        if any(V in t.walk(entry) for entry in t.entries(formula)) or (
            self.formulas.single and not has_vector(formula)
        ):
            about = [about[0].replace("class probabilities", "positive class's probability"), *about[1:]]
            return self.assembled("inverse_link", about, pair(formula)[0], "", "v", single=True, labelled=False)
        return self.assembled("inverse_link", about, at_class(formula, _K), "k", "v", single=False, labelled=False)

    def function(self, name: str, about: list[str], formula: t.Formula, indices: str = "") -> str:
        single = self.formulas.single
        node = _by_sign(*pair(formula), name == "gradient") if single else at_class(formula, Y)
        return self.assembled(name, about, node, indices, self.prediction, single, labelled=True)

    def assembled(
        self, name: str, about: list[str], node: t.Node, indices: str, x: str, single: bool, labelled: bool
    ) -> str:
        compiler, node = Compiler(self.torch, x, self.names), _with_values(node, self.values)
        if self.definition.classes:
            node = t.substitute(node, {"n": t.number(self.definition.classes)})
        code = compiler.result(stabilised(node, diagonal=name == "hessian_diagonal"), indices, not single)
        body = statements(code, lambda word: word in self.names.values() or word in _RESERVED.split())
        arguments = [x, *["y"] * labelled, *(["*", *self.declared] if self.declared else [])]
        lines = [*self.preamble(x, compiler.used | set(re.findall(r"\by\b", "".join(body))), single), *body]
        quiet = (
            not self.torch
            and "where" in compiler.used
            and any(re.search(r"/ \D|\*\*|log|sqrt|exp\(|arc", x) for x in body)
        )
        decorator = '@np.errstate(all="ignore")  # np.where also computes the branch that it drops\n' * quiet
        head = f"{decorator}def {name}({', '.join(arguments)}):\n{_docstring(about, '    ')}\n"
        return head + textwrap.indent("\n".join(lines), "    ")

    def preamble(self, x: str, used: set[str], single: bool) -> list[str]:
        device = f"device={x}.device"
        if self.torch:
            lines = [f"{x} = torch.as_tensor({x})", f"{x} = {x} if {x}.is_floating_point() else {x}.double()"]
        else:
            lines = [f"{x} = np.asarray({x}, dtype=float)"]
        labels = f"torch.as_tensor(y, {device})" if self.torch else "np.asarray(y)"
        if "positive" in used:
            lines.append(f"positive = {labels} > 0")
        if "sign" in used:
            lines.append(
                f"sign = 2 * ({labels} > 0).to({x}.dtype) - 1" if self.torch else f"sign = 2.0 * ({labels} > 0) - 1"
            )
        if "y" in used and not single:
            lines.append(f"y = {labels}.long()" if self.torch else "y = np.asarray(y, dtype=int)")
        for name in (name for name in self.names.values() if name in used):
            converted = (
                f"torch.as_tensor({name}, dtype={x}.dtype, {device})"
                if self.torch
                else f"np.asarray({name}, dtype=float)"
            )
            lines.append(f"{name} = {converted}")
        if "n" in used:
            lines.append(f"n = {x}.shape[-1]")
        if "classes" in used:
            lines.append(
                f"classes = torch.arange({x}.shape[-1], {device})"
                if self.torch
                else f"classes = np.arange({x}.shape[-1])"
            )
        return lines

    def objective(self) -> list[str]:
        def value(name: str) -> str:
            return f"{name}(v, y{self.passed})" + ".numpy()" * self.torch

        if self.formulas.single:
            lines = ["v = np.asarray(outputs, dtype=float).ravel()", f"g, h = {value('gradient')}, {value('hessian')}"]
        else:
            lines = ["v = np.asarray(outputs, dtype=float).reshape(len(y), -1)"]
            if self.definition.scores == "free":
                lines += [f"g = {value('gradient')}", f"h = {value('hessian_diagonal')}"]
            else:
                lines += [
                    f"matrix = code(v.shape[-1]{' + 1' * (self.definition.scores == 'simplex-coded')})",
                    "v = v @ matrix.T",
                    f"g = {value('gradient')} @ matrix",
                    f"h = ({value('hessian')} @ matrix * matrix).sum(-2)",
                ]
        signature = "".join(f"{x}, " for x in ["*", *self.declared])
        factory = fixed_text.OBJECTIVE.format(
            signature=signature, derivatives=textwrap.indent("\n".join(lines), " " * 8)
        )
        return [factory, *["objective = make_objective()"] * (not self.declared)]


def _with_values(node: t.Node, values: dict[str, t.Node]) -> t.Node:
    if isinstance(node, t.Param) and node.name in values:
        return t.substitute(values[node.name], dict(zip("ijkl", node.indices)))
    return t.map_children(node, lambda child: _with_values(child, values))


def _by_sign(positive: t.Node, negative: t.Node, odd: bool) -> t.Node:
    """One formula for both classes. For a margin loss it is computed once, at the margin."""
    mirrored = t.substitute(positive, {"v": t.Neg(V)})
    if positive == negative:
        return positive
    if stabilised(t.Neg(mirrored) if odd else mirrored) == stabilised(negative):
        return t.Mul((*[SIGN] * odd, t.substitute(positive, {"v": t.Mul((SIGN, V))})))
    return t.If(POSITIVE, positive, negative)
