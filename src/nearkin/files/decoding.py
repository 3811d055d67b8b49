"""Detect a file's encoding, and open it as text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, TextIO

from nearkin.base.faults import Fault, announce
from nearkin.base.wording import Argument
from nearkin.files.cells import quote_cell

ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]
_SAMPLE_BYTES = 1 << 18  # more makes the guess of an encoding surer, and slower
_REMEDY = ("save it as UTF-8, or name its encoding, as in ", Argument("encoding", "cp1252"))


@contextmanager
def open_text(source: str, stream: BinaryIO, encoding: str | None) -> Iterator[TextIO]:
    """A text stream with \\n for every kind of line end, and no byte-order mark."""
    encoding = encoding or _guess_encoding(source, _sample(stream))
    stream.seek(0)
    try:
        encoding = codecs.lookup(encoding).name
        text = io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding)
    except LookupError:
        remedy = "try utf-8, utf-16, cp1252 or gb18030"
        raise Fault(Argument("encoding", encoding), " is not known", remedy=remedy) from None
    try:
        yield text
    except UnicodeError as error:
        bad = error.object[error.start : error.end + 16] if isinstance(error, UnicodeDecodeError) else b""
        stream.seek(0)
        line = stream.read().partition(bad or b"\n")[0].count(b"\n") + 1
        raise Fault(f"this is not {encoding} text", remedy=_REMEDY, table=source, line=line) from None
    finally:
        text.close()


def _guess_encoding(source: str, sample: bytes) -> str:
    if sample.isascii():
        return "utf_8"
    from charset_normalizer import from_bytes

    # Odd symbols are ordinary in a table, so no encoding is ruled out because its text looks messy.
    matches = from_bytes(sample, cp_isolation=ENCODINGS, threshold=100)
    names = [name for match in matches for name in match.could_be_from_charset]
    if not names:
        raise Fault(f"{source} is not a text table in a known encoding", remedy=_REMEDY)
    if "utf_8" in names or names[0] == "utf_16":
        return "utf_8" if "utf_8" in names else "utf_16"
    example = re.search(r"\w{0,10}[^\0-\x7f]\w{0,10}", str(matches[0]))
    announce(
        f"{source} is not Unicode, and is read as {names[0]}",
        remedy=(f"if {(quote_cell(example[0]) if example else 'its text')} looks wrong, ", _REMEDY),
    )
    return names[0]


def _sample(stream: BinaryIO) -> bytes:
    """The first block of whole lines that is not pure ASCII, or else nothing."""
    while (block := stream.read(_SAMPLE_BYTES) + stream.readline(_SAMPLE_BYTES * 64)) and block.isascii():
        pass
    # A cut after \n may fall within a UTF-16 unit.
    return block[:-1] if len(block) % 2 and block.endswith(b"\n") else block
