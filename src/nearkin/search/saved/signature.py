"""Recognise a saved index, without importing what is needed to open it."""

from pathlib import Path

from nearkin.base.atomic import PathLike

HEADER = "nearkin-index.json"
NAME_OFFSET = 30  # where a zip archive has the name of its first member


def is_saved_index(path: PathLike) -> bool:
    """By its name or its first bytes."""
    if (file := Path(path).expanduser()).suffix.lower() == ".nearkin" or not file.is_file():
        return file.suffix.lower() == ".nearkin"
    with file.open("rb") as stream:
        return starts_as_index(stream.read(64))


def starts_as_index(start: bytes) -> bool:
    return start[NAME_OFFSET:].startswith(HEADER.encode())
