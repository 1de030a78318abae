"""V1 to V8, S1 to S3 and E1, for `fill_constant` and `empty`."""

import math

import numpy as np
import pytest

from . import data, ir
from .cases import Case, check
from .ir import Type
from .marks import must_run, one_cpu, single_op
from .reference import DTYPES, INTEGERS, Failure, full

pytestmark = single_op
I32, I64, F32 = map(np.dtype, ["i4", "i8", "f4"])


def fill_from(source, result, as_scalar=False):
    before, operand = "", f"%arg0 : {source}"
    if as_scalar:
        before = f"%value = tensor.extract %arg0[] : {source}"
        operand = f"%value : {source.element}"
    op = f"subfloor.fill_constant value({operand}) dtype({result.dtype}) : {result}"
    return ir.one_op([source], result, op, before)


@pytest.mark.on_request("x86-64-v3", "x86-64-v4")
def test_conversions(backend):
    """From each dtype to each dtype."""
    cases = []
    for i, source in enumerate(DTYPES):
        for j, target in enumerate(DTYPES):
            # Upstream has no constant for a scalar of unsigned type.
            as_scalar = (i + j) % 2 and source.kind != "u"
            function = fill_from(Type((), source), Type((3,), target), as_scalar)
            cases += [
                Case(function, [np.array(value)], full(3, value.item(), target))
                for value in data.fill_values(source)
            ]
    check(backend, cases)


@one_cpu
def test_signless_values(backend):
    """V8: all ones is -1, unless it has the result's own element type."""
    cases = []
    for source in (np.dtype("i1"), I64):
        for target in INTEGERS:
            for signless in (False, True):
                result = Type((2,), target, signless)
                is_own = result.element == Type((), source).element
                ones = np.full(2, -1).astype(target)
                expected = ones if is_own else full(2, -1, target)
                function = fill_from(Type((), source), result)
                cases.append(Case(function, [np.array(-1, source)], expected))
    check(backend, cases)


LITERALS = {
    "true": True,
    "300": 300,
    "-1": -1,
    "9223372036854775807": 2**63 - 1,
    "18446744073709551615": 2**64 - 1,
    "1152921573326323713": 2**60 + 2**36 + 1,
    "1" + "0" * 400: 10**400,
    "0.3": 0.3,
    "-0.0": -0.0,
    "7.0e4": 7e4,
    "0.3 : f32": float(np.float32(0.3)),
    "0x7F : i16": 127,
    '" 16777217 "': 2**24 + 1,
    '"9007199254740993"': 2**53 + 1,
    '"25E-1"': 2.5,
    '"-Infinity"': -math.inf,
    '"NaN"': math.nan,
    '"False"': False,
    '"(0.1-3j)"': 0.1 - 3j,
    '"(-2+0j)"': -2 + 0j,
}


@one_cpu
def test_literals(backend):
    """V6, V7. One that does not fit is a verifier error: see test/Dialect."""

    def case(dtype):
        fills = [(text, full(2, value, dtype)) for text, value in LITERALS.items()]
        fills = [fill for fill in fills if not isinstance(fill[1], Failure)]
        results = (Type((2,), dtype),) * len(fills)
        lines = [
            f"%{i} = subfloor.fill_constant value({text}) : {results[i]}"
            for i, (text, _) in enumerate(fills)
        ]
        names = ir.join(f"%{i}" for i in range(len(fills)))
        body = "\n".join([*lines, f"return {names} : {ir.join(results)}"])
        return Case(ir.Function((), results, body), [], [x for _, x in fills])

    check(backend, map(case, DTYPES))


def create(op, parameters, result, clause="sizes"):
    names = ir.join(f"%arg{i}" for i in range(len(parameters)))
    op = f"subfloor.{op} {clause}({names} : {ir.join(parameters)}) : {result}"
    return ir.one_op(parameters, result, op)


def test_lengths(backend):
    """Every element is written, however the length splits into vectors."""
    cases = [
        Case(
            create(op, [Type((), I64)], Type((None,), dtype)),
            [np.array(length)],
            np.full(length, value, dtype),
        )
        for dtype in map(np.dtype, ["?", "u1", "f2", "i4", "c8", "c16"])
        for op, value in [("fill_constant value(3)", 3), ("empty", 0)]
        for length in (0, 1, 15, 64, 513, 300_001)
    ]
    check(backend, cases)


@one_cpu
@pytest.mark.parametrize("op", ["fill_constant value(0)", "empty"])
def test_shapes(backend, op):
    def expect(shape):
        if min(shape, default=0) < 0 or math.prod(max(n, 1) for n in shape) >= 2**61:
            return Failure("bad extent")
        return np.zeros(shape, F32)

    cube = Type((None, 3, None), F32)
    from_sizes = create(op, [Type((None,), I32), Type((1, 1), I64)], cube)
    from_shape = create(op, [Type((None,), I64)], cube, "shape")
    extents = [(2, 5), (0, 5), (2, 0), (-1, 5), (0, -1), (2, -(2**63))]
    extents += [(0, 2**59), (0, 2**60), (2**30, 2**34), (4, 2**62)]
    cases = []
    for rows, columns in extents:
        expected = expect([rows, 3, columns])
        sizes = [np.array([rows], I32), np.array([[columns]])]
        cases.append(Case(from_sizes, sizes, expected))
        cases.append(Case(from_shape, [np.array([rows, 3, columns])], expected))

    mismatch = Failure("shape mismatch")
    for shape in ([], [2, 3], [2, 3, 5, 1], [2, 4, 5]):
        cases.append(Case(from_shape, [np.array(shape, I64)], mismatch))
    for size in ([], [2, 2]):
        cases.append(Case(from_sizes, [np.array(size, I32), np.array([[1]])], mismatch))

    for entries, shape in [(4, [4]), ([], []), ([1] * 31 + [2], [1] * 31 + [2])]:
        entries, result = np.array(entries, I32), Type((None,) * len(shape), F32)
        function = create(op, [Type(entries.shape, I32)], result, "shape")
        cases.append(Case(function, [entries], expect(shape)))
    check(backend, cases)


@one_cpu
def test_value_must_be_one_element(backend):
    function = fill_from(Type((None, None), F32), Type((2,), I32))
    mismatch = Failure("shape mismatch")
    outcomes = {(1, 1): np.ones(2, I32), (1, 2): mismatch, (0, 1): mismatch}
    check(backend, (Case(function, [np.ones(s, F32)], x) for s, x in outcomes.items()))


@one_cpu
@must_run
def test_dim_keeps_the_checks(backend):
    """F3: the tensor is never made, which 2^60 bytes would show."""
    pair, scalar = Type((2,), I64), Type((), I64)
    body = f"""
        %t = subfloor.empty shape(%arg0 : {pair}) : tensor<?x?xi8> loc("a.py":1:2)
        %c1 = arith.constant 1 : index
        %d = tensor.dim %t, %c1 : tensor<?x?xi8>
        %r = subfloor.fill_constant value(%d : index) : {scalar}
        return %r : {scalar}"""
    function = ir.Function((pair,), (scalar,), body)
    cases = [
        Case(function, [np.array([2**30, 2**30])], np.array(2**30)),
        Case(function, [np.array([-1, 5])], Failure("bad extent", "a.py:1:2")),
    ]
    check(backend, cases)
