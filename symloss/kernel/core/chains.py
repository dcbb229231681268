"""Checking a line of a derivation as it is printed: two formulas and the relation between them.

Nothing is searched for. A line holds if its sign is evident, perhaps piece by piece, or by steps that were replayed.
"""

from __future__ import annotations

from collections.abc import Iterable

from sympy import Expr

from symloss.algebra import domain, pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import NEGATIVE, NULL, POSITIVE, SIGNS, Context, flipped
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.signs import evident, sign
from symloss.kernel.core.goals import Rejected, Sign
from symloss.kernel.core.proofs import Checked

_MOST_SPLITS = 6


def check_line(left: Expr, relation: str, right: Expr, ctx: Context, reasons: Iterable[Checked] = ()) -> Checked:
    """That `left relation right` wherever in the context both sides have a value. `reasons` prove signs."""
    goal = Sign(tm.ZERO if left == right else left - right, relation, ctx)
    usable = tuple(x for x in reasons if isinstance(x.goal, Sign) and not x.assumes and implies(ctx, x.goal.ctx))
    if not goal.expr.has(tm.UNDEFINED):
        for reason in usable:
            if _is_multiple(goal, reason.goal) and _speaks_throughout(reason.goal, goal):
                return Checked("line", goal, {}, (reason,))
        # A proved sign says nothing where its term has no value, whereas a fact says that it has one.
        informed = ctx.assume(*((x.goal.expr, x.goal.relation) for x in usable if domain.has_value(x.goal.expr, ctx)))
        if _holds_by_pieces(goal.expr, relation, ctx, _MOST_SPLITS) or evident(goal.expr, relation, informed):
            return Checked("line", goal, {}, usable)
    raise Rejected(f"a line does not follow from the checked steps: {left} {relation} {right}")


def implies(ctx: Context, other: Context) -> bool:
    """Whether the hypotheses of one context evidently include those of another."""
    same_classes = (ctx.n, ctx.shapes) == (other.n, other.shapes) and (ctx.generic or not other.generic)
    vectors = (
        other.simplex <= ctx.simplex and other.centred <= ctx.centred and set(other.universal) <= set(ctx.universal)
    )
    unstated = (fact for fact in other.facts if fact not in ctx.facts)
    return same_classes and vectors and all(evident(x, to, ctx) and domain.has_value(x, ctx) for x, to in unstated)


def _speaks_throughout(known: Sign, goal: Sign) -> bool:
    """Whether the known term has a value wherever the goal's has. Elsewhere its sign says nothing."""
    needs = domain.open_requirements(known.expr, goal.ctx)
    return all(_follows(need, goal) for need in needs)


def _follows(need: domain.Requirement, goal: Sign) -> bool:
    """Whether the goal's term needs the same, or has it evidently in another form: (1 - v)^2 + 1 for v^2 - 2 v + 2."""
    x, relation, ctx = need
    shared = domain.requirements(goal.expr, goal.ctx)
    if need in shared:
        return True
    forms = [other for other, to, where in shared if where in (ctx, goal.ctx) and not SIGNS[to] & ~SIGNS[relation]]
    parts = (part for part in tm.subterms(goal.expr) if part.is_Add and tm.symbols(part) == tm.symbols(x))
    forms += [part for part in parts if evident(part, relation, ctx) and domain.has_value(part, ctx)]
    return any(_is_rescaled(x, form, relation, ctx) for form in forms)


def _is_rescaled(x: Expr, form: Expr, relation: str, ctx: Context) -> bool:
    """Whether x is the form times a number that keeps the relation."""
    if is_zero(x - form, ctx):
        return True
    ratio = tm.ZERO if is_zero(form, ctx) else normal(x / form, ctx)
    keeps = ratio.is_Rational and (ratio > 0 or ratio < 0 and relation == "!=")
    return bool(keeps) and is_zero(x - ratio * form, ctx)


def _is_multiple(goal: Sign, known: Sign) -> bool:
    """Whether the goal's term is the known one times a factor whose sign carries the one relation to the other."""
    for factor in (1, -1):
        if goal.expr == factor * known.expr or is_zero(goal.expr - factor * known.expr, goal.ctx):
            return _carries(POSITIVE if factor > 0 else NEGATIVE, known.relation, goal.relation)
    if known.relation == "==":
        return False
    try:
        ratio = normal(goal.expr / known.expr, goal.ctx)
    except tm.Unsupported:
        return False
    is_total = domain.has_value(ratio, goal.ctx) and is_zero(goal.expr - ratio * known.expr, goal.ctx)
    return is_total and _carries(sign(ratio, goal.ctx), known.relation, goal.relation)


def _carries(factor: int, known: str, wanted: str) -> bool:
    possible = NULL if factor & NULL else 0
    if factor & POSITIVE:
        possible |= SIGNS[known]
    if factor & NEGATIVE:
        possible |= flipped(SIGNS[known])
    return not possible & ~SIGNS[wanted]


def _holds_by_pieces(x: Expr, relation: str, ctx: Context, splits: int) -> bool:
    if evident(x, relation, ctx):
        return True
    switch = next((s for s in pieces.switches(x) if sign(s, ctx) not in (NEGATIVE, NULL, POSITIVE)), None)
    if switch is None or not splits:
        return False
    for side in (">", "<", "=="):
        is_left_out = side == "==" and pieces.is_never_tied(switch, ctx)
        if SIGNS[side] & sign(switch, ctx) and not is_left_out:
            piece = ctx.assume((switch, side))
            if not _holds_by_pieces(pieces.resolve(x, piece), relation, piece, splits - 1):
                return False
    return True
