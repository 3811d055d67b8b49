"""Open a path or standard input, and hand it to the reader of its format."""

import sys
from pathlib import Path

from nearkin.base.atomic import PathLike
from nearkin.base.faults import Fault
from nearkin.base.wording import Argument
from nearkin.files.cells import Cells, opened
from nearkin.files.delimited import read_delimited
from nearkin.files.npy import read_npy
from nearkin.files.options import ReadOptions
from nearkin.files.parquet import read_parquet
from nearkin.files.records import read_records

# A binary format is known by its first bytes, so standard input and misnamed files are read correctly.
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


def read_cells(path: PathLike, options: ReadOptions) -> Cells:
    """The cells of a file, or with the path "-", of standard input."""
    source = source_name(path)
    file = Path(path).expanduser()
    if file.suffix.lower() in _COMPRESSED:
        raise ValueError(f"{source} is compressed; unpack it first")
    try:
        # A file on disk is read as needed. A pipe can be read only once, so it is held in memory.
        content: Path | bytes = file
        if str(path) == "-" or not file.is_file():
            content = sys.stdin.buffer.read() if str(path) == "-" else file.read_bytes()
        with opened(content) as stream:
            start = stream.read(64)
    except OSError as error:
        raise ValueError(f"cannot read {source}: {error.strerror}; check the path") from error
    if not start:
        raise ValueError(f"{source} is empty; export the table again")
    form = next((form for signature, form in _SIGNATURES.items() if start.startswith(signature)), None)
    form = form or _EXTENSIONS.get(file.suffix.lower())
    if options.sheet is not None and form != "workbook":
        raise Fault(f"{source} is not a workbook, so leave out ", Argument("sheet", options.sheet))
    if form in ("parquet", "npy"):
        if skipped := options.skip_rows:
            raise Fault(f"{source} has no title lines, so leave out ", Argument("skip_rows", skipped))
        return (read_npy if form == "npy" else read_parquet)(source, content)
    with opened(content) as stream:
        if form == "workbook":
            from nearkin.files.workbook import read_workbook

            return read_workbook(source, stream.read(), options)
        is_json = form == "records" or b"".join(start.split()).startswith((b'{"', b'[{"'))
        return (read_records if is_json else read_delimited)(source, stream, options)
