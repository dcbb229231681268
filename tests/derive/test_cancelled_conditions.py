"""A condition keeps what it needs in order to have a value, even where the formula cancels."""

import pytest
from engine import find, study
from terms import term

from symloss.algebra.conditions import cancelled_needs
from symloss.algebra.lowering import Scope
from symloss.algebra.terms import N
from symloss.syntax.plain import parse

SQUARES = "sum(v[j]^2 for j)/2 - v[y]"


@pytest.mark.parametrize(
    ("condition", "needs"),
    [
        ("sqrt(a)^2 <= 2", [("a", ">=")]),
        ("a/a == 1", [("a", "!=")]),
        ("exp(log(v[i])) < 1", [("v[i]", ">")]),
        ("sum(sqrt(v[j])^2 for j) <= 1", [("v[i]", ">=")]),
        ("a <= 0 or sqrt(a - 1)^2 < 2", [("(ind(a >= 1) if a > 0 else 1) - 1", "==")]),
        ("a > 0 and a/a == 1", []),
        ("sum(sqrt(v[j]) for j) <= 1/(2*a)", []),
    ],
)
def test_what_cancels_is_kept(condition, needs):
    assert cancelled_needs(parse(condition, ("a",)), Scope(), N) == [(term(x), to) for x, to in needs]


def test_a_root_confines_the_scores():
    """On [1, 3] every score is best at 1, whatever p."""
    subject = study(score_loss=SQUARES, domain="sqrt(v[i] - 1)^2 <= 2", classes=3)
    assert find(subject, "classification_calibrated").status == "refuted"


def test_a_root_confines_a_parameter():
    assert find(study(loss="-a*log(p[y])", parameters={"a": "sqrt(a)^2 <= 2"}), "proper").status == "proved"
