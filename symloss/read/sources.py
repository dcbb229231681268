"""A SOURCE on the command line, as the keys of a loss file: a path, a catalogue name or `file.py:name`."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import FunctionType

from symloss.read import catalogue
from symloss.read.core.files import parse_toml, read_text
from symloss.read.core.scope import suggestion
from symloss.syntax.definition import PROBABILITY_KINDS, SCORE_KINDS
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

KINDS = (*PROBABILITY_KINDS, *SCORE_KINDS)
LINKS = ("link", "inverse_link")
_FUNCTION = re.compile(r"(.+\.py):(\w+(?:\.\w+)?)", re.IGNORECASE)


@frozen
class Keyless:
    """A function that was given as the source. Which key it defines is known only once it has been read."""

    function: object


class Shared:
    """Under the key `shared`, it says that the flags are for two losses, so one need not use each parameter."""


def listed(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def with_plain_keys(table: Mapping[str, object]) -> dict[str, object]:
    """The table with its keys in lower case and joined by underscores, and without the values that are None."""
    found: dict[str, object] = {}
    for key, value in table.items():
        plain = re.sub(r"[\s-]+", "_", str(key).strip().lower())
        if value is not None and found.setdefault(plain, value) is not value:
            raise InputError(f"the key `{plain[:60]}` is given twice")
    return found


def section(name: str, given: object, keys: Sequence[str], example: str) -> dict[str, object]:
    """A table such as `[target]`, which may have only these keys."""
    if not isinstance(given, Mapping):
        raise InputError(f"`{name}` must be a table, with lines such as {example}")
    table = with_plain_keys(given)
    for key in table:
        if key not in keys:
            hint = suggestion(key, keys) or f" It has {', '.join(keys)}; any other key goes above that line."
            raise InputError(f"unknown key `{key[:60]}` under [{name}].{hint}")
    return table


def function_in(text: object, folder: Path, run: bool = False) -> object:
    """The function that `file.py:name` names. Any other value is returned as it is."""
    if not isinstance(text, str) or not (match := _FUNCTION.fullmatch(text.strip()[:4096])):
        return text
    from symloss.read.python import live, source

    name, _, method = match[2].partition(".")
    found = (live.from_running if run else source.from_file)(folder / match[1], name)
    if method and not isinstance(found, source.Class):
        raise InputError(f"`{name}` is not a class, so it has no method `{method}`")
    return replace(found, entry=method) if isinstance(found, source.Class) and method else found


def load(source: object, run: bool = False) -> dict[str, object]:
    if not isinstance(source, str):
        return {"name": getattr(source, "__name__", type(source).__name__), "loss": Keyless(source)}
    if match := _FUNCTION.fullmatch(source):
        return {"name": match[2], "loss": Keyless(function_in(source, Path(), run))}
    is_file = os.path.exists(source) and not os.path.isdir(source)
    if not is_file and (name := re.sub(r"[\s_]", "-", source.lower())) in catalogue.names():
        return parse_toml(catalogue.text(name))
    if not os.path.exists(source):
        close = suggestion(source, catalogue.names())
        raise InputError(f"there is no such file, and no such loss in the catalogue.{close}")
    if source.lower().endswith(".py"):
        raise InputError(f"name the function too, as in {Path(source).name}:my_loss")
    return with_functions(with_plain_keys(parse_toml(read_text(Path(source)))), Path(source).parent, run)


def with_functions(table: Mapping[str, object], folder: Path, run: bool = False) -> dict[str, object]:
    """The table with each value `file.py:name` replaced by that function. Only the loss's own file is ever `run`."""
    found = dict(table)
    for key in (key for key in (*KINDS, *LINKS) if key in table):
        try:
            found[key] = function_in(table[key], folder, run and key in KINDS)
        except InputError as error:
            raise InputError(f"{key}: {str(table[key]).rpartition(':')[0]}: {error}") from None
    if isinstance(claims := table.get("claims"), Mapping):
        found["claims"] = {key: function_in(value, folder) for key, value in claims.items()}
    return found


def files_of(source: object, overrides: Mapping[str, object]) -> tuple[str, ...]:
    """The files that reading this source opens, as absolute paths, whether or not they hold a valid loss."""
    paths = _python_files(overrides, Path())
    if not isinstance(source, str):
        paths += _python_files({"": source}, Path())
    elif match := _FUNCTION.fullmatch(source):
        paths.append(Path(match[1]))
    elif os.path.isfile(source):  # a pipe can be read only once
        paths.append(Path(source))
        with suppress(InputError):  # reading the source reports it
            paths += _python_files(parse_toml(read_text(Path(source))), Path(source).parent)
    return tuple(os.path.realpath(path) for path in paths if os.path.isfile(path))


def _python_files(table: Mapping[str, object], folder: Path) -> list[Path]:
    paths = []
    for value in table.values():
        for entry in value if isinstance(value, list | tuple) else [value]:
            if isinstance(entry, FunctionType):
                paths.append(Path(entry.__code__.co_filename))
            elif isinstance(entry, Mapping):
                paths += _python_files(entry, folder)
            elif isinstance(entry, str) and (match := _FUNCTION.fullmatch(entry.strip()[:4096])):
                paths.append(folder / match[1])
    return paths


def overridden(table: Mapping[str, object], overrides: Mapping[str, object]) -> dict[str, object]:
    """A defining key or a link replaces the source's; parameters, claims and assumptions add to its own."""
    merged = dict(table)
    for group in ((*KINDS, "name"), LINKS):
        if any(key in overrides for key in group if key != "name"):
            merged = {key: value for key, value in merged.items() if key not in group}
    for key, value in overrides.items():
        old = merged.get(key)
        if key in ("set", "assume"):
            value = listed(old) + listed(value)
        elif key not in KINDS and isinstance(old, Mapping) and isinstance(value, Mapping):
            value = {**old, **value}
        merged[key] = value
    return merged
