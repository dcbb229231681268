"""A convex curve in the true class's probability, judged by its slope at the centre."""

from __future__ import annotations

from symloss.algebra.terms import T
from symloss.kernel.core.proofs import Checked
from symloss.record.prose import Block
from symloss.tell.core.signs import side_conditions
from symloss.tell.core.subjects import Subject
from symloss.tell.page.names import Function
from symloss.tell.page.phrases import say
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling, narrator
from symloss.tidy.printing import neat


@narrator("slope_at_centre", idea="The slopes at an optimal report all have the sign of the slope at $1/n$.")
def _at_centre(page: Telling, step: Checked) -> list[Block]:
    *_, sign, convex = step.premises
    loss, g = step.goal.loss, Function(page.letter("gGF"), T, step.certificate["curve"])
    slope, head = g.derivative().at(1 / loss.n), g.head
    value = inline(loss.ctx, slope, "==", neat(slope.term, loss.ctx), sign.goal.relation, 0, by=[sign])
    if step.goal.truth == 1:
        ending = (
            rf"As some entry is at most $1/n$, ${head}'$ is then negative at every entry. If $q_k$ is largest and "
            rf"$p_y > p_k$, it follows that $p_y\, {head}'(q_y) < p_k\, {head}'(q_k)$, which is impossible. By "
            "compactness, the reports that rank $k$ first stay above the least risk."
        )
    else:
        ending = (
            rf"If that slope is zero, the uniform report is optimal. Otherwise ${head}'$ is positive at the largest "
            "entry, and so at all, and a least likely class has the largest."
        )
    return [
        say(rf"Write $\ell_y(q) = {head}(q_y)$ with #1.", inline(convex.goal.ctx, g.named, "==", g.term)),
        *page.tell(convex, Subject(head, sign=-1, near=True)),
        say(
            rf"At an optimal report, $p_j\, {head}'(q_j)$ has one value wherever $q_j > 0$, and is no lower elsewhere."
        ),
        say("We have #1.", value),
        *side_conditions(page, step.premises),
        say(ending),
    ]
