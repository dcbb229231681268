"""Near misses for derivatives, convexity, optimal predictions and their limits, with any number of scores."""

from dataclasses import replace

import pytest
from loss_goals import centred, each, free, numbers, optimal, reports, result
from refusals import loss, near_misses
from results import formula
from terms import context, term

from symloss.algebra.terms import ONE, ZERO, K, N, V
from symloss.kernel.core.goals import STRICT, Concave, Rejected
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.predictions import Converges, Optimal, space_of, spelt_out
from symloss.syntax import tree as t

CALIBRATED = "classification_calibrated"
LOG, CROSS_ENTROPY = "-log(p[y])", "log(sum(exp(v[j]) for j)) - v[y]"
SQUARES, SOFTMAX = "sum((v[j] - ind(j == y))^2 for j)", "exp(v[y])/sum(exp(v[j]) for j)"
TRUTH, HALF = each("p[y]"), ONE / 2
BY_SOFTMAX = {"report": each(SOFTMAX), "inner": formula(LOG)}
ONE_MORE = {"dimension": "n + 1"}
ALL_SQUARES = "sum((v[j] - ind(j == y))^2 for j in scores)"


def convex(subject):
    return lambda: Holds(subject(), "convex")


def is_convex(text, *strictness, ctx=None):
    return lambda: Concave(-term(text), V, ctx or context(), *strictness)


test_which_losses_have_partial_losses_in_scores = near_misses(
    ("the partial losses are not given by a formula", "score_derivative",
     lambda: result(reports(LOG, link="log(p[y])"), "gradient", "0"), {}),
    ("the partial losses are not given by a formula", "score_derivative",
     lambda: result(loss(regularizer="sum(p[i]^2 for i)"), "gradient", "0"), {}),
    ("the partial losses are not given on scores", "convex_in_scores",
     convex(lambda: reports(LOG, classes=2, inverse_link="sigmoid(v^3)")), {}),
    ("there is not one score a class", "slope_at_ties", lambda: Holds(loss(margin="exp(v)"), CALIBRATED), {}),
    ("the loss is not a composition", "through_report", lambda: optimal(free(SQUARES), "log(p[y])"),
     BY_SOFTMAX | {"inner": None, "image": TRUTH}),
    ("the loss mentions a score", "through_report", lambda: optimal(free("-v[y]"), "log(p[y])"),
     BY_SOFTMAX | {"inner": formula("-v[y]"), "image": TRUTH}),
)  # fmt: skip

test_derivatives = near_misses(
    ("every allowed prediction may be at a kink", "score_derivative",
     lambda: result(centred("abs(sum(v[j] for j))"), "gradient", "0"), {}),
    ("the scores are not free", "score_derivative",
     lambda: result(free(ALL_SQUARES, domain="v[1] >= 0", **ONE_MORE), "gradient", "0"), {}),
    ("the formula is not the short one", "derivative_through_report",
     lambda: result(free(CROSS_ENTROPY), "gradient", "0"),
     {"report": formula(SOFTMAX), "inner": formula(LOG), "short": formula("p[k] - ind(k == y)")}),
)  # fmt: skip

test_convexity = near_misses(
    ("the scores may not form a convex set", "convex_in_scores", convex(lambda: free(SQUARES, domain="v[1] != 0")), {}),
    ("the scores may not form a convex set", "convex_in_scores",
     convex(lambda: free(SQUARES, domain="sum(v[j]^2 for j) == 1")), {}),
    ("the scores are not free", "convex_in_scores",
     convex(lambda: free(ALL_SQUARES, domain="v[n + 1]^2 >= 1", **ONE_MORE)), {}),
    ("the hypotheses name classes", "convex_in_scores",
     convex(lambda: free("w[y]*v[n + 1]^2", parameters={"w": "w[i] > 0"}, **ONE_MORE)), {}),
    ("the scores do not fit one vector", "convex_in_scores",
     convex(lambda: free(ALL_SQUARES, **ONE_MORE).assuming(N - 2, "==")), {}),
    ("the rule does not give strictness", "log_convex", is_convex("exp(v[1])", STRICT), {}),
    ("an exponent varies", "log_convex", is_convex("(1/2)^(v[1]^2)"), {}),
    ("the range depends on the variable", "log_convex", is_convex("sum(exp(v[j]) for j if v[j] < 0)"), {}),
    ("the choice depends on the variable", "log_convex", is_convex("exp(v[1]) if v[1] < 0 else exp(-v[1])"), {}),
    ("the function is not built from exponentials", "log_convex", is_convex("atan(exp(v[1]))"), {}),
    ("the variable is not a vector", "laplacian_hessian", is_convex("-v^2"), {}),
    ("the function is affine along shifts", "laplacian_hessian", is_convex(CROSS_ENTROPY, STRICT), {}),
    ("an index is not new", "laplacian_hessian", is_convex("-(v[k] - v[m])^2"), {}),
    ("a row does not sum to zero", "laplacian_hessian", is_convex("-sum(v[j]^2 for j)"), {}),
)  # fmt: skip

test_calibration = near_misses(
    ("the loss does not treat the classes alike", "slope_at_ties",
     lambda: Holds(free(f"y*({CROSS_ENTROPY})"), CALIBRATED), {}),
    ("the formula may have a kink or a jump", "slope_at_ties", lambda: Holds(centred("pos(1 - v[y])"), CALIBRATED), {}),
    ("a shift changes the rest of the loss", "penalised_shift",
     lambda: result(free(f"{SQUARES} + sum(v[j] for j)^2"), "bayes_risk", "1 - sum(p[i]^2 for i)"),
     {"rest": formula(SQUARES), "penalty": term("sum(v[j] for j)^2"), "shift": term("-sum(v[j] for j)/n")}),
    ("the penalty grows", "penalised_shift", lambda: Holds(free(f"{CROSS_ENTROPY} + exp(v[1])"), CALIBRATED),
     {"rest": formula(CROSS_ENTROPY), "penalty": term("exp(v[1])"), "shift": term("-log(epsilon)")}),
)  # fmt: skip

test_results_at_the_optimum = near_misses(
    ("a risk is one formula", "loss_at_link", lambda: result(free(SQUARES, classes=2), "bayes_risk", ["0", "0"]),
     {"link": (term("p[1]"), term("p[2]"))}),
    ("the proper loss is not given", "loss_at_link",
     lambda: result(free(SQUARES), "partial_loss", "1 - sum(p[i]^2 for i)"), {"link": TRUTH}),
    ("a probability loss has its partial losses by definition", "loss_at_link",
     lambda: result(reports("1/p[y]"), "partial_loss", "sum(sqrt(p[i]) for i)/sqrt(p[y])"),
     {"link": each("sqrt(p[y])/sum(sqrt(p[i]) for i)"), "proper_loss": each("sum(sqrt(p[i]) for i)/sqrt(p[y])")}),
    ("the formula is not the identity", "identity_link", lambda: result(reports(LOG), "link", "1/n"), {}),
    ("the loss is infinite at a vertex", "best_vertex", lambda: result(reports("log(p[y])"), "bayes_risk", "0"),
     {"cost": ONE, "gain": ONE}),
    ("the formula is not the composition", "inverse_through_report",
     lambda: result(free(CROSS_ENTROPY), "inverse_link", "1/n"),
     {"report": formula(SOFTMAX), "inner": formula(LOG), "inverse": formula("v[y]")}),
    ("an index is not new", "stationary_prediction", lambda: optimal(free(SQUARES), "p[y]*ind(each == y)"),
     {"slope": each("2*(v[y] - p[y])")}),
    ("the context singles out a class", "stationary_prediction",
     lambda: replace(goal := optimal(free(SQUARES), "p[1]"), ctx=goal.ctx.assume((term("y - 1"), "=="))),
     {"slope": each("2*(v[y] - p[y])")}),
)  # fmt: skip

EXPONENTIAL = {"knots": (), "winners": ((ONE, 1, None),)}
test_limits_of_minimising_sequences = near_misses(
    ("the scores are not those of the classes", "instance_of_link",
     lambda: Optimal(subject := free(ALL_SQUARES, **ONE_MORE), TRUTH, TRUTH, subject.inside), {"link": TRUTH}),
    ("the risk is not a sum of functions of one score each", "curved_in_each_score",
     lambda: Converges(free("(v[1] + v[2])^2", classes=2), numbers(0, 0)), {}),
    ("the loss may jump", "only_minimum_of_convex_risk", lambda: Converges(free("ind(v[y] != 0)"), ZERO), {}),
    ("the scores are restricted", "only_minimum_of_convex_risk",
     lambda: Converges(free(SQUARES, domain="v[i] > 0"), TRUTH), {}),
    ("the link is not the truth", "towards_the_truth", lambda: Converges(reports(LOG), 1 / N), {}),
    ("the inverse may jump", "converges_through_report", lambda: Converges(free(CROSS_ENTROPY), each("log(p[y])")),
     BY_SOFTMAX | {"section": each("log(p[y]) + ind(p[1] > 1/2)"), "image": TRUTH}),
    ("the link may have several pieces", "only_minimum_of_curve",
     lambda: Converges(loss(margin="pos(1 - v)"), (ONE,)),
     {"formula": formula("1"), "knots": (-ONE, ONE), "winners": ((HALF, 2, None), (ONE, 4, None))}),
    ("the formula is not the link", "only_minimum_of_curve", lambda: Converges(loss(margin="exp(-v)"), (ONE,)),
     EXPONENTIAL | {"formula": formula("log(eta/(1 - eta))/2")}),
)  # fmt: skip


def test_a_term_is_read_only_at_scores_that_it_names():
    space = space_of(free("v[1]^2 + v[2]^2", classes=3, dimension=2))
    with pytest.raises(Rejected, match="a score is picked by a class that is not listed"):
        space.at(term("v[y]"), numbers(0, 1))
    with pytest.raises(Rejected, match="a term depends on several scores"):
        space.only_score(term("v[1] - v[2]"))
    assert space.at(term("p[1]*v[2]"), (ZERO, term("p[2]")), (term("v[2]"), K, K)) == term("v[2]*p[2]")


def test_a_report_is_not_put_under_an_index_that_hides_n():
    hiding = replace(formula("sum(v[j] for j)"), indices=("n",), body=t.Var("v", (t.Var("n"),)))
    with pytest.raises(Rejected, match="an index hides the number of classes"):
        spelt_out(hiding, "v", formula("n"))
