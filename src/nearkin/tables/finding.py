"""What inference concludes about one column."""

from typing import NamedTuple

from nearkin.tables.kind import Kind

NAMES_ROWS, COULD_NAME_ROWS = 2, 1  # an identifier, and short distinct text


class Finding(NamedTuple):
    kind: Kind
    reason: str
    naming: int = 0  # the column with the highest labels the rows in results
    is_declared: bool = False
