"""The pass and the exit to linalg in a stock pipeline, beside that pipeline alone."""

import ctypes
import math
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

from . import programs, tools
from .calls import Call, find_best_time, from_python
from .cases import Case, Work, have_same_bits
from .results import Row
from .suites import IN_CACHE

_SCHEDULE = tools.ROOT / "examples/pipelines/vectorize.mlir"
_VECTORIZE = (
    "--eliminate-empty-tensors",
    f"--transform-preload-library=transform-library-paths={_SCHEDULE}",
    "--transform-interpreter",
    "--canonicalize",
)
_BUFFERIZE = (
    "--one-shot-bufferize=bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map",
    "--canonicalize",
    "--cse",
    "--canonicalize",
    "--promote-buffers-to-stack",
)
_LOWER = (
    "--lower-vector-mask",
    "--lower-vector-multi-reduction",
    "--convert-linalg-to-loops",
    "--convert-vector-to-scf",
    "--arith-expand",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-vector-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)
_TURNS = 3


def _write_function(name: str, case: Case, is_ours: bool) -> str:
    """`void name(a, b, out)`. A scalar divisor is loaded before the division."""
    element = programs.get_element_type(case.dtype)
    tensor, buffer = (f"{x}<{case.size}x{element}>" for x in ("tensor", "memref"))
    divisor = tensor if case.b else element
    if is_ours:
        division = f"subfloor.floordiv %a, %b dtype({case.dtype}) : {tensor}, {divisor}"
    else:
        types = {"a": tensor, "b": divisor, "out": tensor}
        division = programs.write_generic(case, types)
    read = f"bufferization.to_tensor %y restrict : {buffer} to {tensor}"
    return f"""func.func @{name}(%x: {buffer}, %y: {buffer}, %z: {buffer}) {{
      %zero = arith.constant 0 : index
      %a = {read.replace("%y", "%x")}
      %b = {read if case.b else f"memref.load %y[%zero] : {buffer}"}
      %out = tensor.empty() : {tensor}
      %q = {division} -> {tensor}
      bufferization.materialize_in_destination %q in restrict writable %z
          : ({tensor}, {buffer}) -> ()
      return
    }}"""


def _compile(cases: list[Case], route: str, options: str = "") -> ctypes.CDLL:
    """All `cases` as one library. The `route` is stock, loops, pass or exit."""
    text = "\n".join(
        _write_function(f"f{i}", case, route == "exit") for i, case in enumerate(cases)
    )
    if route == "exit":
        text = tools.run("subfloor-opt", f"--subfloor-to-linalg={options}", stdin=text)
    first = _VECTORIZE[:1] if route == "loops" else _VECTORIZE
    text = tools.run("mlir-opt", *first, *_BUFFERIZE, stdin=text)
    if route == "pass":
        flag = f"--subfloor-expand-division={options}"
        text = tools.run("subfloor-opt", flag, stdin=text)
    text = tools.run("mlir-opt", *_LOWER, stdin=text)
    text = tools.run("mlir-translate", "--mlir-to-llvmir", stdin=text)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kernels.so")
        flags = ("-O3", "-march=native", "-w", "-shared", "-fPIC", "-x", "ir", "-")
        tools.run("clang", *flags, "-o", path, stdin=text)
        return ctypes.CDLL(str(path))


def _bind(library: ctypes.CDLL, index: int, work: Work) -> Call:
    """A memref is passed as two pointers, an offset, a size and a stride."""
    words = [
        ctypes.c_int64(word)
        for x in (*work.operands.values(), work.out)
        for word in (x.ctypes.data, x.ctypes.data, 0, x.size, 1)
    ]
    kernel = partial(library[f"f{index}"], *words)
    return replace(from_python(work.case, kernel), read=lambda: work.out)


def measure(dtypes: Sequence[str]) -> Iterator[Row]:
    """Stock MLIR has the better time of its vectorised and its plain loops."""
    divisors = {"tensor": (IN_CACHE,), "scalar": ()}
    cases = [
        Case(name, dtype, (IN_CACHE,), shape)
        for dtype, (name, shape) in product(dtypes, divisors.items())
    ]
    stock = [_compile(cases, "stock"), _compile(cases, "loops")]
    for route, options in product(("pass", "exit"), ("", "cpu=host")):
        ours = _compile(cases, route, options)
        for index, case in enumerate(cases):
            name = f"{route} {options or 'portable'}, {case.name}"
            row = Row("pipelines", name, case.dtype, case.size)
            work = Work.create(case, threads=1)
            expected = work.compute_expected()
            libraries = [("subfloor", ours), *(("mlir", each) for each in stock)]
            for contender, library in libraries * _TURNS:
                work.out.fill(0)
                best = row.seconds.get(contender, math.inf)
                seconds = find_best_time(_bind(library, index, work), math.inf)
                row.seconds[contender] = min(best, seconds)
                if not have_same_bits(work.out, expected):
                    row.differing.append(contender)
            yield row
