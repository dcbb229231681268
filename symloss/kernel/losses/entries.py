"""Hypotheses on the entries of an indexed parameter. `min_i w_i > 0` is about every class, its denial about some."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp
from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Fact, differs, indices_in, mentions
from symloss.algebra.continuity import solve_linear
from symloss.algebra.signs import evident
from symloss.algebra.terms import ONE, Entry
from symloss.kernel.losses.loss import Loss
from symloss.syntax.frozen import frozen

FIRST, SECOND = tm.Index("i"), tm.Index("j")
NUMBERS = {FIRST: ONE, SECOND: sp.Integer(2)}


@frozen
class Quantified:
    """`body relation 0` for every class `FIRST` and every other class `SECOND`; or else for some such classes."""

    is_universal: bool
    body: Expr
    relation: str

    @property
    def instance(self) -> Fact:
        """What it says of the classes 1 and 2."""
        return tm.substitute(self.body, NUMBERS), self.relation


def extremum(kind: type[tm.Over], body: Expr) -> Expr:
    """Over all classes `FIRST` and all others `SECOND`, in the form in which such a formula is read."""
    if SECOND in tm.symbols(body):
        body = kind.of(SECOND, tm.If(differs(FIRST, SECOND), body, tm.substitute(body, NUMBERS)))
    return kind.of(FIRST, body)


def _body_of(x: Expr) -> Expr | None:
    """The term of which x is the `extremum`."""
    if not isinstance(x, tm.ClassMax | tm.ClassMin):
        return None
    body = x.at(FIRST)[0]
    if isinstance(body, type(x)) and isinstance(choice := body.at(SECOND)[0], tm.If):
        body = choice.args[1]
    return body if extremum(type(x), body) == x else None


def quantified(on: Expr, relation: str) -> Quantified | None:
    """What `on relation 0` says of single classes, if `on` is an extremum plus a constant, or max f - min f."""
    x = next((term for term in sp.Add.make_args(on) if isinstance(term, tm.ClassMax | tm.ClassMin)), on)
    if indices_in(on) or (body := _body_of(x)) is None:
        return None
    is_greatest, rest = isinstance(x, tm.ClassMax), on - x
    if relation not in ("==", "!="):
        return Quantified(("<" in relation) == is_greatest, body + rest, relation)
    if is_greatest and SECOND not in tm.symbols(body) and rest == -extremum(tm.ClassMin, body):
        if relation == "==":
            return Quantified(True, body - tm.substitute(body, NUMBERS), "==")
        return Quantified(False, body - tm.substitute(body, {FIRST: SECOND}), ">")
    if rest == 0 and isinstance(body, tm.Greatest) and body == tm.absolute(body.args[0]):
        inner = next(arg for arg in body.args if not arg.could_extract_minus_sign())
        return Quantified((relation == "==") == is_greatest, inner, relation)
    return None


def narrowed(loss: Loss, on: Expr, relation: str) -> Loss:
    """As `Loss.assuming`. Moreover a bound on an extremum bounds each entry, and an equation fixes entries."""
    each = quantified(on, relation)
    if each is None:
        solved = _solved(loss, on) if relation == "==" else None
        return solved or loss.assuming(on, relation)
    if not each.is_universal:
        return loss.assuming(on, relation)
    if each.relation == "==":
        return _solved(loss, each.body) or loss.assuming(on, relation)
    if SECOND not in tm.symbols(each.body):
        loss = _with_universal(loss, [(each.body, each.relation)])
    return loss if evident(on, relation, loss.ctx) else loss.assuming(on, relation)


def _with_universal(loss: Loss, facts: list[Fact]) -> Loss:
    new = (fact for fact in facts if not evident(*fact, loss.ctx))
    return replace(loss, ctx=replace(loss.ctx, universal=(*loss.ctx.universal, *new)))


def _solved(loss: Loss, equation: Expr) -> Loss | None:
    """With the equation solved for an entry. It holds for all values of its indices that differ from one another."""
    indices = set(indices_in(equation))
    entries = (x for x in tm.subterms(equation) if isinstance(x, Entry) and set(indices_in(x)) == indices)
    for entry in reversed(tm.ordered(x for x in entries if tm.is_closed(x))):
        is_plain = all(at.is_Integer or at in indices for at in entry.args[1:])
        if not is_plain or (root := solve_linear(equation, entry, loss.ctx)) is None or mentions(root, tm.Over):
            continue
        if loss.ctx.explicit and not indices:
            return loss.fixing({entry: root})
        general, formula = _for_any_entry(entry, root)
        loss = replace(loss, values=(*loss.values, (general, formula)))
        facts = tuple(dict.fromkeys((loss.known(x), relation) for x, relation in loss.ctx.facts))
        universal = [(loss.known(x), relation) for x, relation in loss.ctx.universal]
        loss = replace(loss, ctx=replace(loss.ctx, facts=facts))
        loss = _with_universal(loss, [fact for fact in universal if indices_in(fact[0])])
        constant = (fact for fact in universal if not indices_in(fact[0]) and not evident(*fact, loss.ctx))
        return replace(loss, ctx=loss.ctx.assume(*constant))
    return None


def _for_any_entry(entry: Expr, root: Expr) -> tuple[Expr, Expr]:
    """A general entry of the parameter, and its value: the root where it is the given entry, and itself elsewhere."""
    places = [tm.Index(f"place{k}") for k in range(len(entry.args) - 1)]
    general, renaming, tests = Entry(entry.args[0], *places), dict[Expr, Expr](), []
    for place, at in zip(places, entry.args[1:]):
        if at.is_Integer or at in renaming:
            tests.append(tm.IsZero(place - renaming.get(at, at)))
        else:
            renaming[at] = place
    if len(renaming) == 2 and tm.substitute(root - entry, {SECOND: FIRST}) != 0:
        tests.append(differs(*renaming.values()))
    return general, tm.If(sp.Mul(*tests), tm.substitute(root, renaming), general)
