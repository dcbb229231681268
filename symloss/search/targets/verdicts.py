"""Tactics for calibration for a target: multipliers that prove it, and points p at which it fails."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, islice, permutations, product
from typing import Any

import sympy as sp
from sympy import Expr

from symloss.algebra import pieces
from symloss.algebra import terms as tm
from symloss.algebra.calculus import partial
from symloss.algebra.context import POSITIVE, Context
from symloss.algebra.normal import factored, normal
from symloss.algebra.raising import to_tree
from symloss.algebra.terms import EACH, ONE, ZERO, K, M, N, P, T, Unsupported, Vector, Y
from symloss.kernel.core.goals import Goal, Sign
from symloss.kernel.core.proofs import Proof
from symloss.kernel.core.rules.concavity import is_affine
from symloss.kernel.losses.decoding import J, Way, counted, first_sets, necessary, sufficient
from symloss.kernel.losses.goals import Holds, Shows
from symloss.kernel.losses.loss import Loss
from symloss.kernel.losses.polyhedra.field import NOUGHT, UNIT, Field
from symloss.kernel.losses.rules.targets import calibration as rules
from symloss.kernel.losses.rules.targets.calibration import Combination, Forms
from symloss.kernel.losses.rules.targets.signs import Follows, widest
from symloss.kernel.losses.target import KEY, Decision, Target, excess, target_of, witnessed_decision
from symloss.kernel.losses.vectors import after, listed, mapped
from symloss.record.findings import Named
from symloss.search.core.prover import Prover, first
from symloss.search.core.samples import looks, points
from symloss.search.core.values import fraction, sign_of, value
from symloss.search.polyhedral.simplex import feasible, samples
from symloss.search.targets.scores import links
from symloss.search.targets.signs import follow
from symloss.search.vector.verdicts import is_piecewise_linear
from symloss.syntax.definition import ZERO_ONE
from symloss.syntax.frozen import frozen

MOST_LISTED = 6
MOST_TRIED = 3


def as_classification(prover: Prover, goal: Holds | Shows) -> Proof | None:
    return prover.by("zero_one_target", goal) if goal.key == KEY else None


def is_smooth_task(loss: Loss) -> bool:
    """Whether these tactics are for the loss. One that is piecewise linear in its scores is a linear programme."""
    d = loss.definition
    if d.target == ZERO_ONE:
        return False
    return d.kind not in ("margin", "score_loss") or not is_piecewise_linear(target_of(Holds(loss, KEY)).space)


@frozen
class _Signs:
    """The tests of a decoder with their forms, each proved."""

    prover: Prover
    proofs: tuple[Proof, ...]

    @classmethod
    def of(cls, prover: Prover, target: Target, tests: Iterable[Expr]) -> _Signs:
        proofs: dict[Expr, Proof] = {}
        for test in tests:
            if test not in proofs and -test not in proofs:
                if (proof := _in_general(prover, target, test) or _with_form(prover, target, test)) is None:
                    raise Unsupported("the sign of a test of the decoder was not found")
                proofs[test] = proof
        return cls(prover, tuple(proofs.values()))

    @property
    def forms(self) -> Forms:
        return tuple((x.goal.test, x.goal.form) for x in self.proofs)

    def by(self, rule: str, goal: Goal, **certificate: Any) -> Proof | None:
        known = {x.goal: x for x in self.proofs}
        return self.prover.using(rule, goal, certificate, lambda x: known.get(x) or self.prover.prove(x))


@frozen
class SomeForm(Goal):
    """No goal of the kernel: it lets the prover remember the form that was found for a test."""

    follows: Follows


def some_form(prover: Prover, goal: SomeForm) -> Proof | None:
    return follow(prover, goal.follows)


def _with_form(prover: Prover, target: Target, test: Expr) -> Proof | None:
    return prover.prove(SomeForm(rules.follows(target, test, ZERO)))


def _in_general(prover: Prover, target: Target, test: Expr) -> Proof | None:
    """One proof serves every case of the parameters."""
    loss, whole = target.space.loss, target_of(Holds(widest(target.space.loss), KEY))
    count = counted(whole)
    tests = [*_tests(sufficient(whole)), *([] if count else _tests(necessary(whole)))] if whole.task.decode else [test]
    general = next((x for x in (test, *tests) if x in tests and loss.known(x) == test), None)
    if general is None or whole.space.loss == loss or (proof := _with_form(prover, whole, general)) is None:
        return None
    given = {"test": general, "form": proof.goal.form, "guard": count.guard if count else ONE}
    goal = rules.follows(target, test, loss.known(proof.goal.form))
    return prover.using("for_all_parameters", goal, given, lambda x: proof if x == proof.goal else prover.prove(x))


def _tests(ways: Iterable[Way]) -> Iterator[Expr]:
    return (x.test for way in ways for x in way.conditions)


def calibrate(prover: Prover, goal: Holds) -> Proof | None:
    """A proof with unlisted classes is the shorter, and a failure is easier to find if they are listed."""
    loss = goal.loss
    if goal.key != KEY or not is_smooth_task(loss):
        return None
    if loss.ctx.explicit or not loss.n.is_Integer or loss.n > MOST_LISTED:
        return _holds(prover, goal) if goal.truth else _fails(prover, goal)
    proof = prover.attempt(_holds, goal) if goal.truth and (loss.definition.target.top or loss.n > 3) else None
    return proof or prover.by("list_classes", goal)


def _holds(prover: Prover, goal: Holds) -> Proof | None:
    target = target_of(goal)
    if target.task.top:
        found = _Signs.of(prover, target, rules.ranking_tests(target))
        return found.by("top_classes_are_likeliest", goal, forms=found.forms)
    if count := counted(target):
        found, ctx = _Signs.of(prover, target, [count.test]), goal.loss.inside
        form, (cost, _), (next_cost, _) = found.forms[0][1], *(target.cost(J + k, ONE, ctx) for k in (0, 1))
        scale = normal((cost - next_cost) / tm.plug(form, {P: tm.IsZero(EACH - 1)}), ctx.assume((J - 1, ">")))
        return found.by("count_is_best", goal, form=form, scale=scale)
    found, chosen = _Signs.of(prover, target, _tests(necessary(target))), []
    for way, rival, ctx in rules.comparisons(target):
        gain = rules.saving(target, way.d, rival, ctx)[0]
        if ctx.explicit:
            candidates = _by_programme(goal.loss, way, found.forms, gain, ctx)
        else:
            candidates = iter(_by_pattern(way, found.forms, gain, _about_classes(ctx)))
        combination = next((x for x in candidates if _seems_right(prover, way, found.forms, gain, x, ctx)), None)
        if combination is None:
            return None
        chosen.append(combination)
    return found.by("decisions_are_best", goal, forms=found.forms, combinations=tuple(chosen))


def _about_classes(ctx: Context) -> Context:
    """Without what is known of the parameters, so that every case of them shares the work done in it."""
    facts = tuple(x for x in ctx.facts if not any(isinstance(s, tm.Parameter) for s in tm.symbols(x[0])))
    return replace(ctx, facts=facts)


def _seems_right(prover: Prover, way: Way, forms: Forms, gain: Expr, combination: Combination, ctx: Context) -> bool:
    is_impossible, multipliers = combination
    total = rules.combined(way, forms, multipliers)
    rest = normal(-total if is_impossible else gain - total, _about_classes(ctx))
    needs = [(rest, ">" if is_impossible else ">=")]
    needs += [(x, ">=") for x, condition in zip(multipliers, way.conditions) if condition.relation != "=="]
    return all(looks(x, to, ctx) and prover.prove(Sign(x, to, ctx)) for x, to in needs)


def _by_programme(loss: Loss, way: Way, forms: Forms, gain: Expr, ctx: Context) -> Iterator[Combination]:
    """Farkas' lemma: affine functions are compared at the vertices of the simplex."""
    terms = [*(rules.form_of(x, forms) for x in way.conditions), gain]
    if not all(is_affine(x, P) for x in terms):
        return
    table = [[normal(tm.plug(x, {P: loss.vertex(y)}), loss.ctx) for x in terms] for y in loss.classes]
    field = Field.holding((x for row in table for x in row), loss.ctx)
    rows, gains = [field.vector(row[:-1]) for row in table], [field.of(row[-1]) for row in table]
    sums = tuple(sum(column, NOUGHT) for column in zip(*rows))
    programmes = ((0, rows, gains), (1, [*rows, sums], [*(NOUGHT for _ in rows), -UNIT]))
    for (is_impossible, left, right), sample in product(programmes, samples(field)):
        if (point := feasible(left, right, len(way.conditions), sample).point) is not None:
            yield is_impossible, tuple(map(field.term, point))


@lru_cache(maxsize=64)
def _by_pattern(way: Way, forms: Forms, gain: Expr, ctx: Context) -> tuple[Combination, ...]:
    """One condition, at the rival's class or summed over all classes; or two of these together."""
    count, index = len(way.conditions), M if M in tm.symbols(gain) else K

    def rate(x: Expr) -> Expr:
        return normal(partial(normal(x, ctx), P, index), ctx)

    singles: list[tuple[Expr, ...]] = []
    for place, spread in product(range(count), (tm.IsZero(J - M), ONE)):
        if spread == 1 or J in tm.symbols(way.conditions[place].test) and index == M:
            singles.append(tuple(spread if k == place else ZERO for k in range(count)))
    pairs = (tuple(a + b for a, b in zip(*pair)) for pair in combinations(singles, 2))
    found: list[Combination] = [(0, (ZERO,) * count)]
    for pattern in (*singles, *pairs):
        slope = rate(rules.combined(way, forms, pattern))
        scale = normal(rate(gain) / slope, ctx) if slope != 0 else ONE
        found += [(0, tuple(scale * x for x in pattern))] if P not in tm.symbols(scale) else []
    # A bound on the top class is one on every class.
    sums = [x for x in singles if tm.IsZero(J - M) not in x]
    found += [(1, x) for x in sums]
    found += [(1, tuple(ctx.n * a + b for a, b in zip(*pair))) for pair in permutations(sums, 2)]
    return tuple(found)


def _others(target: Target, d: Decision) -> list[Decision]:
    loss = target.space.loss
    if target.task.top and not loss.ctx.explicit:
        return [x for x in first_sets(target.task.top) if x != d]
    if loss.ctx.explicit or target.count.is_Integer and target.count <= MOST_LISTED:
        return [x for x in target.decisions if x != d]
    return [x for x in dict.fromkeys((ONE, 2 * ONE, target.count)) if x != d]


def towards(v: Vector, u: Vector) -> Vector:
    """The point v + t (u - v)."""
    moved = tuple(a + T * (b - a) for a, b in zip(listed(v), listed(u)))
    return moved if isinstance(v, tuple) else moved[0]


def _segments(loss: Loss) -> Iterator[list[Vector]]:
    """Points that move with t from a vertex: to the centre, which is enough for a task that treats the classes alike;
    along an edge, which gives the simplest points; and to the middle of a few other classes."""
    few = min(loss.ctx.fewest_classes, max(3, loss.definition.target.top + 1))
    named = loss.classes if loss.ctx.explicit else [sp.Integer(k + 1) for k in range(few)]

    def uniform(classes: Sequence[Expr]) -> Vector:
        shares = tuple(sp.Add(*column) / len(classes) for column in zip(*(listed(loss.vertex(y)) for y in classes)))
        return shares if loss.ctx.explicit else shares[0]

    centre = mapped(loss.vertex(ONE), lambda _: 1 / loss.n)
    inwards = [towards(loss.vertex(ONE), centre)]
    edges = [towards(loss.vertex(a), loss.vertex(b)) for a, b in combinations(named, 2)]
    across = [towards(loss.vertex(y), uniform([k for k in named if k != y])) for y in named if len(named) > 2]
    if loss.definition.target.top:
        yield across
    elif loss.ctx.explicit:
        yield from (edges, across)
    else:
        yield from (edges, inwards, across) if loss.definition.scalar_score else (inwards, edges, across)


def _lines(target: Target, way: Way, forms: Forms, p: Vector) -> Iterator[Expr]:
    """The forms along a segment, at the first few classes."""
    ctx = target.space.loss.ctx
    for condition in way.conditions:
        form = tm.plug(rules.form_of(condition, forms), {P: p})
        for k in range(1, min(ctx.fewest_classes, 6) + 1) if J in tm.symbols(condition.test) else (1,):
            if pieces.resolve(tm.substitute(condition.guard, {J: k}), ctx) != 0:
                yield tm.substitute(form, {J: k})


@frozen
class _Interval:
    """The t above all `lows` and below all `highs`. At a sample of the parameters there are some, or one `point`."""

    lows: tuple[Expr, ...]
    highs: tuple[Expr, ...]
    point: Expr | None = None


def _intervals(lines: Iterable[Expr], ctx: Context) -> Iterator[_Interval]:
    """The t in [0, 1] at which affine functions are positive, as seen at samples of the parameters."""
    ends = [_ends(x, ctx) for x in lines]
    for sample in points(ctx, *(x for pair in ends for x in pair))[:12]:
        lows, highs = {ZERO: Fraction(0)}, {ONE: Fraction(1)}
        for a, b in ends:
            start, end = value(a, sample), value(b, sample)
            if start is None or end is None or not sign_of(end - start) and sign_of(start) <= 0:
                break
            if sign_of(end - start):
                root = fraction(start) / (fraction(start) - fraction(end))
                (lows if sign_of(end - start) > 0 else highs)[a / (a - b)] = root
        else:
            length = min(highs.values()) - max(lows.values())
            if length > -1e-20:
                yield _Interval(tuple(lows), tuple(highs), max(lows, key=lows.__getitem__) if length < 1e-20 else None)


@lru_cache(maxsize=256)
def _ends(line: Expr, ctx: Context) -> tuple[Expr, ...]:
    return tuple(normal(tm.substitute(line, {T: k}), ctx) for k in (0, 1))


def _extreme(kind: type[tm.Extreme], ends: Iterable[Expr], ctx: Context) -> Expr:
    """The greatest or least of the ends, without those that never seem to be."""
    kept = list(dict.fromkeys(ends))
    for x in list(kept):
        if any(other != x and looks(kind.direction * (other - x), ">=", ctx) for other in kept):
            kept.remove(x)
    return kind(*(normal(x, ctx) for x in kept))


def _at(p: Vector, t: Expr, ctx: Context) -> Vector:
    return mapped(p, lambda x: tm.substitute(x, {T: t}) if t.has(tm.Extreme) else normal(tm.substitute(x, {T: t}), ctx))


def _numerator(x: Expr, ctx: Context) -> Expr:
    """The factors that have no fixed sign."""
    rest = sp.Mul(*(f for f, k, mask in factored(x, ctx)[1] if k > 0 and mask != POSITIVE))
    return -rest if rest.could_extract_minus_sign() else rest


def _fails(prover: Prover, goal: Holds) -> Proof | None:
    """On a segment, a wrong decision is forced on an interval. If that may be empty, its length is a splitter."""
    target, loss, ctx = target_of(goal), goal.loss, goal.loss.ctx
    ways = [(k, way, _Signs.of(prover, target, _tests([way]))) for k, way in enumerate(sufficient(target))]
    if not all(is_affine(form, P) for _, _, found in ways for _, form in found.forms):
        return None
    ties, tried, lengths = [], 0, Counter[Expr]()
    splitters: list[Expr] = []
    for segments in _segments(loss):
        for p, (number, way, found) in product(segments, ways):
            lines = list(_lines(target, way, found.forms, p))
            for better in _others(target, way.d):
                for span in dict.fromkeys(_intervals([*lines, excess(target, p, way.d, better)[0]], ctx)):
                    gaps = (high - low for low, high in product(span.lows, span.highs))
                    if span.point is not None:
                        ties.append((p, span.point, way.d, better))
                    elif doubtful := [x for x in gaps if not looks(x, ">", ctx)]:
                        lengths.update(_numerator(x, ctx) for x in doubtful)
                    elif (tried := tried + 1) <= MOST_TRIED:
                        middle = (_extreme(tm.Greatest, span.lows, ctx) + _extreme(tm.Least, span.highs, ctx)) / 2
                        given = {"forms": found.forms, "way": number, "better": better, "p": _at(p, middle, ctx)}
                        if proof := found.by("wrong_decision_is_forced", goal, **given):
                            return proof
                        lengths.update(_numerator(x, ctx) for x in pieces.switches(middle))
        splitters = splitters or [x for x, _ in lengths.most_common()]
    if splitters:
        prover.splitters = splitters
        return None
    at_ties = (_by_tie(prover, goal, target, _at(p, t, ctx), d, better) for p, t, d, better in dict.fromkeys(ties))
    if (proof := first(at_ties)) is None and loss.n == N and ctx.fewest_classes == 2:
        prover.suggest(N - 2)
    return proof


def _by_tie(prover: Prover, goal: Holds, target: Target, p: Vector, d: Decision, better: Decision) -> Proof | None:
    ctx = goal.loss.ctx
    if not looks(excess(target, p, d, better)[0], ">", ctx) or not all(looks(x, ">", ctx) for x in listed(p)):
        return None
    for link in links(prover, goal.loss):
        v = _optimum(target, link, p)
        if proof := prover.by("wrong_decision_optimal", goal, better=better, p=p, v=v, d=d):
            return proof
    return None


def _optimum(target: Target, link: Vector, p: Vector) -> Vector:
    """The link at p, in normal form."""
    space = target.space
    places = range(1, len(link) + 1) if isinstance(link, tuple) else (Y, space.loss.n + 1)[: len(space.scores(Y))]
    entries = (normal(tm.entry(after(link, P, p), k), space.loss.ctx) for k in places)
    return space.prediction([tm.substitute(x, {Y: EACH}) for x in entries])


def _grid(n: int) -> Iterator[tuple[Expr, ...]]:
    """Interior points with small denominators, and then some near the edges."""
    for total in (*range(n, n + 9), 20, 50, 200) if n <= 3 else range(n, n + 7):
        cuts = combinations(range(1, total), n - 1)
        for cut in cuts if total <= 20 or n == 2 else (x for x in cuts if 1 in (x[0], x[1] - x[0], total - x[1])):
            yield tuple(sp.Rational(b - a, total) for a, b in zip((0, *cut), (*cut, total)))


def _failures(prover: Prover, target: Target, grid: Iterable[Vector]) -> Iterator[tuple[Vector, int, Decision, bool]]:
    """Points at which the conditions of a way seem to hold, perhaps only in a tie, though a decision is better."""
    loss, ways = target.space.loss, sufficient(target)
    forms = _Signs.of(prover, target, _tests(ways)).forms
    margins = [[rules.form_of(x, forms) for x in way.conditions] for way in ways]
    risks = {d: target.risk(d, loss.ctx)[0] for d in target.decisions}

    def number(x: Expr, p: Vector) -> Fraction:
        if (found := value(x, {N: int(loss.n), P: [value(entry, {}) for entry in p]})) is None:
            raise Unsupported("a term has no value")
        return fraction(found) if sign_of(found) else Fraction(0)

    for p in grid:
        costs = {d: number(risk, p) for d, risk in risks.items()}
        best = min(costs, key=costs.__getitem__)
        for place, way in enumerate(ways):
            if costs[way.d] - costs[best] > 1e-20:
                least = min((number(x, p) for x in margins[place]), default=1)
                if least > 0 or least == 0 and all(x.relation != ">" for x, m in zip(way.conditions, margins[place])
                                                   if not number(m, p)):  # fmt: skip
                    yield p, place, best, least == 0


def witnesses(prover: Prover, loss: Loss, key: str, given: Named) -> Iterator[Named]:
    """Those that need no tie come first."""
    if not loss.ctx.explicit or loss.n > MOST_LISTED:
        raise Unsupported("there are too many classes to search")
    target, ties = target_of(Holds(loss, key)), list[Named]()
    ways = sufficient(target)
    for p, place, _, is_tie in _failures(prover, target, _grid(int(loss.n))):
        d = ways[place].d
        named: Named = (
            ("p", tuple(map(to_tree, p))),
            ("d", tuple(map(to_tree, d)) if isinstance(d, tuple) else to_tree(d)),
        )
        if not is_tie:
            yield named
        elif len(ties) < MOST_TRIED:
            for link in islice(links(prover, loss), 1):
                v = tuple(map(to_tree, _optimum(target, link, p)))
                ties.append((*named, ("q" if target.space.are_reports else "v", v)))
    yield from ties


def confirm(prover: Prover, goal: Shows) -> Proof | None:
    if goal.key != KEY or not is_smooth_task(goal.loss):
        return None
    target = target_of(goal)
    p, v, d = witnessed_decision(goal, target)
    ways = sufficient(target)
    for _, place, better, _ in (x for x in _failures(prover, target, [p]) if ways[x[1]].d == d):
        if v:
            return prover.by("wrong_decision_optimal", goal, better=better)
        found = _Signs.of(prover, target, _tests([ways[place]]))
        if proof := found.by("wrong_decision_is_forced", goal, forms=found.forms, way=place, better=better):
            return proof
    return None
