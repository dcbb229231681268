"""A display taken apart: its chains of sides and signs, and the conditions and reasons that stand beside them."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from symloss.read.manuscript.decoration import BETWEEN_ROWS, EVALUATED, GAP, IMPOSED, NEW_ROW, WORDS, undecorated
from symloss.read.manuscript.tex import Token, Tokens, take_argument, take_option, text_of, tokens_of

STEPS = {"=": "==", IMPOSED: "==", "<": "<", "\\le": "<=", ">": ">", "\\ge": ">="}
_OTHER_SIGNS = r"""
:= =: \equiv \ne \in \notin \approx \approxeq \simeq \sim \cong \propto \asymp \lesssim \gtrsim \ll \gg \preceq \succeq
\prec \succ \subset \subseteq \supset \supseteq \to \mapsto \leftarrow \gets \xrightarrow \downarrow \uparrow :
"""
SIGNS = frozenset({*STEPS, *_OTHER_SIGNS.split()})
OPENERS, CLOSERS = ("(", "[", "\\{", "\\langle"), (")", "]", "\\}", "\\rangle")
_OPERATORS = ("+", "-", "\\cdot", "\\times", "/", "\\pm")
_SEPARATORS = (",", ";", ".", GAP, "&")
_ARROW = "\\Rightarrow"
_CONDITION = re.compile(r"(?:for|if|when|whenever|provided|on|at|with|where|given|assuming|otherwise|else|unless)\b")
_NO_CONDITION = re.compile(r"with equality|for the \w+ (?:term|sum|factor|inequality)")
_CASE_OF_EQUALITY = re.compile(r"\b(?:equality|strict|tight|attained)\b")
_NO_CONJUNCTION = re.compile(r"\b(?:or|unless|except|otherwise|else|not|some|and (?:also )?(?:for|if|when|at))\b")
_RESTRICTS = re.compile(
    r"\b(?:up to|modulo|ignoring|only|long as|valid|holds|except|false|fails|approx\w*|asymptotically|eventually"
    r"|(?:first|second|leading|lowest)[ -]order(?! (?:cond|opt|conv|char))|in (?:expectation|probability|the limit))\b"
)
_NEXT_CHAIN = re.compile(
    r"(?:(?:and|so|that|hence|thus|then|therefore|i\.e\.|while|but|similarly|likewise|also)[, ]*)+"
)
_FOLLOWS = re.compile(r"(?:or|iff|if and only if|(?:which )?(?:implies|gives|yields)|s\.t\.|subject to|such that)\W*")
_REASON = re.compile(r"(?:since|because|by|as|using|from)\b")
_SIMPLE = r"-? ?(?:\d[\d./]*|(?:\\[A-Za-z]+|[A-Za-z])(?: ?_ ?(?:\w|\{\w+\}))?)"
_INTERVAL = rf" ?\\in ?[(\[]{_SIMPLE} ?, ?{_SIMPLE}[)\]]"
_BOUND = re.compile(rf"{_SIMPLE}(?: ?, ?{_SIMPLE})*(?:(?: ?(?:<|>|\\le|\\ge|\\ne) ?{_SIMPLE})+|{_INTERVAL})")
_ONLY_QUANTIFIES = re.compile(r"(?:(?:for|if|when|whenever|provided|that|on|at|with|where|given|assuming|all|every|any"
                              r"|each|and|real|class|classes|label|labels)\b|[\s,.;:()\[\]])*")  # fmt: skip

Atom = Tokens
"""One token, a pair of brackets with all that is inside, or text."""


@dataclass(frozen=True)
class Sign:
    token: Token
    row: int


@dataclass
class Chain:
    """Signs with the sides between them.

    `conditions` have the rows that they stand on. `doubt` says why its layout is unclear. One that `follows` comes
    after an arrow, and one that `leads` before it. `bounds` are those that a reason mentions, as in "since x > 0".
    """

    sides: list[Tokens]
    signs: list[Sign] = field(default_factory=list)
    conditions: list[tuple[int, str]] = field(default_factory=list)
    bounds: list[str] = field(default_factory=list)
    doubt: str = ""
    follows: bool = False
    leads: bool = False
    is_continued: bool = False

    def go_on_from(self, earlier: Chain) -> None:
        """For a display that begins with a sign."""
        self.sides[0], self.is_continued = earlier.sides[-1], bool(earlier.signs)
        self.doubt, self.follows = self.doubt or earlier.doubt, self.follows or earlier.follows


def atoms_of(tokens: Sequence[Token]) -> list[Atom]:
    """A bracket that is never closed stays an atom of its own."""
    atoms: list[Atom] = []
    opened: list[int] = []
    for at, token in enumerate(tokens):
        text = token.text
        while text == "}" and opened and atoms[opened[-1]][0].text in OPENERS:
            opened.pop()
        if text == NEW_ROW and _next_is_sign(tokens, at) and all(atoms[k][0].text in OPENERS for k in opened):
            opened.clear()
        opener = atoms[opened[-1]][0].text if opened else ""
        closes = (text == "}" and opener == "{") or (text in CLOSERS and opener in OPENERS)
        if text == "\\end{array}" and len(opened) > 1 and atoms[opened[-2]][0].text == "\\{":
            opened.pop()  # cases, whose brace has no partner
        if closes or (text.startswith("\\end{") and opener.startswith("\\begin{")):
            start = opened.pop()
            inside = [atom for atom in atoms[start:] if opener not in OPENERS or head(atom) not in ("&", NEW_ROW)]
            if opener == "{" and start and len(atoms[start - 1]) == 1 and head(atoms[start - 1]) == WORDS:
                start, inside = start - 1, atoms[start - 1 :]
            atoms[start:] = [[*joined(inside), token]]
        else:
            if text in ("{", *OPENERS) or text.startswith("\\begin{"):
                opened.append(len(atoms))
            atoms.append([token])
    return atoms


def _next_is_sign(tokens: Sequence[Token], at: int) -> bool:
    return next((x.text in STEPS for x in tokens[at + 1 : at + 5] if x.text not in ("&", GAP)), False)


def head(atom: Atom) -> str:
    return atom[0].text


def joined(atoms: Iterable[Atom]) -> Tokens:
    return [token for atom in atoms for token in atom]


def _words(atom: Atom) -> str | None:
    r"""The text of what begins a remark. One word in `\text` is a name, as in \text{KL}, unless it is English."""
    if head(atom) in ("\\forall", "\\because"):
        return "for all" if head(atom) == "\\forall" else "since"
    if head(atom) in ("(", "[") and len(atom) > 2:
        first = _words(atoms_of(atom[1:-1])[0])
        return first if first is None or " " in first or _CONDITION.match(first) or _REASON.match(first) else None
    if head(atom) != WORDS:
        return None
    words = text_of(atom[2:-1])
    if re.fullmatch(r"[\w-]+", words) and not any(
        x.fullmatch(words) for x in (_CONDITION, _NEXT_CHAIN, _FOLLOWS, _REASON)
    ):
        return None
    return re.sub(r"^(?:[\s(\[,~]|\\[ ,;]|\\q?quad)+", "", words).lower()


def _with_angles(tokens: Tokens) -> Tokens:
    """In `<p, q>` there is no sign."""
    line = "".join(
        {"<": "<", ">": ">", ",": ","}.get(x.text, "|" if x.text in (*SIGNS, GAP, "&") else "x") for x in tokens
    )
    for match in re.finditer(r"<x{1,12},x{1,12}>(?!x)|(?<!x)<x+,x+>", line):
        for at, text in ((match.start(), "\\langle"), (match.end() - 1, "\\rangle")):
            tokens[at] = tokens[at]._replace(text=text)
    return tokens


def chains_of(tokens: Tokens, environment: str = "") -> list[Chain]:
    stream = deque(tokens)
    if environment in ("alignat", "xalignat", "IEEEeqnarray", "empheq"):
        take_option(stream)
        take_argument(stream)
    rows: list[list[Atom]] = [[]]
    for atom in atoms_of(_with_angles(undecorated(stream))):
        if head(atom) == NEW_ROW:
            rows.append([])
        else:
            rows[-1].append(atom)
    splitter = _Splitter(environment == "multline")
    for row in filter(None, rows):
        splitter.read_row(row)
    return [chain for chain in splitter.chains if chain.signs or any(chain.sides)]


class _Splitter:
    def __init__(self, is_one_line: bool) -> None:
        self.is_one_line = is_one_line
        self.chains: list[Chain] = []
        self.row, self.follows, self.has_ended, self.has_columns = 0, False, True, False
        self.on_row: list[Chain] = []
        self.waiting: list[tuple[int, str]] = []  # conditions that precede their chain
        self.bounds: list[str] = []  # those in the text between rows so far

    def read_row(self, row: list[Atom]) -> None:
        if head(row[0]) == BETWEEN_ROWS:
            self.bounds += _bounds_in(joined(row))
            self.on_row = []
            return self.remark(text_of(joined(row[1:]))[1:-1].lower(), [])
        self.row, self.on_row = self.row + 1, []
        rest, doubt = deque(row), ""
        while rest:
            is_first = not self.on_row
            gaps = [head(rest.popleft()) for _ in range(_count_separators(rest))]
            self.has_ended |= any(x in gaps for x in ",;.")
            if not rest:
                break
            words = _words(rest[0])
            if head(rest[0]) == _ARROW or (words is not None and _FOLLOWS.fullmatch(words)):
                rest.popleft()
                self.follows = self.has_ended = True
                for chain in self.chains[-1:]:
                    chain.leads = True
            elif words is None:
                self.formula(_take_formula(rest), gaps, is_first, doubt)
            elif not words.strip(" .,;") or _NEXT_CHAIN.fullmatch(words):
                rest.popleft()
                self.has_ended = True
            elif _CONDITION.match(words) and not _NO_CONDITION.match(words):
                self.condition(_take_condition(rest))
            elif is_first and _has_aligned_sign(list(rest)):
                rest.popleft()
                self.has_ended, doubt = True, f"the words “{words[:40]}” before it may restrict it"
            else:
                return self.remark(words, joined(rest))
        self.has_columns |= len(self.on_row) > 1 and sum(head(x) == "&" for x in row) > 2

    def remark(self, words: str, tokens: Tokens) -> None:
        """Most give a reason, but "up to a constant" and "as x tends to 0" change what is claimed."""
        for chain in self.on_row or self.chains[-1:]:
            chain.bounds += _bounds_in(tokens)
        is_limit = words.split()[:1] == ["as"] and any(x.text in ("\\to", "\\rightarrow") for x in tokens)
        if is_limit or (_RESTRICTS.search(words) and not _CASE_OF_EQUALITY.search(words)):
            for chain in self.on_row or self.chains[-1:]:
                chain.doubt = chain.doubt or f"the words “{words[:40]}” may restrict it"

    def formula(self, atoms: list[Atom], gaps: list[str], is_first: bool, doubt: str) -> None:
        has_sign, first = any(head(x) in SIGNS for x in atoms), head(atoms[0])
        is_after_arrow = self.follows and not (self.chains and self.chains[-1].follows)
        if not (is_first or is_after_arrow) and first not in SIGNS and (not has_sign or self.is_condition(atoms)):
            return self.aside(atoms)
        if first in SIGNS and self.chains and not is_after_arrow:
            if self.has_columns:
                doubt = "it is unclear which column it continues"
        elif is_first and self.chains and (unclear := self.joins_the_row_above(first, gaps, has_sign)) is not None:
            doubt = doubt or unclear
        else:
            self.chains.append(Chain([[]], conditions=self.waiting, follows=self.follows))
            self.waiting = []
        chain, self.has_ended = self.chains[-1], False
        chain.doubt, chain.bounds = chain.doubt or doubt, chain.bounds + self.bounds
        if not any(chain is x for x in self.on_row):
            self.on_row.append(chain)
        last = chain.sides[-1][-1].text if chain.sides[-1] else ""
        if is_first and last == first and first in ("+", "\\cdot", "\\times"):  # repeated after the break
            atoms = atoms[1:]
        for atom in atoms:
            if head(atom) not in SIGNS:
                chain.sides[-1] += atom
            elif chain.signs and not chain.sides[-1] and chain.signs[-1].token.text == head(atom):
                chain.signs[-1] = Sign(atom[0], self.row)
            else:
                chain.signs.append(Sign(atom[0], self.row))
                chain.sides.append([])

    def joins_the_row_above(self, first: str, gaps: list[str], has_sign: bool) -> str | None:
        """None if the row starts a chain; else the doubt, if there is one, that it continues the side above."""
        side, unclear = self.chains[-1].sides[-1], "it is unclear whether a row continues the one above"
        if self.has_ended:
            return None
        if not side or side[-1].text in _OPERATORS or (first in _OPERATORS and (first != "-" or not has_sign)):
            return ""
        if first == "-":
            is_indented = self.is_one_line or GAP in gaps or not self.chains[-1].signs
            return "" if is_indented else unclear if "&" in gaps else None
        if has_sign or (not gaps and not self.is_one_line):
            return None
        return "" if first in (*OPENERS, EVALUATED) else unclear

    def is_condition(self, atoms: list[Atom]) -> bool:
        r"""Whether a relation after a gap, such as `x > 0` or `k \ne y`, restricts a letter of the one before it."""
        signs = {head(x) for x in atoms} & SIGNS
        if signs & {"\\in", "\\ne", "\\notin", "\\sim"}:
            return not signs & {"=", ":="} or len(joined(atoms)) < 12
        is_small = len(joined(atoms)) <= 12 and not any(head(x) in ("(", "\\sum", ":=", "\\log") for x in atoms)
        if "=" in signs and len(joined(atoms)) > 5 and "\\dots" not in map(head, atoms):
            return False
        at = next(k for k, atom in enumerate(atoms) if head(atom) in SIGNS)
        if _numbers_in(atoms[:at]) & _numbers_in(atoms[at:]):  # as in e^x >= 1 + x, a claim of its own
            return False
        before = {x.text for chain in self.on_row for side in chain.sides for x in side}
        letters = {x.text for x in joined(atoms) if x.text.lstrip("\\").isalpha() and x.text not in SIGNS}
        return is_small and bool(letters & before) and not any(x.text in ("'", "\\partial") for x in joined(atoms))

    def aside(self, atoms: list[Atom]) -> None:
        """What has no sign of its own: a reason such as (Jensen), or a condition in brackets."""
        inside = atoms_of(atoms[0][1:-1]) if len(atoms) == 1 and head(atoms[0]) in ("(", "[") else atoms
        if any(head(x) in SIGNS for x in inside):
            if self.is_condition(inside):
                self.condition(inside)
            return
        text = text_of(joined(atoms))
        if not re.fullmatch(r"[(\[]\\?\w{1,5}[)\]]|\\dots|\\?\w+", text) and not re.search(r"\\(text|eqref|ref)", text):
            for chain in self.on_row[-1:]:
                chain.doubt = chain.doubt or f"it is unclear whether `{text[:30]}` is part of it"

    def condition(self, atoms: list[Atom]) -> None:
        words, formulas = _words_and_formulas(atoms)
        chains = [x for x in self.on_row if not any(row == self.row for row, _ in x.conditions)] or self.on_row[-1:]
        if not chains and not self.chains:
            self.waiting += [(self.row, text) for text in formulas]
        for chain in chains or self.chains[-1:]:
            chain.conditions += [(self.row, text) for text in formulas]
            if not _ONLY_QUANTIFIES.fullmatch(words):
                chain.doubt = chain.doubt or f"the words “{' '.join(words.split())[:40]}” may restrict it"


def _bounds_in(tokens: Tokens) -> list[str]:
    """The formulas among these words that only bound letters, by numbers or by one another."""
    inline = text_of(undecorated(tokens))
    between_words = re.split(r"\\text ?\{(?:[^{}]|\{[^{}]*\})*\}", inline)
    formulas = [*re.split(r"\$|\\[()]", inline)[1::2], *between_words]
    return [x for formula in formulas if _BOUND.fullmatch(x := text_of(undecorated(tokens_of(formula))).strip(" ,.;"))]


def _numbers_in(atoms: Sequence[Atom]) -> set[str]:
    """The letters that neither have a subscript nor are one."""
    line = re.sub(r"(?:\\[A-Za-z]+|\w) ?_ ?(?:\{[^{}]*\}|\\?\w)", " ", text_of(joined(atoms)))
    return set(re.findall(r"\\[A-Za-z]+|[A-Za-z]", line)) - {*SIGNS, "\\frac", "\\hat", "\\bar", "\\dots"}


def _count_separators(atoms: deque[Atom]) -> int:
    return next((k for k, atom in enumerate(atoms) if head(atom) not in _SEPARATORS), len(atoms))


def _has_aligned_sign(row: list[Atom]) -> bool:
    return any(head(a) == "&" and head(b) in SIGNS for a, b in zip(row, row[1:]))


def _take_formula(rest: deque[Atom]) -> list[Atom]:
    """Up to punctuation, words, an arrow, or a gap that no sign or operator bridges."""
    taken = [rest.popleft()]
    while rest and head(rest[0]) != _ARROW and _words(rest[0]) is None:
        count = _count_separators(rest)
        gaps = [head(rest[k]) for k in range(count)]
        last, following = head(taken[-1]), head(rest[count]) if count < len(rest) else ""
        is_decimal = gaps == ["."] and following.isdigit() and not rest[1][0].spaced
        is_list = gaps[:1] == [","] and ("\\dots" in (last, following) or _counts_on(last, rest))
        if not gaps or is_decimal or is_list:
            taken.append(rest.popleft())
            continue
        starts_column = following == "-" and any(head(x) in SIGNS for x in taken) and _has_aligned_sign(list(rest))
        is_bridged = {last, following} & {*SIGNS, *_OPERATORS} and not starts_column
        if not following or set(gaps) - {GAP, "&"} or not is_bridged:
            break
        for _ in gaps:
            rest.popleft()
    return taken


def _counts_on(last: str, rest: deque[Atom]) -> bool:
    return last.isdigit() and len(rest) > 1 and head(rest[1]).isdigit()


def _take_condition(rest: deque[Atom]) -> list[Atom]:
    """Up to a gap that follows a relation."""
    taken = [rest.popleft()]
    while rest and head(rest[0]) != _ARROW:
        has_relation = any(x.text in SIGNS for x in joined(taken))
        is_at_gap = head(rest[0]) in (GAP, "&") and not (len(rest) > 1 and head(rest[1]) in SIGNS)
        if (is_at_gap and has_relation) or _REASON.match(_words(rest[0]) or ""):
            break
        taken.append(rest.popleft())
    return taken


def _words_and_formulas(atoms: list[Atom]) -> tuple[str, list[str]]:
    """The formulas are those that may be assumed together: not a case of equality, an exception or an alternative."""
    if len(atoms) == 1 and head(atoms[0]) in ("(", "["):
        atoms = atoms_of(atoms[0][1:-1])
    words, formulas = "", [""]
    for atom in atoms:
        if head(atom) == WORDS and _words(atom) is not None:
            text = text_of(atom[2:-1])
            remark = _CASE_OF_EQUALITY.search(text)
            pieces = re.split(r"\$|\\[()]", text[: remark.start()] if remark else text)
            words += " " + " ".join(pieces[::2]).lower()
            formulas += [*pieces[1::2], ""]
            if remark:
                break
        elif head(atom) in ("\\forall", GAP, "&"):
            formulas.append("")
        else:
            formulas[-1] += " " + text_of(atom)
    if _NO_CONJUNCTION.search(" ".join(words.split())):
        return words + " …", []
    return words, [text for formula in formulas if (text := formula.strip(" ,.;:"))]
