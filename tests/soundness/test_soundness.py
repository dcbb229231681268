"""No verdict that is false by construction is proved, and none that is true by construction is refuted.

The engine runs here without the numerical cross-check, so that the kernel alone stands between it and a wrong answer.
"""

from collections import Counter

import families as f
import pytest
from engine import find, study
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

QUICK = 5


def on_classes(kind, formulas):
    return st.builds(lambda formula, n: {kind: formula, "classes": n}, formulas, f.CLASSES)


def margins(formulas):
    return formulas.map(lambda formula: {"margin": formula})


def scores(rows):
    return st.builds(lambda row, n: {"score_loss": row[0], "scores": row[1], "classes": n}, rows, f.CLASSES)


FAMILIES = {
    "concave risks": ("concave", True, on_classes("bayes_risk", f.CONCAVE_RISKS)),
    "dented risks": ("concave", False, on_classes("bayes_risk", f.DENTED_RISKS)),
    "proper losses": ("proper", True, on_classes("loss", f.PROPER_LOSSES)),
    "tilted losses": ("proper", False, on_classes("loss", f.TILTED_LOSSES)),
    "calibrated margins": ("classification_calibrated", True, margins(f.CALIBRATED_MARGINS)),
    "margins with a kink at zero": ("classification_calibrated", False, margins(f.KINKED_MARGINS)),
    "nonconvex margins": ("convex", False, margins(f.NONCONVEX_MARGINS)),
    "calibrated scores": ("classification_calibrated", True, scores(f.CALIBRATED_SCORES)),
    "biased scores": ("classification_calibrated", False, scores(f.BIASED_SCORES)),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_no_verdict_contradicts_the_construction(name, request):
    key, truth, tables = FAMILIES[name]
    examples, seen = request.config.getoption("examples") or QUICK, Counter()

    @settings(
        max_examples=examples,
        deadline=None,
        derandomize=True,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(tables)
    def decide(table):
        status = find(study(**table), key).status
        seen[status] += 1
        assert status in ("undecided", "proved" if truth else "refuted")

    decide()
    print(f"{name}: {dict(seen)}")
    assert seen["undecided"] < seen.total()
