"""Rulings on a user's own results and verdicts, by comparing each claim with a finding."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

from sympy import Expr, Rational

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.normal import expanded, normal
from symloss.algebra.raising import comparison, to_tree
from symloss.algebra.signs import evident
from symloss.algebra.terms import N, Unsupported, V
from symloss.derive.core.study import Study
from symloss.kernel import replay
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.members import member
from symloss.kernel.losses.rules import claims as rules
from symloss.kernel.losses.rules.claims import Comparison, Differs
from symloss.kernel.losses.rules.disagreements import at_scores, derivative_at, link_at, risk_at
from symloss.kernel.losses.rules.rulings import FALSE, TRUE, truth_at
from symloss.kernel.losses.space import Space
from symloss.record.findings import Absent, Named, Result, Ruling, Verdict
from symloss.search.claims import disagreements, slips
from symloss.search.claims import points as search
from symloss.search.claims.disagreements import Certificate
from symloss.search.claims.rivals import rivals
from symloss.search.core.concavity import breakpoints
from symloss.syntax import tree as t
from symloss.syntax.claims import Reading, at_entries, on_entries
from symloss.syntax.plain import to_text
from symloss.tidy.numerals import decimals

MAX_CONFIRMATIONS = 10


def rule_on(study: Study, key: str, reading: Reading, given: Named = ()) -> Ruling:
    """Prove or refute a claim, with n and the parameters left symbolic; or else say what is missing."""
    claim, finding = (
        Ruling(key, reading.formula, "undecided", entries=reading.entries, given=given),
        study.find(key, given),
    )
    is_one_number = rules.is_first_entry(Comparison(study.loss, key, claim.claimed, ()))
    if key == "link" and study.definition.scalar_score and study.definition.score_per_class and not is_one_number:
        return replace(claim, reason="the prediction is a number, so the link is one formula in eta, without y")
    try:
        if isinstance(finding, Verdict):
            return _on_verdict(study, claim, finding)
        if not study.definition.score_per_class and key != "bayes_risk":
            return _by(study, claim, "proved", "claim_is_result") or _on_other_scores(study, claim, finding)
        if isinstance(finding, Absent) or finding.rests_on:
            return _without_formula(study, claim, finding)
        return _on_formula(study, claim, finding, reading.negative_label)
    except (Rejected, Unsupported) as error:
        return replace(claim, reason=str(error))


def undecided(key: str, claimed: t.Formula, reason: str) -> Ruling:
    return Ruling(key, claimed, "undecided", reason=reason)


def _by(study: Study, claim: Ruling, status: str, rule: str, **certificate: Any) -> Ruling | None:
    ruling = replace(claim, status=status)
    study.prover.restart(600)
    proof = study.prover.by(rule, replay.claim_of(study.definition, ruling), **certificate)
    return None if proof is None else replace(ruling, proof=replay.sealed(study.definition, ruling, [proof]))


def _without_formula(study: Study, claim: Ruling, finding: Absent | Result) -> Ruling:
    if found := _by(study, claim, "proved", "claim_is_result"):
        return found
    centred = _centred(claim.claimed) if claim.key == "link" and not claim.entries else None
    if centred and (found := _by(study, claim, "proved", "claim_agrees", proved=centred)):
        return found
    if isinstance(finding, Absent):
        reason = f"no formula was derived to compare it with: {finding.reason}"
    else:
        reason = f"it cannot be compared with the derived formula: {finding.assumption}"
    return _beaten(study, claim) or replace(claim, reason=reason)


def _first_refutation(
    study: Study, claim: Ruling, rule: str, certificates: Iterable[Certificate], **shared: Any
) -> tuple[Ruling, Loss, Certificate] | None:
    """The ruling, with the setting and the certificate that show it."""
    for at in islice(certificates, MAX_CONFIRMATIONS):
        if found := _by(study, claim, "refuted", rule, **at, **shared):
            found = replace(found, point=_class_count(study.loss, at["n"]), point_parameters=at["parameters"])
            return found, member(study.loss, at["n"], at["parameters"]), at
    return None


def _at(ruling: Ruling, values: tuple[str, ...], **letters: tuple[Expr, ...] | int) -> Ruling:
    def formula(x: tuple[Expr, ...] | int) -> t.Formula:
        return t.number(x) if isinstance(x, int) else tuple(map(to_tree, x)) if len(x) > 1 else to_tree(x[0])

    return replace(ruling, point=(*ruling.point, *((name, formula(x)) for name, x in letters.items())), values=values)


def _on_other_scores(study: Study, claim: Ruling, finding: Absent | Result) -> Ruling:
    """For a loss with more or fewer scores than classes."""
    proved = finding.formula if isinstance(finding, Result) and not finding.where and not finding.rests_on else None
    goal = Comparison(study.loss, claim.key, claim.claimed, proved or claim.claimed)
    claim = replace(claim, correct=proved)
    if claim.key == "link":
        if found := _first_refutation(study, claim, "claim_beaten_by_scores", disagreements.better_scores(goal)):
            ruling, setting, at = found
            space, p = Space(setting), at["p"]
            risks = [risk_at(space, p, v) for v in (link_at(space, claim.claimed, p), at["rival"])]
            return _at(ruling, _numerals(risks, setting), p=p, v=at["rival"])
    elif proved is not None and claim.key in ("gradient", "hessian"):
        certificates = disagreements.other_derivatives(goal)
        if found := _first_refutation(study, claim, "claim_other_derivative", certificates, proved=proved):
            ruling, setting, at = found
            values = [derivative_at(Space(setting), x, at["v"], at["y"], at["scores"]) for x in (claim.claimed, proved)]
            scores = dict(zip("km", at["scores"])) if len(at["v"]) > 1 else {}
            return _at(ruling, _numerals(values, setting), v=at["v"], y=at["y"], **scores)
    return replace(claim, reason="putting it into the loss did not confirm it, and no exact point refuted it")


def _misses_optimum(study: Study, claim: Ruling) -> Ruling | None:
    """An inverse link is wrong at scores that are optimal for another p, whether or not that has a formula."""
    if study.definition.kind != "score_loss" or study.definition.scalar_score:
        return None
    optima = disagreements.missed_optima(Comparison(study.loss, claim.key, claim.claimed, claim.claimed))
    if not (found := _first_refutation(study, claim, "claim_misses_optimum", optima)):
        return None
    ruling, setting, at = found
    goal = at_scores(replay.claim_of(study.definition, ruling), at["n"], at["parameters"], at["v"])
    pairs = enumerate(zip(rules.prediction(goal, goal.claimed), at["p"]), 1)
    y, values = next((y, pair) for y, pair in pairs if evident(pair[0] - pair[1], "!=", setting.ctx))
    return _at(ruling, _numerals(list(values), setting), v=at["v"], y=y)


def _throughout(study: Study, claim: Ruling, goal: Comparison) -> Ruling | None:
    settings = disagreements.many_classes(goal) if goal.where is None else ()
    found = _first_refutation(study, claim, "claim_differs_throughout", settings, proved=goal.proved)
    return found and replace(found[0], correct=goal.proved)


def _centred(link: t.Formula) -> t.Formula:
    """The scores less their mean: where shifts change nothing, these stand for the link."""
    if isinstance(link, tuple):
        return tuple(t.Add((x, t.Neg(t.Div(t.Add(link), t.number(len(link)))))) for x in link)
    index = t.unused_name({x.name for x in t.walk(link) if isinstance(x, t.Var)}, "ijlrs")
    total = t.Over("sum", t.substitute(link, {"y": t.Var(index)}), (index,))
    return t.Add((link, t.Neg(t.Div(total, t.Var("n")))))


def _beaten(study: Study, claim: Ruling) -> Ruling | None:
    """A link or a Bayes risk is wrong if some prediction does better, whether or not the best one has a formula."""
    if claim.key == "inverse_link":
        return _misses_optimum(study, claim)
    if claim.key not in ("link", "bayes_risk") or not study.definition.score_per_class:
        return None
    for goal, parameters in islice(rivals(Comparison(study.loss, claim.key, claim.claimed, claim.claimed)), 3):
        setting = goal.setting or goal.loss
        at = {"n": int(setting.n), "parameters": parameters, "place": goal.place}
        if found := _by(study, claim, "refuted", "claim_beaten", rival=goal.proved, **at):
            point = (*_point(goal), (study.definition.letter(), goal.proved))
            values = _numerals(rules.risks(goal), setting)
            return replace(found, point=point, point_parameters=parameters, values=values)
    return None


def _on_formula(study: Study, claim: Ruling, result: Result, negative_label: t.Node | None) -> Ruling:
    if any(t.Const("oo") in t.walk(x) for x in (*t.entries(result.formula), *t.entries(claim.claimed))):
        if found := _by(study, claim, "refuted", "claim_of_other_kind", proved=result.formula):
            return replace(found, correct=result.formula)
        if found := _by(study, claim, "proved", "claim_is_result"):
            return found
    where = result.where and at_entries(result.where, claim.entries)
    whole = Comparison(study.loss, claim.key, claim.claimed, on_entries(result.formula, claim.entries), where)
    inside = _inside(whole)
    compared = replace(whole, where=t.conjunction([where, inside]))
    if refuted := _refuted(study, claim, result, compared, 4, 2500, negative_label):
        return refuted
    for bounds in dict.fromkeys((None, inside)):
        if found := _by(
            study, claim, "proved", "claim_agrees", proved=result.formula, where=result.where, inside=bounds
        ):
            return found
    if where is not None and study.prover.prove(rules.Agrees(**vars(compared))):
        reason = f"it is right where {to_text(where)}; nothing was derived elsewhere"
        return _beaten(study, claim) or replace(claim, reason=reason)
    reason = "it was neither reduced to the derived formula nor found to differ from it at an exact point"
    if claim.key == "link":
        reason = "it was neither reduced to the derived link nor found to have a greater risk at an exact point"
    refuted = _refuted(study, claim, result, compared, 30, 20_000, negative_label)
    return refuted or _throughout(study, claim, whole) or replace(claim, reason=reason, correct=whole.proved)


def _inside(goal: Comparison) -> t.Node | None:
    """A result is claimed inside the simplex, so a clipped inverse link only where it is neither 0 nor 1."""
    eta, ctx = goal.proved, goal.loss.scores
    if goal.key != "inverse_link" or not goal.loss.definition.scalar_score or isinstance(eta, tuple):
        return None
    x = rules.term_of(goal.loss, goal.key, eta, (("y", 1),), ctx)[0]
    knots = breakpoints(x, V, ctx) if pieces.varies_in_pieces(x, V) else []
    tails = [(knots[0], "<"), (knots[-1], ">")] if knots else []
    flat = [(at, to) for at, to in tails if pieces.resolve(x, ctx.assume((V - at, to))) in (0, 1)]
    return t.conjunction(comparison(V - at, ">" if to == "<" else "<") for at, to in flat)


def _refuted(
    study: Study, claim: Ruling, result: Result, goal: Comparison, settings: int, work: int, label: t.Node | None
) -> Ruling | None:
    """`label` is what the claim's author calls class 2."""
    for suspect, parameters in islice(search.suspects(goal, settings, work), MAX_CONFIRMATIONS):
        setting = suspect.setting or suspect.loss
        at = {"n": int(setting.n), "parameters": parameters, "place": suspect.place, "classes": suspect.classes}
        if found := _by(study, claim, "refuted", "claim_differs", proved=result.formula, where=result.where, **at):
            formulas = goal.claimed, goal.proved
            used = {name for x in formulas for entry in t.entries(x) for name in t.free_names(entry)}
            if any(isinstance(x, tuple) for x in formulas):
                used.add("y")
            classes = [(name, label if label and (name, k) == ("y", 2) else t.number(k)) for name, k in suspect.classes]
            point = (*_point(suspect), *(item for item in classes if item[0] in used))
            values = _numerals([rules.value_at(suspect, x, suspect.classes) for x in formulas], setting)
            ruling = replace(found, correct=goal.proved, point=point, point_parameters=parameters, values=values)
            return _with_hint(ruling, suspect)
    return None


def _with_hint(ruling: Ruling, goal: Differs) -> Ruling:
    try:
        words, formula = slips.slip(goal) or ("", None)
    except Unsupported:
        return ruling
    return replace(ruling, hint=words.replace("#1", to_text(formula)) if formula else words, hint_formula=formula)


def _numerals(values: list[Expr], setting: Loss) -> tuple[str, ...]:
    """Short fractions as they are, and other numbers with enough digits to tell them apart."""
    numbers = {k: normal(x, setting.ctx) for k, x in enumerate(values) if not x.has(tm.UNDEFINED)}
    rounded = dict(zip(numbers, decimals(list(numbers.values()))))
    can_be_written = all(max(abs(c.p), c.q) < 10**1000 for x in numbers.values() for c in x.atoms(Rational))
    if can_be_written and len(set(rounded.values())) < len(set(numbers.values())):
        numbers, rounded = {k: expanded(x, setting.ctx) for k, x in numbers.items()}, dict.fromkeys(numbers)

    def numeral(k: int) -> str:
        if k not in numbers:
            return "no value"
        is_short = can_be_written and numbers[k].is_Rational and len(str(numbers[k])) < 12
        return (
            to_text(to_tree(numbers[k])) if rounded[k] is None else str(numbers[k]) if is_short else f"{rounded[k]:g}"
        )

    return tuple(map(numeral, range(len(values))))


def _point(goal: Differs) -> Named:
    place = ((x.name, tuple(map(to_tree, v)) if isinstance(v, tuple) else to_tree(v)) for x, v in goal.place)
    return (*_class_count(goal.loss, int((goal.setting or goal.loss).n)), *place)


def _class_count(loss: Loss, n: int) -> Named:
    return (("n", t.number(n)),) if loss.n == N else ()


def _on_verdict(study: Study, claim: Ruling, verdict: Verdict) -> Ruling:
    claimed, truth = claim.claimed, TRUE if verdict.status == "proved" else verdict.condition
    if isinstance(claimed, tuple):
        return replace(claim, reason="a verdict is claimed as true, false or a condition")
    if t.free_names(claimed) - {"n"}:
        return replace(claim, reason="the condition has a free class index; write it with min or max over the classes")
    if claimed in (TRUE, FALSE):
        status = "proved" if (verdict.status == "proved") == (claimed == TRUE) else "refuted"
        if verdict.status == "proved":
            ruling = _by(study, claim, status, "claim_by_verdict")
        else:
            ruling = _at_witness(study, claim, status, verdict) if verdict.witness_classes else None
        if ruling and status == "refuted":
            return replace(ruling, correct=truth or FALSE)
        return ruling or replace(claim, reason=verdict.reason or "the verdict's proof could not be applied to it")
    if ruling := _mismatch(study, claim, verdict, truth):
        return replace(ruling, correct=truth)
    if truth is not None and (found := _by(study, claim, "proved", "claim_by_verdict", proved=truth)):
        return found
    reason = "it was neither shown equivalent to the derived condition nor found to differ from it"
    if truth is None:
        reason = (
            verdict.reason or "the verdict fails for some setting, but no exact condition was found to compare it with"
        )
    return replace(claim, reason=reason, correct=verdict.condition)


def _at_witness(study: Study, claim: Ruling, status: str, verdict: Verdict) -> Ruling | None:
    n, parameters = verdict.witness_classes, verdict.witness_parameters
    found = _by(study, claim, status, "claim_at_setting", n=n, parameters=parameters, witness=verdict.witness)
    if found and status == "refuted":
        return replace(found, point=_class_count(study.loss, n) + verdict.witness, point_parameters=parameters)
    return found


def _mismatch(study: Study, claim: Ruling, verdict: Verdict, truth: t.Node | None) -> Ruling | None:
    """A setting at which the claimed condition is true and the verdict fails, or the other way round."""
    claimed = t.entries(claim.claimed)[0]
    if verdict.witness_classes and truth_at(replay.witness_loss(study.loss, verdict), claimed):
        ruling = _at_witness(study, claim, "refuted", verdict)
        return None if ruling is None else replace(ruling, values=("true", "false"))
    tried = {True: 0, False: 0}
    for setting, parameters in search.settings_of(Comparison(study.loss, claim.key, claimed, truth or claimed), 60):
        said = truth_at(setting, claimed)
        if said is None or (tried[said] >= 3 if truth is None else truth_at(setting, truth) != (not said)):
            continue
        tried[said] += 1
        if found := _by(study, claim, "refuted", "claim_at_setting", n=int(setting.n), parameters=parameters):
            values = ("true", "false") if said else ("false", "true")
            point = _class_count(study.loss, int(setting.n))
            return replace(found, point=point, point_parameters=parameters, values=values)
    return None
