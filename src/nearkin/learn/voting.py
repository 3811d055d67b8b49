"""How a query's neighbours are weighed, and what they then predict."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from nearkin.base.arrays import Floats
from nearkin.base.faults import Fault
from nearkin.base.wording import RowNumbers

if TYPE_CHECKING:
    from nearkin.search.index import Neighbors

Weights = str | Callable[[Floats], Floats] | None


def check_weights(weights: Weights) -> None:
    if not callable(weights) and weights not in (None, "uniform", "distance"):
        raise ValueError(f'weights={weights!r}: pass "uniform", "distance" or a function of the distances')


def require_neighbors(neighbors: "Neighbors") -> None:
    """Refuse queries that found no neighbour."""
    if len(unanswered := np.flatnonzero(neighbors.indices[:, 0] < 0)):
        raise Fault(
            "no training row can be compared with ",
            RowNumbers(unanswered),
            " of the queries",
            remedy="fill in or drop such rows, or lower min_overlap",
        )


def vote_shares(neighbors: "Neighbors", weights: Weights) -> Floats:
    """Each neighbour's say, which sums to 1 for each query that has a neighbour and to 0 for the others."""
    distances, is_found = neighbors.distances.astype(np.float64, copy=False), neighbors.indices >= 0
    if weights == "distance":
        if (distances < 0).any():
            raise ValueError('weights="distance" needs a measure without negative distances; use "uniform"')
        # Relative to the nearest, so that nothing overflows; rows at distance 0 outvote all others.
        with np.errstate(invalid="ignore", divide="ignore"):
            says = np.where(distances == 0, 1.0, distances[:, :1] / distances)
    else:
        says = weights(distances) if callable(weights) else np.ones(distances.shape)
    says = np.where(is_found, says, 0)
    totals = says.sum(axis=1, keepdims=True)
    totals[~is_found[:, 0]] = 1
    if not (np.isfinite(totals) & (totals > 0)).all() or (says < 0).any():
        raise ValueError("weights must give finite numbers, none negative and not all 0, for each query")
    return np.asarray(says / totals)


def class_shares(votes: NDArray[np.intp], shares: Floats, class_count: int) -> Floats:
    """For each query and class, the total share of the neighbours that vote for it."""
    cells = votes + class_count * np.arange(len(votes))[:, None]
    totals = np.bincount(cells.ravel(), shares.ravel(), len(votes) * class_count)
    return np.minimum(totals, 1.0).reshape(len(votes), class_count)


def winners(votes: NDArray[np.intp], shares: Floats, class_count: int) -> tuple[NDArray[np.intp], Floats]:
    """The first largest of each query's `class_shares`, and that share."""
    queries, k = np.arange(len(votes)), votes.shape[1]
    if class_count <= 8 * k:
        totals = class_shares(votes, shares, class_count)
        return totals.argmax(axis=1), totals.max(axis=1)
    # With many classes, number each query's few from 0, in the same order.
    order = votes.argsort(axis=1, kind="stable")
    votes, shares = np.take_along_axis(votes, order, 1), np.take_along_axis(shares, order, 1)
    local = np.cumsum(np.diff(votes, axis=1, prepend=-1) > 0, axis=1) - 1
    best, share = winners(local, shares, k)
    return votes[queries, (local == best[:, None]).argmax(axis=1)], share
