"""The manual's examples run, and it lists the whole API."""

import doctest
import re
from pathlib import Path

import symloss

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(MANUAL), module_relative=False, encoding="utf-8")
    assert not failed and attempted > 20


def test_every_public_name_is_listed():
    prose = re.sub(r"(?s)```.*?```", "", MANUAL.read_text(encoding="utf-8"))
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", prose))))
    classes = [x for name in symloss.__all__ if isinstance(x := getattr(symloss, name), type)]
    members = {name for x in classes if not issubclass(x, Exception) for name in dir(x) if name[0] != "_"}
    assert {*symloss.__all__, *members} <= documented
