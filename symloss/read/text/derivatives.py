r"""What the left-hand side of a claimed derivative, such as `\partial \ell / \partial z_j`, says about its letters."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import field

from symloss.read.core.readings import takes_number
from symloss.read.core.scope import Scope
from symloss.read.text.names import SURE_PROBABILITIES, SURE_SCORES
from symloss.read.text.spelling import Misread
from symloss.read.text.tokens import PROBABILITIES, SCORES, Token
from symloss.syntax.frozen import frozen


@frozen
class Derivative:
    """`indices` maps the author's letters to k and m, of which the left-hand side has `named` some.

    `variable` is `v` or `p` if it says by what the loss is differentiated.
    """

    indices: Mapping[str, str] = field(default_factory=dict)
    named: int = 0
    variable: str = ""


def derivative_of(left: Sequence[Token], right: Sequence[Token], scope: Scope) -> Derivative:
    if "k" not in scope.indices:
        return Derivative()
    letter, subscripts = _left_hand_side([token for token in left if token.text not in ("{", "}", ",")], scope.key)
    if letter and letter.text in (*SURE_PROBABILITIES, *scope.parameters, "y"):
        message = f"`{scope.key}` is a derivative by the scores, and this is one by `{letter.text}`"
        raise Misread(message, letter.position)
    variable = ""
    if letter:
        variable = "p" if scope.outputs_are_probabilities and letter.text not in SURE_SCORES else "v"
    if takes_number(scope):
        return Derivative(variable=variable)  # a subscript can only count the examples
    for token in subscripts:
        if token.kind != "NAME" or token.text == "y":
            raise Misread("this is one entry; give the formula for every index, as k or m", token.position)
    letters = list(dict.fromkeys(token.text for token in subscripts))
    if len(letters) >= len(scope.indices):
        raise Misread(f"the {scope.key} of one example has fewer indices", subscripts[-1].position)
    if letters:
        return Derivative(dict(zip(letters, scope.indices[1:])), len(letters), variable)
    return Derivative(_free_indices(right, scope), 0, variable)


def _left_hand_side(left: Sequence[Token], key: str) -> tuple[Token | None, list[Token]]:
    """The letter by which it differentiates, and the indices of the entry."""
    texts = [token.text for token in left] + ["", "", "", ""]
    marks = [k for k, text in enumerate(texts) if text in ("\\partial", "\\nabla")]
    if not marks:  # a name, such as g_j or H_{ij}
        return None, [x for x in left[2:4] if x.kind in ("NAME", "NUMBER")] if texts[1] == "_" else []
    letter, subscripts = None, list[Token]()
    for mark in marks:
        if texts[mark + 1] == "_":
            at = mark + 2
            is_bare_letter = texts[at] not in (*SCORES, *PROBABILITIES) and texts[at + 1] != "_"
            if is_bare_letter and (texts[mark] == "\\partial" or texts[at] in "ijkm"):
                subscripts += left[at : at + 1]
                continue
        elif mark != marks[0]:
            at = mark + 1
        else:  # the numerator
            if texts[mark + 1] in (*PROBABILITIES, *SCORES, "g") and texts[mark + 2] == "_":
                if key == "gradient":
                    raise Misread("`gradient` is a derivative of the loss, and this is not", left[mark].position)
                subscripts += left[mark + 3 : mark + 4]
            continue
        if at < len(left) and left[at].kind == "NAME":
            letter = left[at]
            subscripts += left[at + 2 : at + 3] if texts[at + 1] == "_" else []
    return letter, subscripts


def _free_indices(right: Sequence[Token], scope: Scope) -> dict[str, str]:
    """Other letters in the place of k and m, where there are just enough of them."""
    line = " " + " ".join(token.text for token in right if token.text not in ("{", "}")) + " "
    bound = re.findall(r"(?:(?:sum|prod|max|min) _|for) (\w) ", line)
    if re.search(r" (sum|prod) (?!_)", line) and " for " not in line:
        return {}
    free = [x for x in "ijl" if f" {x} " in line and x not in (*bound, *scope.parameters)]
    unused = [x for x in scope.indices[1:] if f" {x} " not in line or x in bound]
    return dict(zip(free, unused)) if len(free) <= len(unused) else {}
