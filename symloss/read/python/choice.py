"""Which of a function's readings is meant. If more than one is a loss, that is the user's to say."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from symloss.read.core.conventions import AS_NUMBER, AS_VECTOR, shown, which_is_meant
from symloss.read.python import tensors as a
from symloss.read.python.conventions import MISMATCH, READ, UNTRANSLATED, Convention, Outcome, Task
from symloss.read.python.plausibility import Merit, agree, ignores_other_scores, merit
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError


def flags(convention: Convention) -> str:
    return f"--takes {convention.takes}" + (f" --labels {convention.labels}" if convention.labels else "")


def in_words(convention: Convention) -> str:
    if convention.labels == "index":
        return "y is the number of the class, counted from 0"
    if convention.is_vector:
        return AS_VECTOR[convention.labels]
    return f"one number an example, where {AS_NUMBER[convention.labels]}"


def refusal(outcomes: Sequence[Outcome]) -> InputError:
    """The cause that stopped the reading that got furthest."""
    furthest = max(outcomes, key=lambda x: (bool(x.formula), x.run.steps, x.status != MISMATCH))
    return InputError(furthest.cause)


def _which(task: Task, outcomes: Sequence[Outcome]) -> InputError:
    """Name the readings by the first thing in which they differ."""
    conventions, remedy = [x.convention for x in outcomes], ""
    if len(set(map(flags, conventions))) > 1:
        names = [f"{flags(x)}: {in_words(x)}" for x in conventions]
    elif len({x.swapped for x in conventions}) > 1:
        remedy = "it is unclear which argument is the label, so call that one y_true or target"
        names = [f"if it is `{task.roles.prediction if x.swapped else task.roles.label}`" for x in conventions]
    elif len({x.transposed for x in conventions}) > 1:
        remedy = "the columns could be the classes or the examples, so give each example a row, and average the rows"
        names = ["with one column an example" if x.transposed else "with one row an example" for x in conventions]
    else:
        remedy = (
            "the first axis could be the classes or the examples, so write axis=-1 and shape[-1] for the classes, "
            "and .mean() in place of dividing by the size of a batch"
        )
        if len(outcomes) == 2 and outcomes[0].convention.is_batch and _is_mean_over_rows(*outcomes):
            remedy += f". With {flags(conventions[0])} it is read as the mean over a batch"
        names = ["for a batch" if x.is_batch else "for one example" for x in conventions]
    choices: dict[str, str] = {}
    for name, x in zip(names, outcomes):
        choices.setdefault(
            name, shown(x.formula, task.scope.parameters) if x.status == READ else f"refused at {x.cause}"
        )
    return which_is_meant("the function", list(choices.items()), remedy)


def _of_batch_or_example(batch: Outcome, single: Outcome, is_declared: bool) -> list[Outcome]:
    """Code for a batch often runs on one example too. That must not hide what it does to a batch."""
    if batch.status == MISMATCH:
        return [single] if single.status != MISMATCH else [batch, single]
    if single.status != READ or batch.status == a.STOPPED or "batches" in batch.run.signs:
        return [batch]
    if batch.status == a.COUPLED and (batch.run.library == "torch" or not batch.convention.is_vector):
        return [batch]
    if is_declared and _is_mean_over_rows(batch, single):
        return [batch]
    if batch.status == READ or _first_axis_matters(batch, single):
        return [batch, single]
    return [single]


def _is_mean_over_rows(batch: Outcome, single: Outcome) -> bool:
    """Whether a sum is divided by the number of rows, and for one example that would only scale the loss by 1/n."""
    if batch.status != READ or batch.run.is_sum or isinstance(batch.formula, tuple):
        return False
    return agree(replace(batch, formula=t.Div(batch.formula, t.Var("n"))), single)


def _first_axis_matters(batch: Outcome, single: Outcome) -> bool:
    """Whether a length or a softmax, which is that of the classes for one example, may be that of a batch."""
    if not _has_softmax(single) and not any("n" in t.free_names(x) for x in t.entries(single.formula)):
        return False
    batch_of_one = replace(batch, formula=tuple(map(a.without_flaws, t.entries(batch.formula))))
    return batch.status == UNTRANSLATED or not agree(batch_of_one, single)


def without_needless_twins(outcomes: Sequence[Outcome], is_declared: bool = False) -> list[Outcome]:
    """Where the user has said what the code takes, it `is_declared`, and its first axis counts the examples."""
    twins: dict[Convention, list[Outcome]] = {}
    for outcome in sorted(outcomes, key=lambda x: not x.convention.is_batch):
        twins.setdefault(replace(outcome.convention, is_batch=True), []).append(outcome)
    return [
        x
        for pair in twins.values()
        for x in (_of_batch_or_example(pair[0], pair[1], is_declared) if len(pair) == 2 else pair)
    ]


def _logs_prediction(outcome: Outcome) -> bool:
    calls = (x for entry in t.entries(outcome.formula) for x in t.walk(entry) if isinstance(x, t.Call))
    return any(x.name == "log" and t.free_names(x) & a.PREDICTIONS for x in calls)


def _sensible(readings: Sequence[Outcome]) -> list[Outcome]:
    """The readings that are losses. Labels in the wrong code give one that ignores a class, or falls without bound."""
    if any(map(_logs_prediction, readings)):  # nobody takes the logarithm of the label in its place
        orders = {x.convention.swapped for x in readings if _logs_prediction(x)}
        readings = [x for x in readings if x.convention.swapped in orders]
    graded = [(x, merit(x)) for x in readings]
    return [x for x, grade in graded if grade and not _is_outdone(x, grade, graded)]


def _is_outdone(reading: Outcome, grade: Merit, graded: Sequence[tuple[Outcome, Merit]]) -> bool:
    """Whether other labels make a loss of the code, where these do so only by accident."""
    convention = reading.convention
    if convention.labels == "index":
        return False
    if convention.labels == "one-hot" and ignores_other_scores(reading):
        return True
    best = max(
        other
        for x, other in graded
        if replace(x.convention, labels=convention.labels) == convention and x.convention.labels != "index"
    )
    if grade < Merit.BOUNDED <= best:
        return True
    if convention.labels != "-1/1":
        return False
    perfect = [x for x, other in graded if other == Merit.ZERO_WHEN_RIGHT and x.convention.labels in ("0/1", "one-hot")]
    if convention.variable != "v":  # a probability is set against 0 and 1
        return grade < Merit.BOUNDED or (grade < Merit.ZERO_WHEN_RIGHT and bool(perfect))
    return any("1 - y" in x.run.signs and x.convention.labels == "0/1" for x in perfect)


def _distinct(readings: Sequence[Outcome]) -> list[Outcome]:
    found: list[Outcome] = []
    for reading in readings:
        if not any(agree(reading, other) for other in found):
            found.append(reading)
    return found


def _has_softmax(outcome: Outcome) -> bool:
    sums = (x for entry in t.entries(outcome.formula) for x in t.walk(entry) if isinstance(x, t.Over))
    terms = (x.body for x in sums if isinstance(x.body, t.Call) and x.body.name == "exp")
    return "softmax" in outcome.run.signs or any("y" not in t.free_names(term) for term in terms)


def chosen(task: Task, outcomes: Sequence[Outcome]) -> Outcome:
    """The one reading of a function with labels."""
    outcomes = without_needless_twins(outcomes, bool(task.scope.takes or task.scope.labels))
    readings = [x for x in outcomes if x.status == READ]
    if not readings:
        raise refusal(outcomes)
    if any(x.convention.labels == "index" for x in readings):
        readings = [x for x in readings if x.convention.labels != "class-code"]
    if len(_distinct(readings)) > 1:
        sensible = _sensible(readings)
        # Class codes are rare. They cast doubt on one-hot labels, but are read only if the user says so.
        if not any(x.convention.labels == "one-hot" for x in sensible):
            sensible = [x for x in sensible if x.convention.labels != "class-code"]
        readings = sensible or readings
    reading, *others = _distinct(readings)
    others += [x for x in outcomes if x.status not in (READ, MISMATCH) and _may_be_meant(x, reading)]
    if reading.convention.labels == "class-code" and not task.scope.labels and not others:
        others = [x for x in outcomes if x.convention.labels == "one-hot"]
    if others:
        raise _which(task, [reading, *others])
    return reading


def _plainly_has_classes(reading: Outcome) -> bool:
    if reading.convention.labels == "index":
        return bool(merit(reading))
    return _has_softmax(reading) or (reading.convention.is_batch and "axis" in reading.run.signs)


def _may_be_meant(unread: Outcome, reading: Outcome) -> bool:
    """Whether a convention that fits the code, but gives no formula, casts doubt on the reading."""
    one, other = reading.convention, unread.convention
    if flags(one) == flags(other):
        return replace(one, is_batch=True) == other
    if other.labels == "class-code" or (other.labels == "-1/1" and other.variable != "v"):
        return False
    if other.is_vector != one.is_vector:
        # The sums may run over a batch of single numbers, as in a Dice loss.
        return unread.status != a.COUPLED or (one.is_vector and not _plainly_has_classes(reading))
    if other.labels == "index" or (unread.status == a.COUPLED and not one.is_vector):
        return True
    return one.labels != "index" and merit(reading) < Merit.ZERO_WHEN_RIGHT
