"""A saved index in the place of a table. It holds only the columns that are compared, and the ids."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from nearkin.base.caching import cached_property
from nearkin.base.faults import Fault
from nearkin.base.wording import quote
from nearkin.cli.options import Comparing, require_column
from nearkin.cli.searched import SearchedTable
from nearkin.files.cells import Cells
from nearkin.files.read import TableFile
from nearkin.files.reference import find_column
from nearkin.search.index import Index
from nearkin.search.saved.archive import read_index
from nearkin.tables.text.spelling import Spelling

_FIXED_OPTIONS = ("schema", "kind", "weight", "id", "metric", "param", "missing")


def how_it_was_read(file: TableFile) -> dict[str, Any]:
    """What is needed to read queries as this file was read."""
    singles = [name for name, dtype in file.frame.schema.items() if dtype == pl.Float32]
    return {"spellings": file.spellings, "separator": file.cells.separator, "float32": singles}


class SavedTable(SearchedTable):
    def __init__(self, path: str, comparing: Comparing, min_overlap: float | None) -> None:
        saved = read_index(path)
        comparing.note_input(path, "reference")
        self.path, self.reading = path, saved.reading or {}
        self.index = Index._from_saved(saved, comparing.jobs)
        if min_overlap is not None:
            self.index = self.index.subset(min_overlap=min_overlap)
        schema, self.names = self.index.schema, list(saved.reference.rows.names)
        self.table = self.index.fitted.table
        self.id_column: Any = schema.id_column if schema and saved.ids is not None else None
        self.has_names = schema is not None and all(isinstance(name, str) for name in schema)
        fixed = [name for name in _FIXED_OPTIONS if getattr(comparing, name)]
        held = [str(name) for name in (*self.names, self.id_column) if name is not None]
        if any(find_column(name, held) for name in comparing.ignore or ()):
            fixed.append("ignore")
        if fixed:
            remedy = "leave it out, or give it to nearkin index"
            raise Fault(f"--{fixed[0]} cannot change {path}, which is a saved index", remedy=remedy)

    def cells(self, row: int) -> dict[Any, Any]:
        ids = {} if self.index.ids is None else {self.id_column: self.index.ids[row : row + 1].tolist()[0]}
        return self.index.record(row) | ids

    @cached_property
    def file(self) -> TableFile:  # type: ignore[override]
        """Stands for the table when queries are read: each column has its levels, or else its two ends."""
        if self.table is None or not self.has_names:
            remedy = "give --row, or --queries with the same columns in the same order"
            raise Fault(f"the columns of {self.path} have no names", remedy=remedy)
        names = list(self.table.schema)
        columns = [self._column(name, examples_only=True) for name in names]
        height = max(map(len, columns))
        frame = pl.DataFrame([column.extend_constant(None, height - len(column)) for column in columns])
        spellings = {name: Spelling("text") for name in names if name not in (*self.names, self.id_column)}
        for name, column in self.table.columns.items():
            if column.takes_quantities and column.spelling.holds in (
                "numbers",
                "dates",
                "zoned dates",
                "months",
            ):
                spellings[str(name)] = column.spelling  # as a dataframe's text was parsed
        cells = Cells(self.path, pl.DataFrame(), separator=self.reading.get("separator"), has_types=True)
        return TableFile(frame, spellings | self.reading.get("spellings", {}), cells)

    def with_columns(self, names: Iterable[str]) -> TableFile:
        like = self.file
        found = {require_column("--where", name, like.frame) for name in names}
        for name in found - {*self.names, self.id_column}:
            raise Fault(f"--where: {self.path} does not hold the column {quote(name)}, which is not compared")
        return replace(like, frame=pl.DataFrame([self._column(name, examples_only=False) for name in found]))

    def as_queries(self, frame: pl.DataFrame) -> Any:
        """The columns of an array are matched by position."""
        return frame if self.has_names else frame.to_numpy()

    def _column(self, name: str, *, examples_only: bool) -> pl.Series:
        assert self.table is not None
        if name not in self.names:
            ids = self.index.ids if name == self.id_column and self.index.ids is not None else np.empty(0)
            return pl.Series(name, ids[: 1000 if examples_only else None].tolist(), strict=False)
        column = self.table.columns[name]
        encoded = self.index.fitted.encoded(self.index.rows(slice(None)), self.names.index(name))
        if examples_only and len(known := np.flatnonzero(~np.isnan(encoded[0]))):
            first = encoded[0, known]
            if column.takes_quantities:
                encoded = encoded[:, known[[first.argmin(), first.argmax()]]]
            else:
                encoded = encoded[:, known[np.unique(first, return_index=True)[1]]]
        series = pl.Series(name, column.values(encoded).tolist(), strict=False)
        return series.cast(pl.Float32) if name in self.reading.get("float32", ()) else series
