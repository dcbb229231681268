"""Rules and proofs. A rule takes a goal and a certificate, and returns the goals that together imply it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pkgutil import walk_packages
from types import ModuleType
from typing import Any, TypeVar

from symloss.algebra.terms import Unsupported
from symloss.kernel.core.goals import Goal, Rejected, SideCondition, require
from symloss.syntax.frozen import frozen

Function = TypeVar("Function", bound=Callable[..., list[Goal]])


def rule(*kinds: type[Goal]) -> Callable[[Function], Function]:
    """Mark a function as a rule for these kinds of goal. Its docstring is its statement."""

    def mark(function: Function) -> Function:
        function.proves = kinds  # type: ignore[attr-defined]
        return function

    return mark


@frozen
class Rule:
    proves: tuple[type[Goal], ...]
    function: Callable[..., list[Goal]]

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @property
    def statement(self) -> str:
        return " ".join((self.function.__doc__ or "").split())


def modules_in(package: ModuleType) -> list[ModuleType]:
    """All of its folder and of those below, in the order of their names."""
    return [import_module(x.name) for x in walk_packages(package.__path__, f"{package.__name__}.")]


class Rulebook(dict[str, Rule]):
    """The rules that these modules define, by name. Saved proofs hold the names of rules and of their arguments."""

    def __init__(self, *modules: ModuleType) -> None:
        for module in modules:
            for name, function in vars(module).items():
                if hasattr(function, "proves") and function.__module__ == module.__name__:
                    require(name not in self, f"two rules are named {name}")
                    self[name] = Rule(function.proves, function)

    def apply(self, name: str, goal: Goal, certificate: Mapping[str, Any]) -> list[Goal]:
        """All that the rule asks for; what it cannot check, it rejects."""
        require(name in self, f"there is no rule named {name!r}")
        require(isinstance(goal, self[name].proves), f"the rule {name} does not prove a statement of this kind")
        try:
            self[name].signature.bind(goal, **certificate)
        except TypeError as error:
            raise Rejected(f"the certificate does not fit the rule {name}: {error}") from None
        try:
            return self[name].function(goal, **certificate)
        except Unsupported as error:
            raise Rejected(str(error)) from error

    def premises_of(self, name: str, goal: Goal, certificate: Mapping[str, Any]) -> list[Goal]:
        """What is left to prove after the rule."""
        return [x for x in self.apply(name, goal, certificate) if not isinstance(x, SideCondition)]


@dataclass(frozen=True, eq=False)
class Proof:
    """A proof as the search holds it, with each goal at hand. It counts for nothing until it is replayed."""

    rule: str
    goal: Any
    certificate: Mapping[str, Any]
    premises: tuple[Proof, ...] = ()

    def __iter__(self) -> Iterator[Proof]:
        yield self
        for premise in self.premises:
            yield from premise


@dataclass(frozen=True, eq=False)
class Checked(Proof):
    """A proof that has been replayed. Only the kernel builds one. `conditions` are the step's evident ones."""

    premises: tuple[Checked, ...] = ()
    conditions: tuple[SideCondition, ...] = ()

    def __iter__(self) -> Iterator[Checked]:
        """Each step once, though several may rest on it."""
        seen, pending = set(), [self]
        while pending:
            step = pending.pop()
            if step not in seen:
                seen.add(step)
                pending += reversed(step.premises)
                yield step

    @property
    def uses(self) -> tuple[Any, ...]:
        """The goals that it cites, however indirectly."""
        return tuple(dict.fromkeys(step.goal for step in self if step.rule == "cite"))

    @property
    def assumes(self) -> tuple[Any, ...]:
        """The goals that it takes for granted. It is a proof only if there are none."""
        return tuple(dict.fromkeys(step.goal for step in self if step.rule == ASSUMPTION))


ASSUMPTION = "assumption"
"""It stands in place of a rule's name where a goal is taken for granted."""
