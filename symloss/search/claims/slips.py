"""The kind of slip behind a wrong formula: a sign, a factor, a constant, or two things the wrong way round."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import EACH, Entry, N, P, Q, V
from symloss.kernel.losses.rules.claims import Comparison, index_values, term_of, variables
from symloss.search.core.samples import looks
from symloss.syntax import tree as t
from symloss.tidy.forms import tidy
from symloss.tidy.gather import is_parametric, length

Pairs = list[tuple[Expr, Expr]]
"""The claimed and the true term, for each value of the free indices."""
Slip = tuple[str, t.Node | None]
"""A sentence, in which #1 stands for the formula beside it."""
MOST_FLIPS = 32


def _terms(goal: Comparison) -> tuple[Pairs, Context]:
    loss = goal.loss
    ctx = replace(variables(loss, goal.key)[2], generic=True)
    if goal.where is not None and "y" not in t.free_names(goal.where):
        ctx = ctx.when(term_of(loss, "", goal.where, (), ctx)[0])

    def term(formula: t.Formula, classes: tuple[tuple[str, int], ...]) -> Expr:
        return term_of(loss, goal.key, formula, classes, ctx)[0]

    return [(term(goal.claimed, at), term(goal.proved, at)) for at in index_values(goal, loss)], ctx


def _vanish(gaps: list[Expr], ctx: Context) -> bool:
    return all(looks(gap, "==", ctx) for gap in gaps) and all(is_zero(gap, ctx) for gap in gaps)


def sign_flips(node: t.Node) -> Iterator[tuple[t.Node, t.Node]]:
    """The formula with the sign of one term changed, and that term."""
    terms = node.terms if isinstance(node, t.Add) else ()
    for k, term in enumerate(terms):
        flipped = term.operand if isinstance(term, t.Neg) else t.Neg(term)
        yield t.Add((*terms[:k], flipped, *terms[k + 1 :])), flipped if isinstance(term, t.Neg) else term
    for child in t.children(node):
        for changed, term in sign_flips(child):
            yield _with_child(node, child, changed), term


def _with_child(node: t.Node, old: t.Node, new: t.Node) -> t.Node:
    return t.map_children(node, lambda child: new if child is old else child)


def _flipped(formula: t.Formula) -> Iterator[tuple[t.Formula, t.Node]]:
    if not isinstance(formula, tuple):
        yield from sign_flips(formula)
        return
    for k, entry in enumerate(formula):
        yield from (((*formula[:k], changed, *formula[k + 1 :]), term) for changed, term in sign_flips(entry))


def _simple(goal: Comparison, pairs: Pairs, ctx: Context) -> Slip | None:
    if _vanish([a + b for a, b in pairs], ctx):
        return "it has the wrong sign", None
    claimed, proved = max(pairs, key=lambda pair: length(pair[1]))
    moving = any(variables(goal.loss, goal.key)[:2])
    ratio = normal(claimed / proved, ctx) if not is_zero(proved, ctx) else tm.ZERO
    is_factor = ratio not in (0, 1) and is_parametric(ratio) and (moving or length(ratio) < 4)
    if is_factor and _vanish([a - ratio * b for a, b in pairs], ctx):
        return "it is off by the factor #1", to_tree(tidy(ratio, ctx))
    gap = normal(claimed - proved, ctx)
    if moving and gap != 0 and is_parametric(gap) and _vanish([a - b - gap for a, b in pairs], ctx):
        return "it is off by the constant #1", to_tree(tidy(gap, ctx))
    return None


def _in_one_class(goal: Comparison, pairs: Pairs, ctx: Context) -> Slip | None:
    """For one formula a class, of which some are right."""
    wrong = [k for k, (a, b) in enumerate(pairs) if not _vanish([a - b], ctx)]
    if len(pairs) != goal.loss.n or len(wrong) != 1:
        return None
    if not isinstance(goal.claimed, tuple) and "y" not in t.free_names(goal.claimed) and len(pairs) == 2:
        return f"it is right for class {2 - wrong[0]} only; give a list with one formula for each class", None
    words, formula = _simple(goal, [pairs[wrong[0]]], ctx) or ("it is wrong", None)
    return f"for class {wrong[0] + 1} alone, {words}", formula


def _rescaled(pairs: Pairs, ctx: Context, vector: bool) -> Slip | None:
    """For a function of the scores that is right at a multiple of them."""
    for factor in (sp.Integer(2), sp.S.Half):
        scaled = factor * (Entry(V, EACH) if vector else V)
        moved = ((tm.plug if vector else tm.substitute)(a, {V: scaled}) for a, _ in pairs)
        if _vanish([a - b for a, (_, b) in zip(moved, pairs)], ctx):
            return "it is right with #1 in the place of the score", to_tree(factor * V)
    return None


def slip(goal: Comparison) -> Slip | None:
    """How the claim is off, if in a simple way."""
    loss = goal.loss
    if loss.n != N and any(isinstance(x, tuple) for x in (goal.claimed, goal.proved)):
        goal = replace(goal, loss=loss.written_out())
    pairs, ctx = _terms(goal)
    if found := _simple(goal, pairs, ctx):
        return found
    if goal.key == "link" and loss.definition.is_score_loss and not (loss.definition.scalar_score or ctx.explicit):
        # Scores matter only through their differences.
        a, b = (x - tm.substitute(x, {tm.Y: tm.K}) for x in pairs[0])
        if (found := _simple(goal, [(a, b)], ctx)) and not is_zero(a - b, ctx):
            return found
    exchanged = {P: Entry(Q, EACH), Q: Entry(P, EACH)}
    if goal.key == "regret" and _vanish([tm.plug(a, exchanged) - b for a, b in pairs], ctx):
        return "it has p and q the wrong way round", None
    if loss.n == 2 and _swaps_classes(goal, pairs, ctx):
        return "it has the two classes the wrong way round", None
    if goal.key == "inverse_link" and loss.definition.is_score_loss:
        found = _rescaled(pairs, ctx, not loss.definition.scalar_score)
    for changed, term in () if found else islice(_flipped(goal.claimed), MOST_FLIPS):
        if _vanish([a - b for a, b in _terms(replace(goal, claimed=changed))[0]], ctx):
            return "the term #1 has the wrong sign", term
    return found or _in_one_class(goal, pairs, ctx)


def _swaps_classes(goal: Comparison, pairs: Pairs, ctx: Context) -> bool:
    vectors, numbers, _ = variables(goal.loss, goal.key)
    mirrored = {x: (tm.Entry(x, 2), tm.Entry(x, 1)) for x in vectors}
    opposite = {x: -x if x == tm.V else 1 - x for x in numbers if goal.key != "psi_transform"}
    swapped = [tm.substitute(tm.plug(a, mirrored), opposite) - b for a, b in pairs]
    return _vanish(swapped, ctx) or _vanish([a - b for (a, _), (_, b) in zip(pairs, pairs[::-1])], ctx)


def shift_between(goal: Comparison) -> Expr:
    """The difference of the two formulas, for one class."""
    pairs, ctx = _terms(goal)
    return normal(pairs[0][0] - pairs[0][1], ctx)
