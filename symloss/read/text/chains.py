"""A loss that is printed as a chain of `=`. One side is read, and the others must have its values."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

from symloss.numeric.evaluate import NoValue, evaluate
from symloss.read.core.conventions import decodings, shown
from symloss.read.core.labels import is_single
from symloss.read.core.readings import Draft
from symloss.read.core.scope import Scope
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

_POINTS = 24


def one_side(sides: Sequence[list[Draft]], scope: Scope) -> list[Draft]:
    """The first side that has just one reading, or else the first."""
    readings = [[x.formula for x in decodings(drafts, scope)] for drafts in sides]
    chosen = next((k for k, formulas in enumerate(readings) if len(formulas) == 1), 0)
    for formulas in readings:
        if not any(_seem_equal(one, other, scope) for one in readings[chosen] for other in formulas):
            first, second = (shown(x[0], scope.parameters) for x in (readings[chosen], formulas))
            raise InputError(f"two sides of this chain do not have the same values; keep one\n  {first}\n  {second}")
    return sides[chosen]


def _seem_equal(one: t.Formula, other: t.Formula, scope: Scope) -> bool:
    entries = (*t.entries(one), *t.entries(other))
    nodes = [x for entry in entries for x in t.walk(entry)]
    if one == other or any(isinstance(x, t.Unknown) for x in nodes):
        return one == other
    has_one_score = [any(t.Var("v") in t.walk(x) for x in t.entries(formula)) for formula in (one, other)]
    if has_one_score[0] != has_one_score[1]:
        return False
    n = scope.classes or (2 if len(entries) > 2 or any(map(is_single, entries)) else 3)
    arities = {x.name: len(x.indices) for x in nodes if isinstance(x, t.Param)}
    if n ** max(2, *arities.values(), 0) > 10**4:
        raise InputError("with so many classes the sides of a chain are not compared; keep one")
    chooser, compared = random.Random(1), 0
    for _ in range(_POINTS):
        weights, v = [chooser.uniform(0.1, 1) for _ in range(n)], [chooser.uniform(-3, 3) for _ in range(n + 1)]
        p, y = [x / sum(weights) for x in weights], chooser.randint(1, n)
        scores = v[0] if has_one_score[0] else [x - sum(v[:n]) / n for x in v] if scope.centred else v
        point = {"n": n, "y": y, "p": p, "eta": p[0], "v": scores}
        parameters = {
            name: [chooser.uniform(0.1, 2) for _ in range(n**arity)] if arity else chooser.uniform(0.1, 2)
            for name, arity in arities.items()
        }
        try:
            a, b = (evaluate(x[y - 1] if isinstance(x, tuple) else x, point, parameters) for x in (one, other))
        except NoValue:
            continue
        if not math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12):
            return False
        compared += 1
    return compared > 0
