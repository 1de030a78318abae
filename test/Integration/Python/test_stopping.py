"""Calls that would overflow the stack, or never end."""

import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import subfloor

from .reference import assert_same

FOREVER = 2**62

SOURCE = """
!ints = tensor<?xi64>

// Halves `a` as each of `n` calls returns.
func.func @recurse(%a: !ints, %n: i64) -> !ints {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %isLast = arith.cmpi eq, %n, %zero : i64
  %result = scf.if %isLast -> !ints {
    scf.yield %a : !ints
  } else {
    %left = arith.subi %n, %one : i64
    %inner = func.call @recurse(%a, %left) : (!ints, i64) -> !ints
    %two = subfloor.fill_constant value(2) : tensor<i64>
    %half = subfloor.floordiv %inner, %two : !ints, tensor<i64> -> !ints
    scf.yield %half : !ints
  }
  return %result : !ints
}

func.func @kernels(%a: !ints, %n: i64) -> !ints {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %result = scf.for %i = %zero to %n step %one iter_args(%x = %a) -> !ints : i64 {
    %next = subfloor.floordiv %a, %x : !ints, !ints -> !ints
    scf.yield %next : !ints
  }
  return %result : !ints
}

// Follows the links in `a`, and launches no kernel.
func.func @scalars(%a: !ints, %n: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %result = scf.for %i = %zero to %n step %one iter_args(%x = %zero) -> i64 : i64 {
    %index = arith.index_cast %x : i64 to index
    %next = tensor.extract %a[%index] : !ints
    scf.yield %next : i64
  }
  return %result : i64
}

// Calls itself twice, at most 62 deep, and has no loop.
func.func @calls(%a: !ints, %n: i64) -> i64 {
  %one = arith.constant 1 : i64
  %isLeaf = arith.cmpi ule, %n, %one : i64
  %result = scf.if %isLeaf -> i64 {
    scf.yield %n : i64
  } else {
    %low = arith.shrui %n, %one : i64
    %high = arith.subi %n, %low : i64
    %x = func.call @calls(%a, %low) : (!ints, i64) -> i64
    %y = func.call @calls(%a, %high) : (!ints, i64) -> i64
    %sum = arith.addi %x, %y : i64
    scf.yield %sum : i64
  }
  return %result : i64
}
"""


@pytest.fixture(scope="module")
def program() -> subfloor.Executable:
    return subfloor.compile(SOURCE)


@pytest.fixture
def alarms() -> Iterator[None]:
    """Sends SIGVTALRM again and again, to the handler that the test sets."""
    previous = signal.signal(signal.SIGVTALRM, signal.SIG_IGN)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02, 0.02)
    yield
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, previous)


@pytest.mark.parametrize("stack_bytes", [None, 64 << 10, 256 << 10, 32 << 20])
def test_recursion(program, stack_bytes):
    a = np.arange(-50, 50) << 40

    def recurse():
        with pytest.raises(RecursionError, match="<string>:5:1: recursion too deep"):
            program.recurse(a, FOREVER)
        assert_same(program.recurse(a, 2), a // 4)
        if stack_bytes != 64 << 10:
            assert_same(program.recurse(a, 40), a >> 40)

    if stack_bytes is None:
        return recurse()
    previous = threading.stack_size(stack_bytes)
    try:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(recurse).result()
    finally:
        threading.stack_size(previous)


@pytest.mark.parametrize("name", ["kernels", "scalars", "calls"])
def test_signal_handlers_run_and_may_end_the_call(program, alarms, name):
    a, halves = np.ones(1000, np.int64), []

    def handle(number, frame):
        halves.append(subfloor.floor_divide(np.int64(-7), 2))
        if len(halves) == 2:
            raise KeyboardInterrupt

    subfloor.floor_divide(np.int64(1), 2)
    with pytest.raises(KeyboardInterrupt):
        signal.signal(signal.SIGVTALRM, handle)
        program[name](a, FOREVER)
    assert halves[:2] == [-4, -4]
    assert np.all(program[name](a, 100_000) == (100_000 if name == "calls" else 1))
