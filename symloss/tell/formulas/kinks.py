"""A loss whose kinks cancel. The page says so once, and then speaks of the form without them."""

from __future__ import annotations

from collections.abc import Sequence

from symloss.kernel.core.proofs import Checked
from symloss.record.prose import Block, notation
from symloss.syntax import tree as t
from symloss.tell.page.phrases import say
from symloss.tell.page.relations import Written, restated, stacked
from symloss.tell.page.telling import Telling, narrator


def smooth_form(step: Checked) -> list[Block]:
    """Nothing, unless the step leaves out kinks."""
    if step.rule != "kinks_cancel":
        return []
    d, formula = step.goal.loss.definition, step.certificate["formula"]
    formulas, letter = t.entries(formula), "v" if d.is_score_loss else "p"
    names = [rf"\ell_{{{y}}}" for y in range(1, len(formulas) + 1)] if isinstance(formula, tuple) else [r"\ell_y"]
    sign = "-" if d.orientation == "reward" else ""
    rows = (
        restated(Written(f"{sign}{name}({letter})"), ("==", Written("#1", (x,))))
        for name, x in zip([r"\BayesRisk"] if d.kind == "bayes_risk" else names, formulas)
    )
    where = "for all allowed scores" if d.is_score_loss else "inside the simplex"
    words = f"At each kink of the formula, either both sides give the same function or only one occurs. So {where},"
    return [notation("kinks", say(words), stacked(rows))]


def beneath(steps: Sequence[Checked]) -> list[Checked]:
    return [step.premises[0] if step.rule == "kinks_cancel" else step for step in steps]


@narrator("kinks_cancel")
def _cancelled(page: Telling, step: Checked) -> list[Block]:
    return [*smooth_form(step), *page.tell(step.premises[0])]
