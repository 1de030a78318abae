"""The three operations, as functions of arrays."""

import inspect
import math
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, Literal, SupportsIndex, TypeVar

from . import _subfloor
from ._libraries import (
    DLPACK,
    NUMPY,
    Library,
    Torch,
    choose_device,
    choose_library,
    finish,
    get_instance,
    get_library,
    is_instance,
)
from ._subfloor import Queue

Shape = SupportsIndex | Sequence[SupportsIndex]
_Callable = TypeVar("_Callable", bound=Callable[..., Any])

_FILL_TYPES = frozenset({bool, int, float, complex, str})


def _accelerated(
    slot: int, direct: Callable[..., Any], keyword: str = ""
) -> Callable[[_Callable], _Callable]:
    """Lets `direct` try the calls with only the required arguments and `keyword`."""

    def decorate(general: _Callable) -> _Callable:
        parameters = inspect.signature(general).parameters.values()
        required = sum(p.default is p.empty for p in parameters)
        # This is how Python learns the signature of a function in C.
        bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
        text = f"{general.__name__}{bare}\n--\n\n{inspect.getdoc(general)}"
        return _subfloor.accelerate(slot, general, direct, required, keyword, text)

    return decorate


@_accelerated(0, _subfloor.try_divide, "out")
def floor_divide(
    a: Any, b: Any, out: Any = None, on_zero: Literal["error", "zero"] = "error"
) -> Any:
    """Returns `a // b`, bit for bit as NumPy has it, in the caller's kind of array.

    The operands broadcast and promote as in NumPy 2. `out` must have the result's
    shape and dtype, and may overlap an operand. An integer divisor of zero raises
    ZeroDivisionError, or gives 0 with `on_zero="zero"`.
    """
    zero_allowed = on_zero != "error"
    if zero_allowed and on_zero != "zero":
        raise ValueError(f"on_zero must be 'error' or 'zero', not {on_zero!r}")
    quotient = _subfloor.try_divide(a, b, out, zero_allowed)
    return _divide_any(a, b, out, zero_allowed) if quotient is None else quotient


def _divide_any(a: Any, b: Any, out: Any, zero_allowed: bool) -> Any:
    values = (a, b) if out is None else (a, b, out)
    libraries = [get_library(value) for value in values]
    library = choose_library(libraries)
    device = choose_device(libraries, values)
    queue = None if device is None else library.get_queue(device)

    lhs = a if type(a) in (int, float) else libraries[0].view(a, queue)
    rhs = b if type(b) in (int, float) else libraries[1].view(b, queue)
    buffer = None if out is None else libraries[2].view(out, queue, writable=True)
    if queue:
        _refuse_host_arrays(lhs, rhs, buffer)

    quotient = _subfloor.divide(lhs, rhs, buffer, zero_allowed, library.kind, queue)
    finish(libraries, queue)
    return library.adopt(quotient) if out is None else out


def _refuse_host_arrays(*views: Any) -> None:
    for view in views:
        if getattr(view, "shape", ()) and not view.device.startswith("cuda"):
            raise ValueError("one array is on a CUDA device and another on the host")


@_accelerated(1, _subfloor.try_full)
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
