"""What the user may say about how a file is to be read."""

from dataclasses import dataclass
from numbers import Integral

from nearkin.base.faults import Fault
from nearkin.base.wording import Argument


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `read_table` with these names. What is None is detected."""

    sheet: str | int | None = None
    encoding: str | None = None
    skip_rows: int | None = None
    separator: str | None = None
    decimal: str | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        rows, mark = self.skip_rows, self.separator
        if rows is not None and (not isinstance(rows, int | Integral) or rows < 0):
            raise Fault(Argument("skip_rows", rows), ": give the number of lines above the header")
        if mark is not None and (not isinstance(mark, str) or len(mark) != 1 or mark in '"\r\n'):
            raise Fault(Argument("separator", mark), ": give one character, such as a comma")
        if self.decimal not in (None, ".", ","):
            raise Fault(Argument("decimal", self.decimal), ": give a point or a comma")
        if self.day_first not in (None, True, False):
            raise ValueError(f"day_first={self.day_first!r}: pass True or False")
