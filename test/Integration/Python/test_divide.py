import array
import inspect
import itertools
import pickle
import sys
import tracemalloc

import numpy as np
import pytest
import subfloor

from .divisions import DIVISIONS, expect
from .reference import DIVISIBLE, assert_same, numpy_divide, sample


def scramble(rng, values):
    """The same values, transposed, spaced out, reversed and misaligned in memory."""
    order = rng.permutation(values.ndim)
    steps = rng.choice([1, 1, 1, -1, 2, -3], values.ndim)
    shape = [values.shape[d] * abs(steps[d]) for d in order]
    offset = rng.choice([0, 0, 1])
    memory = np.zeros(int(np.prod(shape)) * values.itemsize + offset, np.uint8)
    view = memory[offset:].view(values.dtype).reshape(shape).transpose(order.argsort())
    view = view[(..., *(slice(None, None, step) for step in steps))]
    view[...] = values
    return view


def make_operand(rng, shape, dtype):
    own = [1 if rng.random() < 0.25 else extent for extent in shape]
    own = own[rng.choice([0, 0, 0, 1, 2]) :]
    operand = scramble(rng, sample(rng, own, dtype))
    return np.broadcast_to(operand, shape) if rng.random() < 0.2 else operand


def check_layouts(rng, dtype, ranks, extents, count):
    for _ in range(count):
        shape = rng.choice(extents, rng.choice(ranks)).tolist()
        a, b = make_operand(rng, shape, dtype), make_operand(rng, shape, dtype)
        expected = numpy_divide(a, b)
        assert_same(subfloor.floor_divide(a, b), expected)
        out = scramble(rng, np.zeros(expected.shape, dtype))
        assert subfloor.floor_divide(a, b, out=out) is out
        assert_same(out, np.asarray(expected))


@pytest.mark.parametrize("dtype", DIVISIBLE)
def test_any_layout_of_each_dtype(rng, dtype):
    check_layouts(rng, dtype, [0, 1, 2], [0, 1, 2, 3, 17, 67, 130], 60)


@pytest.mark.parametrize("name", DIVISIONS)
@pytest.mark.parametrize(
    ("left", "right"), [("int32", "int32"), ("uint8", "uint64"), ("float32", "int8")]
)
def test_each_division(rng, name, left, right):
    divide = getattr(subfloor, name)
    a, b = sample(rng, (70, 5), left).T, sample(rng, 70, right)
    assert_same(divide(a, b), expect(name, a, b))
    assert_same(divide(a, b[0]), expect(name, a, b[:1]))
    b[3] = 0
    assert_same(divide(a, b, on_zero="zero"), expect(name, a, b))
    if a.dtype.kind != "f":
        with pytest.raises(ZeroDivisionError, match='on_zero="zero"'):
            divide(a, b)


def test_buffers_of_divmod(rng):
    a, b = sample(rng, 99, "int32"), sample(rng, 99, "int32")
    expected, x, y = np.divmod(a, b), a.copy(), b.copy()
    results = subfloor.divmod(x, y, out=(y, x))
    assert results[0] is y and results[1] is x
    assert_same(results, expected)
    assert_same(subfloor.divmod(a, b, out=(None, memoryview(x)))[0], expected[0])
    assert_same(subfloor.divmod(-7, 2), np.divmod(-7, 2))
    with pytest.raises(TypeError, match="tuple"):
        subfloor.divmod(a, b, out=x)
    with pytest.raises(ValueError, match="each result"):
        subfloor.divmod(a, b, out=(x,))


def test_any_layout_of_high_rank(rng):
    check_layouts(rng, "int32", [3, 4, 5, 7], [1, 2, 3, 5], 200)


def test_dimensions_that_cannot_merge(rng):
    a, b = sample(rng, (2, 1) * 9, "int16"), sample(rng, (1, 2) * 9, "int16")
    assert_same(subfloor.floor_divide(a, b), a // b)


@pytest.mark.parametrize("rank", [32, 33])
def test_highest_ranks(rank):
    a = np.full((1,) * rank, 7)
    assert_same(subfloor.floor_divide(a, a), a // a)


def test_large_arrays(rng):
    a, b = sample(rng, (1500, 1001), "int32"), sample(rng, (1500, 1001), "int32")
    for x, y in [(a, b), (a.T, b.T), (a, b[0]), (a, b[:, :1]), (a, -7)]:
        assert_same(subfloor.floor_divide(x, y), numpy_divide(x, y))


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_result_keeps_the_memory_order(rng, order):
    a = sample(rng, (4, 5, 6), "int32").transpose(order)
    for b in [a, 3, a[:1], a[:, :1], a[0, 0], np.ascontiguousarray(a)]:
        assert subfloor.floor_divide(a, b).strides == (a // b).strides


def test_swapped_bytes_and_packed_fields(rng):
    a, b = sample(rng, 50, "int32"), sample(rng, 50, "int32")
    records = np.zeros(50, [("tag", "u1"), ("value", "i4")])
    records["value"] = a
    for odd in [a.astype(">i4"), records["value"]]:
        assert_same(subfloor.floor_divide(odd, b), a // b)
        assert_same(subfloor.floor_divide(b, odd), b // a)
        subfloor.floor_divide(odd, b, out=odd)
        assert odd.tolist() == (a // b).tolist()


PROMOTIONS = [
    ("bool", "bool"),
    ("bool", "float32"),
    ("int8", "uint8"),
    ("int8", "float16"),
    ("uint8", "bfloat16"),
    ("uint16", "uint64"),
    ("int32", "int64"),
    ("float32", "uint32"),
    ("uint64", "int64"),
    ("float16", "bfloat16"),
    ("bfloat16", "float64"),
    ("float64", "float32"),
    ("longlong", "int64"),
]


@pytest.mark.parametrize(("left", "right"), PROMOTIONS)
def test_mixed_dtypes_promote(rng, left, right):
    a, b = sample(rng, (5, 70), left), sample(rng, 70, right)
    assert_same(subfloor.floor_divide(a, b), numpy_divide(a, b))


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float16", "bfloat16", "float32"])
@pytest.mark.parametrize("scalar", [7, 0.1, True, np.float32(2.5)], ids=repr)
def test_scalars_promote(rng, dtype, scalar):
    a = sample(rng, 40, dtype)
    assert_same(subfloor.floor_divide(a, scalar), numpy_divide(a, scalar))
    assert_same(subfloor.floor_divide(scalar, a), numpy_divide(scalar, a))


def test_numbers_lists_and_buffers(tmp_path):
    mapped = np.memmap(tmp_path / "data", np.int64, "w+", shape=2)
    mapped[:] = [-7, 9]
    assert_same(subfloor.floor_divide(-7, 2), np.int64(-4))
    assert_same(subfloor.floor_divide(1, 0.1), np.float64(9))
    for a in [[-7, 9], array.array("l", [-7, 9]), mapped]:
        assert_same(subfloor.floor_divide(a, 2), np.array([-4, 4]))
    buffer = bytearray(2)
    assert subfloor.floor_divide(b"\xff\x09", 2, out=buffer) is buffer
    assert buffer == b"\x7f\x04"


@pytest.mark.parametrize(
    ("dtype", "scalar"), [("uint8", -1), ("int8", 128), ("int64", 2**63)]
)
def test_scalar_that_does_not_fit(dtype, scalar):
    for operands in itertools.permutations([np.ones(3, dtype), scalar]):
        with pytest.raises(OverflowError):
            subfloor.floor_divide(*operands)


@pytest.mark.parametrize("size", [9, 100_000])
def test_out_may_overlap_an_operand(rng, size):
    original = sample(rng, size + 1, "int32")
    head, tail = slice(None, -1), slice(1, None)
    for a, b, out in [
        (head, tail, head),
        (head, tail, tail),
        (slice(None, 0, -1), head, head),
        (tail, slice(0, 1), head),
    ]:
        data = original.copy()
        subfloor.floor_divide(data[a], data[b], out=data[out])
        assert_same(data[out], numpy_divide(original[a], original[b]))


def test_zero_divisor():
    a, b = np.array([7, 8, -9], np.int32), np.array([2, 0, 2], np.int32)
    for divisor in [b, 0]:
        with pytest.raises(ZeroDivisionError, match=r"^division by zero"):
            subfloor.floor_divide(a, divisor, out=a)
        assert a.tolist() == [7, 8, -9]
        lenient = subfloor.floor_divide(a, divisor, on_zero="zero")
        assert_same(lenient, numpy_divide(a, divisor))
    assert subfloor.floor_divide(a[:0], 0).shape == (0,)
    assert subfloor.floor_divide(a, 0.0).tolist() == [np.inf, np.inf, -np.inf]


ONES = np.ones(3, np.int32)
HUGE = np.broadcast_to(np.int32(1), (2**28, 1))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((ONES, ONES[:2]), ValueError, r"\[3\] and \[2\]"),
        ((ONES, ONES, None, "ignore"), ValueError, "on_zero"),
        ((ONES, ONES, np.ones(4, np.int32)), ValueError, "broadcast"),
        ((ONES, 0.5, ONES), TypeError, "Cannot cast"),
        ((ONES, ONES, np.frombuffer(bytes(12), np.int32)), ValueError, "read-only"),
        (
            (ONES, ONES, np.lib.stride_tricks.as_strided(ONES, strides=[0])),
            ValueError,
            "share memory",
        ),
        ((ONES, ONES, [0, 0, 0]), TypeError, "return arrays must be"),
        ((ONES, "2"), TypeError, "not supported"),
        ((None, ONES), TypeError, "NoneType"),
        ((ONES, 1j), TypeError, "floor_divide"),
        ((HUGE, HUGE.T), MemoryError, "allocate"),
    ],
)
def test_refusals(arguments, error, message):
    with pytest.raises(error, match=message):
        subfloor.floor_divide(*arguments)


def test_nothing_is_copied_or_leaked(rng):
    a = sample(rng, (300, 300), "int32")
    zeros, small = np.zeros_like(a), a.astype(np.int8)

    def call():
        subfloor.floor_divide(a.T, a[::-1])
        subfloor.floor_divide(small, a)
        subfloor.full((300, 300), 1, a.dtype)
        with pytest.raises(ZeroDivisionError):
            subfloor.floor_divide(a, zeros)

    call()
    references = sys.getrefcount(a), sys.getrefcount(zeros)
    tracemalloc.start()
    for _ in range(10):
        call()
    left, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert left < a.nbytes / 4
    assert peak < a.nbytes * 1.5
    assert (sys.getrefcount(a), sys.getrefcount(zeros)) == references


def test_behaves_as_a_function():
    divide = subfloor.floor_divide
    assert pickle.loads(pickle.dumps(divide)) is divide
    assert list(inspect.signature(divide).parameters)[:4] == [
        "a",
        "b",
        "out",
        "on_zero",
    ]
    assert divide.__doc__.startswith("Return ``a // b``")
    out = np.zeros((), int)
    assert divide(b=2, a=-7) == divide(-7, b=2) == divide(-7, 2, out) == out == -4
