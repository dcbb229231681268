"""Ways of looking at a loss on vectors: with one class for all, without its constraint, on one piece, term by term."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces, signs
from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.context import NEGATIVE, NULL, POSITIVE, SIGNS, Context
from symloss.algebra.normal import expanded, factored, is_zero, normal
from symloss.algebra.raising import to_tree
from symloss.algebra.sums import split
from symloss.algebra.terms import EACH, ZERO, Entry, T, Unsupported, V, Vector, Y
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import Predictions, predictions
from symloss.kernel.losses.rules.vector.separable import ends
from symloss.kernel.losses.vectors import listed, mapped
from symloss.record.findings import Named
from symloss.search.core.samples import looks, looks_concave, points
from symloss.search.core.values import sign_of, value
from symloss.syntax import tree as t
from symloss.tidy.gather import coordinates, length
from symloss.tidy.symmetry import numbered
from symloss.tidy.vectors import balanced

MAX_LENGTH = 2500
FAR = 12
NAMED_CLASSES = 3


def is_on_vectors(loss: Loss) -> bool:
    try:
        space = predictions(loss)
        return length(space.partial(loss.classes[0])) < MAX_LENGTH
    except (Rejected, Unsupported):
        return False


@lru_cache(maxsize=64)
def general(space: Predictions) -> Predictions:
    """The same loss with one class for all, if its formulas allow that. What is found there is written out by `fit`."""
    d = space.loss.definition
    if space.ctx.explicit and not any(x.arity for x in d.parameters) and not d.table:
        with suppress(Rejected, Unsupported):
            view = predictions(replace(space.loss, ctx=replace(space.loss.ctx, explicit=False)))
            if not numbered(view.partial(Y)):
                return view
    return space


def fit(space: Predictions, vector: Vector) -> Vector:
    if isinstance(vector, tuple) or not space.ctx.explicit:
        return vector
    return space.vector(lambda k: space.loss.known(tm.entry(vector, k)))


def tidied(vector: Vector, ctx: Context) -> Vector:
    return mapped(vector, lambda x: balanced(x, ctx))


def as_formula(vector: Vector) -> t.Formula:
    return tuple(map(to_tree, vector)) if isinstance(vector, tuple) else to_tree(tm.substitute(vector, {EACH: Y}))


def as_witness(loss: Loss, found: Mapping[str, Vector]) -> Named:
    """Vectors entry by entry, and the classes y and k as numbers. Of classes that are not listed, all but the first
    few must be alike."""

    def entries(vector: Vector) -> tuple[t.Node, ...]:
        if isinstance(vector, tuple):
            return tuple(map(to_tree, vector))
        rest = normal(pieces.resolve(vector, loss.ctx.assume((EACH - NAMED_CLASSES, ">"))), loss.ctx)
        if EACH in tm.symbols(rest):
            raise Unsupported("too many classes differ to name them")
        head = (normal(tm.entry(vector, k + 1), loss.ctx) for k in range(NAMED_CLASSES))
        return (*map(to_tree, head), *(to_tree(rest),) * (int(loss.n) - NAMED_CLASSES))

    return tuple((name, to_tree(x) if name in ("y", "k") else entries(x)) for name, x in found.items())


def has_values(vector: Vector, ctx: Context) -> bool:
    """Whether every entry has a value at every sample."""
    numbers = (value(x, point) for x in listed(vector) for point in points(ctx, x))
    return not any(x.has(tm.UNDEFINED) for x in listed(vector)) and all(x is not None for x in numbers)


def all_look(vector: Vector, relation: str, ctx: Context) -> bool:
    """Whether every entry has a value and this sign at every sample."""
    numbers = (value(x, point) for x in listed(vector) for point in points(ctx, x))
    return all(x is not None and SIGNS[relation] >> sign_of(x) + 1 & 1 for x in numbers)


def look_alike(a: Vector, b: Vector, ctx: Context) -> bool:
    return all(all_look(x - y, "==", ctx) for x, y in zip(listed(a), listed(b)))


@lru_cache(maxsize=64)
def looks_convex(space: Predictions) -> bool:
    return all(looks_concave(-space.partial(y), V, space.ctx) for y in space.loss.classes) and not _bends_far_out(space)


def _bends_far_out(space: Predictions) -> bool:
    """Whether a chord lies below the loss where all free scores are large, or small: samples do not go there."""
    for level in () if space.has_fixed_sum or space.domain else (-FAR, FAR):
        chord = (space.vector(lambda k: level + s * (tm.IsZero(k - 1) - tm.IsZero(k - 2))) for s in (-1, 0, 1))  # noqa: B023
        left, middle, right = (tm.plug(space.partial(tm.ONE), {V: v}) for v in chord)
        if not looks(left + right - 2 * middle, ">=", space.loss.ctx):
            return True
    return False


def exceptions(loss: Loss, test: Callable[[Predictions], bool]) -> Iterator[Expr]:
    """Each x - c, for a parameter x and a value c among 0, 1 and the ends of its range, at which the test passes."""
    free = [tm.Parameter(x.name) for x in loss.definition.parameters if not x.arity]
    for x in (x for x in free if loss.known(x) == x):
        closed = (sp.Rational(end) for end, is_open in bounds(x, loss.ctx).ends() if not is_open)
        for gap in (x - c for c in dict.fromkeys((*closed, ZERO, tm.ONE)) if signs.sign(x - c, loss.ctx) & NULL):
            with suppress(Rejected, Unsupported):
                if test(predictions(loss.assuming(gap, "=="))):
                    yield gap


def varying(x: Expr, index: Expr, ctx: Context) -> Expr:
    """The factors of x that depend on the class, turned to be positive at the first sample."""
    kept = sp.Mul(*(f**k for f, k, _ in factored(x, ctx)[1] if index in tm.symbols(f)))
    kept = sp.Mul(*(f for f in sp.Mul.make_args(kept) if index in tm.symbols(f)))
    return kept if sign_at_sample(kept, ctx) >= 0 else -kept


def sign_at_sample(x: Expr, ctx: Context) -> int:
    numbers = (value(x, point) for point in points(ctx, x))
    return next((sign_of(number) for number in numbers if number is not None), 0)


def aggregates(terms: Iterable[Expr], vector: sp.Symbol) -> list[Expr]:
    """The innermost sums over several entries of the vector that single out no class by an index."""
    found: list[Expr] = []
    for x in (x for term in terms for x in tm.subterms(term)):
        spans = isinstance(x, tm.Over) or x.is_Add and len(coordinates(x, vector)) > 1 and numbered(x)
        whole = not any(isinstance(s, tm.Index) for s in tm.symbols(x))
        if spans and whole and vector in tm.symbols(x) and x not in found and not x.has(*found):
            found.append(x)
    return found


def centre(space: Predictions) -> Vector:
    return space.vector(lambda _: 1 / space.loss.n if space.are_reports else ZERO)


def central(x: Expr, space: Predictions, region: list[Expr]) -> Expr:
    """The piece that holds where all entries of the prediction are 0, or 1/n. Its conditions are added to `region`."""
    if not pieces.varies_in_pieces(x, V):
        return x

    def side(switch: Expr) -> int:
        mask = signs.sign(tm.plug(switch, {V: centre(space)}), space.loss.ctx)
        if mask not in (POSITIVE, NEGATIVE):
            raise Unsupported("the loss changes its formula at the centre")
        region.append(switch if mask == POSITIVE else -switch)
        return 1 if mask == POSITIVE else -1

    x = tm.transform(x, lambda arg: central(arg, space, region), space.ctx.symbols | tm.symbols(x))
    if isinstance(x, tm.Indicator) and V in tm.symbols(x):
        return sp.Integer(side(x.args[0]) in x.signs)
    if isinstance(x, tm.Extreme) and len(x.args) == 2 and V in tm.symbols(x):
        return x.args[side(x.args[0] - x.args[1]) != x.direction]
    if isinstance(x, tm.Extreme | tm.ClassMax | tm.ClassMin | tm.ArgMax) and V in tm.symbols(x):
        raise Unsupported("the loss changes its formula at the centre")
    return x


@lru_cache(maxsize=64)
def curves(space: Predictions) -> tuple[Vector, Vector] | None:
    """The a and b, in t, with l_y(v) = a_y(v_y) + the sum of b_j(v_j) over j != y, if there are such."""
    with suppress(Rejected, Unsupported):
        view = general(space)
        line = view.loss.ctx.between(T, *ends(view))
        a, b = _listed_curves(view, line) if view.ctx.explicit else general_curves(view, view.partial(Y))
        if not any(tm.symbols(x) & {V, Y} for x in (*listed(a), *listed(b))):
            return fit(space, tidied(a, line)), fit(space, tidied(b, line))
    return None


def centred_curves(space: Predictions) -> tuple[Expr, Expr] | None:
    """Curves a and b, the same for all classes, that make up the loss where the scores sum to zero."""
    view = general(space)
    with suppress(Rejected, Unsupported):
        if V in view.reduced.centred and not view.ctx.explicit and not view.domain:
            a, b = general_curves(view, expanded(view.partial(Y), view.reduced))
            if tm.symbols(a + T * b).isdisjoint({V, Y, EACH}):
                return space.loss.known(balanced(a, view.loss.ctx)), space.loss.known(balanced(b, view.loss.ctx))
    return None


def rolled_curve(found: Vector) -> Expr:
    """Listed curves as one formula in `EACH`."""
    return found if not isinstance(found, tuple) else found[0] if len(set(found)) == 1 else tm.entry(found, EACH)


def _terms(x: Expr) -> list[Expr]:
    """The terms of x, with the factors that are free of v multiplied into brackets."""
    moving = [f for f in sp.Mul.make_args(x) if V in tm.symbols(f)]
    if len(moving) == 1 and moving[0].is_Add:
        return [term for arg in moving[0].args for term in _terms(arg * (x / moving[0]))]
    return [x]


def general_curves(space: Predictions, loss: Expr) -> tuple[Expr, Expr]:
    a = b = ZERO
    for term in _terms(split(loss, space.ctx)):
        total = next((f for f in sp.Mul.make_args(term) if isinstance(f, tm.ClassSum) and V in tm.symbols(f)), None)
        if total is None:
            a += tm.substitute(tm.substitute(term, {Entry(V, Y): T}), {Y: EACH})
            continue
        body, guard = total.at(EACH)
        each = tm.substitute(body * (term / total), {Entry(V, EACH): T})
        a += tm.substitute(each * guard, {Y: EACH})
        b += pieces.resolve(each * guard, space.ctx.assume((EACH - Y, "!=")))
    return a, b


def _listed_curves(space: Predictions, line: Context) -> tuple[Vector, Vector]:
    classes = space.loss.classes
    parts = {(y, k): ZERO for y in classes for k in classes}
    for y in classes:
        for term in _terms(space.partial(y)):
            entry = next(iter(coordinates(term, V)), Entry(V, y))
            parts[y, entry.args[1]] += tm.substitute(term, {entry: T})
    b = {k: [parts[y, k] for y in classes if y != k] for k in classes}
    if not all(is_zero(x - seen[0], line) for seen in b.values() for x in seen):
        raise Unsupported("the loss is not a sum of curves")
    return tuple(parts[y, y] for y in classes), tuple(normal(b[k][0], line) for k in classes)
