"""The least risk on a domain of several scores, along whose edge a search on straight lines would stall."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise, product
from typing import Any

import numpy as np

from symloss.numeric.arithmetic import NoValue
from symloss.numeric.boundary import CurvedDomain
from symloss.numeric.evaluate import compile_formula
from symloss.numeric.losses import NumericLoss, trees_of
from symloss.numeric.minimise import minimise
from symloss.numeric.optimum import is_piecewise
from symloss.numeric.samples import Setting
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition

_ROUNDING = 1e-10
_WALL = 1e8
"""What the smooth search is told where a formula has no value."""


def _written_out(domain: t.Node | None, size: int) -> Iterator[t.Node]:
    """Its conditions, one for each link of a chain and each value of a free index."""
    for condition in t.conjuncts(domain):
        links = [condition]
        if isinstance(condition, t.Compare):
            links = [t.Compare((x,), sides) for x, sides in zip(condition.operators, pairwise(condition.operands))]
        for link in links:
            indices = sorted(t.free_names(link) - {"n", "v"})
            for values in product(range(1, size + 1), repeat=len(indices)):
                yield t.substitute(link, dict(zip(indices, map(t.number, values))))


def _ties_scores(condition: t.Node) -> bool:
    """Whether it says more than that one score lies in an interval."""
    nodes = list(t.walk(condition))
    entries = {x for x in nodes if isinstance(x, t.Var) and x.name == "v"}
    return len(entries) > 1 or any(isinstance(x, t.Over) and "v" in t.free_names(x) for x in nodes)


class Domain:
    """Taken as closed, and up to rounding: no float lies on a sphere."""

    def __init__(self, definition: Definition, setting: Setting) -> None:
        conditions = list(_written_out(definition.domain, NumericLoss(definition, setting).size))
        self.loss = NumericLoss(replace(definition, domain=t.conjunction(conditions)), setting)
        self._curved = CurvedDomain(self.loss)
        relations = [x for x in conditions if isinstance(x, t.Compare)]
        self._strict = [
            compile_formula(t.Add((x.operands[0], t.Neg(x.operands[1])))) for x in relations if x.operators[0] in "<>"
        ]
        self.is_union = any(_ties_scores(x) for x in conditions if x not in relations)
        self.is_box = definition.link is None and not any(map(_ties_scores, conditions))
        trees = [*trees_of(definition), *conditions]
        self.is_smooth = not any(is_piecewise(x) for tree in trees for x in t.walk(tree))

    def _scope(self, x: Sequence[float]) -> Any:
        return self.loss.at_score(self.loss.score(list(x)))

    def allows(self, x: Sequence[float]) -> bool:
        with suppress(NoValue):
            scope, slack = self._scope(x), _ROUNDING * max(1, *map(abs, x))
            gaps = (-abs(gap(scope)) if is_equation else gap(scope) for gap, is_equation in self._curved.joint)
            return all(gap >= -slack for gap in gaps) and not any(fails(scope) for fails in self._curved.others)
        return False

    def is_on_open_edge(self, x: Sequence[float]) -> bool:
        return any(abs(gap(self._scope(x))) < 1e-8 for gap in self._strict)

    def nearest(self, x: Sequence[float]) -> list[float]:
        """An allowed point near x; or x, if none is found."""
        with suppress(NoValue):
            return [float(entry) for entry in self._curved.nearest(list(x))]
        return list(x)

    def descend(self, p: Sequence[float], start: Sequence[float]) -> tuple[list[float], bool]:
        """Where sequential quadratic programming ends, and whether it has converged there.

        Near a pole it may report success too soon, so it has converged only when a restart gains nothing."""
        x = list(start)
        for _ in range(4):
            before = self._curved.risk(p, x)
            x, has_succeeded = self._programmed(p, x)
            if abs(before - self._curved.risk(p, x)) < 1e-11 * (1 + abs(before)):
                return x, has_succeeded and self.allows(x)
        return x, False

    def _programmed(self, p: Sequence[float], start: Sequence[float]) -> tuple[list[float], bool]:
        from scipy.optimize import minimize

        basis, origin = np.array(self.loss.basis, float), np.array(start, float)

        def in_steps(function: Callable[[list[float]], Any], missing: Any) -> Callable[[Any], Any]:
            def value(steps: Any) -> Any:
                with suppress(NoValue):
                    if np.isfinite(found := np.array(function((origin + steps @ basis).tolist()), float)).all():
                        return found
                return missing

            return value

        def constraint(kind: str, gaps: list[Any]) -> dict[str, Any]:
            def values(x: list[float]) -> list[float]:
                scope = self._scope(x)
                return [1e-3 * gap(scope) for gap in gaps]  # they share the risk's tolerance, and need less

            return {"type": kind, "fun": in_steps(values, np.full(len(gaps), -_WALL))}

        equations = [gap for gap, is_equation in self._curved.joint if is_equation]
        inequalities = [gap for gap, is_equation in self._curved.joint if not is_equation]
        constraints = [constraint(kind, gaps) for kind, gaps in (("eq", equations), ("ineq", inequalities)) if gaps]
        with warnings.catch_warnings(action="ignore"):
            found = minimize(
                in_steps(lambda x: self.loss.risk(p, x), _WALL),
                np.zeros(len(basis)),
                method="SLSQP",
                jac="3-point",
                constraints=constraints,
                options={"ftol": 1e-13, "maxiter": 20},
            )
        return self.nearest((origin + found.x @ basis).tolist()), bool(found.success and found.fun < _WALL)

    def slide(self, p: Sequence[float], start: Sequence[float]) -> tuple[list[float], bool]:
        """The same without derivatives, which is slower. It has converged when two restarts gain nothing."""
        x, value, idle = list(start), self._curved.risk(p, start), 0
        for size in (0.3, 0.02, 0.1, 0.005) * 3 if value < math.inf else ():
            before = value
            value, there = minimise(lambda z: self._curved.risk(p, z), x, self.loss.basis, size, 1e-8)
            x, idle = self.nearest(there), idle + 1 if before - value < 1e-10 * (1 + abs(value)) else 0
            if idle == 2:
                return x, self.allows(x)
        return x, False
