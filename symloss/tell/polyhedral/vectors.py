"""The vectors of a table of vertices, as they are printed."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp
from sympy import Expr

from symloss.kernel.losses.polyhedra.duality import Mixture
from symloss.kernel.losses.polyhedra.field import Field, Form, Number
from symloss.kernel.losses.polyhedra.programme import Programme
from symloss.record.prose import Block, Table, Text
from symloss.tell.page.phrases import joined, text
from symloss.tell.page.relations import with_dots


def entries(terms: Sequence[Expr], sizes: Sequence[Expr] = (), name: str = "") -> Text:
    """A vector, perhaps as the choice `name = (...)`. What a block of classes shares is repeated, or has dots."""
    runs: list[tuple[Expr, Expr]] = []
    for x, size in zip(terms, sizes or [sp.S.One] * len(terms)):
        if runs and runs[-1][0] == x:
            size += runs.pop()[1]
        runs.append((x, size))
    places: list[Expr | None] = []
    for x, size in runs:
        places += [x] * int(size) if size.is_Integer and size < 5 else [x, None, x]
    return with_dots(name, places)


def vector(table: Programme, form: Form, name: str = "") -> Text:
    sizes = table.sizes if len(form) == len(table.sizes) else ()
    return entries([table.field.term(x) for x in form], [table.field.term(size) for size in sizes], name)


def number(field: Field, x: Number) -> Text:
    return text("$#1$", field.term(x))


def mixed(field: Field, mixture: Mixture, names: Sequence[Text]) -> Text:
    """The mixture with weights that add up to one."""
    if len(mixture) == 1:
        return names[mixture[0][0]]
    mass = sum(field.of(weight) for _, weight in mixture)
    shares = ((field.term(field.of(weight) / mass), names[k]) for k, weight in mixture)
    return joined([text("$(#1)$ of #2" if x.is_Add else "$#1$ of #2", x, name) for x, name in shares])


def tabled(header: Sequence[str], rows: Sequence[Sequence[Text]]) -> Block:
    return Table(tuple(map(text, header)), tuple(map(tuple, rows)))
