"""Whether what was told for one value of a parameter is what was told for a range of them, with that value put in."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.lowering import lower
from symloss.algebra.normal import is_zero
from symloss.record.prose import Block, Ref, Shared
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError


class _Unlike(Exception):
    """The two texts differ in more than their formulas."""


def specialises(general: tuple[Block, ...], special: tuple[Block, ...], values: Mapping[Expr, Expr], n: Expr) -> bool:
    """The words must be the same, and the formulas equal whatever their variables are."""
    try:
        pairs = list(_formulas(general, special))
        return all(is_zero(tm.substitute(lower(a), values) - lower(b), Context(n)) for a, b in pairs)
    except (_Unlike, tm.Unsupported, InputError):
        return False


def _formulas(a: Any, b: Any) -> Iterator[tuple[t.Node, t.Node]]:
    """The pairs of formulas in which two texts differ."""
    if a == b or all(isinstance(x, Ref) and x.label.startswith("shared-") for x in (a, b)):
        return  # The label of a shared argument is made from its text.
    if isinstance(a, t.Node) and isinstance(b, t.Node) and not any(isinstance(x, t.Compare | t.Logic) for x in (a, b)):
        yield a, b
    elif isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
        for pair in zip(a, b):
            yield from _formulas(*pair)
    elif is_dataclass(a) and type(a) is type(b):
        for field in fields(a):
            if not (isinstance(a, Shared) and field.name == "label"):
                yield from _formulas(getattr(a, field.name), getattr(b, field.name))
    else:
        raise _Unlike
