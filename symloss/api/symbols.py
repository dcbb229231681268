"""The symbols of the Python API, and sums, products and extrema over the classes as SymPy expressions.

Unlike SymPy's `Sum`, these never capture an index: substituting or differentiating renames the bound one first.
"""

from __future__ import annotations

from itertools import product
from typing import Any

import sympy as sp

from symloss.report.evaluation import OPERATIONS
from symloss.syntax.errors import InputError
from symloss.syntax.tree import unused_name


def index(name: str) -> sp.Symbol:
    return sp.Symbol(name, integer=True, positive=True)


n, y, i, j = map(index, "nyij")
p, q, v = map(sp.IndexedBase, "pqv")
score, eta, c = sp.symbols("v eta c")


def expression(value: Any) -> sp.Basic:
    """A number or a SymPy object as a SymPy object. Text is refused, as SymPy would run it."""
    try:
        if not isinstance(value, str | tuple | list):
            return sp.sympify(value, strict=True)
    except sp.SympifyError:
        pass
    raise InputError(f"a SymPy expression or a number was expected, not a {type(value).__name__}")


def names_in(*parts: sp.Basic) -> set[str]:
    return {symbol.name for part in parts for symbol in part.atoms(sp.Symbol)}


class _Pieces(sp.Expr):
    """A `Piecewise` under a binder, in disguise: `simplify` would fold it outwards, and its bound index with it."""

    is_commutative, is_number = True, False

    def _sympystr(self, printer: Any, exp: str | None = None) -> str:
        text = printer._print(sp.Piecewise(*self.args))
        return text if exp is None else rf"\left({text}\right)^{{{exp}}}"

    _latex = _sympystr


class OverClasses(sp.Expr):
    """`OverClasses(body, indices, condition, classes)`: the indices run up to `classes`, where `condition` holds."""

    word = ""
    is_commutative, is_number = True, False

    def __new__(cls, body: Any, indices: Any, condition: Any, classes: Any) -> Any:
        body = expression(body).replace(sp.Piecewise, lambda *pairs: _Pieces(*(sp.Tuple(*pair) for pair in pairs)))
        return sp.Expr.__new__(cls, body, sp.Tuple(*indices), expression(condition), expression(classes))

    @property
    def parts(self) -> tuple[Any, ...]:
        """The body, the indices, the condition and the number of classes."""
        return self.args[0].replace(_Pieces, sp.Piecewise), *self.args[1:]

    @property
    def bound_symbols(self) -> list[sp.Symbol]:
        return list(self.args[1])

    @property
    def free_symbols(self) -> set[sp.Basic]:
        body, indices, condition, classes = self.parts
        return {x for x in body.free_symbols | condition.free_symbols if not x.has(*indices)} | classes.free_symbols

    def apart_from(self, *others: sp.Basic) -> OverClasses:
        """The same value, with bound indices that occur in none of the `others`."""
        clashing, taken, renamed = names_in(*others), names_in(self, *others), {}
        for bound in self.args[1]:
            if bound.name in clashing:
                renamed[bound] = index(unused_name(taken, "ijlrs"))
                taken.add(renamed[bound].name)
        return self.func(*(part.xreplace(renamed) for part in self.args[:3]), self.args[3])

    def _eval_subs(self, old: sp.Basic, new: sp.Basic) -> sp.Expr:
        if not old.has(*self.args[1]) and self.func(*(part._subs(old, new) for part in self.args)) == self:
            return self
        if old in self.args[1]:
            return self.func(*self.args[:3], self.args[3]._subs(old, new))
        return self.func(*(part._subs(old, new) for part in self.apart_from(old, new).args))

    def written_out(self) -> sp.Expr:
        body, indices, condition, classes = self.parts
        places = (list(zip(indices, place)) for place in product(range(1, int(classes) + 1), repeat=len(indices)))
        guarded = [(place, condition.subs(place)) for place in places]
        combine, neutral = OPERATIONS[self.word]
        terms = [sp.Piecewise((body.subs(at), test), (neutral, True)) for at, test in guarded if test is not sp.false]
        return combine(*terms)

    def doit(self, **hints: Any) -> sp.Expr:
        inner = self.func(self.parts[0].doit(**hints), *self.args[1:])
        return inner.written_out() if self.args[3].is_Integer else inner

    def in_sympy(self) -> sp.Expr:
        """The same with SymPy's own `Sum`, `Product`, `Max` or `Min`."""
        body, indices, condition, classes = self.parts
        if self.word in ("sum", "prod"):
            guarded = sp.Piecewise((body, condition), (OPERATIONS[self.word][1], True))
            kind = sp.Sum if self.word == "sum" else sp.Product
            return kind(guarded, *((bound, 1, classes) for bound in reversed(indices)))
        if not classes.is_Integer:
            raise ValueError("SymPy has no extremum over n terms: give the number of classes, as in to_sympy(3)")
        return self.written_out()

    def _eval_derivative(self, symbol: sp.Basic) -> sp.Expr | None:
        return self.written_out().diff(symbol) if self.args[3].is_Integer else None

    def _sympystr(self, printer: Any) -> str:
        body, indices, condition, _ = self.parts
        where = "" if condition is sp.true else f", where={printer._print(condition)}"
        name = "class_product" if self.word == "prod" else f"class_{self.word}"
        return f"{name}({', '.join(map(printer._print, (body, *indices)))}{where})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        body, indices, condition, classes = self.parts
        below = ", ".join(map(printer._print, indices))
        if condition is not sp.true:
            limits = f"_{{{below} \\,:\\, {printer._print(condition)}}}"
        else:
            limits = (
                f"_{{{below}=1}}^{{{printer._print(classes)}}}" if self.word in ("sum", "prod") else f"_{{{below}}}"
            )
        inner = printer._print(body)
        text = f"\\{self.word}{limits} " + (rf"\left({inner}\right)" if body.is_Add else inner)
        return text if exp is None else rf"\left({text}\right)^{{{exp}}}"


class ClassSum(OverClasses):
    word = "sum"

    def _eval_derivative(self, symbol: sp.Basic) -> sp.Expr:
        body, indices, condition, classes = self.apart_from(symbol).parts
        if isinstance(symbol, sp.Indexed) and len(indices) == 1 and len(symbol.indices) == 1:
            (index,), (at,), apart = indices, symbol.indices, sp.Dummy(integer=True)  # An inner sum may use the index.
            slope, delta = body.subs(index, apart).diff(symbol), sp.KroneckerDelta(apart, at)
            slope, diagonal = slope.xreplace({delta: 0}), slope.xreplace({delta: 1}) - slope.xreplace({delta: 0})
            rest = self.func(slope.subs(apart, index), indices, condition, classes) if slope != 0 else 0
            return sp.Piecewise((diagonal.subs(apart, at), condition.subs(index, at)), (0, True)) + rest
        slope = body.diff(symbol)
        return self.func(slope, indices, condition, classes) if slope != 0 else sp.S.Zero


class ClassProduct(OverClasses):
    word = "prod"


class ClassMax(OverClasses):
    word = "max"


class ClassMin(OverClasses):
    word = "min"


KINDS = {kind.word: kind for kind in (ClassSum, ClassProduct, ClassMax, ClassMin)}


def _over(word: str, body: Any, indices: tuple[sp.Symbol, ...], where: Any) -> sp.Expr:
    if where is True or where is False:
        raise InputError("`where` is a Python bool: write sympy.Ne(j, y) for j != y, and sympy.Eq(j, y) for j == y")
    body, condition = expression(body), sp.true if where is None else expression(where)
    if not indices:
        free = body.free_symbols | condition.free_symbols
        inside = {x for entry in free if isinstance(entry, sp.Indexed) for at in entry.indices for x in at.free_symbols}
        found = {x for x in free if isinstance(x, sp.Symbol | sp.Idx) and (x in inside or x in (i, j))}
        indices = tuple(sorted((x for x in found if x.name not in ("y", "n")), key=str))
        if len(indices) != 1:
            raise InputError("say which indices run over the classes, as in class_sum(p[i] * p[j], i, j, where=i < j)")
    if not all(isinstance(bound, sp.Symbol | sp.Idx) for bound in indices):
        raise InputError("an index must be a SymPy symbol; a condition goes in `where=`")
    return KINDS[word](body, indices, condition, n)


def class_sum(body: Any, *indices: sp.Symbol, where: Any = None) -> sp.Expr:
    """The sum over the classes. The index may be left out if the body has only one besides `y`."""
    return _over("sum", body, indices, where)


def class_product(body: Any, *indices: sp.Symbol, where: Any = None) -> sp.Expr:
    """The product over the classes."""
    return _over("prod", body, indices, where)


def class_max(body: Any, *indices: sp.Symbol, where: Any = None) -> sp.Expr:
    """The maximum over the classes."""
    return _over("max", body, indices, where)


def class_min(body: Any, *indices: sp.Symbol, where: Any = None) -> sp.Expr:
    """The minimum over the classes."""
    return _over("min", body, indices, where)
