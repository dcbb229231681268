"""A pairwise construction is a sum over the pairs of classes, so its results are checked one binary input at a time.

Vernet, Williamson and Reid, Lemmas 20 and 21. In the term of a pair, p[1] and p[2] stand for its two classes.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import combinations

import sympy as sp
from sympy import Expr

from symloss.algebra import domain
from symloss.algebra import terms as tm
from symloss.algebra.calculus import along, partial
from symloss.algebra.terms import ETA, ONE, D, Entry, P, Q, Y
from symloss.kernel.core.goals import Goal, Sign, met, require
from symloss.kernel.losses.goals import Equals, Holds, same_formula
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.properness import LINE, TWO, at_own_vertex
from symloss.kernel.losses.rules.representation import added, difference, negated, off_ties, with_vectors
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import FROM_PAIRS
from symloss.syntax import tree as t

VECTORS = {"partial_loss": (P,), "canonical_link": (P,), "bayes_risk": (P,), "conditional_risk": (P, Q)}
VECTORS |= {"regret": (P, Q), "curvature": (P, D)}
Terms = Mapping[Loss, tuple[t.Node, ...]]
"""For each binary input its term; for the partial losses, one for either class."""
_ONE, _TWO = t.number(1), t.number(2)


def inputs(loss: Loss) -> list[Loss]:
    return list(dict.fromkeys(loss.pairs.values()))


def on_pair(x: Expr, vector: sp.Symbol = P) -> Expr:
    """A binary term at the shares of the two classes."""
    first, second = Entry(vector, 1), Entry(vector, 2)
    return tm.plug(x, {P: (first / (first + second), second / (first + second))})


@lru_cache(maxsize=1 << 12)
def pair_terms(binary: Loss, key: str) -> list[Expr]:
    """What one pair adds to a result."""
    first, second = (on_pair(binary.partial(y)) for y in binary.classes)
    if key in ("partial_loss", "canonical_link"):
        return [first, second]
    if key == "curvature":
        return [-sp.Add(*(Entry(D, k) * along(x, P, (Entry(D, 1), Entry(D, 2))) for k, x in ((1, first), (2, second))))]
    risk = (Entry(P, 1) + Entry(P, 2)) * on_pair(binary.risk)
    conditional = sp.Add(*(Entry(P, y) * on_pair(binary.partial(y), Q) for y in binary.classes))
    return [{"bayes_risk": risk, "conditional_risk": conditional, "regret": conditional - risk}[key]]


def at_classes(node: t.Node, first: t.Node, second: t.Node) -> t.Node:
    """The term of a pair, for these two classes."""
    names = {(_ONE,): (first,), (_TWO,): (second,)}
    return with_vectors(node, {x: lambda k, x=x: t.Var(x, names[k]) for x in "pqd"})  # type: ignore[misc]


def _summed(body: t.Node, indices: tuple[str, ...], left: t.Node, relation: str, right: t.Node) -> t.Node:
    if isinstance(body, t.Neg):
        return t.Neg(_summed(body.operand, indices, left, relation, right))
    if isinstance(body, t.Add) and all(isinstance(x, t.Neg) for x in body.terms):
        return t.Neg(_summed(added(map(negated, body.terms)), indices, left, relation, right))
    if isinstance(body, t.Mul) and isinstance(body.factors[0], t.Num) and len(body.factors) == 2:
        return t.Mul((body.factors[0], _summed(body.factors[1], indices, left, relation, right)))
    return body if body == t.number(0) else t.Over("sum", body, indices, t.Compare((relation,), (left, right)))


def _of_class(loss: Loss, terms: Terms, y: t.Node, alike: bool) -> t.Node:
    """The partial loss of a class (Lemma 21)."""
    if loss.ctx.explicit:
        k = int(y.value) if isinstance(y, t.Num) else int(loss.n)
        pairs = ((i, j) for i, j in combinations(range(1, int(loss.n) + 1), 2) if k in (i, j))
        return added(at_classes(terms[loss.pair(i, j)][k == j], t.number(i), t.number(j)) for i, j in pairs)
    j, (first, second) = t.Var("j"), terms[loss.pairs[None]]
    if alike:
        return _summed(at_classes(first, y, j), ("j",), j, "!=", y)
    sums = [_summed(at_classes(second, j, y), ("j",), j, "<", y)]
    if y == t.Var("y"):  # No class comes after the last.
        sums.append(_summed(at_classes(first, y, j), ("j",), j, ">", y))
    return added(sums)


def assembled(loss: Loss, key: str, terms: Terms, alike: bool = False) -> t.Formula:
    """The result that the terms of the pairs add up to."""
    if key in ("partial_loss", "canonical_link"):
        names = [t.number(int(y)) for y in loss.classes] if loss.ctx.explicit else [t.Var("y")]
        partials = [_of_class(loss, terms, y, alike) for y in names]
        if key == "canonical_link":
            last = _of_class(loss, terms, t.number(int(loss.n)) if loss.n.is_Integer else t.Var("n"), alike)
            partials = [t.number(0) if x == last else difference(last, x) for x in partials]
        return tuple(partials) if loss.ctx.explicit else partials[0]
    if loss.ctx.explicit:
        pairs = combinations(range(1, int(loss.n) + 1), 2)
        return added(at_classes(terms[loss.pair(i, j)][0], t.number(i), t.number(j)) for i, j in pairs)
    i, j = t.Var("i"), t.Var("j")
    return _summed(at_classes(terms[loss.pairs[None]][0], i, j), ("i", "j"), i, "<", j)


def _is_about_a_pair(node: t.Node, vectors: tuple[sp.Symbol, ...]) -> bool:
    names = {x.name for x in vectors}
    named = [x for x in t.walk(node) if isinstance(x, t.Var)]
    sums = any(isinstance(x, t.Over | t.Integral) for x in t.walk(node))
    return not sums and all(x.name in names and x.indices in ((_ONE,), (_TWO,)) for x in named)


def _agrees(binary: Loss, key: str, nodes: tuple[t.Node, ...], alike: bool) -> list[Goal]:
    """Goals under which the terms are right, whatever the mass of the pair."""
    vectors = [x for x in VECTORS[key] if x != D]
    masses = {x: tm.Parameter(f"mass of {x.name}") for x in vectors}
    scaled: dict[sp.Symbol, tm.Vector] = {x: (m * Entry(x, 1), m * Entry(x, 2)) for x, m in masses.items()}
    ctx = replace(binary.ctx.inside(*vectors).assume(*((m, ">") for m in masses.values())), generic=True)
    true, goals = pair_terms(binary, key), met(binary.needs)
    require(len(nodes) == len(true) and all(_is_about_a_pair(x, VECTORS[key]) for x in nodes), "a term is malformed")
    claimed = list(zip(nodes, true))
    if key == "partial_loss" and binary.kind == "bayes_risk":
        # The two lemmas agree: these are the partial derivatives of the pair's share of the risk.
        claimed += [(x, partial(pair_terms(binary, "bayes_risk")[0], P, k)) for k, x in enumerate(nodes, 1)]
    if alike:
        require(len(nodes) == 2, "only partial losses treat two classes alike")
        claimed.append((at_classes(nodes[0], _TWO, _ONE), true[1]))
    if key == "curvature":
        slopes = (along(x, P, (Entry(D, 1), Entry(D, 2))) for x in pair_terms(binary, "partial_loss"))
        claimed.append((t.number(0), sp.Add(*(Entry(P, k) * x for k, x in enumerate(slopes, 1)))))
    for node, x in claimed:
        term, needs = binary.read(node, ONE, ctx, scaled)
        x = tm.plug(x, scaled)
        goals += [*off_ties([*needs, *domain.requirements(x, ctx)]), Sign(term - x, "==", ctx)]
    return goals


@theorem(Equals, answers=" ".join(VECTORS), about=FROM_PAIRS)
def pair_by_pair(goal: Equals, terms: tuple[tuple[t.Node, ...], ...], alike: int = 0) -> list[Goal]:
    """The partial losses, canonical link and conditional risk of a pairwise construction are sums of those of its
    binary inputs at p_i/(p_i + p_j), and so are the Bayes risk and the regret if it is proper (Lemmas 20 and 21).

    `terms` holds the terms of each distinct input; `alike` says that the two classes of a pair have the same term.
    If every pair is stationary at the honest report, its `curvature` -sum d_y (D l_y(p) d) adds up as well.
    """
    loss = goal.loss
    require(goal.where is None, "the result has a condition")
    require(len(terms) == len(inputs(loss)), "each binary input needs its terms")
    by_input = dict(zip(inputs(loss), terms))
    goals = [g for binary, nodes in by_input.items() for g in _agrees(binary, goal.key, nodes, bool(alike))]
    total = assembled(loss, goal.key, by_input, bool(alike))
    require(same_formula(goal.formula, total), "the formula is not the sum of the terms")
    if goal.key in ("bayes_risk", "regret"):
        goals.insert(0, Holds(loss, "proper"))
    return list(dict.fromkeys(goals))


def edge_risks(loss: Loss) -> list[tuple[Expr, Expr, Expr]]:
    """The parts (g, a, b) of L(p, p) = g + a eta + b (1 - eta) on the edge where p_k = eta and p_m = 1 - eta: for each
    k < m in turn, or once in the symbols k and m."""
    whole = {y: at_own_vertex(loss, y) for y in loss.classes}
    if not loss.ctx.explicit:
        whole = {k: tm.substitute(whole[Y], {Y: k}) for k in (tm.K, tm.M)}
    parts = {x: (tm.plug(x.risk, LINE), at_own_vertex(x, ONE), at_own_vertex(x, TWO)) for x in inputs(loss)}
    edges = ((k, m, *parts[loss.pair(k, m)]) for k, m in combinations(whole, 2))
    return [(risk, whole[k] - first, whole[m] - second) for k, m, risk, first, second in edges]


@theorem(Equals, answers="pairwise_edges", about=FROM_PAIRS)
def edge_restriction(goal: Equals) -> list[Goal]:
    """On the edge between the classes k < m, the sum of Lemma 20 is the risk of their input, plus eta and 1 - eta
    times the values that the other inputs of k and of m take at those vertices. A pair without mass adds nothing."""
    loss = goal.loss
    require(goal.where is None, "the result has a condition")
    true, claimed = [g + a * ETA + b * (1 - ETA) for g, a, b in edge_risks(loss)], t.entries(goal.formula)
    require(len(true) == len(claimed), "each edge needs a formula")
    ctx, goals = replace(loss.ctx.between(ETA, 0, 1), generic=True), met(loss.needs)
    for node, x in zip(claimed, true):
        require(t.free_names(node) <= {"eta", "k", "m", "n"}, "the formula has a stray variable")
        term, needs = loss.read(node, ONE, ctx, {P: (ETA, 1 - ETA)})
        goals += [*off_ties([*needs, *domain.requirements(x, ctx)]), Sign(term - x, "==", ctx)]
    return list(dict.fromkeys(goals))
