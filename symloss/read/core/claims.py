"""A claim, in each convention that its author may have had in mind."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symloss.read.core import labels
from symloss.read.core.conform import conform
from symloss.read.core.consistency import check_claim, nodes, parts
from symloss.read.core.conventions import AS_NUMBER, Decoded, decodings
from symloss.read.core.readings import Draft
from symloss.read.core.scope import Scope
from symloss.syntax import tree as t
from symloss.syntax.claims import Claim, Reading, Readings, map_entries
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError

_DERIVATIVES = ("gradient", "hessian")


def scopes_of(d: Definition, key: str) -> list[Scope]:
    r"""The claim's scope. A derivative has two, since a letter such as `\hat y` may be a probability or a score."""
    scope = Scope(
        "",
        parameters=tuple(parameter.name for parameter in d.parameters),
        functions=tuple(function.name for function in d.functions),
        classes=d.classes,
        coded=d.scores == "simplex-coded",
        centred=d.scores != "free",
        labels=d.labels or ("" if d.score_per_class else "index"),
        dimension=d.dimension,
    ).at(key)
    if key in _DERIVATIVES and d.is_score_loss:
        takes = "score" if d.scalar_score else "scores"
        scope = replace(scope, vectors=("v", "p"), binary=("v", "eta"), takes=takes)
        return [replace(scope, outputs_are_probabilities=True), scope]
    return [scope]


def _names(formula: t.Formula) -> frozenset[str]:
    return frozenset[str]().union(*map(t.free_names, t.entries(formula)))


def claim_of(d: Definition, key: str, found: Sequence[Decoded]) -> Claim:
    """The formula itself if no convention matters, and else its readings."""
    for decoded in found:
        check_claim(d, key, decoded.formula)
    readings = tuple(dict.fromkeys(reading for decoded in found for reading in _by_entries(d, key, decoded)))
    if found[0].draft.names_q_first:
        exchanged = map_entries(readings[0].formula, lambda x: t.rename_vectors(x, {"p": "q", "q": "p"}))
        readings = (Reading(exchanged, "the first argument is the true distribution, written p here"), *readings)
    formula = readings[0].formula
    if key in _DERIVATIVES and _names(formula) & {"p", "eta"}:
        return Readings(readings)
    return formula if {replace(x, by="") for x in readings} == {Reading(formula)} else Readings(readings)


def decodings_of_claim(d: Definition, drafts: Sequence[Draft], scope: Scope) -> list[Decoded]:
    node = drafts[0].node
    if "y" not in scope.indices or labels.has_entries(node) or not labels.is_number(node):
        return decodings(drafts, scope)
    if len(drafts) > 1:
        return decodings(drafts if d.classes == 2 else [x for x in drafts if not x.per_example], scope)
    found = []
    if "k" in t.free_names(node) and scope.labels != "index" and not labels.counts_classes(node):
        # Beside the entry k of another vector, y is short for y[k].
        found = decodings([replace(drafts[0], node=labels.as_entry(node, t.Var("k")))], scope)
        if scope.labels:
            return found
    if d.classes == 2 or scope.labels == "index":
        return found + decodings(drafts, scope)
    if scope.labels and not labels.counts_classes(node) or labels.is_single(node):
        raise InputError("this is a formula for two classes, and the loss is not one for just two; give --classes 2")
    return [*found, Decoded(conform(node, scope), drafts[0], "index", AS_NUMBER["index"])]


def _has_ordered_classes(d: Definition) -> bool:
    formulas = [formula for _, formula in parts(d)]
    tests = (x for formula in formulas for x in nodes(formula) if isinstance(x, t.Compare))
    if any(set(x.operators) - {"==", "!="} and any(map(labels.is_index, x.operands)) for x in tests):
        return True
    return any(labels.is_number(x) or labels.counts_classes(x) for formula in formulas for x in t.entries(formula))


def _by_entries(d: Definition, key: str, decoded: Decoded) -> Iterator[Reading]:
    """A derivative that lacks an index is about the diagonal, the true class's score or the margin function."""
    is_unlikely = decoded.labels == "index" and d.labels != "index" and not _has_ordered_classes(d)
    is_binary = decoded.labels not in ("", "index") and not labels.has_entries(decoded.draft.node)
    negative_label = t.number(0 if decoded.labels == "0/1" else -1) if is_binary else None
    reading = Reading(decoded.formula, decoded.words, negative_label, by=decoded.draft.by, is_unlikely=is_unlikely)
    free = _names(decoded.formula) & {"k", "m"}
    if key not in _DERIVATIVES or not d.is_score_loss:
        yield reading
    elif d.scalar_score:
        if free:
            raise InputError(f"v is a number here, so the derivative has no index {min(free)}")
        yield reading
        if d.kind == "margin" and isinstance(decoded.formula, t.Node) and "y" not in t.free_names(decoded.draft.node):
            yield replace(reading, entries="margin")
    elif key == "hessian" and decoded.draft.indices == 1:
        if "m" in free:
            raise InputError("the left-hand side has one index, and the right-hand side has two")
        yield replace(reading, entries="diagonal")
    elif decoded.draft.indices or len(free) > _DERIVATIVES.index(key):
        yield reading
    else:
        yield replace(reading, is_unlikely=True)
        if key == "hessian":
            formula = map_entries(decoded.formula, lambda x: t.substitute(x, {"m": t.Var("k")}))
            yield replace(reading, formula=formula, entries="diagonal")
        if not free:
            # Of two scores, it may as well be about the first.
            reading = replace(reading, is_unlikely=is_unlikely or (d.classes == 2 and key == "gradient"))
            yield replace(reading, entries="true class")
