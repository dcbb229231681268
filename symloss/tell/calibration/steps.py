"""Sentences that several proofs of calibration and mixability use."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.limits import SMALL, leading
from symloss.algebra.terms import P
from symloss.kernel.core.goals import Concave
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Equals
from symloss.kernel.losses.rules.calibration.cells import largest
from symloss.record.prose import Block, Text
from symloss.tell.core.inequalities import plainest
from symloss.tell.core.signs import established, is_routine
from symloss.tell.core.subjects import Subject
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import asymptotic, form_of, inline
from symloss.tell.page.telling import Telling, source
from symloss.tell.page.verdicts import asserted
from symloss.tell.probability.properness import risk_head
from symloss.tidy.printing import is_short, neat, tree


def recalled(page: Telling, verdict: Checked, then: Text = ()) -> list[Block]:
    """`By Proposition 2, the loss is proper, so` what `then` says; or the proof of that verdict."""
    if source(verdict):
        return [say("By #1, #2#3.", source(verdict), asserted(verdict.goal), text(", so #1", then) if then else ())]
    blocks = page.tell(verdict)
    return [*blocks, say("So #1.", then)] if then else blocks


def by_bayes_risk(step: Checked) -> Text:
    """`By Proposition 3,` for the Bayes risk that the step rests on."""
    cited = [source(x) for x in step.premises if isinstance(x.goal, Equals) and source(x)]
    return text("By #1,", cited[0]) if cited else text("Here")


def shown(x: Expr, ctx: Context) -> Text:
    return form_of(x, neat(x, ctx), ctx)


def on_both_sides(changes: list[Named], ctx: Context) -> Text:
    """How two terms in epsilon behave near 0."""
    vanishing = [x for x in changes if leading(x.term, ctx).coefficient == 0]
    if vanishing:
        return text(r"#1 vanishes for all small $\varepsilon > 0$", vanishing[0].text)
    return text(r"#1 as $\varepsilon \to 0^+$", joined([_order(x, ctx) for x in changes]))


def _order(change: Named, ctx: Context) -> Text:
    term = leading(change.term, ctx)
    if term.power == 0 and term.logs == 0 or SMALL not in tm.symbols(change.term):
        return text("#1 tends to #2", change.text, shown(term.coefficient, ctx))
    return asymptotic(change, ctx)


def slope_signs(
    page: Telling, slope: Function, ctx: Context, point: Expr, signs: list[tuple[Checked, int]]
) -> list[Block]:
    """The formula for a derivative, and its sign on each side of a point. Steps prove that of `turn` times it."""
    first, turn = signs[0]
    formula = plainest(slope.term, ">=" if turn > 0 else "<=", first.goal.ctx)
    if len(signs) == 1 or not all(is_routine(x) for x, _ in signs) or not is_short(formula):
        leads = ("Then ", "Likewise ")
        return [x for lead, (sign, turn) in zip(leads, signs) for x in established(page, lead, sign, slope, turn)]
    left, right = (inline(x.goal.ctx, slope.named, ">=" if turn > 0 else "<=", 0, by=[x]) for x, turn in signs)
    derived = inline(ctx, slope.named, "==", formula)
    return [say("Then #1, so #2 to the left of $#3$ and #4 to its right.", derived, left, point, right)]


def split_risk(page: Telling, step: Checked, lead: Text, risk: Expr, ctx: Context) -> tuple[list[Block], Named]:
    """The Bayes risk as R(p) - a max_i p_i with R concave, and the bound a (max_i p_i - p_k)/n on the excess risk."""
    loss, rate, rest = step.goal.loss, step.certificate["rate"], step.certificate["rest"]
    maximum = tm.ClassMax.of(tm.EACH, tm.Entry(P, tm.EACH))
    excess = rate * (maximum - tm.Entry(P, tm.K)) / loss.n
    bound = Named(r"#1 \left(\max_i p_i - p_k\right)", excess, (tree(neat(rate / loss.n, loss.ctx)),))
    left, whole = Named(f"{risk_head(page, loss)}(p)", risk), rest - rate * largest(loss)
    if P not in tm.symbols(rest):
        form = Named("#1", whole, (tree(rest - rate * maximum),))
        return [say("#1 #2.", lead, inline(ctx, left, "==", form, by=step.premises))], bound
    name = page.letter("RS")
    form = Named(f"{name}(p) - #1", whole, (tree(rate * maximum),))
    concave = next(x for x in step.premises if isinstance(x.goal, Concave))
    split = inline(ctx, left, "==", form, by=step.premises)
    definition = inline(loss.inside, Named(f"{name}(p)", rest), "==", rest)
    return [say("#1 #2 with #3.", lead, split, definition), *page.tell(concave, Subject(name))], bound
