"""10^8 aimed pairs of each wider dtype. Too slow for CI: `./dev exhaustive`."""

import numpy as np
import pytest

from ..conftest import BACKENDS
from . import data, ir, reference
from .cases import Case, compare
from .forms import BOTH_RESULTS, ONE_RESULT
from .reference import DIVISIBLE, ROUNDINGS

ROUNDS, DIVISORS, DIVIDENDS = 640, 256, 512
FORMS = BOTH_RESULTS + ONE_RESULT


@pytest.mark.parametrize("dtype", [x for x in DIVISIBLE if x.itemsize > 2], ids=str)
def test_aimed_pairs(backend_names, rng, dtype):
    matrix = ir.Type((None, None), dtype)
    source = ir.module([form.define(matrix, matrix) for form in FORMS])
    executables = {name: BACKENDS[name].compile(source) for name in backend_names}
    for _ in range(ROUNDS):
        column = data.aimed_divisors(rng, dtype, DIVISORS)[:, None]
        a = data.aimed_dividends(rng, column[:, 0], DIVIDENDS)
        # Whole vectors, so that a GPU takes its wide kernels.
        a = np.ascontiguousarray(a[:, a.shape[1] % 16 :])
        results = {x: reference.divmod(a, column, x) for x in ROUNDINGS}
        for b in (column, column.repeat(a.shape[1], 1)):
            for index, form in enumerate(FORMS):
                case = Case(
                    None, [a, b], [results[form.rounding][i] for i in form.used]
                )
                for name, executable in executables.items():
                    actual = executable[f"f{index}"](a, b)
                    problem = compare(case, actual if len(form.used) > 1 else [actual])
                    assert not problem, f"{name}, {form}, by {b.shape}: {problem}"
