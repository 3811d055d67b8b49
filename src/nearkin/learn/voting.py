"""How a query's neighbours are weighed, and what they then predict."""

from collections.abc import Callable

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.base.faults import announce
from nearkin.base.wording import Argument, RowNumbers
from nearkin.search.index import Neighbors

Weights = str | Callable[[Floats], Floats] | None
BASE_RATES = "the classes' base rates decide"


def check_weights(weights: Weights) -> None:
    if not callable(weights) and weights not in (None, "uniform", "distance"):
        raise ValueError(f'weights={weights!r}: pass "uniform", "distance" or a function of the distances')


def announce_unanswered(rows: Integers, outcome: str, whose: str = "query") -> None:
    """Name the rows that found no neighbour, and what they get instead."""
    if len(rows):
        problem = f"no training row can be compared with {whose} ", RowNumbers(rows), f", so {outcome}"
        announce(*problem, remedy=("fill in such rows, or lower ", Argument("min_overlap")))


def unanswered(neighbors: Neighbors) -> Integers:
    return np.flatnonzero(neighbors.indices[:, 0] < 0)


def base_rates(classes: Integers, class_count: int) -> Floats:
    """Each class's share of the training rows. It stands in for the vote of a query without neighbours."""
    return np.bincount(classes, minlength=class_count) / len(classes)


def decide(
    neighbors: Neighbors, weights: Weights, classes: Integers, class_count: int
) -> tuple[Integers, Floats]:
    """Each query's class and its probability, given the class of each training row."""
    best, share = winners(classes[neighbors.indices], vote_shares(neighbors, weights), class_count)
    if len(rows := unanswered(neighbors)):
        rates = base_rates(classes, class_count)
        best[rows], share[rows] = rates.argmax(), rates.max()
    return best, share


def vote_shares(neighbors: Neighbors, weights: Weights) -> Floats:
    """Each neighbour's share of the vote. A query's shares sum to 1, or to 0 if it has no neighbour."""
    distances, is_found = neighbors.distances.astype(np.float64, copy=False), neighbors.indices >= 0
    if weights == "distance":
        if (distances < 0).any():
            raise ValueError('weights="distance" needs a measure without negative distances; use "uniform"')
        # Relative to the nearest, so that nothing overflows; rows at distance 0 outvote all others.
        with np.errstate(invalid="ignore", divide="ignore"):
            strengths = np.where(distances == 0, 1.0, distances[:, :1] / distances)
    else:
        strengths = weights(distances) if callable(weights) else np.ones(distances.shape)
    strengths = np.where(is_found, strengths, 0)
    totals = strengths.sum(axis=1, keepdims=True)
    totals[~is_found[:, 0]] = 1
    if not (np.isfinite(totals) & (totals > 0)).all() or (strengths < 0).any():
        raise ValueError("weights must give finite numbers, none negative and not all 0, for each query")
    return np.asarray(strengths / totals)


def class_shares(votes: Integers, shares: Floats, class_count: int) -> Floats:
    """For each query and class, the total share of the neighbours that vote for it."""
    cells = votes + class_count * np.arange(len(votes))[:, None]
    totals = np.bincount(cells.ravel(), shares.ravel(), len(votes) * class_count)
    return np.minimum(totals, 1.0).reshape(len(votes), class_count)


def winners(votes: Integers, shares: Floats, class_count: int) -> tuple[Integers, Floats]:
    """Each query's winning class, and its share of the vote. A tie goes to the lowest class."""
    queries, k = np.arange(len(votes)), votes.shape[1]
    if class_count <= 8 * k:
        totals = class_shares(votes, shares, class_count)
        return totals.argmax(axis=1), totals.max(axis=1)
    # A table of every class would be mostly zeros, so renumber each query's own classes from 0, in order.
    order = votes.argsort(axis=1, kind="stable")
    votes, shares = np.take_along_axis(votes, order, 1), np.take_along_axis(shares, order, 1)
    local = np.cumsum(np.diff(votes, axis=1, prepend=-1) > 0, axis=1) - 1
    best, share = winners(local, shares, k)
    return votes[queries, (local == best[:, None]).argmax(axis=1)], share
