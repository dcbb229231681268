"""Other letters for the prediction, the truth and the number of classes.

A letter gets a role only if the usual ones for it are absent, and no other letter could have it.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from symloss.read.core.scope import Scope
from symloss.read.text.names import upper_limits
from symloss.read.text.tokens import PROBABILITIES, SCORES, Token

_OTHER_SCORES = ("o", "a", "u", "x", "g", "F", "S", "Z")
_OTHER_PROBABILITIES = ("o", "a", "u", "x", "g", "f", "h", "s", "S", "mu", "prob", "probs", "pred")
_ON_PROBABILITIES = {"log", "ln", "sum", "mean", "sqrt"}
_SCRIPTS = r"(?: [_^] (?:\w|\{ [\w ,()]*\}))*"


def with_usual_letters(tokens: Sequence[Token], scope: Scope, defined: Collection[str]) -> dict[str, str]:
    """The usual letter for each unusual one in a right-hand side. The `defined` letters have a meaning already."""
    if scope.key not in ("loss", "score_loss"):
        return {}
    line = " " + " ".join(token.text.replace(" ", "") for token in tokens) + " "
    written = {token.text for token in tokens if token.kind == "NAME"}
    free = written - {*scope.parameters, *defined, *_bound(line)}
    found = _count(line, free) if written.isdisjoint("KC") and "K" not in scope.parameters else {}
    free -= {*found, *upper_limits(tokens)}
    if "Y" in free and "y" not in written and " Y _ " in line:
        found["Y"] = "y"
    elif not scope.listed:
        found |= _truth(line, free, scope) if written.isdisjoint("yY") else _swapped(line, free, scope)
    usual = SCORES if scope.key == "score_loss" else PROBABILITIES
    if "p" not in found.values() and (free - found.keys()).isdisjoint(usual):
        found |= _prediction(tokens, line, free, scope)
    return {} if set(found.values()) & {*scope.parameters, *defined} else found


def renamed(tokens: Sequence[Token], letters: dict[str, str]) -> list[Token]:
    return [replace(x, text=letters.get(x.text, x.text)) if x.kind == "NAME" else x for x in tokens]


def _bound(line: str) -> set[str]:
    found = set(re.findall(r" for (\w)(?= )", line))
    for below in re.findall(r" (?:sum|prod|max|min) (?:\^ (?:\w|\{ [^{}]*\}) )?_ (\w|\{ [^{}]*)", line):
        letters = re.findall(r"\b[A-Za-z]\b", below)
        found.update(letters if re.search("[,<>]", below) else letters[:1])
    if re.search(r" (sum|prod) (?![_^])", line) and " for " not in line:  # its index is found from its terms
        found.update("ijklc")
    return found - {"y"}


def _count(line: str, free: Collection[str]) -> dict[str, str]:
    ends = set(re.findall(r" = 1 \} \^ (?:\{ )?([qV]) ", line))
    return {x: "K" for x in ends if len(ends) == 1 and x in free and f" {x} _ " not in line}


def _is_under_logarithm(letter: str, line: str) -> bool:
    return bool(re.search(rf" (?:log|ln) (?:[({{] )*(?:1 - )?{letter} ", line))


def _truth(line: str, free: set[str], scope: Scope) -> dict[str, str]:
    """A word or letter for the target; the distribution that weights another's logarithms; or the one free index."""
    indices = [x for x in "ikc" if x in free]
    words = free & {"label", "labels", "target", "targets"}
    if "o" in free and scope.key == "loss" and not free.isdisjoint(PROBABILITIES):  # a forecast's outcome
        words.add("o")
    if words:
        return {words.pop(): "y"} if len(words) == 1 else {}
    if "t" in free:
        return {"t": "y"} if re.search(r"(?<![_{/]) t ", line) or " t _ " in line else {}
    if scope.key == "loss" and {"p", "q"} <= free:
        weights = [x for x in "pq" if re.search(rf" {x}{_SCRIPTS} (?:\\cdot |\* )?(?:log|ln) ", line)]
        is_plain = len(weights) == 1 and line.count(f" {weights[0]} ") == 1
        return {weights[0]: "y"} if is_plain else {}
    is_subscript = len(indices) == 1 and re.search(rf" _ (?:[{{\[] )?{indices[0]} ", line)
    return {indices[0]: "y"} if is_subscript and free.isdisjoint("jl") else {}


def _swapped(line: str, free: set[str], scope: Scope) -> dict[str, str]:
    """In `-t log y`, it is y that is the prediction, since nobody takes the logarithm of a label."""
    if scope.key != "loss" or "t" not in free or not free.isdisjoint(PROBABILITIES):
        return {}
    return {"t": "y", "y": "p"} if _is_under_logarithm("y", line) and not _is_under_logarithm("t", line) else {}


def _prediction(tokens: Sequence[Token], line: str, free: set[str], scope: Scope) -> dict[str, str]:
    is_on_scores = scope.key == "score_loss"
    letters = [x for x in (_OTHER_SCORES if is_on_scores else _OTHER_PROBABILITIES) if x in free]
    if len(letters) != 1:
        return {}
    if is_on_scores:
        return {letters[0]: "v"}
    # A hinge or an exponential of such a letter is more likely a loss on scores under the wrong key.
    functions = {token.text for token in tokens if token.kind == "FUNCTION"}
    is_plain = functions <= _ON_PROBABILITIES and not any(x.kind == "NAME" and x.text in ("e", "+") for x in tokens)
    is_probability = scope.takes.startswith("probabilit") or (is_plain and _is_under_logarithm(letters[0], line))
    return {letters[0]: "p"} if is_probability else {}
