r"""The examples of a batch: the index i of `y_i`, `y_{ic}` or `y^{(i)}`, and a sum or mean over it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from symloss.read.core import labels
from symloss.read.core.scope import Scope
from symloss.read.text.grammar import Branch, Part, leaves, parts
from symloss.read.text.tokens import Token
from symloss.syntax import tree as t
from symloss.syntax.constants import folded
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

OVER_EXAMPLES = "over the examples"
"""The name of a call that marks the term of a sum over the examples, until `one_example` takes it out."""
_LOWERED = r" [yY] _ (?:([a-z])|[{\[] ([a-z])(?: ,)?(?: ([a-z]))? [}\]])(?= )"
_RAISED = r"(?<!_) [yY] (?:_ (?:\w|\{ \w \}) )?\^ (?:\{ )?(?:\( )?([a-z])(?= )"


@frozen
class Batch:
    """`index` may count the examples, up to `size`. It is empty where whole arrays are summed, as in `mean(y - p)`.

    It is `like_classes` if its letters are those that papers use for classes, and `raised` if it is a superscript, or
    stands on the model's input, and so cannot count the classes.
    """

    index: str
    size: str = ""
    is_summed: bool = False
    is_mean: bool = False
    like_classes: bool = False
    raised: bool = False


def find_batch(tokens: Sequence[Token], scope: Scope, of_input: str = "") -> Batch | None:
    """What would count the examples, if the formula is about several."""
    line = " " + " ".join(token.text.replace(" ", "") or ";" for token in tokens) + " "
    raised = [x for x in re.findall(_RAISED, line) if x not in scope.parameters]
    lowered = [x for found in re.findall(_LOWERED, line) for x in found if x and x not in scope.parameters]
    if of_input in lowered and not raised:
        raised = [of_input]
    batches = [_indexed(index, line, scope, bool(raised)) for index in dict.fromkeys(raised or lowered)]
    if batches:
        return min(batches, key=lambda x: (x.like_classes, x.is_summed, not x.is_mean, x.index not in "in"))
    if not re.search(r"(?<!_) [yY] ", line) or not re.search(r" (sum|mean|dot|@|\\cdot|\\top|T|<|\|\|) ", line):
        return None
    size, is_reduced = _divisor(line, scope), bool(re.search(" (sum|mean) ", line))
    is_mean = " mean " in line or bool(size)
    return Batch("", size, is_reduced, is_mean, like_classes=not (is_reduced or is_mean) or " axis " in line)


def _divisor(line: str, scope: Scope) -> str:
    """The letter that a sum without limits may be divided by, to make a mean."""
    letters = (x for x in "NmnMB" if x not in (*scope.parameters, *scope.indices))
    return next((x for x in letters if f" {x} " in line and not re.search(rf" [_^] (\{{ )?{x} ", line)), "")


def _indexed(index: str, line: str, scope: Scope, raised: bool) -> Batch:
    below = rf"_ (?:\{{ )?{index} (?:= \d |from\dto(\w+) )?(?:\}} )?"
    above = r"\^ (?:\{ )?(\S+) (?:\} )?"
    found = re.search(rf" sum (?:{above})?{below}(?:{above})?| for {index} (?:from\dto(\w+) )?", line)
    if found is None and not re.search(r" (sum|mean) (?![_^])", line):
        return Batch(index, raised=raised)
    limit = next(filter(None, found.groups()), "") if found else ""
    size = limit or _divisor(line, scope)
    is_mean = " mean " in line or (bool(size) and f" {size} " in (line.replace(found[0], " ") if found else line))
    like_classes = size in ("K", "C", "k", "c", str(scope.classes)) if size else index in "jklc" and not is_mean
    return Batch(index, size, True, is_mean, like_classes, raised)


def without_index(script: Part, index: str) -> Part | None:
    """A subscript or superscript without the example's index, or None if nothing else is in it."""
    mark, *_, argument = parts(script)
    words = [token.text for token in leaves(argument) if token.kind not in ("OPEN", "CLOSE")]
    if script.kind != "script" or index not in words:
        return script
    if words == [index]:
        return None
    if mark.text != "_" or argument.kind != "group":
        return script
    opener, *items, closer = parts(argument)
    kept = [x for item in items for x in _factors(item) if [token.text for token in leaves(x)] != [index]]
    return Branch("script", (mark, Branch("group", (opener, *kept, closer))))


def _factors(item: Part) -> tuple[Part, ...]:
    """The indices that are written side by side in `{ic}`."""
    terms = parts(item)
    if item.kind == "sum" and len(terms) == 1 and all(x.kind == "factor" for x in parts(terms[0])):
        return parts(terms[0])
    return (item,)


def _is_marked(node: t.Node) -> bool:
    return isinstance(node, t.Call) and node.name == OVER_EXAMPLES


def one_example(node: t.Node, batch: Batch) -> t.Node:
    """The loss of one example, of which the formula must be a sum or a mean."""
    for path in labels.paths(node):
        varies = isinstance(path[0], t.Var) and path[0].name in ("y", "p", "v", "eta")
        if batch.is_summed and varies and not any(map(_is_marked, path)):
            raise InputError("a sum over the examples reaches only to the next + or -, so bracket its terms")
        products = (x for x in path[1:] if isinstance(x, t.Mul))
        if _is_marked(path[0]) and (
            not labels.is_linear(path)
            or any(sum(any(map(_is_marked, t.walk(factor))) for factor in x.factors) > 1 for x in products)
        ):
            raise InputError("this is no sum or mean of one loss for each example; give the loss of one example")
    return folded(_unmarked(node)) if batch.size else _unmarked(node)


def _unmarked(node: t.Node) -> t.Node:
    return _unmarked(next(t.children(node))) if _is_marked(node) else t.map_children(node, _unmarked)
