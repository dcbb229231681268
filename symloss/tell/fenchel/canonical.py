"""A proper loss under its canonical link, as a part of its Fenchel-Young loss."""

from __future__ import annotations

from symloss.kernel.core.proofs import Checked
from symloss.record.findings import Verdict
from symloss.record.prose import Block
from symloss.tell.page.phrases import say
from symloss.tell.page.telling import Telling, narrator, statement_by


@statement_by("part_of_conjugate")
def _stated(page: Telling, verdict: Verdict, step: Checked) -> list[Block]:
    words = (
        r"The loss is convex in the scores: on the range of the link, $\ell_y(v) = \Phi(v) - v_y$, where $\Phi(v) = "
        r"\sup_q (q \cdot v + \BayesRisk(q))$ is convex on all of $\mathbb{R}^n$."
    )
    if step.goal.loss.definition.scalar_score:
        return [say(words), say("Here the score $v$ stands for the vector $(v, 0)$.")]
    return [say(words), say("Nothing is claimed of the shape of that range, which need not be convex.")]


@narrator("part_of_conjugate", idea="Under its canonical link a proper loss is a conjugate function less a score.")
def _conjugate(page: Telling, step: Checked) -> list[Block]:
    words = (
        r"Now let $v$ be the score of the report $p$. By the formula for the link, $v_y + \ell_y(p)$ is one number "
        r"$s$ for all $y$. So $q \cdot v + \BayesRisk(q) = s - (L(q, p) - \BayesRisk(q))$, which by properness "
        r"is at most $s$, and equals it at $q = p$. Hence $\Phi(v) = s$, and a supremum of affine functions is convex."
    )
    return [say("We first show that the probability loss is proper."), *page.tell(step.premises[-1]), say(words)]
