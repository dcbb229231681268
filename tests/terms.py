"""Terms, contexts and rule applications from plain formulas, in which a, b and w are parameters."""

from dataclasses import replace

import sympy as sp

from symloss.algebra.context import Context, facts_of, indices_in
from symloss.algebra.lowering import lower
from symloss.algebra.terms import N, P
from symloss.kernel.replay import check_proof
from symloss.search.core.prover import Prover
from symloss.search.tactics import TACTICS
from symloss.syntax.plain import parse

PARAMETERS = ("a", "b", "w")


def term(text):
    return lower(parse(text, PARAMETERS, ("g",)))


def context(*conditions, n=None, simplex=False):
    """With n, the classes are listed. A condition on w[i] holds for every class."""
    facts = [fact for text in conditions for fact in facts_of(term(text))]
    universal = tuple(fact for fact in facts if indices_in(fact[0]) and "w" in str(fact[0]))
    ctx = Context(sp.Integer(n) if n else N, explicit=bool(n), universal=universal)
    ctx = ctx.assume(*(fact for fact in facts if fact not in universal))
    return replace(ctx, simplex=frozenset({P})) if simplex else ctx


def proves(rule, goal, prover=None, **certificate):
    """Whether the rule, with a search for its premises, gives a proof that the kernel replays."""
    proof = (prover or Prover(TACTICS)).by(rule, goal, **certificate)
    if proof:
        check_proof(proof)
    return proof is not None
