"""Why a user's claim is true or false. The text continues the sentence that states the claim and its status."""

from __future__ import annotations

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.members import member
from symloss.kernel.losses.rules import claims as rules
from symloss.kernel.losses.rules.disagreements import at_scores, derivative_at, link_at, risk_at
from symloss.kernel.losses.rules.rulings import FALSE, TRUE, against_rival
from symloss.kernel.losses.space import Space
from symloss.record.findings import Named as Values
from symloss.record.findings import Ruling
from symloss.record.prose import Block, Text
from symloss.record.questions import QUANTITIES
from symloss.syntax import tree as t
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import condition, joined, say, text
from symloss.tell.page.relations import chosen, decimals, form_of, values
from symloss.tell.page.relations import point as vector
from symloss.tell.page.telling import Telling, source
from symloss.tell.page.verdicts import free_letters
from symloss.tidy.printing import neat


def told(page: Telling, ruling: Ruling, step: Checked) -> list[Block]:
    blocks = _BY_RULE[step.rule](page, ruling, step)
    if any(x.rule == "z3" for x in step):
        blocks.append(say("This rests on z3."))
    return blocks


def _at(point: Values, parameters: Values) -> Text:
    count, rest = ([item for item in point if (item[0] == "n") is is_count] for is_count in (True, False))
    return joined([*chosen(count), *chosen(parameters, t.Param), *chosen(rest)])


def _is_result(page: Telling, ruling: Ruling, step: Checked) -> list[Block]:
    return page.tell(step.premises[0]) or [say("The kernel checked it against the definition of the loss.")]


def _of_other_kind(page: Telling, ruling: Ruling, step: Checked) -> list[Block]:
    return [say("Only one of the claimed value and that of #1 is finite.", source(step.premises[0]))]


def _agrees(page: Telling, ruling: Ruling, step: Checked) -> list[Block]:
    agreement, d = step.premises[-1], step.goal.loss.definition
    goal, derived = agreement.goal, source(step.premises[0])
    scope = text(" for every allowed #1", free_letters(d)) if d.is_family else ()
    if not derived and agreement.rule == "harmless_shift":
        shifted = say("A shift of all scores leaves the loss unchanged, so subtract their mean.")
        return [shifted, *page.tell(step.premises[0])]
    if goal.where is not None:
        scope += text(", wherever #1", condition(goal.where))
    if agreement.rule == "harmless_shift":
        words = "It differs from #1 by $#2$ in every score#3, and such a shift leaves the loss unchanged."
        return [say(words, derived, agreement.certificate["shift"], scope)]
    has_pieces = any(t.is_piecewise(x) for formula in (goal.claimed, goal.proved) for x in t.entries(formula))
    ties = ", away from ties" if has_pieces and QUANTITIES[goal.key].variables else ""
    return [say("It has a value and agrees with #1#2#3.", derived, scope, ties)]


def _differs(page: Telling, ruling: Ruling, step: Checked) -> list[Block]:
    difference = step.premises[-1]
    goal, point = difference.goal, _at(ruling.point, ruling.point_parameters)
    ctx, lead = goal.setting.ctx, text("At #1,", point) if point else ("Here",)
    claimed, true = (rules.value_at(goal, x, goal.classes) for x in (goal.claimed, goal.proved))
    right = Named(r"\text{true value}", true)
    if claimed.has(tm.UNDEFINED):
        blocks: list[Block] = [say("#1 it has no real value, whereas", lead), values(ctx, [right], ".")]
    else:
        blocks = [say("#1", lead), *_two_values(ctx, Named(r"\text{claimed value}", claimed), right)]
    if difference.rule == "worse_prediction":
        blocks += _risks(goal, r"\text{least risk}")
    elif difference.rule == "not_a_prediction":
        kind = "an allowed prediction" if goal.key == "link" else "a probability vector"
        blocks.append(say(f"The claimed value there is not {kind}."))
    elif difference.rule == "risk_not_stationary":
        blocks.append(say("For the claimed probabilities the conditional risk is not stationary at $v$."))
    return blocks


def _risks(goal: rules.Differs, better: str) -> list[Block]:
    claimed, rival = rules.risks(goal)
    name = r"\text{risk of its prediction}" if goal.key == "link" else r"\text{claimed value}"
    return [say("There"), *_two_values((goal.setting or goal.loss).ctx, Named(name, claimed), Named(better, rival))]


def _two_values(ctx: Context, first: Named, second: Named) -> list[Block]:
    """With their difference, if it is too small for their decimals to show."""
    blocks: list[Block] = [values(ctx, [first, second], ".")]
    rounded = decimals([first.term, second.term])
    if rounded[0] is not None and rounded[0] == rounded[1]:
        gap = Named(r"\text{difference}", first.term - second.term)
        blocks += [say("These are not equal:"), values(ctx, [gap], ".")]
    return blocks


def _differs_throughout(page: Telling, ruling: Ruling, step: Checked) -> list[Block]:
    gap, setting = step.premises[-1].goal, _at(ruling.point, ruling.point_parameters)
    difference = form_of(gap.expr, neat(gap.expr, gap.ctx), gap.ctx)
    words = "#1 its difference from #2 is #3, which is never zero."
    return [say(words, text("For #1,", setting) if setting else "Here", source(step.premises[0]), difference)]


def _misses_optimum(page: Telling, ruling: Ruling, step: Checked) -> list[Block]:
    at = step.certificate
    p, goal = at["p"], at_scores(step.goal, at["n"], at["parameters"], at["v"])
    ctx = (goal.setting or goal.loss).ctx
    scores = _at(tuple(item for item in ruling.point if item[0] != "y"), ruling.point_parameters)
    claimed = vector("p", rules.prediction(goal, goal.claimed), ctx)
    return [
        say("Take #1. These scores are optimal for #2.", scores, vector("p", p, ctx)),
        *page.tell(step.premises[-1]),
        say("The claim gives #1 instead, for which the conditional risk is not stationary at $v$.", claimed),
    ]


def _other_derivative(page: Telling, ruling: Ruling, step: Checked) -> list[Block]:
    at = step.certificate
    space = Space(member(step.goal.loss, at["n"], at["parameters"]))
    claimed, true = (derivative_at(space, x, at["v"], at["y"], at["scores"]) for x in (ruling.claimed, at["proved"]))
    named = Named(r"\text{claimed value}", claimed), Named(r"\text{true value}", true)
    return [say("At #1,", _at(ruling.point, ruling.point_parameters)), *_two_values(space.loss.ctx, *named)]


def _beaten_by_scores(page: Telling, ruling: Ruling, step: Checked) -> list[Block]:
    at, (*place, rival) = step.certificate, ruling.point
    space = Space(member(step.goal.loss, at["n"], at["parameters"]))
    claimed, better = (risk_at(space, at["p"], v) for v in (link_at(space, ruling.claimed, at["p"]), at["rival"]))
    lead = say(
        "At #1, the prediction #2 does better. There", _at(tuple(place), ruling.point_parameters), *chosen([rival])
    )
    named = Named(r"\text{risk of its prediction}", claimed), Named("L(p, v)", better)
    return [lead, *_two_values(space.loss.ctx, *named)]


def _beaten(page: Telling, ruling: Ruling, step: Checked) -> list[Block]:
    *point, rival = ruling.point
    lead = say("At #1, the prediction #2 does better.", _at(tuple(point), ruling.point_parameters), *chosen([rival]))
    return [lead, *_risks(against_rival(step.goal, **step.certificate), f"L(p, {rival[0]})")]


def _by_verdict(page: Telling, ruling: Ruling, step: Checked) -> list[Block]:
    proved = step.certificate.get("proved", TRUE)
    verdict = next(x for x in step.premises if source(x))
    if ruling.claimed in (TRUE, FALSE, proved):
        return [say("See #1.", source(verdict))]
    same = ("always holds",) if proved == TRUE else text("is equivalent to #1", condition(proved))
    return [say("Under the assumptions the condition #1; see #2.", same, source(verdict))]


def _at_setting(page: Telling, ruling: Ruling, step: Checked) -> list[Block]:
    shown, point = step.premises[-1], _at(ruling.point, ruling.point_parameters)
    blocks: list[Block] = []
    if ruling.claimed == FALSE and step.goal.loss.definition.is_family:
        blocks.append(say("Such a claim says that the property fails for at least one allowed setting."))
    if ruling.values:
        outcome = "true, yet the property fails" if ruling.values[0] == "true" else "false, yet the property holds"
        blocks.append(say("#1 condition is #2.", text("At #1 the", point) if point else "The", outcome))
    elif point:
        blocks.append(say("The property fails at #1.", point))
    return [*blocks, say("See #1.", source(shown))] if source(shown) else [*blocks, *page.tell(shown)]


_BY_RULE = {
    "claim_is_result": _is_result,
    "claim_agrees": _agrees,
    "claim_of_other_kind": _of_other_kind,
    "claim_differs": _differs,
    "claim_beaten": _beaten,
    "claim_beaten_by_scores": _beaten_by_scores,
    "claim_differs_throughout": _differs_throughout,
    "claim_misses_optimum": _misses_optimum,
    "claim_other_derivative": _other_derivative,
    "claim_by_verdict": _by_verdict,
    "claim_at_setting": _at_setting,
}
