"""The other libraries, each used as its own experts would for speed.

Each compiles before it yields, and writes to a buffer that exists already
unless the case asks for a fresh one.
"""

import ctypes
import functools
import os
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np

from . import programs, tools
from .calls import Call, from_python, from_torch, to_torch
from .cases import C_DTYPES, CONSTANT, FLOATS, UFUNCS, Array, Case, Work, allocate

# PyTorch has these types, but no arithmetic on them.
TORCH_STORAGE_ONLY = ("uint16", "uint32", "uint64")
_STOCK_PASSES = (
    "--convert-linalg-to-loops",
    "--arith-expand",
    "--convert-scf-to-cf",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)


def _define(parameters: list[str], expression: str, **names: Any) -> Any:
    """The tracing compilers need a formula as a Python function of its own."""
    return eval(f"lambda {', '.join(parameters)}: {expression}", names)


def _bind_eager(
    case: Case, library: Any, operands: dict[str, Any], out: Any
) -> Callable[[], Any]:
    """One library call for each operator, with no temporaries."""
    keywords = {} if case.fresh else {"out": out}
    if not case.steps:
        if case.fresh:
            return partial(library.full, case.shape, CONSTANT, dtype=out.dtype)
        fill = getattr(out, "fill", None) or out.fill_
        return lambda: (fill(CONSTANT), out)[1]
    values = {**operands, str(CONSTANT): CONSTANT}
    left, calls = values[case.terms[0]], []
    for operator, term in case.steps:
        ufunc = getattr(library, UFUNCS[operator])
        calls.append(partial(ufunc, left, values[term], **keywords))
        left = out
    return calls[0] if len(calls) == 1 else lambda: [call() for call in calls][-1]


def numpy(work: Work) -> Iterator[Call]:
    yield from_python(work.case, _bind_eager(work.case, np, work.operands, work.out))


def cupy(work: Work) -> Iterator[Call]:
    import cupy

    if work.case.dtype != "bfloat16":
        operands = {name: cupy.asarray(x) for name, x in work.operands.items()}
        function = _bind_eager(work.case, cupy, operands, cupy.asarray(work.out))
        function()
        yield from_python(work.case, function, cupy.asnumpy)


def _suits_torch(case: Case) -> bool:
    """PyTorch has no negative strides."""
    return case.dtype not in TORCH_STORAGE_ONLY and case.layout != "reversed"


def torch_eager(work: Work) -> Iterator[Call]:
    import torch

    if _suits_torch(work.case):
        torch.set_num_threads(work.threads)
        function = _bind_eager(work.case, torch, *to_torch(work))
        yield from_python(work.case, function, from_torch)


def import_torch(threads: int) -> Any:
    folder = tools.CACHE / f"inductor-{tools.get_cpu()}"
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(folder))
    import torch
    import torch._dynamo.config
    import torch._inductor.config

    torch.set_num_threads(threads)
    # One kernel for every thread count.
    torch._inductor.config.cpp.dynamic_threads = True
    # Some versions take equal lambdas for one function.
    torch._dynamo.config.recompile_limit = 256
    return torch


@functools.cache
def _compile_with_torch(torch: Any, expression: str, *_: object) -> Any:
    """The other arguments keep apart kernels that would check each other's guards."""
    function = _define(["out", "a=None", "b=None"], expression, torch=torch)
    return torch.compile(function, dynamic=True, fullgraph=True)


def torch_compiled(work: Work) -> Iterator[Call]:
    torch, case = import_torch(work.threads), work.case
    if not _suits_torch(case):
        return
    operands, out = to_torch(work)
    value = case.formula if case.steps else f"torch.full_like(out, {CONSTANT})"
    expression = value if case.fresh else f"out.copy_({value})"
    compiled = _compile_with_torch(torch, expression, case.dtype, case.name)
    function = partial(compiled, out, *operands.values())
    function()
    yield from_python(case, function, from_torch)


def import_jax() -> Any:
    import jax

    config: Any = jax.config
    config.update("jax_enable_x64", True)
    config.update("jax_compilation_cache_dir", str(tools.CACHE / "jax"))
    config.update("jax_persistent_cache_min_compile_time_secs", 0)
    return jax


def jax(work: Work) -> Iterator[Call]:
    jax, case = import_jax(), work.case
    # JAX has no strided arrays.
    if case.layout != "contiguous":
        return
    device = jax.devices(case.device)[0]
    operands = [jax.device_put(x, device) for x in work.operands.values()]
    out = jax.numpy.zeros(case.shape, work.out.dtype, device=device)
    value = case.formula if case.steps else f"full_like(out, {CONSTANT})"
    function = _define(["out", *case.operands], value, full_like=jax.numpy.full_like)
    # A donated argument is how JAX writes to memory that exists.
    jitted = jax.jit(function, donate_argnums=() if case.fresh else 0, keep_unused=True)
    compiled = jitted.lower(out, *operands).compile()
    jax.block_until_ready([out, operands])

    def call() -> Any:
        nonlocal out
        result = compiled(out, *operands).block_until_ready()
        if not case.fresh:
            out = result
        return result

    yield from_python(case, call)


@functools.cache
def _compile_with_numba(formula: str, arity: int, dtype: str, parallel: bool) -> Any:
    import numba

    signature = f"{dtype}({', '.join([dtype] * arity)})"
    vectorize: Any = numba.vectorize
    decorate = vectorize([signature], target="parallel" if parallel else "cpu")
    return decorate(_define(["a", "b"][:arity], formula))


def numba(work: Work) -> Iterator[Call]:
    case, operands = work.case, work.operands.values()
    # A ufunc needs an operand, so there are no fills.
    if case.dtype in C_DTYPES and operands:
        key = case.formula, len(operands), case.dtype, work.threads > 1
        out = None if case.fresh else work.out
        ufunc = _compile_with_numba(*key)
        # The plain ufunc has none of the dispatching wrapper's overhead.
        ufunc = getattr(ufunc, "ufunc", ufunc)
        yield from_python(case, partial(ufunc, *operands, out=out))


@functools.cache
def _get_iree_config(threads: int) -> Any:
    import iree.runtime

    iree.runtime.flags.parse_flags(f"--task_topology_group_count={threads}")
    return iree.runtime.Config("local-sync" if threads == 1 else "local-task")


def bind_iree(text: str, arrays: list[Array], threads: int) -> Callable[[], Any]:
    import iree.runtime

    flags = (
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
        f"--iree-llvmcpu-target-cpu={tools.get_cpu()}",
        "--iree-opt-level=O3",
    )
    path = tools.build_once(
        " ".join([text, *flags, version("iree-base-compiler")]),
        lambda output: tools.run("iree-compile", "-", *flags, "-o", output, stdin=text),
    )
    config = _get_iree_config(threads)
    module = iree.runtime.VmModule.copy_buffer(config.vm_instance, path.read_bytes())
    main = iree.runtime.load_vm_module(module, config).main
    return partial(
        main, *(iree.runtime.asdevicearray(config.device, x) for x in arrays)
    )


def iree(work: Work) -> Iterator[Call]:
    case = work.case
    # IREE has no strided arrays, and no `fmod` for float64.
    if case.layout != "contiguous" or case.dtype not in C_DTYPES[:-1]:
        return
    text = programs.write_linalg_for_iree(case)
    function = bind_iree(text, [*work.operands.values(), work.out], work.threads)
    yield from_python(case, function, lambda x: x.to_host().view(work.out.dtype))


def stock_mlir(work: Work) -> Iterator[Call]:
    case = work.case
    if case.dtype not in C_DTYPES:
        return
    text = programs.write_linalg_on_buffers(case)
    lowered = tools.run("mlir-opt", *_STOCK_PASSES, stdin=text)
    llvm_ir = tools.run("mlir-translate", "--mlir-to-llvmir", stdin=lowered)
    kernel = tools.build_library(llvm_ir, "ir")._mlir_ciface_kernel

    def describe(x: Any) -> Any:
        strides = (stride // x.itemsize for stride in x.strides)
        fields = [x.ctypes.data, x.ctypes.data, 0, *x.shape, *strides]
        return (ctypes.c_int64 * len(fields))(*fields)

    *operands, existing = map(describe, [*work.operands.values(), work.out])

    def call() -> Any:
        out = allocate(case.shape, case.dtype) if case.fresh else work.out
        kernel(*operands, describe(out) if case.fresh else existing)
        return out

    yield from_python(case, call)


def libdivide(work: Work) -> Iterator[Call]:
    """It has one divisor, and integers of 32 and 64 bits."""
    case = work.case
    if case.dtype[-2:] not in ("32", "64") or case.dtype in FLOATS or case.b:
        return
    source = (tools.ROOT / "benchmarks/Libdivide.cpp").read_text()
    # Version 3.0 has an error in a template that nothing here uses.
    flags = f"-DELEMENT={case.dtype}_t", "-fdelayed-template-parsing"
    divide = tools.build_library(source, "c++", *flags).divide
    a, out = (ctypes.c_void_p(x.ctypes.data) for x in (work.operands["a"], work.out))
    sizes = ctypes.c_int64(CONSTANT), ctypes.c_int64(case.size)
    yield from_python(case, partial(divide, a, out, *sizes), lambda _: work.out)
