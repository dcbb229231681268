"""The part of an exported module that takes any outputs to scores at which the loss is defined.

Outputs are shifted, scaled and drawn towards a centre. If the centre's scores are equal, their order is kept.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

from symloss.syntax import tree as t
from symloss.write.code import folding as f

_INTO_RANGE = '''
@np.errstate(all="ignore")
def into_range(v, **parameters):
    """Scores at which the loss is defined: any others are drawn towards a central score until they reach the edge."""
    v = np.array(v, dtype=float)

    def placed(x):
        return {placed}

    def is_allowed(x):
        return np.asarray(_is_allowed(x{entry}, **parameters))

    rows = placed(v.reshape(-1, {size}))
    outside = ~is_allowed(rows)
    if not outside.any():
        return rows.reshape(v.shape)
    # A centre needs room on every side: from one on the edge, outputs that differ would all end at that centre.
    size, random = rows.shape[1], np.random.default_rng(0)
    levels = [0, *(sign * x for x in (1 / max(size, 2), 1, 2, *np.geomspace(0.1 / size, 1e3, 25)) for sign in (1, -1))]
    ramps = [x * np.arange(1, size + 1) / size for x in levels]
    scattered = [x * random.normal(size=size) for x in levels * 4]
    centres = placed(np.array([np.full(size, x) for x in levels] + ramps + scattered))
    for direction in random.normal(size=(3, size)):
        side = 1e-3 * direction * (1 / size + abs(centres).max(1, keepdims=True))
        centres = centres[is_allowed(centres) & is_allowed(placed(centres + side)) & is_allowed(placed(centres - side))]
    if not len(centres):
        raise ValueError("no way was found to take outputs into this domain: the model itself must keep to it")
    centre = centres[{choice}]
    ray, reach = rows[outside] - centre, np.zeros((outside.sum(), 1))
    for halvings in range(1, 41):
        further = reach + 0.5**halvings
        reach = np.where(is_allowed(placed(centre + further * ray))[:, None], further, reach)
    edge, inside = (placed(centre + share * reach * ray) for share in (1, 1 - 1e-6))
    rows[outside] = np.where(is_allowed(inside)[:, None], inside, edge)  # on the edge the gradient may be infinite
    return rows.reshape(v.shape)
'''

_EQUATIONS = '''
@np.errstate(all="ignore")
def _onto_equations(v, parameters):
    """Each row shifted until it meets an equation of the domain; or scaled, if a shift does not cross that equation."""
    v = v.copy()
    for equation in ({equations}) * {rounds}:
        for move, far in ((lambda x, amount: x + amount, 2.0**30), (lambda x, amount: x * np.exp(amount), 32.0)):

            def gap(x, amount):
                return np.asarray(equation(move(x, amount), **parameters))

            is_off = abs(gap(v, 0)) > 1e-12 * (1 + abs(v).max(1))
            movable = is_off & (np.sign(gap(v, -far)) * np.sign(gap(v, far)) < 0)
            if movable.any():
                x = v[movable]
                low, side = np.full((len(x), 1), -far), np.sign(gap(x, far))
                for halvings in range(90):
                    middle = low + far / 2**halvings
                    low = np.where((gap(x, middle) * side > 0)[:, None], low, middle)
                v[movable] = move(x, low)
    return v


@np.errstate(all="ignore")
def _along_equations(g, v, parameters):
    """The part of the gradient g that is tangent to the equations at v."""
    normals, size = [], v.shape[1]
    for equation in ({equations}):
        steps = (1e-6 * (np.arange(size) == k) for k in range(size))
        rises = [np.asarray(equation(v + step, **parameters) - equation(v - step, **parameters)) for step in steps]
        normal = np.nan_to_num(np.stack(rises, 1) / 2e-6, posinf=0, neginf=0)
        for earlier in normals:
            normal -= (normal * earlier).sum(1, keepdims=True) * earlier
        length = np.linalg.norm(normal, axis=1, keepdims=True)
        normals.append(np.where(length > 1e-6, normal / length, 0))  # an identity has no normal
        g = g - (g * normals[-1]).sum(1, keepdims=True) * normals[-1]
    return g
'''


def gaps(conditions: Iterable[t.Node]) -> list[t.Node]:
    """The difference of the two sides of each equation on the scores that has no free index."""
    comparisons = [x for condition in conditions for x in f.conjuncts(condition) if isinstance(x, t.Compare)]
    links = (link for x in comparisons for link in zip(x.operators, pairwise(x.operands)))
    differences = (t.Add((left, t.Neg(right))) for relation, (left, right) in links if relation == "==")
    return [x for x in differences if f.varies(x) and t.free_names(x) <= {"n", "v"}]


def into_range_text(single: bool, equations: list[str]) -> str:
    """`equations` names the functions that must be zero."""
    text = _INTO_RANGE.format(
        placed="_onto_equations(x, parameters)" if equations else "x",
        entry="[:, 0]" if single else "",
        size="1" if single else "v.shape[-1]",
        # The domain of one score may be several intervals.
        choice="abs(rows[outside] - centres.T).argmin(1)" if single else "0",
    )
    if not equations:
        return text
    return text + "\n" + _EQUATIONS.format(equations=", ".join(equations) + ",", rounds=len(equations))
