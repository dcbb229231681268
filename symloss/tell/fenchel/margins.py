"""The separation margin: why the loss vanishes beyond it, and why no smaller lead will do."""

from __future__ import annotations

import sympy as sp

from symloss.algebra.limits import near_zero
from symloss.algebra.signs import evident
from symloss.algebra.terms import K, T, V, Y
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.predictions import predictions, space_of
from symloss.kernel.losses.rules.fenchel import margins
from symloss.kernel.losses.vectors import listed, mapped
from symloss.record.findings import Result
from symloss.record.prose import Block, Text
from symloss.syntax import tree as t
from symloss.tell.fenchel.regularizers import gradient, slopes
from symloss.tell.page.curves import far_out, prediction
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import condition, joined, say, text
from symloss.tell.page.relations import NEAR_ZERO, asymptotic, inline, result_rows
from symloss.tell.page.telling import Telling, narrator, statement
from symloss.tidy.printing import is_short, neat, tree

_MOST_SHOWN = 3


@statement(margins.KEY)
def _stated(page: Telling, result: Result, step: Checked) -> list[Block]:
    d = step.goal.loss.definition
    if d.scalar_score:
        meaning = r"$\ell_1(v) = \ell_2(-v) = 0$ for all $v \ge m$"
    else:
        meaning = r"$\ell_y(v) = 0$ whenever $v_y \ge v_k + m$ for all $k \ne y$"
    if result.formula == t.Const("oo"):
        return [say(f"The loss has no separation margin: there is no $m$ such that {meaning}.")]
    return [say(rf"The separation margin, the least $m \ge 0$ such that {meaning}, is"), result_rows(step, "m")]


def _values(step: Checked, latex: str, terms: list[sp.Expr], classes: list[tuple[sp.Expr, ...]]) -> Text:
    """Each term under a name with `@y` and `@k` for its classes, or the first that is infinite."""
    ctx, shown = step.goal.loss.ctx, []
    for x, at in zip(terms, classes):
        name = latex.replace("@y", f"{{{at[0]}}}").replace("@k", f"{{{at[-1]}}}")
        if x == sp.oo:
            return text(rf"${name} = \infty$")
        shown.append(inline(ctx, Named(name, x), "==", neat(x, ctx)))
    return joined(shown if len(shown) <= 2 * _MOST_SHOWN else [*shown[:_MOST_SHOWN], text("so on")])


def _pairs(step: Checked) -> list[tuple[sp.Expr, ...]]:
    return [(y, k) for y, k, _ in predictions(step.goal.loss).distinct(step.goal.loss.ctx, Y, K)]


def _attained(step: Checked) -> list[Block]:
    at = step.certificate.get("at")
    return [say("This is largest for the classes $#1$ and $#2$ in the places of $y$ and $k$.", *at)] if at else []


def _at_vertex(page: Telling, step: Checked) -> list[Block]:
    words = r"The loss $\ell_y(v)$ vanishes exactly when $e_y$ maximises the concave function $p \cdot v - \Omega(p)$."
    return [*page.tell(step.premises[-1]), say(words)]


@narrator("separable_margin", idea="The loss vanishes at the subgradients of the regularizer at a vertex.")
def _separable(page: Telling, step: Checked) -> list[Block]:
    loss = step.goal.loss
    jumps = _values(step, "h_@y'(1) - h_@k'(0)", margins.jumps_of_slopes(loss), _pairs(step))
    words = r"So the condition is that $v_y - v_k \ge h_y'(1) - h_k'(0)$ for all $k \ne y$. Here #1."
    return [*_at_vertex(page, step), slopes(loss), say(words, jumps), *_attained(step)]


@narrator("smooth_margin", idea="The loss vanishes at the subgradients of the regularizer at a vertex.")
def _smooth(page: Telling, step: Checked) -> list[Block]:
    loss, name = step.goal.loss, r"(\partial_@y \Omega - \partial_@k \Omega)(e_@y)"
    jumps = _values(step, name, margins.jumps_at_vertices(loss), _pairs(step))
    words = r"So $v_y - v_k$ must reach $(\partial_y \Omega - \partial_k \Omega)(e_y)$ for all $k$. Here #1, so #2."
    return [*_at_vertex(page, step), say(words, gradient(loss), jumps), *_attained(step)]


@narrator("radial_margin", idea="The margin is the steepest fall of the regularizer from a vertex.")
def _radial(page: Telling, step: Checked) -> list[Block]:
    loss, falls = step.goal.loss, margins.falls_from_vertices(step.goal.loss)
    words = (
        r"The worst $v$ with the lead $m$ is $m e_y$, so the margin is the supremum of $(\Omega(e_y) - \Omega(p))/(1 - "
        r"p_y)$. Let $s_y$ be the limit of this quotient on the line from the centre to $e_y$; then #1."
    )
    blocks = [*_at_vertex(page, step), say(words, _values(step, "s_@y", falls, [(y,) for y in loss.classes]))]
    if sp.oo in falls:
        return blocks
    blocks.append(say(r"By convexity the quotient grows as $p$ moves straight to $e_y$."))
    if loss.n != 2:
        blocks.append(say("For a fixed $p_y$ it is concave and symmetric, and so largest on that line."))
    return blocks


@narrator("zero_beyond_margin", idea="The loss is followed as the true class moves ahead of the others.")
def _beyond(page: Telling, step: Checked) -> list[Block]:
    (m, _), blocks = margins.stated(step.goal), list[Block]()
    if m != sp.oo:
        blocks.append(_vanishes(step, m))
    for curve in step.certificate["curves"][:_MOST_SHOWN]:
        blocks.append(_remains(page, step, curve, m))
    if step.certificate["curves"]:
        blocks.append(say("So no lead makes the loss vanish." if m == sp.oo else "So no smaller $m$ will do."))
    return blocks


def _remains(page: Telling, step: Checked, curve: margins.Curve, m: sp.Expr) -> Block:
    """The loss of a class that leads by a large t, or by a little less than the margin."""
    (y, lead, v), loss = curve, step.goal.loss
    ctx, term = near_zero(loss.ctx), margins.remaining(loss, y, v)[0]
    is_exact = step.certificate.get("by_sign") or (
        m != sp.oo and not term.has(sp.log, sp.exp) and is_short(neat(term, ctx), 6)
    )
    way = far_out(v) if m == sp.oo and not is_exact and "t" not in page.letters else NEAR_ZERO
    scores, left = mapped(v, way.of), Named(rf"\ell_{{{y}}}(v)", term)
    if loss.definition.scalar_score:
        left = Named(rf"\ell_{{{y}}}(#1)", term, (tree(listed(scores)[0]),))
    if not is_exact:
        remains = text(f"#1 as {way.limit}", asymptotic(left, loss.ctx, way=way))
    elif step.certificate.get("by_sign") or evident(neat(term, ctx), ">", ctx):
        remains = text(f"#1 for {way.words}", inline(ctx, left, "==", neat(term, ctx), ">", 0, by=step.premises))
    else:
        remains = text(f"#1 is not zero for {way.words}", inline(ctx, left, "==", neat(term, ctx)))
    if loss.definition.scalar_score:
        return say("We have #1." if m == sp.oo else "But #1.", remains)
    place = prediction("v", scores, ctx if way is NEAR_ZERO else loss.ctx.assume((T, ">")))
    return say("At #1, class $#2$ leads by $#3$, and yet #4.", place, y, way.of(lead), remains)


def _vanishes(step: Checked, m: sp.Expr) -> Block:
    if space_of(step.goal.loss).coordinates == (V,):
        beyond = condition(t.Compare((">=",), (tree(V), tree(m))))
        return say(r"By the definition of the loss, $\ell_1(v) = \ell_2(-v) = 0$ for #1.", beyond)
    return say(r"If $v_y$ exceeds every other score by at least $#1$, the definition gives $\ell_y(v) = 0$.", m)
