r"""Conditions as authors write them: `a, b > 0`, `\eta \in (0, 1)`, `y \in \{-1, 1\}`, `k = 1, \dots, K`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from symloss.read.core import values as v
from symloss.read.core.conform import is_condition
from symloss.read.core.values import Vector
from symloss.read.manuscript.atoms import SIGNS, Atom, atoms_of, head, joined
from symloss.read.manuscript.calls import SET_TO
from symloss.read.manuscript.decoration import GAP, undecorated
from symloss.read.manuscript.operators import StepReader
from symloss.read.manuscript.page import Page
from symloss.read.manuscript.reader import RARELY, numbers_in
from symloss.read.manuscript.tex import Tokens, text_of, tokens_of
from symloss.read.statements import without_infinity
from symloss.read.text.grammar import Branch, parts
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

_REALS = r"\\math(?:bb|bf) ?\{? ?R ?\}?"
_DIRECTIONS = {"<": "up", "\\le": "up", ">": "down", "\\ge": "down"}
_SETS = {
    rf"{_REALS}(?: ?\^ ?\{{?\w\}}?)?": "",
    rf"{_REALS} ?(?:\^ ?\w ?)?_ ?\{{ ?(?:> ?0|\+\+) ?\}}": "# > 0",
    rf"{_REALS} ?(?:\^ ?\w ?)?(?:_ ?\{{ ?\\ge ?0 ?\}}|_ ?\+|_ ?\{{ ?\+ ?\}})": "# \\ge 0",
    r"\[ ?[A-Za-z] ?]|\\\{ ?1 ?, ?(?:2 ?, ?)?\\dots ?,? ?[A-Za-z] ?\\\}|\\mathcal ?\{? ?[XYC] ?\}?": "",
}


def tokens_from(text: str) -> Tokens:
    return undecorated(tokens_of(text))


def between_commas(tokens: Tokens) -> list[list[Atom]]:
    pieces: list[list[Atom]] = [[]]
    for atom in atoms_of(tokens):
        if head(atom) in (",", ";"):
            pieces.append([])
        elif head(atom) != GAP:
            pieces[-1].append(atom)
    return [piece for piece in pieces if piece]


def single_conditions(text: str) -> Iterator[str]:
    """Those that say something: a letter alone, or one that ranges over the reals or the classes, does not."""
    for word in ("and", "or"):
        text = re.sub(rf"\\text ?\{{ *{word} *\}}|(?<![\\A-Za-z]){word}(?![A-Za-z])", rf" \\l{word} ", text)
    if "\\lor" in text:
        yield text
        return
    text = re.sub(r"\\land|\\wedge", ",", text)
    text = re.sub(
        r"= ?1 ?, ?(?:2 ?, ?)?\\dots ?,? ?([A-Za-z])\b", r"\\in [\1]", text_of(tokens_from(text)).rstrip(". ")
    )
    number = r"[-+]? ?\d+(?:\.\d+)?"
    text = re.sub(rf"= ?({number}(?: ?, ?{number})+)(?= ?(?:,|$))", r"\\in \\{\1\\}", text)
    if re.search(r"(?:\d|\\\}) ?, ?\\dots(?![^{}]*\\\})", text):
        raise InputError("dots cannot be filled in")
    letters: list[str] = []
    subjects, sign, rest = list[str](), "", ""  # of the last relation
    for piece in between_commas(tokens_from(text)):
        signs = [k for k, atom in enumerate(piece) if head(atom) in SIGNS]
        if not signs:
            if len(joined(piece)) > 6:
                raise InputError("a condition such as x > 0 is expected")
            letters.append(text_of(joined(piece)))
            continue
        before = (subjects, sign, rest)
        subjects = [*letters, text_of(joined(piece[: signs[0]]))]
        sign, rest = head(piece[signs[0]]), text_of(joined(piece[signs[0] + 1 :]))
        if _starts_with_bound(*before) and len(signs) == 1 and _DIRECTIONS.get(sign) == _DIRECTIONS[before[1]]:
            if all(map(_is_letter, subjects)):  # 0 < a, b < 1
                yield from (f"{before[0][0]} {before[1]} {x}" for x in subjects)
                subjects.append(before[2])
        elif before[1] == "\\ne" and letters:
            raise InputError("it is unclear to which condition a letter between commas belongs")
        for subject in subjects:
            if condition := _membership(subject, rest) if sign == "\\in" else f"{subject} {sign} {rest}":
                yield condition
        letters = []
    if sign == "\\ne" or _starts_with_bound(subjects, sign, rest):  # j != k, y and 0 < a, b
        yield from (f"{subject} {sign} {letter}" for subject in subjects for letter in letters)


def _is_letter(text: str) -> bool:
    return bool(re.fullmatch(r"(?:\\[A-Za-z]+|[A-Za-z])'*(?: ?_ ?(?:\w|\{\w+\}))?", text))


def _starts_with_bound(subjects: list[str], sign: str, rest: str) -> bool:
    """Whether a number comes first, and one letter after it, as in `0 < a`."""
    is_number = len(subjects) == 1 and bool(re.fullmatch(r"-? ?[\d./]+", subjects[0]))
    return is_number and sign in _DIRECTIONS and _is_letter(rest)


def _membership(subject: str, whole: str) -> str:
    for pattern, condition in _SETS.items():
        if re.fullmatch(pattern, whole):
            return condition.replace("#", subject)
    if listed := re.fullmatch(r"\\\{([^\\]*)\\\}", re.sub(r"\\pm ?1", "-1, 1", whole)):
        return " \\lor ".join(f"{subject} = {value}" for value in listed[1].split(","))
    return subject + " \\in " + re.sub(r"(?<=[)\]]) ?\^ ?\{?\w\}?$", "", whole)


def hypotheses_of(page: Page, condition: Branch, vectors: Collection[str]) -> list[t.Node]:
    """A condition on a whole vector is one on each entry, but two vectors differ if one entry does."""
    reader = StepReader(page, vectors, numbers_in(condition), ())
    value = reader.value(parts(condition)[0])
    if isinstance(value, Vector):
        entry = value.entry
        if isinstance(entry, t.Compare) and entry.operators == ("!=",):
            gap = Vector(v.scalar(v.subtract(*entry.operands)))
            value = t.Compare((">",), (v.inner(gap, gap), v.ZERO))
        else:
            value = value.at(t.Var("each1"))
    if any(x != SET_TO and not x.startswith(RARELY) for x in reader.asked):
        raise InputError("it can be read in several ways")
    if not is_condition(value):
        raise InputError("a condition such as x > 0 is expected")
    return without_infinity(value)
