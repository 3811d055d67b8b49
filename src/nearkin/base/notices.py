"""Tell the user what was decided for them."""

import sys
import warnings


class Notice(UserWarning):
    """Something that nearkin decided or noticed, such as a column that it left out."""


def announce(message: str) -> None:
    """Issue a `Notice` that points at the caller's own line."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "nearkin":
        level, frame = level + 1, frame.f_back
    warnings.warn(message, Notice, stacklevel=level)
