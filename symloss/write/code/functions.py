"""The formula of each function of a module, in the form that is compiled: stable, and with its ties broken."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

from symloss.syntax import tree as t
from symloss.write.code import folding as f
from symloss.write.code.arrays import NUDGE, POSITIVE, SIGN
from symloss.write.code.derivatives import Direction, along, partial
from symloss.write.code.formulas import V, Y, at_class, for_two, pair
from symloss.write.code.stable import regrouped, stabilised
from symloss.write.code.ties import one_piece

K, M = t.Var("k"), t.Var("m")


class Derivatives:
    """A loss and its derivatives, each as one formula for every label."""

    def __init__(self, loss: t.Formula, single: bool) -> None:
        self.single, self.is_margin = single, False
        # Ties are broken against the true class, so that a loss which starts at a kink has a slope to descend.
        self.cases: list[tuple[t.Node, Direction]]
        if single:
            positive, negative = pair(loss)
            self.cases = [(stabilised(positive), lambda _: t.Neg(f.ONE)), (stabilised(negative), lambda _: f.ONE)]
            mirrored = stabilised(t.substitute(positive, {"v": t.Neg(V)}))
            self.is_margin = "v" in t.free_names(positive) and mirrored == self.cases[1][0]
        else:
            self.cases = [(stabilised(at_class(loss, Y)), lambda entry: t.Var(NUDGE, entry.indices))]
        if self.is_margin:
            self.cases.pop()

    def _joined(self, nodes: list[t.Node], odd: bool = False) -> t.Node:
        if self.is_margin:
            at_margin = t.substitute(nodes[0], {"v": t.Mul((SIGN, V))})
            return f.times([SIGN, at_margin]) if odd else at_margin
        return nodes[0] if nodes[0] == nodes[-1] else t.If(POSITIVE, *nodes)

    def loss(self) -> t.Node:
        return self._joined([node for node, _ in self.cases])

    def loss_for_autograd(self) -> t.Node:
        """Autograd's own choices at ties do not fit together, so it is given one piece to differentiate."""
        if all(along(node, direction) == f.ZERO for node, (_, direction) in zip(self._pieces, self.cases)):
            return f.call("flat", self.loss())
        piece = self._joined(self._pieces)
        return piece if piece == self.loss() else f.call("with_slope", self.loss(), piece)

    @cached_property
    def _pieces(self) -> list[t.Node]:
        return [one_piece(node, direction) for node, direction in self.cases]

    @cached_property
    def _gradients(self) -> list[t.Node]:
        return [partial(node, None if self.single else K) for node in self._pieces]

    def gradient(self) -> t.Node:
        return self._joined([regrouped(node) for node in self._gradients], odd=True)

    def hessian(self, diagonal: bool = False) -> t.Node:
        index = None if self.single else K if diagonal else M
        return self._joined([regrouped(partial(f.with_standard_indices(node), index)) for node in self._gradients])


def for_all_classes(condition: t.Node, single: bool, loosen: Callable[[t.Node], t.Node]) -> t.Node:
    """A condition as it is compiled. An index that is free in it runs over the classes."""
    indices = tuple(sorted(t.free_names(condition) - {"n", "v", "p", "eta"}))
    condition = loosen(stabilised(for_two(condition) if single else condition))
    return t.Over("all", condition, indices) if indices else condition


def up_to_rounding(condition: t.Node, closed: bool = False) -> t.Node:
    """A condition that forgives rounding in its equations and weak inequalities; if `closed`, in strict ones
    on the scores too.
    """
    match condition:
        case t.Logic("and" | "or" as word, operands):
            return t.Logic(word, tuple(up_to_rounding(x, closed) for x in operands))
        case t.Compare(relations, sides) if len(relations) > 1:
            links = tuple(f.compare(a, relation, b) for relation, (a, b) in zip(relations, pairwise(sides)))
            return up_to_rounding(t.Logic("and", links), closed)
        case t.Compare(("==",), (a, b)) if f.varies(condition) or _is_computed(a) or _is_computed(b):
            return f.call("close", a, b)
        case t.Compare((relation,), (a, b)) if relation in ("<=", ">=") or (closed and relation in ("<", ">")):
            is_rounded = _is_computed(a) or _is_computed(b)
            if is_rounded and (f.varies(condition) or relation in ("<=", ">=")):
                return f.call("at_most", *((a, b) if relation[0] == "<" else (b, a)))
    return condition


def _is_computed(node: t.Node) -> bool:
    """Whether a value comes from arithmetic on what the caller gave, and so may be rounded."""
    is_given = f.varies(node) or any(isinstance(x, t.Param) for x in t.walk(node))
    return is_given and not isinstance(f.coefficient_of(node)[1], t.Var | t.Param)
