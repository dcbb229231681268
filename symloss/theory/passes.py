"""Which pass derives which finding. A pass is `function(study, key, given) -> Finding | None`, imported on first use."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from symloss.syntax.definition import Definition

WORK_ORDER = (
    "partial_loss", "gradient", "hessian", "fair", "concave", "proper", "bayes_risk", "conditional_risk", "regret",
    "canonical_link", "weight", "inverse_link", "link", "strictly_proper", "pairwise_edges", "line_loss", "line_weight",
    "proper_composite", "convex", "classification_calibrated", "cost_calibrated", "psi_transform", "mixability",
)  # fmt: skip
"""Cheap findings first, so that a short budget still gives many."""

_PROBABILITY_PAGE = (
    "partial_loss", "concave", "proper", "strictly_proper", "bayes_risk", "conditional_risk", "regret", "weight",
    "canonical_link", "pairwise_edges", "inverse_link", "link", "fair", "convex", "classification_calibrated",
    "mixability",
)  # fmt: skip
_SCORE_PAGE = (
    "gradient", "hessian", "convex", "inverse_link", "link", "proper_composite", "partial_loss", "bayes_risk", "regret",
    "weight", "canonical_link", "classification_calibrated", "psi_transform", "mixability",
)  # fmt: skip


def _on_probabilities(definition: Definition) -> bool:
    return not definition.is_score_loss


def _on_scores(definition: Definition) -> bool:
    return definition.is_score_loss


def _on_any(definition: Definition) -> bool:
    return True


_PASSES: tuple[tuple[str, Callable[[Definition], bool], str], ...] = (
    ("partial_loss", _on_probabilities, "partial_losses:partial_loss"),
    ("bayes_risk", _on_probabilities, "partial_losses:bayes_risk"),
    ("concave proper strictly_proper fair convex", _on_probabilities, "properness:verdict"),
)
"""Keys, the losses that the pass is for, and the pass. Earlier rows are tried first."""

_LAST_PASSES: tuple[tuple[str, Callable[[Definition], bool], str], ...] = (
    ("conditional_risk", _on_any, "partial_losses:conditional_risk"),
    ("regret", _on_any, "bregman:regret"),
    ("canonical_link", _on_any, "bregman:canonical_link"),
    ("weight", _on_any, "bregman:weight"),
    ("bayes_risk", _on_probabilities, "partial_losses:bayes_risk_if_proper"),
)
"""Passes that apply to any loss, or that rest on a hypothesis, come after all the others."""


def passes_for(definition: Definition, key: str) -> Iterator[tuple[str, str]]:
    for keys, applies, name in _PASSES + _LAST_PASSES:
        if key in keys.split() and applies(definition):
            module, _, function = name.partition(":")
            yield module, function


def page_keys(definition: Definition) -> tuple[str, ...]:
    left_out = {
        "concave": "bayes_risk" not in definition.kind,
        "weight": definition.classes != 2,
        "pairwise_edges": not definition.kind.startswith("pairwise"),
        "psi_transform": definition.kind != "margin",
    }
    page = _SCORE_PAGE if definition.is_score_loss else _PROBABILITY_PAGE
    return tuple(key for key in page if not left_out.get(key) and any(passes_for(definition, key)))
