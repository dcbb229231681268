"""Losses with more or fewer scores than classes. A sum over the scores is spelt out as sums over the classes and
single terms, so that nothing after the reader needs a second kind of index."""

from __future__ import annotations

from collections.abc import Collection
from itertools import product

from symloss.read.core import limits
from symloss.syntax import tree as t
from symloss.syntax.constants import folded
from symloss.syntax.errors import InputError
from symloss.syntax.listing import joined_where
from symloss.syntax.plain import to_text

MOST_SCORES = 40
_N, _TRUE, _FALSE = t.Var("n"), t.Const("true"), t.Const("false")


def count_of(key: str, value: object, classes: int | None, parameters: Collection[str] = ()) -> t.Node | None:
    """A number of scores or of decisions: a number, n + 1 or n - 1; or None for n."""
    text = "".join((to_text(value) if isinstance(value, t.Node) else str(value))[:99].split()).replace("\u2212", "-")
    letters = [letter for letter in "nNKCk" if letter not in parameters]
    offsets = {form.replace("n", letter): offset for letter in letters for form, offset in _OFFSETS.items()}
    if text in offsets:
        offset = offsets[text]
    elif not (text.isascii() and text.isdigit() and int(text) >= 1):
        raise InputError(f'`{key}` must be a positive integer, "n", "n + 1" or "n - 1", not `{text[:40]}`')
    elif classes is not None and abs(int(text) - classes) <= 1 and int(text) > 1:
        offset = int(text) - classes
    elif int(text) > MOST_SCORES:
        raise InputError(f"`{key}` may be n, n + 1, n - 1, or a number up to {MOST_SCORES}")
    else:
        return t.number(int(text))
    return {-1: t.ONE_FEWER, 0: None, 1: t.ONE_MORE}[offset]


_OFFSETS = {"n": 0, "n+1": 1, "1+n": 1, "n-1": -1}


def may_exceed_classes(dimension: t.Node, classes: int | None) -> bool:
    return dimension == t.ONE_MORE or isinstance(dimension, t.Num) and dimension.value > (classes or 2)


def score_index(index: t.Node, dimension: t.Node | None, classes: int | None) -> t.Node | None:
    """The place of a score that is not named by a class. None leaves the index to be checked as a class."""
    value = limits.rational(index)
    if dimension == t.ONE_MORE:
        is_last = index in (t.ONE_MORE, t.Add(t.ONE_MORE.terms[::-1])) or (classes and value == classes + 1)
        return t.ONE_MORE if is_last else None
    if dimension is None or value is None:
        if index == t.ONE_MORE:
            raise InputError('there is no score n + 1; for one score more than classes, give dimension = "n + 1"')
        return None
    count = limits.rational(dimension) or (classes and classes - 1)
    if count and value > count:
        raise InputError(f"there is no score {value}: the loss has {count}")
    return t.Num(value) if isinstance(dimension, t.Num) and value.denominator == 1 and value >= 1 else None


def over_scores(node: t.Node, dimension: t.Node | None, classes: int | None) -> t.Node:
    """The formula without `in scores`."""
    node = t.map_children(node, lambda child: over_scores(child, dimension, classes))
    if not isinstance(node, t.Over):
        return node
    conditions = t.conjuncts(node.condition)
    marked = [index for index in node.indices if t.among_scores(index) in conditions]
    if not marked:
        return node
    rest = [x for x in conditions if x not in map(t.among_scores, marked)]
    parts: list[tuple[t.Node, t.Node | None]] = []
    for places in product(_places(dimension), repeat=len(marked)):
        single = {index: place for index, place in zip(marked, places) if place is not None}
        guards = [_beyond_classes(t.substitute(x, single), single) for x in rest]
        if dimension == t.ONE_FEWER:
            guards = [*(t.Compare(("<",), (t.Var(index), _N)) for index in marked), *guards]
        guard = t.conjunction(x for x in guards if x != _TRUE)
        body = _beyond_classes(t.substitute(node.body, single), single)
        left = tuple(index for index in node.indices if index not in single)
        if _FALSE not in guards:
            parts.append((t.Over(node.operator, body, left, guard), None) if left else (body, guard))
    if not parts and node.operator in ("min", "max"):
        raise InputError(f"no score meets the condition of this `{node.operator}`")
    return joined_where(node.operator, parts)


def _places(dimension: t.Node | None) -> list[t.Node | None]:
    """The values of an index over the scores. None stands for all that are classes."""
    if isinstance(dimension, t.Num):
        return [t.number(k) for k in range(1, int(dimension.value) + 1)]
    return [None, t.ONE_MORE] if dimension == t.ONE_MORE else [None]


def _beyond_classes(node: t.Node, single: dict[str, t.Node]) -> t.Node:
    """Decide the comparisons that a single place has settled, such as that of n + 1 with the true class."""
    node = t.map_children(node, lambda child: _beyond_classes(child, single))
    if node in (t.Call("ind", (_TRUE,)), t.Call("ind", (_FALSE,))):
        return folded(node)
    if not (isinstance(node, t.Compare) and set(node.operands) & set(single.values())):
        return node
    sample = {t.ONE_MORE: t.number(3), _N: t.number(2)}
    if set(node.operands) == {t.ONE_MORE, t.Var("y")}:
        sample[t.Var("y")] = t.number(1)
    truth = folded(t.Compare(node.operators, tuple(sample.get(x, x) for x in node.operands)))
    is_settled = set(node.operands) <= set(sample) or all(isinstance(x, t.Num) for x in node.operands)
    return truth if is_settled and truth in (_TRUE, _FALSE) else node


def for_each_score(domain: t.Node, dimension: t.Node, classes: int | None) -> t.Node:
    """A condition on v[i], whose free index would run over the classes, for these scores."""
    indices = sorted(t.free_names(domain) - {"n", "v"})
    if dimension == t.ONE_FEWER and indices:
        if classes is None or classes > MOST_SCORES:
            raise InputError("with n - 1 scores, a `domain` on each v[i] needs a fixed number of classes")
        dimension = t.number(classes - 1)
    settings = (dict(zip(indices, places)) for places in product(_places(dimension), repeat=len(indices)))
    each = (t.substitute(domain, {name: x for name, x in setting.items() if x is not None}) for setting in settings)
    return t.conjunction(each) or domain
