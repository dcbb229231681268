"""What each verdict says, in words."""

from __future__ import annotations

from symloss.kernel.goals import Holds
from symloss.record.findings import Named
from symloss.record.prose import Text, text
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.theory.narration.points import vector

_ADJECTIVES = {"proper_composite": "proper composite", "cost_calibrated": "calibrated"}


def adjective(key: str) -> str:
    return _ADJECTIVES.get(key, key.replace("_", " "))


def clause(key: str, holds: bool, definition: Definition, given: Named = ()) -> Text:
    """`the loss is not proper`."""
    subject = r"the risk $\BayesRisk$" if key == "concave" else "the loss"
    words = text(f"{subject} is {'' if holds else 'not '}{adjective(key)}")
    if key == "convex":
        scores = "the score" if definition.scalar_score else "the scores"
        words += (" in " + (scores if definition.is_score_loss else "the report"),)
    cost = dict(given).get("cost")
    if key == "cost_calibrated" and cost is not None:
        words += text(" for #1", vector(t.Var("c"), cost) if isinstance(cost, tuple) else text("$c = #1$", cost))
    return words


def asserted(goal: Holds) -> Text:
    return clause(goal.key, goal.truth != 0, goal.loss.definition, goal.given)


def capitalised(words: Text) -> Text:
    first = words[0] if words else None
    return (first[:1].upper() + first[1:], *words[1:]) if isinstance(first, str) else words
