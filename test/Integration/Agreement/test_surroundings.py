"""Our ops amid kinds of upstream code that the random programs do not write."""

import re

import numpy as np
import pytest

from . import data, ir
from .cases import Case, check
from .marks import must_run, one_cpu
from .reference import floor_divide

pytestmark = [must_run, one_cpu]
A = np.arange(-40, 41, dtype=np.int32).reshape(9, 9) * 37
B = np.arange(1, 82, dtype=np.int32).reshape(9, 9)[::-1] % 7 + 1
TYPE = ir.Type((None, None), A.dtype)
PRELUDE = """
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %n = tensor.dim %arg0, %c0 : !t"""

# Each body makes %r from two square matrices. `DIV x, y` is `x // y`.
PROGRAMS = {
    "matmul": (
        """
        %zeros = subfloor.empty sizes(%n, %n : index, index) : !t
        %q = DIV %arg0, %arg1
        %p = linalg.matmul ins(%q, %arg1 : !t, !t) outs(%zeros : !t) -> !t
        %r = DIV %p, %arg1""",
        A // B @ B // B,
    ),
    "pad": (
        """
        %five = arith.constant 5 : i32
        %x = tensor.pad %arg0 low[1, 0] high[0, 2] {
          ^bb0(%i: index, %j: index): tensor.yield %five : i32
        } : !t to !t
        %y = tensor.pad %arg1 low[0, 2] high[1, 0] {
          ^bb0(%i: index, %j: index): tensor.yield %five : i32
        } : !t to !t
        %r = DIV %x, %y""",
        np.pad(A, [(1, 0), (0, 2)], constant_values=5)
        // np.pad(B, [(0, 1), (2, 0)], constant_values=5),
    ),
    "generate": (
        """
        %column = tensor.generate %n, %c1 {
          ^bb0(%i: index, %j: index):
            %element = tensor.extract %arg1[%c1, %i] : !t
            tensor.yield %element : i32
        } : !t
        %r = DIV %arg0, %column""",
        A // B[1][:, None],
    ),
    "through floats": (
        """
        %x = arith.sitofp %arg0 : !t to !f
        %square = arith.muli %arg1, %arg1 : !t
        %real = arith.sitofp %square : !t to !f
        %y = math.sqrt %real : !f
        %q = subfloor.floordiv %x, %y : !f, !f -> !f
        %r = arith.fptosi %q : !f to !t""",
        A // B,
    ),
    "unsigned view": (
        """
        %x = tensor.bitcast %arg0 : !t to !u
        %y = tensor.bitcast %arg1 : !t to !u
        %q = subfloor.floordiv %x, %y : !u, !u -> !u
        %r = tensor.bitcast %q : !u to !t""",
        (A.view(np.uint32) // B.astype(np.uint32)).view(np.int32),
    ),
    "through bytes": (
        """
        %x = arith.trunci %arg0 : !t to !b
        %y = arith.trunci %arg1 : !t to !b
        %q = subfloor.floordiv %x, %y : !b, !b -> !b
        %r = arith.extsi %q : !b to !t""",
        (A.astype(np.int8) // B.astype(np.int8)).astype(np.int32),
    ),
    "ops that cancel": (
        """
        %zeros = arith.xori %arg0, %arg0 : !t
        %isSame = arith.cmpi eq, %arg0, %arg0 : !t
        %ones = arith.extui %isSame : tensor<?x?xi1> to !t
        %difference = arith.subi %arg1, %ones : !t
        %minusOnes = arith.subi %difference, %arg1 : !t
        %q = DIV %minusOnes, %arg1
        %r = arith.addi %q, %zeros : !t""",
        -1 // B,
    ),
    "blocks": (
        """
          cf.br ^divide(%arg0 : !t)
        ^divide(%x: !t):
          %q = DIV %x, %arg1
          %isEmpty = arith.cmpi eq, %n, %c0 : index
          cf.cond_br %isEmpty, ^done(%x : !t), ^done(%q : !t)
        ^done(%r: !t):""",
        A // B,
    ),
    "switch": (
        """
        %r = scf.index_switch %n -> !t
        case 9 { %q = DIV %arg0, %arg1  scf.yield %q : !t }
        default { scf.yield %arg0 : !t }""",
        A // B,
    ),
    "swapping loop": (
        """
        %fibonacci, %other = scf.for %i = %c0 to %n step %c1
            iter_args(%x = %arg0, %y = %arg1) -> (!t, !t) {
          %sum = arith.addi %x, %y : !t
          scf.yield %y, %sum : !t, !t
        }
        %r = DIV %fibonacci, %arg1""",
        (21 * A + 34 * B) // B,
    ),
    "row by row": (
        """
        %r = scf.for %i = %c1 to %n step %c1 iter_args(%x = %arg0) -> !t {
          %last = arith.subi %i, %c1 : index
          %row = tensor.extract_slice %x[%last, 0] [%c1, %n] [1, 1] : !t to !t
          %by = tensor.extract_slice %arg1[0, 0] [%c1, %n] [1, 1] : !t to !t
          %q = DIV %row, %by
          %next = tensor.insert_slice %q into %x[%i, 0] [%c1, %n] [1, 1] : !t into !t
          scf.yield %next : !t
        }""",
        A[0] // B[0] ** np.arange(9, dtype=np.int32)[:, None],
    ),
    "shifted in place": (
        """
        %q = DIV %arg0, %arg1
        %m = arith.subi %n, %c1 : index
        %left = tensor.extract_slice %q[0, 0] [%n, %m] [1, 1] : !t to !t
        %by = tensor.extract_slice %arg1[0, 0] [%n, %m] [1, 1] : !t to !t
        %p = DIV %left, %by
        %r = tensor.insert_slice %p into %q[0, 1] [%n, %m] [1, 1] : !t into !t""",
        np.hstack([(A // B)[:, :1], (A // B // B)[:, :-1]]),
    ),
    "its own transpose": (
        """
        %q = DIV %arg0, %arg1
        %t = linalg.transpose ins(%q : !t) outs(%q : !t) permutation = [1, 0]
        %r = DIV %t, %arg1""",
        (A // B).T // B,
    ),
    "huge splat in a dead branch": (
        """
        %isEmpty = arith.cmpi eq, %n, %c0 : index
        %r = scf.if %isEmpty -> !t {
          %huge = subfloor.fill_constant value(7) : tensor<1000000x1000000xi32>
          %erased = tensor.cast %huge : tensor<1000000x1000000xi32> to !t
          scf.yield %erased : !t
        } else {
          %q = DIV %arg0, %arg1
          scf.yield %q : !t
        }""",
        A // B,
    ),
    "recursion": (
        "%r = func.call @repeat(%arg0, %arg1, %c1) : (!t, !t, index) -> !t",
        A // B // B,
    ),
}

REPEAT = """
func.func private @repeat(%a: !t, %b: !t, %more: index) -> !t {
  %c0 = arith.constant 0 : index
  %q = DIV %a, %b
  %isDone = arith.cmpi eq, %more, %c0 : index
  %r = scf.if %isDone -> !t {
    scf.yield %q : !t
  } else {
    %c1 = arith.constant 1 : index
    %less = arith.subi %more, %c1 : index
    %next = func.call @repeat(%q, %b, %less) : (!t, !t, index) -> !t
    scf.yield %next : !t
  }
  return %r : !t
}"""


def expand(text):
    text = re.sub(r"DIV (%\w+, %\w+)", r"subfloor.floordiv \1 : !t, !t -> !t", text)
    aliases = {"!t": "i32", "!u": "ui32", "!f": "f64", "!b": "i8"}
    for alias, element in aliases.items():
        text = text.replace(alias, f"tensor<?x?x{element}>")
    return text


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(backend, name):
    body, expected = PROGRAMS[name]
    callees = (expand(REPEAT),) if "@repeat" in body else ()
    body = expand(f"{PRELUDE}\n{body}\nreturn %r : !t")
    function = ir.Function((TYPE, TYPE), (TYPE,), body, callees)
    check(backend, [Case(function, [A, B], expected)])


def test_low_bits_of_floats(backend):
    """NVIDIA's assembler is apt to convert the float in place of its bits."""

    def case(wide, narrow):
        real, word, low = (
            ir.Type((None,), np.dtype(name))
            for name in (f"f{wide}", f"i{wide}", f"i{narrow}")
        )
        body = f"""
            %square = arith.mulf %arg0, %arg0 : {real}
            %bits = arith.bitcast %square : {real} to {word}
            %r = arith.trunci %bits : {word} to {low}
            return %r : {low}"""
        x = np.linspace(1, 9, 37, dtype=real.dtype)
        expected = (x * x).view(word.dtype).astype(low.dtype)
        return Case(ir.Function((real,), (low,), body), [x], expected)

    sizes = [(2, 1), (4, 1), (4, 2), (8, 1), (8, 2), (8, 4)]
    check(backend, [case(*pair) for pair in sizes])


def test_large_constants(backend, rng):
    """Past 64 KiB they are emitted as bytes."""

    def case(dtype):
        type = ir.Type((30_000, 3), dtype)
        a, b = data.random_values(rng, dtype, (2, *type.shape))
        op = ir.floordiv("%a", "%arg0", type, type, type)
        function = ir.one_op([type], type, op, ir.constant("%a", a, type))
        return Case(function, [b], floor_divide(a, b))

    check(backend, map(case, map(np.dtype, ["i1", "f2", "u4", "f8"])))
