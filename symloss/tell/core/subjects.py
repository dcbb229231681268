"""The function that a step on concavity speaks of: its name, and how it is made from the term in the goal."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.kernel.core.goals import Concave
from symloss.kernel.core.proofs import Checked
from symloss.record.prose import Block, Text
from symloss.syntax.frozen import frozen
from symloss.tell.page.names import Function, in_terms_of
from symloss.tell.page.phrases import say, text
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling
from symloss.tidy.gather import shorter
from symloss.tidy.printing import is_short, neat


@frozen
class Subject:
    """The function `sign * factor * term + rest`, with `factor` positive and `rest` affine: convex if `sign` is -1.

    `head` is LaTeX for its name, if it has one; `known` says that the reader has seen its formula, and `near` that
    this was in the last sentence.
    """

    head: str = ""
    sign: int = 1
    known: bool = True
    factor: Expr = tm.ONE
    rest: Expr = tm.ZERO
    near: bool = False

    def whole(self, term: Expr) -> Expr:
        return self.factor * (self.sign * term) + self.rest

    def function(self, goal: Concave) -> Function:
        return Function(self.head, goal.variable, self.whole(goal.expr))

    @property
    def kind(self) -> str:
        return "concave" if self.sign > 0 else "convex"

    def shape(self, goal: Concave) -> str:
        return f"strictly {self.kind}" if goal.strictness else self.kind

    def with_name(self, page: Telling) -> Subject:
        return self if self.head else replace(self, head=page.letter(), known=False)

    def mention(self, goal: Concave, form: Expr | None = None) -> Text:
        """Its name, its formula, or both; with a `form` of the goal's term, the formula in that form."""
        if self.head and self.known and form is None:
            return text(f"${self.head}$")
        whole = self.whole(goal.expr if form is None else form)
        if form is None and not whole.has(tm.If, tm.Extreme) and not (tidy := neat(whole, goal.ctx)).has(tm.If):
            whole = shorter(tidy, whole)
        if not is_short(whole):
            return text(f"${self.head}$") if self.head else ("this function",)
        return inline(goal.ctx, self.function(goal).named, "==", whole) if self.head else text("$#1$", whole)

    def opening(self, goal: Concave) -> Text:
        """The same at the start of a sentence, which should not be a symbol."""
        if self.near:
            return ("It",)
        mention = self.mention(goal)
        return ("This function",) if isinstance(mention[0], str) else ("The function ", *mention)

    def composed(self, goal: Concave, form: Expr, *functions: Function) -> Text:
        """It in a `form` of the goal's term that has named functions in it."""
        named, whole = in_terms_of(self.whole(form), *functions), self.whole(goal.expr)
        if self.head:
            return inline(goal.ctx, self.function(goal).named, "==", named)
        return inline(goal.ctx, whole, "==", named) if is_short(whole, 40) else named.text

    def conclusion(self, goal: Concave, reason: str | Text = "") -> Block:
        return say("So #1 is #2#3.", self.mention(goal), self.shape(goal), reason)


def subject_of(page: Telling, step: Checked) -> Subject:
    """With none given, the concavity of -f is told as the convexity of f."""
    if page.subject is not None:
        return page.subject
    x = step.goal.expr
    negative = all(term.could_extract_minus_sign() for term in (x.args if x.is_Add else (x,)))
    return Subject(sign=-1 if negative else 1)


def concave_parts(step: Checked) -> list[Checked]:
    return [x for x in step.premises if isinstance(x.goal, Concave)]


def named_function(page: Telling, step: Checked, sign: int) -> tuple[Function, list[Block]]:
    """A function of one variable gets a name, and its proof is told once."""
    key = ("function", step.goal, sign)
    if key in page.names:
        return page.names[key], []
    subject = Subject(page.letter(), sign, known=False)
    page.names[key] = subject.function(step.goal)
    return page.names[key], page.tell(step, subject)


def unscaled(step: Checked) -> Checked:
    while step.rule == "scale":
        step = step.premises[-1]
    return step
