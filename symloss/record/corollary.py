"""A proposition that cites others, and can do without them."""

from __future__ import annotations

from dataclasses import dataclass

from symloss.record.prose import Block, Theorem


@dataclass(frozen=True)
class Corollary(Theorem):
    """On a page that lacks one of the propositions that it `cites`, its proof is `alone`."""

    cites: tuple[str, ...] = ()
    alone: tuple[Block, ...] = ()
