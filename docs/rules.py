"""Write rules.md from the kernel's own docstrings: `python docs/rules.py`."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from symloss.kernel import replay
from symloss.kernel.core.proofs import Rule
from symloss.kernel.rulebook import RULES

PAGE = Path(__file__).with_suffix(".md")
_HEAD = """# The kernel's rules

<!-- Written by docs/rules.py. -->

This lists all that [is trusted](trusted.md) as mathematics. Numbered statements are those of Vernet, Williamson and
Reid, *Composite Multiclass Losses* (2011), unless a rule names another source.
"""
_PACKAGE = Path(replay.__file__).parents[1]
_RULES = "symloss.kernel."


def _prose(thing: object) -> str:
    """A docstring as one line of Markdown."""
    parts = " ".join((inspect.getdoc(thing) or "").split()).split("`")
    return "`".join(part if k % 2 else re.sub(r"([\\*_<|\[])", r"\\\1", part) for k, part in enumerate(parts))


def _sizes() -> Iterator[str]:
    topics = sorted(x.parent.name for x in _PACKAGE.glob("kernel/losses/rules/*/__init__.py"))
    parts = [
        ("Formula trees", "syntax/*.py"),
        ("Algebra", "algebra/*.py"),
        ("Goals and replay", "kernel/core/*.py"),
        ("Rules about terms", "kernel/core/rules/*.py"),
        ("The meaning of a definition", "kernel/losses/*.py"),
        ("The meaning of a finding, and its replay", "kernel/*.py"),
        ("Exact polyhedra", "kernel/losses/polyhedra/*.py"),
        ("Rules about losses", "kernel/losses/rules/*.py"),
        *((f"Rules: {topic}", f"kernel/losses/rules/{topic}/*.py") for topic in topics),
    ]
    yield "## Size\n\nLines are counted with comments and docstrings but without blank lines, to the nearest hundred.\n"
    yield "| Part | Files | Lines | Rules |\n| --- | --- | ---: | ---: |"
    total = 0
    for name, pattern in parts:
        files = list(_PACKAGE.glob(pattern))
        lines = sum(bool(line.strip()) for x in files for line in x.read_text(encoding="utf-8").splitlines())
        count = sum(Path(inspect.getfile(inspect.unwrap(rule.function))) in files for rule in RULES.values())
        total += lines
        yield f"| {name} | `symloss/{pattern}` | {round(lines, -2):,} | {count or ''} |"
    yield f"| All | | {round(total, -2):,} | {len(RULES)} |\n"


def _goals() -> Iterator[str]:
    yield "## Goals\n\nA goal is a statement for all values of the symbols that its hypotheses allow.\n"
    yield "| Goal | Says |\n| --- | --- |"
    kinds = {kind for rule in RULES.values() for kind in rule.proves}
    for kind in sorted(kinds, key=lambda x: (x.__module__, x.__name__)):
        yield f"| `{kind.__name__}` | {_prose(kind)} |"
    yield ""


def _scope(rule: Rule) -> str:
    scope = getattr(rule.function, "scope", None)
    if scope is None:
        return ""
    keys = ", ".join(f"`{key}`" for key in scope.keys) or "any question"
    verb = {1: "Proves", 0: "Refutes", None: "Answers"}[scope.truth]
    return f"{verb} {keys} for {scope.about.words}. "


def _rules() -> Iterator[str]:
    yield "## Rules\n\nEach rule is listed with the goals that it can prove. Its hypotheses become goals in their turn."
    modules = {rule.function.__module__ for rule in RULES.values()}
    for module in sorted(modules, key=lambda name: (name.count("."), name)):
        yield f"\n### {module.removeprefix(_RULES).replace('.', '/')}\n\n{_prose(sys.modules[module])}\n"
        for name, rule in RULES.items():
            if rule.function.__module__ == module:
                kinds = ", ".join(kind.__name__ for kind in rule.proves)
                yield f"- `{name}` ({kinds}). {_scope(rule)}{_prose(rule.function)}"


def page() -> str:
    return "\n".join([_HEAD, *_sizes(), *_goals(), *_rules()]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
