"""What each result and verdict is called on a page."""

from __future__ import annotations

from symloss.record.prose import Math, Row
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition

_RESULTS = {
    "partial_loss": ("partial losses", r"\ell_y(p)"),
    "bayes_risk": ("Bayes risk", r"\BayesRisk(p)"),
    "regret": ("regret", r"L(p, q) - \BayesRisk(p)"),
    "weight": ("weight", "w(c)"),
    "link": ("link", r"\psi_y(p)"),
    "inverse_link": ("inverse link", r"\psi^{-1}_y(v)"),
    "canonical_link": ("canonical link", r"\ell_n(p) - \ell_y(p)"),
    "gradient": ("gradient", r"\partial_k \ell_y(v)"),
    "hessian": ("Hessian", r"\partial_k \partial_m \ell_y(v)"),
    "mixability": ("mixability constant", r"\beta"),
    "psi_transform": ("calibration function", r"\psi(\theta)"),
    "line_loss": ("loss along the line", r"\tilde\ell_y(\eta)"),
}
_VERDICTS = {
    "concave": ("concavity", "the risk is concave"),
    "proper": ("properness", "the loss is proper"),
    "strictly_proper": ("strict properness", "the loss is strictly proper"),
    "fair": ("fairness", "the loss is fair"),
    "convex": ("convexity", "the partial losses are convex"),
    "proper_composite": ("the composite representation", "the loss is proper composite"),
    "classification_calibrated": ("classification calibration", "the loss is classification calibrated"),
}
_SCALAR_SIDES = {
    "link": r"\psi(\eta)",
    "inverse_link": r"\psi^{-1}(v)",
    "gradient": r"\ell_y'(v)",
    "hessian": r"\ell_y''(v)",
}


def adjective(key: str) -> str:
    return key.replace("_", " ")


def noun(key: str) -> str:
    """With its article, if it takes one."""
    return _VERDICTS[key][0] if key in _VERDICTS else "the " + (_RESULTS[key][0] if key in _RESULTS else adjective(key))


def title(key: str) -> str:
    return capitalised(_RESULTS[key][0] if key in _RESULTS else adjective(key))


def clause(key: str) -> str:
    return _VERDICTS[key][1] if key in _VERDICTS else f"the loss is {adjective(key)}"


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def reference_in_words(label: str) -> str:
    """For a proposition that is not in the document."""
    key = label.split(":")[0]
    if key in _RESULTS:
        return f"the formula for {noun(key)}"
    return f"the result on {noun(key)}" if key in _VERDICTS else "a separate result"


def equations(left: str, formula: t.Formula) -> tuple[Row, ...]:
    """`left = formula`; a list gives one row a class, with its number for the subscript `y`."""
    if not isinstance(formula, tuple):
        return (Row(Math(left), "=", Math("#1", (formula,))),)
    sides = (Math(left.replace("_y", f"_{{{k}}}")) for k in range(1, len(formula) + 1))
    return tuple(Row(side, "=", Math("#1", (entry,))) for side, entry in zip(sides, formula))


def result_rows(key: str, formula: t.Formula, definition: Definition) -> tuple[Row, ...]:
    left = _RESULTS[key][1] if key in _RESULTS else "f_y" if isinstance(formula, tuple) else "f"
    if definition.scalar_score and (not isinstance(formula, tuple) or "_y" in _SCALAR_SIDES.get(key, "")):
        left = _SCALAR_SIDES.get(key, left)
    if definition.is_score_loss and key in ("partial_loss", "regret", "canonical_link"):
        left = left.replace(r"\ell", r"\lambda").replace("L(p, q)", r"p \cdot \lambda(q)")
    return equations(left, formula)
