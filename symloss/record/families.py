"""Families of losses. Questions, methods and rules each name the family that they are about."""

from __future__ import annotations

from collections.abc import Callable

from symloss.syntax.definition import ZERO_ONE, Definition
from symloss.syntax.frozen import frozen


@frozen
class Losses:
    """A family of losses, and its name in a sentence."""

    words: str
    holds: Callable[[Definition], bool]


def given_by(*kinds: str) -> Losses:
    """The losses on probabilities that one of these keys of a loss file defines."""
    words = "a loss on probabilities that is given by " + " or ".join(f"`{kind}`" for kind in kinds)
    return Losses(words, lambda d: d.kind in kinds and not d.is_score_loss)


ALL = Losses("every loss", lambda d: True)
ON_PROBABILITIES = Losses("a loss on probabilities", lambda d: not d.is_score_loss)
WITH_FORMULAS = given_by("loss", "bayes_risk", "pairwise_bayes_risk", "pairwise_loss")
FROM_PAIRS = given_by("pairwise_bayes_risk", "pairwise_loss")
ON_SCORES = Losses("a loss on scores", lambda d: d.is_score_loss)
BY_CLASS = Losses("a loss on probabilities, or with one score a class", lambda d: d.score_per_class)
SCORE_PER_CLASS = Losses("a loss with one score a class", lambda d: d.is_score_loss and d.score_per_class)
DECODED = Losses(
    "a loss with one score a class, or with a [target] that decodes its scores",
    lambda d: d.score_per_class or d.target != ZERO_ONE,
)
FINITE_ON_SCORES = Losses(
    "a piecewise-linear loss on scores with a fixed number of classes", lambda d: d.is_score_loss and bool(d.classes)
)
BINARY = Losses("a loss with two classes", lambda d: d.classes == 2 and d.score_per_class)
BINARY_ON_PROBABILITIES = Losses(
    "a loss on probabilities with two classes", lambda d: d.classes == 2 and not d.is_score_loss
)
FROM_RISK = Losses("a loss that is given by its Bayes risk", lambda d: "bayes_risk" in d.kind and not d.is_score_loss)
FENCHEL_YOUNG = Losses("a loss that is given by a regularizer", lambda d: d.kind == "regularizer")
PAIRWISE = Losses(
    "a pairwise construction with more than two classes",
    lambda d: d.kind.startswith("pairwise") and not d.is_score_loss and d.classes != 2,
)
SIMPLEX_CODED = Losses("simplex-coded scores", lambda d: d.scores == "simplex-coded" and not d.scalar_score)
