"""The table that `nearkin nearest` searches. `saved.py` has its counterpart for a saved index."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from nearkin.base.caching import cached_property
from nearkin.cli.options import Comparing
from nearkin.files.read import TableFile
from nearkin.search.index import Index


class SearchedTable:
    has_names = True

    def __init__(self, file: TableFile, comparing: Comparing, min_overlap: float | None = None) -> None:
        self.file, self.comparing, self.min_overlap = file, comparing, min_overlap

    @cached_property
    def index(self) -> Index:
        """Built on first use, so that a fault in the queries is reported before the long work."""
        return Index(self.file.frame, **self.comparing.arguments(self.file.frame, self.min_overlap))

    def cells(self, row: int) -> dict[Any, Any]:
        return self.file.frame.row(row, named=True)

    def with_columns(self, names: Iterable[str]) -> TableFile:
        """A table that has at least these columns in full."""
        return self.file

    def as_queries(self, frame: pl.DataFrame) -> Any:
        return frame
