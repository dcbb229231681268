"""The `[noise]` of a loss file: label noise, and its corrections, applied to the formulas of a loss.

T[y, j] is the probability that the class y gets the label j. The backward correction is the inverse of T times the
partial losses, and the forward correction is the loss of the report transposed(T) p. The loss that is `averaged` over
the noisy label is T times the partial losses: a loss for the clean class.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache

from symloss.numeric.evaluate import FLOATS, NoValue, compile_formula, scope_of
from symloss.read.core import limits
from symloss.read.core.assumptions import samples, values_of, with_values
from symloss.read.core.satisfy import is_impossible
from symloss.read.core.scope import Scope
from symloss.read.sources import section
from symloss.read.target import Read
from symloss.syntax import listing
from symloss.syntax import tree as t
from symloss.syntax.constants import folded, folded_at_top
from symloss.syntax.definition import Definition
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

_MODELS = ("matrix", "uniform", "flip")
_KEYS = (*_MODELS, "correction", "averaged")
_CORRECTIONS = ("none", "forward", "backward")
_MOST_INVERTED, _MOST_LISTED = 6, 12
_ZERO, _ONE, _N, _Y, _V = t.number(0), t.number(1), t.Var("n"), t.Var("y"), t.Var("v")
Rows = tuple[tuple[t.Node, ...], ...]


@frozen
class Noise:
    """T is in `rows`; or it is `kept` times the identity, plus `spread` in every place."""

    correction: str
    averaged: bool
    rows: Rows = ()
    kept: t.Node = _ONE
    spread: t.Node = _ZERO

    def for_classes(self, n: int) -> Noise:
        kept, spread = (_tidy(t.substitute(x, {"n": t.number(n)})) for x in (self.kept, self.spread))
        diagonal = _minus(_ONE, _times(t.number(n - 1), spread))
        rows = tuple(tuple(diagonal if y == j else spread for j in range(n)) for y in range(n))
        return replace(self, rows=self.rows or rows, kept=kept, spread=spread)


def _tidy(node: t.Node) -> t.Node:
    node = folded_at_top(t.map_children(node, _tidy))
    return node if (value := limits.rational(node)) is None else t.number(value)


def _sum(terms: Iterable[t.Node]) -> t.Node:
    return _tidy(t.Add(tuple(x for term in terms for x in (term.terms if isinstance(term, t.Add) else (term,)))))


def _times(*factors: t.Node) -> t.Node:
    return _tidy(t.Mul(tuple(x for part in factors for x in (part.factors if isinstance(part, t.Mul) else (part,)))))


def _over(a: t.Node, b: t.Node) -> t.Node:
    """With no fraction in the numerator."""
    first, *rest = a.factors if isinstance(a, t.Mul) else (a,)
    if isinstance(first, t.Num):
        a, b = _times(t.number(first.value.numerator), *rest), _times(t.number(first.value.denominator), b)
    return _tidy(t.Div(a, b))


def _minus(a: t.Node, b: t.Node) -> t.Node:
    return _sum([a, t.Neg(b)])


def read_noise(given: object, scope: Scope, read: Read) -> Noise:
    table = section("noise", given, _KEYS, 'uniform = "eps" and correction = "backward"')
    if len(models := [key for key in _MODELS if key in table]) != 1:
        raise InputError(f"noise: give exactly one of {', '.join(_MODELS)}")
    correction = str(table.get("correction", "none")).strip().lower()
    if correction not in _CORRECTIONS:
        raise InputError(f"noise: `correction` must be one of {', '.join(_CORRECTIONS)}, not `{correction[:40]}`")
    averaged = table.get("averaged", correction == "none")
    if not isinstance(averaged, bool) or not averaged and correction == "none":
        raise InputError("noise: `averaged` is true or false, and without a `correction` it must be true")

    def number(place: str, value: object) -> t.Node:
        formula = read(f"noise.{place}", value, scope.in_class_numbers().at("noise"))
        if isinstance(formula, tuple):
            raise InputError(f"noise: `{place}` must be one formula")
        return _tidy(formula)

    noise, (model,) = Noise(correction, averaged), models
    if model == "matrix":
        return replace(noise, rows=tuple(tuple(number("matrix", x) for x in row) for row in _square(table[model])))
    rate = number(model, table[model])
    if model == "uniform":
        return replace(noise, kept=_minus(_ONE, rate), spread=_over(rate, _N))
    others = _minus(_N, _ONE)
    return replace(noise, kept=_minus(_ONE, _over(_times(rate, _N), others)), spread=_over(rate, others))


def _square(given: object) -> list[list[object]]:
    rows = [row.split(",") for row in given.split(";")] if isinstance(given, str) else given
    size = len(rows) if isinstance(rows, list | tuple) else 0
    if not 2 <= size <= _MOST_LISTED or not isinstance(rows, list | tuple):
        raise InputError(f'noise: `matrix` takes 2 to {_MOST_LISTED} rows, one a class, as in "1 - a, a; b, 1 - b"')
    for k, row in enumerate(rows, 1):
        if not isinstance(row, list | tuple) or len(row) != size:
            raise InputError(f"noise: `matrix` has {size} rows, so row {k} needs {size} entries")
    return [list(row) for row in rows]


def with_noise(d: Definition, noise: Noise) -> Definition:
    """An ordinary definition of the corrected, or averaged, loss."""
    if d.kind not in ("loss", "score_loss", "margin") or d.formula is None:
        raise InputError(f"noise acts on partial losses, and `{d.kind}` gives none; paste those that `derive` finds")
    if noise.correction == "forward" and d.kind != "loss":
        raise InputError("a forward correction acts on probabilities: give `loss`, and for scores an `inverse_link`")
    formula, kind = d.formula, d.kind
    if kind == "margin" and isinstance(formula, t.Node):
        formula, kind = (formula, folded(t.substitute(formula, {"v": t.Neg(_V)}))), "score_loss"
    sizes = {x for x in (d.classes, len(noise.rows), len(formula) if isinstance(formula, tuple) else 0) if x}
    if len(sizes) > 1:
        raise InputError(
            f"noise: the matrix and the loss differ in their classes: {' and '.join(map(str, sorted(sizes)))}"
        )
    n = next(iter(sizes), None)
    if n and (noise.rows or isinstance(formula, tuple) or n == 2):
        formula = _by_matrix(formula, noise, n)
    else:
        formula = _by_rate(t.entries(formula)[0], noise)
    if d.kind == "margin" and not noise.rows:
        formula, kind = t.entries(formula)[0], "margin"
    done = [f"{noise.correction}-corrected"] if noise.correction != "none" else []
    done += ["averaged over noisy labels"] if noise.averaged else []
    return replace(d, kind=kind, formula=formula, classes=n, name=f"{d.name or 'The loss'}, {' and '.join(done)}")


def _at_report(node: t.Node, entry: Callable[[t.Node], t.Node]) -> t.Node:
    if node == t.Var("eta"):
        return entry(_ONE)
    if isinstance(node, t.Var) and node.name == "p" and node.indices:
        return entry(node.indices[0])
    return t.map_children(node, lambda child: _at_report(child, entry))


def _by_rate(loss: t.Node, noise: Noise) -> t.Node:
    def spread(x: t.Node) -> t.Node:
        j = t.unused_name(t.free_names(x), "jkl")
        return _times(noise.spread, t.Over("sum", t.substitute(x, {"y": t.Var(j)}), (j,)))

    if noise.correction == "forward":
        loss = _at_report(loss, lambda k: _sum([_times(noise.kept, t.Var("p", (k,))), noise.spread]))
    if noise.correction == "backward":
        loss = t.Div(_minus(loss, spread(loss)), noise.kept)
    return _sum([_times(noise.kept, loss), spread(loss)]) if noise.averaged else loss


def _by_matrix(formula: t.Formula, noise: Noise, n: int) -> t.Formula:
    listed = noise.for_classes(n)
    rows, classes = listed.rows, [t.number(y) for y in range(1, n + 1)]
    given = formula if isinstance(formula, tuple) else (formula,) * n
    losses = [folded(t.substitute(x, {"y": y})) for x, y in zip(given, classes)]

    def mixed(weights: Iterable[t.Node], terms: Iterable[t.Node]) -> t.Node:
        return _sum(map(_times, weights, terms))

    def noisy_share(k: t.Node) -> t.Node:
        if k not in classes:
            raise InputError("a forward correction by a matrix needs each entry of p to be named by its class")
        return mixed((row[classes.index(k)] for row in rows), (t.Var("p", (y,)) for y in classes))

    if noise.correction == "forward":
        losses = [_at_report(folded(listing.listed(x, n)), noisy_share) for x in losses]
    if noise.correction == "backward":
        if noise.rows:
            inverse, size = [[_cofactor(rows, j, y) for j in range(n)] for y in range(n)], _determinant(rows)
        else:
            inverse, size = (
                [[_minus(t.number(int(y == j)), listed.spread) for j in range(n)] for y in range(n)],
                listed.kept,
            )
        if limits.rational(size):
            inverse, size = [[_tidy(t.Div(x, size)) for x in row] for row in inverse], _ONE
        losses = [folded(t.Div(mixed(row, losses), size)) for row in inverse]
    return tuple(mixed(row, losses) for row in rows) if noise.averaged else tuple(losses)


def _cofactor(rows: Rows, i: int, j: int) -> t.Node:
    minor = _expanded(tuple(row[:j] + row[j + 1 :] for k, row in enumerate(rows) if k != i))
    return folded(t.Neg(minor)) if (i + j) % 2 else minor


@cache
def _expanded(rows: Rows) -> t.Node:
    if len(rows) > _MOST_INVERTED:
        raise InputError(f"noise: a backward correction inverts a matrix of at most {_MOST_INVERTED} classes")
    return _sum(_times(x, _cofactor(rows, 0, j)) if x != _ZERO else x for j, x in enumerate(rows[0])) if rows else _ONE


def _determinant(rows: Rows) -> t.Node:
    """As the rows sum to 1, the last column may be replaced by ones."""
    return _expanded(tuple((*row[:-1], _ONE) for row in rows))


def check_noise(d: Definition, noise: Noise) -> None:
    """Look for parameters at which T is no transition matrix, or has no inverse that a correction needs."""
    if noise.correction == "backward":
        _check_inverse(d, _determinant(noise.rows) if noise.rows else noise.kept)
    for n in [min(d.classes, _MOST_LISTED)] if d.classes else [d.min_classes, d.min_classes + 1]:
        matrix, signs = noise.for_classes(n).rows, set()
        pivot = _determinant(matrix) if noise.rows and noise.correction == "backward" else noise.kept
        for parameters in samples(d, n, 6):
            scope = scope_of({"n": n}, parameters, FLOATS)
            at = "".join(f", for {name} = {x}" for name, x in parameters.items() if not isinstance(x, list | tuple))
            hint = at + ("; a condition on the parameters may be missing" if at else "")
            with suppress(NoValue):
                for y, row in enumerate(matrix, 1):
                    shares = [compile_formula(with_values(x, values_of(d)))(scope) for x in row]
                    if min(shares) < -1e-12 or abs(sum(shares) - 1) > 1e-9:
                        shown = ", ".join(f"{x:.4g}" for x in shares)
                        raise InputError(
                            f"noise: the labels of class {y} have the shares {shown}: no distribution{hint}"
                        )
                size = compile_formula(with_values(pivot, values_of(d)))(scope)
                signs.add(size > 0)
                if noise.correction == "backward" and (abs(size) < 1e-12 or len(signs) == 2):
                    raise _singular(d)


def _singular(d: Definition) -> InputError:
    is_free = any(x.value is None for x in d.parameters)
    hint = "; a condition on the parameters may be missing" if is_free else ""
    return InputError(f"noise: a backward correction needs an inverse, and the matrix can be singular{hint}")


def _check_inverse(d: Definition, determinant: t.Node) -> None:
    """Samples miss a zero at the end of a range, or at a large n. Where all is arithmetic, z3 rules one out."""
    enough_classes = t.Compare((">=",), (_N, t.number(d.min_classes)))
    conditions = [with_values(x, values_of(d)) for x in (t.Compare(("==",), (determinant, _ZERO)), *d.assumptions)]
    parts = [x for condition in conditions for x in t.walk(condition)]
    is_arithmetic = not any(isinstance(x, t.Call | t.Pow | t.Const) or getattr(x, "indices", ()) for x in parts)
    if is_arithmetic and not is_impossible([*conditions, enough_classes], d.classes):
        raise _singular(d)
