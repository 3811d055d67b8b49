"""Compile kernels on demand, and keep the recent ones."""

import ctypes
import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir

from nearkin.base.forks import compiling_kernel
from nearkin.base.threads import sheltered
from nearkin.engine.llvm.routine import Routine
from nearkin.engine.llvm.target import Target, current
from nearkin.engine.llvm.values import ADDRESS, I8, I64, TYPES, Array, Operand, Pointer

KERNELS_KEPT = 128  # more are compiled again less often, but hold more memory


class Parameter(NamedTuple):
    """One argument of a kernel: an array, or with 0 dimensions an integer."""

    dtype: str
    dimensions: int = 0


INTEGER, INTEGERS, INTEGER_ROWS = Parameter("int64"), Parameter("int64", 1), Parameter("int64", 2)
DOUBLES, DOUBLE_ROWS = Parameter("float64", 1), Parameter("float64", 2)

# A kernel's parameters, and the function that writes its body from (code, *arguments).
Blueprint = tuple[Sequence[Parameter], Callable[..., None]]


class Kernel:
    """Machine code that runs without the GIL."""

    def __init__(self, blueprint: Blueprint, target: Target) -> None:
        parameters = blueprint[0]
        self._engine = binding.create_mcjit_compiler(*lower(blueprint, target))  # owns the code
        self._engine.finalize_object()
        types = [ctypes.py_object if parameter.dimensions else ctypes.c_int64 for parameter in parameters]
        self._function = ctypes.CFUNCTYPE(None, *types)(self._engine.get_function_address("kernel"))
        self._arrays = [
            (position, np.dtype(parameter.dtype), parameter.dimensions)
            for position, parameter in enumerate(parameters)
            if parameter.dimensions
        ]

    def __call__(self, *arguments: Any) -> None:
        for position, dtype, dimensions in self._arrays:
            array = arguments[position]
            is_contiguous = array.strides[-1] == array.itemsize or array.shape[-1] <= 1 or not array.size
            if array.dtype != dtype or array.ndim != dimensions or not is_contiguous:
                raise AssertionError(f"kernel argument {position} is not {dimensions}-D {dtype} in row order")
        self._function(*arguments)


def lower(blueprint: Blueprint, target: Target) -> tuple[Any, Any]:
    """The LLVM module of a kernel, and the machine that turns it into code."""
    parameters, write = blueprint
    module = ir.Module()
    module.triple = target.triple
    code = Routine(module, "kernel", [ADDRESS if p.dimensions else I64 for p in parameters], target)
    arguments = [
        Array(Pointer(code, raw, I8), TYPES[p.dtype], p.dimensions) if p.dimensions else Operand(code, raw)
        for raw, p in zip(code.function.args, parameters, strict=True)
    ]
    write(code, *arguments)
    code.close()

    machine = binding.Target.from_triple(target.triple).create_target_machine(target.cpu, target.features)
    parsed = binding.parse_assembly(str(module))
    parsed.verify()
    # The code is written as it should run, so it needs only its variables moved into registers.
    passes = binding.create_new_function_pass_manager()
    passes.add_sroa_pass()
    pass_builder = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(speed_level=1))
    for function in parsed.functions:
        if not function.is_declaration:
            passes.run(function, pass_builder)
    return parsed, machine


def kernel(design: Callable[..., Blueprint], *settings: Hashable) -> Kernel:
    """The kernel that `design(*settings)` describes. Equal settings share one."""
    with compiling_kernel:
        return _compile(design, settings, current())


@functools.lru_cache(KERNELS_KEPT)
def _compile(design: Callable[..., Blueprint], settings: tuple[Hashable, ...], target: Target) -> Kernel:
    return sheltered(Kernel, design(*settings), target)
