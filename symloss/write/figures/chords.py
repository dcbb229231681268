"""Figures along a chord of the simplex: the binary loss that it carries, and the counterexamples to verdicts.

A loss is proper exactly when L(p, p + h(q - p)) never falls as h grows from 0, and most witnesses are such a chord.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from symloss.numeric.arithmetic import NoValue
from symloss.numeric.calculus import dot
from symloss.numeric.samples import Setting
from symloss.read.core.limits import rational
from symloss.record.findings import Verdict
from symloss.record.prose import Text, listed, text
from symloss.syntax import tree as t
from symloss.write.figures import WITNESSED
from symloss.write.figures.binary import ETAS, rounded
from symloss.write.figures.canvas import Canvas, Drawing, window
from symloss.write.figures.landscape import Array, Landscape, NoFigure, lattice
from symloss.write.figures.scene import Scene, equation, floats

_MOST_CLASSES_SEARCHED = 6


def line(scene: Scene) -> Drawing:
    n = len(scene.start) if scene.start else scene.definition.classes or max(3, scene.definition.min_classes)
    if n == 2 and not scene.start:
        raise NoFigure("with two classes the simplex is a line already")
    if n > _MOST_CLASSES_SEARCHED and (scene.definition.is_score_loss or not scene.start):
        raise NoFigure(f"it is drawn for at most {_MOST_CLASSES_SEARCHED} classes")
    landscape = scene.landscape(n)
    start = scene.point(scene.start, "1", *["0"] * (n - 1))
    end = scene.point(scene.end, "0", *[f"1/{n - 1}"] * (n - 1))
    p, q = np.array(floats(start)), np.array(floats(end))
    etas = ETAS[::2] if scene.definition.is_score_loss else ETAS
    losses = np.array(
        [[dot(x, at) for x in (q, p)] for eta in etas for at in [landscape.partial_losses(p + eta * (q - p))]]
    )
    if not np.isfinite(losses).any():
        raise NoFigure("the loss is not finite along this line")
    low, high = window(*(np.interp(np.linspace(0, 1, 200), etas, column) for column in losses.T))

    def paint(canvas: Canvas) -> None:
        # A curve may run anywhere within the axes, so the triangle stands beside them.
        side = 0.2 * canvas.width
        axes = canvas.axes(r"\eta", right=side + 0.42 if n == 3 else 0.12)
        canvas.curve(axes, etas, losses[:, 0], 0, r"q \cdot \ell(r)")
        canvas.curve(axes, etas, losses[:, 1], 1, r"p \cdot \ell(r)")
        axes.set(xlim=(0, 1), ylim=(low, high))
        canvas.legend(axes)
        if n == 3:
            margin = (canvas.height - 0.87 * side) / 2
            inset = canvas.triangle((canvas.width - side - 0.17, margin, 0.17, margin), 7)
            inset.plot(*np.array([p, q]).T, color="black", lw=1)
            canvas.mark(inset, p, "p", (-8, -1))
            canvas.mark(inset, q, "q", (6, 6))

    caption = text(
        r"The binary loss along $r = p + \eta (q - p)$, for #1 and #2.",
        equation(t.Var("p"), start),
        equation(t.Var("q"), end),
    )
    return Drawing(caption, paint, landscape.setting)


def _inset(canvas: Canvas) -> Any:
    side = 0.24 * canvas.width
    left = 0.48 + (canvas.width - 0.6 - side) / 2
    return canvas.triangle((left, canvas.height - 0.4 - 0.87 * side, canvas.width - left - side, 0.4), 7)


def counterexample(scene: Scene) -> Drawing:
    """Of the first verdict that has one, unless the user names it."""
    verdicts = {x.key: x for x in scene.report.findings if isinstance(x, Verdict) and x.witness and not x.withheld}
    reason = f"no counterexample to `{scene.about}` was found" if scene.about else "no verdict has one"
    for key in (key for key in WITNESSED if key in verdicts and scene.about in (None, key)):
        verdict = verdicts[key]
        n = verdict.witness_classes or scene.definition.classes or 2
        try:
            landscape = scene.at(Setting(n, verdict.witness_parameters))
            return {"concave": _chord, "convex": _chord, "classification_calibrated": _misranked}.get(key, _dishonest)(
                landscape, verdict
            )
        except (NoFigure, NoValue) as error:
            reason = f"that to `{key}` cannot be drawn: {error}"
    raise NoFigure(reason)


def _pair(verdict: Verdict) -> list[tuple[str, tuple[t.Node, ...]]]:
    points = [(name, t.entries(value)) for name, value in verdict.witness if name != "y"]
    if len(points) != 2 or len(points[0][1]) != len(points[1][1]):
        raise NoFigure("its witness is not a pair of points")
    return points


def _named(points: list[tuple[str, tuple[t.Node, ...]]]) -> Text:
    return listed([equation(t.Var(name), entries) for name, entries in points])


def _dishonest(landscape: Landscape, verdict: Verdict) -> Drawing:
    points = _pair(verdict)
    honest, saving = landscape.gain(points[0][1], points[1][1])
    if verdict.key == "strictly_proper" and saving < -1e-13:
        # The witness is a chord along which the Bayes risk is linear, and its midpoint is the report.
        middle = (t.Div(t.Add(pair), t.number(2)) for pair in zip(points[0][1], points[1][1]))
        points[1] = "q", tuple(x if (value := rational(x)) is None else t.number(value) for x in middle)
        honest, saving = landscape.gain(points[0][1], points[1][1])
    p, q = (np.array(floats(entries)) for _, entries in points)
    other, gain = honest - saving, saving > 1e-9 * (1 + abs(honest))
    if not np.isfinite(other):
        raise NoFigure("a risk at its witness is infinite")
    if not gain and (verdict.key == "proper" or abs(saving) > 1e-12):
        raise NoFigure("the gain is too slight to see")
    # Beyond these steps the chord leaves the simplex.
    least = max(-0.3, *(-a / (b - a) for a, b in zip(p, q) if b > a))
    most = min(2.0, *(a / (a - b) for a, b in zip(p, q) if b < a))
    steps = np.linspace(least, most, 302)[1:-1]
    risks = np.array([dot(p, landscape.losses(p + h * (q - p))) for h in steps])
    low, high = window(risks[(steps >= 0) & (steps <= 1)], [honest, other] * 99)
    reports = lattice(60, 1e-3) if landscape.n == 3 and gain else None
    gains = None if reports is None else honest - np.array([landscape.losses(x) for x in reports]) @ p

    def paint(canvas: Canvas) -> None:
        axes = canvas.axes("h", left=0.58)
        canvas.curve(axes, steps, risks, 0, "L(p, p + h(q - p))")
        axes.axhline(honest, lw=0.9, label=canvas.label("L(p, p)"), **canvas.pen(2))
        axes.fill_between(steps, risks, honest, where=risks < honest, color=canvas.shades(3)[1], lw=0)
        canvas.mark(axes, (0, honest), "p")
        canvas.mark(axes, (1, other), "q", (0, 9))
        axes.set(ylim=(low - 0.08 * (high - low), high + (0.4 if gains is None else 1.7) * (high - low)))
        axes.ticklabel_format(axis="y", useOffset=bool(high - low < 1e-3 * abs(high)))
        canvas.legend(axes)
        if reports is not None:
            inset, values = _inset(canvas), np.clip(np.nan_to_num(gains, nan=-1), -1e9, 1e9)
            inset.tricontourf(*reports.T, values, levels=[0, 2e9], colors=canvas.shades(2)[1:])
            inset.plot(*np.array([p, q]).T, "o-", color="black", lw=0.6, ms=2)

    if gain:
        lead = text("The loss is not proper: for #1, the report $q$ costs #2 less", _named(points), rounded(saving))
        rest = " than the honest one."
        if gains is not None:
            rest += " The reports that do better are shaded in the triangle."
    else:
        lead, rest = (
            text("The loss is not strictly proper: for #1, the report $q$", _named(points)),
            " is as good as the honest one.",
        )
    return Drawing((*lead, rest), paint, landscape.setting)


def _chord(landscape: Landscape, verdict: Verdict) -> Drawing:
    """A function that is on the wrong side of its chord."""
    points, concave = _pair(verdict), verdict.key == "concave"
    (first, a), (second, b) = ((name, np.array(floats(entries))) for name, entries in points)
    y = round(floats(dict(verdict.witness).get("y", t.number(1)))[0])
    if len(a) != (1 if landscape.loss.scalar else landscape.n):
        raise NoFigure("its witness is not a pair of predictions")
    value: Callable[[Array], float] = (
        landscape.given_risk if concave else lambda x: landscape.losses(landscape.prediction(x))[y - 1]
    )
    steps = np.linspace(0, 1, 301)
    values = np.array([value(a + h * (b - a)) for h in steps])
    chord = values[0] + steps * (values[-1] - values[0])
    excess = (chord - values) if concave else (values - chord)
    if not np.isfinite(values[[0, 150, -1]]).all() or not excess[150] > 0:
        raise NoFigure("floats do not show it")
    # A slight bend is lost beside a steep chord, so the difference is shown instead.
    slight = np.nanmax(excess) < 0.04 * (np.nanmax(values) - np.nanmin(values))
    name = r"\BayesRisk" if concave else rf"\ell_{{{y}}}"

    def paint(canvas: Canvas) -> None:
        axes, base = canvas.axes("h", left=0.58), chord if slight else 0
        label = f"{name}({first} + h({second} - {first}))" + (r" - \mathrm{chord}" if slight else "")
        canvas.curve(axes, steps, values - base, 0, label)
        axes.plot(steps, chord - base, lw=1, label=None if slight else "chord", **canvas.pen(1))
        axes.fill_between(steps, values - base, chord - base, where=excess >= 0, color=canvas.shades(3)[1], lw=0)
        axes.plot([0.5, 0.5], [(values - base)[150], (chord - base)[150]], color="black", marker="_", gid="gap")
        canvas.mark(axes, (0, (values - base)[0]), first, (0, 8))
        canvas.mark(axes, (1, (values - base)[-1]), second, (0, 8))
        axes.margins(0.06, 0.15)
        canvas.legend(axes)

    subject = text("The risk is not concave") if concave else text(f"The partial loss ${name}$ is not convex")
    side = "below" if concave else "above"
    caption = text(
        "#1: midway between #2 it lies #3 #4 its chord.", subject, _named(points), rounded(excess[150]), side
    )
    return Drawing(caption, paint, landscape.setting)


def _misranked(landscape: Landscape, verdict: Verdict) -> Drawing:
    """A distribution, and a prediction that is optimal for it and does not rank its likeliest class alone first."""
    point, n = t.entries(dict(verdict.witness).get("p", ())), landscape.n
    if len(point) != n or n > _MOST_CLASSES_SEARCHED:
        raise NoFigure("it has too many classes")
    p = floats(point)
    best = landscape.optimum(p, restarts=6)
    offered = [floats(x) for name, x in verdict.witness if name in ("v", "q") and len(t.entries(x)) == len(best.x)]
    for x in (*offered, best.x, [0.0] * len(best.x)):
        with suppress(NoValue):
            v = landscape.shown(x)
            v = [v[0], -v[0]] if len(v) == 1 else v
            wrong = [k for k in range(n) if v[k] > max(v) - 1e-4 and p[k] < max(p) - 1e-12]
            if wrong and landscape.risk(p, x) <= best.risk + 1e-9:
                break
    else:
        raise NoFigure("no optimal prediction was found that shows it")
    letter = landscape.definition.letter()

    def paint(canvas: Canvas) -> None:
        for row, (values, name) in enumerate(((p, "p_y"), (v, f"{letter}_y"))):
            axes = canvas.half("y" if row else "", name, upper=not row)
            top = [x > max(values) - 1e-4 for x in values]
            colours = [canvas.colour(0) if first else "white" for first in top]
            bars = axes.bar(range(1, n + 1), values, 0.5, color=colours, edgecolor=canvas.colour(0), lw=0.8)
            axes.bar_label(bars, [f"${round(x, 3) + 0:.3g}$" for x in values], padding=1.5, size=8)
            axes.axhline(0, color="black", lw=0.5)
            axes.set(xticks=range(1, n + 1), yticks=[], xlim=(0.4, n + 0.6))
            span = max(*values, 0) - min(*values, 0) or 1
            axes.set(ylim=(min(*values, 0) - (0.35 * span if min(values) < 0 else 0), max(*values, 0) + 0.35 * span))

    caption = text(
        "The loss is not classification calibrated: at #1, an optimal prediction ranks class #2 first#3. "
        "The largest entries are filled.",
        equation(t.Var("p"), point),
        str(wrong[0] + 1),
        ", in a tie" if sum(x > max(v) - 1e-4 for x in v) > 1 else "",
    )
    return Drawing(caption, paint, landscape.setting)
