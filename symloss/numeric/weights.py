"""The fair binary loss of a weight, by quadrature of (1 - c) w(c) over [eta, 1] and of c w(c) over [0, eta]."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import combinations

from symloss.numeric.arithmetic import Arithmetic, NoValue, Number
from symloss.numeric.calculus import root_between
from symloss.numeric.evaluate import Scope, compile_formula
from symloss.syntax import tree as t


class WeightedLoss:
    def __init__(self, weight: t.Node, scope: Scope, arithmetic: Arithmetic) -> None:
        self.tree, self.scope, self.arithmetic = weight, scope, arithmetic
        self.weight = self._in_c(weight)
        self._anchors: dict[Number, list[Number]] = {}

    def _in_c(self, node: t.Node) -> Callable[[Number], Number]:
        compiled = compile_formula(node, self.arithmetic)
        return lambda c: compiled({**self.scope, "c": c})

    @cached_property
    def breaks(self) -> list[Number]:
        """Where the weight may jump, bend or peak."""
        number = self.arithmetic.number
        edge = [number(10) ** -k for k in (2, 3, 5, 8, 13)]
        grid = sorted([*edge, *(1 - x for x in edge), *(number(k) / 29 for k in range(1, 29))])
        width, found = number(10) ** -(self.arithmetic.integral_digits + 3), list[Number]()
        for node in dict.fromkeys(_switches(self.tree)):
            switch, signs = self._in_c(node), []
            for c in sorted(grid + found):
                with suppress(NoValue):
                    signs.append((c, switch(c) > 0))
            for (low, before), (high, after) in zip(signs, signs[1:]):
                if before != after:
                    with suppress(NoValue):
                        found.append(root_between(switch, low, high, width))
        return sorted(found)

    def _integral(self, integrand: Callable[[Number], Number], low: Number, high: Number) -> Number:
        cuts = [low, *(c for c in self.breaks if low < c < high), high]
        return sum(self.arithmetic.integrate(integrand, a, b) for a, b in zip(cuts, cuts[1:]))

    def entry(self, y: int, eta: Number) -> Number:
        if y == 1:
            return self._integral(lambda c: (1 - c) * self.weight(c), eta, 1)
        return self._integral(lambda c: c * self.weight(c), 0, eta)

    def vector(self, eta: Number) -> list[Number]:
        """Close points share the integral to one anchor, so that their differences keep all the working digits."""
        number = self.arithmetic.number
        fraction, exponent = math.frexp(min(eta, 1 - eta))
        nearest = number(math.ldexp(round(fraction * 2**22), exponent - 22))
        anchor = nearest if eta < 0.5 else 1 - nearest
        if any(min(anchor, eta) < c < max(anchor, eta) for c in self.breaks):
            anchor = eta
        if anchor not in self._anchors:
            self._anchors[anchor] = [self.entry(1, anchor), self.entry(2, anchor)]
        first, second = self._anchors[anchor]
        middle, half = (anchor + eta) / 2, (eta - anchor) / 2
        spread = half * self.arithmetic.functions["sqrt"](number(3) / 5)
        for c, share in ((middle - spread, 5), (middle, 8), (middle + spread, 5)):  # Gauss's three-point rule
            mass = self.weight(c) * share * half / 9
            first, second = first - (1 - c) * mass, second + c * mass
        return [first, second]


def _switches(node: t.Node) -> Iterator[t.Node]:
    """The formulas at whose zeros something happens, inner ones first."""
    if isinstance(node, t.Integral | t.Over):
        return
    for child in t.children(node):
        yield from _switches(child)
    match node:
        case t.Compare(_, operands) | t.Call("min" | "max", operands):
            yield from (t.Add((a, t.Neg(b))) for a, b in combinations(operands, 2))
        case t.Call("abs" | "sign" | "pos", (inner,)) | t.Pow(inner, _) if "c" in t.free_names(inner):
            yield inner
