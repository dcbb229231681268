"""The words for each verdict, shared by its proposition and by the table that sums a report up."""

from __future__ import annotations

_NOUNS = {
    "concave": "concavity",
    "proper": "properness",
    "strictly_proper": "strict properness",
    "fair": "fairness",
    "convex": "convexity",
    "proper_composite": "the composite representation",
    "classification_calibrated": "classification calibration",
    "cost_calibrated": "cost-sensitive calibration",
    "prediction_calibrated": "prediction calibration",
    "monotone": "monotonicity",
    "invertible": "invertibility",
    "stationary": "stationarity",
    "order_sensitive": "order sensitivity",
    "strictly_order_sensitive": "strict order sensitivity",
    "continuous": "continuity",
    "risk_differentiable": "the differentiability of the Bayes risk",
    "determined_by_risk": "uniqueness",
    "extremal": "extremality",
}
_CLAUSES = {
    "concave": ("the risk", "concave"),
    "cost_calibrated": ("the loss", "calibrated for the cost"),
    "stationary": ("the honest report", "a stationary point of the risk"),
    "continuous": ("the loss", "continuous inside the simplex"),
    "risk_differentiable": ("the Bayes risk", "differentiable"),
    "determined_by_risk": ("the loss", "determined by its Bayes risk"),
    "extremal": ("the Bayes risk", "extremal"),
}


def property_noun(key: str) -> str | None:
    """None for a key that is no verdict."""
    return _NOUNS.get(key)


def property_clause(key: str, holds: bool = True) -> str:
    """`the loss is not proper`."""
    subject, predicate = _CLAUSES.get(key, ("the loss", key.replace("_", " ")))
    return f"{subject} is {'' if holds else 'not '}{predicate}"
