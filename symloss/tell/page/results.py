"""A result as a statement: its formula, and all the conditions under which the kernel has proved it."""

from __future__ import annotations

from symloss.kernel.core.proofs import ASSUMPTION, Checked
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.rules.polyhedral.optimum import AmongOptimal
from symloss.record.findings import Absent, Result
from symloss.record.prose import Block, Paragraph, Text
from symloss.record.questions import PROPERTIES, QUANTITIES
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.tell.page.phrases import capitalised, condition, joined, say, text
from symloss.tell.page.relations import result_rows
from symloss.tell.page.telling import Telling

_PROVE_UNIQUENESS = ("at_the_optimum", "optimal_on_regions", "identity_link")


def stated(page: Telling, result: Result, step: Checked) -> list[Block]:
    return [*opening(result, _subject(step.goal.loss.definition, result.key, step)), result_rows(step, symbol_of(step))]


def is_in_eta(formula: t.Formula) -> bool:
    names = frozenset[str]().union(*map(t.free_names, t.entries(formula)))
    return "eta" in names and "p" not in names


def symbol_of(step: Checked) -> str:
    """LaTeX for the left side of the result that the step proves."""
    d, formula = step.goal.loss.definition, step.goal.formula
    symbol = QUANTITIES[step.goal.key].symbol_for(d, isinstance(formula, tuple))
    if is_in_eta(formula):
        symbol = symbol.replace("(p)", r"(\eta)")
    return symbol.replace("_n(", f"_{{{d.classes}}}(") if d.classes else symbol


def opening(result: Result, subject: Text) -> list[Block]:
    """The words up to the formula: `For v > 0 and away from ties, the gradient is`."""
    blocks: list[Block] = []
    if result.proof and any(step.rule == ASSUMPTION for step in result.proof):
        assumed = joined([text(PROPERTIES[key].clause()) for key in result.rests_on])
        blocks.append(say("Assume that #1, which was not decided.", assumed))
    limits = []
    if (where := t.conjunction([result.domain, result.where])) is not None:
        limits.append(text("for #1", condition(where)))
    if result.off_ties is not None:
        limits.append(text("away from ties"))
    lead = text("#1, #2", joined(limits), subject) if limits else subject
    return [*blocks, Paragraph(capitalised(lead), has_limits=True)]


def missing(absent: Absent, step: Checked) -> str:
    """What there is none of."""
    if absent.key == "partial_loss" and step.goal.loss.definition.is_score_loss:
        return "proper loss behind the scores"
    return absent.key.replace("_", " ")


def _subject(d: Definition, key: str, step: Checked) -> Text:
    noun = d.noun
    if key == "link":
        if any(isinstance(x.goal, AmongOptimal) and x.goal.unique and x.goal.table.shifts for x in step):
            return text("the only optimal score vector for $p$, up to a shift that changes no loss, is")
        truth = r"\eta" if d.scalar_score and d.score_per_class else "p"
        return text(f"{'the only' if _is_unique(step) else 'an'} optimal {noun} for ${truth}$ is")
    if key == "inverse_link":
        return text(f"the {noun} $v$ is optimal for the {'probability' if d.scalar_score else 'probabilities'}")
    if key == "partial_loss" and d.is_score_loss:
        return text(rf"an optimal {noun} for $p$ has the partial losses")
    return text(
        f"{QUANTITIES[key].noun} {'are' if QUANTITIES[key].noun.endswith(('es', 'masses of the weight')) else 'is'}"
    )


def _is_unique(step: Checked) -> bool:
    """Whether each case of the proof of a link ends in a rule that shows no other prediction to be optimal."""
    links = [x for x in step if isinstance(x.goal, Equals) and x.goal.key == "link"]
    last = [x for x in links if not any(premise in links for premise in x.premises)]
    return all(x.rule in (*_PROVE_UNIQUENESS, "no_such_parameters") for x in last)
