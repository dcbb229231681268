"""Figures for two classes. Each prediction x gives the line eta -> L(eta, x); the Bayes risk is their lower envelope.

The slope of the lowest line is l_1 - l_2, so the weight is the rate at which that slope falls.
"""

from __future__ import annotations

import math
from contextlib import suppress

import numpy as np

from symloss.numeric.arithmetic import NoValue
from symloss.record.prose import Text, text
from symloss.syntax import tree as t
from symloss.write.figures.canvas import Canvas, Drawing, jumps, window
from symloss.write.figures.landscape import Array, Landscape, NoFigure, unit_interval
from symloss.write.figures.scene import Scene, equation, floats

ETAS = unit_interval(240)
_EVEN = np.linspace(0, 1, 202)[1:-1]
"""Evenly spaced, so that a quantile of a curve's values is one of its length."""


def _optimal(landscape: Landscape) -> Array:
    return np.array([landscape.optimum([eta, 1 - eta]).losses for eta in ETAS])


def _evenly(values: Array) -> Array:
    return np.interp(_EVEN, ETAS, values)


def _score_name(landscape: Landscape) -> str:
    return "v" if landscape.loss.scalar else "v_1"


def _reach(landscape: Landscape) -> float:
    """How far out the scores matter."""
    with suppress(NoFigure):
        ends = [p for p in ([0.1, 0.9], [0.9, 0.1]) if landscape.is_attained(p)]
        size = max((abs(landscape.shown(landscape.optimum(p).x)[0]) for p in ends), default=1)
        if size > 2.5 or 0.01 < size < 0.4:
            return 1.6 * size
    return 3.0


def _path(landscape: Landscape, reach: float, count: int = 600) -> tuple[Array, Array]:
    """The predictions as numbers, and their loss vectors. Two scores are taken to be opposite."""
    loss = landscape.loss
    if not loss.on_simplex:
        places = np.linspace(-reach, reach, count)
        return places, np.array([landscape.losses([v, -v][: loss.size]) for v in places])
    reports = [[eta, 1 - eta] for eta in unit_interval(count)]
    losses = np.array([landscape.losses(q) for q in reports])
    places = np.array([landscape.shown(q)[0] if np.isfinite(x).any() else np.nan for q, x in zip(reports, losses)])
    return places, losses


def partial_loss(scene: Scene) -> Drawing:
    landscape = scene.landscape(2)
    scored = scene.definition.is_score_loss
    reach = _reach(landscape) if scored else 1
    places, losses = _path(landscape, reach)
    opposite = not landscape.loss.on_simplex and landscape.loss.size == 2
    if opposite and np.isfinite(losses).all(axis=1).sum() < 10:  # the domain has no opposite scores
        optima = [landscape.optimum([eta, 1 - eta]) for eta in ETAS]
        places, losses, opposite = np.array([x.x[0] for x in optima]), _optimal(landscape), False
    seen = np.isfinite(losses).any(axis=1) & (np.abs(places) <= reach)
    if seen.sum() < 10:
        raise NoFigure("the loss has no value at the predictions tried")
    x, margin = _score_name(landscape) if scored else r"\eta", scene.definition.kind == "margin"
    even = np.linspace(places[seen].min(), places[seen].max(), 200)
    order = np.argsort(places[seen])
    body = [np.interp(even, places[seen][order], column[order]) for column in losses[seen].T]

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes("v_1 = -v_2" if opposite else x)
        for k, name in enumerate((r"\phi(v)", r"\phi(-v)") if margin else (r"\ell_1", r"\ell_2")):
            canvas.curve(axes, places, losses[:, k], k, name)
        if margin:
            axes.plot([even[0], 0, 0, even[-1]], [1, 1, 0, 0], lw=0.9, label="0-1 loss", **canvas.pen(2))
        axes.set(xlim=(even[0], even[-1]) if scored else (0, 1), ylim=window(*body, [0, 1] if margin else []))
        canvas.legend(axes)

    against = text(f"the score ${x}$") if scored else text(r"the reported probability $\eta$ of class 1")
    if x == "v_1" and not opposite and not landscape.loss.on_simplex:
        against += text(", among the scores that are optimal for some $p$")
    return Drawing(text("The partial losses against #1.", against), paint, landscape.setting)


def bayes_risk(scene: Scene) -> Drawing:
    landscape, scored = scene.landscape(2), scene.definition.is_score_loss
    p, q = scene.point(scene.p, "7/10", "3/10"), scene.point(scene.q, "3/10", "7/10")
    weights = np.column_stack((ETAS, 1 - ETAS))
    risks = (weights * _optimal(landscape)).sum(axis=1)
    honest = risks if scored else np.array([w @ landscape.losses(w) for w in weights])
    first, second = landscape.partial_losses(floats(q))
    if not math.isfinite(first + second):
        raise NoFigure("the loss is not finite at q")
    a, b = floats(p)[0], floats(q)[0]
    least, paid, risk_at_q = landscape.optimum(floats(p)).risk, *(x * first + (1 - x) * second for x in (a, b))
    scale = 1e-6 * (1 + np.abs(risks).max())
    touches, differs = risk_at_q - landscape.optimum(floats(q)).risk < scale, np.nanmax(honest - risks) > 100 * scale
    x = r"\psi(q)" if scored else "q"

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes(r"\eta")
        canvas.curve(axes, ETAS, risks, 0, r"\BayesRisk(\eta)")
        canvas.curve(axes, ETAS, weights @ (first, second), 1, rf"L(\eta, {x})", lw=1)
        if differs:
            canvas.curve(axes, ETAS, honest, 2, r"L(\eta, \eta)")
        low, high = window(_evenly(risks), _evenly(honest))
        high = max(high, paid + 0.12 * (paid - low), risk_at_q + 0.12 * (risk_at_q - low))
        axes.set(xlim=(0, 1), ylim=(low, high))
        for place, level, name in ((a, least, "p_1"), (b, risk_at_q, "q_1")):
            axes.plot([place, place], [low, level], color=canvas.colour(2), lw=0.4)
            axes.annotate(canvas.label(name), (place, low), (2, 4), textcoords="offset points")
        axes.plot([a, a], [least, paid], color="black", lw=1.6, marker="_", ms=5, solid_capstyle="butt", gid="regret")
        axes.plot([b], [risk_at_q], "o", color="black")
        if paid - least > 0.05 * (high - low):
            side = {"xytext": (4, 0), "ha": "left"} if a > b else {"xytext": (-4, 0), "ha": "right"}
            axes.annotate("regret", (a, (least + paid) / 2), textcoords="offset points", va="center", **side)
        canvas.legend(axes)

    line = "its tangent" if touches else "the risk of the report"
    caption = text(
        "The Bayes risk and #1 #2$q_1 = #3$. The gap at $p_1 = #4$ is the regret, #5.#6",
        line,
        "at " if touches else "",
        q[0],
        p[0],
        rounded(paid - least),
        " The honest report costs more than the Bayes risk." if differs else "",
    )
    return Drawing(caption, paint, landscape.setting)


def rounded(value: float) -> Text:
    """A float in a caption."""
    if abs(value) < 1e-9:
        return text("$0$")
    digits, _, power = f"{value:.3g}".partition("e")
    exact = abs(float(f"{value:.3g}") - value) < 1e-7 * abs(value)
    return text(("" if exact else "about ") + f"${digits}" + (rf" \cdot 10^{{{int(power)}}}$" if power else "$"))


def _point_masses(landscape: Landscape, slopes: Array) -> list[tuple[float, float]]:
    """Where the optimal loss vector jumps, and by how much its slope does, found by bisection."""

    def slope(eta: float) -> float:
        first, second = landscape.optimum([eta, 1 - eta]).losses
        return second - first

    masses = []
    for k in jumps(slopes)[:12]:
        low, high = ETAS[k], ETAS[k + 1]
        for _ in range(8):
            middle = 0.49 * low + 0.51 * high
            low, high = (middle, high) if 2 * slope(middle) < slopes[k] + slopes[k + 1] else (low, middle)
        if (mass := slope(high) - slope(low)) > (slopes[k + 1] - slopes[k]) / 2 and mass > 1e-3:
            masses.append(((low + high) / 2, mass))
    return masses


def weight(scene: Scene) -> Drawing:
    landscape = scene.landscape(2)
    losses, middles = _optimal(landscape), (ETAS[1:] + ETAS[:-1]) / 2
    slopes = losses[:, 1] - losses[:, 0]
    density, masses = np.diff(slopes) / np.diff(ETAS), _point_masses(landscape, slopes)
    for place, _ in masses:
        density[np.searchsorted(ETAS, place) - 1] = np.nan
    # Near the ends a step is so short that the error of the search would show.
    known = np.isfinite(density) & (np.abs(middles - 0.5) < 0.497)
    body = np.interp(_EVEN, middles[known], density[known])
    atomic = np.abs(body).max() < 1e-3 * max((mass for _, mass in masses), default=1e-3)

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes("c", "w(c)")
        canvas.curve(axes, middles[known], np.zeros(known.sum()) if atomic else density[known], gid="weight")
        low, high = (-0.04, 1) if atomic else window(body, floor=0)
        high = max(high * (1.3 if masses else 1), 1.25 * np.median(body))
        for place, mass in masses:
            tip, arrow = 0.9 * high, {"arrowstyle": "-|>", "color": canvas.colour(1), "shrinkA": 0, "lw": 1.3}
            axes.annotate("", (place, tip), (place, 0), arrowprops=arrow)
            axes.text(place, tip, f"${mass:.2g}$", ha="center", va="bottom", gid="mass")
        axes.set(xlim=(0, 1), ylim=(low, high), **({"yticks": [0]} if atomic else {}))

    arrows = " An arrow is a point mass of that size, at a kink of the risk." if masses else ""
    return Drawing(text(r"The weight $w = -\BayesRisk''$.#1", arrows), paint, landscape.setting)


def link(scene: Scene) -> Drawing:
    landscape, scored = scene.landscape(2), scene.definition.is_score_loss
    points = [[eta, 1 - eta] for eta in ETAS]
    values = np.full(len(ETAS), np.nan)
    for k, p in enumerate(points):
        with suppress(NoValue):
            values[k] = landscape.shown(landscape.optimum(p).x)[0] if landscape.is_attained(p) else np.nan
    if np.isnan(values).mean() > 0.7:
        raise NoFigure("the least risk is approached only as the score grows without bound, or nears an open edge")
    honest = not scored and np.allclose(values, ETAS)
    if honest:  # the identity would say nothing
        values = np.array([np.diff(landscape.losses(p))[0] for p in points])
    name = r"\ell_2(\eta) - \ell_1(\eta)" if honest else _score_name(landscape) if scored else "q_1"

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes(r"\eta", name)
        axes.axhline(0 if scored or honest else 0.5, color=canvas.colour(2), lw=0.4)
        axes.axvline(0.5, color=canvas.colour(2), lw=0.4)
        if not scored and not honest:
            axes.plot([0, 1], [0, 1], lw=0.9, **canvas.pen(2))
        canvas.curve(axes, ETAS, values, gid="link")
        axes.set(xlim=(0, 1), ylim=window(_evenly(values)) if scored or honest else (-0.03, 1.03))

    if honest:
        what = text("The canonical link.")
    elif scored:
        what = text(r"The link: a score that is optimal when class 1 has probability $\eta$.")
    else:
        what = text(r"A report that is optimal when class 1 has probability $\eta$. The honest one is dotted.")
    return Drawing(what, paint, landscape.setting)


def superprediction_set(scene: Scene) -> Drawing:
    landscape, point = scene.landscape(2), scene.point(scene.p, "7/10", "3/10")
    p, optimal = np.array(floats(point)), _optimal(landscape)
    touch = np.array(landscape.optimum(p).losses)
    reach = 4 * _reach(landscape) if scene.definition.is_score_loss else 1
    curve = _path(landscape, reach, 1600 if not landscape.loss.on_simplex else 600)[1]
    is_curve = len(landscape.loss.basis) == 1
    vectors = np.concatenate((curve, optimal, landscape.table[1]))
    vectors = vectors[np.isfinite(vectors).all(axis=1)]
    vectors = vectors[np.lexsort((vectors[:, 1], vectors[:, 0]))]
    front = vectors[vectors[:, 1] < np.r_[np.inf, np.minimum.accumulate(vectors[:-1, 1])]]
    body = np.concatenate((optimal[np.abs(ETAS - 0.5) < 0.42], [touch]))
    span = 1.25 * np.ptp(body, axis=0).max()
    span = span if span > 1e-6 else 1.0
    corner = np.maximum(front.min(axis=0), body.min(axis=0) - 0.2 * span) - 0.1 * span
    far = corner + (1.75 * span, 1.2 * span)

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes(r"\ell_1", r"\ell_2")
        edge = np.minimum(np.concatenate(([(front[0, 0], np.inf)], front, [(np.inf, front[-1, 1])])), far + span)
        axes.fill_between(*edge.T, far[1] + span, step="post", color=canvas.shades(3)[1], lw=0)
        axes.step(*edge.T, where="post", color=canvas.colour(0), lw=0.4)
        shown = curve if is_curve else front
        if len(np.unique(shown[np.isfinite(shown).all(axis=1)].round(6), axis=0)) < 20:
            axes.plot(*np.unique(shown.round(6), axis=0).T, "o", color=canvas.colour(0))
        else:
            canvas.curve(axes, *shown.T, gid="losses")
        along, normal = np.array((p[1], -p[0])) / np.hypot(*p), p / np.hypot(*p)
        axes.plot(*np.array([touch - 9 * span * along, touch + 9 * span * along]).T, lw=1, gid="line", **canvas.pen(1))
        tip = touch + 0.28 * span * normal
        axes.annotate("", tip, touch, arrowprops={"arrowstyle": "-|>", "color": "black", "lw": 0.7, "shrinkA": 0})
        axes.text(*tip, canvas.label("p"), va="center")
        axes.plot(*touch, "o", color="black")
        axes.text(0.85, 0.85, canvas.label("S"), transform=axes.transAxes, size=11)
        axes.set(xlim=(corner[0], far[0]), ylim=(corner[1], far[1]), aspect="equal")

    caption = text(
        r"The superprediction set $S$: all that lies above a loss vector. The supporting line with normal #1 is "
        r"$p \cdot \ell = \BayesRisk(p)$.",
        equation(t.Var("p"), point),
    )
    return Drawing(caption, paint, landscape.setting)
