"""Arguments that have a value for each column, such as `w` and `V`. Labels go before positions."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from nearkin.base.arrays import Floats
from nearkin.base.wording import column_listing, quote, suggestion
from nearkin.inputs.arrays import per_column


def weights_by_name(w: Any, names: Sequence[Hashable]) -> Any:
    """The weights as a dict. They are left as they are if they are not for all these columns."""
    known = set(names)
    if not (isinstance(w, Mapping) or _are_names(getattr(w, "index", None), known)):
        if np.shape(w) != (len(names),):
            return w  # one for each column that is used
        return dict(zip(names, per_column("w", w, len(names)).tolist(), strict=True))
    by_name = dict(w.items())
    for name in (name for name in by_name if name not in known):
        raise ValueError(
            f"w names the column {quote(name)}, which the table lacks; {suggestion(name, names)}"
        )
    return by_name


def weights_in_order(w: Any, names: Sequence[Hashable], of_kinds: Floats | None = None) -> Floats | None:
    """`w` times the weights that the columns' kinds have, or None where there are neither."""
    if w is None:
        return None if of_kinds is None or (of_kinds == 1).all() else of_kinds
    weights = per_column("w", [w.get(name, 1) for name in names] if isinstance(w, dict) else w, len(names))
    if not weights.any():
        raise ValueError("w is all zero, which leaves no column to compare")
    return weights if of_kinds is None else of_kinds * weights


def parameter_in_order(name: str, value: Any, names: Sequence[Hashable], *, is_built_in: bool) -> Any:
    """A series or a square dataframe, as an array in the order of a table's columns.

    So is a dict, unless the measure is the user's own, for which it may mean anything.
    """
    if isinstance(value, Mapping) and is_built_in:
        return np.array(list(value.values()))[_positions(name, value, names)]
    if not hasattr(value, "iloc") or not _are_names(value.axes[-1], known := set(names)):
        return value
    columns = _positions(name, value.axes[-1], names)
    if value.ndim == 1:
        return value.to_numpy()[columns]
    if _are_names(value.index, known):
        return value.to_numpy()[np.ix_(_positions(name, value.index, names), columns)]
    return value.to_numpy()[np.ix_(columns, columns)] if len(value) == value.shape[1] else value


def _are_names(labels: Any, known: set[Hashable]) -> bool:
    """Whether a pandas index names columns, and does not merely count its values."""
    if not getattr(labels, "is_unique", False) or list(labels) == list(range(len(labels))):
        return False
    return any(isinstance(label, str) for label in labels) or known <= set(labels)


def _positions(name: str, labels: Any, names: Sequence[Hashable]) -> list[int]:
    position = {label: at for at, label in enumerate(labels)}
    if absent := [column for column in names if column not in position]:
        raise ValueError(f"{name} has no value for {column_listing(absent)}; an array would go by position")
    return [position[column] for column in names]
