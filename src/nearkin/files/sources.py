"""Open a path or standard input, and hand it to the reader of its format."""

import io
import sys
from pathlib import Path

from nearkin.base.atomic import PathLike
from nearkin.base.faults import Fault
from nearkin.base.wording import Argument
from nearkin.files.cells import Cells
from nearkin.files.delimited import read_delimited

# Binary formats announce themselves, which serves for standard input and misnamed files alike.
_SIGNATURES = {
    b"PAR1": "parquet",
    b"\x93NUMPY": "npy",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
}
_EXTENSIONS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "records"),
    **dict.fromkeys((".xlsx", ".xlsm"), "workbook"),
    ".parquet": "parquet",
    ".npy": "npy",
}
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip", ".npz")


def source_name(path: PathLike) -> str:
    """A file as messages name it."""
    return "standard input" if str(path) == "-" else str(path)


def read_cells(
    path: PathLike,
    *,
    sheet: str | int | None,
    encoding: str | None,
    skip_rows: int | None,
    separator: str | None,
) -> Cells:
    """The cells of a file, or with the path "-", of standard input."""
    source = source_name(path)
    file = Path(path).expanduser()
    if file.suffix.lower() in _COMPRESSED:
        raise ValueError(f"{source} is compressed; unpack it first")
    try:
        content = (
            sys.stdin.buffer.read() if str(path) == "-" else file if file.is_file() else file.read_bytes()
        )
        start = content[:64] if isinstance(content, bytes) else _first_bytes(content)
    except OSError as error:
        raise ValueError(f"cannot read {source}: {error.strerror}; check the path") from error
    if not start:
        raise ValueError(f"{source} is empty; export the table again")
    form = next((form for signature, form in _SIGNATURES.items() if start.startswith(signature)), None)
    form = form or _EXTENSIONS.get(file.suffix.lower())
    if sheet is not None and form != "workbook":
        raise Fault(f"{source} is not a workbook, so leave out ", Argument("sheet", sheet))
    if form in ("parquet", "npy"):
        from nearkin.files.arrays import read_npy, read_parquet

        if skip_rows:
            raise Fault(f"{source} has no title lines, so leave out ", Argument("skip_rows", skip_rows))
        return (read_npy if form == "npy" else read_parquet)(source, content)
    with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as stream:
        if form == "workbook":
            from nearkin.files.workbook import read_workbook

            return read_workbook(source, stream.read(), sheet=sheet, skip_rows=skip_rows)
        if form == "records" or b"".join(start.split()).startswith((b'{"', b'[{"')):
            from nearkin.files.records import read_records

            return read_records(source, stream, encoding=encoding, skip_rows=skip_rows)
        return read_delimited(source, stream, encoding=encoding, skip_rows=skip_rows, separator=separator)


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(64)
