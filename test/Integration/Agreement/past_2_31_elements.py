"""Indices past 32 bits. It needs 7 GB, so it is not in CI."""

import numpy as np
import pytest

from ..conftest import BACKENDS
from . import ir

# The period is odd, so an index that wraps at 2^31 or 2^32 reads another value.
PATTERN = np.arange(-125, 126, dtype=np.int8)
ROWS = 2**31 // PATTERN.size + 1000


@pytest.mark.parametrize(
    "divisor_shape", [(1, 1), (1, PATTERN.size)], ids=["flat", "by a row"]
)
def test_division(backend_names, divisor_shape):
    divisor = np.resize(np.array([7, -3, 2], np.int8), divisor_shape)
    expected = PATTERN // divisor[0]
    source = ir.module(
        [ir.division(PATTERN.dtype, (None, None), (None, None), "error")]
    )
    for name in backend_names:
        divide = BACKENDS[name].compile(source).f0
        result = divide(np.tile(PATTERN, (ROWS, 1)), divisor)
        if not isinstance(result, np.ndarray):
            result = result.numpy()
        assert result.size > 2**31
        assert (result.min(axis=0) == expected).all(), name
        assert (result.max(axis=0) == expected).all(), name
