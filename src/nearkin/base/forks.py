"""Keep a forked child from waiting on a lock that another thread held, as that thread is not in the child."""

import logging  # noqa: F401 (see the end of the file)
import os
import sys
import threading
import time
from contextlib import ExitStack
from types import FrameType
from typing import Any

# A fork goes ahead after this long, since the thread that it waits for may itself be waiting for the fork.
LONGEST_WAIT_SECONDS = 30

compiling_kernel = threading.Lock()
_forking = threading.local()
_generation = 0  # how many forks lie between the first process and this one


class ProcessLocks:
    """A lock for each process. What it guards must be usable at any moment, since a fork does not wait."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.Lock] = {}

    @property
    def own(self) -> threading.Lock:
        return self._locks.setdefault(_generation, threading.Lock())


def _compiler_locks() -> list[Any]:
    """Ours, Numba's and llvmlite's, in the order in which compiling takes them."""
    numba: Any = getattr(sys.modules.get("numba.core.compiler_lock"), "global_compiler_lock", None)
    llvm: Any = getattr(getattr(sys.modules.get("llvmlite.binding.ffi"), "lib", None), "_lock", None)
    return [compiling_kernel, *(wrapper._lock for wrapper in (numba, llvm) if hasattr(wrapper, "_lock"))]


def _is_importing(frame: FrameType | None) -> bool:
    """Whether the thread at this frame is in an import that nearkin began. Each module has a lock."""
    is_in_import = False
    while frame:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if is_in_import and package in ("nearkin", "lazy_loader"):
            return True
        is_in_import |= frame.f_code.co_filename == "<frozen importlib._bootstrap>"
        frame = frame.f_back
    return False


def _before_fork() -> None:
    """Wait until no other thread compiles or imports, as the child could not finish either for it."""
    _forking.held, deadline = ExitStack(), time.monotonic() + LONGEST_WAIT_SECONDS
    while True:
        for lock in _compiler_locks():
            if lock.acquire(timeout=max(0, deadline - time.monotonic())):
                _forking.held.callback(lock.release)
        others = (frame for thread, frame in sys._current_frames().items() if thread != threading.get_ident())
        if not any(map(_is_importing, others)) or time.monotonic() > deadline:
            return
        _release()  # the import may need these locks
        time.sleep(0.01)


def _release() -> None:
    if held := getattr(_forking, "held", None):
        held.close()


def _after_fork_in_child() -> None:
    global _generation
    _generation += 1
    _release()


# The hook registered last runs first. Ours must run before logging's, which takes a lock that Numba needs.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_release, after_in_child=_after_fork_in_child)
