"""Calibration fails where a wrong class comes as low as any: along predictions that give up one unlikely class."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.limits import SMALL, Undetermined
from symloss.algebra.normal import normal
from symloss.algebra.terms import ONE, Unsupported, V, Vector
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import Predictions, predictions
from symloss.kernel.losses.rules.vector.consistency import KEY
from symloss.kernel.losses.rules.vector.infima import limit_along
from symloss.record.findings import Named
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks
from symloss.search.vector import views as vw
from symloss.syntax.frozen import frozen

_GIVEN_UP, _RANKED_FIRST, _LIKELIEST = map(sp.Integer, (1, 2, 3))
_TINY = sp.Rational(1, 10**30)


@frozen
class _Way:
    """A rule, with its certificate apart from the witness."""

    rule: str
    certificate: dict[str, object]
    p: Vector
    likeliest: Expr = _LIKELIEST

    @property
    def witness(self) -> dict[str, Vector]:
        return {"p": self.p, "y": _RANKED_FIRST, "k": self.likeliest}


def giving_up(space: Predictions) -> Vector:
    """Predictions whose first entry falls away, while the others tie."""
    n = space.loss.n
    if space.are_reports:
        low, rest = SMALL / n, (1 - SMALL / n) / (n - 1)
    else:
        low, rest = sp.log(SMALL), -sp.log(SMALL) / (n - 1) if space.has_fixed_sum else tm.ZERO
    return space.vector(lambda k: tm.If(tm.IsZero(k - _GIVEN_UP), low, rest))


def _uneven(space: Predictions, first_share: Expr) -> Vector:
    """A p with this first entry, whose third entry is above the second."""
    mean = (1 - first_share) / (space.loss.n - 1)

    def entry(k: Expr) -> Expr:
        tilt = (tm.IsZero(k - _LIKELIEST) - tm.IsZero(k - _RANKED_FIRST)) / 5
        return tm.If(tm.IsZero(k - _GIVEN_UP), first_share, mean * (1 + tilt))

    return space.vector(entry)


def _ways(loss: Loss) -> Iterator[_Way]:
    """Those that seem to apply."""
    if not vw.is_on_vectors(loss) or predictions(loss).domain:
        return
    space, ctx = predictions(loss), loss.ctx
    v, losses, has_three = giving_up(space), space.vector(space.partial), ctx.fewest_classes > 2
    total = tm.plug(space.sum(losses), {V: vw.centre(space)})
    if has_three and looks(space.sum(losses) - total, "==", space.ctx):
        certificate = {"v": v, "least": _GIVEN_UP, "total": normal(total, ctx)}
        yield _Way("least_likely_pays_all", certificate, _uneven(space, 1 / (2 * loss.n)))

    def is_unbounded(x: Expr) -> bool:
        near, far = (tm.substitute(tm.plug(x, {V: v}), {SMALL: small}) for small in (_TINY, _TINY**2))
        return not looks(near - far - ONE / 1000, "<=", ctx) and limit_along(x, v, ctx) == -sp.oo

    given_up, other = (space.partial(y) for y in (_GIVEN_UP, _RANKED_FIRST))
    if is_unbounded(given_up):
        p = space.vector(lambda k: (1 + tm.IsZero(k - _GIVEN_UP)) / (loss.n + 1))
        yield _Way("unbounded_for_wrong_class", {"v": v}, p, likeliest=_GIVEN_UP)
    elif has_three and is_unbounded(other):
        # The first class must be so rare that its loss does not make up for the others.
        ratio = limit_along(other / given_up, v, ctx) if limit_along(given_up, v, ctx) == sp.oo else -sp.oo
        share = 1 / loss.n if ratio == -sp.oo else normal(ratio / (2 * (ratio - 1)), ctx)
        yield _Way("unbounded_for_wrong_class", {"v": v}, _uneven(space, share))


def fail_in_the_limit(prover: Prover, goal: Holds | Shows) -> Proof | None:
    if goal.key != KEY or getattr(goal, "truth", 0) != 0:
        return None
    try:
        ways = list(_ways(goal.loss))
    except Undetermined as error:
        prover.suggest(error.term)
        return None
    if isinstance(goal, Shows):
        return first(prover.by(way.rule, goal, **way.certificate) for way in ways)
    return first(prover.by(way.rule, goal, **way.certificate, **way.witness) for way in ways)


def limit_witnesses(loss: Loss) -> Iterator[Named]:
    """For a loss whose n and parameters are numbers."""
    with suppress(Rejected, Unsupported):
        yield from (vw.as_witness(loss, way.witness) for way in _ways(loss))
