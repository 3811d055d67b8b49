"""How alike are these records? Distances, nearest rows and clusters for any table."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nearkin.api import *  # noqa: F403

__version__ = "0.1.0"

# Each name is imported on first use, so that a call pays only for the libraries that it needs.
_NAMES_BY_MODULE = {
    "axioms": "check_axioms",
    "catalogue.binary": "binary_measure",
    "catalogue.measure": "Measure",
    "catalogue.registry": "measure measures",
    "columns.inference": "infer_schema",
    "columns.kinds": "Asymmetric Binary Ignore Interval Nominal Ordinal Ratio",
    "columns.schema": "Schema",
    "compat": "cdist pairwise_distances_chunked pairwise_kernels pdist",
    "explanation": "Explanation",
    "files.read": "read_table",
    "files.samples": "load_penguins",
    "inputs.bits": "Bits",
    "learn.clustering": "cluster",
    "learn.kmedoids": "KMedoids",
    "learn.neighbors": "KNeighborsClassifier KNeighborsRegressor KNeighborsTransformer",
    "notices": "Notice",
    "pairwise": "contingency distance paired_distances pairwise_distances pairwise_similarities similarity",
    "preprocessing.discretizer": "Discretizer",
    "preprocessing.encoder": "BinaryEncoder",
    "preprocessing.scaler": "Scaler",
    "search": "Index Neighbors nearest within",
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'nearkin' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"nearkin.{_MODULE_OF[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
