"""The file of a saved index: an uncompressed zip archive of JSON and .npy arrays, each with its checksum."""

import json
import math
import os
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO, Literal

import numpy as np
from numpy.typing import NDArray

import nearkin
from nearkin.base.arrays import Floats
from nearkin.base.atomic import PathLike, atomic_path, check_output
from nearkin.base.faults import Fault
from nearkin.base.memory import require_memory
from nearkin.base.threads import Work
from nearkin.base.wording import quote
from nearkin.catalogue import registry
from nearkin.fitted.fit import measure_of
from nearkin.fitted.fitted import Fitted
from nearkin.fitted.mixed import FittedMixed
from nearkin.inputs.rows import Rows
from nearkin.pairwise.matrices import matrix
from nearkin.search.reference import Reference, Saved
from nearkin.search.saved.signature import HEADER, NAME_OFFSET, starts_as_index
from nearkin.search.saved.values import Encoder, decoder

FORMAT_VERSION = 1
_CONTENTS = "contents.json"
_PROBED_ROWS = 4  # their distances tell whether a user's measure is the one that was saved
# What zipfile, json, NumPy and our own classes raise for bytes that are not what was written.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, struct.error, TokenError, SyntaxError, EOFError, OSError, RuntimeError),
    *(LookupError, ValueError, TypeError, AttributeError),
)


def write_index(path: PathLike, saved: Saved, work: Work, inputs: Iterable[PathLike] = ()) -> None:
    reference, encoder = saved.reference, Encoder()
    fitted, rows = reference.fitted, reference.rows
    inputs = [*inputs, *([getattr(rows.values, "packed", rows.values).filename] if rows.is_on_disk else [])]
    check_output(path, inputs=inputs)
    is_own = fitted.measure not in registry.measures()
    contents = {
        "fitted": fitted,
        "values": rows.values,
        "form": rows.form,
        "has_gaps": rows.has_gaps,
        "is_single": rows.is_single,
        "min_overlap": reference.min_overlap,
        "library": saved.library,
        "reading": saved.reading,
        "probe": _probe(fitted, rows) if is_own else None,
        "strategies": {name: list(arrays) for name, arrays in reference.strategies_to_save(work).items()},
    }
    text = json.dumps([encoder.encode(contents), encoder.encode(saved.ids, as_label=True)], allow_nan=False)
    version = nearkin.__version__
    header = {"version": FORMAT_VERSION, "written_by": version, "metric": fitted.name, "is_own": is_own}
    size = len(text) + sum(array.nbytes for array in encoder.arrays)
    with atomic_path(path, inputs=inputs, size=size) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(zipfile.ZipInfo(HEADER), json.dumps(header))
        archive.writestr(zipfile.ZipInfo(_CONTENTS), text)
        for number, array in enumerate(encoder.arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), (2, 0), allow_pickle=False)


def _probe(fitted: Fitted, rows: Rows) -> Floats:
    some = rows.take(slice(_PROBED_ROWS))._replace(is_announced=True)
    return matrix(fitted, some, some, np.float64, None, Work(1))


def read_index(path: PathLike, metric: Any = None) -> Saved:
    with open(file := Path(path).expanduser(), "rb") as stream:
        if not starts_as_index(stream.read(64)):
            raise Fault(f"{path} is not a saved index", remedy="write one with Index.save or nearkin index")
        with _unless_damaged(path):
            archive = zipfile.ZipFile(stream)
            header = json.loads(archive.read(HEADER))
            is_newer = header["version"] > FORMAT_VERSION
            name, is_own = header.get("metric"), header.get("is_own")
        if is_newer:
            raise Fault(
                f"{path} has format version {header['version']}, which is newer than this nearkin",
                remedy=f"upgrade to nearkin {header.get('written_by')} or later",
            )
        if is_own and metric is None:
            remedy = "a file holds no code, so load it in Python and pass that again as metric="
            raise Fault(f"{path} was saved with a measure of your own, {quote(name)}", remedy=remedy)
        if metric is not None and not is_own and measure_of(metric) is not registry.measure(name):
            raise Fault(f"{path} was saved with the measure {name}", remedy="leave metric out")
        with _unless_damaged(path, is_own):
            read_array = partial(_read_array, archive, stream, file)
            own = measure_of(metric) or metric if is_own else None
            contents, ids = json.loads(archive.read(_CONTENTS), object_hook=decoder(read_array, own))
            reference = _reference(contents)
    if is_own and not np.allclose(_probe(reference.fitted, reference.rows), contents["probe"], 1e-6, 0, True):
        raise Fault(f"metric gives other distances than {quote(name)}, with which {path} was saved")
    return Saved(reference, ids, contents["library"], contents["reading"])


@contextmanager
def _unless_damaged(path: PathLike, is_own: bool = False) -> Iterator[None]:
    try:
        yield
    except Fault:
        raise
    except _DAMAGE as error:
        cause = "is damaged or cut short" + ", or was saved with another metric" * is_own
        raise Fault(f"{path} {cause} ({error})", remedy="copy it or save it again") from error


def _read_array(
    archive: zipfile.ZipFile, stream: BinaryIO, path: Path, number: int, is_mapped: bool
) -> NDArray[Any]:
    """Straight from its place in the file, which takes half the time of reading through the archive."""
    info = archive.getinfo(f"{number}.npy")
    stream.seek(info.header_offset + NAME_OFFSET - 4)
    start = stream.seek(sum(struct.unpack("<HH", stream.read(4))), os.SEEK_CUR)
    np.lib.format.read_magic(stream)
    shape, by_columns, dtype = np.lib.format.read_array_header_2_0(stream)
    offset = stream.tell()
    order: Literal["F", "C"] = "F" if by_columns else "C"
    if dtype.hasobject or offset - start + math.prod(shape) * dtype.itemsize != info.file_size:
        raise ValueError(f"array {number} has the wrong size")
    if is_mapped:
        array: NDArray[Any] = np.memmap(path, dtype, "r", offset, shape, order)
    else:
        require_memory(info.file_size, f"loading {path}", "load it on a larger machine")
        array = np.fromfile(stream, dtype, math.prod(shape)).reshape(shape, order=order)
    stream.seek(start)
    checksum = zlib.crc32(stream.read(offset - start))
    if zlib.crc32(array.ravel(order).view(np.uint8).data, checksum) != info.CRC:
        raise ValueError(f"array {number} fails its checksum")
    return array


def _reference(contents: dict[str, Any]) -> Reference:
    """Kernels trust the shapes that they are given, so those are checked."""
    fitted, values = contents["fitted"], contents["values"]
    is_mixed = isinstance(fitted, FittedMixed)
    names = list(fitted.table.columns) if is_mixed else fitted.columns.names
    if values.shape[1] != (fitted.mean.words.stop if is_mixed else len(names)):
        raise ValueError("its rows do not fit its columns")
    rows = Rows(values, "reference", names, contents["form"], contents["has_gaps"], contents["is_single"])
    for order, edges, _ in contents["strategies"].values():
        if not 0 <= order.min() <= order.max() < len(order) == rows.size == edges[-1]:
            raise ValueError("its tree does not fit its rows")
    return Reference(fitted, rows, contents["min_overlap"], contents["strategies"])
