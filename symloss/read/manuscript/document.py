r"""A manuscript's displays, comments and prose in reading order, with its `\input` files and macros put in."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from symloss.read.core import limits
from symloss.read.core.files import read_text
from symloss.read.core.scope import placed
from symloss.read.manuscript.macros import FROM_PACKAGES, Macros
from symloss.read.manuscript.tex import (
    PARAGRAPH,
    Stream,
    Token,
    Tokens,
    take_argument,
    take_option,
    text_of,
    tokens_of,
)
from symloss.record.manuscript import MARKDOWN_SUFFIXES, Place
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

_DISPLAY = re.compile(
    r"\\begin\{((?:equation|align|flalign|x*alignat|gather|multline|eqnarray|displaymath|IEEEeqnarray|dmath|empheq)\*?)\}"
)
_CLOSERS = {"$": "$", "\\(": "\\)", "\\begin{math}": "\\end{math}", "$$": "$$", "\\[": "\\]"}
_OPENS = re.compile(r"\\(?:begin\{.*\}|begingroup|bgroup|\[|\()")
_CLOSES = re.compile(r"\\(?:end\{.*\}|endgroup|egroup|\]|\))")
_TAKES_ARGUMENT = re.compile(r"\\[A-Za-z@]+|[}\]]")
_CONDITIONAL = re.compile(r"\\if(?!f$|thenelse$).*")


@frozen
class Comment:
    """What follows `symloss:`."""

    place: Place
    text: str


@frozen
class Display:
    """`prose` is the text since the last display, with its mathematics between dollars; it began at `prose_place`."""

    environment: str
    tokens: Tokens
    comments: tuple[Comment, ...]
    prose: str
    prose_place: Place


class Document:
    def __init__(self, path: Path) -> None:
        self.folder, self.macros = path.parent, Macros()
        self.files: list[str] = []
        self.notes: list[tuple[Place, str]] = []
        self._read, self._characters = 0, 0
        self._switches = {"\\iftrue": True, "\\iffalse": False}
        self._is_taken: list[bool] = []  # for each open conditional, whether its first branch is known to be taken
        self._braces: list[bool] = []  # for each open brace, whether it opens a group
        self._last = ""
        self._stream: Stream = deque([*tokens_of(FROM_PACKAGES), *self._tokens_in(path, 0)])

    def _tokens_in(self, path: Path, depth: int) -> Tokens:
        try:
            text = read_text(path, limits.MANUSCRIPT_BYTES)
        except InputError as error:
            raise placed(str(path), error) from None
        self._read, self._characters = self._read + 1, self._characters + len(text)
        if self._characters > limits.MANUSCRIPT_BYTES or self._read > limits.MANUSCRIPT_FILES:
            most = f"{limits.MANUSCRIPT_BYTES // 1000} kB or {limits.MANUSCRIPT_FILES} files"
            raise InputError(f"{path}: with its inputs, the manuscript has more than {most}")
        if str(path) not in self.files:
            self.files.append(str(path))
        if path.suffix.lower() in MARKDOWN_SUFFIXES:
            from symloss.read.manuscript.markdown import as_latex

            text = as_latex(text)
        tokens = list(tokens_of(text, str(path)))
        end = next((k for k, x in enumerate(tokens) if x.text in ("\\endinput", "\\end{document}")), len(tokens))
        return [x._replace(depth=depth) for x in tokens[:end]] if depth else tokens[:end]

    def _include(self, command: Token) -> None:
        stream, is_package = self._stream, command.text == "\\usepackage"
        take_option(stream)
        is_braced, words = bool(stream) and stream[0].text == "{", take_argument(stream)
        while not is_braced and stream and not stream[0].spaced and len(stream[0].text) == 1:
            words.append(stream.popleft())
        if command.depth >= limits.INPUT_DEPTH:
            raise InputError(f"{command.place}: files are input more than {limits.INPUT_DEPTH} deep; is there a cycle?")
        for name in reversed(text_of(words).split(",")) if is_package else [text_of(words)]:
            name = name.strip() + (".sty" if is_package else "" if name.endswith((".tex", ".sty")) else ".tex")
            folders = (self.folder, Path(command.place.file).parent)
            if found := [folder / name for folder in folders if os.path.isfile(folder / name)]:
                stream.extendleft(reversed(self._tokens_in(found[0], command.depth + 1)))
            elif not is_package:
                self.notes.append((command.place, f"{name[:80]} was not found, so what it holds is not checked"))

    def _pass_over_branch(self) -> None:
        depth, text = 1, ""
        while self._stream and depth:
            text = self._stream.popleft().text
            depth += bool(_CONDITIONAL.fullmatch(text)) - (text == "\\fi" or (text == "\\else" and depth == 1))
        if text == "\\else":
            self._is_taken.append(False)

    def _follow_conditional(self, text: str) -> bool:
        r"""Whether the command is a switch of `\newif`, or belongs to one. Of other tests, both branches are read."""
        setting = re.fullmatch(r"\\(\w+)(true|false)", text)
        if text == "\\newif":
            self._switches[text_of(take_argument(self._stream))] = False
        elif self._switches.get(text):
            self._is_taken.append(True)
        elif text in self._switches:
            self._pass_over_branch()
        elif setting and f"\\if{setting[1]}" in self._switches:
            self._switches[f"\\if{setting[1]}"] = setting[2] == "true"
        elif text == "\\else" and self._is_taken[-1:] == [True]:
            self._is_taken.pop()
            self._pass_over_branch()
        else:
            if text == "\\fi":
                del self._is_taken[-1:]
            elif _CONDITIONAL.fullmatch(text):
                self._is_taken.append(False)
            return False
        return True

    def _follow_groups(self, token: Token) -> None:
        """Braces after a command may hold its argument, and are then no group. MathJax knows no local macros."""
        text, last, self._last = token.text, self._last, token.text
        if Path(token.place.file).suffix.lower() in MARKDOWN_SUFFIXES or text == "\\begin{document}":
            return
        if text == "{":
            self._braces.append(last == PARAGRAPH or not _TAKES_ARGUMENT.fullmatch(last))
        if _OPENS.fullmatch(text) or text == "{" and self._braces[-1]:
            self.macros.open_group()
        elif _CLOSES.fullmatch(text) or text == "}" and self._braces and self._braces.pop():
            self.macros.close_group()

    def _next(self) -> Token | None:
        """The next token that is no macro."""
        while self._stream:
            token = self._stream.popleft()
            self._follow_groups(token)
            if token.text[0] != "\\":
                return token
            if token.text in ("\\input", "\\include", "\\subfile", "\\usepackage"):
                self._include(token)
            elif self._follow_conditional(token.text):
                pass
            elif token.text == "\\symloss":  # a comment in Markdown
                return token._replace(text="% symloss:" + text_of(take_argument(self._stream)))
            elif self.macros.handle(token, self._stream):
                self._last = ""  # It has taken its arguments.
            else:
                return token
        return None

    def expanded(self, text: str, place: Place) -> Tokens:
        """A comment's text, with the macros that are known by now."""
        rest, self._stream = self._stream, deque(x._replace(place=place) for x in tokens_of(text))
        tokens = [x for x in iter(self._next, None) if x.text != "$"]
        self._stream = rest
        return tokens

    def _comment(self, token: Token) -> Comment:
        return Comment(token.place, text_of(self.expanded(token.text.partition(":")[2], token.place)))

    def _mathematics(self, opener: Token, closer: str) -> Tokens:
        """Up to the closer or, if that is missing, to the end of the paragraph."""
        taken, depth = list[Token](), 0
        for token in iter(self._next, None):
            if token.text == closer and (depth <= 0 or closer != "$"):
                return taken
            if closer == "$" and token.text == "$$" and depth <= 0:
                self._stream.appendleft(token._replace(text="$"))
                return taken
            if token.text == PARAGRAPH and "{" in closer:
                continue
            if token.text in (PARAGRAPH, "\\[", opener.text) and token.text != "$":
                self._stream.appendleft(token)
                break
            depth += (token.text == "{") - (token.text == "}")
            taken.append(token)
        if closer != "$":
            self.notes.append((opener.place, f"`{opener.text}` is never closed, so it is not checked"))
        return [x for x in taken if x.text[0] == "%"]

    def parts(self) -> Iterator[Comment | Display]:
        prose: Tokens = []
        for token in iter(self._next, None):
            environment = _DISPLAY.fullmatch(token.text)
            if environment or token.text in _CLOSERS:
                name = environment[1] if environment else ""
                inside = self._mathematics(token, f"\\end{{{name}}}" if name else _CLOSERS[token.text])
                comments = tuple(self._comment(x) for x in inside if x.text[0] == "%")
                inside = [x for x in inside if x.text[0] != "%"]
                if name or token.text in ("$$", "\\["):
                    start = next((x.place for x in prose if x.text.isalpha()), token.place)
                    yield Display(name.rstrip("*"), inside, comments, text_of(prose), start)
                    prose = []
                else:
                    yield from comments
                    prose += [token._replace(text="$"), *inside, Token("$", token.place)]
            elif token.text[0] == "%":
                yield self._comment(token)
            elif token.text == "\\begin{document}":
                prose = []
            else:
                prose.append(token)
        if prose:
            yield Display("", [], (), text_of(prose), prose[0].place)
