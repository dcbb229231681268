"""Why a loss is proper, where one classical inequality bounds its regret."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.rules.regret import REPORTED, TRUE, conditional_risk
from symloss.record.prose import Block
from symloss.tell.core.estimates import grounds, instance_of, lead_in
from symloss.tell.core.signs import side_conditions
from symloss.tell.page.names import Named, in_terms_of
from symloss.tell.page.phrases import say
from symloss.tell.page.relations import Line, chain
from symloss.tell.page.telling import Telling, narrator
from symloss.tidy.gather import constant_factor
from symloss.tidy.printing import neat

_EQUALITY = {
    "gibbs": r"Equality in $\log t \le t - 1$ needs $t = 1$, so it holds here only if $q = p$.",
    "squares": "Equality holds only if $q = p$.",
    "tangents": "A strictly convex function meets a tangent at one point only, so equality holds only if $q = p$.",
}
_PROPORTIONAL = "Equality holds only if $q$ is a multiple of $p$, which on the simplex means $q = p$."


@narrator("by_regret", idea="One classical inequality shows that the regret is never negative.")
def _by_regret(page: Telling, step: Checked) -> list[Block]:
    *conditions, _, multiplier, gap = step.premises
    loss, ctx, name = step.goal.loss, gap.goal.ctx, step.certificate["name"]
    blocks, reason = grounds(page, gap, step)
    risk = conditional_risk(loss)
    if name in ("cauchy_schwarz", "holder"):
        lines = [Line("==", neat(risk, ctx)), Line(">=", neat(loss.risk, ctx)), Line("==", Named("L(p, p)", loss.risk))]
        display = chain(ctx, Named("L(p, q)", risk), *lines, by=[gap])
    else:
        regret = Named("L(p, q) - L(p, p)", risk - loss.risk)
        display = chain(ctx, regret, *_down_to_zero(page, gap, multiplier.goal.expr), by=[gap])
    lead = say("Then") if name == "squares" else say("#1", lead_in(reason))
    blocks = [say("Let $p$ and $q$ lie inside the simplex."), *blocks, lead, display]
    if step.goal.key == "strictly_proper":
        blocks.append(say(_EQUALITY.get(name, _PROPORTIONAL)))
    blocks += side_conditions(page, [x for x in (*conditions, multiplier) if tm.T not in x.goal.ctx.symbols])
    return [*blocks, say("The same holds on the boundary, where the loss is its limit from inside.")]


def _down_to_zero(page: Telling, gap: Checked, factor: Expr) -> list[Line]:
    name, terms = gap.certificate["name"], gap.certificate["terms"]
    if name == "gibbs":
        large = instance_of(gap).large
        return [Line("==", factor * large), Line(">=", factor * tm.total(TRUE - REPORTED)), Line("==", 0)]
    if name == "squares":
        constant, weight = constant_factor(neat(terms[1], gap.goal.ctx), tm.EACH)
        return [Line("==", factor * constant * tm.total(weight * terms[0] ** 2)), Line(">=", 0)]
    f = page.names[gap]
    bregman = tm.total(f(TRUE) - f(REPORTED) - f.derivative()(REPORTED) * (TRUE - REPORTED))
    return [Line("==", in_terms_of(factor * bregman, f, f.derivative())), Line(">=", 0)]
