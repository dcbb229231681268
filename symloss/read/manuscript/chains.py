"""A display taken apart: its chains of sides and signs, and the conditions and reasons that stand beside them."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from symloss.read.manuscript.decoration import (
    BETWEEN_ROWS,
    EVALUATED,
    GAP,
    IMPOSED,
    NEW_ROW,
    WORDS,
    has_relation,
    undecorated,
)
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
_AS_WORDS = {"\\forall": "for all", "\\because": "since", "\\exists": "there is", "\\nexists": "there is no"}
_ARROW = "\\Rightarrow"
_ASSUMING = (
    r"for|if|when|whenever|provided|on|at|with|where|given|assum(?:e|ing)|suppos(?:e|ing)|let|(?:in (?:the )?)?case"
)
_CONDITION = re.compile(rf"(?:{_ASSUMING}|otherwise|else|unless)\b")
_EXISTENCE = re.compile(r"\b(?:there (?:is|are|exists?)|for (?:some|no|at least)|we can (?:find|choose))\b")
_THEN = r"then|we (?:have|get|obtain|find)|one has|it (?:holds|follows)"
_NO_CONDITION = re.compile(r"with equality|for the \w+ (?:term|sum|factor|inequality)")
_CASE_OF_EQUALITY = re.compile(r"\b(?:equality|strict|tight|attained)\b")
_NO_CONJUNCTION = re.compile(r"\b(?:or|unless|except|otherwise|else|not|some|and (?:also )?(?:for|if|when|at))\b")
_RESTRICTS = re.compile(
    r"\b(?:up to|modulo|ignoring|only|long as|valid|holds|except|false|fails|approx\w*|asymptotically|eventually"
    r"|(?:first|second|leading|lowest)[ -]order(?! (?:cond|opt|conv|char))|in (?:expectation|probability|the limit))\b"
)
_NEXT_CHAIN = re.compile(
    rf"(?:(?:and|so|that|hence|thus|{_THEN}|therefore|i\.e\.|while|but|similarly|likewise|also)[,: ]*)+"
)
_FOLLOWS = re.compile(r"(?:or|iff|if and only if|(?:which )?(?:implies|gives|yields)|s\.t\.|subject to|such that)\W*")
_REASON = re.compile(r"(?:since|because|by|as|using|from)\b")
_SIMPLE = r"-? ?(?:\d[\d./]*|(?:\\[A-Za-z]+|[A-Za-z])(?: ?_ ?(?:\w|\{\w+\}))?)"
_INTERVAL = rf" ?\\in ?[(\[]{_SIMPLE} ?, ?{_SIMPLE}[)\]]"
_BOUND = re.compile(rf"{_SIMPLE}(?: ?, ?{_SIMPLE})*(?:(?: ?(?:<|>|=|\\le|\\ge|\\ne) ?{_SIMPLE})+|{_INTERVAL})")
_ONLY_QUANTIFIES = re.compile(
    rf"(?:(?:case \w{{1,3}}|{_ASSUMING}|{_THEN}|that|all|every|any|each|and|real|class|classes|label|labels)\b"
    r"|[\s,.;:()\[\]])*"
)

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
    One that `is_existential` is claimed for some values only, or for none.
    """

    sides: list[Tokens]
    signs: list[Sign] = field(default_factory=list)
    conditions: list[tuple[int, str]] = field(default_factory=list)
    bounds: list[str] = field(default_factory=list)
    doubt: str = ""
    follows: bool = False
    leads: bool = False
    is_continued: bool = False
    is_existential: bool = False

    def go_on_from(self, earlier: Chain) -> None:
        """For a display that begins with a sign."""
        self.sides[0], self.is_continued = earlier.sides[-1], bool(earlier.signs)
        self.doubt, self.follows = self.doubt or earlier.doubt, self.follows or earlier.follows
        self.is_existential |= earlier.is_existential
        self.bounds += [*earlier.bounds, *(text for _, text in earlier.conditions)]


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
    if head(atom) in _AS_WORDS:
        return _AS_WORDS[head(atom)]
    if head(atom) in ("(", "[") and len(atom) > 2:
        first = _words(atoms_of(atom[1:-1])[0])
        return first if first is None or " " in first or _CONDITION.match(first) or _REASON.match(first) else None
    if head(atom) != WORDS:
        return None
    words = text_of(atom[2:-1])
    if re.fullmatch(r"[\w-]+", words) and not any(
        x.fullmatch(words[0].lower() + words[1:]) for x in (_CONDITION, _NEXT_CHAIN, _FOLLOWS, _REASON)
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
    splitter.lead_nowhere()
    return [chain for chain in splitter.chains if chain.signs or any(chain.sides)]


@dataclass
class _Lead:
    """The conditions that precede their chains, and the row of the first of those chains."""

    formulas: list[str] = field(default_factory=list)
    doubt: str = ""
    row: int | None = None


class _Splitter:
    def __init__(self, is_one_line: bool) -> None:
        self.is_one_line = is_one_line
        self.chains: list[Chain] = []
        self.row, self.follows, self.has_ended, self.has_columns = 0, False, True, False
        self.on_row: list[Chain] = []
        self.lead = _Lead()
        self.is_existential = False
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
            elif self.quantifies(rest, words):
                continue
            elif words is None and (size := _size_of_lead(list(rest))):
                self.lead_with([rest.popleft() for _ in range(size)])
            elif words is None:
                self.formula(_take_formula(rest), gaps, is_first, doubt)
            elif not words.strip(" .,;") or _NEXT_CHAIN.fullmatch(words):
                rest.popleft()
                self.has_ended = True
            elif _CONDITION.match(words) and not _NO_CONDITION.match(words):
                self.read_condition(rest)
            elif is_first and _has_aligned_sign(list(rest)):
                rest.popleft()
                self.has_ended, doubt = True, f"the words “{words[:40]}” before it may restrict it"
            else:
                return self.remark(words, joined(rest))
        self.has_columns |= len(self.on_row) > 1 and sum(head(x) == "&" for x in row) > 2

    def quantifies(self, rest: deque[Atom], words: str | None) -> bool:
        """Take "there is an x" off the row. After a formula, "for some x" is a doubt as any condition may be."""
        if words is None and head(rest[0]) in ("\\neg", "\\lnot") and len(rest) > 1:
            rest.popleft()
        elif words is not None and _EXISTENCE.search(words) and not self.on_row and not _REASON.match(words):
            taken = _take_condition(rest, may_lead=True)
            if not rest and not _ends_lead(taken):
                self.condition(taken)
                rest.extend(taken[cut:] if (cut := _start_of_last_formula(taken)) else ())
        elif words is not None and _EXISTENCE.match(words) and not _CONDITION.match(words):
            self.condition(_take_condition(rest, may_lead=True))
        else:
            return False
        self.is_existential = self.has_ended = True
        return True

    def read_condition(self, rest: deque[Atom]) -> None:
        """A condition is about the formula before it, unless it opens a row or a case and one follows."""
        is_capital = head(rest[0]) == WORDS and text_of(rest[0][2:-1]).lstrip("( ")[:1].isupper()
        is_next_case = self.lead.row == self.row and (is_capital or any(_ends_lead([x]) for x in rest))
        may_lead = not self.on_row or is_next_case
        taken = _take_condition(rest, may_lead)
        if may_lead and not rest and not _ends_lead(taken) and (is_capital or not self.chains):
            cut = _start_of_last_formula(taken)
            if _is_claim(taken[cut:]):
                taken, rest_of_row = taken[:cut], taken[cut:]
                rest.extend(rest_of_row)
        following = list(rest)[_count_separators(rest) :]
        continues = bool(following) and head(following[0]) in SIGNS
        opens = is_capital or _ends_lead(taken) or _is_claim(following[_start_of_last_formula(following) :])
        if not self.chains or (may_lead and opens and not continues):
            self.lead_with(taken)
        else:
            self.condition(taken)

    def lead_with(self, atoms: list[Atom]) -> None:
        words, formulas = _words_and_formulas(atoms)
        if self.lead.row is not None:
            # A second lead about the same letters is another case. One about others may add to the first.
            letters = _letters_of(" ".join(formulas))
            self.bounds += [x for x in self.lead.formulas if letters.isdisjoint(_letters_of(x))]
            self.lead = _Lead()
        self.lead.formulas += formulas
        is_unstated_case = "case" in words and not formulas
        if is_unstated_case or not _ONLY_QUANTIFIES.fullmatch(words):
            self.lead.doubt = _may_restrict(words)
        self.is_existential |= any(_EXISTENCE.search(_words(x) or "") for x in atoms)
        self.on_row, self.has_ended = [], True

    def lead_nowhere(self) -> None:
        """A lead that no new chain follows may be about the chain at hand."""
        for chain in self.chains[-1:] if self.lead.row is None else ():
            chain.bounds, chain.doubt = chain.bounds + self.lead.formulas, chain.doubt or self.lead.doubt

    def start_chain(self) -> None:
        """A lead is assumed on the row of its first chain. It may hold further down as well."""
        lead = self.lead
        chain = Chain([[]], doubt=lead.doubt, follows=self.follows, is_existential=self.is_existential)
        if lead.row is None and (lead.formulas or lead.doubt):
            lead.row = self.row
        if lead.row == self.row:
            chain.conditions = [(self.row, text) for text in lead.formulas]
        else:
            chain.bounds = list(lead.formulas)
        self.chains.append(chain)

    def remark(self, words: str, tokens: Tokens) -> None:
        """Most give a reason, but "up to a constant" and "as x tends to 0" change what is claimed."""
        for chain in self.on_row or self.chains[-1:]:
            chain.bounds += _bounds_in(tokens)
        if not self.on_row:
            self.bounds += _bounds_in(tokens)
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
            self.start_chain()
        self.lead_nowhere()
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
        for chain in chains or self.chains[-1:]:
            chain.conditions += [(self.row, text) for text in formulas]
            if not _ONLY_QUANTIFIES.fullmatch(words):
                chain.doubt = chain.doubt or _may_restrict(words)


def _letters_of(formula: str) -> set[str]:
    return set(re.findall(r"\\[A-Za-z]+|[A-Za-z]", formula)) - SIGNS


def _may_restrict(words: str) -> str:
    return f"the words “{' '.join(words.split())[:40]}” may restrict it"


def _ends_lead(atoms: Sequence[Atom]) -> bool:
    """Whether these end in a colon or in "then"."""
    words = text_of(atoms[-1][2:-1]).lower() if head(atoms[-1]) == WORDS else ""
    return head(atoms[-1]) == ":" or bool(re.search(rf"(?::|\b(?:{_THEN})(?: that)?)[ ,~\\]*$", words))


def _start_of_last_formula(atoms: Sequence[Atom]) -> int:
    """Of the last one with a sign, where commas, gaps and words part the formulas."""
    signs = [k for k, atom in enumerate(atoms) if head(atom) in STEPS]
    before = atoms[: signs[-1]] if signs else ()
    return max((k + 1 for k, x in enumerate(before) if head(x) in (",", ";", GAP) or _words(x) is not None), default=0)


def _is_claim(atoms: Sequence[Atom]) -> bool:
    """Whether this has a sign, and is more than a bound on a letter."""
    text = text_of(joined(atoms)).strip(" ,.;&")
    return any(head(x) in STEPS for x in atoms) and not is_bound(text) and "\\dots" not in text


def _size_of_lead(row: list[Atom]) -> int:
    r"""How many atoms make a condition without words that opens this row: `k = y:` or `(x > 1) \quad`."""
    heads = [head(x) for x in row]
    if heads[0] == "(" and heads[1:2] == [GAP] and has_relation(row[0]):
        size = 1
    elif ":" in heads and heads[0] not in SIGNS:
        size = heads.index(":") + 1
        inside = row[: size - 2]
        if any(head(x) in (GAP, "&") or _words(x) is not None for x in inside):
            return 0
    else:
        return 0
    following = [head(x) for x in row[size:] if head(x) not in _SEPARATORS]
    is_before_claim = not following or (following[0] not in SIGNS and not STEPS.keys().isdisjoint(following))
    return size if is_before_claim and _is_condition_alone(row[:size], bool(following)) else 0


def _is_condition_alone(atoms: list[Atom], has_claim_after: bool) -> bool:
    """An equation that ends its row in a colon is a claim, unless it is as short as `k = y`."""
    text = text_of(joined(atoms)).strip(" :&")
    return has_relation(joined(atoms)) and (has_claim_after or is_bound(text))


def is_bound(formula: str) -> bool:
    """Whether it only bounds letters, by numbers or by one another."""
    return bool(_BOUND.fullmatch(formula))


def _bounds_in(tokens: Tokens) -> list[str]:
    """The formulas among these words that are bounds."""
    inline = text_of(undecorated(tokens))
    between_words = re.split(r"\\text ?\{(?:[^{}]|\{[^{}]*\})*\}", inline)
    formulas = [*re.split(r"\$|\\[()]", inline)[1::2], *between_words]
    return [x for formula in formulas if is_bound(x := text_of(undecorated(tokens_of(formula))).strip(" ,.;:"))]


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


def _take_condition(rest: deque[Atom], may_lead: bool) -> list[Atom]:
    """Up to a gap that follows a relation. One that may lead to a formula also ends at a colon or at "then"."""
    taken = [rest.popleft()]
    while rest and head(rest[0]) != _ARROW and not (may_lead and _ends_lead(taken)):
        is_complete = has_relation(joined(taken)) or any(x.text in SIGNS for x in joined(taken))
        is_at_gap = head(rest[0]) in (GAP, "&") and not (len(rest) > 1 and head(rest[1]) in SIGNS)
        if (is_at_gap and is_complete) or _REASON.match(_words(rest[0]) or ""):
            break
        taken.append(rest.popleft())
    return taken


def _words_and_formulas(atoms: list[Atom]) -> tuple[str, list[str]]:
    """The formulas are those that may be assumed together: not a case of equality, an exception or an alternative."""
    atoms = atoms[:-1] if head(atoms[-1]) == ":" else atoms
    is_bracket = bool(atoms) and head(atoms[-1]) in ("(", "[") and all(head(x) == WORDS for x in atoms[:-1])
    if is_bracket and (len(atoms) == 1 or has_relation(atoms[-1])):
        atoms = [*atoms[:-1], *atoms_of(atoms[-1][1:-1])]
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
        elif head(atom) in _AS_WORDS or head(atom) in (GAP, "&"):
            words += " for some" if "exists" in head(atom) else ""
            formulas.append("")
        else:
            formulas[-1] += " " + text_of(atom)
    if _NO_CONJUNCTION.search(" ".join(words.split())):
        return words + " …", []
    return words, [text for formula in formulas if (text := formula.strip(" ,.;:"))]
