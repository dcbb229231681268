"""The second witness: a finding compared with its definition in mpmath, owing nothing to the algebra.

A check agrees, disagrees (a veto, given only after a second look with more digits and a harder search), or is
inconclusive. It never proves.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import mpmath

from symloss.numeric import bound_checks, curvature_checks, fenchel_checks, result_checks
from symloss.numeric.arithmetic import NoValue, Number, OutOfReach, precise
from symloss.numeric.evaluate import compile_formula
from symloss.numeric.losses import has_integral, integrates
from symloss.numeric.optimum import MOST_CLASSES_SEARCHED
from symloss.numeric.samples import Setting, class_counts, describe, settings, violations
from symloss.numeric.trial import Claim, FormulaUndefined, Observation, Probe, Trial
from symloss.numeric.verdict_checks import WITNESS_TESTS, attacks, witness_probes
from symloss.record.findings import CrossCheck, Finding, Result, Verdict
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.frozen import frozen

_CHECKS: dict[str, Callable[[Trial, Claim], list[Probe]]] = {
    "partial_loss": result_checks.partial_loss,
    "conditional_risk": result_checks.conditional_risk,
    "bayes_risk": result_checks.bayes_risk,
    "embeds": result_checks.embeds,
    "regret": result_checks.regret,
    "link": result_checks.link,
    "inverse_link": result_checks.inverse_link,
    "canonical_link": result_checks.canonical_link,
    "gradient": result_checks.gradient,
    "hessian": result_checks.hessian,
    "separation_margin": fenchel_checks.separation_margin,
    "line_loss": result_checks.line_loss,
    "line_weight": result_checks.line_weight,
    "weight": curvature_checks.weight,
    "mixability": curvature_checks.mixability,
    "psi_transform": bound_checks.regret_bound,
    "regret_bound": bound_checks.regret_bound,
    "strong_properness": bound_checks.strong_properness,
}
_MOST_WORK = 3000
"""The most terms in one loss vector for which a check at a large class count is still attempted."""
_recent = threading.local()


@frozen
class _Seen:
    """An observation, where it was made, and what it amounts to: `agrees`, `roughly`, `unsettled` or `disagrees`."""

    setting: Setting
    observation: Observation
    outcome: str
    remark: str = ""


def cross_check(definition: Definition, finding: Finding, digits: int = 50) -> CrossCheck | None:
    """Compare a finding with the definition. None means that this kind of finding has no numerical check."""
    if getattr(_recent, "bench", None) is None or (_recent.bench.definition, _recent.bench.digits) != (
        definition,
        digits,
    ):
        _recent.bench = _Bench(definition, digits)  # the findings of one report share its optima
    if not is_checked(finding):
        return None
    return _recent.bench.result(finding) if isinstance(finding, Result) else _recent.bench.verdict(finding)


def is_checked(finding: Finding) -> bool:
    if isinstance(finding, Verdict):
        return finding.status != "undecided" and finding.key in WITNESS_TESTS
    return isinstance(finding, Result) and finding.key in _CHECKS


class _Bench:
    def __init__(self, definition: Definition, digits: int) -> None:
        self.definition, self.digits = definition, digits
        self.integrates = integrates(definition)
        self._trials: dict[tuple[Setting, bool], Trial] = {}
        self._settings: dict[tuple[int, ...], list[Setting]] = {}

    def settings(self, counts: tuple[int, ...]) -> list[Setting]:
        if counts not in self._settings:
            self._settings[counts] = settings(self.definition, counts) if counts else []
        return self._settings[counts]

    def trial(self, setting: Setting, thorough: bool) -> Trial:
        if (setting, thorough) not in self._trials:
            self._trials[setting, thorough] = Trial(self.definition, setting, self.digits, thorough)
        return self._trials[setting, thorough]

    def result(self, result: Result) -> CrossCheck:
        if (self.definition.classes or 0) > MOST_CLASSES_SEARCHED and isinstance(result.formula, t.Node):
            result = replace(result, formula=_with_n(result.formula, self.definition.classes or 0))

        def probes(trial: Trial) -> list[Probe]:
            special = fenchel_checks.FOR_REGULARIZERS if self.definition.kind == "regularizer" else {}
            return (_CHECKS | special)[result.key](trial, Claim(trial, result))

        digits = self.digits // 2 if self.integrates or has_integral(t.entries(result.formula)) else self.digits
        ends = dict(result.given).get("from")
        counts = (len(t.entries(ends)),) if ends is not None else class_counts(self.definition)
        return self.at_any_size(probes, counts, digits, scalable=ends is None) or CrossCheck(
            "inconclusive", note="no sample point met the conditions"
        )

    def at_any_size(
        self, probes: Callable[[Trial], list[Probe]], counts: tuple[int, ...], digits: int, scalable: bool = True
    ) -> CrossCheck | None:
        """For many classes, try few first. Only agreement there counts, as a formula may have `n` written into it."""
        definition = self.definition
        if not counts or min(counts) <= MOST_CLASSES_SEARCHED:
            return _summary(list(self.look(probes, self.settings(counts), digits)), digits, self.digits)
        formulas = (definition.formula, definition.link, definition.inverse_link)
        if scalable and not definition.table and not any(isinstance(formula, tuple) for formula in formulas):
            seen = list(self.look(probes, self.settings((3, 4)), digits, confirm=False))
            if seen and all(x.outcome != "disagrees" for x in seen):
                return _summary(
                    seen, digits, self.digits, f"the formula for general n, tried at small n and not at {counts[0]}"
                )
        quadratic = definition.kind not in ("loss", "score_loss") or any(x.arity > 1 for x in definition.parameters)
        if not definition.table and counts[0] ** (2 if quadratic else 1) > _MOST_WORK:
            return CrossCheck("inconclusive", note="too many classes to evaluate, and no check at few classes applies")
        return _summary(list(self.look(probes, self.settings(counts[:1])[:1], digits)), digits, self.digits)

    def verdict(self, verdict: Verdict) -> CrossCheck | None:
        digits = self.digits // 2 if self.integrates else self.digits

        def holds(trial: Trial) -> bool:
            with suppress(NoValue):
                return not verdict.condition or compile_formula(verdict.condition, trial.arithmetic)(trial.loss.scope)
            return False

        if verdict.status == "proved" or not verdict.witness:
            if verdict.status == "refuted":
                return None
            cost = dict(verdict.given).get("cost")
            counts = (len(t.entries(cost)),) if cost else class_counts(self.definition)
            check = self.at_any_size(lambda trial: attacks(trial, verdict) if holds(trial) else [], counts, digits)
            return check if check and check.classes else None
        vectors = [len(value) for _, value in verdict.witness if isinstance(value, tuple)]
        n = verdict.witness_classes or self.definition.classes or max(vectors, default=self.definition.min_classes)
        named = dict(verdict.witness_parameters)
        free = [parameter.name for parameter in self.definition.parameters if parameter.value is None]
        if any(name not in named for name in free) or (n > 60 and self.definition.kind not in ("loss", "score_loss")):
            return CrossCheck("inconclusive", note="the witness lacks a parameter's value, or has too many classes")
        setting = Setting(n, tuple((name, named[name]) for name in free))
        fits = n == (self.definition.classes or max(n, self.definition.min_classes))
        if not fits or (not self.definition.functions and violations(self.definition, precise(self.digits))(setting)):
            return CrossCheck("disagrees", (n,), 1, digits, note="the witness breaks the assumptions")
        if verdict.condition and holds(self.trial(setting, False)):
            return CrossCheck("disagrees", (n,), 1, digits, note="the witness meets the condition")
        seen = list(self.look(partial(witness_probes, verdict=verdict), [setting], digits))
        if verdict.condition and (counts := class_counts(self.definition)) and counts[0] <= MOST_CLASSES_SEARCHED:
            seen += self.look(
                lambda trial: attacks(trial, verdict) if holds(trial) else [], self.settings(counts), digits
            )
        return _summary(seen, digits, self.digits)

    def look(
        self, probes: Callable[[Trial], list[Probe]], chosen: list[Setting], digits: int, confirm: bool = True
    ) -> Iterator[_Seen]:
        """Make every comparison, up to the first disagreement that a thorough trial confirms."""
        tolerance = precise(15).number(10) ** -digits

        def planned(setting: Setting, thorough: bool) -> list[Probe]:
            try:
                return probes(self.trial(setting, thorough))
            except NoValue:
                return []

        for setting in chosen:
            for k, probe in enumerate(planned(setting, False)):
                seen = _judged(probe, setting, tolerance)
                if seen and seen.outcome == "disagrees" and confirm:
                    first, seen = (
                        seen,
                        next((_judged(x, setting, tolerance) for x in planned(setting, True)[k:][:1]), None),
                    )
                    # Rounding noise shrinks with more digits, and a real error does not.
                    if seen and seen.outcome == "disagrees" and seen.observation.error < first.observation.error / 1e4:
                        seen = _Seen(setting, seen.observation, "unsettled", "rounding errors are too large")
                if seen:
                    yield seen
                    if seen.outcome == "disagrees":
                        return


def _with_n(node: t.Node, classes: int) -> t.Node:
    """`p[n]/(n - 1)` for `p[1000]/999`, so that the formula can be tried at fewer classes."""
    general = {classes: t.Var("n"), classes - 1: t.ONE_FEWER}
    if isinstance(node, t.Num) and not general.keys().isdisjoint(parts := node.value.as_integer_ratio()):
        above, below = (general.get(k, t.number(k)) for k in parts)
        return above if parts[1] == 1 else t.Div(above, below)
    return t.map_children(node, lambda child: _with_n(child, classes))


def _judged(probe: Probe, setting: Setting, tolerance: Number) -> _Seen | None:
    try:
        observation = probe()
    except FormulaUndefined as error:
        return _Seen(setting, Observation(1), "disagrees", f"the formula has no value: {error}")
    except OutOfReach as error:
        return _Seen(setting, Observation(math.nan), "unsettled", str(error))
    except NoValue:
        return None
    if observation is None:
        return None
    if observation.error <= tolerance:
        return _Seen(setting, observation, "agrees")
    if observation.error <= observation.slack.agrees:
        return _Seen(setting, observation, "roughly", observation.slack.why)
    if observation.error > observation.slack.vetoes:
        return _Seen(setting, observation, "disagrees")
    return _Seen(setting, observation, "unsettled", "the numerical method is too rough to tell")


def _summary(seen: list[_Seen], digits: int, asked: int, note: str = "") -> CrossCheck | None:
    if not seen:
        return None
    classes = tuple(sorted({x.setting.n for x in seen}))
    for x in seen:
        if x.outcome == "disagrees":
            place = "; ".join(filter(None, [f"at {describe(x.setting, x.observation.point)}", x.remark]))
            return CrossCheck("disagrees", classes, len(seen), digits, _short(x.observation.error), place)
    agreed = [x for x in seen if x.outcome != "unsettled"]
    unsettled = [x for x in seen if x.outcome == "unsettled"]
    # A few points that could not be computed well are skipped; one that came out quite different is not.
    doubts = [x for x in unsettled if x.observation.error > 1e-3]
    if doubts or len(agreed) < len(unsettled):
        return CrossCheck("inconclusive", classes, len(seen), note=(doubts or unsettled)[0].remark)
    error, notes = (
        max(x.observation.error for x in agreed),
        [note, "integrals are taken to half the digits" if digits < asked else ""],
    )
    if rough := [x for x in agreed if x.outcome == "roughly"]:
        digits, notes = min(15, int(-math.log10(max(float(error), 1e-15)))), [note, rough[0].remark]
    classes = tuple(sorted({x.setting.n for x in agreed}))
    return CrossCheck("agrees", classes, len(agreed), digits, _short(error), "; ".join(filter(None, notes)))


def _short(error: Number) -> str:
    """An error to one digit, such as `3e-74`."""
    if error <= 0:
        return "0"
    return mpmath.nstr(precise(15).number(error), 1, min_fixed=0, max_fixed=0).replace(".0", "").replace("e+0", "")
