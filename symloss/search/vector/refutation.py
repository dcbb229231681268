"""Counterexamples for losses on a vector of scores: at exact points, and along curves for all parameter values."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice, product

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.limits import SMALL
from symloss.algebra.terms import ONE, ZERO, D, N, V, Vector
from symloss.kernel.core.proofs import Proof
from symloss.kernel.core.rules.concavity import curvature_form, is_affine
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import Predictions, predictions
from symloss.kernel.losses.rules.vector.consistency import KEY
from symloss.kernel.losses.vectors import after, mapped
from symloss.record.findings import Named
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks, satisfies
from symloss.search.core.samples import points as sample_points
from symloss.search.core.values import exact, sign_of, value
from symloss.search.vector import views as vw
from symloss.search.vector.formulas import inverse_link
from symloss.search.vector.infima import limit_witnesses
from symloss.search.vector.misranking import LEVELS, misrankings, shared_optima, tied_optima, twin_optima
from symloss.search.vector.verdicts import is_ours

MAX_CLASSES, MOST_CLASSES = 6, 200
_STEPS = tuple(map(sp.Rational, ("1", "2", "3", "4", "1/2", "8", "1/4", "16", "1/8", "1/32", "64")))
_IN_WITNESS = {"d": "y", "better": "k"}
_TINY = sp.Rational(1, 10**6)


def _directions(space: Predictions) -> list[Vector]:
    """Moves of the first or the second score, or of all; within the constraint, if there is one."""
    n = space.loss.n
    units = [space.vector(lambda k, j=j: tm.IsZero(k - j)) for j in (1, 2)]  # type: ignore[misc]
    if space.has_fixed_sum:
        swap = space.vector(lambda k: tm.IsZero(k - 1) - tm.IsZero(k - 2))
        moves = [mapped(units[0], lambda x: n * x - 1), swap]
    else:
        moves = [*units, space.vector(lambda _: ONE)]
    return [_scaled(move, s * ONE) for move in dict.fromkeys(moves) for s in (1, -1)]


def _scaled(vector: Vector, factor: Expr) -> Vector:
    return mapped(vector, lambda x: factor * x)


def _loss_at(space: Predictions, y: Expr, v: Vector) -> Expr:
    return tm.plug(space.partial(y), {V: v})


def _near(x: Expr) -> Expr:
    return tm.substitute(x, {SMALL: _TINY})


def refute_on_vectors(prover: Prover, goal: Holds) -> Proof | None:
    """For all the parameter values at hand, which an exact condition needs."""
    if goal.truth != 0 or not is_ours(goal) or not goal.loss.definition.is_score_loss:
        return None
    space = predictions(goal.loss)
    if not goal.loss.definition.is_family and goal.key == "convex":
        return None  # A witness will do.
    ways = {"convex": _bends, "proper_composite": _dominations, KEY: tied_optima}[goal.key](space)
    return first(prover.by(rule, goal, **certificate) for rule, certificate in islice(ways, 8))


def _bends(space: Predictions) -> Iterator[tuple[str, dict[str, object]]]:
    ctx, form = space.loss.ctx, curvature_form(space.partial(ONE), V)
    moves = _directions(space)
    points = [_scaled(moves[0], ZERO), *(_scaled(move, -sp.log(SMALL)) for move in moves)]
    points += [_scaled(move, step) for step in _STEPS[:2] for move in moves]
    bends = {}
    for v, d in product(points, moves[::2]):
        bend = tm.plug(form, {V: v, D: d})
        if not bend.has(tm.UNDEFINED) and vw.all_look(_near(bend), "<", ctx):
            yield "wrong_curvature", {"y": ONE, "p": v, "d": d}
        elif not bend.has(tm.UNDEFINED):
            bends[v, d] = _near(bend)
    for move, step in product(moves, (*_STEPS[:2], 1 / SMALL)):
        v, u, middle = (_scaled(move, k * step) for k in (0, 2, 1))
        gap = 2 * _loss_at(space, ONE, middle) - _loss_at(space, ONE, v) - _loss_at(space, ONE, u)
        if vw.all_look(_near(gap), ">", ctx):
            yield "two_points", {"y": ONE, "p": v, "q": u, "chord": 1}
    # These fail, but suggest the thresholds beyond which they would not.
    shares = {at: _share_below_zero(bend, ctx) for at, bend in bends.items()}
    for v, d in sorted(filter(shares.get, shares), key=lambda at: -shares[at])[:2]:
        yield "wrong_curvature", {"y": ONE, "p": v, "d": d}


def _share_below_zero(x: Expr, ctx: Context) -> float:
    """Of the samples of n and the parameters, among which is one with many classes."""
    samples = list(sample_points(ctx, x))
    if samples and ctx.n == N and not x.has(tm.Entry) and satisfies(many := samples[0] | {N: MOST_CLASSES}, ctx):
        samples.append(many)
    below = [(found := value(x, sample)) is not None and sign_of(found) < 0 for sample in samples]
    return sum(below) / max(len(below), 1)


def _dominations(space: Predictions) -> Iterator[tuple[str, dict[str, object]]]:
    ctx = space.loss.ctx
    classes = space.loss.classes if ctx.explicit else (ONE, 2 * ONE)
    steps = [(-sp.log(SMALL), ZERO), (1 / SMALL, ZERO), (2 / SMALL, 1 / SMALL)]
    for (far, near), move in product(steps, _directions(space)):
        v, u = _scaled(move, far), _scaled(move, near)
        gaps = {y: _loss_at(space, y, v) - _loss_at(space, y, u) for y in classes}
        tiny = _TINY**20 if far.has(sp.log) else sp.Rational(1, 200)
        seen = {y: tm.substitute(gap, {SMALL: tiny}) for y, gap in gaps.items()}
        if all(vw.all_look(gap, ">=", ctx) for gap in seen.values()):
            for y in [y for y, gap in seen.items() if looks(gap, ">", ctx)][:1]:
                yield "dominated_scores", {"v": v, "u": u, "y": y}
    yield from (("two_optimal_scores", dict(zip("pvu", found))) for found in twin_optima(space))


def confirm_on_vectors(prover: Prover, goal: Shows) -> Proof | None:
    if not is_ours(Holds(goal.loss, goal.key, given=goal.given)) or not goal.loss.definition.is_score_loss:
        return None
    names = set(dict(goal.witness))
    if goal.key == "convex":
        return None  # A chord is checked as it is for any loss.
    if goal.key == "proper_composite":
        if "q" in names:
            return prover.by("one_score_two_probabilities", goal)
        return prover.by("two_optimal_scores" if "p" in names else "dominated_scores", goal)
    if "v" in names:
        return prover.by("wrong_decision_optimal", goal)
    return first(prover.by("ties_reach_floor", goal, level=x, pooled=pooled) for pooled in (0, 1) for x in LEVELS)


def witnesses(loss: Loss, key: str, given: Named) -> Iterator[Named]:
    is_fewest = loss.n == (loss.definition.classes or loss.definition.min_classes)
    is_few = loss.ctx.explicit and (loss.n <= MAX_CLASSES or key == "convex" and is_fewest)
    if not vw.is_on_vectors(loss) or loss.n > MOST_CLASSES and not is_fewest:
        raise tm.Unsupported("the scores are not searched for so many classes")
    space = predictions(loss)
    if not is_few and not is_fewest:  # Only what fewer classes could not show is left, so the look is a quick one.
        yield from (vw.as_witness(loss, found) for found in _among_many(space, key, _STEPS[:2]) if "v" in found)
        return
    if key == KEY:
        yield from limit_witnesses(loss)
    searches = {"convex": _chords, "proper_composite": _dominated, KEY: misrankings}
    for found in searches[key](space) if is_few else _among_many(space, key):
        yield vw.as_witness(loss, found)


def _among_many(space: Predictions, key: str, steps: tuple[Expr, ...] = _STEPS) -> Iterator[dict[str, Vector]]:
    """Counterexamples in which all classes but a few are alike, which cost little however many there are."""
    ctx, moves = space.loss.ctx, _directions(space)
    if key == KEY:
        for _, certificate in tied_optima(vw.general(space)):
            named = {_IN_WITNESS.get(name, name): x for name, x in certificate.items()}
            found = {name: named[name] for name in "pvyk" if name in named}
            yield {name: x if name in "yk" else vw.fit(space, x) for name, x in found.items()}
        return
    for step, move in product(steps, moves):
        zero, v, far = (_scaled(move, k * step) for k in (0, 1, 2))
        if key == "convex":
            gap = 2 * _loss_at(space, ONE, v) - _loss_at(space, ONE, zero) - _loss_at(space, ONE, far)
            if vw.all_look(gap, ">", ctx):
                yield {"y": ONE, "v": zero, "u": far}
            continue
        gaps = [_loss_at(space, y, far) - _loss_at(space, y, v) for y in (ONE, 2 * ONE, space.loss.n)]
        if all(vw.all_look(gap, ">=", ctx) for gap in gaps):
            yield from ({"v": far, "u": v, "y": ONE * y} for y in (1, 2) if vw.all_look(gaps[y - 1], ">", ctx))


class _Table:
    """The loss vectors of exact predictions; None for one that is not allowed."""

    def __init__(self, space: Predictions) -> None:
        self.space = space
        self.rows: dict[Vector, list[object] | None] = {}

    def __getitem__(self, v: Vector) -> list | None:  # type: ignore[type-arg]
        if v not in self.rows:
            point = {N: int(self.space.loss.n), V: [exact(x) for x in v]}
            row = [value(self.space.partial(y), point) for y in self.space.loss.classes]
            self.rows[v] = row if satisfies(point, self.space.ctx) and not any(x is None for x in row) else None
        return self.rows[v]


def _grid(space: Predictions) -> list[tuple[Expr, ...]]:
    """Small exact predictions, the simplest first."""
    moves = _directions(space)
    n = int(space.loss.n)
    turned = [(*move[k:], *move[:k]) for move in moves for k in range(n if not space.is_symmetric else 1)]
    rays = [_scaled(move, step) for step in _STEPS for move in dict.fromkeys(turned)]
    pairs = [_sum(a, _scaled(b, step)) for step in _STEPS[:4] for a in rays[: 3 * len(moves)] for b in moves[::2]]
    return list(dict.fromkeys([_scaled(moves[0], ZERO), *rays, *pairs]))  # type: ignore[arg-type]


def _sum(a: Vector, b: Vector) -> Vector:
    return tuple(x + y for x, y in zip(a, b))


def _chords(space: Predictions) -> Iterator[dict[str, Vector]]:
    if any(relation == "==" and not is_affine(x, V) for x, relation in space.domain):
        raise tm.Unsupported("the scores lie on a curved surface, which holds no chord")
    table, moves = _Table(space), _directions(space)[::2]
    steps = (*_STEPS[:2], _STEPS[4], _STEPS[8])
    for step, middle, move in product(steps, _grid(space), moves):
        v, u = (_sum(middle, _scaled(move, s * step)) for s in (-1, 1))
        rows = [table[x] for x in (v, middle, u)]
        for y, (a, m, b) in enumerate(zip(*rows) if None not in rows else (), 1):  # type: ignore[misc]
            if sign_of(2 * m - a - b - exact(_TINY**2)) > 0:
                yield {"y": sp.Integer(y), "v": v, "u": u}


def _dominated(space: Predictions) -> Iterator[dict[str, Vector]]:
    table = _Table(space)
    grid = [v for v in _grid(space)[:80] if table[v] is not None]
    twins = []
    for count, v in enumerate(grid):
        for worse, better in chain.from_iterable(((v, u), (u, v)) for u in grid[: min(count, 30)]):
            gaps = [sign_of(a - b) for a, b in zip(table[worse] or (), table[better] or ())]
            if min(gaps) >= 0 and max(gaps) > 0:
                yield {"v": worse, "u": better, "y": sp.Integer(gaps.index(1) + 1)}
            elif not any(gaps) and worse is v and v[0] - v[1] != better[0] - better[1]:
                twins.append((better, worse))
    if twins and (inverse := inverse_link(space)[0]) is not None:
        yield from ({"p": vw.tidied(after(inverse, V, v), space.loss.ctx), "v": v, "u": u} for v, u in twins[:2])
    yield from (dict(zip("pvu", found)) for found in twin_optima(space))
    yield from shared_optima(space)
    yield from () if vw.looks_convex(space) else _beaten_on_average(space, table, grid[:12])


def _beaten_on_average(space: Predictions, table: _Table, grid: list[tuple[Expr, ...]]) -> Iterator[dict[str, Vector]]:
    """A prediction that costs more than the mean of those around it: on a line, or with a move rotated."""
    for v, step, move in product(grid, _STEPS[:4], _directions(space)):
        for moves in ([move, _scaled(move, -ONE)], [(*move[k:], *move[:k]) for k in range(len(move))]):
            rivals = [_sum(v, _scaled(x, step)) for x in dict.fromkeys(moves)]
            rows = [row for u in rivals if (row := table[u]) is not None]
            gaps = [sign_of(sum(x - row[y] for row in rows)) for y, x in enumerate(table[v] or ())]
            if len(rows) == len(rivals) > 1 and min(gaps) > 0:
                yield {"v": v, **{f"u{k}": u for k, u in enumerate(rivals, 1)}, "y": ONE}
