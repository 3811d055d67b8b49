"""Split a regular block of a CSV file with Polars, which is several times faster than the csv module."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

_QUOTE, _NEWLINE = ord('"'), ord("\n")


def split_plain(block: str, separator: str, fields: int) -> tuple[pl.DataFrame, NDArray[np.int64]] | None:
    """Split a block in which every record has `fields` cells and standard quoting; else give None.

    Returns the cells, and the number of lines before each record and before the block's end.
    """
    data = (block if block.endswith("\n") else block + "\n").encode()
    octets, mark = np.frombuffer(data, np.uint8), ord(separator)
    if mark > 127 or separator == " " or block.startswith(("\n", "\ufeff")):
        return None
    is_mark, is_newline = octets == mark, octets == _NEWLINE
    marks, starts = int(np.count_nonzero(is_mark)), np.arange(np.count_nonzero(is_newline) + 1)
    if b'"' in data:
        if (is_quoted := _quoted_stretches(octets == _QUOTE, is_mark | is_newline)) is None:
            return None
        marks -= int(np.bitwise_count(is_quoted & _bits(is_mark)).sum())
        if (is_quoted & _bits(is_newline)).any():
            is_within_cell = np.unpackbits(is_quoted.view(np.uint8), count=len(data), bitorder="little")
            starts = starts[np.append(True, is_within_cell[is_newline] == 0)]
    if marks != (len(starts) - 1) * (fields - 1):
        return None
    # Polars pads short rows. But given the count above, a short row means a long one too, which it refuses.
    schema = dict.fromkeys(map(str, range(fields)), pl.String)
    try:
        frame = pl.read_csv(data, has_header=False, separator=separator, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    return (frame, starts) if frame.height == len(starts) - 1 else None


def _quoted_stretches(is_quote: NDArray[np.bool_], ends_cell: NDArray[np.bool_]) -> NDArray[np.uint64] | None:
    """A bit for each byte from an opening quote up to its closing one, or None if a quote is mid-cell."""
    is_edge = ends_cell | is_quote
    quotes = _bits(is_quote)
    inside = quotes.copy()
    for shift in (1, 2, 4, 8, 16, 32):  # the parity of the quotes so far, within each word
        inside ^= inside << np.uint64(shift)
    carried = np.bitwise_xor.accumulate(inside >> np.uint64(63))
    inside[1:] ^= -carried[:-1]
    follows_edge, precedes_edge = _bits(np.roll(is_edge, 1)), _bits(np.roll(is_edge, -1))
    is_stray = quotes & ((inside & ~follows_edge) | (~inside & ~precedes_edge))
    return None if carried[-1] or is_stray.any() else inside


def _bits(flags: NDArray[np.bool_]) -> NDArray[np.uint64]:
    packed = np.packbits(flags, bitorder="little")
    return np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")
