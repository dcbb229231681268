"""One side of a step to the formula grammar's tokens. A letter with its accents, primes and stars is one name."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Collection, Sequence

from symloss.read.core import limits
from symloss.read.core.scope import Scope
from symloss.read.manuscript.atoms import Atom, atoms_of, head, joined
from symloss.read.manuscript.decoration import EVALUATED, WORDS
from symloss.read.manuscript.tex import Token, Tokens, made, take_argument, take_option, text_of
from symloss.read.text.grammar import Branch, parse
from symloss.read.text.spelling import GREEK, Spelled, respell
from symloss.read.text.tokens import Scanner
from symloss.syntax.errors import InputError

GIVEN = "given"
"""Stands for the input in p(y | x)."""
ONWARDS = "onwards"
"""Stands for the dots in a point whose last entries are equal."""
PRIME, INDICATOR = "_prime", "\\indicator"
LETTERS = frozenset({*GREEK.values(), "ell", "varphi", "vartheta", "varrho", "varsigma", "varpi", "epsilon_"})
_FUNCTIONS = re.compile(r"log|ln|exp|sqrt|max|min|sum|prod|integral|(?:arc?)?(?:sin|cos|tan)h?")
_DERIVATIVE = re.compile(r"(?:\\frac ?\{ ?(?:\\\w+ ?\{ ?)?)(?:d|\\partial)|\\partial|\\nabla")
_USUAL_FUNCTIONS = re.compile(
    r"softmax|sigmoid|softplus|logit|sign|sgn|relu|ReLU|LSE|lse|logsumexp|erfc?|abs|sech|expit"
)
_OPERATORS = {"partial": "partial", "nabla": "nabla", "Pr": "P", "setP": "P", "setE": "E", "varepsilon": "epsilon"}
_ACCENT = r"\\(?:wide|over|under)?(hat|bar|line|tilde|check|dot|ddot|breve)(?![A-Za-z])"
_FONT = r"\\(?:math(?:rm|sf|it|tt)|text|operatorname ?\*?) ?\{ ?|\{ ?\\(?:rm|sf) "
_SUBSCRIPT = r"_ ?\{(?:[^{}]|\{[^{}]*\})*\}"
_MARK = r"'+|\^ ?\{ ?(?:\*|\\star|\\ast|\\dagger|\\circ|(?:\\prime ?)+|\([\w+\- ]+\)|\\word[A-Za-z]+) ?\}"
_VARIABLE = rf"\\?[A-Za-z]+ ?(?:{_SUBSCRIPT})?"
_REFUSED = {
    **dict.fromkeys(("inf", "sup", "lim", "limsup", "liminf"), "limits, infima and suprema are not decided"),
    **dict.fromkeys(("arg", "argmax", "argmin"), "an argmax or argmin is not decided"),
    "dots": "dots cannot be filled in",
    "pm": "`\\pm` stands for two formulas",
}


def own_name(word: str) -> str:
    """To the prover n is the number of classes, whatever the page calls that, and epsilon tends to zero."""
    return word + "_" if word in ("n", "epsilon") else word


def parsed(tokens: Sequence[Token], known: Collection[str], count: str, is_head: bool = False) -> Branch:
    """`known` are the names on the page. In the head of a definition, a word such as softmax is a new name."""
    if len(tokens) > limits.FORMULA_CHARACTERS:
        raise InputError(f"it is longer than {limits.FORMULA_CHARACTERS:,} characters")
    text = text_of(_plainer(_with_braces(tokens), 0))
    if not text:
        raise InputError("a side is missing")
    return parse(_Scanner(text, known, count, is_head).run(), len(text))


def _with_braces(tokens: Sequence[Token]) -> Tokens:
    """Around every argument, as TeX takes them: `x^2y` is not x to the power 2y."""
    stream, kept = deque(tokens), list[Token]()
    while stream:
        kept.append(token := stream.popleft())
        arguments: Tokens = []
        if token.text == "\\sqrt" and (degree := take_option(stream)) is not None:
            arguments += [*made("[", token), *degree, *made("]", token)]
        for _ in range({"_": 1, "^": 1, "\\sqrt": 1, "\\frac": 2}.get(token.text, 0)):
            is_braced, inside = bool(stream) and stream[0].text == "{", take_argument(stream)
            while (
                not is_braced
                and inside
                and re.fullmatch(rf"{_ACCENT}|\\(?:math\w+|text|bm|boldsymbol)", inside[0].text)
            ):
                inside, is_braced = [*inside, *made("{", token), *take_argument(stream), *made("}", token)], True
            arguments += [token._replace(text="{", spaced=False), *inside, token._replace(text="}", spaced=False)]
        stream.extendleft(reversed(arguments))
    return kept


def _plainer(tokens: Tokens, depth: int) -> Tokens:
    """With commas between arguments, and with evaluation bars and integrals written as functions."""
    if depth > limits.BRACKETS:
        raise InputError(f"brackets are nested more than {limits.BRACKETS} deep")
    atoms: list[Atom] = []
    for atom in atoms_of(tokens):
        if head(atom) == WORDS and len(atom) > 1:
            is_word = re.fullmatch(r"[\w-]+", text_of(atom[2:-1])) and text_of(atom[2:-1]) not in _Scanner.KEYWORDS
            atom = atom if is_word else made(f" {text_of(atom[2:-1]).replace('$', ' ')} \\relax", atom[0])[:-1]
        elif len(atom) > 2 and atom[-1].text != "\\}" or head(atom) == "\\{" and len(atom) > 2:
            inside = _with_commas(atom[1:-1]) if head(atom) in ("(", "[") else atom[1:-1]
            atom = [atom[0], *_plainer(inside, depth + 1), atom[-1]]
        if atom:
            atoms.append(atom)
    return joined(x for x in _with_integrals(_with_evaluations(_without_dots(atoms))) if head(x) != EVALUATED)


def _with_commas(tokens: Tokens) -> Tokens:
    """The bars of D(p || q) and p(y | x)."""
    atoms = atoms_of(tokens)
    bars = [k for k, atom in enumerate(atoms) if head(atom) in ("|", "\\|")]
    is_one = len(bars) == 1 or (len(bars) == 2 and bars[1] == bars[0] + 1 and head(atoms[bars[0]]) == "|")
    if not is_one or bars[0] == 0 or bars[-1] + 1 == len(atoms) or head(atoms[bars[-1] + 1]) == "_":
        return tokens
    before, after = joined(atoms[: bars[0]]), joined(atoms[bars[-1] + 1 :])
    is_input = re.fullmatch(r"(X=)?[xX]", re.sub(r"\\(?:math\w+|bm|boldsymbol|vec)|[{} ]", "", text_of(after)))
    if is_input and len(bars) == 1 and head(atoms[bars[0]]) == "|":
        after = made(f"\\word{GIVEN}", tokens[0])
    return [*before, *made(",", tokens[0]), *after]


def _without_dots(atoms: list[Atom]) -> list[Atom]:
    r"""`a_1 + \dots + a_K` is a sum, and `a_1, \dots, a_K` a vector, if nothing else changes from term to term."""
    if "\\dots" not in map(head, atoms):
        return atoms
    text = "".join(x.text + " " if x.text[0] == "\\" else x.text for x in joined(atoms))
    if filled := re.fullmatch(r"((?:.*,)?)(.+),\\dots ,\2", text):
        return atoms_of(made(f"{filled[1]}{filled[2]},\\word{ONWARDS}", atoms[0][0]))
    found = re.fullmatch(r"([^-+,]+)([+,])(?:([^-+,]+)\2)?\\dots \2([^-+,]+)", text)
    for last in re.findall(r"_\{([A-Za-z])\}", found[4]) if found and "_{1}" in found[1] else ():
        assert found
        first, mark, second, final = found.groups()
        if first.replace("_{1}", f"_{{{last}}}") == final and second in (None, first.replace("_{1}", "_{2}")):
            term = first.replace("_{1}", "_{\\wordplace}")
            if mark == "+":
                return atoms_of(made(f"(\\sum_{{\\wordplace=1}}^{{{last}}} {term})", atoms[0][0]))
            if re.fullmatch(r"\\?[A-Za-z]+ ?_\{1\}", first) and last in "KCNn":
                return atoms_of(made(first.removesuffix("_{1}"), atoms[0][0]))
    return atoms


def _with_evaluations(atoms: list[Atom]) -> list[Atom]:
    for at in range(len(atoms) - 2):
        if head(atoms[at]) in ("|", "\\rvert") and head(atoms[at + 1]) == "_" and "=" in text_of(atoms[at + 2]):
            starts = [k + 1 for k in range(at) if head(atoms[k]) == EVALUATED]
            start = max(starts or [0, *(k + 1 for k in range(at) if head(atoms[k]) in ("+", "-"))])
            if not starts:
                _check_reach_of_bar(atoms[:at], start, atoms[at + 2])
            like = atoms[at][0]
            call = [*made("\\wordevaluated", like), *joined(atoms[at + 1 : at + 3]), *made("(", like)]
            call += [*joined(x for x in atoms[start:at] if head(x) != EVALUATED), *made(")", like)]
            return _with_evaluations([*atoms[:start], call, *atoms[at + 3 :]])
    return atoms


def _check_reach_of_bar(before: list[Atom], start: int, values: Atom) -> None:
    """The letter may also stand in an earlier term, or before a derivative in the term that begins at `start`."""
    letters = {x.text for x, following in zip(values, values[1:]) if following.text == "="}
    derivatives = (k for k in range(start, len(before)) if _DERIVATIVE.match(text_of(joined(before[k : k + 2]))))
    outside = joined(x for x in before[: next(derivatives, start)] if head(x) != "\\wordevaluated")
    if any(x.text in letters for x in outside):
        raise InputError("it is unclear how much is evaluated at the bar; `\\left.` would say so")


def _with_integrals(atoms: list[Atom]) -> list[Atom]:
    start = max((k for k, atom in enumerate(atoms) if head(atom) == "\\int"), default=None)
    if start is None:
        return atoms
    ends = {head(a): text_of(b) for a, b in (atoms[k : k + 2] for k in (start + 1, start + 3) if k + 2 < len(atoms))}
    rest = text_of(joined(atoms[start + 5 :]))
    found = re.fullmatch(r"(.*?)(?<![A-Za-z\\])(?:\\\w+ ?\{ ?d ?\}|d) ?(\\[A-Za-z]+|[A-Za-z])(?![A-Za-z])(.*)", rest)
    if ends.keys() != {"_", "^"} or not found:
        raise InputError("an integral is read only with both of its ends, and its differential last")
    call = f"\\wordintegral({found[1].strip() or 1}, {found[2]}, {ends['_']}, {ends['^']}) {found[3]}"
    return _with_integrals([*atoms[:start], *atoms_of(made(call, atoms[start][0]))])


class _Scanner(Scanner):
    KEYWORDS = ("if", "for", "when", "otherwise", "else", "elsewhere", "and", "or")

    def __init__(self, text: str, known: Collection[str], count: str, is_head: bool) -> None:
        self.names, self.count, self.is_head = known, count, is_head
        super().__init__(text, Scope("manuscript"))

    def spelled(self, text: str, scope: Scope) -> Spelled:
        def word(match: re.Match[str]) -> str:
            return match[0] if match[1] in self.KEYWORDS else f"\\word{match[1].replace('-', '')} "

        text = re.sub(rf"(?:{_FONT})([A-Za-z][A-Za-z-]+) ?\}}", word, re.sub(r"\\math(scr|frak)", r"\\mathcal", text))
        text = re.sub(r"\\mathcal ?(\{ ?[EP] ?\}|[EP])", lambda match: f"\\wordcal{match[1].strip('{ }')} ", text)
        text = re.sub(rf"({_SUBSCRIPT}) ?({_MARK})", r"\2\1", text)
        text = re.sub(
            rf"\\partial ?({_VARIABLE}) ?/ ?\\partial ?({_VARIABLE})", r"\\frac{\\partial \1}{\\partial \2}", text
        )
        return respell(text)

    def layout(self) -> bool:
        """Of sets, only that of all classes is known."""
        if not self.peek(r"\\in(?![A-Za-z])(?! ?[(\[][^\]]*,)"):
            return not self.peek("in") and super().layout()
        last = rf"\\?{self.count.removesuffix('_')}"
        listed = rf"\\\{{ ?1 ?, ?(?:2 ?, ?)?(?:\\dots|\.\.\.) ?,? ?{last} ?\\\}}"
        if not self.take(rf"\\in ?(?:\[ ?{last} ?]|\\set[XYCK]|\\Omega|{listed})"):
            raise self.fail("it ranges over a set that is not known to be that of the classes")
        self.emit("CLASSES", "from 1 to n")
        return True

    def number(self) -> bool:
        if found := self.peek(r"\d+(?:\.\d+)?[eE][-+]?\d+"):
            raise InputError(f"`{found[0]}` may be a power of ten or have the constant e in it")
        if match := self.take(r"\d+(?:\.\d+)?|\.\d+"):
            self.emit("NUMBER", match[0])
        return bool(match)

    def word(self) -> bool:
        if self.take(r"\\sim(?![A-Za-z])"):
            self.emit("RELATION", "~")
        elif self.take(r"(?:\\lvert|\|) ?\\set[XYCK] ?(?:\\rvert|\|)"):
            self.emit("NAME", self.count)
        elif match := self.take(r"(and|or)(?![A-Za-z])"):
            self.emit(match[0].upper(), match[0])
        elif name := self.accented():
            self.name(name)
        else:
            return False
        return True

    def accented(self) -> str:
        if not (accent := self.take(_ACCENT + r" ?((?:\{ ?)*)")):
            return self.letter()
        name, braces = self.accented(), accent[2].count("{")
        while braces and self.take(r" ?\}"):
            braces -= 1
        if not name or (braces and not self.peek(" ?_")):
            raise self.fail("an accent over more than a letter is not read")
        for _ in range(braces):
            self.emit("OPEN", "{")
        kind = "under" if "under" in accent[0] else accent[1].replace("line", "bar")
        return f"{kind}_{name}"

    def letter(self) -> str:
        """The next name, or nothing if what comes is a symbol of the grammar."""
        if command := self.peek(r"\\([A-Za-z]+)"):
            word = command[1]
            is_function = _FUNCTIONS.fullmatch(word) and not self.peek(r"\\sqrt ?\[")
            if not (word in (*LETTERS, *_OPERATORS) or is_function or re.fullmatch("word.+|set[A-Z]", word)):
                return ""
            self.at = command.end()
            return _OPERATORS.get(word) or re.sub("^set", "cal_", word).removeprefix("word")
        if not (run := self.peek("[A-Za-z]+")):
            return ""
        word = run[0]
        is_named = word in self.names or _FUNCTIONS.fullmatch(word) or _USUAL_FUNCTIONS.fullmatch(word)
        is_strange = len(word) > 2 and any(x not in self.names and x not in "de" for x in word)
        if not (is_named or is_strange or self.peek(r"[A-Z]{2} ?[(\[]")):
            word = word[0]
        self.at += len(word)
        return word

    def name(self, word: str) -> None:
        if message := _REFUSED.get(word.lstrip("\\")):
            raise self.fail(message)
        if word[0] == "\\" and word != INDICATOR:
            raise self.fail(f"`{word}` is not read")
        is_usual = _USUAL_FUNCTIONS.fullmatch(word) and word not in self.names and not self.is_head
        if _FUNCTIONS.fullmatch(word) or is_usual:
            return self.emit("FUNCTION", word)
        while mark := self.take(rf" ?(?:{_MARK})"):
            if primes := mark[0].count("'") + mark[0].count("prime"):
                word += PRIME * primes
            else:
                plain = mark[0].replace("*", "star").replace("ast", "star").replace("word", "")
                word += "_" + re.sub(r"\W", "", plain.replace("(", "at_").replace("+", "plus").replace("-", "minus"))
        self.emit("NAME", own_name(word))
