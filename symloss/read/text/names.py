"""What each letter stands for. A declared parameter comes first, then the canonical names, then their aliases."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from symloss.read.core import functions
from symloss.read.core import values as v
from symloss.read.core.scope import Scope
from symloss.read.text.examples import Batch
from symloss.read.text.spelling import GREEK
from symloss.read.text.tokens import PROBABILITIES, SCORES, Token
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

_CONSTANTS = {name: name for name in t.CONSTANTS} | {"inf": "oo", "True": "true", "False": "false"}
SURE_SCORES = ("v", "z", "f", "logits", "scores")
SURE_PROBABILITIES = tuple(name for name in PROBABILITIES if name not in SCORES)
_TIES = "`argmax` does not say how ties are broken; compare with the maximum, as in ind(p[y] < max(p[i] for i))"
_REFUSED = {
    **dict.fromkeys(("\\arg", "argmax", "\\argmax", "arg", "argmin", "\\argmin"), _TIES),
    **dict.fromkeys(("\\dots", "\\ldots", "\\cdots"), "dots cannot be filled in; write a sum over the classes"),
    **dict.fromkeys(
        ("\\setE", "E"), "an expectation is not read (and Euler's number is e); give the loss of one example"
    ),
    "\\int": "write an integral as integral(f, t, a, b)",
    "\\lg": "`\\lg` has several meanings; write \\log_2 or \\log_{10}",
    **dict.fromkeys(("\\wedge", "\\vee"), "write a minimum as \\min(a, b), and a maximum as \\max(a, b)"),
    "\\pm": "`\\pm` stands for two formulas; give them as a list",
    "\\over": "write a fraction as \\frac{a}{b}",
}


def _is_letter(name: str) -> bool:
    letter = name.removeprefix("hat ")
    return (len(letter) == 1 and letter.isalpha()) or letter in GREEK.values()


def _has_factor_c(tokens: Sequence[Token]) -> bool:
    r"""Whether C is just the first factor of a term, as in C \sum_j or C \max(...)."""
    places = [k for k, token in enumerate(tokens) if token.text == "C"]
    return bool(places) and all(
        (k == 0 or tokens[k - 1].kind == "SIGN")
        and any(x.kind in ("FUNCTION", "OPEN") or x.text in ("*", "\\cdot") for x in tokens[k + 1 : k + 2])
        for k in places
    )


class Names:
    """The names of one formula, under one reading.

    With `single`, the prediction is the number eta or v. With `one_hot`, y is a vector. `heading` holds the letters
    on the left-hand side, which may rename the prediction and the true class. `by` renames a derivative's indices.
    With a `batch`, the formula is read for one of its examples.
    """

    def __init__(
        self,
        scope: Scope,
        tokens: Sequence[Token],
        heading: Sequence[str],
        by: Mapping[str, str],
        single: bool,
        one_hot: bool,
        batch: Batch | None = None,
    ):
        self.scope, self.heading, self.single, self.one_hot = scope, heading, single, one_hot
        self.by, self.batch = by, batch
        self.in_batch = False
        self.bound: list[str] = []
        self.spelling: dict[str, str] = {}
        self.defined: dict[str, Callable[[], v.Value]] = {}
        """The letters that a clause after the formula defines."""
        self.unknown: set[str] = set()
        """The letters that nothing shows to be numbers, and that may be functions."""
        self.written = {token.text for token in tokens if token.kind == "NAME"}
        self.counts = {"n", "K", "C", *upper_limits(tokens)}
        self.counts -= {*scope.indices, *scope.numbers}
        if scope.key in ("margin", "weight") or _has_factor_c(tokens):  # a constant, as in a support vector machine
            self.counts.discard("C")

    def is_free(self, name: str) -> bool:
        """Whether a sum may bind this name without hiding anything."""
        taken = (*self.bound, *self.scope.parameters, *self.scope.scalars, *self.counts, "Y", "e")
        return name not in taken and not (self.scope.indices and name in self.heading) and not self.vector_of(name)

    def vector_of(self, name: str) -> str:
        vectors = self.scope.vectors
        if self.scope.key == "statement":  # its letters have no aliases
            return name if name in vectors else ""
        if "q" in vectors:
            return {"p": "p", "q": "q", "hat p": "q", "hat eta": "q"}.get(name, "")
        if vectors == ("v", "p"):  # a derivative, which may be written in the probabilities too
            if name in SCORES and name not in SURE_SCORES and self.scope.outputs_are_probabilities:
                return "p"
            return "v" if name in SCORES else "p" if name in PROBABILITIES else ""
        return vectors[0] if vectors and name in (PROBABILITIES if "p" in vectors else SCORES) else ""

    def spelled(self, role: str, name: str) -> None:
        """Two spellings of one variable are two things to their author, so neither is guessed."""
        first = self.spelling.setdefault(role, name)
        if first != name:
            raise InputError(f"`{first}` and `{name}` cannot both stand for {role}; if one is a parameter, declare it")

    def index(self, name: str) -> t.Node:
        if name in self.bound:
            return t.Var(name)
        if name in self.scope.parameters:
            raise InputError(f"`{name}` is a parameter, and cannot be an index")
        name = name.removesuffix("_")
        if name in self.by or name in self.by.values():
            self.spelled(f"the index {self.by.get(name, name)}", name)
            return t.Var(self.by.get(name, name))
        if name in self.counts:
            self.spelled("the number of classes", name)
            return v.N
        if "y" in self.scope.indices and (
            name in ("y", "Y", "t") or name in self.heading and name not in self.scope.indices
        ):
            if self.one_hot:
                raise InputError("y is used both as the true class and as a vector; the one-hot vector is e_y")
            self.spelled("the true class", name)
            return v.Y
        if name in self.scope.indices or (self.scope.free_indices and name.isalpha() and name != "y"):
            return t.Var(name)
        if name == "y":
            raise InputError(self.scope.unknown(name))
        hint = " (the true class is y)" if self.scope.indices else ""
        raise InputError(
            f"the index `{name}` belongs to no sum{hint}; a sum reaches only to the next + or -, so bracket its terms"
        )

    def value(self, name: str, subscripted: bool) -> v.Value:
        scope = self.scope
        if name in self.bound and not (subscripted and name == "y"):
            return t.Var(name)
        if name in scope.parameters:
            return t.Param(name)
        if name in self.defined:
            return self.defined[name]()
        name = name.removesuffix("_")
        if self.batch and name == self.batch.size:
            if self.in_batch:
                raise InputError(f"`{name}` counts the examples, so the loss of one cannot depend on it")
            return v.ONE
        if name == "y" and "y" in scope.indices and (subscripted or self.one_hot):
            return v.vector("y")
        if name in (*scope.numbers, *scope.indices, *self.by):
            return self.number(name) if name in scope.numbers else self.index(name)
        if (
            name == "eta"
            and "eta" in scope.binary
            and not subscripted
            and ("q" in scope.vectors or "p" in self.written)
        ):
            return t.Var("eta")
        renamed = name in self.heading and _is_letter(name) and name not in ("y", "Y", "e")
        if renamed and scope.indices and self.spelling.get("the true class") == name:
            return v.Y
        role = self.vector_of(name)
        if not role and renamed and scope.vectors and not self.prediction_is_written():
            role = "p" if scope.outputs_are_probabilities else scope.vectors[0]
        if role:
            self.spelled(role, name)
            if self.single and "q" in scope.vectors:  # a regret has two predictions
                return t.Var(role, (v.ONE,))
            if self.single:
                return t.Var("eta" if role == "p" else "v")
            return v.vector(role, of_scores=role == "v" and scope.dimension is not None)
        if name in self.counts and (not scope.numbers or name == "n" or self.written & set(scope.numbers)):
            self.spelled("the number of classes", name)
            return v.N
        if name in _CONSTANTS:
            return t.Const(_CONSTANTS[name])
        if name == "Y" and scope.indices:
            return self.index(name)
        if (
            scope.key == "margin"
            and name in ("y", "Y")
            and any(self.may_be_number(other) for other in self.written - {name})
        ):
            return v.Y
        if scope.numbers and self.may_be_number(name) and not self.canonical_is_written():
            return self.number(name)
        if scope.free_indices and name in "ijkl":
            return t.Var(name)
        if scope.vectors and name in ("i", "j"):
            return self.index(name)
        message = _REFUSED.get(name) or scope.unknown(
            name, () if _is_letter(name) else [*GREEK.values(), *functions.NAMES]
        )
        if name in SURE_SCORES and scope.key == "loss":
            message += " A loss on scores is a `score_loss`."
        if name not in _REFUSED and _is_letter(name) and scope.vectors and not self.prediction_is_written():
            message += f" If it is the prediction, say so with a left-hand side: L({name}) = ..."
        raise InputError(message)

    def prediction_is_written(self) -> bool:
        return any(self.vector_of(name) for name in self.written - {*self.scope.parameters, *self.defined})

    def canonical_is_written(self) -> bool:
        name = self.scope.numbers[0]
        return (f"{name}_" if name in self.scope.parameters else name) in self.written

    def may_be_number(self, name: str) -> bool:
        return _is_letter(name) and name not in (*self.scope.parameters, *self.bound, "e", "pi", "n", "E", "I", "Phi")

    def number(self, name: str) -> t.Node:
        self.spelled("the variable", name)
        return t.Var(self.scope.numbers[0])


def upper_limits(tokens: Sequence[Token]) -> set[str]:
    """Letters that end a range from 1, as the k of \\sum_{j=1}^k."""
    found, closes, opened = set(), {}, list[int]()
    for position, token in enumerate(tokens):
        if token.kind == "OPEN":
            opened.append(position)
        elif token.kind == "CLOSE":
            closes[opened.pop()] = position
    texts = [token.text for token in tokens]
    for start, end in closes.items():
        if start > 1 and texts[start - 2] in ("sum", "prod", "max", "min") and "=" in texts[start:end]:
            above = [text for text in texts[end + 1 : end + 4] if text != "{"]
            found |= set(above[1:2]) if above[:1] == ["^"] else set()
    starts = {a for a, b in zip(texts, texts[1:]) if b in ("=", "!=", "<")}
    return found & set("kcdmMLJN") - starts
