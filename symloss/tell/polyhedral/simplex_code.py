"""The simplex code, and why it is the constraint that the scores sum to zero."""

from __future__ import annotations

import sympy as sp

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.lowering import lower
from symloss.kernel.core.proofs import Checked
from symloss.kernel.losses.rules.polyhedral.simplex_code import inner_products
from symloss.record.findings import Description
from symloss.record.prose import Block
from symloss.tell.page.names import Named
from symloss.tell.page.phrases import say
from symloss.tell.page.relations import Line, Written, chain, listed_lines, point, restated, stacked
from symloss.tell.page.telling import Telling, narrator, statement
from symloss.tidy.printing import tree

MAX_LISTED = 4
_PRODUCTS = (r"\|u_1\|^2", r"\|u_j\|^2", r"\langle u_1, u_j \rangle", r"\langle u_i, u_j \rangle")


@statement("simplex_code")
def _code(page: Telling, finding: Description, step: Checked) -> list[Block]:
    a, b, c = step.goal.formula
    blocks: list[Block] = [
        say(r"With $\mathbf{1}$ the vector of ones in $\mathbb{R}^{n-1}$, the vectors"),
        stacked(
            [
                restated(Written("u_1"), ("==", Written(r"#1\, \mathbf{1}", (a,)))),
                restated(Written("u_j"), ("==", Written(r"#1\, e_{j-1} - #2\, \mathbf{1}", (c, b)))),
            ],
            ",",
        ),
        say(
            r"where $j \ge 2$, are the unit vertices of a regular simplex [@zhang2014]. The scores "
            r"$v_j = \langle f, u_j \rangle$ sum to zero, and all scores that sum to zero come from exactly one $f$. "
            r"For $f \ne 0$, the vertex at the least angle from $f$, the nearest vertex and that of the greatest "
            "score are the same."
        ),
    ]
    n = step.goal.loss.definition.classes
    if n is None or n > MAX_LISTED:
        return blocks
    first, common, extra = (tm.substitute(lower(x), {tm.N: n}) for x in (a, b, c))
    vertices = [
        (first,) * (n - 1),
        *(tuple(extra - common if k == j else -common for k in range(n - 1)) for j in range(n - 1)),
    ]
    shown = (point(f"u_{j}", vertex, Context(sp.Integer(n - 1))) for j, vertex in enumerate(vertices, 1))
    return [
        *blocks,
        say("For $#1$ classes the vertices are", sp.Integer(n)),
        listed_lines(shown),
    ]


@narrator("regular_simplex", idea="The $u_j$ have norm $1$ and inner products $-1/(n - 1)$.")
def _regular(page: Telling, step: Checked) -> list[Block]:
    coefficients = [lower(x) for x in step.goal.formula]
    letters = [sp.Symbol(page.letter(wishes)) for wishes in ("aA", "bB", "cC")]
    products = []
    for name, (term, value), (form, _) in zip(_PRODUCTS, inner_products(*coefficients), inner_products(*letters)):
        lines = Line("==", Named("#1", term, (tree(form),))), Line("==", value)
        products.append(chain(Context(), Named(name, term), *lines, by=step.premises))
    a, b, c = letters
    return [
        say(
            rf"Let ${a}$, ${b}$ and ${c}$ be the coefficients, so that $u_1 = {a}\, \mathbf{{1}}$ and "
            rf"$u_j = {c}\, e_{{j-1}} - {b}\, \mathbf{{1}}$. "
            r"For distinct $i, j \ge 2$,"
        ),
        stacked(products),
        say(r"So $\|\sum_j u_j\|^2 = n - n = 0$, and the scores sum to zero. Conversely, if $\sum_j v_j = 0$, then"),
        restated(Written("f"), ("==", Written(r"\frac{n - 1}{n} \sum_{j=1}^{n} v_j\, u_j")), end=""),
        say(
            r"has the scores $v$; it is the only such $f$, as both spaces have dimension $n - 1$. Lastly, the angle "
            r"between $f$ and $u_j$ has the cosine $v_j/\|f\|$, and $\|f - u_j\|^2 = \|f\|^2 + 1 - 2 v_j$."
        ),
    ]
