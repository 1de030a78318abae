"""The divisions of `arith`, in a program that Subfloor compiles."""

import itertools

import numpy as np
import pytest

from . import data, ir
from .cases import Case, check
from .forms import ARITH_DIVISIONS, divide_as_arith, get_arith_divisions
from .marks import also_canonicalized, must_run, one_cpu
from .reference import Failure

# Elsewhere they keep upstream's lowering, and its undefined cases.
pytestmark = [must_run, one_cpu, pytest.mark.never_on("stock")]
I32, I64 = np.dtype("i4"), np.dtype("i8")


def make_case(function, name, a, b):
    return Case(function, [a, b], divide_as_arith(name, a, b))


def on_tensors(name, dtype):
    type = ir.Type((None,), dtype)
    return ir.one_op([type, type], type, f"arith.{name} %arg0, %arg1 : {type}")


def by_splat(name, dtype):
    type, scalar = ir.Type((None,), dtype), ir.Type(None, dtype)
    before = f"""
        %zero = arith.constant 0 : index
        %length = tensor.dim %arg0, %zero : {type}
        %splat = tensor.splat %arg1[%length] : {type}"""
    op = f"arith.{name} %arg0, %splat : {type}"
    return ir.one_op([type, scalar], type, op, before)


def on_scalars(name, dtype):
    type = ir.Type(None, dtype)
    return ir.one_op([type, type], type, f"arith.{name} %arg0, %arg1 : {type}")


def on_indices(op, type):
    indices = str(type).replace("i64", "index")
    body = f"""
        %a = arith.index_cast %arg0 : {type} to {indices}
        %b = arith.index_cast %arg1 : {type} to {indices}
        %r = {ir.locate(op.format(indices))}
        %result = arith.index_cast %r : {indices} to {type}
        return %result : {type}"""
    return ir.Function((type, type), (type,), body)


def each_division(dtypes):
    signed = [dtype for dtype in dtypes if dtype.kind != "u"]
    return [(name, dtype) for dtype in signed for name in get_arith_divisions(dtype)]


def boundary_pairs(dtype):
    values = data.boundary_values(dtype)
    return [x.ravel() for x in np.meshgrid(values, values[values != 0])]


@pytest.mark.on_request("bound", "mock-cuda")
def test_tensors(backend, rng, dtypes):
    def cases(name, dtype):
        divisors = data.aimed_divisors(rng, dtype, 32)
        rows = data.aimed_dividends(rng, divisors, 64)
        a, b = rows.ravel(), divisors.repeat(rows.shape[1])
        yield make_case(on_tensors(name, dtype), name, a, b)
        yield make_case(on_tensors(name, dtype), name, a, np.append(b[1:], b[:1] * 0))
        for row, divisor in zip(rows, divisors, strict=True):
            yield make_case(by_splat(name, dtype), name, row, np.array(divisor))
        for row in (rows[0], rows[0, :0]):
            yield make_case(by_splat(name, dtype), name, row, np.zeros((), dtype))

    check(backend, (x for pair in each_division(dtypes) for x in cases(*pair)))


@pytest.mark.on_request("bound")
def test_scalars(backend, rng, dtypes):
    def cases(name, dtype):
        function = on_scalars(name, dtype)
        a, b = boundary_pairs(dtype)
        for i in rng.choice(len(a), 100):
            yield make_case(function, name, np.array(a[i]), np.array(b[i]))
        for divisor in (0, -1):
            yield make_case(function, name, np.array(a[0]), np.array(divisor, dtype))

    check(backend, (x for pair in each_division(dtypes) for x in cases(*pair)))


@pytest.mark.on_request("bound")
def test_indices(backend, rng):
    def cases(name):
        a, b = boundary_pairs(I64)
        arith = f"arith.{name} %a, %b : {{}}"
        function = on_indices(arith, ir.Type((None,), I64))
        yield make_case(function, name, a, b)
        yield make_case(function, name, a, b * 0)
        pairs = [(a[i], b[i]) for i in rng.choice(len(a), 100)]
        pairs += [(a[0], divisor) for divisor in (0, -1, 3)]
        for op in (arith, f"index.{name[:-1]} %a, %b"):
            function = on_indices(op, ir.Type(None, I64))
            for pair in pairs:
                yield make_case(function, name, *map(np.array, pair))

    check(backend, (case for name in ARITH_DIVISIONS for case in cases(name)))


@also_canonicalized
def test_constants(backend):
    """Upstream folds what it can, and must leave the zeros to fail."""
    pairs = [(-7, 2), (7, -2), (0, 0), (7, 0), (-(2**31), -1), (-(2**31), 3), (5, 1)]
    cases = []
    for name, pair in itertools.product(ARITH_DIVISIONS, pairs):
        a, b = (np.array(x, I32) for x in pair)
        cases.append(make_case(on_scalars(name, I32), name, a, b))
        cases.append(make_case(on_tensors(name, I32), name, a.repeat(3), b.repeat(3)))
    check(backend, cases)


@pytest.mark.on_request("bound")
def test_guarded_by_a_branch(backend):
    """A division that is not reached does not fail, though it is loop-invariant."""
    type = ir.Type(None, I32)
    body = """
        %zero = arith.constant 0 : i32
        %one = arith.constant 1 : i32
        %sum = scf.for %i = %zero to %arg2 step %one iter_args(%s = %zero)
            -> i32 : i32 {
          %isNonzero = arith.cmpi ne, %arg1, %zero : i32
          %term = scf.if %isNonzero -> i32 {
            %q = arith.floordivsi %arg0, %arg1 : i32
            %r = arith.remui %arg0, %arg1 : i32
            %both = arith.addi %q, %r : i32
            scf.yield %both : i32
          } else {
            scf.yield %one : i32
          }
          %next = arith.addi %s, %term : i32
          scf.yield %next : i32
        }
        return %sum : i32"""
    function = ir.Function((type,) * 3, (type,), body)
    rows = [(17, 5, 2, 10), (17, 0, 2, 2), (17, 0, 0, 0)]
    rows = [[np.array(x, I32) for x in row] for row in rows]
    check(backend, (Case(function, row[:3], row[3]) for row in rows))


@pytest.mark.parametrize("width", [1, 4, 24, 128])
@pytest.mark.on_request("bound")
def test_widths_of_no_dtype(backend, width):
    """These take no fast path, but a zero must not kill the process either."""

    def cases(name, shape):
        type = ir.Type(shape, I64)
        odd = str(type).replace("i64", f"i{width}")
        into, back = ("trunci", "extsi") if width < 64 else ("extsi", "trunci")
        body = f"""
            %a = arith.{into} %arg0 : {type} to {odd}
            %b = arith.{into} %arg1 : {type} to {odd}
            %r = {ir.locate(f"arith.{name} %a, %b : {odd}")}
            %result = arith.{back} %r : {odd} to {type}
            return %result : {type}"""
        function = ir.Function((type, type), (type,), body)
        size = () if shape is None else (3,)
        a, b = (np.full(size, x) for x in ((7, 2) if width > 1 else (0, -1)))
        yield make_case(function, name, a, b)
        yield Case(function, [a, 0 * b], Failure("division by zero"))

    pairs = itertools.product(ARITH_DIVISIONS, [None, (None,)])
    check(backend, (case for pair in pairs for case in cases(*pair)))
