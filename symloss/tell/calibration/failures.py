"""Why a probability loss is not calibrated: p, a report that is optimal for it, and the wrong class."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative, partial
from symloss.algebra.normal import is_zero
from symloss.algebra.terms import EACH, ETA, Entry, P, Q
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.costs import COST, Point, cost_of
from symloss.kernel.losses.rules.calibration.failures import expected
from symloss.kernel.losses.rules.calibration.premises import chosen_point
from symloss.kernel.losses.rules.counterexamples import conditional_risk, risk_at
from symloss.kernel.losses.rules.properness import LINE
from symloss.record.prose import Block, Text
from symloss.tell.calibration.steps import recalled, shown, slope_signs
from symloss.tell.core.signs import is_routine, side_conditions
from symloss.tell.core.subjects import Subject
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import say
from symloss.tell.page.relations import inline, point, values
from symloss.tell.page.telling import Telling, narrator
from symloss.tidy.printing import is_short, neat


def _wrong_class(step: Checked) -> tuple[Point, Expr]:
    p = chosen_point(step.goal, "p", step.certificate.get("p", ()))
    return p, chosen_point(step.goal, "y", (step.certificate.get("y", tm.ONE),))[0]


def _less_probable(step: Checked, p: Point, y: Expr) -> Text:
    """That p lies outside the cell of y."""
    ratio = "p_{K}/c_{K}" if step.goal.key == COST else "p_{K}"
    c = cost_of(step.goal) if step.goal.key == COST else (tm.ONE,) * len(p)
    sides = [Named(ratio.replace("K", str(k)), tm.entry(p, k) / tm.entry(c, k)) for k in (y, step.certificate["rival"])]
    return inline(step.goal.loss.ctx, sides[0], "<", sides[1], by=step.premises)


@narrator("wrong_cell", idea="An optimal report points to a wrong class.")
def _wrong_cell(page: Telling, step: Checked) -> list[Block]:
    goal, ctx, (p, y) = step.goal, step.goal.loss.ctx, _wrong_class(step)
    q = chosen_point(goal, "q", step.certificate.get("q", ()))
    if goal.key == COST:
        wrong = f"lies in the cell $T_{{{y}}}(c)$, and $p$ does not, as"
    elif sum(x == tm.entry(q, y) for x in q) > 1:
        wrong = f"ties class ${y}$ for first place, although"
    else:
        wrong = f"ranks class ${y}$ first, although"
    return [
        say("Take #1 and #2.", point("p", p, ctx), point("q", q, ctx)),
        *page.tell(step.premises[-1]),
        say(f"So $q$ is optimal for $p$. Yet it {wrong} #1.", _less_probable(step, p, y)),
        *side_conditions(page, step.premises),
    ]


@narrator("exchange_is_free", idea="Exchanging two entries of a report costs nothing, though one class is likelier.")
def _exchange(page: Telling, step: Checked) -> list[Block]:
    loss, (p, y) = step.goal.loss, _wrong_class(step)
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
    return [*blocks, say(close, _less_probable(step, p, y))]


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
    blocks: list[Block] = [say("Then #1.", inline(loss.ctx, least, "==", neat(least.term, loss.ctx)))]
    # The kernel calls the other report p, so its steps cannot be shown beside the true p.
    ctx = loss.ctx.inside(tm.V)
    excess = neat(tm.plug(sign.goal.expr, {P: Entry(tm.V, EACH)}), ctx)
    if not step.certificate["closed"] and is_short(excess, 80):
        difference = Named("L(p, v) - L(p, q)", tm.plug(sign.goal.expr, {P: Entry(tm.V, EACH)}))
        return [*blocks, say("Any report $v$ has #1, which is never negative.", inline(ctx, difference, "==", excess))]
    by_z3 = ", as z3 confirms" if any(x.rule == "z3" for x in sign) else ""
    each = "On no piece of the loss does a report cost less" if step.certificate["closed"] else "No report costs less"
    return [*blocks, say(f"{each}{by_z3}.")]
