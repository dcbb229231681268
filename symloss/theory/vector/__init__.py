"""Passes for smooth losses whose prediction is a vector."""

from symloss.syntax.definition import Definition
from symloss.syntax.tree import Var
from symloss.theory.rows import Row, on_probabilities, on_scores


def on_score_vectors(definition: Definition) -> bool:
    if definition.link == Var("canonical"):
        return definition.classes != 2
    return definition.is_score_loss and definition.kind != "margin" and not definition.scalar_score


PASSES: tuple[Row, ...] = (
    ("gradient hessian", on_score_vectors, "vector.derivatives:derivative"),
    ("link inverse_link partial_loss bayes_risk", on_score_vectors, "vector.optimum:elicited"),
    ("link inverse_link bayes_risk", on_probabilities, "vector.optimum:elicited"),
    ("convex proper_composite classification_calibrated", on_score_vectors, "vector.verdicts:verdict"),
    ("superprediction_set", on_scores, "vector.superprediction:superprediction_set"),
)
