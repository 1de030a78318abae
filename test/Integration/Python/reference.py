"""Test data, and comparisons with NumPy."""

import ml_dtypes
import numpy as np

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
DIVISIBLE = INTEGERS + FLOATS
ALL_DTYPES = ["bool", *DIVISIBLE, "complex64", "complex128"]
BFLOAT16 = np.dtype(ml_dtypes.bfloat16)

DIVIDE = """
func.func @main(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %q = subfloor.floordiv %a, %b : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
  return %q : tensor<?xi32>
}
"""

# Two results, and nothing that can fail, so a CUDA graph can record it.
DIVMOD = """
!matrix = tensor<?x?xi32>
func.func @main(%a: !matrix, %b: !matrix) -> (!matrix, !matrix) {
  %q, %r = subfloor.divmod %a, %b on_zero(zero) : !matrix, !matrix -> !matrix
  return %q, %r : !matrix, !matrix
}
"""

FOLDABLE = """
func.func @main() -> tensor<2xi32> {
  %a = arith.constant dense<[-7, 9]> : tensor<2xi32>
  %b = subfloor.fill_constant value(2) : tensor<2xi32>
  %q = subfloor.floordiv %a, %b : tensor<2xi32>, tensor<2xi32> -> tensor<2xi32>
  return %q : tensor<2xi32>
}
"""


def sample(rng, shape, dtype):
    """Values of every sign and many sizes, none of them zero."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.ones(shape, dtype)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        values = values >> rng.integers(0, limits.bits, shape, dtype)
    else:
        values = rng.normal(size=shape) * 2.0 ** rng.integers(-6, 7, shape)
    values = np.asarray(values).astype(dtype)
    values[values == 0] = 1
    return values


def numpy_divide(a, b):
    with np.errstate(all="ignore"):
        dtype = np.floor_divide(a, b).dtype
        if dtype != BFLOAT16:
            return np.floor_divide(a, b)
        a, b = (np.asarray(x, dtype).astype(np.float32) for x in (a, b))
        return np.floor_divide(a, b).astype(dtype)


def assert_same(actual, expected):
    """The same kind of object, dtype, shape and bits, NaN payloads aside."""
    assert type(actual) is type(expected)
    if isinstance(expected, tuple):
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
        return
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    actual, expected = np.array(actual), np.array(expected)
    for values in (actual, expected):
        if values.dtype.name in FLOATS:
            values[np.isnan(values)] = np.nan
    assert actual.tobytes() == expected.tobytes(), f"{actual}\n{expected}"
