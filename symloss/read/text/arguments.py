r"""What authors mean by an argument: one without brackets after `\log`, and one in brackets after a letter."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from symloss.read.core.values import Value
from symloss.read.text.grammar import Part, core, leaves, parts
from symloss.read.text.spelling import FUNCTION_LETTERS, Misread
from symloss.syntax import tree as t

RANGING = ("sum", "prod", "max", "min")
_FAMILIES = {"log": r"ln|log\d*", "sin": r"(?:a|ar|arc)?(?:sin|cos|tan|sec)h?", "sum": "|".join(RANGING)}


def family(function: str) -> str:
    return next((name for name, members in _FAMILIES.items() if re.fullmatch(members, function)), function)


def is_next_function(function: str, argument: Value, following: str) -> bool:
    r"""Whether a function after the argument surely starts a factor of its own, as in `\log x \log z`.

    It need not in `\log 2 \cosh x`, `\exp \beta \sum_i x_i` or `\tanh \frac12 \log x`.
    """
    if function == "sqrt" or family(function) == family(following):
        return True
    if family(function) in ("log", "exp", "sum"):
        return False
    return following not in (*RANGING, "sqrt") and not is_numeral(argument)


def is_numeral(value: Value) -> bool:
    return isinstance(value, t.Node) and not any(isinstance(x, t.Var | t.Param) for x in t.walk(value))


def is_normalising(value: Value) -> bool:
    """Whether this is a factor such as 1/K or 1/sqrt(2*pi), which mostly stands before what it scales."""
    if not isinstance(value, t.Div) or not isinstance(value.numerator, t.Num):
        return False
    return not any(isinstance(x, t.Var | t.Param) and x.indices for x in t.walk(value))


def usually_goes_on(argument: Value, operator: str, following: Part) -> bool:
    r"""Whether hardly anyone ends the argument here: `\log \frac1K \sum`, `\log 2\pi`, `\log e^{z_y} / \sum`."""
    if operator == "/":
        return isinstance(argument, t.Call) and argument.name == "exp"
    first = next(leaves(following))
    if isinstance(argument, t.Num):
        return first.kind in ("NAME", "FUNCTION") and first.text not in (*RANGING, "e")
    return is_normalising(argument)


def _is_bracketed(factor: Part) -> bool:
    atom = parts(factor)[0] if factor.kind == "factor" else factor
    return atom.kind == "group" and parts(atom)[0].text in ("(", "[")


def always_before_brackets(formulas: Sequence[Part]) -> set[str]:
    """The letters that have a bracket after them wherever they stand, and so may be functions."""
    pending, heads = list(formulas), set[int]()
    while pending:
        part = pending.pop()
        pending += parts(part)
        for factor, following in zip(parts(part), parts(part)[1:]) if part.kind == "term" else ():
            if factor.kind == "factor" and _is_bracketed(following):
                heads.add(id(core(parts(factor)[0])))
    names = [token for part in formulas for token in leaves(part) if token.kind == "NAME"]
    return {x.text for x in names} - {x.text for x in names if id(x) not in heads}


def check_no_call(factor: Part, following: Part, unknown: Collection[str]) -> None:
    """Refuse a letter before brackets that may hold its argument. The `unknown` letters are nowhere numbers."""
    if not _is_bracketed(following):
        return
    atom, *scripts = parts(factor)
    letter, (group, *after) = core(atom), parts(following)
    opener, *inside, _ = parts(group)
    if letter.kind != "NAME" or letter.text == "y":
        return
    is_positive_part = any(parts(script)[-1].text == "+" for script in after)
    if opener.text == "[" and (is_positive_part or any(x.kind == "RELATION" for x in leaves(group))):
        return
    is_lone = len(inside) != 1 or is_one_symbol(core(inside[0]))  # a factor would need no brackets
    if letter.text in unknown:
        may_be_call = is_lone or not scripts or letter.text in FUNCTION_LETTERS
    else:
        has_power = any(parts(script)[0].text == "^" for script in scripts)
        may_be_call = is_lone and opener.text == "(" and not after and not has_power
    if may_be_call:
        name = letter.text
        raise Misread(
            f"this could be a function {name}(...), which is not defined, or the product {name}*(...); "
            "write the function out, or put * before the bracket",
            letter.position,
        )


def is_one_symbol(part: Part) -> bool:
    if part.kind != "factor":
        return part.kind in ("NAME", "NUMBER")
    atom, *scripts = parts(part)
    return atom.kind == "NAME" and all(parts(script)[0].text == "_" for script in scripts)
