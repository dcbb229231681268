"""Rules for the sign of a term."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from math import inf

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import signs as algebra
from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds, enclosure
from symloss.algebra.calculus import derivative
from symloss.algebra.context import ANY, NULL, SIGNS, Context, Fact
from symloss.algebra.continuity import solve_linear
from symloss.algebra.limits import limit
from symloss.algebra.normal import is_zero
from symloss.kernel.core.goals import Goal, Sign, defined, require, smooth
from symloss.kernel.core.proofs import rule

MAX_BOXES = 4000


@rule(Sign)
def evident(goal: Sign) -> list[Goal]:
    """The sign can be read off the normal form, from the rules of signs, bounds, and the signs of coefficients."""
    require(algebra.evident(goal.expr, goal.relation, goal.ctx), "the sign is not evident")
    return []


@rule(Sign)
def have(goal: Sign, lemmas: tuple[Fact, ...] = (), form: Expr | None = None) -> list[Goal]:
    """Prove lemmas in turn, then the sign of an equal form with their help."""
    ctx, goals = goal.ctx, list[Goal]()
    for x, relation in lemmas:
        goals += [*defined(x, ctx), Sign(x, relation, ctx)]
        ctx = ctx.assume((x, relation))
    if form is not None:
        require(is_zero(goal.expr - form, goal.ctx), "the two forms are not evidently equal")
        goals += defined(form, ctx)
    return [*goals, Sign(goal.expr if form is None else form, goal.relation, ctx)]


@rule(Sign)
def termwise(goal: Sign) -> list[Goal]:
    """A sum over the classes has the sign that all its terms have."""
    x = goal.expr
    require(isinstance(x, tm.ClassSum) and goal.relation != "!=", "the term is not a sum over the classes")
    require(
        SIGNS[goal.relation] & NULL or algebra.evident(x.func(x.args[0], 1, x.args[2]), ">", goal.ctx), "it is empty"
    )
    _, body, guard = x.opened(goal.ctx.symbols)
    return [Sign(body, goal.relation, goal.ctx.when(guard))]


def branches(x: Expr, relations: tuple[str, ...], ctx: Context) -> None:
    """Require that x has one of these signs, ties aside if the context leaves them out."""
    covered = NULL if pieces.is_never_tied(x, ctx) else 0
    for relation in relations:
        covered |= SIGNS[relation]
    require(not algebra.sign(x, ctx) & ANY & ~covered, "the cases are not exhaustive")


@rule(Sign)
def cases(goal: Sign, on: Expr, relations: tuple[str, ...]) -> list[Goal]:
    """Distinguish cases by the sign of a term."""
    branches(on, relations, goal.ctx)
    contexts = (goal.ctx.assume((on, relation)) for relation in relations)
    return [*defined(on, goal.ctx), *(Sign(pieces.resolve(goal.expr, ctx), goal.relation, ctx) for ctx in contexts)]


@rule(Sign)
def eliminate(goal: Sign, equation: Expr, unknown: Expr) -> list[Goal]:
    """Solve a linear equation among the facts for one unknown, and substitute."""
    require((equation, "==") in goal.ctx.facts and not goal.ctx.generic, "the equation is not a fact")
    root = solve_linear(equation, unknown, goal.ctx)
    require(root is not None, "the equation is not linear in the unknown")
    require(not isinstance(unknown, tm.Index) or pieces.is_class(root, goal.ctx), "a class must stay a class")
    kept = [fact for fact in goal.ctx.facts if fact != (equation, "==")] + _bounds_of(unknown, goal.ctx)
    ctx = replace(goal.ctx, facts=()).assume(*((tm.substitute(x, {unknown: root}), to) for x, to in kept))
    return [Sign(tm.substitute(goal.expr, {unknown: root}), goal.relation, ctx)]


def _bounds_of(x: Expr, ctx: Context) -> list[Fact]:
    ends = zip(bounds(x, ctx).ends(), (1, -1))
    return [(s * (x - sp.Rational(end)), ">" if is_open else ">=") for (end, is_open), s in ends if abs(end) != inf]


@rule(Sign)
def impossible(goal: Sign, combination: tuple[tuple[Expr, Expr, str], ...]) -> list[Goal]:
    """The facts contradict one another: a combination of non-negative terms, one positive, is identically zero."""
    signed = (c.is_Rational and (to == "==" or c > 0 and to in (">", ">=")) for c, _, to in combination)
    require(all(signed), "a term of the combination may be negative")
    require(any(relation == ">" for _, _, relation in combination), "no term is positive")
    bare = Context(goal.ctx.n, goal.ctx.simplex, goal.ctx.centred, explicit=goal.ctx.explicit)
    require(is_zero(sp.Add(*(c * x for c, x, _ in combination)), bare), "the combination is not zero")
    unstated = [(x, relation) for _, x, relation in combination if (x, relation) not in goal.ctx.facts]
    return [g for x, relation in unstated for g in (*defined(x, goal.ctx), Sign(x, relation, goal.ctx))]


def interval(x: sp.Symbol, ctx: Context) -> tuple[Expr, Expr]:
    """The ends of an interval that holds the real variable x: the best bounds that are linear facts."""
    require(type(x) in (sp.Symbol, tm.Parameter) and x != tm.N, "the variable is not a real number")
    require(x not in ctx.simplex | ctx.centred, "the variable is a vector")
    require(all(x not in tm.symbols(fact) for fact, _ in ctx.universal), "the variable is tied to the classes")
    ends, rest = {1: -sp.oo, -1: sp.oo}, ctx.without(x)
    for fact, relation in ctx.facts:
        root = solve_linear(fact, x, rest) if x in tm.symbols(fact) else None
        for s in ends if root is not None else ():
            slope = derivative(fact, x) * (-1 if "<" in relation else 1)
            bounding = relation == "==" or relation != "!=" and algebra.evident(s * slope, ">", rest)
            if bounding and (ends[s].is_infinite or not algebra.evident(s * (ends[s] - root), ">=", rest)):
                ends[s] = root
    return ends[1], ends[-1]


def within(x: Expr, low: Expr, high: Expr, ctx: Context, relation: str = ">") -> list[Goal]:
    gaps = (gap for gap, end in ((x - low, low), (high - x, high)) if not end.is_infinite)
    return [g for gap in gaps for g in (*defined(gap, ctx), Sign(gap, relation, ctx))]


@rule(Sign)
def monotone(goal: Sign, variable: sp.Symbol, side: int, strict: int) -> list[Goal]:
    """A function is positive on an open interval if its limit at one end is not negative and it grows from there."""
    require(goal.relation in (">", ">=") and side in (1, -1) and not goal.ctx.generic, "not an inequality")
    low, high = interval(variable, goal.ctx)
    rest = goal.ctx.without(variable)
    ctx = rest.between(variable, low, high)
    start = limit(goal.expr, variable, low if side > 0 else high, side, rest)
    require(not start.is_infinite, "the limit is infinite")
    return [
        *within(variable, low, high, goal.ctx),
        *smooth(goal.expr, variable, ctx),
        Sign(start, ">=" if strict else goal.relation, rest),
        Sign(side * derivative(goal.expr, variable), ">" if strict else ">=", ctx),
    ]


@rule(Sign)
def between(goal: Sign, term: Expr, name: sp.Symbol, low: Expr, high: Expr, relation: str, scaled: int) -> list[Goal]:
    """Replace a subterm by any value between two bounds: by a new variable, or `scaled`, by low + (high - low) name."""
    taken = goal.ctx.symbols.union(*map(tm.symbols, (goal.expr, term, low, high)))
    require(type(name) is sp.Symbol and name not in taken and name != tm.UNDEFINED, "the new variable is not new")
    require(relation in (">", ">=") and low != sp.oo and high != -sp.oo and not goal.ctx.generic, "not an interval")
    require(not isinstance(term, tm.Index) and term not in goal.ctx.simplex | goal.ctx.centred, "not a real number")
    value, facts = name, [(s * (name - end), relation) for s, end in ((1, low), (-1, high)) if not end.is_infinite]
    if scaled and len(facts) == 2:
        value, facts = low + (high - low) * name, [(name, relation), (1 - name, relation)]
    elif scaled and facts:
        value, facts = (high - name if low.is_infinite else low + name), [(name, relation)]
    carried = ((tm.substitute(x, {term: value}), to) for x, to in goal.ctx.facts)
    expr = tm.substitute(goal.expr, {term: value})
    goals = within(term, low, high, goal.ctx, relation)
    # The new facts say that the bounds have values, and what one lacks may have cancelled against the term.
    goals += [g for end in (low, high) if not end.is_infinite for g in defined(end, goal.ctx) if g not in goals]
    return [*goals, Sign(expr, goal.relation, goal.ctx.assume(*facts, *carried))]


@rule(Sign)
def bisection(goal: Sign, boxes: int) -> list[Goal]:
    """Interval arithmetic gives the sign on each of at most so many boxes that cover the domain."""
    x, ctx = goal.expr, goal.ctx
    require(not any(isinstance(term, tm.Binder) for term in tm.subterms(x)), "the term has a sum over the classes")
    entries = {term for term in tm.subterms(x) if isinstance(term, tm.Entry)}
    unknowns = tm.ordered(entries | tm.symbols(x) - {entry.args[0] for entry in entries})
    pending, wanted = [({u: bounds(u, ctx) for u in unknowns}, 0)], SIGNS[goal.relation]
    for _ in range(min(boxes, MAX_BOXES)):
        box, depth = pending.pop()
        mask = algebra.of_interval(enclosure(x, ctx, box))
        if mask & ~wanted:
            require(unknowns and mask & wanted and depth < 14 * len(unknowns), "bisection does not settle the sign")
            u = unknowns[depth % len(unknowns)]
            span = box[u]
            cut = _cut(span.low, span.high)
            halves = span._replace(high=cut, high_open=False), span._replace(low=cut, low_open=False)
            pending += [({**box, u: half}, depth + 1) for half in halves]
        if not pending:
            break
    require(not pending, "bisection needs too many boxes")
    return []


def _cut(low: Fraction | float, high: Fraction | float) -> Fraction:
    if low == -inf:
        return Fraction(0 if high > 0 else 2 * high - 1)
    return Fraction((0 if low < 0 else 2 * low + 1) if high == inf else (low + high) / 2)
