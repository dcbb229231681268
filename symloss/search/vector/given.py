"""Tactics for a probability loss composed with a given vector link: invert the link, or use that it is one-to-one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from symloss.algebra.normal import normal
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import P, Unsupported, V, Vector
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.predictions import Predictions, predictions
from symloss.kernel.losses.rules.vector.consistency import KEY
from symloss.kernel.losses.rules.vector.links import CANONICAL, given_link, has_vector_link, with_inverse
from symloss.kernel.losses.vectors import after, listed, mapped
from symloss.kernel.losses.witnesses import vector_of
from symloss.record.findings import Named
from symloss.search.core.prover import Prover
from symloss.search.vector import refutation
from symloss.search.vector import views as vw
from symloss.search.vector.stationary import inverse_on_simplex
from symloss.search.vector.verdicts import curve_of
from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen
from symloss.tidy.vectors import unconstrained


@frozen
class Inversion:
    """The inverse of a given link. It is `restricted` if it leaves the simplex for some scores."""

    inverse: t.Formula
    restricted: int

    def of(self, loss: Loss) -> Loss:
        return with_inverse(loss, self.inverse, self.restricted)

    @property
    def certificate(self) -> dict[str, object]:
        return {"inverse": self.inverse, "restricted": self.restricted}


def general_link(loss: Loss) -> tuple[Predictions, Vector]:
    """The probability loss and the link, with one class for all if their formulas allow that."""
    base, link, _ = given_link(loss)
    with suppress(Rejected, Unsupported):
        view = vw.general(base)
        return view, given_link(replace(loss, ctx=view.loss.ctx))[1]
    return base, link


@lru_cache(maxsize=16)
def inversion(loss: Loss) -> Inversion | None:
    with suppress(Rejected, Unsupported):
        base, link = general_link(loss)
        if loss.definition.link == CANONICAL:
            link = mapped(link, lambda x: normal(x, unconstrained(base.loss.inside)))
        for inverse in inverse_on_simplex(base, link):
            scores = base.loss.ctx.summing_to_zero(V) if loss.definition.scores != "free" else base.loss.ctx
            return Inversion(vw.as_formula(inverse), int(not vw.all_look(inverse, ">", scores)))
    return None


def through_given_link(prover: Prover, goal: Holds | Shows) -> Proof | None:
    loss = goal.loss
    if not has_vector_link(loss.definition) or goal.key not in ("convex", "proper_composite", KEY) or goal.given:
        return None
    found = inversion(loss)
    if isinstance(goal, Holds) and goal.truth == 1 and goal.key == "proper_composite":
        proof = prover.by("one_to_one_link", goal, inverse=found.inverse) if found else None
        if proof := proof or (prover.by("canonical_scores", goal) if loss.definition.link == CANONICAL else None):
            return proof
    if isinstance(goal, Holds) and goal.truth == 1 and goal.key == KEY:
        base, link = general_link(loss)
        if proof := prover.by("link_keeps_order", goal, curve=loss.known(curve_of(base, link, P))):
            return proof
    return prover.by("inverted_vector_link", goal, **found.certificate) if found else None


def witnesses(loss: Loss, key: str, given: Named) -> Iterator[Named]:
    """Those of the composition with the inverse link, with each prediction shifted into the link's range."""
    if not has_vector_link(loss.definition):
        yield from refutation.witnesses(loss, key, given)
    elif loss.ctx.explicit and (found := inversion(loss)):
        space, link = predictions(found.of(loss)), given_link(loss)[1]
        ranged = after(link, P, space.read(found.inverse, space.ctx, V)[0])

        def moved(name: str, x: t.Formula) -> t.Formula:
            if name not in ("v", "u"):
                return x
            return tuple(map(to_tree, listed(vw.tidied(after(ranged, V, vector_of(loss, x)), loss.ctx))))

        for witness in refutation.witnesses(space.loss, key, given):
            yield tuple((name, moved(name, x)) for name, x in witness)
    else:
        raise Unsupported("the scores of a link are searched only through its inverse, and for a few classes")
