"""A class such as an `nn.Module`, as one function: `__init__` followed by `forward`, with the arguments of both."""

from __future__ import annotations

import ast
import copy

from symloss.syntax.errors import InputError

_BASES = ("Module", "_Loss", "object")


class _Attributes(ast.NodeTransformer):
    """Makes `self.gamma` a variable like any other."""

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id == "self":
            return ast.copy_location(ast.Name(f"self.{node.attr}", node.ctx), node)
        return self.generic_visit(node)


def _is_super_call(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("super")), "__init__"), [], [])):
            return True
    return False


def as_function(module: ast.ClassDef) -> ast.FunctionDef:
    methods = {x.name: _Attributes().visit(copy.deepcopy(x)) for x in module.body if isinstance(x, ast.FunctionDef)}
    found: ast.FunctionDef | None = methods.get("__call__") or methods.get("forward")
    inherits = any(ast.unparse(base).rpartition(".")[2] not in _BASES for base in module.bases)
    if found is None or inherits or module.decorator_list:
        raise InputError(f"the class `{module.name}` needs its own `forward`, no decorator, and no base but nn.Module")
    inside = [x for x in ast.walk(found) if isinstance(x, ast.Name)]
    if any(x.id.startswith("self.") and isinstance(x.ctx, ast.Store) for x in inside):
        raise InputError(f"`{module.name}` changes its own state, so it is no function of one example")
    found.name, found.args.args = module.name, found.args.args[1:]
    if (start := methods.get("__init__")) is not None:
        given, own = start.args, [x.arg for x in (*found.args.args, *found.args.kwonlyargs)]
        extra = [*given.args[1:], *given.kwonlyargs]
        returns = any(isinstance(x, ast.Return) for x in ast.walk(start))
        if given.vararg or given.kwarg or returns or any(x.arg in own for x in extra):
            raise InputError(f"the `__init__` of `{module.name}` is not translated")
        found.args.kwonlyargs += extra
        missing = [None] * (len(given.args) - 1 - len(given.defaults))
        found.args.kw_defaults += [*missing, *given.defaults, *given.kw_defaults]
        found.body = [x for x in start.body if not _is_super_call(x)] + found.body
    return found
