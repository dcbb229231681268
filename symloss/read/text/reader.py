"""A formula as a paper prints it, to a tree: the left-hand side is set aside, and each possible reading is tried."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from symloss.read import values as v
from symloss.read.conform import conform
from symloss.read.readings import check_signed_labels, first_reading, without_label
from symloss.read.scope import Scope
from symloss.read.text.grammar import parse
from symloss.read.text.meaning import located
from symloss.read.text.names import Names
from symloss.read.text.products import Reader
from symloss.read.text.spelling import Misread
from symloss.read.text.tokens import SCORES, Token, tokenize
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError


def read_notation(text: str, scope: Scope) -> t.Node:
    try:
        return _read(text, scope)
    except Misread as error:
        raise error.shown_in(text) from None
    except RecursionError:
        raise InputError("the formula is nested too deeply") from None


def _read(text: str, scope: Scope) -> t.Node:
    tokens = tokenize(text, scope)
    heading: list[str] = []
    by: dict[str, str] = {}
    if not scope.condition:
        heading, rest = _split_heading(tokens)
        by, tokens = _derivative_indices(tokens[: len(tokens) - len(rest)], scope), rest
    if not tokens:
        raise InputError("the formula is empty")
    parsed = parse(tokens, len(text)).parts
    if len(parsed) > 1 and not scope.condition:
        message = "one formula was expected; a decimal point is `.`, and conditions go under [parameters]"
        raise Misread(message, parsed[1].position)

    def reading(single: bool, one_hot: bool) -> t.Node:
        reader = Reader(Names(scope, tokens, heading, by, single, one_hot))
        found = []
        for part in parsed:
            value = reader.value(part)
            with located(part):
                if scope.condition and isinstance(value, v.Vector):
                    value = value.at(t.Var(t.unused_name({*scope.parameters, *t.free_names(value.entry)})))
                elif scope.key.endswith("link") and isinstance(value, v.Vector):
                    value = value.at(v.Y)
                elif scope.key == "gradient" and isinstance(value, v.Vector):
                    value = value.at(t.Var("k"))
                elif isinstance(value, v.Vector) and scope.key == "bayes_risk" and scope.classes is None:
                    raise InputError(
                        "this is a vector where a number is needed; sum over the classes, or write eta for two"
                    )
                elif isinstance(value, v.Vector) and scope.key == "loss" and one_hot:
                    raise InputError(
                        "this is a vector where a number is needed; sum over the classes, or for labels 0 and 1 "
                        "give the two partial losses as a list in eta"
                    )
                found.append(v.scalar(value))
        return v.conjunction(found) or v.ZERO

    written = {token.text for token in tokens} - set(scope.parameters)
    node = first_reading(reading, scope, named_eta=bool(written & {"eta", "hat eta", "eta_"}), labelled="y" in written)
    conform(node, replace(scope, indices=("y",)) if scope.key == "margin" else scope)
    check_signed_labels(node)
    names = t.free_names(node)
    if scope.key in ("loss", "score_loss") and not scope.listed and "y" not in names and names & {"p", "v", "eta"}:
        raise InputError(
            f"`{scope.key}` does not depend on the true class y; for two classes, give a list of two formulas"
        )
    return without_label(node) if scope.key == "margin" else node


def _derivative_indices(left: Sequence[Token], scope: Scope) -> dict[str, str]:
    r"""The letters that stand for k and m after a left-hand side such as `\partial \ell / \partial z_j`."""
    if "k" not in scope.indices:
        return {}
    bare = [token for token in left if token.text != "{"]
    heads = (*SCORES, "\\partial", "\\nabla")
    found = [
        c for a, b, c in zip(bare, bare[1:], bare[2:]) if a.text in heads and b.text == "_" and c.text not in SCORES
    ]
    for position, token in enumerate(found):
        if token.kind != "NAME" or token.text in ("y", *(other.text for other in found[:position])):
            raise Misread("this is one entry; give the formula for every index, as k or m", token.position)
    return dict(zip((token.text for token in found), scope.indices[1:]))


def _split_heading(tokens: Sequence[Token]) -> tuple[list[str], list[Token]]:
    r"""The letters of a left-hand side such as `\ell_k(q) =`, and the tokens after it."""
    depth, outer, signs = 0, list[Token](), list[int]()
    for position, token in enumerate(tokens):
        depth += (token.kind in ("OPEN", "CASES")) - (token.kind in ("CLOSE", "_END_CASES"))
        if depth == 0 and token.kind in ("_IF", "_COMMA"):
            break
        if depth == 0 and token.text == "=":
            signs.append(position)
        elif not signs and depth == (token.kind == "OPEN"):
            outer.append(token)
    if not signs:
        return [], list(tokens)
    if len(signs) > 1:
        raise Misread("there is more than one `=`; keep one right-hand side", tokens[signs[1]].position)
    left = tokens[: signs[0]]
    head = next((token for token in left if token.kind != "OPEN"), tokens[0])
    derivative = any(token.text in ("\\partial", "\\nabla") for token in left)
    if not derivative and (
        head.kind != "NAME" or "'" in head.text or any(x.kind in ("SIGN", "OPERATOR") for x in outer)
    ):
        raise Misread("the left-hand side must be just a name, such as \\ell_y(p)", tokens[0].position)
    first = next((k for k, token in enumerate(left) if token.kind in ("SCRIPT", "OPEN")), len(left))
    return [token.text for token in left[first:] if token.kind == "NAME"], list(tokens[signs[0] + 1 :])
