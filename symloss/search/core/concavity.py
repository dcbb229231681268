"""Tactics for concavity: composition rules first, as they read best, and then second derivatives."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces, signs
from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.calculus import derivative
from symloss.algebra.context import NEGATIVE, POSITIVE, Context, mentions
from symloss.algebra.continuity import solve_linear
from symloss.algebra.kinks import in_absolute_values, kinks_in
from symloss.algebra.normal import expanded, factored, is_zero, normal
from symloss.algebra.sums import split
from symloss.algebra.terms import EACH, ONE, ZERO, Entry
from symloss.kernel.core.goals import STRICT_ON_FACES, Concave
from symloss.kernel.core.proofs import Proof
from symloss.kernel.core.rules.concavity import is_affine, is_vector
from symloss.kernel.core.rules.signs import interval
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks, looks_concave, points, seen_signs
from symloss.search.core.values import fraction, value
from symloss.tidy.gather import constant_factor, coordinates, length, shorter, spread, under_one_sum


def prove_concave(prover: Prover, goal: Concave) -> Proof | None:
    x, ctx = goal.variable, goal.ctx
    if is_affine(goal.expr, x):
        return prover.by("affine", goal)
    if not looks_concave(goal.expr, x, ctx, goal.strictness > 0):
        return None
    if goal.strictness and (proof := _guarded(_unclipped, prover, goal)):
        return proof
    if is_vector(goal):
        if ctx.explicit and ctx.n == 2 and x in ctx.simplex and (proof := prover.by("on_the_line", goal)):
            return proof
        if proof := _guarded(_kinks_gathered, prover, goal):
            return proof
        methods = (_unfolded, _separable, _by_terms, _by_structure, _composed, _perspective, _by_hessian, _rewritten)
    elif pieces.varies_in_pieces(pieces.resolve(goal.expr, ctx), x) or goal.expr.has(tm.Unspecified):
        methods = (_declared, _by_structure, _by_terms, _glued, _composed, _by_derivative)  # type: ignore[assignment]
    else:
        methods = (_by_derivative, _by_terms, _by_structure, _composed, _glued, _product)  # type: ignore[assignment]
    return first(_guarded(method, prover, goal) for method in methods if prover.work > 0)


def _guarded(method: object, prover: Prover, goal: Concave) -> Proof | None:
    try:
        return method(prover, goal)  # type: ignore[operator]
    except tm.Unsupported:
        return None


def new_variable(goal: Concave, choices: str = "t u s x") -> sp.Symbol:
    taken = goal.ctx.symbols | tm.symbols(goal.expr) | {goal.variable}
    return next((s for s in sp.symbols(choices) if s not in taken), goal.ctx.fresh(sp.Symbol, goal.expr, goal.variable))


def _as(prover: Prover, goal: Concave, form: Expr) -> Proof | None:
    return prover.by("concave_sum", goal, parts=(form,)) if form != goal.expr else None


def _unclipped(prover: Prover, goal: Concave) -> Proof | None:
    x = goal.variable
    for extremum in (t for t in tm.subterms(goal.expr) if isinstance(t, tm.Extreme) and tm.is_closed(t)):
        for kept in extremum.args if x in tm.symbols(extremum) and len(extremum.args) <= 3 else ():
            if all(looks(extremum.direction * (kept - other), ">=", goal.ctx) for other in extremum.args):
                with prover.limited(60):
                    return prover.by("idle_clipping", goal, extremum=extremum, kept=kept)
    return None


def _unfolded(prover: Prover, goal: Concave) -> Proof | None:
    """Take the class that a sum singles out from under it, where that removes a kink that is none."""
    if not pieces.varies_in_pieces(goal.expr, goal.variable):
        return None
    return _as(prover, goal, pieces.resolve(split(goal.expr, goal.ctx), goal.ctx))


def _kinks_gathered(prover: Prover, goal: Concave) -> Proof | None:
    """Kinks at the same place may bend opposite ways, so that only their sum is concave."""
    x, ctx = goal.variable, goal.ctx
    kinked = [term for term in spread(goal.expr, x) if kinks_in(term, x)]
    if len(kinked) < 2 or all(looks_concave(term, x, ctx) for term in kinked):
        return None
    rest, factors = goal.expr - sp.Add(*kinked), dict[Expr, Expr]()
    for term in spread(in_absolute_values(sp.Add(*kinked), ctx), x):
        if kinks_in(term, x):
            factor, kink = constant_factor(term, x)
            factors[kink] = factors.get(kink, ZERO) + factor
        else:
            rest += term
    if len(factors) >= len(kinked):
        return None
    kinks = (sp.Mul(factor, kink) for kink, factor in factors.items())
    return prover.by("concave_sum", goal, parts=(sp.Add(*spread(rest, x)), *kinks))


def _rewritten(prover: Prover, goal: Concave) -> Proof | None:
    if prover.steps or length(goal.expr) > 400:
        return None
    prover.steps += 1
    try:
        with prover.limited(300):
            return _as(prover, goal, expanded(goal.expr, goal.ctx))
    finally:
        prover.steps -= 1


def _separable(prover: Prover, goal: Concave) -> Proof | None:
    x, ctx, name = goal.variable, goal.ctx, new_variable(goal)
    if ctx.explicit:
        groups = {Entry(x, k + 1): ZERO for k in range(int(ctx.n))}
        for term in spread(goal.expr, x):
            of_term = coordinates(term, x) or [Entry(x, 1)]
            if len(of_term) > 1:
                return None
            groups[of_term[0]] += tm.substitute(term, {of_term[0]: name})
        if sum(name in tm.symbols(term) for term in groups.values()) < 2:
            return None
        return prover.by("separable", goal, terms=tuple(groups.values()), name=name)
    body, rest = under_one_sum(goal.expr, x)
    term = tm.substitute(body, {Entry(x, EACH): name})
    if body == 0 or x in tm.symbols(term):
        return None
    if rest == 0:
        return prover.by("separable", goal, terms=(term,), name=name)

    def part(of_term: Concave) -> Proof | None:
        if isinstance(of_term, Concave) and of_term.expr == tm.total(body):
            return prover.by("separable", of_term, terms=(term,), name=name)
        return prover.prove(of_term)

    return prover.using("concave_sum", goal, {"parts": (tm.total(body), rest)}, part)


def _by_terms(prover: Prover, goal: Concave) -> Proof | None:
    """Split into concave terms; those that are not concave alone stay together."""
    x, ctx = goal.variable, goal.ctx
    terms = spread(goal.expr, x)
    flat = sp.Add(*(term for term in terms if is_affine(term, x)))
    curved = [term for term in terms if not is_affine(term, x)]
    if len(curved) + (flat != 0) < 2 or len(curved) > 60:
        return None
    good = [term for term in curved if looks_concave(term, x, ctx)]
    bad = sp.Add(*(term for term in curved if term not in good))
    groupings = [good] if bad == 0 else [[*good, bad]]
    groupings += [[*(t for t in good if t != mate), bad + mate] for mate in good[:4] if bad != 0]
    if goal.strictness and (kinked := [term for term in good if kinks_in(term, x)]):
        groupings.append([sp.Add(*(term for term in curved if term not in kinked)), *kinked])
    for parts in groupings:
        if flat != 0:
            parts.append(flat)
        if len(parts) < 2 or not all(looks_concave(part, x, ctx) for part in parts):
            continue
        leaders = [part for part in parts if looks_concave(part, x, ctx, True)] if goal.strictness else parts[:1]
        for leader in sorted(leaders, key=length)[:3]:
            ordered = (leader, *(part for part in parts if part is not leader))
            if proof := prover.by("concave_sum", goal, parts=ordered):
                return proof
    return None


def _by_structure(prover: Prover, goal: Concave) -> Proof | None:
    factor, rest = constant_factor(goal.expr, goal.variable)
    if factor not in (1, -1):
        s = -1 if seen_signs(factor, goal.ctx) & NEGATIVE else 1
        return prover.by("scale", goal, factor=s * factor, function=s * rest)
    if isinstance(rest, tm.Extreme | tm.Over | tm.If):
        return prover.by("each_concave", goal, sign=int(factor))
    return prover.by("norm", goal) if factor == -1 and rest.is_Pow else None


def _declared(prover: Prover, goal: Concave) -> Proof | None:
    return first(prover.by("declared", goal, sign=s) for s in (1, -1))


def _inner_terms(goal: Concave) -> Iterator[Expr]:
    """Subterms through which alone the function depends on its variable, the smallest first."""
    x, spare = goal.variable, sp.Dummy()
    for term in tm.subterms(goal.expr):
        fit = x in tm.symbols(term) and tm.is_closed(term) and term not in (x, goal.expr, -goal.expr)
        if fit and x not in tm.symbols(tm.substitute(goal.expr, {term: spare})):
            yield term


def _ranges(inner: Expr, ctx: Context) -> Iterator[tuple[Expr, Expr, str]]:
    span = bounds(inner, ctx)
    simple = [end if not isinstance(end, float) and end.denominator <= 10**6 else None for end in span[:2]]
    ends = [sp.oo * s if end is None else sp.Rational(end) for end, s in zip(simple, (-1, 1))]
    for low, high in dict.fromkeys(((-sp.oo, sp.oo), (ZERO, sp.oo), (ZERO, ONE), tuple(ends), (ONE, sp.oo))):
        for relation in (">", ">="):
            if all(end.is_infinite or looks(s * (inner - end), relation, ctx) for s, end in ((1, low), (-1, high))):
                yield low, high, relation


def _composed(prover: Prover, goal: Concave) -> Proof | None:
    x, ctx, name = goal.variable, goal.ctx, new_variable(goal, "u s t x")
    candidates = list(_inner_terms(goal))
    affine = [term for term in candidates if is_affine(term, x)]
    for inner in [*affine[-1:], *(term for term in candidates if term not in affine)][:4]:
        outer = tm.substitute(goal.expr, {inner: name})
        slopes = [s for s in (1, -1) if looks_concave(s * inner, x, ctx, goal.strictness > 0)]
        for slope in ([] if goal.strictness else [0]) if inner in affine else slopes:
            for low, high, relation in _ranges(inner, ctx):
                around = ctx.without(x).between(name, low, high)
                if not all(value(outer, point) is not None for point in points(around, outer)):
                    continue
                if looks_concave(outer, name, around) and looks(slope * derivative(outer, name), ">=", around):
                    cert = {"inner": inner, "low": low, "high": high, "relation": relation, "slope": slope}
                    if proof := prover.by("compose", goal, outer=outer, name=name, **cert):
                        return proof
    return None


def _perspective(prover: Prover, goal: Concave) -> Proof | None:
    x, name = goal.variable, new_variable(goal)
    entries = coordinates(goal.expr, x)
    if len(entries) != 2 or not all(map(tm.is_closed, entries)):
        return None
    outer = tm.substitute(goal.expr, dict(zip(entries, (name, 1 - name))))
    outer = shorter(outer, normal(outer, goal.ctx.between(name, 0, 1)))
    return prover.by("perspective", goal, outer=outer, name=name, part=entries[0], mass=sp.Add(*entries))


def _by_hessian(prover: Prover, goal: Concave) -> Proof | None:
    proof = prover.by("hessian", goal)
    return proof or (prover.by("faces", goal) if goal.strictness == STRICT_ON_FACES else None)


def _by_derivative(prover: Prover, goal: Concave) -> Proof | None:
    if proof := prover.by("second_derivative", goal):
        return proof
    if not goal.strictness:
        return None
    low, high = interval(goal.variable, goal.ctx)
    if low.is_infinite or high.is_infinite:
        inside = [low + 1 if not low.is_infinite else high - 1 if not high.is_infinite else ONE]
    else:
        inside = [low + (high - low) * sp.Rational(1, k) for k in (2, 3)]
    return first(prover.by("analytic", goal, point=point) for point in inside)


def _product(prover: Prover, goal: Concave) -> Proof | None:
    """Multiply out a short product, whose terms may then be concave one by one."""
    return _rewritten(prover, goal) if length(goal.expr) < 40 else None


def breakpoints(expr: Expr, x: sp.Symbol, ctx: Context) -> list[Expr]:
    """The values of x, in order, at which a piece or a root of the term may change, as far as they can be found."""
    terms = list(pieces.switches(pieces.resolve(expr, ctx)))
    terms += [t.base for t in tm.subterms(expr) if t.is_Pow and not t.exp.is_Integer and tm.is_closed(t)]
    found: list[Expr] = []
    for term in (term for term in terms if x in tm.symbols(term)):
        inner = [] if not mentions(term, *pieces.PIECEWISE) else _branches(term)
        for factor in (f for branch in inner or [term] for f, _, _ in factored(branch, ctx)[1] if x in tm.symbols(f)):
            for root in _roots(factor, x, ctx):
                inside = seen_signs(x - root, ctx) & (POSITIVE | NEGATIVE) == POSITIVE | NEGATIVE
                low, high = interval(x, ctx)
                rest = ctx.without(x)
                inside = inside or all(
                    e.is_infinite or signs.evident(s * (root - e), ">", rest) for s, e in ((1, low), (-1, high))
                )
                if inside and not any(is_zero(root - other, ctx) for other in found):
                    found.append(root)
    sample = next(iter(points(ctx.without(x), *found)), None)
    heights = {root: sample and value(root, sample) for root in found}
    return sorted((root for root in found if heights[root] is not None), key=lambda root: fraction(heights[root]))


def _branches(term: Expr) -> list[Expr]:
    kinks = (x for x in tm.subterms(term) if isinstance(x, tm.If | tm.Extreme | tm.Indicator))
    piece = next(filter(tm.is_closed, kinks), None)
    if piece is None:
        return [term]
    choices = (0, 1) if isinstance(piece, tm.Indicator) else piece.args[isinstance(piece, tm.If) :]
    return [branch for choice in choices for branch in _branches(tm.substitute(term, {piece: choice}))][:16]


def _roots(factor: Expr, x: sp.Symbol, ctx: Context) -> list[Expr]:
    if (root := solve_linear(factor, x, ctx)) is not None:
        return [root]
    if factor.is_polynomial(x) and not mentions(factor, tm.Term) and sp.degree(factor, x) == 2:
        return [root for root in sp.roots(factor, x) if not root.has(sp.I)]
    for inner in (t for t in tm.subterms(factor) if isinstance(t, sp.log | sp.exp) and x in tm.symbols(t)):
        if (level := solve_linear(factor, inner, ctx)) is not None and x not in tm.symbols(level):
            target = sp.exp(level) if isinstance(inner, sp.log) else sp.log(level)
            return [] if target.has(sp.I, sp.zoo) else _roots(inner.args[0] - target, x, ctx)
    return []


def _glued(prover: Prover, goal: Concave) -> Proof | None:
    found = breakpoints(goal.expr, goal.variable, goal.ctx)
    if found:
        return prover.by("glue", goal, point=found[0])
    return _as(prover, goal, normal(goal.expr, goal.ctx)) if pieces.varies_in_pieces(goal.expr, goal.variable) else None
