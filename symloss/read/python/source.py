"""Where a function's syntax tree comes from, and what its global names stand for. No code of the user's is run."""

from __future__ import annotations

import ast
import inspect
import numbers
import types
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from symloss.read.files import read_text
from symloss.read.python.modules import as_function
from symloss.read.scope import suggestion
from symloss.syntax.errors import InputError

LIBRARIES = ("math", "numpy", "scipy", "torch", "jax", "mpmath", "builtins")


@dataclass(frozen=True)
class Library:
    """A dotted name in one of `LIBRARIES`."""

    name: str


@dataclass(frozen=True)
class Function:
    """A function of the user's. `lookup` gives a global name's number, expression, function or library name."""

    node: ast.FunctionDef | ast.Lambda
    file: str
    lookup: Callable[[str], object]
    defaults: dict[str, object]

    @property
    def arguments(self) -> list[str]:
        given = self.node.args
        if given.vararg or given.kwarg or getattr(self.node, "decorator_list", None):
            raise InputError(
                f"line {self.node.lineno} of {self.file}: decorators, *args and **kwargs are not translated"
            )
        return [x.arg for x in (*given.posonlyargs, *given.args, *given.kwonlyargs)]


def _parse(text: str) -> ast.Module:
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


def from_file(path: Path, name: str) -> Function:
    known: dict[str, object] = {}
    stars: list[str] = []

    def lookup(word: str) -> object:
        return known.get(word) or (Library(f"{stars[-1]}.{word}") if stars else None)

    for statement in _parse(read_text(path)).body:
        match statement:
            case ast.Import(names=aliases):
                for alias in aliases:
                    root = alias.name.partition(".")[0]
                    known[alias.asname or root] = Library(alias.name if alias.asname else root)
            case ast.ImportFrom(module=module, names=aliases, level=level):
                stars += [f"{'.' * level}{module}" for alias in aliases if alias.name == "*"]
                known |= {x.asname or x.name: Library(f"{'.' * level}{module}.{x.name}") for x in aliases}
            case ast.FunctionDef():
                known[statement.name] = Function(statement, path.name, lookup, _written_defaults(statement))
            case ast.ClassDef() if statement.name == name:
                forward = as_function(statement)
                known[name] = Function(forward, path.name, lookup, _written_defaults(forward))
            case ast.Assign([ast.Name(word)], ast.Lambda() as function):
                known[word] = Function(function, path.name, lookup, _written_defaults(function))
            case ast.Assign([ast.Name(word)], value) | ast.AnnAssign(ast.Name(word), _, value) if word not in known:
                known[word] = value
            case ast.If(test=ast.Compare(left=ast.Name("__name__"))):
                pass
            case _:  # what such a statement assigns cannot be known without running it
                targets = (x for x in ast.walk(statement) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store))
                known |= {x.id: statement for x in targets if not isinstance(statement, ast.ClassDef)}
    found = known.get(name)
    if not isinstance(found, Function):
        others = [word for word, value in known.items() if isinstance(value, Function)]
        raise InputError(f"{path.name} defines no function `{name}`.{suggestion(name, others)}")
    return found


def from_object(function: object) -> Function:
    """The source of a live function, as `inspect` finds it in a module or a notebook's cell."""
    if isinstance(function, Function):
        return function
    if not isinstance(function, types.FunctionType):
        raise InputError("only a function made by def or lambda is translated; give a class as file.py:Name")
    code = function.__code__
    try:
        lines, _ = inspect.findsource(code)
    except OSError:
        raise InputError(
            "the function's source is not available; put it in a file, or give the formula as text"
        ) from None
    candidates = [
        x
        for x in ast.walk(_parse("".join(lines)))
        if isinstance(x, ast.FunctionDef | ast.Lambda)
        and getattr(x, "name", "<lambda>") == code.co_name
        and min(y.lineno for y in [x, *getattr(x, "decorator_list", [])]) == code.co_firstlineno
    ]
    if len(candidates) != 1:
        raise InputError(
            "the function's source was not found; define it on a line of its own, and reload its file if it changed"
        )

    def lookup(word: str) -> object:
        cells = dict(zip(code.co_freevars, function.__closure__ or ()))
        if word not in cells and word not in function.__globals__:
            return None
        return _described(cells[word].cell_contents if word in cells else function.__globals__[word])

    signature = inspect.signature(function, follow_wrapped=False).parameters.values()
    written = _written_defaults(candidates[0])
    # 1/3 as written is exact, where the live default is already rounded.
    defaults = {
        x.name: written[x.name] if _is_literal(written.get(x.name)) else _described(x.default)
        for x in signature
        if x.default is not x.empty
    }
    return Function(candidates[0], Path(code.co_filename).name, lookup, defaults)


def _is_literal(node: object) -> bool:
    return isinstance(node, ast.expr) and not any(isinstance(x, ast.Name) for x in ast.walk(node))


def _described(value: object) -> object:
    if isinstance(value, types.ModuleType):
        return Library(value.__name__)
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, numbers.Real):
        constants = {"3.141592653589793": "pi", "2.718281828459045": "e"}
        text = repr(float(value))
        return Library(f"math.{constants[text]}") if text in constants else float(text)
    module = "numpy" if type(value).__name__ == "ufunc" else str(getattr(value, "__module__", ""))
    if module.partition(".")[0] in LIBRARIES and hasattr(value, "__name__"):
        return Library(f"{module}.{value.__name__}")
    return from_object(value) if isinstance(value, types.FunctionType) else ast.Pass()
