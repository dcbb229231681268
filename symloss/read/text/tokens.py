"""Respelled text to the grammar's tokens. Whatever depends on context is settled here: where a word ends,
whether a bar opens or closes, and whether a square bracket holds an index.
"""

from __future__ import annotations

import re

from symloss.read.core import functions, limits
from symloss.read.core.scope import Scope
from symloss.read.text.idioms import without_model
from symloss.read.text.spelling import GREEK, Misread, Spelled, respell
from symloss.syntax.frozen import frozen

PROBABILITIES = ("p", "q", "hat p", "hat q", "hat y", "eta", "hat eta", "P", "hat P")
SCORES = ("v", "f", "z", "s", "h", "hat y", "hat f", "logits", "scores")
_KEYWORDS = {"if": "_IF", "else": "_ELSE", "for": "_FOR", "and": "AND", "or": "OR", "not": "NOT", "in": "IN"}
_WORDS = {*GREEK.values(), "oo", "inf", "true", "false", "True", "False", "logits", "scores"}
_SYMBOLS = {
    symbol: (kind, value or symbol)
    for kind, value, symbols in [
        ("RELATION", "<=", r"<= \le \leq \leqslant"),
        ("RELATION", ">=", r">= \ge \geq \geqslant"),
        ("RELATION", "!=", r"!= \ne \neq \not="),
        ("RELATION", "<", r"< \lt"),
        ("RELATION", ">", r"> \gt"),
        ("RELATION", "==", "=="),
        ("RELATION", "=", r"= := \coloneqq \triangleq \equiv \doteq"),
        ("SIGN", "", "+ -"),
        ("OPERATOR", "*", r"* \times \ast \odot"),
        ("OPERATOR", "/", r"/ \div"),
        ("OPERATOR", "", r"\cdot @"),
        ("SCRIPT", "^", "^ **"),
        ("SCRIPT", "", "_"),
        ("_COMMA", "", r", ; : \colon"),
        ("AND", "", r"\land &&"),
        ("OR", "", r"\lor"),
        ("NOT", "", r"\lnot \neg"),
        ("IN", "", r"\in"),
        ("_WITHOUT", "", r"\setminus \backslash"),
        ("FRACTION", "", r"\frac \dfrac \tfrac \cfrac \nicefrac"),
        ("FUNCTION", "sqrt", r"\surd"),
        ("NAME", "oo", r"\infty"),
        ("NAME", r"\top", r"\top \intercal"),
        *(("OPEN", "", symbol) for symbol in ("(", "[", "{", r"\{")),
        *(("CLOSE", "", symbol) for symbol in (")", "]", "}", r"\}")),
        *(("OPEN", *pair) for pair in [("[", r"\lbrack \llbracket"), (r"\{", r"\lbrace"), ("<", r"\langle")]),
        *(("CLOSE", *pair) for pair in [("]", r"\rbrack \rrbracket"), (r"\}", r"\rbrace"), (">", r"\rangle")]),
        *((kind, "|", rf"\{side}vert") for kind, side in [("OPEN", "l"), ("CLOSE", "r")]),
        *((kind, "||", rf"\{side}Vert") for kind, side in [("OPEN", "l"), ("CLOSE", "r")]),
    ]
    for symbol in symbols.split()
}
_BARS = {"|": "|", r"\vert": "|", "||": "||", r"\|": "||", r"\Vert": "||"}
PAIRS = {"(": ")", "[": "]", "{": "}", r"\{": r"\}", "<": ">", "|": "|", "||": "||"}
_SYMBOL = r"\\not ?=|\\[A-Za-z]+|\\.|[<>=!:]=|\*\*|&&|\|\||."
_COUNT = r"(?:[nKCkcLM]|len\(\w+\))"
_ALL_CLASSES = (
    rf"\\?in ?(?:\[ ?{_COUNT} ?]|\\set[YCK]|Y\b|range\( ?1, ?{_COUNT} ?\+ ?1 ?\)|1 ?\.\.\.? ?{_COUNT}"
    rf"|(?P<zero>range\( ?{_COUNT} ?\))|\\?\{{ ?1 ?, ?(?:2 ?, ?)?(?:\\[lc]?dots|\.\.\.) ?,? ?{_COUNT} ?\\?\}})"
)


@frozen
class Token:
    """`glued` says that no space comes before it, and `command` that it was written with a backslash."""

    kind: str
    text: str
    position: int
    glued: bool = False
    command: bool = False


def tokenize(text: str, scope: Scope) -> list[Token]:
    try:
        return Scanner(text, scope).run()
    except Misread as error:
        if "||" not in text:
            raise
        try:  # not a norm, then, but one absolute value inside another
            return Scanner(text, scope, double_bars=False).run()
        except Misread:
            raise error from None


class Scanner:
    def __init__(self, text: str, scope: Scope, double_bars: bool = True) -> None:
        spelled = self.spelled(text, scope).replace(r"(?<!\\right)(?:[.,;] ?){1,3}$|\\\\ ?$", "")
        if not double_bars:
            spelled = spelled.replace(r"\|(?=\|)", "| ")
        self.text, self.origin = spelled.text, spelled.origin
        self.scope = scope
        self.at = self.start = 0
        self.tokens: list[Token] = []
        self.open: list[tuple[Token, bool]] = []  # each bracket, and whether it is inside a subscript
        self.declared = {*scope.parameters, *scope.functions}
        self.vectors = {*(PROBABILITIES if "p" in scope.vectors else ()), *(SCORES if "v" in scope.vectors else ())}
        self.vectors -= self.declared

    def spelled(self, text: str, scope: Scope) -> Spelled:
        return without_model(respell(text), scope)

    def take(self, pattern: str) -> re.Match[str] | None:
        match = self.peek(pattern)
        self.at = match.end() if match else self.at
        return match

    def peek(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern).match(self.text, self.at)

    def fail(self, message: str) -> Misread:
        return Misread(message, self.origin[self.start])

    def last(self) -> Token:
        return self.tokens[-1] if self.tokens else Token("", "", 0)

    def emit(self, kind: str, text: str = "") -> None:
        glued = self.start > 0 and self.text[self.start - 1] != " "
        token = Token(kind, text, self.origin[self.start], glued, self.text[self.start : self.start + 1] == "\\")
        if kind in ("OPEN", "CASES"):
            self.open.append((token, self.in_subscript()))
            if len(self.open) > limits.BRACKETS:
                raise self.fail(f"brackets are nested more than {limits.BRACKETS} deep")
        elif kind in ("CLOSE", "_END_CASES"):
            if not self.open:
                raise self.fail(f"`{text}` closes a bracket that was never opened")
            opener = self.open.pop()[0].text
            if PAIRS.get(opener, opener) != text and not (opener in "([" and text in ")]"):
                raise self.fail(f"`{text}` does not match the `{opener}` before it")
        self.tokens.append(token)

    def in_subscript(self) -> bool:
        return self.last().text == "_" or bool(self.open and self.open[-1][1])

    def in_cases(self) -> bool:
        return bool(self.open) and self.open[-1][0].kind == "CASES"

    def run(self) -> list[Token]:
        while self.take(" ?") and self.at < len(self.text):
            self.start = self.at
            if not (self.layout() or self.number() or self.word()):
                self.symbol()
        if self.open:
            raise Misread(f"`{self.open[-1][0].text}` is never closed", self.open[-1][0].position)
        return self.tokens

    def layout(self) -> bool:
        """Cases, and the alignment marks of a display."""
        guard = r"(?:if|for|when)\b ?:?"
        if self.take(r"\\begin ?\{d?cases\*?\}|\\left ?\\\{ ?\\begin ?\{array\} ?\{[lcr ]*\}"):
            self.emit("CASES", "cases")
        elif self.take(r"[,.;]? ?(?:\\\\ ?)?\\end ?(?:\{d?cases\*?\}|\{array\} ?\\right ?\.)"):
            self.emit("_END_CASES", "cases")
        elif self.in_cases() and self.take(r"[,.;]? ?\\\\"):
            self.emit("_NEXT_ROW")
        elif self.in_cases() and self.take(r"[,;]? ?&? ?,? ?(?:otherwise|else(?:where)?|o\.w)\b"):
            self.emit("_WHEN")
            self.emit("OTHERWISE")
        elif self.in_cases() and self.take(rf"[,;]? ?(?:& ?,? ?(?:{guard})?|{guard})"):
            self.emit("_WHEN")
        elif self.in_subscript() and self.take(r"\\\\"):
            self.emit("_COMMA")
        elif self.take(r"(?:\\\\ ?&? ?|& ?)(?=[-+=]|:=|\\times|\\cdot)|\\substack") or (
            self.last().kind in ("SIGN", "RELATION") and self.take(r"\\\\|&")
        ):
            pass
        elif self.take(r"in scores\b"):
            self.emit("CLASSES", "scores")
        elif match := self.take(_ALL_CLASSES):
            if set(re.findall(r"\b[KCkcLM]\b", match[0])) & self.declared:
                raise self.fail("this range ends at a parameter; the number of classes is n")
            if "len(" in match[0] and self.scope.dimension is not None:
                raise self.fail("with this `dimension`, write `for j in scores`, or `for j` for the classes")
            count = re.findall(rf"\b{_COUNT}", match[0])[-1:] or ["K"]
            self.emit("CLASSES", f"from {0 if match['zero'] else 1} to {count[0][0].replace('l', 'n')}")
        else:
            return False
        return True

    def number(self) -> bool:
        after_fraction = [token.kind for token in self.tokens[-2:]]
        if "FRACTION" in after_fraction[-1:] or after_fraction == ["FRACTION", "NUMBER"]:
            match = self.take(r"\d")
        elif self.last().text == "_":
            match = self.take(r"\d+")
        elif "\\" in self.text and self.peek(r"[2-9]e[-+]\d"):
            raise self.fail("this could be a power of ten or have the constant e in it; write 10^{...}, or add spaces")
        else:
            match = self.take(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
        if match:
            self.emit("NUMBER", match[0])
        return bool(match)

    def known(self, word: str) -> bool:
        return (
            word in self.declared
            or word in _WORDS
            or word in _KEYWORDS
            or word in functions.NAMES
            or word == "integral"
        )

    def word(self) -> bool:
        hat = self.take(r"\\(?:wide)?hat ?(?:\{ ?(\\?[A-Za-z]+) ?\}|(\\[A-Za-z]+|[A-Za-z])|(\{) ?([A-Za-z])(?= ?_))")
        if hat:
            if hat[3]:
                self.emit("OPEN", "{")
            self.name("hat " + (hat[1] or hat[2] or hat[4]).lstrip("\\"))
            return True
        match = self.peek(r"[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)*")
        if not match:
            return False
        pieces = match[0].split("_")
        joined = ("_".join(pieces[:count]) for count in range(min(len(pieces), 6), 0, -1))
        word = next((name for name in joined if self.known(name)), "") or self.split(pieces[0])
        self.at += len(word)
        if word in _KEYWORDS:
            self.emit(_KEYWORDS[word], word)
        else:
            self.name(word)
        return True

    def split(self, word: str) -> str:
        """The part of an unknown word that is the next name: one letter, if the word is a product of letters."""
        if self.last().text == "_" and len(word) > 1:
            if not self.known(word[1:]) and not self.peek(r"\w\w[_^]"):
                raise self.fail(f"it is unclear how much of `{word}` is the subscript; put it in braces")
            return word[0]
        if self.in_subscript() or self.last().kind == "FRACTION":
            return word[0] if len(word) <= 2 or self.last().kind == "FRACTION" else word
        if re.fullmatch(r"[a-z]\d+", word) and word[0] in self.vectors:
            return word[0]
        letters = {*self.declared, *self.scope.scalars, *self.vectors, "e", "y", "K", "C"}
        strangers = [letter for letter in word if letter not in letters]
        spare = bool(self.scope.numbers) and len(word) == 2 and word.isalpha()
        entry = any(a in self.vectors and b in "ykm" for a, b in zip(word, word[1:]))
        return word[0] if len(strangers) <= spare and not entry and len(set(word)) == len(word) else word

    def name(self, word: str) -> None:
        if word == "KL" and word not in self.declared:
            raise self.fail("KL is not built in; write the divergence out as a sum")
        if word in self.vectors and self.peek(r" ?_ ?\{ ?[(\[] ?\w ?[)\]] ?\}"):
            raise self.fail("this looks like an order statistic, which is not read; the largest entry is \\max_i p_i")
        subscript = self.peek(r" ?_ ?(?:\{ ?\\?([A-Za-z0-9]+) ?\}|\\([A-Za-z]+)|([A-Za-z0-9]))")
        if subscript and (longer := f"{word}_{subscript[1] or subscript[2] or subscript[3]}") in self.declared:
            word, self.at = longer, subscript.end()
        if word in self.scope.parameters and self.take(r"_(?! ?[\w{\\(])"):
            word += "_"
        elif primes := self.take(r"(?: ?'| ?\^ ?\\prime| ?\^ ?\{ ?\\prime ?\})+"):
            word += "'" * (primes[0].count("'") + primes[0].count("prime"))
        built_in = (
            word in functions.NAMES or word == "integral" or (word == "sigma" and self.peek(r" ?(\(|\\left|\\big|\^)"))
        )
        if word in self.scope.parameters:
            built_in = built_in and word in functions.NAMES and self.text[self.start] != "\\" and self.peek(r"\(")
        if built_in or word.rstrip("'") in self.scope.functions:
            self.emit("FUNCTION", word)
            return
        self.emit("NAME", word)
        index = r"(?:[a-zY]'?|\d+)"
        vector = (
            word.rstrip("_") in self.vectors or word.rstrip("_") in self.scope.vectors and word not in self.declared
        )
        if (
            vector
            and self.peek(r"\d")
            and self.text[self.at - 1] != " "
            or (vector and self.peek(r"\[(?![^]]*[-+*/\\])|\[[\w +-]*[a-z] ?[-+] ?1]|\( ?[yijk]'? ?\)"))
            or (self.peek(rf"\[ ?{index}(?: ?, ?{index})* ?]") and not self.peek(r"\[[a-z]] ?[_^] ?\{?\+"))
        ):
            self.emit("SCRIPT", "_")

    def symbol(self) -> None:
        if self.last().kind == "SCRIPT" and self.take(
            r"\{ ?\+ ?\}|\+" if self.last().text == "_" else r"\{ ?\+ ?\}|\+(?![\w(])"
        ):
            return self.emit("NAME", "+")
        if self.last().kind in ("NAME", "CLOSE") and (method := self.take(r"\.([a-z_]\w*)(?=\()")):
            return self.emit("METHOD", method[1])
        if self.take(r"\\sqrt(?= ?\[)"):
            return self.emit("ROOT")
        if self.take(r"\| ?\\set[YC] ?\|"):
            return self.emit("NAME", "n")
        size = self.take(r"\\(?:(left|right)|[bB]igg?([lr])?)(?![A-Za-z]) ?")
        side = {"l": "OPEN", "r": "CLOSE"}.get((size[1] or size[2] or " ")[0], "") if size else ""
        match = self.take(_SYMBOL)
        symbol = match[0].replace(" ", "") if match else ""
        if symbol in _BARS:
            self.bar(_BARS[symbol], side)
        elif side and symbol in ("<", ">"):
            self.emit(side, symbol)
        elif symbol == "[" and self.last().text == ")" and self.peek(r" ?[yijk] ?]"):
            self.emit("SCRIPT", "_")
            self.emit("OPEN", "[")
        elif symbol in _SYMBOLS:
            self.emit(*_SYMBOLS[symbol])
        elif re.fullmatch(r"\\set[A-Z]", symbol) and self.in_subscript():
            raise self.fail("this set is not known; a sum runs over the classes, as \\sum_i or \\sum_{i \\in [K]}")
        elif symbol == "%":
            raise self.fail("`%` has no meaning here; leave a LaTeX comment out")
        elif re.fullmatch(r"\\[A-Za-z]+", symbol):
            word = symbol[1:] if symbol[1:] in self.declared else symbol[1:].removeprefix("var")
            word = (
                "varepsilon"
                if word == "epsilon" and word not in self.declared and "varepsilon" in self.declared
                else word
            )
            self.name(word if self.known(word) and word not in _KEYWORDS else symbol)
        elif not (side and symbol == "."):
            shown = f"`{symbol}`" if symbol.isprintable() else f"the character U+{ord(symbol[-1]):04X}"
            raise self.fail(f"{shown} has no meaning here" if symbol else "a bracket is missing after this")

    def bar(self, bar: str, side: str) -> None:
        after_operand = self.last().kind in ("NAME", "NUMBER", "CLOSE")
        inside = self.open[-1][0].text if self.open else ""
        if not side and after_operand and inside == "|" and self.text[self.start : self.at] == "||":
            bar, self.at = "|", self.at - 1
        side = side or ("CLOSE" if after_operand and inside == bar else "OPEN")
        if (
            side == "OPEN"
            and after_operand
            and self.text[self.start] == "|"
            and self.peek(" ?[-+]")
            and any(token.text == bar for token in self.tokens)
        ):
            raise self.fail("it is unclear which bars belong together; write abs(...)")
        self.emit(side, bar)
