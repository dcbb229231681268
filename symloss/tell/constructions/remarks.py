"""What Lemmas 20 and 21 leave out. The kernel does not check it."""

from __future__ import annotations

from itertools import combinations

from symloss.algebra.normal import is_zero
from symloss.algebra.terms import ONE
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.properness import TWO, at_own_vertex
from symloss.record.prose import Remark
from symloss.tell.page.phrases import say


def _inputs_agree(loss: Loss) -> bool:
    """Whether the inputs that meet at a vertex take one value there."""
    if not loss.ctx.explicit:
        return is_zero(at_own_vertex(loss.pairs[None], ONE) - at_own_vertex(loss.pairs[None], TWO), loss.ctx)
    for y in loss.classes:
        pairs = (pair for pair in combinations(loss.classes, 2) if y in pair)
        first, *others = (at_own_vertex(loss.pair(i, j), ONE if y == i else TWO) for i, j in pairs)
        if not all(is_zero(x - first, loss.ctx) for x in others):
            return False
    return True


def repair(loss: Loss) -> Remark:
    words = (
        r"The edge property in [@vernet2011, Lemma 20] needs inputs that vanish at $0$ and $1$. If those that meet at "
        r"vertex $i$ agree there on a value $a_i$#1, then $L(p, p) - (n - 2) \sum_i a_i\, p_i$ restricts to the "
        "binary risk on every edge. Otherwise no function on the simplex does."
    )
    return Remark((say(words, ", as they do here" if _inputs_agree(loss) else ""),))


def massless_pairs() -> Remark:
    words = (
        r"Where $p_i + p_j = 0$, the ratio $p_i/(p_i + p_j)$ has no value. We take $\frac12$, its limit along the line "
        "from the centre; dropping the pair could destroy properness. So, unlike what [@vernet2011, Lemma 21] states, "
        "a class off an edge does not in general have the loss $0$ there."
    )
    return Remark((say(words),))
