"""A verdict as a proposition: what holds, for which n and parameters, and what that means."""

from __future__ import annotations

from dataclasses import replace

from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.meanings import MEANINGS
from symloss.record.findings import Verdict
from symloss.record.prose import Block, Text
from symloss.record.questions import PROPERTIES
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.tell.page.phrases import capitalised, condition, joined, say, text
from symloss.tell.page.relations import chosen
from symloss.tell.page.telling import Telling

_KNOWN_TO_ALL = ("concave", "convex", "proper", "strictly_proper", "continuous", "risk_differentiable")


def clause(goal: Holds | Shows, holds: bool) -> Text:
    """`the loss is not proper`, with the symbols that the page uses."""
    words = text(PROPERTIES[goal.key].clause(holds).replace("the risk is", r"the risk $\BayesRisk$ is"))
    if goal.key == "convex":
        words += (" in the scores" if goal.loss.definition.is_score_loss else " in the report",)
    if cost := dict(goal.given).get("cost"):
        words += text(" #1", *chosen([("c", cost)]))
    return words


def asserted(goal: Holds) -> Text:
    return clause(goal, goal.truth != 0)


def free_letters(d: Definition) -> Text:
    count = [text("$n$")] if d.classes is None else []
    return joined([*count, *(text("$#1$", t.Param(x.name)) for x in d.parameters if x.value is None)])


def setting(d: Definition, verdict: Verdict) -> Text:
    """`n = 3 and gamma = 2`: the member of the family that a witness is for."""
    count = chosen([("n", t.number(verdict.witness_classes))]) if d.classes is None else []
    return joined([*count, *chosen(verdict.witness_parameters, t.Param)])


def stated(page: Telling, verdict: Verdict, step: Checked) -> list[Block]:
    d, meaning = step.goal.loss.definition, MEANINGS[verdict.key]
    holds, fails = (text(meaning.in_words(d, truth)) for truth in (True, False))
    if verdict.status == "proved":
        return [say("#1: #2.", capitalised(clause(step.goal, True)), holds)]
    if verdict.condition is not None:
        claim = say("#1 if and only if #2.", capitalised(clause(step.goal, True)), condition(verdict.condition))
        return [claim] if verdict.key in _KNOWN_TO_ALL else [claim, say("That is, in just this case, #1.", holds)]
    if cost := dict(verdict.given).get("cost"):  # A cost says how many classes there are.
        d = replace(d, classes=len(t.entries(cost)))
    denial = clause(step.goal, False) + (() if verdict.key in _KNOWN_TO_ALL else text(": #1", fails))
    if not d.is_family:
        return [say("#1.", capitalised(denial))]
    if verdict.fails_always:
        allowed = " allowed" if any(x.value is None for x in d.parameters) else ""
        return [say(f"For every{allowed} #1, #2.", free_letters(d), denial)]
    return [say("For #1, #2. Other values of #3 are left open.", setting(d, verdict), denial, free_letters(d))]
