"""Immutable dataclasses that are quick to import.

`dataclass(frozen=True)` compiles six methods for each class, which would take a sixth of a command's start. Here only
`__init__` is compiled, and the others read the fields.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import FrozenInstanceError, dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

Class = TypeVar("Class", bound=type)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: Class) -> Class:
    """In place of `dataclass(frozen=True)`, for a class that defines no equality or hash of its own."""
    declared = fields(dataclass(cls, eq=False, repr=False))
    names, shown = {x.name for x in declared}, [x.name for x in declared if x.repr]
    compared = _values_of([x.name for x in declared if x.compare])

    def __eq__(self: Any, other: Any) -> Any:
        return compared(self) == compared(other) if type(other) is type(self) else NotImplemented

    def __hash__(self: Any) -> int:
        return hash(compared(self))

    def __repr__(self: Any) -> str:
        return f"{type(self).__qualname__}({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    def __setattr__(self: Any, name: str, value: object) -> None:
        """Each field is set once, by `__init__`."""
        known = self.__dict__
        if name in known or name not in names:
            raise FrozenInstanceError(f"cannot assign to field {name!r}")
        known[name] = value

    def __delattr__(self: Any, name: str) -> None:
        raise FrozenInstanceError(f"cannot delete field {name!r}")

    for method in (__eq__, __hash__, __repr__, __setattr__, __delattr__):
        setattr(cls, method.__name__, method)
    return cls


def _values_of(names: list[str]) -> Callable[[object], tuple[object, ...]]:
    if len(names) == 1:  # `attrgetter` would give the value, and not a tuple.
        (name,) = names
        return lambda instance: (getattr(instance, name),)
    return attrgetter(*names) if names else lambda instance: ()
