"""Ruling on a claim that has several readings: it is proved if one is true, and refuted only if all are false."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from symloss.derive.claims import rule_on, undecided
from symloss.derive.core.study import Study
from symloss.kernel import replay
from symloss.kernel.core.goals import Rejected
from symloss.record.findings import Named, Result, Ruling
from symloss.search.claims.slopes import is_slope
from symloss.syntax import plain
from symloss.syntax import tree as t
from symloss.syntax.claims import Claim, Reading, Readings, map_entries
from symloss.syntax.constants import folded
from symloss.syntax.frozen import frozen

_ONE, _ETA, _V = t.number(1), t.Var("eta"), t.Var("v")
_ENTRIES = {
    "diagonal": "only the diagonal of the Hessian is meant",
    "true class": "only the derivative by the score of the true class is meant",
    "margin": "v is the margin, so only the derivative for the positive class is meant",
}
_BY_PROBABILITY = (
    "it may be a derivative by the probabilities, which is not decided. If it is one by the scores, say so with a "
    "left-hand side"
)


@frozen
class _Probability:
    """What p may stand for: `formula` is p[y] in the scores. A `doubtful` one is not held against a claim."""

    formula: t.Formula
    words: str
    doubtful: bool = False


def rule_on_claim(study: Study, key: str, claim: Claim, given: Named = ()) -> Ruling:
    if not isinstance(claim, Readings):
        return rule_on(study, key, Reading(claim), given)
    held_against, set_aside = list[Ruling](), list[Ruling]()
    for reading in (x for written in claim.each for x in _in_scores(study, key, written)):
        ruling = rule_on(study, key, reading)
        convention = "; ".join(filter(None, [reading.convention, _ENTRIES.get(reading.entries)]))
        ruling = replace(ruling, convention=convention, entries=reading.entries)
        if ruling.status == "proved":
            return ruling
        (set_aside if reading.is_unlikely else held_against).append(ruling)
    if not held_against:
        reason = "it was not proved in this reading, and another may be meant; say what y is with --labels, and "
        reason += "write a derivative in the scores and its indices"
        return (
            _left_open(set_aside[-1], reason) if set_aside else undecided(key, claim.each[0].formula, _BY_PROBABILITY)
        )
    if unsettled := [ruling for ruling in held_against if ruling.status == "undecided"]:
        return unsettled[0]
    refutation = next((ruling for ruling in held_against if ruling.hint), held_against[0])
    for reading in claim.each:
        may_be_by_p = _is_in_probabilities(key, reading) and reading.by != "v"
        if may_be_by_p and not _has_scores(reading) and _is_by_probability(study, reading, refutation) is not False:
            return _left_open(refutation, _BY_PROBABILITY)
    for reading in claim.each if key in ("gradient", "hessian") else ():
        if not reading.is_unlikely and (hint := _wrong_variable(study, reading, refutation)):
            return replace(refutation, hint=hint, hint_formula=None)
    return refutation


def _has_scores(reading: Reading) -> bool:
    return any("v" in t.free_names(entry) for entry in t.entries(reading.formula))


def _is_by_probability(study: Study, reading: Reading, refutation: Ruling) -> bool | None:
    return is_slope(study.definition, reading, _losses_in_probabilities(study), refutation)


def _wrong_variable(study: Study, reading: Reading, refutation: Ruling) -> str:
    """The two ways to confuse the scores with the probabilities, as a hint."""
    if not study.definition.is_score_loss or reading.by == "p":
        return ""
    if _is_by_probability(study, reading, refutation):
        return (
            "at the points tried it is the derivative by the probability, and not by the score: "
            "the chain rule's step through the link is missing"
        )

    def as_probability(node: t.Node) -> t.Node:
        if isinstance(node, t.Var) and node.name == "v":
            return t.Var("p", node.indices) if node.indices else _ETA
        return t.map_children(node, as_probability)

    if _has_scores(reading) and not _is_in_probabilities(refutation.key, reading):
        in_p = replace(reading, formula=map_entries(reading.formula, as_probability))
        if any(rule_on(study, refutation.key, x).status == "proved" for x in _in_scores(study, refutation.key, in_p)):
            return "it is right with the probability in the place of the score, so apply the inverse link first"
    return ""


def _left_open(ruling: Ruling, reason: str) -> Ruling:
    return replace(undecided(ruling.key, ruling.claimed, reason), convention=ruling.convention, entries=ruling.entries)


def _is_in_probabilities(key: str, reading: Reading) -> bool:
    return key in ("gradient", "hessian") and any(t.free_names(x) & {"p", "eta"} for x in t.entries(reading.formula))


def _in_scores(study: Study, key: str, reading: Reading) -> Iterator[Reading]:
    """A derivative by the scores that is written in p, for each thing that p may stand for."""
    if not _is_in_probabilities(key, reading):
        yield reading
    elif reading.by != "p":
        for p in _probabilities(study):
            yield replace(
                reading,
                formula=_with_probability(reading.formula, p.formula, study.definition.scalar_score),
                convention="; ".join(filter(None, [reading.convention, p.words])),
                is_unlikely=reading.is_unlikely or p.doubtful,
            )


def _probabilities(study: Study) -> Iterator[_Probability]:
    d = study.definition
    if d.inverse_link is not None:
        yield _Probability(d.inverse_link, "the probability is the inverse link of v")
        return
    if d.scalar_score:
        usual = _Probability(plain.parse("sigmoid(v)"), "the probability is the sigmoid of v")
    else:
        usual = _Probability(plain.parse("exp(v[y])/sum(exp(v[j]) for j)"), "the probabilities are the softmax of v")
    derived = _derived(study, "inverse_link")
    doubtful = d.is_composed or derived is None or derived.where is not None
    yield replace(usual, doubtful=doubtful)
    if derived is not None and derived.formula != usual.formula:
        yield _Probability(derived.formula, "the probability is the inverse link of v", doubtful)


def _derived(study: Study, key: str) -> Result | None:
    found = study.find(key)
    if not isinstance(found, Result) or found.rests_on:
        return None
    try:
        replay.check(study.definition, found)
    except Rejected:
        return None
    return found


def _with_probability(formula: t.Formula, probability: t.Formula, is_number: bool) -> t.Formula:
    def entry(index: t.Node) -> t.Node:
        shares = t.entries(probability)
        if is_number and len(shares) == 1 and "y" not in t.free_names(shares[0]):
            shares = (shares[0], t.Add((_ONE, t.Neg(shares[0]))))
        chosen = shares[-1]
        for position, share in reversed(list(enumerate(shares[:-1], 1))):
            chosen = t.If(t.Compare(("==",), (t.Var("y"), t.number(position))), share, chosen)
        return folded(t.substitute(chosen, {"y": index}))

    def put(node: t.Node) -> t.Node:
        if node == _ETA:
            return entry(_ONE)
        if isinstance(node, t.Var) and node.name == "p":
            return entry(node.indices[0])
        return t.map_children(node, put)

    return map_entries(formula, put)


def _losses_in_probabilities(study: Study) -> list[t.Formula]:
    """What an author may take for the loss as a function of p."""
    d = study.definition
    if d.kind == "loss" and d.formula is not None:
        return [d.formula]

    def at_log_odds(node: t.Node) -> t.Node:
        if isinstance(node, t.Var) and node.name == "v":
            return t.Call("log", (t.Var("p", node.indices),)) if node.indices else plain.parse("log(eta/(1 - eta))")
        return t.map_children(node, at_log_odds)

    proper = _derived(study, "partial_loss")
    losses = [proper.formula] if proper else []
    if d.kind == "margin" and isinstance(d.formula, t.Node):
        losses.append((at_log_odds(d.formula), at_log_odds(t.substitute(d.formula, {"v": t.Neg(_V)}))))
    elif d.kind == "score_loss" and d.formula is not None:
        losses.append(map_entries(d.formula, at_log_odds))
    return losses
