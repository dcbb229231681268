"""Which pass derives which finding: `function(study, key, given) -> Finding | None`, imported on first use."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.theory import binary, calibration, constructions, polyhedral, structure, vector
from symloss.theory.rows import Row, on_any, on_probabilities

WORK_ORDER = (
    "partial_loss", "gradient", "hessian", "fair", "concave", "proper", "bayes_risk", "conditional_risk", "regret",
    "canonical_link", "weight", "inverse_link", "link", "strictly_proper", "pairwise_edges", "line_loss", "line_weight",
    "proper_composite", "convex", "classification_calibrated", "cost_calibrated", "psi_transform", "mixability",
    "prediction_calibrated", "simplex_code", "superprediction_set", "objective", *structure.KEYS,
)  # fmt: skip
"""Cheap findings first, so that a short budget still gives many."""

_PROBABILITY_PAGE = (
    "partial_loss", "concave", "proper", "strictly_proper", "bayes_risk", "conditional_risk", "regret", "weight",
    "canonical_link", "pairwise_edges", "inverse_link", "link", "fair", "convex", "classification_calibrated",
    "prediction_calibrated", "mixability",
)  # fmt: skip
_SCORE_PAGE = (
    "simplex_code", "gradient", "hessian", "convex", "inverse_link", "link", "proper_composite", "partial_loss",
    "bayes_risk", "regret", "weight", "canonical_link", "superprediction_set", "classification_calibrated",
    "prediction_calibrated", "psi_transform", "mixability", "objective",
)  # fmt: skip
_LINEAR_CALLS = ("pos", "abs", "min", "max", "ind")

_PASSES: tuple[Row, ...] = (
    *constructions.PASSES,
    ("partial_loss", on_probabilities, "partial_losses:partial_loss"),
    ("bayes_risk", on_probabilities, "partial_losses:bayes_risk"),
    ("concave proper strictly_proper fair convex", on_probabilities, "properness:verdict"),
    *calibration.PASSES,
    *binary.PASSES,
    *polyhedral.PASSES,
    *vector.PASSES,
    *structure.PASSES,
    ("conditional_risk", on_any, "partial_losses:conditional_risk"),
    ("regret", on_any, "bregman:regret"),
    ("canonical_link", on_any, "bregman:canonical_link"),
    ("weight", on_any, "bregman:weight"),
    ("bayes_risk", on_probabilities, "partial_losses:bayes_risk_if_proper"),
)
"""Earlier rows are tried first. Passes that apply to any loss, or that rest on a hypothesis, come last."""


def passes_for(definition: Definition, key: str) -> Iterator[tuple[str, str]]:
    for keys, applies, name in _PASSES:
        if key in keys.split() and applies(definition):
            module, _, function = name.partition(":")
            yield module, function


def _looks_piecewise_linear(definition: Definition) -> bool:
    if definition.kind != "score_loss" or definition.scalar_score or definition.formula is None:
        return False
    nodes = (x for entry in t.entries(definition.formula) for x in t.walk(entry))
    return not any(isinstance(x, t.Pow) or (isinstance(x, t.Call) and x.name not in _LINEAR_CALLS) for x in nodes)


def page_keys(definition: Definition) -> tuple[str, ...]:
    left_out = {
        "concave": "bayes_risk" not in definition.kind,
        "weight": definition.classes != 2,
        "pairwise_edges": not definition.kind.startswith("pairwise"),
        "psi_transform": definition.kind != "margin",
    }
    page = list(_SCORE_PAGE if definition.is_score_loss else _PROBABILITY_PAGE)
    if _looks_piecewise_linear(definition):  # its link is read off the proof of its Bayes risk
        page.insert(page.index("inverse_link"), page.pop(page.index("bayes_risk")))
    return tuple(key for key in page if not left_out.get(key) and any(passes_for(definition, key)))
