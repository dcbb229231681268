"""One spelling for what can be typed in many ways: Unicode becomes LaTeX, and fonts and decoration go.

Every character keeps its place in the user's text, so that a message can point at it.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable

from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

GREEK = {
    letter: word.replace("lamda", "lambda") if letter.islower() else word.replace("lamda", "lambda").title()
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΦΨΩ"
    for word in unicodedata.name(letter).lower().split()[-1:]
}
FUNCTION_LETTERS = ("f", "g", "h", "F", "G", "H", "L", "phi", "psi", "Psi")
_COMMANDS = {
    **GREEK,
    **dict.fromkeys("∑Σ", "sum"),
    **dict.fromkeys("∏Π", "prod"),
    **dict.fromkeys("·⋅∙•", "cdot"),
    **dict.fromkeys("≤⩽≦", "le"),
    **dict.fromkeys("≥⩾≧", "ge"),
    **dict.fromkeys("‖∥", "Vert"),
    **dict.fromkeys("⟨〈", "langle"),
    **dict.fromkeys("⟩〉", "rangle"),
    **{"≠": "ne", "∈": "in", "∞": "infty", "√": "surd", "×": "times", "⊙": "odot", "⊤": "top", "ℓ": "ell"},
    **{"∖": "setminus", "…": "dots", "∫": "int", "∂": "partial", "⟦": "llbracket", "⟧": "rrbracket"},
    **{"∧": "land", "∨": "lor", "¬": "lnot", "≔": "coloneqq", "≜": "coloneqq"},
}
_CHARACTERS = {
    **{character: f"\\{name} " for character, name in _COMMANDS.items()},
    **dict.fromkeys("−–—‐‑‒", "-"),
    **dict.fromkeys("′’", "'"),
    **dict.fromkeys("÷∕⁄", "/"),
    **dict.fromkeys("𝟙𝕀𝟏", r"\mathbb{1}"),
    **dict.fromkeys("\u200b\u200c\u200d\u2060\u2061\u2062\ufeff\u00ad~", " "),
    **{"∗": "*", "∣": "|", "″": "''", "ˆ": "^", "ŷ": r"\hat y"},
    "ᵧ": "y",  # Unicode has no subscript y, so its subscript gamma stands in
}
_BACKSLASH_ESCAPES = dict(zip("\a\b\f\v\x1b", "abfve"))
# After \t, \n or \r has become white space, these are the remains of a LaTeX command.
_REMAINS = re.compile(
    r"[\a\b\f\v\x1b]|\t(?:au|heta|imes|ext\w*|frac|anh?|op|ilde|riangleq)(?![A-Za-z])"
    r"|\n(?:u|eq|e(?! ?(?:\^|\*\*))|eg|abla|ot|onumber)(?![A-Za-z])|\r(?=[A-Za-z])"
)
_FONT = r"\\(?:math(?:bf|rm|it|sf|tt|op|normal)|text(?:rm|bf|it|normal|sf)?|operatorname\*?|mbox|bm|boldsymbol|pmb|vec)"
_DECORATION = re.compile(
    r"\\(?:label|tag\*?|hspace\*?|[hv]?phantom)\s*\{[^{}]*\}|(?<!\\)\\[][(),;:! >]|\$"
    r"|\\(?:begin|end)\s*\{(?:equation|align|aligned|gather|split|multline|displaymath|eqnarray)\*?\}"
    r"|\\(?:q?quad|(?:display|text|script)style|(?:no)?limits|nonumber|notag|rm|bf|it|enspace|thinspace)(?![A-Za-z])"
    r"|\\math(?:open|close)\s*\{\}|%[ \t]*\n"
    r"|(?<![\w.\\])(?:(?:np|numpy|jnp|math|torch|scipy|sp|sympy|mpmath|special|linalg|nn|functional|F)\.)+(?=[A-Za-z])"
)


class Misread(InputError):
    """An error at a position in the text."""

    def __init__(self, message: str, position: int) -> None:
        super().__init__(message)
        self.position = position

    def shown_in(self, text: str) -> InputError:
        start = max(0, self.position - 45)
        line = "".join(c if c.isprintable() else " " for c in text[start : start + 72])
        column = sum(not unicodedata.combining(c) for c in line[: self.position - start])
        return InputError(f"{self}\n    {line}\n    {' ' * column}^")


class Unclear(Misread):
    """A place where authors differ. The `readings` are the whole formula, as each of them would take it."""

    readings: tuple[str, ...] = ()

    def shown_in(self, text: str) -> InputError:
        lines = [f"\n  {word} {reading}" for word, reading in zip(("either", "or    "), self.readings)]
        return InputError(f"{super().shown_in(text)}{''.join(lines)}")


@frozen
class Spelled:
    """Text, and for each character (and for the end) its position in the original."""

    text: str
    origin: tuple[int, ...]

    def replace(self, pattern: str | re.Pattern[str], by: str | Callable[[re.Match[str]], str]) -> Spelled:
        pieces: list[str] = []
        origin: list[int] = []
        done = 0
        for match in re.finditer(pattern, self.text):
            new = by(match) if callable(by) else by
            pieces += [self.text[done : match.start()], new]
            origin += self.origin[done : match.start()]
            origin += (
                self.origin[match.start() : match.end()]
                if len(new) == len(match[0])
                else [self.origin[match.start()]] * len(new)
            )
            done = match.end()
        return Spelled("".join(pieces) + self.text[done:], (*origin, *self.origin[done:]))


def check_escapes(text: str) -> None:
    """Refuse LaTeX that an escape in a double-quoted TOML or Python string has damaged."""
    if match := _REMAINS.search(text):
        letter = {**_BACKSLASH_ESCAPES, "\t": "t", "\n": "n", "\r": "r"}[match[0][0]]
        rest = re.match("[A-Za-z]*", text[match.start() + 1 :])
        command = f"\\{letter}{rest[0] if rest else ''}"
        message = f"`{command}` has turned into a control character; put LaTeX in single quotes (in Python, in r'...')"
        raise Misread(message, match.start())


def _script(character: str) -> str:
    return {"<sub>": "_", "<super>": "^"}.get(unicodedata.decomposition(character).partition(" ")[0], "")


def _character(character: str) -> str:
    if character in _CHARACTERS:
        return _CHARACTERS[character]
    plain = unicodedata.normalize("NFKC", character)
    if unicodedata.decomposition(character).startswith("<fraction>"):
        return "\\frac{" + plain.replace("⁄", "}{") + "}"
    return "".join(_CHARACTERS.get(c, c) for c in plain)


def _from_unicode(text: str) -> Spelled:
    pieces: list[str] = []
    for position, character in enumerate(text):
        piece = _character(character)
        if script := _script(character):
            opens = position == 0 or _script(text[position - 1]) != script
            closes = position + 1 == len(text) or _script(text[position + 1]) != script
            piece = (script + "{") * opens + piece + "}" * closes
        if character == "\u0302" and pieces:
            pieces[-1], piece = "\\hat " + pieces[-1], ""
        pieces.append(piece)
    origin = (position for position, piece in enumerate(pieces) for _ in piece)
    return Spelled("".join(pieces), (*origin, len(text)))


def respell(text: str) -> Spelled:
    check_escapes(text)
    spelled = _from_unicode(text)
    if re.search(r"\\\\[A-Za-z|]", text) and not re.search(r"(?<!\\)\\[A-Za-z]", text):
        spelled = spelled.replace(r"\\\\", "\\")
    spelled = spelled.replace(r"\\\\\[[\d.]+[a-z]{2}]", "\\\\ ").replace(_DECORATION, " ").replace(r"\s+", " ")
    spelled = spelled.replace(r"\\(?:mathb(?:b|f|bm)|mathds|bm|boldsymbol|textbf) ?(?:\{ ?[1I] ?\}|1)", r"\indicator ")
    spelled = spelled.replace(r"\\math(?:bb|cal) ?(?:\{ ?(\w) ?\}|(\w))", lambda match: f"\\set{match[1] or match[2]} ")
    for _ in range(2):
        spelled = spelled.replace(
            rf"(?<![_^]){_FONT} ?\{{( ?\\?[A-Za-z][A-Za-z .,]*| ?)\}}",
            lambda match: f"{match[1]} ".rjust(len(match[0])),
        )
    return spelled.replace(_FONT + "(?![A-Za-z])", " ").replace(r"\s+", " ")


def parameter_name(spelling: str) -> str:
    r"""The plain name of a parameter that is declared as `γ`, `\gamma` or `\alpha_{1}`."""
    name = re.sub(r"[\\{}]| (?![A-Za-z])", "", _from_unicode(spelling.strip().strip("$")).text)
    return name.removeprefix("var") if spelling.startswith("\\") else name
