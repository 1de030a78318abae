"""Applies a function of `jit` to the arrays of pandas, xarray and Dask.

They offer to apply a ufunc to the NumPy arrays inside them, and ask so little of it
that any elementwise function can take its place.
"""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._jit_ir import DType
from ._libraries import NUMPY, get_library, is_instance


def is_container(value: object) -> bool:
    return (
        hasattr(type(value), "__array_ufunc__")
        and not isinstance(value, np.ndarray)
        and get_library(value) is NUMPY
    )


def make_stand_in(array: Any) -> NDArray[Any]:
    """Returns an array that traces as `array` does, but has none of its data."""
    is_frame = is_instance(array, "pandas", "DataFrame")
    dtypes = set(array.dtypes) if is_frame else {getattr(array, "dtype", None)}
    if len(dtypes) != 1 or not isinstance(dtype := dtypes.pop(), np.dtype):
        raise TypeError(
            f"subfloor.jit needs one NumPy dtype, which this {type(array).__name__} "
            "lacks; pass a column at a time, with no missing values"
        )
    return np.zeros((0,) * array.ndim, dtype)


@dataclass(eq=False)
class _Ufunc:
    """Calls `function` with its own inputs at `positions` among the `arguments`."""

    function: Callable[..., Any]
    arguments: list[Any]
    positions: list[int]
    nout: int
    signature = None

    def __post_init__(self) -> None:
        self.__name__, self.nin = "subfloor_jit", len(self.positions)

    def __repr__(self) -> str:
        return "subfloor.jit"

    def __call__(self, *inputs: Any) -> Any:
        given = dict(zip(self.positions, inputs, strict=True))
        return self.function(*(given.get(i, x) for i, x in enumerate(self.arguments)))


def apply_to_containers(
    function: Callable[..., Any],
    arguments: Sequence[Any],
    arrays: Container[int],
    dtypes: Sequence[DType],
) -> Any:
    """Calls `function`, whose results have `dtypes` and the shape of its `arrays`.

    Those are the positions of the arguments of rank 1 or more that it reads.
    """
    positions = [
        i
        for i, x in enumerate(arguments)
        if i in arrays or (is_container(x) and not x.ndim)
    ]
    # An array that is not read must not be aligned, broadcast or pickled.
    others = [
        make_stand_in(x) if is_container(x) or _is_numpy_array(x) else x
        for x in arguments
    ]
    ufunc = _Ufunc(function, others, positions, len(dtypes))
    inputs = [arguments[i] for i in positions]
    containers = list(filter(is_container, inputs))
    if not containers:
        return ufunc(*inputs)
    for container in containers:
        # Dask would find the dtype by a call on made-up values, which may be zero.
        is_dask = type(container).__module__.startswith("dask.array")
        options = {"dtype": dtypes[0]} if is_dask else {}
        made = container.__array_ufunc__(ufunc, "__call__", *inputs, **options)
        if made is not NotImplemented:
            return made
    names = " and ".join(type(x).__name__ for x in containers)
    raise TypeError(f"subfloor.jit cannot be applied to {names}")


def _is_numpy_array(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.ndim > 0
