"""Near misses: a rule is offered a goal or a certificate that lacks one hypothesis of its theorem."""

import re

import pytest
from engine import study

from symloss.kernel.core.goals import Rejected
from symloss.kernel.rulebook import RULES


def loss(**table):
    """The one that these keys of a loss file define."""
    return study(**table).loss


def refused(reason, rule, goal, /, **certificate):
    """The rule refuses, and names this as the hypothesis that fails, so that no other check hides its absence."""
    with pytest.raises(Rejected, match=re.escape(reason)):
        RULES.apply(rule, goal, certificate)


def near_misses(*rows):
    """A test of rows (reason, rule, a function that makes the goal, certificate)."""

    @pytest.mark.parametrize(("reason", "rule", "goal", "certificate"), rows, ids=[f"{x[1]}: {x[0]}" for x in rows])
    def test(reason, rule, goal, certificate):
        refused(reason, rule, goal(), **certificate)

    return test
