"""What follows from the optimum in a line or two: the links, the proper loss, the Bayes risk and the psi-transform."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.normal import normal
from symloss.algebra.terms import ETA, THETA, P
from symloss.kernel.core.goals import Concave
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.one_number import CLASSES, Pair
from symloss.kernel.losses.rules.binary.curve import Cell, Curve, risk
from symloss.kernel.losses.rules.binary.optimum import Band, Root, at_score, inside_band
from symloss.kernel.losses.rules.binary.reading import prediction
from symloss.kernel.losses.rules.binary.results import bands, optimal_levels
from symloss.kernel.losses.rules.binary.transform import HALF, least_risk
from symloss.record.findings import Absent
from symloss.record.prose import Block, Text
from symloss.syntax import tree as t
from symloss.tell.binary import wording as w
from symloss.tell.binary.optimum import argument, minima, optimum
from symloss.tell.binary.ratio import ratio
from symloss.tell.core.signs import side_conditions
from symloss.tell.core.subjects import Subject, unscaled
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import capitalised, joined, say, supposed, text
from symloss.tell.page.relations import Line, Side, chain, equations, form_of, inline
from symloss.tell.page.results import missing
from symloss.tell.page.telling import Telling, narrator, source, statement_by
from symloss.tidy.binary import mixed, shown


def _optimum(page: Telling, step: Checked) -> list[Block]:
    blocks = optimum(page, step)
    if step.goal.loss.definition.is_score_loss:
        return blocks
    return [say(r"Write $\eta$ and $q$ for the true and the reported probability of class 1."), *blocks]


def _solved(page: Telling, cell: Cell, score: Expr, ctx: Context) -> Text:
    """The solution of r = eta; by way of the odds, where these are simpler than the ratio."""
    r, solution = ratio(page, cell), w.valued(Named(cell.x.name, score), ctx)
    if not cell.ratio.is_polynomial(cell.x):
        odds = shown(normal(cell.ratio / (1 - cell.ratio), cell.ctx), cell.ctx)
        if t.size(odds) <= t.size(shown(cell.ratio, cell.ctx)) + 3:
            name = Named(f"{r.head}({cell.x})/(1 - {r.head}({cell.x}))", cell.ratio / (1 - cell.ratio))
            return text("#1, so the solution is #2", inline(cell.ctx, name, "==", odds), solution)
    return text("the solution is #1", solution)


def _substituted(step: Checked, lead: Text, losses: Pair, ctx: Context) -> list[Block]:
    """The partial losses at the optimum, or their mean."""
    x = prediction(step.goal.loss)
    if step.goal.key == "partial_loss":
        names = [Named(rf"\ell_{y}({x})", term) for y, term in enumerate(losses, 1)]
        if sum(t.size(shown(term, ctx)) for term in losses) <= 30:
            return [say("#1 #2.", lead, joined([w.valued(name, ctx) for name in names]))]
        return [say("#1", lead), equations(ctx, [(name, shown(name.term, ctx)) for name in names])]
    name, mean, form = Named(r"\BayesRisk(\eta)", risk(ETA, losses)), w.weighted(losses, ctx), mixed(losses, ctx)
    # The simplified form is a step only if it is not the mean over again.
    forms: list[Side] = [Named(rf"\eta\, \ell_1({x}) + (1 - \eta)\, \ell_2({x})", name.term)]
    forms += [mean] if t.size(mean) <= w.LONGEST else []
    forms += [form] if abs(t.size(mean) - t.size(form)) > 2 or t.size(mean) > w.LONGEST else []
    if not any(ETA in tm.symbols(term) for term in losses):
        return [say("#1 #2.", lead, inline(ctx, name, "==", form))]
    return [say("#1", lead), chain(ctx, name, *(Line("==", x) for x in forms))]


def _along_the_ratio(page: Telling, step: Checked, cell: Cell, ctx: Context, where: Text) -> list[Block]:
    """Without a formula for the optimal score, the result is written in eta = r(v)."""
    goal, x = step.goal, cell.x
    trues = {
        "link": [Named(x.name, x)],
        "partial_loss": [Named(rf"\ell_{y}({x})", term) for y, term in enumerate(cell.losses, 1)],
        "bayes_risk": [Named(rf"\eta\, \ell_1({x}) + (1 - \eta)\, \ell_2({x})", risk(cell.ratio, cell.losses))],
    }
    rows = []
    for y, true in zip(CLASSES, trues[goal.key]):
        stated = pieces.resolve(goal.loss.read(goal.formula, y, ctx, {P: (ETA, 1 - ETA)})[0], ctx)
        is_as_stated = goal.key == "bayes_risk" and not t.is_piecewise(goal.formula)
        form = form_of(stated, goal.formula if is_as_stated else shown(stated, ctx), ctx)[0]
        rows.append((true, Named("#1", tm.substitute(stated, {ETA: cell.ratio}), getattr(form, "args", ()))))
    eta = inline(cell.ctx, Named(r"\eta", cell.ratio), "==", ratio(page, cell).named, "==", shown(cell.ratio, cell.ctx))
    lead = capitalised(text("#1with", where)) if where else text("#1 with", w.for_cell(cell, "There,"))
    return [say("#1 #2, we have", lead, eta), equations(cell.ctx, rows)]


def _solved_alike(page: Telling, step: Checked, curve: Curve) -> Text:
    """The solution, if there are several bands and it reads the same on all."""
    runs = list(bands(step.certificate["winners"]))
    scores = {score for _, _, score in runs}
    if len(runs) == 1 or len(scores) > 1 or None in scores:
        return ()
    texts = {_solved(page, curve.cell(k), score, inside_band(curve.loss.ctx, band)) for band, k, score in runs}
    return texts.pop() if len(texts) == 1 else ()


@narrator("at_the_optimum", idea="Find where the conditional risk is least, and substitute.")
def _at_the_optimum(page: Telling, step: Checked) -> list[Block]:
    loss, winners = step.goal.loss, step.certificate["winners"]
    curve, blocks = Curve(loss, step.certificate["knots"]), _optimum(page, step)
    if step.goal.key == "link" and (solved := _solved_alike(page, step, curve)):
        roots = page.tell_all(x for x in step.premises if isinstance(x.goal, Root))
        return [*blocks, say("On each piece #1.", solved), *roots]
    for band, k, score in bands(winners):
        ctx = inside_band(loss.ctx, band)
        where = text("for #1, ", w.on_band(band, loss.ctx)) if winners[1:] else ()
        if k in curve.endpoints:
            if step.goal.key != "link":
                lead = capitalised(text("#1#2 this gives", where, w.at_part(curve, k))) if where else text("This gives")
                blocks += _substituted(step, lead, curve.endpoint(k).finite, ctx)
        elif score is None:
            blocks += _along_the_ratio(page, step, curve.cell(k), ctx, where)
        elif step.goal.key == "link":
            solved = _solved(page, curve.cell(k), score, ctx)
            lead = where or (() if isinstance(solved[0], str) else text("here "))
            blocks.append(say("#1.", capitalised(lead + solved)))
        else:
            lead = capitalised(text("#1substituting #2 gives", where, w.choice(prediction(loss), score, ctx)))
            blocks += _substituted(step, lead, at_score(curve.cell(k), score), ctx)
    if step.goal.key == "link":
        blocks += page.tell_all(x for x in step.premises if isinstance(x.goal, Root))
    return blocks


@narrator("ratio_is_inverse_link", idea="A score is optimal for the probability at which the risk is stationary.")
def _inverse_link(page: Telling, step: Checked) -> list[Block]:
    loss, winners = step.goal.loss, step.certificate["winners"]
    curve, blocks = Curve(loss, step.certificate["knots"]), _optimum(page, step)
    served = [curve.cell(k) for k in dict.fromkeys(k for _, k, _ in winners) if k in curve.cells]
    r, x = ratio(page, served[0]), served[0].x
    if len(served) == 1 and t.size(shown(r.term, served[0].ctx)) <= 20:
        eta = w.valued(r.named, served[0].ctx)
    else:
        eta = text("#1, as stated", r.named.text)
    subject = f"${x}$" if step.goal.where is None else f"such a ${x}$"
    if len(served) == 1 and len(curve.cells) > 1:
        subject = f"{subject} with #2" if step.goal.where else f"a ${x}$ with #2"
    elif not loss.definition.is_score_loss and step.goal.where is None:
        subject = f"the report $v = ({x}, 1 - {x})$"
    blocks.append(say(f"So {subject} is optimal for the probability #1.", eta, w.on_cell(served[0])))
    for cell in map(curve.cell, optimal_levels(curve, winners)):
        words = "If #2, the risk is constant for #1, and by continuity this constant is its least value."
        blocks.append(say(words, w.on_cell(cell), w.choice(ETA, cell.ratio, loss.ctx)))
    if len(served) > 1:
        admitted = "" if step.goal.where is None else " at such a point"
        blocks.append(say(f"Where two pieces meet{admitted}, the formula holds by continuity."))
    return blocks


@narrator("infimum_not_attained", idea="The infimum of the risk is only a limit.")
def _not_attained(page: Telling, step: Checked) -> list[Block]:
    loss, least = step.goal.loss, [x.goal for x in minima(step) if x.goal.unique and x.goal.k in x.goal.curve.endpoints]
    open_bands = [w.on_band(x.band, loss.ctx) for x in least if not x.curve.is_attained(x.k)]
    words = f"So no {w.noun(loss)} is optimal if #1."
    return [*_optimum(page, step), say(words, joined(open_bands, " or "))]


def no_probability_of_its_own(least: Checked) -> Block:
    """What follows if one endpoint is optimal on a whole band."""
    curve, k, noun = least.goal.curve, least.goal.k, w.noun(least.goal.curve.loss)
    band = w.on_band(least.goal.band, curve.loss.ctx)
    if curve.is_attained(k):
        return say(f"So one {noun} is optimal for all #1, and does not tell these probabilities apart.", band)
    if least.goal.unique:
        return say(f"So for #1 no {noun} is optimal.", band)
    words = f"So the Bayes risk is affine for #1, and a {noun} that is optimal for one such $\\eta$ is so for all."
    return say(words, band)


@narrator("piecewise_affine_risk", idea="The Bayes risk is piecewise affine.")
def _not_invertible(page: Telling, step: Checked) -> list[Block]:
    return [*_optimum(page, step), no_probability_of_its_own(minima(step)[-1])]


@statement_by("none_in_a_case")
def _missing_in_a_case(page: Telling, absent: Absent, step: Checked) -> list[Block]:
    return [say("For #1, there is no #2.", supposed(step.certificate["case"]), missing(absent, step))]


@narrator("none_in_a_case")
def _in_a_case(page: Telling, step: Checked) -> list[Block]:
    return page.branch(tuple(step.certificate["case"])).tell(step.premises[0])


def _excess(half: Curve, band: Band, k: int, score: Expr | None) -> Text:
    ctx = half.loss.ctx.between(ETA, *band)
    least = least_risk(half, band, k, score)[0]
    (form,) = form_of(least, shown(least, ctx), ctx)
    return text(r"$#1 - \BayesRisk(\eta)$", *getattr(form, "args", ()))


@narrator("excess_of_wrong_sign", idea="It is the least risk of a score of the wrong sign, less the Bayes risk.")
def _transform(page: Telling, step: Checked) -> list[Block]:
    loss, wrong, chords = step.goal.loss, step.certificate["wrong"], step.certificate.get("chords", ())
    right_sign, wrong_sign = ([x for x in minima(step) if x.goal.curve.negative is side] for side in (False, True))
    words = (
        r"With $\eta = (1 + \theta)/2$, the function $\Psi$ is the convex envelope of the least risk over "
        r"$v \le 0$, less the Bayes risk $\BayesRisk(\eta)$ [@bartlett2006]."
    )
    blocks: list[Block] = [say(words)]
    if right_sign:
        blocks += [*argument(w.afresh(page), right_sign, False), say(r"Now let $v \le 0$.")]
    else:
        blocks.append(say(r"Let $v \le 0$."))
    half, is_one_point = wrong_sign[0].goal.curve, len({k for _, k, _ in wrong}) == 1 and wrong[0][2] is None
    blocks += argument(page, wrong_sign, False)
    runs = list(bands(wrong, HALF))[: 1 if is_one_point else None]
    excesses = [text("#1 for #2", _excess(half, *run), w.on_band(run[0], loss.ctx)) for run in runs]
    cited = next((source(x) for x in step.premises if isinstance(x.goal, Equals)), ())
    difference = joined(excesses) if runs[1:] else _excess(half, *runs[0])
    blocks.append(
        say(
            "The difference is therefore #1#2.",
            difference,
            text(r", with $\BayesRisk$ from #1", cited) if cited else (),
        )
    )
    convex = [x for x in step.premises if isinstance(x.goal, Concave)]
    if not convex:
        return [*blocks, say(r"It is convex, as $\BayesRisk$ is concave, and so it equals $\Psi(\theta)$.")]
    if chords:
        ends = (HALF, *(end for end, _, _ in wrong))
        spans = [w.interval(THETA, 2 * ends[i] - 1, 2 * ends[k + 1] - 1, loss.ctx) for i, k in chords]
        words = r"For #1 it lies above its chord, which no convex minorant exceeds. Let $\Psi$ be that chord there"
        rest = (
            "." if len(chords) == 1 and tuple(chords[0]) == (0, len(wrong) - 1) else ", and the difference elsewhere."
        )
        blocks += [say(words + rest, joined(spans)), *side_conditions(page, step.premises)]
    if unscaled(convex[0]).rule == "affine":
        return [*blocks, say("Being affine, this is the convex envelope.")]
    blocks.append(say(r"It remains to see that $\Psi$ is convex."))
    return [*blocks, *page.tell(convex[0], Subject(r"\Psi", -1))]
