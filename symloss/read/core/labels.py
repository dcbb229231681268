"""The codes in which papers write the true class, and their translation into the class number `y`.

A formula as its author wrote it may hold `y` as a number, such as 0 or 1, and `y[j]`, the entry of a code vector.
"""

from __future__ import annotations

from collections.abc import Iterator

from symloss.read.core.limits import rational
from symloss.read.core.values import ONE, TWO, ZERO, N, Y
from symloss.syntax import tree as t
from symloss.syntax.constants import folded
from symloss.syntax.errors import InputError

BINARY = ("0/1", "-1/1")
VECTOR_CODES = ("one-hot", "class-code", "-1/1")
_OF_OTHER_CLASSES = {"-1/1": t.number(-1), "class-code": t.Neg(t.Div(ONE, t.Add((N, t.Neg(ONE)))))}
_PREDICTIONS = {"p", "v", "eta"}
Path = tuple[t.Node, ...]
"""A node, and then the nodes that enclose it, from the inside out."""


def paths(node: t.Node, above: Path = ()) -> Iterator[Path]:
    yield (node, *above)
    for child in t.children(node):
        yield from paths(child, (node, *above))


def is_entry(node: t.Node) -> bool:
    return isinstance(node, t.Var) and node.name == "y" and bool(node.indices)


def has_entries(node: t.Node) -> bool:
    return any(map(is_entry, t.walk(node)))


def has_prediction(node: t.Node) -> bool:
    return bool(t.free_names(node) & _PREDICTIONS)


def is_single(node: t.Node) -> bool:
    """Whether the prediction is one number."""
    return any(x in (t.Var("eta"), t.Var("v")) for x in t.walk(node))


def is_index(node: t.Node) -> bool:
    """Whether this is an index, or `n`."""
    return isinstance(node, t.Var) and not node.indices and node.name not in (*_PREDICTIONS, "y")


def _names_a_class(parent: t.Node) -> bool:
    """Whether a `y` directly below this node is the class: in p[y], j != y or y == 2, but not in y == 0 or y > 0."""
    if not isinstance(parent, t.Compare):
        return isinstance(parent, t.Var | t.Param)
    if any(map(has_prediction, parent.operands)):
        return False
    for position, other in enumerate(parent.operands):
        bound = rational(other)
        if bound is not None and (bound < 1 or bound.denominator != 1):
            return False
        if bound == 1 and parent.operators in ([("<",), (">=",)] if position else [(">",), ("<=",)]):
            return False
    return True


def _as_numbers(node: t.Node) -> list[Path]:
    return [path for path in paths(node) if path[0] == Y and not (path[1:] and _names_a_class(path[1]))]


def is_number(node: t.Node) -> bool:
    """Whether `y` is used as a number, so that its value depends on the code."""
    return bool(_as_numbers(node))


def is_factor(node: t.Node) -> bool:
    """Whether the number `y` only ever multiplies, as a sign does."""
    return all(isinstance(_enclosing(path), t.Mul | t.Div) for path in _as_numbers(node))


def _enclosing(path: Path) -> t.Node | None:
    """The nearest enclosing node that is more than a minus sign."""
    return next((x for x in path[1:] if not isinstance(x, t.Neg)), None)


def is_class(node: t.Node) -> bool:
    """Whether `y` picks an entry, or is set against an index."""
    return counts_classes(node) or any(
        Y in t.children(x) and (isinstance(x, t.Var | t.Param) or any(map(is_index, t.children(x))))
        for x in t.walk(node)
        if isinstance(x, t.Var | t.Param | t.Compare)
    )


def counts_classes(node: t.Node) -> bool:
    """Whether an index is used as a number, as in abs(j - y), so that the classes are a scale."""
    return any(
        is_index(path[0]) and path[0] != N and not isinstance(path[1], t.Var | t.Param | t.Compare)
        for path in paths(node)
        if path[1:] and not any(isinstance(x, t.Integral) for x in path)
    )


def has_complement(node: t.Node) -> bool:
    """Whether 1 - y or 1 - y[j] occurs."""
    return any(
        isinstance(x, t.Add) and x.terms[0] == ONE and isinstance(last := x.terms[-1], t.Neg) and _is_y(last.operand)
        for x in t.walk(node)
    )


def chooses_a_term(node: t.Node) -> bool:
    """Whether y occurs just as in y*a + (1 - y)*b or a^y*b^(1 - y), which nobody writes for labels but 0 and 1."""
    complement, forms = t.Add((ONE, t.Neg(Y))), set()
    for path in _as_numbers(node):
        if complement in path[2:3]:
            path = path[2:]
        is_exponent = bool(path[1:]) and isinstance(path[1], t.Pow) and path[1].exponent is path[0]
        if not is_exponent and not (isinstance(_enclosing(path), t.Mul) and is_linear(path)):
            return False
        forms.add(path[0])
    return len(forms) == 2


def only_selects(node: t.Node) -> bool:
    """Whether each y[j] is a factor, so that with entries 0 and 1 it picks the term of the true class."""
    return all(isinstance(_enclosing(path), t.Mul) for path in paths(node) if is_entry(path[0]))


def _is_y(node: t.Node) -> bool:
    return node == Y or is_entry(node)


def is_linear(path: Path) -> bool:
    """Whether the outermost node is an affine function of the innermost."""
    return all(
        isinstance(outer, t.Add | t.Neg | t.Mul)
        or (isinstance(outer, t.Div) and inner is outer.numerator)
        or (isinstance(outer, t.Over) and outer.operator == "sum" and inner is outer.body)
        for inner, outer in zip(path, path[1:])
    )


def _has_bare_score(node: t.Node) -> bool:
    """Whether a score occurs that has not been made into a probability."""
    if isinstance(node, t.Call) and node.name in ("exp", "sigmoid", "erf"):
        return False
    return (isinstance(node, t.Var) and node.name == "v") or any(map(_has_bare_score, t.children(node)))


def _may_be_another_code(path: Path, centred: bool) -> bool:
    entry, parent = path[0], path[min(1, len(path) - 1)]
    assert isinstance(entry, t.Var)
    other_classes = [t.Compare(("!=",), pair) for pair in ((*entry.indices, Y), (Y, *entry.indices))]
    if any(isinstance(x, t.Over) and x.condition and set(other_classes) & {*t.walk(x.condition)} for x in path):
        return True  # a one-hot entry would just be 0 there
    if isinstance(parent, t.Add) and set(parent.terms) == {ONE, entry}:
        return True
    if isinstance(parent, t.Compare) and not any(map(has_prediction, parent.operands)):
        return (
            ONE not in parent.operands
            and parent.operators not in (("==",), (">",))
            or any(isinstance(x, t.Neg) for x in parent.operands)
        )
    zero_or_one = ({ONE, t.Neg(entry)}, {t.Mul((TWO, entry)), t.Neg(ONE)})
    if any(isinstance(x, t.Add) and terms <= set(x.terms) for x in path[1:3] for terms in zero_or_one):
        return False
    depth = next((k for k, x in enumerate(path) if has_prediction(x)), None)
    if depth is None:
        return False
    meeting = path[depth]  # where the entry first meets the prediction
    if not isinstance(meeting, t.Mul):
        return _has_bare_score(meeting)
    if is_linear(path[depth:]):
        return centred and any(isinstance(x, t.Var) and x.name == "v" for x in meeting.factors)
    end = next((k for k, x in enumerate(path) if isinstance(x, t.Over)), len(path))
    return _has_bare_score(meeting) or not is_linear(path[depth:end])


def is_plainly_one_hot(node: t.Node, centred: bool) -> bool:
    """Whether each y[j] selects a term or is set against a probability. Against a score, papers also use -1 and
    -1/(n - 1) for the other classes, above all where the scores are `centred` to sum to zero."""
    return not any(_may_be_another_code(path, centred) for path in paths(node) if is_entry(path[0]))


def code(is_true: t.Node, labels: str) -> t.Node:
    """A label, or an entry of a vector of labels, that is 1 where the condition holds."""
    if labels in _OF_OTHER_CLASSES:
        return t.If(is_true, ONE, _OF_OTHER_CLASSES[labels])
    return t.Call("ind", (is_true,))


def decoded(node: t.Node, labels: str, numbers: bool = True) -> t.Node:
    """The formula in the class number `y`, if it was written for these labels. Class 1 is the positive class.

    Without `numbers`, only the entries y[j] are in the code.
    """
    if is_entry(node):
        if labels == "index":
            raise InputError("y has entries here, but the labels are said to be class numbers")
        return code(t.Compare(("==",), (*t.children(node), Y)), labels)
    if node == Y and numbers and labels != "index":
        if labels == "one-hot":
            raise InputError("y is a number here, but the labels are said to be one-hot vectors")
        return code(t.Compare(("==",), (Y, ONE)), labels)
    if isinstance(node, t.Compare) and any(map(_is_y, node.operands)):
        _check_comparison(node, labels)
    keeps_y = _names_a_class(node)
    return t.map_children(node, lambda child: child if keeps_y and child == Y else decoded(child, labels, numbers))


def as_entry(node: t.Node, index: t.Node) -> t.Node:
    """The formula with y[index] in the place of the number y."""
    if node == Y:
        return t.Var("y", (index,))
    keeps_y = _names_a_class(node)
    return t.map_children(node, lambda child: child if keeps_y and child == Y else as_entry(child, index))


def _check_comparison(test: t.Compare, labels: str) -> None:
    impossible = t.number(-1) if labels in ("0/1", "one-hot") else ZERO
    if labels != "index" and test.operators in (("==",), ("!=",)) and impossible in test.operands:
        raise InputError(f"y is compared with {rational(impossible)}, which is none of the labels {labels}")


def for_two_classes(node: t.Node) -> tuple[t.Node, ...]:
    return tuple(folded(t.substitute(node, {"y": y, "n": TWO})) for y in (ONE, TWO))
