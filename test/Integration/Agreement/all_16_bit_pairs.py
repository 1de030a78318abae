"""All 2^32 pairs of each 16-bit dtype. Too slow for CI: `./dev exhaustive`."""

import numpy as np
import pytest

from . import data, ir
from .backends import Compiled, Folded
from .cases import Case, compare
from .conftest import BACKENDS
from .reference import DIVISIBLE, INTEGERS, bits, floor_divide

MATRIX = (None, None)
DIVISORS_AT_A_TIME = 128
# A larger result would outgrow its operands too much to be folded (F2).
DIVISORS_IN_A_FOLD = 8


def load_dividers(name, dtype, values):
    """Functions that take a column of divisors, and divide `values` by each."""
    backend = BACKENDS[name]
    by_tensor = ir.division(dtype, MATRIX, MATRIX, "zero")
    by_column = ir.division(dtype, (None,), (None, 1), "zero")

    def fold(divisors):
        columns = divisors.reshape(-1, DIVISORS_IN_A_FOLD, 1)
        outcomes = backend.run([(by_column, [values, b]) for b in columns])
        return np.concatenate([results[0] for results in outcomes])

    if isinstance(backend, Folded):
        return {name: fold}
    assert isinstance(backend, Compiled), f"{name} is too slow for this"
    executable = backend.compile(ir.module([by_tensor, by_column]))
    return {
        f"{name}, by a tensor": lambda b: executable.f0(
            values[None], b.repeat(2**16, 1)
        ),
        f"{name}, by a scalar": lambda b: executable.f1(values, b),
    }


def divide_by_both_signs(values, divisors):
    """NumPy's float division is slow, so halve it: a // b is -a // -b."""
    quotients = floor_divide(values, divisors, "zero")
    yield divisors, quotients
    others = (bits(divisors) ^ 0x8000).view(values.dtype)
    if values.dtype in INTEGERS:
        yield others, floor_divide(values, others, "zero")
    else:
        yield others, np.roll(quotients, 0x8000, axis=1)


@pytest.mark.parametrize("dtype", [x for x in DIVISIBLE if x.itemsize == 2], ids=str)
def test_all_pairs(request, dtype):
    values = data.every_value(dtype)
    dividers = {}
    for name in request.config.getoption("backend") or ["cpu"]:
        dividers |= load_dividers(name, dtype, values)
    for column in values[:0x8000].reshape(-1, DIVISORS_AT_A_TIME, 1):
        for divisors, expected in divide_by_both_signs(values, column):
            case = Case(None, [values, divisors], expected)
            for name, divide in dividers.items():
                problem = compare(case, [divide(divisors)])
                assert not problem, f"{name}: {problem}"
