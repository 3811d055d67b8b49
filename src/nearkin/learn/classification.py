"""Predict one column of a Polars table from its others, and cross-validate doing so."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from nearkin.base.arrays import Floats, Integers
from nearkin.base.faults import Fault, announce, silenced
from nearkin.base.wording import Argument, Declaration, RowNumbers, counted, quote
from nearkin.learn.checks import check_count
from nearkin.learn.voting import (
    BASE_RATES,
    announce_unanswered,
    check_weights,
    decide,
    unanswered,
)
from nearkin.search.index import Index
from nearkin.tables.frames import read_series
from nearkin.tables.inference import infer_schema
from nearkin.tables.kinds.ignore import Ignore
from nearkin.tables.levels import as_number
from nearkin.tables.schema import Schema

MOST_NUMERIC_CLASSES = (
    30  # more would let more quantities pass as classes, and fewer would refuse more scores
)
_CUT_FIRST = "cut a quantity into ranges first, with: nearkin prepare --bin"


@dataclass
class Evaluation:
    """Each labelled row's class, and the one predicted when it was held out."""

    classes: list[Any]
    actual: Integers
    predicted: Integers
    folds: int

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.actual == self.predicted))

    @property
    def sizes(self) -> Integers:
        return np.bincount(self.actual)

    @property
    def recalls(self) -> Floats:
        return np.bincount(self.actual, self.actual == self.predicted) / self.sizes

    @property
    def balanced_accuracy(self) -> float:
        """The mean over classes of the share of their rows that are predicted right."""
        return float(self.recalls.mean())

    @property
    def baseline(self) -> float:
        """The accuracy of always answering the commonest class."""
        return float(self.sizes.max() / len(self.actual))

    def confusion(self) -> Integers:
        """Counts of rows by actual class (down) and predicted class (across)."""
        count = len(self.classes)
        cells = self.actual * count + self.predicted
        return np.bincount(cells, minlength=count * count).reshape(count, count)


class ColumnClassifier:
    """Predicts a target column by a vote of the nearest labelled rows. The target is never compared."""

    def __init__(
        self, table: pl.DataFrame, target: str, k: int, weights: str, *, schema: Schema, **options: Any
    ) -> None:
        check_count("k", k)
        check_weights(weights)
        self.target, self.k, self.weights, self.options = target, k, weights, options
        self.classes, codes = _read_classes(table[target])
        self.rows = np.flatnonzero(codes >= 0)
        if len(self.classes) < 2:
            raise ValueError(
                f"column {quote(target)} has fewer than two classes, so there is nothing to predict"
            )
        if not (target in schema and schema[target].takes == "labels") and _is_continuous(
            self.classes, target
        ):
            remedy = (_CUT_FIRST, "; or if each value is a class, ", Declaration("nominal", target))
            raise Fault(
                f"column {quote(target)} is a quantity with {len(self.classes):,} values, not classes",
                remedy=remedy,
            )
        if len(unlabelled := np.flatnonzero(codes < 0)):
            announce("left out ", RowNumbers(unlabelled), f", where {quote(target)} is missing")
        id_column = None if schema.id_column == target else schema.id_column
        schema = Schema({**schema, target: Ignore()}, id_column=id_column)
        self.table, self.codes = table[self.rows], codes[self.rows]
        # Index the whole table first, so that a message about a cell gives its row in the file.
        self.index = Index(table, schema=schema, **options).subset(self.rows)

    def predict(self, queries: pl.DataFrame, *, progress: bool = False) -> pl.DataFrame:
        """For each query: the prediction, its share of the vote, and the rows that voted, numbered from 1."""
        self._check_enough(len(self.rows))
        queries = queries.drop(self.target, strict=False)
        neighbors = self.index.nearest(queries, k=self.k, progress=progress)
        best, shares = decide(neighbors, self.weights, self.codes, len(self.classes))
        announce_unanswered(unanswered(neighbors), BASE_RATES)
        columns = {"query_row": pl.Series(np.arange(1, len(queries) + 1))}
        id_column = self.index.schema and self.index.schema.id_column
        ids = self.table[str(id_column)] if id_column else None
        if ids is not None and ids.name in queries.columns:
            columns["query_id"] = queries[ids.name]
        columns["prediction"] = _pick(self.classes, best)
        columns["probability"] = pl.Series(shares)
        for rank, found in enumerate(neighbors.indices.T, 1):
            distances = np.where(found < 0, np.nan, neighbors.distances[:, rank - 1])
            columns[f"neighbor{rank}_row"] = _pick(self.rows + 1, found)
            if ids is not None:
                columns[f"neighbor{rank}_id"] = _pick(ids, found)
            columns[f"neighbor{rank}_class"] = _pick(self.classes, np.where(found < 0, -1, self.codes[found]))
            columns[f"neighbor{rank}_distance"] = pl.Series(distances, nan_to_null=True)
        return pl.DataFrame(columns)

    def cross_validate(self, folds: int, rng: np.random.Generator) -> Evaluation:
        """Predict each fold from the others, on their scales. Each class is spread evenly over the folds."""
        check_count("folds", folds, least=2)
        if 2 * len(self.classes) > len(self.rows):
            problem = f"has {len(self.classes):,} values in {len(self.rows):,} rows, too many to be classes"
            raise Fault(f"column {quote(self.target)} {problem}", remedy=_CUT_FIRST)
        folds, order = min(folds, len(self.rows)), rng.permutation(len(self.rows))
        fold_of, predicted = np.empty_like(order), np.empty_like(order)
        fold_of[order[np.argsort(self.codes[order], kind="stable")]] = np.arange(len(order)) % folds
        self._check_enough(int(np.count_nonzero(fold_of)))
        is_unanswered = np.zeros(len(order), bool)
        for fold in range(folds):
            held_out = fold_of == fold
            with silenced():
                index = Index(self.table.filter(~held_out), schema=self.index.schema, **self.options)
                neighbors = index.nearest(self.table.filter(held_out), k=self.k)
            predicted[held_out] = decide(neighbors, self.weights, self.codes[~held_out], len(self.classes))[0]
            is_unanswered[held_out] = neighbors.indices[:, 0] < 0
        announce_unanswered(self.rows[is_unanswered], BASE_RATES, "held-out")
        return Evaluation(self.classes, self.codes, predicted, folds)

    def _check_enough(self, voters: int) -> None:
        if self.k > voters:
            raise Fault(Argument("k"), f" is {self.k}, but only {counted(voters, 'labelled row')} can vote")


def _read_classes(cells: pl.Series) -> tuple[list[Any], Integers]:
    """The classes that occur, sorted, and each row's position among them (-1 for a gap)."""
    if cells.dtype == pl.String:
        cells = cells.str.strip_chars().replace("", None)
    levels, codes = read_series(cells).factorized
    used = sorted(np.unique(codes[codes >= 0]).tolist(), key=levels.__getitem__)
    positions = np.full(len(levels) + 1, -1)
    positions[used] = np.arange(len(used))
    return [levels[code] for code in used], positions[codes]


def _is_continuous(classes: list[Any], name: str) -> bool:
    """Whether many values spell a quantity, and are not just classes numbered from 0 or 1."""
    if len(classes) <= MOST_NUMERIC_CLASSES:
        return False
    if {as_number(value) for value in classes} in ({*range(first, first + len(classes))} for first in (0, 1)):
        return False
    with silenced():  # each value is given twice, so that none of them looks like an identifier
        return infer_schema({name: classes * 2})[name].takes == "quantities"


def _pick(values: Any, positions: Integers) -> pl.Series:
    """The values at these positions, with a gap for each -1."""
    return pl.Series(values, strict=False).gather(pl.Series(positions).replace(-1, None))
