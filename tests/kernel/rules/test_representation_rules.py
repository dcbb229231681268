"""Each rule for a formula accepts a true claim and refuses a near miss."""

import pytest
from engine import find, study
from results import accepts, claim, formula

BRIER = {"classes": 3, "bayes_risk": "1 - p[1]^2 - p[2]^2 - p[3]^2"}
LOSS, RISK = "1 - 2*p[y] + sum(p[i]^2 for i)", "1 - sum(p[i]^2 for i)"


def test_partial_losses_as_defined():
    brier, rule = study(**BRIER), "partial_losses_as_defined"
    assert accepts(brier, rule, claim(brier, "partial_loss", LOSS))
    assert accepts(brier, rule, claim(brier, "partial_loss", LOSS), alike=formula(RISK))
    assert not accepts(brier, rule, claim(brier, "partial_loss", "-2*p[y]"))
    assert not accepts(brier, rule, claim(brier, "partial_loss", f"1 + {LOSS}"), alike=formula(f"1 + {RISK}"))
    assert not accepts(brier, rule, claim(brier, "partial_loss", f"{LOSS} + 0*log(p[y] - 1/2)"))


def test_the_honest_report_needs_a_proper_loss():
    brier, linear = study(loss=LOSS), study(loss="1 - p[y]")
    assert accepts(brier, "honest_report", claim(brier, "bayes_risk", RISK))
    assert not accepts(linear, "honest_report", claim(linear, "bayes_risk", RISK))


@pytest.mark.parametrize(
    ("rule", "key", "true", "false"),
    [
        (
            "expected_loss",
            "conditional_risk",
            "1 + sum(q[i]^2 - 2*p[i]*q[i] for i)",
            "1 + sum(p[i]^2 - 2*p[i]*q[i] for i)",
        ),
        ("loss_differences", "canonical_link", "2*(p[y] - p[3])", "2*(p[3] - p[y])"),
    ],
)
def test_what_follows_from_the_partial_losses(rule, key, true, false):
    brier = study(**BRIER)
    losses = find(brier, "partial_loss").formula
    assert accepts(brier, rule, claim(brier, key, true), partial_losses=losses)
    assert accepts(brier, rule, claim(brier, key, true), partial_losses=losses, alike=formula(LOSS))
    assert not accepts(brier, rule, claim(brier, key, false), partial_losses=losses)
    assert not accepts(brier, rule, claim(brier, key, "0"), partial_losses=losses, alike=formula("0"))


def test_excess_risk():
    brier, norm = study(**BRIER), "sum((p[i] - q[i])^2 for i)"
    premises = {"partial_losses": find(brier, "partial_loss").formula, "risk": find(brier, "bayes_risk").formula}
    assert accepts(brier, "excess_risk", claim(brier, "regret", norm), **premises, alike=formula([LOSS, RISK]))
    assert not accepts(brier, "excess_risk", claim(brier, "regret", f"{norm}/2"), **premises)
    shifted = formula([LOSS, f"{RISK} - 1"])
    assert not accepts(brier, "excess_risk", claim(brier, "regret", f"{norm} + 1"), **premises, alike=shifted)


def test_risk_curvature():
    log = study(classes=2, loss="-log(p[y])")
    risk = find(log, "bayes_risk").formula
    assert accepts(log, "risk_curvature", claim(log, "weight", "1/(c*(1 - c))"), risk=risk)
    assert not accepts(log, "risk_curvature", claim(log, "weight", "-1/(c*(1 - c))"), risk=risk)
