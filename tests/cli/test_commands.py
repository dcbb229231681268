"""The commands as a user runs them: output, files and exit codes."""

import json
import os
import re
import shlex
import subprocess
import sys
import threading
from fractions import Fraction
from pathlib import Path

import pytest
from needs import need_module

from symloss.cli import arguments
from symloss.numeric.evaluate import evaluate
from symloss.syntax.plain import parse

P = {"n": 3, "y": 1, "p": (Fraction(1, 2), Fraction(1, 3), Fraction(1, 6))}
BRIER = 'bayes_risk = "1 - sum(p[i]^2 for i)"\n'


def test_json_is_all_that_is_printed_and_a_value_may_start_with_a_minus(run):
    code, out, err = run('derive --loss "-2*p[y]+sum(p[i]^2 for i)" --only bayes_risk,strictly_proper --json')
    report = json.loads(out)
    assert (code, err, list(report["results"])) == (0, "", ["bayes_risk"])
    assert evaluate(parse(report["results"]["bayes_risk"]["expr"]), P) == pytest.approx(-14 / 36)
    assert report["verdicts"]["strictly_proper"]["status"] == "proved"
    assert report["cross_checks"]["bayes_risk"]["digits"] == 50


def test_flags_override_a_source(run):
    report = json.loads(run("derive focal --set gamma=0 --classes 3 --only proper --digits 20 --json")[1])
    assert report["verdicts"]["proper"]["status"] == "proved" and report["cross_checks"]["proper"]["digits"] == 20


def test_a_repeated_flag_makes_a_list(run):
    report = json.loads(run("derive --loss -log(eta) --loss -log(1-eta) --only fair --json")[1])
    assert report["definition"]["classes"] == 2 and report["verdicts"]["fair"]["status"] == "proved"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("derive", "name a loss file"),
        ("derive nothing.toml", "nothing.toml"),
        ("derive log --exercise", "add -o"),
        ("derive log --figures", "figures need a document"),
        ("plot log -o log.jpg", ".pdf, .svg or .png"),
        ("derive --loss", "expected one argument"),
        ("derive --loss --json", "expected one argument"),
        ("derive log --lose x", "unrecognized"),
        ("derive --loss log(p[y]", "loss"),
        ("derive log --budget 0", "budget"),
        ("derive log --budget nan", "budget"),
        ("derive log --digits 3", "digits"),
        ("derive log --jobs 0", "--jobs"),
        ("derive log --only propper", "proper"),
        ("derive log -o log.doc", "format"),
        ("derive log -o missing/log.tex", "folder does not exist"),
        ("derive log -o log.pdf --fragment", "fragment"),
        ("derive log brier -o both.tex", "{name}"),
        ("derive log --format pdf", "-o"),
        ("derive log --notation K", "NAME=VALUE"),
        ("derive log --cost 0,1", "inside the simplex"),
        ("derive mine.toml --proof mine.toml", "overwritten"),
        ("line log --from 1,0", "both end points"),
        ("line log --from 1,0 --to 1,0", "differ"),
        ("line log --from 1,0 --to 0,1,0", "entries"),
        ("line log --classes 3 --from 1,0 --to 0,1", "3 classes"),
        ("line log brier", "one source"),
        ("check log", "nothing to check"),
        ("verify mine.toml", "not a saved proof"),
        ("catalog breir", "brier"),
        ("integrate log", "invalid choice"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_touches_no_file(run, line, cause):
    if line in ("derive log --figures", "plot log -o log.jpg"):
        need_module("mpltern")
    Path("mine.toml").write_text(BRIER)
    code, out, err = run(line)
    assert (code, out) == (2, "") and cause in err and "Traceback" not in err
    assert os.listdir() == ["mine.toml"] and Path("mine.toml").read_text() == BRIER


def test_one_bad_source_does_not_stop_the_rest(run):
    Path("bad.toml").write_text('loss = "1 +"')
    code, out, err = run("derive log bad.toml brier --only fair --jobs 2 --json -o {name}.md")
    reports = json.loads(out)["reports"]
    assert code == 2 and "bad.toml" in err and ["error" in x for x in reports] == [False, True, False]
    assert sorted(os.listdir()) == ["bad.toml", "brier.md", "log.md"]


def test_a_fragment_for_a_manuscript(run):
    flags = "--fragment --notation n=K,bayes_risk=H --width 8cm --prefix mine --no-cross-checks --bibtex refs.bib"
    code, out, _ = run(f"derive tsallis --only partial_loss,strictly_proper -o part.tex {flags}")
    assert (code, out) == (0, "wrote part.tex\nwrote refs.bib\n")
    text = Path("part.tex").read_text()
    assert r"\documentclass" not in text and "{K}" in text and "cross-checks" not in text
    assert all(label.startswith("mine") for label in re.findall(r"\\label\{(.*?)}", text))
    cited = set(re.findall(r"\\cite(?:\[.*?])?\{(.*?)}", text))
    assert cited and cited <= set(re.findall(r"@\w+\{(.*?),", Path("refs.bib").read_text()))


def test_the_line_of_the_brier_loss_along_an_edge(run):
    results = json.loads(run("line brier --from 1,0,0 --to 0,1,0 --json")[1])["results"]
    at = [
        evaluate(parse(x), {"eta": 0.25, "n": 3})
        for x in (*results["line_loss"]["expr"], results["line_weight"]["expr"])
    ]
    assert at == pytest.approx([2 * 0.75**2, 2 * 0.25**2, 4])


def test_check_exits_by_its_worst_ruling(run):
    Path("mine.toml").write_text(BRIER + '[claims]\nproper = true\nregret = "sum((p[i] - q[i])^2 for i)"\n')
    assert run("check mine.toml")[0] == 0
    code, out, _ = run('check mine.toml --json --claim "partial_loss=1 + 2*p[y] + sum(p[i]^2 for i)"')
    statuses = {key: ruling["status"] for key, ruling in json.loads(out)["claims"].items()}
    assert (code, statuses) == (1, {"proper": "proved", "regret": "proved", "partial_loss": "refuted"})
    assert run("check mine.toml --budget 0.001")[0] == 3


def test_a_saved_proof_is_verified_and_a_changed_one_is_not(run):
    assert run("derive log --only regret,strictly_proper --proof log.json")[0] == 0
    code, out, _ = run("verify log.json")
    assert code == 0 and "strictly_proper" in out and "Verified: 2" in out
    Path("log.json").write_text(Path("log.json").read_text().replace('"-log(p[y])"', '"-p[y]"'))
    code, out, _ = run("verify log.json --json")
    assert code == 1 and json.loads(out)["holds"] is False


def test_a_catalogue_entry_is_a_loss_file(run):
    assert re.search(r"^focal +loss +Focal loss$", run("catalog")[1], re.M)
    Path("mine.toml").write_text(run("catalog focal")[1])
    assert run("derive mine.toml --only fair --json")[1] == run("derive focal --only fair --json")[1]


def test_a_table_has_a_row_for_each_loss(run):
    assert run("table log focal --only proper -o losses.tex")[0] == 0
    assert re.search(r"toprule.*Log loss.*yes.*Focal loss.*iff", Path("losses.tex").read_text(), re.S)


@pytest.mark.parametrize("target", ["numpy", "torch"])
def test_export_writes_a_module(run, target):
    assert run(f"export softmax --to {target} -o mine.py")[0] == 0
    assert {"loss", "gradient", target} <= set(compile(Path("mine.py").read_text(), "mine.py", "exec").co_names)


@pytest.mark.parametrize(
    ("words", "absent"),
    [(["--help"], "mpmath"), (["derive", "--help"], "symloss.syntax"), (["derive", "log", "--only", "fair"], "sympy")],
)
def test_the_command_imports_little_and_nothing_from_the_working_directory(tmp_path, words, absent):
    (tmp_path / "sympy.py").write_text("raise SystemExit")
    script = (
        "import atexit, os, sys; from symloss.cli import main;"
        f"atexit.register(lambda: {absent!r} in sys.modules and os._exit(9)); sys.exit(main())"
    )
    done = subprocess.run([sys.executable, "-c", script, *words], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_examples_in_the_help_and_the_manual_parse_and_every_flag_is_in_the_manual():
    top, commands = arguments._parsers()
    manual = "\n".join(page.read_text(encoding="utf-8") for page in (Path(__file__).parents[2] / "docs").glob("*.md"))
    texts = [*re.findall(r"(?s)```sh\n(.*?)```", manual), *(parser.epilog for parser in (top, *commands.values()))]
    examples = [line for text in texts for line in re.findall(r"(?m)^ *symloss (.*?)(?: > [\w.]+| +#.*)?$", text)]
    assert len(examples) > 20 and all(arguments.parse(shlex.split(line)).command for line in examples)
    flags = {flag for parser in commands.values() for flag in parser._option_string_actions} - {
        "-h",
        "--help",
        "--output",
    }
    assert [flag for flag in sorted(flags) if not re.search(f"`{flag}[ `]", manual)] == []


def test_an_exercise_is_set_answered_and_marked(run):
    Path("brier.toml").write_text(BRIER)
    code, out, _ = run("derive brier.toml --exercise --only partial_loss,proper,fair,regret -o sheet.md")
    assert (code, out.split()[1::2]) == (0, ["sheet.md", "sheet-solutions.md", "sheet-answers.toml"])
    code, out, _ = run("check sheet-answers.toml")
    assert (code, out.splitlines()[-1]) == (3, "0 of 4 claims proved, 4 not answered.")
    answers = Path("sheet-answers.toml").read_text()
    for key, answer in (("partial_loss", r"'\|e_y - p\|^2'"), ("proper", "true"), ("regret", '"(p[1] - q[1])^2"')):
        answers = answers.replace(f'\n{key} = "?"', f"\n{key} = {answer}")
    Path("sheet-answers.toml").write_text(answers)
    code, out, _ = run("check sheet-answers.toml")
    assert (code, out.splitlines()[-1]) == (1, "2 of 4 claims proved, 1 refuted, 1 not answered.")


def test_plot_writes_each_figure_and_one_source_without_it_does_not_stop_the_rest(run):
    need_module("mpltern")
    code, out, err = run("plot hinge focal --figure counterexample --about proper -o {name}-{figure}.svg")
    assert code == 2 and "hinge: this loss has no figure" in err and "The loss is not proper" in out
    assert os.listdir() == ["focal-counterexample.svg"]


def test_figures_go_beside_markdown(run):
    need_module("mpltern")
    assert run("derive log --only fair --figure weight -o log.md")[0] == 0
    assert "![Weight](log-weight.svg)" in Path("log.md").read_text() and Path("log-weight.svg").exists()


@pytest.mark.parametrize("suffix", ["tex", "html", "md"])
def test_a_name_stays_text_in_a_table_an_exercise_and_beside_figures(run, suffix):
    need_module("mpltern")
    Path("a.toml").write_text(BRIER + "name = '50% \\input{x} <script>'\n")
    assert run(f"table a.toml --only fair -o table.{suffix}")[0] == 0
    assert run(f"derive a.toml --only fair --exercise --figure cells -o sheet.{suffix}")[0] == 0
    for name in ("table", "sheet", "sheet-solutions"):
        page = Path(f"{name}.{suffix}").read_text(encoding="utf-8")
        assert ("50\\%" in page and "\\input" not in page) if suffix == "tex" else "&lt;script&gt;" in page
        assert "<script" not in page


def test_the_bare_terminal_is_a_summary_and_says_how_to_get_more(run):
    code, out, _ = run("derive log --budget 300")
    assert code == 0 and len(out.splitlines()) <= 45 and "Proof." not in out and "--detail all" in out
    assert "bayes_risk: -sum(p[i]*log(p[i]) for i)" in out and "Prediction calibrated" in out
    assert "The loss is fair" in run("derive log --only fair --budget 300")[1]
    assert "The loss is fair" not in run("derive log --detail proofs --budget 300")[1]
    assert "The loss is fair" in run("derive log --detail all --budget 300")[1]


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        ("", ""),
        ("--json", ""),
        ("--proof a.json", ""),
        ("-o a.json", ""),
        ("--only fair,convex --json", ""),
        ("-o a.md --json", "convex"),
        ("--format tex", "convex"),
        ("--only fair,convex", "fair convex"),
        ("--detail all", "fair convex"),
    ],
)
def test_prose_is_made_only_for_what_is_shown(run, monkeypatch, flags, told):
    asked = []
    monkeypatch.setattr("symloss.worker.schedule.run", lambda tasks, *_: asked.extend(tasks) or {})
    run(f"derive log {flags}")
    assert [x.key for x in asked if x.is_told and x.key in ("fair", "convex")] == told.split()


@pytest.mark.parametrize(
    ("module", "name", "line", "code"),
    [
        ("symloss.cli.sources", "read", "derive log", 2),
        ("symloss.cli.commands", "read_claim", "check log --claim proper=true", 2),
        ("symloss.cli.statements", "read_statement", "prove 'x^2 >= 0'", 2),
        ("symloss.worker.comparing", "read_one", "compare log brier", 2),
        ("symloss.write.figures.plates", "drawings", "plot log", 3),
        ("symloss.write.code", "export_module", "export hinge --only loss", 3),
    ],
)
def test_reading_and_drawing_end_with_the_budget(run, monkeypatch, module, name, line, code):
    need_module("mpltern")
    over = threading.Event()
    monkeypatch.setattr(f"{module}.{name}", lambda *_, **__: over.wait())
    monkeypatch.setattr("symloss.worker.schedule._LEAST_TIME", 1.0)
    exit_code, _, err = run(f"{line} --budget 0.01")
    over.set()
    assert exit_code == code and "budget ran out while" in err


def test_the_right_formula_comes_with_its_condition(run):
    # At p = (0.49, 0.49, 0.02) the formula for the inside gives 0.074, and the Bayes risk is 0.265.
    line = "check --loss '(1 - p[y])^2' --claim 'bayes_risk=sum(p[i]*(1 - p[i])^2 for i)' --budget 100"
    assert "The right formula, for" in run(line)[1]


def test_on_the_terminal_a_parameter_e_is_not_eulers_number(run):
    out = run("derive --loss 'e*(1 - p[y])^2 + exp(1)' --assume 'e > 0' --only fair")[1]
    assert "stands for the parameter e" in " ".join(out.split())
