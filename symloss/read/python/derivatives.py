"""Derivatives that were coded by hand: a booster's objective, and the `backward` of a PyTorch function."""

from __future__ import annotations

from dataclasses import replace

from symloss.read.core.assumptions import values_of
from symloss.read.core.conform import conform
from symloss.read.core.scope import Scope
from symloss.read.python import operations
from symloss.read.python import tensors as a
from symloss.read.python.choice import in_words, refusal, without_needless_twins
from symloss.read.python.conventions import MISMATCH, READ, Convention, Outcome, Task, formula_of, outcome_of
from symloss.read.python.expressions import Method
from symloss.read.python.roles import roles_of
from symloss.read.python.source import Function, Source
from symloss.read.python.statements import Statements
from symloss.syntax import tree as t
from symloss.syntax.claims import Reading, Readings, map_entries
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError


def read_derivative(d: Definition, source: Source, scope: Scope) -> Readings:
    """The gradient or the Hessian's diagonal that a function returns, alone or as the pair `(grad, hess)`."""
    if not d.is_score_loss:
        raise InputError("a derivative is taken by the scores, and this loss has none; give it a link, as --link logit")
    task = Task(source, roles_of(source, True), scope, values_of(d))
    codes = ("0/1", "-1/1") if d.scalar_score else ("index", "one-hot")
    codes_meant = [x for x in codes if x == d.labels] or codes if task.roles.label else [""]
    conventions = [Convention("v", not d.scalar_score, x, is_batch) for x in codes_meant for is_batch in (True, False)]
    outcomes = without_needless_twins([outcome_of(task, x) for x in conventions])
    fitting = [x for x in outcomes if x.status != MISMATCH]
    if not fitting or fitting[0].status != READ:
        raise refusal(fitting[:1] or outcomes)
    if fitting[0].run.classes != d.classes:
        raise InputError(f"the function is written for {fitting[0].run.classes} classes; give --classes")
    return Readings(tuple(_reading(d, x.formula, x.convention, scope) for x in fitting if x.status == READ))


def _reading(d: Definition, formula: t.Formula, convention: Convention, scope: Scope) -> Reading:
    formula, labels = map_entries(formula, lambda x: conform(x, scope.in_class_numbers())), convention.labels
    entries = "diagonal" if scope.key == "hessian" and convention.is_vector else ""
    if d.kind == "margin" and not labels:
        entries = "margin"
    negative_label = t.number(-(labels == "-1/1")) if labels and not convention.is_vector else None
    return Reading(formula, in_words(convention) if labels else "", negative_label, entries, by="v")


def backward_of(d: Definition, task: Task, outcome: Outcome) -> Readings:
    """The gradient that `backward` gives, where its `forward` is the whole loss of an example's scores."""
    run, convention, scope = outcome.run, outcome.convention, replace(task.scope.at("gradient"), classes=d.classes)
    (context, given, output), *others = run.applied
    scores, backward = convention.prediction, context.of.member("backward")
    places = [k for k, x in enumerate(given) if isinstance(x, a.Tensor) and t.free_names(x.entry) & a.PREDICTIONS]
    takes_scores = [(given[k].entry, given[k].shape) for k in places] == [(scores.entry, scores.shape)]
    is_whole = not others and takes_scores and formula_of(task, convention, run, output) == outcome.formula
    if not is_whole or convention.variable != "v" or not isinstance(backward, Function):
        raise InputError(f"the `backward` of `{context.of.name}` is not that of a whole loss on scores")
    context.attributes["needs_input_grad"] = tuple(a.truth_value(k in places) for k in range(len(given)))
    ones = operations.apply(run, "torch", "ones_like", [output], {})
    try:
        returned = Statements(backward, run).called(Method(backward, context), [ones], {})
        gradient = a.tensor(returned[places[0]] if isinstance(returned, tuple) else returned)
        formula = formula_of(replace(task, scope=scope), convention, run, gradient)
    except InputError as error:
        raise InputError(f"{run.place}: {error}") from None
    if flaws := [flaw for entry in t.entries(formula) for flaw in a.flaws(entry)]:
        raise InputError(flaws[0].cause)
    if gradient.degree != output.degree - output.pooled:
        raise InputError("`backward` is off by the size of the batch: only one of it and `forward` divides by that")
    return Readings((_reading(d, formula, convention, scope),))
