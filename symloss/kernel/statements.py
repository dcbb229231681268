"""What a decision claims, with a loss's functions written out; and the replay of its proof."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from symloss.algebra.terms import Unsupported
from symloss.kernel import replay, validity
from symloss.kernel.core.goals import Goal, require
from symloss.kernel.core.proofs import Checked
from symloss.kernel.core.replay import MALFORMED, Replay, unchecked
from symloss.kernel.core.statements import Counterexample, FailsThroughout, Statement, check_form
from symloss.kernel.rulebook import RULES
from symloss.record.decision import Decision
from symloss.record.findings import Result
from symloss.syntax import tree as t
from symloss.syntax.definition import PROBABILITY_KINDS, Definition
from symloss.syntax.statement import LOSS_FUNCTIONS, Assertion, free_occurrences, loss_calls, negation

Entries = Callable[[t.Node], t.Node]
_ONE = t.number(1)
_ON_SCORES = ("margin", "score_loss")


def results_needed(assertion: Assertion) -> list[str]:
    """The keys of the results about the loss that its functions are written out with."""
    d, called, keys = assertion.loss, {x.name for x in loss_calls(assertion.relation)}, []
    if d is not None and called - {"bayes_risk"}:
        if d.kind not in ("loss", *_ON_SCORES):
            keys.append("partial_loss")
        if d.link is not None:
            keys.append("inverse_link")
    return [*keys, "bayes_risk"] if called & {"bayes_risk", "regret"} else keys


class Functions:
    """`loss`, `risk`, `bayes_risk` and `regret` as formulas. The `results` must have been proved."""

    def __init__(self, assertion: Assertion, definition: Definition, results: Mapping[str, Result]) -> None:
        self.letters, self.d, self.results = assertion.letters, definition, results
        self.values = {x.name: x.value for x in definition.parameters if x.value is not None}

    def written_out(self, node: t.Node) -> t.Node:
        if isinstance(node, t.Param) and node.name in self.values:
            return self.written_out(self.values[node.name])
        if not (isinstance(node, t.Call) and node.name in LOSS_FUNCTIONS):
            return t.map_children(node, self.written_out)
        require(len(node.args) == LOSS_FUNCTIONS[node.name], f"{node.name} has the wrong number of arguments")
        if node.name == "loss":
            return self.written_out(self.partial(*node.args))
        if node.name == "bayes_risk":
            return self.written_out(self.bayes_risk(node.args[0]))
        risk = self.risk(*node.args)
        return self.written_out(risk if node.name == "risk" else t.Add((risk, t.Neg(self.bayes_risk(node.args[0])))))

    def result(self, key: str) -> t.Formula:
        """A result is proved away from ties. A Bayes risk is continuous, so a formula that is so holds at ties too."""
        found = self.results[key]
        is_continuous = key == "bayes_risk" and not any(map(t.may_jump, t.entries(found.formula)))
        if found.key != key or found.where or found.rests_on or found.off_ties and not is_continuous:
            raise Unsupported(f"the formula for the loss's {key.replace('_', ' ')} is not known to hold at every point")
        return found.formula

    def distribution(self, node: t.Node) -> Entries:
        is_letter = isinstance(node, t.Var) and not node.indices and node.name in self.letters.simplex
        require(is_letter, "a distribution is expected, such as p or q")
        return _entries_of(node)

    def bayes_risk(self, p: t.Node) -> t.Node:
        return _at(_of_class(self.result("bayes_risk"), _ONE), "p", self.distribution(p))

    def risk(self, p: t.Node, prediction: t.Node) -> t.Node:
        weight = self.distribution(p)
        if self.d.classes == 2 or any(isinstance(x, tuple) for x in (self.d.formula, self.d.inverse_link)):
            classes = [t.number(k + 1) for k in range(self.d.classes or 0)]
            if classes:
                return t.Add(tuple(t.Mul((weight(y), self.partial(y, prediction))) for y in classes))
        name = t.unused_name(t.free_names(prediction) | t.free_names(p))
        return t.Over("sum", t.Mul((weight(t.Var(name)), self.partial(t.Var(name), prediction))), (name,))

    def partial(self, y: t.Node, prediction: t.Node) -> t.Node:
        d = self.d
        if d.kind not in (*PROBABILITY_KINDS, *_ON_SCORES) or not (d.score_per_class or d.scalar_score):
            raise Unsupported("a statement can call only partial losses on a report, one score, or one score a class")
        if d.kind in _ON_SCORES:
            formula = self.given()
            if d.kind == "margin":
                margin = t.entries(formula)[0]
                formula = (margin, t.substitute(margin, {"v": t.Neg(t.Var("v"))}))
            return self.at_scores(formula, y, prediction)
        if d.is_composed and d.kind != "loss":
            raise Unsupported("a composite loss can be called only if its partial losses are given")
        on_reports = _of_class(self.given() if d.kind == "loss" else self.result("partial_loss"), y)
        if not d.is_composed:
            return _at(on_reports, "p", self.distribution(prediction))
        inverse = d.inverse_link or self.result("inverse_link")
        if d.scalar_score and not isinstance(inverse, tuple) and "y" not in t.free_names(inverse):
            inverse = (inverse, t.Add((_ONE, t.Neg(inverse))))
        return _at(on_reports, "p", lambda k: self.at_scores(inverse, k, prediction))

    def given(self) -> t.Formula:
        formula = self.d.formula or ()
        if self.d.orientation != "reward":
            return formula
        return tuple(map(t.Neg, formula)) if isinstance(formula, tuple) else t.Neg(formula)

    def at_scores(self, formula: t.Formula, y: t.Node, scores: t.Node) -> t.Node:
        is_free = self.d.domain is None and self.d.link is None and (self.d.scores == "free" or self.d.scalar_score)
        require(is_free or scores == t.Var("v"), "the scores of this loss are constrained, and must be called v")
        if self.d.scalar_score:
            return _of_class(formula, y, {"v": scores})
        require(isinstance(scores, t.Var) and not scores.indices, "a vector of scores is expected, such as v")
        return _at(_of_class(formula, y), "v", _entries_of(scores))


def _entries_of(vector: t.Node) -> Entries:
    return lambda index: replace(vector, indices=(index,))  # type: ignore[type-var]


def _of_class(formula: t.Formula, y: t.Node, more: Mapping[str, t.Node] | None = None) -> t.Node:
    """With `eta` as p[1], before a letter of the statement can be mistaken for it."""
    values = {"y": y, "eta": t.Var("p", (_ONE,)), **(more or {})}
    each = [t.substitute(entry, values) for entry in t.entries(formula)]
    if isinstance(formula, tuple) and isinstance(y, t.Num) and y.value in range(1, len(each) + 1):
        return each[int(y.value) - 1]
    chosen = each[-1]
    for k in range(len(each) - 1, 0, -1):
        chosen = t.If(t.Compare(("==",), (y, t.number(k))), each[k - 1], chosen)
    return chosen


def _at(node: t.Node, vector: str, entries: Entries) -> t.Node:
    """With another vector in place of this one. A bound index that would capture a letter is renamed."""
    letters = t.free_names(entries(_ONE))
    if isinstance(node, t.Over) and (clashing := letters & set(node.indices)):
        taken = {x.name for x in t.walk(node) if isinstance(x, t.Var)} | letters | set(node.indices)
        old, new = min(clashing), t.unused_name(taken)
        renamed = t.map_children(node, lambda child: t.substitute(child, {old: t.Var(new)}))
        return _at(replace(renamed, indices=tuple(new if x == old else x for x in node.indices)), vector, entries)  # type: ignore[type-var]
    require(not isinstance(node, t.Integral) or node.variable not in letters, "a letter is a variable of integration")
    if isinstance(node, t.Var) and node.name == vector and node.indices:
        return entries(node.indices[0])
    return t.map_children(node, lambda child: _at(child, vector, entries))


def without_loss(assertion: Assertion, grounds: tuple[Result, ...]) -> Assertion:
    """The same assertion in plain formulas, under the loss's own assumptions as well."""
    if (d := assertion.loss) is None:
        return assertion
    require(not d.functions, "the loss has an unspecified function")
    letters, functions = assertion.letters, Functions(assertion, d, {x.key: x for x in grounds})
    require((letters.classes, letters.min_classes) == (d.classes, d.min_classes), "the loss has other classes")
    for call in (x for x in loss_calls(assertion.relation) if x.name == "loss"):
        y = call.args[0]
        is_class = isinstance(y, t.Num) and y.value in range(1, (d.classes or d.min_classes) + 1)
        reals = t.free_names(assertion.relation) - set(letters.indices) - {"n"}
        require(
            is_class or isinstance(y, t.Var) and not y.indices and y.name not in reals,
            "the first argument of loss is not a class",
        )
    relation, hypotheses = functions.written_out(assertion.relation), list(d.assumptions)
    if any(x.name == "v" for x in free_occurrences(relation)) and d.is_score_loss:
        hypotheses += [x for x in (d.domain, *(x.domain for x in grounds if x.key == "inverse_link")) if x]
        if d.scores != "free" and not d.scalar_score:
            letters = replace(letters, centred=tuple(dict.fromkeys((*letters.centred, "v"))))
    hypotheses = [_with_running_indices(x, assertion) for x in hypotheses] + list(assertion.hypotheses)
    kept = tuple(dict.fromkeys(map(functions.written_out, hypotheses)))
    return Assertion(relation, letters, kept, assertion.where_defined)


def _with_running_indices(assumption: t.Node, assertion: Assertion) -> t.Node:
    """In a loss's assumption every index runs over all classes, even if the statement names a class by it."""
    taken, names = {*assertion.letters.indices, *t.free_names(assumption)}, {}
    for name in sorted(t.free_names(assumption) & set(assertion.letters.indices)):
        names[name] = t.Var(t.unused_name(taken))
        taken.add(names[name].name)
    return t.substitute(assumption, names)


def goals_of(decision: Decision) -> list[Goal]:
    assertion, condition = without_loss(decision.assertion, decision.grounds), decision.condition
    check_form(assertion)
    require(decision.status in ("proved", "refuted", "conditional"), f"an {decision.status} statement has no proof")
    require((condition is None) != (decision.status == "conditional"), "the condition does not fit the status")
    if decision.status == "proved":
        return [Statement(assertion)]
    witnessed = Counterexample(assertion, decision.classes, decision.witness)
    if condition is None:
        return [witnessed]
    check_form(assertion.assuming(condition))
    fixed = tuple(sorted({x.name for x in free_occurrences(condition)} - {"n"}))
    failing = FailsThroughout(assertion.assuming(negation(condition)), fixed)
    return [Statement(assertion.assuming(condition)), failing, witnessed]


def check(decision: Decision) -> tuple[Checked, ...]:
    """Replay the proof: one checked tree for each of the decision's goals. Its `grounds` must have been."""
    try:
        goals = goals_of(decision)
    except MALFORMED as error:
        raise unchecked(error) from error
    return Replay(RULES).close_all(goals, decision.proof.premises if decision.proof else ())


def with_checked_grounds(decision: Decision) -> Decision:
    """Replay the results that a saved decision rests on, and say of each where it holds."""
    loss, grounds = decision.assertion.loss, []
    for result in decision.grounds:
        require(loss is not None and not result.given, "a result is about nothing that the statement calls")
        assert loss is not None
        grounds.append(validity.spelt_out(result, replay.check(loss, result)[0]))
    return replace(decision, grounds=tuple(grounds))
