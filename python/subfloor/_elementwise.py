"""Elementwise calls on arrays that the extension cannot read by itself."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from ._libraries import View, choose_device, choose_library, finish, get_library
from ._subfloor import ArrayKind, Queue

# Takes the operands and a buffer or None for each result. It returns the one result
# or a tuple, as `ElementwiseCall::run` does.
Runner = Callable[
    [tuple[View | float, ...], tuple[View | None, ...], ArrayKind, Queue | None], Any
]

# The functions of Dask that try a function on made-up values, of at most two rows.
_PROBES = frozenset({"apply_infer_dtype", "emulate", "_meta"})


def is_dtype_probe(size: int) -> bool:
    """Whether the current call, on `size` elements, is Dask's probe of its dtype."""
    frame = inspect.currentframe() if size <= 2 else None
    while frame:
        module = str(frame.f_globals.get("__name__"))
        if frame.f_code.co_name in _PROBES and module.startswith("dask."):
            return True
        frame = frame.f_back
    return False


def allows_zero(on_zero: str) -> bool:
    if on_zero not in ("error", "zero"):
        raise ValueError(f'on_zero must be "error" or "zero", not {on_zero!r}')
    return on_zero == "zero"


def split_out(out: object, num_results: int) -> tuple[Any, ...]:
    """Returns a buffer or None for each result."""
    if out is None:
        return (None,) * num_results
    if not isinstance(out, tuple) and num_results != 1:
        raise TypeError(f"there are {num_results} results, so out must be a tuple")
    outs = out if isinstance(out, tuple) else (out,)
    if len(outs) != num_results:
        raise ValueError("out must have a buffer or None for each result")
    return outs


def call_elementwise(run: Runner, operands: Sequence[Any], outs: Sequence[Any]) -> Any:
    """Calls `run` on views, and returns its results in the caller's kind of array."""
    values = [*operands, *(out for out in outs if out is not None)]
    libraries = [get_library(value) for value in values]
    library = choose_library(libraries)
    device = choose_device(libraries, values)
    queue = None if device is None else library.get_queue(device)

    views = tuple(
        x if type(x) in (int, float) else get_library(x).view(x, queue)
        for x in operands
    )
    buffers = tuple(
        None if x is None else get_library(x).view(x, queue, writable=True)
        for x in outs
    )
    if queue:
        _refuse_host_arrays(*views, *buffers)

    made = run(views, buffers, library.kind, queue)
    finish(libraries, queue)
    return library.gather(made, outs)


def _refuse_host_arrays(*views: Any) -> None:
    for view in views:
        if getattr(view, "shape", ()) and not view.device.startswith("cuda"):
            raise ValueError("one array is on a CUDA device and another on the host")
