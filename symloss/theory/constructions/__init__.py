"""Passes for losses built from others: from a weight, from pairs of classes, and along a line."""

from symloss.syntax.definition import Definition
from symloss.theory.rows import Row, on_any


def on_weights(definition: Definition) -> bool:
    return definition.kind == "weight" and not definition.is_score_loss


def on_pairs(definition: Definition) -> bool:
    """With two classes there is one pair, and nothing to add up."""
    return definition.kind.startswith("pairwise") and not definition.is_score_loss and definition.classes != 2


PASSES: tuple[Row, ...] = (
    ("partial_loss", on_weights, "constructions.weights:partial_loss"),
    ("regret", on_weights, "constructions.weights:regret"),
    ("convex", on_weights, "constructions.weight_convexity:convex"),
    ("partial_loss", on_pairs, "constructions.pairwise:partial_loss"),
    ("conditional_risk", on_pairs, "constructions.pairwise:conditional_risk"),
    ("regret", on_pairs, "constructions.pairwise:regret"),
    ("canonical_link", on_pairs, "constructions.pairwise:canonical_link"),
    ("pairwise_edges", on_pairs, "constructions.pairwise:edges"),
    ("line_loss", on_any, "constructions.lines:line_loss"),
    ("line_weight", on_any, "constructions.lines:line_weight"),
    ("curvature", on_any, "constructions.lines:curvature"),
)
