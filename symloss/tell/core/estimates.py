"""Proofs by a classical inequality, by a bound on one subterm, and at the class of an extremum."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.normal import is_zero, normal
from symloss.algebra.terms import EACH, ONE
from symloss.kernel.core.goals import Sign
from symloss.kernel.core.proofs import Checked
from symloss.kernel.core.rules.inequalities import Instance, instance
from symloss.kernel.core.rules.signs import interval
from symloss.record.prose import Block, Text
from symloss.tell.core.signs import argument, established, hard, is_routine, side_conditions
from symloss.tell.page.names import Function
from symloss.tell.page.phrases import capitalised, joined, say, text
from symloss.tell.page.relations import Line, Side, chain, inline, substituting
from symloss.tell.page.telling import Telling, narrator
from symloss.tidy.gather import shorter
from symloss.tidy.printing import is_short, neat

_REASONS = {
    "gibbs": r"since $\log t \le t - 1$ for all $t > 0$",
    "log_sum": "by the log-sum inequality",
    "means": "by the inequality of arithmetic and geometric means",
    "squares": "as no square is negative",
    "cauchy_schwarz": "by the Cauchy–Schwarz inequality",
    "absolute_products": "by the Cauchy–Schwarz inequality",
    "square_of_sum": "as no cross term of the square is negative",
    "holder": "by Hölder's inequality",
    "pinsker": "by Pinsker's inequality",
    "cross_terms": r"expanding the square, and using $2ab \ge -a^2 - b^2$ in each cross term",
    "some_terms": "as no term of the sum is negative",
    "maximum": "as a maximum is at least each of its terms",
    "minimum": "as a minimum is at most each of its terms",
}


def instance_of(step: Checked) -> Instance:
    certificate = step.certificate
    return instance(certificate["name"], certificate["terms"], certificate.get("guard", ONE), step.goal.ctx)


def tidied(x: Expr, ctx: Context) -> Expr:
    """A sum stays one sum, unless it has a much shorter form."""
    if isinstance(x, tm.ClassSum):
        body, guard = x.at(EACH)
        x = x.of(EACH, shorter(body, neat(body, ctx)), guard)
    return shorter(x, neat(x, ctx))


def _counted(x: Expr, ctx: Context) -> Expr:
    """With n for the sum of 1, and 1 for that of a distribution."""
    sums = (term for term in tm.subterms(x) if isinstance(term, tm.ClassSum) and tm.is_closed(term))
    return tm.substitute(x, {term: form for term in sums if not (form := normal(term, ctx)).has(tm.Over)})


def grounds(page: Telling, step: Checked, strict: Checked | None = None) -> tuple[list[Block], Text]:
    """What has to be shown before a classical inequality is used, and the words with which it is then used.

    `strict` has the strict convexity among its premises, where the step itself has only the weak one.
    """
    name, terms = step.certificate["name"], step.certificate["terms"]
    if name in _REASONS:
        return side_conditions(page, step.premises), text(_REASONS[name])
    f, t = terms[:2]
    curvature = derivative(derivative(f, t), t)
    steps = [*(strict.premises if strict else ()), *step.premises]
    curvatures = [x for x in steps if isinstance(x.goal, Sign) and x.goal.expr == curvature]
    convex = min(curvatures, key=lambda x: x.goal.relation != ">")
    head = page.letter("fgh") + ("_i" if EACH in tm.symbols(f) else "")
    function = page.names[step] = Function(head, t, f)
    blocks: list[Block] = [say("Let #1.", inline(convex.goal.ctx, function.named, "==", f))]
    blocks += established(page, "Then ", convex, function.derivative(2))
    blocks += side_conditions(page, [x for x in step.premises if x not in curvatures])
    if name == "jensen":
        return blocks, text(f"by Jensen's inequality for the convex function ${function.head}$")
    if name == "tangent":
        ctx, ends = step.goal.ctx, (function.at(terms[5]), function.derivative().at(terms[5]))
        blocks.append(say("Also #1.", joined([inline(ctx, x, "==", neat(x.term, ctx)) for x in ends])))
    return blocks, text(f"so ${function.head}$ lies above its tangent at $#1$, and", terms[5])


def lead_in(reason: Text) -> Text:
    """The reason as the start of a sentence that a display ends."""
    return capitalised(reason if str(reason[-1]).endswith(" and") else (*reason, ","))


@narrator("classical", idea="This is a case of a classical inequality.")
def _classical(page: Telling, step: Checked) -> list[Block]:
    found, ctx, relation = instance_of(step), step.goal.ctx, step.goal.relation
    blocks, reason = grounds(page, step)
    lines = [Line(relation, tidied(found.small, ctx))]
    if lines[0].side != 0 and is_zero(found.small, ctx):
        lines.append(Line("==", 0))
    blocks += [say("#1", lead_in(reason)), chain(ctx, _counted(found.large, ctx), *lines, by=[step])]
    if relation == ">":
        tie = tm.entry(found.tie, step.certificate["strict_at"])
        untied = inline(ctx, neat(tie, ctx), "!=", 0, by=step.premises)
        blocks.append(say("The inequality is strict because #1.", untied))
    return blocks


@narrator("subtract")
def _subtract(page: Telling, step: Checked) -> list[Block]:
    *conditions, multiplier, gap, rest = step.premises
    blocks = page.tell(gap) if gap.rule == "classical" else established(page, "We have ", gap)
    blocks += side_conditions(page, [*conditions, multiplier])
    factor = neat(multiplier.goal.expr, step.goal.ctx)
    scaled = text("Multiplied by $#1$, this", factor) if not factor.is_Rational else text("This")
    if rest.goal.expr == 0:
        return [*blocks, say("#1 gives the claim.", scaled)]
    if is_routine(rest):
        return [*blocks, *established(page, text("#1 gives the claim, as ", scaled), rest)]
    return [*blocks, *established(page, text("#1 reduces the claim to ", scaled), rest)]


@narrator("at_bound")
def _at_bound(page: Telling, step: Checked) -> list[Block]:
    *conditions, slope, bounded, rest = step.premises
    term, bound, side = (step.certificate[key] for key in ("term", "bound", "side"))
    ctx, relation = step.goal.ctx, bounded.goal.relation
    estimate = inline(ctx, term, relation if side > 0 else relation.replace(">", "<"), tidied(bound, ctx), by=[bounded])
    way = "increases" if side > 0 else "decreases"
    is_tight = is_zero(rest.goal.expr, ctx)
    if term.is_Symbol and is_tight and is_short(step.goal.expr, 80):
        t = step.certificate["variable"]
        f = Function(page.letter("hGHFKJ"), t, tm.substitute(step.goal.expr, {term: t}))
        blocks: list[Block] = [say("Let #1.", inline(slope.goal.ctx, f.named, "==", f.term))]
        blocks += established(page, f"It {way}, as ", slope, f.derivative(), side)
        ends = inline(ctx, f.at(term), step.goal.relation, f.at(bound), "==", 0, by=[step])
        last = say("So #1 gives #2.", estimate, ends)
        blocks += [last, *side_conditions(page, [bounded, *conditions])]
    else:
        if is_tight:
            is_linear = step.certificate["variable"] not in tm.symbols(slope.goal.expr)
            blocks = [say("This follows from #1." if is_linear else "By monotonicity it is enough that #1.", estimate)]
        else:
            blocks = [say(f"The difference of the two sides {way} with $#1$, and #2.", term, estimate)]
        if bounded.rule != "classical" or bounded.certificate["name"] not in ("maximum", "minimum"):
            blocks += _why(page, bounded)
        blocks += side_conditions(page, [*conditions, slope])
    return blocks if is_tight else [*blocks, *established(page, "At that bound the claim is ", rest)]


def _why(page: Telling, step: Checked) -> list[Block]:
    return [say("This is clear.")] if is_routine(step) and step.goal.expr.has(tm.Over) else argument(page, step)


@narrator("rescale")
def _rescale(page: Telling, step: Checked) -> list[Block]:
    *conditions, last = step.premises
    term, unit, power, variable = (step.certificate[key] for key in ("term", "unit", "power", "variable"))
    change = text("With #1 this is ", substituting(term, unit * sp.Pow(variable, power)))
    return [*side_conditions(page, conditions), *established(page, change, last)]


@narrator("attained")
def _attained(page: Telling, step: Checked) -> list[Block]:
    *conditions, last = step.premises
    choice = say(
        "Let $#1$ be a class at which $#2$ is attained.", step.certificate["index"], step.certificate["extremum"]
    )
    if last.rule in ("classical", "at_bound"):
        return [*side_conditions(page, conditions), choice, *page.tell(last)]
    lead = "The claim is then " if hard(page, [last]) else "Then "
    return [*side_conditions(page, conditions), choice, *established(page, lead, last)]


@narrator("above_its_chord")
def _chord(page: Telling, step: Checked) -> list[Block]:
    *conditions, start, end, concave = step.premises
    goal, x = step.goal, step.certificate["variable"]
    f = Function(page.letter("hGHFKJ"), x, goal.expr)
    limits = []
    for at, side, proof in zip(interval(x, goal.ctx), (1, -1), (start, end)):
        value, ctx = neat(proof.goal.expr, proof.goal.ctx), proof.goal.ctx
        sign: tuple[Side | str, ...] = () if value.is_Rational else (">=", 0)
        limits.append(inline(ctx, f.beside(at, side, ctx), "==", value, *sign, by=[proof]))
    return [
        say("Let #1.", inline(goal.ctx, f.named, "==", neat(goal.expr, goal.ctx))),
        *established(page, "It is concave, as ", concave, f.derivative(2), -1),
        say("So it lies above the chord between #1 and #2.", *limits),
        *side_conditions(page, [start, end, *conditions]),
    ]


@narrator("by_squaring")
def _by_squaring(page: Telling, step: Checked) -> list[Block]:
    *conditions, large, squares = step.premises
    blocks = established(page, "Here ", large) + side_conditions(page, conditions)
    return [*blocks, *established(page, "So we may square both sides, which gives ", squares)]
