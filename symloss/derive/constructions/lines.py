"""Restrictions to a line (Vernet, Williamson and Reid, Proposition 8).

With r = p + eta (q - p), the binary loss (q l(r), p l(r)) is proper for all p and q exactly when the loss is.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import ETA, ONE, ZERO, D, P, Unsupported
from symloss.derive.constructions.pairwise import sums_over_pairs
from symloss.derive.core import formulas as f
from symloss.derive.core.candidates import Candidate, first_proved
from symloss.derive.core.study import Study
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.constructions import lines
from symloss.kernel.losses.rules.constructions.lines import Chord
from symloss.kernel.losses.rules.representation import unlisted
from symloss.kernel.replay import witness_loss
from symloss.record.families import PAIRWISE
from symloss.record.findings import Absent, Named, Result, Verdict
from symloss.search.core.samples import looks
from symloss.search.core.settings import settings
from symloss.search.structure.verdicts import kinks
from symloss.syntax import tree as t
from symloss.tidy.forms import show, tidy
from symloss.tidy.symmetry import numbered

_NOT_STATIONARY = "the restricted loss is not stationary at the honest report"
_SEEMS_NOT_STATIONARY = "the loss does not seem to be stationary at the honest report"
_SPANS = [(ZERO, ONE), *((x - ONE / 200, x + ONE / 200) for x in map(sp.Rational, ("1/3", "2/3", "1/7", "6/7")))]


def line_loss(study: Study, key: str, given: Named) -> Result:
    if not given:
        risk = f.unconditional(study, "conditional_risk").formula
        assert isinstance(risk, t.Node)
        return first_proved(study, key, [Candidate(lines.general_losses(risk), f.by("general_restriction", risk=risk))])
    chord = Chord.of(study.loss, given)
    partials = None if lines.is_direct(study.loss) else f.unconditional(study, "partial_loss").formula
    losses = chord.restriction() if partials is None else lines.from_partial_losses(chord, partials)[0]
    ctx, argument = replace(chord.ctx, generic=True), f.by("chord_restriction", partial_losses=partials)
    forms = tuple(f.by_pieces(pieces.resolve(x, ctx), ctx) for x in losses), tuple(map(to_tree, losses))
    return first_proved(study, key, (Candidate(x, argument) for x in forms), given)


def line_weight(study: Study, key: str, given: Named) -> Result | Absent:
    if given:
        return _chord_weight(study, key, given)
    found = study.find("curvature")
    if isinstance(found, Result):
        assert isinstance(found.formula, t.Node)
        return first_proved(study, key, _general_weights(study.loss, found.formula))
    for more in (0, 1) if found.reason == _SEEMS_NOT_STATIONARY else ():
        with suppress(Unsupported, Rejected):
            return _not_stationary(study, (), _inner_chord(study.loss.ctx.fewest_classes + more))
    raise Unsupported(found.reason)


def _signs(x: Expr, ctx: Context, relations: dict[str, str]) -> Iterator[str]:
    """The claims about the sign of a weight that are worth a try, strongest first; each with what samples must show."""
    yield from (relation for relation, seen in relations.items() if looks(x, seen, ctx))
    if looks(x, ">=", ctx):
        yield "proper"
    yield ""


def _chord_weight(study: Study, key: str, given: Named) -> Result | Absent:
    losses, chord = f.unconditional(study, "line_loss", given).formula, Chord.of(study.loss, given)
    ctx = replace(chord.ctx, generic=True)
    curves = lines.restricted_losses(chord, losses, ctx)
    if not looks(lines.imbalance(*curves), "==", ctx):
        return _not_stationary(study, given)
    weight = tidy(derivative(curves[1], ETA) / ETA, ctx)
    claims: list[dict[str, object]] = [{}]
    if not any(pieces.varies_in_pieces(x, ETA) for x in curves):
        claims.insert(0, {"whole": 1})
    elif points := kinks(chord.loss, lines.restricted_risk(chord, losses)):
        claims.insert(0, {"points": points})
    signs = list(_signs(weight, chord.ctx, {x: x for x in (("==",) if weight == 0 else (">", ">=", "<"))}))
    arguments = (f.by("chord_weight", losses=losses, sign=sign, **claim) for claim, sign in product(claims, signs))
    return first_proved(study, key, (Candidate(to_tree(weight), x) for x in arguments), given)


def _inner_chord(n: int) -> Named:
    start = [to_tree(sp.Rational(2 * k, n * (n + 1))) for k in range(1, n + 1)]
    return ("from", tuple(start)), ("to", (to_tree(ONE / n),) * n)


def _not_stationary(study: Study, given: Named, ends: Named = ()) -> Absent:
    """On the `given` chord; or on a general line, as the chord with these `ends` shows."""
    claim, loss = Absent("line_weight", _NOT_STATIONARY, given=given), Chord.of(study.loss, given or ends).loss
    losses = f.unconditional(study, "line_loss", given or ends).formula
    for values, span in product(islice(_parameter_values(loss), 4), _SPANS):
        certificate = {"losses": losses, "span": span, "values": values, "ends": ends}
        study.prover.restart(100)
        if proof := study.prover.by("not_stationary_on_chord", study.goals(claim)[0], **certificate):
            return study.proved(claim, proof)
    raise Unsupported(_SEEMS_NOT_STATIONARY)


def _parameter_values(loss: Loss) -> Iterator[tuple[tuple[Expr, Expr], ...]]:
    for n, parameters in settings(loss):
        member = witness_loss(loss, Verdict("", "", witness_classes=n, witness_parameters=parameters))
        yield tuple(item for item in member.values if item[0] not in dict(loss.values) and item[0] != tm.N)


def curvature(study: Study, key: str, given: Named) -> Result:
    """The weight at the report p in the direction d, if the loss is stationary."""
    partials = f.unconditional(study, "partial_loss").formula
    views = [(view, terms) for view, (terms,) in f.views(study.loss, partials)]
    if not looks(lines.slopes_along(*views[0], P), "==", lines.directions(views[0][0])):
        raise Unsupported(_SEEMS_NOT_STATIONARY)
    if PAIRWISE.holds(study.definition):
        return first_proved(study, key, sums_over_pairs(study.loss, key))

    def candidates() -> Iterator[Candidate]:
        for view, terms in views:
            form = -lines.slopes_along(view, terms, D)
            argument = f.by("stationary_curvature", partial_losses=partials, alike=f.alike(view, partials, terms))
            yield Candidate(show(form, lines.directions(view), eta=False), argument)
        yield Candidate(to_tree(form), f.by("stationary_curvature", partial_losses=partials))

    return first_proved(study, key, candidates())


def _general_weights(loss: Loss, curvature: t.Node) -> Iterator[Candidate]:
    general, view = unlisted(loss), ""
    if PAIRWISE.holds(loss.definition):
        loss, view = general, "pairs"
    elif loss.ctx.explicit and not numbered(general.read(curvature, ONE, lines.directions(general))[0]):
        loss, view = general, "alike"
    ctx = replace(lines.directions(loss), generic=False)
    form = loss.read(curvature, ONE, ctx)[0]
    for sign in _signs(form, ctx, {">": ">=", ">=": ">="} if form != 0 else {">=": ">="}):
        argument = f.by("general_line_weight", curvature=curvature, sign=sign, view=view)
        yield Candidate(lines.general_weight(curvature), argument)
