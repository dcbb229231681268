"""A relation reaches a page only if the kernel has checked it, and a narrator's fault costs only its sentences."""

import ast
from pathlib import Path

import pytest
import sympy as sp
from pages import told

import symloss.tell
from symloss.algebra.context import Context
from symloss.algebra.terms import T
from symloss.kernel.core.goals import Rejected
from symloss.kernel.replay import check_proof
from symloss.search.core.prover import Prover
from symloss.search.tactics import TACTICS
from symloss.tell import findings
from symloss.tell.page import relations
from symloss.tell.page.names import Function, Named
from symloss.tell.page.phrases import say
from symloss.tell.page.relations import decimals, inline

UNIT = Context().between(T, 0, 1)
GAP = T - 1 - sp.log(T)


@pytest.mark.parametrize(
    "parts",
    [
        ((1 - T) ** 2, "==", 1 - T**2),
        (T, ">", T**2, ">", T / 2),
        (Function("g", T, T**3).derivative(2).named, "==", 3 * T),
        (T - sp.Rational(1, 2), "!=", 0),
        (GAP, ">", 0),  # true, but nothing was given that proves it
    ],
    ids=range(5),
)
def test_a_line_that_does_not_follow_is_refused(parts):
    with pytest.raises(Rejected):
        inline(UNIT, *parts)


def test_a_checked_step_vouches_for_its_multiples_on_its_own_range():
    step = check_proof(Prover(TACTICS).sign(GAP, ">", UNIT))
    assert inline(UNIT, sp.log(T) / T, "<", 1 - 1 / T, by=[step])
    for ctx, relation in ((UNIT, ">"), (Context().between(T, 0, 2), "<")):
        with pytest.raises(Rejected):
            inline(ctx, sp.log(T), relation, T - 1, by=[step])


def test_what_is_checked_is_what_is_printed(monkeypatch):
    printed = relations.tree
    monkeypatch.setattr(relations, "tree", lambda x, names=None: printed(x + 1, names))
    with pytest.raises(Rejected):
        inline(UNIT, Named("g(t)", T**2), "==", T**2)


def test_decimals_are_rounded_rightly_and_tell_numbers_apart():
    assert decimals([sp.log(2), sp.sqrt(2)]) == ["0.6931", "1.414"]
    assert decimals([sp.pi, sp.Rational(355, 113)]) == ["3.1415927", "3.1415929"]


def test_a_sentence_cannot_relate_terms():
    with pytest.raises(ValueError, match="unchecked"):
        say(r"So $g(t) \le #1$.", T)


def test_narrators_build_no_mathematics_of_their_own():
    raw = {"say", "text", "row", "math", "display", "Math", "Row"}
    for path in Path(symloss.tell.__file__).parent.rglob("*.py"):
        if path.stem not in ("names", "phrases", "relations", "remarks"):
            source = ast.parse(path.read_text(encoding="utf-8"))
            imports = (x for x in ast.walk(source) if isinstance(x, ast.ImportFrom))
            assert not {name.name for x in imports if x.module == "symloss.record.prose" for name in x.names} & raw, (
                path
            )


def test_a_fault_in_a_narrator_costs_the_sentence_and_not_the_verdict(monkeypatch):
    monkeypatch.delenv("SYMLOSS_DEBUG")
    monkeypatch.setitem(findings.NARRATORS, "second_derivative", lambda *_: 1 / 0)
    page = told("strictly_proper", "tsallis")
    assert "The loss is strictly proper" in page and "A smooth function of one variable is concave if" in page


def test_a_name_changes_nothing_but_the_title():
    softmax = {"score_loss": "log(sum(exp(v[j]) for j)) - v[y]"}
    pages = [told("link proper_composite", name=name, **softmax) for name in ("inner loss", "other name")]
    assert pages[0].replace("inner loss", "other name", 1) == pages[1]


@pytest.mark.parametrize(("source", "key"), [("softmax", "link"), ("brier", "classification_calibrated")])
def test_a_page_has_all_that_it_cites(source, key):
    page = told(key, source)
    assert "the result on" not in page and "the formula for" not in page
