"""Replaying a finding's proof against a definition: the only way in which anything comes to be believed."""

from __future__ import annotations

from itertools import product

import sympy as sp

from symloss.algebra import terms as tm
from symloss.algebra.context import Context
from symloss.algebra.domain import has_value
from symloss.algebra.signs import evident
from symloss.kernel import rules  # noqa: F401  (registers the rules)
from symloss.kernel.certificates import check_formula, decode, encode
from symloss.kernel.goals import Equals, Goal, Holds, Rejected, Shows, require
from symloss.kernel.loss import Loss
from symloss.kernel.proofs import Proof, premises_of
from symloss.record.findings import Finding, Result, Step, Verdict
from symloss.syntax.definition import Definition
from symloss.syntax.plain import to_text
from symloss.syntax.tree import Formula, entries

MAX_LISTED_WITNESS = 12


def check(definition: Definition, finding: Finding) -> str:
    """Replay the proof, and say what it proved."""
    if not isinstance(finding, Result | Verdict) or finding.proof is None:
        raise Rejected(f"{finding.key} has no proof")
    root = finding.proof
    require(root.rule == "claim" and not root.certificate, "the proof does not start from the claim")
    require(root.conclusion == _conclusion(definition, finding), "the proof was made for another statement or loss")
    _check_statement(finding)
    try:
        _replay(goals_of(definition, finding), root.premises, set())
    except (tm.Unsupported, ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise Rejected(f"a step could not be checked ({type(error).__name__}: {error})") from error
    return _sentence(finding)


def _check_statement(finding: Result | Verdict) -> None:
    if isinstance(finding, Result):
        condition, named = finding.where, (("", finding.formula), *finding.given)
    else:
        condition, named = finding.condition, (*finding.witness, *finding.witness_parameters, *finding.given)
    for node in (node for _, formula in named for node in entries(formula)):
        check_formula(node)
    if condition is not None:
        check_formula(condition, True)


def check_proof(proof: Proof) -> None:
    """Replay a proof of a goal that is no finding, such as the comparison of a claim with one."""
    _replay([proof.goal], _steps([proof]), set())


def _replay(goals: list[Goal], steps: tuple[Step, ...], done: set[tuple[Goal, Step]]) -> None:
    require(len(goals) == len(steps), "a step has the wrong number of premises")
    for goal, step in zip(goals, steps):
        if (goal, step) not in done:
            certificate = {name: decode(value) for name, value in step.certificate}
            _replay(premises_of(step.rule, goal, certificate), step.premises, done)
            done.add((goal, step))


def goals_of(definition: Definition, finding: Result | Verdict) -> list[Goal]:
    """What a finding claims. A result that rests on a hypothesis claims nothing that the kernel could accept."""
    loss = Loss.of(definition)
    if isinstance(finding, Result):
        return [Equals(loss, finding.key, finding.formula, finding.where, finding.given)]
    require(finding.status in ("proved", "refuted", "conditional"), f"an {finding.status} verdict has no proof")
    require((finding.condition is None) != (finding.status == "conditional"), "the condition does not fit the status")
    if finding.status == "proved":
        return [Holds(loss, finding.key, sp.S.One, finding.given)]
    shown: Goal = Shows(witness_loss(loss, finding), finding.key, finding.witness, finding.given)
    if finding.condition is None:
        return [shown]
    truth, needs = loss.read(finding.condition, tm.Y, loss.ctx)
    require(all(evident(*need) for need in needs), "the condition may have no value")
    return [Holds(loss, finding.key, truth, finding.given), shown]


def witness_loss(loss: Loss, verdict: Verdict) -> Loss:
    """The loss at the witness's class count and parameter values, which must meet every assumption."""
    n = sp.Integer(verdict.witness_classes)
    require(n >= 2 and loss.n in (tm.N, n), "the witness has the wrong number of classes")
    original, loss = loss, loss.fixing({tm.N: n})
    loss = loss.written_out() if n <= MAX_LISTED_WITNESS or loss.ctx.universal else loss
    given, values = dict(verdict.witness_parameters), dict[sp.Expr, sp.Expr]()
    for parameter in loss.definition.parameters:
        symbol = tm.Parameter(parameter.name)
        if parameter.value is None:
            require(parameter.name in given, f"the witness has no value for {parameter.name}")
            places = list(product(range(1, int(n) + 1), repeat=parameter.arity))
            numbers = [original.read(node, tm.Y, Context()) for node in entries(given[parameter.name])]
            exact = all(not tm.symbols(x) and all(evident(*need) for need in needs) for x, needs in numbers)
            require(exact and len(numbers) == len(places), f"the witness has no exact value for {parameter.name}")
            require(loss.ctx.explicit or not parameter.arity, "too many classes for an indexed parameter")
            values |= {tm.Entry(symbol, *at) if at else symbol: x for at, (x, _) in zip(places, numbers)}
    fixed = dict(loss.values)
    equations = [(tm.substitute(fixed[symbol], values) - x, "==") for symbol, x in values.items() if symbol in fixed]
    loss = loss.fixing({symbol: x for symbol, x in values.items() if symbol not in fixed})
    bare = Context(n, explicit=loss.ctx.explicit)
    facts = (*loss.ctx.facts, *equations)
    require(all(has_value(x, bare) and evident(x, to, bare) for x, to in facts), "the witness breaks an assumption")
    return loss


def sealed(definition: Definition, finding: Result | Verdict, proofs: list[Proof]) -> Step:
    """The proofs of `goals_of(definition, finding)` as plain data."""
    return Step("claim", _conclusion(definition, finding), (), _steps(proofs))


def _steps(proofs: list[Proof]) -> tuple[Step, ...]:
    done: dict[int, Step] = {}

    def step(proof: Proof) -> Step:
        if id(proof) not in done:
            certificate = tuple((name, encode(value)) for name, value in proof.certificate.items())
            done[id(proof)] = Step(proof.rule, "", certificate, tuple(map(step, proof.premises)))
        return done[id(proof)]

    return tuple(map(step, proofs))


def _text(formula: Formula) -> str:
    return "[" + ", ".join(map(to_text, formula)) + "]" if isinstance(formula, tuple) else to_text(formula)


def _sentence(finding: Result | Verdict) -> str:
    given = ", ".join(f"{name} = {_text(formula)}" for name, formula in finding.given)
    return _claim(finding) + (f" for {given}" if given else "")


def _claim(finding: Result | Verdict) -> str:
    if isinstance(finding, Result):
        return f"{finding.key} = {_text(finding.formula)}" + (f" where {_text(finding.where)}" if finding.where else "")
    if finding.condition is not None:
        return f"{finding.key} holds exactly when {_text(finding.condition)}"
    return f"{finding.key} {'holds' if finding.status == 'proved' else 'fails'}"


def _conclusion(d: Definition, finding: Result | Verdict) -> str:
    formulas = [(d.kind, d.formula), ("link", d.link), ("inverse_link", d.inverse_link), ("domain", d.domain)]
    formulas += [(f"{d.kind} {i},{j}", formula) for (i, j), formula in sorted(d.table, key=lambda row: row[0])]
    formulas += sorted(((x.name, x.value) for x in d.parameters), key=lambda item: item[0])
    parts = [f"{name} = {_text(formula)}" for name, formula in formulas if formula is not None]
    parts += [f"n = {d.classes}" if d.classes else f"n >= {d.min_classes}", *sorted(map(_text, d.assumptions))]
    parts += [f"{f.name} {f.shape}" for f in d.functions]
    parts += [word for word in (d.scores, d.orientation) if word not in ("free", "loss")]
    return f"{_sentence(finding)}, given {'; '.join(parts)}"
