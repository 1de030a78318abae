"""Fills, and the limit on threads."""

import operator
import re
from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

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

Shape = SupportsIndex | Sequence[SupportsIndex] | NDArray[np.integer[Any]]
Order = Literal["C", "F"]

_FILL_TYPES = frozenset({bool, int, float, complex, str})
_DEVICE = re.compile(r"cpu|pinned|cuda(?::(\d{1,4}))?")
_IS_COLUMN_MAJOR = {"C": False, "F": True}


@overload
def full(
    shape: Shape,
    fill_value: object,
    dtype: DTypeLike | None = None,
    device: Literal["cpu", "pinned"] | None = "cpu",
    *,
    order: Order = "C",
) -> NDArray[Any]: ...
@overload
def full(
    shape: Shape,
    fill_value: object,
    dtype: object = None,
    device: object = "cpu",
    *,
    order: Order = "C",
) -> Any: ...
def full(
    shape: Shape,
    fill_value: Any,
    dtype: Any = None,
    device: Any = "cpu",
    *,
    order: Order = "C",
) -> Any:
    """Return a new array that is filled with `fill_value`.

    Parameters
    ----------
    shape : int or sequence of int
    fill_value : number, str or array_like
        Text is parsed as a number, such as "-inf". An array is broadcast to `shape`,
        but only a NumPy result takes one of several elements.
    dtype : data-type, optional
        The default is that of ``numpy.array(fill_value)``.
    device : {"cpu", "pinned", "cuda", "cuda:N"}, default "cpu"
    order : {"C", "F"}, default "C"
        Whether rows or columns are contiguous.

    Returns
    -------
    array
        A PyTorch tensor if `dtype` is PyTorch's. Otherwise a NumPy array, or on CUDA
        a `subfloor.Array`.

    Raises
    ------
    OverflowError
        If `fill_value` does not fit `dtype`.

    Examples
    --------
    >>> subfloor.full(2, "-inf", "float32")
    array([-inf, -inf], dtype=float32)
    """
    if device == "cpu" and order == "C":
        result = _subfloor.try_full(shape, fill_value, dtype)
        if result is not None:
            return result
    if type(fill_value) not in _FILL_TYPES:
        values = _read_values(fill_value)
        dtype = values.dtype if dtype is None else dtype
        if values.size != 1:
            return _broadcast(values, _make(shape, None, dtype, device, order))
        fill_value = _subfloor.convert(values.item)
    elif dtype is None:
        dtype = np.asarray(fill_value).dtype
    return _make(shape, fill_value, dtype, device, order)


@overload
def empty(
    shape: Shape,
    dtype: DTypeLike | None = None,
    device: Literal["cpu", "pinned"] | None = "cpu",
    uninit: bool = False,
    *,
    order: Order = "C",
) -> NDArray[Any]: ...
@overload
def empty(
    shape: Shape,
    dtype: object = None,
    device: object = "cpu",
    uninit: bool = False,
    *,
    order: Order = "C",
) -> Any: ...
def empty(
    shape: Shape,
    dtype: Any = None,
    device: Any = "cpu",
    uninit: bool = False,
    *,
    order: Order = "C",
) -> Any:
    """Return a new array that reads as zeros.

    Parameters
    ----------
    shape, device, order
        As for `full`.
    dtype : data-type, default float64
    uninit : bool, default False
        Leaves the contents unspecified, as `numpy.empty` does.

    Returns
    -------
    array
        Of the kind that `full` returns.
    """
    is_numpys = device in ("cpu", None) and type(dtype).__module__ != "torch"
    if is_numpys and not uninit and order in _IS_COLUMN_MAJOR:
        return _subfloor.zeros(shape, dtype, order == "F")
    return _make(shape, None if uninit else 0, dtype, device, order)


def _read_values(value: Any) -> NDArray[Any]:
    """Returns the elements of any fill value on the host."""
    if isinstance(value, bytes | bytearray):
        raise TypeError(
            "cannot fill with bytes, which may be text or data; decode them"
        )
    if isinstance(value, str):
        return np.asarray(value)
    library = get_library(value)
    device = library.get_device(value)
    view = library.view(value, None if device is None else library.get_queue(device))
    if isinstance(view, _subfloor.Array):
        if device is not None:
            _subfloor.synchronize(library.get_queue(device))
        view = view.numpy()
    if view.dtype.kind not in "biufcU" and view.dtype.name != "bfloat16":
        raise TypeError(f"cannot fill with a value of the dtype {view.dtype}")
    return view


def _broadcast(values: NDArray[Any], result: Any) -> NDArray[Any]:
    if not isinstance(result, np.ndarray):
        raise ValueError(
            f"the value must have one element, not the shape {values.shape}"
        )
    if values.dtype != result.dtype:
        # Each element must fit, by the same rules as a single one.
        items = _subfloor.convert(values.ravel().tolist)
        fitted = [_make((), item, result.dtype, "cpu", "C") for item in items]
        values = np.array(fitted, result.dtype).reshape(values.shape)
    np.copyto(result, values)
    return result


def _make(shape: Shape, value: object, dtype: Any, device: object, order: str) -> Any:
    """A `value` of None leaves the contents unspecified."""
    column_major = _IS_COLUMN_MAJOR.get(order)
    if column_major is None:
        raise ValueError(f'order must be "C" or "F", not {order!r}')
    match = _DEVICE.fullmatch("cpu" if device is None else str(device))
    if not match:
        raise ValueError(
            f'device must be "cpu", "pinned", "cuda" or "cuda:N", not {device!r}'
        )
    place = match[0].partition(":")[0]
    library: Library = DLPACK if place == "cuda" else NUMPY
    if is_instance(dtype, "torch", "dtype"):
        library, dtype = get_instance(Torch), str(dtype).removeprefix("torch.")

    queue: Queue | None = None
    if place != "cpu":
        ordinal = int(match[1]) if match[1] else library.get_current_device()
        queue = library.get_queue(ordinal)
    return _subfloor.full(
        shape, value, dtype, column_major, place == "pinned", library.kind, queue
    )


def set_num_threads(count: int | None) -> None:
    """Set the most threads that each call uses.

    Parameters
    ----------
    count : int or None
        None restores the default.
    """
    if count is not None and not 0 < operator.index(count) < 2**31:
        raise ValueError(f"the number of threads must be positive, not {count}")
    _subfloor.set_num_threads(count or 0)


def get_num_threads() -> int:
    """Return the most threads that each call uses.

    Returns
    -------
    int
        The default is one for each CPU that the process may run on, within the CPU
        quota of its control group.
    """
    return _subfloor.get_num_threads()
