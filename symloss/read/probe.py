"""A search for a point inside the domain where the loss has no real value. Finding none proves nothing."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

from symloss.numeric.evaluate import FLOATS, NoValue, OutOfReach, compile_formula, count_at, precise, scope_of
from symloss.read.core import limits
from symloss.read.core.assumptions import holds, samples, values_of, with_values
from symloss.read.core.consistency import CANONICAL, all_parts, nodes
from symloss.read.core.satisfy import instances, is_impossible
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.syntax.listing import listed
from symloss.syntax.plain import to_text

Point = dict[str, Any]
_WORK = 150_000
_SHARES = tuple(map(Fraction, ("0.37", "0.83", "0.09", "0.61", "0.23", "0.993", "0.007", "0.999997", "0.000003")))
_SCORES = tuple(
    map(Fraction, ("0.37", "-0.61", "1.7", "-2.3", "0.93", "-0.97", "4.9", "-5.3", "23.1", "-21.7", "317", "-311"))
)
_SATURATING = ("exp", "sinh", "cosh", "erf", "tanh", "sigmoid")
_HIGH_POWER, _MOST_LISTED = 6, 8


def _is_empty(domain: t.Node, d: Definition, counts: Sequence[int]) -> bool:
    """Whether no score meets it. If sums tie the scores together, that is asked for each of a few class counts."""
    assumptions = [with_values(x, values_of(d)) for x in d.assumptions]
    if is_impossible([*instances(domain, 2), *assumptions], d.classes):
        return True
    total = t.Compare(("==",), (t.Over("sum", t.Var("v", (t.Var("i"),)), ("i",)), t.number(0)))
    conditions = [domain] if d.scores == "free" or d.scalar_score else [domain, total]
    has_sums = any(isinstance(x, t.Over) for condition in conditions for x in t.walk(condition))
    if not has_sums or not d.score_per_class or max(counts) > _MOST_LISTED:
        return False
    cases = (([listed(x, n) for condition in conditions for x in instances(condition, n)], n) for n in counts)
    return all(is_impossible([*each, *assumptions], n) for each, n in cases)


def check_defined(definition: Definition) -> None:
    d = definition
    values, counts = values_of(d), [d.classes] if d.classes else [d.min_classes, d.min_classes + 1, d.min_classes + 4]
    domain = d.domain and with_values(d.domain, values)
    if domain and _is_empty(domain, d, counts):
        raise InputError(f"no score meets the domain {to_text(domain)[:100]}")
    formulas = [(key, formula) for key, formula in all_parts(d) if key != "domain" and formula != CANONICAL]
    for n in counts:
        for parameters in samples(d, n, 3) if n <= 1000 else ():
            for key, formula in formulas:
                if not any(isinstance(x, t.Unknown | t.Integral) for x in nodes(formula)):
                    entries = [with_values(entry, values) for entry in t.entries(formula)]
                    _Probe(d, key, n, parameters, domain).run(entries, _WORK // len(formulas) // len(counts))


class _Probe:
    def __init__(self, definition: Definition, key: str, n: int, parameters: Point, domain: t.Node | None) -> None:
        self.definition, self.key, self.n, self.parameters = definition, key, n, parameters
        self.on_scores = key in ("margin", "score_loss", "inverse_link") or key == "decode" and definition.is_score_loss
        self.decisions = count_at(definition.target.decisions, n)
        self.domain = domain if self.on_scores else None

    def points(self) -> Iterator[Point]:
        n, chooser = self.n, random.Random(1)
        if self.key == "cost":
            yield from ({"d": d} for d in range(self.decisions, 0, -1))
        elif self.on_scores:
            # On the edge of a domain the loss is a limit, so round numbers are tried only when there is none.
            for score in (*_SCORES, *(() if self.domain else map(Fraction, (0, 1, -1)))):
                others = range(count_at(self.definition.dimension, n) - 1)
                v = [score, *(score * Fraction(chooser.randint(-90, 90), 100) for _ in others)]
                mean = sum(v) / n if self.definition.scores != "free" else 0
                yield {"v": score if self.definition.scalar_score else [x - mean for x in v]}
        elif self.key == "weight":
            yield from ({"c": share} for share in _SHARES)
        elif self.key.startswith("pairwise") or n == 2:
            yield from ({"eta": share, "p": [share, 1 - share]} for share in (*_SHARES, Fraction(1, 2)))
        else:
            for share, place in product(_SHARES, sorted({0, 1, n - 1})):
                rest = [chooser.randint(1, 9) for _ in range(n - 1)]
                p = (
                    [(1 - share) * weight / sum(rest) for weight in rest]
                    if n < 50
                    else [(1 - share) / (n - 1)] * (n - 1)
                )
                yield {"p": [*p[:place], share, *p[place:]]}
            yield {"p": [Fraction(1, n)] * n}

    def run(self, entries: list[t.Node], work: int) -> None:
        labelled = len(entries) == 1 and "y" in t.free_names(entries[0])
        labels = list(range(1, self.n + 1) if self.n <= 6 else (1, 2, self.n)) if labelled else [1]
        cost = sum(limits.cost(entry, self.n) for entry in entries) * len(labels) + 10 * self.n
        points = [point for _, point in zip(range(work // cost), self.points())]
        scopes = [(point, scope_of({"n": self.n, **point}, self.parameters, FLOATS)) for point in points]
        scopes = [(point, scope) for point, scope in scopes if self.domain is None or holds(self.domain, scope)]
        outputs: list[list[float]] = [[] for _ in scopes]
        for entry, y in product(entries, labels):
            label = {"y": y} if labelled else {}
            run = compile_formula(entry)
            for output, (point, scope) in zip(outputs, scopes):
                try:
                    output.append(run(scope | label))
                except NoValue:
                    self.confirm(entry, point | label)
            if self.domain is None and self.key not in ("weight", "cost"):
                self.look_for_poles(entry, [(point | label, scope | label) for point, scope in scopes])
        if self.key == "inverse_link":
            for output, (point, _) in zip(outputs, scopes):
                self.check_probabilities(output, point)
        if self.key == "decode":
            for output, (point, _) in zip(outputs, scopes):
                self.check_decision(output, point)

    def confirm(self, entry: t.Node, point: Point) -> None:
        """Floats found no value. Look again with more digits, and name the part of the formula at fault."""
        fault = _fault(entry, scope_of({"n": self.n, **point}, self.parameters, precise(60)))
        if fault is None:
            return
        node, scope = fault
        if isinstance(node, t.Var | t.Param):
            raise InputError(f"`{self.key}` asks for {to_text(node)}, which does not exist at {self.place(point)}")
        operand = node.denominator if isinstance(node, t.Div) else next(t.children(node), node)
        value = compile_formula(operand, precise(60))(scope)
        # Under a sign, as under the operation at fault, a sum that cancels down to its rounding counts as zero.
        is_zero = compile_formula(t.Call("sign", (operand,)), precise(60))(scope) == 0
        edge = is_zero or abs(value) == 1 and isinstance(node, t.Call) and node.name in ("atanh", "erfinv")
        is_near_edge = edge or abs(value) < 1e-40
        if is_near_edge and any(_saturates(x) for x in t.walk(operand)) and point.get("v") not in (0, [0] * self.n):
            return  # perhaps only rounding
        what = "undefined" if edge or (isinstance(node, t.Call) and node.name == "Gamma") else "complex"
        gated = any(isinstance(x, t.Call) and x.name == "ind" for x in t.walk(entry))
        note = " (also when it is multiplied by an indicator that is 0; use `a if condition else b`)" * gated
        raise self.refusal(f"is {what} at {self.place(point)}, because of {to_text(node)[:80]}{note}")

    def look_for_poles(self, node: t.Node, scopes: list[tuple[Point, Point]]) -> None:
        """A continuous denominator that takes both signs is zero somewhere between."""
        if isinstance(node, t.If) or (isinstance(node, t.Over) and node.condition):
            return
        if isinstance(node, t.Over):
            scopes = [(point, scope | dict.fromkeys(node.indices, 1)) for point, scope in scopes]
        if isinstance(node, t.Div) and not any(_jumps(x) for x in t.walk(node.denominator)):
            run, signs = compile_formula(node.denominator), dict[bool, Point]()
            for point, scope in scopes:
                try:
                    if abs(value := run(scope)) > 1e-9:
                        signs.setdefault(value > 0, point)
                except NoValue:
                    continue
            if len(signs) == 2:
                between = f"{self.place(signs[True])} and {self.place(signs[False])}"
                raise self.refusal(f"is undefined between {between}, where {to_text(node.denominator)[:80]} is zero")
        for child in t.children(node):
            self.look_for_poles(child, scopes)

    def check_probabilities(self, output: list[float], point: Point) -> None:
        if any(not -1e-6 <= x <= 1 + 1e-6 for x in output):
            raise self.refusal(f"is not between 0 and 1 at {self.place(point)}")
        if len(output) == self.n and abs(sum(output) - 1) > 1e-6:
            raise self.refusal(f"sums to {sum(output):.4g} over the classes, not to 1, at {self.place(point)}")

    def check_decision(self, output: list[float], point: Point) -> None:
        for x in output:
            if abs(x - round(x)) > 1e-9 or not 1 <= round(x) <= self.decisions:
                raise InputError(
                    f"`decode` leaves a prediction without a decision: its value is {x:.4g} at {self.place(point)}, "
                    f"and the decisions are 1, ..., {self.decisions}"
                )

    def place(self, point: Point) -> str:
        def show(value: Any) -> str:
            if isinstance(value, list):
                return "(" + ", ".join(map(show, value[:7])) + (", ...)" if len(value) > 7 else ")")
            return f"{float(value):.6g}"

        hidden = "p" if self.key.startswith("pairwise") else "eta"
        return ", ".join(f"{name} = {show(x)}" for name, x in (point | self.parameters).items() if name != hidden)

    def refusal(self, what: str) -> InputError:
        hints = ["a condition on the parameters"] if self.parameters else []
        if self.on_scores:
            hints.append("a `domain` for v")
        return InputError(f"`{self.key}` {what}" + (f"; {' or '.join(hints)} may be missing" if hints else ""))


def _saturates(x: t.Node) -> bool:
    """Whether its values may differ by more digits than are carried."""
    if isinstance(x, t.Pow):
        exponent = limits.rational(x.exponent)
        return exponent is None or abs(exponent) > _HIGH_POWER
    return isinstance(x, t.Call) and x.name in _SATURATING


def _jumps(x: t.Node) -> bool:
    return (
        isinstance(x, t.If)
        or (isinstance(x, t.Call) and x.name in ("ind", "sign", "tan", "Gamma"))
        or (isinstance(x, t.Over) and x.condition is not None and bool(t.free_names(x.condition) & {"p", "v", "eta"}))
    )


def _fault(node: t.Node, scope: Point) -> tuple[t.Node, Point] | None:
    """The innermost part of a formula that has no value, with the values of the indices there."""
    try:
        compile_formula(node, precise(60))(scope)
        return None
    except OutOfReach:
        return None
    except NoValue:
        pass
    if isinstance(node, t.If | t.Over):
        indices = node.indices if isinstance(node, t.Over) else ()
        for at in product(range(1, scope["n"] + 1), repeat=len(indices)):
            local, test = scope | dict(zip(indices, at)), node.condition or t.Const("true")
            try:
                taken = compile_formula(test, precise(60))(local)
            except NoValue:
                return _fault(test, local)
            if isinstance(node, t.If):
                return _fault(node.then if taken else node.otherwise, local)
            if taken and (found := _fault(node.body, local)):
                return found
        return None
    for child in t.children(node):
        try:
            compile_formula(child, precise(60))(scope)
        except NoValue:
            return _fault(child, scope)
    return node, scope
