"""Risks that split into binary problems, one for each class or for each pair of classes."""

from __future__ import annotations

import sympy as sp

from symloss.algebra import terms as tm
from symloss.algebra.raising import to_tree
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.polyhedra.reading import unlisted
from symloss.kernel.losses.rules.splitting import count_of, rivalry
from symloss.record.prose import Block
from symloss.tell.core.signs import side_conditions
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import say, text
from symloss.tell.page.relations import Written, inline, restated, stacked
from symloss.tell.page.telling import Telling, narrator, once


@narrator("risk_class_by_class", idea="Each score is chosen on its own, as for a binary loss.")
def _by_classes(page: Telling, step: Checked) -> list[Block]:
    *conditions, binary = step.premises
    d, count = binary.goal.loss.definition, count_of(step.goal.loss)
    renamed = text(", where $#1$ stands for $n$", count) if any(x.name == count.name for x in d.parameters) else ""
    words = (
        r"The risk is a sum over the classes $j$ of $p_j\, \ell_1(v_j) + (1 - p_j)\, \ell_2(v_j)$, and each score can "
        "be chosen on its own. So consider this binary loss on one score $v$#1:"
    )
    return [
        say(words, renamed),
        stacked(restated(Written(rf"\ell_{y}(v)"), ("==", Written("#1", (x,)))) for y, x in enumerate(d.formula, 1)),
        *page.branch().tell(binary),
        say(
            r"Its Bayes risk is thus $#1$, where $\eta = p_1 = 1 - p_2$ is the probability of the first of its two "
            "classes. It remains to add this up over the probabilities of all the classes.",
            step.certificate["binary_risk"],
        ),
        *side_conditions(page, conditions),
    ]


@narrator("risk_pair_by_pair", idea="The risk is a sum over the pairs of classes, and one order is best for them all.")
def _by_pairs(page: Telling, step: Checked) -> list[Block]:
    loss, found, g = step.goal.loss, rivalry(step.goal.loss), page.letter()
    x, total = loss.definition.letter(), found.ahead + found.behind
    rarer, likelier = (tm.Entry(tm.P, tm.Index(name)) for name in "ji")
    base = text("$#1$ plus ", found.base) if found.base != 0 else ""
    reach = "come as close to this bound as we like" if loss.definition.is_score_loss else "attain this bound"
    order = "Scores that lie far apart" if loss.definition.is_score_loss else "Reports with distinct entries"
    ctx, curve = unlisted(loss).ctx, Named(f"{g}(t)", found.curve)
    both = Named(f"{g}(t) + {g}(-t)", found.curve + tm.substitute(found.curve, {tm.T: -tm.T}))
    floors = (inline(ctx, a, ">=", b, by=step.premises) for a, b in ((curve, found.ahead), (both, total)))
    bound: list[Block] = [
        say(rf"Class $y$ pays #1the sum of ${g}({x}_y - {x}_j)$ over $j \ne y$, where", base),
        restated(Written(f"{g}(t)"), ("==", Written("#1", (to_tree(found.curve),)))),
        say(
            r"We have #1 and #2. So two classes with $p_i \ge p_j$ add at least $#3$ to the risk. "
            f"{order}, in the order of $p$, {reach} for all pairs at once.",
            *floors, found.ahead * likelier + found.behind * rarer,
        ),
    ]  # fmt: skip
    recall = f"We use ${g}$, and the bound for each pair of classes, from the proof of [=there]."
    blocks = once((step.rule, g, found.base, found.curve, ctx), lambda: bound, recall)
    if step.goal.key == "proper":
        tie = inline(ctx, Named(f"{g}(0)", tm.substitute(found.curve, {tm.T: 0})), "==", total / 2, by=step.premises)
        blocks.append(say("The report $p$ itself attains the bound, ties included, as #1.", tie))
    elif step.goal.key != "bayes_risk":
        words = (
            r"Also #1 for $t \le 0$. So if $j$ is ranked first although $p_j < p_i$, this pair costs at least $#2$ "
            "more than its bound."
        )
        trailing = inline(step.premises[-1].goal.ctx, curve, ">=", total / 2, by=step.premises)
        blocks.append(say(words, trailing, sp.factor((found.behind - found.ahead) / 2 * (likelier - rarer))))
    return blocks
