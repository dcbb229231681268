"""Terms under the names that a page gives them: L(p, q), g''(t), S. A line is checked on the term behind a name."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from typing import Any

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.calculus import derivative
from symloss.algebra.context import Context
from symloss.algebra.limits import limit
from symloss.record.prose import Block, Math, Text
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen
from symloss.tidy.printing import tree


@frozen
class Named:
    """`latex`, in which #1, #2, ... stand for `args`, means `term`. Build the term as the kernel's rule does."""

    latex: str
    term: Expr
    args: tuple[t.Node, ...] = ()

    @property
    def math(self) -> Math:
        return Math(self.latex, self.args)

    @property
    def text(self) -> Text:
        return (self.math,)


def primed(head: str, order: int) -> str:
    """LaTeX for a derivative of the function with this name."""
    head = f"({head})" if "^" in head and order else head
    return head + ("'" * order if order < 4 else f"^{{({order})}}")


@frozen
class Function:
    """The function `head` of one `variable`, or its derivative of some `order`, which is `term`."""

    head: str
    variable: Expr
    term: Expr
    order: int = 0

    def derivative(self, times: int = 1) -> Function:
        term = self.term
        for _ in range(times):
            term = derivative(term, self.variable)
        return replace(self, term=term, order=self.order + times)

    @property
    def named(self) -> Named:
        return Named(f"{primed(self.head, self.order)}(#1)", self.term, (tree(self.variable),))

    def at(self, point: Expr) -> Named:
        term = tm.substitute(self.term, {self.variable: point})
        return Named(f"{primed(self.head, self.order)}(#1)", term, (tree(point),))

    def beside(self, point: Expr, side: int, ctx: Context) -> Named:
        """Its limit from above (`side` 1) or from below: g(0^+), or g(oo)."""
        mark = "" if point.is_infinite else "^+" if side > 0 else "^-"
        argument = "#1" if point.is_Atom and not point.is_negative or point.is_infinite else "(#1)"
        latex = f"{primed(self.head, self.order)}({argument}{mark})"
        return Named(latex, limit(self.term, self.variable, point, side, ctx), (tree(point),))

    def __call__(self, x: Expr) -> Expr:
        """It applied to x, unevaluated, for use in `in_terms_of`."""
        return tm.Unspecified(sp.Symbol(self.head.replace("{", "").replace("}", "")), self.order, x)


def in_terms_of(form: Expr, *functions: Function) -> Named:
    """A form with named functions in it, such as the sum of g(p_i)."""
    by_symbol = {f(tm.ZERO).args[:2]: f for f in functions}

    def expanded(x: Expr) -> Expr:
        if not x.has(tm.Unspecified):
            return x
        x = _over_own_index(x) if isinstance(x, tm.Over) else tm.transform(x, expanded)
        f = by_symbol.get(x.args[:2]) if isinstance(x, tm.Unspecified) else None
        return tm.substitute(f.term, {f.variable: x.args[2]}) if f else x

    def _over_own_index(x: tm.Over) -> Expr:
        body, guard = x.at(tm.EACH)  # A function g_i depends on the index of the sum.
        return x.of(tm.EACH, expanded(body), guard)

    return Named("#1", expanded(form), (tree(form),))


def accented(blocks: Iterable[Block], accent: str, letter: str = "v") -> list[Block]:
    """What was told of an auxiliary loss, with an accent on its l and L, and with this letter for its prediction."""

    def in_math(x: Math) -> Math:
        template = re.sub(
            r"(?<!tilde\{)(?<!bar\{)(?<!hat\{)(\\ell|(?<![A-Za-z])L(?=\())", rf"\\{accent}{{\1}}", x.template
        )
        args = (t.substitute(t.rename_vectors(arg, {"v": letter}), {"v": t.Var(letter)}) for arg in x.args)
        return Math(re.sub(r"(?<![A-Za-z\\])v(?![A-Za-z])", letter, template), tuple(args))

    def in_words(words: str) -> list[str | Math]:
        first, *rests = re.split(r"(?<=[Tt]he loss )(?=is )", words)
        return [first, *(part for rest in rests for part in (Math(rf"\{accent}{{\ell}}"), " " + rest))]

    def changed(x: Any) -> Any:
        if isinstance(x, Math):
            return in_math(x)
        if isinstance(x, tuple):
            parts = (in_words(part) if isinstance(part, str) else [changed(part)] for part in x)
            return tuple(part for several in parts for part in several)
        if is_dataclass(x) and not isinstance(x, type):
            return replace(x, **{field.name: changed(getattr(x, field.name)) for field in fields(x)})
        return x

    return [changed(block) for block in blocks]
