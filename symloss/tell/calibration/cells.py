"""Why a report in a wrong cell costs more: for proper losses, for two classes, and for pairwise constructions."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.terms import ETA, Entry, P
from symloss.kernel.core.goals import Sign
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.costs import CLASSES, COST, Point, cost_of
from symloss.kernel.losses.rules.calibration.cells import changes_beside, slope_of
from symloss.record.findings import Verdict
from symloss.record.prose import Block, Items, Text
from symloss.syntax import tree as t
from symloss.tell.calibration.decoders import by_strict_concavity, midpoint_gap
from symloss.tell.calibration.steps import on_both_sides, recalled, slope_signs, split_risk
from symloss.tell.core.signs import established, side_conditions
from symloss.tell.core.subjects import Subject
from symloss.tell.page import verdicts
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import condition, joined, say, text
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling, narrator, statement
from symloss.tell.probability.properness import name_inputs, risk_head
from symloss.tidy.printing import is_short, neat, tree


@statement(COST)
def _with_cells(page: Telling, verdict: Verdict, step: Checked) -> list[Block]:
    cost = cost_of(step.goal)
    cells = "A cost $c$ has a cell $T_i(c)$ for each class: the $p$ for which $p_i/c_i$ is the largest ratio"
    example = text(", so that here $T_1(c)$ is given by #1", _first_cell(cost)) if len(cost) <= 4 else ()
    return [say(f"{cells} [@vernet2011, Lemma 1]#1.", example), *verdicts.stated(page, verdict, step)]


def _first_cell(c: Point) -> Text:
    if len(c) == 2:
        return condition(t.Compare((">=",), (tree(Entry(P, 1)), tree(c[0]))))
    ratios = enumerate((x / c[0] for x in c[1:]), 2)
    return joined(
        [condition(t.Compare((">=",), (tree(r.p * Entry(P, 1)), tree(r.q * Entry(P, j))))) for j, r in ratios]
    )


@narrator("classes_of_cost")
def _unsaid(page: Telling, step: Checked) -> list[Block]:
    return page.tell(step.premises[-1])


def _away_from_truth(page: Telling, step: Checked) -> Block:
    wrong = "that rank a less probable class first" if step.goal.key == CLASSES else "in the cells that miss $p$"
    head = risk_head(page, step.goal.loss)
    return say(
        rf"Let $r = (p + q)/2$. The risk $L(\cdot, q)$ is affine, lies above ${head}$ and meets it at $q$, so "
        rf"$L(p, q) - {head}(p) \ge {midpoint_gap(head)}$. The right side is positive for $q \ne p$, and grows as $q$ "
        f"moves along a ray from $p$. So it has a positive lower bound on the reports {wrong}, which form a closed "
        "set without $p$."
    )


@narrator("calibrated_if_strict", idea="It follows from strict properness.")
def _strict(page: Telling, step: Checked) -> list[Block]:
    concave = text(f"its Bayes risk ${risk_head(page, step.goal.loss)}$ is strictly concave")
    conclusion = _away_from_truth(page, step) if step.goal.key in (CLASSES, COST) else by_strict_concavity()
    return [*recalled(page, step.premises[0], concave), conclusion]


@narrator("strict_inside", idea="The loss is proper, and its Bayes risk is strictly concave inside the simplex.")
def _strict_inside(page: Telling, step: Checked) -> list[Block]:
    proper, *conditions, concave = step.premises
    head = risk_head(page, step.goal.loss)
    return [
        *recalled(page, proper, text(f"its Bayes risk ${head}$ is the risk of the honest report")),
        *page.tell(concave, Subject(head, known=False)),
        *side_conditions(page, conditions),
        _away_from_truth(page, step),
    ]


def _difference(page: Telling, step: Checked) -> Function:
    """l_1 - l_2 as a function of eta."""
    return Function(page.letter("DEF"), ETA, slope_of(step.goal.loss))


def _defined(step: Checked, difference: Function) -> Text:
    ctx = step.goal.loss.ctx.between(ETA, 0, 1)
    formula = neat(difference.term, ctx)
    subject = inline(ctx, difference.named, "==", formula) if is_short(formula, 60) else difference.named.text
    return text("the loss on class $1$ less that on class $2$, #1", subject)


@narrator("changes_at_threshold", idea="A proper binary loss is calibrated where its weight has mass on both sides.")
def _threshold(page: Telling, step: Checked) -> list[Block]:
    loss, c = step.goal.loss, cost_of(step.goal)[0]
    blocks = recalled(page, step.premises[0])
    if loss.kind == "weight":
        change, integrand = r"w(#1 SIDE \varepsilon)", r"(\eta - t)\, w(t)"
    else:
        difference = _difference(page, step)
        name = difference.head
        change, integrand = rf"{name}(#1 SIDE \varepsilon) - {name}(#1)", rf"\left({name}(#1) - {name}(t)\right)"
        blocks.append(say("So #1, never rises#2.", _defined(step, difference), _off_kinks(step)))
    changes = [Named(change.replace("SIDE", side), x, (tree(c),)) for side, x in zip("-+", changes_beside(loss, c))]
    regret = (
        rf"If class $1$ has the probability $\eta$, the report $#1$ has the regret $\int_{{#1}}^\eta {integrand}\, dt$"
    )
    if step.goal.truth == 0:
        wrong = "ties the two classes" if step.goal.key == CLASSES else "lies in both cells"
        close = rf"But #1. So for some $\eta$ on that side the report $#2$ is optimal, though it {wrong}."
        return [*blocks, say(f"{regret}.", c), say(close, on_both_sides(changes, loss.ctx), c)]
    return [
        *blocks,
        say(f"{regret}, and a report on its other side has no less [@vernet2011, Proposition 9].", c),
        say(r"Since #1, that regret is positive unless $\eta$ is $#2$.", on_both_sides(changes, loss.ctx), c),
    ]


def _off_kinks(step: Checked) -> str:
    return "; at a jump it is the mean of its two limits" if step.goal.loss.kind == "bayes_risk" else ""


@narrator("optimal_threshold", idea="On the wrong side of the threshold no report beats the threshold itself.")
def _optimal_threshold(page: Telling, step: Checked) -> list[Block]:
    *conditions, at_threshold, falls, rises, never_rises = step.premises
    loss, c, difference = step.goal.loss, cost_of(step.goal)[0], _difference(page, step)
    name, risk = difference.head, Function(page.letter("RS"), ETA, rises.goal.expr, 1)
    letter = "c_1" if step.goal.key == COST else "c"
    threshold = inline(loss.ctx, Named(letter, c), "==", c)
    return [
        say("Let #1, and consider #2.", threshold, _defined(step, difference)),
        *established(page, "Then ", never_rises, difference.derivative(), -1),
        *established(page, "In particular ", at_threshold, difference.derivative().at(c), -1),
        say(rf"Let ${risk.head}(\eta)$ be the risk of the report $\eta$ if class $1$ has the probability ${letter}$."),
        *slope_signs(page, risk, loss.ctx.between(ETA, 0, 1), c, [(falls, -1), (rises, 1)]),
        *side_conditions(page, conditions),
        say(
            rf"Under $p$ the risk is ${risk.head}(\eta) + (p_1 - {letter})\, {name}(\eta)$. If $p_1 > {letter}$, both "
            rf"terms fall on $\eta \le {letter}$, and their sum still falls at ${letter}$, so a report just above "
            rf"${letter}$ beats all those. The case $p_1 < {letter}$ is symmetric."
        ),
    ]


@narrator("calibrated_pairs", idea="The regret is at least that of one pair of classes.")
def _pairs(page: Telling, step: Checked) -> list[Block]:
    name_inputs(page, step.goal.loss)
    page.is_new("on the line")
    inputs = []
    for proper, calibrated in zip(step.premises[::2], step.premises[1::2]):
        # Most proofs of calibration go through properness.
        is_included = any(x.goal == proper.goal for x in calibrated)
        inputs.append(tuple(page.tell_all([calibrated] if is_included else [proper, calibrated])))
    lead = say(
        "The regret is the sum over the pairs $i < j$ of their binary regrets, weighted by $p_i + p_j$ [@vernet2011, "
        "Lemma 21]. A report that ranks a less probable class first misorders that class and a most probable one. So "
        "it is enough that each binary loss is proper and calibrated."
    )
    return [lead, *inputs[0]] if len(inputs) == 1 else [lead, Items(tuple(inputs))]


@narrator("zero_one_part", idea="The regret is at least a multiple of that of the 0-1 loss.")
def _zero_one(page: Telling, step: Checked) -> list[Block]:
    loss = step.goal.loss
    blocks, bound = split_risk(page, step, text("We have"), loss.risk, loss.inside)
    close = (
        r"If $q$ ranks $k$ first, the mean of the active gradients of $\max_i q_i$ gives class $k$ a share of at least "
        "$#1$. So the regret of $q$ is at least #2."
    )
    if P in tm.symbols(step.certificate["rest"]):
        blocks.append(say("So the regret is at least that of the last term alone."))
    return [*blocks, say(close, 1 / loss.n, bound.text)]


@narrator("wrong_class_costs", idea="A wrong class costs a fixed amount more than a sure report of the right one.")
def _excess(page: Telling, step: Checked) -> list[Block]:
    def bound(j: Expr, k: Expr) -> Expr:
        return step.certificate["rate"] * (j - k) ** step.certificate["power"]

    # The premises are one inequality, for each j and k. The last has j = n and k = n - 1.
    last: Sign = step.premises[-1].goal
    entries = [Entry(P, k) for k in step.goal.loss.classes[:-1]]
    least = bound(1 - sum(entries), entries[-1])
    right = Named("#1", least, (tree(bound(Entry(P, tm.Index("j")), Entry(P, tm.K))),))
    claim = inline(last.ctx, Named("L(p, q) - L(p, e_j)", last.expr + least), ">=", right, by=step.premises[-1:])
    by_z3 = ", which z3 confirms" if any(x.rule == "z3" for x in step) else ""
    lead = "Let $p$ rank $j$ first and $q$ rank $k$ first, and compare $q$ with the vertex $e_j$."
    return [say(f"{lead} Whichever piece of the loss applies at $q$, we have #1{by_z3}.", claim)]
