"""Read a series of pandas, Polars or Arrow into a `Column`.

Each library is asked directly: it factorizes its own text fastest, and only it knows the order and
the unused levels of its categories.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearkin.tables.column import Column, from_array, from_codes, from_objects, incomparable, may_be_blurred
from nearkin.tables.numbered import are_numbered


def from_pandas(series: Any) -> Column:
    import pandas as pd

    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return from_array(series.to_numpy())
    array = series.array
    if isinstance(dtype, pd.CategoricalDtype):
        order = "dtype" if dtype.ordered else None
        return Column("categories", array.codes, dtype.categories.tolist(), order=order)  # type: ignore[arg-type]
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return from_arrow(array.__arrow_array__())
    if isinstance(dtype, pd.DatetimeTZDtype):
        return from_array(array.tz_convert(None).to_numpy(), content="zoned dates")
    if isinstance(dtype, pd.PeriodDtype):
        return from_array(array.to_timestamp().to_numpy())
    if isinstance(dtype, pd.SparseDtype):
        return from_array(np.asarray(array))
    if dtype.kind in "iufb":
        return from_array(array.to_numpy(dtype.numpy_dtype, na_value=0), array.isna())
    try:
        codes, levels = array.factorize()
    except TypeError:
        return incomparable(len(series))
    return from_codes(codes, levels.tolist())


def from_polars(series: Any) -> Column:
    import polars as pl

    dtype = series.dtype
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        is_enum = dtype == pl.Enum
        levels = dtype.categories if is_enum else series.unique(maintain_order=True).drop_nulls().cast(str)
        codes, gaps = _filled(series.cast(pl.Enum(levels)).to_physical().cast(pl.Int32))
        codes = codes if gaps is None else np.where(gaps, -1, codes)
        content = "text" if dtype == pl.String else "categories"
        names = levels.to_list()
        # Every Enum has an order, meant or not. That of bin numbers is surely meant.
        order = ("dtype" if are_numbered(names) else "enum") if is_enum else None
        return Column(content, codes, names, order=order)  # type: ignore[arg-type]
    if dtype.is_float():
        return from_array(series.to_numpy())
    if dtype.is_decimal() and dtype.scale:
        floats = series.cast(pl.Float64).to_numpy()
        return from_objects(series.to_list()) if may_be_blurred(floats) else from_array(floats)
    if dtype.is_decimal():
        return from_objects(series.cast(pl.Int128).to_list())
    if dtype == pl.Time:
        return replace(from_polars(series.to_physical()), content="times")
    if dtype.is_temporal():
        is_zoned = getattr(dtype, "time_zone", None) is not None
        return from_array(series.to_numpy(), content="zoned dates" if is_zoned else None)
    if dtype == pl.Boolean or (dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128)):
        return from_array(*_filled(series))
    return incomparable(len(series)) if dtype.is_nested() else from_objects(series.to_list())


def _filled(series: Any) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
    """The values and the gaps. Filling with a value would run a Polars query, which hangs after a fork."""
    if not series.has_nulls():
        return series.to_numpy(), None
    return series.fill_null(strategy="zero").to_numpy(), series.is_null().to_numpy()


def from_arrow(array: Any) -> Column:
    import pyarrow as pa

    types, dtype = pa.types, array.type
    is_text = types.is_string(dtype) or types.is_large_string(dtype) or types.is_string_view(dtype)
    if is_text:
        array = array.dictionary_encode()
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if is_text or types.is_dictionary(dtype):
        indices = array.indices.cast(pa.int32())
        codes = (indices.fill_null(-1) if indices.null_count else indices).to_numpy()
        if is_text:
            return Column("text", codes, array.dictionary.to_numpy(zero_copy_only=False).tolist())
        order = "dtype" if dtype.ordered else None
        return Column("categories", codes, array.dictionary.to_pylist(), order=order)  # type: ignore[arg-type]
    if types.is_integer(dtype) or types.is_boolean(dtype):
        filled = array.fill_null(False if types.is_boolean(dtype) else 0)
        return from_array(filled.to_numpy(False), array.is_null().to_numpy(False))
    if types.is_floating(dtype) or (types.is_temporal(dtype) and not types.is_time(dtype)):
        is_zoned = getattr(dtype, "tz", None) is not None
        return from_array(array.to_numpy(False), content="zoned dates" if is_zoned else None)
    return incomparable(len(array)) if types.is_nested(dtype) else from_objects(array.to_pylist())
