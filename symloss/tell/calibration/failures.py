"""Why a report is optimal for p, or why those that rank a wrong class first do as well as any."""

from __future__ import annotations

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative, partial
from symloss.algebra.normal import is_zero
from symloss.algebra.terms import EACH, ETA, Entry, P, Q
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.reports import conditional_risk, risk_at
from symloss.kernel.losses.rules.calibration.failures import expected
from symloss.kernel.losses.rules.properness import LINE
from symloss.kernel.losses.rules.targets.failures import mistake_of
from symloss.kernel.losses.target import target_of
from symloss.record.prose import Block
from symloss.tell.calibration.steps import recalled, shown, slope_signs
from symloss.tell.core.signs import is_routine
from symloss.tell.core.subjects import Subject
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import say
from symloss.tell.page.relations import inline, point, values
from symloss.tell.page.telling import Telling, narrator
from symloss.tell.targets.failures import less_probable
from symloss.tidy.printing import is_short, neat


@narrator("exchange_is_free", idea="Exchanging two entries of a report costs nothing, though one class is likelier.")
def _exchange(page: Telling, step: Checked) -> list[Block]:
    loss, target, given = step.goal.loss, target_of(step.goal), step.certificate
    p, _, y, rival = mistake_of(step.goal, given["rival"], given.get("p", ()), (), given.get("y", tm.ONE))
    exchanges = step.premises[1 - len(p) :]
    blocks: list[Block] = [say("Take #1.", point("p", p, loss.ctx))]
    risk = tm.plug(expected(loss, p), {P: Entry(Q, EACH)})
    if all(is_zero(x.goal.expr, x.goal.ctx) for x in exchanges):
        formula = neat(risk, loss.ctx.inside(Q))
        named = Named("L(p, q)", risk)
        subject = inline(loss.ctx.inside(Q), named, "==", formula) if is_short(formula, 80) else named.text
        blocks.append(say(f"Then #1 does not change if $q_{{{y}}}$ is swapped with another entry.", subject))
    else:
        for j, sign in zip((j for j in loss.classes if j != y), exchanges):
            gain = sign.goal.expr
            ctx = loss.ctx.inside(Q).assume((Entry(Q, j) - Entry(Q, y), ">"))
            lead = f"If $q_{{{j}}} > q_{{{y}}}$, swapping the two"
            if is_routine(sign) and is_short(neat(gain, sign.goal.ctx), 80):
                amount = shown(tm.plug(gain, {P: Entry(Q, EACH)}), ctx)
                blocks.append(say(f"{lead} lowers the risk by #1, which is not negative.", amount))
            else:
                blocks.append(say(f"{lead} does not raise the risk."))
    close = f"So the reports that rank class ${y}$ first do as well as any, although #1."
    return [*blocks, say(close, less_probable(step, target, p, y, rival))]


@narrator("as_good_as_truth")
def _as_good(page: Telling, step: Checked) -> list[Block]:
    goal, loss = step.goal, step.goal.loss
    blocks = recalled(page, step.premises[0])
    if loss.kind == "weight":
        return [*blocks, say("Its weight vanishes between $p_1$ and $q_1$, and with it the regret of $q$.")]
    risks = [
        Named("L(p, q)", conditional_risk(loss, goal.p, goal.q, loss.ctx)),
        Named("L(p, p)", risk_at(loss, goal.p, loss.ctx)),
    ]
    return [*blocks, say("Moreover"), values(loss.ctx, risks, end=".")]


@narrator("stationary_report")
def _stationary(page: Telling, step: Checked) -> list[Block]:
    loss, name = step.goal.loss, page.letter("RS")
    risk = expected(loss, step.goal.p)
    if step.certificate["convex"]:
        slope = tm.plug(partial(risk, P, 1), {P: step.goal.q})
        return [
            say(f"Let ${name}(v)$ be the risk $L(p, v)$ of a report $v$."),
            *page.tell(step.premises[-1], Subject(name, -1, known=False)),
            say("At $q$ all its partial derivatives equal #1, so it is stationary there.", shown(slope, loss.ctx)),
        ]
    falls, rises = step.premises[-2:]
    ctx, curve = loss.ctx.between(ETA, 0, 1), Function(name, ETA, tm.plug(risk, LINE))
    formula = neat(curve.term, ctx)
    subject = inline(ctx, curve.named, "==", formula) if is_short(formula, 80) else curve.named.text
    slope = Function(name, ETA, derivative(curve.term, ETA), 1)
    return [
        say(r"The report $(\eta, 1 - \eta)$ has the risk #1.", subject),
        *slope_signs(page, slope, ctx, step.goal.q[0], [(falls, -1), (rises, 1)]),
    ]


@narrator("no_better_report")
def _no_better(page: Telling, step: Checked) -> list[Block]:
    goal, loss, sign = step.goal, step.goal.loss, step.premises[-1]
    least = Named("L(p, q)", conditional_risk(loss, goal.p, goal.q, loss.ctx))
    blocks: list[Block] = [say("Here #1.", inline(loss.ctx, least, "==", neat(least.term, loss.ctx)))]
    # The kernel calls the other report p, so its steps cannot be shown beside the true p.
    ctx = loss.ctx.inside(tm.V)
    excess = neat(tm.plug(sign.goal.expr, {P: Entry(tm.V, EACH)}), ctx)
    if not step.certificate["closed"] and is_short(excess, 80):
        difference = Named("L(p, v) - L(p, q)", tm.plug(sign.goal.expr, {P: Entry(tm.V, EACH)}))
        return [*blocks, say("Any report $v$ has #1, which is never negative.", inline(ctx, difference, "==", excess))]
    by_z3 = ", as z3 confirms" if any(x.rule == "z3" for x in sign) else ""
    each = "On no piece of the loss does a report cost less" if step.certificate["closed"] else "No report costs less"
    return [*blocks, say(f"{each}{by_z3}.")]
