"""Sentences. They may name terms and state hypotheses; a relation between terms has to come from `relations`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import TypeAlias

from sympy import Expr

from symloss.algebra import terms as tm
from symloss.algebra.context import Context, Fact
from symloss.algebra.signs import evident
from symloss.record import prose
from symloss.record.prose import Block, Paragraph, Text
from symloss.syntax import tree as t
from symloss.tidy.gather import is_parametric
from symloss.tidy.printing import conditions, is_short, tree

Argument: TypeAlias = Expr | t.Node | str | Text
_RELATION = re.compile(r"[=<>]|\\(leq?|geq?|neq?|approx|sim)(?![a-z])")
_SUBSCRIPT = re.compile(r"_\{[^{}]*\}")


def text(template: str, *args: Argument) -> Text:
    """As `record.prose.text`. A relation in the template itself is part of the statement of the rule being told."""
    if _relates_arguments(template) or any(isinstance(x, t.Compare | t.Logic) for x in args):
        raise ValueError(f"a relation in {template!r} would be printed unchecked")
    return prose.text(template, *(tree(x) if isinstance(x, Expr) else x for x in args))


@cache
def _relates_arguments(template: str) -> bool:
    spans = (_SUBSCRIPT.sub("", span) for span in template.split("$")[1::2])
    return any("#" in span and _RELATION.search(span) for span in spans)


def say(template: str, *args: Argument, fresh: bool = False) -> Paragraph:
    return Paragraph(text(template, *args), fresh)


def joined(items: Sequence[Text], last: str = " and ") -> Text:
    """`a, b and c`."""
    return prose.listed(items, last)


def capitalised(words: Text) -> Text:
    first = words[0] if words else None
    return (first[:1].upper() + first[1:], *words[1:]) if isinstance(first, str) else words


def on_its_own(blocks: list[Block]) -> list[Block]:
    """As a new paragraph."""
    return [replace(blocks[0], fresh=True), *blocks[1:]] if blocks and isinstance(blocks[0], Paragraph) else blocks


def condition(node: t.Node) -> Text:
    """A condition that a sentence supposes, or that a goal holds under; never one that it asserts."""
    return prose.text("$#1$", node)


def supposed(facts: Iterable[Fact]) -> Text:
    """Hypotheses of a goal's context."""
    return joined([condition(node) for node in conditions(facts)])


def range_of(ctx: Context, *terms: Expr) -> Text:
    """`0 < t < 1`: what is known of the real variables of these terms. What is known of parameters goes unsaid, and
    what is known of a vector is said where it is introduced. A long fact is left out only if the others imply it."""
    variables = {s for x in terms for s in tm.symbols(x) if not is_parametric(s) and not isinstance(s, tm.Index)}
    variables -= {x.args[0] for fact, _ in ctx.facts for x in tm.subterms(fact) if isinstance(x, tm.Entry)}
    facts = [fact for fact in ctx.facts if variables & tm.symbols(fact[0])]
    for fact in [fact for fact in facts if not is_short(fact[0], 14) or fact[0].has(tm.Entry)]:
        others = replace(ctx, facts=tuple(x for x in ctx.facts if x != fact))
        if evident(*fact, others):
            ctx = others
            facts.remove(fact)
    return supposed(facts)


def over(ctx: Context, *terms: Expr) -> Text:
    """` for 0 < t < 1`, if there is such a range."""
    where = range_of(ctx, *terms)
    return text(" for #1", where) if where else ()
