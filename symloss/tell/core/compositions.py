"""Concavity and convexity from those of the parts: sums, extrema, compositions and sums of one entry each."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.normal import is_zero
from symloss.algebra.terms import EACH, Entry
from symloss.kernel.core.proofs import Checked
from symloss.record.prose import Block, Items
from symloss.tell.core.familiar import at_a_glance
from symloss.tell.core.inequalities import because, plainest
from symloss.tell.core.signs import established, is_routine, side_conditions
from symloss.tell.core.subjects import Subject, concave_parts, named_function, subject_of, unscaled
from symloss.tell.page.names import Function, in_terms_of
from symloss.tell.page.phrases import joined, over, say, text
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling, narrator
from symloss.tidy.gather import constant_factor
from symloss.tidy.printing import neat

_MOST_LISTED = 4


@narrator("affine")
def _affine(page: Telling, step: Checked) -> list[Block]:
    return [say("#1 is affine.", subject_of(page, step).opening(step.goal))]


@narrator("declared")
def _declared(page: Telling, step: Checked) -> list[Block]:
    subject = subject_of(page, step)
    return [say("#1 is #2 by hypothesis.", subject.opening(step.goal), subject.shape(step.goal))]


@narrator("scale")
def _scale(page: Telling, step: Checked) -> list[Block]:
    subject, factor = subject_of(page, step), step.certificate["factor"]
    *conditions, inner = step.premises
    said = side_conditions(page, conditions, "Note that ")
    return [*said, *page.tell(inner, replace(subject, factor=subject.factor * factor, near=subject.near and not said))]


@narrator("idle_clipping")
def _idle(page: Telling, step: Checked) -> list[Block]:
    *conditions, rest = step.premises
    extremum, kept = step.certificate["extremum"], neat(step.certificate["kept"], step.goal.ctx)
    always = say("The #1 is always $#2$.", "maximum" if isinstance(extremum, tm.Greatest) else "minimum", kept)
    return [*side_conditions(page, conditions), always, *page.tell(rest, subject_of(page, step))]


def _pattern(step: Checked) -> object:
    """The same for two proofs that differ only in the classes, the constants or the affine maps that they name."""
    step = unscaled(step)
    if step.rule in ("perspective", "separable") or step.rule == "compose" and not step.certificate["slope"]:
        return step.rule, tuple(x.goal for x in concave_parts(step))
    if step.rule == "each_concave" and all(unscaled(x).rule == "affine" for x in concave_parts(step)):
        return step.rule, step.goal.expr.has(tm.ClassSum)
    return step.goal


def _each(page: Telling, steps: list[Checked], subject: Subject) -> list[Block]:
    """The proofs of several terms, of which those that are alike are told once."""
    groups: dict[object, list[Checked]] = {}
    for step in steps:
        groups.setdefault(_pattern(step), []).append(step)
    told = []
    for first, *others in groups.values():
        blocks = page.tell(first, subject)
        if 0 < len(others) < _MOST_LISTED:
            blocks.append(say("The same holds for #1.", joined([subject.mention(x.goal) for x in others])))
        elif others:
            blocks.append(say("The same holds for the #1 other terms of this form.", str(len(others))))
        told.append(tuple(blocks))
    return [Items(tuple(told))] if len(told) > 2 else [block for blocks in told for block in blocks]


@narrator("concave_sum", idea="It is a sum of terms whose curvatures have one sign.")
def _sum(page: Telling, step: Checked) -> list[Block]:
    goal, subject, parts = step.goal, subject_of(page, step), concave_parts(step)
    if short := at_a_glance(step, subject):
        return short
    curved = [x for x in parts if unscaled(x).rule != "affine"]
    flat = sp.Add(*(x.goal.expr for x in parts if x not in curved))
    conditions = side_conditions(page, step.premises)
    if not curved:
        return [say("#1 is affine.", subject.opening(goal)), *conditions]
    if not is_zero(goal.expr - (total := sp.Add(*(x.goal.expr for x in parts))), goal.ctx):
        words = "The greater or the less of two terms is their mean plus or minus half their distance. So #1 is $#2$."
        terms = _each(page, curved, Subject(sign=subject.sign))
        lead = say(words, subject.mention(goal), subject.whole(total))
        return [lead, *conditions, *terms, say("Hence the sum is #1.", subject.shape(goal))]
    if len(curved) == 1:
        return [*conditions, *page.tell(curved[0], replace(subject, rest=subject.whole(flat)))]
    form = sp.Add(flat, *(subject.sign * neat(subject.sign * x.goal.expr, goal.ctx) for x in curved))
    if subject.known and subject.head and (subject.near or sp.Add(*(x.goal.expr for x in parts)) == goal.expr):
        lead = say("We take #1 term by term.", subject.mention(goal))
    else:
        lead = say("We have #1." if subject.head else "Consider #1.", subject.mention(goal, form))
    terms = _each(page, curved, Subject(sign=subject.sign, factor=subject.factor))
    if not subject.head:
        return [lead, *conditions, *terms, say("Hence the sum is #1.", subject.shape(goal))]
    strictly = " of which one is strictly so" if goal.strictness else ""
    last = say(f"Hence ${subject.head}$ is #1, being a sum of {subject.kind} functions{strictly}.", subject.shape(goal))
    return [lead, *conditions, *terms, last]


@narrator("each_concave", idea="Sums and minima of concave functions are concave, and maxima of convex ones convex.")
def _extremum(page: Telling, step: Checked) -> list[Block]:
    goal, subject, parts = step.goal, subject_of(page, step), concave_parts(step)
    x = step.certificate["sign"] * goal.expr
    if short := at_a_glance(step, subject):
        return short
    while isinstance(x, tm.Over) and parts[0].rule == "each_concave" and _operation(parts[0]) is x.func:
        parts = concave_parts(parts[0])
    if isinstance(x, tm.If):
        return [*_each(page, parts, Subject(sign=subject.sign)), subject.conclusion(goal, " in either case")]
    curved = [part for part in parts if unscaled(part).rule != "affine"]
    whole = "sum" if isinstance(x, tm.ClassSum) else "minimum" if subject.sign > 0 else "maximum"
    reason = f", being a {whole} of {subject.kind if curved else 'affine'} functions"
    if goal.variable in tm.symbols(subject.rest):
        reason += " plus an affine one"
    if not curved:
        return [say("#1 is #2#3.", subject.opening(goal), subject.shape(goal), reason)]
    return [*_each(page, curved, Subject(sign=subject.sign)), subject.conclusion(goal, reason)]


def _operation(step: Checked) -> object:
    return (step.certificate["sign"] * step.goal.expr).func


@narrator("compose", idea="The rules for the curvature of a composition apply.")
def _compose(page: Telling, step: Checked) -> list[Block]:
    goal, subject, slope = step.goal, subject_of(page, step), step.certificate["slope"]
    if short := at_a_glance(step, subject):
        return short
    outer, *inner = concave_parts(step)
    g, blocks = named_function(page, outer, subject.sign)
    blocks += side_conditions(page, step.premises[: step.premises.index(outer)])
    mention = subject.composed(goal, subject.sign * g(step.certificate["inner"]), g)
    if not inner:
        return [*blocks, say("#1 #2 is #3.", "So" if blocks else "The function", mention, subject.shape(goal))]
    direction = "increasing" if subject.sign * slope > 0 else "decreasing"
    lead = text(f"Moreover ${g.head}$ is {'strictly ' if goal.strictness else ''}{direction}, as ")
    blocks += established(page, lead, step.premises[-2], g.derivative(), subject.sign * slope)
    blocks += page.tell(inner[0], Subject(sign=slope))
    return [*blocks, say("Hence the composition #1 is #2.", mention, subject.shape(goal))]


@narrator("norm", idea="A norm of affine functions is convex.")
def _norm(page: Telling, step: Checked) -> list[Block]:
    goal, subject, root = step.goal, subject_of(page, step), -step.goal.expr
    order, reason = neat(1 / root.exp, goal.ctx), because(page, step.premises[0])
    if tm.symbols(order) and not reason:
        reason = text(", as #1", inline(goal.ctx, order, ">=", 1, by=step.premises))
    blocks: list[Block] = [say("By Minkowski's inequality the $#1$-norm $#2$ is convex#3.", order, root, reason)]
    blocks += side_conditions(page, step.premises)
    if subject.head or subject.whole(goal.expr) != root:
        blocks.append(subject.conclusion(goal))
    return blocks


@narrator("perspective", idea="Each term is the perspective of a function of one variable.")
def _perspective(page: Telling, step: Checked) -> list[Block]:
    goal, subject, mass = step.goal, subject_of(page, step), step.certificate["mass"]
    g, blocks = named_function(page, step.premises[-1], subject.sign)
    mention = subject.composed(goal, subject.sign * mass * g(step.certificate["part"] / mass), g)
    last = say("So its perspective #1 is #2.", mention, subject.shape(goal))
    return [*blocks, *side_conditions(page, step.premises), last]


@narrator("separable", idea="It is a sum of functions of one entry each, whose second derivatives have one sign.")
def _separable(page: Telling, step: Checked) -> list[Block]:
    goal, subject, parts = step.goal, subject_of(page, step), concave_parts(step)
    if short := at_a_glance(step, subject):
        return short
    blocks = side_conditions(page, step.premises)
    if not goal.ctx.explicit and EACH in tm.symbols(parts[0].goal.expr):
        return [*blocks, *_by_class(page, step, subject)]
    curved = list({x.goal.expr: x for x in parts if unscaled(x).rule != "affine"}.values())
    if len(curved) > 1 and all(x.rule == "second_derivative" and all(map(is_routine, x.premises)) for x in curved):
        return [*blocks, _entry_by_entry(step, subject)]
    terms, functions = [], []
    strongest = {x.goal.expr: x for x in sorted(parts, key=lambda x: x.goal.strictness)}
    for k, part in enumerate((strongest[x.goal.expr] for x in parts), 1):
        at = Entry(goal.variable, k if goal.ctx.explicit else EACH)
        if unscaled(part).rule == "affine" or part.rule == "declared":
            if part.rule == "declared" and page.is_new(part.goal.expr):
                blocks += page.tell(part, Subject(sign=part.certificate["sign"]))
            terms.append(tm.substitute(part.goal.expr, {part.goal.variable: at}))
        else:
            g, told = named_function(page, part, subject.sign)
            blocks += told
            functions.append(g)
            terms.append(subject.sign * g(at))
    form = sp.Add(*terms) if goal.ctx.explicit else subject.sign * tm.total(subject.sign * terms[0])
    mention = subject.composed(goal, form, *functions)
    return [*blocks, say("#1 #2 is #3.", "So" if blocks else "The function", mention, subject.shape(goal))]


def _by_class(page: Telling, step: Checked, subject: Subject) -> list[Block]:
    """The term depends on its class. If it is zero but on some classes, the sum is told as one over those."""
    goal, part = step.goal, concave_parts(step)[0]
    x, guard = part.goal.variable, _guard(part)
    if guard != 1 and part.rule == "second_derivative" and all(map(is_routine, part.premises)):
        sign = part.premises[-1]
        ctx = sign.goal.ctx.when(guard)
        g = Function(page.letter(), x, subject.sign * pieces.resolve(part.goal.expr, ctx))
        g = replace(g, head=g.head + "_i") if EACH in tm.symbols(g.term) else g
        relation = ("<" if subject.sign > 0 else ">") + ("=" if sign.goal.relation == ">=" else "")
        second = g.derivative(2).named
        bend = inline(ctx, second, "==", plainest(second.term, relation, ctx), relation, 0, by=[sign])
        formula = inline(ctx, g.named, "==", neat(g.term, ctx))
        blocks: list[Block] = [
            say("The function #1 is #2, as #3#4.", formula, subject.shape(part.goal), bend, over(ctx, x))
        ]
    else:
        inner, guard = Subject(page.letter() + "_i", subject.sign, known=False), tm.ONE
        g, blocks = inner.function(part.goal), page.tell(part, inner)
    total = tm.ClassSum.of(EACH, g(Entry(goal.variable, EACH)), guard)
    if subject.head or subject.factor != 1 or subject.rest != 0:
        return [*blocks, say("So #1 is #2.", subject.composed(goal, subject.sign * total, g), subject.shape(goal))]
    return [*blocks, say("So #1 is #2.", in_terms_of(total, g).text, subject.shape(goal))]


def _guard(step: Checked) -> Expr:
    choice = constant_factor(step.goal.expr, step.goal.variable)[1]
    is_guarded = isinstance(choice, tm.If) and choice.args[2] == 0
    return choice.args[0] if is_guarded and step.goal.variable not in tm.symbols(choice.args[0]) else tm.ONE


def _entry_by_entry(step: Checked, subject: Subject) -> Block:
    goal, found = step.goal, list[Expr]()
    for k, part in enumerate(concave_parts(step), 1):
        second = -subject.sign * subject.factor * part.premises[-1].goal.expr if part.premises else tm.ZERO
        second = plainest(second, ">=", part.premises[-1].goal.ctx) if second != 0 else second
        found.append(tm.substitute(second, {part.goal.variable: Entry(goal.variable, k)}))
    values = text("all $#1$", found[0]) if len(set(found)) == 1 else joined([text("$#1$", x) for x in found])
    lead = "#1 is #2, as it is a sum of functions of one entry each, whose second derivatives are #3."
    return say(lead, subject.opening(goal), subject.shape(goal), values)
