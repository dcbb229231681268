"""The author's macros: their definitions are read, and their uses are expanded."""

from __future__ import annotations

from collections import deque
from itertools import islice

from symloss.read.core import limits
from symloss.read.manuscript.tex import (
    Stream,
    Token,
    Tokens,
    made,
    take_argument,
    take_if,
    take_option,
    take_until,
    text_of,
)
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

_SIZES = ("\\big", "\\Big", "\\bigg", "\\Bigg")
_LOCAL = ("\\renewcommand", "\\RenewDocumentCommand", "\\def", "\\edef", "\\let")
"""What these define lapses with its group. A new name is simply kept, since TeX would refuse its use outside."""
_AS_IT_WAS = -1
r"""The depth of a token that `\let` has saved, and that no later macro of its name may touch."""
FROM_PACKAGES = r"""
\DeclarePairedDelimiter\abs\lvert\rvert \DeclarePairedDelimiter\norm\lVert\rVert
\newcommand\pdv[3][1]{\frac{\partial^{#1} #2}{\partial #3^{#1}}} \newcommand\dv[3][1]{\frac{d^{#1} #2}{d #3^{#1}}}
\def\dd{\mathrm{d}} \def\ensuremath#1{#1} \def\xspace{} \def\R{\mathbb{R}}
"""
"""What packages and MathJax provide. The author's own definitions replace these."""


@frozen
class Macro:
    r"""`ends` has, for each argument, the token that ends it in a `\def`, if one does; `start` precedes the first.

    With a `default`, the first argument is optional. A macro that `is_paired` may be given a size.
    """

    body: Tokens
    ends: tuple[str, ...] = ()
    start: tuple[str, ...] = ()
    default: Tokens | None = None
    is_paired: bool = False


class Macros:
    def __init__(self) -> None:
        self.known: dict[str, Macro] = {}
        self.produced = 0
        self._outside: list[dict[str, Macro | None]] = []  # for each open group, the meanings that it has replaced
        self._is_local, self._last = False, ""

    def open_group(self) -> None:
        self._outside.append({})

    def close_group(self) -> None:
        for name, macro in (self._outside.pop() if self._outside else {}).items():
            self.known.pop(name, None)
            self.known |= {name: macro} if macro else {}

    def handle(self, token: Token, stream: Stream) -> bool:
        """Read a definition, or put a macro's meaning back on the stream. False for any other token."""
        self._is_local, self._last = token.text in _LOCAL and self._last != "\\global", token.text
        match token.text:
            case "\\newcommand" | "\\renewcommand" | "\\providecommand" | "\\DeclareRobustCommand":
                take_if(stream, "*")
                name, macro = text_of(take_argument(stream)), _command(stream)
                if token.text != "\\providecommand" or name not in self.known:
                    self._define(name, macro)
            case "\\newenvironment" | "\\renewenvironment":
                take_if(stream, "*")
                name = text_of(take_argument(stream))
                self._define(f"\\begin{{{name}}}", _command(stream))
                self._define(f"\\end{{{name}}}", Macro(take_argument(stream)))
            case "\\NewDocumentCommand" | "\\RenewDocumentCommand" | "\\DeclareDocumentCommand":
                name, kinds, body = text_of(take_argument(stream)), take_argument(stream), take_argument(stream)
                if all(kind.text == "m" for kind in kinds):
                    self._define(name, Macro(body, ("",) * len(kinds)))
            case "\\def" | "\\gdef" | "\\edef" | "\\xdef":
                self._define(text_of(take_argument(stream)), _primitive(stream))
            case "\\let":
                name = text_of(take_argument(stream))
                take_if(stream, "=")
                other = [x._replace(depth=_AS_IT_WAS) for x in take_argument(stream)]
                self._define(name, self.known.get(text_of(other), Macro(other)))
            case "\\DeclareMathOperator":
                take_if(stream, "*")
                name, word = text_of(take_argument(stream)), text_of(take_argument(stream))
                self._define(name, Macro(made(word if word[:1] == "\\" else f"\\operatorname{{{word}}}", token)))
            case "\\DeclarePairedDelimiter" | "\\DeclarePairedDelimiterX":
                self._define(text_of(take_argument(stream)), _paired(token, stream))
            case "\\pdv" | "\\dv" if self._is_from_package(token.text) and _groups_ahead(stream) != 2:
                return False  # with one argument it is an operator, and with three a mixed derivative
            case name if name in self.known and token.depth != _AS_IT_WAS:
                stream.extendleft(reversed(self._expansion(token, stream)))
            case _:
                return False
        return True

    def _is_from_package(self, name: str) -> bool:
        return name in self.known and all(not x.place.file for x in self.known[name].body)

    def _define(self, name: str, macro: Macro) -> None:
        """A macro with conditionals is a program. It stays unknown, and so does a step that uses it."""
        words = [x.text for x in macro.body]
        if self._is_local and self._outside:
            self._outside[-1].setdefault(name, self.known.get(name))
        if any(x.startswith(("\\if", "\\@if", "\\If", "\\expandafter", "\\csname")) and x != "\\iff" for x in words):
            self.known.pop(name, None)
        elif name[:1] == "\\" and name not in ("\\[", "\\]", "\\left", "\\right", "\\frac", "\\text", "\\label"):
            self.known[name] = macro

    def _expansion(self, use: Token, stream: Stream) -> Tokens:
        macro, arguments = self.known[use.text], list[Tokens]()
        if use.depth >= limits.MACRO_DEPTH:
            raise InputError(f"{use.place}: `{use.text}` leads to macros more than {limits.MACRO_DEPTH} deep")
        if macro.is_paired and not take_if(stream, "*") and len(stream) > 1 and stream[1].text in _SIZES:
            take_option(stream)
        for text in macro.start:
            take_if(stream, text)
        for end in macro.ends:
            if macro.default is not None and not arguments:
                option = take_option(stream)
                arguments.append(macro.default if option is None else option)
            else:
                arguments.append(take_until(stream, end) if end else take_argument(stream))
        result, body = list[Token](), iter(macro.body)
        for token in body:
            if token.text == "#" and (token := next(body, token)).text in tuple("123456789")[: len(arguments)]:
                result += arguments[int(token.text) - 1]
            else:
                depth = _AS_IT_WAS if token.depth == _AS_IT_WAS else use.depth + 1
                result.append(Token(token.text, use.place, token.spaced, depth))
            if self.produced + len(result) > limits.EXPANDED_TOKENS:
                raise InputError(f"{use.place}: the macros expand to more than {limits.EXPANDED_TOKENS:,} tokens")
        self.produced += len(result) + 1
        return [x._replace(spaced=use.spaced) for x in result[:1]] + result[1:]


def _groups_ahead(stream: Stream) -> int:
    """How many arguments in braces come next, after an optional one."""
    ahead, groups = deque(islice(stream, limits.FORMULA_CHARACTERS // 10)), 0
    take_option(ahead)
    while ahead and ahead[0].text == "{":
        take_argument(ahead)
        groups += 1
    return groups


def _count(stream: Stream) -> int:
    digits = text_of(take_option(stream) or ())
    return int(digits) if digits in tuple("123456789") else 0


def _command(stream: Stream) -> Macro:
    count, default = _count(stream), take_option(stream)
    return Macro(take_argument(stream), ("",) * count, default=default)


def _primitive(stream: Stream) -> Macro:
    pattern = [x.text for x in take_until(stream, "{")]
    marks = [k for k, text in enumerate(pattern) if text == "#"]
    ends = ("".join(pattern[k + 2 : k + 3]).replace("#", "") for k in marks)
    return Macro(take_until(stream, "}"), tuple(ends), tuple(pattern[: min(marks, default=len(pattern))]))


def _paired(command: Token, stream: Stream) -> Macro:
    has_body = command.text.endswith("X")
    count = _count(stream) if has_body else 1
    left, right = text_of(take_argument(stream)), text_of(take_argument(stream))
    inside = text_of(take_argument(stream)) if has_body else "#1"
    return Macro(made(f"\\left{left} {inside} \\right{right}", command), ("",) * count, is_paired=True)
