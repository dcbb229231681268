"""The Bayes risk and calibration of a loss that behaves as the 0-1 loss or the top-k error does."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.pieces import varies_in_pieces
from symloss.algebra.raising import to_tree
from symloss.algebra.ranks import order_statistics, unnumbered
from symloss.algebra.terms import ONE, ZERO, P, Unsupported, V, Y
from symloss.derive.core.study import Study
from symloss.derive.core.verdicts import settled
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.reading import unlisted
from symloss.kernel.losses.rules.leaders import ON_VECTORS, Levels, levels, tied_witness, top_levels
from symloss.record.findings import Named, Result, Verdict
from symloss.search.core.cases import Cases
from symloss.search.core.prover import Prover
from symloss.search.polyhedral.formulas import extreme_sum
from symloss.syntax import tree as t

WORK = 200
_TOTAL = sp.Symbol("total")


def _attempts(loss: Loss) -> Iterator[tuple[str, dict[str, Any], Levels]]:
    """The lead that is enough is likely to be 1, or a number or parameter of the formula."""
    term = loss.given(Y, loss.ctx, {})[0]
    if not varies_in_pieces(term, P) and not varies_in_pieces(term, V):
        return
    leads: list[Expr] = [ONE]
    if loss.definition.is_score_loss:
        leads += tm.ordered({abs(x) ** s for x in term.atoms(sp.Rational) if abs(x) not in (0, 1) for s in (1, -1)})
        leads += tm.ordered(x for x in tm.symbols(term) if isinstance(x, tm.Parameter))
    ranks = {x.rank if x.without_y else x.rank - 1 for x in order_statistics(unnumbered(term)).values()}
    for lead in leads:
        with suppress(Rejected, Unsupported):
            yield "only_leaders_gain", {"lead": lead}, levels(loss, lead, ">=")
        for k in sorted(ranks):
            with suppress(Rejected, Unsupported):
                yield "tight_on_top", {"k": k, "lead": lead}, top_levels(loss, k, lead)


def _bayes_risk(found: Levels, k: int) -> t.Node:
    formula = to_tree(found.miss - (found.miss - found.hit) * _TOTAL)
    return t.substitute(formula, {_TOTAL.name: extreme_sum("max", k)})


def _ties(prover: Prover, loss: Loss, key: str, given: Named, k: int, lead: Expr) -> Iterator[Proof]:
    lead = loss.known(lead)
    points = tied_witness(int(loss.n), k, lead)
    witness = tuple((name, tuple(map(to_tree, x)) if x[1:] else to_tree(x[0])) for name, x in points.items())
    if proof := prover.by("top_classes_tie", Shows(loss, key, witness), k=k, lead=lead):
        yield proof


def finding(study: Study, key: str, given: Named) -> Result | Verdict | None:
    """Two classes have methods of their own."""
    if given or not ON_VECTORS.holds(study.definition) or study.loss.n == 2:
        return None
    for rule, certificate, found in study.note("leaders", lambda: _all_attempts(study.loss)):
        claim = Result(key, _bayes_risk(found, certificate.get("k", 1))) if key == "bayes_risk" else None
        verdict = Verdict(key, "proved")
        study.prover.restart(WORK)
        if proof := study.prover.by(rule, study.goals(claim or verdict)[0], **certificate):
            return study.proved(claim, proof) if claim else study.proved(verdict, proof)
        if certificate.get("k", 1) > 1 and (
            proof := study.prover.by("top_classes_tie", Holds(study.loss, key, ZERO), **certificate)
        ):
            return settled(study, key, given, Cases(study.loss, proof), partial(_ties, study.prover, **certificate), "")
    return None


def _all_attempts(loss: Loss) -> list[tuple[str, dict[str, Any], Levels]]:
    try:
        return list(_attempts(unlisted(loss)))
    except Unsupported:
        return []
