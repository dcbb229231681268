"""The terms that SymPy lacks: entries of vectors, sums and extrema over the classes, and pieces.

No symbol carries a SymPy assumption; what is known about one is in a `Context`. A condition is a term with value 0
or 1. A bound variable is named after its depth, so terms that differ only in that name are equal. Use `substitute`,
never SymPy's `subs`, to put a term under a binder.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, TypeAlias

import sympy as sp
from sympy import Expr

ZERO, ONE = sp.S.Zero, sp.S.One


class Unsupported(Exception):
    """The algebra cannot do this: the term is too large, has no value, or is of a form that it does not know."""


class Parameter(sp.Symbol):
    """A parameter of the loss; distinct from any variable of the same name."""


class Index(sp.Symbol):
    """A class: an integer from 1 to n."""


N, P, Q, V, D, ETA, T, THETA = sp.symbols("n p q v d eta t theta")
Y, K, M, EACH = Index("y"), Index("k"), Index("m"), Index("each")
ABSENT = Parameter("z_")
"""On a face of the simplex, the number of classes that have probability 0; n then counts the others."""
LAST_SCORE = sp.Symbol("v_last")
"""v[n + 1]. A score that belongs to no class is a number of its own, as is v_5 for v[5] among three classes."""
UNDEFINED = sp.Symbol("undefined")
_UNREAL = frozenset({sp.zoo, sp.nan, sp.I, sp.oo, -sp.oo})


class Term(Expr):
    is_commutative = True
    is_number = False
    # SymPy knows none of this, and would find that out again for each new term by a search through its rules.
    is_zero = is_nonzero = is_finite = is_infinite = is_real = is_extended_real = is_complex = is_imaginary = None
    is_positive = is_negative = is_nonnegative = is_nonpositive = is_integer = is_rational = is_even = is_odd = None
    is_extended_positive = is_extended_negative = is_extended_nonnegative = is_extended_nonpositive = None
    is_algebraic = is_transcendental = is_irrational = is_hermitian = is_antihermitian = is_polar = None

    def __new__(cls, *args: Any) -> Any:
        return _shared(cls, *map(_strict, args))

    def _sympystr(self, printer: Any) -> str:
        return f"{type(self).__name__}({', '.join(map(printer._print, self.args))})"


_shared: Callable[..., Any] = lru_cache(maxsize=1 << 15)(Expr.__new__)
"""Equal terms are mostly one object, which is hashed once and compared at a glance."""


def _strict(value: Any) -> Expr:
    return value if isinstance(value, sp.Basic) else sp.Rational(value.numerator, value.denominator)


class Entry(Term):
    """`Entry(p, i)` is p[i]. An indexed parameter may have several indices."""

    def _sympystr(self, printer: Any) -> str:
        return f"{self.args[0]}[{', '.join(map(printer._print, self.args[1:]))}]"


class Unspecified(Term):
    """`Unspecified(g, k, x)` is the k-th derivative of the function g at x."""


class Indicator(Term):
    """1 where the argument has one of the `signs`, else 0."""

    signs: tuple[int, ...] = ()

    def __new__(cls, x: Any) -> Any:
        x = _strict(x)
        if x.is_Rational:
            return ONE if (x.p > 0) - (x.p < 0) in cls.signs else ZERO
        return _shared(cls, _up_to_sign(x) if cls is IsZero else x)


@lru_cache(maxsize=1 << 12)
def _up_to_sign(x: Expr) -> Expr:
    return -x if x.could_extract_minus_sign() else x


class IsPositive(Indicator):
    signs = (1,)


class IsNonnegative(Indicator):
    signs = (0, 1)


class IsZero(Indicator):
    signs = (0,)


class If(Term):
    def __new__(cls, condition: Any, then: Any, otherwise: Any) -> Any:
        if condition == 1 or then == otherwise:
            return _strict(then)
        return _strict(otherwise) if condition == 0 else Term.__new__(cls, condition, then, otherwise)


class Extreme(Term):
    """The greatest (`direction` 1) or least (-1) of its arguments."""

    direction = 0

    def __new__(cls, *args: Any) -> Any:
        flat = {x for arg in map(_strict, args) for x in (arg.args if isinstance(arg, cls) else (arg,))}
        numbers = sorted((x for x in flat if x.is_Rational), key=lambda x: cls.direction * x)
        kept = ordered(flat - set(numbers[:-1]))
        return kept[0] if len(kept) == 1 else _shared(cls, *kept)


class Greatest(Extreme):
    direction = 1


class Least(Extreme):
    direction = -1


class Binder(Term):
    """A term whose first argument is a variable, bound in the next two."""

    @property
    def free_symbols(self) -> set[sp.Symbol]:
        return set(symbols(self))

    @classmethod
    def of(cls, variable: sp.Symbol, body: Any, guard: Any = ONE, *rest: Expr) -> Expr:
        return cls(*_bound(variable, _strict(body), _strict(guard)), *rest)

    def at(self, value: Expr) -> tuple[Expr, Expr]:
        """The body and the guard, with the variable set to `value`."""
        change = ((self.args[0], _strict(value)),)
        return _substituted(self.args[1], change), _substituted(self.args[2], change)

    def opened(self, avoid: Iterable[sp.Symbol] = ()) -> tuple[sp.Symbol, Expr, Expr]:
        """A fresh variable, and the body and the guard in it."""
        variable = fresh(type(self.args[0]), symbols(self) | set(avoid))
        return variable, *self.at(variable)


class Over(Binder):
    """`Over(i, body, guard)`: `combine` applied to the body, over the classes i whose guard is 1."""

    combine: Any = None


class ClassSum(Over):
    combine = sp.Add


class ClassProduct(Over):
    combine = sp.Mul


class ClassMax(Over):
    combine = Greatest


class ClassMin(Over):
    combine = Least


class ArgMax(Binder):
    """The first class at which the body is greatest."""


class Integral(Binder):
    """`Integral(t, body, 1, low, high)`."""


@lru_cache(maxsize=1 << 16)
def symbols(expr: Expr) -> frozenset[sp.Symbol]:
    """The free symbols; for p[i] these are p and i."""
    if expr.is_Symbol:
        return frozenset({expr})
    found = frozenset[sp.Symbol]().union(*map(symbols, expr.args))
    return found - {expr.args[0]} if isinstance(expr, Binder) else found


@lru_cache(maxsize=1 << 16)
def _depth(expr: Expr) -> int:
    if expr.is_Symbol:
        return int(expr.name[1:]) if expr.name[0] == "_" and not isinstance(expr, Parameter) else 0
    return max(map(_depth, expr.args), default=0)


@lru_cache(maxsize=1 << 13)
def _bound(variable: sp.Symbol, body: Expr, guard: Expr) -> tuple[sp.Symbol, Expr, Expr]:
    # Inner binders have smaller depths than the new name, so it cannot be captured.
    bound = _symbol(type(variable), f"_{1 + max(_depth(body), _depth(guard))}")
    return bound, _renamed(body, variable, bound), _renamed(guard, variable, bound)


@lru_cache(maxsize=1 << 14)
def _renamed(expr: Expr, old: sp.Symbol, new: sp.Symbol) -> Expr:
    if not expr.args:
        return new if expr == old else expr
    args = tuple([_renamed(arg, old, new) for arg in expr.args])
    return expr if args == expr.args else _applied(expr.func, args)


_symbol: Callable[..., sp.Symbol] = lru_cache(maxsize=1 << 8)(lambda kind, name: kind(name))


def fresh(kind: type[sp.Symbol], taken: Iterable[sp.Symbol]) -> sp.Symbol:
    names = {symbol.name for symbol in taken}
    stem = "i" if kind is Index else "s"
    return _symbol(kind, next(name for k in count() if (name := f"{stem}{k or ''}") not in names))


def ordered(terms: Iterable[Expr]) -> list[Expr]:
    terms = list(terms)
    return sorted(terms, key=sort_key) if len(terms) > 1 else terms


sort_key: Callable[[Expr], Any] = lru_cache(maxsize=1 << 13, typed=True)(sp.default_sort_key)


def subterms(expr: Expr) -> Iterator[Expr]:
    """Every subterm once, inner ones first."""
    return iter(_subterms(expr))


@lru_cache(maxsize=1 << 12)
def _subterms(expr: Expr) -> tuple[Expr, ...]:
    seen: dict[Expr, None] = {}

    def visit(term: Expr) -> None:
        if term not in seen:
            for arg in term.args:
                visit(arg)
            seen[term] = None

    visit(expr)
    return tuple(seen)


def is_closed(expr: Expr) -> bool:
    """Whether a subterm mentions no variable of a binder around it."""
    return not any(_depth(symbol) for symbol in symbols(expr))


def rebuild(expr: Expr, args: list[Expr]) -> Expr:
    """The same operation on new arguments. What has no value stays so, where SymPy would make 1/(1/0) zero."""
    if all(new is old for new, old in zip(args, expr.args)):
        return expr
    if UNDEFINED in set(args[:1] if isinstance(expr, If) else args):
        return UNDEFINED
    if expr.is_Pow and all(arg.is_Rational for arg in args) and args[0].p < 0 and args[1].q > 1:
        return UNDEFINED  # SymPy writes (-1)^(1/3) without i, and its cube as -1.
    result = _applied(expr.func, args)
    singular = expr.is_Pow or isinstance(expr, sp.Function)
    return UNDEFINED if singular and _is_unreal(result) else result


def _applied(operation: type, args: Sequence[Expr]) -> Expr:
    if operation is sp.Mul and any(x is ZERO for x in args) and all(x.is_Rational or _varies(x) for x in args):
        return ZERO  # SymPy would first ask whether each factor is finite, and not find out.
    return logarithm(*args) if operation is sp.log else operation(*args)


def logarithm(x: Expr) -> Expr:
    """SymPy simplifies only the logarithm of a constant, and is slow to see that it has another."""
    return sp.log(x, evaluate=False) if _varies(x) else sp.log(x)


def _varies(x: Expr) -> bool:
    return bool(symbols(x)) and not _is_unreal(x)


@lru_cache(maxsize=1 << 15)
def _is_unreal(expr: Expr) -> bool:
    return any(map(_is_unreal, expr.args)) if expr.args else expr in _UNREAL


def transform(expr: Expr, change: Callable[[Expr], Expr], avoid: Iterable[sp.Symbol] = ()) -> Expr:
    """Apply `change` to each argument; under a binder it sees a fresh free variable, not one of `avoid`."""
    if not isinstance(expr, Binder):
        return rebuild(expr, [change(arg) for arg in expr.args])
    variable, body, guard = expr.opened(avoid)
    return expr.of(variable, change(body), change(guard), *map(change, expr.args[3:]))


def substitute(expr: Expr, values: Mapping[Expr, Any]) -> Expr:
    """Replace free symbols or whole subterms, all at once and without capture."""
    return _substituted(expr, tuple((old, _strict(new)) for old, new in values.items()))


@lru_cache(maxsize=1 << 14)
def _substituted(expr: Expr, changes: tuple[tuple[Expr, Expr], ...]) -> Expr:
    table = dict(changes)
    keys = frozenset[sp.Symbol]().union(*map(symbols, table))
    constant_keys = any(not symbols(old) for old in table)
    avoid = keys.union(*map(symbols, table.values()))
    done: dict[Expr, Expr] = dict(table)

    def visit(term: Expr) -> Expr:
        if term not in done:
            touched = constant_keys or not keys.isdisjoint(symbols(term))
            done[term] = transform(term, visit, avoid) if touched else term
        return done[term]

    return visit(expr)


Vector: TypeAlias = tuple[Expr, ...] | Expr
"""The entries of a vector: listed, or one formula in the index `EACH`."""


def entry(vector: Vector, index: Expr) -> Expr:
    if not isinstance(vector, tuple):
        return substitute(vector, {EACH: index})
    index = _strict(index)
    if index.is_Rational:
        return vector[index.p - 1] if index.is_Integer and 1 <= index.p <= len(vector) else UNDEFINED
    result = vector[-1]
    for k in range(len(vector) - 1, 0, -1):
        result = If(IsZero(index - k), vector[k - 1], result)
    return result


def plug(expr: Expr, vectors: Mapping[sp.Symbol, Vector]) -> Expr:
    """Replace whole vectors, all at once."""
    parts = (x for vector in vectors.values() for x in (vector if isinstance(vector, tuple) else (vector,)))
    avoid = frozenset[sp.Symbol]().union(*map(symbols, parts))
    done: dict[Expr, Expr] = {}

    def visit(term: Expr) -> Expr:
        if term not in done:
            if isinstance(term, Entry) and term.args[0] in vectors:
                done[term] = entry(vectors[term.args[0]], visit(term.args[1]))
            else:
                done[term] = term if symbols(term).isdisjoint(vectors) else transform(term, visit, avoid)
        return done[term]

    return visit(expr)


def write_out(expr: Expr, n: int) -> Expr:
    """The term for n classes, with every sum, product and extremum written out."""
    done: dict[Expr, Expr] = {N: sp.Integer(n)}

    def visit(term: Expr) -> Expr:
        if term not in done:
            done[term] = listed(term) if isinstance(term, Over) else transform(term, visit)
        return done[term]

    def listed(term: Over) -> Expr:
        bodies = [term.at(sp.Integer(k)) for k in range(1, n + 1)]
        pairs = [(visit(body), test) for body, guard in bodies if (test := visit(guard)) != 0]
        if term.combine in (sp.Add, sp.Mul):
            items = [If(guard, body, term.combine.identity) for body, guard in pairs]
        elif sure := [body for body, guard in pairs if guard == 1]:
            items = [If(guard, body, sure[0]) for body, guard in pairs]
        elif pairs:
            raise Unsupported("an extremum over a set of classes that may be empty")
        else:
            return UNDEFINED
        return UNDEFINED if UNDEFINED in items else term.combine(*items)

    return visit(expr)


def product_of(factors: Sequence[Expr]) -> Expr:
    """The product of some factors of one product, in their order. SymPy need not combine or sort them again."""
    spreads = len(factors) == 2 and factors[0].is_Number and factors[1].is_Add
    return sp.Mul(*factors) if spreads else sp.Mul._from_args(tuple(factors), True)


def power(base: Expr, k: int | Expr) -> Expr:
    """A whole power; most are first powers, on which SymPy would spend as long as on any."""
    return base if k is ONE or type(k) is int and k == 1 else base**k


def scaled(number: Expr, x: Expr) -> Expr:
    """A rational number times a term."""
    factors = sp.Mul.make_args(x)
    if number is ZERO or factors[0].is_Number:
        return number * x
    return x if number is ONE else product_of((number, *factors))


def total(body: Expr, index: sp.Symbol = EACH) -> Expr:
    """The sum of a formula in `index` over all classes."""
    return ClassSum.of(index, body)


def absolute(x: Expr) -> Expr:
    return Greatest(x, -x)
