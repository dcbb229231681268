"""Arguments about parameters with one entry a class."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from symloss.algebra import terms as tm
from symloss.algebra.context import Fact
from symloss.algebra.terms import EACH, Entry
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.entries import SECOND, quantified
from symloss.record.prose import Block
from symloss.tell.core.signs import side_conditions
from symloss.tell.core.subjects import Subject, concave_parts, named_function, subject_of, unscaled
from symloss.tell.page.phrases import say, supposed
from symloss.tell.page.telling import Telling, narrator


def equations_for_all(case: Iterable[Fact]) -> Iterator[Block]:
    """What the hypotheses of a case say of single entries, if its argument puts that into the loss."""
    for each in (quantified(*fact) for fact in case):
        if each is not None and each.is_universal and each.relation == "==":
            classes = "every two classes" if SECOND in tm.symbols(each.body) else "every class"
            yield say(f"Then #1 for {classes}.", supposed([(each.body, "==")]))


@narrator("first_classes")
def _first_classes(page: Telling, step: Checked) -> list[Block]:
    some = quantified(step.certificate["on"], step.certificate["relation"])
    assert some is not None
    lead = say("The classes are treated alike, so we may number them so that #1.", supposed([some.instance]))
    return [lead, *page.branch((some.instance,)).tell(step.premises[0])]


@narrator("all_but_one_strict", idea="It is a sum of strictly curved terms, but for at most one.")
def _all_but_one(page: Telling, step: Checked) -> list[Block]:
    goal, subject, (curve, rest) = step.goal, subject_of(page, step), concave_parts(step)
    g, blocks = named_function(page, curve, subject.sign)
    if unscaled(rest).rule != "affine":
        blocks += page.tell(rest, Subject(sign=subject.sign))
    total = subject.sign * tm.total(step.certificate["weights"] * g(Entry(goal.variable, EACH)))
    reason = (
        "Two points of the simplex differ in at least two entries, and at most one of the weights $#1$ is zero. "
        "So #2 is #3."
    )
    mention = subject.composed(goal, total + rest.goal.expr, g)
    conclusion = say(reason, step.certificate["weights"], mention, subject.shape(goal))
    return [*side_conditions(page, step.premises), *blocks, conclusion]
