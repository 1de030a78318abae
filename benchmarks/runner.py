"""Times and checks every contender on a case, in a process with so many CPUs."""

import math
import multiprocessing
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import numpy as np

from . import ours, peers
from .calls import Call, find_best_time
from .cases import Case, Work, have_same_bits
from .results import Row

CONTENDERS: dict[str, Callable[[Work], Iterator[Call]]] = {
    "subfloor": ours.from_python_api,
    "c": ours.from_c,
    "v3": ours.for_x86_64_v3,
    "run": ours.from_subfloor_run,
    "roof": ours.roof,
    "numpy": peers.numpy,
    "torch": peers.torch_eager,
    "compiled": peers.torch_compiled,
    "jax": peers.jax,
    "numba": peers.numba,
    "iree": peers.iree,
    "mlir": peers.stock_mlir,
    "cupy": peers.cupy,
}

_QUICK_SIZE, _MORE_TURNS, _FAR_BEHIND = 2**20, 3, 20

# The suite's name, the case, and the contenders.
Job = tuple[str, Case, list[str]]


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


def _measure(row: Row, case: Case, contenders: list[str]) -> Row:
    def time(name: str, call: Call) -> None:
        seconds = find_best_time(call, row.seconds.get("subfloor", math.inf))
        row.seconds[name] = min(seconds, row.seconds.get(name, seconds))

    work = Work.create(case, row.threads)
    expected = work.compute_expected()
    quick = []
    for name in contenders:
        # A contender that writes nothing must not pass on the last one's result.
        work.out.view(np.uint8).fill(0xAA)
        try:
            for call in CONTENDERS[name](work):
                time(name, call)
                if call.read and not have_same_bits(call.read(), expected):
                    row.differing.append(name)
                if case.size <= _QUICK_SIZE:
                    quick.append((name, call))
        except Exception as error:
            row.errors[name] = f"{type(error).__name__}: {error}"
    # Taking turns keeps a busy moment of the machine from hitting only one.
    for name, call in quick * _MORE_TURNS:
        if row.seconds[name] < _FAR_BEHIND * row.seconds.get("subfloor", 0):
            time(name, call)
    return row
