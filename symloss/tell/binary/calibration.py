"""Why a loss with one score is classification calibrated, or is not."""

from __future__ import annotations

from symloss.algebra.terms import ETA, ZERO
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.rules.binary.calibration import HALVES, slopes_at_zero
from symloss.kernel.losses.rules.binary.curve import risk
from symloss.kernel.losses.rules.binary.optimum import NotOptimal
from symloss.kernel.losses.rules.binary.verdicts import is_mirrored
from symloss.record.prose import Block, Items
from symloss.tell.binary import wording as w
from symloss.tell.binary.optimum import argued, one_sided, ruled_out, shape, symmetric
from symloss.tell.binary.verdicts import curve_of, on_its_band
from symloss.tell.core.signs import side_conditions
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.telling import Telling, narrator, source


def _falls_from_zero(page: Telling, step: Checked) -> list[Block]:
    """That the risk falls from 0 towards the more probable class."""
    curve, ctx = curve_of(step), step.goal.loss.ctx
    above, below = (slopes_at_zero(curve, side) for side in (1, -1))
    moral = r"a small score with the sign of $2\eta - 1$ has a smaller risk than $0$."
    if above != below:
        cells = {1 if cell.low == 0 else -1: cell for cell in curve.cells.values() if 0 in (cell.low, cell.high)}
        slopes = [one_sided(cells[side], side, pair) for side, pair in ((1, above), (-1, below))]
        words = r"The slope #1 is negative for $\eta > 1/2$, and #2 is positive for $\eta < 1/2$. So "
        return [say(words + moral, *slopes), *side_conditions(page, step.premises)]
    if curve.loss.kind == "margin":
        blocks = w.signed(page, "Moreover ", step, w.loss_at(curve.loss, 1, 1, ZERO, above[0]), "<", ctx)
        return [*blocks, say(r"The risk $L(\eta, v)$ has the slope $(2\eta - 1)\, \phi'(0)$ at $v = 0$, so " + moral)]
    slopes = [w.valued(w.loss_at(curve.loss, y, 1, ZERO, x), ctx) for y, x in enumerate(above, 1)]
    slope = w.valued(Named(r"\partial_v L(\eta, 0)", risk(ETA, above)), ctx.between(ETA, 0, 1))
    return [
        say("As #1, the risk has the slope #2. So " + moral, joined(slopes), slope),
        *side_conditions(page, step.premises),
    ]


@narrator("convex_and_falling_at_zero", idea="The risk is convex, and falls from 0 towards the more probable class.")
def _convex(page: Telling, step: Checked) -> list[Block]:
    convex, blocks = step.premises[-1], list[Block]()
    subject = r"$\phi$ is" if step.goal.loss.kind == "margin" else "both partial losses are"
    blocks += [say(f"By #1, {subject} convex.", source(convex))] if source(convex) else page.tell(convex)
    words = (
        r"By convexity, every score of the other sign has at least the risk $L(\eta, 0)$, which is thus above the "
        "Bayes risk."
    )
    return [*blocks, *_falls_from_zero(page, step), say(words)]


@narrator("decreasing_and_falling_at_zero", idea="A score of the wrong sign is worse than its mirror image.")
def _decreasing(page: Telling, step: Checked) -> list[Block]:
    curve, blocks = curve_of(step), list[Block]()
    loss, name, cells = curve.loss, w.head(curve.loss, 1), list(curve.cells.values())
    if loss.kind != "margin":
        blocks.append(say(r"Here $\ell_2(v) = \ell_1(-v)$."))
    limit = w.valued(w.loss_at(loss, 1, 0, cells[-1].high, cells[-1].at_end(cells[-1].losses[0], 1)), loss.ctx)
    blocks.append(say(f"The function ${name}$ is continuous, nowhere increases, and has the limit #1.", limit))
    blocks += w.signed_by_pieces(page, "Indeed,", step, curve, 1, 1, "<=")
    words = (
        "By continuity, the scores near $0$ stay above the Bayes risk. Any other score of the wrong sign has a larger "
        rf"risk than its mirror image, by $|2\eta - 1|\, ({name}(-|v|) - {name}(|v|))$, which is positive and does not "
        "shrink as $|v|$ grows."
    )
    return [*blocks, *_falls_from_zero(page, step), say(words)]


@narrator("wrong_sign_is_beaten", idea="No score of the wrong sign, and no limit of such scores, is optimal.")
def _calibrated(page: Telling, step: Checked) -> list[Block]:
    curve, items = curve_of(step), []
    halves = {1: HALVES[1]} if is_mirrored(curve) else HALVES
    steps = [x for x in step.premises if not isinstance(x.goal, NotOptimal) or x.goal.band in halves.values()]
    blocks = shape(page, curve, steps)
    for sign, band in halves.items():
        clauses = ruled_out(page, [x for x in steps[1:] if x.goal.band == band], steps)
        wrong = r"$v \le 0$" if sign > 0 else r"$v \ge 0$"
        conclusion = text(f"the scores {wrong} stay a positive distance above the Bayes risk")
        items.append(tuple(argued(w.on_band(band, curve.loss.ctx), clauses, conclusion)))
    if len(items) == 1:
        return [*blocks, *items[0], symmetric(w.on_band(HALVES[-1], curve.loss.ctx))]
    return [*blocks, Items(tuple(items))]


@narrator("right_sign_is_beaten", idea="For some probability a score of the wrong sign, or a tie, is as good as any.")
def _uncalibrated(page: Telling, step: Checked) -> list[Block]:
    wrong, y = (r"$v \le 0$", 1) if step.certificate["favoured"] > 0 else (r"$v \ge 0$", 2)
    return on_its_band(
        page, step, text(f"the scores {wrong} do as well as any, although class {y} is the more probable")
    )
