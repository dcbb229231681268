"""Unexpected exceptions. The search is not trusted, so a fault in one method costs only what that method would find."""

from __future__ import annotations

import os

from symloss.syntax.errors import InputError


def debugging() -> bool:
    """With SYMLOSS_DEBUG=1 an unexpected exception is raised with its traceback, not turned into a reason."""
    return os.environ.get("SYMLOSS_DEBUG") == "1"


def tolerate(error: Exception) -> None:
    """Raise the error again if it is the user's to see."""
    if isinstance(error, InputError) or debugging():
        raise error


def fault(error: BaseException) -> str:
    message = " ".join(str(error).split())[:160]
    return f"an internal error ({type(error).__name__}{': ' if message else ''}{message})"
