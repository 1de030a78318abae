"""What differs between array libraries. None is imported until it is seen."""

import functools
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _subfloor, _torch_hook
from ._subfloor import Array, ArrayKind, Queue

View = NDArray[Any] | Array

# DLPack's kDLCUDA and kDLCUDAManaged.
_CUDA_DEVICE_TYPES = (2, 13)
_DEFAULT_STREAM = 1


class Library:
    """Any library that speaks DLPack. Its results are `subfloor.Array`."""

    # Whether it may free or reuse device memory out of order with `get_queue`.
    has_hidden_stream = True
    # The kind of array that the extension makes for it.
    kind = ArrayKind.OTHER

    def get_device(self, array: Any) -> int | None:
        """Returns the ordinal of the CUDA device, or None for the host."""
        kind, ordinal = array.__dlpack_device__()
        return ordinal if kind in _CUDA_DEVICE_TYPES else None

    def get_current_device(self) -> int:
        return 0

    def get_queue(self, device: int) -> Queue:
        return Queue(device)

    def view(self, array: Any, queue: Queue | None, writable: bool = False) -> View:
        on_device = self.get_device(array) is not None
        stream = queue.stream if queue and on_device else None
        try:
            capsule = array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # From before DLPack 1.0.
            capsule = array.__dlpack__(stream=stream)
        return _subfloor.import_capsule(capsule, writable)

    def adopt(self, result: Any) -> Any:
        """Takes an array of the kind that `kind` names."""
        return result

    def gather(self, made: Any, outs: Sequence[Any]) -> Any:
        """Returns None, one result or a tuple, with each buffer for its result."""
        pairs = zip([made] if len(outs) == 1 else made or (), outs, strict=True)
        results = tuple(self.adopt(x) if out is None else out for x, out in pairs)
        return results[0] if len(results) == 1 else results or None


class NumPy(Library):
    """NumPy's arrays and scalars, buffers, and nested lists."""

    has_hidden_stream = False
    kind = ArrayKind.NUMPY

    def get_device(self, array: Any) -> None:
        return None

    def is_buffer(self, value: Any) -> bool:
        """Whether `view` loses nothing of a value that the extension cannot read."""
        if hasattr(value, "__array_ufunc__") or isinstance(value, np.generic):
            return type(value) is np.memmap
        try:
            memoryview(value)
        except TypeError:
            return False
        return True

    def view(self, array: Any, queue: Queue | None, writable: bool = False) -> View:
        if isinstance(array, np.ndarray | list | tuple):
            _refuse_subclasses(array)
        elif not isinstance(array, np.generic | int | float | complex):
            try:
                array = memoryview(array)
            except TypeError:
                raise TypeError(
                    f"expected an array or a number, got {_name_type(array)}"
                ) from None
        if writable and not isinstance(array, np.ndarray | memoryview):
            raise TypeError(f"out must be an array, not {_name_type(array)}")
        return _subfloor.convert(np.asarray, array)


class Arrow(Library):
    """PyArrow, whose DLPack lends only some of its arrays."""

    def get_device(self, array: Any) -> int | None:
        is_plain = hasattr(array, "__dlpack__") and not array.null_count
        types = sys.modules["pyarrow"].types
        if not is_plain or not (
            types.is_integer(array.type) or types.is_floating(array.type)
        ):
            raise TypeError(
                "an Arrow array must be one chunk of numbers with no nulls; pass its "
                "to_numpy(), or pandas.arrays.ArrowExtensionArray(array) to keep nulls"
            )
        return super().get_device(array)


class ArrayApi(Library):
    """A library that follows the array API standard."""

    def __init__(self, namespace: Any) -> None:
        self.namespace = namespace

    def adopt(self, result: Array) -> Any:
        return self.namespace.from_dlpack(result)


class Jax(Library):
    def get_device(self, array: Any) -> int | None:
        if isinstance(array, sys.modules["jax"].core.Tracer):
            raise TypeError("cannot be traced by JAX; use jax.pure_callback")
        return super().get_device(array)

    def view(self, array: Any, queue: Queue | None, writable: bool = False) -> View:
        if writable:
            raise TypeError("out cannot be a JAX array, which is immutable")
        return super().view(array, queue)

    def adopt(self, result: Array) -> Any:
        dtype = result.dtype
        narrowed = sys.modules["jax"].dtypes.canonicalize_dtype(dtype)
        if narrowed != dtype:
            raise TypeError(
                f"the result is {dtype}, which JAX would narrow to {narrowed}; "
                "set jax_enable_x64"
            )
        return sys.modules["jax"].numpy.from_dlpack(result)


class Torch(Library):
    has_hidden_stream = False
    kind = ArrayKind.TORCH

    def __init__(self) -> None:
        self.torch = sys.modules["torch"]
        _subfloor.use_torch(self.torch)

    @staticmethod
    def needs_operator(*values: object) -> bool:
        """Whether a tracer, autograd or a subclass must see a call on the values."""
        if not _torch_hook.has_operators:
            return False
        torch = sys.modules["torch"]
        if not torch.compiler.is_dynamo_compiling():
            return any(map(_subfloor.needs_operator, values))
        # Dynamo, the tracer of `torch.compile`, can follow only the operators.
        has_tensor = any(isinstance(x, torch.Tensor) for x in values)
        if not has_tensor:
            torch._dynamo.graph_break()
        return has_tensor

    def get_device(self, array: Any) -> int | None:
        return array.device.index if array.is_cuda else None

    def get_current_device(self) -> int:
        return int(self.torch.cuda.current_device())

    def get_queue(self, device: int) -> Queue:
        stream = self.torch.cuda.current_stream(device)
        return Queue(device, stream.cuda_stream or _DEFAULT_STREAM, stream)

    def view(self, array: Any, queue: Queue | None, writable: bool = False) -> View:
        # We work on PyTorch's current stream, so there is nothing to wait for.
        return _subfloor.import_tensor(array, writable)


class CuPy(Library):
    has_hidden_stream = False

    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def get_current_device(self) -> int:
        return int(self.cupy.cuda.Device().id)

    def get_queue(self, device: int) -> Queue:
        stream = self.cupy.cuda.get_current_stream(device)
        return Queue(device, stream.ptr or _DEFAULT_STREAM, stream)

    def adopt(self, result: Array) -> Any:
        return self.cupy.from_dlpack(result)


NUMPY = NumPy()
DLPACK = Library()

# The library of each type seen so far.
_libraries: dict[type, Library] = {}


@functools.cache
def get_instance(kind: type[Library], *arguments: Any) -> Library:
    return kind(*arguments)


def _name_type(value: object) -> str:
    kind = type(value)
    return f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")


def _refuse_subclasses(value: object) -> None:
    if isinstance(value, list | tuple):
        for item in value:
            _refuse_subclasses(item)
    elif isinstance(value, np.ndarray) and type(value) not in (np.ndarray, np.memmap):
        raise TypeError(
            f"{_name_type(value)} holds more than its elements, such as a mask or a "
            "unit; pass numpy.asarray() of it to drop that"
        )


def is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def get_library(value: Any) -> Library:
    kind = type(value)
    return _libraries.get(kind) or _libraries.setdefault(kind, _find_library(value))


def _find_library(value: Any) -> Library:
    if is_instance(value, "torch.fx", "Proxy"):
        raise TypeError("Subfloor cannot run under the tracer of torch.fx")
    if any(is_instance(value, "pyarrow", name) for name in ("Array", "ChunkedArray")):
        return get_instance(Arrow)
    if isinstance(value, np.ndarray | np.generic) or not hasattr(value, "__dlpack__"):
        return NUMPY
    if is_instance(value, "torch", "Tensor"):
        return get_instance(Torch)
    if is_instance(value, "jax", "Array"):
        return get_instance(Jax)
    if is_instance(value, "cupy", "ndarray"):
        return get_instance(CuPy)
    if hasattr(value, "__array_namespace__"):
        return get_instance(ArrayApi, value.__array_namespace__())
    # A wrapper, such as one that adds a unit, would lend only its elements.
    return NUMPY if getattr(type(value), "__array_ufunc__", None) else DLPACK


def choose_library(libraries: Sequence[Library]) -> Library:
    """Returns the library of the results: NumPy's gives way to any other."""
    known = set(libraries) - {NUMPY, DLPACK}
    if len(known) > 1:
        raise TypeError("the arrays come from different libraries; convert them first")
    return known.pop() if known else DLPACK if DLPACK in libraries else NUMPY


def choose_device(libraries: Iterable[Library], values: Iterable[Any]) -> int | None:
    """Returns the CUDA device that any of the values is on."""
    pairs = zip(libraries, values, strict=True)
    devices = {library.get_device(value) for library, value in pairs} - {None}
    if len(devices) > 1:
        raise ValueError("the arrays are on different CUDA devices")
    return devices.pop() if devices else None


def finish(libraries: Iterable[Library], queue: Queue | None) -> None:
    """Waits for the device if the arguments' memory is not safe without that."""
    if queue and any(library.has_hidden_stream for library in libraries):
        _subfloor.synchronize(queue)
