"""Exact conditions: split the range of the parameters and of n until a verdict is proved or refuted on every part."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import islice

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces, signs
from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.context import ANY, NEGATIVE, NULL, POSITIVE, RELATION, SIGNS, Context, mentions
from symloss.algebra.normal import factored, is_zero
from symloss.algebra.terms import ONE, ZERO, N, P
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.entries import narrowed, quantified
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import Loss
from symloss.search.core.cases import Cases, Split, holds, is_empty, sides_of
from symloss.search.core.entries import for_every_class, numbered_classes
from symloss.search.core.prover import WORK, Prover
from symloss.search.core.samples import seen_signs
from symloss.search.core.values import exact, sign_of, value
from symloss.tidy.gather import is_parametric, length

MAX_LISTED = 8
MAX_LENGTH = 150
LEAST_WORK = 20
WORK_TO_JOIN = 150
_CLOSED = ("concave", "proper")
"""They pass to limits, so a threshold is first tried together with the side on which they hold."""
_SIMPLE = 6
"""The length of a threshold like a - 2."""


def _leaf(prover: Prover, goal: Holds, truth: bool, work: int) -> Cases[Proof] | None:
    with prover.limited(work):
        proof = prover.prove(replace(goal, truth=ONE if truth else ZERO))
    return None if proof is None else Cases(goal.loss, proof)


@dataclass
class _Search:
    """`spare` holds splitters to try first where a split is needed.

    Only so many `retries` follow a split that has led nowhere. The `dead_ends` are the simple splits that have.
    """

    prover: Prover
    spare: tuple[Expr, ...]
    retries: int = 1
    dead_ends: list[Expr] = field(default_factory=list)


def explore(prover: Prover, goal: Holds, work: int = WORK, like: Cases[Proof] | None = None) -> Cases[Proof] | None:
    """A partition with a proof on every part. It refines the partition that it is to be `like`.

    Each split leaves its parts a `_share` of the `work`, and none is made that would leave them too little.
    """
    search = _Search(prover, tuple(like.splitters()) if like else ())

    def refined(part: Cases[Proof] | None) -> Cases[Proof] | None:
        if part is None or part.answer is not None:
            return _explore(search, replace(goal, loss=part.loss) if part else goal, work, is_whole=True)
        parts = [(relation, refined(branch)) for relation, branch in part.branches]
        found = tuple((relation, branch) for relation, branch in parts if branch)
        return replace(part, branches=found) if len(found) == len(parts) else None

    return refined(like)


def _share(work: int, split: Split, loss: Loss) -> int:
    """Half for a threshold like a - 2, and far less for a long one: it makes every step dearer, and most often only
    marks where one probe stops showing a failure."""
    if tm.symbols(split.on) == {N} and bounds(N, loss.ctx).high <= MAX_LISTED:
        return work
    each = quantified(split.on, split.sides[0])
    return work * 18 // max(length(each.instance[0] if each else split.on), _SIMPLE) ** 2


def _explore(search: _Search, goal: Holds, work: int, is_whole: bool = False) -> Cases[Proof] | None:
    loss, prover = goal.loss, search.prover
    if not is_whole and is_empty(prover, loss):
        return Cases(loss)
    prover.splitters, allowed = [], prover.work if is_whole else work
    if leaf := _leaf(prover, goal, True, allowed):
        return leaf
    from_proofs, prover.splitters = prover.splitters, []
    if leaf := _leaf(prover, goal, False, allowed):
        return leaf
    splits = _splits(prover, goal, (*search.spare, *prover.splitters, *from_proofs))
    earlier, tried = len(search.dead_ends), list[Expr]()
    for rank, split in enumerate(islice(splits, 2)):
        if tried and {*tried, split.on} <= set(search.dead_ends[earlier:]):
            break  # The same splits in another order would lead to the same part.
        search.retries -= rank
        if (share := _share(work, split, loss)) < LEAST_WORK or prover.work <= 0 or rank and search.retries < 0:
            break
        if part := _split(search, goal, split, share):
            return part
        tried.append(split.on)
        if length(split.on) <= _SIMPLE:
            search.dead_ends.append(split.on)
    return None


def _splits(prover: Prover, goal: Holds, suggested: tuple[Expr, ...]) -> Iterator[Split]:
    """The likeliest first."""
    loss = goal.loss
    for term in map(loss.known, suggested):  # That of another verdict's condition, on all the entries of a parameter.
        if (each := quantified(term, "==")) and each.is_universal and (term, "!=") not in loss.ctx.facts:
            yield Split(term, ("==", "!="))
    found = dict.fromkeys(x for term in suggested for x in _thresholds(loss.known(term), loss.ctx))
    thresholds = [x for x in found if _is_open(x, loss.ctx)] or _turning_points(loss)[:1]
    if loss.n == N and (bounds(N, loss.ctx).high <= MAX_LISTED or loss.ctx.fewest_classes == 2 and len(thresholds) < 2):
        thresholds.append(N - loss.ctx.fewest_classes)
    general = (x for x in thresholds[:MAX_LISTED] if not loss.ctx.explicit and numbered_classes(x))
    yield from (split for x in general for split in for_every_class(prover, goal, x))
    for x in dict.fromkeys(thresholds):
        if loss.n != N or not numbered_classes(x) or _has_one_value(loss, x):
            yield Split(x, sides_of(x, loss))


def _has_one_value(loss: Loss, x: Expr) -> bool:
    """Whether the entries in the term stand for all those of their parameters, because these are equal."""
    entries = (term for term in tm.subterms(x) if isinstance(term, tm.Entry))
    return all(loss.known(tm.Entry(entry.args[0], *[tm.Y] * len(entry.args[1:]))) == entry for entry in entries)


def _turning_points(loss: Loss) -> list[Expr]:
    """Where no step has suggested a split: the values inside a parameter's range that are excluded, or are zero, and
    those at which a piece of a probability loss begins to apply at the centre."""
    scalars = [tm.Parameter(x.name) for x in loss.definition.parameters if not x.arity]
    terms = [*(x for x, relation in loss.ctx.facts if relation == "!="), *(x for x in scalars if loss.known(x) == x)]
    if scalars and loss.kind == "bayes_risk":
        centred = (tm.plug(x, {P: 1 / loss.n}) for x in pieces.switches(loss.risk))
        terms += [x for term in centred if is_parametric(term) for x in _thresholds(term, loss.ctx)]
    return [x for x in terms if not mentions(x, tm.Entry) and signs.sign(x, loss.ctx) | NULL == ANY]


def _is_open(on: Expr, ctx: Context) -> bool:
    mask = signs.sign(on, ctx)
    return (
        bool(mask & POSITIVE and mask & ~POSITIVE) if tm.symbols(on) == {N} else mask not in (NEGATIVE, NULL, POSITIVE)
    )


def _split(search: _Search, goal: Holds, split: Split, work: int) -> Cases[Proof] | None:
    loss, prover, parts = goal.loss, search.prover, dict[str, Cases[Proof]]()
    sides = split.sides
    if len(sides) == 3 and goal.key in _CLOSED and work >= WORK_TO_JOIN:
        for joined, other in ((">=", "<"), ("<=", ">")):
            if not parts and (leaf := _joined(prover, goal, split.on, joined, True)):
                parts, sides = {joined: leaf}, (joined, other)
    # Many classes are the harder case, so a search that is going to fail fails there first.
    for relation in sorted(sides, key=lambda relation: relation != ">"):
        part = parts.get(relation) or _explore(search, replace(goal, loss=narrowed(loss, split.on, relation)), work)
        if part is None:
            return None
        parts[relation] = part
    parts = {relation: parts[relation] for relation in sides}
    for a, b in ((">", "=="), ("<", "=="), (">", "<")):
        first, second = (parts[a].answer, parts[b].answer) if len(parts) == 3 else (None, None)
        if first and second and holds(first) == holds(second):
            joined = RELATION[SIGNS[a] | SIGNS[b]]
            if leaf := _joined(prover, goal, split.on, joined, holds(first)):
                parts = {joined: leaf} | {r: part for r, part in parts.items() if r not in (a, b)}
    return Cases(loss, on=split.on, branches=tuple(parts.items()))


def _joined(prover: Prover, goal: Holds, on: Expr, relation: str, truth: bool) -> Cases[Proof] | None:
    """One proof for two sides of a split."""
    return _leaf(prover, replace(goal, loss=goal.loss.assuming(on, relation)), truth, WORK_TO_JOIN)


def _thresholds(term: Expr, ctx: Context) -> Iterator[Expr]:
    """Simple terms on whose signs that of `term` depends."""
    try:
        factors = [(factor, mask) for factor, _, mask in factored(term, ctx)[1] if mask != POSITIVE]
    except tm.Unsupported:
        return
    for factor, _ in sorted(factors, key=lambda item: length(item[0])):
        free = tm.ordered(tm.symbols(factor))
        if mentions(factor, tm.Indicator, tm.If, tm.Extreme, tm.Binder) or length(factor) > MAX_LENGTH:
            continue
        if free == [N]:
            yield from _class_thresholds(factor, ctx)
        elif len(free) == 1 and not mentions(factor, tm.Entry):
            roots = _roots(factor, free[0], ctx)
            yield from (free[0] - root for root in roots if signs.sign(free[0] - root, ctx) not in (NEGATIVE, POSITIVE))
            if not roots and seen_signs(factor, ctx) | NULL == ANY:
                yield factor
        elif mentions(factor, tm.Entry):
            yield -factor if factor.could_extract_minus_sign() else factor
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
