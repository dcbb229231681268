"""Writing a file so that it is either complete or untouched."""

from __future__ import annotations

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from symloss.syntax.errors import InputError


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> Path:
    """Replace `path` in one step. Text is written as UTF-8; a link is followed, and permissions are kept."""
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    target = Path(os.path.realpath(path))
    draft = target.parent / f".symloss-{secrets.token_hex(6)}.tmp"
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            Path(path).write_bytes(data)  # a pipe or a device must not be replaced
            return Path(path)
        with open(draft, "xb") as stream:
            stream.write(data)
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
        raise InputError(f"cannot write {os.fspath(path)}: {cause}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
    return Path(path)
