"""What importing a file may change after it has been bound, found without running the file.

The order of the statements is ignored, and so are their conditions. A change is followed back through every name
that may stand for the same object, and into each function or class that the running code names.
"""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_WRITERS = re.compile(
    r"\w+_|append|extend|insert|remove|pop(item)?|clear|reverse|update|setdefault|sort|fill(_diagonal)?|resize|itemset"
    r"|partition|put\w*|place|copyto|at|shuffle|[sd]e[tl](attr|item)|i(add|sub|mul|truediv|pow|or)|eval|train|apply"
    r"|load_state_dict|register_\w+"
)
_BINARY = re.compile(r"add|subtract|multiply|(true_)?divide|power|m(ax|in)imum")
_UNARY = re.compile(r"log\w{0,2}|exp\w{0,2}|sqrt|square|abs(olute)?|negative|reciprocal")
_VIEWS = re.compile(
    r"as\w+|from\w+|atleast\w+|broadcast\w+|diag\w*|flip\w*|(move|swap|roll)\w+|\w*split|(un)?(squeeze|flatten)|reshape"
    r"|ravel|expand_dims|transpose|t|permute|rot90|real|detach|narrow|select|chunk|unbind|Parameter|Variable|\w+_"
)
_READERS = ("print", "backward", "warn", "__init__", "register_buffer", "save_for_backward")
Key = tuple[ast.AST | None, str]
"""A name with the function that it is local to. What `f` returns is called `f()`, and what any call is given
`arguments()`."""


def executed(node: ast.AST) -> Iterator[ast.AST]:
    """The parts that run when this does: not the bodies of the functions that it defines."""
    yield node
    body = node.body if isinstance(node, _FUNCTIONS) else []
    for child in ast.iter_child_nodes(node):
        if child not in (body if isinstance(body, list) else [body]):
            yield from executed(child)


def bound_by(nodes: Iterable[ast.AST]) -> set[str]:
    found = set()
    for x in nodes:
        match x:
            case ast.Name(name, ast.Store() | ast.Del()) | ast.FunctionDef(name) | ast.ClassDef(name) | ast.arg(name):
                found.add(name)
            case ast.alias(name, alias):
                found.add(alias or name.partition(".")[0])
            case ast.MatchAs(name=str(name)) | ast.AsyncFunctionDef(name):
                found.add(name)
    return found


def names_in(nodes: Iterable[ast.AST]) -> set[str]:
    return {x.id for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Load)}


def may_be_mutable(value: ast.expr) -> bool:
    return not all(
        isinstance(x, ast.Constant | ast.BinOp | ast.UnaryOp | ast.Tuple)
        for x in ast.walk(value)
        if isinstance(x, ast.expr)
    )


class Effects:
    """An attribute may be assigned of what is `written`, and an entry changed of what is `handed_out`.

    `library` gives the dotted name of what belongs to a library whose functions are known, or else nothing.
    """

    def __init__(self, statements: Sequence[ast.stmt], library: Callable[[ast.expr], str]) -> None:
        self.library = library
        self.definitions: dict[str, list[ast.AST]] = defaultdict(list)
        for x in (x for statement in statements for x in executed(statement)):
            match x:
                case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Assign([ast.Name(name)], ast.Lambda()):
                    self.definitions[name].append(x)
        self.shares: dict[Key, set[Key]] = defaultdict(set)
        self.written: set[Key] = set()
        self.handed_out: set[Key] = set()
        self.patched_libraries: set[str] = set()
        self.may_rebind_anything = False
        self.locals: dict[ast.AST | None, set[str]] = {None: set()}
        for statement in statements:
            self.follow(executed(statement), None)
        for function in self.reached(statements):
            self.locals[function] = bound_by(ast.walk(function))
            self.follow(ast.walk(function), function)

    def reached(self, statements: Sequence[ast.stmt]) -> list[ast.AST]:
        """The functions that these statements may call. A decorator or a metaclass is called too, but no base."""
        running = [x for statement in statements for x in executed(statement)]
        bases = [base for x in running if isinstance(x, ast.ClassDef) for base in x.bases]
        waiting, seen = names_in(x for x in running if x not in bases), set[str]()
        found: list[ast.AST] = []
        while waiting:
            seen |= waiting
            nodes = [
                x for name in waiting for definition in self.definitions.get(name, ()) for x in ast.walk(definition)
            ]
            found += [x for x in nodes if isinstance(x, _FUNCTIONS)]
            waiting = names_in(nodes) - seen
        return found

    def holders(self, value: ast.AST | None, scope: ast.AST | None) -> set[Key]:
        """The names whose objects this value may be, contain or be a view of."""
        match value:
            case None | ast.BinOp(op=ast.Sub() | ast.Mult() | ast.Div() | ast.Pow()) | ast.UnaryOp() | ast.Compare():
                return set()
            case ast.Name(name):
                return {(scope if name in self.locals[scope] else None, name)}
            case ast.Subscript(base) | ast.Attribute(base):
                return self.holders(base, scope)
            case ast.Call(function, args) if re.match(r"(?!builtins).", self.library(function)):
                is_view = _VIEWS.fullmatch(self.library(function).rpartition(".")[2])
                return self.holders(next(iter(args), None) if is_view else None, scope)
            case ast.Call(ast.Name(name) | ast.Attribute(_, name) as function, args, keywords):
                receiver = [function.value] if isinstance(function, ast.Attribute) else []
                return {(None, f"{name}()")}.union(*(self.holders(x, scope) for x in (*receiver, *args, *keywords)))
        return set[Key]().union(*(self.holders(x, scope) for x in ast.iter_child_nodes(value)))

    def share(self, target: ast.AST, value: ast.AST, scope: ast.AST | None) -> None:
        for key in self.holders(target, scope):
            self.shares[key] |= self.holders(value, scope)

    def follow(self, nodes: Iterable[ast.AST], scope: ast.AST | None) -> None:
        name = getattr(scope, "name", "")
        for x in nodes:
            match x:
                case ast.Assign(targets, value):
                    for target in targets:
                        self.share(target, value, scope)
                case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
                    self.share(target, value, scope)
                case ast.For(target, value) | ast.comprehension(target, value):
                    self.share(target, value, scope)
                case ast.Return(result):
                    self.shares[None, f"{name}()"] |= self.holders(result, scope)
                case ast.ClassDef(word, _, _, body):  # its objects share the values of its body
                    for value in (y.value for y in body if isinstance(y, ast.Assign | ast.AnnAssign) and y.value):
                        if may_be_mutable(value):
                            self.shares[None, f"{word}()"].add((None, word))
                            self.share(ast.Name(word), value, scope)
                case ast.arguments(defaults=defaults, kw_defaults=more) if scope:
                    for word in bound_by(ast.walk(x)):
                        self.shares[scope, word] |= {(None, "arguments()")}.union(
                            *(self.holders(default, None) for default in (*defaults, *more))
                        )
                case ast.FunctionDef(word, decorator_list=[_, *_]):
                    self.shares[None, "arguments()"].add((None, word))
                case ast.Attribute(ast.Name("self" | "ctx") as base, _, ast.Store()):
                    self.handed_out |= set() if name == "__init__" else self.holders(base, scope)
                case ast.Attribute(base, _, ast.Store() | ast.Del()) if dotted := self.library(base):
                    if not dotted.startswith("torch.backends"):
                        self.patched_libraries.add(dotted.partition(".")[0])
                case ast.Attribute(base, _, ast.Store() | ast.Del()):
                    self.written |= self.holders(base, scope)
                    if re.search(r"__class__|\btype\(", ast.unparse(base)):
                        self.written |= {(None, word) for word in self.definitions}
                    self.may_rebind_anything |= "sys.modules" in ast.unparse(base)
                case ast.Subscript(base, _, ast.Store() | ast.Del()):
                    self.handed_out |= self.holders(base, scope)
                case ast.AugAssign(target):
                    self.handed_out |= self.holders(target, scope)
                case ast.Expr(ast.Call() as call):
                    self.call(call, scope, is_statement=True)
                case ast.Call():
                    self.call(x, scope, is_statement=False)

    def call(self, call: ast.Call, scope: ast.AST | None, is_statement: bool) -> None:
        """A call whose value is dropped is there for what it changes."""
        name, dotted = getattr(call.func, "attr", getattr(call.func, "id", "")), self.library(call.func)
        name = dotted.rpartition(".")[2] or name
        receiver = self.holders(call.func, scope) if isinstance(call.func, ast.Attribute) else set()
        given = set[Key]().union(*(self.holders(x, scope) for x in (*call.args, *call.keywords)))
        if dotted in ("builtins.exec", "builtins.globals") or (name in ("vars", "locals") and not call.args):
            self.may_rebind_anything = True
        if not dotted and (name == "__init__" or name not in _READERS):
            self.shares[None, "arguments()"] |= receiver | given
        if name in _READERS or (name in self.definitions and isinstance(call.func, ast.Name)):
            return
        if name in ("setattr", "delattr", "__setattr__"):
            self.written |= receiver | self.holders(next(iter(call.args), None), scope)
        inputs = 1 if _UNARY.fullmatch(name) else 2 if _BINARY.fullmatch(name) else len(call.args)
        has_output = len(call.args) > inputs or any(x.arg in ("out", "inplace", "copy") for x in call.keywords)
        called = self.holders(call.func, scope)
        is_variable, writes = any(key in self.shares for key in called), has_output or _WRITERS.fullmatch(name)
        if is_variable and writes and not has_output:  # a container takes in what it is given
            for key in called:
                self.shares[key] |= given
        elif writes or is_statement or not (dotted or is_variable):
            self.handed_out |= given
        if writes or is_statement:
            self.handed_out |= called

    def behind(self, keys: set[Key]) -> set[str]:
        """The global names that may stand for the same objects."""
        found = set(keys)
        while more := {other for key in found for other in self.shares.get(key, ())} - found:
            found |= more
        return {name for scope, name in found if scope is None}
