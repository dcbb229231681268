"""Whether a claimed derivative looks like one by the probabilities. It can withhold a refutation, or be a hint."""

from __future__ import annotations

import math
from collections.abc import Sequence

from symloss.numeric.arithmetic import NoValue, OutOfReach
from symloss.numeric.evaluate import evaluate
from symloss.record.findings import Ruling
from symloss.syntax import tree as t
from symloss.syntax.claims import Reading
from symloss.syntax.definition import Definition

_STEP = 1e-4


def is_slope(d: Definition, reading: Reading, losses: Sequence[t.Formula], refutation: Ruling) -> bool | None:
    """Compare with differences of each loss as mass moves from class 2 to class 1, in the refutation's setting.

    The scores are the log-odds, or the logarithms of the probabilities. None says that nothing could be compared.
    """
    n = d.classes or int(evaluate(t.entries(dict(refutation.point)["n"])[0]))
    given = [*((x.name, x.value) for x in d.parameters if x.value), *refutation.point_parameters]
    parameters = {name: [*map(evaluate, x)] if isinstance(x, tuple) else evaluate(x) for name, x in given}

    def at(formula: t.Formula, y: int, moved: float = 0, **indices: int) -> float:
        p = [(k + 0.3) / (n * (n + 1) / 2 + 0.3 * n) for k in range(1, n + 1)]
        p[:2] = p[0] + moved, p[1] - moved
        entry = formula[y - 1] if isinstance(formula, tuple) else formula
        v = math.log(p[0] / p[1]) if d.scalar_score else [*map(math.log, p)]
        return float(evaluate(entry, {"n": n, "y": y, "v": v, "p": p, "eta": p[0], **indices}, parameters))

    def claimed(y: int) -> float:
        if d.scalar_score:
            return at(reading.formula, y)
        pairs = [
            (k, m) for k in (1, 2) for m in (1, 2) if k == m or refutation.key == "hessian" and not reading.entries
        ]
        pairs = [(k, m) for k, m in pairs if k == y or reading.entries != "true class"]
        return sum(
            (-1) ** (k + (m if refutation.key == "hessian" else 1)) * at(reading.formula, y, k=k, m=m) for k, m in pairs
        )

    def slope(loss: t.Formula, y: int) -> float:
        below, here, above = (at(loss, y, moved) for moved in (-_STEP, 0, _STEP))
        return (above - below) / (2 * _STEP) if refutation.key == "gradient" else (above - 2 * here + below) / _STEP**2

    classes = (1,) if reading.entries in ("true class", "margin") else (1, 2)
    if not losses:
        return None
    try:
        return any(
            all(math.isclose(claimed(y), sign * slope(loss, y), rel_tol=1e-3, abs_tol=1e-5) for y in classes)
            for loss in losses
            for sign in ((1, -1) if d.orientation == "reward" else (1,))
        )
    except (NoValue, OutOfReach, KeyError):
        return None
