"""A loss as a numerical function, computed from its definition alone.

A *prediction* is a list: a probability vector, a score vector, or one number. A loss that is composed with a `link`
keeps the probability vector as its prediction; `score` and `prediction` go between the two.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import combinations
from operator import add

from symloss.numeric.arithmetic import FLOATS, Arithmetic, NoValue, Number, OutOfReach
from symloss.numeric.calculus import (
    MANY_CLASSES,
    Vector,
    between,
    combined,
    dot,
    entrywise,
    moved,
    runs,
    slope,
    solve,
    unit,
)
from symloss.numeric.conjugate import Conjugate
from symloss.numeric.evaluate import Compiled, Scope, compile_failures, compile_formula, compile_vector, count_at
from symloss.numeric.samples import Setting
from symloss.numeric.weights import WeightedLoss
from symloss.syntax import tree as t
from symloss.syntax.definition import SCORE_KINDS, Definition


def by_class(formula: t.Formula) -> bool:
    """Whether a formula gives one value for each class, and not a single number."""
    return isinstance(formula, tuple) or "y" in t.free_names(formula)


def trees_of(definition: Definition) -> list[t.Node]:
    formulas = [definition.formula, definition.link, definition.inverse_link, *(x for _, x in definition.table)]
    return [entry for formula in formulas if formula is not None for entry in t.entries(formula)]


def has_integral(trees: Iterable[t.Node]) -> bool:
    return any(isinstance(node, t.Integral) for tree in trees for node in t.walk(tree))


def integrates(definition: Definition) -> bool:
    """Whether the loss is computed by quadrature, which gives half the digits."""
    return definition.kind == "weight" or has_integral(trees_of(definition))


class NumericLoss:
    """One definition at one setting. Every method raises `NoValue` where the loss has none."""

    def __init__(self, definition: Definition, setting: Setting, arithmetic: Arithmetic = FLOATS) -> None:
        self.definition, self.n, self.arithmetic = definition, setting.n, arithmetic
        self.scope = setting.scope(definition, arithmetic)
        self.scalar = definition.is_score_loss and (definition.kind == "margin" or definition.scalar_score)
        self.on_simplex = definition.kind not in SCORE_KINDS and definition.inverse_link is None
        self.size = 1 if self.scalar and not self.on_simplex else count_at(definition.dimension, self.n)
        # Small enough for a central difference to keep the digits asked for, large enough for three nested ones.
        self.step = arithmetic.number(10) ** -(5 if arithmetic is FLOATS else arithmetic.digits * 21 // 100)
        self._compiled: dict[tuple[int, bool], Compiled] = {}
        self._domain = definition.domain and compile_failures(definition.domain, ("n", "v"), arithmetic)
        if definition.kind == "weight" and isinstance(definition.formula, t.Node):
            self._weighted = WeightedLoss(definition.formula, self.scope, arithmetic)

    def _run(self, formula: t.Formula | None, scope: Scope, vector: bool = False) -> Number:
        key = id(formula), vector
        if key not in self._compiled:
            assert formula is not None
            compiled = compile_vector(formula, self.arithmetic) if vector else None
            self._compiled[key] = compiled or compile_formula(t.entries(formula)[0], self.arithmetic)
        return self._compiled[key](scope)

    def at_probability(self, p: Vector) -> Scope:
        return {**self.scope, "p": p, "eta": p[0]}

    def at_score(self, v: Vector) -> Scope:
        return {**self.scope, "v": v[0] if self.scalar else v}

    def vector(self, x: Vector) -> list[Number]:
        """The partial losses at a prediction."""
        definition = self.definition
        if definition.kind == "margin":
            values = [self._run(definition.formula, self.at_score([v])) for v in (x[0], -x[0])]
        elif definition.kind == "score_loss":
            values = self._run(definition.formula, self.at_score(x), True)
        elif definition.kind == "regularizer":
            values = self.conjugate.losses(x)
        else:
            p = x if self.on_simplex else self.probabilities(x)
            if min(p) < 0:
                raise NoValue("the prediction is outside the simplex")
            if self._saturates and min(p) < (1e-14 if self.arithmetic is FLOATS else self.step):
                raise OutOfReach("rounding has put the probability on the boundary")
            values = self._inside(p) if min(p) else self._on_boundary(p)
        return [-value for value in values] if definition.orientation == "reward" else values

    @cached_property
    def conjugate(self) -> Conjugate:
        """That of the regularizer."""
        formula = self.definition.formula
        return Conjugate(lambda p: self._run(formula, self.at_probability(p)), self.n, self.arithmetic, self.step)

    def risk(self, p: Vector, x: Vector) -> Number:
        return dot(p, self.vector(x))

    @cached_property
    def _saturates(self) -> bool:
        """Whether the inverse link comes exponentially near to the boundary."""
        nodes = (x for tree in t.entries(self.definition.inverse_link or ()) for x in t.walk(tree))
        return any(
            (isinstance(x, t.Call) and x.name in ("exp", "sigmoid", "tanh", "erf"))
            or (isinstance(x, t.Pow) and "v" in t.free_names(x.exponent))
            for x in nodes
        )

    def probabilities(self, v: Vector) -> list[Number]:
        """The given inverse link."""
        formula, scope = self.definition.inverse_link, self.at_score(v)
        if formula is not None and by_class(formula):
            return self._run(formula, scope, True)
        eta = self.arithmetic.number(self._run(formula, scope))
        return [eta, 1 - eta]

    def _inside(self, p: Vector) -> list[Number]:
        kind = self.definition.kind
        if kind == "loss":
            return self._run(self.definition.formula, self.at_probability(p), True)
        if kind == "weight":
            return self._weighted.vector(p[0])
        if kind == "pairwise_loss":
            values: list[Number] = [0] * self.n
            for i, j, formula in self._pairs:
                scope = self._at_pair(p[i], p[j])
                first, second = self._run(formula, scope if isinstance(formula, tuple) else scope | {"n": 2}, True)
                values[i], values[j] = values[i] + first, values[j] + second
            return values
        gradient, step = [0] * self.n, self.step * min(p)
        if step < 100 * self.arithmetic.tie:
            raise OutOfReach("the point is too near the boundary for a finite difference")
        if kind == "bayes_risk":
            for k in range(self.n - 1):
                direction = [*unit(self.n - 1, k), -1]
                gradient[k] = slope(lambda q: [self._written_risk(q)], p, direction, step)[0]
        for i, j, formula in self._pairs:
            for k, a, b in ((i, step, 0), (j, 0, step)):
                rise = self._pair_risk(formula, p[i] + a, p[j] + b) - self._pair_risk(formula, p[i] - a, p[j] - b)
                gradient[k] += rise / (2 * step)
        level = self._written_risk(p) - dot(p, gradient)
        return [level + entry for entry in gradient]

    @cached_property
    def _pairs(self) -> list[tuple[int, int, t.Formula]]:
        definition = self.definition
        if definition.formula is None:
            return [(i - 1, j - 1, formula) for (i, j), formula in definition.table]
        pairs = combinations(range(self.n), 2) if definition.kind.startswith("pairwise") else ()
        return [(i, j, definition.formula) for i, j in pairs]

    @cached_property
    def _pairs_sum_over_classes(self) -> bool:
        return any(isinstance(x, t.Over) for tree in trees_of(self.definition) for x in t.walk(tree))

    def _at_pair(self, a: Number, b: Number) -> Scope:
        eta = self.arithmetic.number(a) / (a + b)
        binary = self.definition.inverse_link is None and self._pairs_sum_over_classes
        return self.at_probability([eta, 1 - eta]) | ({"n": 2} if binary else {})

    def _pair_risk(self, formula: t.Formula, a: Number, b: Number) -> Number:
        return (a + b) * self._run(formula, self._at_pair(a, b)) if a + b else 0

    def _written_risk(self, p: Vector) -> Number:
        if self.definition.kind == "bayes_risk":
            return self._run(self.definition.formula, self.at_probability(p))
        return sum(self._pair_risk(formula, p[i], p[j]) for i, j, formula in self._pairs)

    def given_risk(self, p: Vector) -> Number:
        """The given `bayes_risk` or pairwise sum; for the other probability losses, the risk of the honest report."""
        if not self.definition.kind.endswith("bayes_risk"):
            return self.risk(p, p)
        try:
            value = self._written_risk(p)
        except NoValue:
            if min(p):
                raise
            (value,) = self._limits(lambda q: [self._written_risk(q)], p)
        return -value if self.definition.orientation == "reward" else value

    def given_weight(self, c: Number) -> Number:
        return self._weighted.weight(c) * (-1 if self.definition.orientation == "reward" else 1)

    def _on_boundary(self, p: Vector) -> list[Number]:
        """Each partial loss by its formula if that has a value, and else as the limit from the centre."""
        formula, values = self.definition.formula, []
        for y in range(1, self.n + 1):
            try:
                if self.definition.kind == "weight":
                    values.append(self._weighted.entry(y, p[0]) if p[y - 1] else self._whole_integral(y, p[0]))
                elif self.definition.kind == "loss":
                    entry = formula[y - 1] if isinstance(formula, tuple) else formula
                    values.append(self._run(entry, self.at_probability(p) | {"y": y}))
                else:
                    values.append(None)
            except NoValue:
                values.append(None)
        if None not in values:
            return values
        return [
            limit if value is None else value for value, limit in zip(values, self._limits(self._inside, p, values))
        ]

    def _whole_integral(self, y: int, eta: Number) -> Number:
        try:
            return self._weighted.entry(y, eta)
        except OutOfReach:
            return self.arithmetic.inf

    def _limits(self, field: Callable[[Vector], Vector], p: Vector, known: Vector = ()) -> list[Number]:
        arithmetic, limits = self.arithmetic, []
        if arithmetic is FLOATS:
            raise OutOfReach("a limit needs more digits than floats have")
        centre = [arithmetic.number(1) / self.n] * self.n
        near, nearer = (field(between(p, centre, self.step**depth)) for depth in (1, 2))
        for k, (a, b) in enumerate(zip(near, nearer)):
            if abs(a - b) < 1e-9 * max(1, abs(b)) or (known and known[k] is not None):
                limits.append(b)
            elif abs(b) > max(1, 1.5 * abs(a)):
                limits.append(arithmetic.inf if b > 0 else -arithmetic.inf)
            else:
                raise OutOfReach("a limit on the boundary did not settle")
        return limits

    def is_ambiguous_at(self, p: Vector) -> bool:
        """Whether the loss at `p` rests on a choice: of a supergradient at a kink, or of a pair's report at 0/0."""
        if self.definition.kind.startswith("pairwise") and sum(not entry for entry in p) > 1:
            return True
        if not self.definition.kind.endswith("bayes_risk"):
            return False
        centre = [self.arithmetic.number(1) / self.n] * self.n
        p, skew = between(p, centre, 0 if min(p) else self.step), [k * k for k in range(self.n)]
        direction, step = [self.n * k - sum(skew) for k in skew], self.step * min(p)
        ahead, here, behind = (self._written_risk(moved(p, direction, h)) for h in (step, 0, -step))
        return abs(ahead + behind - 2 * here) > 1e-12 * step

    def allows(self, x: Vector) -> bool:
        try:
            if self.on_simplex and min(x) < 0:
                return False
            return not self._domain or not self._domain(self.at_score(self.score(x)))
        except NoValue:
            return False

    def score(self, x: Vector) -> Vector:
        """The `v` that a prediction is called in formulas."""
        link = self.definition.link
        if link is None:
            return x
        return (
            [self._run(link, self.at_probability(x))] if self.scalar else self._run(link, self.at_probability(x), True)
        )

    def prediction(self, v: Vector, near: Vector) -> Vector:
        """The inverse of `score`, by Newton's method from `near`. A vector of scores is matched up to a shift."""
        if self.definition.link is None:
            return v

        def miss(x: Vector) -> list[Number]:
            gaps = [a - b for a, b in zip(self.score(x), v)]
            return gaps if self.scalar else [gap - gaps[-1] for gap in gaps[:-1]]

        x, basis, gaps = near, self.sum_zero_basis, miss(near)
        for _ in range(60):
            if (size := max(map(abs, gaps))) <= self.step**3.5 * (1 + max(map(abs, v))):
                return x
            columns = [slope(miss, x, direction, self.step * min(x)) for direction in basis]
            steps = solve([list(row) for row in zip(*columns)], gaps)
            for halving in range(40):
                trial = combined(x, basis, [-step / 2**halving for step in steps])
                if min(trial) > 0 and max(map(abs, trial_gaps := miss(trial))) < size:
                    x, gaps = trial, trial_gaps
                    break
            else:
                if size <= self.step**2:  # a link that holds a finite difference or an integral is that noisy
                    return x
                break
        raise OutOfReach("the link could not be inverted")

    @cached_property
    def sum_zero_basis(self) -> list[list[int]]:
        return [[*unit(self.size - 1, k), -1] for k in range(self.size - 1)]

    @property
    def is_constrained(self) -> bool:
        """Whether the entries of a prediction have a fixed sum."""
        return self.on_simplex or (self.size > 1 and self.definition.scores != "free")

    @cached_property
    def ignores_shifts(self) -> bool:
        if self.is_constrained or self.size == 1 or self.definition.domain is not None:
            return False
        if self.definition.kind == "regularizer":
            return True
        number = self.arithmetic.number
        try:
            for scale in (1, 17):
                x = [number((7 * k) % 11 - 4) * scale / 13 for k in range(min(self.size, MANY_CLASSES))]
                x += x[-1:] * (self.size - len(x))
                here = self.vector(x)
                for shift in (number(5) / 7, number(-23) / 7):
                    there = self.vector(entrywise(add, x, [shift] * self.size))
                    if any(abs(a - b) > self.step**2 * 1000 * (1 + abs(a)) for (a, b), _ in runs(zip(here, there))):
                        return False
        except NoValue:
            return False
        return True

    @cached_property
    def basis(self) -> list[list[int]]:
        """Directions that span the moves of a prediction that matter."""
        if self.is_constrained or self.ignores_shifts:
            return self.sum_zero_basis
        return [unit(self.size, k) for k in range(self.size)]
