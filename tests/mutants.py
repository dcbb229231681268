"""Steps of real proofs with one thing changed, and whether the kernel then accepts a goal that is false."""

import json
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from random import Random

import sympy as sp
from meaning import WITH_MEANING, counterexample, definition_of

from symloss.algebra import terms as tm
from symloss.kernel import replay
from symloss.kernel.core.goals import Concave, Definite, Rejected, Sign
from symloss.kernel.core.proofs import Proof
from symloss.kernel.core.replay import MALFORMED, Replay, steps_of
from symloss.kernel.losses.goals import Equals, Holds, Shows
from symloss.kernel.rulebook import RULES
from symloss.numeric.samples import settings
from symloss.record.findings import Ruling
from symloss.record.questions import PROPERTIES, QUANTITIES
from symloss.report import format1, proof_file
from symloss.search.core.prover import Prover
from symloss.search.tactics import TACTICS
from symloss.syntax import tree as t
from symloss.syntax.plain import parse

SAVED = Path(__file__).parent / "report" / "saved"
RELATIONS = (">", ">=", "==", "!=", "<", "<=")
DENTS = {  # a bump, a kink, a jump and a spike, by what the formula is in
    "p": ("p[1]^3", "-abs(p[1] - 1/3)", "abs(p[1] - 1/3)", "ind(p[1] > 1/3)", "ind(p[1] == 0)", "-ind(p[1] == 0)"),
    "eta": ("eta^3", "abs(eta - 1/3)", "ind(eta > 1/3)", "ind(eta == 1)", "-ind(eta == 0)", "-ind(eta == 1/2)"),
    "c": ("-3", "-5*ind(c > 2/3)"),
    "v": ("-v^2", "-abs(v - 1/3)", "ind(v > 1/3)", "-ind(v == 1/2)"),
    "v[]": ("-v[1]^2", "v[1]", "-abs(v[1])", "ind(v[1] > 0)"),
}


@cache
def real_steps():
    """For each rule, its steps in the frozen proofs, each under the nearest goal that has a numerical meaning."""
    found = {}

    def visit(step, above):
        above = step if isinstance(step.goal, WITH_MEANING) else above
        found.setdefault(step.rule, {}).setdefault(step.goal, (above, step))
        for premise in step.premises:
            visit(premise, above)

    def proofs(name):
        return map(json.loads, (SAVED / name).read_text(encoding="utf-8").splitlines())

    about_losses = (saved for saved in proofs("format-2.jsonl") if "findings" in saved)
    for saved in (*map(format1.migrated, proofs("every-rule.jsonl")), *about_losses):
        definition = proof_file.definition_in(saved)
        steps = proof_file.steps_in(saved, definition)
        for entry in saved["findings"]:
            finding = proof_file.finding_from(entry, definition, steps)
            if isinstance(finding, Ruling):  # A claim has no numerical meaning of its own.
                continue
            for proof in replay.check(definition, finding):
                visit(proof, None)
    return {rule: list(steps.values()) for rule, steps in sorted(found.items())}


def changed(x, chooser):
    """A value of a goal or a certificate, with one part of it changed."""
    if isinstance(x, tuple) and x:
        k = chooser.randrange(len(x))
        return chooser.choice(
            [x[:k] + x[k + 1 :], x[::-1], *((*x[:k], changed(x[k], chooser), *x[k + 1 :]) for _ in "abc")]
        )
    if isinstance(x, t.Compare | t.Logic):
        return t.Logic("not", (x,))
    if isinstance(x, t.Node):
        return chooser.choice([t.Neg(x), t.Add((x, t.number(1))), t.Mul((t.number(2), x)), t.Add((x, parse("-1/7")))])
    if isinstance(x, sp.Expr):
        parts = [part for part in tm.subterms(x) if part.is_Rational or not part.is_Atom and tm.is_closed(part)]
        part = chooser.choice([part for part in parts if not isinstance(part, tm.Indicator)] or [x])
        new = chooser.choice([-part, part + 1, part - 1, 2 * part, part / 3])
        return chooser.choice([-x, x + sp.S.Half, x - sp.S.Half, tm.substitute(x, {part: new})])
    if isinstance(x, int):
        return chooser.choice([k for k in (-1, 0, 1, 2, x + 1) if k != x])
    return chooser.choice(RELATIONS) if x in RELATIONS else x


def weakened(ctx, chooser):
    """With a hypothesis less, or a weaker one."""
    choices = [replace(ctx, **{name: frozenset()}) for name in ("simplex", "centred") if getattr(ctx, name)]
    for k, (x, relation) in enumerate(ctx.facts):
        for kept in ((), ((x + 1, relation),), ((x, ">="),)):
            choices.append(replace(ctx, facts=(*ctx.facts[:k], *kept, *ctx.facts[k + 1 :])))
    return chooser.choice([*choices, replace(ctx, universal=(), generic=not ctx.generic)])


def other_loss(loss, chooser):
    d = loss.definition
    names = frozenset().union(*map(t.free_names, t.entries(d.formula or ())))
    letter = next((x for x in ("p", "eta", "c") if x in names), "v" if d.scalar_score else "v[]")
    dent, entries = parse(chooser.choice(DENTS[letter])), list(t.entries(d.formula or ()))
    changes = [{"orientation": "reward" if d.orientation == "loss" else "loss"}]
    if entries:
        k = chooser.randrange(len(entries))
        for entry in (t.Add((entries[k], dent)), t.Add((entries[k], dent)), changed(entries[k], chooser)):
            changes.append({"formula": (*entries[:k], entry, *entries[k + 1 :]) if entries[1:] else entry})
    if d.is_score_loss:
        bound = parse("v >= 1" if d.scalar_score else "v[1] >= 1")
        changes += [{"domain": None if d.domain else bound}]
        if not d.scalar_score:
            changes.append({"scores": "free" if d.scores != "free" else "sum-to-zero"})
    changes += [{name: changed(getattr(d, name), chooser)} for name in ("link", "inverse_link") if getattr(d, name)]
    if loss.ctx.facts and chooser.random() < 0.25:
        return replace(loss, ctx=replace(weakened(loss.ctx, chooser), generic=False))
    return replace(loss, definition=replace(d, **chooser.choice(changes)))


def other_goal(goal, chooser):
    if isinstance(goal, Sign):
        changes = [{"expr": changed(goal.expr, chooser)}, {"relation": chooser.choice(RELATIONS)}]
    elif isinstance(goal, Concave):
        changes = [{"expr": changed(goal.expr, chooser)}, {"strictness": goal.strictness % 2 + 1}]
    elif isinstance(goal, Definite):
        changes = [{"form": changed(goal.form, chooser)}, {"strict": True}]
    else:
        changes = [{"loss": other_loss(goal.loss, chooser)} for _ in "ab"]
    if isinstance(goal, Holds | Shows):
        changes.append({"key": chooser.choice([key for key, x in PROPERTIES.items() if not x.given])})
    if isinstance(goal, Holds) and goal.truth in (0, 1):
        changes.append({"truth": 1 - goal.truth})
    elif isinstance(goal, Shows):
        k = chooser.randrange(len(goal.witness))
        name, value = goal.witness[k]
        changes += [
            {"witness": (*goal.witness[:k], (name, changed(value, chooser)), *goal.witness[k + 1 :])} for _ in "ab"
        ]
    elif isinstance(goal, Equals):
        changes += [{"formula": changed(goal.formula, chooser)}, {"key": chooser.choice(list(QUANTITIES))}]
        changes += [{"where": None}] if goal.where else []
    elif hasattr(goal, "v"):
        changes += [{name: changed(getattr(goal, name), chooser)} for name in "pv"]
    if hasattr(goal, "ctx"):
        changes.append({"ctx": weakened(goal.ctx, chooser)})
    return replace(goal, **chooser.choice(changes))


@dataclass(frozen=True)
class Mutant:
    """The proof of `true`, perhaps with a changed certificate, offered for another goal."""

    proof: Proof
    goal: object
    true: object

    def is_accepted(self):
        """Premises are proved by the steps on offer or by a short search, so that each one is true if the rules are."""
        prover, offered = Prover(TACTICS), steps_of(self.proof.premises)
        known = {premise.goal for premise in self.proof.premises if type(premise) is not Proof}
        try:
            for premise in RULES.premises_of(self.proof.rule, self.goal, self.proof.certificate):
                prover.restart(8)
                if premise not in known and not (isinstance(premise, Sign) and prover.prove(premise)):
                    Replay(RULES).close_all([premise], offered)
        except (Rejected, *MALFORMED):
            return False
        return True

    def falsehood(self):
        """Why the goal is false, if it is seen to be."""
        if isinstance(self.goal, Holds) and self.goal != self.true == replace(self.goal, truth=self.true.truth):
            return "its opposite is proved" if settings(definition_of(self.goal.loss)) else None
        return counterexample(self.goal)


def with_certificate(proof, step, certificate):
    if proof is step:
        return Proof(step.rule, step.goal, certificate, step.premises)
    if not any(x is step for x in proof):
        return proof
    return Proof(
        proof.rule, proof.goal, proof.certificate, tuple(with_certificate(x, step, certificate) for x in proof.premises)
    )


def mutants(rule, count):
    """Always the same ones. Each has another goal, and every other one a changed certificate too."""
    chooser = Random(rule)
    for turn in range(count):
        above, step = chooser.choice(real_steps()[rule])
        certificate = dict(step.certificate)
        try:
            if certificate and turn % 2:
                name = chooser.choice(list(certificate))
                certificate[name] = changed(certificate[name], chooser)
            yield Mutant(with_certificate(above, step, certificate), other_goal(above.goal, chooser), above.goal)
        except (Rejected, *MALFORMED):
            continue
