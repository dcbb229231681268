"""What papers write about the model and its input, which a loss does not depend on, is taken out of the text."""

from __future__ import annotations

import re

from symloss.read.core.scope import Scope
from symloss.read.text.spelling import Misread, Spelled

_OF_EXAMPLE = r"(?: ?_ ?(?:[ijknt]|\{ ?[ijknt] ?\})| ?\^ ?\{ ?\( ?[ijknt] ?\) ?\})?"
_X = rf"(?:[xX]|\{{ ?[xX] ?\}}){_OF_EXAMPLE}"
_OPEN, _CLOSE = r" ?(?:\\left ?)?\( ?", r" ?(?:\\right ?)?\)"
_INPUT = _OPEN + _X + _CLOSE
_LETTER = r"(?<![A-Za-z\\])"
_SUBSCRIPT = r" ?_ ?(?:\w|\{(?:[^{}]|\{[^{}]*\})*\})"
_LOSSES = ("loss", "score_loss", "margin")
_WEIGHTS = ("w", "W", "\\theta", "\\Theta", "\\beta", "\\phi")


def without_model(spelled: Spelled, scope: Scope) -> Spelled:
    steps = [_without_heading_marks, _without_input, _without_weights, _without_code]
    if scope.key != "statement" and not scope.condition:
        steps[1:1] = [_without_words, _without_data_set]
    for without in steps:
        spelled = without(spelled, scope)
    return spelled.replace(" +", " ")


def index_of_input(spelled: Spelled, scope: Scope) -> str:
    """The i of a model's input x_i, which can only count the examples."""
    if {"x", "X"} & set(scope.parameters):
        return ""
    before = r"(?:[fhgpPF](?: ?_ ?(?:\\?\w+|\{[^{}]*\}))? ?(?:\\left ?)?\(|\||\\mid|\\top ?\}?|\^ ?\{? ?T ?\}?)"
    text = _without_data_set(spelled, scope).text
    found = set(re.findall(rf"{before} ?x ?_ ?\{{? ?([int])(?![A-Za-z,]| ?, ?\w ?\}})", text))
    return found.pop() if len(found) == 1 else ""


def _undeclared(letters: tuple[str, ...], scope: Scope) -> str:
    """A pattern for these letters, without the parameters among them."""
    free = [re.escape(x) for x in letters if x.lstrip("\\") not in scope.parameters]
    return f"(?:{'|'.join(free) or '(?!)'})"


def _without_words(spelled: Spelled, scope: Scope) -> Spelled:
    """`where` starts a clause, as a comma does; and y_true and y_pred are y and its prediction."""
    spelled = spelled.replace(r"^ ?\\boxed ?\{(.*)\}[ .,]*$", lambda match: f" {match[1]} ".rjust(len(match[0])))
    spelled = spelled.replace(r",? ?\bor,? equivalently,? [^=,]{1,20}(?==)", " ")  # a chain that names the loss again
    line_end = r"[,;.]? ?(?:\\\\ ?)?&? ?"
    spelled = spelled.replace(
        rf"(?<=\S){line_end}(?:\{{ ?,? ?(?:where|with) ?\}}|{_LETTER}(?:where|with)\b(?! ?\())", " , "
    )
    if scope.key not in _LOSSES or {"y_true", "y_pred"} & set(scope.parameters):
        return spelled
    for word, letter in (("true", " y "), ("pred", r" \hat y ")):
        spelled = spelled.replace(rf"{_LETTER}y ?_ ?(?:{word}\b|\{{ ?{word} ?\}})", letter)
    weights = _undeclared((*_WEIGHTS, "b"), scope)
    return spelled.replace(rf"^ ?\\min ?_ ?(?:{weights}|\{{ ?{weights}(?: ?, ?{weights})* ?\}})", "")


def _without_data_set(spelled: Spelled, scope: Scope) -> Spelled:
    r"""A sum over the pairs (x, y) \in D is one over the examples i, whose labels are y_i."""
    data = r"(?P<data>\\set[DSTB]|[DSTB])(?: ?_ ?(?:\w|\{[\w ]+\}))?"
    pairs = rf"\\sum ?_ ?\{{ ?\( ?x ?, ?y ?\) ?\\in ?{data} ?\}}"
    found = re.search(pairs, spelled.text)
    if scope.key not in _LOSSES or not found or re.search(rf"{_LETTER}[iN](?![A-Za-z])", spelled.text):
        return spelled
    spelled = spelled.replace(pairs, r"\sum_{i}").replace(rf"\| ?{re.escape(found['data'])} ?\|", " N ")
    spelled = spelled.replace(rf"{_LETTER}x(?![A-Za-z]| ?[_^])", "x_i")
    spelled = spelled.replace(r"(?<!hat )(?<!hat\{)(?<![A-Za-z\\])y ?_ ?([a-z])", lambda x: f"y_{{i,{x[1]}}}")
    spelled = spelled.replace(r"(?<=_) ?y(?![A-Za-z_])", "{y}")
    return spelled.replace(r"(?<!hat )(?<!hat\{)(?<![A-Za-z\\])y(?![A-Za-z]| ?_)", "y_{i}")


def _without_conditioning(spelled: Spelled, scope: Scope) -> Spelled:
    """P(y = k | x) is the entry P_k, and with two classes P(y = 1 | x) is eta."""
    label = rf"[yY]{_OF_EXAMPLE}"
    given = rf" ?(?:\||\\mid) ?(?:X ?= ?)?{_X}(?: ?[,;][^()|]*?)?{_CLOSE}"
    pattern = rf"(?P<head>{_LETTER}[pPq]|\\Pr|\\setP){_OPEN}(?:{label} ?= ?)?(?P<class>{label}|[a-z]|[-+]?1|0){given}"
    found = list(re.finditer(pattern, spelled.text))
    is_binary = len({x["head"] for x in found}) == 1 and all(x["class"][-1] in "01" for x in found)
    if is_binary and "p" in scope.vectors and "q" not in scope.vectors and "eta" not in scope.parameters:
        return spelled.replace(pattern, lambda x: r" \eta " if x["class"] in ("1", "+1") else r" (1 - \eta) ")

    def entry(match: re.Match[str]) -> str:
        head = match["head"] if len(match["head"]) == 1 else "P"
        return match[0] if match["class"][-1] in "01" else f" {head}_{{{match['class']}}} "

    return spelled.replace(pattern, entry)


def _without_heading_marks(spelled: Spelled, scope: Scope) -> Spelled:
    r"""The star of f^*(p) = ... and the bars of D(p \| q) = ..., which are no operators."""
    if scope.condition:
        return spelled
    star = r"^( ?\\?[A-Za-z]+) ?\^ ?(?:\*|\\star|\\ast|\{ ?(?:\*|\\star|\\ast) ?\})(?=[^=]*=)"
    spelled = spelled.replace(star, lambda match: match[1] + " ")
    return spelled.replace(r"(?:\\\||\|\||\\Vert|\\parallel)(?= ?[pq] ?\) ?:?=)", ",")


def _without_input(spelled: Spelled, scope: Scope) -> Spelled:
    """A score is often written as a function of the input, f_j(x) or p(y | x), which the loss does not depend on."""
    declared = {*scope.parameters, *scope.functions}
    if declared & {"x", "X"}:
        return spelled
    weights = _undeclared(_WEIGHTS, scope)
    of_input = r"(?:[xXy{]|[^()]*(?:\||\\mid))"  # and not a factor, as in p_w (1 - p_w)
    several = rf"{weights}(?: ?[,;] ?{_undeclared((*_WEIGHTS, 'b'), scope)})*"
    _check_one_prediction(spelled, several)
    spelled = spelled.replace(rf"(?<=\() ?({_X}) ?[,;] ?{several}(?={_CLOSE})", lambda match: match[1])
    spelled = spelled.replace(rf"(?<=[pPqfh]) ?_ ?(?:{weights}|\{{ ?{several} ?\}})(?={_OPEN}{of_input})", "")
    if scope.key != "statement" and not scope.condition:
        spelled = _without_conditioning(spelled, scope)
    if "v" in scope.vectors and not declared & {"f", "h", "s"}:
        spelled = spelled.replace(r"(?<![A-Za-z\\])([fhs]) ?\( ?x ?, ?(\w'?) ?\)", lambda x: f"{x[1]}_{{{x[2]}}}")
    names = ["f", "z", "s", "p", "P", "q", "v", "\\eta"]
    if re.search(r"\by", spelled.text):
        names += ["g", "h", "F"]
    head = "|".join(re.escape(name) for name in names if name.lstrip("\\") not in declared)
    entry = r"\}? ?(?:_ ?(?:\w|\{[\w' ]*(?:\{\w\})?\}))?"
    spelled = spelled.replace(rf"{_LETTER}(y?)((?:{head}){entry}){_INPUT}", lambda x: f"{x[1]} {x[2]} ".lstrip())
    return spelled.replace(r"(?<=[\w}]) ?(?:\||\\mid) ?x ?(?=\))", "").replace(" +", " ")


def _check_one_prediction(spelled: Spelled, weights: str) -> None:
    """A model with two sets of weights, or at two examples, makes two predictions."""
    model = rf"(?:{_LETTER}|(?<=y))(?P<model>[pPqfghzsF])"
    up_to_input = rf"{model}(?:{_SUBSCRIPT})?{_OPEN}(?:[^()|]*(?:\||\\mid) ?)?[xX]"
    for pattern in (
        rf"{model} ?_ ?\{{? ?(?P<which>{weights}) ?\}}?{_OPEN}",
        rf"{up_to_input}{_OF_EXAMPLE} ?[,;] ?(?P<which>{weights}){_CLOSE}",
        rf"{up_to_input} ?[_^][ {{(]*(?P<which>[ijknt])\b",
    ):
        first: dict[str, str] = {}
        for match in re.finditer(pattern, spelled.text):
            which = match["which"].replace(" ", "")
            if first.setdefault(match["model"], which) != which:
                message = f"`{match['model']}` has other weights or another input here, and a loss takes one prediction"
                raise Misread(message, spelled.origin[match.start()])


def _without_weights(spelled: Spelled, scope: Scope) -> Spelled:
    """A score of a linear model is written as the inner product of its weights and the input, perhaps with a bias."""
    if scope.key not in ("margin", "score_loss") or {"x", "X", "T"} & set(scope.parameters):
        return spelled
    taken = {*scope.parameters, *re.findall(rf"{_LETTER}y?([zsfv])(?![A-Za-z])", spelled.text)}
    letter = next((x for x in "zsfv" if x not in taken), "")
    weights = _undeclared(_WEIGHTS, scope)
    transposed = r" ?\^ ?(?:T|\\top|\\intercal|\{ ?(?:T|\\top|\\intercal) ?\})"
    row = rf"{weights}(?:{transposed}{_SUBSCRIPT}|(?:{_SUBSCRIPT})?(?:{transposed}| ?\\cdot)?)"
    column = rf"{weights}(?:{_SUBSCRIPT})?"
    products = (
        rf"(?:{_LETTER}|(?<=[yY])|(?<=_[in])|(?=\\))"
        rf"(?:{row} ?{_X}|{_X}(?:{transposed}| ?\\cdot) ?{column})(?![A-Za-z]| ?[_^])"
        rf"|(?:\\left ?)?\\langle ?(?:{column} ?, ?{_X}|{_X} ?, ?{column}) *(?:\\right ?)?\\rangle"
    )
    found = [_factors(match[0], weights) for match in re.finditer(products, spelled.text)]
    if not letter or len({(name, x) for name, _, x in found}) != 1:  # two models or two inputs are two scores
        return spelled
    # The product is set in marks, so that its bias can be found beside it.
    marked = spelled.replace(products, lambda match: f"\0{_factors(match[0], weights)[1]}\1")
    bias = rf"{_undeclared(('b',), scope)}(?P<of>{_SUBSCRIPT}|)"
    start, end = (
        r"(?P<start>(?:^|[({\[,=]|(?<![*/^])(?<![*/^] )(?<!dot )(?<!mes )[-+]) ?)",
        r"(?= ?(?:$|[-+)}\],=]|\\right))",
    )
    relative_signs = set()

    def with_bias(match: re.Match[str]) -> str:
        if _index(match["of"]) != match["index"]:
            return match[0]
        relative_signs.add(match["start"].strip().endswith("-") == (match["sign"] == "-"))
        return f"{match['start']} {letter}{match['index']} "

    product = "\0(?P<index>[^\1]*)\1"
    for pattern in (f"{product} ?(?P<sign>[-+]) ?{bias}", rf"{bias} ?(?P<sign>\+) ?{product}"):
        marked = marked.replace(start + pattern + end, with_bias)
    if relative_signs and ("\0" in marked.text or len(relative_signs) > 1):  # the bias is no part of every score
        return spelled
    marked = marked.replace(product, lambda match: f" {letter}{match['index']} ")
    right = marked.text.find("=") + 1 if re.match(r"[^=]*\) ?:?=", marked.text) else 0
    if left_over := re.compile(rf"{_LETTER}{re.escape(found[0][0])}(?![A-Za-z])").search(marked.text, right):
        message = "the weights stand outside the scores here, as in a penalty; give the loss without that term"
        raise Misread(message, marked.origin[left_over.start()])
    return marked


def _factors(product: str, weights: str) -> tuple[str, str, str]:
    """The letter of the weights, their subscript, and the input."""
    row = re.search(rf"({weights})(?: ?\^ ?(?:T|\\[a-z]+|\{{[^{{}}]*\}}))?({_SUBSCRIPT})?", product)
    x = re.search(_X, product)
    assert row and x
    return row[1], _index(row[2] or ""), re.sub("[ {}]", "", x[0])


def _index(subscript: str) -> str:
    """A subscript in one spelling."""
    bare = subscript.replace(" ", "")
    return f"_{{{bare[1:]}}}" if len(bare) == 2 else bare


def _without_code(spelled: Spelled, scope: Scope) -> Spelled:
    """The inner product of the output f with the code vector W_j is the j-th simplex-coded score."""
    code = r"(?P<code>[Ww]) ?_ ?(?P<index>\w|\{[\w' ]+\})"
    for pair in (rf"{code} ?, ?f", rf"f ?, ?{code}") if "v" in scope.vectors else ():
        pattern = rf"(?:\\left ?)?\\langle ?{pair} ?(?:\\right ?)?\\rangle"
        if (match := re.search(pattern, spelled.text)) and not {"f", match["code"]} & set(scope.parameters):
            if not scope.coded:
                message = 'an inner product with a code vector is a score only under scores = "simplex-coded"'
                raise Misread(message, spelled.origin[match.start()])
            spelled = spelled.replace(pattern, lambda x: f"(f_{x['index']})")
    return spelled
