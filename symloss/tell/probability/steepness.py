"""Strict properness from an infinite slope of the Bayes risk at the boundary of the simplex."""

from __future__ import annotations

from symloss.algebra.terms import Entry, P
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Holds
from symloss.record.prose import Block
from symloss.tell.core.subjects import named_function
from symloss.tell.page.names import Function, in_terms_of
from symloss.tell.page.phrases import say
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling, narrator
from symloss.tell.probability.properness import risk_head


@narrator("steep_at_the_boundary", idea="The Bayes risk is analytic, and infinitely steep where an entry reaches 0.")
def _steep(page: Telling, step: Checked) -> list[Block]:
    loss, head = step.goal.loss, risk_head(page, step.goal.loss)
    proper = page.tell(next(x for x in step.premises if isinstance(x.goal, Holds)))
    g, curve = named_function(page, step.premises[-1], 1)
    form = in_terms_of(loss.total(lambda k: g(Entry(P, k))) + step.certificate["rest"], g)
    argument = (
        f"Suppose that the concave function #1 is affine on a segment. Inside each face of the simplex ${head}$ is "
        "analytic, so it stays affine as the segment is prolonged, until an entry reaches $0$. But there the slope of "
        f"${g.head}$ is infinite, which no other term can offset. So ${head}$ is strictly concave, and a proper "
        "loss with such a Bayes risk is strictly proper."
    )
    return [*proper, *curve, say(argument, inline(loss.inside, Function(head, P, loss.risk).named, "==", form))]
