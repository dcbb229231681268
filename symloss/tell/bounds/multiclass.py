"""Regret bounds with any number of classes: averaging two probabilities, and where that adds least to the risk."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.terms import T, Y
from symloss.kernel.core.goals import Sign
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import predictions
from symloss.kernel.losses.rules.bounds import multiclass as rules
from symloss.kernel.losses.rules.bounds.general import TRANSFORM
from symloss.kernel.losses.rules.bounds.multiclass import FALLING, RISING, Entropy, Ordered, S
from symloss.record.prose import Block
from symloss.tell.bounds.general import premise
from symloss.tell.calibration.steps import by_bayes_risk, shown
from symloss.tell.core.signs import established
from symloss.tell.core.subjects import Subject
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import say, text
from symloss.tell.page.relations import inline
from symloss.tell.page.telling import Telling, narrator
from symloss.tidy.printing import neat, tree

_IDEA = "A wrong ranking costs at least what averaging the two probabilities adds to the Bayes risk."


def entropy_in(step: Checked) -> Entropy:
    given = step.certificate
    return Entropy(step.goal.loss, given["outer"], given["summand"], given.get("sign", 0))


def as_entropy(page: Telling, step: Checked) -> tuple[list[Block], Function, Function | None]:
    """The Bayes risk in terms of h and, unless it is affine, G; and that h is convex."""
    entropy, ctx = entropy_in(step), step.goal.loss.inside
    h = Function(page.letter("hgH"), T, entropy.summand)
    summand, total = inline(entropy.line, h.named, "==", h.term), rf"\sum_i {h.head}(p_i)"
    if entropy.g(order=1) == 1:
        g, shift = None, -entropy.g(tm.ZERO)
        form = Named(f"#1 - {total}" if shift else f"-{total}", entropy.risk, (tree(shift),) if shift else ())
        names = summand
    else:
        g = Function(page.letter("GFK"), S, entropy.outer)
        form = Named(rf"-{g.head}\left({total}\right)", entropy.risk)
        names = text("#1 and #2", summand, inline(entropy.sums, g.named, "==", g.term))
    risk = inline(ctx, Named(r"\BayesRisk(p)", entropy.risk), "==", form)
    convex = premise(step, Sign(entropy.h(order=2), ">", entropy.line))
    blocks = [
        say("#1 #2 with #3.", by_bayes_risk(step), risk, names),
        *established(page, "Here ", convex, h.derivative(2)),
    ]
    if g is not None:
        blocks += established(page, "Also ", premise(step, Sign(entropy.g(order=1), ">", entropy.sums)), g.derivative())
    return blocks, h, g


@narrator("falls_with_own_entry")
def _ordered(page: Telling, step: Checked) -> list[Block]:
    space, falls = predictions(step.goal.loss), step.premises[-1]
    f = Function(page.letter("fFJ"), T, step.certificate["curve"])
    noun = "report" if space.are_reports else "score vector"
    formula = inline(falls.goal.ctx, f.named, "==", neat(f.term, falls.goal.ctx))
    return [
        say(rf"Fix a {noun} $v$. Then $\ell_y(v) = {f.head}(v_y)$ for every class, with #1.", formula),
        *established(page, "Here ", falls, f.derivative(), -1),
        say(r"So $v_j \ge v_i$ implies $\ell_j(v) \le \ell_i(v)$."),
    ]


@narrator("own_score_is_subtracted")
def _fenchel(page: Telling, step: Checked) -> list[Block]:
    return [say(r"As $\Omega$ has one value at all vertices, $\ell_i(v) - \ell_j(v) = v_j - v_i$.")]


def _averaged(page: Telling, step: Checked) -> list[Block]:
    pairs = rules.top_classes(step.goal.loss)
    if pairs == 1:
        words = (
            r"Let $v$ rank $j$ first, let $i$ be a most probable class, and let $\theta = p_i - p_j$. Let $\bar p$ be "
            r"$p$ with $p_i$ and $p_j$ replaced by their mean $m$."
        )
    else:
        words = (
            f"Pair each class $i$ that is among the {pairs} most probable, but not among the top {pairs} of $v$, with "
            r"a class $j$ of which the opposite is true. The differences $p_i - p_j$ add up to the regret $\theta$. "
            r"Let $\bar p$ be $p$ with each pair replaced by its mean $m$."
        )
    then = (
        r"Then $L(p, v) \ge L(\bar p, v)$, so the regret for the loss is at least the gap "
        r"$\BayesRisk(\bar p) - \BayesRisk(p)$."
    )
    return [*page.tell(premise(step, Ordered(step.goal.loss))), say(f"{words} {then}")]


def _difference(page: Telling, step: Checked, h: Function) -> list[Block]:
    """How the second difference depends on its centre."""
    shape, name = step.certificate["shape"], h.head
    signs = [premise(step, goal) for goal in entropy_in(step).has_shape(shape)]
    lead = say(
        rf"Averaging $m + x$ and $m - x$ lowers the sum of the ${name}(p_i)$ by "
        rf"$\delta(m, x) = {name}(m + x) + {name}(m - x) - 2 {name}(m)$."
    )
    if signs[0].goal.expr == 0 and shape == FALLING:
        return [lead, say(f"As ${name}''$ is constant, this does not depend on $m$.")]
    if shape == RISING:
        least = rf"So $\delta(m, x) \ge {name}''(m)\, x^2/2$, where $x = \theta/2$ and $m \ge p_i/2 \ge 1/(2 n)$."
        return [lead, *established(page, "Now ", signs[0], h.derivative(3)), say(least)]
    if shape == FALLING:
        blocks = established(page, "Now ", signs[0], h.derivative(3), -1)
    else:
        mirrored = Named(f"{name}'''(t) + {name}'''(1 - t)", -signs[1].goal.expr)
        blocks = established(page, "Now ", signs[0], h.derivative(4)) + established(
            page, "Also ", signs[1], mirrored, -1
        )
    return [lead, *blocks, say(r"So $\delta(m, x)$ does not rise with $m$, which is at most $1/2$.")]


@narrator("two_classes_are_worst", idea=_IDEA)
def _two_classes(page: Telling, step: Checked) -> list[Block]:
    entropy, pairs = entropy_in(step), rules.top_classes(step.goal.loss)
    blocks = _averaged(page, step)
    form, h, g = as_entropy(page, step)
    blocks += [*form, *_difference(page, step, h)]
    if g is not None:
        concave = premise(step, Sign(-entropy.g(order=2), ">=", entropy.sums))
        blocks += established(page, "Moreover ", concave, g.derivative(2), -1)
        words = (
            rf"No entry of $\bar p$ exceeds $1/2$, so by convexity the sum of the ${h.head}(\bar p_i)$ is largest at "
            rf"$(1/2, 1/2, 0, \dots, 0)$. That is where ${g.head}$ is flattest."
        )
        blocks.append(say(words))
    if pairs > 1:
        blocks += page.tell(
            next(x for x in step.premises if getattr(x.goal, "variable", None) == T), Subject(f"1/{h.head}''")
        )
        close = (
            rf"As $1/{h.head}''$ is concave, $\delta$ is jointly convex. By Jensen's inequality its sum over at most "
            rf"{pairs} pairs is at least ${pairs}\, \delta(1/{2 * pairs}, \theta/{2 * pairs})$, "
            "which is the stated function."
        )
    else:
        close = (
            r"Hence the gap is least for $p = ((1 + \theta)/2, (1 - \theta)/2, 0, \dots, 0)$, where it is the stated "
            r"function. That is convex, as $\BayesRisk$ is concave."
        )
    if step.goal.key != TRANSFORM:
        return [*blocks, say(close)]
    place = r"$(1/2, 1/2, 0, \dots, 0)$" if pairs == 1 else f"the uniform distribution on {2 * pairs} classes"
    attained = (
        r"The bound is attained: as $\BayesRisk$ is differentiable, a nearly optimal prediction for a point inside "
        f"the simplex ranks the classes as that point does; let the point tend to {place} from the wrong side."
    )
    return [*blocks, say(f"{close} {attained}")]


@narrator("bounded_second_difference", idea=_IDEA)
def _bounded(page: Telling, step: Checked) -> list[Block]:
    entropy, bend, ctx = entropy_in(step), step.certificate["bend"], step.goal.loss.ctx
    blocks = _averaged(page, step)
    form, h, g = as_entropy(page, step)
    blocks += [*form, *_difference(page, step, h)]
    if g is None:
        return [*blocks, say(r"This gives the stated bound.")]
    curved = premise(step, Sign(bend * entropy.g(order=2), ">=", entropy.sums))
    flattest, place = entropy.flattest_sum(bend), "a vertex" if bend < 0 else "the centre"
    return [
        *blocks,
        *established(page, "Moreover ", curved, g.derivative(2), bend),
        say(
            f"The sum is {'largest' if bend < 0 else 'least'} at {place}, where it is #1. So the gap is at least #2 "
            r"times $\delta(m, \theta/2)$, which gives the stated bound.",
            shown(flattest, ctx),
            shown(entropy.g(flattest, 1), ctx),
        ),
    ]


@narrator("linear_loss", idea="Both regrets are piecewise linear, so only finitely many distributions count.")
def _linear(page: Telling, step: Checked) -> list[Block]:
    loss, given = step.goal.loss, step.certificate
    space, y = predictions(loss), loss.classes[0]
    share = tm.entry(given["report"], y)
    name = "y" if y == Y else "1"
    linear = given["level"] - given["rate"] * tm.Entry(tm.Q, y)
    blocks: list[Block] = [say(r"The loss of class $#1$ is $#2$ for the report $q$.", y, linear)]
    if not space.are_reports:
        report = inline(space.ctx, Named(f"q_{name}", share), "==", share)
        fills = say("These $q$ fill the open simplex, and rank the classes as $v$ does.")
        blocks = [say("The loss of class $#1$ is $#2$, where #3.", y, linear, report), fills]
    return [*blocks, corners_of_linear_loss(given["rate"], loss)]


def corners_of_linear_loss(rate: Expr, loss: Loss) -> Block:
    words = (
        r"Among the $q$ that rank $d$ first, $p \cdot q$ is largest at one that is uniform on a set that holds $d$. "
        r"Where the order of the entries of $p$ is fixed, the least regret of such a $q$ is therefore concave in $p$, "
        r"while the 0-1 regret is linear. So the convex envelope is spanned by the corners, the $p$ that are uniform "
        r"on $j$ classes. For a $d$ outside these, the 0-1 regret is $1/j$, and the best $q$ is uniform on them and "
        r"$d$. Its regret is $#1$. These points and the origin lie on the stated convex "
        r"function, whose first piece is $#2$."
    )
    j = tm.Index("j")
    return say(words, rate / (j * (j + 1)), rate * tm.THETA / loss.n)
