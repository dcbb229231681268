"""One formula, from whatever form it was given in, to a checked tree."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

from symloss.read.core import limits
from symloss.read.core.claims import claim_of, decodings_of_claim, scopes_of
from symloss.read.core.conform import conform
from symloss.read.core.conventions import Decoded, the_formula
from symloss.read.core.readings import Draft
from symloss.read.core.scope import Scope, placed, suggestion
from symloss.read.sources import function_in
from symloss.record.questions import CLAIM_KEYS, PROPERTIES
from symloss.syntax import plain
from symloss.syntax import tree as t
from symloss.syntax.claims import Claim
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError

UNANSWERED = "?"
"""A claim that is left blank, as in an exercise's answer file. It is read as the empty list."""
Value = TypeVar("Value")
_DERIVATIVES = ("gradient", "hessian")
_PLAIN = re.compile(r"[\w ()\[\]+\-*/^<>=!,.']{1,3000}", re.ASCII)
_NEVER_PLAIN = re.compile(r"(?<![\w.])[\d.]+(?![eE][-+]?\d)[A-Za-z_]|_[-+] ?[-+]|\d[eE]\d+[A-Za-z]")


def is_function(value: object) -> bool:
    """Whether this is a live function, or the source of one in a file."""
    return callable(value) or hasattr(value, "live")


def read_node(value: object, scope: Scope) -> t.Node:
    """Read text, a number or a tree, under a key that has no label."""
    return conform(drafts_of(value, scope)[0].node, scope)


def drafts_of(value: object, scope: Scope) -> list[Draft]:
    if isinstance(value, str):
        return _read_text(value, scope)
    if isinstance(value, bool):
        value = t.Const("true" if value else "false")
    elif isinstance(value, float | Decimal):
        value = limits.exact(Decimal(str(value)))
    elif isinstance(value, int | Fraction):
        value = t.number(value)
    if not isinstance(value, t.Node):
        raise InputError(f"a formula was expected, not a {type(value).__name__}")
    limits.check_shape(value)
    return [Draft(value)]


def _is_plain(text: str, scope: Scope) -> bool:
    """Whether Python's parser would see in the text what the grammar does. To it, the `v_` of `v_+` is a name."""
    if not _PLAIN.fullmatch(text) or _NEVER_PLAIN.search(text):
        return False
    return all(word in scope.parameters for word in re.findall(r"\b(\w*)_\b", text))


def _read_text(text: str, scope: Scope) -> list[Draft]:
    if len(text) > limits.FORMULA_CHARACTERS:
        raise InputError(f"the formula is longer than {limits.FORMULA_CHARACTERS:,} characters")
    if _is_plain(text, scope):
        with suppress(InputError):
            return [Draft(conform(plain.parse(text, scope.parameters, scope.functions), scope))]
    from symloss.read.text.reader import read_notation  # the grammar takes a while to load

    return read_notation(text, scope)


def read_formula(value: object, scope: Scope) -> t.Formula:
    """Read one formula, a list with one formula a class, or a Python function."""
    if is_function(value):
        from symloss.read.python import function, live

        value, scope = function.read(live.from_object(value), scope, {}).formula, scope.in_class_numbers()
    if not isinstance(value, list | tuple):
        return the_formula(drafts_of(value, scope), scope)
    if len(value) > limits.LIST_ENTRIES:
        raise InputError(f"the list has more than {limits.LIST_ENTRIES:,} entries")
    scope = replace(scope, classes=scope.classes or max(2, len(value)), listed=True)
    nodes = []
    for position, entry in enumerate(value, 1):
        try:
            nodes.append(t.substitute(_entry(entry, position, scope), {"y": t.number(position)}))
        except InputError as error:
            raise placed(f"entry {position}", error) from None
    return tuple(nodes)


def _entry(value: object, position: int, scope: Scope) -> t.Node:
    if not is_function(value):
        formula = the_formula(drafts_of(value, scope), scope)
        return formula[min(position, 2) - 1] if isinstance(formula, tuple) else formula
    formula = read_formula(value, scope)
    if isinstance(formula, tuple):
        raise InputError("one formula was expected, not a list")
    return formula


def read_claim(definition: Definition, key: str, value: object) -> Claim:
    """A claimed result, as a formula in that result's variables or as several readings; or a verdict's condition."""
    if key not in CLAIM_KEYS:
        raise InputError(f"claims: unknown key `{key}`.{suggestion(key, CLAIM_KEYS)}")
    if isinstance(value, str) and value.strip() in ("", UNANSWERED) or isinstance(value, list | tuple) and not value:
        return ()
    try:
        value = function_in(value, Path())
        if key in _DERIVATIVES and is_function(value):
            from symloss.read.python import derivatives, live

            return derivatives.read_derivative(
                definition, live.from_object(value), scopes_of(definition, key)[0].at(key)
            )
        if key in PROPERTIES:
            return read_node(value, scopes_of(definition, key)[0].as_condition(free_indices=True))
        return claim_of(definition, key, _decodings(definition, key, value))
    except InputError as error:
        raise placed(f"claims.{key}", InputError(str(error).partition("; with --run")[0])) from None


def split_derivatives(claims: Iterable[tuple[str, Value]]) -> list[tuple[str, Value]]:
    """A booster's objective is claimed as `derivatives`, which are the gradient and the Hessian."""
    return [(one, value) for key, value in claims for one in (_DERIVATIVES if key == "derivatives" else [key])]


def _decodings(definition: Definition, key: str, value: object) -> list[Decoded]:
    found, errors = list[Decoded](), list[InputError]()
    for scope in scopes_of(definition, key):
        try:
            if is_function(value):
                scope = replace(scope.at(key), takes="")
            if is_function(value) or isinstance(value, list | tuple):
                formula = read_formula(value, scope)
                found.append(Decoded(formula, Draft(t.entries(formula)[0])))
            else:
                found += decodings_of_claim(definition, drafts_of(value, scope), scope)
        except InputError as error:
            errors.append(error)
    if not found:
        raise errors[-1]
    return found


def read_point(text: str) -> tuple[t.Node, ...]:
    """A point of the simplex, such as `0,1/2,1/2`."""
    bare = re.sub(r"^\s*(?:\(([^()]*)\)|\[(.*)])\s*$", lambda match: match[1] or match[2] or "", text)
    shown = text if len(text) <= 60 else text[:57] + "..."
    try:
        found = [limits.rational(read_node(part, Scope("point"))) for part in bare.split(",")]
    except InputError as error:
        raise placed(f"the point {shown}", error) from None
    values = [value for value in found if value is not None]
    if len(values) < max(2, len(found)):
        raise InputError(f"the point {shown} must be two or more fractions or decimals, as in 0,1/2,1/2")
    if min(values) < 0:
        raise InputError(f"the point {shown} is not in the simplex: it has a negative entry")
    if sum(values) != 1:
        hint = (
            "; decimals are exact, so write 1/3 and not 0.333"
            if math.isclose(min(sum(values), 2), 1, rel_tol=0.02)
            else ""
        )
        raise InputError(f"the point {shown} is not in the simplex: its entries sum to {sum(values)}{hint}")
    return tuple(map(t.number, values))
