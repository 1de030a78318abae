"""Where a `tensor` op is undefined, a compiled program fails with its location."""

import itertools

import numpy as np
import pytest

from . import ir
from .cases import Case, check
from .marks import must_run, one_cpu
from .reference import Failure

pytestmark = [must_run, one_cpu, pytest.mark.never_on("bound", "stock")]
A = np.arange(10, 16, dtype=np.int32)
VECTOR, MATRIX = ir.Type((None,), A.dtype), ir.Type((None, None), A.dtype)
FAILS = Failure("shape mismatch")
INDICES = [-(2**63), -1, 0, 1, 5, 6, 2**62]


def case(function, arguments, expected):
    return Case(function, [np.asarray(x) for x in arguments], expected)


def test_elements(backend):
    extract = ir.one_op(
        [VECTOR, "index"], "i32", f"tensor.extract %arg0[%arg1] : {VECTOR}"
    )
    insert = ir.one_op(
        [VECTOR, "index"],
        VECTOR,
        f"tensor.insert %zero into %arg0[%arg1] : {VECTOR}",
        "%zero = arith.constant 0 : i32",
    )
    cases = []
    for i in INDICES:
        fits = 0 <= i < len(A)
        cleared = np.where(np.arange(len(A)) == i, 0, A)
        cases.append(case(extract, [A, i], np.array(A[i]) if fits else FAILS))
        cases.append(case(insert, [A, i], cleared if fits else FAILS))
    check(backend, cases)


def test_slices(backend):
    where = "[%arg1] [%arg2] [%arg3]"
    parameters = [VECTOR, "index", "index", "index"]
    extract = ir.one_op(
        parameters, VECTOR, f"tensor.extract_slice %arg0{where} : {VECTOR} to {VECTOR}"
    )
    insert = ir.one_op(
        [*parameters, VECTOR],
        VECTOR,
        f"tensor.insert_slice %arg4 into %arg0{where} : {VECTOR} into {VECTOR}",
    )
    cases = [case(insert, [A, 0, 2, 1, A[:3]], FAILS)]
    for slice in itertools.product(
        INDICES, [-1, 0, 1, 3, 5], [-2, 1, 2, 2**62, -(2**63)]
    ):
        offset, size, stride = slice
        indices = [offset + i * stride for i in range(size)]
        fits = size >= 0 and all(0 <= i < len(A) for i in indices)
        source, inserted = -A[: max(size, 0)], A.copy()
        if fits:
            inserted[indices] = source
        cases.append(case(extract, [A, *slice], A[indices] if fits else FAILS))
        cases.append(case(insert, [A, *slice, source], inserted if fits else FAILS))
    check(backend, cases)


def test_reshapes(backend):
    parameters = [VECTOR, "index", "index"]
    expand = ir.one_op(
        parameters,
        MATRIX,
        "tensor.expand_shape %arg0 [[0, 1]] output_shape [%arg1, %arg2] "
        f": {VECTOR} into {MATRIX}",
    )
    reshape = ir.one_op(
        parameters,
        MATRIX,
        f"tensor.reshape %arg0(%shape) : ({VECTOR}, tensor<2xindex>) -> {MATRIX}",
        "%shape = tensor.from_elements %arg1, %arg2 : tensor<2xindex>",
    )
    # The last two shapes have the right size modulo 2^64.
    shapes = [(2, 3), (6, 1), (2, 2), (4, 2), (0, 3), (-2, -3), (2**32, 2**32)]
    shapes.append((2**62 + 3, 4))
    check(
        backend,
        (
            case(
                function,
                [x, rows, columns],
                x.reshape(rows, columns)
                if rows >= 0 and rows * columns == x.size
                else FAILS,
            )
            for function in (expand, reshape)
            for x in (A, A[:0], np.tile(A, 2))
            for rows, columns in shapes
        ),
    )


def test_casts_and_joins(backend):
    three, eight = VECTOR.with_shape([3]), VECTOR.with_shape([8])
    cast = ir.one_op([VECTOR], three, f"tensor.cast %arg0 : {VECTOR} to {three}")
    concat = ir.one_op(
        [MATRIX, MATRIX],
        MATRIX,
        f"tensor.concat dim(0) %arg0, %arg1 : ({MATRIX}, {MATRIX}) -> {MATRIX}",
    )
    pad = ir.one_op(
        [VECTOR],
        eight,
        f"""tensor.pad %arg0 low[1] high[1] {{
          ^bb0(%i: index): tensor.yield %zero : i32
        }} : {VECTOR} to {eight}""",
        "%zero = arith.constant 0 : i32",
    )
    wide, tall = A.reshape(2, 3), A.reshape(3, 2)
    check(
        backend,
        [
            case(cast, [A[:3]], A[:3]),
            case(cast, [A[:2]], FAILS),
            case(cast, [A], FAILS),
            case(concat, [wide, wide], np.concatenate([wide, wide])),
            case(concat, [wide, tall], FAILS),
            case(pad, [A], np.pad(A, 1)),
            case(pad, [np.tile(A, 2)], FAILS),
        ],
    )
