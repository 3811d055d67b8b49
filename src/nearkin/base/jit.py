"""Compile plain loops with Numba. Importing this module imports Numba, so do it late."""

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from nearkin.base.threads import sheltered, stop_if_cancelled

Function = TypeVar("Function", bound=Callable[..., Any])


def jit(function: Function) -> Function:
    """Compile `function` without the GIL, cached on disk if any cache folder is writable."""
    try:
        compiled = numba.njit(function, nogil=True, cache=True, error_model="numpy")
    except RuntimeError:
        compiled = numba.njit(function, nogil=True, error_model="numpy")
    if compiled is not function:  # it is under NUMBA_DISABLE_JIT
        compiled.compile = functools.partial(sheltered, compiled.compile)
    return cast(Function, compiled)


class _CompileAnnouncer(event.Listener):  # type: ignore[misc]
    """Tells the user, once, why there is a pause when one of our loops has to be compiled."""

    has_spoken = False

    def on_start(self, started: Any) -> None:
        if not self.has_spoken and started.data["dispatcher"].py_func.__module__.startswith("nearkin."):
            self.has_spoken = True
            print("nearkin: compiling for this machine; this takes a few seconds", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


class _InterruptChecker(event.Listener):  # type: ignore[misc]
    """Lets Ctrl-C stop Numba between two of its passes, where that is safe."""

    def on_start(self, started: Any) -> None:
        stop_if_cancelled(KeyboardInterrupt)  # Numba would take any other error for the function's own

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileAnnouncer())
event.register("numba:run_pass", _InterruptChecker())
