"""The conditional risk, the Bayes risk of a proper loss, the regret and the canonical link."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context, mentions
from symloss.algebra.terms import EACH, ONE, Entry, P, Q
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.goals import Equals, Holds
from symloss.kernel.losses.rules.properness import LINE
from symloss.kernel.losses.rules.representation import AT_Q, added, expectation, premise, view_for
from symloss.record.findings import Result
from symloss.record.prose import Block, Display, Text
from symloss.syntax import tree as t
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import say, text
from symloss.tell.page.relations import Line, chain, result_rows
from symloss.tell.page.results import is_in_eta, opening, stated, symbol_of
from symloss.tell.page.telling import Telling, argued, narrator, source, statement, statement_by
from symloss.tell.probability.properness import REPRESENTATION
from symloss.tidy.gather import length
from symloss.tidy.printing import is_short, neat, tree

_LONGEST_SUBSTITUTION = 110


def as_proper(page: Telling, step: Checked) -> tuple[list[Block], Text]:
    """What shows the step's loss to be proper, if no proposition does, and the words `By ... the loss is proper`."""
    proper = next(x for x in step.premises if isinstance(x.goal, Holds))
    if source(proper):
        return [], text("By #1 the loss is proper", source(proper))
    argument = page.tell(proper)
    return argument, text("Thus the loss is proper" if argument else "The loss is proper")


def _shows_properness(step: Checked) -> bool:
    loss = argued(step).goal.loss
    return loss.definition.is_score_loss or any(x.goal == Holds(loss, "proper") for x in step)


def _of_proper_loss_behind(step: Checked) -> Text:
    """For a score loss, the words that say what lambda is."""
    partials = (x for x in argued(step).premises if isinstance(x.goal, Equals) and x.goal.key == "partial_loss")
    if not step.goal.loss.definition.is_score_loss:
        return ()
    return text(r" of the proper loss $\lambda$ of #1", source(next(partials)))


def _context(step: Checked) -> Context:
    """That in which the step has compared its formula with the definition."""
    return next(x.goal.ctx for x in reversed(step.premises) if hasattr(x.goal, "ctx"))


def _substituted(step: Checked, symbol: str, *parts: Expr) -> Display:
    """`symbol = the sum of the parts = the result`. A sum that is long, or in pieces, would only repeat formulas."""
    goal, term = step.goal, sp.Add(*parts)
    if mentions(term, *pieces.PIECEWISE) or not is_short(term, _LONGEST_SUBSTITUTION):
        return result_rows(step, symbol)
    ctx = _context(step)
    loss = view_for(goal.loss, step.certificate.get("partial_losses", goal.formula), step.certificate.get("alike"))
    result = Named("#1", loss.read(goal.formula, ONE, ctx)[0], (goal.formula,))
    if 5 * length(result.term) > 4 * length(term):  # Nothing cancels, so the substitution is the result.
        return result_rows(step, symbol)
    middle = added(tree(tm.plug(x, LINE) if is_in_eta(goal.formula) else x) for x in parts)
    return chain(ctx, Named(symbol, term), Line("==", middle), Line("==", result), by=step.premises)


def _expected_loss(step: Checked) -> Expr:
    """The conditional risk that the step has made from the partial losses."""
    formula, alike = step.certificate["partial_losses"], step.certificate.get("alike")
    view = view_for(step.goal.loss, formula, alike)
    general = t.entries(alike)[0] if alike else formula
    return expectation(view, premise(view, "partial_loss", general, step.certificate.get("loss_where")), AT_Q)


@statement("conditional_risk")
def conditional_risk(page: Telling, result: Result, step: Checked) -> list[Block]:
    rows = result_rows(step, r"L(p, q) = \sum_y p_y\, \ell_y(q)")
    return [*opening(result, text("the conditional risk of the report $q$ is")), rows]


@statement_by("honest_report")
def _bayes_risk(page: Telling, result: Result, step: Checked) -> list[Block]:
    if step.goal.loss.kind == "bayes_risk" and result.formula == step.goal.loss.definition.formula:
        return opening(result, text(r"the given $\BayesRisk$ is the Bayes risk of the loss."))
    return stated(page, result, step)


@narrator("honest_report", idea="The loss is proper, so the honest report is optimal.")
def _honest_report(page: Telling, step: Checked) -> list[Block]:
    loss, (before, lead) = step.goal.loss, as_proper(page, step)
    if loss.kind == "bayes_risk":
        cancel = r"In $\sum_y p_y\, \ell_y(p)$ the terms with the gradient cancel, which leaves $\BayesRisk(p)$."
        return [*before, say(f"#1, so the least risk is $L(p, p)$. {cancel}", lead)]
    formula = step.certificate.get("partial_losses")
    partials = premise(loss, "partial_loss", formula, None) if formula else {y: loss.partial(y) for y in loss.classes}
    honest = r"\sum_y p_y\, \ell_y(p)"
    if is_in_eta(step.goal.formula):
        honest = r"\eta\, \ell_1(\eta) + (1 - \eta)\, \ell_2(\eta)"
    rows = _substituted(step, honest, expectation(loss, partials, {P: Entry(P, EACH)}))
    if len(rows.rows) == 1 or loss.kind.startswith("pairwise"):
        return [*before, say(f"#1, so the least risk is that of the honest report, ${honest}$.", lead)]
    return [*before, say("#1, so the least risk is that of the honest report:", lead), rows]


@statement("regret")
def regret(page: Telling, result: Result, step: Checked) -> list[Block]:
    rows = result_rows(step, symbol_of(step))
    if not _shows_properness(step):
        return [*opening(result, text("the regret against an optimal report is")), rows]
    words = rf"the regret#1 is the Bregman divergence of $-\BayesRisk$ {REPRESENTATION}:"
    return [*opening(result, text(words, _of_proper_loss_behind(step))), rows]


@narrator("excess_risk", idea="Subtract the Bayes risk from the conditional risk.")
def _excess_risk(page: Telling, step: Checked) -> list[Block]:
    c = step.certificate
    view, risk = view_for(step.goal.loss, c["partial_losses"], c.get("alike")), c.get("alike", (None, c["risk"]))[1]
    least = premise(view, "bayes_risk", risk, c.get("risk_where"))[ONE]
    expected = _expected_loss(step)
    rows = _substituted(step, symbol_of(step), expected, -least)
    if len(rows.rows) > 1:
        return [say("Substituting the partial losses at $q$ and the Bayes risk of [=bayes_risk],"), rows]
    head = r"\lambda" if step.goal.loss.definition.is_score_loss else r"\ell"
    mean, ctx = Named(rf"\sum_y p_y\, {head}_y(q)", expected), _context(step)
    if pieces.varies_in_pieces(expected, Q) or pieces.varies_in_pieces(least, P):
        return [say("On each piece, this is #1 less the Bayes risk of [=bayes_risk].", mean.text)]
    if not is_short(expected) or not is_short(form := neat(expected, ctx), _LONGEST_SUBSTITUTION):
        return [say("Subtract the Bayes risk of [=bayes_risk] from #1, and collect terms.", mean.text)]
    return [
        say("Substituting the partial losses at $q$ gives"),
        chain(ctx, mean, Line("==", form), end=","),
        say("from which we subtract the Bayes risk of [=bayes_risk]."),
    ]


@statement("canonical_link")
def canonical_link(page: Telling, result: Result, step: Checked) -> list[Block]:
    rows = result_rows(step, symbol_of(step))
    if isinstance(result.formula, tuple):  # The last class differs from itself by 0.
        rows = Display(rows.rows[:-1])
    if not _shows_properness(step):
        return [*opening(result, text("the partial losses differ by")), rows]
    reference = "" if step.goal.loss.n == 2 else ", with the last class as the reference,"
    return [*opening(result, text("the canonical link#1#2 is", _of_proper_loss_behind(step), reference)), rows]


@narrator("expected_loss", "loss_differences", "less_vertex_losses", "jacobian_on_simplex")
def _shown_by_the_statement(page: Telling, step: Checked) -> list[Block]:
    return []


@narrator("under_condition", "of_proper_loss")
def _inner_result(page: Telling, step: Checked) -> list[Block]:
    return page.tell(step.premises[-1])
