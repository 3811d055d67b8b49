"""Binary rows that are already packed."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Bits:
    """Binary rows, eight to a byte, as `numpy.packbits(rows, axis=1)` gives them.

    Parameters
    ----------
    packed : array of uint8, shape (rows, bytes)
    n_bits : int, optional
        The length of a row, if its last byte is only partly used.

    Examples
    --------
    >>> import nearkin as nk
    >>> rows = nk.Bits(np.packbits([[1, 1, 0], [1, 0, 0]], axis=1), n_bits=3)
    >>> nk.pdist(rows, "jaccard")
    array([0.5])
    """

    def __init__(self, packed: ArrayLike, n_bits: int | None = None) -> None:
        self.packed: NDArray[np.uint8] = np.asanyarray(packed)
        if self.packed.dtype != np.uint8 or self.packed.ndim != 2:
            raise (ValueError if self.packed.dtype == np.uint8 else TypeError)(
                f"packed is a {self.packed.ndim}-D array of {self.packed.dtype}; "
                "pass the 2-D uint8 array that numpy.packbits(rows, axis=1) gives"
            )
        room = 8 * self.packed.shape[1]
        if n_bits is not None and not (isinstance(n_bits, Integral) and 0 <= n_bits <= room):
            raise ValueError(f"n_bits={n_bits!r}, but each packed row holds 0 to {room} bits")
        self.n_bits = room if n_bits is None else int(n_bits)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.packed), self.n_bits

    def __len__(self) -> int:
        return len(self.packed)

    def __getitem__(self, rows: Any) -> Bits:
        return Bits(np.atleast_2d(self.packed[rows]), self.n_bits)

    def __repr__(self) -> str:
        return f"<Bits: {len(self):,} rows of {self.n_bits:,} bits>"

    def copy(self) -> Bits:
        return Bits(self.packed.copy(), self.n_bits)

    def toarray(self) -> NDArray[np.bool_]:
        """The rows as booleans."""
        return np.unpackbits(self.packed, axis=1, count=self.n_bits).view(bool)
