"""Partial losses, Bregman divergence and concavity of 35 Bayes risks at fixed n: symloss against plain SymPy."""

import gc
import statistics
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import sympy as sp
from measure import forked

from symloss.read.loss_file import definition_from
from symloss.record.findings import Result, Verdict
from symloss.report.inquiry import Inquiry
from symloss.report.tasks import Task
from symloss.worker.child import forget, settle_heap

LIMIT = 20
Risk = Callable[[Sequence[sp.Expr]], sp.Expr]
A = sp.Symbol("a", positive=True)


def powers(p: Sequence[sp.Expr], exponent: Any) -> sp.Expr:
    return sp.Add(*(x**exponent for x in p))


def entropy(p: Sequence[sp.Expr]) -> sp.Expr:
    return -sp.Add(*(x * sp.log(x) for x in p))


def over_pairs(binary: Risk) -> Risk:
    return lambda p: sp.Add(*((a + b) * binary((a / (a + b), b / (a + b))) for a, b in combinations(p, 2)))


RISKS: dict[str, tuple[str, Risk]] = {
    "Shannon": ("-sum(p[i]*log(p[i]) for i)", entropy),
    "Brier": ("1 - sum(p[i]^2 for i)", lambda p: 1 - powers(p, 2)),
    "spherical": ("1 - sqrt(sum(p[i]^2 for i))", lambda p: 1 - sp.sqrt(powers(p, 2))),
    "Tsallis a": ("(1 - sum(p[i]^a for i))/(a - 1)", lambda p: (1 - powers(p, A)) / (A - 1)),
    "Tsallis 3/2": ("2*(1 - sum(p[i]^(3/2) for i))", lambda p: 2 * (1 - powers(p, sp.Rational(3, 2)))),
    "pseudospherical a": ("1 - sum(p[i]^(1 + a) for i)^(1/(1 + a))", lambda p: 1 - powers(p, 1 + A) ** (1 / (1 + A))),
    "Renyi 1/2": ("2*log(sum(sqrt(p[i]) for i))", lambda p: 2 * sp.log(powers(p, sp.S.Half))),
    "Renyi 3": ("-log(sum(p[i]^3 for i))/2", lambda p: -sp.log(powers(p, 3)) / 2),
    "geometric mean": ("n*prod(p[i] for i)^(1/n)", lambda p: len(p) * sp.prod(p) ** sp.Rational(1, len(p))),
    "pairwise log": ("-eta*log(eta) - (1 - eta)*log(1 - eta)", over_pairs(entropy)),
    "pairwise square": ("eta*(1 - eta)", over_pairs(sp.prod)),
}
PARAMETERS = {"Tsallis a": {"a": "a > 0 and a != 1"}, "pseudospherical a": {"a": "a > 0"}}


def tangent(risk: Risk, q: Sequence[sp.Expr], at: Sequence[Any]) -> sp.Expr:
    """The risk's tangent plane at q, evaluated at a point."""
    height = risk(q)
    return height + sp.Add(*((a - x) * height.diff(x) for a, x in zip(at, q)))


def vector(letter: str, n: int) -> Sequence[sp.Expr]:
    return sp.symbols(f"{letter}1:{n + 1}", positive=True)


def first_loss(risk: Risk, n: int) -> bool:
    return bool(sp.latex(sp.simplify(tangent(risk, vector("q", n), [1] + [0] * (n - 1)))))


def divergence(risk: Risk, n: int) -> bool:
    return bool(sp.latex(sp.simplify(tangent(risk, vector("q", n), p := vector("p", n)) - risk(p))))


def concavity(risk: Risk, n: int) -> bool:
    """SymPy looks at the whole orthant, so only a yes settles the question on the simplex."""
    return bool(sp.hessian(risk(p := vector("p", n)), p).is_negative_semidefinite)


def derived(table: dict[str, Any], concave: bool) -> bool:
    """Whether all three findings came, were replayed, and passed their cross-checks."""
    inquiry = Inquiry(definition_from(table))
    # A risk that is not concave has no Bregman divergence; SymPy's formula is then L(p, q) less the given risk.
    keys = "partial_loss", "regret" if concave else "conditional_risk", "concave"
    *results, verdict = (inquiry.answer(Task(key)) for key in keys)
    formulas = all(isinstance(x, Result) and not x.withheld and not x.rests_on for x in results)
    decided = isinstance(verdict, Verdict) and not verdict.withheld
    return formulas and decided and verdict.status == ("proved" if concave else "refuted")


def warm_up() -> None:
    """Both sides load their code on risks that are not among the 35, and then forget the answers."""
    for task in (first_loss, divergence, concavity):
        task(lambda p: powers(p, sp.Rational(1, 3)) + entropy([x + 1 for x in p]), 2)
    derived({"bayes_risk": "1 - sum(p[i]^4 for i)", "classes": 4}, True)
    derived({"pairwise_bayes_risk": "eta*(1 - eta^2)", "classes": 4}, True)
    forget()
    sp.core.cache.clear_cache()
    gc.collect()
    settle_heap()


def rows(with_sympy: bool = True) -> Iterator[str]:
    warm_up()
    ours, theirs, done, settled = [], [], 0, 0
    for name, (text, risk) in RISKS.items():
        pairwise, live = name.startswith("pairwise"), [first_loss, divergence, concavity] * with_sympy
        table = {"pairwise_" * pairwise + "bayes_risk": text, "parameters": PARAMETERS.get(name, {})}
        for n in (3, 5, 10, 20) if pairwise else (3, 5, 10):
            seconds, whole = forked(partial(derived, table | {"classes": n}, name != "Renyi 3"), LIMIT) or (
                LIMIT,
                False,
            )
            # A task that ran out of time is not tried at a larger n, and counts as a time-out there too.
            ended = {task: outcome for task in live if (outcome := forked(partial(task, risk, n), LIMIT))}
            live = list(ended)
            ours.append(seconds)
            theirs.append(sum(own for own, _ in ended.values()) + LIMIT * (3 - len(ended)))
            done, settled = done + whole, settled + (sum(answer for _, answer in ended.values()) == 3)
            other = f"; SymPy {theirs[-1]:.2f} s" * with_sympy
            yield f"  {name}, n = {n}: {seconds:.3f} s{'' if whole else ', NOT DONE'}{other}"
    mean, baseline = map(statistics.geometric_mean, (ours, theirs))
    yield f"symloss: {done} of {len(ours)} done, geometric mean {mean:.3f} s"
    if with_sympy:
        yield f"SymPy: {settled} of {len(ours)} done, geometric mean {baseline:.2f} s, ratio {baseline / mean:.1f}"
        yield f"symloss is the slower on {sum(a > b for a, b in zip(ours, theirs))}"
