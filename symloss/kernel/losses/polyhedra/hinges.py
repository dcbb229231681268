"""The conditional risk of a convex piecewise-linear loss as a sum of maxima, and its lower bounds.

A multiple of a maximum is at least any mixture of its pieces with that total weight. If the weights go only to pieces
that are greatest at some scores, and the lowered risk does not depend on the scores, then those scores are optimal.
A form in p or in v has its constant last.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.terms import Entry, P, Unsupported, V
from symloss.kernel.core.goals import require
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.field import NOUGHT, UNIT, Field, Form, Ratio, combined, dot, minus, scaled, unit
from symloss.kernel.losses.polyhedra.piecewise import Maximum, Piecewise, Reader
from symloss.kernel.losses.polyhedra.programme import FIRST_APART, LAST_APART, Programme, Vertex, blocks_of, programme
from symloss.kernel.losses.polyhedra.reading import SCORE, of_one_score, separated, terms_of, unlisted
from symloss.kernel.losses.polyhedra.regions import Polyhedron, descending, gap
from symloss.syntax.frozen import frozen

MAX_PIECES = 16


@frozen
class Hinge:
    """`factor`, a form in p, times the greatest of the `pieces`, which are forms in v.

    With no factor it is a constraint: its one piece is nowhere positive. In blocks it is a term of one class.
    """

    factor: Form | None
    pieces: tuple[Form, ...]
    block: int = 0

    @property
    def is_absolute_value(self) -> bool:
        return len(self.pieces) == 2 and self.pieces[0] == scaled(-UNIT, self.pieces[1])

    def leads(self, piece: Form) -> list[Form]:
        """Forms in v that are not negative exactly where nothing is lost by lowering to this piece."""
        return [piece] if self.factor is None else [minus(piece, x) for x in self.pieces if x != piece]


@frozen
class Region:
    """The p at which none of the `walls` is negative. On those that are `ties`, another vertex does as well."""

    vertex: Vertex
    ties: list[Form]
    walls: list[Form]


@dataclass(frozen=True, eq=False)
class Expansion:
    """L(p, v) as the sum of `hinges`. If a block stands `apart`, it is the most or the least probable class, and the
    other coordinate of p and v is that of any one of the other classes, whose hinges are summed over them."""

    loss: Loss
    table: Programme
    hinges: tuple[Hinge, ...]
    apart: int | None = None

    @property
    def field(self) -> Field:
        return self.table.field

    @property
    def dimension(self) -> int:
        return len(self.table.sizes)

    @property
    def is_centred(self) -> bool:
        return self.loss.definition.scores != "free"

    @cached_property
    def classes(self) -> list[Expr]:
        """The index of each coordinate."""
        if self.apart is None:
            return [sp.Integer(k + 1) for k in range(self.dimension)]
        taken = {x.name for x in self.loss.definition.parameters}
        other, single = (tm.Index(next(x for x in letters if x not in taken)) for letters in ("jilst", "kmrzu"))
        return [other, single] if self.apart else [single, other]

    def term(self, form: Form, vector: sp.Symbol) -> Expr:
        """The form as a term. As listed probabilities add up to one, it may be written with fewer of them."""
        if vector == P and self.apart is None:
            forms = (combined(form, -x, self._total) for x in (NOUGHT, -form[-1], *form[:-1]))
            form = min(forms, key=lambda x: (sum(map(bool, x)), sum(map(bool, x[:-1]))))
        return self.as_written(form, vector)

    def as_written(self, form: Form, vector: sp.Symbol) -> Expr:
        """A factor in the parameters that is common to all the probabilities stands in front."""
        common = next((x for x in reversed(form) if x), UNIT)
        if vector == P and isinstance(common, Ratio) and not any(isinstance(x / common, Ratio) for x in form):
            common = -common if self.field.holds(common, "<=") else common
            return self.field.term(common) * self.as_written(scaled(UNIT / common, form), P)
        entries = [*(Entry(vector, k) for k in self.classes), tm.ONE]
        return sp.Add(*(self.field.term(c) * x for c, x in zip(form, entries, strict=True)))

    def maximum(self, hinge: Hinge) -> Expr:
        return tm.ZERO if hinge.factor is None else tm.Greatest(*(self.term(x, V) for x in hinge.pieces))

    def total(self, hinges: Iterable[Hinge]) -> Expr:
        return sp.Add(*(self.term(x.factor, P) * self.maximum(x) for x in hinges if x.factor))

    @property
    def _total(self) -> Form:
        return (UNIT,) * self.dimension + (-UNIT,)

    @property
    def probabilities(self) -> list[Form]:
        return [unit(k, self.dimension + 1) for k in range(self.dimension)]

    @property
    def order(self) -> list[Form]:
        """Forms that are not negative, as the classes may be put in order."""
        return descending(self.dimension) if self.table.symmetric or self.apart is not None else []

    def corners(self, walls: Sequence[Form]) -> list[Form]:
        """Those of the probabilities at which no wall is negative. Two classes among more add up to at most one."""
        totals = [scaled(-UNIT, self._total), *([self._total] if self.apart is None else [])]
        region = Polyhedron.space(self.field, self.dimension).within(
            [*self.probabilities, *totals, *self.order, *walls]
        )
        return [corner for corner, _ in region.generators]

    def risk(self, vertex: Vertex) -> Form:
        if self.apart is None:
            return (*vertex.losses, NOUGHT)
        single, other = vertex.losses[self.apart], vertex.losses[1 - self.apart]
        return combined(scaled(other, unit(2, 3)), single - other, unit(self.apart, 3))

    def regions(self, vertices: Sequence[Vertex], halved: bool) -> list[Region]:
        """Where each is as good as the others; if `halved`, on either side of 1/2 for the first probability."""
        half = combined(self.probabilities[0], -UNIT / 2, unit(self.dimension, self.dimension + 1))
        sides = [[half], [scaled(-UNIT, half)]] if halved else [[]]
        ties = {x: [minus(self.risk(rival), self.risk(x)) for rival in vertices if rival != x] for x in vertices}
        return [Region(x, ties[x], [*ties[x], *side]) for x in vertices for side in sides]

    def drift(self, piece: Form) -> Form:
        """Numbers that are all zero if the piece is constant on the scores."""
        return tuple(x - piece[0] for x in piece[1:-1]) if self.is_centred else piece[:-1]

    def scores(self, walls: Sequence[Form], centred: bool) -> Polyhedron:
        """The scores at which no wall is negative, and that meet the constraints."""
        constraints = [scaled(-UNIT, x.pieces[0]) for x in self.hinges if x.factor is None]
        sums = [scaled(sign, (*self.table.sizes, NOUGHT)) for sign in (UNIT, -UNIT) if centred]
        return Polyhedron.space(self.field, self.dimension).within([*sums, *constraints, *walls])

    def leave_one_prediction(self, walls: Sequence[Form]) -> bool:
        """Whether these conditions on the scores determine them, up to shifts that change nothing."""
        left = self.scores(walls, self.is_centred or self.table.shifts)
        if self.apart is not None:  # Their sum fixes the mean of the other scores, but not each of them.
            each, other = self.scores(walls, False), 1 - self.apart
            directions = [*each.lines, *(g for g, _ in each.generators if not g[-1])]
            if any(x[other] for x in directions) or len({g[other] for g, _ in each.generators if g[-1]}) > 1:
                return False
        return not left.lines and len(left.generators) == 1

    def keep_from_the_top(self, walls: Sequence[Form], y: int) -> bool:
        """Whether no scores that meet these conditions rank the class y first."""
        on_top = [gap(y, k, self.dimension) for k in range(self.dimension) if k != y]
        if self.apart is None:
            return self.scores([*walls, *on_top], self.is_centred).is_empty
        if self.is_centred:
            on_top.append(unit(y, 3))
        return self.scores([*walls, *on_top], False).is_empty


@lru_cache(maxsize=64)
def expansion(loss: Loss, in_blocks: int) -> Expansion:
    if not in_blocks:
        table = programme(loss)
        terms = [(unit(y, len(table.sizes) + 1), f) for y, f in enumerate(table.partial_losses)]
        bounds = table.domain[2:] if loss.definition.scores != "free" else table.domain
        return Expansion(loss, table, tuple(_hinges(table.field, terms, bounds, 0)))
    require(in_blocks in (FIRST_APART, LAST_APART), "one class must stand apart")
    f, h = separated(loss)
    # To pass over a constraint that ties the scores together can only lower the bound.
    ranges = [x.opened() for x in terms_of(unlisted(loss))[1] if isinstance(x, tm.ClassMin)]
    each_score = [of_one_score(body, index) for index, body, guard in ranges if guard == 1]
    table, hinges = programme(loss, blocks_of(loss, in_blocks)), []
    reader = Reader(table.field, V, 2)
    for block in range(2):
        right, wrong, *limits = (
            reader.read(tm.substitute(x, {SCORE: Entry(V, block + 1)})) for x in (f, h, *each_score)
        )
        hinges += _hinges(
            table.field, [(unit(block, 3), right), (minus(unit(2, 3), unit(block, 3)), wrong)], limits, block
        )
    return Expansion(loss, table, tuple(hinges), int(in_blocks == LAST_APART))


def _hinges(field: Field, terms: list[tuple[Form, Piecewise]], bounds: Sequence[Piecewise], block: int) -> list[Hinge]:
    found: dict[frozenset[Form], Hinge] = {}
    for probability, f in terms:
        parts = [(c, _pieces(field, Piecewise(scaled(NOUGHT, f.affine), ((UNIT, kink),)))) for c, kink in f.kinks]
        if any(f.affine):
            parts.append((UNIT, (f.affine,)))
        for c, pieces in parts:
            known = found.get(frozenset(pieces), Hinge(None, pieces))
            factor = combined(known.factor or scaled(NOUGHT, probability), c, probability)
            found[frozenset(pieces)] = Hinge(factor, known.pieces, block)
    constraints = (piece for bound in bounds for piece in _pieces(field, bound.times(-UNIT)))
    return [*found.values(), *(Hinge(None, (piece,), block) for piece in dict.fromkeys(constraints))]


def _pieces(field: Field, f: Piecewise) -> tuple[Form, ...]:
    """The affine forms of which a convex function is the greatest."""
    pieces = [f.affine]
    for c, kink in f.kinks:
        if not isinstance(kink, Maximum) or not field.holds(c, ">="):
            raise Unsupported("the loss is not a sum of maxima")
        pieces = [combined(x, c, piece) for x in pieces for arg in kink.args for piece in _pieces(field, arg)]
        if len(pieces) > MAX_PIECES:
            raise Unsupported("a maximum has too many pieces")
    return tuple(dict.fromkeys(pieces))


@frozen
class Share:
    """The `weight`, a form in p, that one piece of a hinge gets."""

    hinge: Hinge
    piece: Form
    weight: Form


@frozen
class LowerBound(Region):
    """The `shares` are to show that the vertex is optimal on its region."""

    risk: Expansion
    shares: list[Share]

    def require_attained(self) -> None:
        risk, field = self.risk, self.risk.field
        for share in self.shares:
            for lead in share.hinge.leads(share.piece):
                field.need(
                    dot(lead, (*self.vertex.scores, UNIT)), ">=", "a weight goes to a piece that is not greatest"
                )
            if share.hinge.block == risk.apart:
                require(not share.weight[1 - share.hinge.block], "a weight of one class depends on the others")
        for p in risk.corners(self.walls):
            lowered = (NOUGHT,) * len(p)
            for share in self.shares:
                field.need(dot(share.weight, p), ">=", "a weight is negative")
                lowered = combined(lowered, dot(share.weight, p), share.piece)
            for hinge in risk.hinges:
                given = sum((dot(x.weight, p) for x in self.shares if x.hinge is hinge), NOUGHT)
                require(not hinge.factor or given == dot(hinge.factor, p), "the weights of a maximum do not add up")
            require(field.is_zero(risk.drift(lowered)), "the bound depends on the scores")

    def _forced(self, positive: list[Form], corners: list[Form]) -> list[Share]:
        """The shares whose weights are positive wherever these forms are. Optimal scores lose nothing in them."""
        holds = self.risk.field.holds

        def is_positive(weight: Form) -> bool:
            doubtful = [p for p in corners if not holds(dot(weight, p), ">")]
            return any(all(not dot(form, p) for p in doubtful) for form in positive)

        return [x for x in self.shares if x.hinge.leads(x.piece) and is_positive(x.weight)]

    def forced_off_ties(self) -> list[Share]:
        risk, whole = self.risk, self.risk.corners([])
        ties = [x for x in self.ties if risk.field.is_nonzero(tuple(dot(x, p) for p in whole))]
        return self._forced([*risk.probabilities, *risk.order, *ties], risk.corners(self.walls))

    def forced_by_mistakes(self) -> list[tuple[int, int, list[Share]]]:
        """For each class y and each class that may be more probable here, the shares that this forces."""
        risk, found = self.risk, []
        require(risk.apart != 1, "the most probable class must be known")
        for likelier in range(1 if risk.order else risk.dimension):
            for y in (y for y in range(risk.dimension) if y != likelier):
                lead = gap(likelier, y, risk.dimension)
                corners = risk.corners([*self.walls, lead])
                if all(any(dot(form, p) for p in corners) for form in (lead, *risk.probabilities)):
                    found.append((y, likelier, self._forced([lead, *risk.probabilities], corners)))
        return found


def conditions(shares: Iterable[Share]) -> list[Form]:
    """Forms in v that are not negative where nothing is lost in these shares."""
    return list(dict.fromkeys(lead for x in shares for lead in x.hinge.leads(x.piece)))
