"""Losses that jump, for any number of classes, and risks that are unbounded below."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra.terms import ONE
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.rules.leaders import Levels, levels, top_levels
from symloss.record.prose import Block, Items, Text
from symloss.syntax import tree as t
from symloss.tell.core.subjects import Subject
from symloss.tell.page.phrases import say, text
from symloss.tell.page.relations import Written, restated, stacked
from symloss.tell.page.telling import Telling, narrator
from symloss.tell.probability.properness import honest_risk, risk_head, side_conditions, stationarity_shown


def _pays(x: Expr) -> Text:
    return text("$#1$", x)


def _rebate(found: Levels, most: str = "") -> Block:
    """Of a loss under which only the leading classes gain."""
    pays, rebate = _pays(found.miss), _pays(found.miss - found.hit)
    if found.picks_one:
        return say("Every class pays #1, except that one of those with the largest entry pays #2 less.", pays, rebate)
    words = f"Every class pays #1, except that those with the largest entry each get {most}an equal part "
    words += "of a rebate of #2."
    return say(words, pays, rebate)


@narrator(
    "leaders_share", idea="Only the classes that a report ranks first pay less, so it should rank the best first."
)
def _share(page: Telling, step: Checked) -> list[Block]:
    return [
        _rebate(levels(step.goal.loss, ONE, "==")),
        say(
            "So the expected part of the rebate for a report $q$ is a mean of $p_j$ over classes $j$ that $q$ "
            r"ranks first. That mean is at most $\max_j p_j$, and it is just that for the report $p$."
        ),
    ]


@narrator("only_leaders_gain", idea="Only the classes that are ranked first pay less than the others.")
def _leaders(page: Telling, step: Checked) -> list[Block]:
    loss, lead = step.goal.loss, step.certificate["lead"]
    found = levels(loss, lead, ">=")
    if loss.definition.is_score_loss:
        best = text("a most probable class has the score #1 and the others $0$", _pays(lead))
    else:
        best = text("the report is certain of a most probable class")
    if found.picks_one:
        share = "$p_j$ for the class $j$ that is picked"
    else:
        share = "at most the mean of $p_j$ over the classes that are ranked first"
    words = rf"So the expected part of the rebate is {share}. It is $\max_j p_j$ if #1, which is thus optimal."
    blocks = [_rebate(found, "at most "), say(words, best)]
    if isinstance(step.goal, Holds):
        blocks.append(
            say(
                r"If a less probable class $y$ is among the leaders, that mean is lower "
                r"by at least $(\max_j p_j - p_y)/n$."
            )
        )
    return blocks


@narrator(
    "tight_on_top",
    "top_classes_tie",
    idea="The loss is above a multiple of the top-$k$ error, and equal to it at the best scores.",
)
def _tight(page: Telling, step: Checked) -> list[Block]:
    k, lead = step.certificate["k"], step.certificate["lead"]
    found = top_levels(step.goal.loss, k, lead)
    top = "the class that is ranked first" if k == 1 else f"the ${k}$ classes that are ranked first"
    best = "a most probable class" if k == 1 else f"each of ${k}$ most probable classes"
    blocks: list[Block] = [say(
        f"No class pays less than #1. However ties are broken, all but {top} pay at least #2. Both bounds are attained "
        f"by giving the score #3 to {best} and $0$ to the others, so these scores are optimal.",
        _pays(found.hit), _pays(found.miss), _pays(lead),
    )]  # fmt: skip
    if step.rule == "top_classes_tie":
        words = "If class $1$ is twice as probable as each other class, they tie it with class $2$ for the first place."
        blocks.append(say(words))
    elif isinstance(step.goal, Holds):
        factor = found.miss - found.hit
        words = "Any other scores lose at least #1the regret of the classes that they rank first."
        blocks.append(say(words, text("#1 times ", _pays(factor)) if factor != 1 else ""))
    return blocks


@narrator("in_every_place")
def _counted(page: Telling, step: Checked) -> list[Block]:
    return [say("This holds whether a given class has the largest entry alone, shares it, or is behind.")]


def _definition(name: str, formula: t.Node) -> Block:
    return restated(Written(name), ("==", Written("#1", (formula,))))


@narrator("sum_of_proper", idea="The loss is a sum of proper losses.")
def _sum(page: Telling, step: Checked) -> list[Block]:
    """Each part is a loss of its own, with its own notation."""
    name = r"-\ell_y(p)" if step.goal.loss.definition.orientation == "reward" else r"\ell_y(p)"
    items = tuple(
        (say("Let"), _definition(name, part.goal.loss.definition.formula), *page.branch().tell(part))
        for part in step.premises
    )
    last = "A sum of proper losses is proper"
    last += ", and strictly so if one of them is." if step.goal.key == "strictly_proper" else "."
    return [say("The loss is the sum of two losses, which we take in turn."), Items(items), say(last)]


@narrator("each_against_the_rest", idea="The loss is a sum of binary losses, one for each class against the rest.")
def _against_the_rest(page: Telling, step: Checked) -> list[Block]:
    (binary,) = step.premises
    curves = enumerate(binary.goal.loss.definition.formula, 1)
    return [
        say(
            "The risk is the sum over the classes $j$ of the risk of one binary loss, at the truth $(p_j, 1 - p_j)$ "
            "and the report $(q_j, 1 - q_j)$. So it is enough to treat that loss,"
        ),
        stacked(restated(Written(rf"\ell_{y}(p)"), ("==", Written("#1", (x,)))) for y, x in curves),
        *page.branch().tell(binary),
    ]


@narrator("tangents_of_unbounded_risk", idea="The risk of each report is a tangent of a concave function.")
def _unbounded(page: Telling, step: Checked) -> list[Block]:
    loss, (*conditions, concave) = step.goal.loss, step.premises
    head = risk_head(page, loss)
    blocks = [*stationarity_shown(page, loss), honest_risk(page, loss, concave)] if loss.kind == "loss" else []
    blocks += [*page.tell(concave, Subject(head, near=loss.kind == "loss")), *side_conditions(page, conditions)]
    blocks.append(say(
        f"For $q$ inside the simplex, $p \\mapsto L(p, q)$ is the tangent of ${head}$ at $q$, and so lies above it. On "
        "the boundary we take $L(p, q)$ to be its limit as $q$ comes from the centre, also where its terms are "
        "infinite with both signs. The inequality survives this limit."
    ))  # fmt: skip
    if step.goal.key == "strictly_proper":
        blocks.append(say("It is strict, as $L(p, q)$ rises strictly while $q$ moves away from $p$ along the line."))
    return blocks
