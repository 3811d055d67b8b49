"""Chain the transformers on a Polars table, from steps written as on the command line."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from nearkin.base.faults import Fault
from nearkin.base.wording import quote, suggestion
from nearkin.preprocessing.base import Transformer
from nearkin.preprocessing.codes import CODES
from nearkin.preprocessing.cuts import SUPERVISED
from nearkin.preprocessing.discretizer import STRATEGIES, Discretizer
from nearkin.preprocessing.encoder import BinaryEncoder
from nearkin.preprocessing.scaler import METHODS, Scaler
from nearkin.tables.kinds.ordinal import Ordinal

# This name stands for every column that suits the step and that no other step uses.
EVERY = "*"


def _split(text: str, choices: Iterable[str]) -> tuple[str, list[str]]:
    word, _, details = (part.strip() for part in text.partition(":"))
    if word not in choices:
        raise ValueError(f"{quote(word)} is not known; {suggestion(word, choices)}")
    return word, [detail.strip() for detail in details.split(",")] if details else []


def parse_binning(text: str) -> Discretizer:
    """Read ``STRATEGY``, ``STRATEGY:N`` or ``edges:A,B``. A file holds the bins as plain numbers."""
    strategy, details = _split(text, (*STRATEGIES, "edges"))
    if strategy == "edges" and details:
        return Discretizer(edges=details, categorical=False)
    if strategy == "mdlp" and details:
        raise ValueError('"mdlp" chooses the number of bins itself; to set it, use "entropy"')
    if strategy == "edges" or len(details) > 1 or not all(n.isdecimal() and int(n) for n in details):
        raise ValueError(f"{quote(text)} is not understood; write it like quantile:4 or edges:10,20")
    return Discretizer(strategy, *map(int, details), categorical=False)


def parse_scaling(text: str) -> Scaler:
    """Read a method, or ``zscore:DDOF``, ``minmax:LOW,HIGH``, ``log:BASE`` or ``power:EXPONENT``."""
    method, details = _split(text, METHODS)
    if not details:
        return Scaler(method)
    try:
        numbers = tuple(map(float, details))
        argument = {"zscore": "ddof", "minmax": "feature_range", "log": "base", "power": "exponent"}[method]
        (value,) = [numbers] if method == "minmax" else numbers
    except (KeyError, ValueError):
        raise ValueError(
            f"{quote(text)} is not understood; the forms with details are zscore:DDOF, minmax:LOW,HIGH, "
            "log:BASE and power:EXPONENT"
        ) from None
    settings: dict[str, Any] = {argument: value}
    return Scaler(method, **settings)


def parse_code(text: str) -> BinaryEncoder:
    if text not in CODES:
        raise ValueError(f"{quote(text)} is not known; {suggestion(text, CODES)}")
    return BinaryEncoder(text)


@dataclass
class Recipe:
    """For each column, how to bin it, and then how to scale or encode it.

    Each of `bins`, `scales` and `codes` maps a column's name, or `EVERY`, to a transformer. Fitting
    leaves a fitted one under each column's name.
    """

    bins: dict[str, Discretizer] = field(default_factory=dict)
    scales: dict[str, Scaler] = field(default_factory=dict)
    codes: dict[str, BinaryEncoder] = field(default_factory=dict)
    target: str | None = None

    def fit(self, table: pl.DataFrame, schema: Mapping[str, Any]) -> None:
        if both := [name for name in self.scales if name in self.codes and name != EVERY]:
            raise Fault("it cannot be both scaled and encoded", remedy="choose one", column=both[0])
        if self.target is None and (needy := [b for b in self.bins.values() if b.strategy in SUPERVISED]):
            raise ValueError(f'"{needy[0].strategy}" bins by class; name the column of classes with --target')
        classes = None if self.target is None else table.get_column(self.target)
        kinds = dict(schema)
        self.bins = self._fitted(self.bins, table, kinds, classes, taken=self.scales)
        if self.scales or self.codes:
            table = self._binned(table)
        # Bins are declared as levels, so that an empty bin still gets its bits.
        levels = {name: Ordinal(range(bins.n_bins_[0])) for name, bins in self.bins.items()}
        amounts = dict.fromkeys(levels, "ratio")
        self.scales = self._fitted(self.scales, table, kinds | amounts, taken=[*self.bins, *self.codes])
        self.codes = self._fitted(self.codes, table, kinds | levels, taken=self.scales)

    def _fitted(
        self,
        steps: Mapping[str, Transformer],
        table: pl.DataFrame,
        kinds: Mapping[str, Any],
        classes: pl.Series | None = None,
        *,
        taken: Iterable[str],
    ) -> dict[str, Any]:
        def fit(step: Transformer, names: list[str], columns: list[str] | None) -> Any:
            schema = {name: kinds[name] for name in names if name in kinds}
            settings = step.get_params(deep=False) | {"columns": columns, "schema": schema}
            # Not `select`, which takes some names for patterns.
            return type(step)(**settings).fit(pl.DataFrame([table[name] for name in names]), classes)

        steps = dict(steps)
        if EVERY in steps and EVERY not in table.columns:
            step = steps.pop(EVERY)
            used = {*taken, *steps, self.target}
            if free := [name for name in table.columns if name not in used]:
                steps |= dict.fromkeys(fit(type(step)(), free, None).columns_, step)
        return {name: fit(steps[name], [name], [name]) for name in table.columns if name in steps}

    def apply(self, table: pl.DataFrame, *, labels: bool = False) -> pl.DataFrame:
        """The prepared table. With `labels`, bins get labels, unless they are then scaled or encoded."""
        present = set(table.columns)
        if absent := [name for name in (*self.bins, *self.scales, *self.codes) if name not in present]:
            raise ValueError(f"the table has no column {quote(absent[0])}, which the fitted one has")
        final = {name: step for name, step in self.bins.items() if name not in self.scales | self.codes}
        table = self._binned(table)
        table = _replaced(table, final if labels else {}, _bin_labels)
        table = _replaced(table, self.scales, Scaler.transform)
        return _replaced(table, self.codes, lambda step, column: step.transform(column).cast(pl.Int8))

    def _binned(self, table: pl.DataFrame) -> pl.DataFrame:
        return _replaced(table, self.bins, lambda step, column: step.transform(column).cast(pl.Int32))


def _replaced(
    table: pl.DataFrame, steps: Mapping[str, Any], apply: Callable[[Any, pl.DataFrame], pl.DataFrame]
) -> pl.DataFrame:
    columns: dict[str, pl.Series] = {}
    for old in table.get_columns():
        for new in apply(steps[old.name], old.to_frame()).get_columns() if old.name in steps else [old]:
            if columns.setdefault(new.name, new) is not new:
                raise ValueError(f"the result would have more than one column {quote(new.name)}; rename one")
    return pl.DataFrame(list(columns.values()))


def _bin_labels(step: Discretizer, numbers: pl.DataFrame) -> pl.DataFrame:
    return pl.Series(numbers.columns[0], step.bin_labels_[0]).gather(numbers.to_series()).to_frame()
