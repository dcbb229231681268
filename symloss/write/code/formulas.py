"""The formulas that a module is made of, taken from a report: the loss in terms of the prediction, and its findings."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import islice, product

from symloss.numeric.evaluate import NoValue, compile_formula, precise
from symloss.numeric.losses import NumericLoss
from symloss.numeric.samples import score_points, settings, simplex_points
from symloss.record.findings import Report, Result
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.write.code import folding as f

Y, V, ETA = t.Var("y"), t.Var("v"), t.Var("eta")
POSITIVE, SIGN = t.Var("positive"), t.Var("sign")
"""In code for one score: the condition that the label is that of the positive class, and the label as 1 or -1."""
_CANONICAL = t.Var("canonical")


@dataclass(frozen=True)
class Formulas:
    """`loss` and each of `results` is a formula in y. With `single`, the prediction is the number v or eta."""

    loss: t.Formula
    results: dict[str, Result]
    single: bool


def _nodes(formula: t.Formula) -> list[t.Node]:
    return [x for entry in t.entries(formula) for x in t.walk(entry)]


def has_vector(formula: t.Formula) -> bool:
    return any(isinstance(x, t.Var) and x.indices for x in _nodes(formula))


def at_class(formula: t.Formula, index: t.Node, first: int = 1) -> t.Node:
    """The formula for the class `index`. A list is searched by halves, which keeps the tree shallow."""
    if not isinstance(formula, tuple):
        return t.substitute(formula, {"y": index})
    if len(formula) == 1:
        return at_class(formula[0], t.number(first))
    half = len(formula) // 2
    test = t.Compare(("==" if half == 1 else "<=",), (index, t.number(first + half - 1)))
    return f.folded(t.If(test, at_class(formula[:half], index, first), at_class(formula[half:], index, first + half)))


def _with_probabilities(node: t.Node, probabilities: t.Formula) -> t.Node:
    if node == ETA or (isinstance(node, t.Var) and node.name == "p"):
        return at_class(probabilities, node.indices[0] if isinstance(node, t.Var) and node.indices else f.ONE)
    return t.map_children(node, lambda child: _with_probabilities(child, probabilities))


def _for_two(node: t.Node) -> t.Node:
    """The formula for two classes, with its sums written out."""
    if not isinstance(node, t.Over):
        return f.TWO if node == t.Var("n") else t.map_children(node, _for_two)
    neutral = {"sum": f.ZERO, "prod": f.ONE, "min": t.Const("oo"), "max": t.Neg(t.Const("oo"))}[node.operator]
    term = t.If(node.condition, node.body, neutral) if node.condition else node.body
    places = product((f.ONE, f.TWO), repeat=len(node.indices))
    terms = tuple(_for_two(t.substitute(term, dict(zip(node.indices, at)))) for at in places)
    return (
        t.Add(terms)
        if node.operator == "sum"
        else t.Mul(terms)
        if node.operator == "prod"
        else t.Call(node.operator, terms)
    )


def pair(formula: t.Formula) -> tuple[t.Node, t.Node]:
    """The formulas for the positive and the negative class."""
    first, second = (f.folded(_for_two(at_class(formula, label))) for label in (f.ONE, f.TWO))
    return first, second


def _composed(formula: t.Formula, probabilities: t.Formula, single: bool) -> t.Formula:
    if single:
        eta = pair(probabilities)[0]
        formula, probabilities = pair(formula), (eta, t.Add((f.ONE, t.Neg(eta))))
    entries = tuple(_with_probabilities(entry, probabilities) for entry in t.entries(formula))
    return entries if isinstance(formula, tuple) else entries[0]


def _is_exportable(formula: t.Formula) -> bool:
    return not any(isinstance(x, t.Integral | t.Unknown) for x in _nodes(formula))


def formulas_of(report: Report) -> Formulas:
    d = report.definition
    if d.functions:
        raise InputError(f"the function `{d.functions[0].name}` is unspecified, so there is no code for this loss")
    results = {
        x.key: x
        for x in report.findings
        if isinstance(x, Result) and not x.withheld and not x.rests_on and _is_exportable(x.formula)
    }

    def found(key: str, what: str) -> t.Formula:
        if key not in results:
            late = (
                "the time budget ran out before it was derived"
                if key in report.unfinished
                else "it has no known closed form"
            )
            raise InputError(f"the code needs {what}, and {late}")
        return results[key].formula

    if d.kind == "margin":
        loss: t.Formula = tuple(t.substitute(t.entries(d.formula or ())[0], {"v": x}) for x in (V, t.Neg(V)))
    elif d.kind in ("loss", "score_loss"):
        loss = d.formula or ()
    else:
        loss = found("partial_loss", "the partial loss")
    if d.orientation == "reward" and d.kind in ("loss", "margin", "score_loss"):
        loss = tuple(map(t.Neg, loss)) if isinstance(loss, tuple) else t.Neg(loss)
    if not _is_exportable(loss):
        raise InputError("the loss is an integral, and exported code needs a closed form")
    if d.is_composed:
        probabilities = d.inverse_link or found("inverse_link", "the inverse of the link")
        single = not has_vector(probabilities)
        loss = _composed(loss, probabilities, single)
        if d.link is not None or d.kind != "loss":
            _check_composition(d, loss, single)
    elif d.is_score_loss:
        single = d.scalar_score
    else:
        single = d.kind == "weight" or (
            d.classes == 2 and not d.kind.startswith("pairwise") and ETA in _nodes(d.formula or ())
        )
        loss = _composed(loss, ETA if single else t.Var("p", (Y,)), single)
    return Formulas(loss, results, single)


def _check_composition(definition: Definition, loss: t.Formula, single: bool) -> None:
    """The findings describe the optimal prediction. That is the given link's only if the loss is proper, so compare."""
    arithmetic, canonical = precise(40), definition.link == _CANONICAL
    for setting in settings(definition)[:2]:
        n = setting.n
        model = NumericLoss(replace(definition, link=None) if canonical else definition, setting, arithmetic)
        run = compile_formula(at_class(loss, Y), arithmetic)
        samples = simplex_points(n) if model.on_simplex else score_points(model.size, definition.scores != "free")
        for sample in islice(samples, 2 if n <= 50 else 0):
            x = [arithmetic.number(entry) for entry in sample]
            try:
                expected = model.vector(x)
                v = [expected[-1] - entry for entry in expected] if canonical else model.score(x)
                scope = {**model.scope, "v": v[0] if single else v}
                errors = [abs(run(scope | {"y": y}) - value) / (1 + abs(value)) for y, value in enumerate(expected, 1)]
            except NoValue:
                continue
            if max(errors) > 1e-6:
                raise InputError("the code needs this loss in terms of v; give it as `loss`, with `inverse_link`")
