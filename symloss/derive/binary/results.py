"""The results on a two-class loss whose prediction is one number, case by case where the parameters call for it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import NEGATIVE, NULL, POSITIVE, mentions
from symloss.algebra.limits import Undetermined
from symloss.algebra.normal import factored
from symloss.algebra.signs import sign
from symloss.derive.core.candidates import Argument, Candidate, argument_by_cases, first_proved, joined
from symloss.derive.core.study import Study
from symloss.kernel.core.goals import Rejected
from symloss.kernel.losses.goals import HasNone
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.binary.links import with_partial_losses
from symloss.record.findings import Absent, Named, Result, Verdict
from symloss.search.binary.links import integrated, restatements
from symloss.search.binary.results import DRAFTS, NoClosedForm, NoSuchResult
from symloss.search.binary.tracing import reference
from symloss.search.binary.transform import psi_transform
from symloss.search.core.cases import Depends, by_cases
from symloss.search.core.values import fraction
from symloss.tidy.gather import is_parametric, length

MAX_SPLITS, MAX_RESTATEMENTS, WORK = 3, 3, 250


class _Lacks(Exception):
    """For this range of the parameters the result seems not to exist, by this argument."""

    def __init__(self, reason: str, loss: Loss, argument: Argument) -> None:
        super().__init__(reason)
        self.loss, self.argument = loss, argument


def result(study: Study, key: str, given: Named) -> Result | Absent | None:
    if given or not study.definition.is_score_loss and _is_proper(study):
        return None
    try:
        return first_proved(study, key, candidates(study, key), work=WORK)
    except _Lacks as lack:
        return _absent(study, key, lack)


def _is_proper(study: Study) -> bool:
    verdict = study.find("proper")
    return isinstance(verdict, Verdict) and verdict.status == "proved"


def _has_inverse(study: Study, key: str) -> bool:
    """If the given link has been inverted, the results at the optimum can share that argument."""
    is_at_optimum = key in ("link", "partial_loss", "bayes_risk") and study.definition.link is not None
    return is_at_optimum and isinstance(study.find("inverse_link"), Result)


def candidates(study: Study, key: str) -> Iterator[Candidate]:
    for attempt in range(1 if study.definition.link is None else MAX_RESTATEMENTS):
        try:
            cases = by_cases(study.prover, study.loss, partial(_in_one_case, study, key, attempt), MAX_SPLITS)
        except tm.Unsupported:
            if attempt or not _has_inverse(study, key):
                raise
            continue
        if not cases.branches:
            yield from cases.answer or ()
            continue
        for choice in (0, -1):
            chosen = cases.map(lambda options: options[choice])  # noqa: B023
            # The formula of one case may serve for all.
            if whole := joined(chosen):
                options = (*(leaf for _, leaf in chosen.leaves()), whole)
                for formula, where in dict.fromkeys((x.formula, x.where) for x in options):
                    yield Candidate(formula, argument_by_cases(chosen), where)


def _in_one_case(study: Study, key: str, attempt: int, loss: Loss) -> list[Candidate]:
    """Raises `Depends` if the search stopped at a sign that depends on the parameters."""
    study.prover.splitters = []
    try:
        return _restated(study, key, attempt, loss)
    except NoClosedForm:
        raise
    except (tm.Unsupported, Rejected) as error:
        terms = [error.term] if isinstance(error, Undetermined) else []
        raise Depends(_open_factors([*terms, *study.prover.splitters], loss), str(error)) from error


def _restated(study: Study, key: str, attempt: int, loss: Loss) -> list[Candidate]:
    """A weight is integrated, and a given link is replaced in the way that has the number `attempt`."""
    steps, plain, link = [], loss, loss.definition.link
    if loss.kind == "weight":
        steps.append(Argument("weight_integrated", {"partial_losses": integrated(study.prover, study.loss)}, (None,)))
        plain = with_partial_losses(loss, integrated(study.prover, study.loss))
    if link is not None:
        ways = (way for place, way in enumerate(restatements(plain, key, _has_inverse(study, key))) if place == attempt)
        if (way := next(ways, None)) is None:
            raise tm.Unsupported("no closed form was found for the inverse of the link")
        rule, certificate, plain = way
        steps.append(Argument(rule, certificate))

    def after_steps(argument: Argument) -> Argument:
        for step in reversed(steps):
            argument = replace(step, then=(*step.then, argument))
        return argument

    try:
        drafts = (psi_transform if key == "psi_transform" else DRAFTS[key])(study.prover, plain, key)
    except NoSuchResult as error:
        raise _Lacks(str(error), loss, after_steps(Argument(error.rule, error.certificate))) from error
    if link is not None and key == "link":
        drafts = [replace(drafts[0], formula=link), *drafts]
    return [Candidate(x.formula, after_steps(Argument(x.rule, x.certificate)), x.where) for x in drafts]


def _open_factors(terms: list[Expr], loss: Loss) -> Iterator[Expr]:
    """Simple terms in the parameters whose sign is open."""
    for term in filter(is_parametric, map(loss.known, terms)):
        for factor, _, _ in sorted(factored(term, loss.ctx)[1], key=lambda item: length(item[0])):
            simple = length(factor) < 20 and not mentions(factor, tm.Indicator, tm.If, tm.Extreme)
            if simple and tm.symbols(factor) and sign(factor, loss.ctx) not in (NEGATIVE, NULL, POSITIVE):
                yield -factor if factor.could_extract_minus_sign() else factor


def _absent(study: Study, key: str, lack: _Lacks) -> Absent:
    whole, reason, argument = study.loss, str(lack), lack.argument
    if lack.loss != whole:
        reason = f"at some values of the parameters, {reason}"
        argument = Argument("none_in_a_case", _case(whole, lack.loss), (argument,))
    study.prover.restart(2 * WORK)
    if proof := argument.proof(study.prover, HasNone(whole, key)):
        return study.proved(Absent(key, reason), proof)
    raise tm.Unsupported("no formula was found")


def _case(whole: Loss, part: Loss) -> dict[str, object]:
    """The hypotheses that make the one a part of the other, and values of the parameters that meet them."""
    fixed = {name: x for name, x in part.values if (name, x) not in whole.values}
    case = [(name - x, "==") for name, x in fixed.items()]
    case += [fact for fact in part.ctx.facts if fact not in whole.ctx.facts]
    free = {name: x for name, x in reference(part).items() if isinstance(name, tm.Parameter)}
    example = {name: sp.Rational(fraction(x)) for name, x in free.items() if not isinstance(x, list)}
    example |= {name: tm.substitute(x, example) for name, x in fixed.items()}
    return {"case": tuple(case), "example": tuple(x for x in example.items() if x[0] not in dict(whole.values))}
