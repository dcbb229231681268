"""Live functions, classes and modules as sources, and the running of a file that makes them live.

Python has applied the decorators, found the bases and built the objects. What is left is the syntax tree of each
function, which is followed as that of a file is.
"""

from __future__ import annotations

import ast
import dis
import functools
import inspect
import itertools
import math
import numbers
import os
import sys
import traceback
import types
import warnings
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from symloss.read.core import limits
from symloss.read.core.files import read_text
from symloss.read.core.scope import suggestion
from symloss.read.python.source import LIBRARIES, USUAL_NAMES, Class, Function, Library, Source, parse
from symloss.syntax.errors import InputError

_ROOTS = ("torch.nn.modules.module", "torch.autograd.function")
_CONSTANTS = {math.pi: Library("math.pi"), math.e: Library("math.e")}


def raised(error: BaseException, file: str) -> str:
    """An exception of the user's code, with the last line of their file that it passed."""
    lines = [x.lineno for x in traceback.extract_tb(error.__traceback__) if Path(x.filename).name == file]
    place = f"line {lines[-1]} of {file}" if lines else "the code"
    return f"{place} raises {type(error).__name__}: {' '.join(str(error).split())[:200]}"


def from_running(path: Path, name: str) -> Source:
    """Import the file. An import that fails is passed over, since the loss may not need it."""
    tree, path, missing = parse(read_text(path)), path.resolve(), dict[str, BaseException]()
    packages = [*itertools.takewhile(lambda folder: (folder / "__init__.py").is_file(), path.parents)]
    module = sys.modules["__loss__"] = types.ModuleType("__loss__")
    module.__file__, module.__package__ = str(path), ".".join(x.name for x in reversed(packages))
    sys.path += [str(path.parent), str(path.parents[len(packages)]), os.getcwd()]
    sys.argv = [str(path)]
    used = {x.id for x in ast.walk(tree) if isinstance(x, ast.Name)} & USUAL_NAMES.keys()
    usual = parse("\n".join(f"import {USUAL_NAMES[word]} as {word}" for word in sorted(used))).body
    future = [x for x in tree.body if isinstance(x, ast.ImportFrom) and x.module == "__future__"]
    for statement in (*usual, *tree.body):
        try:
            exec(compile(ast.Module([*future, statement], []), path, "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit) as error:
            if not isinstance(error, ImportError) or not isinstance(statement, ast.Import | ast.ImportFrom):
                cause = missing.get(str(error.name), error) if isinstance(error, NameError) else error
                raise InputError(raised(cause, path.name)) from None
            missing |= {x.asname or x.name.partition(".")[0]: error for x in statement.names}
    if name not in vars(module):
        raise InputError(f"{path.name} defines no function `{name}`.{suggestion(name, vars(module))}")
    return from_object(vars(module)[name])


def from_object(given: Any) -> Source:
    if isinstance(given, Source):
        return given
    if isinstance(given, functools.partial) and not given.args and isinstance(given.func, types.FunctionType):
        function = _function(given.func)
        bound = {name: _described(value) for name, value in given.keywords.items()}
        return replace(function, defaults=function.defaults | bound, live=given)
    if isinstance(given, types.FunctionType):
        return _function(given)
    if isinstance(given, types.MethodType):
        if isinstance(given.__self__, type) and given.__name__ == "apply":
            return _class(given.__self__.__mro__)
        return replace(_object(given.__self__), entry=given.__name__)
    if inspect.isroutine(given) or not hasattr(given, "__dict__"):
        raise InputError("only a function, a class or a module that is written in Python is translated")
    return _class(given.__mro__) if isinstance(given, type) else _object(given)


def _class(order: tuple[type, ...]) -> Class:
    """The first class of a method resolution order, with the rest as its base."""

    def base() -> Class | Library:
        return Library(f"torch.{order[1].__name__}") if order[1].__module__ in _ROOTS else _class(order[1:])

    def declared(name: str) -> object:
        return _described(vars(order[0])[name]) if name in vars(order[0]) else None

    return Class(order[0].__name__, declared, base if len(order) > 2 else lambda: None, order[0])


def _object(given: Any) -> Class:
    """An object is a class that needs no constructor, and whose constants are its attributes."""

    def declared(name: str) -> object:
        if name == "__init__":
            return ast.Constant(None)
        stores = [vars(given), *(vars(given).get(x, {}) for x in ("_parameters", "_buffers", "_modules"))]
        return next((_constant(_described(store[name])) for store in stores if name in store), None)

    return Class(type(given).__name__, declared, lambda: _class(type(given).__mro__), given)


def _function(function: Any) -> Function:
    """The source, as `inspect` finds it in a module or a notebook's cell."""
    code = function.__code__
    try:
        module, codes = _compiled("".join(inspect.findsource(code)[0]))
    except OSError:
        raise InputError(
            "the function's source is not available; put it in a file, or give the formula as text"
        ) from None
    candidates = [
        x
        for x in module
        if getattr(x, "name", "<lambda>") == code.co_name
        and min(y.lineno for y in [x, *getattr(x, "decorator_list", [])]) == code.co_firstlineno
    ]
    # A file may have been edited since it was imported.
    is_current = any(x.co_firstlineno == code.co_firstlineno and _steps(x) == _steps(code) for x in codes)
    if len(candidates) != 1 or not is_current:
        raise InputError(
            "the function's source was not found; define it on a line of its own, and reload its file if it changed"
        )
    cells = {name: cell.cell_contents for name, cell in zip(code.co_freevars, function.__closure__ or ())}

    def lookup(word: str) -> object:
        known = cells if word in cells else function.__globals__
        return _described(known[word]) if word in known else None

    signature = inspect.signature(function, follow_wrapped=False).parameters.values()
    defaults = {x.name: _described(x.default) for x in signature if x.default is not x.empty}
    inner = [x for x in cells.values() if isinstance(x, types.FunctionType) and x is not function]
    wrapped = _function(inner[0]) if candidates[0].args.vararg and len(inner) == 1 else None
    return Function(candidates[0], Path(code.co_filename).name, lookup, defaults, function, wrapped)


@functools.lru_cache(8)
def _compiled(text: str) -> tuple[list[ast.FunctionDef | ast.Lambda], list[types.CodeType]]:
    """The functions of a source text, as trees and as code. Compiling runs nothing."""
    module = parse(text)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            codes = [compile(module, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)]
        except SyntaxError:
            codes = []
    for code in codes:
        codes += [x for x in code.co_consts if isinstance(x, types.CodeType)]
    return [x for x in ast.walk(module) if isinstance(x, ast.FunctionDef | ast.Lambda)], codes


def _steps(code: types.CodeType) -> list[object]:
    operations = ("BINARY_OP", "COMPARE_OP", "UNARY_NEGATIVE", "UNARY_NOT", "UNARY_INVERT")
    named = (*dis.hasconst, *dis.hasname, *dis.haslocal, *dis.hasfree)
    found = [x for x in dis.get_instructions(code) if x.opcode in named or x.opname in operations]
    return [_steps(x.argval) if isinstance(x.argval, types.CodeType) else repr(x.argval) for x in found]


def _number(value: float, is_single: bool) -> ast.expr:
    """A float that is a simple fraction but for rounding, as 1 - 0.9 is, stands for that fraction."""
    if math.isfinite(value) and value not in _CONSTANTS:
        simple = Fraction(value).limit_denominator(100 if is_single else 10_000)
        if math.isclose(simple, value, rel_tol=1e-7 if is_single else 1e-14):
            return _constant(simple if simple.denominator > 1 else float(simple))
    return _constant(_CONSTANTS.get(value, float(f"{value:.7g}") if is_single else value))


def _constant(value: Any) -> ast.expr:
    return ast.Constant(value)


def _described(value: Any, is_single: bool = False) -> object:
    """What a name stands for: a function, a class, a name in a library, or an expression for its value."""
    module = "numpy" if type(value).__name__ == "ufunc" else str(getattr(value, "__module__", type(value).__module__))
    library, is_single = module.partition(".")[0], is_single or "float32" in str(getattr(value, "dtype", ""))
    if isinstance(value, types.ModuleType):
        is_library = value.__name__.partition(".")[0] in (*LIBRARIES, *sys.stdlib_module_names)
        return Library(value.__name__) if is_library else ast.Call(_constant(_object(value)), [], [])
    if value is None or isinstance(value, bool | str):
        return ast.Constant(value)
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, numbers.Real):
        return _number(float(value), is_single)
    if isinstance(value, tuple | list) and len(value) <= limits.LIST_ENTRIES:
        items = [_constant(_described(x, is_single)) for x in value]
        return ast.List(items) if isinstance(value, list) else ast.Tuple(items)
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return ast.Dict([*map(_constant, value)], [_constant(_described(x)) for x in value.values()])
    if library in LIBRARIES and not callable(value) and hasattr(value, "tolist"):
        maker = Library("torch.as_tensor" if library == "torch" else "numpy.array")
        return ast.Call(_constant(maker), [_constant(_described(value.tolist(), is_single))], [])
    if library == "torch" and type(value).__name__ in ("device", "dtype"):
        return ast.Constant(str(value))
    if isinstance(value, staticmethod | property):
        found = _described(value.fget if isinstance(value, property) else value.__func__)
        return replace(found, binding=type(value).__name__) if isinstance(found, Function) else found
    # The methods of PyTorch's modules are followed as the user's are.
    is_method = module.startswith("torch.nn.modules") and "." in getattr(value, "__qualname__", "")
    if library in LIBRARIES and hasattr(value, "__name__") and not is_method:
        return Library(f"{module}.{value.__name__}")
    found = from_object(value) if hasattr(value, "__dict__") and not inspect.isbuiltin(value) else ast.Pass()
    return ast.Call(_constant(found), [], []) if isinstance(found, Class) and not isinstance(value, type) else found
