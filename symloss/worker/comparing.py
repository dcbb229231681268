"""Reading two losses and comparing them within a budget. Imports no SymPy."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import replace

from symloss.read import catalogue
from symloss.read.core.assumptions import values_of, with_values
from symloss.read.core.satisfy import is_impossible
from symloss.read.core.scope import placed
from symloss.read.loss_file import definition_from, table_of
from symloss.read.sources import KINDS
from symloss.record.decision import Comparison
from symloss.record.findings import CRASHED, OUT_OF_TIME
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.worker import process, schedule
from symloss.worker.reading import read
from symloss.worker.schedule import Deadline
from symloss.worker.session import DIGITS

_PATH_OR_NAME = re.compile(r"[A-Za-z][A-Za-z -]*|[^=()]*\.(?:toml|py(?::[\w.]+)?)", re.IGNORECASE)


def read_one(source: str, flags: Mapping[str, object], deadline: Deadline, run: bool = False) -> Definition:
    """A source or a formula. `takes` and `labels` are for code and formulas, since a loss file has its own."""
    source = source.strip()
    if source in catalogue.names() or os.path.exists(source) or _PATH_OR_NAME.fullmatch(source):
        is_code = ".py:" in source.lower()
        return read(
            source, {key: x for key, x in flags.items() if is_code or key not in ("takes", "labels")}, deadline, run
        )
    key, _, formula = source.partition(":")
    if (key := key.strip().replace("-", "_")) in KINDS:
        return read(None, {**flags, key: formula.strip()}, deadline)
    try:
        return _from_formula(source, flags)
    except InputError as error:
        raise placed(source[:60], error) from None


def _from_formula(formula: str, flags: Mapping[str, object]) -> Definition:
    """Under the one key for which it is a loss."""
    takes = str(flags.get("takes", ""))
    keys = ["score_loss"] if takes.startswith("score") else ["loss"] if takes else ["loss", "score_loss"]
    found, errors = list[Definition](), list[InputError]()
    for key in keys:
        try:
            d = definition_from({**flags, key: formula})
            if isinstance(d.formula, t.Node) and "y" not in t.free_names(d.formula):
                raise InputError("the formula does not depend on the true class y")
            found.append(d)
        except InputError as error:
            errors.append(error)
    has_probability = re.search(r"(?<![A-Za-z])(?:[pPqc]|eta)(?![A-Za-z])|η", formula)
    if not found and "score_loss" in keys and not has_probability:
        try:
            return definition_from({**flags, "margin": formula})
        except InputError:
            errors.reverse()  # with no letter for a probability, the fault as a loss on scores says more
    if len(found) > 1:
        raise InputError("it could be a loss on probabilities or on scores; put `loss:` or `score_loss:` before it")
    if not found:
        raise InputError(f"{errors[0]}\nA formula of another kind needs its key before it, as in `bayes_risk: ...`.")
    return found[0]


def compare(first: Definition, second: Definition, deadline: Deadline, digits: int = DIGITS) -> Comparison:
    """For the numbers of classes that both allow. Parameters of one name are one parameter."""
    least, classes = max(first.min_classes, second.min_classes), first.classes or second.classes
    if classes and (classes < least or classes != (second.classes or classes)):
        counts = [str(d.classes or f"at least {d.min_classes}") for d in (first, second)]
        raise InputError(f"the first loss has {counts[0]} classes, and the second {counts[1]}")
    first, second = (_for_classes(d, classes, least) for d in (first, second))
    assumptions = [with_values(x, values_of(d)) for d in (first, second) for x in d.assumptions]
    if first.assumptions and second.assumptions and is_impossible(assumptions, classes):
        raise InputError("no value of the parameters meets the assumptions of both losses")
    found = schedule.last_reply(deadline, process.ENGINE, "compare", first, second, digits)
    found = found or Comparison(first, second, reason=OUT_OF_TIME)
    return replace(found, reason=CRASHED) if found.reason == OUT_OF_TIME and deadline.left > 0 else found


def _for_classes(d: Definition, classes: int | None, least: int) -> Definition:
    if d.classes == classes and (classes or d.min_classes == least):
        return d
    return definition_from(table_of(replace(d, claims=())) | {"classes": classes or f"n >= {least}"})
