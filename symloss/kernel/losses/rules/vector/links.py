"""Rules for a probability loss composed with a given link, whose predictions are the scores in the link's range."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import along
from symloss.algebra.normal import is_zero
from symloss.algebra.terms import EACH, ONE, D, Entry, P, T, V, Vector
from symloss.kernel.core.goals import Goal, met, require, smooth
from symloss.kernel.losses.goals import Equals, Holds, Shows, same_formula
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import Predictions, inner_loss, predictions
from symloss.kernel.losses.rules.vector.consistency import KEY, rises
from symloss.kernel.losses.rules.vector.optimum import is_risk
from symloss.kernel.losses.theorems import theorem
from symloss.kernel.losses.vectors import after, listed
from symloss.record.families import Losses
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition

CANONICAL = t.Var("canonical")


def has_vector_link(d: Definition) -> bool:
    return d.link is not None and (d.classes != 2 if d.link == CANONICAL else not d.scalar_score)


WITH_VECTOR_LINK = Losses("a loss that is composed with a link to a vector of scores", has_vector_link)
WITHOUT_VECTOR_LINK = Losses(
    "a loss on scores that do not come from a vector link, whose range may be curved",
    lambda d: d.is_score_loss and not has_vector_link(d),
)
_BEHIND_INVERSE = f"gradient hessian convex inverse_link link partial_loss bayes_risk proper_composite {KEY}"


def given_link(loss: Loss) -> tuple[Predictions, Vector, list[Goal]]:
    """The probability loss, the link as a function of p, and the goals under which it has a value."""
    require(loss.definition.domain is None, "the scores are restricted")
    base, link = predictions(inner_loss(loss)), loss.definition.link or ()
    if link != CANONICAL:
        vector, goals = base.read(link, loss.inside, P)
    else:
        last = base.partial(loss.n)
        vector, goals = after(base.vector(lambda y: last - base.partial(y)), V, base.whole(P)), base.goals
    centred = base.same(base.vector(lambda _: base.sum(vector)), base.vector(lambda _: tm.ZERO), loss.inside)
    return base, vector, [*goals, *(centred if loss.definition.scores != "free" else ())]


def with_inverse(loss: Loss, inverse: t.Formula, restricted: int) -> Loss:
    """The composition with an inverse link; if `restricted`, on the scores at which that is positive."""
    places = [t.number(k + 1) for k in range(len(inverse))] if isinstance(inverse, tuple) else [t.Var("i")]
    entries = (t.substitute(x, {"y": place}) for x, place in zip(t.entries(inverse), places))
    positive = [t.Compare((">",), (x, t.number(0))) for x in entries]
    domain = None if not restricted else positive[0] if len(positive) == 1 else t.Logic("and", tuple(positive))
    return replace(loss, definition=replace(loss.definition, link=None, inverse_link=inverse, domain=domain))


def _undone(loss: Loss, inverse: t.Formula) -> tuple[Predictions, Vector, Vector, list[Goal]]:
    """The probability loss, the link and `inverse` as vectors, and goals under which `inverse` undoes the link."""
    base, link, goals = given_link(loss)
    report = base.read(inverse, loss.ctx, V)[0]
    back = [loss.read(inverse, y, loss.inside, {V: link}) for y in loss.classes]
    goals += [g for _, needs in back for g in met(needs)]
    return base, link, report, [*goals, *base.same(after(report, V, link), base.whole(P), loss.inside)]


@theorem(Holds, Shows, Equals, answers=_BEHIND_INVERSE, about=WITH_VECTOR_LINK)
def inverted_vector_link(goal: Holds | Shows | Equals, inverse: t.Formula, restricted: int) -> list[Goal]:
    """Composing with a link is composing with its inverse, on the link's range. If that range holds just one of each
    line of shifted scores, the inverse is constant along those lines; then convexity needs a flat range,
    with no crease."""
    _, link, report, goals = _undone(goal.loss, inverse)
    space = predictions(with_inverse(goal.loss, inverse, restricted))
    drift = space.vector(lambda k: tm.entry(after(link, P, report), k) - Entry(V, k))
    if not all(is_zero(x, space.ctx) for x in listed(drift)):
        shift = tm.entry(drift, ONE)
        flat = is_zero(along(along(shift, V, Entry(D, EACH)), V, Entry(D, EACH)), space.ctx)
        require(goal.key != "link" and not space.has_fixed_sum, "the link is not onto")
        require(flat or goal.key != "convex", "the range of the link is not flat")
        goals += smooth(shift, V, space.ctx) if goal.key == "convex" else []
        shifted = after(report, V, space.vector(lambda k: Entry(V, k) + T))
        goals += [*space.same(drift, space.vector(lambda _: shift), space.ctx), *space.same(shifted, report, space.ctx)]
    return [*space.goals, *goals, replace(goal, loss=space.loss)]


@theorem(Equals, Holds, proves="proper_composite inverse_link", about=WITH_VECTOR_LINK)
def one_to_one_link(goal: Equals | Holds, inverse: t.Formula) -> list[Goal]:
    """A strictly proper loss composed with a one-to-one link is proper composite on the link's range, and the inverse
    of the link recovers p."""
    base, _, _, goals = _undone(goal.loss, inverse)
    if isinstance(goal, Holds):
        require(goal.key == "proper_composite", "the inverse link is no verdict")
    else:
        require(goal.key == "inverse_link" and same_formula(goal.formula, inverse), "the formula is not the inverse")
    return [*goals, Holds(base.loss, "strictly_proper")]


@theorem(Equals, answers="link partial_loss bayes_risk", about=WITH_VECTOR_LINK)
def proper_behind_link(goal: Equals, inverse: t.Formula | None, strict: int = 0) -> list[Goal]:
    """A proper loss composed with a one-to-one link has that link, and its own partial losses and Bayes risk. The
    canonical link needs no inverse: reports with the same scores have the same losses.
    If `strict`, properness is shown in its strict form."""
    loss, ctx = goal.loss, goal.loss.inside
    require(inverse is not None or loss.definition.link == CANONICAL, "the link may not be one-to-one")
    base, link, goals = given_link(loss)
    goals = [*(goals if inverse is None else _undone(loss, inverse)[3]), *base.goals]
    if goal.key == "bayes_risk":
        goals += is_risk(goal, base.loss.risk, ctx)
    else:
        claimed, needs = base.read(goal.formula, ctx, P)
        true = link if goal.key == "link" else after(base.vector(base.partial), V, base.whole(P))
        goals += [*needs, *base.same(claimed, true, ctx)]
    return [*goals, Holds(base.loss, "strictly_proper" if strict else "proper")]


@theorem(Holds, proves="proper_composite", about=WITH_VECTOR_LINK)
def canonical_scores(goal: Holds) -> list[Goal]:
    """A smooth strictly proper loss is proper composite with its canonical link, which is the gradient of a strictly
    convex function and so one-to-one."""
    require(goal.loss.definition.link == CANONICAL, "the link is not the canonical one")
    base, _, goals = given_link(goal.loss)
    return [*goals, *base.smoothness, Holds(base.loss, "strictly_proper")]


@theorem(Holds, proves=KEY, about=WITH_VECTOR_LINK)
def link_keeps_order(goal: Holds, curve: Expr) -> list[Goal]:
    """A calibrated probability loss whose boundary values are its limits stays calibrated under a link with entries
    h(p_y), for an increasing h that may depend on the whole of p."""
    base, link, goals = given_link(goal.loss)
    return [*goals, *base.goals, *rises(base, link, P, curve, goal.loss.inside), Holds(base.loss, KEY)]
