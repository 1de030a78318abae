"""Odd rows and transposed inputs, for which a GPU has kernels of their own."""

import re

import numpy as np
import pytest

from . import data, ir, reference
from .backends import Compiled
from .cases import Case, check, divide
from .forms import BOTH_RESULTS
from .marks import must_run

MATRIX, CUBE = (None,) * 2, (None,) * 3
on_gpus = pytest.mark.on_request(
    "bound", "stock", "cpu", "x86-64", "x86-64-v3", "x86-64-v4"
)


def odd_layouts(rng, dtype):
    # Rows shorter and longer than a step, and tails of one row and of several.
    for shape in [(7, 3), (1001, 5), (3, 1001), (67, 131), (1, 37)]:
        a, b = data.random_values(rng, dtype, (2, *shape))
        a = a.copy()
        yield from [(a, b[:1]), (a, b[:, :1]), (a[:1], b[:, :1]), (a, b[:1, ::-1])]


def transposed_layouts(rng, dtype):
    # Less than a tile, whole tiles, and edges on either side.
    for shape in [(31, 64), (32, 32), (64, 96), (33, 64), (70, 101)]:
        a, b = data.random_values(rng, dtype, (2, *shape))
        x, y = np.asfortranarray(a), np.asfortranarray(b)
        yield from [(x, b), (a, y), (x, y), (x[::-1], b[:1]), (x[:, ::-1], b[:, :1])]


@on_gpus
@must_run
def test_each_dtype(backend, rng, dtypes):
    def cases(dtype):
        form = rng.choice(BOTH_RESULTS)
        for a, b in [*odd_layouts(rng, dtype), *transposed_layouts(rng, dtype)]:
            yield form.case(MATRIX, MATRIX, a, b)
        a, b = data.random_values(rng, dtype, (2, 70, 101))
        b[40, 50] = b[0, 7] = 0
        yield form.case(MATRIX, MATRIX, a, b[:1])
        yield form.case(MATRIX, MATRIX, a[1:], np.asfortranarray(b[1:]))

    check(backend, (case for dtype in dtypes for case in cases(dtype)))


@on_gpus
@must_run
def test_three_loops(backend, rng):
    dtype = np.dtype("i1")
    function = ir.division(dtype, CUBE, CUBE)
    cases = []
    for shape in [(5, 3, 3), (35, 33, 37), (9, 2, 1)]:
        a, b = data.random_values(rng, dtype, (2, *shape))
        for rhs in (b[:1], b[:, :1], b[:, :, :1], b[:1, :, :1]):
            cases.append(divide(function, a.copy(), rhs))
        # Each input lies in memory in an order of its own.
        x = a.transpose(0, 2, 1).copy().transpose(0, 2, 1)
        y = np.asfortranarray(b)
        cases += [divide(function, *pair) for pair in [(x, b), (a, y), (x, y)]]
    check(backend, cases)


@on_gpus
@must_run
def test_fused_program(backend, rng):
    """Inputs of two sizes share one tile, and the results have two sizes too."""
    narrow, wide, mask = (ir.Type(MATRIX, np.dtype(x)) for x in ("i2", "i8", "?"))
    function = ir.Function(
        (narrow, wide, ir.Type(None, wide.dtype)),
        (wide, narrow, mask),
        f"""
        %a = arith.extsi %arg0 : {narrow} to {wide}
        %q, %r = {ir.divmod("%a", "%arg1", wide, wide, wide, "floor", "zero")}
        %s = subfloor.floordiv %r, %arg2 on_zero(zero) : {wide}, i64 -> {wide}
        %t = arith.trunci %s : {wide} to {narrow}
        %u = arith.cmpi slt, %q, %r : {wide}
        return %q, %t, %u : {wide}, {narrow}, {mask}""",
    )
    a = data.random_values(rng, narrow.dtype, (70, 101))
    b = rng.integers(-99, 99, a.shape)
    cases = []
    for x, y in [(a, b[:1]), (a[:, :1], b), (a.T.copy().T, b.T.copy().T)]:
        q, r = reference.divmod(x.astype("i8"), y, "floor", "zero")
        expected = [q, (r // -3).astype("i2"), q < r]
        cases.append(Case(function, [x, y, np.array(-3)], expected))
    check(backend, cases)


@pytest.fixture
def count_traffic(mock_driver, monkeypatch, capfd):
    """Divides two float32 arrays, and gives what the mock driver counted."""
    monkeypatch.setenv("MOCK_CUDA", "sectors")

    def count(a, b):
        # No other test may have loaded these kernels without the counting.
        type = ir.Type(MATRIX, a.dtype)
        function = ir.Function(
            (type, type),
            (type,),
            f"""
            %q = subfloor.floordiv %arg0, %arg1 : {type}, {type} -> {type}
            %r = arith.negf %q : {type}
            return %r : {type}""",
        )
        backend = Compiled(target="cuda", device_format="bitcode")
        check(backend, [Case(function, [a, b], -(a // b))])
        lines = capfd.readouterr().err.splitlines()
        pattern = (
            r"cuda: __subfloor_kernel\d+(\w*) loads (\d+) .* (\d+) .* (\d+) in (\d+)"
        )
        return {
            match[1]: tuple(map(int, match.groups()[1:]))
            for line in lines
            if (match := re.fullmatch(pattern, line))
        }

    return count


def test_transposed_inputs_coalesce(count_traffic, rng):
    a, b = rng.uniform(1, 9, (2, 64, 128)).astype("f4")
    sectors, warps = a.nbytes // 32, a.size // 32
    expected = (2 * sectors, 2 * warps, sectors, warps)
    assert count_traffic(np.asfortranarray(a), b) == {"_transposing": expected}


def test_odd_rows_keep_wide_accesses(count_traffic, rng):
    a = rng.uniform(1, 9, (2048, 37)).astype("f4")
    traffic = count_traffic(a, a[:1].copy())
    _, loads, stored, stores = traffic.pop("_gathering")
    steps = a.nbytes // (32 * 16)
    # A warp reads the matrix in one request, and the row in one for each lane.
    assert (loads, stored, stores) == (5 * steps, a.nbytes // 32, steps)
    assert not traffic
