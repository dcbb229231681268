"""The loss of a regularizer: its optimum by Fenchel's inequality, its prediction map, and its verdicts."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.pieces import varies_in_pieces
from symloss.algebra.terms import Entry, P, T, V, Vector
from symloss.kernel.core.goals import Concave
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import predictions
from symloss.kernel.losses.regularizer import Regular, regularizer_of
from symloss.kernel.losses.rules.fenchel.duality import tilt
from symloss.kernel.losses.vectors import mapped
from symloss.record.findings import Description
from symloss.record.prose import Block, Text
from symloss.tell.core.subjects import Subject
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import equations, inline
from symloss.tell.page.telling import Telling, narrator, once, source, statement_by
from symloss.tell.vector.notation import by_class
from symloss.tidy.printing import neat

OMEGA = Subject(r"\Omega", sign=-1)


def _each(latex: str, vector: Vector, ctx: Context, most: int = 4) -> Text:
    """The entries of a vector under a name with `@` for the class; of many, the first few."""
    named = by_class(latex, vector)
    shown = [inline(ctx, x, "==", neat(x.term, ctx)) for x in named[:most]]
    return joined(shown) if len(named) <= most else joined([*shown, text("so on")])


def gradient(loss: Loss) -> Text:
    omega = regularizer_of(loss)
    entries = _each(r"\partial_@ \Omega(p)", omega.gradient, replace(omega.positive, generic=True))
    return text("#1 away from ties", entries) if varies_in_pieces(omega.term, P) else entries


def vertex_values(loss: Loss) -> Text:
    return _each(r"\Omega(e_@)", predictions(loss).vector(regularizer_of(loss).at_vertex), loss.ctx)


def slopes(loss: Loss) -> Block:
    omega = regularizer_of(loss)
    at_p = predictions(loss).vector(lambda k: tm.substitute(omega.slope(k), {T: Entry(P, k)}))
    each = _each("h_@'(p_@)", at_p, omega.positive)
    return say(r"On the simplex $\Omega(p) = \sum_y h_y(p_y)$, with #1.", each)


def _tau(loss: Loss) -> str:
    taken = {x.name for x in loss.definition.parameters}
    return next(name for name in ("tau", "mu", "nu", "xi", "zeta") if name not in taken)


@narrator("convex_regularizer")
def _regular(page: Telling, step: Checked) -> list[Block]:
    def argument() -> list[Block]:
        page.letters.add("h")  # for the terms of a sum
        convexity = page.tell(step.premises[-1], OMEGA)
        values = vertex_values(step.goal.loss)
        return [*convexity, say(r"At the vertices #1, so $\Omega$ is convex and continuous on the simplex.", values)]

    if not page.is_new(step.goal):
        return []
    return once(step.goal, argument, r"By the proof of [=there], $\Omega$ is convex and continuous.")


def _strictly(page: Telling, step: Checked) -> list[Block]:
    """Once this is told, the weak convexity of Omega needs no words."""
    strict = next(x for x in step.premises if isinstance(x.goal, Concave))
    page.letters.add("h")
    page.is_new(Regular(step.goal.loss))
    return once(
        strict.goal, lambda: page.tell(strict, OMEGA), r"By the proof of [=there], $\Omega$ is strictly convex."
    )


def _fenchel(page: Telling, step: Checked) -> list[Block]:
    def argument() -> list[Block]:
        return [
            *page.tell(step.premises[-1]),
            say(
                r"The risk of $v$ is $\Omega^*(v) - p \cdot v + \sum_y p_y \Omega(e_y)$. By Fenchel's inequality "
                r"$\Omega^*(v) - p \cdot v \ge -\Omega(p)$, with equality exactly when $v$ is a subgradient of "
                r"$\Omega$ at $p$. So the optimal score vectors are the subgradients."
            ),
        ]

    recall = r"By the proof of [=there], the optimal score vectors for $p$ are the subgradients of $\Omega$ at $p$."
    return once("Fenchel", argument, recall) if page.is_new("Fenchel") else page.tell(step.premises[-1])


@narrator("fenchel_risk", idea="Fenchel's inequality is an equality at a subgradient of the regularizer.")
def _risk(page: Telling, step: Checked) -> list[Block]:
    words = r"At one of them the risk is $\sum_y p_y \Omega(e_y) - \Omega(p)$, and #1."
    return [*_fenchel(page, step), say(words, vertex_values(step.goal.loss))]


@narrator("fenchel_optimum", idea="The optimal scores are the gradient of the regularizer.")
def _optimum(page: Telling, step: Checked) -> list[Block]:
    loss = step.goal.loss
    if step.goal.key == "link":
        last = say("Here #1. A shift of all scores changes no loss, so we subtract their mean.", gradient(loss))
    else:
        words = r"At $v = \nabla \Omega(p)$ the loss is $p \cdot v - \Omega(p) + \Omega(e_y) - v_y$, where #1 and #2."
        last = say(words, gradient(loss), vertex_values(loss))
    return [*_fenchel(page, step), last]


@narrator("gradient_is_optimal")
def _is_optimal(page: Telling, step: Checked) -> list[Block]:
    words = "Here #1, and at this $p$ these differ from the entries of $v$ by one constant."
    return [*_fenchel(page, step), say(words, gradient(step.goal.loss))]


def _steep(loss: Loss) -> list[Block]:
    words = (
        r"Each $h_y'$ tends to $-\infty$ at $0$ but not at $1$, so for every $v$ the maximum of "
        r"$p \cdot v - \Omega(p)$ is attained inside the simplex, at a $p$ for which $v$ is optimal."
    )
    return [slopes(loss), say(words)]


@narrator("subgradients")
def _subgradients(page: Telling, step: Checked) -> list[Block]:
    blocks = _fenchel(page, step)
    match step.goal.claim:
        case "attained":
            return [*blocks, say("A convex function has one at each interior point.")]
        case "single":
            return [*blocks, say(r"As $\Omega$ is differentiable, there is only one, up to a shift.")]
        case "identified":
            return [*blocks, *_strictly(page, step), say("So no two points share a subgradient.")]
    return [*blocks, *_steep(step.goal.loss)]


@narrator("conjugate_is_convex", idea="A maximum of affine functions is convex.")
def _convex(page: Telling, step: Checked) -> list[Block]:
    words = r"So $\Omega^*$ is finite. It is a maximum of affine functions of $v$, and $\Omega(e_y) - v_y$ is affine."
    return [*page.tell(step.premises[-1]), say(words)]


@narrator("legendre_type", idea="The gradient of the regularizer maps the open simplex one to one onto the scores.")
def _legendre(page: Telling, step: Checked) -> list[Block]:
    unique = say(
        r"As $\Omega$ is also differentiable, each $p$ has one subgradient up to a shift, and no two share it."
    )
    return [*_strictly(page, step), *_fenchel(page, step), unique, *_steep(step.goal.loss)]


@narrator("beyond_the_margin", idea="All scores beyond the separation margin predict the same vertex.")
def _beyond(page: Telling, step: Checked) -> list[Block]:
    margin = step.premises[-1]
    known = [say("By #1 the separation margin $m$ is finite.", source(margin))] if source(margin) else page.tell(margin)
    words = (
        r"At $v = m e_1$ the loss $\ell_1$ vanishes, so $e_1$ maximises $p \cdot v - \Omega(p)$. At each larger "
        r"multiple of $e_1$ it is then the only maximiser. All of these are optimal for $e_1$, and for no other $p$."
    )
    return [*known, say(words)]


@narrator("symmetric_regularizer", idea="The subgradients of a symmetric, strictly convex function keep the order.")
def _symmetric(page: Telling, step: Checked) -> list[Block]:
    words = (
        r"Let $v$ be optimal for $p$, and let $j$ and $k$ be classes with $p_j > p_k$. "
        r"Exchange these two entries to get $q$. Then $\Omega(q) = "
        r"\Omega(p)$, so strict convexity gives $0 > v \cdot (q - p) = (v_k - v_j)(p_j - p_k)$, and $v_j > v_k$. "
        r"Up to shifts the risk has compact level sets, as $p$ is interior. So the score vectors that rank $k$ first "
        r"stay a positive distance above its minimum."
    )
    return [*_strictly(page, step), *_fenchel(page, step), say(words)]


@narrator("only_subgradient")
def _converges(page: Telling, step: Checked) -> list[Block]:
    words = (
        r"Here #1. So up to a shift $\nabla \Omega(p)$ is the only minimiser of the convex risk, and every minimising "
        "sequence converges to it."
    )
    return [*_fenchel(page, step), say(words, gradient(step.goal.loss))]


@narrator("level_at_centre", idea="The optimal difference of the two scores rises with p, and vanishes at the centre.")
def _level(page: Telling, step: Checked) -> list[Block]:
    words = (
        r"Here #1. So the optimal $v_1 - v_2 = \partial_1 \Omega - \partial_2 \Omega$ vanishes at $p_1 = 1/2$. It is "
        "the only minimiser of a convex risk, and rises strictly with $p_1$."
    )
    return [*_strictly(page, step), *_fenchel(page, step), say(words, gradient(step.goal.loss))]


@narrator("tilted_at_centre", idea="At the uniform distribution the optimal scores already prefer a class.")
def _tilted(page: Telling, step: Checked) -> list[Block]:
    loss, y, k = step.goal.loss, step.certificate["y"], step.certificate["k"]
    gap = Named(rf"\partial_{{{y}}} \Omega - \partial_{{{k}}} \Omega", tilt(loss, y, k))
    unequal = inline(loss.ctx, gap, "==", neat(gap.term, loss.ctx), "!=", 0, by=step.premises)
    words = (
        "Here #1, so at the uniform distribution #2. By continuity, one of these two classes has the lower optimal "
        "score for all $p$ near by, also for those under which it is the only most probable class."
    )
    return [*_fenchel(page, step), say(words, gradient(loss), unequal)]


def _by_threshold(page: Telling, step: Checked) -> list[Block]:
    loss = step.goal.loss

    def argument() -> list[Block]:
        words = (
            r"These increase strictly, so $p \cdot v - \Omega(p)$ has one maximiser $p$, for which $v$ is optimal. "
            r"With a multiplier $\TAU$ for $\sum_y p_y = 1$, it has $h_y'(p_y) = v_y - \TAU$ where $p_y > 0$, and "
            r"$h_y'(0) \ge v_y - \TAU$ elsewhere."
        )
        return [slopes(loss), say(words.replace("TAU", _tau(loss)))]

    recall = r"By the proof of [=there], $h_y'(p_y) = v_y - \TAU$ where the maximiser has $p_y > 0$."
    if not page.is_new("threshold"):
        return []
    return once("threshold", argument, recall.replace("TAU", _tau(loss)))


def _danskin(step: Checked) -> list[Block]:
    words = r"By Danskin's theorem $\nabla \Omega^*(v) = p$, so $\nabla \ell_y(v) = p - e_y$."
    return [say(words)] if step.goal.key == "gradient" else []


@narrator("entropic_map", idea="The maximiser in the conjugate is a softmax.")
def _entropic(page: Telling, step: Checked) -> list[Block]:
    words = r"Solving for $p_y$ gives an exponential, in which $\TAU$ is a common factor that normalises the sum."
    return [*_by_threshold(page, step), say(words.replace("TAU", _tau(step.goal.loss))), *_danskin(step)]


@narrator("quadratic_map", idea="The maximiser in the conjugate cuts the scores off at a threshold.")
def _quadratic(page: Telling, step: Checked) -> list[Block]:
    words = (
        r"So $p_y$ is the positive part of a falling affine function of $\TAU$. The positive parts sum to $1$ exactly "
        r"when the largest sum of these functions over a set of classes is $1$. Hence $\TAU$ is the largest of the "
        r"values at which such a sum is $1$, and a set of leading classes attains it."
    )
    return [*_by_threshold(page, step), say(words.replace("TAU", _tau(step.goal.loss))), *_danskin(step)]


@narrator("rising_slopes", idea="The maximiser in the conjugate is found by one multiplier.")
def _rising(page: Telling, step: Checked) -> list[Block]:
    return [*_by_threshold(page, step), *_danskin(step)]


@narrator("inverted_slopes")
def _inverted(page: Telling, step: Checked) -> list[Block]:
    return [
        say("Solving for $p_y$ gives the formula, with any constant that all slopes share put into the multiplier.")
    ]


def _clause(step: Checked) -> Vector:
    return predictions(step.goal.loss).read(step.goal.formula, step.goal.loss.inside, P, V)[0]


@statement_by("rising_slopes")
def _states_slopes(page: Telling, finding: Description, step: Checked) -> list[Block]:
    loss, tau = step.goal.loss, _tau(step.goal.loss)
    lead = "The score vector $v$ is optimal for just one $p$"
    if finding.key == "gradient":
        lead = r"The gradient of $\ell_y$ at $v$ is $p - e_y$, for the one $p$ for which $v$ is optimal"
    if len(finding.clauses) > 1:
        return [say(lead + ".")]
    rows = [(x, x.term) for x in by_class("h_@'(p_@)", _clause(step))]
    words = (
        rf". For some $\{tau}$, this $p$ has $h_y'(p_y) = v_y - \{tau}$ where $p_y > 0$ and $h_y'(0) \ge v_y - \{tau}$ "
    )
    return [say(lead + words + "elsewhere, with"), equations(regularizer_of(loss).positive, rows)]


@statement_by("inverted_slopes")
def _states_inverse(page: Telling, finding: Description, step: Checked) -> list[Block]:
    loss, tau = step.goal.loss, _tau(step.goal.loss)
    shifted = mapped(_clause(step), lambda x: tm.plug(x, {V: Entry(V, tm.EACH) - sp.Symbol(tau)}))
    rows = [(x, x.term) for x in by_class("p_@", shifted)]
    return [say(rf"With the one $\{tau}$ at which they sum to $1$, the entries of $p$ are"), equations(loss.ctx, rows)]
