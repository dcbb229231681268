"""A formula as a paper prints it, to a tree: the left-hand side is set aside, and each possible reading is tried."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from symloss.read.core import labels
from symloss.read.core import values as v
from symloss.read.core.conform import conform
from symloss.read.core.conventions import shown
from symloss.read.core.readings import Draft, first_reading, takes_number, takes_vector, without_label
from symloss.read.core.scope import Scope
from symloss.read.text.arguments import always_before_brackets
from symloss.read.text.chains import one_side
from symloss.read.text.clauses import Abbreviation, Clauses, clauses_of, sides_of, with_depths
from symloss.read.text.derivatives import Derivative, derivative_of
from symloss.read.text.examples import Batch, find_batch, one_example
from symloss.read.text.grammar import Part, parse
from symloss.read.text.idioms import index_of_input
from symloss.read.text.letters import renamed, with_usual_letters
from symloss.read.text.meaning import located
from symloss.read.text.names import SURE_SCORES, Names
from symloss.read.text.products import Reader
from symloss.read.text.spelling import Misread, Unclear, respell
from symloss.read.text.tokens import Token, tokenize
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

_NO_HEADING = r"the left-hand side must be just a name, such as \ell_y(p)"
_EITHER_MEAN = (
    "the sum could be over the examples or over the classes, and `labels` (--labels) does not settle it. For the "
    r"examples, give the loss of one; for the classes, write \sum_{k=1}^K, with K for their number"
)
_EITHER_WEIGHT = (
    "the weights could be those of the examples or of the classes. For the examples, give the loss of one, without "
    "its weight; for the classes, say what y is, as with --labels one-hot"
)


def read_notation(text: str, scope: Scope) -> list[Draft]:
    """One draft, or two if an index may count either the classes or the examples."""
    try:
        return _read(text, scope)
    except Misread as error:
        raise error.shown_in(text) from None
    except RecursionError:
        raise InputError("the formula is nested too deeply") from None


@frozen
class _Text:
    """A parsed right-hand side, and what its left-hand side says."""

    scope: Scope
    tokens: Sequence[Token]
    parts: Sequence[Part]
    heading: Sequence[str]
    derivative: Derivative
    abbreviations: Sequence[Abbreviation]
    index_of_input: str


def _read(text: str, scope: Scope) -> list[Draft]:
    tokens = tokenize(text, scope)
    if scope.condition:
        return _drafts(_parsed(text, [], Clauses(tokens), scope))
    clauses = clauses_of(tokens, scope)
    scope = replace(scope, labels=scope.labels or clauses.labels)
    *names, last = sides_of(clauses.formula)
    may_be_chain = scope.key in ("loss", "score_loss", "margin")
    if len(names) > 1 and not may_be_chain:
        raise Misread("there is more than one `=`; keep one right-hand side", (last or tokens)[0].position)
    if names and names[0] and may_be_chain and not _is_heading(names[0]):
        try:
            _drafts(_parsed(text, [], replace(clauses, formula=names[0]), scope))
        except InputError:
            raise Misread(_NO_HEADING, tokens[0].position) from None
        names.insert(0, [])  # the chain starts with the loss itself
    if len(names) > 1:
        drafts = _of_chain(text, [*names, last], clauses, scope)
    else:
        drafts = _drafts(_parsed(text, names[0] if names else [], replace(clauses, formula=last), scope))
    return [replace(draft, labels=clauses.labels) for draft in drafts]


def _of_chain(text: str, chain: Sequence[Sequence[Token]], clauses: Clauses, scope: Scope) -> list[Draft]:
    """A side may be a name, or be in the probabilities where the loss is on scores. Any other must be read."""
    left, *sides = chain
    sibling = scope.at("loss" if scope.key == "score_loss" else "score_loss")
    found, errors = [], []
    for position, side in enumerate(sides):
        try:
            found.append(_drafts(_parsed(text, left, replace(clauses, formula=side), scope)))
        except InputError as error:
            errors.append(error)
            if not (not found and position + 1 < len(sides) and _is_name(side)):
                try:
                    _drafts(_parsed(text, left, replace(clauses, formula=side), replace(sibling, takes="")))
                except InputError:
                    raise error from None
    if not found:
        raise errors[-1]
    return one_side(found, scope)


def _is_name(side: Sequence[Token]) -> bool:
    r"""Whether this is no more than `H(y, p)` or `\ell_i`."""
    outer = [token for token, depth in with_depths(side) if depth == 0 and token.kind != "CLOSE"]
    kinds = [token.kind for token in outer]
    return kinds in (["NAME"], ["NAME", "SCRIPT"], ["NAME", "SCRIPT", "NAME"]) and side[0].kind == "NAME"


def _parsed(text: str, left: Sequence[Token], clauses: Clauses, scope: Scope) -> _Text:
    if not clauses.formula:
        raise InputError("the formula is empty")
    heading = _letters_of_heading(left) if left else []
    defined = [x.name.text for x in clauses.abbreviations]
    # The index of a definition is a dummy, and so has no role of its own.
    bodies = [token for x in clauses.abbreviations for token in x.body if token.text not in x.indices]
    letters = with_usual_letters([*clauses.formula, *bodies], scope, defined)
    letters = {old: new for old, new in letters.items() if old not in heading or old in "ytpq"}
    tokens = renamed(clauses.formula, letters)
    abbreviations = [
        replace(x, body=renamed(x.body, {old: new for old, new in letters.items() if old not in x.indices}))
        for x in clauses.abbreviations
    ]
    return _Text(
        scope,
        [*tokens, *(token for x in abbreviations for token in x.body)],
        parse(tokens, len(text)).parts,
        [letters.get(name, name) for name in heading],
        derivative_of(left, tokens, scope),
        abbreviations,
        index_of_input(respell(text), scope),
    )


def _drafts(text: _Text) -> list[Draft]:
    scope = text.scope
    has_label = "y" in scope.indices or scope.key == "margin"
    batch = find_batch(text.tokens, scope, text.index_of_input) if has_label else None
    if batch is None or scope.key == "statement" or batch.index in text.derivative.indices:
        return [_draft(text, None)]
    said_binary = takes_number(scope) or (scope.labels in labels.BINARY and _may_be_binary(scope))
    if batch.raised:
        return _with_binary_reading(_draft(text, batch), text, batch)
    try:
        over_classes = _draft(text, None)
    except InputError as error:
        try:
            per_example = _draft(text, batch)
        except InputError:
            if said_binary or (batch.is_mean and not batch.like_classes):
                raise
            raise error from None
        if batch.like_classes and batch.index and labels.is_number(per_example.node) and not said_binary:
            raise
        return _with_binary_reading(per_example, text, batch)
    node = over_classes.node
    if not labels.has_entries(node) or (labels.is_class(node) and not takes_number(scope)):
        return [over_classes]
    if takes_number(scope):
        return [_draft(text, batch)]
    return _for_binary_labels(over_classes, text, batch) if said_binary else _for_any_labels(over_classes, text, batch)


def _may_be_binary(scope: Scope) -> bool:
    return scope.classes in (None, 2) and not takes_vector(scope)


def _binary_reading(text: _Text, batch: Batch, codes: Sequence[str]) -> Draft | None:
    """The reading with one number for y, if under one of the codes it is a loss for both classes."""
    if text.scope.classes not in (None, 2):
        return None
    try:
        draft = _draft(replace(text, scope=replace(text.scope, labels=codes[0], takes="")), batch)
        if labels.has_entries(draft.node) or not labels.is_number(draft.node) or "n" in t.free_names(draft.node):
            return None
        partial_losses = [labels.for_two_classes(labels.decoded(draft.node, code)) for code in codes]
    except InputError:
        return None
    return draft if any(all(map(labels.has_prediction, pair)) for pair in partial_losses) else None


def _likely_codes(node: t.Node) -> Sequence[str]:
    return ("0/1",) if labels.is_plainly_one_hot(node, centred=False) else labels.BINARY


def _with_binary_reading(draft: Draft, text: _Text, batch: Batch) -> list[Draft]:
    r"""In `y \cdot \log p`, the label of one example may be a number as well as a vector."""
    if not labels.has_entries(draft.node) or text.scope.labels or text.scope.takes:
        return [draft]
    binary = _binary_reading(text, batch, _likely_codes(draft.node))
    return [binary, draft] if binary else [draft]


def _for_binary_labels(over_classes: Draft, text: _Text, batch: Batch) -> list[Draft]:
    """Labels 0/1 or -1/1 are those of examples, unless the letters suggest one such label for each class."""
    scope = text.scope
    is_cross_entropy = scope.labels == "0/1" and labels.has_complement(over_classes.node)
    binary = _binary_reading(text, batch, [scope.labels])
    if binary is None:
        selects_class = scope.labels == "0/1" and labels.only_selects(over_classes.node)
        if batch.like_classes or (selects_class and not batch.is_mean):
            return [over_classes]
        _draft(text, batch)  # its error, if it has one, says more
        raise InputError(_EITHER_MEAN)
    if batch.like_classes and batch.index and not is_cross_entropy and not (batch.is_mean and scope.classes == 2):
        return [binary, over_classes]
    return [binary]


def _for_any_labels(over_classes: Draft, text: _Text, batch: Batch) -> list[Draft]:
    """The reading as a sum over the classes, and the one for examples with binary labels if that is a loss too."""
    scope = text.scope
    names_class_count = batch.like_classes and bool(batch.size) and scope.classes != 2
    is_plain_sum = bool(batch.index) or "\\cdot" not in (token.text for token in text.tokens)
    is_one_hot = labels.is_plainly_one_hot(over_classes.node, False) and not labels.has_complement(over_classes.node)
    if names_class_count or (batch.like_classes and is_plain_sum and is_one_hot):
        return [over_classes]
    if binary := _binary_reading(text, batch, _likely_codes(over_classes.node)):
        return [over_classes] if scope.labels or scope.takes else [binary, over_classes]
    if batch.is_mean and not batch.like_classes:
        raise InputError(_EITHER_MEAN)
    is_weighted = any(isinstance(x, t.Param) and t.Var(batch.index) in x.indices for x in t.walk(over_classes.node))
    if is_weighted and not (scope.labels or scope.takes or labels.only_selects(over_classes.node)):
        raise InputError(_EITHER_WEIGHT)
    return [over_classes]


def _draft(text: _Text, batch: Batch | None) -> Draft:
    scope, derivative = text.scope, text.derivative
    heading = [name for name in text.heading if not batch or name != batch.index]

    def reading(single: bool, one_hot: bool) -> t.Node:
        try:
            return answered(single, one_hot, None)
        except Unclear as error:
            with suppress(InputError):
                both = (shown(answered(single, one_hot, answer), scope.parameters) for answer in (True, False))
                error.readings = tuple(both)
            raise

    def answered(single: bool, one_hot: bool, answer: bool | None) -> t.Node:
        names = Names(scope, text.tokens, heading, derivative.indices, single, one_hot, batch)
        if scope.undeclared:
            names.unknown = always_before_brackets(text.parts) & set(scope.undeclared)
        reader, found = Reader(names, answer), []
        for abbreviation in text.abbreviations:
            _define(abbreviation, reader)
        for part in text.parts:
            value = reader.value(part)
            with located(part):
                found.append(_one_entry(value, scope, one_hot))
        node = v.conjunction(found) or v.ZERO
        with located(text.tokens[-1]):
            node = one_example(node, batch) if batch else node
        _check_roles(node, names)
        return node

    written = {token.text for token in text.tokens} - set(scope.parameters)
    node = first_reading(reading, scope, named_eta=bool(written & {"eta", "hat eta", "eta_"}), labelled="y" in written)
    if scope.key == "margin":
        conform(node, replace(scope, indices=("y",)))
        if scope.labels not in ("", "-1/1", "class-code") and "y" in t.free_names(node):
            raise InputError(f"y in a margin is -1 or 1, but the labels are {scope.labels}; give a `score_loss`")
        node = without_label(node)
    names = t.free_names(node)
    if scope.key in ("loss", "score_loss") and not scope.listed and "y" not in names and names & {"p", "v", "eta"}:
        conform(node, scope)
        raise InputError(
            f"`{scope.key}` does not depend on the true class y; for two classes, give a list of two formulas"
        )
    names_q_first = scope.key == "regret" and [name for name in heading if name in ("p", "q")] == ["q", "p"]
    return Draft(node, batch is not None, derivative.variable, derivative.named, names_q_first)


def _define(abbreviation: Abbreviation, reader: Reader) -> None:
    """Inside its own definition, a letter has its usual meaning."""
    names, name = reader.names, abbreviation.name
    indices = [x for x in abbreviation.indices if not names.batch or x != names.batch.index]
    (part,) = parse(abbreviation.body, abbreviation.body[-1].position).parts

    @cache
    def meaning() -> v.Value:
        if len(indices) > 1:
            raise Misread("a vector takes one index; give the loss of one example", name.position)
        outer, names.bound = names.bound, list(indices)
        del names.defined[name.text]
        value = v.bounded(reader.value(part))
        names.bound, names.defined[name.text] = outer, meaning
        return v.Vector(t.substitute(v.scalar(value), {indices[0]: v.SLOT})) if indices else value

    names.defined[name.text] = meaning


def _one_entry(value: v.Value, scope: Scope, one_hot: bool) -> t.Node:
    """The formula itself, or its general entry where the key allows a whole vector."""
    if not isinstance(value, v.Vector):
        return value
    if scope.condition:
        value = v.of_whole_vectors(value)
        if not isinstance(value, v.Vector):
            return value
        return value.at(t.Var(t.unused_name({*scope.parameters, *t.free_names(value.entry)})))
    if scope.key.endswith("link"):
        return value.at(v.Y)
    if scope.key in ("gradient", "hessian"):
        return value.at(t.Var("k"))
    if scope.key == "bayes_risk" and scope.classes is None:
        raise InputError("this is a vector where a number is needed; sum over the classes, or write eta for two")
    return v.scalar(value)


def _check_roles(node: t.Node, names: Names) -> None:
    """Refuse a reading in which the vector y cannot be the code of the true class."""
    for x in t.walk(node):
        entries = [child for child in t.children(x) if labels.is_entry(child)]
        if entries and isinstance(x, t.Var | t.Param):
            raise InputError("an entry of y cannot be an index")
        if entries and isinstance(x, t.Compare) and any(map(labels.is_index, x.operands)):
            raise InputError("an entry of y cannot be compared with a class")
    letter = names.spelling.get("p")
    if (
        letter in SURE_SCORES
        and letter != "f"
        and names.scope.key in ("loss", "partial_loss")
        and not names.scope.takes
    ):
        raise InputError(
            f"`{letter}` is a letter for scores, and `{names.scope.key}` is a formula in the probabilities p; "
            "a loss on scores is a `score_loss`"
        )
    if names.scope.key not in ("loss", "score_loss") or not (labels.has_entries(node) or labels.is_number(node)):
        return
    logarithms = (x.args[0] for x in t.walk(node) if isinstance(x, t.Call) and x.name == "log")
    if not labels.has_prediction(node) or any(
        labels.is_entry(x) or (x == v.Y and labels.is_single(node)) for x in logarithms
    ):
        raise InputError("y seems to be the prediction here, but it is the true class; write the prediction as p or v")
    if "t" in names.spelling.values() and not names.scope.labels:
        raise InputError(
            "either y is the label and t the prediction, or t is the target and y the prediction. For the first, say "
            "what y is with `labels` (--labels); for the second, write the target as y and the prediction as p or v"
        )


def _is_heading(left: Sequence[Token]) -> bool:
    outer = [token for token, depth in with_depths(left) if depth == (token.kind == "OPEN")]
    head = next((token for token in left if token.kind != "OPEN"), left[0])
    if any(token.text in ("\\partial", "\\nabla") for token in left):
        return True
    return head.kind == "NAME" and "'" not in head.text and not any(x.kind in ("SIGN", "OPERATOR") for x in outer)


def _letters_of_heading(left: Sequence[Token]) -> list[str]:
    r"""Of a left-hand side such as `\ell_k(q)`."""
    if not _is_heading(left):
        raise Misread(_NO_HEADING, left[0].position)
    first = next((k for k, token in enumerate(left) if token.kind in ("SCRIPT", "OPEN")), len(left))
    return [token.text for token in left[first:] if token.kind == "NAME"]
