"""Places at which a verdict on a probability loss may fail for a whole range of parameters and class counts.

They are curves into the vertices, edges and centre, simple interior points, and small counterexamples padded to n.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, combinations, islice, permutations
from typing import Any

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.limits import SMALL, near_zero
from symloss.algebra.normal import normal
from symloss.algebra.terms import EACH, ONE, ZERO, D, Entry, N, P, Vector
from symloss.kernel.core.goals import Definite, Rejected
from symloss.kernel.core.rules.concavity import curvature_form
from symloss.kernel.core.rules.quadratic_forms import matrix_of
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import C, Loss
from symloss.kernel.losses.rules.counterexamples import curved, excess, flat
from symloss.kernel.losses.rules.properness import stationarity, unfolded
from symloss.kernel.losses.witnesses import vector_of
from symloss.kernel.replay import witness_loss
from symloss.record.findings import Verdict
from symloss.search.core.concavity import breakpoints
from symloss.search.core.grids import crossings, simple_points
from symloss.search.core.settings import settings
from symloss.search.core.values import FEW_CLASSES, Point, entries, fraction, sign_of, value
from symloss.search.probability.counterexamples import first_witnesses
from symloss.search.probability.properness import kinks
from symloss.tidy.gather import length

_TINY = fmpq(1, 10**14)
_HALF = sp.S.Half


@dataclass(frozen=True, eq=False)
class Probe:
    """A rule with its certificate. It shows a failure where `term`, at these `vectors`, has one of the `signs`."""

    rule: str
    certificate: dict[str, Any]
    term: Expr
    signs: tuple[int, ...] = (1,)
    vectors: dict[sp.Symbol, Vector] = field(default_factory=dict)

    @property
    def fewest_classes(self) -> int:
        """The last entry of a vector repeats, and stands for at least one class unless it is zero."""
        return max((len(x) - (x[-1] == 0) for x in self.vectors.values() if isinstance(x, tuple)), default=2)

    def fails_at(self, sample: Point) -> bool | None:
        """None where the term is too small to tell."""
        n, at = sample[N], {**sample, SMALL: _TINY}
        if n < self.fewest_classes:
            return False
        for symbol, x in self.vectors.items():
            if isinstance(x, tuple):
                head = [value(entry, at) for entry in x[:n]]
                at[symbol] = head + head[-1:] * (n - len(head))
            else:
                at[symbol] = entries(x, at)
        usable = all(x is not None for symbol in self.vectors for x in at[symbol])
        if not usable or (found := value(self.term, at)) is None:
            return False
        return sign_of(found) in self.signs or (None if isinstance(found, arb) and not sign_of(found) else False)

    def hits(self, samples: list[Point]) -> list[Point]:
        """The samples at which it shows a failure; if these are most, also those at which it may."""
        outcomes = [self.fails_at(sample) for sample in samples]
        most = 2 * outcomes.count(True) > len(samples)
        return [sample for sample, outcome in zip(samples, outcomes) if outcome or most and outcome is None]


def probes(goal: Holds, fine: bool) -> Iterator[Probe]:
    """The likeliest places first. The `fine` ones are many, and serve only to sharpen a threshold."""
    loss, key = goal.loss, goal.key
    classes = (None,) if key != "convex" else loss.classes if loss.ctx.explicit else (ONE, 2 * ONE)
    curves = _grid(loss) if fine else _curves(loss)
    chords = key == "strictly_proper"
    if key == "proper" and loss.kind == "loss":
        chords = any(pieces.varies_in_pieces(unfolded(loss.partial(y), loss.inside), P) for y in loss.classes)
        if not chords and not fine and (slope := flat(stationarity(loss, Entry(D, EACH)), loss)) != 0:
            for p, d in ((p, d) for p in curves for d in _directions(loss)[:3]):
                yield Probe("not_stationary", {"p": p, "d": d}, slope, (1, -1), {P: p, D: d})
    for y in classes:
        if chords or pieces.varies_in_pieces(function := curved(loss, key, y), P):
            yield from () if fine else _chords(goal, y, chain(_simple_pairs(loss), _across_kinks(loss)))
        elif length(function) < (1500 if key != "convex" else 60 if loss.kind.startswith("pairwise") else 400):
            form = flat(curvature_form(function, P), loss)
            for p in curves:
                for d in (*_directions(loss), *_weakest_directions(loss, form, p)):
                    yield Probe("wrong_curvature", {"p": p, "d": d, "y": y}, form, (1,), {P: p, D: d})


def padded_probes(goal: Holds) -> Iterator[Probe]:
    """A counterexample for the fewest classes, with the further classes given probability zero, or next to it."""
    loss = goal.loss
    for n, parameters in islice(settings(loss), 0 if loss.definition.functions else 1):
        numeric = witness_loss(loss, Verdict(goal.key, "", witness_classes=n, witness_parameters=parameters))
        for witness in map(dict, first_witnesses(numeric, goal.key) if numeric.ctx.explicit else ()):
            p, q = (vector_of(numeric, witness[name]) for name in "pq")
            y = vector_of(numeric, witness["y"])[0] if "y" in witness else None
            kept = 1 - (loss.n - n) * SMALL / loss.n
            near = [(*(kept * x for x in point), SMALL / loss.n) for point in (p, q)]
            inside = [tuple((1 - SMALL) * x + SMALL / loss.n for x in (*point, ZERO)) for point in (p, q)]
            pairs = [(p, q)] if loss.ctx.explicit else [((*p, ZERO), (*q, ZERO)), near, inside]
            yield from _chords(goal, y, pairs)


def _placed(loss: Loss, head: tuple[Expr, ...], rest: Expr) -> list[Vector]:
    """The vector with this head and equal other entries; if the classes are listed, with the head in each place."""
    if not loss.ctx.explicit:
        return [(*head, rest)]
    n = int(loss.n)
    places = permutations(range(n), len(head)) if n <= 3 else combinations(range(n), len(head))
    return list(dict.fromkeys(tuple(dict(zip(at, head)).get(k, rest) for k in range(n)) for at in islice(places, 6)))


def _led_by(loss: Loss, lead: Expr) -> list[Vector]:
    return _placed(loss, (lead,), (1 - lead) / (loss.n - 1))


def _near_edge(loss: Loss, share: Expr) -> list[Vector]:
    head = ((1 - SMALL) * share, (1 - SMALL) * (1 - share))
    return [] if loss.n == 2 else _placed(loss, head, SMALL / (loss.n - 2))


def _curves(loss: Loss) -> list[Vector]:
    found = _placed(loss, (), 1 / loss.n)
    found += [p for lead in (1 - SMALL, SMALL, sp.Rational(3, 4), sp.Rational(1, 5)) for p in _led_by(loss, lead)]
    found += _near_edge(loss, _HALF)
    if loss.n != 2:  # Two classes that are both unlikely
        found += _placed(loss, (SMALL, SMALL), (1 - 2 * SMALL) / (loss.n - 2))
    return list(dict.fromkeys(found))


def _grid(loss: Loss) -> list[Vector]:
    shares = [sp.Rational(fraction(p[0])) for p in simple_points(2, True, 46 if loss.n == 2 else 11)]
    found = [p for share in shares for p in (*_led_by(loss, share)[:3], *_near_edge(loss, share)[:3])]
    return [p for p in dict.fromkeys(found) if p not in _curves(loss)]


def _directions(loss: Loss) -> list[Vector]:
    if loss.n == 2:
        return [(ONE, -ONE)]
    found = _placed(loss, (ONE, -ONE), ZERO) + _placed(loss, (loss.n - 1,), -ONE)
    if not loss.ctx.explicit:
        if loss.ctx.fewest_classes <= FEW_CLASSES:  # Its entries all differ, so its cost grows with n.
            found.append(2 * EACH - loss.n - 1)
        found.append((ZERO, ONE, -ONE, ZERO))
    return [d for k, d in enumerate(found) if not isinstance(d, tuple) or tuple(-x for x in d) not in found[:k]]


def _weakest_directions(loss: Loss, form: Expr, p: Vector) -> list[Vector]:
    """For three classes, the direction in which the form is a multiple of its determinant."""
    if not (loss.ctx.explicit and loss.n == 3 and p == (sp.Rational(1, 3),) * 3):
        return []
    (a, b), _ = matrix_of(Definite(tm.plug(form, {P: p}), loss.ctx.summing_to_zero(D)))
    return [(-b, a, b - a)]


def _simple_pairs(loss: Loss) -> list[tuple[Vector, Vector]]:
    vertices = _placed(loss, (ONE,), ZERO)
    if not loss.ctx.explicit:
        vertices.append((ZERO, ONE, ZERO))
    centre = _placed(loss, (), 1 / loss.n)[0]
    near = [_led_by(loss, 1 - k * SMALL / 2) for k in (1, 2)]
    pairs = [*combinations(vertices, 2), *((centre, x) for x in vertices[:3]), *zip(*near)]
    pairs += [(centre, x) for x in _led_by(loss, (1 + SMALL) / loss.n)[:1]]
    for kink in kinks(loss) if loss.ctx.explicit and loss.n == 2 else ():
        left, right, far = (kink + s * SMALL * kink * (1 - kink) for s in (-1, 1, _HALF))
        pairs += [((a, 1 - a), (b, 1 - b)) for a, b in ((left, right), (right, left), (right, far))]
    return pairs


def _across_kinks(loss: Loss) -> Iterator[tuple[Vector, Vector]]:
    """Close points on the two sides of a kink of the risk: on a line through a vertex, or wherever one is met."""
    if loss.n == 2 or not pieces.varies_in_pieces(loss.risk, P, (tm.Extreme, tm.Indicator)):
        return
    span = loss.ctx.between(C, 0, 1)
    for line in _led_by(loss, C)[:3]:
        with suppress(tm.Unsupported):
            curve = tm.plug(loss.risk, {P: line})
            for kink in breakpoints(curve if loss.ctx.explicit else normal(curve, span), C, span)[:3]:
                sides = (kink + s * SMALL * kink * (1 - kink) for s in (-1, 1))
                left, right = (tuple(tm.substitute(x, {C: side}) for x in line) for side in sides)
                yield left, right
    for crossing in islice(crossings([loss.risk], int(loss.n)), 9) if loss.ctx.explicit else ():
        place, direction = ([sp.Rational(fraction(x)) for x in vector] for vector in crossing)
        step = SMALL * min(place) / max(map(abs, direction))
        left, right = (tuple(x + s * step * d for x, d in zip(place, direction)) for s in (-1, 1))
        yield left, right


def _chords(goal: Holds, y: Expr | None, pairs: Any) -> Iterator[Probe]:
    loss = goal.loss
    ctx, signs = near_zero(loss.ctx), (0, 1) if goal.key == "strictly_proper" else (1,)
    for p, q in pairs:
        for chord in (1, 0) if "proper" in goal.key else (1,):
            try:
                gap = excess(loss, goal.key, p, q, y, bool(chord), ctx)[0]
            except (Rejected, tm.Unsupported):
                continue
            yield Probe("two_points", {"p": p, "q": q, "y": y, "chord": chord}, gap, signs)
