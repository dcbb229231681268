r"""What follows a formula: `where p_k = ...` defines a letter, and `y \in \{0, 1\}` says how the labels are coded."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from symloss.read.core import limits
from symloss.read.core.scope import Scope
from symloss.read.text.spelling import Misread
from symloss.read.text.tokens import Token
from symloss.syntax.frozen import frozen

_MOST_CLAUSES = 12
_OF_LABEL = r"[yYt](?: [_^] (?:\w|[{(][\w ,()]*?[})]))* "
_LABEL_SETS = {
    "0/1": r"\\in \\\{ (?:0 , 1|1 , 0) \\\}",
    "one-hot": r"\\in \\\{ 0 , 1 \\\} \^ (?:\w|\{ \w \})",
    "-1/1": r"\\in \\\{ (?:- 1 , (?:\+ )?1|(?:\+ )?1 , - 1|\\pm 1) \\\}|= \\pm 1",
    "index": r"from 1 to \w",
}
_NOT_UNDERSTOOD = (
    r"one formula was expected. After it may come a definition, as in `where p_k = ...`, or the labels, as in "
    r"`y \in \{0, 1\}`. A decimal point is `.`, and conditions go under [parameters] or --assume"
)


@frozen
class Abbreviation:
    """`name`, with these `indices`, stands for the `body`."""

    name: Token
    indices: tuple[str, ...]
    body: Sequence[Token]


@frozen
class Clauses:
    formula: Sequence[Token]
    abbreviations: tuple[Abbreviation, ...] = ()
    labels: str = ""


def with_depths(tokens: Sequence[Token]) -> Iterator[tuple[Token, int]]:
    """Each token, with the number of brackets that are open after it."""
    depth = 0
    for token in tokens:
        depth += (token.kind in ("OPEN", "CASES")) - (token.kind in ("CLOSE", "_END_CASES"))
        yield token, depth


def split_at(tokens: Sequence[Token], is_mark: Callable[[Token], bool]) -> list[list[Token]]:
    """The runs between the marks that stand outside all brackets."""
    runs: list[list[Token]] = [[]]
    for token, depth in with_depths(tokens):
        if depth == 0 and is_mark(token):
            runs.append([])
        else:
            runs[-1].append(token)
    return runs


def sides_of(tokens: Sequence[Token]) -> list[list[Token]]:
    """Of an equation, or of a chain of them. In `a if y = 1 else b`, the sign belongs to the condition."""
    before = split_at(tokens, lambda token: token.kind == "_IF")[0]
    sides = split_at(before, lambda token: token.text == "=")
    sides[-1] += tokens[len(before) :]
    return sides


def clauses_of(tokens: Sequence[Token], scope: Scope) -> Clauses:
    formula, *rest = split_at(tokens, lambda token: token.kind == "_COMMA")
    clauses = [one for clause in rest for one in _joined_by_and(clause) if one]
    if len(clauses) > _MOST_CLAUSES:
        raise Misread(_NOT_UNDERSTOOD, clauses[0][0].position)
    codes = {code: clause for clause in clauses if (code := _labels(clause))}
    for code, clause in codes.items():
        if len(codes) > 1 or _are_at_odds(code, scope.labels):
            other = scope.labels if len(codes) == 1 else next(x for x in codes if x != code)
            raise Misread(f"the labels are {code} here, but they are also said to be {other}", clause[0].position)
    runs = [formula, *(clause for clause in clauses if not _labels(clause))]
    for position in range(len(runs) - 1, 0, -1):
        head = _head(runs[position], scope)
        body = sides_of(runs[position])[1]
        if [token.text for token in head[1::2]] == ["(", ")"] and len(head) == 4 and head[2].kind == "NAME":
            del runs[position]
            runs = [_with_calls_replaced(run, head[0], head[2], body) for run in runs]
        elif head[0].kind != "NAME" or (head[1:] and head[1].kind != "SCRIPT"):
            raise Misread(_NOT_UNDERSTOOD, head[0].position)
        elif len(head) == 3 and head[2].text not in [token.text for token in body]:  # as in p_t, which is one name
            runs = [_with_one_name(run, head) for run in runs]
    abbreviations = tuple(map(_abbreviation, runs[1:]))
    for position, one in enumerate(abbreviations, 1):
        if any(other.name.text == one.name.text for other in abbreviations[position:]):
            raise Misread(f"`{one.name.text}` is defined twice", one.name.position)
        if not any(token.text == one.name.text for k, run in enumerate(runs) if k != position for token in run):
            raise Misread(f"`{one.name.text}` is defined, but the formula does not use it", one.name.position)
        if one.indices[:1] in (("y",), ("Y",), ("t",)):
            _check_just_true_class(one, [token for k, run in enumerate(runs) if k != position for token in run])
    return Clauses(runs[0], abbreviations, "" if scope.labels else next(iter(codes), ""))


def _check_just_true_class(defined: Abbreviation, tokens: Sequence[Token]) -> None:
    """`u_y = z_y - m` may give the general entry of u, or change that of the true class alone."""
    name, index = defined.name.text, defined.indices[0]
    line = " " + " ".join(token.text for token in tokens if token.kind != "OPEN") + " "
    if re.search(rf" {re.escape(name)} (?!_ {index} )", line):
        raise Misread(
            f"`{name}` is defined for the true class, and used for others too. Define {name}_k for every class k, "
            f"with ind(k == y) for what only the true class has",
            defined.name.position,
        )


def _are_at_odds(code: str, declared: str) -> bool:
    return bool(declared) and code != declared and {code, declared} != {"0/1", "one-hot"}


def _joined_by_and(clause: list[Token]) -> list[list[Token]]:
    if any(token.kind == "_IF" for token in clause):
        return [clause]
    return split_at(clause, lambda token: token.kind == "AND")


def _labels(clause: Sequence[Token]) -> str:
    line = " ".join(token.text for token in clause)
    return next((code for code, values in _LABEL_SETS.items() if re.fullmatch(f"{_OF_LABEL}(?:{values})", line)), "")


def _head(clause: Sequence[Token], scope: Scope) -> list[Token]:
    sides = sides_of(clause)
    if len(sides) != 2 or not all(sides) or sides[0][0].text in ("y", "Y", "n"):
        raise Misread(_NOT_UNDERSTOOD, clause[0].position)
    if (name := sides[0][0].text) in (*scope.parameters, *scope.functions):
        raise Misread(f"`{name}` is declared, and defined here as well; keep one of the two", clause[0].position)
    return sides[0]


def _abbreviation(clause: Sequence[Token]) -> Abbreviation:
    (name, *scripts), body = sides_of(clause)
    is_power = "^" in [token.text for token in scripts] and "(" not in [token.text for token in scripts]
    if is_power or any(token.kind not in ("SCRIPT", "OPEN", "CLOSE", "NAME", "_COMMA") for token in scripts):
        raise Misread("a definition is of a letter, or of its general entry, as in p_k = ...", name.position)
    return Abbreviation(name, tuple(token.text for token in scripts if token.kind == "NAME"), body)


def _with_one_name(tokens: list[Token], head: Sequence[Token]) -> list[Token]:
    words, found = [token.text for token in head], list[Token]()
    for token in tokens:
        found.append(token)
        if [x.text for x in found[-3:]] == words:
            found[-3:] = [replace(found[-3], text="".join(words))]
    return found


def _with_calls_replaced(tokens: list[Token], function: Token, variable: Token, body: list[Token]) -> list[Token]:
    r"""A function that is defined as in `\sigma(z) = ...`, written out wherever it is called."""
    if any(token.text in ("_", "for", function.text) for token in body):
        raise Misread("only a function of one number can be defined here", function.position)
    found = list(tokens)
    for at in reversed([k for k, token in enumerate(tokens) if token.text == function.text]):
        if [token.text for token in found[at + 1 : at + 2]] != ["("]:
            raise Misread(f"`{function.text}` needs its argument in brackets", found[at].position)
        end = at + 2 + [depth for _, depth in with_depths(found[at + 1 :])].index(0)
        argument = found[at + 1 : end]
        inside = [x for token in body for x in (argument if token.text == variable.text else [token])]
        found[at:end] = [argument[0], *inside, argument[-1]]
        if len(found) > limits.FORMULA_CHARACTERS or max(x for _, x in with_depths(found)) > limits.BRACKETS:
            raise Misread(f"the formula is too large with `{function.text}` written out", function.position)
    return found
