"""Calibration of a loss that treats the classes alike: l_y(q) = G(q_y, S(q)) + sum_j h(q_j), with symmetric sums S.

Exchanging q_j and q_k changes the risk by (p_j - p_k)(G(q_j, S) - G(q_k, S)), and parting two equal entries changes it
by (p_j - p_k) G' to first order. So where G falls, every nearly optimal report has the order of p.
"""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context, Fact
from symloss.algebra.continuity import is_continuous
from symloss.algebra.limits import limit
from symloss.algebra.signs import evident
from symloss.algebra.terms import EACH, ONE, ZERO, Entry, P, T
from symloss.kernel.core.goals import Goal, Sign, are_evident, defined, met, require, smooth
from symloss.kernel.losses.boundary import has_derivative
from symloss.kernel.losses.costs import CLASSES, COST, DECODED
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.calibration.premises import constant, is_central
from symloss.kernel.losses.rules.properness import unfolded
from symloss.kernel.losses.theorems import theorem
from symloss.record.families import ON_PROBABILITIES, given_by

Sums = tuple[Expr, ...]
"""Sums or products of f(p_i) over all classes. In G they are called s1, s2, ..."""


def names_of(sums: Sums) -> list[sp.Symbol]:
    return [sp.Symbol(f"s{k + 1}") for k in range(len(sums))]


def summand(total: Expr) -> Expr:
    """f(t), for the sum or the product of f(p_i)."""
    require(isinstance(total, tm.ClassSum | tm.ClassProduct) and total.args[2] == 1, "not a sum over all classes")
    return constant(tm.substitute(constant(total, P).at(EACH)[0], {Entry(P, EACH): T}), T)


def _has_form(loss: Loss, outer: Expr, sums: Sums, each: Expr) -> list[Goal]:
    for total in sums:
        summand(total)
    constant(outer, T, *names_of(sums))
    shared = tm.total(tm.substitute(constant(each, T), {T: Entry(P, EACH)}))
    goals = has_derivative(loss)
    for y in loss.classes:
        form = loss.known(tm.substitute(outer, {T: Entry(P, y), **dict(zip(names_of(sums), sums))}) + shared)
        goals += [*defined(form, loss.inside), Sign(loss.partial(y) - form, "==", loss.inside)]
    return goals


def _ends(x: Expr, ctx: Context) -> list[Expr]:
    require(is_continuous(x, T, ctx), "a function may jump")
    return [limit(x, T, end, 1 - 2 * end, ctx) for end in (0, 1)]


def _bounded(x: Expr, ctx: Context) -> list[Goal]:
    require(not any(end.is_infinite for end in _ends(x, ctx)), "a function is not bounded")
    return defined(x, ctx.between(T, 0, 1))


def _bounded_below(x: Expr, ctx: Context) -> list[Goal]:
    line = ctx.between(T, 0, 1)
    signed = [term for term in sp.Add.make_args(x) if T in tm.symbols(term) and not evident(term, ">=", line)]
    if signed and -sp.oo in _ends(sp.Add(*signed), ctx):
        require(-sp.oo not in _ends(x, ctx), "the loss may not be bounded below")
    return defined(x, line)


def _ranges(sums: Sums, ctx: Context) -> tuple[Context, list[Goal]]:
    """A set that holds the closure of the range of the sums, which is compact."""
    known, goals = ctx, list[Goal]()
    for name, total in zip(names_of(sums), sums):
        f = summand(total)
        goals += _bounded(f, ctx)
        if evident(f, ">", ctx.between(T, 0, 1)):
            away = isinstance(total, tm.ClassSum) and evident(_ends(f, ctx)[1], ">", ctx)
            known = known.assume((name, ">" if away else ">="))
    return known, goals


def exceeded(sums: Sums, ctx: Context) -> list[Fact]:
    """s > f(t) for a sum of a positive and increasing f, as t is at most one entry and, at a tie, equal to two."""
    line = ctx.between(T, 0, 1)
    summands = ((name, summand(x)) for name, x in zip(names_of(sums), sums) if isinstance(x, tm.ClassSum))
    plain = ((name, f) for name, f in summands if not pieces.varies_in_pieces(f, T) and are_evident(smooth(f, T, line)))
    return [(name - f, ">") for name, f in plain if evident(f, ">", line) and evident(derivative(f, T), ">", line)]


def _tame(outer: Expr, names: list[sp.Symbol], each: Expr, ctx: Context, ranges: Context) -> list[Goal]:
    """The loss is bounded below, and the derivatives of G by the sums are bounded."""
    in_entry, goals = ZERO, list[Goal]()
    closed = ranges.assume((T, ">="), (1 - T, ">="))
    for term in sp.Add.make_args(outer):
        mixed = sp.Mul(*(x for x in sp.Mul.make_args(term) if not tm.symbols(x).isdisjoint(names)))
        if mixed == 1:
            in_entry += term
        else:
            goals += _bounded(sp.Mul(*(x for x in sp.Mul.make_args(term) if tm.symbols(x).isdisjoint(names))), ctx)
            goals += [g for name in (T, *names) for g in smooth(mixed, name, closed)]
    return [*goals, *_bounded_below(each, ctx), *_bounded_below(in_entry + each, ctx)]


def _one_sided(x: Expr, at: Expr, ctx: Context) -> list[Expr]:
    """The limits from the left and from the right."""
    found = [limit(x, T, at, side, ctx) for side in (-1, 1)]
    require(not any(end.is_infinite for end in found), "a limit at a joint is not finite")
    return found


def _joint(outer: Expr, each: Expr, at: Expr, ranges: Context) -> list[Goal]:
    """G and h are continuous at a point, their slopes do not rise there, and G falls to its right."""
    goals, signs = defined(constant(at), ranges), []
    for x in (each, outer):
        left, right = _one_sided(derivative(x, T), at, ranges)
        signs += [(tm.substitute(x, {T: at}) - end, "==") for end in _one_sided(x, at, ranges)]
        signs.append((left - right, ">="))
    signs.append((-right, ">"))  # The last slope is that of G.
    return goals + [g for x, to in signs for g in (*defined(x, ranges), *met([(x, to, ranges)]))]


@theorem(Holds, proves=f"{CLASSES} {COST} {DECODED}", about=ON_PROBABILITIES)
def keeps_order(
    goal: Holds, outer: Expr, sums: Sums, each: Expr, low: Expr = ZERO, high: Expr = ONE, joints: tuple[Expr, ...] = ()
) -> list[Goal]:
    """Let l_y(q) = G(q_y, S(q)) + sum_j h(q_j) be bounded below, with boundary values that are its limits. Let S be
    sums or products of bounded f(q_j), in which G has bounded derivatives. If G, h and each f are smooth in t on an
    interval that holds [1/n, 1/2], and there dG/dt < 0, while G is no lower to its left and no higher to its right,
    then the loss is calibrated at the centre, and for prediction with the decoder argmin_y z_y. In that interval G and
    h may have `joints`, at which they are continuous, their slopes do not rise, and dG/dt < 0 on the right."""
    loss = goal.loss
    require(is_central(goal), "c is not the centre")
    ctx, goals = loss.ctx, _has_form(loss, outer, sums, each)
    ranges, bounded = _ranges(sums, ctx)
    window = ranges.between(T, low, high)
    goals += [*bounded, *_tame(outer, names_of(sums), each, ctx, ranges), Sign(1 - loss.n * low, ">", ctx)]
    goals += met([(2 * high - 1, ">", ctx)])
    goals += [g for x in sums for g in smooth(pieces.resolve(summand(x), window), T, window)]
    arcs, slopes = [], []
    for start, end in zip((low, *joints), (*joints, high)):
        span = ranges.between(T, start, end)
        arcs.append(pieces.resolve(outer, span))
        goals += [
            *met([(end - start, ">", ctx)]),
            *smooth(arcs[-1], T, span),
            *smooth(pieces.resolve(each, span), T, span),
        ]
        slopes.append(Sign(-derivative(arcs[-1], T), ">", span.assume(*exceeded(sums, ctx))))
    goals += [g for at in joints for g in _joint(outer, each, at, ranges)]
    for side, end, outside, arc in ((1, low, (0, low), arcs[0]), (-1, high, (high, 1), arcs[-1])):
        if outside[0] != outside[1]:
            goals += [*defined(constant(end), ctx), *met([(outside[1] - outside[0], ">", ctx)])]
            level = limit(arc, T, end, side, ranges)
            require(not level.is_infinite, "the loss is infinite inside the simplex")
            beyond = ranges.between(T, *outside)
            goals += [
                Sign(side * (outer - level), ">=", beyond),
                Sign(side * (tm.substitute(outer, {T: end}) - level), ">=", ranges),
            ]
    return [*dict.fromkeys(goals), *slopes]


def pair_curve(loss: Loss) -> Expr:
    """G(t): the loss of the first class of a pair in which it is given the share t."""
    return tm.plug(unfolded(loss.pairs[None].partial(ONE), loss.pairs[None].inside), {P: (T, 1 - T)})


@theorem(Holds, proves=CLASSES, about=given_by("pairwise_loss"))
def pairs_keep_order(goal: Holds) -> list[Goal]:
    """Let every pair have the binary loss (G(t), G(1 - t)), which is smooth, with boundary values that are its limits.
    Let G' <= 0, G'(1/2) < 0 and G(1-) be finite; and let G(0+) be infinite, or the second derivative of G by the
    log-odds be bounded. Then the pairwise loss is classification calibrated, whether or not it is proper."""
    loss = goal.loss
    require(None in loss.pairs, "the pairs have no common binary loss")
    binary, curve = loss.pairs[None], pair_curve(loss)
    ctx, line = binary.ctx, binary.ctx.between(T, 0, 1)
    goals = [*has_derivative(binary), *smooth(curve, T, line)]
    goals.append(Sign(binary.partial(2 * ONE) - tm.substitute(curve, {T: Entry(P, 2)}), "==", binary.inside))
    first, last = _ends(curve, ctx)
    require(not last.is_infinite, "the loss is not bounded below")
    slope = derivative(curve, T)
    goals += [] if first == sp.oo else _bounded(T * (1 - T) * derivative(T * (1 - T) * slope, T), ctx)
    return [*goals, *met([(-tm.substitute(slope, {T: sp.S.Half}), ">", ctx)]), Sign(-slope, ">=", line)]


@theorem(Holds, refutes=CLASSES, about=ON_PROBABILITIES)
def reverses_order(goal: Holds, outer: Expr, sums: Sums, each: Expr) -> list[Goal]:
    """If l_y(q) has that form with a G that never falls in t, the loss is not classification calibrated: giving the
    largest entry of a report to the least likely class never raises the risk."""
    loss = goal.loss
    ranges = loss.ctx
    for name, total in zip(names_of(sums), sums):
        if evident(total, ">", replace(loss.inside, explicit=False)):
            ranges = ranges.assume((name, ">"))
    line = ranges.between(T, 0, 1)
    return [*_has_form(loss, outer, sums, each), *smooth(outer, T, line), Sign(derivative(outer, T), ">=", line)]
