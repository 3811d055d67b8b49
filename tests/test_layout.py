"""Imports point one way, and a light call loads nothing heavy."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import nearkin

ROOT = Path(nearkin.__file__).parent
LAYERS = "base formula engine tables inputs catalogue fitted pairwise search files preprocessing report learn"
LAYERS = [*LAYERS.split(), "distributed", "cli", "__main__"]
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}


def imports(module):
    """Every module that it names, also inside functions and for type checking."""
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield inner if (inner := f"{node.module}.{alias.name}") in MODULES else node.module


def own_imports(module):
    return {name for name in imports(module) if name.startswith("nearkin.")}


def layer(module):
    if module == "nearkin":
        return len(LAYERS)
    return LAYERS.index(module.split(".")[1])


def test_no_module_lies_loose():
    assert {path.stem for path in ROOT.glob("*.py")} == {"__init__", "__main__"}


def test_each_folder_imports_only_from_earlier_ones():
    assert [(user, used) for user in MODULES for used in own_imports(user) if layer(used) > layer(user)] == []


def test_no_imports_form_a_circle():
    assert len(list(TopologicalSorter({name: own_imports(name) for name in MODULES}).static_order())) > 100


def loaded_by(program, *libraries):
    program += f"\nimport sys; print(*set({libraries}) & set(sys.modules))"
    return subprocess.check_output([sys.executable, "-c", program], text=True).split()


def test_formulas_and_tables_need_no_compiler():
    names = [name for name in MODULES if name.startswith(("nearkin.formula", "nearkin.tables"))]
    assert loaded_by(f"import {', '.join(names)}", "llvmlite", "numba") == []


def test_a_matrix_of_arrays_loads_no_code_for_tables():
    assert loaded_by("import nearkin; nearkin.cdist([[0.0]], [[1.0]])", "nearkin.tables.profile") == []


def test_matrices_and_search_load_no_heavy_library():
    program = """
import nearkin as nk
nk.cdist([[0.0]], [[1.0]])
nk.nearest({"a": [1.0, 2.0], "b": ["x", "y"], "c": ["2024-01-31", "2024-02-01"]}, k=1)
"""
    assert loaded_by(program, "scipy", "sklearn", "numba", "pandas", "polars") == []
