"""Fast values of terms, to steer the search: exact fractions where possible, otherwise 200-bit balls."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import compress, count, pairwise
from typing import Any

import sympy as sp
from flint import arb, fmpq
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.intervals import precision

BITS = 200
FEW_CLASSES = 24
"""With more, a sum takes classes that are alike together."""
Number = Any
Point = dict[Expr, Any]
"""Values by symbol: a number, a list for a vector, or a function of the indices. `N` is always present."""
Scope = dict[Any, Any]
Code = Callable[[Scope], Number]
_MOST_IN_PAIRS = 100
_SLOTS = count()
_ZERO, _ONE = fmpq(0), fmpq(1)


class NoValue(ArithmeticError):
    pass


def exact(x: Fraction | int | Expr) -> Number:
    return fmpq(int(x.numerator), int(x.denominator))


def fraction(x: Number) -> Fraction:
    """A number as a fraction; of a ball, its midpoint."""
    if isinstance(x, arb):
        mantissa, exponent = x.mid().man_exp()
        return int(mantissa) * Fraction(2) ** max(min(int(exponent), 4000), -4000)
    return Fraction(x) if isinstance(x, int) else Fraction(int(x.p), int(x.q))


def sign_of(x: Number) -> int:
    """0 also for a ball that holds zero."""
    return 1 if x > 0 else -1 if x < 0 else 0


def value(expr: Expr, point: Point) -> Number | None:
    """None where the term has no real value."""
    with precision(BITS):
        return _value(expr, _scope(point))


def values(exprs: list[Expr], point: Point) -> list[Number | None]:
    scope = _scope(point)
    with precision(BITS):
        return [_value(expr, scope) for expr in exprs]


def values_over(expr: Expr, points: Iterable[Point]) -> list[Number | None]:
    scopes = list(map(_scope, points))
    with precision(BITS):
        return [_value(expr, scope) for scope in scopes]


def _scope(point: Point) -> Scope:
    return {_key(symbol): x for symbol, x in point.items()}


def _value(expr: Expr, scope: Scope) -> Number | None:
    try:
        return _compiled(expr)(scope)
    except (NoValue, ZeroDivisionError, IndexError, KeyError, OverflowError):
        return None


def entries(vector: Expr, point: Point) -> list[Number | None]:
    """The values of a term in `EACH`, with one evaluation for each run of classes that it cannot tell apart."""
    counts = kinds_of_class(vector, tm.EACH, point)
    return [x for first, length in counts.items() for x in [value(vector, {**point, tm.EACH: first})] * length]


def kinds_of_class(expr: Expr, index: sp.Symbol, point: Point) -> dict[int, int]:
    """The first class and the length of each run of classes that are alike as values of the index."""
    n = point[tm.N]
    if n > FEW_CLASSES and _treats_classes_alike(whole := tm.total(expr, index)):
        return _kinds(_scope(point), n, whole) or {}
    return dict.fromkeys(range(1, n + 1), 1)


def runs(*vectors: Sequence[Any]) -> list[tuple[tuple[Any, ...], int]]:
    """The vectors' entries in each stretch where all of them repeat one object, and its length."""
    n = len(vectors[0])
    changes = (compress(range(1, n), map(operator.is_not, vector, vector[1:])) for vector in vectors)
    return [(tuple([vector[a] for vector in vectors]), b - a) for a, b in pairwise(sorted({0, n}.union(*changes)))]


def _key(symbol: sp.Symbol) -> object:
    """SymPy's symbols are slow to hash, so an evaluation looks its variables up by name."""
    kind = type(symbol)
    return symbol.name if kind is sp.Symbol else (kind, symbol.dummy_index if kind is sp.Dummy else symbol.name)


def _finite(x: Number) -> Number:
    if not x.is_finite():
        raise NoValue
    return x


def _whole_power(base: Number, k: int) -> Number:
    if type(base) is arb:
        return _finite(base.abs_upper() ** k * arb(0, 1) if k > 0 and sign_of(base) == 0 else base**k)
    return (base if type(base) is fmpq else fmpq(base)) ** k if -200 < k < 200 else _finite(arb(base) ** k)


def _power(base: Number, exponent: Number) -> Number:
    if type(exponent) is int or type(exponent) is fmpq and exponent.q == 1:
        return _whole_power(base, int(exponent))
    if not base > 0 and sign_of(base) == 0 and exponent > 0:
        return fmpq(0)
    return fmpq(1) if type(base) is not arb and base == 1 else _finite(arb(base) ** arb(exponent))


def _stand_in(shape: int, order: int, x: Number) -> Number:
    """A strictly concave (1) or convex (-1) function in place of an unspecified one."""
    return -shape * arb(x).exp() + (1 if order == 0 else 0)


def _index(x: Number) -> int:
    return x if type(x) is int else int(x.p) if type(x) is fmpq else int(fraction(x))


@lru_cache(maxsize=1 << 14)
def _compiled(x: Expr) -> Code:
    """A subterm outside the scope of any sum has one value in an evaluation, however often it occurs."""
    code = _operation(x)
    if x.is_Atom or x.is_Mul or isinstance(x, tm.Entry) or not tm.is_closed(x):
        return code
    slot = next(_SLOTS)

    def once(at: Scope) -> Number:
        if slot not in at:
            at[slot] = code(at)
        return at[slot]

    return once


def _operation(x: Expr) -> Code:
    if x.is_Rational:
        number = exact(x)
        return lambda _: number
    if x is sp.pi or x is sp.E:
        return lambda _: arb.pi() if x is sp.pi else arb(1).exp()
    if x.is_Atom:
        return operator.itemgetter(_key(x) if x.is_Symbol else x)
    if isinstance(x, tm.Binder):
        return _binder(x)
    if _compares_two_indices(x):
        i, j = map(_key, tm.symbols(x))
        return lambda at: _ONE if at[i] == at[j] else _ZERO
    args = [_compiled(arg) for arg in x.args]
    if (x.is_Add or x.is_Mul) and len(args) == 2:
        a, b = args
        return (lambda at: a(at) + b(at)) if x.is_Add else (lambda at: a(at) * b(at))
    if (x.is_Add or x.is_Mul) and len(args) == 3:
        a, b, c = args
        return (lambda at: a(at) + b(at) + c(at)) if x.is_Add else (lambda at: a(at) * b(at) * c(at))
    if x.is_Add or x.is_Mul:
        combine = operator.add if x.is_Add else operator.mul
        return lambda at: reduce(combine, [arg(at) for arg in args])
    if x.is_Pow and x.exp.is_Integer:
        k = int(x.exp)
        return lambda at: _whole_power(args[0](at), k)
    if x.is_Pow:
        return lambda at: _power(args[0](at), args[1](at))
    if isinstance(x, tm.Entry) and len(args) == 2:
        vector, index = args
        if x.args[1].is_Integer and x.args[1] > 0:
            k = int(x.args[1])
            return lambda at: entries_at(k) if callable(entries_at := vector(at)) else entries_at[k - 1]

        def entry(at: Scope) -> Number:
            found, k = vector(at), index(at)
            return found[k - 1] if type(k) is int and k > 0 and not callable(found) else _entry(found, _index(k))

        return entry
    if isinstance(x, tm.Entry):
        return lambda at: _entry(args[0](at), *(_index(index(at)) for index in args[1:]))
    if isinstance(x, tm.Indicator):
        return lambda at: _ONE if sign_of(args[0](at)) in x.signs else _ZERO
    if isinstance(x, tm.If):
        return lambda at: args[1 if sign_of(args[0](at)) else 2](at)
    if isinstance(x, tm.Extreme):
        return lambda at: _best([arg(at) for arg in args], x.direction)
    if isinstance(x, tm.Unspecified):
        return lambda at: _stand_in(args[0](at), int(x.args[1]), args[2](at))
    name = type(x).__name__.lower()
    return lambda at: _finite(getattr(arb(args[0](at)), name)())


def _entry(vector: Any, first: int, *more: int) -> Number:
    if first < 1 or more and min(more) < 1:
        raise NoValue
    return vector(first, *more) if callable(vector) else vector[first - 1]


def _best(numbers: list[Number], direction: int) -> Number:
    if not numbers:
        raise NoValue
    return reduce(lambda a, b: b if sign_of(b - a) == direction else a, numbers)


def _kinds(at: Scope, n: int, x: tm.Binder) -> dict[int, int] | None:
    """The first class and the length of each run of classes that the term cannot tell apart."""
    if not _treats_classes_alike(x):
        if n > _MOST_IN_PAIRS and not tm.is_closed(x):
            raise NoValue  # A sum inside a sum would take too long.
        return None
    if "runs" not in at:
        vectors = [vector for vector in at.values() if isinstance(vector, list | tuple)]
        at["runs"] = {1}.union(*map(_changes, vectors))
    named = [_index(at[_key(symbol)]) for symbol in tm.symbols(x) if isinstance(symbol, tm.Index)]
    named += _numbered_classes(x)
    starts = sorted(at["runs"].union(named, (k + 1 for k in named), (n + 1,)))
    return {a: b - a for a, b in pairwise(starts) if 1 <= a <= n}


def _is_same(a: Number, b: Number) -> bool:
    return bool(a.mid() == b.mid() if type(a) is type(b) is arb else a == b)


def _changes(vector: Sequence[Number]) -> list[int]:
    """The classes whose entry may differ from the one before."""
    suspects = compress(count(1), map(operator.is_not, vector, vector[1:]))
    return [k + 1 for k in suspects if not _is_same(vector[k], vector[k - 1])]


def _number_compared(x: Expr) -> int | None:
    """The k of a test such as i == k or i > k."""
    if not isinstance(x, tm.Indicator):
        return None
    number, index = x.args[0].as_coeff_Add()
    return abs(int(number)) if number.is_Integer and any(isinstance(i, tm.Index) for i in (index, -index)) else None


def _tests_two_indices(x: Expr) -> bool:
    return isinstance(x, tm.IsZero) and len(pair := tm.symbols(x)) == 2 and all(isinstance(i, tm.Index) for i in pair)


def _compares_two_indices(x: Expr) -> bool:
    """Whether this is the test i == j."""
    return _tests_two_indices(x) and x == tm.IsZero(operator.sub(*tm.symbols(x)))


@lru_cache(maxsize=1 << 10)
def _numbered_classes(x: Expr) -> tuple[int, ...]:
    return tuple(k for term in tm.subterms(x) if (k := _number_compared(term)))


@lru_cache(maxsize=1 << 10)
def _treats_classes_alike(x: Expr) -> bool:
    """Whether indices only pick entries of vectors, and are compared only with numbers, or for equality."""
    if _number_compared(x) is not None:
        return True
    if isinstance(x, tm.Entry):
        return len(x.args) == 2 and (x.args[1].is_Atom or tm.is_closed(x))
    if _tests_two_indices(x):
        return _compares_two_indices(x)
    if isinstance(x, tm.Index):
        return tm.is_closed(x)
    return all(map(_treats_classes_alike, x.args[isinstance(x, tm.Binder) :]))


def _binder(x: tm.Binder) -> Code:
    variable, (body, guard, *ends) = _key(x.args[0]), map(_compiled, x.args[1:])
    unguarded = x.args[2] == 1

    def integral(at: Scope) -> Number:
        low, high = (end(at) for end in ends)
        nodes = (arb.legendre_p_root(48, k, weight=True) for k in range(48))
        total = sum(w * body({**at, variable: low + (high - low) * (root + 1) / 2}) for root, w in nodes)
        return (total * (high - low) / 2) * arb(1, 1e-9)

    def over(at: Scope) -> Number:
        saved, found, n = at.get(variable), {}, _index(at["n"])
        counts = _kinds(at, n, x) if n > FEW_CLASSES else None
        for k in counts or range(1, n + 1):
            at[variable] = k
            if unguarded or sign_of(guard(at)):
                found[k] = body(at)
        at[variable] = saved
        if isinstance(x, tm.ClassSum | tm.ClassProduct):
            combine, start = (operator.add, 0) if isinstance(x, tm.ClassSum) else (operator.mul, 1)
            repeat = _whole_power if start else operator.mul
            parts = [repeat(part, counts[k]) for k, part in found.items()] if counts else found.values()
            result = reduce(combine, parts, fmpq(start))
        else:
            best = _best(list(found.values()), -1 if isinstance(x, tm.ClassMin) else 1)
            result = next(k for k in found if found[k] is best) if isinstance(x, tm.ArgMax) else best
        return result

    return integral if isinstance(x, tm.Integral) else over
