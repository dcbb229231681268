"""`derive --at`: the values of a loss and of its results at a point."""

import json
import math

import pytest

import symloss


def values(run, line):
    code, out, _ = run(f"derive {line} --json")
    assert code == 0
    return json.loads(out)["at"]


def test_the_floor_of_label_smoothing_is_the_entropy_of_the_smoothed_label(run):
    found = values(run, "label-smoothing --at epsilon=0.1 --at n=1000 --at p=vertex --budget 200")["values"]
    entropy = -0.9001 * math.log(0.9001) - 999 * 0.0001 * math.log(0.0001)
    assert float(found["bayes_risk"]["decimal"]) == pytest.approx(entropy, rel=1e-9)


def test_values_are_exact_and_a_class_that_is_left_open_is_listed(run):
    found = values(run, "brier --at p=0.7,0.2,0.1 --only bayes_risk")["values"]
    assert found["bayes_risk"] == {"exact": "23/50", "decimal": "0.46"}
    assert [(x["y"], x["exact"]) for x in found["loss"]] == [(1, "7/50"), (2, "57/50"), (3, "67/50")]


def test_classes_are_told_apart_by_their_order_where_the_loss_uses_it(run):
    found = values(run, '--loss "sum(p[j]*abs(j - y) for j)" --at n=20 --at p=uniform --at y=3 --only fair')
    assert found["values"]["loss"]["exact"] == "39/5"  # (2 + 1 + 1 + 2 + ... + 17)/20


def test_a_thousand_scores(run):
    found = values(run, "softmax --at n=1000 --at v=5,0,... --at y=2 --at k=1 --only gradient")["values"]
    total = math.exp(5) + 999
    assert float(found["loss"]["decimal"]) == pytest.approx(math.log(total), rel=1e-9)
    assert float(found["gradient"]["decimal"]) == pytest.approx(math.exp(5) / total, rel=1e-9)


def test_no_value_is_given_at_a_kink(run):
    found = values(run, "hinge --at v=1 --at y=1 --only gradient")
    assert found["values"] == {"loss": {"exact": "0", "decimal": "0"}}
    assert "tie" in found["absent"]["gradient"]


def test_a_page_has_the_values(run):
    _, out, _ = run("derive log --at n=10 --at p=0.1,rest --only bayes_risk --format tex")
    assert r"\approx 2.302585093" in out


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("log --at p=uniform", "n=1000"),
        ("log --at p=0.5,0.4", "sum to 9/10"),
        ("log --at n=4 --at p=0.5,0.5", "for 2 classes and for 4"),
        ("log --at n=4 --at p=0.7,0.6,rest", "not in the simplex"),
        ("log --at p=0.5,0.5 --at y=3", "no class 3"),
        ("focal --at gamma=-1", "assumes gamma >= 0"),
        ("focal --at gama=1", "Did you mean `gamma`"),
        ("lee-lin-wahba --at v=1,1,1", "sum to zero"),
    ],
)
def test_a_point_that_is_not_allowed_is_refused(run, flags, cause):
    code, _, error = run(f"derive {flags}")
    assert code == 2 and cause in error


def test_from_python_many_classes_cost_little():
    assert symloss.load("brier").regret.at(p=[1] + [0] * 999, q=[0.001] * 1000) * 1000 == 999


def test_a_logarithm_of_zero_inside_a_maximum_is_no_crash(run):
    found = values(run, '--loss "-max(log(p[y]), -100)" --at p=0,1 --at y=1 --only fair')
    assert "no value" in found["absent"]["loss"]


def test_a_power_whose_exponent_has_no_value_gets_none(run):
    """The loss is 1/e inside the simplex, so 0^0 = 1 would be wrong."""
    found = values(run, '--loss "p[y]^(-1/log(p[y]))" --at p=0,1 --at y=1 --only fair')
    assert "no value" in found["absent"]["loss"]


@pytest.mark.parametrize(("v", "decimal"), [(40, "4.248354255e-18"), (1000, "5.075958898e-435")])
def test_a_logarithm_close_to_zero_keeps_its_digits(run, v, decimal):
    assert decimal in run(f"derive logistic --at v={v} --at y=1 --only convex --json")[1]


def test_from_python_a_value_is_never_ignored():
    weighted = symloss.from_loss("-w[y]*log(p[y])", parameters={"w": [1, 1, 1]})
    with pytest.raises(symloss.InputError, match="no parameter `w`"):
        weighted.with_parameters(w=[1, 2, 5])
    with pytest.raises(symloss.InputError, match="has a value already"):
        symloss.load("focal").with_parameters(gamma=2).partial_loss.at(p=[0.5, 0.5], y=1, gamma=0)
    with pytest.raises(symloss.InputError, match="no regret"):
        symloss.load("exponential").psi_transform.at(theta=3)


def test_a_table_says_where_its_formulas_hold(run):
    assert "ties" in run("table zero-one hinge --only partial_loss")[1]


@pytest.mark.parametrize(("symbol", "code"), [("K+1", 2), ("2K", 2), ("(K+1)", 0), ("K^+", 0), ("n_{y-1}", 0)])
def test_a_notation_that_would_need_brackets_is_refused(run, symbol, code):
    assert run(f"derive brier --only fair --notation 'n={symbol}'")[0] == code
