"""The tutorial notebook runs in a real kernel, and what it shows is typeset."""

from pathlib import Path

from needs import need_module

NOTEBOOK = Path(__file__).parents[2] / "docs" / "tutorial.ipynb"


def test_the_tutorial_runs_and_displays_typeset(tmp_path, monkeypatch):
    for module in ("ipykernel", "mpltern"):
        need_module(module)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = need_module("nbformat").read(NOTEBOOK, as_version=4)
    need_module("nbclient").execute(notebook, cwd=tmp_path, timeout=300)
    shown = {cell.source.splitlines()[-1]: cell.outputs[-1] for cell in notebook.cells if cell.cell_type == "code"}
    assert "def gradient(v, y)" in shown.pop('print(exponential.export("numpy"))').text
    for line, output in shown.items():
        kind = "image/svg+xml" if ".figure(" in line else "text/latex" if line.endswith(".expr") else "text/markdown"
        assert kind in output.data, line
    assert r"\gamma = 0" in shown["focal.proper"].data["text/markdown"]
    assert "refuted" in shown["brier.check(bayes_risk=class_sum(p[i] ** 2) - 1)"].data["text/markdown"]
