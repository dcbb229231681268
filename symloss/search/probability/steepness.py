"""A tactic for the strictness of a mixture, such as an entropy less a polynomial, that is known to be proper."""

from __future__ import annotations

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.terms import EACH, ONE, Entry, P, T
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.rules.steepness import is_polynomial
from symloss.search.core.prover import Prover
from symloss.search.core.samples import looks_concave
from symloss.tidy.gather import coordinates, spread, under_one_sum


def by_steepness(prover: Prover, goal: Holds, risk: Expr) -> Proof | None:
    loss = goal.loss
    if loss.ctx.explicit:
        entry, terms = Entry(P, ONE), spread(risk, P)
        steep = [term for term in terms if coordinates(term, P) == [entry] and not is_polynomial(term, P)]
        rest = sp.Add(*(term for term in terms if is_polynomial(term, P)))
    else:
        entry, (body, rest) = Entry(P, EACH), under_one_sum(risk, P)
        steep = [term for term in spread(body, P) if not is_polynomial(term, P)]
        if polynomial := [term for term in spread(body, P) if term not in steep]:
            rest += tm.total(sp.Add(*polynomial))
    if loss.n == 2 or not steep or not is_polynomial(rest, P) or looks_concave(rest, P, loss.inside):
        return None  # A function of one variable, or a sum of concave terms, has a plainer proof.
    return prover.by("steep_at_the_boundary", goal, curve=tm.substitute(sp.Add(*steep), {entry: T}), rest=rest)
