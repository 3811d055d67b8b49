"""Functions, loops, branches and variables, written as Python `with` blocks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

from nearkin.engine.llvm.target import Target
from nearkin.engine.llvm.values import ADDRESS, Operand, Pointer, Type, Writer


class Variable:
    """A value that changes. LLVM keeps it in registers."""

    def __init__(self, code: Writer, space: Any) -> None:
        self.code, self.space = code, space

    def get(self) -> Operand:
        return Operand(self.code, self.code.builder.load(self.space))

    def set(self, value: Operand) -> None:
        self.code.builder.store(value.raw, self.space)


class Routine(Writer):
    """One function under construction, with its variables and control flow."""

    def __init__(self, module: Any, name: str, parameters: Sequence[Type], target: Target) -> None:
        self.module, self.target = module, target
        self.function = ir.Function(module, ir.FunctionType(ir.VoidType(), parameters), name)
        self.function.attributes.add("nounwind")
        self._entry = ir.IRBuilder(self.function.append_basic_block())
        self._start = self.function.append_basic_block()
        self.builder = ir.IRBuilder(self._start)

    def close(self) -> None:
        self._entry.branch(self._start)
        self.builder.ret_void()

    def scratch(self, element: Type, count: int) -> Pointer:
        """Room on the stack for `count` numbers."""
        space = self._entry.alloca(element, size=count)
        space.type, space.align = ADDRESS, 64
        return Pointer(self, space, element)

    def variable(self, initial: Operand | int) -> Variable:
        value = initial if isinstance(initial, Operand) else self.integer(initial)
        variable = Variable(self, self._entry.alloca(value.raw.type))
        variable.set(value)
        return variable

    def call(self, write: Callable[..., None], *arguments: Operand | Pointer) -> None:
        """Call the subroutine that `write(code, *arguments)` writes, once per module."""
        name = "_".join([write.__name__, *(argument.element.intrinsic_name for argument in arguments)])
        if name not in self.module.globals:
            code = Routine(self.module, name, [argument.raw.type for argument in arguments], self.target)
            received = [
                Pointer(code, raw, given.element) if isinstance(given, Pointer) else Operand(code, raw)
                for raw, given in zip(code.function.args, arguments, strict=True)
            ]
            write(code, *received)
            code.close()
        self.builder.call(self.module.globals[name], [argument.raw for argument in arguments])

    @contextmanager
    def when(self, condition: Operand, *, likely: bool | None = None) -> Iterator[None]:
        with self.builder.if_then(condition.raw, likely):
            yield

    @contextmanager
    def repeat(self) -> Iterator[Callable[[Operand], None]]:
        """An endless loop. It gives a function that leaves the loop unless a condition holds."""
        top, done = self.function.append_basic_block(), self.function.append_basic_block()

        def only_while(condition: Operand) -> None:
            rest = self.function.append_basic_block()
            self.builder.cbranch(condition.raw, rest, done)
            self.builder.position_at_end(rest)

        self.builder.branch(top)
        self.builder.position_at_end(top)
        yield only_while
        self.builder.branch(top)
        self.builder.position_at_end(done)

    @contextmanager
    def each(self, start: Operand | int, stop: Operand | int, step: Operand | int = 1) -> Iterator[Operand]:
        """`for position in range(start, stop, step)`, for a positive step."""
        counter = self.variable(start)
        with self.when(counter.get() < stop), self.repeat() as only_while:
            position = counter.get()
            yield position
            counter.set(following := position + step)
            only_while(following < stop)

    @contextmanager
    def each_bit(self, bits: Operand) -> Iterator[Operand]:
        """The position of each set bit, from the lowest."""
        left = self.variable(bits)
        with self.repeat() as only_while:
            only_while((rest := left.get()).differs(0))
            left.set(rest & (rest - 1))
            yield rest.lowest_bit()


def low_bits(count: Operand) -> Operand:
    """An integer with its lowest `count` bits set; `count` may lie outside 0 to 64."""
    return (count >= 64).choose(-1, (1 << (count.at_least(0) & 63)) - 1)
