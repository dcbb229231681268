"""Formula trees as LaTeX, with the brackets that meaning requires and no others. Their sizes are chosen later."""

from __future__ import annotations

import re
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from symloss.syntax import tree as t
from symloss.syntax.frozen import frozen
from symloss.write.box_latex import DISPLAY, SCRIPT, TEXT
from symloss.write.branches import branches
from symloss.write.notation import Notation
from symloss.write.numerals import decimal, with_power_of_ten

OR, AND, COMPARE, SUM, PRODUCT, POWER, ATOM = range(7)
_RELATIONS = {"==": "=", "!=": r"\ne", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge"}
_FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_CONSTANTS = {"pi": r"\pi", "oo": r"\infty", "true": r"\text{true}", "false": r"\text{false}"}
_BARE = ("log", "sin", "cos", "tan", "sinh", "cosh", "tanh")
_OPERATORS = {name: "\\" + name for name in _BARE} | {
    "asin": r"\arcsin", "acos": r"\arccos", "atan": r"\arctan", "exp": r"\exp",
    "asinh": r"\operatorname{arsinh}", "acosh": r"\operatorname{arcosh}", "atanh": r"\operatorname{artanh}",
}  # fmt: skip
_LETTERS = {"sigmoid": r"\sigma", "Gamma": r"\Gamma", "lambertw": "W"}
_LONG_EXPONENT, _LONG_NUMERATOR = 14, 45


@frozen
class Name(t.Node):
    """The name that a page gives to a subexpression, with the variables that it depends on."""

    latex: str
    indices: tuple[t.Node, ...] = ()
    arguments: tuple[t.Node, ...] = ()


class Printed(NamedTuple):
    """`tail` says what would swallow a factor written next: a `function`, `slash`, `operator` or `cases`."""

    latex: str
    level: int = ATOM
    tail: str = ""

    def bracketed(self) -> Printed:
        return Printed(f"({self.latex})")

    def at(self, level: int) -> Printed:
        return self if self.level >= level else self.bracketed()

    def closed(self) -> Printed:
        """As a factor that another may follow."""
        return self.bracketed() if self.tail else self.at(PRODUCT)


def scripted(latex: str, mark: str, script: str) -> str:
    return f"{{{latex}}}{mark}{{{script}}}" if mark in latex.replace(r"\_", "") else f"{latex}{mark}{{{script}}}"


def _has(node: t.Node, *kinds: type) -> bool:
    return any(isinstance(x, kinds) for x in t.walk(node))


def _is_constant(node: t.Node) -> bool:
    return t.free_names(node) <= {"n"} and not _has(node, t.Over, t.Integral, Name)


def _ratio(node: t.Node) -> Fraction | None:
    match node:
        case t.Num(value):
            return value
        case t.Div(t.Num(top), t.Num(bottom)) if bottom:
            return top / bottom
    return None


def _factors(node: t.Node) -> tuple[t.Node, ...]:
    return tuple(y for x in node.factors for y in _factors(x)) if isinstance(node, t.Mul) else (node,)


def _ends_in_cases(node: t.Node) -> bool:
    match node:
        case t.Neg(inner) | t.Over(_, inner):
            return _ends_in_cases(inner)
        case t.Mul(factors):
            return any(map(_ends_in_cases, factors))
    return isinstance(node, t.If)


def _cases_last(parts: tuple[t.Node, ...]) -> tuple[t.Node, ...]:
    """The one term or factor with cases goes last, where it needs no brackets."""
    return tuple(sorted(parts, key=_ends_in_cases)) if sum(map(_ends_in_cases, parts)) == 1 else parts


def _is_tall(node: t.Node) -> bool:
    match node:
        case t.Div() | t.Integral() | t.Over("sum" | "prod"):
            return _ratio(node) is None
        case t.Pow(base):
            return _is_tall(base)
        case t.Call("exp" | "ind"):
            return False
    return any(map(_is_tall, t.children(node)))


@frozen
class Printer:
    """`mode` is `DISPLAY`, `TEXT` or `SCRIPT`. Beside `tall` things, a numerical fraction is full size too."""

    notation: Notation
    mode: int = DISPLAY
    tall: bool = False

    def whole(self, node: t.Node) -> Printed:
        return replace(self, tall=_is_tall(node)).show(node)

    def within(self, mode: int) -> Printer:
        return replace(self, mode=max(mode, self.mode))

    def script(self, *nodes: t.Node) -> str:
        return ",".join(self.within(SCRIPT).show(node).latex for node in nodes)

    def show(self, node: t.Node) -> Printed:
        match node:
            case t.Num(value):
                return self.number(value)
            case t.Const("pi") if r"\pi" in self.notation.parameters.values():
                return Printed(r"\arccos(-1)", POWER)
            case t.Const(name):
                return Printed(_CONSTANTS.get(name) or self.notation.letter(name))
            case t.Var(name, indices) | t.Param(name, indices):
                head = (self.notation.variable if isinstance(node, t.Var) else self.notation.parameter)(name)
                return Printed(scripted(head, "_", self.script(*indices)) if indices else head)
            case Name(head, indices, arguments):
                head = scripted(head, "_", self.script(*indices)) if indices else head
                return Printed(head + (f"({', '.join(self.show(x).latex for x in arguments)})" if arguments else ""))
            case t.Neg(operand):
                inner = self.show(operand).at(PRODUCT)
                return Printed("-" + inner.latex, SUM, inner.tail)
            case t.Add(terms):
                return self.sum(terms)
            case t.Mul(factors):
                return self.product(factors)
            case t.Div(top, bottom):
                return self.quotient(top, bottom)
            case t.Pow(base, exponent):
                return self.power(base, exponent)
            case t.Call(name, args):
                return self.call(name, args)
            case t.Unknown(name, order, argument):
                head = self.notation.parameters.get(name) or self.notation.function(name)
                head = head + "'" * order if order < 4 else scripted(head, "^", f"({order})")
                return Printed(f"{head}({self.show(argument).latex})")
            case t.Compare(operators, operands):
                first, *rest = (self.show(x).at(SUM).latex for x in operands)
                return Printed(first + "".join(f" {_RELATIONS[op]} {x}" for op, x in zip(operators, rest)), COMPARE)
            case t.Logic("not", (operand,)):
                return Printed(rf"\text{{not }}({self.show(operand).latex})", COMPARE)
            case t.Logic(word, operands):
                parts = (self.show(x).at(COMPARE).latex for x in operands)
                return Printed(rf" \text{{ {word} }} ".join(parts), AND if word == "and" else OR)
            case t.If():
                return self.cases(node)
            case t.Over():
                return self.over(node)
            case t.Integral(body, variable, low, high):
                differential = "d" if self.notation.letter("d") == "d" else r"\mathrm{d}"
                step = f"{differential} {self.notation.variable(variable)}"
                step = step.replace(" ", "") if len(step) == 3 else step
                integrand = self.show(body).at(PRODUCT).latex
                return Printed(
                    rf"\int_{{{self.script(low)}}}^{{{self.script(high)}}} {integrand}\,{step}", PRODUCT, "operator"
                )
        raise TypeError(f"not a formula: {node!r}")

    def number(self, value: Fraction, coefficient: bool = False) -> Printed:
        if power := with_power_of_ten(value):
            return self.show(power)
        top, bottom, digits = str(value.numerator), str(value.denominator), decimal(value)
        if bottom == "1":
            return Printed(top)
        if digits and value.denominator > 100 and 10 ** len(digits.partition(".")[2]) <= 5 * value.denominator:
            return Printed(digits)
        if self.mode == SCRIPT or (self.mode == TEXT and not coefficient):
            return Printed(f"{top}/{bottom}", PRODUCT, "slash")
        command = r"\frac" if self.mode == DISPLAY and (self.tall or len(bottom) > 2) else r"\tfrac"
        return Printed(f"{command}{{{top}}}{{{bottom}}}", POWER)

    def sum(self, terms: tuple[t.Node, ...]) -> Printed:
        latex, last = "", Printed("0")
        terms = _cases_last(terms)
        for k, term in enumerate(terms):
            last = self.show(term.operand).at(PRODUCT) if isinstance(term, t.Neg) else self.show(term).at(SUM)
            if k < len(terms) - 1 and (last.tail == "cases" or _would_capture(term, last, terms[k + 1 :])):
                last = last.bracketed()
            signed = "-" + last.latex if isinstance(term, t.Neg) else last.latex
            latex += signed if not k else f" - {signed[1:]}" if signed[0] == "-" else f" + {signed}"
        return Printed(latex or "0", SUM, last.tail)

    def product(self, factors: tuple[t.Node, ...]) -> Printed:
        factors = _cases_last(_factors(t.Mul(factors)))
        if len(factors) < 2:
            return self.show(factors[0] if factors else t.number(1))
        if isinstance(factors[0], t.Neg):
            return self.show(t.Neg(t.Mul((factors[0].operand, *factors[1:]))))
        lead = _ratio(factors[0])
        if self.mode == SCRIPT and lead is not None and 1 < lead.denominator <= 100:
            top = factors[1:] if lead.numerator == 1 else (t.number(lead.numerator), *factors[1:])
            return self.quotient(t.Mul(top), t.number(lead.denominator))
        parts = [self.show(x).at(PRODUCT) for x in factors]
        if lead is not None and lead.denominator > 1:
            parts[0] = self.number(lead, coefficient=True).at(PRODUCT)
        return self.juxtapose(parts)

    def juxtapose(self, parts: list[Printed]) -> Printed:
        latex = ""
        for part, following in zip(parts, parts[1:]):
            operator = re.match(r"\\(log|exp|sin|cos|tan|arc|sum|prod|int|min|max|operatorname)", following.latex)
            left = part.latex if part.tail == "function" and operator else part.closed().latex
            right = following.latex if following is parts[-1] else following.closed().latex
            number = re.fullmatch(r"[\d.]+", left)
            if (
                re.match(r"\d|\\t?frac\{\d+\}\{\d+\}", right)
                or (number and right.startswith((r"\frac", r"\mathbf")))
                or re.match(r"\\t?frac", left)
                and right.startswith(r"\mathbf")
            ):
                gap = r" \cdot "
            elif operator or (self.mode == SCRIPT and not number):
                gap = " "
            elif (number and not right.startswith(r"\mathrm")) or (left[0] + left[-1] == "()" and right[0] == "("):
                gap = ""
            else:
                gap = " " if re.match(r"\\t?frac", left) else r"\," if right[0] == "(" else r"\, "
            latex += left + gap
        return Printed(latex + parts[-1].latex, PRODUCT, parts[-1].tail)

    def quotient(self, top: t.Node, bottom: t.Node, fraction: bool = False) -> Printed:
        if isinstance(top, t.Neg):
            return self.show(t.Neg(t.Div(top.operand, bottom)))
        value = _ratio(t.Div(top, bottom))
        if value and t.number(value.denominator) == bottom and value.denominator > 1:
            return self.number(value)
        if isinstance(bottom, t.If):
            return self.show(t.If(bottom.condition, t.Div(top, bottom.then), t.Div(top, bottom.otherwise)))
        if self.mode != DISPLAY:
            upper = self.show(top).at(PRODUCT)
            upper = upper.bracketed() if upper.tail else upper
            lower = self.show(bottom)
            lower = lower.bracketed() if lower.tail else lower.at(POWER)
            return Printed(f"{upper.latex}/{lower.latex}", PRODUCT, "slash")
        bulky = _has(top, t.Over, t.Integral, t.If) or t.size(top) > _LONG_NUMERATOR
        if bulky and not fraction and not self.notation.slashed and _is_constant(bottom):
            factors = _factors(top)
            split = next((k for k, x in enumerate(factors) if not _is_constant(x)), 0)
            lead = self.quotient(t.Mul(factors[:split]), bottom, fraction=True)
            return self.juxtapose([lead.at(PRODUCT), *(self.show(x).at(PRODUCT) for x in factors[split:])])
        inner = self.within(TEXT)
        return Printed(rf"\frac{{{inner.show(top).latex}}}{{{inner.show(bottom).latex}}}", POWER)

    def power(self, base: t.Node, exponent: t.Node) -> Printed:
        value = _ratio(exponent)
        if base == t.Const("e"):
            return self.call("exp", (exponent,))
        if isinstance(base, t.Call) and base.name in _BARE and value and value.denominator == 1:
            return self.function(f"{_OPERATORS[base.name]}^{{{value}}}", base.args[0], bare=True)
        if value and value.denominator == 2 and (norm := self.norm(base)):
            return Printed(norm if value.numerator == 1 else f"{norm}^{{{value.numerator}}}", POWER)
        inner = self.show(base).at(ATOM).latex
        if isinstance(base, t.Var | t.Param | Name) and "^" in inner and not inner.endswith(")"):
            inner = f"({inner})"
        return Printed(f"{inner}^{{{self.script(exponent)}}}", POWER)

    def norm(self, node: t.Node) -> str:
        """The Euclidean norm whose square is `node`, if it is one."""
        match node:
            case t.Over("sum", t.Pow(entry, t.Num(two)), (index,), None) if two == 2:
                match entry:
                    case t.Add((first, t.Neg(second))):
                        vectors = [first, second]
                    case _:
                        vectors = [entry]
                names = [x.name for x in vectors if isinstance(x, t.Var) and x.indices == (t.Var(index),)]
                if len(names) == len(vectors):
                    return rf"\lVert {' - '.join(map(self.notation.variable, names))} \rVert_2"
        return ""

    def call(self, name: str, args: tuple[t.Node, ...]) -> Printed:
        x = args[0]
        match name:
            case "exp" if t.size(x) <= _LONG_EXPONENT and self.mode != SCRIPT and not self.is_stacked(x):
                return Printed(scripted(self.notation.letter("e"), "^", self.script(x)), POWER)
            case "sqrt":
                return Printed(self.norm(x)) if self.norm(x) else Printed(rf"\sqrt{{{self.show(x).latex}}}", POWER)
            case "abs":
                inner = self.show(x).latex
                return Printed(rf"\lvert {{{inner}}} \rvert" if inner[0] == "-" else rf"\lvert {inner} \rvert")
            case "pos":
                return Printed(f"({self.show(x).latex})_+")
            case "ind":
                return Printed(rf"\mathbf{{1}}[{self.within(TEXT).show(x).latex}]")
            case "min" | "max":
                return Printed(f"\\{name}\\{{{', '.join(self.show(a).latex for a in args)}\\}}", POWER)
            case "erfinv":
                return self.function(r"\operatorname{erf}^{-1}", x)
            case _ if name in _LETTERS:
                return Printed(f"{self.notation.letter(_LETTERS[name])}({self.show(x).latex})")
        return self.function(_OPERATORS.get(name) or rf"\operatorname{{{name}}}", x, bare=name in _BARE)

    def is_stacked(self, node: t.Node) -> bool:
        """Whether an exponent would hold scripts of scripts, or something tall."""
        exponentials = any(isinstance(x, t.Call) and x.name == "exp" for x in t.walk(node))
        return exponentials or _has(node, t.Over, t.Integral, t.If)

    def function(self, head: str, argument: t.Node, bare: bool = False) -> Printed:
        inner = self.show(argument)
        simple = isinstance(argument, t.Var | t.Param | t.Num | t.Const | Name) and inner.level == ATOM
        simple |= isinstance(argument, t.Call) and argument.name in ("abs", "sigmoid", "Gamma", "sqrt")
        if bare and inner.level >= POWER and (simple or re.match(r"\\t?frac", inner.latex)):
            return Printed(f"{head} {inner.latex}", PRODUCT, "function")
        if head == r"\log" and isinstance(argument, t.Over) and inner.tail and self.mode == DISPLAY:
            return Printed(f"{head} {inner.latex}", PRODUCT, "operator")
        return Printed(f"{head}({inner.latex})", POWER)

    def cases(self, node: t.If) -> Printed:
        inner, rows = self.within(TEXT), []
        for value, word, condition in branches(node):
            test = rf"\text{{{word} }} {inner.show(condition).latex}," if condition else rf"\text{{{word}}}"
            rows.append(f"{inner.show(value).latex} & {test}")
        return Printed(r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}", PRODUCT, "cases")

    def over(self, node: t.Over) -> Printed:
        if isinstance(node.body, t.Pow) and isinstance(node.body.base, t.Add) and self.norm(node):
            return Printed(self.norm(node) + "^2", POWER)
        body = self.show(node.body).at(PRODUCT)
        # A factor without the index could be read as standing outside, which only a sum can afford.
        factors = _factors(node.body)[1:]
        if node.operator != "sum" and (
            body.tail == "slash" or any(t.free_names(x).isdisjoint(node.indices) for x in factors)
        ):
            body = body.bracketed()
        tail = "cases" if body.tail == "cases" else "operator"
        return Printed(f"\\{node.operator}{self.limits(node)} {body.latex}", PRODUCT, tail)

    def limits(self, node: t.Over) -> str:
        bound = tuple(t.Var(name) for name in node.indices)
        names, condition = self.script(*bound), node.condition
        ranged = node.operator in ("sum", "prod") and len(bound) == 1
        last = self.notation.classes or self.notation.variable("n")
        if condition is None:
            return f"_{{{names}=1}}^{{{last}}}" if ranged and self.mode == DISPLAY else f"_{{{names}}}"
        if isinstance(condition, t.Compare):
            operators, operands = condition.operators, condition.operands
            if len(bound) > 1 and operands == bound and set(operators) <= {"<", "<="}:
                return f"_{{{self.script(condition)}}}"
            if len(operands) == 2 and operands[1:] == bound:
                operators, operands = (_FLIPPED.get(operators[0], operators[0]),), operands[::-1]
            if len(operands) == 2 and operands[:1] == bound and node.indices[0] not in t.free_names(operands[1]):
                end = self.script(operands[1])
                # `i < j` under a sum means all pairs, so a single index is given its range
                if ranged and operators[0] in _FLIPPED and isinstance(operands[1], t.Var) and not operands[1].indices:
                    low = {">": f"{end}+1", ">=": end}.get(operators[0], "1")
                    high = {"<": f"{end}-1", "<=": end}.get(operators[0], last)
                    return f"_{{{names}={low}}}^{{{high}}}"
                return f"_{{{self.script(t.Compare(operators, operands))}}}"
        if isinstance(condition, t.Logic) and condition.operator == "and":
            lines = r" \\ ".join(self.script(x) for x in condition.operands)
            return rf"_{{\substack{{{names} \colon {lines}}}}}"
        return rf"_{{{names} \colon {self.script(condition)}}}"


def _would_capture(term: t.Node, printed: Printed, later: tuple[t.Node, ...]) -> bool:
    """Whether a later term has a free index that a reader would take to be bound by this one."""
    bound = {name for x in t.walk(term) if isinstance(x, t.Over) for name in x.indices}
    return printed.tail == "operator" and any(bound & t.free_names(x) for x in later)
