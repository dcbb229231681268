"""Where a function's syntax tree comes from, and what its global names stand for. No code of the user's is run."""

from __future__ import annotations

import ast
import builtins
import math
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from symloss.read.core.files import read_text
from symloss.read.core.scope import suggestion
from symloss.read.python.effects import Effects, bound_by, executed, may_be_mutable, names_in
from symloss.syntax.errors import InputError
from symloss.syntax.frozen import frozen

LIBRARIES = ("math", "numpy", "scipy", "torch", "jax", "mpmath", "builtins", "warnings")
RUN_HELPS = "; with --run, symloss runs the file to find out"
USUAL_NAMES = {"np": "numpy", "math": "math", "torch": "torch", "nn": "torch.nn", "F": "torch.nn.functional"}
"""A pasted loss often comes without its imports."""
_HARMLESS = re.compile(
    r"torch\.(jit\.script|compile|.*\.(custom_[fb]wd|autocast|once_differentiable))|(numba|jax)\.n?jit"
)


@frozen
class Library:
    """A dotted name in one of `LIBRARIES`."""

    name: str


@frozen
class Function:
    """A function of the user's. `lookup` gives a global name's number, expression, function, class or library name.

    A `live` one may be called. A wrapper that takes `*args` has the arguments of the function that it `wraps`.
    In a class, its `binding` may be "staticmethod" or "property".
    """

    node: ast.FunctionDef | ast.Lambda
    file: str
    lookup: Callable[[str], object]
    defaults: dict[str, object]
    live: Any = None
    wraps: Function | None = None
    binding: str = ""

    @property
    def arguments(self) -> list[str]:
        for decorator in () if self.live else getattr(self.node, "decorator_list", ()):
            name = _dotted(decorator.func if isinstance(decorator, ast.Call) else decorator, self.lookup)
            if not name or not (name == self.binding or _HARMLESS.fullmatch(name)):
                raise InputError(f"what the decorator `{ast.unparse(decorator)[:60]}` does is not known{RUN_HELPS}")
        given = self.node.args
        return [x.arg for x in (*given.posonlyargs, *given.args, *given.kwonlyargs)]


@frozen
class Class:
    """A class of the user's, such as an `nn.Module`, or a `live` class or object.

    `declared` gives its own method or constant of a name. `entry` is the method that is meant, if not the usual one.
    """

    name: str
    declared: Callable[[str], object]
    base: Callable[[], Class | Library | None]
    live: Any = None
    entry: str = ""

    def lineage(self) -> Iterator[Class]:
        yield self
        if isinstance(base := self.base(), Class):
            yield from base.lineage()

    @property
    def root(self) -> str:
        """The class of PyTorch's that it derives from, if any."""
        base = [*self.lineage()][-1].base()
        return base.name.rpartition(".")[2] if base else ""

    @property
    def is_autograd(self) -> bool:
        return self.root == "Function"

    def member(self, name: str) -> object:
        return next((found for x in self.lineage() if (found := x.declared(name)) is not None), None)

    @property
    def constructor(self) -> Function | None:
        found = self.member("__init__")
        return found if isinstance(found, Function) else None

    @property
    def forward(self) -> Function:
        found = self.member(self.entry) if self.entry else self.member("__call__") or self.member("forward")
        if not isinstance(found, Function):
            raise InputError(f"the class `{self.name}` needs its own `{self.entry or 'forward'}`")
        return found


Source = Function | Class


def parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except SyntaxError as error:
        raise InputError(f"line {error.lineno}: not valid Python: {error.msg}") from None
    except (RecursionError, MemoryError, ValueError):
        raise InputError("the Python source is nested too deeply") from None


def _written_defaults(node: ast.FunctionDef | ast.Lambda) -> dict[str, object]:
    given = node.args
    pairs = [*zip(reversed([*given.posonlyargs, *given.args]), reversed(given.defaults))]
    return {x.arg: value for x, value in [*pairs, *zip(given.kwonlyargs, given.kw_defaults)] if value is not None}


def _dotted(node: ast.expr, lookup: Callable[[str], object]) -> str:
    """The full name of something imported or built in, or nothing."""
    first, dot, rest = ast.unparse(node).partition(".")
    found = lookup(first) or Library(first)
    return found.name + dot + rest if isinstance(found, Library) else ""


def _check_scope(node: ast.AST, earlier: list[ast.stmt], file: str) -> None:
    """In the body of a class, a name stands for an earlier member before it stands for a global value."""
    members = bound_by(x for statement in earlier for x in executed(statement) if not isinstance(x, ast.arg))
    for x in ast.walk(node):
        if isinstance(x, ast.Name) and x.id in members:
            raise InputError(f"line {x.lineno} of {file}: the class's own `{x.id}` is not followed here{RUN_HELPS}")


def _class(node: ast.ClassDef, file: str, lookup: Callable[[str], object], earlier: dict[str, object]) -> Class:
    def declared(name: str) -> object:
        if node.decorator_list:
            raise InputError(f"what the decorator of the class `{node.name}` does is not known{RUN_HELPS}")
        if not all(ast.unparse(x).endswith("ABCMeta") for x in node.keywords):
            raise InputError(f"what the metaclass of `{node.name}` does is not known{RUN_HELPS}")
        for position, statement in reversed([*enumerate(node.body)]):
            match statement:
                case ast.FunctionDef() if statement.name == name:
                    _check_scope(statement.args, node.body[:position], file)
                    bindings = {"staticmethod", "property"} & set(map(ast.unparse, statement.decorator_list))
                    return Function(statement, file, lookup, _written_defaults(statement), binding="".join(bindings))
                case ast.Assign([ast.Name(word)], value) | ast.AnnAssign(ast.Name(word), _, ast.expr() as value):
                    if word == name:
                        _check_scope(value, node.body[:position], file)
                        return value
                case ast.FunctionDef() | ast.AnnAssign() | ast.Pass() | ast.Expr(ast.Constant()):
                    pass
                case _:
                    raise InputError(
                        f"line {statement.lineno} of {file}: this statement has an unknown effect{RUN_HELPS}"
                    )
        return None

    def base() -> Class | Library | None:
        bases = [x for x in node.bases if _dotted(x, lookup) not in ("object", "abc.ABC")]
        if not bases:
            return None
        if len(bases) == 1 and isinstance(found := earlier.get(ast.unparse(bases[0])), Class):
            return found
        name = _dotted(bases[0], lookup)
        is_torch = name.startswith("torch.") and name.endswith((".Module", ".Function", "._Loss"))
        if len(bases) > 1 or not is_torch:
            raise InputError(f"what the class `{node.name}` inherits is not known{RUN_HELPS}")
        return Library(name)

    return Class(node.name, declared, base)


def _on_import(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in statements:
        match statement:
            case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]), _, otherwise):
                yield from _on_import(otherwise)
            case _:
                yield statement


def _changed_in_place(effects: Effects, known: dict[str, object]) -> Iterator[str]:
    """Arrays and containers may be changed by a call; a function or a class only if an attribute of it is assigned."""
    written, handed_out = effects.behind(effects.written), effects.behind(effects.handed_out)
    for word, value in known.items():
        if isinstance(value, ast.expr):
            is_changed = effects.may_rebind_anything or (word in written | handed_out and may_be_mutable(value))
        elif isinstance(value, Library):
            is_changed = value.name.partition(".")[0] in effects.patched_libraries
        else:
            has_containers = (None, word) in effects.shares[None, f"{word}()"]
            is_changed = word in written or (has_containers and word in handed_out)
        if is_changed:
            yield word


def from_file(path: Path, name: str) -> Source:
    known: dict[str, object] = {word: Library(module) for word, module in USUAL_NAMES.items()}
    stars: list[str] = []

    def lookup(word: str) -> object:
        if word in known or not stars:
            return known.get(word)
        module = next((x for x in reversed(stars) if x != "math" or hasattr(math, word)), "math")
        return Library(f"{module}.{word}") if word not in ("object", "staticmethod", "property", "super") else None

    def library(node: ast.expr) -> str:
        if isinstance(node, ast.Name) and node.id not in known and hasattr(builtins, node.id):
            return f"builtins.{node.id}"
        if isinstance(node, ast.Attribute):
            return (base := library(node.value)) and f"{base}.{node.attr}"
        found = lookup(node.id) if isinstance(node, ast.Name) and node.id in known else None
        return found.name if isinstance(found, Library) and found.name.partition(".")[0] in LIBRARIES else ""

    tree = parse(read_text(path))
    statements, history = list(_on_import(tree.body)), []
    for statement in statements:
        history.append((statement, dict(known)))
        match statement:
            case ast.Import(names=aliases):
                for alias in aliases:
                    root = alias.name.partition(".")[0]
                    known[alias.asname or root] = Library(alias.name if alias.asname else root)
            case ast.ImportFrom(module=module, names=[ast.alias("*")], level=level):
                stars.append(f"{'.' * level}{module}")
                known |= {word: statement for word, value in known.items() if not isinstance(value, Library)}
            case ast.ImportFrom(module=module, names=aliases, level=level):
                known |= {x.asname or x.name: Library(f"{'.' * level}{module}.{x.name}") for x in aliases}
            case ast.FunctionDef():
                known[statement.name] = Function(statement, path.name, lookup, _written_defaults(statement))
            case ast.ClassDef():
                known[statement.name] = _class(statement, path.name, lookup, dict(known))
            case ast.Assign([ast.Name(word)], ast.Lambda() as function):
                known[word] = Function(function, path.name, lookup, _written_defaults(function))
            case ast.Assign([ast.Name(word)], value) | ast.AnnAssign(ast.Name(word), _, value) if known.get(word) in (
                None,
                Library(USUAL_NAMES.get(word, "")),
            ):
                known[word] = value
                known |= {x.target.id: statement for x in executed(statement) if isinstance(x, ast.NamedExpr)}
            case _:  # what such a statement assigns cannot be known without running it
                known |= dict.fromkeys(bound_by(executed(statement)), statement)
                if any(isinstance(x, ast.alias) and x.name == "*" for x in ast.walk(statement)):
                    known |= {word: statement for word, value in known.items() if isinstance(value, ast.expr)}
    try:
        effects = Effects(statements, library)
    except RecursionError:
        raise InputError("the Python source is nested too deeply") from None
    unknown = [*_changed_in_place(effects, known), *_outdated(effects, history, known)]
    unknown += [word for x in ast.walk(tree) if isinstance(x, ast.Global) for word in x.names]
    known |= dict.fromkeys(unknown, tree)
    found = known.get(name)
    if isinstance(found, ast.AST):
        raise InputError(f"what `{name}` stands for in {path.name} is not known{RUN_HELPS}")
    if not isinstance(found, Source):
        others = [word for word, value in known.items() if isinstance(value, Source)]
        raise InputError(f"{path.name} defines no function `{name}`.{suggestion(name, others)}")
    return found


def _outdated(
    effects: Effects, history: list[tuple[ast.stmt, dict[str, object]]], known: dict[str, object]
) -> Iterator[str]:
    """Values and defaults are read with the last meaning of each name, so they must have been made with it."""
    for statement, earlier in history:
        rebound = {word for word, value in earlier.items() if value is not known[word] and value != known[word]}
        rebound = {word for word in rebound if not isinstance(known[word], ast.stmt)}  # which is refused if it is used
        if not rebound:
            continue
        used = names_in(x for x in executed(statement) if x not in getattr(statement, "bases", ()))
        used |= names_in(x for function in effects.reached([statement]) for x in ast.walk(function))
        words = {statement.name} if isinstance(statement, ast.FunctionDef | ast.ClassDef) else set()
        if used & rebound:
            yield from words or bound_by(executed(statement))
