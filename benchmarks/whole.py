"""Everyone's way to run a whole program. See `ours` and `peers` for single ops."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import formulas, ours, peers, programs, tools, tracing
from .calls import Call, from_function
from .cases import FLOATS, Array, Case, allocate
from .formulas import Program


class ProgramWork:
    """A program with its data, which every contender shares."""

    def __init__(self, program: Program, threads: int) -> None:
        self.program, self.threads = program, threads
        self.operands = program.make_operands()
        self.trace = tracing.Trace(program.formula, self.operands)
        self.outs = [
            allocate(() if x.is_scalar else (program.size,), x.dtype)
            for x in self.trace.results
        ]

    def compute_expected(self) -> Array:
        return _join(self.program.formula(np, *self.operands))


def _join(results: Sequence[Any]) -> Array:
    return np.concatenate([np.asarray(x).reshape(-1).view(np.uint8) for x in results])


def _from_subfloor(work: ProgramWork, function: Callable[..., Any]) -> Call:
    import subfloor

    subfloor.set_num_threads(work.threads)
    call = partial(function, *work.operands, out=tuple(work.outs))
    call()
    return from_function(call, lambda _: _join(work.outs))


def _from_mlir(work: ProgramWork, text: str) -> Call:
    return _from_subfloor(work, ours.compile_once(text).main)


def from_jit(work: ProgramWork) -> Iterator[Call]:
    import subfloor

    if work.program.formula is formulas.checksum:
        yield _from_mlir(work, programs.CHECKSUM)
    else:
        formula = partial(work.program.formula, np)
        yield _from_subfloor(work, subfloor.jit(formula, cpu=tools.get_cpu()))


def from_arith(work: ProgramWork) -> Iterator[Call]:
    case = work.program.operands
    is_quotient = work.program.formula is formulas.quotient
    if is_quotient and isinstance(case, Case) and case.dtype not in FLOATS:
        yield _from_mlir(work, programs.write_arith(case))


def _export_from_jax(work: ProgramWork) -> str:
    jax = peers.import_jax()
    function = jax.jit(partial(work.program.formula, jax.numpy))
    return str(jax.export.export(function)(*work.operands).mlir_module())


def from_jax_export(work: ProgramWork) -> Iterator[Call]:
    flags = ("--inline", "--iree-stablehlo-input-transformation-pipeline")
    yield _from_mlir(work, tools.run("iree-opt", *flags, stdin=_export_from_jax(work)))


def numpy(work: ProgramWork) -> Iterator[Call]:
    yield from_function(partial(work.program.formula, np, *work.operands), _join)


def torch_compiled(work: ProgramWork) -> Iterator[Call]:
    torch = peers.import_torch(work.threads)
    if work.program.dtype in peers.TORCH_STORAGE_ONLY:
        return
    namespace = SimpleNamespace(
        astype=lambda x, dtype: x.to(getattr(torch, dtype)),
        divmod=lambda a, b: (a // b, a % b),
        where=torch.where,
        sum=torch.sum,
    )

    def run(outs: list[Any], *operands: Any) -> None:
        results = work.program.formula(namespace, *operands)
        for out, result in zip(outs, results, strict=True):
            out.copy_(result)

    torch.compiler.reset()
    function = partial(
        torch.compile(run, dynamic=True, fullgraph=True),
        [torch.from_numpy(x) for x in work.outs],
        *map(torch.from_numpy, work.operands),
    )
    function()
    yield from_function(function, lambda _: _join(work.outs))


def jax(work: ProgramWork) -> Iterator[Call]:
    jax = peers.import_jax()
    operands = jax.device_put(work.operands)
    outs = tuple(jax.numpy.zeros_like(x) for x in work.outs)
    jitted = jax.jit(
        lambda _, *xs: work.program.formula(jax.numpy, *xs),
        donate_argnums=0,
        keep_unused=True,
    )
    compiled = jitted.lower(outs, *operands).compile()

    def call() -> Any:
        nonlocal outs
        outs = compiled(outs, *operands)
        outs[0].block_until_ready()
        return outs

    yield from_function(call, _join)


def iree(work: ProgramWork) -> Iterator[Call]:
    # IREE has no `fmod` for float64.
    if work.program.dtype != "float64":
        function = peers.bind_iree(_export_from_jax(work), work.operands, work.threads)
        many = len(work.outs) > 1
        yield from_function(
            function, lambda xs: _join([x.to_host() for x in (xs if many else [xs])])
        )


def numba(work: ProgramWork) -> Iterator[Call]:
    import numba

    names: dict[str, Any] = {"np": np, "prange": numba.prange}
    exec(tracing.write_numba(work.trace), names)
    run = numba.njit(names["run"], parallel=work.threads > 1, error_model="numpy")
    function = partial(run, *(x[()] for x in work.operands), *work.outs)
    function()
    yield from_function(function, lambda _: _join(work.outs))


def _bind_c(work: ProgramWork, text: str) -> Callable[[], Any]:
    run = tools.build_library(text, "c", "-ffp-contract=off", "-fno-math-errno").run
    pointers = (ctypes.c_void_p(x.ctypes.data) for x in (*work.operands, *work.outs))
    return partial(run, ctypes.c_int64(work.program.size), *pointers)


def c_loop(work: ProgramWork) -> Iterator[Call]:
    function = _bind_c(work, tracing.write_c(work.trace))
    yield from_function(function, lambda _: _join(work.outs))


def roof(work: ProgramWork) -> Iterator[Call]:
    for bypass_cache in (False, True):
        function = _bind_c(work, tracing.write_c_roof(work.trace, bypass_cache))
        yield Call(from_function(function).time, None)


CONTENDERS: dict[str, Callable[[ProgramWork], Iterator[Call]]] = {
    "subfloor": from_jit,
    "arith": from_arith,
    "exported": from_jax_export,
    "roof": roof,
    "numpy": numpy,
    "compiled": torch_compiled,
    "jax": jax,
    "numba": numba,
    "iree": iree,
    "loop": c_loop,
}
