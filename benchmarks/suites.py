"""The cases of each suite that times calls."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from . import formulas
from .cases import (
    C_DTYPES,
    CONSTANT,
    DIVISIBLE,
    DTYPES,
    FLOATS,
    INTEGERS,
    Case,
    get_dtype,
)
from .formulas import Program

# So few elements that a call on them costs only the call.
CALL = 64
IN_CACHE = 2**16
OUT_OF_CACHE = 2**24
FILL = str(CONSTANT)
BY_CONSTANT = f"a // {CONSTANT}"

PEERS = (
    "numpy",
    "torch",
    "compiled",
    "jax",
    "numba",
    "iree",
    "mlir",
    "libdivide",
    "loop",
)
GPU_PEERS = ("torch", "compiled", "jax", "cupy")
_FOR_PROGRAMS = ("exported", "roof", *PEERS)
_SAMPLE = ("int8", "int32", "int64", "float32")


@dataclass(frozen=True)
class Suite:
    make_cases: Callable[[str], Iterator[Case | Program]]
    dtypes: tuple[str, ...]
    # Who runs beside `subfloor`.
    contenders: tuple[str, ...] = ("roof", *PEERS)
    # Runs on all CPUs, as well as on one.
    parallel: bool = False
    # Compares kernels, by taking each contender's time for a call off its total.
    subtracts_call: bool = False


def _count(dtype: str, mebibytes: int) -> int:
    return (mebibytes << 20) // get_dtype(dtype).itemsize


def _count_out_of_cache(dtype: str) -> int:
    return max(OUT_OF_CACHE, _count(dtype, 64))


def _tensor(dtype: str, size: int) -> Case:
    return Case("tensor", dtype, (size,), (size,))


def _fill(dtype: str, size: int) -> Case:
    return Case("fill", dtype, (size,), formula=FILL)


def _broadcasts(dtype: str, size: int) -> Iterator[Case]:
    rows, columns = matrix = (size // 1024, 1024)
    yield Case("constant", dtype, (size,), formula=BY_CONSTANT)
    yield Case("scalar", dtype, (size,))
    yield Case("row", dtype, matrix, (columns,))
    yield Case("column", dtype, matrix, (rows, 1))


def cache(dtype: str) -> Iterator[Case]:
    yield _tensor(dtype, IN_CACHE)


def broadcast(dtype: str) -> Iterator[Case]:
    yield from _broadcasts(dtype, IN_CACHE)


def memory(dtype: str) -> Iterator[Case]:
    yield _tensor(dtype, _count_out_of_cache(dtype))


def memory_forms(dtype: str) -> Iterator[Case]:
    size = _count_out_of_cache(dtype)
    yield from _broadcasts(dtype, size)
    yield _fill(dtype, size)


def chain(dtype: str) -> Iterator[Case]:
    (single,) = memory(dtype)
    yield replace(single, name="chain", formula=f"{BY_CONSTANT} // b")


def fresh(dtype: str) -> Iterator[Case]:
    size = _count_out_of_cache(dtype)
    yield replace(_tensor(dtype, size), fresh=True)
    yield replace(_fill(dtype, size), fresh=True)


def worst(dtype: str) -> Iterator[Case]:
    yield replace(_tensor(dtype, IN_CACHE), worst=True)


def shapes(dtype: str) -> Iterator[Case]:
    vector, matrix, rank6 = (IN_CACHE,), (250, 262), (3, 5, 5, 11, 13, 6)
    yield replace(_tensor(dtype, IN_CACHE + 37), name="odd length")
    for length in (3, 5, 17, 33, 100, 1001):
        rows = IN_CACHE // length
        yield Case(f"row of {length}", dtype, (rows, length), (length,))
        yield Case(f"column, inner {length}", dtype, (rows, length), (rows, 1))
    yield Case("outer", dtype, (matrix[0], 1), matrix[1:])
    yield Case("rank 6", dtype, rank6, (3, 1, 5, 1, 13, 1))
    yield Case("transposed", dtype, matrix, matrix, layout="transposed")
    yield Case("strided", dtype, vector, vector, layout="strided")
    yield Case("reversed", dtype, vector, vector, layout="reversed")
    yield Case("in place", dtype, (IN_CACHE + 37,), (IN_CACHE + 37,), in_place=True)
    yield Case("scalar dividend", dtype, (), vector)
    yield Case("? is 1", dtype, matrix, (matrix[0], 1), dynamic_ones=True)
    yield Case("with arith", dtype, vector, vector, "(a // b + a) // b")


def sizes(dtype: str) -> Iterator[Case]:
    for size in (1, 2**6, 2**12, 2**16, 2**18, 2**20, 2**22, _count(dtype, 1024)):
        yield _tensor(dtype, size)


def python(dtype: str) -> Iterator[Case]:
    for size in (8, 256, 4096, IN_CACHE):
        yield replace(_tensor(dtype, size), fresh=True)
        yield Case("scalar", dtype, (size,), formula=BY_CONSTANT, fresh=True)
        yield replace(_fill(dtype, size), fresh=True)


def pytorch(dtype: str) -> Iterator[Case]:
    for size in (256, IN_CACHE, 2**20):
        yield replace(_tensor(dtype, size), fresh=True)
        yield Case("scalar", dtype, (size,), formula=BY_CONSTANT, fresh=True)


def call(dtype: str) -> Iterator[Case]:
    yield _tensor(dtype, CALL)


def remainder(dtype: str) -> Iterator[Program]:
    for case in (_tensor(dtype, IN_CACHE), Case("scalar", dtype, (IN_CACHE,))):
        for formula in (formulas.quotient, formulas.remainder, formulas.both):
            yield Program(f"{formula.__name__} by {case.name}", formula, case, IN_CACHE)


def arith(dtype: str) -> Iterator[Program]:
    yield from (x for x in remainder(dtype) if x.formula is formulas.quotient)


def programs(dtype: str, size: int = 2**14) -> Iterator[Program]:
    yield from (x.shrink(size) for x in formulas.list_programs() if x.dtype == dtype)


def large_programs(dtype: str) -> Iterator[Program]:
    yield from programs(dtype, max(2**23, _count(dtype, 32)))


def gpu(dtype: str) -> Iterator[Case]:
    size = _count(dtype, 512)
    for case in (_tensor(dtype, size), *_broadcasts(dtype, size), _fill(dtype, size)):
        yield replace(case, device="cuda")


def gpu_shapes(dtype: str) -> Iterator[Case]:
    size = _count(dtype, 512)
    odd, matrix = (size // 1001 // 4 * 4, 1001), (size // 8192, 8192)
    for case in (
        Case("odd row", dtype, odd, odd[1:]),
        Case("odd column", dtype, odd, (odd[0], 1)),
        Case("transposed", dtype, matrix, matrix, layout="transposed"),
    ):
        yield replace(case, device="cuda")


def gpu_call(dtype: str) -> Iterator[Case]:
    yield replace(_tensor(dtype, 1024), device="cuda", fresh=True)


SUITES = {
    "cache": Suite(cache, DIVISIBLE, subtracts_call=True),
    "broadcast": Suite(broadcast, DIVISIBLE, subtracts_call=True),
    "call": Suite(call, ("int32",), ("c", *PEERS)),
    "remainder": Suite(
        remainder,
        C_DTYPES,
        ("roof", *PEERS),
        subtracts_call=True,
    ),
    "arith": Suite(arith, INTEGERS, ("arith",), subtracts_call=True),
    "programs": Suite(programs, C_DTYPES, _FOR_PROGRAMS, subtracts_call=True),
    "large-programs": Suite(large_programs, C_DTYPES, _FOR_PROGRAMS),
    "worst": Suite(worst, ("int32", "int64", "uint64", *FLOATS)),
    "memory": Suite(memory, DIVISIBLE, parallel=True),
    "memory-forms": Suite(memory_forms, _SAMPLE, parallel=True),
    "chain": Suite(chain, ("int32", "float32"), parallel=True),
    "fresh": Suite(fresh, ("int32", "float32"), parallel=True),
    "shapes": Suite(shapes, ("uint8", "int32", "float32"), subtracts_call=True),
    "sizes": Suite(sizes, ("int32",), ("c", "run", "roof", *PEERS), parallel=True),
    "python": Suite(python, ("int8", "int64", "float32"), ("numpy",)),
    "pytorch": Suite(
        pytorch, ("int64", "float32"), ("tensors", "operator", "torch", "compiled")
    ),
    "gpu": Suite(gpu, DTYPES, ("roof", *GPU_PEERS)),
    "gpu-shapes": Suite(gpu_shapes, ("int8", "float16", "int32"), ("roof", "torch")),
    "gpu-call": Suite(gpu_call, ("int32", "float32"), ("torch",)),
}
