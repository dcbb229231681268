"""Which decisions nearly optimal predictions lead to, and what these cost."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import facts_of
from symloss.algebra.normal import is_zero
from symloss.algebra.signs import evident
from symloss.algebra.terms import K, T, V
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.decoding import Condition, J, Way, is_argmax, sufficient
from symloss.kernel.losses.goals import Shows
from symloss.kernel.losses.predictions import space_of
from symloss.kernel.losses.rules.targets import calibration as rules
from symloss.kernel.losses.rules.targets.signs import Follows, at_link, threshold
from symloss.kernel.losses.target import Decision, target_of, witnessed_decision
from symloss.record.prose import Block, Items, Text
from symloss.tell.page.curves import point
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import capitalised, joined, say, supposed, text
from symloss.tell.page.relations import form_of, inline
from symloss.tell.page.telling import Telling, narrator
from symloss.tell.targets.failures import costs_more, decision
from symloss.tell.targets.scores import weighted_risk
from symloss.tell.vector.structure import verdict
from symloss.tidy.printing import is_short, neat
from symloss.tidy.vectors import in_running_totals

_IDEA = "Nearly optimal predictions are decoded by the signs of terms in $p$, which decide the best decision too."


def _first(page: Telling, step: Checked, what: str) -> bool:
    return page.is_new((step.goal.loss, what))


@narrator("heavier_share")
def _heavier(page: Telling, step: Checked) -> list[Block]:
    if not _first(page, step, "heavier"):
        return []
    line = step.goal.loss.ctx.between(T, 0, 1)
    rate = Function("g", T, step.certificate["curve"]).derivative()
    if step.goal.at_the_top:
        why = "and let $s_m$ be its largest entry. If $u_k > u_m$, then"
    else:
        why = "and $u_k > u_m$. As $g'$ is infinite at $0$, $s_k$ is positive. If $s_k \\le s_m$, then"
    return [
        *weighted_risk(page, step),
        say(
            f"Here #1. Let $s$ minimise the risk on the closed simplex, {why} swapping $s_k$ and $s_m$ lowers the "
            "risk, or in a tie, moving mass from $s_m$ to $s_k$ does. By compactness, what holds of all minimisers "
            "holds of nearly optimal predictions.",
            inline(line, rate.named, "==", neat(rate.term, line), "<", 0, by=step.premises),
        ),
    ]


@narrator("heavier_score")
def _heavier_score(page: Telling, step: Checked) -> list[Block]:
    if not _first(page, step, "heavier"):
        return []
    ctx, rises = step.goal.loss.ctx, step.certificate["side"] > 0
    rate = Function("g", T, step.certificate["curve"]).derivative()
    return [
        *weighted_risk(page, step),
        say(
            "Here #1, and $g$ is bounded below but not above. As the scores sum to zero, the risk has compact sublevel "
            f"sets. At a minimiser, $u_k > u_m$ implies $s_k {'<' if rises else '>'} s_m$: otherwise a swap, or in a "
            "tie moving the two apart, would lower the risk.",
            inline(ctx, rate.named, "==", neat(rate.term, ctx), ">" if rises else "<", 0, by=step.premises),
        ),
    ]


@narrator("slope_at_threshold")
def _threshold(page: Telling, step: Checked) -> list[Block]:
    goal, space = step.goal, space_of(step.goal.loss)
    score, level, fall = threshold(goal)
    blocks: list[Block] = []
    if _first(page, step, "threshold"):
        blocks += verdict(page, step.premises[-1])
        if not space.are_reports and space.coordinates != (V,):
            blocks.append(say("The risk is a sum of functions of one score each, which have minima."))
        blocks.append(
            say("Where it falls as a score passes a threshold, the predictions short of that stay above the infimum.")
        )
    test = space.at(goal.test, (T, 1 - T)) if space.are_reports else tm.substitute(goal.test, {score: T})
    rate = -fall / derivative(test, T)
    form = in_running_totals(neat(rate, goal.ctx), J, goal.ctx)
    where = supposed([(score - neat(level, goal.ctx), "==")])
    return [*blocks, say("At #1 its slope in $#2$ is #3.", where, score, form_of(rate, form, goal.ctx))]


@narrator("sign_at_link")
def _at_link(page: Telling, step: Checked) -> list[Block]:
    goal, value = step.goal, at_link(step.goal, step.certificate["link"])
    blocks = page.tell(step.premises[-1]) if _first(page, step, "limit") else []
    form = neat(value, goal.ctx)
    if not is_short(form, 60) or is_zero(form - goal.form, goal.ctx):
        return blocks
    return [*blocks, say("There $#1$ has the value #2.", goal.test, form_of(value, form, goal.ctx))]


@narrator("for_all_parameters")
def _in_general(page: Telling, step: Checked) -> list[Block]:
    return _argued(page, step.premises[-1])


def _argued(page: Telling, step: Checked) -> list[Block]:
    blocks: list[Block] = []
    if page.is_new("nearly optimal"):
        blocks.append(say("Fix an interior $p$, and call $v$ nearly optimal if its risk is close enough to the least."))
    return [*blocks, *page.tell(step)] if page.is_new(step.goal) else blocks


@narrator("order_is_kept")
def _order(page: Telling, step: Checked) -> list[Block]:
    return page.tell(step.premises[-1]) if _first(page, step, "order") else []


def _signs(page: Telling, step: Checked) -> list[Block]:
    """What the premises show of nearly optimal predictions."""
    steps = [x for x in step.premises if isinstance(x.goal, Follows)]
    if not steps:
        return []
    pairs = joined([text("$#1$ has the sign of $#2$", x.goal.test, x.goal.form) for x in steps])
    is_partial = is_argmax(target_of(step.goal)) and any(x.rule == "heavier_share" for x in step)
    top = " and one of the two scores is the largest" if is_partial else ""
    conclusion = say(f"If $v$ is nearly optimal, then #1, provided that this term is not zero{top}.", pairs)
    return [*(block for x in steps for block in _argued(page, x)), conclusion]


def _risk(d: Decision) -> str:
    return "R(" + (", ".join(map(sp.latex, d)) if isinstance(d, tuple) else sp.latex(d)) + ")"


def _requires(way: Way, forms: rules.Forms) -> Text:
    def needed(x: Condition) -> Text:
        words = supposed([(rules.form_of(x, forms), "==" if x.relation == "==" else ">=")])
        return text("#1 for all $j$", words) if J in tm.symbols(x.test) else words

    return joined([needed(x) for x in way.conditions])


@narrator("decisions_are_best", idea=_IDEA)
def _best(page: Telling, step: Checked) -> list[Block]:
    target, forms = target_of(step.goal), step.certificate["forms"]
    lines: dict[Way, list[Text]] = {}
    impossible: dict[Way, Text] = {}
    for (way, rival, ctx), (never, multipliers) in zip(rules.comparisons(target), step.certificate["combinations"]):
        total, gain = rules.combined(way, forms, multipliers), rules.saving(target, way.d, rival, ctx)[0]
        bound, parts = neat(total, ctx), lines.setdefault(way, [])
        if never:
            impossible[way] = inline(ctx, bound, "<", 0, by=step.premises)
            continue
        chain: list[Named | Expr | str] = [Named(f"{_risk(rival)} - {_risk(way.d)}", gain), "==", neat(gain, ctx)]
        if not is_zero(gain - total, ctx):
            chain += [">=", bound]
        parts.append(inline(ctx, *chain, by=step.premises))
    items = []
    for way, parts in lines.items():
        needs = text("#1 needs #2", capitalised(decision(way.d)), _requires(way, forms))
        if way.d != K and any(K in tm.symbols(x.test) for x in way.conditions):
            needs += text(", for some class $k$")
        if way in impossible:
            items.append((say("#1. That is impossible, as a non-negative combination is #2.", needs, impossible[way]),))
        else:
            verb = "is" if len(parts) == 1 else "are"
            items.append((say(f"#1. Then #2 {verb} not negative.", needs, joined(parts)),))
    return [
        *_signs(page, step),
        say("Write $R(d)$ for the expected cost of the decision $d$.", fresh=True),
        Items(tuple(items)),
        say("So the decision is always one of least expected cost."),
    ]


@narrator("top_classes_are_likeliest", idea="Nearly optimal predictions rank the classes as $p$ does.")
def _top(page: Telling, step: Checked) -> list[Block]:
    count = step.goal.loss.definition.target.top
    return [*_signs(page, step), say(f"Hence their {count} largest entries belong to {count} most probable classes.")]


@narrator("count_is_best", idea=_IDEA)
def _count(page: Telling, step: Checked) -> list[Block]:
    scale, form = step.certificate["scale"], step.certificate["form"]
    return [
        *_signs(page, step),
        say(
            "Write $R(d)$ for the expected cost of the decision $d$. Then $R(j) - R(j + 1)$ is $#1$, and as the cost "
            "is convex in $d$, this does not increase with $j$. So test $j$ passes while it pays to go on to $j + 1$, "
            "and fails once that costs more: the count stops at a minimum of $R$.",
            scale * form,
            fresh=True,
        ),
    ]


@narrator("wrong_decision_is_forced", idea="All nearly optimal predictions lead to a decision that is not the best.")
def _forced(page: Telling, step: Checked) -> list[Block]:
    target, ctx, given = target_of(step.goal), step.goal.loss.ctx, step.certificate
    way = sufficient(target)[given["way"]]
    p = witnessed_decision(step.goal, target)[0] if isinstance(step.goal, Shows) else given["p"]
    positive = []
    for condition, (x, where) in zip(way.conditions, rules.margins(way.conditions, given["forms"], p, ctx)):
        left = rules.form_of(condition, given["forms"])
        form = neat(x, where)
        value = text("positive") if form.has(tm.Indicator) else inline(where, form, ">", 0, by=step.premises)
        line = text("$#1$ is #2", left, value)
        scope = supposed(facts_of(condition.guard))
        positive.append(text("#1 for #2", line, scope or text("all $j$")) if J in tm.symbols(condition.test) else line)
    is_inside = isinstance(step.goal, Shows) or all(evident(tm.entry(p, y), ">", ctx) for y in step.goal.loss.classes)
    near = "" if is_inside else " These strict inequalities hold at nearby points inside the simplex too."
    reason = "There #2, so these predictions lead" if positive else "All predictions lead"
    return [
        *_signs(page, step),
        say(
            f"Take #1. {reason} to #3. Yet #4.{near}",
            point("p", p, ctx),
            joined(positive),
            decision(way.d),
            costs_more(step, target, p, way.d, given["better"]),
        ),
    ]
