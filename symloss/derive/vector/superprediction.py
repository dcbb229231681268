"""The geometry of the superprediction set, as it follows from the verdicts that were proved."""

from __future__ import annotations

from symloss.algebra.terms import Unsupported
from symloss.derive.core.study import Study
from symloss.kernel.losses.rules.vector.links import has_vector_link
from symloss.record.findings import Description, Named, Verdict
from symloss.syntax import tree as t

_CLAUSES = (
    ("convex", "convex", "convex_superprediction_set"),
    ("strictly_convex_and_smooth", "proper_composite", "one_supporting_plane"),
)
"""Each with the verdict that it follows from, and its rule."""


def superprediction_set(study: Study, key: str, given: Named) -> Description:
    clauses, rules = [], []
    for clause, ground, rule in _CLAUSES:
        verdict = study.find(ground)
        if ground == "convex" and has_vector_link(study.definition):
            continue
        if isinstance(verdict, Verdict) and verdict.status in ("proved", "conditional"):
            clauses.append((clause, verdict.condition or t.Const("true")))
            rules.append(rule)
    if not clauses:
        raise Unsupported("neither convexity nor a proper composite representation was proved")
    description = Description(key, clauses=tuple(clauses))
    proofs = [proof for rule, goal in zip(rules, study.goals(description)) if (proof := study.prover.by(rule, goal))]
    if len(proofs) < len(clauses):
        raise Unsupported("the kernel could not confirm the description")
    return study.proved(description, *proofs)
