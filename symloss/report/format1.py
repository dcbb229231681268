"""Saved proofs of format 1, rewritten in today's format. Untrusted: what comes out is replayed like any other proof."""

from __future__ import annotations

from typing import Any

from symloss.syntax.errors import InputError

Json = dict[str, Any]
_RETIRED = {
    "wrong_class_optimal": ("wrong_decision_optimal", {"y": "d", "k": "better"}),
    "wrong_cell": ("wrong_decision_optimal", {"q": "v", "y": "d", "rival": "better"}),
    "scores_above_chord": ("two_points", {"v": "p", "u": "q"}),
    "scores_bend_down": ("wrong_curvature", {"v": "p"}),
}
"""The rule that now does the work of each, and its names for the entries of the certificate."""


def migrated(saved: Json) -> Json:
    """Format 1 nested each step in the one that needs it. Fields that it did not have are kept, to be refused."""
    steps: list[Any] = []

    def place(step: Json) -> int:
        step = _translated(step)
        steps.append(step | {"premises": [place(x) for x in step.get("premises", [])]})
        return len(steps) - 1

    def finding(entry: Json) -> Json:
        root = dict(entry["proof"])
        if root.pop("rule") != "claim" or "conclusion" in entry:
            raise InputError("a proof does not start from its claim")
        return entry | {"proof": [place(x) for x in root.pop("premises", [])]} | _without_clash(root, entry)

    try:
        findings = [finding(entry) for entry in saved["findings"]]
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"a proof is malformed ({type(error).__name__}: {error})") from None
    return saved | _without_clash({"steps": steps}, saved) | {"symloss_proof": 2, "findings": findings}


def _translated(step: Json) -> Json:
    """Replay closes a goal by any premise on offer, so where a goal has changed its form one more is offered."""
    rule, given, premises = step["rule"], step.get("certificate", {}), step.get("premises", [])
    if rule in ("wrong_cell", "exchange_is_free") and "p" in given:
        premises = [_unscaled(given, premises), *premises]
    if rule == "scores_above_chord":
        if not given:
            return step | {"rule": "counterexample"}
        given = given | {"chord": 1}
    rule, names = _RETIRED.get(rule, (rule, {}))
    return step | {"rule": rule, "certificate": {names.get(k, k): x for k, x in given.items()}, "premises": premises}


def _unscaled(given: Json, premises: list[Json]) -> Json:
    """That p_rival > p_y, from the proof that n p_rival > n p_y. A term stands between `=(` and `)`."""
    n = len(given["p"])
    higher, lower = (given["p"][int(given.get(name, "=(1)")[2:-1]) - 1][2:-1] for name in ("rival", "y"))
    lemma = f"=((+ (* {n} {higher}) (* -{n} {lower})))"
    return {"rule": "have", "certificate": {"lemmas": [[lemma, ">"]]}, "premises": premises}


def _without_clash(new: Json, old: Json) -> Json:
    if clash := new.keys() & old.keys():
        raise InputError(f"`{min(clash)[:40]}` is not part of the format")
    return new
