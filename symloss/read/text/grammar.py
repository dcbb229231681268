"""Tokens to a parse tree, by the grammar in formula.lark; and the parts of that tree by name."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import lark

from symloss.read.text.spelling import Misread
from symloss.read.text.tokens import Token
from symloss.syntax.frozen import frozen


@frozen
class Branch:
    """A rule of the grammar, and what it matched."""

    kind: str
    parts: tuple[Part, ...]
    text = ""

    @property
    def position(self) -> int:
        return self.parts[0].position


Part = Branch | Token


class _Given(lark.lexer.Lexer):
    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, tokens: Any) -> Iterator[lark.Token]:  # type: ignore[override]
        return (lark.Token(token.kind, token) for token in tokens)


class _Builder(lark.Transformer[lark.Token, Branch]):
    def __default__(self, data: str, children: list[Any], meta: object) -> Any:
        if data.startswith("_"):
            return lark.Tree(data, children)
        return Branch(str(data), tuple(x.value if isinstance(x, lark.Token) else x for x in children))


@cache
def _parser() -> lark.Lark:
    grammar = Path(__file__).with_name("formula.lark").read_text(encoding="utf-8")
    return lark.Lark(grammar, parser="lalr", lexer=_Given, transformer=_Builder())


def parse(tokens: Sequence[Token], end: int) -> Branch:
    try:
        return _parser().parse(tokens)  # type: ignore[arg-type, return-value]
    except lark.UnexpectedToken as error:
        token = error.token.value
        if not isinstance(token, Token):
            missing = "`else` is missing" if "_ELSE" in error.expected else "the formula ends too soon"
            raise Misread(missing, end) from None
        what = f"`{token.text}`" if token.text else "this"
        raise Misread(f"{what} was not expected here", token.position) from None


def parts(part: Part) -> tuple[Part, ...]:
    return part.parts if isinstance(part, Branch) else ()


def leaves(part: Part) -> Iterator[Token]:
    if isinstance(part, Token):
        yield part
    for inner in parts(part):
        yield from leaves(inner)


def core(part: Part) -> Part:
    """The part without the braces and the rules of one child that wrap it."""
    while True:
        inside = parts(part)
        if part.kind in ("sum", "term", "factor") and len(inside) == 1:
            part = inside[0]
        elif part.kind == "group" and len(inside) == 3 and inside[0].text == "{":
            part = inside[1]
        else:
            return part


def items(part: Part) -> tuple[Part, ...]:
    """What stands between the commas of a group; anything else is its own single item."""
    part = core(part)
    return parts(part)[1:-1] if part.kind == "group" else (part,)
