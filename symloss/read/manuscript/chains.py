"""A display taken apart: its chains of sides and signs, and the conditions and reasons that stand beside them."""

from __future__ import annotations

import re
from collections import deque
from dataclasses import dataclass, field

from symloss.read.manuscript.atoms import ARROW, OPENERS, SEPARATORS, SIGNS, STEPS, Atom, atoms_of, head, joined
from symloss.read.manuscript.decoration import (
    BETWEEN_ROWS,
    EVALUATED,
    GAP,
    NEW_ROW,
    WORDS,
    undecorated,
)
from symloss.read.manuscript.tex import Token, Tokens, take_argument, take_option, text_of
from symloss.read.manuscript.words import (
    CONCLUDES,
    CONDITION,
    EXISTENCE,
    FOLLOWS,
    LETTER,
    NAMING,
    NEXT_CHAIN,
    NO_CONDITION,
    ONLY_QUANTIFIES,
    REASON,
    RESTRICTS,
    THEN,
    bounds_in,
    ends_lead,
    is_about_equality,
    is_bound,
    is_claim,
    letters_of,
    may_restrict,
    numbers_among,
    size_of_lead,
    start_of_last_formula,
    states_hypotheses,
    take_condition,
    words_and_formulas,
    words_of,
)
from symloss.syntax.frozen import frozen

_OPERATORS = ("+", "-", "\\cdot", "\\times", "/", "\\pm")
_ACCENTED = rf"(?:\\(?:hat|bar|tilde|mathbf|bm)\{{?)?{LETTER}\}}?"


@frozen
class Sign:
    token: Token
    row: int


@dataclass
class Chain:
    """Signs with the sides between them.

    `conditions` have the rows that they stand on. `doubt` says why its layout is unclear. One that `follows` comes
    after an arrow, and one that `leads` before it. `bounds` are those that a reason mentions, as in "since x > 0".
    One that `is_existential` is claimed for some values only, or for none. `namings` are the conditions that may
    define a name, as after "where". One that `is_concluded` comes after "so".
    """

    sides: list[Tokens]
    signs: list[Sign] = field(default_factory=list)
    conditions: list[tuple[int, str]] = field(default_factory=list)
    bounds: list[str] = field(default_factory=list)
    namings: list[str] = field(default_factory=list)
    doubt: str = ""
    is_concluded: bool = False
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
    for chain in splitter.chains:
        if "\\to" in (sign.token.text for sign in chain.signs[1:-1]):
            chain.doubt = chain.doubt or "its arrow may stand for “implies”"
    return [chain for chain in splitter.chains if chain.signs or any(chain.sides)]


@dataclass
class _Lead:
    """The conditions that precede their chains, and the row of the first of those chains."""

    formulas: list[str] = field(default_factory=list)
    namings: list[str] = field(default_factory=list)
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
        self.joint = ""  # the words such as "and" or "so" before the next formula
        self.bounds: list[str] = []  # those in the text between rows so far

    def read_row(self, row: list[Atom]) -> None:
        if head(row[0]) == BETWEEN_ROWS:
            self.bounds += bounds_in(joined(row))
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
            words = words_of(rest[0])
            if head(rest[0]) == ARROW or (words is not None and FOLLOWS.fullmatch(words)):
                rest.popleft()
                self.follows = self.has_ended = True
                for chain in self.chains[-1:]:
                    chain.leads = True
            elif self.quantifies(rest, words):
                continue
            elif words is None and self.on_row and _is_a_word_before_a_formula(rest):
                for chain in self.on_row:
                    chain.doubt = chain.doubt or _doubt_from(text_of(rest[0][2:-1]))
                return self.remark("", joined(rest))
            elif words is None and (size := size_of_lead(list(rest))):
                self.lead_with([rest.popleft() for _ in range(size)])
            elif words is None:
                self.formula(_take_formula(rest), gaps, is_first, doubt)
                self.joint = ""
            elif not words.strip(" .,;") or NEXT_CHAIN.fullmatch(words):
                rest.popleft()
                self.has_ended, self.joint = True, words.strip(" .,;")
            elif re.fullmatch(r"(?:otherwise|else)\W*", words) and self.lead.formulas and _precedes_a_step(list(rest)):
                rest.popleft()
                self.lead, self.on_row, self.has_ended = _Lead(doubt=_doubt_from(words)), [], True
            elif CONDITION.match(words) and not NO_CONDITION.match(words):
                self.read_condition(rest)
                self.joint = ""
            elif is_first and _has_aligned_sign(list(rest)):
                rest.popleft()
                self.has_ended, doubt = True, f"the words “{words[:40]}” before it may restrict it"
            elif not self.chains and _precedes_a_step(list(rest)):
                rest.popleft()
                self.lead.doubt = _doubt_from(words)
            else:
                return self.remark(words, joined(rest))
        self.has_columns |= len(self.on_row) > 1 and sum(head(x) == "&" for x in row) > 2

    def quantifies(self, rest: deque[Atom], words: str | None) -> bool:
        """Take "there is an x" off the row. After a formula, "for some x" is a doubt as any condition may be."""
        if words is None and head(rest[0]) in ("\\neg", "\\lnot") and len(rest) > 1:
            rest.popleft()
        elif words is not None and EXISTENCE.search(words) and not self.on_row and not REASON.match(words):
            taken = take_condition(rest, may_lead=True)
            if not rest and not ends_lead(taken):
                self.condition(taken)
                rest.extend(taken[cut:] if (cut := start_of_last_formula(taken)) else ())
        elif words is not None and EXISTENCE.match(words) and not CONDITION.match(words):
            self.condition(take_condition(rest, may_lead=True))
        else:
            return False
        self.is_existential = self.has_ended = True
        return True

    def read_condition(self, rest: deque[Atom]) -> None:
        """A condition is about the formula before it, unless it opens a row or a case and one follows."""
        is_capital = head(rest[0]) == WORDS and text_of(rest[0][2:-1]).lstrip("( ")[:1].isupper()
        is_next_case = self.lead.row == self.row and (is_capital or any(ends_lead([x]) for x in rest))
        may_lead = not self.on_row or is_next_case
        taken = take_condition(rest, may_lead)
        if may_lead and not rest and not ends_lead(taken) and (is_capital or not self.chains):
            cut = start_of_last_formula(taken)
            if is_claim(taken[cut:]):
                taken, rest_of_row = taken[:cut], taken[cut:]
                rest.extend(rest_of_row)
        following = list(rest)[_count_separators(rest) :]
        continues = bool(following) and head(following[0]) in SIGNS
        opens = is_capital or ends_lead(taken) or is_claim(following[start_of_last_formula(following) :])
        if not self.chains or (may_lead and opens and not continues):
            self.lead_with(taken)
        else:
            self.condition(taken)

    def lead_with(self, atoms: list[Atom]) -> None:
        words, formulas = words_and_formulas(atoms)
        if self.lead.row is not None:
            # A second lead about the same letters is another case. One about others may add to the first.
            letters = letters_of(" ".join(formulas))
            self.bounds += [x for x in self.lead.formulas if letters.isdisjoint(letters_of(x))]
            self.lead = _Lead()
        if states_hypotheses(words):
            self.lead.formulas += formulas
        else:
            self.bounds += formulas
        self.lead.namings += formulas if NAMING.match(words) else []
        is_unstated_case = "case" in words and not formulas
        if is_unstated_case or not ONLY_QUANTIFIES.fullmatch(words):
            self.lead.doubt = _doubt_from(words)
        self.is_existential |= any(EXISTENCE.search(words_of(x) or "") for x in atoms)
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
            chain.conditions, chain.namings = [(self.row, text) for text in lead.formulas], list(lead.namings)
        else:
            chain.bounds = list(lead.formulas)
        chain.is_concluded = bool(CONCLUDES.search(self.joint))
        for earlier in self.on_row:
            if is_bound(text := _text_after_words(earlier)) or (chain.is_concluded and may_restrict(text)):
                chain.bounds.append(text)
            if self.joint:
                chain.bounds += [text for _, text in earlier.conditions]
        self.chains.append(chain)

    def remark(self, words: str, tokens: Tokens) -> None:
        """Most give a reason, but "up to a constant" and "as x tends to 0" change what is claimed."""
        for chain in self.on_row or self.chains[-1:]:
            chain.bounds += bounds_in(tokens)
        if not self.on_row:
            self.bounds += bounds_in(tokens)
        is_limit = words.split()[:1] == ["as"] and any(x.text in ("\\to", "\\rightarrow") for x in tokens)
        if is_limit or (RESTRICTS.search(words) and not is_about_equality(words)):
            for chain in self.on_row or self.chains[-1:]:
                chain.doubt = chain.doubt or _doubt_from(words)
            if not self.chains:
                self.lead.doubt = _doubt_from(words)

    def formula(self, atoms: list[Atom], gaps: list[str], is_first: bool, doubt: str) -> None:
        has_sign, first = any(head(x) in SIGNS for x in atoms), head(atoms[0])
        is_after_arrow = self.follows and not (self.chains and self.chains[-1].follows)
        if not (is_first or is_after_arrow) and first not in SIGNS:
            is_conditioned = any(row == self.row for chain in self.on_row[-1:] for row, _ in chain.conditions)
            may_be_condition = not self.joint or (self.joint == "and" and is_conditioned)
            if not has_sign:
                return self.aside(atoms, is_conditioned)
            if may_be_condition and self.is_condition(atoms) and _subjects_of(atoms):
                return self.condition(atoms)
            if may_be_condition:
                doubt = self.bound_by(atoms) or doubt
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

    def bound_by(self, atoms: list[Atom]) -> str:
        """Let the chains on this row know of a relation after them that is a step, but may be meant as a condition."""
        text = text_of(joined(atoms))
        before = letters_of(" ".join(text_of(side) for chain in self.on_row for side in chain.sides))
        is_about_them = may_restrict(text) and any(letters_of(x) <= before for x in _subjects_of(atoms))
        is_doubtful = is_about_them or is_bound(text) or self.is_condition(atoms)
        if may_restrict(text) and (is_doubtful or "=" not in map(head, atoms)):
            for chain in self.on_row:
                chain.bounds.append(text)
        return "it may be a condition for the formula before it" if is_doubtful else ""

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
        text, at = text_of(joined(atoms)), next(k for k, atom in enumerate(atoms) if head(atom) in SIGNS)
        is_value = gives_value(joined(atoms[:at]), joined(atoms[at:]))
        is_small = len(joined(atoms)) <= 12 and not any(head(x) in ("(", "\\sum", ":=", "\\log") for x in atoms)
        if "=" in signs and len(joined(atoms)) > 5 and "\\dots" not in map(head, atoms) and not is_value:
            return False
        if numbers_among(atoms[:at]) & numbers_among(atoms[at:]):  # as in e^x >= 1 + x, a claim of its own
            return False
        before = {x.text for chain in self.on_row for side in chain.sides for x in side}
        is_derivative = any(x.text in ("'", "\\partial") for x in joined(atoms))
        is_simple = is_small or is_bound(text) or (is_value and ":=" not in signs)
        return is_simple and bool(letters_of(text) & before) and not is_derivative

    def aside(self, atoms: list[Atom], is_after_condition: bool) -> None:
        """What has no sign of its own: a reason such as (Jensen), a condition in brackets, or the rest of a list."""
        inside = atoms_of(atoms[0][1:-1]) if len(atoms) == 1 and head(atoms[0]) in ("(", "[") else atoms
        if any(head(x) in SIGNS for x in inside):
            if self.is_condition(inside):
                return self.condition(inside)
            for chain in self.on_row:
                chain.bounds += filter(may_restrict, [text_of(joined(inside))])
            return
        text = text_of(joined(atoms))
        is_item = re.fullmatch(rf"[-+]? ?{LETTER}", text) or not (letters_of(text) or head(atoms[0]) in OPENERS)
        if is_after_condition and is_item:
            last = self.on_row[-1].conditions[-1]
            for chain in self.on_row:
                chain.conditions = [(x[0], f"{x[1]}, {text}") if x == last else x for x in chain.conditions]
            return
        if not re.fullmatch(r"[(\[]\\?\w{1,5}[)\]]|\\dots|\\?\w+", text) and not re.search(r"\\(text|eqref|ref)", text):
            for chain in self.on_row[-1:]:
                chain.doubt = chain.doubt or f"it is unclear whether `{text[:30]}` is part of it"

    def condition(self, atoms: list[Atom]) -> None:
        words, formulas = words_and_formulas(atoms)
        chains = [x for x in self.on_row if not any(row == self.row for row, _ in x.conditions)] or self.on_row[-1:]
        chains = chains or self.chains[-1:]
        for chain in self.chains:
            if not chain.conditions and not any(chain is x for x in chains):  # it may be meant for the rows above too
                chain.bounds += formulas
        for chain in chains:
            if states_hypotheses(words) and not THEN.search(words):
                chain.conditions += [(self.row, text) for text in formulas]
            else:
                chain.bounds += formulas
            chain.namings += formulas if NAMING.match(words) else []
            if not ONLY_QUANTIFIES.fullmatch(words):
                chain.doubt = chain.doubt or _doubt_from(words)


def gives_value(left: Tokens, right: Tokens) -> bool:
    """Whether a letter stands on the left, and only numbers on the right."""
    return bool(re.fullmatch(LETTER, text_of(left))) and not letters_of(text_of(right))


def _subjects_of(atoms: list[Atom]) -> list[str]:
    r"""The sides that are a letter or its size. `x^3 \ge 1` has none, and may as well be a claim as a condition."""
    sides = "".join("\n" if head(x) in SIGNS else text_of(x) + " " for x in atoms).split("\n")
    if STEPS.keys().isdisjoint(map(head, atoms)):
        return sides[:1]
    bars = r"(?:\\?\||\\[lr][vV]ert)"
    letters = rf"{_ACCENTED}(?:,{_ACCENTED})*|{bars}{_ACCENTED}{bars}(?:_.+)?"
    return [x for x in sides if letters_of(x) and re.fullmatch(letters, x.replace(" ", ""))]


def _is_a_word_before_a_formula(rest: deque[Atom]) -> bool:
    r"""As in `\text{near } x = 2`, and unlike the name in `\text{softmax}(z)`."""
    if head(rest[0]) != WORDS or len(rest) < 2 or not text_of(rest[0][2:-1]).islower():
        return False
    if text_of(rest[0][2:-1]) in ("in", "over", "under"):
        return True
    return head(rest[1]) not in (*SIGNS, *OPENERS, *SEPARATORS, *_OPERATORS, "_", "^", "'")


def _precedes_a_step(row: list[Atom]) -> bool:
    """Whether the words that open this row are followed by a whole step."""
    heads = [head(x) for x in row[1:] if head(x) not in SEPARATORS]
    return not STEPS.keys().isdisjoint(heads) and heads[0] not in SIGNS


def _text_after_words(chain: Chain) -> str:
    r"""Of a chain such as `\text{Fix } x > 1`, which may be a condition for the next."""
    tokens = joined(x for x in atoms_of(chain.sides[0]) if head(x) != WORDS)
    for sign, side in zip(chain.signs, chain.sides[1:]):
        tokens += [sign.token, *side]
    return text_of(tokens)


def _doubt_from(words: str) -> str:
    return f"the words “{' '.join(words.split())[:40]}” may restrict it"


def _count_separators(atoms: deque[Atom]) -> int:
    return next((k for k, atom in enumerate(atoms) if head(atom) not in SEPARATORS), len(atoms))


def _has_aligned_sign(row: list[Atom]) -> bool:
    return any(head(a) == "&" and head(b) in SIGNS for a, b in zip(row, row[1:]))


def _take_formula(rest: deque[Atom]) -> list[Atom]:
    """Up to punctuation, words, an arrow, or a gap that no sign or operator bridges."""
    taken = [rest.popleft()]
    while rest and head(rest[0]) != ARROW and words_of(rest[0]) is None:
        count = _count_separators(rest)
        gaps = [head(rest[k]) for k in range(count)]
        last, following = head(taken[-1]), head(rest[count]) if count < len(rest) else ""
        is_decimal = gaps == ["."] and following.isdigit() and not rest[1][0].spaced
        is_list = gaps[:1] == [","] and ("\\dots" in (last, following) or _counts_on(last, rest))
        is_list |= gaps == [","] and bool(re.fullmatch(rf"{LETTER}(?: ?, ?{LETTER})*", text_of(joined(taken))))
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
