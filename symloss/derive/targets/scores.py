"""Results for a loss with more or fewer scores than classes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.normal import normal
from symloss.algebra.terms import K, M, Y
from symloss.derive.core.candidates import Argument, Candidate, first_proved
from symloss.derive.core.study import Study
from symloss.derive.core.verdicts import decide
from symloss.kernel.losses.predictions import free_scores
from symloss.kernel.losses.rules.vector.calculus import differentiated, named_scores
from symloss.kernel.losses.space import Space
from symloss.record.findings import Named, Result, Verdict
from symloss.search.targets.scores import chords, links
from symloss.search.vector.verdicts import is_piecewise_linear
from symloss.syntax import tree as t
from symloss.tidy.gather import length
from symloss.tidy.printing import neat, tree
from symloss.tidy.vectors import in_running_totals

WORK = 1500


def convex(study: Study, key: str, given: Named) -> Verdict:
    return decide(study, key, given, chords)


def _by_place(space: Space, names: tuple[Expr, ...], formulas: dict[tuple[Expr, ...], t.Node]) -> t.Node:
    """One formula from one for each choice of scores. Unless they are listed, the first is that for any classes."""
    candidates = list(formulas.values())
    formula = default = max(candidates, key=candidates.count) if space.coordinates else candidates[0]
    others = list(formulas.items())[0 if space.coordinates else 1 :]
    for scores, other in others:
        places = zip((t.Var(name.name) for name in names), (space.place_of(x) for x in scores))
        tests = [t.Compare(("==",), pair) for pair in places if pair[0] != pair[1]]
        if other != default or not space.coordinates:
            formula = t.If(t.conjunction(tests) or t.Const("true"), other, formula)
    return formula


def _summands(space: Space, y: Expr, ctx: Context) -> Iterator[Expr]:
    """The terms of a partial loss. Of a sum with a term for each score, only that of v_k has a derivative by it."""
    for term in sp.Add.make_args(space.partial(y)):
        is_plain = isinstance(term, tm.ClassSum) and pieces.resolve(term.at(K)[1], ctx) == 1 and space.is_separable
        yield from sp.Add.make_args(term.at(K)[0]) if is_plain else (term,)


def derivative(study: Study, key: str, given: Named) -> Result:
    space, names = free_scores(study.loss), (K,) if key == "gradient" else (K, M)

    def formula(y: Expr) -> t.Node:
        formulas = {}
        for scores, ctx in named_scores(space, names):
            ctx = replace(ctx, generic=True)
            rates = [pieces.resolve(differentiated(x, scores, space.ctx), ctx) for x in _summands(space, y, ctx)]
            whole = neat(normal(sp.Add(*rates), ctx), ctx)
            by_terms = sp.Add(*(min(x, neat(normal(x, ctx), ctx), key=length) for x in rates))
            formulas[scores] = tree(min(by_terms, whole, key=length))
        return _by_place(space, names, formulas)

    entries = tuple(map(formula, study.loss.classes))
    candidate = Candidate(entries if space.ctx.explicit else entries[0], Argument("score_derivative"))
    return first_proved(study, key, [candidate], work=WORK)


def elicited(study: Study, key: str, given: Named) -> Result | None:
    space = free_scores(study.loss)
    return None if is_piecewise_linear(space) else first_proved(study, key, _at_links(study, space, key), work=WORK)


def _at_links(study: Study, space: Space, key: str) -> Iterator[Candidate]:
    ctx = study.loss.inside
    for link in links(study.prover, study.loss):
        if key == "bayes_risk":
            risk = space.risk_at(link)
            for form in dict.fromkeys((_tidy_risk(risk, ctx), normal(risk, ctx))):
                yield Candidate(tree(form), Argument("loss_at_link", {"link": link}))
        else:
            entries = {(x,): pieces.resolve(space.at(x, link), ctx) for x, _ in space.scores(Y)}
            formulas = {scores: tree(x) for scores, x in entries.items()}
            yield Candidate(_by_place(space, (Y,), formulas), Argument("optimal_link"))


def _tidy_risk(risk: Expr, ctx: Context) -> Expr:
    """A sum over thresholds stays one."""
    if isinstance(risk, tm.ClassSum) and risk.args[2] != 1:
        index, body, guard = risk.opened(ctx.symbols)
        return risk.of(index, in_running_totals(body, index, ctx.when(guard)), guard)
    return neat(normal(risk, ctx), ctx)
