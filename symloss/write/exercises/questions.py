"""Which findings make a problem, and how each is asked without giving its answer away."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from symloss.record.findings import Finding, Report, Result, Verdict, with_cited
from symloss.record.prose import Text, listed, text
from symloss.record.questions import QUESTIONS, Shown
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.write.sharing import covered, in_reading_order

_QUESTIONS = {
    "partial_loss": r"Find the partial losses $\ell_y(p)$ inside the simplex.",
    "concave": "Is the risk concave on the simplex?",
    "proper": r"Is the loss proper, so that $L(p, p) \le L(p, q)$ for all $p$ and $q$?",
    "strictly_proper": r"Is the loss strictly proper, so that $L(p, p) < L(p, q)$ whenever $q \ne p$?",
    "bayes_risk": r"Find the Bayes risk $\BayesRisk(p)$.",
    "regret": r"Find the regret $L(p, q) - \BayesRisk(p)$ of reporting $q$ when the truth is $p$.",
    "weight": r"Find the weight $w(c) = -\BayesRisk''(c)$.",
    "canonical_link": r"Find the canonical link $\ell_n(p) - \ell_y(p)$.",
    "link": "Find the report that minimises the conditional risk at $p$.",
    "inverse_link": "Find the distribution $p$ for which a given report $v$ is optimal.",
    "fair": r"Is the loss fair, so that $\ell_y(e_y) = 0$ for every class $y$?",
    "convex": "Is every partial loss convex in the prediction?",
    "proper_composite": "Is the loss proper composite, so that the distributions inside the simplex and their optimal "
    "scores correspond one to one?",
    "classification_calibrated": "Is the loss classification calibrated, so that a prediction whose risk is near "
    "enough to the least must rank a most probable class first?",
    "mixability": r"Find the largest $\beta$ for which the loss is $\beta$-mixable, or $0$ if there is none.",
    "psi_transform": r"Find the calibration function $\Psi(\theta)$ of [@bartlett2006], for which $\Psi$ of the excess "
    "0-1 risk is at most the excess risk.",
}
_ON_SCORES = {
    "gradient": r"Find the derivative of $\ell_y(v)$ by $v_k$, taking the scores as free.",
    "hessian": r"Find the second derivative of $\ell_y(v)$ by $v_k$ and $v_m$, taking the scores as free.",
    "link": r"Find the link $\psi(p)$: the score that minimises the conditional risk at $p$.",
    "inverse_link": "Find the inverse link: the distribution $p$ for which a given score $v$ is optimal.",
    "partial_loss": r"Find the proper loss $\lambda_y(p)$, the value of $\ell_y$ at the score that is optimal for $p$.",
    "regret": r"Find the regret at $p$ of using the score that is optimal for $q$.",
    "canonical_link": r"Find the canonical link $\lambda_n(p) - \lambda_y(p)$ of the proper loss.",
}
_ON_ONE_SCORE = {
    "gradient": r"Find the derivatives $\ell_1'(v)$ and $\ell_2'(v)$.",
    "hessian": r"Find the second derivatives $\ell_1''(v)$ and $\ell_2''(v)$.",
    "link": r"Find the link: the score that minimises the conditional risk when class 1 has probability $\eta$.",
    "inverse_link": r"Find the inverse link: the probability $\eta$ of class 1 for which a score $v$ is optimal.",
}
_VARIABLES = {
    "bayes_risk": "p", "regret": "p and q", "weight": "c", "inverse_link": "v and y", "gradient": "v, y and k",
    "hessian": "v, y, k and m", "psi_transform": "theta",
}  # fmt: skip
_OF_ONE_SCORE = {"link": "eta", "inverse_link": "v", "gradient": "v and y", "hessian": "v and y"}


def is_established(finding: Finding) -> bool:
    if isinstance(finding, Verdict):
        return finding.status != "undecided" and not finding.withheld
    return isinstance(finding, Result) and not finding.withheld and not finding.rests_on


def problems(report: Report) -> list[Result | Verdict]:
    """What was proved and can be marked, but for what the definition states itself. None rests on a later one.

    Of a whole report, only what is worth setting. Keys that the user named are all set.
    """
    d = report.definition
    given = {"link"} if d.link else {"inverse_link"} if d.inverse_link else set()
    if not d.is_score_loss:
        given.add("partial_loss" if d.kind == "loss" else d.kind)
    known = {x.key: x for x in report.findings if isinstance(x, Result | Verdict) and is_established(x)}
    asked = [x for key, x in known.items() if key in _QUESTIONS | _ON_SCORES and key not in given]
    if report.is_whole:
        known = {key: x for key, x in known.items() if _can_be_marked(x)}
        asked = [x for x in asked if x.key in known and not _is_routine(x, d) and not _repeats_another(x, known, given)]
    findings = with_cited(asked)
    order, cover = [x.key for x in in_reading_order(findings)], covered(findings)
    return sorted(asked, key=lambda x: order.index(cover.get(x.key, x.key)))


def _can_be_marked(finding: Result | Verdict) -> bool:
    """A claim is about the whole simplex, so a formula for a part of it proves none. A range leaves nothing out."""
    if isinstance(finding, Verdict):
        return True
    variable = {"inverse_link": "v", "psi_transform": "theta"}.get(finding.key)
    return all(variable in t.free_names(x) for x in t.conjuncts(finding.where))


def _is_routine(finding: Result | Verdict, d: Definition) -> bool:
    """Whether the answer is one substitution or subtraction, or can be read off the definition."""
    if QUESTIONS[finding.key].shown is not Shown.PROVED or finding.key in ("canonical_link", "hessian"):
        return True
    if isinstance(finding, Verdict):
        return False
    if d.is_score_loss and finding.key in ("partial_loss", "regret"):
        return True
    values = [value for entry in t.entries(finding.formula) for value in _values(entry)]
    if finding.key in ("link", "inverse_link"):
        return not d.is_score_loss and all(isinstance(x, t.Var) for x in values)
    return finding.key in ("gradient", "weight") and not any(t.free_names(x) & {"v", "c"} for x in values)


def _values(node: t.Node) -> list[t.Node]:
    """What a formula is in each of its cases."""
    if isinstance(node, t.Call) and node.name == "ind":
        return []
    if isinstance(node, t.If):
        return [*_values(node.then), *_values(node.otherwise)]
    if isinstance(node, t.Var) or not any(isinstance(x, t.If) or getattr(x, "name", "") == "ind" for x in t.walk(node)):
        return [node]
    return [value for child in t.children(node) for value in _values(child)]


def _repeats_another(finding: Result | Verdict, known: Mapping[str, Result | Verdict], given: Collection[str]) -> bool:
    """Whether the answer to another problem gives this one away."""

    def outcome(key: str) -> tuple[str, t.Node | None]:
        verdict = known.get(key)
        return (verdict.status, verdict.condition) if isinstance(verdict, Verdict) else ("", None)

    is_strict = outcome("strictly_proper")[0] == "proved"
    match finding.key:
        case "concave":
            return outcome("concave") == outcome("proper")
        case "proper" | "classification_calibrated":
            return is_strict
        case "strictly_proper":
            return not is_strict and outcome("strictly_proper") == outcome("proper")
        case "inverse_link":
            return "link" in known and "link" not in given
        case "proper_composite":
            return outcome("proper_composite")[0] == "proved" and "link" in known
    return False


def question(finding: Result | Verdict, d: Definition) -> Text:
    wording = _QUESTIONS | (_ON_SCORES if d.is_score_loss else {}) | (_ON_ONE_SCORE if d.scalar_score else {})
    asked = text(wording[finding.key])
    if isinstance(finding, Result) and finding.where is not None:
        return asked + text(" You may assume that $#1$.", finding.where)
    if isinstance(finding, Verdict) and finding.status == "conditional":
        return asked + text(" Give the exact condition on #1.", listed(_left_open(d)))
    if finding.key == "partial_loss" and d.kind.endswith("bayes_risk") and not d.is_score_loss:
        return text(r"Find the partial losses $\ell_y(p)$ of the loss that this risk generates.")
    return asked


def _left_open(d: Definition) -> list[Text]:
    parameters = [text("$#1$", t.Param(x.name)) for x in d.parameters if x.value is None]
    return parameters if d.classes else [*parameters, text("$n$")]


def instructions(d: Definition, findings: list[Result | Verdict]) -> Text:
    lead = text("A formula need hold only inside the simplex, and away from ties and kinks.")
    if not any(isinstance(x, Verdict) for x in findings):
        return lead
    scope = text(" for every allowed #1", listed(_left_open(d))) if _left_open(d) else ()
    return lead + text(" Answer a question with a proof#1, or with a counterexample.", scope)


def answer_form(finding: Result | Verdict, d: Definition) -> str:
    """What goes into the answer file."""
    if isinstance(finding, Verdict):
        return "a condition, in quotes" if finding.status == "conditional" else "true or false, without quotes"
    if finding.key == "mixability":
        return "a number, in quotes"
    variables = (_VARIABLES | (_OF_ONE_SCORE if d.scalar_score else {})).get(finding.key, "p and y")
    taken = {x.name for x in d.parameters}
    words = [f"{word}_" if word in taken else word for word in variables.replace(",", " ,").split()]
    listing = ", or a list with one for each class" if "y" in words and d.classes else ""
    note = "" if _can_be_marked(finding) else ". It is asked under a condition, so a right answer is marked undecided"
    return f"a formula in {' '.join(words).replace(' ,', ',')}{listing}{note}"
