"""Cells of held-out rows that do not fit what inference made of the training rows' text.

The training rows may hold only "4" and "6" cylinders, and a held-out row "rotary". Its table is sound, so the
cell must not end a cross-validation.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from nearkin.base.faults import Fault, announce
from nearkin.base.wording import Declaration, listing
from nearkin.tables.column import Column
from nearkin.tables.fitted_column import FittedColumn
from nearkin.tables.fitted_table import FittedTable


def misfits_as_gaps(table: FittedTable, queries: Any) -> Any:
    """The queries, with a gap and a notice for each cell that a guessed kind cannot read."""
    if not table.guessed:
        return queries
    cells, mended = table.read(queries, "queries", partial=True), {}
    for name in table.guessed:
        fitted = table.columns[name]
        if name not in cells or (column := cells[name]).levels is None or _reads(fitted, column):
            continue
        codes = np.unique(column.values)
        misfits = [code for code in codes[codes >= 0].tolist() if not _reads(fitted, _one_cell(column, code))]
        mended[name] = replace(column, values=np.where(np.isin(column.values, misfits), -1, column.values))
        words = listing(column.levels[code] for code in misfits)
        problem = (
            f"took {words} as missing, since the training rows made the column {table.schema[name].name}"
        )
        announce(problem, remedy=("to compare all its values, ", Declaration("nominal")), column=name)
    return cells.replacing(mended) if mended else queries


def _one_cell(column: Column, code: int) -> Column:
    assert column.levels is not None
    return replace(column, values=np.zeros(1, np.intp), levels=[column.levels[code]])


def _reads(fitted: FittedColumn, column: Column) -> bool:
    try:
        fitted.read(column)
    except Fault:
        return False
    return True
