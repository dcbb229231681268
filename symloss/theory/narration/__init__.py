"""Checked proofs as prose: the printed proof is the checked proof."""

from symloss.theory.narration.registry import narrate, narrate_all, narrator
from symloss.theory.narration.statements import describe_goal, verdict_text

__all__ = ["describe_goal", "narrate", "narrate_all", "narrator", "verdict_text"]
