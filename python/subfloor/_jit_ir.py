"""The values that `jit` records, and the MLIR kernel that computes them."""

import itertools
import pickle
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

DType = np.dtype[Any]
BOOL: DType = np.dtype(bool)

_serials = itertools.count()


def is_float(dtype: DType) -> bool:
    return dtype.kind not in "biu"


def spell(dtype: DType) -> str:
    if dtype.name == "bfloat16":
        return "bf16"
    bits = 1 if dtype == BOOL else 8 * dtype.itemsize
    return f"{'f' if is_float(dtype) else 'i'}{bits}"


def quote(text: str) -> str:
    """Returns a string literal of MLIR."""
    escaped = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}"
        for byte in text.encode(errors="replace")
    )
    return f'"{"".join(escaped)}"'


@dataclass(frozen=True, eq=False)
class Step:
    """A Python object that each call finds before it runs the kernel.

    It is `function` of the operands. Without a function it is `constant`, or else
    an argument of the call. Numbers stay in Python until they meet an array, so
    their arithmetic is Python's own.
    """

    function: Callable[..., Any] | None = None
    operands: tuple["Step", ...] = ()
    constant: Any = None
    serial: int = field(default_factory=_serials.__next__)


@dataclass(frozen=True, eq=False)
class Value:
    """One element in the kernel: an input, or a result of an op."""

    dtype: DType
    # The op's text, with {0}, {1}... for the operands and {detail} for a message.
    op: str = ""
    operands: tuple["Value", ...] = ()
    detail: str = ""
    # Which result this is, if the op is a division.
    result: int | None = None
    # Whether the op is a constant other than zero.
    is_nonzero: bool = False
    # What an input reads.
    source: Step | None = None
    # The inputs of rank 1 or more whose shapes broadcast to that of this value.
    arrays: frozenset[Step] = frozenset()
    serial: int = field(default_factory=_serials.__next__)


def emit(dtype: DType, op: str, *operands: Value, **fields: Any) -> Value:
    arrays = frozenset[Step]().union(*(x.arrays for x in operands))
    return Value(dtype, op, operands, arrays=arrays, **fields)


def check_dtype(dtype: DType) -> DType:
    """Returns the dtype in the machine's byte order, if a kernel can hold it."""
    if dtype.kind not in "biu" and dtype.char not in "efd" and dtype.name != "bfloat16":
        raise TypeError(f"subfloor.jit cannot compute with the dtype {dtype}")
    return np.dtype(dtype.name)


def make_input(source: Step, dtype: DType, has_rank: bool = False) -> Value:
    arrays = frozenset([source] if has_rank else [])
    return Value(check_dtype(dtype), source=source, arrays=arrays)


def make_constant(number: Any, dtype: DType) -> Value:
    """Raises OverflowError, as NumPy does, for an int that does not fit."""
    element = np.array(number, check_dtype(dtype))
    bits = int(element.view(f"u{dtype.itemsize}"))
    literal = hex(bits) if is_float(dtype) else int(element)
    op = f"arith.constant {literal} : {spell(dtype)}"
    return Value(dtype, op, is_nonzero=bits != 0)


_Node = TypeVar("_Node", Step, Value)


def _list_in_order(roots: Iterable[_Node]) -> list[_Node]:
    """Returns the roots and all that they depend on, each after its operands."""
    pending = list(roots)
    found = set(pending)
    while pending:
        operands = set(pending.pop().operands) - found
        found |= operands
        pending += operands
    return sorted(found, key=lambda node: node.serial)


class Input(NamedTuple):
    """An input of the kernel. Slots number the arguments, and then the steps."""

    slot: int
    dtype: DType


class Kernel:
    """All that `results` need. Equal steps, inputs and ops appear once.

    `Plan` in Jit.cpp reads the public attributes.
    """

    def __init__(
        self, arguments: Sequence[Step], results: Sequence[Value], is_tuple: bool
    ) -> None:
        self.results, self.is_tuple = results, is_tuple
        self._values = _list_in_order(results)
        # Each is a function and the slots of its operands, or a constant and none.
        self.steps: list[tuple[Any, tuple[int, ...]]] = []
        self._slots = {argument: slot for slot, argument in enumerate(arguments)}
        self._number_steps(x.source for x in self._values if x.source)
        inputs = {
            x: Input(self._slots[x.source], x.dtype) for x in self._values if x.source
        }
        self.inputs = list(dict.fromkeys(inputs.values()))
        self._positions = {x: self.inputs.index(y) for x, y in inputs.items()}
        # For each result, the positions of the inputs that give it its shape.
        self.arrays = [
            [i for i, x in enumerate(self.inputs) if x.slot in slots]
            for slots in map(self._get_slots, results)
        ]
        # The inputs that are checked for zero, unless other divisors are checked too.
        checked = [x.operands[0] for x in self._values if "division_by_zero" in x.op]
        are_inputs = all(x.source for x in checked)
        self.checked_inputs = [self._positions[x] for x in checked if are_inputs]

    def _number_steps(self, sources: Iterable[Step]) -> None:
        first, known = len(self._slots), dict[object, int]()
        for step in _list_in_order(sources):
            if step in self._slots:
                continue
            if step.function is None and step.constant is None:
                raise TypeError("a traced value was used outside its own call of jit")
            operands = tuple(self._slots[x] for x in step.operands)
            # A pickle tells 0.0 from -0.0, and compares arrays by their contents.
            key = step.function, operands, pickle.dumps(step.constant)
            if key not in known:
                known[key] = first + len(self.steps)
                self.steps.append((step.function or step.constant, operands))
            self._slots[step] = known[key]

    def _get_slots(self, value: Value) -> set[int]:
        return {self._slots[array] for array in value.arrays}

    def count_operands(self, indices: Sequence[int]) -> int:
        """Counts the inputs and outputs of a kernel for the results at `indices`."""
        values = _list_in_order(self.results[i] for i in indices)
        return len({self._positions[x] for x in values if x.source}) + len(indices)

    def _choose_reads(self) -> list[str]:
        """An array that only divides others may repeat, and be prepared once."""
        kinds = {}
        for value in self._values:
            if value.source and value.arrays:
                kinds[self._slots[value.source]] = "broadcast"
        for value in self._values:
            if value.result is not None:
                dividend, divisor = map(self._get_slots, value.operands)
                if dividend - divisor:
                    kinds |= dict.fromkeys(divisor, "divisor")
        return [kinds.get(each.slot, "scalar") for each in self.inputs]

    def _write_body(self) -> list[str]:
        names = {x: f"%in{i}" for x, i in self._positions.items()}
        lines, known = list[str](), dict[str, str]()
        for value in self._values:
            if value.source:
                continue
            operands = [names[x] for x in value.operands]
            key = value.op.format(*operands, detail="")
            is_single = value.result is None
            if key not in known:
                known[key] = f"%{len(lines)}"
                op = value.op.format(*operands, detail=quote(value.detail))
                lines.append(f"{known[key]}{'' if is_single else ':2'} = {op}")
            names[value] = known[key] + ("" if is_single else f"#{value.result}")
        results = ", ".join(names[x] for x in self.results)
        types = ", ".join(spell(x.dtype) for x in self.results)
        return [*lines, f"subfloor_exec.yield {results} : {types}"]

    def write(self, on_device: bool) -> str:
        """Returns a program whose function `main` takes arrays of any shape."""

        def write_ports(dtypes: list[DType]) -> str:
            place = "gpu" if on_device else "cpu"
            return ",\n      ".join(
                f"#subfloor_exec.port<tensor<*x{spell(x)}>, {x.name}, {place}>"
                for x in dtypes
            )

        inputs = [x.dtype for x in self.inputs]
        results = [x.dtype for x in self.results]
        parameters = ", ".join(f"%in{i}: {spell(x)}" for i, x in enumerate(inputs))
        lines = [
            f"subfloor_exec.kernel @kernel : ({', '.join(map(spell, inputs))})"
            f" -> ({', '.join(map(spell, results))})",
            f"    reads [{', '.join(self._choose_reads())}]"
            f"{' on_device' * on_device} {{",
            f"^body({parameters}):",
            *(f"  {line}" for line in self._write_body()),
            "}",
            f'subfloor_exec.entry @jit "main" = @kernel{" uses_device" * on_device}',
            f"    arguments [{write_ports(inputs)}]",
            f"    results [{write_ports(results)}] loc(unknown)",
        ]
        return "\n".join(lines) + "\n"
