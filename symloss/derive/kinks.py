"""A loss whose kinks all cancel is studied in its form without them."""

from __future__ import annotations

from dataclasses import replace

from symloss.algebra.kinks import kinks_in, without_kinks
from symloss.algebra.pieces import has_nested_extrema
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import Unsupported
from symloss.derive.core.study import Study
from symloss.kernel.core.goals import Rejected
from symloss.kernel.core.proofs import Proof
from symloss.kernel.losses.goals import Holds
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.rules.kinks import BY_FORMULA, as_typed, kinks_cancel
from symloss.record.findings import Description, Finding, Named, Result
from symloss.syntax import tree as t
from symloss.syntax.definition import Definition


def _chooses(node: t.Node) -> bool:
    name = node.name if isinstance(node, t.Call) else node.operator if isinstance(node, t.Over) else ""
    return name in ("abs", "pos", "max", "min") or isinstance(node, t.If)


def smooth_form(definition: Definition) -> Definition | None:
    """None if there is no kink, or if one stays."""
    nodes = (node for formula in t.entries(definition.formula or ()) for node in t.walk(formula))
    if not BY_FORMULA.holds(definition) or not any(map(_chooses, nodes)):
        return None
    try:
        loss, forms = Loss.of(definition), []
        terms, vector, ctx = as_typed(loss)
        if not any(kinks_in(x, vector) for x in terms) or any(map(has_nested_extrema, terms)):
            return None
        for x in terms:
            if kinks_in(form := without_kinks(x, vector, ctx), vector):
                return None
            forms.append(to_tree(form))
        formula = tuple(forms) if isinstance(definition.formula, tuple) else forms[0]
        kinks_cancel(Holds(loss, "convex"), formula, 1)
    except (Rejected, Unsupported):
        return None
    return replace(definition, formula=formula)


def carried_over(smooth: Study, study: Study, key: str, given: Named) -> Finding | None:
    """The finding about the form without kinks, as one about the loss as it was typed."""
    finding = None if key == "jacobian" else smooth.find(key, given)
    if finding is None or isinstance(finding, Description) or isinstance(finding, Result) and finding.rests_on:
        return None
    if finding.proof is None:
        return finding
    steps = []
    for goal, proof in zip(study.goals(finding), smooth.proofs(finding)):
        certificate = {"formula": smooth.definition.formula, "is_listed": int(proof.goal.loss.ctx.explicit)}
        steps.append(Proof("kinks_cancel", goal, certificate, (proof,)))
    return study.proved(finding, *steps)  # type: ignore[type-var]
