"""The package as a whole: its docstring examples, and the direction of its imports."""

import ast
import doctest
import importlib
import importlib.util
import inspect
from pathlib import Path

import pytest

import interplay

ROOT = Path(interplay.__file__).parent
SOURCES = {".".join(path.relative_to(ROOT.parent).with_suffix("").parts): path for path in sorted(ROOT.rglob("*.py"))}
# Anything else is an edge.
LAYERS = [
    "kernels",
    "execution",
    "table",
    "information",
    "neighbours",
    "scan",
    "regression",
    "report",
    "selectors",
    "interactions",
]


@pytest.mark.parametrize("name", [name for name, path in SOURCES.items() if ">>>" in path.read_text("utf-8")])
def test_docstring_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = importlib.import_module(name.removesuffix(".__init__"))
    ours = {key: value for key, value in vars(module).items() if not inspect.ismodule(value)}  # so no free `np`
    result = doctest.testmod(module, globs=ours, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert result.attempted
    assert not result.failed


def height(name):
    layer = [*name.split("."), ""][1]
    return LAYERS.index(layer) if layer in LAYERS else len(LAYERS)


def imported_by(name):
    for node in ast.walk(ast.parse(SOURCES[name].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
            yield from (f"{origin}.{alias.name}" for alias in node.names)


def test_imports_run_in_one_direction():
    imports = [(name, other) for name in SOURCES for other in imported_by(name) if other.split(".")[0] == "interplay"]
    assert any(height(other) < height(name) for name, other in imports)
    assert [(name, other) for name, other in imports if height(other) > height(name)] == []
