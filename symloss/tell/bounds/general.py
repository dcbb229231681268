"""A regret bound as authors state it, and the arguments that hold for any target."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.limits import SMALL, near_zero
from symloss.algebra.normal import normal
from symloss.algebra.terms import ONE, THETA, ZERO
from symloss.kernel.core.goals import Goal
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.predictions import space_of
from symloss.kernel.losses.regularizer import KIND
from symloss.kernel.losses.rules.bounds import general as rules
from symloss.kernel.losses.rules.bounds.thresholds import margin_loss
from symloss.record.findings import Result
from symloss.record.prose import Block, Text
from symloss.record.questions import QUANTITIES
from symloss.syntax import tree as t
from symloss.syntax.definition import ZERO_ONE
from symloss.tell.calibration.steps import shown
from symloss.tell.core.signs import established
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import say, text
from symloss.tell.page.relations import inline, point, result_rows
from symloss.tell.page.results import opening
from symloss.tell.page.telling import Telling, argued, narrator, source, statement
from symloss.tidy.printing import neat, tree

_LONGEST_REPEATED = 60


def premise(step: Checked, goal: Goal) -> Checked:
    return next(x for x in step.premises if x.goal == goal)


def cited(step: Checked, key: str) -> Text:
    """The reference to the finding with this key, on which the step rests."""
    return next(source(x) for x in step.premises if isinstance(x.goal, Equals | Holds) and x.goal.key == key)


def head(step: Checked) -> str:
    return QUANTITIES[step.goal.key].symbol.removesuffix(r"(\theta)")


def regret_noun(step: Checked) -> str:
    task = step.goal.loss.definition.target
    return "0-1 regret" if task == ZERO_ONE else f"top-{task.top} regret" if task.top else "target regret"


def _power_below(step: Checked) -> tuple[Expr, int] | None:
    """c and k such that the step has shown the bound to be at least c theta^k."""
    if step.rule in ("best_bound", "cite"):
        return _power_below(step.premises[-1])
    if step.rule == "above_a_power":
        return step.certificate["rate"], step.certificate["power"]
    if argued(step).rule == "linear_loss":
        return argued(step).certificate["rate"] / step.goal.loss.n, 1
    return None


def _for_predictors(page: Telling, step: Checked) -> list[Block]:
    """By Jensen's inequality a convex bound on the regrets is one on their means."""
    loss, letter = step.goal.loss, page.letter("ERD")
    task = loss.definition.target
    risk = "0-1 risk" if task == ZERO_ONE else f"top-{task.top} error" if task.top else "target risk"
    words = (
        f"So on any distribution of examples, a predictor with the excess risk ${letter}$ for the loss has an excess "
        rf"{risk} ${letter}_0$ with ${head(step)}({letter}_0) \le {letter}$"
    )
    if (below := _power_below(step)) is None:
        return [say(f"{words}.")]
    factor, root = neat(1 / below[0], loss.ctx), sp.Rational(1, below[1])
    inverse = sp.Pow(factor * sp.Symbol(letter), root, evaluate=root == 1 or (factor**root).is_Rational is True)
    return [say(f"{words}; hence ${letter}_0$ is at most $#1$.", inverse)]


@statement(rules.TRANSFORM, rules.BOUND)
def _stated(page: Telling, result: Result, step: Checked) -> list[Block]:
    name = head(step)
    implies = rf"a {regret_noun(step)} of $\theta$ implies a regret of at least ${name}(\theta)$ for the loss"
    if result.key == rules.TRANSFORM:
        words = f"the largest convex function ${name}$ such that {implies} is"
    elif step.rule == "best_bound" and t.size(t.entries(result.formula)[0]) > _LONGEST_REPEATED:
        words = rf"A {regret_noun(step)} of $\theta$ implies a regret of at least ${name}(\theta) = \Psi(\theta)$"
        words += r" for the loss, with $\Psi$ from #1, and no larger convex function has this property."
        return [say(words, source(step.premises[0]))]
    elif step.rule == "best_bound":
        words = f"{implies}, and no larger convex function has this property, where"
    else:
        words = f"{implies}. This convex bound may not be tight:"
    formula = [*opening(result, text(words)), result_rows(step, rf"{name}(\theta)")]
    if step.goal.loss.read(step.goal.formula, ONE, step.goal.loss.ctx)[0] == 0:
        return [*formula, say("So the excess risk for the loss gives no bound on that for the target.")]
    return [*formula, *_for_predictors(page.branch(), step)]


@narrator("bound_rises")
def _rises(page: Telling, step: Checked) -> list[Block]:
    words = r"The convex bound of #1 has a positive slope at $0$, so it is positive for every positive regret."
    return [say(words, source(step.premises[-1]))]


@narrator("best_bound")
def _best(page: Telling, step: Checked) -> list[Block]:
    return [say("This is the calibration function of #1.", source(step.premises[0]))]


@narrator("above_a_power")
def _above(page: Telling, step: Checked) -> list[Block]:
    ctx, rate, power = step.goal.loss.ctx, step.certificate["rate"], step.certificate["power"]
    line = ctx.between(THETA, 0, rules.largest_regret(step.goal))
    bound = Function(head(step), THETA, rules.claimed(step.goal, line)[0])
    blocks = page.tell(step.premises[-1])
    if normal(bound.term - rate * THETA**power, line) == 0:
        return blocks
    below = shown(rate * THETA**power, ctx)
    if power == 1:
        words = f"Finally, the convex function ${bound.head}$ lies above its tangent #1 at $0$."
        return [*blocks, say(words, below, fresh=True)]
    curved = step.premises[-2]
    slack = Named(rf"{bound.head}''(\theta) - #1", curved.goal.expr, (tree(2 * rate),))
    close = say(rf"As ${bound.head}$ is least at $0$, where it vanishes, ${bound.head}(\theta)$ is at least #1.", below)
    if not step.certificate.get("by_fourth"):
        return [*blocks, *established(page, "Finally, ", curved, slack), close]
    starts = (inline(ctx, bound.derivative(k).beside(ZERO, 1, ctx), "==", x) for k, x in ((2, 2 * rate), (3, 0)))
    least = say(f"With #1 and #2, this makes ${bound.head}''$ least at $0$.", *starts)
    return [*blocks, *established(page, "Finally, ", curved, bound.derivative(4)), least, close]


@narrator("tie_costs_nothing", idea="A prediction that ties all classes is optimal for a class that is certain.")
def _tie(page: Telling, step: Checked) -> list[Block]:
    loss, y, least = step.goal.loss, step.certificate["y"], step.premises[-1]
    certain = (
        f"If class ${y}$ is certain, there is then no regret for the loss. But the tie may be decoded to a wrong "
        r"class, which has the largest 0-1 regret, $1$. Hence the convex function $\Psi$ vanishes."
    )
    if loss.kind == KIND:
        slack = Named(rf"\Omega(p) - \Omega(e_{y})", least.goal.expr)
        zero = say(rf"So $\ell_{y}(0) = \Omega^*(0) + \Omega(e_{y}) = 0$, which is the least value.")
        return [*established(page, "Inside the simplex, ", least, slack), zero, say(certain)]
    space, rise = space_of(loss), step.certificate.get("rise", ZERO)
    floor, ctx = neat(space.partial(y) - least.goal.expr, space.ctx), near_zero(loss.ctx)
    tie = rules.tied_prediction(space, rise)
    entries = tie if isinstance(tie, tuple) else (tie,) if rise == 0 else tuple(tm.entry(tie, k) for k in (1, 2, 3))
    place = text("$0$") if loss.definition.scalar_score else point("v", entries, ctx)
    verb = r"tends to #3 as $\varepsilon \to 0$" if SMALL in tm.symbols(rise) else "is #3"
    slack = Named(rf"\ell_{y}(v) - #1" if floor else rf"\ell_{y}(v)", least.goal.expr, (tree(floor),) if floor else ())
    return [
        say(
            rf"At #1, which ties class $#2$ and another at the top, its loss {verb}.", place, y, shown(floor, loss.ctx)
        ),
        *established(page, "That is the infimum, since ", least, slack),
        say(certain),
    ]


def _times(factor: Expr, latex: str) -> Text:
    return text(f"${latex}$") if factor == 1 else text(f"$#1$ times ${latex}$", factor)


@narrator("by_strong_properness", idea="Both regrets are compared with the distance to the estimated probabilities.")
def _by_modulus(page: Telling, step: Checked) -> list[Block]:
    loss, width = step.goal.loss, step.certificate["width"]
    modulus = loss.read(step.certificate["modulus"], ONE, loss.ctx)[0]
    if loss.definition.is_score_loss:
        estimate = say(
            "By #1, each prediction is optimal for some $q$ inside the simplex.", cited(step, "inverse_link")
        )
    else:
        estimate = say("By #1, each report $q$ is optimal for itself.", cited(step, "proper"))
    return [
        estimate,
        say(
            r"By #1 its decision is then a best one for $q$. No decision costs more than another by more than #2 on "
            r"any class, so its regret $\theta$ at $p$ is at most #3.",
            cited(step, "calibrated"),
            shown(width, loss.ctx),
            _times(width, r"\|p - q\|_1"),
        ),
        say(
            r"By #1 the regret for the loss is at least #2.",
            cited(step, "strong_properness"),
            _times(modulus / 2, r"\|p - q\|_1^2"),
        ),
    ]


@narrator("sum_of_thresholds", idea="Both regrets add up over the thresholds, so Jensen's inequality applies.")
def _thresholds(page: Telling, step: Checked) -> list[Block]:
    loss, single = step.goal.loss, step.premises[-1]
    binary = margin_loss(loss, step.certificate["margin"])
    phi = inline(binary.ctx, Named(r"\phi(v)", binary.score(ONE)[0]), "==", step.certificate["margin"])
    score, name = "v_j" if step.certificate["direction"] > 0 else "-v_j", page.letter("fgh")
    f = Named(rf"{name}(\theta)", binary.read(step.certificate["single"], ONE, binary.ctx)[0])
    return [
        say(
            rf"The loss is the sum over the thresholds $j < n$ of the margin loss #1 of the score ${score}$, for the "
            r"question whether $y > j$. Consider first one threshold, and let $\eta$ be the probability of $y > j$. In "
            r"this paragraph $L$, $\BayesRisk$ and $\Psi$ are those of $\phi$.",
            phi,
        ),
        *page.tell(single),
        say(
            "So one threshold has the calibration function #1.",
            inline(binary.ctx.between(THETA, 0, 1), f, "==", step.certificate["single"]),
        ),
        say(
            r"Let $\theta_j$ be the 0-1 regret at threshold $j$. The cost $|d - y|$ counts the thresholds between $d$ "
            r"and $y$. The decision keeps the number of positive answers and moves them to the first thresholds, "
            r"where $y > j$ is most probable. So its regret $\theta$ is at most $\sum_j \theta_j$. By Jensen's "
            rf"inequality the regret for the loss is at least $\sum_j {name}(\theta_j) \ge (n - 1)\, "
            rf"{name}(\theta/(n - 1))$. If only the classes $1$ and $n$ occur, all thresholds pose the same question, "
            "and equal scores attain this bound.",
            fresh=True,
        ),
    ]
