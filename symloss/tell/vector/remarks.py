"""What is worth saying of a loss on vectors, though the kernel has not checked it."""

from __future__ import annotations

from symloss.record.prose import Remark
from symloss.tell.page.phrases import say


def convex_if_continuous() -> Remark:
    """The kernel does not check the continuity of a link."""
    words = "Where the loss is proper composite, and it and its link are continuous, the closure of $S$ is convex"
    return Remark((say(f"{words} [@vernet2011, Proposition 19]."),))
