"""A restriction to a line: the binary loss, its stationarity, and its weight."""

from __future__ import annotations

from dataclasses import replace

from symloss.algebra.calculus import along
from symloss.algebra.context import Context
from symloss.algebra.lowering import lower
from symloss.algebra.terms import EACH, ETA, D, Entry, P
from symloss.kernel.core.goals import Definite, Sign, require
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import same_formula
from symloss.kernel.losses.loss import C
from symloss.kernel.losses.rules.constructions import lines
from symloss.kernel.losses.rules.constructions.lines import Chord
from symloss.kernel.losses.rules.constructions.pairwise import inputs
from symloss.kernel.losses.rules.representation import premise, view_for, with_vectors
from symloss.record.findings import Absent, Result
from symloss.record.prose import Block, Display, Text
from symloss.syntax import tree as t
from symloss.tell.core.quadratic_forms import Form
from symloss.tell.core.signs import established
from symloss.tell.formulas.weight import kinks_of, point_masses, slopes_at_kinks
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import chosen, equations, point, result_rows, substituting, values
from symloss.tell.page.results import opening
from symloss.tell.page.telling import Telling, narrator, source, statement, statement_by
from symloss.tell.probability.properness import name_inputs
from symloss.tidy.printing import SIGN_WORDS, is_short, neat

_SOURCE = "[@vernet2011, Proposition 8]"
_IMBALANCE = r"\eta\, \tilde\ell_1'(\eta) + (1 - \eta)\, \tilde\ell_2'(\eta)"
_PROPERNESS = {">": "strictly proper", ">=": "proper", "==": "proper", "proper": "proper", "<": "not proper"}


def _head(step: Checked) -> str:
    """A score loss is restricted through the proper loss behind it."""
    return r"\lambda" if step.goal.loss.definition.is_score_loss else r"\ell"


def _restriction(step: Checked) -> str:
    return rf"$\tilde\ell(\eta) = \bigl(q \cdot {_head(step)}(r), p \cdot {_head(step)}(r)\bigr)$"


def _ends(ends: tuple[tuple[str, t.Formula], ...]) -> list[Text]:
    return chosen(zip("pq", (entries for _, entries in ends)))


def _report(indices: tuple[t.Node, ...]) -> t.Node:
    return t.Var("r", indices)


def _in_report(step: Checked, symbols: list[str], formula: t.Formula, end: str = ".") -> Display:
    """The step's formula, with r for the point of the line."""
    rows = []
    for symbol, whole, short in zip(symbols, t.entries(step.goal.formula), t.entries(formula)):
        require(same_formula(with_vectors(short, {"r": lines.on_line}), whole), "r stands for something else")
        rows.append((Named(symbol, lower(whole)), Named("#1", lower(whole), (short,))))
    return equations(Context(), rows, end)


@statement("line_loss")
def _line_loss(page: Telling, result: Result, step: Checked) -> list[Block]:
    ends = joined(_ends(result.given)) if result.given else text(r"$p \ne q$ lie inside the simplex")
    blocks: list[Block] = [say(r"Let #1, and put $r = p + \eta\, (q - p)$ for $0 < \eta < 1$.", ends)]
    if step.goal.loss.definition.is_score_loss:
        blocks.append(say(r"Let $\lambda$ be the proper loss of [=partial_loss]."))
    blocks += opening(result, text(f"the restricted loss {_restriction(step)} {_SOURCE} is"))
    if result.given:
        return [*blocks, result_rows(step, r"\tilde\ell_y(\eta)")]
    symbols = [rf"\tilde\ell_{y}(\eta)" for y in (1, 2)]
    return [*blocks, _in_report(step, symbols, lines.general_losses(step.certificate["risk"], _report))]


@narrator("general_restriction", idea="The restricted losses are conditional risks.")
def _on_any_line(page: Telling, step: Checked) -> list[Block]:
    return [say("These are the conditional risks $L(q, r)$ and $L(p, r)$.")]


@narrator("chord_restriction", idea="Evaluate the loss along the chord.")
def _on_chord(page: Telling, step: Checked) -> list[Block]:
    chord = Chord.of(step.goal.loss, step.goal.given)
    ctx, report = replace(chord.ctx, generic=True), point("r", chord.point, chord.ctx)
    if "bayes_risk" in chord.loss.kind and lines.is_direct(chord.loss):
        f = page.letter("fFG")
        first, second = lines.restricted_losses(chord, step.goal.formula, ctx)
        risk = Named(rf"{f}(\eta) = \BayesRisk(r)", ETA * first + (1 - ETA) * second)
        rule = (
            "As $q - r$ and $p - r$ lie along the chord, the Bregman representation gives "
            rf"$\tilde\ell_1 = {f} + (1 - \eta)\, {f}'$ and $\tilde\ell_2 = {f} - \eta\, {f}'$."
        )
        return [say("At #1 the risk is", report), equations(ctx, [(risk, neat(risk.term, ctx))]), say(rule)]
    blocks: list[Block] = [say("Evaluate the partial losses at #1, and average them under $q$ and $p$.", report)]
    if not chord.is_interior:
        blocks.append(say("A class that has no mass on the chord adds nothing, even where its loss is infinite."))
    return blocks


def _weight_statement(result: Result, step: Checked, rows: Display) -> list[Block]:
    lead = opening(result, text(f"the restricted loss of [=line_loss] satisfies ${_IMBALANCE} = 0$, and its weight is"))
    sign = step.certificate["sign"]
    if sign in ("", "=="):
        return [*lead, rows]
    return [*lead, replace(rows, end=","), say(f"which is {SIGN_WORDS['>=' if sign == 'proper' else sign]}.")]


def _risk_on_chord(step: Checked) -> tuple[Chord, Function]:
    chord = Chord.of(step.goal.loss, step.goal.given)
    return chord, Function(r"\tilde L", C, lines.restricted_risk(chord, step.certificate["losses"]))


@statement_by("chord_weight")
def _chord_weight(page: Telling, result: Result, step: Checked) -> list[Block]:
    blocks, c = _weight_statement(result, step, result_rows(step, r"w(\eta)")), step.certificate
    if c.get("whole") and c["sign"]:
        blocks.append(say(f"So the restricted loss is {_PROPERNESS[c['sign']]} on $(0, 1)$."))
    chord, risk = _risk_on_chord(step)
    if kinks := kinks_of(chord.loss, risk.term, c.get("points", ())):
        blocks.append(say("Besides, the weight has #1.", point_masses(chord.loss, kinks, ETA)))
    elif not c.get("whole") and not c.get("points"):
        blocks.append(say("Nothing is claimed where the restricted loss jumps."))
    return blocks


def _by_properness(step: Checked) -> list[Block]:
    words = rf"By #1 the loss is proper. So is its restriction {_SOURCE}, and hence $w \ge 0$."
    return [say(words, source(step.premises[-1]))]


@narrator("chord_weight", idea="Differentiate along the chord.")
def _differentiated(page: Telling, step: Checked) -> list[Block]:
    (chord, risk), c = _risk_on_chord(step), step.certificate
    ctx = replace(chord.ctx, generic=True)
    curves = enumerate(lines.restricted_losses(chord, c["losses"], ctx), 1)
    slopes = [Function(rf"\tilde\ell_{y}", ETA, x).derivative() for y, x in curves]
    blocks: list[Block] = [
        say("Differentiating gives"),
        equations(ctx, [(x.named, neat(x.term, ctx)) for x in slopes], ","),
        say(r"which are $-(1 - \eta)\, w(\eta)$ and $\eta\, w(\eta)$."),
    ]
    if c["sign"] == "proper":
        blocks += _by_properness(step)
    elif c["sign"]:
        blocks += page.tell(step.premises[-1])
    if c.get("whole") and c["sign"]:
        slope = (
            r"Under the distribution $(s, 1 - s)$, the risk of the report $\eta$ has the slope $(\eta - s)\, w(\eta)$"
        )
        blocks.append(say(f"{slope}, so the sign of $w$ decides properness."))
    if kinks := kinks_of(chord.loss, risk.term, c.get("points", ())):
        words = r"The risk $\tilde L = \eta\, \tilde\ell_1 + (1 - \eta)\, \tilde\ell_2$ is continuous, and #1."
        blocks.append(say(words, slopes_at_kinks(chord.loss, risk, kinks)))
    return blocks


@statement_by("not_stationary_on_chord")
def _no_weight(page: Telling, finding: Absent, step: Checked) -> list[Block]:
    setting = [substituting(name, value) for name, value in step.certificate["values"]]
    words = "For #1, the restricted loss is not stationary at the honest report, so it has no weight."
    return [say(words, joined([*setting, *_ends(finding.given or step.certificate["ends"])]))]


@narrator("not_stationary_on_chord", idea="The slopes of the restricted losses are out of balance.")
def _out_of_balance(page: Telling, step: Checked) -> list[Block]:
    c, sign = step.certificate, step.premises[-1]
    chord = Chord.of(step.goal.loss, step.goal.given or c["ends"])
    ctx = replace(chord.ctx, generic=True)
    imbalance = lines.imbalance(*lines.restricted_losses(chord, c["losses"], ctx))
    slope, middle = Function(page.letter("DBS"), ETA, imbalance), sum(c["span"]) / 2
    words = (
        r"With a weight $w$ we would have $\tilde\ell_1' = -(1 - \eta)\, w$ and $\tilde\ell_2' = \eta\, w$, so that "
        rf"${slope.head}(\eta) = {_IMBALANCE}$ would vanish. But"
    )
    blocks: list[Block] = [say(words)]
    if is_short(form := neat(slope.term, ctx)):
        blocks += [equations(ctx, [(slope.named, form)], ","), say("and")]
    if c["values"]:
        blocks.append(say("for #1,", joined([substituting(*item) for item in c["values"]])))
    return [*blocks, values(sign.goal.ctx, [replace(slope.at(middle), term=sign.goal.expr)], ".")]


@statement("curvature")
def curvature(page: Telling, result: Result, step: Checked) -> list[Block]:
    slope = _head(step) + "'"
    lead = (
        rf"For $p$ inside the simplex and $d$ with $\sum_i d_i = 0$, let ${slope}$ be the derivative of the loss "
        "vector at $p$ in the direction $d$."
    )
    claim = opening(result, text(rf"the honest report is stationary, $p \cdot {slope} = 0$, and"))
    return [say(lead), *claim, result_rows(step, rf"w(p, d) = -d \cdot {slope}")]


@narrator("stationary_curvature", idea="Differentiate the partial losses.")
def _slopes(page: Telling, step: Checked) -> list[Block]:
    formula, alike = step.certificate["partial_losses"], step.certificate.get("alike")
    loss = view_for(step.goal.loss, formula, alike)
    ctx, partials = lines.directions(loss), premise(loss, "partial_loss", alike or formula, None)
    slopes = [Named(f"{_head(step)}_{{{y}}}'", along(x, P, Entry(D, EACH))) for y, x in partials.items()]
    if len(slopes) > 4 or not all(is_short(neat(x.term, ctx)) for x in slopes):
        return [say("Differentiate the partial losses, and sum against $p$ and against $d$.")]
    rows = equations(ctx, [(x, neat(x.term, ctx)) for x in slopes])
    return [say("The partial losses have the derivatives"), rows, say("Now sum against $p$ and against $d$.")]


@statement_by("general_line_weight")
def _general_weight(page: Telling, result: Result, step: Checked) -> list[Block]:
    rows = _in_report(step, [r"w(\eta)"], lines.general_weight(step.certificate["curvature"], _report))
    return _weight_statement(result, step, rows)


@narrator("general_line_weight", idea="Differentiate along the line.")
def _along_line(page: Telling, step: Checked) -> list[Block]:
    sign, last, slope = step.certificate["sign"], step.premises[-1], _head(step) + "'"
    words = (
        rf"Apply #1 at $r$, with $d = q - p$. As $q = r + (1 - \eta)\, d$ and $p = r - \eta\, d$, it gives "
        rf"$\tilde\ell_1' = q \cdot {slope} = -(1 - \eta)\, w(r, d)$ and $\tilde\ell_2' = p \cdot {slope} = "
        r"\eta\, w(r, d)$."
    )
    blocks: list[Block] = [say(words, source(step.premises[0]))]
    if not sign:
        return blocks
    if sign == "proper":
        return [*blocks, *_by_properness(step)]
    if step.certificate["view"] == "pairs":
        return [*blocks, *_by_pairs(page, step)]
    if isinstance(last.goal, Definite):
        blocks.append(say("It remains to see that this form is positive definite at every point inside the simplex."))
        return [*blocks, *page.tell(last, Form(Named("w(p, d)", last.goal.form)))]
    return [*blocks, *established(page, "At every point inside the simplex, ", last, Named("w(p, d)", last.goal.expr))]


def _by_pairs(page: Telling, step: Checked) -> list[Block]:
    loss, sign = step.goal.loss, step.certificate["sign"]
    name_inputs(page, loss)
    share = r"u\bigl(r_i/(r_i + r_j)\bigr)\, (d_i r_j - d_j r_i)^2/(r_i + r_j)^3"
    blocks: list[Block] = [say(f"A pair whose binary loss has the weight $u$ contributes ${share}$.")]
    for binary in inputs(loss):
        first, second = lines.binary_slopes(binary)
        goal = Sign(second - first, sign, binary.ctx.between(ETA, 0, 1))
        pair = page.names[binary.definition]
        weight = Function(f"u_{{{pair}}}" if pair else "u", ETA, goal.expr)
        blocks += established(page, "Here " if len(blocks) == 1 else "Also ", _proof_of(step, goal), weight)
    if sign == ">":
        blocks.append(say("The squares all vanish only if $d$ is a multiple of $r$, and so only if $d = 0$."))
    return blocks


def _proof_of(step: Checked, goal: Sign) -> Checked:
    return next(x for x in step.premises if x.goal == goal)
