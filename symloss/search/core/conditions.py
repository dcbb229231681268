"""Exact conditions: split the range of the parameters and of n until a verdict is proved or refuted on every part."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces, signs
from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.context import ANY, NEGATIVE, NULL, POSITIVE, RELATION, SIGNS, Context, mentions
from symloss.algebra.normal import factored, is_zero
from symloss.algebra.terms import ONE, ZERO, N, P
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import Loss
from symloss.search.core.cases import Cases, holds, is_empty, sides_of
from symloss.search.core.prover import Prover
from symloss.search.core.samples import seen_signs
from symloss.search.core.values import exact, sign_of, value
from symloss.tidy.gather import is_parametric, length

MAX_SPLITS = 6
MAX_LISTED = 8
DEEP_WORK = 30
MAX_LENGTH = 150


def _leaf(prover: Prover, goal: Holds, truth: bool) -> Cases[Proof] | None:
    proof = prover.prove(replace(goal, truth=ONE if truth else ZERO))
    return None if proof is None else Cases(goal.loss, proof)


@dataclass
class _Search:
    """`spare` holds splitters to try first where a split is needed.

    Only so many `retries` follow a split that has led nowhere.
    """

    prover: Prover
    spare: tuple[Expr, ...]
    most_splits: int
    retries: int = 1


def explore(
    prover: Prover, goal: Holds, most_splits: int = MAX_SPLITS, like: Cases[Proof] | None = None
) -> Cases[Proof] | None:
    """A partition with a proof on every part. It refines the partition that it is to be `like`."""
    search = _Search(prover, tuple(like.splitters()) if like else (), most_splits)

    def refined(part: Cases[Proof] | None) -> Cases[Proof] | None:
        if part is None or part.answer is not None:
            return _explore(search, replace(goal, loss=part.loss) if part else goal, 0)
        parts = [(relation, refined(branch)) for relation, branch in part.branches]
        found = tuple((relation, branch) for relation, branch in parts if branch)
        return replace(part, branches=found) if len(found) == len(parts) else None

    return refined(like)


def _explore(search: _Search, goal: Holds, depth: int) -> Cases[Proof] | None:
    loss, prover = goal.loss, search.prover
    if depth and is_empty(prover, loss):
        return Cases(loss)
    prover.splitters = []
    is_deep = search.most_splits < MAX_SPLITS and depth >= 3
    if is_deep:  # Only a short proof is worth having here, and no second attempt.
        search.retries = 0
    with prover.limited(DEEP_WORK if is_deep else prover.work):
        if leaf := _leaf(prover, goal, True):
            return leaf
    from_proofs, prover.splitters = prover.splitters, []
    if leaf := _leaf(prover, goal, False):
        return leaf
    suggested = (*search.spare, *prover.splitters, *from_proofs)
    candidates = list(dict.fromkeys(x for term in suggested for x in _thresholds(loss.known(term), loss.ctx)))
    candidates = [x for x in candidates if _is_open(x, loss.ctx)] or _turning_points(loss)[:1]
    if search.most_splits < MAX_SPLITS and depth >= 2 and candidates and not _is_round(candidates[0]):
        return None  # The probes are closing in on a threshold that none of them attains.
    if search.most_splits < MAX_SPLITS and candidates and not _is_plain(on := candidates[0]):
        # A short search gives such a threshold one try, with no further split, and a transcendental one none.
        worth = depth < search.most_splits and _is_algebraic(on)
        return _split(search, goal, on, MAX_SPLITS) if worth else None
    if loss.n == N and (bounds(N, loss.ctx).high <= MAX_LISTED or loss.ctx.fewest_classes == 2 and len(candidates) < 2):
        candidates.append(N - loss.ctx.fewest_classes)
    for rank, on in enumerate(list(dict.fromkeys(candidates))[:2] if depth < search.most_splits else ()):
        if search.most_splits < MAX_SPLITS and not _is_algebraic(on):
            break
        search.retries -= rank
        if prover.work > 0 and (search.retries >= 0 or not rank) and (part := _split(search, goal, on, depth)):
            return part
    return None


def _turning_points(loss: Loss) -> list[Expr]:
    """Where no step has suggested a split: the values inside a parameter's range that are excluded, or are zero, and
    those at which a piece of a probability loss begins to apply at the centre."""
    scalars = [tm.Parameter(x.name) for x in loss.definition.parameters if not x.arity]
    terms = [*(x for x, relation in loss.ctx.facts if relation == "!="), *(x for x in scalars if loss.known(x) == x)]
    if scalars and loss.kind == "bayes_risk":
        centred = (tm.plug(x, {P: 1 / loss.n}) for x in pieces.switches(loss.risk))
        terms += [x for term in centred if is_parametric(term) for x in _thresholds(term, loss.ctx)]
    return [x for x in terms if not mentions(x, tm.Entry) and signs.sign(x, loss.ctx) | NULL == ANY]


def _is_plain(on: Expr) -> bool:
    """Whether a threshold is algebraic, and ties no parameter to n."""
    mixed = N in tm.symbols(on) and len(tm.symbols(on)) > 1
    return not mixed and _is_algebraic(on)


def _is_algebraic(on: Expr) -> bool:
    return not any(tm.symbols(x) for x in on.atoms(sp.Function))


def _is_round(on: Expr) -> bool:
    return all(number.q <= 4 for number in on.atoms(sp.Rational))


def _is_open(on: Expr, ctx: Context) -> bool:
    mask = signs.sign(on, ctx)
    return (
        bool(mask & POSITIVE and mask & ~POSITIVE) if tm.symbols(on) == {N} else mask not in (NEGATIVE, NULL, POSITIVE)
    )


def _split(search: _Search, goal: Holds, on: Expr, depth: int) -> Cases[Proof] | None:
    loss, prover, parts = goal.loss, search.prover, dict[str, Cases[Proof]]()
    relations = sides_of(on, loss)
    counted = tm.symbols(on) == {N} and bounds(N, loss.ctx).high <= MAX_LISTED
    # Many classes are the harder case, so a search that is going to fail fails there first.
    for relation in sorted(relations, key=lambda relation: relation != ">"):
        part = _explore(search, replace(goal, loss=loss.assuming(on, relation)), depth + (not counted) or 1)
        if part is None:
            return None
        parts[relation] = part
    parts = {relation: parts[relation] for relation in relations}
    for a, b in ((">", "=="), ("<", "=="), (">", "<")):
        first, second = (parts[a].answer, parts[b].answer) if len(parts) == 3 else (None, None)
        if first and second and holds(first) == holds(second):
            joined = RELATION[SIGNS[a] | SIGNS[b]]
            with prover.limited(150):
                if leaf := _leaf(prover, replace(goal, loss=loss.assuming(on, joined)), holds(first)):
                    parts = {joined: leaf} | {r: part for r, part in parts.items() if r not in (a, b)}
    return Cases(loss, on=on, branches=tuple(parts.items()))


def _thresholds(term: Expr, ctx: Context) -> Iterator[Expr]:
    """Simple terms on whose signs that of `term` depends."""
    try:
        factors = [(factor, mask) for factor, _, mask in factored(term, ctx)[1] if mask != POSITIVE]
    except tm.Unsupported:
        return
    for factor, _ in sorted(factors, key=lambda item: length(item[0])):
        free = tm.ordered(tm.symbols(factor))
        if mentions(factor, tm.Entry) and not ctx.explicit:
            continue
        if mentions(factor, tm.Indicator, tm.If, tm.Extreme, tm.Binder) or length(factor) > MAX_LENGTH:
            continue
        if free == [N]:
            yield from _class_thresholds(factor, ctx)
        elif len(free) == 1 and not mentions(factor, tm.Entry):
            roots = _roots(factor, free[0], ctx)
            yield from (free[0] - root for root in roots if signs.sign(free[0] - root, ctx) not in (NEGATIVE, POSITIVE))
            if not roots and seen_signs(factor, ctx) | NULL == ANY:
                yield factor
        elif factor.has(sp.Function) and signs.sign(factor, ctx) == POSITIVE | NULL and (edges := _edges(free, ctx)):
            yield from edges  # A mixture vanishes with its weights, which make the plainer condition.
        elif free and seen_signs(factor, ctx) not in (NEGATIVE, POSITIVE):
            yield -factor if factor.could_extract_minus_sign() else factor


def _edges(free: list[Expr], ctx: Context) -> list[Expr]:
    """The parameters whose ranges start at zero."""
    return [x for x in free if signs.sign(x, ctx) == POSITIVE | NULL]


def _class_thresholds(factor: Expr, ctx: Context) -> Iterator[Expr]:
    span = bounds(N, ctx)
    counts = range(int(span.low), int(min(span.high, span.low + 300)) + 1)
    found = [None if (x := value(factor, {N: n})) is None else sign_of(x) for n in counts]
    yield from (N - n for n, a, b in zip(counts, found, found[1:]) if a != b)


def _roots(factor: Expr, x: sp.Symbol, ctx: Context) -> list[Expr]:
    """Roots with a closed form: those of a line or a parabola, and simple fractions."""
    if factor.is_polynomial(x) and sp.degree(factor, x) <= 2:
        return [root for root in sorted(sp.roots(factor, x), key=sp.default_sort_key) if not root.has(sp.I)]
    low, high = bounds(x, ctx)[:2]
    grid = sorted(
        {Fraction(k, d) for d in (1, 2, 3, 4) for k in range(-8 * d, 12 * d) if low <= Fraction(k, d) <= high}
    )
    zeros = (c for c in grid if (y := value(factor, {N: 2, x: exact(c)})) is not None and sign_of(y) == 0)
    return [root for root in map(sp.Rational, zeros) if is_zero(tm.substitute(factor, {x: root}), ctx)][:3]
