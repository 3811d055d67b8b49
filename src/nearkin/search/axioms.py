"""Test whether a distance is a metric on some data."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.fitted.fitted import Metric
from nearkin.search.index import Index, SymmetricIndex


class Verdict(NamedTuple):
    """True if the axiom holds. Otherwise `rows` are a counter-example, and `evidence` has their distances."""

    holds: bool
    rows: tuple[int, ...] = ()
    evidence: str = ""

    def __bool__(self) -> bool:
        return self.holds


class Axioms(Mapping[str, Verdict]):
    """Each axiom's verdict, by name. It prints as a table."""

    def __init__(self, verdicts: dict[str, Verdict], rows_checked: int) -> None:
        self._verdicts, self.rows_checked = verdicts, rows_checked

    def __getitem__(self, name: str) -> Verdict:
        return self._verdicts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._verdicts)

    def __len__(self) -> int:
        return len(self._verdicts)

    @property
    def is_metric(self) -> bool:
        return all(self.values())

    def __repr__(self) -> str:
        lines = [f"{name:15}{'holds' if each else 'fails: ' + each.evidence}" for name, each in self.items()]
        return "\n".join([*lines, f"checked on {self.rows_checked:,} rows"])


def check_axioms(metric: Metric, X: Any, *, max_rows: int = 500, **options: Any) -> Axioms:
    """Which of the axioms of a metric hold on X, with the worst counter-example for each that fails.

    They are `non_negativity`, `identity` (a row is at 0 from itself), `definiteness` (different rows are
    not), `symmetry` and `triangle`. Pairs with no distance are passed over, and so are faults of the size
    of rounding errors. Of more than `max_rows` rows, a fixed sample is checked. The other options are
    those of `Index`.

    Examples
    --------
    >>> check_axioms("sqeuclidean", [[0], [1], [2]])
    non_negativity holds
    identity       holds
    definiteness   holds
    symmetry       holds
    triangle       fails: d(0, 2) = 4 > d(0, 1) + d(1, 2) = 1 + 1
    checked on 3 rows
    """
    index = SymmetricIndex(X, metric, **options)
    chosen = np.sort(np.random.default_rng(0).permutation(len(index))[:max_rows])
    sample = index.subset(chosen)
    # As queries, the rows are compared both ways even if the measure claims to be symmetric.
    d = sample.distances(sample.rows(slice(None)), dtype=np.float64)
    noise = 4e-15 * min(1.0, float(abs(d[np.isfinite(d)]).max(initial=0)))

    def verdict(faults: Floats, describe: Callable[..., str]) -> Verdict:
        if not (faults > noise).any():
            return Verdict(True)
        worst = list(np.unravel_index(np.nanargmax(faults), faults.shape))
        if describe is with_detour:
            worst.insert(1, np.nanargmin(d[worst[0]] + d[:, worst[1]]))  # the row to go by
        return Verdict(False, tuple(chosen[worst].tolist()), describe(*worst))

    def shown(i: int, j: int) -> str:
        return f"d({chosen[i]}, {chosen[j]}) = {d[i, j]:.6g}"

    def with_detour(i: int, k: int, j: int) -> str:
        legs = f"d({chosen[i]}, {chosen[k]}) + d({chosen[k]}, {chosen[j]})"
        return f"{shown(i, j)} > {legs} = {d[i, k]:.6g} + {d[k, j]:.6g}"

    with np.errstate(invalid="ignore"):
        numbers = _numbered_by_value(sample)
        shortest = np.array([np.fmin.reduce(row[:, None] + d, axis=0) for row in d]).reshape(d.shape)
        verdicts = {
            "non_negativity": verdict(-d, shown),
            "identity": verdict(abs(d.diagonal()), lambda i: shown(i, i)),
            "definiteness": verdict(
                np.where((abs(d) <= noise) & (numbers[:, None] != numbers), np.inf, 0),
                lambda i, j: f"{shown(i, j)}, but the rows differ",
            ),
            "symmetry": verdict(_excess(d, d.T), lambda i, j: f"{shown(i, j)}, but {shown(j, i)}"),
            "triangle": verdict(_excess(d, shortest), with_detour),
        }
    return Axioms(verdicts, len(chosen))


def _excess(distances: Floats, limits: Floats) -> Floats:
    return np.asarray(distances - limits - 1e-12 * abs(limits))


def _numbered_by_value(index: Index) -> Any:
    """A number for each row, which is the same for equal rows."""
    seen: dict[tuple[Any, ...], int] = {}
    return np.array([seen.setdefault(tuple(index.record(row).items()), row) for row in range(len(index))])
