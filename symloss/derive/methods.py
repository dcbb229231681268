"""Which methods answer which question, and for which losses."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from symloss.derive import bregman, kinks, leaders, partial_losses, properness, splitting
from symloss.derive.binary import results as binary_results
from symloss.derive.binary import verdicts as binary_verdicts
from symloss.derive.bounds import strong, transform
from symloss.derive.calibration import mixability
from symloss.derive.calibration import verdicts as calibration
from symloss.derive.constructions import lines, pairwise, weights
from symloss.derive.core.study import Method, Study
from symloss.derive.core.verdicts import decide
from symloss.derive.fenchel import margins, regularizers
from symloss.derive.fenchel import verdicts as fenchel_verdicts
from symloss.derive.polyhedral import objective, simplex_code
from symloss.derive.polyhedral import results as polyhedral_results
from symloss.derive.polyhedral import targets as polyhedral_targets
from symloss.derive.polyhedral import verdicts as polyhedral_verdicts
from symloss.derive.structure import results as structure_results
from symloss.derive.structure import verdicts as structure_verdicts
from symloss.derive.targets import scores
from symloss.derive.targets import verdicts as targets
from symloss.derive.vector import derivatives, optimum, superprediction
from symloss.derive.vector import verdicts as vector_verdicts
from symloss.record.families import ALL, FENCHEL_YOUNG, ON_PROBABILITIES, ON_SCORES, PAIRWISE
from symloss.record.findings import Named, Verdict
from symloss.record.questions import PROPERTIES
from symloss.search.tactics import WITNESSES
from symloss.syntax.definition import ZERO_ONE, Definition

_any, _on_reports, _on_scores, _on_pairs = ALL.holds, ON_PROBABILITIES.holds, ON_SCORES.holds, PAIRWISE.holds


def _by_weight(d: Definition) -> bool:
    return d.kind == "weight" and not d.is_score_loss


def _with_link(d: Definition) -> bool:
    return d.link is not None


def _on_one_score(d: Definition) -> bool:
    return d.classes == 2 and d.scalar_score and not d.functions


def _on_margins(d: Definition) -> bool:
    return d.kind == "margin" and d.target == ZERO_ONE and not d.functions


def _on_one_report(d: Definition) -> bool:
    return d.classes == 2 and not d.is_score_loss and not d.functions and d.kind != "weight"


def _on_score_vectors(d: Definition) -> bool:
    return d.is_score_loss and d.kind not in ("margin", "regularizer") and not d.scalar_score


def _given_on_scores(d: Definition) -> bool:
    return d.is_score_loss and not d.is_composed


def _given_on_score_vectors(d: Definition) -> bool:
    return _on_score_vectors(d) and not d.is_composed


_METHODS: tuple[tuple[str, Callable[[Definition], bool], Method], ...] = (
    ("partial_loss", _by_weight, weights.partial_loss),
    ("regret", _by_weight, weights.regret),
    ("partial_loss conditional_risk", _on_pairs, pairwise.summed),
    ("regret", _on_pairs, pairwise.regret),
    ("pairwise_edges", _on_pairs, pairwise.edges),
    ("line_loss", _any, lines.line_loss),
    ("line_weight", _any, lines.line_weight),
    ("curvature", _any, lines.curvature),
    #
    ("bayes_risk link partial_loss", FENCHEL_YOUNG.holds, regularizers.at_optimum),
    ("inverse_link gradient", FENCHEL_YOUNG.holds, regularizers.closed_map),
    ("inverse_link gradient prediction_map", FENCHEL_YOUNG.holds, regularizers.described_map),
    ("convex proper_composite classification_calibrated", FENCHEL_YOUNG.holds, regularizers.verdict),
    ("separation_margin", _on_scores, margins.separation_margin),
    #
    ("bayes_risk classification_calibrated calibrated", _any, leaders.finding),
    ("bayes_risk classification_calibrated", _any, splitting.by_pairs),
    ("partial_loss", _on_reports, partial_losses.partial_loss),
    ("bayes_risk", _on_reports, partial_losses.bayes_risk),
    ("concave proper strictly_proper fair convex", _on_reports, properness.verdict),
    #
    ("classification_calibrated", _on_reports, calibration.classification),
    ("calibrated", _any, targets.for_zero_one),
    ("calibrated", _any, targets.by_signs),
    ("cost_calibrated", _any, calibration.cost),
    ("prediction_calibrated", _any, calibration.prediction),
    ("mixability", _any, mixability.mixability),
    #
    ("gradient hessian inverse_link link partial_loss bayes_risk", _on_one_score, binary_results.result),
    ("psi_transform", _on_margins, transform.of_margin),
    ("inverse_link link bayes_risk", _on_one_report, binary_results.result),
    ("convex proper_composite classification_calibrated", _on_one_score, binary_verdicts.verdict),
    #
    ("link partial_loss", _given_on_score_vectors, polyhedral_results.result),
    ("inverse_link", _given_on_score_vectors, polyhedral_results.inverse_link),
    ("classification_calibrated", _given_on_score_vectors, polyhedral_verdicts.calibrated),
    ("convex", _given_on_score_vectors, polyhedral_verdicts.convex),
    ("proper_composite", _given_on_score_vectors, polyhedral_verdicts.composite),
    ("bayes_risk", _given_on_scores, polyhedral_results.result),
    ("embeds", _given_on_scores, polyhedral_targets.result),
    ("psi_transform", lambda d: d.kind in ("margin", "score_loss"), polyhedral_targets.result),
    ("calibrated", _given_on_scores, polyhedral_targets.calibrated),
    ("simplex_code", _on_scores, simplex_code.simplex_code),
    ("objective", _on_scores, objective.objective),
    #
    ("gradient hessian", _on_score_vectors, derivatives.derivative),
    ("link inverse_link partial_loss bayes_risk", _on_score_vectors, optimum.elicited),
    ("link inverse_link bayes_risk", _on_reports, optimum.elicited),
    ("convex", _with_link, fenchel_verdicts.convex_under_link),
    ("convex proper_composite classification_calibrated", _on_score_vectors, vector_verdicts.verdict),
    ("bayes_risk", _any, optimum.common_minimum),
    ("bayes_risk", _any, lambda *question: splitting.by_classes(study_of, *question)),
    ("superprediction_set", _on_scores, superprediction.superprediction_set),
    #
    ("monotone invertible stationary continuous", _on_reports, structure_verdicts.verdict),
    ("order_sensitive strictly_order_sensitive", _on_reports, structure_verdicts.order_sensitive),
    ("risk_differentiable determined_by_risk", _on_reports, structure_verdicts.like_continuity),
    ("extremal", _any, structure_verdicts.extremal),
    ("jacobian", _on_reports, structure_results.jacobian),
    ("fair_part", _on_reports, structure_results.fair_part),
    ("point_masses", _on_reports, structure_results.point_masses),
    #
    ("psi_transform", lambda d: not _on_margins(d), transform.transform),
    ("regret_bound", _any, transform.bound),
    ("strong_properness", _any, strong.strong_properness),
    #
    ("conditional_risk", _any, partial_losses.conditional_risk),
    ("regret", _any, bregman.regret),
    ("canonical_link", _any, bregman.canonical_link),
    ("weight", _any, bregman.weight),
    ("bayes_risk", _on_reports, partial_losses.bayes_risk_if_proper),
)
"""Earlier rows are tried first. Methods for any loss, and those that rest on a hypothesis, come last."""
_FOR_ANY_DIMENSION: tuple[tuple[str, Callable[[Definition], bool], Method], ...] = (
    ("bayes_risk", _given_on_scores, polyhedral_targets.bayes_risk),
    ("bayes_risk", _given_on_scores, polyhedral_results.result),
    ("embeds psi_transform", _given_on_scores, polyhedral_targets.result),
    ("calibrated", _given_on_scores, polyhedral_targets.calibrated),
    ("psi_transform", _any, transform.transform),
    ("regret_bound", _any, transform.bound),
    ("gradient hessian", _any, scores.derivative),
    ("convex", _any, scores.convex),
    ("link bayes_risk", _any, scores.elicited),
    ("calibrated", _any, targets.by_signs),
)
"""For more or fewer scores than classes."""


def study_of(definition: Definition) -> Study:
    smooth = kinks.smooth_form(definition)
    if smooth is None:
        return Study(definition, _methods_for)
    carried: Method = partial(kinks.carried_over, Study(smooth, _methods_for))
    return Study(definition, lambda d, key: [carried] if key in PROPERTIES else [carried, *_methods_for(d, key)])


def _methods_for(definition: Definition, key: str) -> list[Method]:
    table = _METHODS if definition.score_per_class else _FOR_ANY_DIMENSION
    methods = [method for keys, applies, method in table if key in keys.split() and applies(definition)]
    return [*methods, _by_tactics] if key in WITNESSES else methods


def _by_tactics(study: Study, key: str, given: Named) -> Verdict:
    return decide(study, key, given, WITNESSES[key])
