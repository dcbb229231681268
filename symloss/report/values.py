"""The exact values of a loss and of its results at one point."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import product
from typing import Any

import sympy as sp
from sympy.core.evalf import PrecisionExhausted

from symloss.algebra.raising import to_tree
from symloss.algebra.terms import Unsupported
from symloss.kernel.core.goals import Rejected
from symloss.record.findings import MOST_VALUES, Named, Point, Result, ValueAt
from symloss.record.questions import QUANTITIES
from symloss.report.evaluation import Evaluator, require_value
from symloss.report.statements import given_loss
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.syntax.statement import free_occurrences
from symloss.tidy.numerals import rounded

_DIGITS, _LONGEST, _MOST_BITS = 10, 120, 600


def values_at(d: Definition, results: Sequence[Result], point: Point, digits: int) -> Iterator[tuple[ValueAt, ...]]:
    """All the values so far, after each result."""
    bare = Evaluator(d)
    at = Evaluator(
        d,
        classes=point.classes or None,
        values=_exact(point.variables, bare),
        parameter_values=_exact(point.parameters, bare),
    )
    try:
        loss = given_loss(d, digits)
        formula = next(t.children(loss.relation))
        found = list(_values(Result("loss", formula, domain=t.conjunction(loss.hypotheses)), at))
    except (Unsupported, Rejected):
        found = [ValueAt("loss", reason="it has no formula that holds at every prediction")]
    yield tuple(found)
    for result in results:
        found += _values(result, at)
        yield tuple(found)


def _exact(named: Named, bare: Evaluator) -> dict[str, Any]:
    numbers = {x: bare.build(x, {}) for _, value in named for x in set(t.entries(value))}
    return {name: tuple(map(numbers.get, x)) if isinstance(x, tuple) else numbers[x] for name, x in named}


def _values(result: Result, at: Evaluator) -> list[ValueAt]:
    """One for each choice of the classes that the point leaves open, if those are few."""
    d, key = at.definition, result.key
    if result.rows(d.classes) or d.functions:
        return [ValueAt(key, reason="it is not one number")]
    names = {name for entry in t.entries(result.formula) for name in t.free_names(entry)}
    if isinstance(result.formula, tuple):
        names.add("y")
    open_classes = [name for name in "ykm" if name in names and name not in at.values]
    missing = _missing(result, at)
    if open_classes and (not at.classes or d.dimension or at.classes ** len(open_classes) > MOST_VALUES):
        missing += open_classes
    if missing:
        return [ValueAt(key, reason=f"the point does not give {', '.join(missing)}")]
    found = []
    for classes in product(range(1, (at.classes or 0) + 1), repeat=len(open_classes)):
        chosen = dict(zip(open_classes, classes))
        values = {**at.values, **{name: sp.Integer(k) for name, k in chosen.items()}}
        found.append(replace(_value(result, replace(at, values=values)), classes=tuple(chosen.items())))
    if len({x.reason for x in found}) == 1 and found[0].reason:
        return [ValueAt(key, reason=found[0].reason)]
    return found


def _missing(result: Result, at: Evaluator) -> list[str]:
    """The letters that the value, or the question whether it is valid, depends on, and that the point lacks."""
    d, missing = at.definition, list[str]()
    fixed = {x.name for x in d.parameters if x.value is not None}
    quantity = QUANTITIES.get(result.key)
    nodes = [*t.entries(result.formula), *t.conjuncts(result.validity)]
    for x in (x for node in nodes for x in free_occurrences(node)):
        if isinstance(x, t.Param):
            is_given = x.name in fixed or x.name in at.parameter_values
        elif x.name == "n" or (not x.indices and x.name in "ijklmy"):
            is_given = True
        else:
            is_given = x.name in at.values and isinstance(at.values[x.name], tuple) == bool(x.indices)
        if not is_given:
            missing.append("p" if x == t.Var("eta") else x.name)
    # A formula such as 2 is the weight only for 0 < c < 1, so it has a value only at a point.
    missing += [x for x in (quantity and quantity.variables or ()) if x not in (*"ykm", *at.values)]
    if not at.classes and any(isinstance(x, t.Over) or x == t.Var("n") for node in nodes for x in t.walk(node)):
        missing.append("n")
    return list(dict.fromkeys(missing))


def _value(result: Result, at: Evaluator) -> ValueAt:
    formula = result.formula[int(at.values["y"]) - 1] if isinstance(result.formula, tuple) else result.formula
    try:
        at.require_valid(result)
        value = sp.S.One * at.build(formula, {})
        require_value(value)
        decimal = _decimal(value)
    except (InputError, TypeError, ValueError) as error:  # SymPy will not compare what has no real value.
        return ValueAt(result.key, reason=str(error) if isinstance(error, InputError) else "it has no value there")
    try:
        exact = to_tree(value)
    except Unsupported:
        exact = None
    if (
        decimal
        and exact
        and (
            t.size(exact) > _LONGEST
            or any(x.p.bit_length() + x.q.bit_length() > _MOST_BITS for x in value.atoms(sp.Rational))
        )
    ):
        exact = None
    return ValueAt(result.key, exact=exact, decimal=decimal, reason="" if exact or decimal else "it was not evaluated")


def _decimal(value: sp.Expr) -> str:
    """Empty if the digits cannot be vouched for, as for a zero in disguise."""
    if value in (sp.oo, -sp.oo):
        return ""
    digits = rounded(value, _DIGITS) or _by_sympy(value)
    if digits is None:
        return ""
    digits = digits.normalize()
    return f"{digits:f}" if -6 < digits.adjusted() < _DIGITS else f"{digits:e}"


def _by_sympy(value: sp.Expr) -> Decimal | None:
    """For what has no enclosure, such as an integral. SymPy takes log(1 + x) for 0 if x is small, and says nothing."""
    try:
        number = value.evalf(_DIGITS, strict=True)
        if any(x.evalf(_DIGITS, strict=True) == 0 for x in value.atoms(sp.log)):
            return None
    except PrecisionExhausted:
        return None
    if not number.is_real:
        raise InputError("the formula has no real value there")
    return Decimal(str(number)) if number.is_Number else None
