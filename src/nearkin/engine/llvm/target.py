"""The few facts about a CPU that the kernels depend on."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from nearkin.base.caching import cached_property
from nearkin.base.threads import sheltered


@dataclass(frozen=True, eq=False)
class Target:
    triple: str
    cpu: str
    features: str

    def has(self, feature: str) -> bool:
        return f"+{feature}," in f"{self.features},"

    @cached_property
    def is_x86(self) -> bool:
        return self.triple.startswith("x86_64")

    @cached_property
    def vector_bytes(self) -> int:
        return 64 if self.has("avx512dq") else 32 if self.has("avx2") else 16

    @cached_property
    def registers(self) -> int:
        return 16 if self.is_x86 and self.vector_bytes < 64 else 32

    @cached_property
    def has_fma(self) -> bool:
        return self.has("fma") or not self.is_x86


@functools.cache
def host() -> Target:
    return sheltered(_start_llvm)


def _start_llvm() -> Target:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    binding.initialize_native_asmparser()
    features = binding.get_host_cpu_features().flatten()
    return Target(binding.get_process_triple(), binding.get_host_cpu_name(), features)


_chosen: list[Target] = []


def current() -> Target:
    return _chosen[-1] if _chosen else host()


@contextmanager
def compiling_for(target: Target) -> Iterator[None]:
    """Compile for another CPU, to test the code that it would get."""
    _chosen.append(target)
    try:
        yield
    finally:
        _chosen.pop()
