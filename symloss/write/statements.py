"""A decided statement as a page, and as JSON."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any

from symloss.record.decision import Decision
from symloss.record.prose import Paragraph, say
from symloss.syntax import tree as t
from symloss.syntax.plain import to_text
from symloss.syntax.statement import loss_calls
from symloss.write.compose import typeset
from symloss.write.declarations import about_statement
from symloss.write.documents import columns_for, render_page
from symloss.write.opening import opening
from symloss.write.page import Draft, Page
from symloss.write.style import Style


def _plain(value: t.Formula) -> Any:
    return [to_text(x) for x in value] if isinstance(value, tuple) else to_text(value)


def to_json(decision: Decision) -> dict[str, Any]:
    witness: dict[str, Any] = {"n": decision.classes} if decision.classes else {}
    for name, value in decision.whole_witness:
        witness[name] = int(_plain(value)) if name in decision.assertion.letters.indices else _plain(value)
    fields = {
        "status": decision.status,
        "says": to_text(decision.assertion.relation),
        "condition": decision.condition and to_text(decision.condition),
        "witness": witness,
        "values": list(decision.values),
        "reason": decision.reason,
        "trusts": list(decision.trusts),
        "cross_check": decision.check and asdict(decision.check),
    }
    return {"format": 1, "statement": {key: value for key, value in fields.items() if value}}


def outcome(decision: Decision) -> str:
    """The answer in one line of plain text."""
    says = to_text(decision.assertion.relation)
    if decision.condition is not None:
        return f"{says} holds exactly when {to_text(decision.condition)}"
    if decision.status == "undecided":
        return f"{says} is undecided: {decision.reason}"
    return f"{says} is {decision.status}"


def _risks(decision: Decision) -> list[Paragraph]:
    loss, called = decision.assertion.loss, {x.name for x in loss_calls(decision.assertion.relation)}
    if loss is None or called <= {"loss"}:
        return []
    x = loss.letter()
    risk = rf"Write $L(p, {x}) = \sum_y p_y\, \ell_y({x})$ for the conditional risk"
    return [say(risk + ("." if called <= {"loss", "risk"} else rf", and $\BayesRisk(p)$ for its infimum over ${x}$."))]


def page_of(decision: Decision, style: Style, columns: int = 0) -> Page:
    loss, blocks = decision.assertion.loss, list[Draft](decision.text)
    if not blocks:
        fields = to_json(decision)["statement"]
        point = ", ".join(
            f"{name} = {json.dumps(x)}".replace('"', "")[:200] for name, x in fields.get("witness", {}).items()
        )
        blocks = [Paragraph((outcome(decision) + (f"; it fails at {point}." if point else "."),))]
    elif loss is not None:
        blocks = [*opening(loss), *_risks(decision), *blocks]
    title = "Proved" if decision.status == "proved" else decision.status.capitalize()
    declared = about_statement(decision.assertion) if decision.status == "proved" else ()
    return typeset("" if style.fragment else title, blocks, [loss] if loss else [], style, columns, declared=declared)


def render(decision: Decision, format: str, style: Style) -> str:
    if format == "json":
        return json.dumps(to_json(decision), indent=2) + "\n"
    return render_page(page_of(decision, style, columns_for(format)), format, style)
