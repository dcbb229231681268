"""Scores under a domain: shifts into it, optima on its boundary, and scores of bounded length."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.terms import EACH, Entry, K, P, T, V, Y
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.predictions import predictions
from symloss.kernel.losses.rules.vector.consistency import KEY
from symloss.kernel.losses.rules.vector.domains import (
    SQUARED_LENGTH,
    joint_constraints,
    lagrangian_slope,
    pinned_class,
    unrestricted,
)
from symloss.record.prose import Block, Text
from symloss.tell.core.signs import established, side_conditions
from symloss.tell.page.curves import point
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import joined, on_its_own, say, text
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling, narrator
from symloss.tell.vector.convexity import convex_domain
from symloss.tell.vector.notation import spelt
from symloss.tell.vector.structure import verdict
from symloss.tidy.printing import neat

_U = sp.Symbol("u")


def _extended(step: Checked) -> list[Block]:
    """How the loss is read beyond its domain, if not by its own formula."""
    space = predictions(step.goal.loss)
    if unrestricted(space).loss.definition.formula == space.loss.definition.formula:
        return []
    reference = Entry(V, pinned_class(space))
    return [say("Extend the loss to all scores by subtracting $#1$ from each of them first.", reference)]


@narrator("without_domain", idea="A prediction that is optimal among all scores lies in the domain.")
def _without_domain(page: Telling, step: Checked) -> list[Block]:
    lead = [say("As $v$ lies in the domain, it is enough that it is optimal among all scores.")]
    return [*_extended(step), *lead, *side_conditions(page, step.premises), *page.tell(step.premises[-1], page.subject)]


@narrator("shifted_into_domain", idea="A shift takes any scores into the domain, and leaves the loss as it is.")
def _shifted(page: Telling, step: Checked) -> list[Block]:
    kept = "It keeps their order too" if step.goal.key == KEY else "No other shift does"
    shift = neat(step.certificate["shift"], step.goal.loss.ctx)
    return [
        *_extended(step),
        say("Adding $#1$ to all scores leaves the loss as it is, and takes them into the domain.", shift),
        *side_conditions(page, step.premises),
        say(f"{kept}, so we may drop the domain."),
        *on_its_own(page.tell(step.premises[-1])),
    ]


@narrator(
    "either_class_may_lead", idea="A small lead for the likelier class lowers the risk, and the domain allows it."
)
def _either(page: Telling, step: Checked) -> list[Block]:
    *_, convex, calibrated = step.premises
    pairs = {name: tuple(tm.entry(step.certificate[name], k) for k in (1, 2)) for name in "vu"}
    v, u = (point(name, pair, step.goal.loss.ctx) for name, pair in pairs.items())
    return [
        *_extended(step),
        say("Drop the domain for a moment."),
        *page.tell(calibrated),
        *on_its_own(verdict(page, convex)),
        say(
            "So the risk is a convex function of the lead of the likelier class, and is lower at each small positive "
            "lead than at all that are not positive."
        ),
        *convex_domain(page, step.premises),
        say("The domain is convex and holds #1 and #2, so it allows small leads for either class.", v, u),
    ]


@narrator("lagrange_multipliers", idea="The prediction meets the conditions of Karush, Kuhn and Tucker.")
def _lagrange(page: Telling, step: Checked) -> list[Block]:
    goal, space, multipliers = step.goal, predictions(step.goal.loss), step.certificate["multipliers"]
    ctx, there = goal.ctx, page.subject or ("There",)
    tight = [(g, to, m) for (g, to), m in zip(joint_constraints(space), multipliers) if m != 0]
    blocks = [*verdict(page, step.premises[-1]), *convex_domain(page, step.premises)]
    lagrangian = "L(p, v)"
    for rank, (g, relation, multiplier) in enumerate(tight, 1):
        mark = f"_{rank}" if len(tight) > 1 else ""
        head, sign = page.letter("gGhH"), "not negative" if relation == ">=" else "zero"
        constraint = inline(space.ctx, Named(f"{head}(v)", g), "==", g)
        mu = inline(ctx, Named(rf"\mu{mark}", multiplier), "==", neat(multiplier, ctx))
        blocks.append(say(f"The function #1 is {sign} on the domain. #2 it vanishes; put #3.", constraint, there, mu))
        lagrangian, there = rf"{lagrangian} - \mu{mark}\, {head}(v)", ("Then",)
    classes = space.loss.classes if ctx.explicit else (K,)
    slopes = [lagrangian_slope(space, multipliers, goal.p, goal.v, k) for k in classes]
    if not ctx.explicit:
        general = spelt(
            r"\partial_@ L(p, v)", neat(space.risk_slope(EACH), space.ctx.inside(P)), space.ctx.inside(P), K
        )
        blocks.insert(len(blocks) - len(tight), say("The risk has the derivatives #1.", general))
    if all(neat(x, ctx) == 0 for x in slopes):
        blocks.append(say(f"#1 the gradient of ${lagrangian}$ vanishes.", there))
    else:
        signs = r"These have $r_k\, (u_k - v_k) \ge 0$ for every allowed $u$."
        blocks.append(say(f"#1, ${lagrangian}$ has the derivatives #2. {signs}", there, _residuals(step)))
    ending = "So $v$ is optimal, by the conditions of Karush, Kuhn and Tucker [@boyd2004, Section 5.5.3]."
    return [*blocks, *side_conditions(page, step.premises[: -1 - len(classes)]), say(ending)]


def _residuals(step: Checked) -> Text:
    goal, space, ctx = step.goal, predictions(step.goal.loss), step.goal.ctx

    def slope(k: sp.Expr) -> sp.Expr:
        return lagrangian_slope(space, step.certificate["multipliers"], goal.p, goal.v, k)

    with suppress(Rejected):
        if ctx.explicit:
            return spelt("r_@", space.vector(lambda k: neat(slope(k), ctx)), ctx)
        rest = ctx.assume((K - 2, ">"))
        if K not in tm.symbols(common := neat(pieces.resolve(slope(K), rest), rest)):
            first = [inline(ctx, Named(f"r_{k}", slope(k)), "==", neat(slope(k), ctx)) for k in map(sp.Integer, (1, 2))]
            return joined(
                [*first, text("#1 for the other classes", inline(rest, Named("r_k", slope(K)), "==", common))]
            )
    return text("$r_k$")


@narrator("order_on_spheres", idea="On a sphere of scores, a swap or a split improves any prediction of wrong order.")
def _spheres(page: Telling, step: Checked) -> list[Block]:
    ctx, scale = replace(step.goal.loss.ctx, explicit=False), step.certificate["scale"]
    u = "v" if scale == 1 else "u"
    curve = step.certificate["curve"]
    h = Function(page.letter("hGHF"), T, curve if scale == 1 else tm.plug(curve, {V: Entry(_U, EACH)}))
    blocks: list[Block] = []
    if scale != 1:
        scaled = Entry(V, Y) / tm.substitute(scale, {T: SQUARED_LENGTH})
        definition = inline(ctx, Named("u_y", scaled), "==", scaled)
        blocks.append(say("Write #1, which ranks the classes as $v$ does.", definition))
    fixed = f"For a fixed ${u}$ we" if V in tm.symbols(curve) else "We"
    lead = text(rf"{fixed} have $\ell_y(v) = {h.head}({u}_y)$ with #1, and ", inline(ctx, h.named, "==", h.term))
    if V in tm.symbols(derivative(curve, T)) and scale != 1:
        lead, falling = text("#1with $v$ written for $u$, ", lead), replace(h, term=curve).derivative()
    else:
        falling = h.derivative()
    bound = neat(sp.sqrt(step.certificate["bound"]), ctx)
    return [
        *blocks,
        *established(page, lead, step.premises[-1], falling, -1),
        say(
            rf"The closure of the set of all ${u}$ consists of spheres around $0$ of radius at most $#1$, so the risk "
            rf"attains its minimum on it. Let ${u}$ be a minimiser and $p_y > p_k$. If ${u}_y < {u}_k$, swapping "
            rf"them lowers the risk by $(p_y - p_k)\, \left({h.head}({u}_y) - {h.head}({u}_k)\right) > 0$. If "
            rf"${u}_y = {u}_k$, one can move in the direction $e_y - e_k$, which is orthogonal to ${u}$, and that "
            rf"lowers it at the rate $-(p_y - p_k)\, {h.head}'({u}_y) > 0$. So ${u}_y > {u}_k$, and by compactness the "
            r"predictions with $v_y \le v_k$ stay a positive distance above the least risk.",
            bound,
            fresh=True,
        ),
    ]
