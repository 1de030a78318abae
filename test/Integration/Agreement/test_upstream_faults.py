"""Programs that MLIR 22 miscompiles if left to itself.

The lit tests in test/Transforms/Upstream show each fault. These show that no
stage of a whole pipeline runs into it.
"""

import numpy as np
import pytest

from . import ir
from .cases import Case, check
from .marks import also_canonicalized, must_run, one_cpu

pytestmark = [also_canonicalized, must_run, one_cpu]
X = np.array([300, 2**32 + 5, 2**60 + 2**36 + 1, 40], np.int64)
TYPE = ir.Type((None,), X.dtype)
PRELUDE = """
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %zero = arith.constant 0 : i64
    %one = arith.constant 1 : i64
    %x0 = tensor.extract %arg0[%c0] : tensor<?xi64>
    %x1 = tensor.extract %arg0[%c1] : tensor<?xi64>
    %x2 = tensor.extract %arg0[%c2] : tensor<?xi64>
    %pair = tensor.extract_slice %arg0[0] [2] [1] : tensor<?xi64> to tensor<2xi64>
    %start = tensor.cast %pair : tensor<2xi64> to tensor<?xi64>"""

# Each body makes the number %r from the elements of X.
NUMBERS = {
    "index through a byte": (
        """
        %n = arith.index_cast %x0 : i64 to index
        %m = arith.addi %n, %c1 : index
        %byte = arith.index_cast %m : index to i8
        %low = arith.index_cast %byte : i8 to index
        %r = arith.index_cast %low : index to i64""",
        (X[0] + 1).astype(np.int8),
    ),
    "two roundings": (
        """
        %wide = arith.sitofp %x2 : i64 to f64
        %narrow = arith.truncf %wide : f64 to f32
        %r = arith.fptosi %narrow : f32 to i64""",
        X[2].astype(np.float64).astype(np.float32),
    ),
    "complex sum that rounds": (
        """
        %small = arith.sitofp %x0 : i64 to f32
        %large = arith.sitofp %x2 : i64 to f32
        %a = complex.create %small, %small : complex<f32>
        %b = complex.create %large, %large : complex<f32>
        %difference = complex.sub %a, %b : complex<f32>
        %sum = complex.add %difference, %b : complex<f32>
        %real = complex.re %sum : complex<f32>
        %r = arith.fptosi %real : f32 to i64""",
        np.float32(X[0]) - np.float32(X[2]) + np.float32(X[2]),
    ),
    "large odd power": (
        """
        %base = arith.constant -1.0 : f32
        %power = math.fpowi %base, %x2 : f32, i64
        %r = arith.fptosi %power : f32 to i64""",
        (-1) ** int(X[2]),
    ),
    "ceiling of the most negative index": (
        """
        %c63 = arith.constant 63 : index
        %odd = arith.index_cast %x1 : i64 to index
        %lowest = arith.shli %odd, %c63 : index
        %ceiling = index.ceildivs %lowest, %odd
        %r = arith.index_cast %ceiling : index to i64""",
        -(2**63 // int(X[1])),
    ),
    "affine ceiling of the most negative index": (
        """
        %c63 = arith.constant 63 : index
        %odd = arith.index_cast %x1 : i64 to index
        %lowest = arith.shli %odd, %c63 : index
        %ceiling = affine.apply affine_map<(i) -> (i ceildiv 7)>(%lowest)
        %r = arith.index_cast %ceiling : index to i64""",
        -(2**63 // 7),
    ),
    "two hundred trips in a byte": (
        """
        %from = arith.constant -100 : i8
        %to = arith.constant 100 : i8
        %step = arith.constant 1 : i8
        %r = scf.for %i = %from to %to step %step iter_args(%s = %zero) -> i64 : i8 {
          %sum = arith.addi %s, %x0 : i64
          scf.yield %sum : i64
        }""",
        200 * X[0],
    ),
    "switch past 32 bits": (
        """
        %n = arith.index_cast %x1 : i64 to index
        %r = scf.index_switch %n -> i64
        case 5 { scf.yield %x2 : i64 }
        case 4294967301 { scf.yield %x0 : i64 }
        default { scf.yield %zero : i64 }""",
        X[0],
    ),
    "while that forwards a value twice": (
        """
        %last, %again, %r = scf.while (%x = %x0, %bits = %zero)
            : (i64, i64) -> (i64, i64, i64) {
          %more = arith.cmpi ne, %x, %zero : i64
          %half = scf.if %more -> i64 {
            %shifted = arith.shrui %x, %one : i64
            scf.yield %shifted : i64
          } else {
            scf.yield %zero : i64
          }
          scf.condition(%more) %half, %half, %bits : i64, i64, i64
        } do {
        ^bb0(%first: i64, %second: i64, %count: i64):
          %next = arith.addi %count, %one : i64
          scf.yield %second, %next : i64, i64
        }""",
        int(X[0]).bit_length(),
    ),
}

# Each body makes the vector %r.
VECTORS = {
    "loop that grows its tensor": (
        """
        %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%x = %start) -> tensor<?xi64> {
          %twice = tensor.concat dim(0) %x, %x
            : (tensor<?xi64>, tensor<?xi64>) -> tensor<?xi64>
          scf.yield %twice : tensor<?xi64>
        }""",
        np.tile(X[:2], 4),
    ),
    "parallel inserts out of order": (
        """
        %a = tensor.from_elements %x2 : tensor<1xi64>
        %b = tensor.from_elements %one : tensor<1xi64>
        %r, %other = scf.forall (%i) in (2) shared_outs(%x = %start, %y = %start)
            -> (tensor<?xi64>, tensor<?xi64>) {
          scf.forall.in_parallel {
            tensor.parallel_insert_slice %b into %y[%i] [1] [1]
              : tensor<1xi64> into tensor<?xi64>
            tensor.parallel_insert_slice %a into %x[%i] [1] [1]
              : tensor<1xi64> into tensor<?xi64>
          }
        }""",
        X[[2, 2]],
    ),
    "strided insert of padding": (
        """
        %room = tensor.empty() : tensor<7xi64>
        %ones = linalg.fill ins(%one : i64) outs(%room : tensor<7xi64>) -> tensor<7xi64>
        %padded = tensor.pad %pair low[1] high[1] {
          ^bb0(%i: index): tensor.yield %one : i64
        } : tensor<2xi64> to tensor<4xi64>
        %spread = tensor.insert_slice %padded into %ones[0] [4] [2]
          : tensor<4xi64> into tensor<7xi64>
        %r = tensor.cast %spread : tensor<7xi64> to tensor<?xi64>""",
        [1, 1, X[0], 1, X[1], 1, 1],
    ),
    "empty operands": (
        """
        %none = tensor.empty() : tensor<0xi64>
        %padded = tensor.pad %none low[2] high[0] {
          ^bb0(%i: index): tensor.yield %x2 : i64
        } : tensor<0xi64> to tensor<2xi64>
        %all = tensor.concat dim(0) %pair, %padded, %none
          : (tensor<2xi64>, tensor<2xi64>, tensor<0xi64>) -> tensor<4xi64>
        %r = tensor.cast %all : tensor<4xi64> to tensor<?xi64>""",
        X[[0, 1, 2, 2]],
    ),
    "slice of an unpack": (
        """
        %four = tensor.cast %arg0 : tensor<?xi64> to tensor<4xi64>
        %tiles = tensor.expand_shape %four [[0, 1]] output_shape [2, 2]
          : tensor<4xi64> into tensor<2x2xi64>
        %flat = linalg.unpack %tiles inner_dims_pos = [0] inner_tiles = [2] into %four
          : tensor<2x2xi64> -> tensor<4xi64>
        %r = tensor.extract_slice %flat[0] [%c1] [1]
          : tensor<4xi64> to tensor<?xi64>""",
        X[:1],
    ),
}


def check_body(backend, body, type, expected):
    function = ir.Function((TYPE,), (type,), f"{PRELUDE}\n{body} : {type}")
    check(backend, [Case(function, [X], np.array(expected, np.int64))])


# The stock backend would lower these with upstream's faulty passes.
@pytest.mark.never_on("stock")
@pytest.mark.parametrize("name", NUMBERS)
def test_number(backend, name):
    body, expected = NUMBERS[name]
    ending = "%result = tensor.from_elements %r : tensor<i64>\nreturn %result"
    check_body(backend, f"{body}\n{ending}", TYPE.with_shape(()), expected)


@pytest.mark.never_on("stock")
@pytest.mark.parametrize("name", VECTORS)
def test_vector(backend, name):
    body, expected = VECTORS[name]
    check_body(backend, f"{body}\nreturn %r", TYPE, expected)
