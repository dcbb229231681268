"""Exact conditions on an indexed parameter: what refutes a verdict at the first classes must fail at every class."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import sympy as sp
from sympy import Expr

from symloss.algebra import signs
from symloss.algebra import terms as tm
from symloss.algebra.context import ANY, NEGATIVE, NULL, POSITIVE, RELATION, Context, indices_in
from symloss.algebra.normal import factored
from symloss.algebra.terms import EACH, ONE, ZERO, Entry
from symloss.kernel.core.goals import Concave
from symloss.kernel.core.proofs import Proof
from symloss.kernel.core.rules.concavity import is_affine
from symloss.kernel.losses.entries import FIRST, NUMBERS, SECOND, extremum, narrowed, quantified
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.rules.entries import treats_classes_alike
from symloss.search.core.cases import Split, sides_of
from symloss.search.core.concavity import new_variable
from symloss.search.core.prover import Prover
from symloss.tidy.gather import spread, under_one_sum

WORK = 200


def numbered_classes(x: Expr) -> list[Expr]:
    entries = (term for term in tm.subterms(x) if isinstance(term, Entry))
    return sorted({at for entry in entries for at in entry.args[1:] if at.is_Integer})


def for_every_class(prover: Prover, goal: Holds, threshold: Expr) -> Iterator[Split]:
    """A threshold in the entries of one or two classes, as one in all entries. Its failing side is refuted."""
    loss, classes = goal.loss, numbered_classes(threshold)
    if not 1 <= len(classes) <= 2 or not treats_classes_alike(loss, goal.key == "calibrated"):
        return
    entries = (x for x in tm.subterms(threshold) if isinstance(x, Entry))
    names = dict(zip(classes, (FIRST, SECOND)))
    body = tm.substitute(threshold, {x: Entry(*(names.get(arg, arg) for arg in x.args)) for x in entries})

    def refutes(x: Expr, sign: int) -> bool:
        with prover.aside(), prover.limited(WORK):
            prover.splitters = []
            part = narrowed(loss, tm.substitute(x, NUMBERS), RELATION[sign])
            return bool(prover.prove(replace(goal, loss=part, truth=ZERO)))

    def all_zero(on: Expr) -> list[Split]:
        """Unless the equation can be solved, no sample would meet it."""
        return [Split(on, ("==", "!="))] if narrowed(loss, on, "==").values != loss.values else []

    if (each := _compared(body, loss.ctx)) is not None:
        splits = all_zero(extremum(tm.ClassMax, each) - extremum(tm.ClassMin, each))
        yield from splits if splits and refutes(each - tm.substitute(each, {FIRST: SECOND}), POSITIVE) else ()
        return
    possible = signs.sign(tm.substitute(body, NUMBERS), loss.ctx)
    failing = sum(sign for sign in (POSITIVE, NEGATIVE) if possible & sign and refutes(body, sign))
    if failing and possible & ~failing == NULL:
        yield from all_zero(extremum(tm.ClassMax, tm.absolute(body)))
        return
    if possible & NULL and refutes(body, NULL):
        failing |= NULL
    if failing == NULL and possible == ANY:
        yield Split(extremum(tm.ClassMin, tm.absolute(body)), ("!=", "=="))
    elif failing and possible & ~failing:
        if failing == NULL:  # The sign that it cannot have counts as failing too.
            failing |= ANY ^ possible
        constant, varying = body.as_independent(FIRST, SECOND, as_Add=True)
        on = extremum(tm.ClassMax if failing & POSITIVE else tm.ClassMin, varying) + constant
        yield Split(on, (RELATION[ANY ^ failing], RELATION[failing]))


def _compared(body: Expr, ctx: Context) -> Expr | None:
    """A term in one class such that the body, in two, seems to vanish just where that has the same value at both."""
    if body != -tm.substitute(body, {FIRST: SECOND, SECOND: FIRST}):
        return None
    entries = tm.ordered({x for x in tm.subterms(body) if isinstance(x, Entry) and indices_in(x) == [FIRST]})
    if len(entries) == 1 and not any(len(indices_in(x)) == 2 for x in tm.subterms(body) if isinstance(x, Entry)):
        return entries[0]
    for divisor in (ONE, *(x for x in entries if signs.evident(x, "!=", ctx))):  # as for w_1 u_2 - w_2 u_1
        terms = [x / (divisor * tm.substitute(divisor, {FIRST: SECOND})) for x in sp.Add.make_args(body)]
        if all(len(indices_in(x)) == 1 for x in terms):
            each = sp.Add(*(x for x in terms if FIRST in tm.symbols(x)))
            return -each if each.could_extract_minus_sign() else each
    return None


def at_first_classes(prover: Prover, goal: Holds) -> Proof | None:
    """Refute a verdict under a hypothesis about some class."""
    for on, relation in goal.loss.ctx.facts if goal.truth == 0 and not goal.loss.ctx.explicit else ():
        if (some := quantified(on, relation)) and not some.is_universal:
            prove = partial(_sign_by_sign, prover, some.instance[0])
            if proof := prover.using("first_classes", goal, {"on": on, "relation": relation}, prove):
                return proof
    return None


def _sign_by_sign(prover: Prover, x: Expr, goal: Holds) -> Proof | None:
    proof, sides = prover.prove(goal), sides_of(x, goal.loss)
    if proof is None and len(sides) > 1 and any(fact == x for fact, _ in goal.loss.ctx.facts):
        return prover.by("parameter_cases", goal, on=x, relations=sides, solved=1)
    return proof


def strict_but_for_one(prover: Prover, goal: Concave) -> Proof | None:
    """A weighted sum of one curve, some of whose weights may be zero."""
    x, ctx = goal.variable, goal.ctx
    if not goal.strictness or x not in ctx.simplex or not ctx.universal:
        return None
    name, (body, rest) = new_variable(goal), under_one_sum(goal.expr, x)
    terms = spread(tm.substitute(body, {Entry(x, EACH): name}), name)
    curved = sp.Add(*(term for term in terms if not is_affine(term, name)))
    if (flat := sp.Add(*terms) - curved) != 0:
        rest += tm.total(tm.substitute(flat, {name: Entry(x, EACH)}))
    factors = factored(curved, ctx.between(name, 0, 1))[1]
    weights = sp.Mul(*(factor**k for factor, k, _ in factors if EACH in tm.symbols(factor)))
    if signs.sign(weights, ctx) != POSITIVE | NULL:
        return None
    prover.suggest(sp.Add(*(tm.substitute(weights, {EACH: k}) for k in NUMBERS.values())))
    curve = sp.factor_terms(curved) / weights
    return prover.by("all_but_one_strict", goal, weights=weights, curve=curve, name=name, rest=rest)
