"""A bool is true if its byte is not 0, as in NumPy, wherever it is read."""

import numpy as np
import pytest

from . import ir
from .cases import Case, check
from .marks import one_cpu
from .reference import BOOL

pytestmark = [one_cpu, pytest.mark.never_on("folded", "bound", "stock")]
BYTES = np.uint8([0, 1, 2, 128, 254, 255])
FLAGS, NUMBERS = ir.Type((None,), BOOL), ir.Type((None,), np.dtype("int32"))
FLAG, NUMBER = FLAGS.with_shape(()), NUMBERS.with_shape(())


def test_one_bool(backend):
    fill = f"subfloor.fill_constant value(%arg0 : {{}}) : {NUMBER}"
    functions = [
        ir.one_op([FLAG], NUMBER, fill.format(FLAG)),
        ir.one_op(["i1"], NUMBER, fill.format("i1")),
        ir.one_op(["i1"], "i32", "arith.extui %arg0 : i1 to i32"),
    ]
    check(
        backend,
        (
            Case(function, [np.array(byte).view(BOOL)], np.array(byte != 0, np.int32))
            for function in functions
            for byte in BYTES
        ),
    )


def test_array_of_bools(backend):
    gather = ir.one_op(
        [FLAGS],
        NUMBERS,
        f"""tensor.generate %n {{
          ^bb0(%i: index):
            %flag = tensor.extract %arg0[%i] : {FLAGS}
            %number = arith.extui %flag : i1 to i32
            tensor.yield %number : i32
        }} : {NUMBERS}""",
        f"%c0 = arith.constant 0 : index\n%n = tensor.dim %arg0, %c0 : {FLAGS}",
    )
    widen = ir.one_op([FLAGS], NUMBERS, f"arith.extui %arg0 : {FLAGS} to {NUMBERS}")
    count = ir.one_op(
        [FLAGS],
        NUMBER,
        f"""linalg.reduce ins(%arg0 : {FLAGS}) outs(%zero : {NUMBER}) dimensions = [0]
          (%flag: i1, %sum: i32) {{
            %number = arith.extui %flag : i1 to i32
            %next = arith.addi %sum, %number : i32
            linalg.yield %next : i32
          }}""",
        f"%zero = subfloor.empty : {NUMBER}",
    )
    flags = np.tile(BYTES, 50).view(BOOL)
    expected = (np.tile(BYTES, 50) != 0).astype(np.int32)
    check(
        backend,
        [
            Case(gather, [flags], expected),
            Case(widen, [flags], expected),
            Case(count, [flags], np.array(expected.sum(), np.int32)),
        ],
    )


def test_bools_in_a_resource(backend):
    type = FLAGS.with_shape(BYTES.shape)
    blob = f'flags: "0x01000000{BYTES.tobytes().hex()}"'
    constant = f"%flags = arith.constant dense_resource<flags> : {type}"
    resources = (f"{{-# dialect_resources: {{builtin: {{{blob}}}}} #-}}",)
    result = NUMBERS.with_shape(BYTES.shape)
    function = ir.Function(
        ("index",),
        (result, "i32"),
        f"""{constant}
        %all = arith.extui %flags : {type} to {result}
        %flag = tensor.extract %flags[%arg0] : {type}
        %one = arith.extui %flag : i1 to i32
        return %all, %one : {result}, i32""",
        resources,
    )
    expected = (BYTES != 0).astype(np.int32)
    check(
        backend,
        (
            Case(function, [np.array(i)], [expected, np.array(expected[i])])
            for i in range(len(BYTES))
        ),
    )
