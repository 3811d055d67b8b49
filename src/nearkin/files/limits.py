"""The largest input that is read. Each limit lies far above real use, and stops a runaway file early."""

MAX_COLUMNS = 100_000
MAX_CELL_CHARACTERS = 10_000_000
MAX_WORKBOOK_BYTES = 2_000_000_000  # unpacked
MAX_SHEET_CELLS = 100_000_000  # in the rectangle around a sheet's values


def check_width(source: str, columns: int) -> None:
    """Refuse a table with too many columns."""
    if columns > MAX_COLUMNS:
        raise ValueError(
            f"{source} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}; "
            "check its line ends, or pass the numbers to nearkin as an array"
        )
