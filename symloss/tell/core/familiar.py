"""Convexity that needs no calculation: squares, hinges, exponentials and logarithms of affine functions."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.kernel.core.goals import Concave
from symloss.kernel.core.proofs import Checked
from symloss.kernel.core.rules.concavity import is_affine
from symloss.record.prose import Block
from symloss.tell.core.signs import is_routine
from symloss.tell.core.subjects import Subject, concave_parts
from symloss.tell.page.phrases import joined, say
from symloss.tidy.gather import constant_factor

_AFFINE, _MAXIMUM = "affine function", "maximum"
_PIECEWISE_LINEAR = {_AFFINE, _MAXIMUM, "hinge", "absolute value"}


def at_a_glance(step: Checked, subject: Subject) -> list[Block]:
    """One sentence, if the proof only adds and scales familiar convex functions; otherwise nothing."""
    goal = step.goal
    found = _kinds(step) if subject.sign < 0 and not goal.strictness else None
    curved = [kind for kind in found or () if kind != _AFFINE]
    if not found or not curved:
        return []
    function = subject.opening(goal) if subject.near else ("The function ", *subject.mention(goal, goal.expr))
    if isinstance(function[-1], str):
        function = subject.opening(goal)
    if len(curved) == 1 and not goal.expr.has(tm.ClassSum):
        is_maximum = curved[0] in _PIECEWISE_LINEAR
        why = "being a maximum of affine functions" if is_maximum else f"because the {curved[0]} is"
        return [say(f"#1 is convex, {why}.", function)]
    kinds = joined([("maxima" if kind == _MAXIMUM else kind + "s",) for kind in dict.fromkeys(curved)])
    rest = ", plus an affine term" if _AFFINE in found or subject.rest != 0 else ""
    return [say(f"#1 is convex, being a non-negative combination of #2 of affine functions{rest}.", function, kinds)]


def _kinds(step: Checked) -> list[str] | None:
    """What each term is whose curvature the proof uses."""
    goal = step.goal
    if step.rule == "affine":
        return [] if goal.expr == 0 else [_AFFINE]
    if not all(is_routine(x) for x in step.premises if not isinstance(x.goal, Concave)):
        return None
    if kind := _kind(constant_factor(goal.expr, goal.variable)[1], goal.variable):
        return [kind]
    is_linear = step.rule in ("scale", "concave_sum", "separable", "each_concave")
    if not is_linear and not (step.rule == "compose" and not step.certificate["slope"]):
        return None
    found: list[str] = []
    for part in concave_parts(step):
        if (kinds := _kinds(part)) is None:
            return None
        found += kinds
    if step.rule == "each_concave" and not isinstance(step.certificate["sign"] * goal.expr, tm.ClassSum | tm.If):
        return [_MAXIMUM] if set(found) <= _PIECEWISE_LINEAR else None
    return found


def _kind(term: Expr, x: sp.Symbol) -> str:
    """The name of a function of an affine one. The step has shown that its factor has the right sign."""
    if isinstance(term, tm.If) and term.args[2] == 0 and x not in tm.symbols(term.args[0]):
        return _kind(constant_factor(term.args[1], x)[1], x)
    if term.is_Pow and term.exp == 2:
        return "square" if is_affine(term.base, x) else "squared hinge" if _kind(term.base, x) == "hinge" else ""
    if not term.args or not all(is_affine(arg, x) for arg in term.args):
        return ""
    if isinstance(term, tm.Greatest) and len(term.args) == 2:
        return "hinge" if 0 in term.args else "absolute value" if sp.Add(*term.args) == 0 else _MAXIMUM
    return "exponential" if isinstance(term, sp.exp) else "negative logarithm" if isinstance(term, sp.log) else ""
