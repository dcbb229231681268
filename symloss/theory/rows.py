"""The form in which a topic lists its passes."""

from __future__ import annotations

from collections.abc import Callable

from symloss.syntax.definition import Definition

Row = tuple[str, Callable[[Definition], bool], str]
"""The keys that a pass derives, the losses that it is for, and `module:function` under `symloss.theory`."""


def on_probabilities(definition: Definition) -> bool:
    return not definition.is_score_loss


def on_scores(definition: Definition) -> bool:
    return definition.is_score_loss


def on_any(definition: Definition) -> bool:
    return True
