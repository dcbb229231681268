"""Which of the user's SymPy symbols stands for which variable or parameter, so that results come back in them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import sympy as sp

from symloss.api import symbols
from symloss.syntax.errors import InputError

_VARIABLE_OF = {"weight": "c", "pairwise_bayes_risk": "eta", "pairwise_loss": "eta", "margin": "v"}
_ON_SCORES = ("margin", "score_loss", "inverse_link", "domain", "gradient", "hessian")
_FURTHER = {
    "cost": ("d",),
    "regret": ("q",),
    "gradient": ("k",),
    "hessian": ("k", "m"),
    "psi_transform": ("theta",),
    "regret_bound": ("theta",),
    "weight": ("c",),
}
_SIGNS = {"positive": sp.Gt, "negative": sp.Lt, "nonnegative": sp.Ge, "nonpositive": sp.Le, "nonzero": sp.Ne}
_NO_PREDICTION = ("domain", "cost")


_TAKES_A_CLASS = (sp.Indexed, sp.KroneckerDelta, sp.core.relational.Relational)


def is_series(loop: sp.Sum | sp.Product) -> bool:
    """Whether an index is used, but neither picks an entry nor is compared with a class, as in a Taylor sum."""
    places = [x for x in sp.preorder_traversal(loop.function) if isinstance(x, _TAKES_A_CLASS)]
    indices = loop.variables
    return loop.function.has(*indices) and not any(x.has(*indices) for x in places)


def name_of(symbol: Any) -> str:
    r"""The plain name of a symbol or of text: `\alpha`, `α` and `alpha` are one, and `w_{1}` is `w_1`."""
    written = symbol if isinstance(symbol, str) else symbol.name

    def spelled(match: re.Match[str]) -> str:
        *_, case, _, letter = ["", "", *unicodedata.name(match[0], "").replace("LAMDA", "LAMBDA").split()]
        return letter.capitalize() if case == "CAPITAL" else letter.lower()

    return re.sub(r"[\u0391-\u03c9]", spelled, re.sub(r"[\\{}]", "", written))


def _free(parts: Iterable[sp.Basic]) -> tuple[list[Any], list[Any], list[Any]]:
    """The free numbers, the vectors, and those of the numbers that are used as indices."""
    numbers, vectors, indices = dict[Any, None](), dict[Any, None](), dict[Any, None]()

    def visit(x: sp.Basic, bound: frozenset[Any], as_index: bool) -> None:
        if isinstance(x, sp.Indexed):
            vectors[x.base] = None
            for entry in x.indices:
                visit(entry, bound, True)
        elif isinstance(x, sp.Symbol | sp.IndexedBase | sp.Idx):
            if x not in bound:
                numbers[x] = None
                indices.update({x: None} if as_index else {})
        else:
            binds = isinstance(x, sp.Sum | sp.Product | sp.Integral | sp.Subs)
            newly_bound = x.variables if binds else x.bound_symbols if isinstance(x, symbols.OverClasses) else ()
            for arg in x.args:
                visit(arg, bound | set(newly_bound), as_index)

    for part in parts:
        visit(part, frozenset(), False)
    return list(numbers), list(vectors), list(indices)


@dataclass
class Vocabulary:
    """A vector is an `IndexedBase`, or the tuple of its entries if the user wrote `p1, p2, p3`."""

    numbers: dict[str, Any] = field(default_factory=dict)
    vectors: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
    functions: dict[str, Any] = field(default_factory=dict)
    entries: dict[Any, tuple[str, int]] = field(default_factory=dict)
    roles: dict[tuple[str, bool], str] = field(default_factory=dict)
    """The variable that a user's name stands for, as a vector or not."""

    def copy(self) -> Vocabulary:
        return Vocabulary(*(dict(table) for table in vars(self).values()))

    def declare(self, parts: Sequence[sp.Basic]) -> None:
        """Every symbol of these conditions or values is a parameter, but for `n` and class indices."""
        numbers, vectors, indices = _free(parts)
        for x in (*numbers, *vectors):
            if x not in indices and name_of(x) != "n" and self.roles.get((name_of(x), False)) != "n":
                self.parameters.setdefault(name_of(x), x)

    def learn_class_count(self, parts: Sequence[sp.Basic]) -> None:
        """The symbol that a `Sum` over entries runs up to is the number of classes, whatever its name."""
        free = _free(parts)
        for loop in (x for part in parts for x in sp.preorder_traversal(part) if isinstance(x, sp.Sum | sp.Product)):
            for top in (limit[-1] for limit in loop.limits if not is_series(loop)):
                counts = [x for x in _free([top])[0] if x in free[0] and x not in free[2] and name_of(x) != "y"]
                if len(counts) == 1 and "n" not in self.numbers:
                    self.assign(counts[0], "n", False)

    def learn(self, key: str, parts: Sequence[sp.Basic], declared: Collection[str], is_claim: bool = False) -> None:
        """Give each symbol in the formulas for `key` its role. What is left over is a parameter."""
        self.learn_class_count(parts)
        numbers, vectors, indices = _free(parts)
        main = "v" if key in _ON_SCORES or key == "decode" and "v" in map(name_of, numbers + vectors) else "p"
        known = {"n", "y", main, *(("eta",) if main == "p" else ()), *_FURTHER.get(key, ())}
        for group, is_vector in ((numbers, False), (vectors, True)):
            for x in list(group):
                name, entry = name_of(x), re.fullmatch(r"([pqv])_?(\d+)", name_of(x))
                if name in declared or name in self.parameters:
                    self.parameters.setdefault(name, x)
                elif entry and entry[1] in known and not is_vector:
                    self.entries[x] = entry[1], int(entry[2])
                elif name in known and (name, is_vector) not in self.roles:
                    self.assign(x, "eta" if name == "p" and not is_vector else name, is_vector)
                elif (name, is_vector) not in self.roles:
                    continue
                group.remove(x)
        used = _free(parts)
        met = {self.role(x, is_vector) for group, is_vector in ((used[0], False), (used[1], True)) for x in group}
        met |= {self.entries[x][0] for x in used[0] if x in self.entries}
        if not is_claim and met.isdisjoint({main, "eta", _VARIABLE_OF.get(key)} - {None}) and key not in _NO_PREDICTION:
            self._guess_variable(key, main, numbers, vectors, indices)
        labels = [x for x in numbers if x in indices]
        if len(labels) == 1 and "y" not in met and key not in _NO_PREDICTION:
            self.assign(labels[0], "y", False)
        for x in (*numbers, *vectors):
            if x not in labels:
                self.parameters.setdefault(name_of(x), x)

    def _guess_variable(self, key: str, main: str, numbers: list[Any], vectors: list[Any], indices: list[Any]) -> None:
        """A formula that lacks the usual variable is in its one symbol that is not declared a parameter."""
        choices = vectors or [x for x in numbers if x not in indices]
        if len(choices) > 1:
            listed = ", ".join(map(name_of, choices))
            raise InputError(
                f"{key}: which of {listed} is the variable? Declare the others in `assume` or `parameters`"
            )
        for x in choices:
            role = main if vectors else _VARIABLE_OF.get(key, "v" if main == "v" else "eta")
            self.assign(x, role, bool(vectors))
            (vectors or numbers).remove(x)
            return

    def assign(self, symbol: Any, role: str, is_vector: bool) -> None:
        self.roles[name_of(symbol), is_vector] = role
        table = self.vectors if is_vector else self.numbers
        if table.get(role) in (None, symbols.n):  # `class_sum` brings its own n, which gives way to the user's
            table[role] = symbol

    def role(self, symbol: Any, is_vector: bool) -> str | None:
        return self.roles.get((name_of(symbol), is_vector))

    def sign_conditions(self) -> list[sp.Basic]:
        """What the parameters' SymPy assumptions say. SymPy has already used them, so the derivation must as well."""
        conditions = []
        for x in self.parameters.values():
            if isinstance(x, sp.Symbol) and (sign := next((s for s in _SIGNS if getattr(x, f"is_{s}")), None)):
                conditions.append(_SIGNS[sign](x, 0, evaluate=False))
        return conditions

    def listed(self, role: str, classes: int | None) -> tuple[sp.Expr, ...] | None:
        """The entries of a vector, if the user writes this loss without indices."""
        if classes is None or role in self.vectors:
            return None
        by_position = {position: x for x, (name, position) in self.entries.items() if name == role}
        if role == "p" and classes == 2 and not by_position and "eta" in self.numbers:
            return self.numbers["eta"], 1 - self.numbers["eta"]
        if not self.entries:
            return None
        joint = "_" if "_" in next(iter(self.entries)).name else ""
        return tuple(by_position.get(k, sp.Symbol(f"{role}{joint}{k}")) for k in range(1, classes + 1))

    def variable(self, name: str, is_vector: bool, parameters: Collection[str]) -> Any:
        """The user's symbol, or ours; that gets a trailing underscore if the user has taken its name."""
        if name in (table := self.vectors if is_vector else self.numbers):
            return table[name]
        taken = name in parameters or any(self.roles.get((name, kind), name) != name for kind in (False, True))
        written = name + "_" * taken
        if is_vector:
            return sp.IndexedBase(written)
        return sp.Symbol(written) if name in ("v", "eta", "c", "theta") else symbols.index(written)
