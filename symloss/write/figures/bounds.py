"""The figure of a regret bound: the proved function, under the pairs of regrets that predictions attain."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from symloss.numeric.arithmetic import NoValue
from symloss.numeric.bound_checks import sampled_regrets
from symloss.numeric.trial import Claim, FormulaUndefined, Trial
from symloss.record.findings import Result
from symloss.record.prose import text
from symloss.record.questions import QUANTITIES
from symloss.syntax.definition import ZERO_ONE
from symloss.write.figures import BOUNDS
from symloss.write.figures.canvas import Canvas, Drawing
from symloss.write.figures.landscape import NoFigure
from symloss.write.figures.scene import Scene

_DIGITS = 15


def psi_transform(scene: Scene) -> Drawing:
    d = scene.definition
    found = (x for key in BOUNDS for x in scene.report.findings if x.key == key)
    result = next((x for x in found if isinstance(x, Result) and not x.withheld), None)
    if result is None:
        raise NoFigure("the report has neither psi_transform nor regret_bound")
    setting = scene.landscape(d.classes or max(3, d.min_classes)).setting
    trial = Trial(d, setting, _DIGITS)
    # Where the search may stall, the regrets that it finds are not the true ones.
    claim, has_dots = Claim(trial, result), not trial.optimiser.may_stall
    if not has_dots and d.target != ZERO_ONE:
        raise NoFigure("the regrets of predictions are not sought on a domain with an equation or a curved edge")
    samples = np.array(sampled_regrets(trial, 24) if has_dots else [(0.98, 0)])
    thetas = np.linspace(0, samples[:, 0].max() / 0.98, 201)[1:-1]
    values = np.full(len(thetas), np.nan)
    for k, theta in enumerate(thetas):
        with suppress(NoValue, FormulaUndefined):
            scope = trial.loss.scope | {"theta": trial.arithmetic.number(theta)}
            values[k] = claim.number(scope) if claim.applies(scope) else np.nan
    name, top = QUANTITIES[result.key].symbol, 1.5 * max(np.nanmax(values), np.median(samples[:, 1])) or 1

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes(r"\theta")
        if has_dots:
            axes.plot(*samples.T, "o", color=canvas.colour(2), ms=2, label="predictions", gid="samples")
        canvas.curve(axes, thetas, values, 0, name)
        axes.set(ylabel="regret for the loss", xlim=(0, thetas[-1] + thetas[0]), ylim=(-0.03 * top, top))
        canvas.legend(axes)

    what = "The calibration function" if result.key == BOUNDS[0] else "A regret bound, which may not be tight"
    regret = "0-1 regret" if d.target == ZERO_ONE else "regret for the target"
    caption = text(
        rf"{what}. A dot is a distribution and a decision: its {regret} $\theta$, and the least regret for the loss "
        "that was found among the predictions that lead to it."
    )
    return Drawing(caption if has_dots else text(f"{what}."), paint, setting)
