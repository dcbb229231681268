"""Exact conditions: split the range of the parameters and of n until a verdict is proved or refuted on every part."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import sympy as sp
from sympy import Expr

from symloss.algebra import signs
from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.calculus import derivative
from symloss.algebra.context import ANY, NEGATIVE, NULL, POSITIVE, RELATION, SIGNS, Context, flipped, mentions
from symloss.algebra.continuity import solve_linear
from symloss.algebra.normal import factored, is_zero
from symloss.algebra.raising import comparison, to_tree
from symloss.algebra.terms import ONE, ZERO, N
from symloss.kernel.goals import Holds, Sign
from symloss.kernel.loss import Loss
from symloss.kernel.proofs import Proof
from symloss.search.gather import length
from symloss.search.prover import Prover
from symloss.search.samples import points, seen_signs
from symloss.search.values import exact, sign_of, value
from symloss.syntax import tree as t

MAX_SPLITS = 6
MAX_LISTED = 8
MAX_LENGTH = 150


@dataclass(frozen=True)
class Part:
    """A range of the parameters. A leaf has a `proof`, and a `truth` unless it is empty; otherwise it is split `on`."""

    loss: Loss
    truth: bool | None = None
    proof: Proof | None = None
    on: Expr = ZERO
    parts: tuple[tuple[str, Part], ...] = ()

    def leaves(self) -> Iterator[Part]:
        if self.truth is not None:
            yield self
        for _, part in self.parts:
            yield from part.leaves()

    def splitters(self) -> Iterator[Expr]:
        if self.parts:
            yield self.on
        for _, part in self.parts:
            yield from part.splitters()


def _leaf(prover: Prover, goal: Holds, truths: tuple[bool, ...] = (True, False)) -> Part | None:
    for truth in truths:
        if proof := prover.prove(replace(goal, truth=ONE if truth else ZERO)):
            return Part(goal.loss, truth, proof)
    return None


@dataclass
class _Search:
    """`hints` are splitters to apply first, and `spare` ones to try first where a split is needed.

    Only so many `retries` follow a split that has led nowhere.
    """

    prover: Prover
    hints: tuple[Expr, ...]
    spare: tuple[Expr, ...]
    most_splits: int
    retries: int = 1


def explore(
    prover: Prover, goal: Holds, hints: tuple[Expr, ...] = (), most_splits: int = MAX_SPLITS, like: Part | None = None
) -> Part | None:
    """A partition with a proof on every part. It refines the partition that it is to be `like`."""
    search = _Search(prover, hints, tuple(like.splitters()) if like else (), most_splits)

    def refined(part: Part | None) -> Part | None:
        if part is None or part.truth is not None:
            return _explore(search, replace(goal, loss=part.loss) if part else goal, 0)
        parts = [(relation, refined(own)) for relation, own in part.parts]
        found = tuple((relation, own) for relation, own in parts if own)
        return replace(part, parts=found) if len(found) == len(parts) else None

    return refined(like)


def _explore(search: _Search, goal: Holds, depth: int) -> Part | None:
    loss, prover = goal.loss, search.prover
    if depth and not points(loss.ctx) and (proof := prover.sign(ZERO, ">", loss.ctx)):
        return Part(loss, None, proof)
    for on in (x for hint in search.hints for x in _thresholds(loss.known(hint), loss.ctx) if _is_open(x, loss.ctx)):
        return _split(search, goal, on, depth) if depth < MAX_SPLITS else None
    prover.splitters = []
    if leaf := _leaf(prover, goal, (True,)):
        return leaf
    from_proofs, prover.splitters = prover.splitters, []
    if leaf := _leaf(prover, goal, (False,)):
        return leaf
    suggested = (*search.spare, *prover.splitters, *from_proofs)
    candidates = list(dict.fromkeys(x for term in suggested for x in _thresholds(loss.known(term), loss.ctx)))
    candidates = [x for x in candidates if _is_open(x, loss.ctx)]
    if search.most_splits < MAX_SPLITS and candidates and not _is_plain(on := candidates[0]):
        # A short search gives such a threshold one try, with no further split, and a transcendental one none.
        worth = depth < search.most_splits and not any(tm.symbols(x) for x in on.atoms(sp.Function))
        return _split(search, goal, on, MAX_SPLITS) if worth else None
    if loss.n == N and (bounds(N, loss.ctx).high <= MAX_LISTED or loss.ctx.fewest_classes == 2 and len(candidates) < 2):
        candidates.append(N - loss.ctx.fewest_classes)
    for rank, on in enumerate(list(dict.fromkeys(candidates))[:2] if depth < search.most_splits else ()):
        search.retries -= rank
        if prover.work > 0 and (search.retries >= 0 or not rank) and (part := _split(search, goal, on, depth)):
            return part
    return None


def _is_plain(on: Expr) -> bool:
    """Whether a threshold is algebraic, and ties no parameter to n."""
    mixed = N in tm.symbols(on) and len(tm.symbols(on)) > 1
    return not mixed and not any(tm.symbols(x) for x in on.atoms(sp.Function))


def _is_open(on: Expr, ctx: Context) -> bool:
    mask = signs.sign(on, ctx)
    return (
        bool(mask & POSITIVE and mask & ~POSITIVE) if tm.symbols(on) == {N} else mask not in (NEGATIVE, NULL, POSITIVE)
    )


def _split(search: _Search, goal: Holds, on: Expr, depth: int) -> Part | None:
    loss, prover, parts = goal.loss, search.prover, dict[str, Part]()
    possible = signs.sign(on, loss.ctx)
    relations = ("<=", ">") if tm.symbols(on) == {N} else [r for r in (">", "<", "==") if SIGNS[r] & possible]
    counted = tm.symbols(on) == {N} and bounds(N, loss.ctx).high <= MAX_LISTED
    # Many classes are the harder case, so a search that is going to fail fails there first.
    for relation in sorted(relations, key=lambda relation: relation != ">"):
        part = _explore(search, replace(goal, loss=loss.assuming(on, relation)), depth + (not counted) or 1)
        if part is None:
            return None
        parts[relation] = part
    parts = {relation: parts[relation] for relation in relations}
    for a, b in ((">", "=="), ("<", "=="), (">", "<")):
        if len(parts) == 3 and parts[a].truth is not None and parts[a].truth == parts[b].truth:
            joined = RELATION[SIGNS[a] | SIGNS[b]]
            with prover.limited(150):
                if leaf := _leaf(prover, replace(goal, loss=loss.assuming(on, joined)), (bool(parts[a].truth),)):
                    parts = {joined: leaf} | {r: part for r, part in parts.items() if r not in (a, b)}
    return Part(loss, on=on, parts=tuple(parts.items()))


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
            yield from [factor] * (not roots and seen_signs(factor, ctx) | NULL == ANY)
        elif free and seen_signs(factor, ctx) not in (NEGATIVE, POSITIVE):
            yield -factor if factor.could_extract_minus_sign() else factor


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


def condition_of(partition: Part) -> t.Node:
    """A short condition that holds exactly on the parts where the verdict does."""
    splitters = list(dict.fromkeys(partition.splitters()))
    rows = [
        (leaf.truth, [signs.sign(leaf.loss.known(x), leaf.loss.ctx) for x in splitters]) for leaf in partition.leaves()
    ]
    failing = [masks for truth, masks in rows if not truth]
    cubes: list[list[int]] = []
    for masks in (masks for truth, masks in rows if truth):
        cube = list(masks)
        for widen in (lambda _: ANY, lambda m: m | NULL, lambda m: m | 1, lambda m: m | 4):
            for k in reversed(range(len(cube))):
                wider = [*cube[:k], widen(cube[k]), *cube[k + 1 :]]
                if all(any(not a & b for a, b in zip(wider, other)) for other in failing):
                    cube = wider
        cubes.append(cube)
    holding = [masks for truth, masks in rows if truth]
    for cube in list(cubes):
        others = [other for other in cubes if other is not cube]
        if all(any(all(not m & ~c for m, c in zip(masks, other)) for other in others) for masks in holding):
            cubes = others
    ctx = partition.loss.ctx
    return _joined("or", [_conjunction([(x, m) for x, m in zip(splitters, cube) if m != ANY], ctx) for cube in cubes])


def _conjunction(literals: list[tuple[Expr, int]], ctx: Context) -> t.Node:
    nodes = [literal(x, mask, ctx) for x, mask in literals]
    lows = [node for node in nodes if isinstance(node, t.Compare) and node.operators[0] in (">", ">=")]
    for low in lows:
        for high in (x for x in nodes if isinstance(x, t.Compare) and x.operators in (("<",), ("<=",))):
            if high.operands[0] == low.operands[0] and low in nodes:
                chain = t.Compare(
                    (low.operators[0].replace(">", "<"), *high.operators), (low.operands[1], *high.operands)
                )
                nodes = [chain, *(node for node in nodes if node not in (low, high))]
    return _joined("and", nodes)


def literal(x: Expr, mask: int, ctx: Context) -> t.Node:
    """The sign of x as a comparison, in the sharpest form that the context allows: `n == 2` for `n <= 2`."""
    possible = signs.sign(x, ctx)
    mask = mask & possible if mask & possible in RELATION else mask
    if tm.symbols(x) == {N} and mask in (POSITIVE, NEGATIVE) and (x - N).is_Integer:
        return comparison(x - 1, ">=") if mask == POSITIVE else comparison(x + 1, "<=")
    free = tm.ordered(tm.symbols(x) - {N})
    if N in tm.symbols(x) and len(free) == 1 and (root := solve_linear(x, free[0], ctx)) is not None:
        rising = signs.evident(derivative(x, free[0]), ">", ctx)
        if rising or signs.evident(derivative(x, free[0]), "<", ctx):
            return t.Compare((RELATION[mask if rising else flipped(mask)],), (to_tree(free[0]), to_tree(root)))
    return comparison(x, RELATION[mask])


def _joined(operator: str, nodes: list[t.Node]) -> t.Node:
    return nodes[0] if len(nodes) == 1 else t.Logic(operator, tuple(nodes))


def assembled(prover: Prover, goal: Holds, partition: Part) -> Proof | None:
    """The proof of a goal whose `truth` is the partition's condition."""
    if partition.parts:
        parts = iter(partition.parts)
        certificate = {"on": partition.on, "relations": tuple(relation for relation, _ in partition.parts)}
        return prover.using(
            "parameter_cases",
            goal,
            certificate,
            lambda own: prover.prove(own) if isinstance(own, Sign) else assembled(prover, own, next(parts)[1]),
        )
    if partition.truth is None:
        return prover.by("no_such_parameters", goal)
    return (
        partition.proof
        if goal.truth == int(partition.truth)
        else prover.by("truth_value", goal, value=int(partition.truth))
    )
