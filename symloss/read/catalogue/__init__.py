"""The standard losses and links, as ordinary files that hold definitions only."""

from __future__ import annotations

from pathlib import Path

from symloss.syntax.errors import InputError

_FOLDER = Path(__file__).parent


def names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))


def text(name: str) -> str:
    """The loss file with this name."""
    if name not in names():
        from symloss.read.core.scope import suggestion

        raise InputError(f"the catalogue has no loss `{name[:60]}`.{suggestion(name, names())}")
    return (_FOLDER / f"{name}.toml").read_text(encoding="utf-8")


def link_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (_FOLDER / "links").glob("*.toml")))


def link_text(name: str) -> str:
    """The file of one of `link_names`. It holds the key `inverse_link`."""
    return (_FOLDER / "links" / f"{name}.toml").read_text(encoding="utf-8")
