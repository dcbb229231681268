"""The results of a pairwise construction as sums over the pairs, and the construction on an edge."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations

from symloss.algebra import terms as tm
from symloss.algebra.normal import is_zero
from symloss.algebra.terms import ETA, ONE
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.constructions.pairwise import edge_risks, inputs
from symloss.kernel.losses.rules.properness import LINE, at_own_vertex
from symloss.record.findings import Result
from symloss.record.prose import Block
from symloss.syntax import tree as t
from symloss.tell.constructions import lines, remarks
from symloss.tell.formulas import risks
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import equations, inline
from symloss.tell.page.results import opening, stated
from symloss.tell.page.telling import Telling, narrator, statement, statement_by
from symloss.tell.probability.properness import REPRESENTATION, loss_head, name_inputs, risk_head
from symloss.tidy.printing import neat

_RISKS, _LOSSES = "[@vernet2011, Lemma 20]", "[@vernet2011, Lemma 21]"
_MOST_INPUTS = 6
_SHARE = r"Write $t_{ij} = p_i/(p_i + p_j)$."
_STATEMENTS = {
    "conditional_risk": risks.conditional_risk,
    "regret": risks.regret,
    "canonical_link": risks.canonical_link,
    "curvature": lines.curvature,
}


def _heads(loss: Loss, pair: str = "i,j") -> tuple[str, str, str]:
    """The Bayes risk of a pair and its two partial losses."""
    if not loss.definition.table:
        return "g", r"\lambda_1", r"\lambda_2"
    return f"g_{{{pair}}}", rf"\lambda^{{{pair}}}_1", rf"\lambda^{{{pair}}}_2"


@statement_by("pair_by_pair")
def _sum(page: Telling, result: Result, step: Checked) -> list[Block]:
    return _STATEMENTS.get(result.key, stated)(page, result, step)


@narrator("pair_by_pair", idea="Add up the terms of the pairs [@vernet2011, Lemmas 20 and 21].")
def _pair_by_pair(page: Telling, step: Checked) -> list[Block]:
    name_inputs(page, step.goal.loss)
    if step.goal.key == "partial_loss":
        return _partial_losses(page, step.goal.loss)
    if step.goal.key == "regret":
        pair = r"Both $L(p, q)$ and the Bayes risk of [=bayes_risk] are sums over the pairs. Subtract term by term."
        return [say(pair)]
    if step.goal.key == "curvature":
        return [say("Each binary loss is stationary. Differentiate the two terms of a pair, and add up the pairs.")]
    return _bayes_risk(page, step) if step.goal.key == "bayes_risk" else []


def _of_inputs(loss: Loss, names: list[Named], otherwise: str) -> list[Block]:
    """The end of a sentence that leads up to these functions of eta."""
    if len(inputs(loss)) > _MOST_INPUTS:
        return [say(otherwise)]
    ctx = replace(inputs(loss)[0].ctx.between(ETA, 0, 1), generic=True)
    rows = equations(ctx, [(x, neat(x.term, ctx)) for x in names], ",")
    return [say("Here"), rows, say("and substituting gives the result.")]


def _partial_losses(page: Telling, loss: Loss) -> list[Block]:
    g, first, second = _heads(loss)
    total = rf"\ell_y(p) = \sum_{{i < y}} {_heads(loss, 'i,y')[2]}(t_{{iy}})"
    total += rf" + \sum_{{j > y}} {_heads(loss, 'y,j')[1]}(t_{{yj}})"
    if loss.kind == "pairwise_loss":
        words = f"By {_LOSSES}, a class pays the binary loss of every pair that it is in: ${total}$."
        return [say(f"{_SHARE} {words} Substituting the given losses gives the result.")]
    words = (
        rf"{_SHARE} The risk $\BayesRisk(p) = \sum_{{i < j}} (p_i + p_j)\, {g}(t_{{ij}})$ of {_RISKS} is homogeneous "
        rf"of degree one, so the Bregman representation {REPRESENTATION} reads $\ell_y = \partial_y \BayesRisk$. The "
        rf"term of a pair has the derivatives ${first}(t_{{ij}})$ in $p_i$ and ${second}(t_{{ij}})$ in $p_j$, where "
        rf"${first} = {g} + (1 - \eta)\, {g}'$ and ${second} = {g} - \eta\, {g}'$. So ${total}$, as in {_LOSSES}."
    )
    names = [
        Named(rf"{loss_head(page, binary, y)}(\eta)", tm.plug(binary.partial(y), LINE))
        for binary in inputs(loss)
        for y in binary.classes
    ]
    return [say(words), *_of_inputs(loss, names, "Differentiating each input gives the result.")]


def _bayes_risk(page: Telling, step: Checked) -> list[Block]:
    loss, (before, lead) = step.goal.loss, risks.as_proper(page, step)
    g, first, second = _heads(loss)
    total = rf"\sum_{{i < j}} (p_i + p_j)\, {g}\bigl(p_i/(p_i + p_j)\bigr)"
    if loss.kind == "pairwise_bayes_risk":
        return [*before, say(f"#1, so its Bayes risk is the risk ${total}$ that generates it {_RISKS}.", lead)]
    words = (
        rf"#1, so its Bayes risk is $L(p, p)$. Collecting the two terms of each pair turns this into the sum ${total}$ "
        rf"of {_RISKS}, with ${g}(\eta) = \eta\, {first}(\eta) + (1 - \eta)\, {second}(\eta)$."
    )
    names = [Named(rf"{risk_head(page, binary)}(\eta)", tm.plug(binary.risk, LINE)) for binary in inputs(loss)]
    return [*before, say(words, lead), *_of_inputs(loss, names, "Substituting each input gives the result.")]


@statement("pairwise_edges")
def _edges(page: Telling, result: Result, step: Checked) -> list[Block]:
    loss = step.goal.loss
    ctx, parts = replace(loss.ctx.between(ETA, 0, 1), generic=True), edge_risks(loss)
    edge = r"on the edge where $p_k = \eta$ and $p_m = 1 - \eta$, with $k < m$, the risk of the honest report is"
    if all(is_zero(x, ctx) for _, *shifts in parts for x in shifts):
        return [*opening(result, text(f"{edge} that of the binary loss of the pair.")), remarks.massless_pairs()]
    pairs = combinations(loss.classes, 2) if loss.ctx.explicit else [("k", "m")]
    terms = (loss.read(x, ONE, ctx, LINE)[0] for x in t.entries(result.formula))
    rows = [
        (Named(rf"L_{{{k},{m}}}(\eta)", x), Named("#1", x, (node,)))
        for (k, m), x, node in zip(pairs, terms, t.entries(result.formula))
    ]
    return [*opening(result, text(edge)), equations(ctx, rows), remarks.repair(loss), remarks.massless_pairs()]


@narrator("edge_restriction", idea="Only the pairs that meet the edge have mass.")
def _on_edge(page: Telling, step: Checked) -> list[Block]:
    loss = step.goal.loss
    name_inputs(page, loss)
    words = (
        r"A pair of two other classes has no mass. A pair of $k$ with another class adds $\eta$ times its binary loss "
        r"on $k$ when $k$ is certain, and one of $m$ likewise adds $1 - \eta$ times that on $m$."
    )
    if len(inputs(loss)) > _MOST_INPUTS:
        return [say(words)]
    at_vertices = []
    for binary in inputs(loss):
        for y in binary.classes:
            head = risk_head(page, binary) if binary.kind == "bayes_risk" else loss_head(page, binary, y)
            value = Named(f"{head}({2 - y})", at_own_vertex(binary, y))
            at_vertices.append(inline(binary.ctx, value, "==", neat(value.term, binary.ctx)))
    return [say(f"{words} Here #1.", joined(at_vertices))]
