"""D9 and D10: scalar operands, and `broadcast(static)`."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from . import data, ir
from .backends import Folded
from .cases import Case, check
from .forms import BOTH_RESULTS, FLOORDIV, ONE_RESULT
from .marks import also_canonicalized, must_run, one_cpu
from .reference import BOOL, Failure

pytestmark = one_cpu
SCALAR, VECTOR, MATRIX = None, (None,), (None, None)
FORMS = [FLOORDIV, *BOTH_RESULTS, *ONE_RESULT]
I32 = np.dtype("i4")


@pytest.mark.on_request("bound")
def test_scalar_operands(backend, rng, dtypes):
    def cases(dtype):
        # No op makes a constant scalar of an unsigned type.
        signless = isinstance(backend, Folded) or rng.random() < 0.5
        scalars = rng.choice(data.aimed_divisors(rng, dtype, 32), 6)
        rows = data.aimed_dividends(rng, scalars, 64)
        by_scalar, of_scalar = rng.choice(FORMS, 2)
        for scalar, row in zip(map(np.array, scalars), rows, strict=True):
            yield by_scalar.case(VECTOR, SCALAR, row, scalar, signless)
            yield of_scalar.with_zeros().case(SCALAR, VECTOR, scalar, row, signless)
        for a in (rows[0], rows[0, :0]):
            yield by_scalar.case(VECTOR, SCALAR, a, np.zeros((), dtype), signless)

    check(backend, (case for dtype in dtypes for case in cases(dtype)))


@also_canonicalized
def test_scalars_with_any_shape(backend, rng):
    def cases(form, shape, scalar):
        tensor = data.random_values(rng, I32, shape)
        for written in {shape, (None,) * len(shape)}:
            yield form.case(written, SCALAR, tensor, scalar)
            yield form.case(SCALAR, written, scalar, tensor)

    shapes = [(), (1,), (0, 3), (5, 33)]
    scalars = [np.array(x, I32) for x in (0, 1, -7)]
    triples = itertools.product([BOTH_RESULTS[2]], shapes, scalars)
    check(backend, (case for triple in triples for case in cases(*triple)))


def static_case(form, lhs, rhs, a, b):
    """D10 is D2, except that an extent written as `?` does not stretch."""
    case = replace(form, broadcast="static").case(lhs, rhs, a, b)
    columns = zip(lhs[::-1], rhs[::-1], a.shape[::-1], b.shape[::-1], strict=False)
    if any(1 not in (x, y) and m != n for x, y, m, n in columns):
        return replace(case, expected=Failure("shape mismatch"))
    return case


@also_canonicalized
def test_static_broadcasts(backend, rng):
    """Every way in which two extents can be written, and can meet or clash."""
    extents = [(n, written) for n in (0, 1, 3) for written in (n, None)]
    cases = []
    for (m, x), (n, y) in itertools.product(extents, repeat=2):
        if None not in (x, y) and 1 not in (x, y) and x != y:
            continue
        form = rng.choice([FLOORDIV, BOTH_RESULTS[1]])
        for lhs, shape in [((x,), (m,)), ((None, x), (2, m))]:
            a, b = (data.random_values(rng, I32, s) for s in (shape, (n,)))
            cases.append(static_case(form, lhs, (y,), a, b))
    check(backend, cases)


@pytest.mark.on_request("bound")
def test_static_broadcasts_in_two_dimensions(backend, rng, dtypes):
    forms = [(MATRIX, MATRIX), (MATRIX, (None, 1)), ((1, None), MATRIX), (MATRIX, ())]

    def cases(dtype):
        form, (lhs, rhs) = rng.choice(FORMS), forms[rng.integers(len(forms))]
        for sizes in [((5, 70), (5, 70)), ((5, 70), (1, 70)), ((5, 1), (5, 70))]:
            a, b = (
                data.random_values(rng, dtype, [x or size[i] for i, x in enumerate(s)])
                for s, size in zip((lhs, rhs), sizes, strict=True)
            )
            yield static_case(form, lhs, rhs, a, b)

    check(backend, (case for dtype in dtypes for case in cases(dtype)))


@must_run
def test_mismatch_behind_casts(backend):
    """The branch makes a buffer escape, and the passes that free it fold casts."""
    type = ir.Type(VECTOR, I32)
    body = f"""
        %a = tensor.cast %arg0 : tensor<2xi32> to {type}
        %b = tensor.cast %arg1 : tensor<3xi32> to {type}
        %r = scf.if %arg2 -> {type} {{
          %q = {ir.locate(ir.floordiv("%a", "%b", type, type, type, "zero", "static"))}
          scf.yield %q : {type}
        }} else {{
          scf.yield %a : {type}
        }}
        return %r : {type}"""
    types = type.with_shape([2]), type.with_shape([3]), ir.Type(SCALAR, BOOL)
    function = ir.Function(types, (type,), body)
    a, b = np.ones(2, I32), np.ones(3, I32)
    outcomes = {True: Failure("shape mismatch"), False: a}
    check(backend, (Case(function, [a, b, np.array(x)], outcomes[x]) for x in outcomes))


@must_run
def test_mismatch_behind_a_producer(backend):
    """Each op is valid, but fused they would ask for two extents at once."""
    type = ir.Type(VECTOR, I32)
    three, two = type.with_shape([3]), type.with_shape([2])
    before = f"%sum = linalg.add ins(%arg0, %arg1 : {type}, {three})"
    before += f" outs(%arg0 : {type}) -> {type}"
    arguments = [np.ones(n, I32) for n in (3, 3, 2)]
    cases = []
    for broadcast in ("static", "dynamic"):
        op = ir.floordiv("%arg2", "%sum", two, type, two, broadcast=broadcast)
        function = ir.one_op([type, three, two], two, op, before)
        cases.append(Case(function, arguments, Failure("shape mismatch")))
    check(backend, cases)


@also_canonicalized
@must_run
def test_static_after_dynamic(backend):
    """That the same divisor was stretched once does not excuse it later."""
    type = ir.Type(VECTOR, I32)
    first = ir.floordiv("%arg0", "%arg1", type, type, type)
    second = ir.floordiv("%q", "%arg1", type, type, type, broadcast="static")
    function = ir.one_op([type, type], type, second, f"%q = {first}")
    a, b = np.array([100, -100], I32), np.array([3, 7], I32)
    cases = [
        Case(function, [a, b], a // b // b),
        Case(function, [a[:1], b], a[:1] // b // b),
        Case(function, [a, b[:1]], Failure("shape mismatch")),
    ]
    check(backend, cases)
