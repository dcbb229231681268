"""The words in a display: which begin a condition, a reason or a new claim, and the formulas that they govern."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Sequence

from symloss.read.manuscript.atoms import ARROW, SEPARATORS, SIGNS, STEPS, Atom, atoms_of, head, joined
from symloss.read.manuscript.decoration import (
    GAP,
    WORDS,
    has_relation,
    undecorated,
)
from symloss.read.manuscript.scanner import LETTERS
from symloss.read.manuscript.tex import Tokens, text_of, tokens_of

_AS_WORDS = {"\\forall": "for all", "\\because": "since", "\\exists": "there is", "\\nexists": "there is no"}
_ASSUMING = (
    r"for|if|when|whenever|provided|on|at|with|where|given|assum(?:e|ing)|suppos(?:e|ing)|let|(?:in (?:the )?)?case"
)
CONDITION = re.compile(rf"(?:{_ASSUMING}|otherwise|else|unless)\b")
EXISTENCE = re.compile(r"\b(?:there (?:is|are|exists?)|for (?:some|no|at least)|we can (?:find|choose))\b")
_THEN = r"then|we (?:have|get|obtain|find)|one has|it (?:holds|follows)"
THEN = re.compile(rf"\b(?:{_THEN})\b")
NO_CONDITION = re.compile(r"with equality|for the \w+ (?:term|sum|factor|inequality)")
_CASE_OF_EQUALITY = re.compile(r"\b(?:equality|strict|tight|attained)\b")
CONCLUDES = re.compile(r"\b(?:so(?! that| long)|hence|thus|therefore|whence|consequently)\b|\bi\.e\b")
_NEW_CLAIM = re.compile(rf"{CONCLUDES.pattern}|\b(?:but|while|whereas|similarly|likewise|which|implies|gives|yields)\b")
_NO_CONJUNCTION = re.compile(
    rf"\b(?:or|unless|except|otherwise|else|not?|some|and (?:also )?(?:for|if|when|at))\b|{_NEW_CLAIM.pattern}"
    r"|\b(?:if|when|whenever|provided) any\b"
)
NAMING = re.compile(r"\W*(?:where|with|let)\b")
RESTRICTS = re.compile(
    r"\b(?:up to|modulo|ignoring|only|long as|valid|holds|except|false|fails|approx\w*|asymptotically|eventually"
    r"|(?:first|second|leading|lowest)[ -]order(?! (?:cond|opt|conv|char))|in (?:expectation|probability|the limit))\b"
    r"|\b(?:assumptions?|hypothes[ie]s|case|binary)\b"
    r"|^(?:under|near|around|beyond|outside|inside|within|away from|close to)\b"
)
NEXT_CHAIN = re.compile(
    rf"(?:(?:and|so|that|hence|thus|{_THEN}|therefore|whence|consequently|i\.e\.|while|whereas|but|similarly|likewise"
    r"|also)[,: ]*)+"
)
FOLLOWS = re.compile(
    r"(?:or|iff|if and only if|(?:which )?(?:implies|gives|yields|means)(?: that)?|s\.t\.|subject to|such that)\W*"
)
REASON = re.compile(r"(?:since|because|by|as|using|from)\b")
LETTER = r"(?:\\[A-Za-z]+|[A-Za-z])'*(?: ?_ ?(?:\w|\{\w+\}))?"
_SIMPLE = rf"-? ?(?:\\frac(?: ?(?:\w|\{{\w+\}})){{2}}|\d[\d./]*|{LETTER})"
_INTERVAL = rf" ?\\in ?[(\[]{_SIMPLE} ?, ?{_SIMPLE}[)\]]"
_BOUND = re.compile(rf"{_SIMPLE}(?: ?, ?{_SIMPLE})*(?:(?: ?(?:<|>|=|\\le|\\ge|\\ne) ?{_SIMPLE})+|{_INTERVAL})")
ONLY_QUANTIFIES = re.compile(
    rf"(?:(?:case \w{{1,3}}|{_ASSUMING}|{_THEN}|that|all|every|any|each|and|real|class|classes|label|labels)\b"
    r"|[\s,.;:()\[\]])*"
)


def words_of(atom: Atom) -> str | None:
    r"""The text of what begins a remark. One word in `\text` is a name, as in \text{KL}, unless it is English."""
    if head(atom) in _AS_WORDS:
        return _AS_WORDS[head(atom)]
    if head(atom) in ("(", "[") and len(atom) > 2:
        first = words_of(atoms_of(atom[1:-1])[0])
        return first if first is None or " " in first or CONDITION.match(first) or REASON.match(first) else None
    if head(atom) != WORDS:
        return None
    words = text_of(atom[2:-1])
    if re.fullmatch(r"[\w-]+", words) and not any(
        x.fullmatch(words[0].lower() + words[1:]) for x in (CONDITION, NEXT_CHAIN, FOLLOWS, REASON)
    ):
        return None
    return re.sub(r"^(?:[\s(\[,~]|\\[ ,;]|\\q?quad)+", "", words).lower()


def ends_lead(atoms: Sequence[Atom]) -> bool:
    """Whether these end in a colon or in "then"."""
    words = text_of(atoms[-1][2:-1]).lower() if head(atoms[-1]) == WORDS else ""
    return head(atoms[-1]) == ":" or bool(re.search(rf"(?::|\b(?:{_THEN})(?: that)?)[ ,~\\]*$", words))


def start_of_last_formula(atoms: Sequence[Atom]) -> int:
    """Of the last one with a sign, where commas, gaps and words part the formulas."""
    signs = [k for k, atom in enumerate(atoms) if head(atom) in STEPS]
    before = atoms[: signs[-1]] if signs else ()
    return max(
        (k + 1 for k, x in enumerate(before) if head(x) in (",", ";", GAP) or words_of(x) is not None), default=0
    )


def is_claim(atoms: Sequence[Atom]) -> bool:
    """Whether this has a sign, and is more than a bound on a letter."""
    text = text_of(joined(atoms)).strip(" ,.;&")
    return any(head(x) in STEPS for x in atoms) and not is_bound(text) and "\\dots" not in text


def size_of_lead(row: list[Atom]) -> int:
    r"""How many atoms make a condition without words that opens this row: `k = y:` or `(x > 1) \quad`."""
    heads = [head(x) for x in row]
    if heads[0] == "(" and heads[1:2] == [GAP] and has_relation(row[0]):
        size = 1
    elif ":" in heads and heads[0] not in SIGNS:
        size = heads.index(":") + 1
        inside = row[: size - 2]
        if any(head(x) in (GAP, "&") or words_of(x) is not None for x in inside):
            return 0
    else:
        return 0
    following = [head(x) for x in row[size:] if head(x) not in SEPARATORS]
    is_before_claim = not following or (following[0] not in SIGNS and not STEPS.keys().isdisjoint(following))
    return size if is_before_claim and _is_condition_alone(row[:size], bool(following)) else 0


def _is_condition_alone(atoms: list[Atom], has_claim_after: bool) -> bool:
    """An equation that ends its row in a colon is a claim, unless it is as short as `k = y`."""
    text = text_of(joined(atoms)).strip(" :&")
    return has_relation(joined(atoms)) and (has_claim_after or is_bound(text))


def is_bound(formula: str) -> bool:
    """Whether it only bounds letters, by numbers or by one another."""
    return bool(_BOUND.fullmatch(formula))


def numbers_among(atoms: Sequence[Atom]) -> set[str]:
    """The letters that neither have a subscript nor are one."""
    line = re.sub(r"(?:\\[A-Za-z]+|\w) ?_ ?(?:\{[^{}]*\}|\\?\w)", " ", text_of(joined(atoms)))
    return letters_of(line)


def letters_of(formula: str) -> set[str]:
    return {x for x in re.findall(r"\\[A-Za-z]+|[A-Za-z]", formula) if len(x) == 1 or x[1:] in LETTERS}


def may_restrict(formula: str) -> bool:
    r"""Whether it is a relation such as `\log x \ge 0`. With a letter on both sides, it is a claim of its own."""
    atoms = atoms_of(undecorated(tokens_of(formula)))
    at = next((k for k, atom in enumerate(atoms) if head(atom) in (*STEPS, "\\ne", "\\in")), 0)
    end = next((k for k, atom in enumerate(atoms) if k > at and head(atom) in (",", "\\land")), len(atoms))
    return at > 0 and numbers_among(atoms[:at]).isdisjoint(numbers_among(atoms[at:end]))


def bounds_in(tokens: Tokens) -> list[str]:
    """The formulas among these words that may restrict. A value counts only in a reason, as in "since k = y"."""
    atoms = atoms_of(undecorated(tokens))
    is_bracketed = bool(atoms) and head(atoms[0]) in ("(", "[") and words_of(atoms[0]) is not None
    inline = text_of(atoms[0][1:-1] if is_bracketed else joined(atoms)).replace("\\because", "\\text{since}")
    between_words = re.split(r"\\text ?\{(?:[^{}]|\{[^{}]*\})*\}", inline)
    formulas = [*re.split(r"\$|\\[()]", inline)[1::2], *between_words]
    has_values = bool(re.search(r"(?i)\b(?:since|because|as)\b", inline)) and not is_about_equality(inline)
    texts = (
        text_of(x for x in undecorated(tokens_of(formula)) if x.text != GAP).strip(" ,.;:") for formula in formulas
    )
    return [x for x in texts if may_restrict(x) and (has_values or "=" not in x)]


def states_hypotheses(words: str) -> bool:
    """Whether their formulas may be assumed. "with minimum at", "if any" and "where we used" say something else."""
    harmless = r"\b(?:fixed|binary|(?:integer|scalar|constant|vector)s?|we (?:set|put|write|define))\b"
    return bool(ONLY_QUANTIFIES.fullmatch(re.sub(harmless, "", words)))


def is_about_equality(words: str) -> bool:
    """Whether they may say when an inequality is tight, which is no condition for it."""
    return bool(_CASE_OF_EQUALITY.search(words))


def take_condition(rest: deque[Atom], may_lead: bool) -> list[Atom]:
    """Up to a gap that follows a relation. One that may lead to a formula also ends at a colon or at "then"."""
    taken = [rest.popleft()]
    while rest and head(rest[0]) != ARROW and not (may_lead and ends_lead(taken)):
        is_complete = has_relation(joined(taken)) or any(x.text in SIGNS for x in joined(taken))
        is_at_gap = head(rest[0]) in (GAP, "&") and not (len(rest) > 1 and head(rest[1]) in SIGNS)
        words = words_of(rest[0]) or ""
        is_next_claim = NEXT_CHAIN.fullmatch(words) and _NEW_CLAIM.search(words)
        if (is_complete and (is_at_gap or is_next_claim)) or REASON.match(words):
            break
        taken.append(rest.popleft())
    return taken


def words_and_formulas(atoms: list[Atom]) -> tuple[str, list[str]]:
    """The formulas are those that may be assumed together: not a case of equality, an exception or an alternative."""
    atoms = atoms[:-1] if head(atoms[-1]) == ":" else atoms
    is_bracket = bool(atoms) and head(atoms[-1]) in ("(", "[") and all(head(x) == WORDS for x in atoms[:-1])
    if is_bracket and (len(atoms) == 1 or has_relation(atoms[-1])):
        atoms = [*atoms[:-1], *atoms_of(atoms[-1][1:-1])]
    words, formulas = "", [""]
    for atom in atoms:
        if head(atom) == WORDS and words_of(atom) is not None:
            text = text_of(atom[2:-1])
            remark = _CASE_OF_EQUALITY.search(text)
            pieces = re.split(r"\$|\\[()]", text[: remark.start()] if remark else text)
            words += " " + " ".join(pieces[::2]).lower()
            if text.strip() == "and" and formulas[-1] and not has_relation(tokens_of(formulas[-1])):
                words += " …"  # "a and b > 0" may be about a too
            formulas += [*pieces[1::2], ""]
            if remark:
                break
        elif head(atom) in _AS_WORDS or head(atom) in (GAP, "&"):
            words += " for some" if "exists" in head(atom) else ""
            formulas.append("")
        else:
            is_decimal = re.search(r"\d\.?$", formulas[-1]) and (head(atom) == "." or head(atom).isdigit())
            formulas[-1] += ("" if is_decimal else " ") + text_of(atom)
    if _NO_CONJUNCTION.search(" ".join(words.split())):
        return words + " …", []
    texts: list[str] = []
    for text in filter(None, (formula.strip(" ,.;:") for formula in formulas)):
        if texts and not has_relation(tokens_of(text)) and not re.fullmatch(LETTER, text):  # as in "x = 1 and 2"
            texts[-1] += f", {text}"
        else:
            texts.append(text)
    return words, texts
