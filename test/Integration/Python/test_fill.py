import numpy as np
import pytest
import subfloor

from .reference import ALL_DTYPES, assert_same


@pytest.mark.parametrize("dtype", ALL_DTYPES)
@pytest.mark.parametrize("shape", [(), 5, [2, 0, 3], np.array([3, 67])], ids=str)
def test_each_dtype_and_shape(shape, dtype):
    assert_same(subfloor.full(shape, 100, dtype), np.full(shape, 100, dtype))
    assert_same(subfloor.empty(shape, dtype), np.zeros(shape, dtype))
    blank = subfloor.empty(shape, dtype, uninit=True)
    assert (blank.shape, blank.dtype) == (np.empty(shape).shape, np.dtype(dtype))


@pytest.mark.parametrize(
    "value", [True, 7, 2**63, 0.5, 1j, np.int8(3), [1, 2, 3], [[0.5], [2]]], ids=str
)
@pytest.mark.parametrize("order", ["C", "F"])
def test_numpys_signature(value, order):
    options = {"shape": (2, 3), "order": order, "device": None}
    for actual, expected in [
        (
            subfloor.full(fill_value=value, **options),
            np.full(fill_value=value, **options),
        ),
        (subfloor.empty(**options), np.zeros(**options)),
    ]:
        assert_same(actual, expected)
        assert actual.strides == expected.strides


def test_several_values_are_converted():
    assert_same(subfloor.full((2, 2), [1.9, -2], "int8"), np.int8([[1, -2]] * 2))


@pytest.mark.parametrize(
    ("value", "dtype", "expected"),
    [
        (2**64 - 1, "uint64", 2**64 - 1),
        (2**32 - 1, "uint32", 2**32 - 1),
        (-(2**63), "int64", -(2**63)),
        (-2.9, "int8", -2),
        (-0.0, "float16", -0.0),
        (1e-40, "bfloat16", 2.0**-133),
        (1e39, "float32", np.inf),
        (-(10**30), "float64", -1e30),
        pytest.param(10**5000, "float64", np.inf, id="5001 digits"),
        # Through float64 this would be a tie, and round down.
        (2**60 + 2**36 + 1, "float32", 2.0**60 + 2.0**37),
        (float("nan"), "bool", True),
        (0, "bool", False),
        (True, "float32", 1),
        (1 - 2j, "complex64", 1 - 2j),
        (3 + 0j, "int16", 3),
        (" -INF ", "float32", -np.inf),
        ("9007199254740993", "int64", 2**53 + 1),
        (np.float32(0.1), "float64", np.float32(0.1)),
        (np.uint64(2**63), "uint64", 2**63),
        (np.array([[7]], np.int8), "float32", 7),
    ],
)
def test_values(value, dtype, expected):
    assert_same(subfloor.full(3, value, dtype), np.full(3, expected, dtype))


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ((0, -1, "uint8"), OverflowError),
        ((3, 2**64, "uint64"), OverflowError),
        ((3, float("nan"), "int32"), OverflowError),
        ((3, 1j, "float32"), OverflowError),
        ((3, "12x", "int32"), ValueError),
        ((3, [1, 2], "int32"), ValueError),
        ((3, None, "int32"), TypeError),
        ((3, b"1", "int32"), TypeError),
        ((2, [1, 256], "uint8"), OverflowError),
        ((3, "1"), TypeError),
        ((3, [None], "int32"), TypeError),
        ((3, np.ma.masked, "float64"), TypeError),
        ((3, 1, "U3"), TypeError),
        ((3, 1, ">i4"), TypeError),
        ((3, 1, "int32", "tpu"), ValueError),
    ],
)
def test_bad_values(arguments, error):
    with pytest.raises(error):
        subfloor.full(*arguments)


@pytest.mark.parametrize(
    ("shape", "error"),
    [
        ((0, -1), ValueError),
        ((2**40, 2**40), ValueError),
        (2**64, ValueError),
        ((1,) * 33, ValueError),
        (2.5, TypeError),
        (2**58, MemoryError),
    ],
)
def test_bad_shapes(shape, error):
    with pytest.raises(error):
        subfloor.full(shape, 1, "int32")
    for uninit in (False, True):
        with pytest.raises(error):
            subfloor.empty(shape, "int32", uninit=uninit)
