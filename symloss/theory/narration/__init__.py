"""Checked proofs as prose: the printed proof is the checked proof."""

from symloss.theory.narration import (  # noqa: F401  (registers the narrators)
    cases,
    clipping,
    concavity,
    counterexamples,
    properness,
    quadratic_forms,
    regions,
    separable,
)
from symloss.theory.narration.inequalities import because, inequality
from symloss.theory.narration.registry import citation, narrate, narrate_all, narrator
from symloss.theory.narration.signs import established, is_routine, side_conditions
from symloss.theory.narration.statements import describe_goal, verdict_text

__all__ = [
    "because",
    "citation",
    "describe_goal",
    "established",
    "inequality",
    "is_routine",
    "narrate",
    "narrate_all",
    "narrator",
    "side_conditions",
    "verdict_text",
]
