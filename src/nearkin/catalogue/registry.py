"""Every built-in measure, and how to find one by name."""

import copyreg
import functools
import pickle
from difflib import get_close_matches
from typing import Any

from nearkin.catalogue import angles, binary, distributions, gower, information, kernels, minkowski, numeric
from nearkin.catalogue.measure import Measure

FAMILIES = (
    "Minkowski",
    "other numeric",
    "angle and association",
    "distributions",
    "binary",
    "kernels",
    "mixed",
)

_MODULES = (minkowski, numeric, angles, information, distributions, binary, kernels, gower)
_ALL = dict.fromkeys(
    entry
    for module in _MODULES
    for name, entry in vars(module).items()
    if isinstance(entry, Measure) and name.lower() == entry.name
)
_ORDERED = sorted(_ALL, key=lambda entry: FAMILIES.index(entry.family))


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


_BY_NAME = {_plain(name): entry for entry in _ORDERED for name in (entry.name, *entry.aliases)}


def measures() -> list[Measure]:
    """Every built-in measure, by family.

    Examples
    --------
    >>> [entry.name for entry in measures() if entry.family == "mixed"]
    ['gower']
    """
    return list(_ORDERED)


def measure(name: str) -> Measure:
    """The built-in measure with this name or alias. Case and underscores do not matter.

    Examples
    --------
    >>> measure("Tanimoto")
    <Measure jaccard: a / (a + b + c)>
    """
    if not isinstance(name, str):
        raise TypeError(f"metric must be a name, a Measure or a function f(u, v), not {type(name).__name__}")
    return _named(name)


@functools.lru_cache(256)
def _named(name: str) -> Measure:
    key = _plain(name.lower().removeprefix("test_"))  # SciPy also accepts test_NAME
    if key == "precomputed":
        raise ValueError(
            "metric 'precomputed' does not apply to this call; pass the rows, and name a measure"
        )
    # SciPy's sokalmichener is not the textbooks' Sokal-Michener, so only SciPy's spelling is taken.
    if key == "sokalmichener" and not name.removeprefix("test_").isalpha():
        raise ValueError(f"metric {name!r} is ambiguous; {_suggesting(['sokalmichener', 'simplematching'])}")
    if key not in _BY_NAME:
        # Up to three names are offered. A lower cutoff catches worse typos, and more unrelated names.
        close = get_close_matches(key, [known for known in _BY_NAME if len(known) > 2], 3, 0.4)
        raise ValueError(f"metric {name!r} is not a measure; {_suggesting(close)}")
    return _BY_NAME[key]


def _suggesting(keys: list[str]) -> str:
    entries = dict.fromkeys(_BY_NAME[key] for key in keys)
    offers = "".join(f"\n  {entry.name}: {entry.formula}" for entry in entries)
    return f"did you mean{offers}" if offers else "see `nearkin measures`"


def _pickled(entry: Measure) -> tuple[Any, ...]:
    """A built-in measure pickles as its name. Others are mostly lambdas, which need cloudpickle."""
    if entry in _ORDERED:
        return measure, (entry.name,)
    import cloudpickle

    return _unpickled, (cloudpickle.dumps(vars(entry)),)


def _unpickled(pickled: bytes) -> Measure:
    return Measure(**pickle.loads(pickled))


copyreg.pickle(Measure, _pickled)
