"""Times and checks every contender on a case, in a process with so many CPUs."""

import math
import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Any

import numpy as np

from . import ours, peers, whole
from .calls import Call, find_best_time
from .cases import Case, Work, have_same_bits
from .formulas import Program
from .results import Row
from .suites import CALL, SUITES

CONTENDERS: dict[str, Callable[[Work], Iterator[Call]]] = {
    "subfloor": ours.from_python_api,
    "c": ours.from_c,
    "run": ours.from_subfloor_run,
    "tensors": ours.on_tensors,
    "operator": partial(ours.on_tensors, compiled=True),
    "roof": ours.roof,
    "numpy": peers.numpy,
    "torch": peers.torch_eager,
    "compiled": peers.torch_compiled,
    "jax": peers.jax,
    "numba": peers.numba,
    "iree": peers.iree,
    "mlir": peers.stock_mlir,
    "libdivide": peers.libdivide,
    "cupy": peers.cupy,
}
NAMES = [*(CONTENDERS | whole.CONTENDERS)]

_QUICK_SIZE, _MORE_TURNS, _FAR_BEHIND = 2**20, 3, 20

# The suite's name, the case, and the contenders.
Job = tuple[str, Case | Program, list[str]]


def start_process(threads: int) -> ProcessPoolExecutor:
    """Affinity is the one thread limit that every library obeys."""
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(1, context, _confine, (threads,))


def _confine(threads: int) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    os.environ["OMP_NUM_THREADS"] = os.environ["NUMBA_NUM_THREADS"] = str(threads)
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    np.seterr(all="ignore")


def run_jobs(jobs: list[Job], threads: int) -> Iterator[Row]:
    process = start_process(threads)
    for suite, case, contenders in jobs:
        row = Row(suite, case.name, case.dtype, case.size, threads)
        try:
            yield process.submit(_measure, row, case, contenders).result()
        except BrokenProcessPool:
            row.errors["subfloor"] = "it or a peer killed the process"
            yield row
            process = start_process(threads)
    process.shutdown()


def _measure(row: Row, case: Case | Program, contenders: list[str]) -> Row:
    _take_turns(row, case, contenders)
    if SUITES[row.suite].subtracts_call:
        call = Row(row.suite, row.case, row.dtype, CALL)
        # Next to a long time, the cost of a call is not worth a compilation.
        close = [name for name in row.seconds if _is_close(row, name)]
        _take_turns(call, case.shrink(CALL), close)
        row.call_seconds = call.seconds
    return row


def _is_close(row: Row, name: str) -> bool:
    return row.seconds[name] < _FAR_BEHIND * row.seconds.get("subfloor", 0)


def _take_turns(row: Row, case: Case | Program, contenders: list[str]) -> None:
    def time(name: str, call: Call) -> None:
        seconds = find_best_time(call, row.seconds.get("subfloor", math.inf))
        row.seconds[name] = min(seconds, row.seconds.get(name, seconds))

    work: Work | whole.ProgramWork
    ways: dict[str, Callable[[Any], Iterator[Call]]]
    if isinstance(case, Case):
        work, ways = Work.create(case, row.threads), CONTENDERS
    else:
        work, ways = whole.ProgramWork(case, row.threads), whole.CONTENDERS
    expected = work.compute_expected()
    in_place = isinstance(case, Case) and case.in_place
    dividend = work.outs[0].copy() if in_place else None
    quick = []
    for name in filter(ways.__contains__, contenders):
        # A contender that writes nothing must not pass on the last one's result.
        for out in work.outs:
            out.reshape(-1).view(np.uint8).fill(0xAA)
        if in_place:
            work.outs[0][...] = dividend
        try:
            for call in ways[name](work):
                time(name, call)
                if in_place:
                    work.outs[0][...] = dividend
                    call.time(1)
                if call.read and not have_same_bits(call.read(), expected):
                    row.differing.append(name)
                if case.size <= _QUICK_SIZE:
                    quick.append((name, call))
        except Exception as error:
            row.errors[name] = f"{type(error).__name__}: {error}"
    # Taking turns keeps a busy moment of the machine from hitting only one.
    for name, call in quick * _MORE_TURNS:
        if _is_close(row, name):
            time(name, call)
