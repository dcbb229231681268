"""Passes for piecewise-linear losses, angle-based codes and empirical objectives."""

from symloss.syntax.definition import Definition
from symloss.theory.rows import Row, on_scores


def _on_score_vectors(definition: Definition) -> bool:
    return definition.kind == "score_loss" and not definition.is_composed and not definition.scalar_score


def _on_simplex_codes(definition: Definition) -> bool:
    return definition.is_score_loss and definition.scores == "simplex-coded" and not definition.scalar_score


PASSES: tuple[Row, ...] = (
    ("bayes_risk link partial_loss", _on_score_vectors, "polyhedral.results:result"),
    ("inverse_link", _on_score_vectors, "polyhedral.results:inverse_link"),
    ("classification_calibrated", _on_score_vectors, "polyhedral.verdicts:calibrated"),
    ("proper_composite", _on_score_vectors, "polyhedral.verdicts:composite"),
    ("simplex_code", _on_simplex_codes, "polyhedral.simplex_code:simplex_code"),
    ("objective", on_scores, "polyhedral.objective:objective"),
)
