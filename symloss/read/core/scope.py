"""The names that a formula may use, which depend on the key that it stands under."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from dataclasses import replace

from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen
from symloss.syntax.tree import Node

TAKES = ("probabilities", "scores", "probability", "score")
LABELS = ("index", "one-hot", "0/1", "-1/1", "class-code")

# For each key: its vectors, its numbers, its class indices, and the numbers that exist only with two classes.
_VARIABLES = {
    "loss": ("p", "", "y", "eta"),
    "partial_loss": ("p", "", "y", "eta"),
    "bayes_risk": ("p", "", "", "eta"),
    "regularizer": ("p", "", "", "eta"),
    "regret": ("p q", "", "", "eta"),
    "weight": ("", "c", "", ""),
    "pairwise_bayes_risk": ("", "eta", "", ""),
    "pairwise_loss": ("", "eta", "", ""),
    "line_loss": ("", "eta", "", ""),
    "margin": ("", "v", "", ""),
    "score_loss": ("v", "", "y", "v"),
    "link": ("p", "", "y", "eta"),
    "canonical_link": ("p", "", "y", "eta"),
    "inverse_link": ("v", "", "y", "v"),
    "gradient": ("v", "", "y k", "v"),
    "hessian": ("v", "", "y k m", "v"),
    "psi_transform": ("", "theta", "", ""),
    "domain": ("v", "", "", "v"),
    "cost": ("", "", "d y", ""),
}


@frozen
class Scope:
    """What one formula may mention. With `free_indices`, an unbound index runs over all classes.

    A `listed` formula is one entry of a list with one formula a class. Scores are `coded` if simplex-coded.
    The `indexed` parameters were declared with one class index. Of the `shapeless` ones, nothing was declared.
    `takes` and `labels` are one of `TAKES` and of `LABELS` if the user has said which, and else empty.
    """

    key: str
    vectors: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    indices: tuple[str, ...] = ()
    binary: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    functions: tuple[str, ...] = ()
    classes: int | None = None
    condition: bool = False
    free_indices: bool = False
    listed: bool = False
    coded: bool = False
    indexed: tuple[str, ...] = ()
    shapeless: tuple[str, ...] = ()
    takes: str = ""
    labels: str = ""
    dimension: Node | None = None
    """The number of scores, unless there is one a class."""
    lengths: tuple[tuple[str, Node], ...] = ()
    """The parameters at which a series ends, with their values."""
    undeclared: tuple[str, ...] = ()
    """The parameters that are just letters of a statement, of which no loss or assumption says anything."""
    centred: bool = False
    """Whether the scores sum to zero."""
    outputs_are_probabilities: bool = False
    """In a derivative: whether a letter such as `\\hat y`, which papers use for either, is a probability or a score."""

    def at(self, key: str) -> Scope:
        """The scope of the formula under `key`, with the same parameters and classes."""
        vectors, numbers, indices, binary = (tuple(names.split()) for names in _VARIABLES.get(key, ("",) * 4))
        return replace(self, key=key, vectors=vectors, numbers=numbers, indices=indices, binary=binary)

    def in_class_numbers(self) -> Scope:
        """The scope of a formula whose labels have been translated already, as one that was read from Python."""
        return replace(self, takes="", labels="index")

    def as_condition(self, *, free_indices: bool = False) -> Scope:
        return replace(self, condition=True, free_indices=free_indices)

    @property
    def scalars(self) -> tuple[str, ...]:
        return (*self.numbers, *self.indices, *self.binary, "n")

    def unknown(self, name: str, known: Iterable[str] = ()) -> str:
        """The message for a name that means nothing here."""
        variables = [*(f"{vector}[i]" for vector in self.vectors), *self.numbers, *self.indices]
        variables = [f"{word}_" if word in self.parameters else word for word in variables]
        allowed = f"; `{self.key}` is a formula in {', '.join(variables)}" if variables else ""
        name = name if len(name) <= 40 else name[:37] + "..."
        message = f"unknown name `{name}`{allowed}."
        close = (
            suggestion(
                name,
                [*self.parameters, *self.scalars, *known],
            )
            if len(name) > 1
            else ""
        )
        if self.key == "statement":
            return f"unknown name `{name}`.{close} A number is named by one Latin or Greek letter, perhaps with digits."
        if name in ("y", "p", "v") or not name.isalnum():
            return message + close
        if name in ("k", "c", "m", "M", "N") and self.vectors:
            close = " The number of classes is n."
        return f'{message}{close} If it is a parameter, declare it: {name} = "real" under [parameters], or --assume.'


def suggestion(word: str, known: Iterable[str]) -> str:
    by_lower = {name.lower(): name for name in reversed(list(known))}
    close = difflib.get_close_matches(word.lower()[:60], list(by_lower), n=1, cutoff=0.65)
    return f" Did you mean `{by_lower[close[0]]}`?" if close else ""


def placed(place: str, error: InputError) -> InputError:
    return InputError(f"{place}: {error}")
