"""Passes for piecewise-linear losses, angle-based codes and empirical objectives."""

from symloss.syntax.definition import Definition
from symloss.theory.rows import Row


def _on_score_vectors(definition: Definition) -> bool:
    return definition.kind == "score_loss" and not definition.is_composed and not definition.scalar_score


PASSES: tuple[Row, ...] = (
    ("bayes_risk link partial_loss", _on_score_vectors, "polyhedral.results:result"),
    ("inverse_link", _on_score_vectors, "polyhedral.results:inverse_link"),
    ("classification_calibrated", _on_score_vectors, "polyhedral.verdicts:calibrated"),
    ("proper_composite", _on_score_vectors, "polyhedral.verdicts:composite"),
)
