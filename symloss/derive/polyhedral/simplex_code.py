"""The simplex code of angle-based classification (Zhang and Liu, 2014)."""

from __future__ import annotations

import sympy as sp

from symloss.algebra.raising import to_tree
from symloss.algebra.terms import N
from symloss.derive.core.study import Study
from symloss.record.findings import Description, Named


def simplex_code(study: Study, key: str, given: Named) -> Description | None:
    """The a, b and c for which the first vertex is a 1 and the j-th is c e_{j-1} - b 1."""
    a, b, c = 1 / sp.sqrt(N - 1), (1 + sp.sqrt(N)) / (N - 1) ** sp.Rational(3, 2), sp.sqrt(N) / sp.sqrt(N - 1)
    vertices = "vertices", (to_tree(a), to_tree(b), to_tree(c))
    claim = Description(key, "the code is a list of vectors, which the report prints", clauses=(vertices,))
    proof = study.prover.by("regular_simplex", study.goals(claim)[0])
    return study.proved(claim, proof) if proof else None
