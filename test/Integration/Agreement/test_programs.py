"""Random whole programs. `--programs=1 --seed=N` runs program N alone."""

import pytest

from .backends import Stock
from .cases import check
from .marks import also_canonicalized, must_run, one_cpu
from .programs import generate

PROGRAMS_IN_A_MODULE = 20


def pytest_generate_tests(metafunc):
    first, count = map(metafunc.config.getoption, ["seed", "programs"])
    seeds = range(first, first + count)
    starts = range(0, count, PROGRAMS_IN_A_MODULE)
    batches = [seeds[start : start + PROGRAMS_IN_A_MODULE] for start in starts]
    metafunc.parametrize("seeds", [pytest.param(x, id=f"from{x[0]}") for x in batches])


@also_canonicalized
@one_cpu
@must_run
def test_random_programs(backend, seeds):
    for_stock = isinstance(backend, Stock)
    check(backend, [generate(seed, for_stock) for seed in seeds])
