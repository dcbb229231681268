"""Candidate formulas for the results on a loss whose prediction is one number, with their certificates."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import POSITIVE, Context
from symloss.algebra.normal import factored, normal
from symloss.algebra.raising import comparison, to_tree
from symloss.algebra.terms import ETA, ONE, ZERO, P
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.one_number import CLASSES, Pair
from symloss.kernel.losses.rules.binary.curve import Cell, Curve, risk
from symloss.kernel.losses.rules.binary.links import uncomposed
from symloss.kernel.losses.rules.binary.optimum import Band, at_score, inside_band
from symloss.kernel.losses.rules.binary.results import optimal_levels, served_bands, wrong_knots
from symloss.search.binary import optimum as op
from symloss.search.binary import tracing as tr
from symloss.search.core.prover import Prover
from symloss.search.core.samples import looks
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen
from symloss.tidy.binary import in_cases, mixed, shown

_ETA, _V, _Y = t.Var("eta"), t.Var("v"), t.Var("y")
_V1 = t.Var("v", (t.number(1),))


class NoSuchResult(tm.Unsupported):
    """The optimum is known, and the `rule` should prove from it that the result does not exist."""

    def __init__(self, reason: str, rule: str, certificate: dict[str, Any]) -> None:
        super().__init__(reason)
        self.rule, self.certificate = rule, certificate


class NoClosedForm(tm.Unsupported):
    """The optimum is known, and gives no formula for the result. No case distinction would change that."""


NO_CLOSED_FORM = "no closed form was found for the optimal prediction"


@frozen
class Draft:
    """A formula for a result, which `rule` should prove."""

    formula: t.Formula
    rule: str
    certificate: dict[str, Any]
    where: t.Node | None = None


def _by_class(forms: tuple[t.Node, ...], name: str, vector: str) -> Iterator[t.Formula]:
    """One formula in entry y of the vector, which is right if the classes are treated alike; then the list."""
    yield t.substitute(forms[0], {name: t.Var(vector, (_Y,))})
    yield tuple(t.substitute(x, {name: _V1}) if vector == "v" else x for x in forms)


def _derivative(prover: Prover, loss: Loss, key: str) -> list[Draft]:
    curve = tr.traced(prover, loss)
    cells = curve.cells.values()

    def term(cell: Cell, y: int) -> t.Node:
        if key == "hessian":
            return shown(cell.curvatures[y], cell.ctx)
        return shown(cell.slopes[y], cell.ctx, derivative(cell.losses[y], cell.x))

    both = tuple(in_cases(_V, [(cell.high, term(cell, y)) for cell in cells]) for y in (0, 1))
    return [Draft(both[0] if both[0] == both[1] else both, "derivative_by_cells", {"knots": curve.knots})]


def drafted(found: op.Optimum, rule: str, formulas: Iterable[t.Formula], where: t.Node | None = None) -> list[Draft]:
    return [Draft(formula, rule, found.certificate, where) for formula in dict.fromkeys(formulas)]


def _on(least: op.BandOptimum, loss: Loss) -> Context:
    return inside_band(loss.ctx, least.band)


def composed_losses(found: op.Optimum, least: op.BandOptimum) -> Pair | None:
    """If a proper loss is composed, its partial losses are those at the optimum, whatever the link."""
    loss, cell = found.curve.loss, found.curve.cells.get(least.k)
    if cell is None or not loss.definition.is_composed:
        return None
    given = tuple(tm.plug(uncomposed(loss).partial(y), {P: (ETA, 1 - ETA)}) for y in CLASSES)
    gaps = (tm.substitute(a, {ETA: cell.ratio}) - b for a, b in zip(given, cell.losses))
    return given if all(tr.is_same(gap, ZERO, cell.ctx) for gap in gaps) else None


def optimal_losses(found: op.Optimum, least: op.BandOptimum) -> Pair:
    """The partial losses of the optimal prediction, in eta."""
    curve = found.curve
    if least.k in curve.endpoints:
        return curve.endpoint(least.k).finite
    if least.score is not None:
        return at_score(curve.cell(least.k), least.score)
    if given := composed_losses(found, least):
        return given
    raise NoClosedForm(NO_CLOSED_FORM)


def _for_losses(found: op.Optimum) -> op.Optimum:
    """Without the scores that are not needed to find the partial losses."""
    return replace(found, bands=tuple(replace(x, score=None) if composed_losses(found, x) else x for x in found.bands))


def _attained(found: op.Optimum) -> None:
    for place, least in enumerate(found.bands):
        if least.k in found.curve.endpoints and not found.curve.is_attained(least.k):
            if not least.unique:
                raise NoClosedForm("the infimum of the risk was not shown to be attained")
            reason = "for some probabilities no prediction is optimal"
            raise NoSuchResult(reason, "infimum_not_attained", {**found.certificate, "place": place})


def _banded(found: op.Optimum, term: Callable[[op.BandOptimum], Expr]) -> t.Node:
    return in_cases(_ETA, [(least.band[1], shown(term(least), _on(least, found.curve.loss))) for least in found.bands])


def _link(prover: Prover, loss: Loss, key: str) -> list[Draft]:
    found = op.optimum(prover, loss)
    _attained(found)

    def score(least: op.BandOptimum) -> Expr:
        if least.k in found.curve.endpoints and least.unique:
            return found.curve.endpoint(least.k).at
        if least.score is None:
            raise NoClosedForm(NO_CLOSED_FORM if least.unique else "the optimal prediction was not shown to be unique")
        return least.score

    scores = [score(least) for least in found.bands]
    if not loss.definition.is_score_loss:
        both = (_banded(found, score), _banded(found, lambda least: 1 - score(least)))
        return drafted(found, "at_the_optimum", _by_class(both, "eta", "p"))
    forms = [_banded(found, score)]
    if len(scores) == 2 and scores[0] == -scores[1] and ETA not in tm.symbols(scores[0]):
        cut = found.bands[0].band[1]
        side = t.Call("sign", (to_tree(2 * ETA - 1 if cut == sp.S.Half else ETA - cut),))
        forms.insert(0, side if scores[1] == 1 else t.Mul((shown(scores[1], loss.ctx), side)))
    return drafted(found, "at_the_optimum", forms)


def _partial_loss(prover: Prover, loss: Loss, key: str) -> list[Draft]:
    found = _for_losses(op.optimum(prover, loss))
    _attained(found)
    both = tuple(_banded(found, lambda least: optimal_losses(found, least)[y]) for y in (0, 1))  # noqa: B023
    return drafted(found, "at_the_optimum", _by_class(both, "eta", "p"))


def _bayes_risk(prover: Prover, loss: Loss, key: str) -> list[Draft]:
    found = _for_losses(op.optimum(prover, loss))
    forms = [
        in_cases(
            _ETA, [(least.band[1], mixed(optimal_losses(found, least), _on(least, loss))) for least in found.bands]
        )
    ]
    if len(found.bands) > 1 and all(least.k in found.curve.endpoints for least in found.bands):
        lines = [normal(risk(ETA, optimal_losses(found, least)), loss.ctx) for least in found.bands]
        forms.insert(0, _least(lines, loss.ctx.between(ETA, 0, 1)))
    return drafted(found, "at_the_optimum", forms)


def _least(lines: list[Expr], ctx: Context) -> t.Node:
    """The minimum of some lines; of two that are mirror images, as a + b min(eta, 1 - eta)."""
    if len(lines) == 2 and tr.is_same(lines[0], tm.substitute(lines[1], {ETA: 1 - ETA}), ctx):
        low, high = (normal(tm.substitute(lines[0], {ETA: end}), ctx) for end in (0, 1))
        least = sp.Symbol("least")
        node = to_tree(low + normal(high - low, ctx) * least)
        return t.substitute(node, {"least": t.Call("min", (_ETA, to_tree(1 - ETA)))})
    return t.Call("min", tuple(shown(line, ctx) for line in lines))


class Stretch(NamedTuple):
    """Predictions of a cell between two ends. Where an end has no closed form, `tests` on the ratio stand for it."""

    low: Expr
    high: Expr
    cell: Cell
    tests: tuple[t.Node, ...] = ()


def _stretch(cell: Cell, band: Band) -> Stretch:
    """The predictions of an arc whose ratio lies in the band."""
    ends, tests = [], []
    for end, eta, reached, relation in zip((cell.low, cell.high)[:: cell.direction], band, cell.span, (">=", "<=")):
        found = [end]
        if not tr.is_same(reached, eta, cell.base):
            found = tr.zeros_between(cell.ratio - eta, cell.x, cell.low, cell.high, cell.base)
        ends.append(found[0] if found else end)
        if not found:
            number, factors = factored(cell.ratio - eta, cell.ctx)
            gap = sp.sign(number) * sp.Mul(*(x for x, k, mask in factors if mask != POSITIVE and k % 2))
            tests.append(comparison(gap, relation))
    low, high = ends[:: cell.direction]
    return Stretch(low, high, cell, tuple(tests))


def reach(found: op.Optimum, level: bool = True) -> list[Stretch]:
    """The predictions that are optimal for their ratio; with `level`, those with a constant ratio too."""
    curve, served, stretches = found.curve, served_bands(found.winners), []
    levels = optimal_levels(curve, found.winners) if level else []
    for k, cell in curve.cells.items():
        if k in served:
            stretches.append(_stretch(cell, served[k]))
        elif k in levels:
            stretches.append(Stretch(cell.low, cell.high, cell))
    return stretches


def between(stretches: list[Stretch], curve: Curve, but: Sequence[Expr] = ()) -> t.Node | None:
    """The condition that a prediction lies in one of the stretches, `but` for some knots; None if it always does."""
    joined: list[Stretch] = []
    for stretch in stretches:
        if joined and joined[-1].high == stretch.low and not (stretch.tests or joined[-1].tests or stretch.low in but):
            stretch = stretch._replace(low=joined.pop().low)
        joined.append(stretch)
    cells, options = list(curve.cells.values()), []
    if [(x.low, x.high, x.tests) for x in joined] == [(cells[0].low, cells[-1].high, ())] and not but:
        return None
    if but and between(stretches, curve) is None:
        return _connected("and", [t.Compare(("!=",), (to_tree(cells[0].x), shown(x, curve.loss.ctx))) for x in but])
    for stretch in joined:
        chain = tuple(
            shown(x, curve.loss.ctx) for x in (stretch.low, stretch.cell.x, stretch.high) if not x.is_infinite
        )
        signs = tuple(
            "<" if stretch.tests or x in but else "<=" for x in (stretch.low, stretch.high) if not x.is_infinite
        )
        bounds = [t.Compare(signs, chain)] if signs else []
        options.append(_connected("and", [*bounds, *stretch.tests]))
    return _connected("or", options)


def _connected(operator: str, tests: Sequence[t.Node]) -> t.Node:
    return tests[0] if len(tests) == 1 else t.Logic(operator, tuple(tests))


def _probability(cell: Cell, y: int) -> t.Node:
    """The ratio, or its complement. Built from the odds, it keeps a power such as x^(k - 1) in one piece."""
    true, slopes = 1 - cell.ratio if y else cell.ratio, [derivative(x, cell.x) for x in cell.losses]
    if 0 in cell.slopes:
        return shown(true, cell.ctx)
    factors = [sp.Mul.make_args(x) for x in (slopes[1], -slopes[0])]
    odds = [sp.Mul(*(x for x in mine if x not in other)) for mine, other in (factors, factors[::-1])]
    return shown(true, cell.ctx, odds[y] / sp.Add(*odds))


def _typed_inverse(loss: Loss, stretches: list[Stretch]) -> t.Node | None:
    """The inverse link of a composition as its author wrote it, if that seems to be the ratio."""
    d = loss.definition
    if not isinstance(d.inverse_link, t.Node) or "y" in t.free_names(d.inverse_link) or len(loss.values) > 1:
        return None
    gaps = ((loss.read(d.inverse_link, ONE, x.cell.ctx)[0] - x.cell.ratio, x.cell.ctx) for x in stretches)
    return d.inverse_link if all(looks(gap, "==", ctx) for gap, ctx in gaps) else None


def _inverse_link(prover: Prover, loss: Loss, key: str) -> list[Draft]:
    found = op.optimum(prover, loss)
    if all(least.k in found.curve.endpoints for least in found.bands):
        reason = "optimal predictions do not determine the probability"
        raise NoSuchResult(reason, "piecewise_affine_risk", found.certificate)
    stretches = reach(found)

    def entry(y: int) -> t.Node:
        return in_cases(to_tree(stretches[0].cell.x), [(x.high, _probability(x.cell, y)) for x in stretches])

    forms: list[t.Formula] = [entry(0)]
    if not loss.definition.is_score_loss:
        forms = list(_by_class((entry(0), entry(1)), "q", "v"))
    elif (typed := _typed_inverse(loss, stretches)) and t.size(typed) <= t.size(t.entries(forms[0])[0]):
        forms.insert(0, typed)
    where = between(stretches, found.curve, wrong_knots(found.curve, found.winners, forms[-1]))
    return drafted(found, "ratio_is_inverse_link", forms, where and t.substitute(where, {"q": _V1}))


DRAFTS: dict[str, Callable[[Prover, Loss, str], list[Draft]]] = {
    "gradient": _derivative,
    "hessian": _derivative,
    "link": _link,
    "inverse_link": _inverse_link,
    "partial_loss": _partial_loss,
    "bayes_risk": _bayes_risk,
}
