"""D1 to D8: every backend gives NumPy's bits."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from . import data, ir, reference
from .backends import Folded
from .cases import Case, check, divide
from .forms import BOTH_RESULTS, FLOORDIV, ONE_RESULT
from .marks import must_run, one_cpu, single_op
from .reference import BOOL, DIVISIBLE, FLOATS, INTEGERS, ROUNDINGS, floor_divide

pytestmark = single_op
VECTOR, MATRIX = (None,), (None, None)
# Around each power of two that a vector, or a few of them unrolled, may hold.
LENGTHS = sorted({2**p + d for p in range(11) for d in (-1, 0, 1)})


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_reference_is_exact(rounding):
    """NumPy has only the floor, so hold what is derived from it to fractions."""
    round = getattr(math, rounding)
    for dtype in INTEGERS:
        values, modulus = data.boundary_values(dtype), 256**dtype.itemsize
        a, b = (x.ravel() for x in np.meshgrid(values, values[values != 0]))
        columns = [a, b, *reference.divmod(a, b, rounding)]
        for a, b, q, r in zip(*(x.tolist() for x in columns), strict=True):
            exact = round(Fraction(a, b))
            assert (q - exact) % modulus == (r - (a - exact * b)) % modulus == 0
    values = np.arange(-40, 41) / 4
    for a, b in itertools.product(values, values[values != 0]):
        exact = round(Fraction(a) / Fraction(b))
        assert reference.divmod(a, b, rounding) == [exact, a - exact * b]


def by_each_divisor(backend, form, dividends, divisors):
    """A divisor that is the same along the inner loop takes another algorithm."""
    column = divisors[:, None]
    yield form.case(MATRIX, MATRIX, dividends, column)
    yield form.case(MATRIX, MATRIX, dividends, column.repeat(dividends.shape[1], 1))
    yield form.case(MATRIX, MATRIX, dividends.T.copy(), column.T)
    # The folder has one algorithm, and needs a function for each case.
    step = 64 if isinstance(backend, Folded) else 1
    for divisor, row in zip(divisors[::step], dividends[::step], strict=True):
        yield form.case(VECTOR, (), row, np.array(divisor))


def all_pairs(backend, form, dtype):
    values = data.every_value(dtype)
    rows = np.tile(values, (len(values), 1))
    yield from by_each_divisor(backend, form.with_zeros(), rows, values)
    yield form.case(MATRIX, MATRIX, rows[1:], rows.T[1:].copy())


def aimed_pairs(backend, rng, form, dtype):
    divisors = data.aimed_divisors(rng, dtype, 96)
    dividends = data.aimed_dividends(rng, divisors, 256)
    yield from by_each_divisor(backend, form, dividends, divisors)

    for length in LENGTHS[:: 8 if isinstance(backend, Folded) else 1]:
        a, b = data.random_values(rng, dtype, (2, 1, length))
        yield form.case(MATRIX, MATRIX, a, b)
        yield form.case(VECTOR, (), a[0], np.array(divisors[0]))
        # One lane that fails or needs the slow path, among others that do not.
        if length:
            b = b.copy()
            special = rng.choice(data.boundary_values(dtype)) if dtype in FLOATS else 0
            b[0, rng.choice([-1, rng.integers(length)])] = special
            yield form.case(MATRIX, MATRIX, a, b)


def check_pairs(backend, rng, forms, dtypes):
    """All pairs of bytes, and aimed pairs of anything wider."""
    cases = []
    for form, dtype in itertools.product(forms, dtypes):
        if dtype.itemsize == 1:
            cases += all_pairs(backend, form, dtype)
        cases += aimed_pairs(backend, rng, form, dtype)
    check(backend, cases)


def test_floordiv(backend, rng, dtypes):
    check_pairs(backend, rng, [FLOORDIV], dtypes)


def test_quotient_and_remainder(backend, rng, dtypes):
    check_pairs(backend, rng, BOTH_RESULTS, dtypes)


@one_cpu
@pytest.mark.on_request("stock", "folded", "mock-cuda")
def test_one_result(backend, rng, dtypes):
    """What is not used is not computed, which can change the method."""
    check_pairs(backend, rng, ONE_RESULT, dtypes)


@one_cpu
def test_zero_divisors(backend, dtypes):
    def cases(form, dtype):
        a = data.boundary_values(dtype)
        for lhs, rhs in [(a, a[:1] * 0), (a, a[::-1] // 2), (a[:0], a[:1] * 0)]:
            yield form.case(VECTOR, VECTOR, lhs, rhs, signless=True)

    forms = [form.with_zeros() for form in [FLOORDIV, *BOTH_RESULTS]]
    pairs = [(form, x) for form in forms for x in dtypes if x in INTEGERS]
    pairs += [(form, np.dtype("i4")) for form in [FLOORDIV, *ONE_RESULT]]
    check(backend, (case for pair in pairs for case in cases(*pair)))


def by_constants(rng, dtype, choose_forms):
    if dtype in FLOATS:
        fixed = [1, 0.1, -49, -0.0, np.inf]
    else:
        info = np.iinfo(dtype)
        fixed = [1, 7, 8, info.max, *([info.min, -1, -8] if info.min else [])]
    divisors = np.append(np.array(fixed, dtype), data.random_values(rng, dtype, 1))
    dividends = data.aimed_dividends(rng, divisors, 2048)
    for divisor, row in zip(map(np.array, divisors), dividends, strict=True):
        for form in choose_forms():
            yield form.by_constant(row, divisor)


@one_cpu
@pytest.mark.on_request("stock", "folded", "mock-cuda")
def test_constant_divisors(backend, rng, dtypes):
    forms = [*BOTH_RESULTS, *ONE_RESULT]
    check(backend, (x for y in dtypes for x in by_constants(rng, y, lambda: forms)))


@pytest.mark.on_request("cpu", "folded", "x86-64-v4")
def test_some_constant_divisors(backend, rng, dtypes):
    """Elsewhere each divisor meets one form, which the seed chooses."""

    def choose():
        return rng.choice([FLOORDIV, *BOTH_RESULTS, *ONE_RESULT], 1)

    check(backend, (x for y in dtypes for x in by_constants(rng, y, choose)))


@one_cpu
@must_run
@pytest.mark.on_request("mock-cuda")
def test_mixed_roundings(backend, rng, dtypes):
    """They share one division. Masks pick among the six results, so that one kernel
    computes them all."""

    def cases(dtype, on_zero):
        type, mask = ir.Type(MATRIX, dtype, signless=True), ir.Type(MATRIX, BOOL)
        select = f"arith.select {{}}, {{}}, {{}} : {mask}, {type}".format
        lines = []
        for name in rng.permutation(ROUNDINGS):
            op = ir.divmod("%arg0", "%arg1", type, type, type, name, on_zero)
            lines += [
                f"%{name}_q, %{name}_r = {op}",
                f"%{name} = {select('%arg2', f'%{name}_q', f'%{name}_r')}",
            ]
        lines += [
            f"%other = {select('%arg3', '%trunc', '%ceil')}",
            f"%picked = {select('%arg4', '%floor', '%other')}",
            f"return %picked : {type}",
        ]
        function = ir.Function((type, type, *[mask] * 3), (type,), "\n".join(lines))

        divisors = data.aimed_divisors(rng, dtype, 96)
        a = data.aimed_dividends(rng, divisors, 256)
        if on_zero == "zero":
            divisors[0] = 0
        masks = rng.random((3, *a.shape)) < [[[1 / 2]], [[1 / 2]], [[1 / 3]]]
        for b in [divisors[:, None], divisors[:, None].repeat(a.shape[1], 1)]:
            floor, trunc, ceil = (
                np.where(masks[0], *reference.divmod(a, b, name, on_zero))
                for name in ROUNDINGS
            )
            picked = np.where(masks[2], floor, np.where(masks[1], trunc, ceil))
            yield Case(function, [a, b, *masks], picked)

    policies = ["error", "zero"]
    check(backend, (case for x in dtypes for case in cases(x, rng.choice(policies))))


def test_two_divisors_in_one_kernel(backend, rng, dtypes):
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

    check(backend, (case for dtype in dtypes for case in cases(dtype)))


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


@must_run
def test_rows_and_columns(backend, rng, dtypes):
    """The length of a row decides which kernel runs, and what is gathered for it."""
    form = BOTH_RESULTS[0]

    def cases(dtype):
        for length in (3, 17, 64, 100, 333, 1100):
            a = data.random_values(rng, dtype, (9000 // length, length))
            b = data.random_values(rng, dtype, a.shape)
            row, column = b[:1], b[:, :1].copy()
            yield form.case(MATRIX, MATRIX, a, row)
            yield form.case(MATRIX, MATRIX, a, column)
            yield form.case(MATRIX, MATRIX, column, a[:1])
            yield form.case(MATRIX, MATRIX, a[:1, :1], b)
            yield form.case(MATRIX, MATRIX, a[:, 1:], b[:1, :1])
            yield form.case(MATRIX, MATRIX, a[::-1, ::2], row[:, ::-2])
            yield form.case(MATRIX, MATRIX, a.T, column.T)
            if dtype in INTEGERS:
                for divisor in (row.copy(), column.copy()):
                    divisor[-1, -1] = 0
                    yield form.case(MATRIX, MATRIX, a, divisor)

    check(backend, (case for dtype in dtypes for case in cases(dtype)))
