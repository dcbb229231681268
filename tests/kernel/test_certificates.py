"""A certificate reads back exactly, and one that the algebra would misread is refused."""

from dataclasses import replace

import pytest
from engine import study
from terms import term

from symloss.kernel import replay
from symloss.kernel.conclusions import sentence
from symloss.kernel.core.certificates import decode, encode
from symloss.kernel.core.goals import Rejected
from symloss.syntax.plain import parse


@pytest.mark.parametrize(
    "text",
    [
        "sum(w[i, j]*p[j] for i for j if j < i or i == y)",
        "g'(t) if 0 < t < 1 and not a > 0 else integral(exp(-s^2), s, 0, t)",
        "max(log(p[i]) for i if i != y) + abs(a)",
    ],
)
def test_a_term_reads_back(text):
    assert decode(encode(term(text))) == term(text)


@pytest.mark.parametrize(
    "sound, unsound",
    [
        # With a test that is neither 0 nor 1, a choice would be -1 by its normal form and >= 0 by its branches.
        ("=((if (+ (> t) (== t)) 0 1))", "=((if (+ (>= t) (== t)) 0 1))"),
        ("=((sum #_1 (at p #_1) (> t)))", "=((sum #_1 (at p #_1) t))"),
        ("=((sum #_1 (at p #_1) 1))", "=((sum #i (at p #i) 1))"),
        ("=((at $w 1 2))", "=((at p 1 2))"),
        ("=((at p 1))", "=((at (+ p q) 1))"),
        ("=((lambertw t))", "=((lambertw t -1))"),
        ("=((apply g 2 t))", "=((apply g -1 t))"),
        (">=", "f(x)"),
        (parse("0 if 2 > 0 else 1"), parse("0 if 2 else 1")),
        (parse("ind(not t > 0)"), parse("ind(not t)")),
        (parse("sum(p[i] for i if i > 1)"), parse("sum(p[i] for i if i)")),
        (parse("p[1]"), parse("p[1, 2]")),
    ],
)
def test_what_the_algebra_would_misread_is_refused(sound, unsound):
    assert encode(decode(sound)) == sound
    with pytest.raises(Rejected):
        decode(unsound)


def test_a_statement_tests_only_conditions():
    subject = study(bayes_risk="1 - sum(p[i]^2 for i)")
    result = subject.find("bayes_risk")
    replay.check(subject.definition, result)
    edited = replace(result, where=parse("2"))
    edited = replace(edited, proof=replay.sealed(subject.definition, edited, []))
    with pytest.raises(Rejected, match="where a condition is needed"):
        replay.check(subject.definition, edited)


def test_a_replay_names_the_chord_that_it_proved():
    subject = study(loss="-log(p[y])", classes=2)
    ends = (("from", (parse("1"), parse("0"))), ("to", (parse("1/2"), parse("1/2"))))
    assert sentence(subject.find("line_loss", ends)).endswith("from = [1, 0], to = [1/2, 1/2]")
