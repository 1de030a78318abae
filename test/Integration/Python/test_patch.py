"""Under `patch_numpy`, only the time changes (Y4)."""

import contextlib
import ctypes
import itertools
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import subfloor
from subfloor import _subfloor

from .reference import INTEGERS, sample
from .test_environment import under

UFUNCS = [np.floor_divide, np.remainder, np.divmod, np.fmod]
each_ufunc = pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda x: x.__name__)


@contextlib.contextmanager
def forced():
    """Patches so that every row goes to our kernels."""
    _subfloor.set_patched(True, forced=True)
    try:
        yield
    finally:
        _subfloor.set_patched(False)


def observe(function):
    """The bytes that a function returns, NaN payloads included, and its flags."""
    flags = []
    with np.errstate(all="call", call=lambda kind, _: flags.append(kind)):
        results = function()
    results = results if isinstance(results, tuple) else (results,)
    return [(x.dtype, x.shape, x.tobytes()) for x in results], flags


def assert_unchanged(functions, uses_kernels=True):
    expected = [observe(function) for function in functions]
    start = _subfloor.count_patched_elements()
    with forced():
        for function, before in zip(functions, expected, strict=True):
            assert observe(function) == before, function
    assert (_subfloor.count_patched_elements() > start) == uses_kernels


def get_edges(dtype):
    if dtype.kind != "f":
        limits = np.iinfo(dtype)
        values = [0, 1, 2, 7, limits.max, limits.min, limits.min + 1]
        return np.array(values + [-1, -2] * (dtype.kind == "i"), dtype)
    info, bits = np.finfo(dtype), f"u{dtype.itemsize}"
    values = [0, 1, 0.3, 7, info.max, info.tiny, info.smallest_subnormal, np.inf]
    root = np.sqrt(info.max)
    values = np.array([*values, root * 0.99, root * 1.01, 1 / root, np.nan], dtype)
    # A quiet and a signalling NaN, each with a payload.
    payloads = (np.array([np.nan, np.inf], dtype).view(bits) + 5).view(dtype)
    return np.concatenate([values, payloads, -values, -payloads])


def pair_up(ufunc, left, right):
    """Calls with one pair of operands each, by an array and by a single divisor."""
    pairs = itertools.product(left[:, None].repeat(3, 1), right[:, None].repeat(3, 1))
    return [partial(ufunc, a, x) for a, b in pairs for x in (b, b[0])]


@each_ufunc
@pytest.mark.parametrize("dtype", [*INTEGERS, "float16", "float32", "float64"])
def test_each_edge_alone(ufunc, dtype):
    edges = get_edges(np.dtype(dtype))
    assert_unchanged(pair_up(ufunc, edges, edges))


@pytest.mark.parametrize(
    ("ufunc", "divisor"),
    [(np.floor_divide, "int64"), *((ufunc, "m8[s]") for ufunc in UFUNCS[:3])],
)
def test_timedeltas(ufunc, divisor):
    edges = get_edges(np.dtype("int64"))
    a, b = edges.view("m8[s]"), edges.view(divisor)
    many = np.repeat(a, 900), np.tile(b, 900)
    assert_unchanged([*pair_up(ufunc, a, b), lambda: ufunc(*many)])


@each_ufunc
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_random_bits_raise_the_same_flags(rng, ufunc, dtype):
    left, right = np.frombuffer(
        rng.bytes(120 * np.dtype(dtype).itemsize), dtype
    ).reshape(2, -1)
    assert_unchanged(pair_up(ufunc, left, right))


@each_ufunc
@pytest.mark.parametrize("dtype", ["int32", "float32"])
@pytest.mark.parametrize("num_edges", [0, 3, 60, 20_000])
def test_edges_among_many(rng, ufunc, dtype, num_edges):
    a, b = sample(rng, 50_000, dtype), sample(rng, 50_000, dtype)
    places = rng.integers(0, a.size, num_edges)
    a[places], b[places] = rng.choice(get_edges(a.dtype), (2, num_edges))

    def in_place():
        x, y = a.copy(), b.copy()
        return ufunc(x, y, out=(y, x)[: ufunc.nout])

    def overlapping():
        x = a.copy()
        return ufunc(x[1:], b[1:], out=(x[:-1], None)[: ufunc.nout])

    def masked():
        outs = tuple(np.zeros_like(a) for _ in range(ufunc.nout))
        return ufunc(a, b, out=outs, where=b != 0)

    assert_unchanged(
        [
            lambda: ufunc(a, b),
            lambda: ufunc(a[::-3], b[::3]),
            lambda: ufunc(a[0], b),
            lambda: ufunc(a.reshape(10, -1), b[:10, None]),
            lambda: ufunc(a.astype(a.dtype.newbyteorder()), b),
            in_place,
            overlapping,
            masked,
        ]
    )


@pytest.mark.parametrize("ufunc", [np.floor_divide, np.remainder, np.fmod])
def test_methods(rng, ufunc):
    a = rng.choice([1, -1, 1, 2, 3], (40, 600))
    a[0], a[:, 0], a[-1, -1] = 2**62 - 1, 2**61 - 1, 0

    def at():
        x = a.copy()
        ufunc.at(x, [0, 0, 3], 7)
        return x

    methods = [ufunc.reduce, ufunc.accumulate]
    calls = [lambda m=m, axis=axis: m(a, axis) for m in methods for axis in (0, 1)]
    assert_unchanged([*calls, at, lambda: ufunc.reduceat(a, [0, 99], 1)])


def test_errstate_raises_and_warns():
    a, b = np.ones(5000, int), np.arange(5000)[::-1]
    with forced():
        with pytest.raises(FloatingPointError), np.errstate(divide="raise"):
            a % b
        with pytest.warns(RuntimeWarning, match="divide by zero .* in floor_divide"):
            a // b


def test_flush_to_zero_stays_numpys():
    a = np.full(999, -1e-40, np.float32)

    def divide():
        with under("flush"):
            return a % 1

    assert_unchanged([divide], uses_kernels=False)


def count_in_kernels(function):
    start = _subfloor.count_patched_elements()
    observe(function)
    return _subfloor.count_patched_elements() - start


def test_missing_data_stays_in_kernels():
    a, b = np.arange(100_000), np.arange(100_000) % 5
    floats, times = np.where(b, a, np.nan), np.where(b, a, -(2**63)).view("m8[s]")
    with forced():
        assert count_in_kernels(lambda: floats % 7) == a.size
        # NumPy's loop takes one block, to raise the flag.
        assert count_in_kernels(lambda: a // b) > 0.98 * a.size
        assert count_in_kernels(lambda: times // times[1]) > 0.98 * a.size


def test_only_large_arrays_get_kernels():
    a = np.arange(1, 100_000, dtype=np.uint32)
    with subfloor.patch_numpy():
        deadline = time.monotonic() + 60
        while count_in_kernels(lambda: np.fmod(a, a)) != a.size:
            assert time.monotonic() < deadline
        assert count_in_kernels(lambda: np.fmod(a[:50], a[:50])) == 0
    assert count_in_kernels(lambda: np.fmod(a, a)) == 0


def get_loops():
    """The addresses of the loops of `numpy.remainder`, from its C structure."""
    # The object's header and four ints come before the table.
    table = ctypes.c_void_p.from_address(id(np.remainder) + object.__basicsize__ + 16)
    return list((ctypes.c_void_p * np.remainder.ntypes).from_address(table.value))


def test_nesting():
    original = get_loops()
    with subfloor.patch_numpy():
        patched = get_loops()
        with pytest.raises(KeyError), subfloor.patch_numpy():
            raise KeyError
        assert get_loops() == patched != original
    assert get_loops() == original
    subfloor.patch_numpy()
    with subfloor.patch_numpy():
        subfloor.patch_numpy()
    assert get_loops() == patched
    subfloor.unpatch_numpy()
    subfloor.unpatch_numpy()
    assert get_loops() == original


def test_threads_patch_and_divide_at_once(rng):
    a, b = sample(rng, 300_000, "int16"), sample(rng, 300_000, "int16")
    b[::1000] = 0
    original, expected = get_loops(), observe(lambda: np.divmod(a, b))

    def work(_):
        with subfloor.patch_numpy():
            return observe(lambda: np.divmod(a, b))

    with ThreadPoolExecutor(4) as pool:
        assert all(seen == expected for seen in pool.map(work, range(100)))
    assert get_loops() == original


def test_fork_and_exit_while_a_kernel_compiles():
    program = """if True:
        import os, numpy as np, subfloor
        subfloor.patch_numpy()
        a = np.arange(1 << 20)
        a % 7
        if child := os.fork():
            assert os.waitpid(child, 0)[1] == 0
        assert (a % 7).sum() == sum(range(7)) * (a.size // 7) + 6
        a % 7.0
    """
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)


@pytest.mark.parametrize("options", [[], ["--forced"]], ids=["default", "forced"])
def test_numpys_own_tests(tmp_path, options):
    """Those that are installed with it, unchanged."""
    files = ["umath", "ufunc", "datetime", "half", "scalarmath"]
    modules = [
        *(f"numpy._core.tests.test_{x}" for x in files),
        "numpy.ma.tests.test_core",
    ]
    words = "divi floor_div divmod modulus remainder fmod test_mod half_ufuncs"
    command = [
        *(sys.executable, "-m", "pytest", "-q", "-p", "patched_numpy", *options),
        *("-m", "not slow", "-k", " or ".join(words.split()), "--pyargs", *modules),
    ]
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path]),
    }
    run = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert int(re.search(r"(\d+) passed", run.stdout)[1]) > 300
