"""What remains of a loss's structure: order, continuity, integral representations and extremality. Only on request."""

from symloss.syntax.definition import Definition
from symloss.theory.rows import Row, on_any, on_probabilities


def _on_two_classes(definition: Definition) -> bool:
    return on_probabilities(definition) and definition.classes == 2


PASSES: tuple[Row, ...] = (
    ("monotone invertible stationary", on_probabilities, "structure.order:verdict"),
    ("order_sensitive strictly_order_sensitive", on_probabilities, "structure.order:order_sensitive"),
    ("jacobian", on_probabilities, "structure.order:jacobian"),
    ("continuous", on_probabilities, "structure.continuity:continuous"),
    ("risk_differentiable determined_by_risk", on_probabilities, "structure.continuity:like_continuity"),
    ("fair_part", on_probabilities, "structure.integral:fair_part"),
    ("point_masses", _on_two_classes, "structure.integral:point_masses"),
    ("extremal", on_any, "structure.extremal:extremal"),
)
KEYS = tuple(key for keys, _, _ in PASSES for key in keys.split())
