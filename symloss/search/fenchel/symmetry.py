"""Tactics for whether the partial losses have a constant sum."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.limits import SMALL
from symloss.algebra.normal import normal
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import EACH, LAST_SCORE, ONE, ZERO, Unsupported, V, Vector
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import inner_loss, space_of
from symloss.kernel.losses.regularizer import KIND
from symloss.kernel.losses.rules.fenchel.symmetry import KEY, sum_at, whole_sum, witness_names
from symloss.kernel.losses.space import Space
from symloss.kernel.losses.vectors import listed
from symloss.record.findings import Named
from symloss.search.core.cases import sides_of
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks
from symloss.syntax import tree as t
from symloss.tidy.forms import tidy
from symloss.tidy.gather import is_parametric, length

_MOST_LISTED, _LONGEST_ON_CURVES = 6, 120
_HALF = sp.S.Half


def symmetric(prover: Prover, goal: Holds | Shows) -> Proof | None:
    loss = goal.loss
    if goal.key != KEY:
        return None
    if loss.definition.link is not None:
        return prover.by("sum_behind_link", goal)
    if loss.kind == KIND:
        return prover.by("unbounded_sum", goal)
    is_given = loss.kind == "loss" and not loss.definition.functions
    if not is_given and (proof := prover.by("strict_at_centre", goal)):
        return proof
    if loss.kind == "weight" or any(isinstance(x, t.Integral) for f in loss.definition.formulas for x in t.walk(f)):
        return None
    if isinstance(goal, Shows):
        return prover.by("sums_differ", goal)
    if goal.truth == 1 and loss.kind == "bayes_risk" and not loss.definition.is_score_loss:
        total = normal(loss.total(loss.partial), replace(loss.inside, generic=True))
        if is_parametric(total) and (proof := prover.by("constant_off_ties", goal, total=total)):
            return proof
    if loss.n.is_Integer and loss.n <= _MOST_LISTED and not loss.ctx.explicit:
        return prover.by("list_classes", goal)
    if goal.truth == 1:
        return first(prover.by("constant_sum", goal, total=x) for x in _totals(loss))
    space, earlier = space_of(loss), list(prover.splitters)
    if space.are_reports and loss.definition.is_family:
        # Many losses are unbounded towards a vertex. Where that depends on a sign, the curves below say so more simply.
        if proof := _differ(prover, goal, _moved(space, ZERO), _moved(space, 1 - SMALL)):
            return proof
        simple = [x for x in prover.splitters if x not in earlier and _is_simple_threshold(x, loss)]
        prover.splitters = earlier
        if simple:  # Cases on a parameter are cheaper than the sign of the gap at a plain point.
            curves = ((u, v) for u, v in _pairs(loss) if any(SMALL in tm.symbols(x) for x in listed(v)))
            proof = first(_differ(prover, goal, u, v) for u, v in curves)
            for x in simple:
                prover.suggest(x)
            return proof
    return first(_differ(prover, goal, u, v) for u, v in _pairs(loss))


def _is_simple_threshold(x: Expr, loss: Loss) -> bool:
    """Whether it is linear in one parameter, and of a sign that is still open."""
    is_linear = isinstance(x.as_coeff_Add()[1].as_coeff_Mul()[1], tm.Parameter)
    return is_linear and len(sides_of(x, loss)) > 1


def _differ(prover: Prover, goal: Holds, u: Vector, v: Vector) -> Proof | None:
    with prover.limited(40):
        return prover.by("sums_differ", goal, u=u, v=v)


def _vector(space: Space, entry: Callable[[Expr], Expr]) -> Vector:
    return tuple(entry(ONE * k) for k in range(1, len(space.coordinates) + 1)) if space.coordinates else entry(EACH)


def _moved(space: Space, step: Expr, k: int = 1, level: Expr = ZERO) -> Vector:
    """From equal entries, by a step towards the class k."""
    n = space.loss.n
    if space.are_reports:
        return _vector(space, lambda j: tm.If(tm.IsZero(j - k), (1 + (n - 1) * step) / n, (1 - step) / n))
    ahead, behind = ((n - 1) * step, -step) if space.has_fixed_sum else (level + step, level)
    return _vector(space, lambda j: tm.If(tm.IsZero(j - k), ahead, behind))


def _totals(loss: Loss) -> Iterator[Expr]:
    space, total = space_of(loss), whole_sum(loss)[0]
    for step in (ZERO, _HALF / loss.n):
        with suppress(Unsupported, Rejected):
            value = normal(sum_at(loss, _moved(space, step), loss.ctx)[0], loss.ctx)
            if not value.has(tm.UNDEFINED) and tm.symbols(value).isdisjoint({V, LAST_SCORE}):
                if looks(total - value, "==", space.ctx):
                    yield tidy(value, loss.ctx)
                return
    if is_parametric(value := normal(total, space.ctx)):
        yield value


def _pairs(loss: Loss) -> Iterator[tuple[Vector, Vector]]:
    """A curve from equal entries first, as its leading term tends to factor; then a plain point, and the far ends."""
    space = space_of(loss)
    start, is_family = _moved(space, ZERO), loss.definition.is_family
    steps = [SMALL, _HALF, 1 - SMALL] if space.are_reports else [SMALL, ONE, -sp.log(SMALL), 1 / SMALL, 3 * ONE]
    if not any(x.value is None for x in loss.definition.parameters):
        steps.sort(key=lambda step: SMALL in tm.symbols(step))
    with suppress(Unsupported, Rejected):
        if not is_family or length(whole_sum(loss)[0]) > _LONGEST_ON_CURVES:
            steps = [step for step in steps if not tm.symbols(step)]
    yield from ((start, _moved(space, step)) for step in steps)
    if space.are_reports:
        yield _moved(space, _HALF), _moved(space, _HALF / 2, 2)
    elif not space.has_fixed_sum:
        yield start, _moved(space, ZERO, level=-ONE)


def witnesses(loss: Loss, key: str, given: Named) -> Iterator[Named]:
    names = witness_names(loss)
    if loss.kind == KIND:
        yield (("direction", tuple(map(to_tree, loss.written_out().vertex(ONE)))),)
        return
    plain = inner_loss(loss) if loss.definition.link is not None else loss
    space = Space(plain)
    if not loss.ctx.explicit:
        raise Unsupported("the classes are not listed")
    if space.are_reports:
        moves = [(_HALF, 1), (_HALF, 2), (sp.Rational(4, 5), 1), (sp.Rational(1, 5), int(loss.n))]
        points = [_moved(space, step, k) for step, k in moves]
        weights = [ONE * k for k in range(1, int(loss.n) + 1)]
        points.append(tuple(x / sum(weights) for x in weights))
        pairs = [*((_moved(space, ZERO), x) for x in points), *((points[-1], x) for x in points[:3])]
    else:
        last = len(space.coordinates or ())
        points = [_moved(space, step * ONE, k) for step, k in ((1, 1), (3, 1), (-2, last), (_HALF, 1), (50, 1))]
        points.append(_moved(space, ONE / 4, last, _HALF))
        pairs = [*((_moved(space, ZERO), x) for x in points), (points[3], points[-1]), (points[0], points[1])]
    for pair in pairs:
        yield tuple((name, tuple(map(to_tree, point))) for name, point in zip(names, pair))
