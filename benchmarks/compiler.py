"""The cost of compiling: folding, a first call, and growth."""

import re
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from . import tools
from .cases import CONSTANT, INTEGERS, Case, Work, have_same_bits
from .programs import get_element_type, write_function
from .results import Row, Step
from .runner import start_process

_STEP_LIMIT_SECONDS = 60
_ELIDE = "--mlir-elide-elementsattrs-if-larger=8"
_STAGES = {
    "folding": ("subfloor-opt", "--canonicalize", "--emit-bytecode"),
    "--subfloor-to-llvm": ("subfloor-opt", "--subfloor-to-llvm", "--emit-bytecode"),
    "machine code": ("subfloor-compile", "--emit=obj"),
}


def _run_measured(
    *command: str | Path, limit: int = _STEP_LIMIT_SECONDS
) -> tuple[str, float, int]:
    """A tool's output, its seconds, and its peak memory in bytes.

    GNU time starts the tool because a child of ours would inherit our peak.
    """
    start = time.perf_counter()
    output = tools.run("timeout", str(limit), "time", "-f", "%M", *command)
    return output, time.perf_counter() - start, 1024 * int(output.split()[-1])


def _write_bytecode(path: Path, text: str) -> None:
    """Keeps the parsing of text out of the measurements."""
    # A file, because a pipe is slow at gigabytes.
    source = path.with_suffix(".mlir")
    source.write_text(text)
    tools.run("subfloor-opt", source, "--emit-bytecode", "-o", path)
    source.unlink()


def _write_fold(work: Work, op: str, sizes: list[int]) -> str:
    """Constants of each size, and a division of the last two."""
    body = []
    for size in sizes:
        type = f"tensor<{size}x{get_element_type(work.case.dtype)}>"
        for name, x in work.operands.items():
            data = f'dense<"0x{x[:size].tobytes().hex()}">'
            body.append(f"%{name}{size} = arith.constant {data} : {type}")
    body.append("%q = " + op.format(f"%a{size}, %b{size}", type))
    return write_function("", body, "q", type)


def measure_fold(dtype: str, contenders: list[str]) -> Row:
    work = Work.create(Case("dense", dtype, (2**22,), (2**22,)), threads=1)
    row = Row("fold", work.case.name, dtype, work.case.size)
    ours = f"subfloor.floordiv {{0}} dtype({dtype}) : {{1}}, {{1}} -> {{1}}"
    ops = {"subfloor": ("subfloor-opt", ours)}
    if "mlir" in contenders and dtype in INTEGERS:
        stock = "divui" if dtype.startswith("u") else "floordivsi"
        ops["mlir"] = ("mlir-opt", f"arith.{stock} {{0}} : {{1}}")

    for name, (tool, op) in ops.items():
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "main.mlirbc")
            _write_bytecode(source, _write_fold(work, op, [row.size]))
            fold = (tool, source, "--canonicalize", "--mlir-disable-threading")
            runs = [_run_measured(*fold, _ELIDE, "--mlir-timing") for _ in range(3)]
            timings = "".join(output for output, _, _ in runs)
            passes = re.findall(r"([\d.]+) \( *[\d.]+%\) +Canonicalizer", timings)
            row.seconds[name] = min(map(float, passes))
            (digits,) = re.findall(r'dense<"0x(\w+)">', tools.run(*fold))
            folded = np.frombuffer(bytes.fromhex(digits), work.out.dtype)
            if not have_same_bits(folded, work.compute_expected()):
                row.differing.append(name)
            if name == "subfloor":
                # This holds the same operands and code, but folds next to nothing.
                _write_bytecode(source, _write_fold(work, op, [row.size, 16]))
                _, _, baseline = _run_measured(*fold, _ELIDE, "--mlir-timing")
                row.memory = (runs[0][2] - baseline) / folded.nbytes
    return row


def measure_first_call(dtype: str, contenders: list[str], threads: int) -> Row:
    case = Case("one op", dtype, (1024,), (1024,))
    row = Row("first-call", case.name, dtype, case.size, threads)
    for name in (name for name in ("subfloor", "jax") if name in contenders):
        samples = []
        for _ in range(2):
            with start_process(threads) as process:
                samples.append(process.submit(_call_once, name, case).result())
        row.seconds[name], is_right = min(samples)
        if not is_right:
            row.differing.append(name)
    return row


def _call_once(library: str, case: Case) -> tuple[float, bool]:
    """Importing is not timed, and neither is the start of JAX's back end."""
    work = Work.create(case, threads=1)
    operands = list(work.operands.values())
    divide: Any
    if library == "jax":
        import jax

        config: Any = jax.config
        config.update("jax_enable_x64", True)
        divide = jax.numpy.floor_divide
        operands = jax.device_put(operands, jax.devices("cpu")[0])
    else:
        import subfloor

        divide = subfloor.floor_divide
    start = time.perf_counter()
    result = np.asarray(divide(*operands))
    return time.perf_counter() - start, have_same_bits(result, work.compute_expected())


def _divide(result: str, left: str, right: str, type: str) -> str:
    return f"%{result} = subfloor.floordiv %{left}, %{right} : {type}, {type} -> {type}"


def _write_chain(count: int) -> str:
    """Divisions that can all fuse."""
    type = "tensor<?xi32>"
    body = [_divide(f"x{i + 1}", f"x{i}", "b", type) for i in range(count)]
    return write_function(f"%x0: {type}, %b: {type}", body, f"x{count}", type)


def _write_kernels(count: int) -> str:
    """Identical divisions, with an insertion after each that keeps them apart."""
    type, body = "tensor<4096xi32>", []
    for i in range(count // 2):
        body.append(_divide(f"q{i}", f"x{i}", "b", type))
        body.append(f"%x{i + 1} = tensor.insert %v into %q{i}[%i] : {type}")
    arguments = f"%x0: {type}, %b: {type}, %v: i32, %i: index"
    return write_function(arguments, body, f"x{count // 2}", type)


def _write_calls(count: int, calls_each: int) -> str:
    """Functions that each divide, and then call the next."""
    type, functions = "tensor<?xi32>", []
    for i in range(count):
        body = [_divide("x0", "a", "b", type)]
        last = calls_each if i + 1 < count else 0
        body += [
            f"%x{k + 1} = call @f{i + 1}(%x{k}, %b) : ({type}, {type}) -> {type}"
            for k in range(last)
        ]
        text = write_function(f"%a: {type}, %b: {type}", body, f"x{last}", type)
        functions.append(text.replace("@main", f"private @f{i}") if i else text)
    return "\n".join(functions)


def _write_loops(count: int, nested: bool) -> str:
    """Loops that each divide the tensor that they carry."""
    type = "tensor<?xi32>"
    ends: list[str] = []
    body = ["%c0 = arith.constant 0 : index", "%c1 = arith.constant 1 : index"]
    value = "a"
    for i in range(count):
        body += [
            f"%r{i} = scf.for %i{i} = %c0 to %n step %c1",
            f"iter_args(%x{i} = %{value}) -> {type} {{",
            _divide(f"q{i}", f"x{i}", "b", type),
        ]
        if nested and i + 1 < count:
            ends.insert(0, f"scf.yield %r{i + 1} : {type} }}")
            value = f"q{i}"
        else:
            body.append(f"scf.yield %q{i} : {type} }}")
            value = f"r{i}"
    arguments = f"%a: {type}, %b: {type}, %n: index"
    return write_function(arguments, body + ends, "r0" if nested else value, type)


def _write_rank(rank: int) -> str:
    type = f"tensor<{'?x' * rank}i32>"
    body = [_divide("q", "a", "b", type)]
    return write_function(f"%a: {type}, %b: {type}", body, "q", type)


def _write_resource(mebibytes: int) -> str:
    """A constant that folds, and whose quotient the program then needs."""
    type = f"tensor<{mebibytes << 18}xi32>"
    body = [
        f"%data = arith.constant dense_resource<data> : {type}",
        f"%fill = subfloor.fill_constant value({CONSTANT}) : {type}",
        _divide("folded", "data", "fill", type),
        _divide("q", "folded", "b", type),
    ]
    digits = np.random.default_rng(0).bytes(1 << 20).hex() * mebibytes
    # A blob starts with its alignment.
    start = '{-# dialect_resources: {builtin: {data: "0x04000000'
    function = write_function(f"%b: {type}", body, "q", type)
    return f'{function}{start}{digits}"}}}} #-}}'


_SERIES: dict[str, tuple[Callable[[int], str], tuple[int, ...]]] = {
    "chained ops": (_write_chain, (100, 1000, 10_000)),
    "unfused ops": (_write_kernels, (100, 1000, 10_000)),
    "chained calls": (partial(_write_calls, calls_each=1), (30, 300, 3000)),
    "doubling calls": (partial(_write_calls, calls_each=2), (10, 100)),
    "nested loops": (partial(_write_loops, nested=True), (10, 100)),
    "loops in a row": (partial(_write_loops, nested=False), (10, 100, 1000)),
    "dimensions": (_write_rank, (3, 30)),
    "MiB of constants": (_write_resource, (10, 102, 1024)),
}


def measure_growth(only: list[str] | None) -> Iterator[Step]:
    for series, (write, sizes) in _SERIES.items():
        if only and not any(word in series for word in only):
            continue
        previous: dict[str, Step] = {}
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                source, output = Path(folder, "main.mlirbc"), Path(folder, "output")
                _write_bytecode(source, write(size))
                for stage, command in _STAGES.items():
                    step = Step(series, stage, size)
                    _measure_step(
                        step, previous.get(stage), *command, source, "-o", output
                    )
                    previous[stage] = step
                    yield step


def _measure_step(step: Step, before: Step | None, *command: str | Path) -> None:
    if before and before.error:
        step.error = "not tried, as the smaller program failed"
        return
    # Well past the target there is no point in waiting.
    limit = _STEP_LIMIT_SECONDS
    if before:
        limit = min(limit, max(10, round(15 * before.seconds)))
    try:
        _, step.seconds, step.peak_bytes = _run_measured(*command, limit=limit)
    except RuntimeError as error:
        timed_out = str(error).startswith("exit status 124")
        step.error = f"stopped after {limit} s" if timed_out else str(error)
        return
    if before:
        step.time_growth = step.seconds / before.seconds
        step.memory_growth = step.peak_bytes / before.peak_bytes
