"""The gradient and the Hessian of a loss on a vector of scores, by the chain rule."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import along, derivative, partial
from symloss.algebra.context import Context, differs
from symloss.algebra.normal import normal
from symloss.algebra.terms import EACH, Entry, K, M, T, V, Vector, Y
from symloss.kernel.core.chains import check_line
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.predictions import Predictions, predictions, space_of
from symloss.kernel.losses.rules.vector.calculus import differentiated, without_idle_tests
from symloss.kernel.losses.vectors import after
from symloss.record.findings import Result
from symloss.record.prose import Block, Text
from symloss.record.questions import QUANTITIES
from symloss.syntax import tree as t
from symloss.tell.page.names import Function, Named, in_terms_of
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import Line, chain, equations, inline, result_rows
from symloss.tell.page.results import opening, stated
from symloss.tell.page.telling import Telling, argued, narrator, statement_by
from symloss.tell.vector.notation import S, stated_in_shares
from symloss.tell.vector.structure import Curves, Factoring
from symloss.tidy.printing import is_short, neat, tree
from symloss.tidy.vectors import loose, pair_curve, piecewise_tidy, with_indicators

_IDEA = "Apply the chain rule."
_PIECEWISE_AFFINE = r"Each $\ell_y$ is piecewise affine."
_AT_ONE_TERM = (
    "Away from ties each extremum is attained by one term, the same at all nearby scores, and so has the derivatives "
    "of that term."
)
_J = tm.Index("j")


def _indices(step: Checked) -> tuple[Expr, ...]:
    return (K,) if step.goal.key == "gradient" else (K, M)


def _symbol(step: Checked) -> str:
    return QUANTITIES[step.goal.key].symbol


def _off_ties(space: Predictions) -> Context:
    return replace(loose(space.ctx), generic=True)


def _has_pieces(space: Predictions) -> bool:
    return any(pieces.varies_in_pieces(space.partial(y), V) for y in space.loss.classes)


@statement_by("score_derivative", "derivative_of_curves", "derivative_through_report")
def _stated(page: Telling, result: Result, step: Checked) -> list[Block]:
    if not space_of(argued(step).goal.loss).has_entry_per_class:
        return stated(page, result, step)
    step = argued(step)
    space = predictions(step.goal.loss)
    free = ", with the scores taken as free," if space.has_fixed_sum else ""
    subject = text(f"{QUANTITIES[result.key].noun}{free} is")
    if result.key == "hessian" and result.off_ties is None and _has_pieces(space):
        subject = text("wherever it exists, #1", subject)
    if step.rule == "derivative_through_report":
        # The rule has checked that the formula is `short`, with the report for p.
        short = step.certificate["short"]
        renamed = tuple(t.rename_vectors(x, {"p": "s"}) for x in t.entries(short))
        goal = replace(step.goal, formula=renamed if isinstance(short, tuple) else renamed[0])
        return [
            *Factoring.of(step).named(page),
            *opening(result, subject),
            result_rows(replace(step, goal=goal), _symbol(step)),
        ]
    return stated_in_shares(result, step, subject, _symbol(step))


def _slope(f: Function, order: int, ctx: Context) -> Text:
    """`g'(t) = ...`, away from the kinks of g."""
    form = f.term
    for _ in range(order):
        form = without_idle_tests(derivative(form, T), ctx)
    return inline(replace(ctx, generic=True), f.derivative(order).named, "==", piecewise_tidy(form, ctx))


@narrator("derivative_of_curves", idea=_IDEA)
def _of_curves(page: Telling, step: Checked) -> list[Block]:
    curves, order = Curves.of(step), len(_indices(step))
    if order == 2 and step.goal.formula == t.number(0) and _has_pieces(curves.space):
        return [say(_PIECEWISE_AFFINE)]
    slopes = [_slope(f, order, step.goal.loss.ctx) for name in curves.present for f in curves.functions(name)]
    at = "'" * order + "(v_k)"
    made = curves.written(rf"\mathbf{{1}}[k = y]\, @{at}", rf"\mathbf{{1}}[k \ne y]\, @{at}")
    if order == 1:
        so = rf"So $\partial_k \ell_y(v) = {made}$, where #1."
    else:
        so = rf"So the mixed derivatives vanish, and $\partial_k^2 \ell_y(v) = {made}$, where #1."
    return [*curves.stated(page), say(so, joined(slopes))]


@narrator("score_derivative", idea=_IDEA)
def _by_the_rules(page: Telling, step: Checked) -> list[Block]:
    """With listed classes the formula is its own derivation."""
    if not space_of(step.goal.loss).has_entry_per_class:
        return []
    space, indices = predictions(step.goal.loss), _indices(step)
    if step.goal.formula == t.number(0) and len(indices) == 2 and _has_pieces(space):
        return [say(_PIECEWISE_AFFINE)]
    if space.ctx.explicit:
        return []
    with suppress(Rejected):
        if (curve := pair_curve(space.partial(Y), space.ctx)) is not None:
            return _of_pairs(step, Function(page.letter(), T, curve))
    ctx, x, k = _off_ties(space), space.partial(Y), indices[-1]
    if differentiated(x, (tm.Entry(V, K),), ctx).has(tm.ArgMax):
        return [say(_AT_ONE_TERM)]
    blocks: list[Block] = []
    if k == M:
        x = _by_the_chain_rule(x, K, ctx)[1]
        blocks.append(say("Differentiate #1 by $v_m$.", inline(ctx, Named(QUANTITIES["gradient"].symbol, x), "==", x)))
    slopes, plain = _by_the_chain_rule(x, k, ctx)
    if not is_short(x, 120):
        return []
    lead = text("As #1, the chain rule gives", joined(slopes) or text(rf"$\partial_{k} v_j = \mathbf{{1}}[j = {k}]$"))
    if not is_short(plain, 120):
        return [*blocks, say("#1 the stated formula.", lead)]
    return [*blocks, say("#1", lead), equations(ctx, [(Named(_symbol(step), plain), plain)])]


def _by_the_chain_rule(x: Expr, k: Expr, ctx: Context) -> tuple[list[Text], Expr]:
    """The derivatives by v_k of the innermost sums in the term, and that of the term with these put in."""
    totals = [s for s in tm.subterms(x) if isinstance(s, tm.ClassSum) and tm.is_closed(s) and V in tm.symbols(s)]
    slopes, plain = [], differentiated(x, (tm.Entry(V, k),), ctx)
    for total in (s for s in totals if not s.args[1].has(tm.ClassSum, tm.Extreme)):
        slope = partial(total, V, k)
        form = with_indicators(neat(slope, ctx), ctx)
        slopes.append(inline(ctx, Named(rf"\partial_{k} #1", slope, (tree(total),)), "==", form))
        plain = tm.substitute(plain, {slope: form})
    return slopes, plain


def _of_pairs(step: Checked, g: Function) -> list[Block]:
    space, indices = predictions(step.goal.loss), _indices(step)
    ctx, gap = _off_ties(space), Entry(V, EACH) - Entry(V, Y)
    whole, slope = in_terms_of(tm.ClassSum.of(EACH, g(gap), differs(EACH, Y)), g), g.derivative(len(indices))
    inner = (partial(gap, V, k) for k in indices)
    chained = in_terms_of(tm.ClassSum.of(EACH, sp.Mul(slope(gap), *inner), differs(EACH, Y)), slope)
    true = whole.term
    for k in indices:
        true = partial(true, V, k)
    return [
        say(
            "We have #1 with #2. By the chain rule,",
            inline(ctx, Named(r"\ell_y(v)", space.partial(Y)), "==", whole),
            inline(ctx, g.named, "==", g.term),
        ),
        equations(ctx, [(Named(_symbol(step), true), chained)], ","),
        say("where #1.", _slope(g, len(indices), space.loss.ctx)),
    ]


def _report_slope(found: Factoring, k: Expr) -> Vector:
    """The derivative of the report by v_k, as a function of s. Raises `Rejected` unless it is that of a softmax."""
    space, ctx = found.space, loose(found.space.ctx)
    first = space.loss.classes[0]
    share = tm.entry(found.report, first)
    rate = neat(normal(partial(share, V, first) / (share * (1 - share)), ctx), ctx)
    if V in tm.symbols(rate):
        raise Rejected("the report is no softmax")

    def slope(j: Expr, by: Expr) -> Expr:
        return tm.substitute(rate, {Y: by}) * Entry(S, j) * (tm.IsZero(j - by) - Entry(S, by))

    pairs = [(j, m) for j in space.loss.classes for m in space.loss.classes] if ctx.explicit else [(_J, k)]
    for j, m in pairs:
        check_line(partial(tm.entry(found.report, j), V, m), "==", tm.plug(slope(j, m), {S: found.report}), ctx)
    return slope(EACH, k)


@narrator("derivative_through_report", idea=_IDEA)
def _through_report(page: Telling, step: Checked) -> list[Block]:
    """The lines are checked for every s inside the simplex, where the rule has put the report."""
    found, k = Factoring.of(step), _indices(step)[-1]
    try:
        move = _report_slope(found, k)
    except Rejected:
        return _by_the_rules(page, step)
    base, ctx = found.base, replace(found.base.loss.ctx.inside(S), generic=True)
    by_j = Named(rf"\partial_{k} s_j", tm.entry(move, _J))
    moves = inline(replace(ctx, explicit=False), by_j, "==", by_j.term)
    if ctx.explicit:
        rule = r"$\partial_k \ell_y(v) = \sum_j \partial_j \tilde{\ell}_y(s)\, \partial_k s_j$"
        again = ", and then this once more," if k == M else ""
        return [*found.stated(page), say(f"Differentiate by the chain rule, {rule}{again} with #1.", moves)]
    outer = after(base.partial(Y), V, base.whole(S))
    stated = t.rename_vectors(step.certificate["short"], {"p": "s"})
    gradient = along(outer, S, _report_slope(found, K))
    curve = tm.substitute(outer, {Entry(S, Y): T})
    if S not in tm.symbols(curve) and Y not in tm.symbols(curve):
        return _of_true_class(page, step, Function(page.letter(), T, curve), moves, stated)
    if k == M:
        return _once_more(step, gradient, with_indicators(neat(gradient, ctx), ctx), moves, stated)
    slope = partial(outer, S, _J)
    lead = say("Now #1 and #2. By the chain rule,", _tidied(r"\partial_j \tilde{\ell}_y(s)", slope, ctx), moves)
    chained = Named(r"\sum_j \partial_j \tilde{\ell}_y(s)\, \partial_k s_j", tm.total(slope * by_j.term, _J))
    return [
        *found.stated(page),
        lead,
        chain(ctx, Named(_symbol(step), gradient), Line("==", chained), Line("==", stated)),
    ]


def _tidied(latex: str, x: Expr, ctx: Context) -> Text:
    return inline(ctx, Named(latex, x), "==", neat(x, ctx))


def _of_true_class(page: Telling, step: Checked, g: Function, moves: Text, stated: t.Node) -> list[Block]:
    """The loss is g(s_y)."""
    found, s = Factoring.of(step), Entry(S, Y)
    ctx, line = replace(step.goal.loss.ctx.inside(S), generic=True), step.goal.loss.ctx.between(T, 0, 1)
    move = tm.entry(_report_slope(found, K), Y)
    gradient, defined = g.derivative().at(s).term * move, inline(line, g.named, "==", g.term)
    if step.goal.key == "gradient":
        lead = rf"We have $\ell_y(v) = {g.head}(s_y)$ with #1. Now #2 and #3. By the chain rule,"
        chained = Named(rf"{g.head}'(s_y)\, \partial_k s_y", gradient)
        spelt = in_terms_of(g.derivative()(s) * move, g.derivative())
        lines = (Line("==", chained), Line("==", spelt), Line("==", stated))
        return [say(lead, defined, _slope(g, 1, line), moves), chain(ctx, Named(_symbol(step), gradient), *lines)]
    h = Function(page.letter(), T, neat(T * g.derivative().term, line))
    if T not in tm.symbols(h.term):
        return _once_more(step, gradient, h.term * move / s, moves, stated)
    first = inline(ctx, Named(r"\partial_k \ell_y(v)", gradient), "==", in_terms_of(h(s) * move / s, h))
    by_m = _report_slope(found, M)
    product = h.derivative()(s) * tm.entry(by_m, Y) * move / s + h(s) * along(move / s, S, by_m)
    lead = "The gradient is #1 with #2. Now #3 and #4. By the product rule,"
    return [
        say(lead, first, inline(line, h.named, "==", h.term), _slope(h, 1, line), moves),
        equations(
            ctx,
            [(Named(_symbol(step), along(h.at(s).term * move / s, S, by_m)), in_terms_of(product, h, h.derivative()))],
        ),
    ]


def _once_more(step: Checked, gradient: Expr, form: Expr, moves: Text, stated: t.Node) -> list[Block]:
    """The Hessian, from a `form` of the gradient in s."""
    ctx = replace(step.goal.loss.ctx.inside(S), generic=True)
    first = inline(ctx, Named(r"\partial_k \ell_y(v)", gradient), "==", form)
    hessian = along(form, S, _report_slope(Factoring.of(step), M))
    lines = [Line("==", hessian)] if is_short(hessian, 120) else []
    lead = say("Differentiate the gradient #1 by $v_m$. As #2, the chain rule gives", first, moves)
    return [lead, chain(ctx, Named(_symbol(step), hessian), *lines, Line("==", stated))]
