"""All that can be asked about a loss: the one list of keys, with the words for each. In the order of the page."""

from __future__ import annotations

from enum import Enum

from symloss.record.families import (
    ALL,
    BINARY,
    BINARY_ON_PROBABILITIES,
    BY_CLASS,
    DECODED,
    FENCHEL_YOUNG,
    FINITE_ON_SCORES,
    FROM_RISK,
    ON_PROBABILITIES,
    ON_SCORES,
    PAIRWISE,
    SCORE_PER_CLASS,
    SIMPLEX_CODED,
    Losses,
)
from symloss.syntax.definition import ZERO_ONE, Definition
from symloss.syntax.frozen import frozen


class Shown(Enum):
    """How much of a whole report a finding gets."""

    PROVED = "a proposition with its proof"
    LISTED = "a row of the summary"
    ON_REQUEST = "nothing, unless it is named"


@frozen
class Question:
    """`noun` names it in a sentence. It is asked of the losses that it is `about`, and of some `given` points.

    Questions of less `effort` are answered first, so that a short budget still gives many answers.
    """

    key: str
    noun: str
    about: Losses = ALL
    shown: Shown = Shown.PROVED
    effort: int = 2
    given: tuple[str, ...] = ()

    @property
    def why_not(self) -> str:
        return f"it does not apply to this loss, only to {self.about.words}"


@frozen
class Quantity(Question):
    """The answer is a formula in `variables`, whose name on a page is the LaTeX `symbol`.

    A user may claim a formula only for a quantity whose variables are listed.
    """

    symbol: str = "f"
    variables: tuple[str, ...] | None = None
    symbol_for_one_score: str = ""
    has_rows: bool = False
    """Whether the formula lists the entries of a matrix with one column a class, row by row."""

    def symbol_for(self, d: Definition, is_listed: bool) -> str:
        """As it is called for this loss, if the formula `is_listed` class by class or is not."""
        symbol = self.symbol
        if d.scalar_score and self.symbol_for_one_score and (not is_listed or "_y" in self.symbol_for_one_score):
            symbol = self.symbol_for_one_score
        if not d.score_per_class:  # One number eta stands for p only if there are two classes.
            symbol = symbol.replace(r"\eta)", "p)")
        if d.is_score_loss and "p" in (self.variables or ()):  # It is about the proper loss behind the scores.
            symbol = symbol.replace(r"\ell", r"\lambda").replace("L(p, q)", r"p \cdot \lambda(q)")
        return symbol


@frozen
class Property(Question):
    """The answer is a verdict on whether `subject` is `adjective`. The kernel's `meanings` say what that means.

    A loss with the property has those that it `implies`.
    """

    adjective: str = ""
    subject: str = "the loss"
    implies: tuple[str, ...] = ()

    def clause(self, holds: bool = True) -> str:
        """`the loss is not proper`."""
        return f"{self.subject} is {'' if holds else 'not '}{self.adjective or self.key.replace('_', ' ')}"


_LISTED, _ON_REQUEST = Shown.LISTED, Shown.ON_REQUEST
_ENDS = ("from", "to")
_QUESTIONS = (
    Question("simplex_code", "the simplex code", SIMPLEX_CODED, _LISTED, 4),
    Quantity(
        "gradient",
        "the gradient",
        ON_SCORES,
        effort=0,
        symbol=r"\partial_k \ell_y(v)",
        variables=("v", "y", "k"),
        symbol_for_one_score=r"\ell_y'(v)",
    ),
    Quantity(
        "hessian",
        "the Hessian",
        ON_SCORES,
        effort=0,
        symbol=r"\partial_k \partial_m \ell_y(v)",
        variables=("v", "y", "k", "m"),
        symbol_for_one_score=r"\ell_y''(v)",
    ),
    Property("concave", "concavity", FROM_RISK, effort=0, subject="the risk"),
    Property("proper", "properness", ON_PROBABILITIES, effort=0, implies=("concave",)),
    Property("strictly_proper", "strict properness", ON_PROBABILITIES, implies=("proper",)),
    Quantity("link", "the link", symbol=r"\psi_y(p)", variables=("p", "y"), symbol_for_one_score=r"\psi(\eta)"),
    Quantity(
        "inverse_link",
        "the inverse link",
        effort=1,
        symbol=r"\psi^{-1}_y(v)",
        variables=("v", "y"),
        symbol_for_one_score=r"\psi^{-1}(v)",
    ),
    Quantity("partial_loss", "the partial losses", effort=0, symbol=r"\ell_y(p)", variables=("p", "y")),
    Quantity("bayes_risk", "the Bayes risk", effort=1, symbol=r"\BayesRisk(p)", variables=("p",)),
    Property("proper_composite", "the composite representation", ON_SCORES, effort=3),
    Quantity("conditional_risk", "the conditional risk", ON_PROBABILITIES, _LISTED, 1, symbol="L(p, q)"),
    Quantity("regret", "the regret", effort=1, symbol=r"L(p, q) - \BayesRisk(p)", variables=("p", "q")),
    Quantity("weight", "the weight", BINARY, effort=1, symbol="w(c)", variables=("c",)),
    Quantity("canonical_link", "the canonical link", effort=1, symbol=r"\ell_n(p) - \ell_y(p)", variables=("p", "y")),
    Quantity("pairwise_edges", "the loss on each edge", PAIRWISE, _LISTED, symbol=r"L_{k,m}(\eta)"),
    Quantity("embeds", "the embedded loss", FINITE_ON_SCORES, _ON_REQUEST, 3, symbol="E", has_rows=True),
    Question("superprediction_set", "the superprediction set", SCORE_PER_CLASS, _LISTED, 4),
    Quantity("separation_margin", "the separation margin", SCORE_PER_CLASS, _ON_REQUEST, 4, symbol="m", variables=()),
    Property("symmetric", "symmetry", ALL, _ON_REQUEST, 4),
    Question("prediction_map", "the prediction map", FENCHEL_YOUNG, _ON_REQUEST),
    Property("fair", "fairness", ON_PROBABILITIES, _LISTED, 0),
    Property("convex", "convexity", effort=3),
    Property("classification_calibrated", "classification calibration", BY_CLASS, effort=3),
    Property("calibrated", "calibration for the target", DECODED, effort=3, adjective="calibrated for the target"),
    Property("prediction_calibrated", "prediction calibration", ALL, _LISTED, 4),
    Quantity(
        "psi_transform", "the calibration function", DECODED, effort=3, symbol=r"\Psi(\theta)", variables=("theta",)
    ),
    Quantity("regret_bound", "a regret bound", DECODED, effort=4, symbol=r"\Psi_0(\theta)"),
    Quantity(
        "strong_properness",
        "the constant of strong properness",
        BY_CLASS,
        _ON_REQUEST,
        3,
        symbol=r"\lambda",
        variables=(),
    ),
    Quantity("mixability", "the mixability constant", ALL, _LISTED, 4, symbol=r"\beta", variables=()),
    Question("objective", "the training objective", SCORE_PER_CLASS, _LISTED, 4),
    Property(
        "cost_calibrated",
        "cost-sensitive calibration",
        shown=_ON_REQUEST,
        given=("cost",),
        adjective="calibrated for the cost",
    ),
    Quantity("line_loss", "the loss along the line", ALL, _ON_REQUEST, given=_ENDS, symbol=r"\tilde\ell_y(\eta)"),
    Quantity("line_weight", "the weight along the line", ALL, _ON_REQUEST, given=_ENDS, symbol=r"w(\eta)"),
    Quantity("curvature", "the weight in the direction d", ALL, _ON_REQUEST, symbol="w(p, d)"),
    Property("monotone", "monotonicity", ON_PROBABILITIES, _ON_REQUEST),
    Property("invertible", "invertibility", ON_PROBABILITIES, _ON_REQUEST),
    Property(
        "stationary",
        "stationarity",
        ON_PROBABILITIES,
        _ON_REQUEST,
        subject="the honest report",
        adjective="a stationary point of the risk",
    ),
    Property("order_sensitive", "order sensitivity", ON_PROBABILITIES, _ON_REQUEST, implies=("proper",)),
    Property(
        "strictly_order_sensitive",
        "strict order sensitivity",
        ON_PROBABILITIES,
        _ON_REQUEST,
        implies=("strictly_proper",),
    ),
    Quantity("jacobian", "the matrix M", ON_PROBABILITIES, _ON_REQUEST, symbol="M_{yk}(p)"),
    Property("continuous", "continuity", ON_PROBABILITIES, _ON_REQUEST, adjective="continuous inside the simplex"),
    Property(
        "risk_differentiable",
        "the differentiability of the Bayes risk",
        ON_PROBABILITIES,
        _ON_REQUEST,
        subject="the Bayes risk",
        adjective="differentiable",
    ),
    Property(
        "determined_by_risk",
        "determination by the Bayes risk",
        ON_PROBABILITIES,
        _ON_REQUEST,
        adjective="determined by its Bayes risk",
    ),
    Quantity("fair_part", "the fair part", ON_PROBABILITIES, _ON_REQUEST, symbol=r"\ell_y(p) - \ell_y(e_y)"),
    Quantity("point_masses", "the point masses of the weight", BINARY_ON_PROBABILITIES, _ON_REQUEST, symbol="m(c)"),
    Property("extremal", "extremality", ALL, _ON_REQUEST, subject="the Bayes risk"),
)

QUESTIONS = {question.key: question for question in _QUESTIONS}
PROPERTIES = {key: x for key, x in QUESTIONS.items() if isinstance(x, Property)}
QUANTITIES = {key: x for key, x in QUESTIONS.items() if isinstance(x, Quantity)}
CLAIM_KEYS = (*(key for key, x in QUANTITIES.items() if x.variables is not None), *PROPERTIES)
LINE_KEYS = tuple(key for key, x in QUESTIONS.items() if x.given == _ENDS)


def report_keys(definition: Definition) -> tuple[str, ...]:
    """Those of a whole report on this loss."""
    keys = [x.key for x in _QUESTIONS if x.shown is not Shown.ON_REQUEST and x.about.holds(definition)]
    if definition.target == ZERO_ONE:  # Calibration for it is classification calibration, and its rate is asked for.
        keys = [key for key in keys if key not in ("calibrated", "regret_bound")]
        keys = [key for key in keys if key != "psi_transform" or definition.kind == "margin"]
    if not definition.is_score_loss:  # Its partial losses are the loss itself, so they come first.
        keys.sort(key=lambda key: key != "partial_loss")
    return tuple(keys)
