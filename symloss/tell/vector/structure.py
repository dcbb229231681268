"""How a loss on vectors is built: from a probability loss at a report, from curves, or from a rest and a penalty."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.limits import limit
from symloss.algebra.terms import EACH, P, T, V, Vector
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import Predictions, inner_loss, predictions
from symloss.kernel.losses.rules.vector.separable import ends
from symloss.kernel.losses.vectors import after, listed, mapped
from symloss.record.prose import Block, Paragraph, Text
from symloss.syntax.definition import Role
from symloss.syntax.frozen import frozen
from symloss.tell.page.names import Function, accented
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling, once, source
from symloss.tell.vector.notation import by_class, identity, inside, is_printable, report_named, spelt
from symloss.tidy.vectors import balanced


def verdict(page: Telling, step: Checked) -> list[Block]:
    """A verdict that a step needs: cited if it is a finding, and otherwise argued once on the page."""
    if source(step):
        cited = [x.text for x in page.tell(step) if isinstance(x, Paragraph)]
        what = (identity(step.goal.loss), step.goal.key, "cited")
        return once(what, lambda: [Paragraph(cited[0])], "#1", cited[0]) if cited else []
    if not page.is_new(step.goal):
        return []
    recall = f"By the proof of [=there], the loss is {step.goal.key.replace('_', ' ')}."
    return once((identity(step.goal.loss), step.goal.key), lambda: page.branch().tell(step), recall)


def partial_losses(base: Predictions) -> Vector:
    """Those of a probability loss, in p. They are tidied unless the user wrote them."""
    partials = after(base.vector(base.partial), V, base.whole(P))
    return partials if base.loss.kind == "loss" else mapped(partials, lambda x: balanced(x, base.loss.inside))


@frozen
class Factoring:
    """The loss is the probability loss `base` at the `report`, as a step has checked."""

    space: Predictions
    base: Predictions
    report: Vector

    @classmethod
    def of(cls, step: Checked) -> Factoring:
        space, report = predictions(step.goal.loss), step.certificate["report"]
        if not isinstance(listed(report)[0], Expr):
            report = space.read(report, space.ctx, V)[0]
        return cls(space, predictions(inner_loss(space.loss, step.certificate["inner"])), report)

    @property
    def letters(self) -> tuple[str, str, str]:
        """Those of the report and of the base's prediction, and its accent. A base may have a base of its own."""
        is_nested = self.space.are_reports and self.space.loss.definition.role is Role.AUXILIARY
        return ("r", "u", "hat") if is_nested else ("s", "q", "tilde")

    @property
    def s(self) -> str:
        return self.letters[0]

    @property
    def head(self) -> str:
        return rf"\{self.letters[2]}{{\ell}}"

    def named(self, page: Telling) -> list[Block]:
        """A report whose classes only a counterexample lists is no notation for the page."""
        ctx = self.space.ctx
        if not page.is_new((self, "named")):
            return []
        if ctx.explicit and not Loss.of(self.space.loss.definition).ctx.explicit:
            return [say("Here #1.", spelt(f"{self.s}_@", self.report, ctx))]
        return [report_named(self.report, ctx, self.s)]

    def stated(self, page: Telling) -> list[Block]:
        if not page.is_new(self):
            return []
        q, base = sp.Symbol(self.letters[1]), self.base
        formula = spelt(f"{self.head}_@({q})", after(partial_losses(base), P, base.whole(q)), base.loss.ctx.inside(q))
        lead = rf"We have $\ell_y(v) = {self.head}_y({self.s})$ for the probability loss #1."
        return [*self.named(page), say(lead, formula)]

    def of_base(self, blocks: list[Block]) -> list[Block]:
        return accented(blocks, self.letters[2], self.letters[1])

    def truth_is_best(self, page: Telling, proper: Checked) -> list[Block]:
        """The one argument that a proper base needs: the link, its inverse and the composite form follow from it."""
        only = f", and larger elsewhere{inside(self.space)}" if proper.goal.key == "strictly_proper" else ""
        claim, names = f"$L(p, v)$ is least where ${self.s} = p${only}.", self.named(page)

        def argument() -> list[Block]:
            inner = page.branch()
            return [*self.stated(inner), *self.of_base(verdict(inner, proper)), say(f"So {claim}")]

        return [
            *names,
            *once(
                (identity(self.space.loss), self.report, proper.goal.key),
                argument,
                f"By the proof of [=there], {claim}",
            ),
        ]

    def onto(self, page: Telling, section: Vector) -> list[Block]:
        if not page.is_new((self, "onto")):
            return []
        where = text(", namely at #1", spelt("v_@", section, self.space.loss.inside)) if is_printable(section) else ()
        return [say(f"Every $p$ inside the simplex is a value of ${self.s}$#1.", where)]


@frozen
class Curves:
    """The loss is a_y(v_y) plus the sum of b_j(v_j) over j != y, as a step has checked. A zero curve goes unsaid."""

    space: Predictions
    a: Vector
    b: Vector

    @classmethod
    def of(cls, step: Checked) -> Curves:
        return cls(predictions(step.goal.loss), step.certificate["a"], step.certificate["b"])

    @property
    def present(self) -> dict[str, Vector]:
        return {name: x for name, x in (("a", self.a), ("b", self.b)) if set(listed(x)) != {0}} or {"a": self.a}

    def is_alike(self, name: str) -> bool:
        first, *others = listed(self.present[name])
        return EACH not in tm.symbols(first) and set(others) <= {first}

    def head(self, name: str, index: str) -> str:
        return name if self.is_alike(name) else f"{name}_{index}"

    def functions(self, name: str) -> list[Function]:
        curve = self.present[name]
        if self.is_alike(name):
            return [Function(name, T, listed(curve)[0])]
        return [Function(x.latex, T, x.term) for x in by_class(f"{name}_@", curve, tm.K)]

    def written(self, a: str, b: str, index: str = "k") -> str:
        """LaTeX for a sum of two terms, without that of a zero curve; `@` stands for the curve."""
        terms = {"a": a, "b": b}
        return " + ".join(terms[name].replace("@", self.head(name, index)) for name in self.present)

    def term(self, at: str = "(t)") -> str:
        """The term of the class k in the risk."""
        return self.written(rf"p_k\, @{at}", rf"(1 - p_k)\, @{at}")

    def stated(self, page: Telling, lead: str = "We have") -> list[Block]:
        if not page.is_new(self):
            return []
        parts = {"a": "@(v_y)", "b": r"\sum_{j \ne y} @(v_j)"}
        made = " + ".join(parts[x].replace("@", self.head(x, "y" if x == "a" else "j")) for x in self.present)
        functions = [f for name in self.present for f in self.functions(name)]
        formulas = joined([inline(self.space.loss.ctx, f.named, "==", f.term) for f in functions])
        return [say(rf"{lead} $\ell_y(v) = {made}$ with #1.", formulas)]

    def walls(self) -> Block:
        """Why the least risk is attained, by the hypotheses of `walls_of_terms`."""
        space, (low, high) = self.space, ends(self.space)
        places: list[Text] = []
        for end, side in ((low, 1), (high, -1)):
            classes = ([tm.entry(x, y) for x in (self.a, self.b)] for y in space.loss.classes)
            if all(any(limit(x, T, end, side, space.loss.ctx) == sp.oo for x in pair) for pair in classes):
                places.append(text(r"as $t \to #1$", end))
        subject = "Both functions are" if len(self.present) > 1 else "This function is"
        tied = f"As the entries of $v$ sum to ${space.fixed_sum}$, the" if space.has_fixed_sum else "So the"
        total = self.written("@(t)", "@(t)")
        return say(
            rf"{subject} differentiable and bounded below, and ${total} \to \infty$ #1. {tied} risk at an interior $p$ "
            "has compact sublevel sets, and attains its minimum.",
            joined(places),
        )


def penalty_stated(step: Checked) -> list[Block]:
    """That the loss is a rest, whose goal is the step's last premise, plus a penalty that is never negative."""
    rest, ctx = predictions(step.premises[-1].goal.loss), predictions(step.goal.loss).ctx
    penalty = step.certificate["penalty"]
    return [
        say(
            r"The loss is the sum of #1 and a penalty #2.",
            spelt(r"\bar{\ell}_@(v)", rest.vector(rest.partial), ctx),
            inline(ctx, penalty, ">=", 0, by=[x for x in step.premises[:-1] if x.goal.relation == ">="]),
        )
    ]
