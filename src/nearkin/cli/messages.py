"""Put the library's messages in the command line's terms: files for arguments, options for keywords."""

import re
from collections.abc import Mapping

_OPTIONS = {
    "k": "-k",
    "min_overlap": "--min-overlap",
    "missing": "--missing",
    "n_jobs": "--jobs",
    "radius": "--radius",
}
# Text in double quotes is the user's own, so it is matched only to be passed over.
_KEYWORD = re.compile(rf"""(?<![^\s(])(?:({"|".join(_OPTIONS)})=["']?([-\w.]+)["']?|"[^"]*")""")
_LABEL = re.compile(r"(?:reference|queries|X)(?=[, ])")
_PHRASES = {
    "or None for every core": "or leave it out for every core",
    "pass VI=": "pass --param VI=MATRIX",
    "schema={'mass': nearkin.Interval(weight=2)}": "--weight mass=2",
    ", fewer queries at a time (Index.within_blocks), or the k nearest": ", or -k",
    "pass out= a numpy.memmap or dtype='float32', or use nearest, within or pairwise_distances_chunked": (
        "leave out --plot, pass --float32, or use nearkin nearest"
    ),
    "nearkin nearest, which never hold ": "nearkin nearest, which never holds ",
}


def reworded(message: str, files: Mapping[str, str]) -> str:
    """`files` has the file that each of the library's labels stands for.

    Examples
    --------
    >>> print(reworded('queries, row 3: "k=1" is missing; pass missing="skip"', {"queries": "new.csv"}))
    new.csv, row 3: "k=1" is missing; pass --missing skip
    """
    for phrase, replacement in _PHRASES.items():
        message = message.replace(phrase, replacement)
    message = _KEYWORD.sub(
        lambda found: f"{_OPTIONS[found[1]]} {found[2]}" if found[1] else found[0], message
    )
    label = _LABEL.match(message)
    return files[label[0]] + message[label.end() :] if label and label[0] in files else message


def describe(error: Exception, files: Mapping[str, str]) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return f"out of memory. {error}"
    return reworded(str(error), files)
