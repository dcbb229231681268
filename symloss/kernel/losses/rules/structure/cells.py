"""The cells of a concave piecewise-linear function on the simplex, and the functions that are linear on each of them.

All numbers are rational. A linear function is given by its values at the vertices of the simplex.
"""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp
from flint import fmpq_mat
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.terms import Entry, P
from symloss.kernel.core.goals import require
from symloss.kernel.losses.polyhedra.field import NOUGHT, UNIT, Field, Form, dot, scaled, unit
from symloss.kernel.losses.polyhedra.piecewise import Reader, pieces
from symloss.kernel.losses.polyhedra.regions import Polyhedron
from symloss.syntax.frozen import frozen

MAX_UNKNOWNS = 400


@frozen
class Cells:
    """The function is the least of the `forms`. The `points` include every vertex of every cell."""

    forms: tuple[Form, ...]
    points: tuple[Form, ...]

    def value(self, point: Form) -> object:
        return min(dot(form, point) for form in self.forms)

    def meeting(self, point: Form) -> list[int]:
        """The cells that hold a point."""
        least = self.value(point)
        return [k for k, form in enumerate(self.forms) if dot(form, point) == least]

    def gap(self, point: Form, k: int, other: int) -> Form:
        """g_k(point) - g_other(point), as a form in the coefficients of one linear function g for each cell."""
        return tuple(((cell == k) - (cell == other)) * x for cell in range(len(self.forms)) for x in point)

    def continuity(self) -> list[Form]:
        """The equations under which such linear functions agree wherever their cells meet."""
        require(len(self.forms) * len(self.forms[0]) <= MAX_UNKNOWNS, "there are too many cells")
        met = ((point, self.meeting(point)) for point in self.points)
        return [self.gap(point, k, cells[0]) for point, cells in met for k in cells[1:]]

    def freedom(self) -> int:
        """The dimension of the space of those continuous functions that vanish at the vertices of the simplex."""
        n = len(self.forms[0])
        return n * len(self.forms) - rank(self.continuity()) - n


def rank(rows: list[Form]) -> int:
    return int(fmpq_mat([list(row) for row in rows]).rank()) if rows else 0


def cells_of(term: Expr, n: int) -> Cells:
    """Of a term in p with its classes written out, which must be continuous, piecewise linear and concave."""
    require(tm.symbols(term) <= {P}, "the risk has parameters")
    head = [Entry(P, k) for k in range(1, n)]
    field = Field(Context(), ())
    function = Reader(field, P, n - 1).read(tm.plug(term, {P: (*head, 1 - sum(head))}))
    simplex = Polyhedron.space(field, n - 1)
    for side in (*(unit(k, n) for k in range(n - 1)), (*scaled(-UNIT, (UNIT,) * (n - 1)), UNIT)):
        simplex = simplex.cut(side)
    forms: dict[Form, None] = {}
    heights: set[tuple[Form, object]] = set()
    for part, (affine,) in pieces([function], simplex):
        corners = [scaled(UNIT / g[-1], g[:-1]) for g, _ in part.generators]
        corners = [(*corner, UNIT - sum(corner, NOUGHT)) for corner in corners]
        if rank(corners) == n:
            form = (*(x + affine[-1] for x in affine[:-1]), affine[-1])
            forms[form] = None
            heights |= {(corner, dot(form, corner)) for corner in corners}
    cells = Cells(tuple(sorted(forms)), tuple(sorted({point for point, _ in heights})))
    require(all(cells.value(point) == height for point, height in heights), "the function is not concave")
    return cells


def least_of(forms: Iterable[Form]) -> Expr:
    """The least of some linear functions, as a term in p."""
    rows = ([sp.Rational(int(x.p), int(x.q)) for x in form] for form in forms)
    return tm.Least(*(sp.Add(*(x * Entry(P, k) for k, x in enumerate(row, 1))) for row in rows))
