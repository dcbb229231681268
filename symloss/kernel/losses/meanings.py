"""What each verdict means. A page prints these words where it claims the verdict, and the rules prove just this."""

from __future__ import annotations

from symloss.syntax.definition import Definition
from symloss.syntax.frozen import frozen


@frozen
class Meaning:
    """`words` are a clause with LaTeX between dollars; PREDICTION stands for a report, a score or a score vector.

    `denial` is their negation, where that can be put more simply than by `it is not true that`.
    """

    words: str
    denial: str = ""

    def in_words(self, d: Definition, holds: bool = True) -> str:
        words = self.words if holds else self.denial or f"it is not true that {self.words}"
        return (words.replace(_SHIFTS, "") if d.scalar_score else words).replace("PREDICTION", d.noun)


_SHIFTS = ", up to shifts that leave the loss unchanged"
_SEGMENT = r"$L(p, p + h\, (q - p))$"
MEANINGS = {
    "concave": Meaning(r"$\BayesRisk$ lies on or above each of its chords on the closed simplex"),
    "proper": Meaning(r"$L(p, p) \le L(p, q)$ for all $p$ and $q$ in the simplex"),
    "strictly_proper": Meaning(r"$L(p, p) < L(p, q)$ for all $p \ne q$ in the simplex"),
    "fair": Meaning(
        r"$\ell_y(e_y) = 0$ at the vertex $e_y$ of every class $y$",
        r"$\ell_y(e_y) \ne 0$ at the vertex $e_y$ of some class $y$",
    ),
    "convex": Meaning(r"every $\ell_y$ is a convex function of the PREDICTION"),
    "proper_composite": Meaning(
        "every $p$ inside the simplex has exactly one optimal PREDICTION, and every PREDICTION is optimal for exactly "
        f"one $p${_SHIFTS}",
        "optimality is not a one-to-one correspondence between the $p$ inside the simplex and the PREDICTIONs"
        + _SHIFTS,
    ),
    "classification_calibrated": Meaning(
        "for every $p$ inside the simplex, the PREDICTIONs that rank a less probable class first stay a positive "
        "distance above the least risk",
        "for some $p$ inside the simplex, PREDICTIONs that rank a less probable class first attain or approach the "
        "least risk",
    ),
    "calibrated": Meaning(
        "for every $p$ inside the simplex, the PREDICTIONs that are decoded to a decision whose expected cost is not "
        "the least stay a positive distance above the least risk",
        "for some $p$ inside the simplex, PREDICTIONs that are decoded to a decision whose expected cost is not the "
        "least attain or approach the least risk",
    ),
    "symmetric": Meaning(
        "the partial losses have the same sum at every PREDICTION",
        "the sum of the partial losses depends on the PREDICTION",
    ),
    "cost_calibrated": Meaning(
        "for every $p$ inside the simplex, the reports in a cell of the cost that does not hold $p$ stay a positive "
        "distance above the least risk"
    ),
    "prediction_calibrated": Meaning(
        "some rule picks a class for each mixture of loss vectors so that, for every $p$, those for which it picks a "
        "less probable class stay a positive distance above the least risk",
        "whichever rule picks a class for each mixture of loss vectors, there is a $p$ at which mixtures that are "
        "given a less probable class attain or approach the least risk",
    ),
    "monotone": Meaning(r"$(\ell(p) - \ell(q)) \cdot (p - q) \le 0$ for all $p$ and $q$ inside the simplex"),
    "invertible": Meaning(r"inside the simplex, $\ell(p) = \ell(q)$ only if $p = q$"),
    "stationary": Meaning(r"at every $p$ inside the simplex, $q \mapsto L(p, q)$ is stationary at $q = p$"),
    "order_sensitive": Meaning(f"{_SEGMENT} never falls as $h$ goes from $0$ to $1$, for all $p$ and $q$"),
    "strictly_order_sensitive": Meaning(rf"{_SEGMENT} rises strictly as $h$ goes from $0$ to $1$, for all $p \ne q$"),
    "continuous": Meaning(r"every $\ell_y$ is continuous at every point inside the simplex"),
    "risk_differentiable": Meaning(r"$\BayesRisk$ has a gradient at every point inside the simplex"),
    "determined_by_risk": Meaning("every proper loss with the same Bayes risk equals it inside the simplex"),
    "extremal": Meaning(
        r"if $\BayesRisk = g + h$ with $g$ and $h$ concave inside the simplex, then $g$ is a multiple of $\BayesRisk$ "
        "plus an affine function"
    ),
}
