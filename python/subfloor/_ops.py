"""Fills, and the limit on threads."""

import math
import operator
import re
from collections.abc import Sequence
from typing import Any, SupportsIndex

from . import _subfloor
from ._libraries import (
    DLPACK,
    NUMPY,
    Library,
    Torch,
    get_instance,
    get_library,
    is_instance,
)
from ._subfloor import Queue

Shape = SupportsIndex | Sequence[SupportsIndex]

_FILL_TYPES = frozenset({bool, int, float, complex, str})


def full(shape: Shape, value: Any, dtype: Any, device: Any = "cpu") -> Any:
    """Returns an array filled with `value`, which must fit `dtype`.

    `value` is a number, a string such as "-inf", or an array of one element.
    `device` is "cpu", "pinned", "cuda" or "cuda:N". The result is a PyTorch tensor
    if `dtype` is PyTorch's, else a NumPy array, or on CUDA a `subfloor.Array`.
    """
    if type(value) not in _FILL_TYPES:
        value = _get_only_element(value)
    if device == "cpu" and type(dtype).__module__ != "torch":
        return _subfloor.full(shape, value, dtype, False, NUMPY.kind, None)
    return _full_any(shape, value, dtype, device)


def empty(shape: Shape, dtype: Any, device: Any = "cpu", uninit: bool = False) -> Any:
    """Like `full` with zeros, or with unspecified contents if `uninit`."""
    if device != "cpu" or type(dtype).__module__ == "torch":
        return _full_any(shape, None if uninit else 0, dtype, device)
    if uninit:
        return _subfloor.full(shape, None, dtype, False, NUMPY.kind, None)
    return _subfloor.zeros(shape, dtype)


def _get_only_element(value: Any) -> Any:
    if isinstance(value, str):
        return value
    if isinstance(value, bytes | bytearray):
        raise TypeError(
            "cannot fill with bytes, which may be text or data; decode them"
        )
    library = get_library(value)
    device = library.get_device(value)
    view = library.view(value, None if device is None else library.get_queue(device))
    if math.prod(view.shape) != 1:
        raise ValueError(f"the value must have one element, not the shape {view.shape}")
    if isinstance(view, _subfloor.Array):
        if device is not None:
            _subfloor.synchronize(library.get_queue(device))
        view = view.numpy()
    if view.dtype.kind not in "biufcU" and view.dtype.name != "bfloat16":
        raise TypeError(f"cannot fill with a value of the dtype {view.dtype}")
    return _subfloor.convert(view.item)


def _full_any(shape: Shape, value: Any, dtype: Any, device: Any) -> Any:
    match = re.fullmatch(r"cpu|pinned|cuda(?::(\d{1,4}))?", str(device))
    if not match:
        raise ValueError(
            f"device must be 'cpu', 'pinned', 'cuda' or 'cuda:N', not {device!r}"
        )
    place = match[0].partition(":")[0]
    library: Library = DLPACK if place == "cuda" else NUMPY
    if is_instance(dtype, "torch", "dtype"):
        library, dtype = get_instance(Torch), str(dtype).removeprefix("torch.")

    queue: Queue | None = None
    if place != "cpu":
        ordinal = int(match[1]) if match[1] else library.get_current_device()
        queue = library.get_queue(ordinal)
    return _subfloor.full(shape, value, dtype, place == "pinned", library.kind, queue)


def set_num_threads(count: int | None) -> None:
    """Sets the most threads that each call uses. None restores the default."""
    if count is not None and not 0 < operator.index(count) < 2**31:
        raise ValueError(f"the number of threads must be positive, not {count}")
    _subfloor.set_num_threads(count or 0)


def get_num_threads() -> int:
    """Returns the most threads that each call uses.

    The default is one for each CPU that the process may run on, within the CPU
    quota of its control group.
    """
    return _subfloor.get_num_threads()
