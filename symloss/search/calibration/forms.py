"""Writing a loss as G(q_y, S(q)) + sum_j h(q_j), with sums S that treat the classes alike."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.normal import expanded
from symloss.algebra.terms import EACH, ONE, ZERO, Entry, P, T, Unsupported, Y
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.calibration.ordering import names_of, summand
from symloss.kernel.losses.rules.properness import unfolded
from symloss.search.core.concavity import breakpoints
from symloss.search.core.samples import looks
from symloss.tidy.gather import constant_factor, spread
from symloss.tidy.symmetry import classes_in, renumbered

Form = dict[str, Any]
"""The certificate: `outer`, `sums` and `each`."""


def forms(loss: Loss) -> Iterator[Form]:
    ctx = replace(loss.inside, explicit=False)
    x = unfolded(loss.partial(loss.classes[0]), loss.inside)
    if loss.ctx.explicit and not _looks_symmetric(loss):
        return
    if loss.ctx.explicit and loss.n == 2:
        first, other = (tm.plug(x, {P: point}) for point in ((T, 1 - T), (1 - T, T)))
        yield {"outer": first, "sums": (), "each": ZERO}
    general = renumbered(_completed(x, int(loss.n)), {ONE: Y}) if loss.ctx.explicit else x
    with suppress(Rejected, Unsupported):
        yield (plain := _parts(_whole_sums(general, ctx)))
        if plain["sums"] and (other_form := _parts(expanded(general, ctx))) != plain:
            yield other_form
    if loss.ctx.explicit and loss.n == 2:
        yield {"outer": first / 2 - other / 2, "sums": (), "each": first / 4 + other / 4}


def _looks_symmetric(loss: Loss) -> bool:
    first = loss.partial(ONE)
    orders = (tuple(Entry(P, {ONE: y, y: ONE}.get(k, k)) for k in loss.classes) for y in loss.classes[1:])
    gaps = (tm.plug(first, {P: order}) - loss.partial(y) for order, y in zip(orders, loss.classes[1:]))
    return all(looks(gap, "==", loss.inside) for gap in gaps)


def _completed(x: Expr, n: int) -> Expr:
    """The loss of class 1, with each run of like terms for the classes 2 to n as a sum over all, less one term."""
    if isinstance(x, Entry) or not classes_in(x):
        return x
    x = tm.transform(x, lambda arg: _completed(arg, n))
    if not (x.is_Add or x.is_Mul):
        return x
    runs: dict[Expr, list[Expr]] = {}
    for arg in x.args:
        if len(named := classes_in(arg)) == 1 and named != [ONE]:
            runs.setdefault(renumbered(arg, {named[0]: EACH}), []).append(arg)
    whole = {body: run for body, run in runs.items() if len(run) == n - 1}
    parts = [arg for arg in x.args if not any(arg in run for run in whole.values())]
    for body in whole:
        first_term = tm.substitute(body, {EACH: ONE})
        parts.append(tm.total(body) - first_term if x.is_Add else tm.ClassProduct.of(EACH, body) / first_term)
    return x.func(*parts)


def _whole_sums(x: Expr, ctx: Context) -> Expr:
    """The term with every sum taken over all classes, and otherwise as it was written."""
    if not isinstance(x, tm.Binder):
        return tm.transform(x, lambda arg: _whole_sums(arg, ctx)) if x.args else x
    body, guard = x.at(EACH)
    nested = any(isinstance(term, tm.Binder) for term in tm.subterms(body))
    if nested or Y in tm.symbols(body) or not isinstance(x, tm.ClassSum):
        return expanded(x, ctx)
    return tm.total(body) - tm.substitute(body, {EACH: Y}) if guard == 1 - tm.IsZero(EACH - Y) else x


def _parts(x: Expr) -> Form:
    each, rest = ZERO, ZERO
    for term in spread(x, P):
        factor, inner = constant_factor(term, P)
        if isinstance(inner, tm.ClassSum):
            each += factor * summand(inner)
        else:
            rest += term
    sums = tuple(term for term in tm.subterms(rest) if isinstance(term, tm.Binder) and tm.is_closed(term))
    outer = tm.substitute(tm.substitute(rest, dict(zip(sums, names_of(sums)))), {Entry(P, Y): T})
    if not tm.symbols(outer).isdisjoint({P, Y}):
        raise Unsupported("the loss does not treat the classes alike")
    return {"outer": outer, "sums": sums, "each": each}


def window(loss: Loss, form: Form) -> Form:
    """The interval around [1/n, 1/2] that is bounded by changes of piece, and those that lie in it."""
    parts, ctx = tm.Term(form["outer"], form["each"], *map(summand, form["sums"])), loss.ctx
    if not pieces.varies_in_pieces(parts, T):
        return {}
    kinks = breakpoints(parts, T, ctx.between(T, 0, 1))
    above = [x for x in kinks if looks(x - sp.S.Half, ">", ctx)]
    below = [x for x in kinks if looks(1 - loss.n * x, ">", ctx)]
    joints = tuple(x for x in kinks if x not in above + below)
    return {"low": below[-1] if below else ZERO, "high": above[0] if above else ONE, "joints": joints}
