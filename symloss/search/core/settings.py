"""Class counts and parameter values at which to look for a counterexample, the simplest first."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import product

import sympy as sp
from flint import arb

from symloss.algebra import terms as tm
from symloss.algebra.bounds import bounds
from symloss.algebra.raising import to_tree
from symloss.kernel.losses.loss import Loss
from symloss.record.findings import Named
from symloss.search.core.samples import points
from symloss.search.core.values import fraction, value
from symloss.syntax import tree as t

_MORE_CLASSES = (0, 1, 2, 4, 8, 28, 98, 998)
_SIMPLEST = (7, 3, 1)
"""How many parameter values to try with the fewest classes, with one more, and beyond."""


def settings(loss: Loss) -> Iterator[tuple[int, Named]]:
    span = bounds(loss.n, loss.ctx)
    indexed = any(parameter.arity for parameter in loss.definition.parameters)
    # A double sum over a thousand classes is too dear to search.
    affordable = 3 if indexed else len(_MORE_CLASSES) if _nesting(loss) < 2 else 5
    counts = dict.fromkeys(int(min(span.low + more, span.high)) for more in _MORE_CLASSES[:affordable])
    for rank, n in enumerate(counts):
        fixed = loss.fixing({tm.N: sp.Integer(n)})
        found = sorted(dict.fromkeys(_assignments(fixed, n)), key=_complexity)
        # Besides the simplest values, the most extreme: a failure often needs a large or a small parameter.
        extremes = [
            pick(found, key=lambda row: [float(x) for of_parameter in row for x in of_parameter])
            for pick in (max, min)
            if found
        ]
        chosen = [*found[: _SIMPLEST[min(rank, 2)]], *extremes, *found[: 8 * (len(counts) == 1)]]
        free = [parameter for parameter in loss.definition.parameters if parameter.value is None]
        for row in dict.fromkeys(chosen):
            trees = ([to_tree(x) for x in of_parameter] for of_parameter in row)
            yield (
                n,
                tuple(
                    (x.name, tuple(of_parameter) if x.arity else of_parameter[0])
                    for x, of_parameter in zip(free, trees)
                ),
            )


def _nesting(loss: Loss) -> int:
    """How deeply the definition's sums over the classes are nested."""

    def depth(node: t.Node) -> int:
        here = len(node.indices) if isinstance(node, t.Over) else 0
        return here + max(map(depth, t.children(node)), default=0)

    formula = loss.definition.formula
    return 2 if formula is None or loss.kind.startswith("pairwise") else max(map(depth, t.entries(formula)))


def _assignments(loss: Loss, n: int) -> Iterator[tuple[tuple[sp.Expr, ...], ...]]:
    terms = []
    for parameter in (parameter for parameter in loss.definition.parameters if parameter.value is None):
        symbol, places = tm.Parameter(parameter.name), product(range(1, n + 1), repeat=parameter.arity)
        terms.append([loss.known(tm.Entry(symbol, *at) if at else symbol) for at in places])
    for point in points(loss.ctx, *(x for of_parameter in terms for x in of_parameter)):
        numbers = [[x if not tm.symbols(x) else value(x, point) for x in of_parameter] for of_parameter in terms]
        if not any(x is None or isinstance(x, arb) for of_parameter in numbers for x in of_parameter):
            yield tuple(
                tuple(x if isinstance(x, sp.Expr) else sp.Rational(fraction(x)) for x in of_parameter)
                for of_parameter in numbers
            )


def _complexity(row: tuple[tuple[sp.Expr, ...], ...]) -> Fraction:
    numbers = [x for of_parameter in row for x in of_parameter]
    return Fraction(sum(abs(x.p) + 2 * x.q + 3 * (x == 0) + (x.p < 0) if x.is_Rational else 20 for x in numbers))
