"""FasterPAM (Schubert and Rousseeuw, 2021): swap medoids eagerly, judging all k removals at once.

One change from the paper: a batch of candidates is screened together. The matrix is symmetric, so
their distances to a row lie side by side, and the loop vectorises. Those that promise a gain are
then judged again one by one, best first, and swapped in at once if they still do.
"""

import numpy as np

from nearkin.base.arrays import Floats, Integers
from nearkin.base.jit import jit
from nearkin.base.threads import stop_if_cancelled

LARGEST_BATCH = 512  # larger batches read the matrix faster, but their screening goes out of date sooner
MOST_FAILURES = 4  # before a batch is dropped: larger finds more swaps, but each failure wastes a pass
# A gain below this share of the cost is rounding, and taking it could make swaps go in circles.
LEAST_GAIN = 1e-11


def spread_out_start(matrix: Floats, k: int, rng: np.random.Generator) -> Integers:
    """k different rows, each drawn in proportion to its distance from those before it."""
    medoids = np.empty(k, np.intp)
    _pick_spread_out(matrix, rng.random(k), medoids, np.full(len(matrix), np.inf))
    return medoids


def faster_pam(matrix: Floats, start: Integers) -> tuple[Integers, float]:
    """Medoids that no single swap improves, and their cost, for a symmetric matrix with a zero diagonal."""
    count, medoids = len(matrix), start.copy()
    batch = min(LARGEST_BATCH, max(64, count // 4))
    # For each row, the slots in `medoids` of its nearest two, and its distances to them.
    slots, costs = np.zeros((2, count), np.intp), np.full((2, count), np.inf)
    _replace(matrix, medoids, 0, medoids[0], slots, costs)
    changes = np.empty((len(medoids) + 1, batch))
    first = unimproved = 0
    while unimproved < count:
        stop_if_cancelled()
        width = min(batch, count - first)
        has_swapped = _improve(matrix, first, width, medoids, slots, costs, changes)
        unimproved = 0 if has_swapped else unimproved + width
        first = (first + width) % count
    return medoids, float(costs[0].sum())


@jit
def _pick_spread_out(matrix: Floats, draws: Floats, medoids: Integers, to_nearest: Floats) -> None:
    row = int(draws[0] * len(matrix))
    for slot in range(len(medoids)):
        medoids[slot] = row
        to_nearest[row] = -1.0  # marks a medoid
        total = 0.0
        for other in range(len(matrix)):
            to_nearest[other] = min(to_nearest[other], matrix[row, other])
            total += max(to_nearest[other], 0.0)
        remaining = total * draws[(slot + 1) % len(draws)]
        for other in range(len(matrix)):
            if to_nearest[other] >= 0:
                row = other
                remaining -= to_nearest[other]
                if remaining < 0:
                    break


@jit
def _screen(matrix: Floats, first: int, width: int, slots: Integers, costs: Floats, changes: Floats) -> None:
    """Per candidate, fill `changes` with the cost of removing each medoid and, last, of the addition."""
    changes.fill(0.0)
    shared = changes[-1]
    for row in range(len(matrix)):
        distances, own = matrix[row, first : first + width], changes[slots[0, row]]
        nearest, second = costs[0, row], costs[1, row]
        for j in range(width):
            closer = distances[j] if distances[j] < nearest else nearest
            fallback = distances[j] if distances[j] < second else second
            shared[j] += closer - nearest
            own[j] += fallback - closer


@jit
def _improve(
    matrix: Floats, first: int, width: int, medoids: Integers, slots: Integers, costs: Floats, changes: Floats
) -> bool:
    """Try `width` candidates from row `first` on, and make the swaps that help. True if any did."""
    _screen(matrix, first, width, slots, costs, changes)
    k, cost = len(medoids), 0.0
    for row in range(len(matrix)):
        cost += costs[0, row]
    promised, losses = changes[0], np.empty(k)
    for slot in range(1, k):
        for j in range(width):
            promised[j] = min(promised[j], changes[slot, j])
    for j in range(width):
        promised[j] += changes[k, j]

    has_swapped, failures = False, 0
    while failures < MOST_FAILURES:
        best = _least(promised[:width])
        if promised[best] >= -LEAST_GAIN * cost:
            break
        promised[best] = 0.0
        candidate, shared = first + best, 0.0
        losses.fill(0.0)
        for row in range(len(matrix)):
            closer = min(matrix[candidate, row], costs[0, row])
            shared += closer - costs[0, row]
            losses[slots[0, row]] += min(matrix[candidate, row], costs[1, row]) - closer
        slot = _least(losses)
        if shared + losses[slot] < -LEAST_GAIN * cost:
            _replace(matrix, medoids, slot, candidate, slots, costs)
            has_swapped, failures = True, 0
        else:
            failures += 1
    return has_swapped


@jit
def _least(values: Floats) -> int:
    """As `argmin`, which takes Numba much longer to compile."""
    best = 0
    for position in range(len(values)):
        if values[position] < values[best]:
            best = position
    return best


@jit
def _replace(
    matrix: Floats, medoids: Integers, slot: int, candidate: int, slots: Integers, costs: Floats
) -> None:
    """Put `candidate` in `slot`. Only rows that relied on the old medoid look at all the others."""
    medoids[slot] = candidate
    for row in range(len(matrix)):
        first, last = slot, slot + 1
        if slots[0, row] == slot or slots[1, row] == slot:
            first, last = 0, len(medoids)
            costs[0, row] = costs[1, row] = np.inf
        for other in range(first, last):
            distance = matrix[medoids[other], row]
            if distance < costs[0, row]:
                slots[1, row], costs[1, row] = slots[0, row], costs[0, row]
                slots[0, row], costs[0, row] = other, distance
            elif distance < costs[1, row]:
                slots[1, row], costs[1, row] = other, distance
