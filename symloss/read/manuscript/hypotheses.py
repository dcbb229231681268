"""Signs that may be no claims: hypotheses, and equations that are being solved. If one fails, it is skipped."""

from __future__ import annotations

import re

from symloss.read.manuscript import guesses
from symloss.read.manuscript.chains import Chain
from symloss.read.manuscript.tex import text_of
from symloss.record.manuscript import SLOPE
from symloss.syntax import tree as t

_DERIVATIVE = re.compile(r"\\partial|\\nabla|'|\\frac ?\{ ?(?:\\mathrm ?\{)?d")
_SOLUTION = re.compile(r"\^ ?\{? ?(?:\*|\\star|\\ast)")
_ZERO = t.number(0)


def why_no_claim(chain: Chain, place: int, relation: t.Compare, prose: str) -> str:
    """Nothing, if the sign at this place of the chain has to be a claim."""
    is_equation = relation.operators == ("==",)
    if chain.leads and place + 1 == len(chain.signs):
        return "it is what an arrow starts from, and no claim about all values"
    if guesses.announces_hypothesis(prose) and len(chain.signs) <= (1 if is_equation else 2):
        return "the text before it announces a hypothesis"
    if guesses.denies(prose):
        return "the text before it denies it"
    if is_equation and _is_being_solved(chain, place, relation, guesses.announces_equation(prose)):
        return "it looks like an equation that is being solved"
    return ""


def _is_being_solved(chain: Chain, place: int, relation: t.Compare, is_announced: bool) -> bool:
    left, right = relation.operands
    is_alone, written = len(chain.signs) == 1, " ".join(map(text_of, chain.sides[place : place + 2]))
    if any(_SOLUTION.search(inside) for inside in re.findall(r"\((.*?)\)", written)):
        return False  # a solution is put in, to check it
    if place == 0 and left == _ZERO:
        return True
    if right == _ZERO and place + 1 == len(chain.signs):
        is_total = isinstance(left, t.Over) and not isinstance(left.body, t.Var)  # as when terms cancel
        return is_announced or (not is_total and (is_alone or bool(_DERIVATIVE.search(text_of(chain.sides[0])))))
    has_derivative = any(isinstance(x, t.Call) and x.name == SLOPE for x in t.walk(relation))
    return is_alone and is_announced and not has_derivative
