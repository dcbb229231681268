"""The comparison of two losses, in words and as JSON. Its formulas are plain, so that they can be pasted back."""

from __future__ import annotations

from typing import Any

from symloss.record.decision import Comparison
from symloss.syntax import tree as t
from symloss.syntax.constants import folded
from symloss.syntax.definition import Definition
from symloss.syntax.plain import to_text
from symloss.write import statements
from symloss.write.json_report import definition_json, plain

_VERDICTS = {
    "equal": "Equal.",
    "equal_up_to_scale": "Equal up to scale and constants.",
    "same_proper_loss": "The same proper loss under another link.",
    "same_under_link": "The same loss, once the scores are made probabilities.",
    "different": "Different.",
    "undecided": "Undecided.",
}
_SETTINGS = {
    "losses": "",
    "softmax": "With p = softmax(v): ",
    "sigmoid": "With p[1] = sigmoid(v): ",
    "optimum": "With the scores that are optimal for p: ",
}


def to_json(found: Comparison) -> dict[str, Any]:
    point = statements.to_json(found.difference)["statement"] if found.difference else {}
    fields = {
        "status": found.status,
        "about": found.about,
        "scale": found.scale and plain(found.scale, found.first),
        "shift": found.shift and plain(found.shift, found.first),
        "witness": point.get("witness"),
        "values": point.get("values"),
        "reason": found.reason,
        "trusts": sorted({x for decision in found.grounds for x in decision.trusts}),
        "statements": [statements.to_json(x)["statement"] for x in found.grounds],
    }
    losses = [definition_json(d) for d in (found.first, found.second)]
    return {"format": 1, "losses": losses, "comparison": {key: x for key, x in fields.items() if x}}


def in_words(found: Comparison) -> str:
    lines = [f"{letter}  {_read_as(d)}" for letter, d in (("A", found.first), ("B", found.second))]
    lines += [f"for {_range(found)}", "", _VERDICTS[found.status]]
    setting, fields = _SETTINGS[found.about], to_json(found)["comparison"]
    if found.scale is not None:
        lines.append(f"{setting}{_relation(found.scale, found.shift or ())}. This is proved.")
    elif found.difference:
        point = ", ".join(f"{name} = {_shown(x)}" for name, x in fields["witness"].items())
        a, b = (f"is {x}" if x else "has no value" for x in fields.get("values") or ("", ""))
        sides = f"A {a} and B {b}" if fields.get("values") else "A is not B"
        lines.append(f"{setting}{'at' if setting else 'At'} {point}, {sides}.")
    if found.status == "different":
        lines.append(f"No positive scale and constants turn one into the other{_unrelated_at(found)}.")
    if found.reason:
        lines.append(found.reason[0].upper() + found.reason[1:] + ".")
    if "trusts" in fields:
        lines.append("The proof rests on z3.")
    return "\n".join(lines)


def _unrelated_at(found: Comparison) -> str:
    """The n and parameters for which that was shown. For others, the losses may well be in proportion."""
    witness = statements.to_json(found.grounds[1])["statement"].get("witness", {})
    names = {x.name for d in (found.first, found.second) for x in d.parameters}
    if found.first.classes is None:
        names.add("n")
    setting = ", ".join(f"{name} = {_shown(x)}" for name, x in witness.items() if name in names)
    return f" for {setting}" if setting else ""


def _shown(value: object) -> str:
    return f"({', '.join(value)})" if isinstance(value, list) else str(value)


def _read_as(d: Definition) -> str:
    fields = definition_json(d)
    parts = [f"{d.kind} = {_shown(fields['formula'])}"]
    parts += [f"{key} = {_shown(fields[key])}" for key in ("link", "inverse_link", "domain") if key in fields]
    parts += [f"{x.name} = {plain(x.value, d)}" for x in d.parameters if x.value and x.name in _used(d)]
    parts += [word for word in (d.scores, d.orientation) if word not in ("free", "loss")]
    return "; ".join(parts)


def _used(d: Definition) -> set[str]:
    return {x.name for formula in d.formulas for x in t.walk(formula) if isinstance(x, t.Param)}


def _range(found: Comparison) -> str:
    d = found.first
    conditions = [f"n = {d.classes}" if d.classes else f"n >= {d.min_classes}"]
    conditions += [plain(x, one) for one in (d, found.second) for x in one.assumptions]
    return ", ".join(dict.fromkeys(conditions))


def _relation(scale: t.Node, shift: t.Formula) -> str:
    sides = [to_text(folded(t.Add((t.Mul((scale, t.Var("B"))), x)))) for x in t.entries(shift)]
    if len(sides) == 1:
        return f"A = {sides[0]}"
    return ", ".join(f"A = {side} for y = {y}" for y, side in enumerate(sides, 1))
