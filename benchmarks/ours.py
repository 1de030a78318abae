"""Subfloor through each of its interfaces, and the roof.

A contender yields its ways to do a piece of work: none if it has no way, and
several if the best of them counts.
"""

import ctypes
import functools
import re
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from . import tools
from .calls import Call, from_python, from_torch, to_torch
from .cases import CONSTANT, DTYPES, INTEGERS, Array, Work, allocate
from .peers import import_torch
from .programs import write_subfloor
from .suites import BY_CONSTANT, FILL, OUT_OF_CACHE

_MAX_RANK = 32


class _Tensor(ctypes.Structure):
    """SubfloorTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("dtype", ctypes.c_int),
        ("place", ctypes.c_int),
        ("rank", ctypes.c_int32),
        ("shape", ctypes.c_int64 * _MAX_RANK),
        ("strides", ctypes.c_int64 * _MAX_RANK),
    )


@functools.cache
def compile_once(text: str, target: Literal["cpu", "cuda"] = "cpu") -> Any:
    import subfloor

    return subfloor.compile(text, target=target, cpu=tools.get_cpu())


def from_python_api(work: Work) -> Iterator[Call]:
    import subfloor

    case, on_cpu = work.case, work.case.device == "cpu"
    subfloor.set_num_threads(work.threads)
    named, out = (work.operands, work.out) if on_cpu else to_torch(work)
    operands = list(named.values())
    keywords = {} if case.fresh else {"out": out}
    divide: Any = subfloor.floor_divide
    if case.formula == "a // b" and not case.dynamic_ones and tools.get_cpu() == "host":
        function = partial(divide, *operands, **keywords)
    elif case.formula == BY_CONSTANT and case.fresh:
        function = partial(divide, *operands, CONSTANT)
    elif case.formula == FILL and case.fresh:
        function = partial(subfloor.full, case.shape, CONSTANT, work.out.dtype)
    else:
        executable = compile_once(write_subfloor(case), case.device)
        function = partial(executable.main, *operands, **keywords)
    function()
    # A kernel that can fail is waited for.
    waits = case.dtype in INTEGERS and "b" in case.operands
    yield from_python(case, function, np.asarray if on_cpu else from_torch, waits)


def on_tensors(work: Work, compiled: bool = False) -> Iterator[Call]:
    """`floor_divide` on PyTorch's tensors, called directly or by `torch.compile`."""
    import subfloor

    torch = import_torch(work.threads)
    subfloor.set_num_threads(work.threads)
    operands, _ = to_torch(work)
    divide: Any = subfloor.floor_divide
    if compiled:
        divide = torch.compile(
            lambda a, b: subfloor.floor_divide(a, b), dynamic=True, fullgraph=True
        )
    function = partial(divide, operands["a"], operands.get("b", CONSTANT))
    # The first call compiles, and the next ones make the heap grow.
    for _ in range(16):
        function()
    yield from_python(work.case, function, from_torch)


@functools.cache
def _compile_ahead_of_time(text: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(folder, "main.mlir"), Path(folder, "main.so")
        source.write_text(text)
        flags = ("--emit=shared", f"--cpu={tools.get_cpu()}")
        tools.run("subfloor-compile", source, *flags, "-o", library)
        return ctypes.CDLL(str(library)).subfloor_main


def from_c(work: Work) -> Iterator[Call]:
    def describe(*arrays: Array) -> Any:
        tensors = (_Tensor * len(arrays))()
        for tensor, array in zip(tensors, arrays, strict=True):
            tensor.data, tensor.rank = array.ctypes.data, array.ndim
            tensor.dtype = DTYPES.index(work.case.dtype)
            tensor.shape[: array.ndim] = array.shape
            tensor.strides[: array.ndim] = [s // array.itemsize for s in array.strides]
        return tensors

    if work.case.fresh:
        return
    entry = _compile_ahead_of_time(write_subfloor(work.case))
    tensors = describe(*work.operands.values()), describe(work.out)

    def time(count: int) -> float:
        seconds = tools.load_native().timeEntry(entry, work.threads, *tensors, count)
        if seconds < 0:
            raise RuntimeError("the compiled function returned an error")
        return float(seconds)

    yield Call(time, lambda: work.out)


def from_subfloor_run(work: Work) -> Iterator[Call]:
    if work.case.size > OUT_OF_CACHE:
        return
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "main.mlir"), Path(folder, "result.npy")
        source.write_text(write_subfloor(work.case))
        flags = [f"--output={result}", f"--threads={work.threads}", "--repeat=21"]
        for name, array in work.operands.items():
            np.save(Path(folder, name), array)
            flags.append(f"--input={folder}/{name}.npy")
        report = tools.run("subfloor-run", source, *flags)
        (milliseconds,) = re.findall(r"median .*: ([\d.]+) ms", report)
        median = float(milliseconds) / 1000
        yield Call(
            lambda count: count * median, lambda: np.load(result).view(work.out.dtype)
        )


def roof(work: Work) -> Iterator[Call]:
    """Reads each full-size operand and writes the result, with no arithmetic."""
    case = work.case
    if case.device == "cuda":
        yield from _roof_on_gpu(work)
        return
    inputs = [
        np.ascontiguousarray(x) for x in work.operands.values() if x.size == case.size
    ]
    native = tools.load_native()

    def time(store: int, threads: int, out: Array, count: int) -> float:
        addresses = [*(x.ctypes.data for x in inputs), None, None][:2]
        target = out.ctypes.data, out.nbytes
        return float(native.timeRoof(store, threads, *addresses, *target, count))

    def fill_new_memory(store: int, threads: int) -> None:
        time(store, threads, allocate(case.shape, case.dtype), 1)

    # Ordinary and non-temporal stores, then memcpy or memset.
    for store in range(2 if len(inputs) == 2 else 3):
        for threads in {1, work.threads}:
            if case.fresh:
                call = from_python(case, partial(fill_new_memory, store, threads))
                yield Call(call.time, None)
            else:
                yield Call(partial(time, store, threads, work.out), None)


def _roof_on_gpu(work: Work) -> Iterator[Call]:
    import torch

    operands, out = to_torch(work)
    large = [x for x in operands.values() if x.shape == out.shape]
    *inputs, words = (x.flatten().view(torch.int32) for x in (*large, out))
    if len(inputs) == 2:
        function = partial(torch.bitwise_xor, *inputs, out=words)
    elif inputs:
        function = partial(words.copy_, *inputs)
    else:
        function = partial(words.fill_, CONSTANT)
    yield Call(from_python(work.case, function).time, None)
