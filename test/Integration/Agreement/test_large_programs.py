"""Programs that compile quickly only because calls stay or aliases are cut.

benchmarks/compiler.py has their times. Here their results are checked.
"""

import numpy as np
import pytest

from . import ir
from .cases import Case, check
from .marks import must_run, one_cpu

pytestmark = [must_run, one_cpu, pytest.mark.never_on("stock")]
A = np.arange(-9, 9, dtype=np.int32) * 1001
T = ir.Type((None,), A.dtype)
INDICES = "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n"


def step(result, operand):
    """Computes `x // 2 + x + arg1`, in which no earlier step is forgotten."""
    return f"""
      {result}_two = subfloor.fill_constant value(2) : tensor<i32>
      {result}_half = subfloor.floordiv {operand}, {result}_two
        : {T}, tensor<i32> -> {T}
      {result}_sum = arith.addi {result}_half, {operand} : {T}
      {result} = arith.addi {result}_sum, %arg1 : {T}
    """


def repeat_step(count):
    x = A
    for _ in range(count):
        x = x // 2 + x + A[::-1]
    return x


def call(result, callee, operand):
    return f"{result} = func.call @{callee}({operand}, %arg1) : ({T}, {T}) -> {T}\n"


def function(body, callees=()):
    return ir.Function((T, T), (T,), f"{body}\nreturn %r : {T}", tuple(callees))


def private(name, body):
    return function(body).define(f"private @{name}")


def check_steps(backend, program, count):
    check(backend, [Case(program, [A, A[::-1]], repeat_step(count))])


def test_functions_that_call_the_next_twice(backend):
    callees = [private("g10", step("%r", "%arg0"))] + [
        private(
            f"g{i}", call("%q", f"g{i + 1}", "%arg0") + call("%r", f"g{i + 1}", "%q")
        )
        for i in range(10)
    ]
    check_steps(backend, function(call("%r", "g0", "%arg0"), callees), 2**10)


def test_chain_of_calls_within_branches(backend):
    def link(i):
        return f"""{INDICES}
          %n = tensor.dim %arg0, %c0 : {T}
          %some = arith.cmpi ne, %n, %c0 : index
          %r = scf.if %some -> {T} {{
            {step("%x", "%arg0")} {call("%y", f"g{i + 1}", "%x")}
            scf.yield %y : {T}
          }} else {{
            scf.yield %arg0 : {T}
          }}"""

    callees = [private(f"g{i}", link(i)) for i in range(40)]
    callees.append(private("g40", step("%r", "%arg0")))
    check_steps(backend, function(call("%r", "g0", "%arg0"), callees), 41)


def test_nested_loops(backend):
    body = step("%r40", "%x39")
    for i in reversed(range(40)):
        body = f"""
          %r{i or ""} = scf.for %i{i} = %c0 to {"%once" if i % 10 else "%twice"}
              step %c1 iter_args(%x{i} = {f"%x{i - 1}" if i else "%arg0"}) -> {T} {{
            {body}
            scf.yield %r{i + 1} : {T}
          }}"""
    bounds = f"""{INDICES}
      %n = tensor.dim %arg0, %c0 : {T}
      %once = arith.minui %n, %c1 : index
      %twice = arith.addi %once, %once : index"""
    check_steps(backend, function(bounds + body), 2**4)


def test_nested_branches_that_each_update_the_tensor(backend):
    body = step("%r40", "%arg0")
    for i in reversed(range(40)):
        body = f"""
          %k{i} = arith.constant {100 + i} : index
          %c{i}_holds = arith.cmpi ne, %n, %k{i} : index
          %r{i or ""} = scf.if %c{i}_holds -> {T} {{
            {body} {step(f"%x{i}", f"%r{i + 1}")}
            scf.yield %x{i} : {T}
          }} else {{
            scf.yield %arg0 : {T}
          }}"""
    start = f"{INDICES} %n = tensor.dim %arg0, %c0 : {T}"
    check_steps(backend, function(start + body), 41)


def test_many_branches_in_a_loop(backend):
    """In round i, branch k adds 1 to element k % 18 if k < 4 * i."""
    branches = "".join(
        f"""
        %k{k} = arith.constant {k // 4} : index
        %at{k} = arith.constant {k % len(A)} : index
        %taken{k} = arith.cmpi ult, %k{k}, %i : index
        %x{k + 1} = scf.if %taken{k} -> {T} {{
          %old = tensor.extract %x{k}[%at{k}] : {T}
          %new = arith.addi %old, %one : i32
          %y = tensor.insert %new into %x{k}[%at{k}] : {T}
          scf.yield %y : {T}
        }} else {{
          scf.yield %x{k} : {T}
        }}"""
        for k in range(60)
    )
    body = f"""{INDICES}
      %one = arith.constant 1 : i32
      %n = tensor.dim %arg0, %c0 : {T}
      %r = scf.for %i = %c0 to %n step %c1 iter_args(%x0 = %arg0) -> {T} {{
        {branches}
        scf.yield %x60 : {T}
      }}"""
    expected = A.copy()
    for i in range(len(A)):
        np.add.at(expected, np.arange(min(4 * i, 60)) % len(A), 1)
    check(backend, [Case(function(body), [A, A], expected)])


def test_results_of_a_call_are_separate(backend):
    callee = f"""
      func.func private @thrice(%a: {T}) -> ({T}, {T}, tensor<2xi32>)
          attributes {{no_inline}} {{
        %x = arith.addi %a, %a : {T}
        %start = tensor.extract_slice %x[0] [2] [1] : {T} to tensor<2xi32>
        return %x, %x, %start : {T}, {T}, tensor<2xi32>
      }}"""
    body = f"""{INDICES}
      %five = arith.constant 5 : i32
      %r:3 = call @thrice(%arg0) : ({T}) -> ({T}, {T}, tensor<2xi32>)
      %changed = tensor.insert %five into %r#0[%c0] : {T}
      return %changed, %r#1, %r#2 : {T}, {T}, tensor<2xi32>"""
    program = ir.Function((T,), (T, T, T.with_shape([2])), body, (callee,))
    changed = np.concatenate([np.int32([5]), 2 * A[1:]])
    check(backend, [Case(program, [A], [changed, 2 * A, 2 * A[:2]])])
