"""The objects of pandas that it would convert with loss for an unknown ufunc.

It makes one array of a frame with several dtypes, floats of Arrow's integers, and
numbers of missing times.
"""

import datetime
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._libraries import is_instance

_Divide = Callable[[Any, Any], Any]


def is_nullable(value: object) -> bool:
    arrays = sys.modules.get("pandas.arrays")
    return arrays is not None and isinstance(
        value, (arrays.IntegerArray, arrays.FloatingArray, arrays.BooleanArray)
    )


def unmask(array: Any) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Returns the elements of a nullable or Arrow array, and which are missing."""
    dtype = array.dtype.numpy_dtype
    return array.to_numpy(dtype, na_value=dtype.type(1)), array.isna()


def divide_unusual(divide: _Divide, a: Any, b: Any) -> Any:
    """Returns None unless an operand needs our help."""
    pandas = sys.modules["pandas"]

    def has(kind: Any) -> bool:
        return isinstance(a, kind) or isinstance(b, kind)

    has_labels = has(pandas.Series | pandas.Index | pandas.DataFrame)
    if has(datetime.timedelta if has_labels else pandas.Timedelta):
        return divide(_convert_timedelta(a), _convert_timedelta(b))
    if has(pandas.DataFrame) and (has(pandas.Series) or _is_mixed(a) or _is_mixed(b)):
        return _divide_columns(divide, a, b)
    # Anything with labels comes back with the array that it holds.
    if has_labels:
        return None
    if has(pandas.arrays.TimedeltaArray):
        return _divide_times(divide, a, b)
    if _is_arrow(a) or _is_arrow(b):
        return _map(_to_arrow, divide(_from_arrow(a), _from_arrow(b)))
    return None


def _convert_timedelta(value: Any) -> Any:
    if not isinstance(value, datetime.timedelta):
        return value
    return sys.modules["pandas"].Timedelta(value).to_timedelta64()


def _divide_times(divide: _Divide, a: Any, b: Any) -> Any:
    """As in pandas, and unlike NumPy, a count that involves NaT is NaN."""
    pandas = sys.modules["pandas"]
    is_missing = pandas.isna(a) | pandas.isna(b)

    def mark_missing(result: NDArray[Any]) -> NDArray[Any]:
        if result.dtype.kind == "m" or not is_missing.any():
            return result
        return np.where(is_missing, np.nan, result)

    times = pandas.arrays.TimedeltaArray
    with np.errstate(invalid="ignore"):
        results = divide(
            *(np.asarray(x) if isinstance(x, times) else x for x in (a, b))
        )
    return _map(mark_missing, results)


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
    """Whether this is a frame that is more than one array of NumPy's numbers."""
    dtypes = set(value.dtypes) if is_instance(value, "pandas", "DataFrame") else set()
    return len(dtypes) > 1 or any(
        not isinstance(x, np.dtype) or x.kind == "m" for x in dtypes
    )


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
