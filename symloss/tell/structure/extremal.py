"""Whether a Bayes risk is a sum of other concave functions: by its cells, or by its curvature."""

from __future__ import annotations

from sympy import Expr

from symloss.algebra.terms import ETA, ONE
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.rules.structure import extremal as rules
from symloss.kernel.losses.rules.structure.cells import cells_of, least_of
from symloss.kernel.losses.witnesses import vector_of
from symloss.record.prose import Block
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import joined, say, text
from symloss.tell.page.relations import chosen, equations, form_of, inline, substituting
from symloss.tell.page.telling import Telling, narrator, source
from symloss.tidy.printing import neat

_BY_CELLS = "A concave summand is affine wherever the sum is."
_AFFINE = r"Let $\BayesRisk = g + h$ with $g$ and $h$ concave. Where $\BayesRisk$ is affine, so is $g$."


def _risk(step: Checked) -> Expr:
    return rules.risk_term(step.goal.loss, step.certificate["risk"])


@narrator("one_kink", idea=_BY_CELLS)
def _one_kink(page: Telling, step: Checked) -> list[Block]:
    risk, points = source(step.premises[0]), step.certificate["points"]
    if not points:
        return [say(f"{_AFFINE} By #1 that is throughout.", risk)]
    words = (
        "By #1 that is on each side of #2. So up to an affine function, $g$ is fixed by the drop in its slope there."
    )
    return [say(f"{_AFFINE} {words}", risk, substituting(ETA, points[0]))]


@narrator("simplicial_fan", idea=_BY_CELLS)
def _fan(page: Telling, step: Checked) -> list[Block]:
    loss = step.goal.loss
    centre = Named("p_y", rules.common_point(*rules.fan_of(loss, _risk(step))[1:]))
    words = (
        r"By #1, $\BayesRisk$ has one affine piece for each class, and all of them meet at the interior point with #2. "
        "Their gradients are affinely independent, so the superdifferential there is a simplex. That of $g$ is a "
        "summand of it, and a summand of a simplex is a multiple of it, shifted. This fixes $g$ near that point, and "
        "hence on every piece."
    )
    where = inline(loss.ctx, centre, "==", neat(centre.term, loss.ctx))
    return [say(f"{_AFFINE} {words}", source(step.premises[0]), where)]


@narrator("rank_test", idea=_BY_CELLS)
def _rank(page: Telling, step: Checked) -> list[Block]:
    loss = step.goal.loss.written_out()
    cells = cells_of(rules.risk_term(loss, step.certificate["risk"]), n := int(loss.n))
    unknowns, dimension = n * len(cells.forms), n + cells.freedom()
    words = (
        rf"The risk of #1 has ${len(cells.forms)}$ affine pieces, so $g$ has ${unknowns}$ coefficients. That $g$ be "
        rf"continuous where pieces meet is a linear system of rank ${unknowns - dimension}$. This leaves "
        rf"${dimension}$ dimensions, which $\BayesRisk$ and the affine functions fill."
    )
    return [say(f"{_AFFINE} {words}", source(step.premises[0]))]


@narrator("curved_somewhere", idea="Where the risk is curved, a bump can be added and subtracted.")
def _curved(page: Telling, step: Checked) -> list[Block]:
    loss = step.goal.loss
    minors = rules.curvature_minors(loss, _risk(step), vector_of(loss, dict(step.goal.witness)["p"]))
    numbers = joined([form_of(x, neat(x, loss.ctx), loss.ctx) for x in minors])
    what = text(r"$-\BayesRisk''$ is" if loss.n == 2 else "the leading minors of minus its Hessian are")
    words = (
        r"Around #1 the risk of #2 is smooth, and there #3 #4. So for a small smooth bump $b$ at that point, both "
        r"$\BayesRisk/2 + b$ and $\BayesRisk/2 - b$ are concave."
    )
    return [say(words, *chosen(step.goal.witness), source(step.premises[0]), what, numbers)]


@narrator("concave_summand", idea="It can be split in two.")
def _split(page: Telling, step: Checked) -> list[Block]:
    loss, summand = step.goal.loss, dict(step.goal.witness)["summand"]
    part = loss.read(summand, ONE, loss.inside)[0]
    rest = least_of(cells_of(_risk(step) - part, int(loss.n)).forms)  # The rule has found the difference to be this.
    rows = equations(loss.inside, [(Named("g(p)", part), summand), (Named("h(p)", rest), rest)], ",")
    lead = say("The risk of #1 is $g + h$ for the concave functions", source(step.premises[0]))
    return [lead, rows, say(r"and $g$ is not a multiple of $\BayesRisk$ plus an affine function.")]
