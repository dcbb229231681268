"""The formulas that a module is made of, taken from a report: the loss in terms of the prediction, and its findings."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import islice, product

from symloss.numeric.evaluate import NoValue, compile_formula, precise
from symloss.numeric.losses import NumericLoss
from symloss.numeric.samples import score_points, settings, simplex_points
from symloss.record.findings import Report, Result
from symloss.syntax import tree as t
from symloss.syntax.definition import SCORE_KINDS, Definition
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen
from symloss.write.code import folding as f
from symloss.write.code.boundary import (
    may_be_indeterminate,
    may_oscillate,
    stepped_inward,
    with_limit,
    with_limits_in_conditions,
)
from symloss.write.code.powers import without_small_products
from symloss.write.code.stable import is_positive
from symloss.write.code.ties import has_kinks, loss_of_risk, one_piece

Y, V, ETA = t.Var("y"), t.Var("v"), t.Var("eta")
_CANONICAL = t.Var("canonical")
_INTO_THE_INTERVAL = t.If(f.call("settled", f.compare(ETA, "<", f.ONE)), f.ONE, t.Neg(f.ONE))


@frozen
class Formulas:
    """`loss` is a formula in y, or a regularizer. With `single`, the prediction is the number v or eta.

    `near_boundary` is the loss a step inside the simplex, if on the boundary it may need a limit. The loss is defined
    only where each condition of `link_range` holds, up to rounding. Its formula was derived under those of `where`.
    """

    loss: t.Formula
    near_boundary: t.Formula | None
    single: bool
    inverse_link: Result | None
    link_range: tuple[t.Node, ...] = ()
    where: tuple[t.Node, ...] = ()

    @property
    def oscillates(self) -> bool:
        return any(map(may_oscillate, t.entries(self.loss)))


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


def for_two(node: t.Node) -> t.Node:
    """The formula for two classes, with its sums written out."""
    if not isinstance(node, t.Over):
        return f.TWO if node == t.Var("n") else t.map_children(node, for_two)
    term = t.If(node.condition, node.body, f.neutral(node.operator)) if node.condition else node.body
    places = product((f.ONE, f.TWO), repeat=len(node.indices))
    terms = tuple(for_two(t.substitute(term, dict(zip(node.indices, at)))) for at in places)
    return (
        t.Add(terms)
        if node.operator == "sum"
        else t.Mul(terms)
        if node.operator == "prod"
        else t.Call(node.operator, terms)
    )


def pair(formula: t.Formula) -> tuple[t.Node, t.Node]:
    """The formulas for the positive and the negative class."""
    first, second = (f.folded(for_two(at_class(formula, label))) for label in (f.ONE, f.TWO))
    return first, second


def _composed(formula: t.Formula, probabilities: t.Formula, single: bool) -> t.Formula:
    if single:
        eta = pair(probabilities)[0]
        formula, probabilities = pair(formula), (eta, t.Add((f.ONE, t.Neg(eta))))
    entries = tuple(_with_probabilities(entry, probabilities) for entry in t.entries(formula))
    return entries if isinstance(formula, tuple) else entries[0]


def _is_exportable(formula: t.Formula) -> bool:
    return not any(isinstance(x, t.Integral | t.Unknown) for x in _nodes(formula))


def _pairwise(definition: Definition) -> t.Formula:
    """The sum of the binary losses of each pair, at the probabilities within that pair."""

    def within(formula: t.Formula, i: t.Node, j: t.Node) -> tuple[t.Node, t.Node]:
        classes = t.Var("all classes")  # unless the formula sums over the pair, its n counts all classes
        entries = t.entries(formula)
        if not any(isinstance(x, t.Over) for x in _nodes(formula)):
            entries = tuple(t.substitute(x, {"n": classes}) for x in entries)
        entries = tuple(_with_probabilities(x, t.Var("p", (Y,))) for x in entries)
        if definition.kind == "pairwise_bayes_risk":
            entries = (loss_of_risk(entries[0]),)
        a, b = t.Var("p", (i,)), t.Var("p", (j,))
        # A pair with no probability is split evenly. Under a link it has some, though that may underflow.
        shares = tuple(t.Div(x, t.Add((a, b))) for x in (a, b))
        total = shares if definition.is_composed else tuple(with_limit(x, t.Div(f.ONE, f.TWO)) for x in shares)
        first, second = (
            t.substitute(_with_probabilities(x, total), {classes.name: t.Var("n")})
            for x in pair(entries if len(entries) > 1 else entries[0])
        )
        return first, second

    if definition.formula is not None:
        true, other = t.Var("true class"), t.Var("other class")  # within a pair, y is 1 or 2
        later = t.Over("sum", within(definition.formula, true, other)[0], (other.name,), f.compare(other, ">", Y))
        earlier = t.Over("sum", within(definition.formula, other, true)[1], (other.name,), f.compare(other, "<", Y))
        return t.substitute(t.Add((later, earlier)), {true.name: Y})
    terms: list[list[t.Node]] = [[] for _ in range(definition.classes or 0)]
    for classes, formula in definition.table:
        for y, loss in zip(classes, within(formula, *map(t.number, classes))):
            terms[y - 1].append(loss)
    return tuple(map(f.add, terms))


def _as_defined(d: Definition) -> t.Formula | None:
    """The partial losses, unless the derived ones serve. Those hold only away from ties."""
    given = [d.formula] if d.formula is not None else [formula for _, formula in d.table]
    if d.kind == "margin":
        return tuple(t.substitute(t.entries(given[0])[0], {"v": x}) for x in (V, t.Neg(V)))
    if d.kind in ("loss", "score_loss", "regularizer"):
        return given[0]
    if d.kind == "weight" or not any(has_kinks(x) for formula in given for x in t.entries(formula)):
        return None
    if not all(map(_is_exportable, given)):
        raise InputError("the loss is an integral, and exported code needs a closed form")
    if d.kind == "bayes_risk":
        return loss_of_risk(_with_probabilities(t.entries(given[0])[0], t.Var("p", (Y,))))
    return _pairwise(d)


def _mapped(change: Callable[[t.Node], t.Node], formula: t.Formula) -> t.Formula:
    return tuple(map(change, formula)) if isinstance(formula, tuple) else change(formula)


def _simplex_conditions(probabilities: t.Formula, single: bool) -> list[t.Node]:
    """What an inverse link has to meet, beyond what its form shows."""
    if single:
        eta = pair(probabilities)[0]
        return [f.compare(x, ">=", f.ZERO) for x in (eta, f.minus(f.ONE, eta)) if not is_positive(x)]
    entry = f.folded(at_class(probabilities, t.Var("i")))
    conditions = [] if is_positive(entry) else [f.compare(entry, ">=", f.ZERO)]
    match entry:
        case t.Div(top, t.Over("sum", body, (index,), None)) if t.substitute(body, {index: t.Var("i")}) == top:
            return conditions
    return [*conditions, f.compare(t.Over("sum", entry, ("i",)), "==", f.ONE)]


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

    loss, where = _as_defined(d), []
    if loss is None:
        loss = found("partial_loss", "the partial loss")
        where += f.conjuncts(f.both(results["partial_loss"].domain, results["partial_loss"].where))
        if d.kind == "weight" and any(map(has_kinks, t.entries(loss))):
            # The formula may fail at a tie. The loss, an integral, is continuous there, so a piece beside it serves.
            loss = _mapped(lambda x: one_piece(x, lambda _: _INTO_THE_INTERVAL), _composed(loss, ETA, True))
    elif d.orientation == "reward":
        loss = _mapped(t.Neg, loss)
    if not _is_exportable(loss):
        raise InputError("the loss is an integral, and exported code needs a closed form")
    inverse_link = results.get("inverse_link")
    if d.kind in SCORE_KINDS:
        return Formulas(_mapped(without_small_products, loss), None, d.scalar_score, inverse_link)

    link_range: list[t.Node] = []
    if d.is_composed:
        probabilities = d.inverse_link or found("inverse_link", "the inverse of the link")
        single = not has_vector(probabilities)
        link_range = _simplex_conditions(probabilities, single)
        reaches_boundary = bool(link_range)
        if d.inverse_link is None:
            for condition in f.conjuncts(f.both(results["inverse_link"].domain, results["inverse_link"].where)):
                (link_range if f.varies(condition) else where).append(condition)
    else:
        single = d.kind == "weight" or (
            d.classes == 2 and not d.kind.startswith("pairwise") and ETA in _nodes(d.formula or ())
        )
        probabilities, reaches_boundary = ETA if single else t.Var("p", (Y,)), True
    loss = _composed(loss, ETA if single else t.Var("p", (Y,)), single)
    loss = as_written = _mapped(f.folded, loss)
    loss = _mapped(without_small_products, loss)
    near_boundary = None
    if reaches_boundary and any(map(may_be_indeterminate, t.entries(loss))):
        loss = _mapped(with_limits_in_conditions, loss)
        near_boundary = _composed(_mapped(stepped_inward, loss), probabilities, single)
    loss = _composed(loss, probabilities, single)
    if d.is_composed and (d.link is not None or d.kind != "loss"):
        _check_composition(d, _composed(as_written, probabilities, single), single)
    where = [t.entries(_composed(x, probabilities, single))[0] if f.varies(x) else x for x in where]
    return Formulas(loss, near_boundary, single, inverse_link, tuple(link_range), tuple(where))


def _plain(node: t.Node) -> t.Node:
    if isinstance(node, t.Call) and node.name == "settled":
        return _plain(node.args[0])
    return t.map_children(node, _plain)


def _check_composition(definition: Definition, loss: t.Formula, single: bool) -> None:
    """The findings describe the optimal prediction. That is the given link's only if the loss is proper, so compare."""
    arithmetic, canonical = precise(40), definition.link == _CANONICAL
    for setting in settings(definition)[:2]:
        n = setting.n
        model = NumericLoss(replace(definition, link=None) if canonical else definition, setting, arithmetic)
        run = compile_formula(_plain(at_class(loss, Y)), arithmetic)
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
