"""Problems keep their answers to themselves, and the answer file states the same loss."""

import tomllib
from dataclasses import replace

import pytest
from letters import forward_references, unintroduced
from needs import need_program
from pages import report
from sample_reports import tsallis

from symloss.read.formula import read_claim
from symloss.read.loss_file import definition_from, read_source
from symloss.record.findings import Absent, Report, Result, Verdict
from symloss.record.questions import report_keys
from symloss.syntax import tree as t
from symloss.syntax.errors import InputError
from symloss.write.documents import columns_for, render_page
from symloss.write.exercises.sheets import Exercise
from symloss.write.pdf import compile_tex
from symloss.write.style import Style

NAME = '50% \\input{x} <script> "\\frac" é'


def written(compose, format):
    return render_page(compose(Style(), columns_for(format)), format)


def test_only_what_was_proved_is_asked_and_only_the_solutions_say_it():
    exercise = Exercise(tsallis())
    problems, solutions = (" ".join(written(x, "text").split()) for x in (exercise.problems, exercise.solutions))
    asked = list(tomllib.loads(exercise.answers())["claims"])
    assert {"concave", "partial_loss"} <= set(asked) and not {"weight", "convex", "bayes_risk"} & set(asked)
    assert problems.count("Problem ") == solutions.count("Problem ") == len(asked)
    assert "Proof." in solutions and "Proof" not in problems and "Proposition" not in problems


@pytest.mark.parametrize("format", ["tex", "md", "html"])
def test_the_name_stays_text(format):
    exercise = Exercise(tsallis(NAME))
    for page in (written(exercise.problems, format), written(exercise.solutions, format)):
        assert "<script" not in page and ("\\input" not in page or format != "tex")
        if format == "tex":
            need_program("pdflatex")
            assert "Overfull" not in compile_tex(page)[1]


@pytest.mark.parametrize(
    "table",
    [
        {"loss": "-w[y]*(1 - p[y])^gamma*log(p[y])", "parameters": {"w": "w[i] > 0", "gamma": 2}, "name": NAME},
        {"pairwise_loss": {"1,2": ["1 - eta", "eta"], "1,3": ["eta^2", "eta"], "2,3": ["1 - eta", "1"]}},
        {"bayes_risk": "sum(g(p[i]) for i)", "functions": {"g": "concave"}, "classes": "n >= 3"},
        {"score_loss": "exp(-v[y])", "scores": "sum-to-zero", "domain": "v[i] >= -1"},
        {"weight": "c_^c", "parameters": {"c": "c > 0"}, "inverse_link": "probit"},
    ],
)
def test_the_answer_file_is_the_same_loss_with_blank_claims(table, tmp_path):
    definition = definition_from(table)
    Exercise(Report(definition, (Verdict("convex", "refuted"),))).save(tmp_path / "sheet.md", Style())
    assert read_source(str(tmp_path / "sheet-answers.toml")) == replace(definition, claims=(("convex", ()),))


def test_answers_that_were_filled_in_are_not_overwritten(tmp_path):
    exercise = Exercise(replace(tsallis(), unfinished=()))
    for _ in range(2):
        *_, (answers, _) = exercise.save(tmp_path / "sheet.md", Style())
    answers.write_text(answers.read_text().replace('concave = "?"', "concave = true"))
    with pytest.raises(InputError, match="would be overwritten"):
        exercise.save(tmp_path / "sheet.md", Style())
    assert "concave = true" in answers.read_text()


def test_a_loss_about_which_nothing_was_proved_makes_no_exercise():
    with pytest.raises(InputError, match="nothing was proved"):
        Exercise(replace(tsallis(), findings=(Absent("link", "none"), Verdict("convex", "undecided"))))


@pytest.mark.parametrize(
    ("source", "asked"),
    [
        ("log", "strictly_proper bayes_risk regret convex"),
        ("tsallis", "partial_loss strictly_proper regret convex"),
        ("logistic", "gradient link bayes_risk weight convex classification_calibrated psi_transform"),
        ("hinge", "link bayes_risk proper_composite convex classification_calibrated psi_transform"),
    ],
)
def test_no_problem_is_routine_or_repeats_another(source, asked):
    whole = replace(report(" ".join(report_keys(read_source(source))), source), is_whole=True)
    exercise = Exercise(whole)
    assert set(tomllib.loads(exercise.answers())["claims"]) == set(asked.split())
    assert forward_references(exercise.solutions(Style())) == []
    assert not unintroduced(exercise.problems(Style()))


def test_a_formula_for_a_part_of_the_simplex_is_set_only_by_name():
    definition = definition_from({"loss": "(1 - p[y])^2"})
    risk, least = (read_claim(definition, "bayes_risk", x) for x in ("(n - 1)^2/sum(1/p[i] for i)", "min(p[i] for i)"))
    where = t.Compare((">=",), (least, risk))
    named = Report(definition, (Verdict("convex", "proved"), Result("bayes_risk", risk, where)))
    assert list(tomllib.loads(Exercise(replace(named, is_whole=True)).answers())["claims"]) == ["convex"]
    assert "a right answer is marked undecided" in Exercise(replace(named, is_whole=False)).answers()


def test_a_problem_that_is_named_is_set():
    claims = tomllib.loads(Exercise(report("proper strictly_proper fair", "log")).answers())["claims"]
    assert list(claims) == ["proper", "strictly_proper", "fair"]
