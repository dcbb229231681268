"""Terms and hypotheses as the trees that a proof prints."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context, Fact
from symloss.algebra.limits import SMALL
from symloss.algebra.pieces import PIECEWISE
from symloss.algebra.raising import MIRRORED, comparison, to_tree
from symloss.syntax import tree as t
from symloss.tidy.forms import tidy
from symloss.tidy.gather import length

SIGN_WORDS = {">": "positive", ">=": "non-negative", "<": "negative", "<=": "non-positive", "==": "zero"}
SIGN_WORDS["!="] = "not zero"
LONGEST = 220
"""The size of the largest term that is worth printing in a proof."""
_MOST_PIECES = 4
_ABSENT_LETTER = sp.Symbol("z")


def names_in(*terms: Expr) -> dict[Expr, str]:
    """Letters for the symbols that the search made up."""
    symbols = tm.ordered(frozenset[sp.Symbol]().union(*map(tm.symbols, terms)))
    names: dict[Expr, str] = {SMALL: "varepsilon"} if SMALL in symbols else {}
    taken = {x.name for x in symbols}
    for x in symbols:
        if isinstance(x, tm.Index) and len(x.name) > 1:
            names[x] = t.unused_name(taken, "ijlrs")
            taken.add(names[x])
    return names


def tree(x: Expr | int, names: dict[Expr, str] | None = None) -> t.Node:
    """The term as it stands. Terms of one line share their `names`."""
    x = tm.substitute(sp.Integer(x) if isinstance(x, int) else x, {tm.ABSENT: _ABSENT_LETTER})
    x = x.replace(lambda term: isinstance(term, tm.ClassSum), _plain_sum)
    return to_tree(x, names_in(x) if names is None else names)


def _plain_sum(x: tm.ClassSum) -> Expr:
    """With its sign in front, and over only those classes for which its terms are not zero by definition."""
    index, body, guard = x.args
    choice = next((f for f in sp.Mul.make_args(body) if isinstance(f, tm.If) and f.args[2] == 0), None)
    if choice is not None and guard == 1 and not choice.args[0].has(tm.Entry):
        body, guard = body.xreplace({choice: choice.args[1]}), choice.args[0]
    sign = -1 if body.is_Mul and body.as_coeff_Mul()[0] < 0 else 1
    return sign * x.func(index, sign * body, guard)


@lru_cache(maxsize=1 << 10)
def neat(x: Expr, ctx: Context) -> Expr:
    """The term in its tidiest form, unless it is too large to be worth the work."""
    pieces = sum(isinstance(term, PIECEWISE) for term in tm.subterms(x))
    if x.is_Atom or length(x) > 8 * LONGEST or pieces > _MOST_PIECES:
        return x
    try:
        return tidy(x, ctx)
    except tm.Unsupported:
        return x


def is_short(x: Expr, most: int = LONGEST) -> bool:
    return length(x) <= most


def compared(x: Expr, relation: str) -> t.Node:
    """`x relation 0`, with the negative terms moved across."""
    x = tm.substitute(x, {tm.ABSENT: _ABSENT_LETTER})
    x = x / (x.as_coeff_Add()[1].as_content_primitive()[0] or 1)
    return comparison(x, relation, names_in(x))


def conditions(facts: Iterable[Fact]) -> list[t.Node]:
    """The facts as comparisons; two bounds on one term become a chain, and the weaker of two bounds is dropped."""
    sharpest: dict[object, tuple[Expr, t.Node]] = {}
    for x, relation in facts:
        if relation == ">" and (x - tm.N).is_Integer:
            x, relation = x - 1, ">="
        node = compared(x, relation)
        assert isinstance(node, t.Compare)
        side = node.operators[0][0]
        slack = -x if "<" in relation else x
        slack = slack / abs(slack.as_coeff_Add()[1].as_coeff_Mul()[0] or 1)
        key: object = (node.operands[0], side) if side in "<>" else node
        gap = sharpest[key][0] - slack if key in sharpest else tm.ONE
        if not gap.is_Rational:
            sharpest[node] = slack, node
        elif gap > 0 or gap == 0 and "=" not in relation:
            sharpest[key] = slack, node
    nodes = []
    for key, (_, node) in sharpest.items():
        other = sharpest.get((key[0], MIRRORED[key[1]])) if isinstance(key, tuple) else None
        if other is None or not isinstance(key, tuple):
            nodes.append(node)
        elif key[1] == ">" and isinstance(node, t.Compare) and isinstance(high := other[1], t.Compare):
            nodes.append(t.Compare((MIRRORED[node.operators[0]], *high.operators), (node.operands[1], *high.operands)))
    return nodes
