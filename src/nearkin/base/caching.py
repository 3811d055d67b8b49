"""A `cached_property` that takes no lock.

Before Python 3.12, the standard one holds one lock for all instances while it computes. A child that is
forked at that moment waits for the lock for ever.
"""

# ruff: noqa: TID251
import functools
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            return instance.__dict__.setdefault(self.attrname, self.func(instance))
