"""All 2^32 pairs of each 16-bit dtype. Too slow for CI: `./dev exhaustive`.

Each part takes every 16th divisor, so one of them is a fair sample.
"""

import numpy as np
import pytest

from ..conftest import BACKENDS
from . import data, ir, reference
from .backends import Compiled, Folded
from .cases import Case, compare
from .forms import BOTH_RESULTS, ONE_RESULT
from .reference import DIVISIBLE, INTEGERS, ROUNDINGS, bits

MATRIX = (None, None)
SIGN, PARTS = 0x8000, 16
# The results of so few stay in the cache. The folder starts a process for each
# batch, and takes as many as F2 allows.
DIVISORS_AT_A_TIME, DIVISORS_IN_A_FOLD = 2, 8


def load_dividers(name, dtype, forms):
    """Gives functions that divide a row by a column, each with its form and name."""
    backend = BACKENDS[name]
    types = ir.Type(MATRIX, dtype), ir.Type(MATRIX, dtype)
    functions = [form.with_zeros().define(*types) for form in forms]
    if isinstance(backend, Folded):
        # The folder has one way for any use of the results.
        for form, function in zip(BOTH_RESULTS, functions, strict=False):
            yield form, name, lambda a, b, _, f=function: backend.run([(f, [a, b])])[0]
        return
    assert isinstance(backend, Compiled), f"{name} is too slow for this"
    executable = backend.compile(ir.module(functions))
    for index, form in enumerate(forms):
        f = executable[f"f{index}"]
        yield form, f"{name}, by a scalar", lambda a, b, _, f=f: f(a, b)
        yield form, f"{name}, by a tensor", lambda a, _, b, f=f: f(a, b)


def derive_roundings(floor, positive, sign):
    """D8 on bits, from the floored results by these divisors and by their sizes."""
    negated = [np.roll(x, SIGN, axis=1) ^ SIGN for x in floor]
    q, r = (x[:, :SIGN] & SIGN - 1 for x in positive)
    truncated = [np.hstack([q ^ sign, q ^ SIGN ^ sign]), np.hstack([r, r ^ SIGN])]
    return {"floor": floor, "trunc": truncated, "ceil": negated}


def divide_by_both_signs(values, divisors):
    """Gives the divisors and the results in each rounding. NumPy's float division
    is slow, so it runs once for all six."""
    dtype = values.dtype
    others = (bits(divisors) ^ SIGN).view(dtype)
    if dtype in INTEGERS:
        for b in (divisors, others):
            yield b, {x: reference.divmod(values, b, x, "zero") for x in ROUNDINGS}
        return
    positive = [bits(x) for x in reference.divmod(values, divisors)]
    # Negating both operands negates only the remainder.
    q, r = (np.roll(x, SIGN, axis=1) for x in positive)
    for b, floor, sign in [(divisors, positive, 0), (others, [q, r ^ SIGN], SIGN)]:
        results = derive_roundings(floor, positive, sign)
        yield b, {x: [y.view(dtype) for y in results[x]] for x in ROUNDINGS}


@pytest.mark.parametrize("part", range(PARTS), ids="part{:02}".format)
@pytest.mark.parametrize("dtype", [x for x in DIVISIBLE if x.itemsize == 2], ids=str)
def test_all_pairs(backend_names, dtype, part):
    values = data.every_value(dtype)[None]
    # A remainder alone takes the same way as both results.
    forms = BOTH_RESULTS + [form for form in ONE_RESULT if form.used == (0,)]
    dividers = [x for name in backend_names for x in load_dividers(name, dtype, forms)]
    batch = DIVISORS_IN_A_FOLD if "folded" in backend_names else DIVISORS_AT_A_TIME
    for column in values[0, part:SIGN:PARTS].reshape(-1, batch, 1):
        for divisors, results in divide_by_both_signs(values, column):
            repeated = divisors.repeat(values.size, 1)
            for form, name, divide in dividers:
                expected = [results[form.rounding][index] for index in form.used]
                actual = divide(values, divisors, repeated)
                actual = [actual] if isinstance(actual, np.ndarray) else actual
                problem = compare(Case(None, [values, divisors], expected), actual)
                assert not problem, f"{name}, {form}: {problem}"
