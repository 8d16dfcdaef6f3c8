"""_core.pyi declares what the compiled module has.

mypy's stubtest cannot read the signatures of nanobind's functions, so they are compared here.
"""

import ast
import inspect
from pathlib import Path

import pytest

from davit import _core

STUB = ast.parse(Path(_core.__file__).with_name("_core.pyi").read_text())
CLASSES = [node for node in STUB.body if isinstance(node, ast.ClassDef)]
SCOPES = [pytest.param(STUB, _core, id="module")] + [
    pytest.param(node, getattr(_core, node.name, None), id=node.name) for node in CLASSES
]


def declarations(scope):
    found = {}
    for node in scope.body:
        if isinstance(node, ast.AnnAssign):
            found[node.target.id] = [node]
        elif isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            found.setdefault(node.name, []).append(node)
    return found


def is_compiled(member):
    return hasattr(member, "__nb_signature__")


def has_decorator(function, name):
    return name in map(ast.unparse, getattr(function, "decorator_list", []))


def parameters(function):
    """All that decides how it may be called. A positional-only parameter's name does not."""
    given = function.args
    positional = ["/"] * len(given.posonlyargs) + [each.arg for each in given.args]
    keywords = [
        (each.arg, default is not None)
        for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True)
    ]
    if positional[:1] == ["self"]:
        positional[0] = "/"
    return positional, len(given.defaults), keywords, bool(given.vararg), bool(given.kwarg)


def compiled_parameters(member):
    # A backslash and a number stand for a default.
    texts = [
        overload[0].replace("\\=", "").replace("\\", "") for overload in member.__nb_signature__
    ]
    return [parameters(ast.parse(f"{text}: ...").body[0]) for text in texts]


@pytest.mark.parametrize(("scope", "real"), SCOPES)
def test_both_have_the_same_names(scope, real):
    declared = set(declarations(scope))
    members = vars(real)
    needed = {name for name in members if is_compiled(members[name]) or not name.startswith("__")}
    assert declared - set(members) == set()
    assert needed - declared - set(dir(object)) == set()


@pytest.mark.parametrize(("scope", "real"), SCOPES)
def test_both_are_called_in_the_same_way(scope, real):
    for name, nodes in declarations(scope).items():
        member = vars(real)[name]
        assert inspect.isdatadescriptor(member) == has_decorator(nodes[0], "property"), name
        if is_compiled(member):
            assert compiled_parameters(member) == list(map(parameters, nodes)), name
            is_static = scope is not STUB and type(member).__name__ == "nb_func"
            assert is_static == has_decorator(nodes[0], "staticmethod"), name
