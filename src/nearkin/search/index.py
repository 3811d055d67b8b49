"""Exact search for the nearest rows, or for all within a radius."""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from nearkin.base.arrays import Floats, Integers
from nearkin.base.atomic import PathLike
from nearkin.base.faults import Fault
from nearkin.base.memory import require_memory
from nearkin.base.progress import working
from nearkin.base.threads import Work, thread_count
from nearkin.base.wording import Argument
from nearkin.engine.matrix import fill_matrix
from nearkin.fitted.fit import fit
from nearkin.fitted.fitted import Fitted, Metric, Request
from nearkin.fitted.numeric import OnNumbers
from nearkin.inputs.rows import Rows
from nearkin.pairwise.calls import as_one_row
from nearkin.pairwise.matrices import DOUBLE, condensed, matrix, natural_dtype, result_dtype, result_space
from nearkin.search.explanation import Explanation
from nearkin.search.listing import listings
from nearkin.search.reference import Queries, Reference, Saved
from nearkin.tables.frames import column_values, frame_like, is_table, library_of, read_columns

if TYPE_CHECKING:
    from nearkin.catalogue.measure import Measure
    from nearkin.tables.schema import Schema


class Neighbors(NamedTuple):
    """For each query, its neighbours from the nearest on. Where there are too few: inf and -1."""

    distances: Floats
    indices: Integers


class Index:
    """A reference table that can be searched, exactly.

    Neighbours come in the order of (distance, row number). Scales are learned from the reference alone,
    so an answer never depends on the other queries. Threads may share an index, and `save` keeps it.

    Parameters
    ----------
    reference : table, array, sparse matrix or Bits
        The rows to search. They are copied, unless they are a memory map.
    metric : str, Measure or callable, optional
        By default "gower" for a table, "jaccard" for bits and booleans, and "euclidean" otherwise.
    schema : Schema, path or dict, optional
        The kinds of some or all of a table's columns; the others are inferred.
    id_column : optional
        The column whose values label the rows in results. It is not compared, unless `schema` lists it.
        By default it is an identifier that inference finds, but never a column that `schema` ignores.
    min_overlap : float
        A row is a candidate only if it has values for this share of the weight that the query has
        values for. Otherwise nearly empty rows would top every list.
    n_jobs : int, optional
        Threads to use; by default every core that the process may use.
    missing : {"average", "skip", "raise", "propagate"}, optional
        Under gower, a row's gap counts by default as the query's average difference from the column's known
        values. "skip" is the textbook rule, which leaves that column out of the pair.
    **params
        The measure's own, and `w`, as in `pairwise_distances`.

    Examples
    --------
    >>> index = Index({"mass": [2.0, 4.0, 6.0], "colour": ["red", "green", "blue"]})
    >>> index.nearest({"mass": 5.0, "colour": "blue"}, k=2)
    Neighbors(distances=array([[0.125, 0.625]]), indices=array([[2, 1]]))
    """

    _keeps_a_copy = _is_search = True

    def __init__(
        self,
        reference: Any,
        metric: Metric | None = None,
        *,
        schema: Any = None,
        id_column: Hashable | None = None,
        min_overlap: float = 0.5,
        n_jobs: int | None = None,
        missing: str | None = None,
        **params: Any,
    ) -> None:
        self.n_jobs, work = n_jobs, Work(n_jobs)
        thread_count(n_jobs)
        if id_column is not None:
            from nearkin.tables.schema import declared_schema

            if not is_table(reference):
                raise TypeError("id_column needs a table with named columns, and the reference is none")
            schema = declared_schema(schema, list(read_columns(reference)), id_column)
        request = Request(metric, params, schema, missing, is_search=self._is_search)
        fitted, (rows,) = fit([("reference", reference)], request, work)
        if self._keeps_a_copy and not rows.is_on_disk and isinstance(fitted, OnNumbers):
            rows = rows._replace(values=rows.values.copy())
        self._reference = Reference(fitted, rows, checked_overlap(min_overlap))
        self._reference.searcher(fitted.plan(rows, rows), work, announcing=True)
        self._library, self.ids = library_of(reference), self._ids_of(reference)

    def save(self, path: PathLike) -> None:
        """Write the index to one file, whole or not at all. The file holds no code, and `load` opens it.

        Examples
        --------
        >>> Index({"mass": [2.0, 4.0, 6.0]}).save(path := getfixture("tmp_path") / "masses.nearkin")
        >>> Index.load(path).nearest({"mass": 5.0}, k=1)
        Neighbors(distances=array([[0.25]]), indices=array([[1]]))
        """
        from nearkin.search.saved.archive import write_index

        write_index(path, self._as_saved(), Work(self.n_jobs))

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        metric: Metric | None = None,
        allow_pickle: bool = False,
        n_jobs: int | None = None,
    ) -> Index:
        """Open a saved index. It gives the answers that it gave when it was saved, and learns nothing again.

        Parameters
        ----------
        path : str or path
        metric : Measure or callable, optional
            Your own measure, if the index has one.
        allow_pickle : bool
            Also open an index that nearkin 0.1.0 pickled. A pickle can run any code, so it must be trusted.
        n_jobs : int, optional
        """
        from nearkin.search.saved import archive, old_pickle

        if not old_pickle.is_pickle(path):
            return cls._from_saved(archive.read_index(path, metric), n_jobs)
        if not allow_pickle:
            remedy = "if you trust it, open it with Index.load(path, allow_pickle=True), and save that"
            raise Fault(f"{path} is a pickle, which can run any code when it is opened", remedy=remedy)
        return cls._from_saved(old_pickle.read_old_pickle(path), n_jobs)

    def _as_saved(self) -> Saved:
        return Saved(self._reference, self.ids, self._library)

    @classmethod
    def _from_saved(cls, saved: Saved, n_jobs: int | None) -> Index:
        thread_count(n_jobs)
        index = cls.__new__(cls)
        index._reference, index.ids, index._library, index.n_jobs = *saved[:3], n_jobs
        return index

    @property
    def fitted(self) -> Fitted:
        """The measure with what it has learned."""
        return self._reference.fitted

    @property
    def metric(self) -> str:
        return self.fitted.name

    @property
    def measure(self) -> Measure | None:
        """None for a plain function."""
        return self.fitted.measure

    @property
    def schema(self) -> Schema | None:
        """None for an array."""
        return self.fitted.schema

    @property
    def min_overlap(self) -> float:
        return self._reference.min_overlap

    def __len__(self) -> int:
        return self._reference.rows.size

    def __repr__(self) -> str:
        columns = len(self._reference.rows.names)
        head = f"Index of {len(self):,} rows and {columns:,} columns, by {self.metric}"
        return head if self.schema is None else f"{head}\n{self.schema!r}"

    def nearest(self, queries: Any = None, k: int = 5, *, progress: bool = False) -> Neighbors:
        """The k nearest rows of each query.

        Queries are rows like the reference's, or one ``{column: value}`` dict, and may leave columns out.
        Without them, each row is searched against the others.
        """
        asked = self._queries(queries)
        self._reference.check_k(k, asked)
        count = asked.rows.size
        what, size = f"a result of {count:,} x {k:,} neighbours", (8 + asked.dtype.itemsize) * count * int(k)
        require_memory(size, what, "use a smaller k, or Index.nearest_blocks")
        found = Neighbors(np.empty((count, k), asked.dtype), np.empty((count, k), np.int64))
        for start, block in self._nearest(asked, k, progress):
            if (stop := start + len(block.indices)) - start == count:
                found = block
            else:
                found.distances[start:stop], found.indices[start:stop] = block
        return found

    def nearest_blocks(
        self, queries: Any = None, k: int = 5, *, progress: bool = False
    ) -> Iterator[tuple[int, Neighbors]]:
        """`nearest` in bounded memory: yields the number of each block's first query, and its neighbours."""
        self._reference.check_k(k, asked := self._queries(queries))
        return self._nearest(asked, k, progress)

    def _nearest(self, asked: Queries, k: int, progress: bool) -> Iterator[tuple[int, Neighbors]]:
        with working(self.n_jobs, progress) as work:
            for span, distances, rows in self._reference.best_blocks(asked, k, work):
                yield span.start, Neighbors(distances.astype(asked.dtype, copy=False), rows)

    def within(self, queries: Any = None, *, radius: float, progress: bool = False) -> Any:
        """The distances of at most `radius`, as a `scipy.sparse.csr_array`. Distances of 0 are stored."""
        from scipy.sparse import csr_array, vstack

        asked = self._queries(queries)
        with working(self.n_jobs, progress) as work:
            blocks = [block for _, block in self._reference.within_blocks(asked, radius, work, is_kept=True)]
        if not blocks:
            return csr_array((0, len(self)))
        return vstack(blocks, "csr") if len(blocks) > 1 else blocks[0]

    def within_blocks(
        self, queries: Any = None, *, radius: float, progress: bool = False
    ) -> Iterator[tuple[int, Any]]:
        """`within` in bounded memory: yields the number of each block's first query, and its rows."""
        return self._lazily(partial(self._reference.within_blocks, self._queries(queries), radius), progress)

    def _lazily(self, search: Callable[[Work], Iterator[Any]], progress: bool) -> Iterator[Any]:
        """The blocks of a search, which starts, with any progress bar, when the first is asked for."""
        with working(self.n_jobs, progress) as work:
            yield from search(work)

    def neighbor_table(
        self,
        queries: Any = None,
        k: int = 5,
        *,
        radius: float | None = None,
        rows: Any = None,
        progress: bool = False,
    ) -> Any:
        """The neighbours as a dataframe of the reference's library, or else of Polars, one pair to a row.

        It is what the command line writes, so rows are numbered from 1. With `radius`, it lists all within
        that distance. `rows` picks reference rows, by position, as the queries.
        """
        blocks = list(self._listings(queries, k, radius, rows, progress))
        columns = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
        return frame_like(self._library, columns)

    def neighbor_tables(
        self,
        queries: Any = None,
        k: int = 5,
        *,
        radius: float | None = None,
        rows: Any = None,
        progress: bool = False,
    ) -> Iterator[Any]:
        """`neighbor_table` in bounded memory, as Polars dataframes."""
        return (frame_like(None, block) for block in self._listings(queries, k, radius, rows, progress))

    def _listings(
        self, queries: Any, k: int, radius: float | None, rows: Any, progress: bool
    ) -> Iterator[dict[str, NDArray[Any]]]:
        if rows is not None and queries is not None:
            raise ValueError("pass queries or rows, not both")
        asked = self._queries(queries if rows is None else self.rows(rows))
        if rows is not None:
            asked = asked._replace(excluded=self._positions(rows))
        if radius is None:
            self._reference.check_k(k, asked)
        ids = self.ids if queries is None else self._ids_of(queries), self.ids
        return self._lazily(partial(listings, self._reference, asked, k, radius, ids), progress)

    def distances(
        self,
        queries: Any = None,
        *,
        dtype: DTypeLike | None = None,
        out: Floats | None = None,
        progress: bool = False,
    ) -> Floats:
        """The whole matrix of queries by reference rows, on the index's scales and without `min_overlap`."""
        reference, asked = self._reference, self._queries(queries).rows
        dtype = result_dtype(dtype, out, asked, reference.rows)
        with working(self.n_jobs, progress) as work:
            if asked is reference.rows or (dtype == DOUBLE and asked.form == "float32"):
                return matrix(reference.fitted, asked, reference.rows, dtype, out, work)
            result = result_space((asked.size, len(self)), dtype, out, asked)
            plan, records, searcher = reference.records(asked, work, 0)
            fill_matrix(plan.rule, records, searcher.reference, result, work, is_symmetric=False)
            return result

    def condensed(self, *, dtype: DTypeLike = np.float64, progress: bool = False) -> Floats:
        """The distances between the reference's own rows, as `pdist` gives them: gaps are not averaged."""
        with working(self.n_jobs, progress) as work:
            return condensed(self.fitted, self._reference.rows, dtype, None, work)

    def paired(self, queries: Any, rows: Any) -> Floats:
        """The distance from the first query to the first of these reference rows, and so on."""
        asked, positions = self._queries(queries), self._positions(rows)
        if (count := asked.rows.size) != len(positions):
            raise ValueError(f"there are {count} queries and {len(positions)} rows, but they must be as many")
        values = self._reference.paired(asked.rows, None, positions, Work(self.n_jobs))
        return values.astype(asked.dtype, copy=False)

    def explain(self, query: Any, row: int) -> Explanation:
        """Which columns make up the distance from a query, or from a reference row given by number, to a row.

        Examples
        --------
        >>> Index({"mass": [2.0, 4.0, 6.0], "colour": ["red", "green", "blue"]}).explain(0, 1)
        column    query  row    contribution
        colour    red    green  0.5
        mass      2      4      0.25
        distance                0.75
        """
        is_row = isinstance(query, Integral)
        x = self.rows([query]) if is_row else self._queries(as_one_row(query, "query")).rows
        if x.size != 1:
            raise ValueError(f"query has {x.size} rows, but explain takes one")
        y, fitted = self.rows([row]), self.fitted
        distance = float(matrix(fitted, x, y, None, None, Work(1))[0, 0])
        return Explanation.from_terms(distance, fitted.terms(x, y), fitted.cells(x), fitted.cells(y))

    def record(self, row: int) -> dict[Any, Any]:
        """A reference row's values in the columns that are compared."""
        return self.fitted.cells(self.rows([row]))

    def known_weight(self, queries: Any = None) -> Floats:
        """For each query or reference row, the total weight of the columns that it has values for."""
        return self.fitted.known_weight(self._queries(queries).rows)

    def rows(self, selection: Any) -> Rows:
        """Reference rows, by slice or positions, for use as queries. Each can then find its own row."""
        chosen = selection if isinstance(selection, slice) else self._positions(selection)
        return self._reference.rows._replace(owner=self.fitted).take(chosen)

    def subset(self, selection: Any = None, *, min_overlap: float | None = None) -> Index:
        """An index of some of the reference's rows, numbered anew, on the scales learned from all."""
        overlap = self.min_overlap if min_overlap is None else checked_overlap(min_overlap)
        part, whole = copy.copy(self), self._reference
        if selection is None:
            part._reference = Reference(self.fitted, whole.rows, overlap, whole.saved)
        else:
            part._reference = Reference(self.fitted, self.rows(selection)._replace(owner=None), overlap)
            part.ids = None if self.ids is None else self.ids[self._positions(selection)]
        return part

    def _positions(self, selection: Any) -> Integers:
        if isinstance(selection, slice):
            return np.arange(*selection.indices(len(self)))
        positions = np.atleast_1d(selection)
        if positions.dtype == bool and positions.shape == (len(self),):
            return np.flatnonzero(positions)
        if positions.size and (positions.dtype.kind not in "iu" or positions.ndim != 1):
            raise TypeError(
                f"rows are given by their numbers, not as {positions.dtype} of shape {positions.shape}"
            )
        if (outside := positions[(positions < 0) | (positions >= len(self))]).size:
            raise ValueError(f"there is no row {outside[0]}: the reference has rows 0 to {len(self) - 1}")
        return np.ascontiguousarray(positions, np.int64)

    def _queries(self, queries: Any) -> Queries:
        own = self._reference.rows
        if queries is None:
            return Queries(own, np.arange(len(self)), natural_dtype(own))
        if not isinstance(queries, Rows):
            queries = self.fitted.read(queries, "queries", Work(self.n_jobs))
        elif queries.owner is not self.fitted:
            raise ValueError(
                "these rows belong to another index, with its own scales; pass the rows themselves"
            )
        return Queries(queries, np.full(queries.size, -1), natural_dtype(queries, own))

    def _ids_of(self, table: Any) -> NDArray[Any] | None:
        name = self.schema.id_column if self.schema else None
        has_names = is_table(table) or hasattr(table, "iloc")  # one row of a pandas table has them too
        if name is None or not has_names or name not in read_columns(table):
            return None
        return column_values(table, name)


class SymmetricIndex(Index):
    """An index whose distances are those of a matrix, as clustering needs: Gower's gaps are skipped."""

    _is_search = False


def checked_overlap(min_overlap: float) -> float:
    if not (isinstance(min_overlap, Real) and 0 <= min_overlap <= 1):
        raise Fault(Argument("min_overlap", min_overlap), ", but it must be a share from 0 to 1")
    return float(min_overlap)
