"""What a contender hands over to be timed, and how it is timed."""

import functools
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .cases import Array, Case, Work, get_dtype

_BATCH_SECONDS = 0.001
_BUDGET_SECONDS = 0.03
_LEAST_BATCHES = 5


@dataclass
class Call:
    # The seconds that a number of calls take.
    time: Callable[[int], float]
    # The last call's result. The roof has none.
    read: Callable[[], Array] | None


def find_best_time(call: Call, time_to_beat: float) -> float:
    """Seconds for one call: the minimum over batches that fill the budget.

    A long call that is far from `time_to_beat` is not repeated.
    """
    count, best = 1, call.time(1)
    if best > max(_BUDGET_SECONDS, 2 * time_to_beat):
        return best
    deadline, batches = timeit.default_timer() + _BUDGET_SECONDS, 0
    while timeit.default_timer() < deadline or batches < _LEAST_BATCHES:
        seconds = call.time(count)
        best, batches = min(best, seconds / count), batches + 1
        if seconds < _BATCH_SECONDS:
            count *= 2
    return best


def from_function(
    function: Callable[[], Any], to_numpy: Callable[[Any], Array] = np.asarray
) -> Call:
    """Times a function that is ready to run and returns its result."""
    result = None

    def time(count: int) -> float:
        nonlocal result
        result = None
        start = timeit.default_timer()
        for _ in range(count - 1):
            function()
        result = function()
        return timeit.default_timer() - start

    return Call(time, lambda: to_numpy(result))


def from_python(
    case: Case,
    function: Callable[[], Any],
    to_numpy: Callable[[Any], Array] = np.asarray,
    waits: bool = False,
) -> Call:
    """On the GPU a synchronize follows each call, unless it `waits` by itself."""
    if case.device == "cpu" or (waits and case.fresh):
        return from_function(function, to_numpy)
    import torch

    def run_and_wait() -> Any:
        result = function()
        torch.cuda.synchronize()
        return result

    call = from_function(run_and_wait, to_numpy)
    if not case.fresh:
        call.time = functools.partial(_time_kernels, call.time)
    return call


def _time_kernels(run: Callable[[int], float], count: int) -> float:
    """The device's own time. CUPTI sees the kernels of every library."""
    from torch.profiler import ProfilerActivity, profile

    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        run(count)
    microseconds = sum(e.self_device_time_total for e in profiler.key_averages())
    if not microseconds:
        raise RuntimeError("the profiler saw no kernel")
    return float(microseconds) / 1e6


def to_torch(work: Work) -> tuple[dict[str, Any], Any]:
    """The operands and the result buffer as tensors on the case's device."""
    import torch

    def convert(array: Array) -> Any:
        if work.case.dtype != "bfloat16":
            return torch.from_numpy(array).to(work.case.device)
        bits = torch.from_numpy(array.view(np.int16))
        return bits.view(torch.bfloat16).to(work.case.device)

    if not work.tensors:
        work.tensors = {name: convert(x) for name, x in work.operands.items()}
    return work.tensors, convert(work.out)


def from_torch(tensor: Any) -> Array:
    import torch

    if tensor.dtype != torch.bfloat16:
        return np.asarray(tensor.cpu())
    return np.asarray(tensor.cpu().view(torch.int16)).view(get_dtype("bfloat16"))
