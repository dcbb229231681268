"""Candidate formulas for the results on a loss whose prediction is one number, with their certificates."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.normal import normal
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import ETA, ONE, ZERO, P
from symloss.kernel.loss import Loss
from symloss.kernel.rules.binary.curve import Cell, Curve, risk
from symloss.kernel.rules.binary.links import uncomposed
from symloss.kernel.rules.binary.optimum import Band, at_score
from symloss.kernel.rules.binary.reading import CLASSES, Pair
from symloss.kernel.rules.binary.results import HALF, THETA, optimal_spots, served_bands
from symloss.search.binary import optimum as op
from symloss.search.binary import tracing as tr
from symloss.search.binary.forms import in_cases, in_theta, mixed, shown
from symloss.search.prover import Prover
from symloss.syntax import tree as t

_ETA, _V, _Y = t.Var("eta"), t.Var("v"), t.Var("y")


class NoSuchResult(tm.Unsupported):
    """The optimum is known, and gives no formula for the result. `why` names the obstacle, on the band of `won`."""

    def __init__(self, why: str, optimum: op.Optimum, won: op.Won) -> None:
        super().__init__(why)
        self.why, self.optimum, self.won = why, optimum, won


NOT_ATTAINED = "for some probabilities no prediction is optimal"
NOT_UNIQUE = "the optimal prediction was not shown to be unique"
NO_CLOSED_FORM = "the optimal prediction has no closed form that was found"
NOT_INVERTIBLE = "the optimal prediction does not determine the probability"


@dataclass(frozen=True)
class Draft:
    """Formulas for one result, the best looking first, which `rule` should prove."""

    formulas: tuple[t.Formula, ...]
    rule: str
    certificate: dict[str, Any]
    curve: Curve
    where: t.Node | None = None
    optimum: op.Optimum | None = None
    wrong: op.Optimum | None = None


def _by_class(forms: tuple[t.Node, ...], name: str, vector: str) -> Iterator[t.Formula]:
    """One formula in entry y of the vector, which is right if the classes are treated alike; then the list."""
    yield t.substitute(forms[0], {name: t.Var(vector, (_Y,))})
    yield tuple(t.substitute(x, {name: t.Var("v", (t.number(1),))}) if vector == "v" else x for x in forms)


def _derivative(prover: Prover, loss: Loss, key: str) -> Draft:
    curve = tr.traced(prover, loss)
    cells = curve.cells.values()

    def term(cell: Cell, y: int) -> t.Node:
        if key == "hessian":
            return shown(cell.curvatures[y], cell.ctx)
        return shown(cell.slopes[y], cell.ctx, derivative(cell.losses[y], cell.x))

    both = tuple(in_cases(_V, [(cell.high, term(cell, y)) for cell in cells]) for y in (0, 1))
    return Draft((both[0],) * (both[0] == both[1]) or (both,), "derivative_by_cells", {"knots": curve.knots}, curve)


def _drafted(found: op.Optimum, rule: str, formulas: Iterator[t.Formula], where: t.Node | None = None) -> Draft:
    certificate = {"knots": found.curve.knots, "winners": found.winners}
    return Draft(tuple(dict.fromkeys(formulas)), rule, certificate, found.curve, where, found)


def _on(won: op.Won, loss: Loss) -> Context:
    return loss.ctx.between(ETA, *won.band)


def own_losses(found: op.Optimum, won: op.Won) -> Pair | None:
    """If a proper loss is composed, its partial losses are those at the optimum, whatever the link."""
    loss, cell = found.curve.loss, found.curve.cells.get(won.k)
    if cell is None or not loss.definition.is_composed:
        return None
    own = tuple(tm.plug(uncomposed(loss).partial(y), {P: (ETA, 1 - ETA)}) for y in CLASSES)
    gaps = (tm.substitute(a, {ETA: cell.ratio}) - b for a, b in zip(own, cell.losses))
    return own if all(tr.is_same(gap, ZERO, cell.ctx) for gap in gaps) else None


def optimal_losses(found: op.Optimum, won: op.Won) -> Pair:
    """The partial losses of the optimal prediction, in eta."""
    curve = found.curve
    if won.k in curve.spots:
        return curve.spot(won.k).finite
    if won.score is not None:
        return at_score(curve.cell(won.k), won.score)
    if own := own_losses(found, won):
        return own
    raise NoSuchResult(NO_CLOSED_FORM, found, won)


def _for_losses(found: op.Optimum) -> op.Optimum:
    """Without the scores that are not needed to find the partial losses."""
    return replace(found, bands=tuple(replace(x, score=None) if own_losses(found, x) else x for x in found.bands))


def _attained(found: op.Optimum) -> None:
    for won in found.bands:
        if won.k in found.curve.spots and found.curve.spot(won.k).side:
            raise NoSuchResult(NOT_ATTAINED, found, won)


def _banded(found: op.Optimum, term: Callable[[op.Won], Expr]) -> t.Node:
    return in_cases(_ETA, [(won.band[1], shown(term(won), _on(won, found.curve.loss))) for won in found.bands])


def _link(prover: Prover, loss: Loss, key: str) -> Draft:
    found = op.optimum(prover, loss)
    _attained(found)

    def score(won: op.Won) -> Expr:
        if won.k in found.curve.spots and won.unique:
            return found.curve.spot(won.k).at
        if won.score is None:
            raise NoSuchResult(NO_CLOSED_FORM if won.unique else NOT_UNIQUE, found, won)
        return won.score

    scores = [score(won) for won in found.bands]
    if not loss.definition.is_score_loss:
        both = (_banded(found, score), _banded(found, lambda won: 1 - score(won)))
        return _drafted(found, "at_the_optimum", _by_class(both, "eta", "p"))
    forms = [_banded(found, score)]
    if len(scores) == 2 and scores[0] == -scores[1] and ETA not in tm.symbols(scores[0]):
        cut = found.bands[0].band[1]
        side = t.Call("sign", (to_tree(2 * ETA - 1 if cut == HALF else ETA - cut),))
        forms.insert(0, side if scores[1] == 1 else t.Mul((shown(scores[1], loss.ctx), side)))
    return _drafted(found, "at_the_optimum", iter(forms))


def _partial_loss(prover: Prover, loss: Loss, key: str) -> Draft:
    found = _for_losses(op.optimum(prover, loss))
    _attained(found)
    both = tuple(_banded(found, lambda won: optimal_losses(found, won)[y]) for y in (0, 1))  # noqa: B023
    return _drafted(found, "at_the_optimum", _by_class(both, "eta", "p"))


def _bayes_risk(prover: Prover, loss: Loss, key: str) -> Draft:
    found = _for_losses(op.optimum(prover, loss))
    forms = [in_cases(_ETA, [(won.band[1], mixed(optimal_losses(found, won), _on(won, loss))) for won in found.bands])]
    if len(found.bands) > 1 and all(won.k in found.curve.spots for won in found.bands):
        lines = [normal(risk(ETA, optimal_losses(found, won)), loss.ctx) for won in found.bands]
        forms.insert(0, _least(lines, loss.ctx.between(ETA, 0, 1)))
    return _drafted(found, "at_the_optimum", iter(forms))


def _least(lines: list[Expr], ctx: Context) -> t.Node:
    """The minimum of some lines; of two that are mirror images, as a + b min(eta, 1 - eta)."""
    if len(lines) == 2 and tr.is_same(lines[0], tm.substitute(lines[1], {ETA: 1 - ETA}), ctx):
        low, high = (normal(tm.substitute(lines[0], {ETA: end}), ctx) for end in (0, 1))
        least = sp.Symbol("least")
        node = to_tree(low + normal(high - low, ctx) * least)
        return t.substitute(node, {"least": t.Call("min", (_ETA, to_tree(1 - ETA)))})
    return t.Call("min", tuple(shown(line, ctx) for line in lines))


def score_at(cell: Cell, eta: Expr, band: Band) -> Expr | None:
    """The prediction of an arc, or its end, at which the ratio is an end of the band."""
    for reached, end in zip(cell.span, (cell.low, cell.high)[:: cell.direction]):
        if tr.is_same(reached, eta, cell.base):
            return end
    return next(iter(tr.zeros_between(cell.ratio - eta, cell.x, cell.low, cell.high, cell.base)), None)


def reach(found: op.Optimum, level: bool = True) -> list[tuple[Expr, Expr, Cell]]:
    """The intervals of predictions that are optimal for their ratio; with `level`, those with a constant ratio too."""
    curve, served, stretches = found.curve, served_bands(found.winners), []
    for k, cell in curve.cells.items():
        if k in served:
            low, high = (score_at(cell, eta, served[k]) for eta in served[k][:: cell.direction])
            if low is None or high is None:
                raise tm.Unsupported("the end of the range of the link has no closed form")
            stretches.append((low, high, cell))
        elif level and tr.is_level(cell):
            ends = (j for eta, j in optimal_spots(curve, found.winners) if tr.is_same(cell.ratio, eta, cell.base))
            stretches += [(cell.low, cell.high, cell)] * any(abs(j - k) == 1 and op.finite(curve.spot(j)) for j in ends)
    return stretches


def between(stretches: list[tuple[Expr, Expr, Cell]], curve: Curve, variable: t.Node) -> t.Node | None:
    """The condition that a prediction lies in one of the stretches; None if they fill the domain."""
    joined: list[list[Expr]] = []
    for low, high, _ in stretches:
        if joined and joined[-1][1] == low:
            joined[-1][1] = high
        else:
            joined.append([low, high])
    cells = list(curve.cells.values())
    if joined == [[cells[0].low, cells[-1].high]]:
        return None
    chains = ([x for x in (_end(low, curve), variable, _end(high, curve)) if x is not None] for low, high in joined)
    tests = tuple(t.Compare(("<=",) * (len(chain) - 1), tuple(chain)) for chain in chains)
    return tests[0] if len(tests) == 1 else t.Logic("or", tests)


def _end(x: Expr, curve: Curve) -> t.Node | None:
    return None if x.is_infinite else shown(x, curve.loss.ctx)


def _inverse_link(prover: Prover, loss: Loss, key: str) -> Draft:
    found = op.optimum(prover, loss)
    if all(won.k in found.curve.spots for won in found.bands):
        _attained(found)
        raise NoSuchResult(NOT_INVERTIBLE, found, found.bands[-1])
    stretches = reach(found)
    if loss.definition.is_score_loss:
        formula = in_cases(_V, [(high, shown(cell.ratio, cell.ctx)) for _, high, cell in stretches])
        return _drafted(found, "ratio_is_inverse_link", iter([formula]), between(stretches, found.curve, _V))
    both = tuple(
        in_cases(t.Var("q"), [(high, shown(y + (1 - 2 * y) * cell.ratio, cell.ctx)) for _, high, cell in stretches])
        for y in (0, 1)
    )
    where = between(stretches, found.curve, t.Var("v", (t.number(1),)))
    return _drafted(found, "ratio_is_inverse_link", _by_class(both, "q", "v"), where)


def _psi_transform(prover: Prover, loss: Loss, key: str) -> Draft:
    best = op.optimum(prover, loss, ZERO, start=HALF)
    knots = best.curve.knots
    half = Curve(loss, knots[: knots.index(ZERO) + 1], True)
    wrong = op.optimum_on(prover, half, HALF)
    if wrong is None:
        raise tm.Unsupported("the best score of the wrong sign was not found")
    ends = tr.with_knots((), (won.band[1] for won in (*best.bands, *wrong.bands)), loss.ctx)
    whole = wrong
    best, wrong = (_cut(prover, found, ends) for found in (best, wrong))
    pieces = []
    for right, other in zip(best.bands, wrong.bands):
        for found, won in ((best, right), (wrong, other)):
            if won.k in found.curve.cells and won.score is None:
                raise NoSuchResult(NO_CLOSED_FORM, best, right)
        gap = risk(ETA, optimal_losses(wrong, other)) - risk(ETA, optimal_losses(best, right))
        low, high = (2 * end - 1 for end in right.band)
        pieces.append((normal(high, loss.ctx), in_theta(gap, _on(right, loss), loss.ctx.between(THETA, low, high))))
    draft = _drafted(best, "excess_of_wrong_sign", iter([in_cases(t.Var("theta"), pieces)]))
    return replace(draft, certificate={**draft.certificate, "wrong": wrong.winners}, wrong=whole)


def _cut(prover: Prover, found: op.Optimum, ends: Pair) -> op.Optimum:
    """The same winners on finer bands."""
    bands = []
    for band in zip((HALF, *ends), ends):
        wide = next(won for won in found.bands if tr.compared(won.band[1], band[1], found.curve.loss.ctx) >= 0)
        if (own := wide if wide.band == band else op.won(prover, found.curve, band, wide.k)) is None:
            raise tm.Unsupported("the optimum was not confirmed on a part of its band")
        bands.append(own)
    assert bands[-1].band[1] == ONE
    return replace(found, bands=tuple(bands))


DRAFTS: dict[str, Callable[[Prover, Loss, str], Draft]] = {
    "gradient": _derivative,
    "hessian": _derivative,
    "link": _link,
    "inverse_link": _inverse_link,
    "partial_loss": _partial_loss,
    "bayes_risk": _bayes_risk,
    "psi_transform": _psi_transform,
}
