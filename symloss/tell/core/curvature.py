"""Concavity and convexity by calculus: second derivatives, kinks, and the faces of the simplex."""

from __future__ import annotations

from dataclasses import replace

from symloss.algebra import terms as tm
from symloss.algebra.terms import ABSENT, ETA
from symloss.kernel.core.goals import STRICT_ON_FACES, Concave
from symloss.kernel.core.proofs import Checked
from symloss.record.prose import Block, Items, Text
from symloss.tell.core.quadratic_forms import Form
from symloss.tell.core.signs import established, side_conditions
from symloss.tell.core.subjects import Subject, concave_parts, subject_of, unscaled
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import over, range_of, say, text
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling, narrator
from symloss.tidy.printing import neat, tree


def _curvature(page: Telling, step: Checked, sign: Checked, subject: Subject, shape: str) -> list[Block]:
    lead = text("#1 is #2, as ", subject.opening(step.goal), shape)
    return established(page, lead, sign, subject.function(step.goal).derivative(2), -subject.sign, subject.factor)


@narrator("second_derivative", idea="The second derivative has one sign.")
def _second_derivative(page: Telling, step: Checked) -> list[Block]:
    subject = subject_of(page, step).with_name(page)
    *conditions, sign = step.premises
    return [*_curvature(page, step, sign, subject, subject.shape(step.goal)), *side_conditions(page, conditions)]


@narrator("analytic", idea="The second derivative has one sign, and only isolated zeros.")
def _analytic(page: Telling, step: Checked) -> list[Block]:
    subject = subject_of(page, step).with_name(page)
    *conditions, sign, somewhere = step.premises
    at = subject.function(step.goal).derivative(2).at(step.certificate["point"])
    return [
        *_curvature(page, step, sign, subject, subject.kind),
        *established(page, "It is strictly so, for it is analytic and ", somewhere, at, -subject.sign, subject.factor),
        *side_conditions(page, conditions),
    ]


def _pieces(step: Checked) -> tuple[list[Checked], list[Checked]]:
    """The smooth pieces from left to right, and the steps that glue them."""
    if step.rule != "glue":
        return [step], []
    (left, before), (right, after) = map(_pieces, step.premises[-2:])
    return left + right, [*before, step, *after]


@narrator("glue", idea="Each smooth piece has the right curvature, and at each kink the slope turns the right way.")
def _glue(page: Telling, step: Checked) -> list[Block]:
    goal, subject = step.goal, subject_of(page, step).with_name(page)
    x, (pieces, joints) = goal.variable, _pieces(step)
    blocks: list[Block] = [] if subject.known else [say("Let #1.", subject.mention(goal))]
    subject = replace(subject, known=True, near=True)
    items: list[tuple[Block, ...]] = []
    for piece in pieces:
        where, formula = range_of(piece.goal.ctx, x), subject.mention(piece.goal, neat(piece.goal.expr, piece.goal.ctx))
        if unscaled(piece).rule == "affine":
            items.append((say("For #1, #2 is affine.", where, formula),))
        else:
            inside = page.within(over(piece.goal.ctx, x))
            items.append((say("For #1, #2.", where, formula), *inside.tell(piece, subject)))
    blocks += [say(f"We take ${subject.head}$ piece by piece."), Items(tuple(items))]
    for joint in joints:
        turn = joint.premises[-3]
        point, ctx = joint.certificate["point"], turn.goal.ctx
        sides = zip(joint.premises[-2:], (-1, 1))
        left, right = (subject.function(piece.goal).derivative().beside(point, side, ctx) for piece, side in sides)
        before, after = neat(left.term, ctx), neat(right.term, ctx)
        middle = (before,) if before == after else (before, ">=" if subject.sign > 0 else "<=", after)
        slopes = inline(ctx, left, "==", *middle, "==", right, by=[turn])
        blocks += [say("At $#1$ it is continuous, and #2.", point, slopes), *side_conditions(page, joint.premises)]
    return [*blocks, subject.conclusion(goal)]


@narrator("on_the_line")
def _on_the_line(page: Telling, step: Checked) -> list[Block]:
    subject, x = subject_of(page, step), step.goal.variable
    subject = replace(subject, rest=tm.plug(subject.rest, {x: (ETA, 1 - ETA)}))
    if not page.is_new("on the line"):
        return page.tell(step.premises[0], subject)
    return [say(rf"Write ${x.name} = (\eta, 1 - \eta)$."), *page.tell(step.premises[0], replace(subject, near=False))]


@narrator("hessian", idea="The second derivative has the right sign in every direction.")
def _hessian(page: Telling, step: Checked) -> list[Block]:
    goal, subject = step.goal, subject_of(page, step).with_name(page)
    *conditions, form = step.premises
    latex = rf"{'-' if subject.sign > 0 else ''}d^\top \nabla^2 {subject.head}(#1)\, d"
    name = Named(latex, subject.factor * form.goal.form, (tree(goal.variable),))
    blocks: list[Block] = [] if subject.known else [say("Let #1.", subject.mention(goal))]
    blocks += [*side_conditions(page, conditions), *page.tell(form, Form(name, subject.factor))]
    is_closed = goal.strictness == STRICT_ON_FACES
    closed = ", and as the form does not depend on the point, it is so on every face" if is_closed else ""
    return [*blocks, replace(subject, known=True).conclusion(goal, closed)]


@narrator("faces")
def _faces(page: Telling, step: Checked) -> list[Block]:
    goal, subject, parts = step.goal, subject_of(page, step).with_name(page), concave_parts(step)
    lead = say("We show that #1 is #2 inside every face of the simplex.", subject.mention(goal), subject.shape(goal))
    conditions, subject = side_conditions(page, step.premises), replace(subject, known=True, near=False)
    if goal.ctx.explicit:
        return [lead, *conditions, Items(tuple(tuple(_face(page, part, subject, goal)) for part in parts))]
    face, bare = parts[0].goal, replace(subject, rest=tm.ZERO)
    if face.expr.has(ABSENT):
        words = "On a face, let $n$ count the classes that remain and $z$ those that have probability $0$; there #1."
        on_a_face = say(words, bare.mention(face, face.expr) + _aside(subject))
    else:
        on_a_face = say("On a face it is the same function of fewer classes.")
    return [lead, on_a_face, *conditions, *page.tell(parts[0], subject)]


def _aside(subject: Subject) -> Text:
    return (", up to an affine term",) if subject.rest != 0 else ()


def _face(page: Telling, step: Checked, subject: Subject, whole: Concave) -> list[Block]:
    goal, bare = step.goal, replace(subject, rest=tm.ZERO)
    if goal.ctx.n == whole.ctx.n:
        return [say("First consider the interior."), *page.tell(step, subject)]
    formula = bare.mention(goal, neat(goal.expr, goal.ctx)) + _aside(subject)
    face = "an edge" if goal.ctx.n == 2 else f"a face with {goal.ctx.n} classes"
    return [say("On #1, with its classes renumbered, #2.", face, formula), *page.tell(step, bare)]
