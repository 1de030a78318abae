"""What is computed, on which data, and NumPy's answer."""

import math
import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import ml_dtypes
import numpy as np

Array = np.ndarray[Any, Any]
Shape = tuple[int, ...]

INTEGERS = tuple(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64))
FLOATS = ("float16", "bfloat16", "float32", "float64")
DIVISIBLE = (*INTEGERS, *FLOATS)
# Those that C, Numba and the two linalg compilers compute in natively.
C_DTYPES = (*INTEGERS, *FLOATS[2:])
# In the order of SubfloorDType.
DTYPES = ("bool", *DIVISIBLE, "complex64", "complex128")

UFUNCS = {"//": "floor_divide", "+": "add"}
CONSTANT = 7

# Large operands repeat a random block: prime, and too long to be predicted.
_PERIOD = 262_147


@dataclass(frozen=True)
class Case:
    """A formula over the operands `a` and `b`, which is evaluated left to right.

    The number in a formula is a fill. A formula that is only a fill takes its
    shape from `a`.
    """

    name: str
    dtype: str
    a: Shape
    b: Shape = ()
    formula: str = "a // b"
    layout: Literal["contiguous", "transposed", "strided", "reversed"] = "contiguous"
    worst: bool = False
    # Each call allocates its result.
    fresh: bool = False
    # The result overwrites `a`.
    in_place: bool = False
    # Extents of 1 are `?` in our program, like all the others.
    dynamic_ones: bool = False
    device: Literal["cpu", "cuda"] = "cpu"

    @property
    def shape(self) -> Shape:
        return np.broadcast_shapes(self.a, self.b)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def terms(self) -> list[str]:
        return re.findall(r"\w+", self.formula)

    @property
    def steps(self) -> list[tuple[str, str]]:
        """Each operator with its right-hand term."""
        return re.findall(r"(//|\+) (\w+)", self.formula)

    @property
    def operands(self) -> dict[str, Shape]:
        shapes = {"a": self.a, "b": self.b}
        return {name: shapes[name] for name in shapes if name in self.terms}

    def shrink(self, size: int) -> "Case":
        """The same on one row of `size` elements."""

        def reshape(shape: Shape) -> Shape:
            last = [size if extent > 1 else 1 for extent in shape[-1:]]
            return (*[1] * len(shape[:-1]), *last)

        return replace(self, a=reshape(self.a), b=reshape(self.b))


@dataclass
class Work:
    """A case with its data, which every contender shares."""

    case: Case
    threads: int
    operands: dict[str, Array]
    out: Array
    # The operands as PyTorch's, made once: on the GPU they are copies.
    tensors: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def create(cls, case: Case, threads: int) -> "Work":
        operands = {name: make_operand(case, name) for name in case.operands}
        out = operands["a"] if case.in_place else allocate(case.shape, case.dtype)
        return cls(case, threads, operands, out)

    @property
    def outs(self) -> list[Array]:
        return [self.out]

    def compute_expected(self) -> Array:
        """NumPy's result, with 16-bit floats computed in float32 (D5)."""
        dtype = self.out.dtype
        wide = np.float32 if self.case.dtype in FLOATS[:2] else dtype
        constant = np.array(CONSTANT).astype(dtype)
        values = {**self.operands, str(CONSTANT): constant}

        def compute(out: Array, first: Array, *rest: Array) -> None:
            out[:] = first
            for (operator, _), term in zip(self.case.steps, rest, strict=True):
                with np.errstate(all="ignore"):
                    out[:] = getattr(np, UFUNCS[operator])(out, term, dtype=wide)

        expected = np.empty_like(self.out)
        terms = (np.broadcast_to(values[t], expected.shape) for t in self.case.terms)
        _map_parts(compute, expected, *terms)
        return expected


def _map_parts(function: Callable[..., Any], *arrays: Array) -> list[Any]:
    """Checking is not timed, so it may use the CPUs that this process gave up."""
    cpus = os.sched_getaffinity(os.getppid())
    parts = (np.array_split(x, x.size // _PERIOD + 1) for x in arrays)
    with ThreadPoolExecutor(len(cpus), "", os.sched_setaffinity, (0, cpus)) as pool:
        return list(pool.map(function, *parts))


def get_dtype(name: str) -> np.dtype[Any]:
    return np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)


def allocate(shape: Shape, dtype: str) -> Array:
    """Memory that starts on a cache line, so that no library has to copy it."""
    size = math.prod(shape) * get_dtype(dtype).itemsize
    raw = np.empty(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(get_dtype(dtype)).reshape(shape)


def have_same_bits(actual: Array, expected: Array) -> bool:
    """Compares bit for bit, NaN payloads aside."""
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
        return False
    return all(_map_parts(_have_same_values, actual, expected))


def _have_same_values(actual: Array, expected: Array) -> bool:
    if expected.dtype.kind == "c":
        return np.array_equal(actual, expected)
    bits = f"u{expected.itemsize}"
    unequal = actual.view(bits) != expected.view(bits)
    return bool(np.isnan(actual[unequal]).all() and np.isnan(expected[unequal]).all())


def make_operand(case: Case, name: str) -> Array:
    shape = case.operands[name]
    if case.layout == "transposed" and name == "a":
        return _make_values(case, name, shape[::-1]).T
    if case.layout == "strided":
        return _make_values(case, name, (*shape[:-1], 2 * shape[-1]))[..., ::2]
    if case.layout == "reversed" and name == "a":
        return _make_values(case, name, shape)[..., ::-1]
    return _make_values(case, name, shape)


def _make_values(case: Case, name: str, shape: Shape) -> Array:
    result = allocate(shape, case.dtype)
    flat = result.reshape(-1)
    if name == "b" and not shape:
        flat[:] = CONSTANT
        return result
    draw = _draw_floats if case.dtype in FLOATS else _draw_integers
    rng = np.random.default_rng(ord(name))
    block = draw(rng, result.dtype, min(flat.size, _PERIOD), name == "b", case.worst)
    for start in range(0, flat.size, _PERIOD):
        flat[start : start + _PERIOD] = block[: flat.size - start]
    return result


def _draw_integers(
    rng: np.random.Generator, dtype: Any, size: int, is_divisor: bool, worst: bool
) -> Array:
    """Leaves out 0 as a divisor and MIN as a dividend: they kill some peers."""
    info = np.iinfo(dtype)
    values: Array = rng.integers(info.min + 1, info.max, size, dtype, endpoint=True)
    if is_divisor:
        least_shift = info.bits - 4 if worst else 0
        values >>= rng.integers(least_shift, info.bits, size, dtype)
        values[values == 0] = CONSTANT
    if worst:
        _scatter(rng, values, [1, info.min + 1, info.max, info.max - 1])
    return values


def _draw_floats(
    rng: np.random.Generator, dtype: Any, size: int, is_divisor: bool, worst: bool
) -> Array:
    finfo: Callable[[Any], Any] = ml_dtypes.finfo
    info = finfo(dtype)
    if worst:
        low, high = (info.minexp // 2, 0) if is_divisor else (0, info.maxexp // 2)
    else:
        low, high = (-2, 6) if is_divisor else (4, 10)
    magnitudes = np.exp2(rng.uniform(low, high, size))
    values: Array = (magnitudes * rng.choice([-1, 1], size)).astype(dtype)
    if worst:
        tiny = float(info.smallest_subnormal)
        _scatter(rng, values, [0.0, -0.0, np.inf, -np.inf, np.nan, tiny])
    return values


def _scatter(rng: np.random.Generator, values: Array, specials: list[Any]) -> None:
    chosen = rng.random(values.size) < 1 / 16
    values[chosen] = rng.choice(np.array(specials, values.dtype), chosen.sum())
