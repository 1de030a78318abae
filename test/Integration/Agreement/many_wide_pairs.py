"""10^8 aimed pairs of each wider dtype. Too slow for CI: `./dev exhaustive`."""

import numpy as np
import pytest

from . import data, ir
from .cases import compare, divide
from .conftest import BACKENDS
from .reference import DIVISIBLE

ROUNDS, DIVISORS, DIVIDENDS = 40, 4096, 512


@pytest.mark.parametrize("dtype", [x for x in DIVISIBLE if x.itemsize > 2], ids=str)
def test_aimed_pairs(request, rng, dtype):
    source = ir.module([ir.division(dtype, (None, None), (None, None))])
    names = request.config.getoption("backend") or ["cpu"]
    functions = {name: BACKENDS[name].compile(source).f0 for name in names}
    for _ in range(ROUNDS):
        column = data.aimed_divisors(rng, dtype, DIVISORS)[:, None]
        dividends = data.aimed_dividends(rng, column[:, 0], DIVIDENDS)
        # Whole vectors, so that a GPU takes its wide kernels.
        dividends = np.ascontiguousarray(dividends[:, dividends.shape[1] % 16 :])
        case = divide(None, dividends, column)
        for name, function in functions.items():
            for divisors in (column, column.repeat(dividends.shape[1], 1)):
                problem = compare(case, [function(dividends, divisors)])
                assert not problem, f"{name}, by {divisors.shape}: {problem}"
