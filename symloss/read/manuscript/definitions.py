"""The definitions that a display makes: with `:=`, after "where", and with `=` for a name that is new."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace

from symloss.read.manuscript import guesses
from symloss.read.manuscript.chains import Chain, chains_of, gives_value
from symloss.read.manuscript.conditions import between_commas, tokens_from
from symloss.read.manuscript.page import Definition, Head, Page, letter_name, names_in, spelling
from symloss.read.manuscript.reader import shown
from symloss.read.manuscript.scanner import LETTERS, PRIME
from symloss.read.manuscript.tex import Token, Tokens
from symloss.record.manuscript import Place
from symloss.syntax.errors import InputError


def define(page: Page, chain: Chain, prose: str, is_imposed: bool) -> Definition | None:
    """Make the chain's definitions, and return what its first `=` is, if that is one.

    If the chain `is_imposed`, a letter that it sets equal to something only has that value tentatively.
    """
    if not chain.signs:
        return None
    for place, sign in enumerate(chain.signs):
        if sign.token.text in (":=", "=:", "\\equiv"):
            left, right = chain.sides[place : place + 2]
            _by_sign(page, sign.token, left, right, place > 0 or chain.is_continued, [x for _, x in chain.conditions])
    first = chain.signs[0].token
    chain.conditions = [
        (row, text) for row, text in chain.conditions if not _beside(page, text, first.place, text in chain.namings)
    ]
    found = _by_equals(page, chain, first.place) if first.text == "=" and not chain.is_continued else None
    if found is None:
        return None
    if is_defined(page, found):
        earlier = page.firm(found.name)[-1]
        if not (earlier.is_informal and found.shape == earlier.shape and len(chain.signs) == 1):
            return None
        if not guesses.announces_definition(prose):
            chain.doubt = chain.doubt or f"it may define `{shown(found.name)}` anew"
            return replace(found, is_tentative=True)
    if found.is_tentative or ((is_imposed or chain.leads) and not found.arguments):
        return replace(found, is_tentative=True)
    page.define(replace(found, body="it holds under a condition") if chain.conditions else found)
    return found


def define_anew(page: Page, prose: str, place: Place) -> None:
    """Inline mathematics is no step, but it may give a defined name another meaning."""
    for formula in guesses.inline_formulas(prose):
        chains = chains_of(tokens_from(formula)) if "=" in formula and page.definitions else []
        if len(chains) == 1 and [x.token.text for x in chains[0].signs] in (["="], [":="]):
            found = _by_equals(page, chains[0], place)
            if found and not isinstance(found.body, str) and is_defined(page, found):
                page.define(replace(found, is_tentative=True))


def is_defined(page: Page, definition: Definition) -> bool:
    """Whether an earlier definition gives its left side a meaning."""
    labels = [x.text for x in definition.subscripts]
    is_word = any(len(x) > 1 and x.isalpha() and x not in LETTERS for x in labels)
    for earlier in page.firm(definition.name):
        takes_any = not earlier.subscripts or any(x.formal for x in earlier.subscripts)
        has_subscripts = labels == [x.text for x in earlier.subscripts] or (takes_any and not is_word)
        counts = {len(earlier.arguments), len(definition.arguments)} - {0}
        is_elsewhere = any(not x.formal and x.text != y.text for x, y in zip(earlier.arguments, definition.arguments))
        if has_subscripts and len(counts) < 2 and not is_elsewhere and earlier.power in ("", definition.power):
            return True
    return False


def _by_sign(page: Page, sign: Token, left: Tokens, right: Tokens, is_inside: bool, conditions: list[str]) -> None:
    """The name may stand on either side. Only at the start of a chain can one that has a meaning get another."""
    orders = [(right, left)] if sign.text == "=:" else [(left, right), (right, left)]
    for name, body in reversed(orders) if is_inside else orders:
        if head := page.head_of(name):
            definition = page.definition(head, body, sign.place)
            is_known = is_defined(page, definition) or head.name in page.declared
            may_redefine = sign.text == ":=" and name is left and not is_inside
            picks_classes = any(re.fullmatch(r"\s*\w\s*(?:=|\\ne|<|>|\\le|\\ge)\s*[A-Za-z]\s*", x) for x in conditions)
            if picks_classes or conditions and page.firm(head.name):  # It is one of several cases.
                definition = replace(definition, body="it holds under a condition")
            if may_redefine or not is_known:
                return page.define(definition)
    if sign.text == ":=" and not is_inside:
        with suppress(InputError):
            page.unclear |= dict.fromkeys(names_in(page.parse(left)) - page.declared, sign.place)


def _beside(page: Page, text: str, place: Place, is_naming: bool) -> bool:
    """Whether what stands beside a chain defines a name, as "where u = q/p" does.

    `k = y`, `t = 1/2` and "if u = q/p" are conditions. Later steps may or may not mean the letter to keep its value.
    """
    chains = chains_of(tokens_from(text))
    if len(chains) != 1 or [x.token.text for x in chains[0].signs] not in (["="], [":="]):
        return False
    found = _by_equals(page, chains[0], place)
    if found is None or found.is_tentative or is_defined(page, found) or page.is_index_letter(found.name):
        return False
    body = text.partition("=")[2]
    has_several_values = len(between_commas(tokens_from(body))) > 1 or re.search(r"\\(?:dots|pm|mp)(?![A-Za-z])", body)
    if has_several_values or re.fullmatch(r"[-\d. ]+|\s*[A-Za-z]\s*", body):
        return False
    is_firm = chains[0].signs[0].token.text == ":=" or (is_naming and not gives_value(*chains[0].sides))
    page.define(replace(found, is_tentative=not is_firm))
    return is_firm


def _by_equals(page: Page, chain: Chain, place: Place) -> Definition | None:
    """What the first `=` says, if it has a name on its left that the right side does not depend on."""
    head = page.head_of(chain.sides[0])
    if head is None or not _may_be_new(head) or head.name == page.count:
        return None
    definition = replace(page.definition(head, chain.sides[1], place), is_informal=True)
    name = head.name
    if definition.is_labelled and name not in page.roles:
        name = letter_name(page.parse(chain.sides[0], is_head=True).parts[0])
    if isinstance(definition.body, str):
        if len(chain.sides[0]) == 1 and chain.sides[0][0].text in (x.text for x in chain.sides[1]):
            return None
    elif name in page.reached_from(definition.body):
        return None
    is_free = name in page.declared or (name in page.used and not head.arguments)
    return replace(definition, is_tentative=is_free)


def _may_be_new(head: Head) -> bool:
    """A derivative, an expectation, a power and a value at a point are not names."""
    is_derivative = PRIME in head.name and bool(head.arguments)
    is_operator = head.name == "e" or (head.name in ("E", "Var", "P") and bool(head.subscripts))
    is_power = head.power not in ("", "2") or (head.power == "2" and not head.arguments)
    has_labels = all(re.fullmatch(r"[\w,+-]+", spelling(x)) for x in head.subscripts)
    return has_labels and all(map(letter_name, head.arguments)) and not (is_derivative or is_operator or is_power)
