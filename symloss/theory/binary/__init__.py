"""Passes for two-class losses whose prediction is one number."""

from symloss.syntax.definition import Definition
from symloss.theory.rows import Row


def on_one_score(d: Definition) -> bool:
    return d.classes == 2 and d.scalar_score and not d.functions


def on_one_report(d: Definition) -> bool:
    return d.classes == 2 and not d.is_score_loss and not d.functions and d.kind != "weight"


def on_margins(d: Definition) -> bool:
    return d.kind == "margin"


PASSES: tuple[Row, ...] = (
    ("gradient hessian inverse_link link partial_loss bayes_risk", on_one_score, "binary.results:result"),
    ("inverse_link link bayes_risk", on_one_report, "binary.results:result"),
    ("psi_transform", on_margins, "binary.results:result"),
    ("convex proper_composite classification_calibrated", on_one_score, "binary.verdicts:verdict"),
)
