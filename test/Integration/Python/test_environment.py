"""R5: the caller's floating-point modes change nothing, and are kept."""

import contextlib
import ctypes
import platform
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
import subfloor

from .reference import DIVISIBLE, FLOATS, assert_same, numpy_divide, sample

LIBM = ctypes.CDLL("libm.so.6")
Environment = ctypes.c_uint32 * 8

# From <fenv.h>: the rounding modes, and where `fenv_t` has flush-to-zero.
if platform.machine() == "x86_64":
    ROUNDINGS = {"down": 0x400, "up": 0x800, "to zero": 0xC00}
    FLUSH_WORD, FLUSH_BITS, STATE_WORDS = 7, 0x8040, (0, 1, 7)
else:
    ROUNDINGS = {"down": 0x800000, "up": 0x400000, "to zero": 0xC00000}
    FLUSH_WORD, FLUSH_BITS, STATE_WORDS = 0, 1 << 24, (0, 1)
ALL_EXCEPTIONS = 0x3F
# Python itself would die of a trap on an inexact result.
TRAPS = 0x1D if platform.machine() == "x86_64" else 0xF

every_mode = pytest.mark.parametrize("mode", [*ROUNDINGS, "flush", "trap"])


def get_environment() -> ctypes.Array[ctypes.c_uint32]:
    environment = Environment()
    LIBM.fegetenv(environment)
    return environment


def get_state() -> list[int]:
    environment = get_environment()
    return [environment[word] for word in STATE_WORDS]


@contextlib.contextmanager
def under(mode: str) -> Iterator[None]:
    saved = get_environment()
    try:
        LIBM.feclearexcept(ALL_EXCEPTIONS)
        if mode == "flush":
            flushing = get_environment()
            flushing[FLUSH_WORD] |= FLUSH_BITS
            LIBM.fesetenv(flushing)
        elif mode == "trap":
            LIBM.feenableexcept(TRAPS)
        else:
            LIBM.fesetround(ROUNDINGS[mode])
        yield
    finally:
        LIBM.fesetenv(saved)


@every_mode
@pytest.mark.parametrize("dtype", DIVISIBLE)
def test_quotients(rng, mode, dtype):
    # Random bytes give subnormals, infinities, NaNs and huge quotients too.
    a, b = rng.integers(0, 256, (2, 8000), np.uint8).view(dtype)
    b[::7], b[1::7] = 0, 7
    a[1::7] = 7 * np.arange(len(a[1::7])) % 126
    if dtype in FLOATS:
        a.view(f"u{a.itemsize}")[2::7] = 5
    pairs = [(a, b), (a, b[1]), (a, b[3])]
    expected = [numpy_divide(x, y) for x, y in pairs]
    for (x, y), quotient in zip(pairs, expected, strict=True):
        out = subfloor.floor_divide(x, y, on_zero="zero")
        out[...] = 0
        with under(mode):
            before = get_state()
            subfloor.floor_divide(x, y, out, "zero")
            after = get_state()
        assert_same(out, quotient)
        assert after == before


@every_mode
def test_modes_are_kept_by_a_call_that_fails(rng, mode):
    a, zeros = sample(rng, 100, "int32"), np.zeros(100, np.int32)
    subfloor.floor_divide(a, a)
    with under(mode):
        before = get_state()
        with pytest.raises(ZeroDivisionError):
            subfloor.floor_divide(a, zeros)
        assert get_state() == before


@every_mode
@pytest.mark.parametrize("number", [0.1, 0.7, 1e-40, 2**24 + 1])
def test_numbers_are_converted(mode, number):
    single = np.float32(number)
    a = single * np.float32([1, 2, 4, 2**24])
    identity = subfloor.compile("func.func @f(%x: f32) -> f32 { return %x : f32 }").f
    ones = np.ones(2)
    calls = [
        (lambda: subfloor.floor_divide(a, number), a // single),
        (lambda: identity(number), np.array(single)),
        (lambda: subfloor.full(9, number, "float32"), np.full(9, single)),
        (lambda: subfloor.full(9, single, "float64"), np.full(9, float(single))),
        (lambda: subfloor.floor_divide(ones, [single, 1.0]), ones // [single, 1.0]),
    ]
    for call, expected in calls:
        call()
        with under(mode):
            actual = call()
        assert_same(actual, expected)


@every_mode
def test_folding(mode):
    """Subnormal operands and values, and results that have to be rounded."""
    a, b = np.float32([1e-40, 2e-40, -1e-30, 1e9]), np.float32([3e-41, -3e-41, 1, 0.3])
    source = f"""
        !v = tensor<4xf32>
        func.func @main() -> (!v, !v, !v, !v, tensor<4xf64>, tensor<4xi1>) {{
          %a = arith.constant dense<"0x{a.tobytes().hex()}"> : !v
          %b = arith.constant dense<"0x{b.tobytes().hex()}"> : !v
          %q, %r = subfloor.divmod %a, %b : !v, !v -> !v
          %tiny = subfloor.fill_constant value(1.0e-40) : !v
          %tenth = subfloor.fill_constant value("0.1") : !v
          %wide = subfloor.fill_constant value(0x00000005 : f32) : tensor<4xf64>
          %true = subfloor.fill_constant value(4.9e-324) : tensor<4xi1>
          return %q, %r, %tiny, %tenth, %wide, %true
              : !v, !v, !v, !v, tensor<4xf64>, tensor<4xi1>
        }}"""
    fills = [np.float32(1e-40), np.float32(0.1), 5 * 2.0**-149, True]
    expected = [*np.divmod(a, b), *(np.full(4, x) for x in fills)]
    with under(mode):
        folded, compiled = subfloor.optimize(source), subfloor.compile(source)
    assert "subfloor." not in folded
    for executable in (subfloor.compile(folded), compiled):
        for pair in zip(executable.main(), expected, strict=True):
            assert_same(*pair)


def test_workers_that_start_under_other_modes():
    script = """if True:
        import numpy as np, subfloor
        from Python.test_environment import under
        a, b = np.full(1 << 22, -1e-40, "f4"), np.ones(1 << 22, "f4")
        with under("flush"):
            first = subfloor.floor_divide(a, b)
        assert (first == -1).all() and (subfloor.floor_divide(a, b) == -1).all()"""
    subprocess.run(
        [sys.executable, "-c", script], cwd=Path(__file__).parents[1], check=True
    )
