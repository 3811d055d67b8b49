"""Replace a file whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nearkin.base.memory import readable_size

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, *, inputs: Iterable[PathLike | None] = (), size: int | None = None) -> None:
    """Refuse a path that is one of `inputs`, cannot be written, or has no room for `size` bytes."""
    if _is_stream(path):
        return
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise ValueError(f"{path} is a folder; name a file to write")
    if not target.parent.is_dir():
        raise ValueError(f"cannot write {path}: the folder {target.parent} does not exist; create it first")
    for source in (Path(source).expanduser() for source in inputs if source is not None):
        if target.exists() and source.exists() and target.samefile(source):
            raise ValueError(f"{path} is an input, and is never overwritten; choose another output name")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise ValueError(f"cannot write {path}: it or its folder is read-only; choose another place")
    check_room(path, size)


def check_room(path: PathLike, size: int | None) -> None:
    """Refuse a path whose disk has no room for `size` bytes."""
    if size is not None and size > (free := shutil.disk_usage(Path(path).expanduser().resolve().parent).free):
        raise ValueError(
            f"{path} would take about {readable_size(size)}, and its disk has {readable_size(free)} free; "
            "write to a larger disk, use a compact format (.npy for a matrix, .parquet for a table), "
            "or keep only each row's closest matches with `nearkin nearest` and a small -k"
        )


def _is_stream(path: PathLike) -> bool:
    return Path(path).is_char_device() or Path(path).is_fifo()


@contextmanager
def atomic_path(
    path: PathLike, *, inputs: Iterable[PathLike | None] = (), size: int | None = None
) -> Iterator[Path]:
    """Give a temporary path with the same extension, which replaces `path` if the block succeeds.

    A path that `check_output` refuses raises ValueError before the block runs.
    """
    named = Path(path).expanduser()
    if _is_stream(named):
        yield named  # a stream has no earlier content to protect, and must not be replaced
        return
    check_output(path, inputs=inputs, size=size)
    target = named.resolve()  # writes through a link, as opening it would
    temporary = target.with_name(f".{target.stem[:40]}.{os.urandom(4).hex()}.partial{named.suffix}")
    try:
        temporary.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())  # some file systems report a full disk only now
        temporary.replace(target)
    except OSError as error:
        if error.errno is None or error.filename not in (None, temporary, str(temporary)):
            raise
        raise OSError(error.errno, f"cannot write {path}: {error.strerror}; it is left as it was") from error
    finally:
        temporary.unlink(missing_ok=True)
