"""The least risk on a domain with an equation or a curved boundary, along which a search on straight lines stalls.

Each trial point is first moved onto the constraints, so the search is free to slide along them.
"""

from __future__ import annotations

import math
from contextlib import suppress
from itertools import pairwise

from symloss.numeric.arithmetic import NoValue
from symloss.numeric.calculus import Vector, combined, dot, moved
from symloss.numeric.evaluate import Compiled, compile_failures, compile_formula
from symloss.numeric.losses import NumericLoss
from symloss.numeric.minimise import minimise
from symloss.syntax import tree as t

_ON_THE_BOUNDARY = 1e-13
_STEP = 1e-7
_AGREEMENT = 1e-8


class CurvedDomain:
    """That of a loss in floats. Its `joint` conditions have no free index; each is a gap that must not be negative, or
    if it is an equation, must be zero. The `others` only rule points out."""

    def __init__(self, loss: NumericLoss) -> None:
        self.loss, self.joint, self.others = loss, list[tuple[Compiled, bool]](), list[Compiled]()
        for condition in t.conjuncts(loss.definition.domain):
            has_index = not t.free_names(condition) <= {"n", "v"}
            if isinstance(condition, t.Compare) and not has_index and "!=" not in condition.operators:
                for operator, (left, right) in zip(condition.operators, pairwise(condition.operands)):
                    gap = t.Add((right, t.Neg(left)) if "<" in operator else (left, t.Neg(right)))
                    self.joint.append((compile_formula(gap), operator == "=="))
            else:
                self.others.append(compile_failures(condition, ("n", "v")))

    def nearest(self, x: Vector) -> Vector:
        """A point nearby that meets the joint conditions, by Newton's method on each one that fails."""
        loss = self.loss
        for _ in range(60):
            gaps = ((gap, gap(loss.at_score(loss.score(x))), is_equation) for gap, is_equation in self.joint)
            broken = [(gap, size) for gap, size, is_equation in gaps if is_equation or size < 0]
            if all(abs(size) < _ON_THE_BOUNDARY for _, size in broken):
                return x
            gap, size = max(broken, key=lambda pair: abs(pair[1]))
            slopes = [(gap(loss.at_score(loss.score(moved(x, d, _STEP)))) - size) / _STEP for d in loss.basis]
            if not any(slopes):
                break
            x = combined(x, loss.basis, [-size * slope / dot(slopes, slopes) for slope in slopes])
        raise NoValue("no allowed prediction was found nearby")

    def risk(self, p: Vector, x: Vector) -> float:
        """At the nearest allowed point. The distance to it is added, or the search would drift away from the domain."""
        with suppress(NoValue):
            near = self.nearest(x)
            if not any(fails(self.loss.at_score(self.loss.score(near))) for fails in self.others):
                return float(self.loss.risk(p, near)) + math.dist(x, near) ** 2
        return math.inf

    def least_risk(self, p: Vector, starts: list[Vector]) -> float | None:
        """The value on which two searches from different starts agree, each restarted until it gains nothing."""
        weights, found = [float(x) for x in p], list[float]()
        for start in starts:
            value, x = self.risk(weights, start), start
            for size in (0.3, 0.02, 0.1, 0.005) if value < math.inf else ():
                before = value
                value, x = minimise(lambda z: self.risk(weights, z), x, self.loss.basis, size, 1e-7)
                if before - value < _AGREEMENT:
                    found.append(value)
                    break
            if len(found) > 1 and sorted(found)[1] - min(found) < _AGREEMENT * (1 + abs(min(found))):
                return min(found)
        return None
