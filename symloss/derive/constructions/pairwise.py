"""Losses built from binary ones (Vernet, Williamson and Reid, Lemmas 20 and 21).

A result is a sum over the pairs of classes. Each binary input is worked on once, whatever the number of classes.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from sympy import Expr, Rational

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.normal import is_zero
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import ETA, Entry, P, Q, Unsupported
from symloss.derive.core import formulas as f
from symloss.derive.core.candidates import Candidate, first_proved
from symloss.derive.core.study import Study
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.constructions.pairwise import assembled, edge_risks, inputs, on_pair, pair_terms
from symloss.kernel.losses.rules.representation import added, domain_of
from symloss.record.findings import Named, Result
from symloss.syntax import tree as t
from symloss.tidy.forms import tidy
from symloss.tidy.gather import shorter

_SWAP = {P: (Entry(P, 2), Entry(P, 1))}


def _free(binary: Loss) -> Context:
    """Two classes among others: their entries are positive, and need not sum to 1."""
    facts = ((Entry(x, k), ">") for x in (P, Q) for k in (1, 2))
    return replace(binary.ctx.assume(*facts), generic=True)


def _weighted(binary: Loss) -> tuple[Expr, Loss] | None:
    """A number and the input of which this is that multiple. The entries of a table often differ in no other way."""
    match binary.definition.formula:
        case t.Mul((t.Num(weight), *factors)) if factors:
            formula = t.Mul(tuple(factors)) if len(factors) > 1 else factors[0]
            return Rational(weight), replace(binary, definition=replace(binary.definition, formula=formula))
    return None


@lru_cache(maxsize=1 << 12)
def _terms(binary: Loss, key: str) -> list[Expr]:
    """They are remembered here, since a large table overflows the caches of `tidy`."""
    if weighted := _weighted(binary):
        weight, plain = weighted
        return [weight * x for x in _terms(plain, key)]
    ctx, inside = _free(binary), domain_of(binary, "partial_loss")
    if key in ("partial_loss", "canonical_link"):
        neat = (tidy(binary.partial(y), inside) for y in binary.classes)
        return [shorter(tidy(on_pair(x), ctx), tidy(raw, ctx)) for x, raw in zip(neat, pair_terms(binary, key))]
    if key == "curvature":
        return [tidy(x, ctx) for x in pair_terms(binary, key)]
    partials = _terms(binary, "partial_loss")
    conditional, risk = (
        Entry(P, 1) * tm.plug(partials[0], at) + Entry(P, 2) * tm.plug(partials[1], at)
        for at in ({P: Entry(Q, tm.EACH)}, {})
    )
    if key == "conditional_risk":
        return [tidy(conditional, ctx)]
    risk = shorter(tidy(pair_terms(binary, "bayes_risk")[0], ctx), tidy(risk, ctx))
    return [risk if key == "bayes_risk" else shorter(tidy(conditional - risk, ctx), tidy(conditional, ctx) - risk)]


def sums_over_pairs(loss: Loss, key: str) -> Iterator[Candidate]:
    for terms_of in (_terms, pair_terms):
        with suppress(Unsupported):
            terms = {binary: terms_of(binary, key) for binary in inputs(loss)}
            nodes = {binary: tuple(map(to_tree, x)) for binary, x in terms.items()}
            alike = not loss.ctx.explicit and all(
                len(x) == 2 and is_zero(tm.plug(x[0], _SWAP) - x[1], _free(binary)) for binary, x in terms.items()
            )
            argument = f.by("pair_by_pair", terms=tuple(nodes.values()), alike=int(alike))
            yield Candidate(assembled(loss, key, nodes, alike), argument)


def summed(study: Study, key: str, given: Named) -> Result:
    return first_proved(study, key, sums_over_pairs(study.loss, key))


def regret(study: Study, key: str, given: Named) -> Result | None:
    if not f.is_proper(study) and not f.earlier(study, "bayes_risk").rests_on:
        return None
    return f.if_proper(study, key, lambda loss: sums_over_pairs(loss, key))


def edges(study: Study, key: str, given: Named) -> Result:
    ctx, nodes = replace(study.loss.ctx.between(ETA, 0, 1), generic=True), []
    for parts in edge_risks(study.loss):
        g, a, b = (tidy(x, ctx) for x in parts)
        nodes.append(added(map(to_tree, (g, a) if a == b else (g, a * ETA, b * (1 - ETA)))))
    return first_proved(study, key, [Candidate(tuple(nodes) if ctx.explicit else nodes[0], f.by("edge_restriction"))])
