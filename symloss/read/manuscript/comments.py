"""The `symloss:` comments, by which an author says what the prose tells a reader."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress

from symloss.read.core import limits
from symloss.read.core.satisfy import is_impossible, without_conventions
from symloss.read.core.scope import suggestion
from symloss.read.manuscript.atoms import atoms_of, head, joined
from symloss.read.manuscript.conditions import between_commas, hypotheses_of, ranges_in, single_conditions, tokens_from
from symloss.read.manuscript.document import Comment
from symloss.read.manuscript.page import CLASS, SIMPLEX, VECTOR, Page, letter_name, names_in
from symloss.read.manuscript.scanner import own_name
from symloss.read.manuscript.tex import text_of
from symloss.read.text.grammar import Branch, parts
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError

KEYWORDS = ("classes", SIMPLEX, VECTOR, CLASS, "assume", "define", "skip", "begin", "end")


def keyword_of(comment: Comment) -> tuple[str, str]:
    word, rest = re.split(r"(?![A-Za-z])", comment.text.strip(), maxsplit=1)
    return {"vectors": VECTOR}.get(word.lower(), word.lower()), rest.strip(" :")


def declare(page: Page, comment: Comment) -> None:
    """If the comment cannot be read, no step with one of its letters will be refuted."""
    keyword, rest = keyword_of(comment)
    try:
        if keyword == "classes":
            _classes(page, rest)
        elif keyword in (SIMPLEX, VECTOR, CLASS):
            _roles(page, keyword, rest)
        elif keyword == "assume":
            counters = {own_name(letter.lstrip("\\")) for letter, _ in ranges_in(rest)}
            page.unclear |= {x: comment.place for x in counters if page.roles.get(x) != CLASS}
            for text in single_conditions(rest):
                _assume(page, page.parse(tokens_from(text)))
        elif keyword == "define":
            _define(page, rest, comment)
        elif keyword not in KEYWORDS:
            hint = suggestion(keyword, KEYWORDS) or f" The comments are {', '.join(KEYWORDS)}."
            raise InputError(f"`{keyword[:20]}` is not known.{hint}")
    except InputError:
        letters = (x.text.lstrip("\\").replace("vareps", "eps") for x in tokens_from(rest))
        page.unclear |= {
            "n" if own_name(x) == page.count else own_name(x): comment.place for x in letters if x.isalpha()
        }
        raise


def _letters(page: Page, text: str) -> list[str]:
    names = []
    for piece in between_commas(tokens_from(text)):
        inside = parts(page.parse(joined(piece), is_head=True))
        if not (name := letter_name(inside[0])):
            raise InputError(f"letters between commas are expected, unlike `{text_of(joined(piece))[:30]}`")
        names.append(name)
    return names


def _classes(page: Page, text: str) -> None:
    found = re.fullmatch(r"(\D.*?)?? ?(?:(=|\\ge|>)? ?(?<![_{])(\d{1,7}))?", text_of(tokens_from(text)))
    if not found or not (found[1] or found[3]) or (found[1] and found[3] and not found[2]):
        raise InputError("write `classes K`, `classes K \\ge 3` or `classes 2`")
    number = int(found[3] or 2) + (found[2] == ">")
    if not 2 <= number <= limits.CLASSES:
        raise InputError(f"there must be from 2 to {limits.CLASSES:,} classes")
    if found[1]:
        page.count = _letters(page, found[1])[0]
    is_fixed = bool(found[3]) and found[2] in (None, "=")
    page.classes, page.min_classes = (number, 2) if is_fixed else (None, number)
    page.declared.add(page.count)


def _roles(page: Page, role: str, text: str) -> None:
    for name in _letters(page, text):
        page.roles[name] = role
        page.declared.add(name)
        page.definitions[name] = [x for x in page.definitions.get(name, ()) if x.is_labelled]


def _define(page: Page, text: str, comment: Comment) -> None:
    for piece in between_commas(tokens_from(text.rstrip(". "))):
        signs = [k for k, atom in enumerate(piece) if head(atom) in ("=", ":=", "\\equiv")]
        left = page.head_of(joined(piece[: signs[0]])) if signs else None
        if left is None:
            raise InputError("write a definition as `f(x) = ...` or `s_k = ...`")
        body = joined(atoms_of(joined(piece[signs[0] + 1 : signs[1] if signs[1:] else None])))
        page.define(definition := page.definition(left, body, comment.place))
        if isinstance(definition.body, str):
            raise InputError(definition.body)


def _assume(page: Page, condition: Branch) -> None:
    """It replaces the earlier assumptions that it contradicts or only touches, as at the next case of a proof."""
    names = names_in(condition)
    # Alone, as in 0 < \pi < 1, the name of a constant is a letter.
    constants = {"e", "pi"} if len(names - {"oo"}) > 1 else set()
    page.declared |= names - page.definitions.keys() - constants
    new = hypotheses_of(page, condition, ())
    for x in (x for node in new for x in t.walk(node) if isinstance(x, t.Var) and x.indices):
        page.roles.setdefault(x.name, VECTOR)
    running = _running_in(page, new)
    page.declared -= running
    kept = []
    for earlier in reversed(page.assumptions):
        with suppress(InputError):
            if names & names_in(earlier) - running:
                old = hypotheses_of(page, earlier, ())
                if _are_cases(page, new, old):
                    continue
                new += old
        kept.append(earlier)
    page.assumptions = [*reversed(kept), condition]


def _are_cases(page: Page, new: list[t.Node], old: list[t.Node]) -> bool:
    """Whether they exclude each other, or meet only in a tie, as a >= 0 and a <= 0 do."""

    def impossible(conditions: Iterable[t.Node]) -> bool:
        return is_impossible([_of_one_entry(page, x) for x in conditions], page.classes)

    if impossible([*new, *old]):
        return True
    inside = [list(map(_strictly, conditions)) for conditions in (new, old)]
    return impossible(inside[0] + inside[1]) and not any(map(impossible, inside))


def _strictly(node: t.Node) -> t.Node:
    if isinstance(node, t.Compare) and t.Var("n") not in node.operands:  # n >= 2 and n <= 3 leave more than a tie.
        return t.Compare(tuple({"<=": "<", ">=": ">"}.get(x, x) for x in node.operators), node.operands)
    return t.Logic("and", tuple(map(_strictly, t.conjuncts(node)))) if len(t.conjuncts(node)) > 1 else node


def _of_one_entry(page: Page, node: t.Node) -> t.Node:
    """With one name for the indices that run over all classes, so that conditions on every entry can clash."""
    return without_conventions(t.substitute(node, dict.fromkeys(_running_in(page, [node]), t.Var("i"))))


def _running_in(page: Page, nodes: list[t.Node]) -> set[str]:
    entries = [x for node in nodes for x in t.walk(node) if isinstance(x, t.Var)]
    return {index.name for x in entries for index in x.indices if isinstance(index, t.Var)} - page.roles.keys() - {"n"}
