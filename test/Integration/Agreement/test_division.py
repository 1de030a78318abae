"""D1 to D5: every backend gives NumPy's bits."""

import numpy as np
import pytest

from . import data, ir
from .cases import Case, check, divide
from .marks import must_run, one_cpu, single_op
from .reference import DIVISIBLE, FLOATS, INTEGERS, floor_divide

pytestmark = single_op
VECTOR, MATRIX = (None,), (None, None)
# Around each power of two that a vector, or a few of them unrolled, may hold.
LENGTHS = sorted({2**p + d for p in range(11) for d in (-1, 0, 1)})


def all_byte_pairs(dtype):
    values = data.every_value(dtype)
    a, b = (x.ravel() for x in np.meshgrid(values, values))
    yield divide(ir.division(dtype, VECTOR, VECTOR, "zero"), a, b, "zero")
    yield divide(ir.division(dtype, VECTOR, VECTOR), a[256:], b[256:])
    by_column = ir.division(dtype, VECTOR, (None, 1), "zero")
    yield divide(by_column, values, values[:, None], "zero")
    by_scalar = ir.division(dtype, VECTOR, (), "zero")
    for divisor in values:
        yield divide(by_scalar, values, np.array(divisor), "zero")


def test_all_8_bit_pairs(backend):
    dtypes = [dtype for dtype in INTEGERS if dtype.itemsize == 1]
    check(backend, (case for dtype in dtypes for case in all_byte_pairs(dtype)))


def aimed_pairs(rng, dtype):
    """A divisor that is the same along the inner loop takes another algorithm."""
    by_tensor = ir.division(dtype, VECTOR, VECTOR)
    by_scalar = ir.division(dtype, VECTOR, ())
    divisors = data.aimed_divisors(rng, dtype, 96)
    dividends = data.aimed_dividends(rng, divisors, 256)
    repeated = np.broadcast_to(divisors[:, None], dividends.shape)
    yield divide(by_tensor, dividends.T.ravel(), repeated.T.ravel())
    for divisor, row in zip(divisors, dividends, strict=True):
        yield divide(by_scalar, row, np.array(divisor))

    for length in LENGTHS:
        a, b = data.random_values(rng, dtype, (2, length))
        yield divide(by_tensor, a, b)
        yield divide(by_scalar, a, np.array(divisors[0]))
        if length and dtype in INTEGERS:
            yield divide(by_tensor, a, np.append(b[1:], dtype.type(0)))
        # One lane that needs the slow path, among others that do not.
        if length and dtype in FLOATS:
            special = rng.choice(data.boundary_values(dtype))
            yield divide(by_tensor, a, np.insert(b[1:], rng.integers(length), special))


def test_aimed_pairs(backend, rng):
    check(backend, (case for dtype in DIVISIBLE for case in aimed_pairs(rng, dtype)))


@one_cpu
def test_zero_divisors(backend, rng):
    def cases(dtype, on_zero):
        function = ir.division(dtype, VECTOR, VECTOR, on_zero, signless=True)
        a = data.boundary_values(dtype)
        yield divide(function, a, np.zeros(1, dtype), on_zero)
        yield divide(function, a, a[::-1] // dtype.type(2), on_zero)
        yield divide(function, a[:0], np.zeros(1, dtype), on_zero)

    pairs = [(dtype, "zero") for dtype in INTEGERS] + [(INTEGERS[2], "error")]
    check(backend, (case for pair in pairs for case in cases(*pair)))


@one_cpu
@pytest.mark.on_request("stock", "folded")
def test_constant_divisors(backend, rng):
    def cases(dtype):
        if dtype in FLOATS:
            fixed = [1, 0.1, -49, -0.0, np.inf]
        else:
            info = np.iinfo(dtype)
            fixed = [7, 8, info.max, *([info.min, -1] if info.min else [])]
        divisors = np.append(np.array(fixed, dtype), data.random_values(rng, dtype, 1))
        dividends = data.aimed_dividends(rng, divisors, 2048)
        for divisor, row in zip(map(np.array, divisors), dividends, strict=True):
            function = ir.division_by_constant(divisor)
            yield Case(function, [row], floor_divide(row, divisor))

    check(backend, (case for dtype in DIVISIBLE for case in cases(dtype)))


def test_two_divisors_in_one_kernel(backend, rng):
    """The back end sees their multipliers side by side."""

    def cases(dtype):
        type = ir.Type(VECTOR, dtype)
        body = f"""
            %p = {ir.floordiv("%arg0", "%arg1", type, type, type)}
            %q = {ir.floordiv("%p", "%arg2", type, type, type)}
            return %q : {type}"""
        function = ir.Function((type,) * 3, (type,), body)
        a = data.random_values(rng, dtype, 70)
        for length in (1, 70):
            b, c = data.random_values(rng, dtype, (2, length))
            yield Case(function, [a, b, c], floor_divide(floor_divide(a, b), c))

    check(backend, (case for dtype in DIVISIBLE for case in cases(dtype)))


BROADCASTS = [
    ((), ()),
    ((), (70,)),
    ((5, 67), (67,)),
    ((5, 67), (5, 1)),
    ((5, 1), (5, 67)),
    ((130, 3), (3,)),
    ((130, 3), (130, 1)),
    ((9, 1), (1, 33)),
    ((1, 1), (4, 33)),
    ((4, 33), (1, 1)),
    ((2, 1, 3, 1, 5, 2), (4, 1, 2, 5, 1)),
    ((2,) + (1,) * 30 + (3,), (2,) + (1,) * 15),
    ((0,), (1,)),
    ((1, 3), (0, 1)),
    ((2, 0, 3), ()),
]


@one_cpu
def test_broadcasts(backend, rng):
    """Each form: static, dynamic, and with only one side dynamic."""

    def cases(dtype, lhs, rhs):
        a, b = (data.random_values(rng, dtype, shape) for shape in (lhs, rhs))
        open_lhs, open_rhs = (None,) * len(lhs), (None,) * len(rhs)
        for shapes in [(lhs, rhs), (open_lhs, open_rhs), (open_lhs, rhs)]:
            yield divide(ir.division(dtype, *shapes), a, b)

    dtypes = rng.permutation(DIVISIBLE * 2)
    forms = zip(dtypes, BROADCASTS, strict=False)
    check(backend, (case for dtype, form in forms for case in cases(dtype, *form)))


@one_cpu
def test_run_time_broadcasts(backend, rng):
    """One function, and every way in which extents can meet or clash."""
    shapes = [(rows, columns) for rows in (0, 1, 3) for columns in (0, 1, 2, 131)]
    cases = [
        divide(
            ir.division(dtype, MATRIX, MATRIX),
            data.random_values(rng, dtype, lhs),
            data.random_values(rng, dtype, rhs),
        )
        for dtype in (np.dtype("i2"), np.dtype("f8"))
        for lhs in shapes
        for rhs in shapes
    ]
    check(backend, cases)


@one_cpu
@must_run
@pytest.mark.on_request("stock")
def test_layouts(backend, rng):
    """Strided, reversed, repeated and unaligned arguments, on one thread and many."""

    def cases(dtype):
        function = ir.division(dtype, MATRIX, MATRIX)
        for shape in [(1, 1), (7, 1), (3, 200), (200, 3), (33, 65), (701, 523)]:
            a, b = data.random_values(rng, dtype, (2, *shape))
            yield divide(function, a, b)
            yield divide(function, data.scatter(rng, a), data.scatter(rng, b))
            yield divide(function, np.asfortranarray(a), np.asfortranarray(b))
            yield divide(function, np.asfortranarray(a), b[:, :1])
            yield divide(function, data.scatter(rng, a), data.scatter(rng, b[:, :1]))
            yield divide(function, a[:, 1:], np.broadcast_to(b[0], shape)[:, 1:])
            shifted = np.frombuffer(b"\0" + a.tobytes(), dtype, offset=1)
            yield divide(function, shifted.reshape(shape), b)
            b = b.copy()
            b[-1, -1] = 0
            yield divide(function, a, b)
            yield divide(function, a, np.asfortranarray(b))
        a, b = data.random_values(rng, dtype, (2, 70, 3, 70))
        yield divide(ir.division(dtype, (None,) * 3, (None,) * 3), a.T, b)

    dtypes = map(np.dtype, ["u1", "f2", "i4", "i8"])
    check(backend, (case for dtype in dtypes for case in cases(dtype)))
