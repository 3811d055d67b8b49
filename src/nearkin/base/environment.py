"""The limit on threads that the user has set in the environment."""

import functools
import os
import sys

LIMIT = "OMP_NUM_THREADS"
_users_settings: dict[str, str] = {}  # as last seen before Dask changed them


def thread_limit() -> int | None:
    """`OMP_NUM_THREADS`, unless Dask set it.

    To limit the workers that it starts, Dask sets the variable to 1 in its own process, and leaves it so.
    It sets `MALLOC_TRIM_THRESHOLD_` too, which gives it away. The workers start with the limit, and obey it.
    """
    setting = os.environ.get(LIMIT, "")
    if setting == "1" and "distributed" in sys.modules and "MALLOC_TRIM_THRESHOLD_" in os.environ:
        setting = (_users_settings or _environment_at_start()).get(LIMIT, "")
    else:
        _users_settings[LIMIT] = setting
    limit = setting.partition(",")[0].strip()
    return int(limit) or None if limit.isdecimal() else None


@functools.cache
def _environment_at_start() -> dict[str, str]:
    import psutil

    try:
        # A process that changes its title, as a Dask worker may, wipes this record.
        return dict(psutil.Process().environ() or os.environ)
    except psutil.Error:
        return dict(os.environ)


thread_limit()  # a script may have set its own limit, and be about to start a cluster
