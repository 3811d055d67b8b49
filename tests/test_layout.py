"""Imports point one way, and a light call loads nothing heavy."""

import ast
import subprocess
import sys
from pathlib import Path

import nearkin

LAYERS = [
    "notices",
    "jit",
    "engine",
    "atomic",
    "columns",
    "inputs",
    "catalogue",
    "plans",
    "progress",
    "matrices",
    "pairwise",
    "compat",
    "explanation",
    "reference",
    "listing",
    "search",
    "axioms",
    "files",
    "preprocessing",
    "report",
    "learn",
    "distributed",
    "cli",
    "__main__",
]


def test_each_part_imports_only_from_earlier_ones():
    root, backwards = Path(nearkin.__file__).parent, []
    for path in root.rglob("*.py"):
        part = path.relative_to(root).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "nearkin":
                used = node.module.split(".")[1:2] or [
                    alias.name for alias in node.names if alias.name in LAYERS
                ]
                backwards += [
                    f"{path.relative_to(root)}: {name}"
                    for name in used
                    if LAYERS.index(name) > LAYERS.index(part)
                ]
    assert backwards == []


def test_matrices_and_search_load_no_heavy_library():
    program = """
import sys, nearkin as nk
nk.cdist([[0.0]], [[1.0]])
nk.nearest({"a": [1.0, 2.0], "b": ["x", "y"]}, k=1)
print(*{"scipy", "sklearn", "numba", "pandas", "polars"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []
