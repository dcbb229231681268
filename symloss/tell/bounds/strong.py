"""Strong properness: the least curvature of the Bayes risk, and where it is found."""

from __future__ import annotations

import sympy as sp

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.limits import SMALL
from symloss.algebra.terms import T
from symloss.kernel.core.goals import Sign
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.loss import C
from symloss.kernel.losses.rules.bounds import strong as rules
from symloss.kernel.losses.rules.calibration.mixability import flanks
from symloss.kernel.losses.rules.calibration.premises import risk_term
from symloss.record.findings import Result
from symloss.record.prose import Block
from symloss.syntax import tree as t
from symloss.tell.bounds.general import cited, premise
from symloss.tell.bounds.multiclass import as_entropy, entropy_in
from symloss.tell.calibration.steps import by_bayes_risk, slope_signs
from symloss.tell.core.signs import established, side_conditions
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import say, text
from symloss.tell.page.relations import inline, point, result_rows
from symloss.tell.page.telling import Telling, narrator, statement
from symloss.tidy.printing import is_short, neat, tree

_IDEA = "By Taylor's formula it is the least curvature of the Bayes risk."


def _modulus(page: Telling, step: Checked) -> str:
    is_taken = (
        step.goal.loss.definition.is_score_loss or "lambda" in page.letters
    )  # Behind scores, it is the proper loss.
    return next(x for x in (r"\lambda", r"\mu", r"\kappa", r"\mu^*")[is_taken:] if x[1:] not in page.letters)


@statement(rules.KEY)
def _stated(page: Telling, result: Result, step: Checked) -> list[Block]:
    name = _modulus(page, step)
    subject = "proper loss behind the scores" if step.goal.loss.definition.is_score_loss else "loss"
    bound = rf"the regret of $q$ at $p$ is always at least $\frac{{{name}}}{{2}} \|p - q\|_1^2$"
    if result.formula == t.number(0):
        return [say(f"The {subject} is not strongly proper: for no ${name} > 0$ is it true that {bound}.")]
    return [say(f"For the {subject}, the largest ${name}$ such that {bound} is"), result_rows(step, name)]


def _taylor(page: Telling, step: Checked, then: str) -> list[Block]:
    key = "partial_loss" if step.goal.loss.definition.is_score_loss else "proper"
    words = (
        r"By #1, the regret is the Bregman divergence of $\BayesRisk$. So by Taylor's formula, "
        f"${_modulus(page, step)}$ is {then}."
    )
    return [say(words, cited(step, key))]


def _by_curvature(page: Telling, step: Checked) -> list[Block]:
    then = (
        r"the infimum of $Q = -d^\top \nabla^2 \BayesRisk(p)\, d$ over $p$ inside the simplex and $d$ with "
        r"$\sum_i d_i = 0$ and $\|d\|_1 = 1$"
    )
    return _taylor(page, step, then)


def _infimum(page: Telling, step: Checked, weight: Function) -> list[Block]:
    ctx, place = step.goal.loss.ctx, step.certificate["place"]
    if C not in tm.symbols(neat(weight.term, ctx.between(C, 0, 1))):
        return []
    least = weight.beside(place, step.certificate["side"], ctx)
    points = step.certificate.get("points", ())
    is_limit = place in (0, 1, *points) or least.term == 0
    reached = inline(ctx, least if is_limit else weight.at(place), "==", neat(least.term, ctx))
    if least.term == 0:
        return [say("Its infimum is #1.", reached)]
    if points:
        words = r"Its infimum is #1, as no piece is lower. A kink of $\BayesRisk$ could only add to the regret."
        return [say(words, reached), *side_conditions(page, step.premises[-len(points) - 1 :])]
    if step.certificate["unimodal"]:
        turns = [-turn for turn, _, _ in flanks(weight.term, place, ctx)]
        signs = list(zip(step.premises[-len(turns) :], turns))
        blocks = slope_signs(page, weight.derivative(), ctx.between(C, 0, 1), place, signs)
        lead = f"As ${weight.head}$ is symmetric about $1/2$," if len(turns) == 1 and place not in (0, 1) else "So"
        return [*blocks, say(f"{lead} its infimum is #1.", reached)]
    gap = Named(f"{weight.head}(c) - #1", weight.term - least.term, (tree(neat(least.term, ctx)),))
    return established(page, text("Its infimum is #1, since ", reached), step.premises[-1], gap)


@narrator("least_weight", idea=_IDEA)
def _weight(page: Telling, step: Checked) -> list[Block]:
    weight, line = Function("w", C, step.certificate["weight"]), step.goal.loss.ctx.between(C, 0, 1)
    then = r"a quarter of the infimum of the weight $w = -\BayesRisk''$, as $\|p - q\|_1 = 2\, |p_1 - q_1|$"
    formula = say("#1 #2.", by_bayes_risk(step), inline(line, weight.named, "==", weight.term))
    return [*_taylor(page, step, then), formula, *_infimum(page, step, weight)]


def _groups(page: Telling, step: Checked) -> tuple[list[Block], Function]:
    blocks = _by_curvature(page, step)
    form, h, _ = as_entropy(page, step)
    words = (
        rf"So $Q = \sum_i {h.head}''(p_i)\, d_i^2$. The positive entries of $d$ add up to $1/2$, and the negative "
        r"ones to $-1/2$. By the Cauchy–Schwarz inequality the least $Q$ for given signs is $(1/W_+ + 1/W_-)/4$, "
        rf"where $W_+$ and $W_-$ are the sums of $1/{h.head}''(p_i)$ over the two groups."
    )
    return [*blocks, *form, say(words)], h


@narrator("flattest_on_an_edge", idea=_IDEA)
def _edge(page: Telling, step: Checked) -> list[Block]:
    entropy, (blocks, h) = entropy_in(step), _groups(page, step)
    curvature = entropy.g(order=1) * entropy.h(order=2)
    falls = premise(step, Sign(-derivative(T * curvature, T), ">=", entropy.line))
    slope = Named(rf"\left(t\, {h.head}''(t)\right)'", derivative(T * curvature, T))
    weight, line = Function("w", C, rules.on_an_edge(curvature)), step.goal.loss.ctx.between(C, 0, 1)
    words = (
        rf"So $1/{h.head}''$ is superadditive, and each $W$ is largest when one class has all the mass of its group. "
        rf"That leaves a quarter of the infimum of $w(c) = {h.head}''(c) + {h.head}''(1 - c)$, and #1."
    )
    edge = say(words, inline(line, weight.named, "==", neat(weight.term, line)))
    return [*blocks, *established(page, "Now ", falls, slope, -1), edge, *_infimum(page, step, weight)]


@narrator("two_level_groups", idea=_IDEA)
def _levels(page: Telling, step: Checked) -> list[Block]:
    loss, given = step.goal.loss, step.certificate
    blocks, h = _groups(page, step)
    least = given["scale"] * tm.substitute(given["body"], {rules.SIZE: tm.Index("j")})
    if given["power"] == 0:
        words = "If $j$ classes are in the one group and $n - j$ in the other, this is $#1$."
    else:
        words = (
            rf"The power $1/{h.head}''$ is concave, so for a given mass each $W$ is largest when its group is level. "
            r"If $j$ classes are in the one group and $n - j$ in the other, the best division of the mass, by "
            "Hölder's inequality, gives $#1$."
        )
    even = [say("This is least for the most even split.")] if loss.n.is_Integer else []
    return [*blocks, say(words, least), *even]


@narrator("flat_somewhere", idea=_IDEA)
def _flat(page: Telling, step: Checked) -> list[Block]:
    loss, p, d = step.goal.loss, step.certificate["p"], step.certificate["d"]
    ctx = loss.ctx.between(SMALL, 0, sp.S.Half)
    curvature = Named("Q", rules.curvature_along(loss, risk_term(loss, step.certificate["risk"])[0], p, d))
    form = neat(curvature.term, ctx)
    subject = inline(ctx, curvature, "==", form) if is_short(form, 50) else curvature.text
    words = "#1 at #2 and in the direction #3, which need not be scaled, #4"
    words += "." if form == 0 else r" tends to $0$ as $\varepsilon \to 0$."
    return [
        *_by_curvature(page, step),
        say(words, by_bayes_risk(step), point("p", p, ctx), point("d", d, ctx), subject),
    ]


@narrator("not_even_strictly")
def _not_strictly(page: Telling, step: Checked) -> list[Block]:
    return [say(r"By #1, some $q \ne p$ has no regret at $p$.", cited(step, "strictly_proper"))]
