"""The objects of pandas that it would convert with loss for an unknown ufunc.

It makes one array of a frame with several dtypes, and floats of Arrow's integers.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._libraries import is_instance

_Divide = Callable[[Any, Any], Any]
_NULLABLE = ("IntegerArray", "FloatingArray", "BooleanArray")


def is_nullable(value: object) -> bool:
    return any(is_instance(value, "pandas.arrays", name) for name in _NULLABLE)


def unmask(array: Any) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Returns the elements of a nullable or Arrow array, and which are missing."""
    dtype = array.dtype.numpy_dtype
    return array.to_numpy(dtype, na_value=dtype.type(1)), array.isna()


def divide_unusual(divide: _Divide, a: Any, b: Any) -> Any:
    """Returns None unless an operand needs our help."""
    pandas = sys.modules["pandas"]
    if any(isinstance(x, pandas.Timedelta) for x in (a, b)):
        return divide(
            *(
                x.to_timedelta64() if isinstance(x, pandas.Timedelta) else x
                for x in (a, b)
            )
        )
    has_frame = any(isinstance(x, pandas.DataFrame) for x in (a, b))
    if has_frame and any(_is_mixed(x) or isinstance(x, pandas.Series) for x in (a, b)):
        return _divide_columns(divide, a, b)
    # A series comes back with the array that it holds.
    has_labels = any(
        isinstance(x, pandas.Series | pandas.Index | pandas.DataFrame) for x in (a, b)
    )
    if not has_labels and (_is_arrow(a) or _is_arrow(b)):
        return _map(_to_arrow, divide(_from_arrow(a), _from_arrow(b)))
    return None


def _map(function: Callable[[Any], Any], results: Any) -> Any:
    if isinstance(results, tuple):
        return tuple(map(function, results))
    return function(results)


def _is_arrow(value: Any) -> bool:
    is_array = is_instance(value, "pandas.arrays", "ArrowExtensionArray")
    return is_array and value.dtype.kind in "iuf"


def _from_arrow(value: Any) -> Any:
    if not _is_arrow(value):
        return value
    arrays = sys.modules["pandas"].arrays
    kind = arrays.FloatingArray if value.dtype.kind == "f" else arrays.IntegerArray
    return kind(*unmask(value))


def _to_arrow(nullable: Any) -> Any:
    array = sys.modules["pyarrow"].array(nullable)
    return sys.modules["pandas"].arrays.ArrowExtensionArray(array)


def _is_mixed(value: Any) -> bool:
    """Whether this is a frame that no single array of NumPy's can hold."""
    dtypes = set(value.dtypes) if is_instance(value, "pandas", "DataFrame") else set()
    return len(dtypes) > 1 or not all(isinstance(x, np.dtype) for x in dtypes)


def _divide_columns(divide: _Divide, a: Any, b: Any) -> Any:
    pandas = sys.modules["pandas"]
    # As in `frame // series`, the labels of a series are those of the columns.
    if isinstance(a, pandas.Series):
        b, a = b.align(a, axis=1)
    elif isinstance(b, pandas.Series):
        a, b = a.align(b, axis=1)
    elif isinstance(a, pandas.DataFrame) and isinstance(b, pandas.DataFrame):
        a, b = a.align(b)
    frame = a if isinstance(a, pandas.DataFrame) else b

    def get_column(value: Any, index: int) -> Any:
        if isinstance(value, pandas.DataFrame):
            return value.iloc[:, index]
        if isinstance(value, pandas.Series):
            return value.iloc[index]
        if np.ndim(value) == 0:
            return value
        return np.broadcast_to(value, frame.shape)[:, index]

    def join(columns: Any) -> Any:
        return pandas.concat(columns, axis=1).set_axis(frame.columns, axis=1)

    results = [
        divide(get_column(a, i), get_column(b, i)) for i in range(frame.shape[1])
    ]
    if isinstance(results[0], tuple):
        return _map(join, tuple(zip(*results, strict=True)))
    return join(results)
