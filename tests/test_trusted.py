import ast
import runpy
from pathlib import Path

from symloss.kernel.rulebook import RULES

ROOT = Path(__file__).parents[1]


def test_the_page_is_up_to_date():
    script = runpy.run_path(str(ROOT / "docs" / "rules.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "run: python docs/rules.py"


def test_every_rule_and_goal_states_itself():
    assert [name for name, rule in RULES.items() if not rule.statement] == []
    goals = {kind for rule in RULES.values() for kind in rule.proves}
    assert [kind.__name__ for kind in goals if kind.__doc__.startswith(kind.__name__ + "(")] == []


def test_trusted_code_leaves_sympys_heuristics_alone():
    banned = {"simplify", "nsimplify", "solve", "solveset", "limit", "integrate", "ask", "series", "doit", "evalf"}
    found = []
    for path in (x for part in ("syntax", "algebra", "kernel") for x in (ROOT / "symloss" / part).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("sympy"):
                found += [(path.name, x.name) for x in node.names if x.name in banned]
            elif isinstance(node, ast.Attribute) and node.attr in banned:
                # The algebra has a `limit` of its own, and FLINT's matrices have `solve`.
                ours = node.attr in ("limit", "solve") and ast.unparse(node.value) not in ("sp", "sympy")
                found += [] if ours else [(path.name, node.attr)]
    assert found == []
