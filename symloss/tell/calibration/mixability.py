"""The mixability constant: the ratio of the two curvatures, its bound, and the place at which the bound is reached."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.limits import SMALL, limit_at_zero, near_zero
from symloss.algebra.normal import is_zero
from symloss.algebra.signs import evident
from symloss.algebra.terms import EACH, ONE, ZERO, D, P
from symloss.kernel.core.goals import Definite
from symloss.kernel.core.proofs import Checked
from symloss.kernel.core.rules.concavity import curvature_form
from symloss.kernel.losses.loss import C
from symloss.kernel.losses.rules.calibration import mixability as rules
from symloss.kernel.losses.rules.calibration.premises import risk_term
from symloss.record.findings import Result
from symloss.record.prose import Block
from symloss.syntax import tree as t
from symloss.tell.calibration.steps import by_bayes_risk, shown, slope_signs
from symloss.tell.core.quadratic_forms import Form
from symloss.tell.core.signs import argument, established, side_conditions
from symloss.tell.core.subjects import Subject
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import joined, over, say, text
from symloss.tell.page.relations import Line, Written, asymptotic, chain, inline, point, restated, result_rows
from symloss.tell.page.telling import Telling, narrator, statement
from symloss.tidy.printing import is_short, neat, tree

_IDEA = "Compare the curvature of the Bayes risk with that of the entropy [@vanerven2012]."
_ENTROPY = r"\sum_i d_i^2/p_i"
_MOST_TIDIED = 110


def _rate(page: Telling) -> str:
    return r"\beta^*" if "beta" in page.letters else r"\beta"


def _ratio(page: Telling) -> str:
    return r"\kappa" if "rho" in page.letters else r"\rho"


@statement("mixability")
def _stated(page: Telling, result: Result, step: Checked) -> list[Block]:
    loss, (formula,) = step.goal.loss, t.entries(result.formula)
    if formula == t.number(0):
        return [say(f"The loss is not mixable at any positive rate: its mixability constant ${_rate(page)}$ is zero.")]
    lead = "The mixability constant, the largest rate at which the loss is mixable, is"
    if t.size(formula) > 12:
        return [say(lead), result_rows(step, _rate(page))]
    rate = Named(_rate(page), loss.read(formula, ONE, loss.ctx)[0])
    return [say(f"{lead} #1.", inline(loss.ctx, rate, "==", formula))]


@narrator("kinked_risk", idea="The Bayes risk has a kink, and so is more curved than any multiple of the entropy.")
def _kink(page: Telling, step: Checked) -> list[Block]:
    loss, p, d = step.goal.loss, step.certificate["p"], step.certificate["d"]
    behind, ahead = rules.slopes_at(loss, risk_term(loss, step.certificate["risk"])[0], p, d)
    if loss.n == 2 and d == (1, -1):
        place = text("at #1", inline(loss.ctx, Named(r"\eta", p[0]), "==", p[0]))
    else:
        place = text("at #1 in the direction #2", point("p", p, loss.ctx), point("d", d, loss.ctx))
    drop = shown(behind, loss.ctx), shown(ahead, loss.ctx)
    return [
        say("The Bayes risk of a mixable loss is no more curved than a multiple of the entropy [@vanerven2012]."),
        say("#1 it has a kink #2, where its slope drops from #3 to #4.", by_bayes_risk(step), place, *drop),
    ]


def _binary_ratio(page: Telling, step: Checked, ratio: Function) -> list[Block]:
    loss, risk, points = step.goal.loss, step.certificate["risk"], step.certificate.get("points", ())
    weight = rules.weight_of(loss, None if risk is None else risk_term(loss, risk)[0])
    curvature = "w(c)" if risk is None else r"|\BayesRisk''(c)|"
    criterion = say(
        f"The supremum of ${ratio.head}(c) = c\\, (1 - c)\\, {curvature}$, the ratio of the curvature of the Bayes "
        f"risk to that of the entropy, is $1/{_rate(page)}$ [@vanerven2012]."
    )
    if points:
        parts = []
        for low, high in zip((ZERO, *points), (*points, ONE)):
            piece = loss.ctx.between(C, low, high)
            formula = neat(pieces.resolve(ratio.term, piece), piece)
            parts.append(inline(piece, ratio.named, "==", formula) + over(piece, C))
        return [criterion, say("#1 #2.", by_bayes_risk(step), joined(parts))]
    line = replace(loss.ctx.between(C, 0, 1), generic=True)
    if not is_short(ratio.term):
        return [criterion]
    formula = inline(line, ratio.named, "==", ratio.term)
    if risk is None or not is_short(weight, 600) or not is_short(second := neat(-weight, line), 40):
        return [criterion, say("#1 #2.", by_bayes_risk(step), formula)]
    derived = inline(line, Named(r"\BayesRisk''(c)", -weight), "==", second)
    return [criterion, say("#1 #2, so #3.", by_bayes_risk(step), derived, formula)]


@narrator("greatest_weight", idea=_IDEA)
def _weight(page: Telling, step: Checked) -> list[Block]:
    ctx, peak, points = step.goal.loss.ctx, step.certificate["peak"], step.certificate.get("points", ())
    ratio = Function(_ratio(page), C, step.certificate["ratio"])
    blocks, top = _binary_ratio(page, step, ratio), ratio.beside(peak, step.certificate["side"], ctx)
    if top.term == sp.oo:
        return [*blocks, say(r"This is unbounded as $c \to #1$.", peak)]
    if C not in tm.symbols(ratio.term):
        return blocks
    is_limit = peak in (0, 1, *points)
    reached = inline(ctx, top if is_limit else ratio.at(peak), "==", neat(top.term, ctx))
    if points:
        joints = r", and $\BayesRisk'$ has no jump where they meet" if step.certificate["risk"] is not None else ""
        close = say(f"No piece exceeds #1{joints}.", reached)
        return [*blocks, close, *side_conditions(page, step.premises)]
    line = ctx.between(C, 0, 1)
    if step.certificate.get("unimodal"):
        turns = [turn for turn, _, _ in rules.flanks(pieces.resolve(ratio.term, line), peak, ctx)]
        blocks += slope_signs(page, ratio.derivative(), line, peak, list(zip(step.premises[-len(turns) :], turns)))
        lead = f"As ${ratio.head}$ is symmetric about $1/2$," if len(turns) == 1 and not is_limit else "So"
        return [*blocks, say(f"{lead} the supremum is #1.", reached)]
    gap = Named(f"#1 - {ratio.head}(c)", top.term - ratio.term, (tree(neat(top.term, ctx)),))
    return [*blocks, *established(page, text("Its supremum is #1, since ", reached), step.premises[-1], gap)]


def _reached(page: Telling, step: Checked, ratio: Expr, top: Expr) -> Block:
    """The ratio in the certificate's direction, and where it comes to its supremum."""
    loss, p, d = step.goal.loss, step.certificate["p"], step.certificate["d"]
    end = tuple(tm.substitute(x, {SMALL: 0}) for x in p)
    along = Named(f"{_ratio(page)}(p, d)", tm.plug(ratio, {D: d}))
    subject = along.text
    if is_short(along.term, _MOST_TIDIED) and is_short(formula := neat(along.term, loss.inside), 30):
        subject = inline(loss.inside, along, "==", formula)
    lead = text("For #1, the ratio #2", point("d", d, loss.ctx), subject)
    if end == p:
        return say("#1 equals #2 at #3.", lead, shown(top, loss.ctx), point("p", p, loss.ctx))
    place = point("r" if "r" not in page.letters else r"\bar p", end, loss.ctx)
    return say("#1 tends to #2 as $p$ moves from the centre to #3.", lead, shown(top, loss.ctx), place)


def _unbounded(step: Checked, ratio: Named) -> Block:
    ctx = step.goal.loss.ctx
    p, d = (point(name, step.certificate[name], near_zero(ctx)) for name in "pd")
    words = r"Take #1 and #2. Then #3 as $\varepsilon \to 0$, so the ratio is unbounded."
    return say(words, p, d, asymptotic(ratio, ctx))


@narrator("greatest_curvature", idea=_IDEA)
def _curvature(page: Telling, step: Checked) -> list[Block]:
    loss, bounded = step.goal.loss, step.premises[-1]
    ctx, name = loss.inside.summing_to_zero(D), _ratio(page)
    risk = pieces.resolve(risk_term(loss, step.certificate["risk"])[0], loss.inside)
    bend = rules.bend_along(loss, risk, step.certificate["p"], step.certificate["d"])
    top = limit_at_zero(bend, loss.ctx)
    curvature, entropy = Named("Q(d)", -curvature_form(risk, P)), rules.entropy_form(loss)
    blocks: list[Block] = [
        say(
            rf"For $p$ inside the simplex and $d$ with $\sum_i d_i = 0$, let ${name}(p, d)$ be the ratio of the "
            rf"curvature $Q(d) = -d^\top \nabla^2 \BayesRisk(p)\, d$ of the Bayes risk to that of the entropy, "
            rf"${_ENTROPY}$. Its supremum is $1/{_rate(page)}$ [@vanerven2012]."
        )
    ]
    if top != sp.oo and is_zero(bounded.goal.form, ctx):
        multiple = inline(ctx, curvature, "==", _entropy_times(top, entropy))
        return [*blocks, say("#1 #2, so the ratio is #3 throughout.", by_bayes_risk(step), multiple, shown(top, ctx))]
    formula = neat(curvature.term, ctx) if is_short(curvature.term, _MOST_TIDIED) else curvature.term
    if is_short(formula, 120):
        blocks += [say("#1", by_bayes_risk(step)), chain(ctx, curvature, Line("==", formula))]
    if top == sp.oo:
        return [*blocks, _unbounded(step, Named(f"{name}(p, d)", bend))]
    blocks.append(_reached(page, step, formula / entropy, top))
    scaled = _entropy_times(top, entropy)
    slack = Named(f"{scaled.latex} - Q(d)", bounded.goal.form, scaled.args)
    page.names["supremum"] = top
    claim = say("It remains to show that the ratio never exceeds #1.", shown(top, ctx), fresh=True)
    return [*blocks, claim, *page.tell(bounded, Form(slack))]


def _entropy_times(factor: Expr, entropy: Expr) -> Named:
    if factor == 1:
        return Named(_ENTROPY, entropy)
    latex = r"\left(#1\right)" if factor.is_Add else "#1"
    return Named(f"{latex} {_ENTROPY}", factor * entropy, (tree(factor),))


@narrator("two_classes_at_a_time")
def _pairs(page: Telling, step: Checked) -> list[Block]:
    ctx, share, form = step.goal.ctx, step.certificate["share"], step.certificate["form"]
    place = next(k for k, x in enumerate(step.premises) if isinstance(x.goal, Definite))
    convex, edges = step.premises[place], step.premises[place + 1 :]
    blocks: list[Block] = []
    name = "Q"
    if share != page.names.get("supremum"):
        name = page.letter("RS")
        scaled = _entropy_times(share, (step.goal.form + form) / share)
        split = Named(f"{scaled.latex} - {name}(d)", step.goal.form, scaled.args)
        rest = inline(ctx, Named(f"{name}(d)", form), "==", neat(form, ctx))
        blocks.append(say("Write #1 with #2.", inline(ctx, page.subject.name, "==", split), rest))
    if not evident(form, ">=", ctx):
        blocks += page.tell(convex, Form(Named(f"{name}(d)", form)))
    pairs = [(k, m) for m in range(1, int(ctx.n) + 1) for k in range(1, m)] if ctx.explicit else [("k", "m")]
    bounds = []
    for (k, m), edge in zip(pairs, edges):
        height = Named(f"{name}(e_{{{k}}} - e_{{{m}}})", 4 * share - edge.goal.expr)
        value, most = neat(height.term, edge.goal.ctx), neat(4 * share, ctx)
        at_most = ("<=", most) if value != most else ()
        bounds.append(inline(edge.goal.ctx, height, "==", value, *at_most, by=[edge]))
    lead = (
        rf"Scale $d$ so that $\sum_i |d_i| = 2$. Then ${_ENTROPY} \ge 4$ by the Cauchy–Schwarz inequality. The "
        rf"non-negative form ${name}$ is convex, so among these $d$ it is greatest at some $e_k - e_m$, and #1."
    )
    return [*blocks, say(lead, joined(bounds)), *side_conditions(page, edges)]


def _edge_bound(page: Telling, step: Checked, curve: Function, level: Named) -> list[Block]:
    """(1 - c) g(c) + c g(1 - c) <= a, directly or by concavity."""
    last, g, a = step.premises[-1], curve.head, level.latex
    edge = rf"(1 - c)\, {g}(c) + c\, {g}(1 - c)"
    if not step.certificate["shape"]:
        gap = Named(rf"{a} - \left({edge}\right)", last.goal.expr)
        return established(page, f"The function ${g}$ never falls, and ", last, gap)
    middle = step.premises[-2]
    top = inline(middle.goal.ctx, curve.at(sp.S.Half), "<=", level, by=[middle])
    if step.certificate["shape"] == 1:
        concave = page.tell(last, Subject(g))
        reason = rf"As ${g}$ also never falls, Jensen's inequality gives ${edge} \le {g}(2c\, (1 - c)) \le {g}(1/2)$"
    else:
        concave = [say(f"We use that ${g}(c)/c$ is concave."), *page.tell(last)]
        reason = rf"With $c\, (1 - c) \le 1/4$, Jensen's inequality gives ${edge} \le {g}(1/2)$"
    return [*concave, say(f"{reason}, and #1.", top), *argument(page, middle)]


def _outweighed(page: Telling, g: str, a: str, s: str, is_centred: int) -> list[Block]:
    """The one negative term of the form is outweighed by the rest, by the Cauchy-Schwarz inequality."""
    w, others = page.letter("uUW"), r"\sum_{i \ne m}"
    lead = (
        rf"Write ${w}_i = {g}({s}_i)$. If ${w}_i \le {a}$ for all $i$, no term is negative. Otherwise let "
        rf"${w}_m > {a}$. For $i \ne m$ we have ${s}_i \le 1 - {s}_m$, so the bound at $c = {s}_m$ gives "
        rf"${a} - {w}_i \ge ({w}_m - {a})\, (1 - {s}_m)/{s}_m$."
    )
    rest = rf"{others} ({a} - {w}_i) \frac{{d_i^2}}{{p_i}}"
    if is_centred:
        z = page.letter("ZMT")
        rest += rf" + \frac{{\left(\sum_i {w}_i\, d_i\right)^2}}{{{z}}}"
        reason = (
            rf"With ${z} = \sum_i {w}_i\, p_i$ we have ${s}_i = {w}_i\, p_i/{z}$, and so "
            rf"${z} + {others} {w}_i^2\, p_i/({a} - {w}_i) \le {w}_m^2\, p_m/({w}_m - {a})$. The Cauchy–Schwarz "
            rf"inequality, applied to ${w}_m\, d_m = \sum_i {w}_i\, d_i - {others} {w}_i\, d_i$, now gives"
        )
    else:
        reason = (
            rf"As ${others} d_i = -d_m$, the Cauchy–Schwarz inequality gives ${others} d_i^2/p_i \ge d_m^2/(1 - p_m)$. "
            "Hence"
        )
    return [
        say(f"{lead} {reason}", fresh=True),
        restated(Written(rest), (">=", Written(rf"({w}_m - {a}) \frac{{d_m^2}}{{p_m}}")), end=","),
        say("so the whole form is non-negative."),
    ]


@narrator("worst_on_an_edge")
def _edge(page: Telling, step: Checked) -> list[Block]:
    weights, is_centred = step.certificate["weights"], step.certificate["centred"]
    ctx = replace(step.goal.ctx, explicit=False)
    curve = Function(page.letter("gfG"), C, step.certificate["curve"])
    level = Named(page.letter("abA"), step.certificate["level"])
    g, a, s = curve.head, level.latex, page.letter("suS") if is_centred else "p"
    latex = rf"\sum_i \left({a} - {g}({s}_i)\right) \frac{{d_i^2}}{{p_i}}"
    parts = [inline(ctx, level, "==", neat(level.term, ctx)), inline(ctx, curve.named, "==", curve.term)]
    if is_centred:
        latex += rf" + \frac{{\left(\sum_i {g}({s}_i)\, d_i\right)^2}}{{\sum_i {g}({s}_i)\, p_i}}"
        share = tm.substitute(rules.shares_of(weights, 1), {EACH: tm.K})
        parts.append(inline(ctx, Named(f"{s}_k", share), "==", neat(share, ctx)))
    form = rules.edge_form(level.term, weights, is_centred)
    form = tm.write_out(form, int(ctx.n)) if step.goal.ctx.explicit else form
    return [
        say("We have"),
        chain(step.goal.ctx, page.subject.name, Line("==", Named(latex, form)), end=","),
        say("with #1.", joined(parts)),
        *_edge_bound(page, step, curve, level),
        *side_conditions(page, step.premises),
        *_outweighed(page, g, a, s, is_centred),
    ]
