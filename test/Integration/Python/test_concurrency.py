import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import subfloor

from .reference import assert_same, numpy_divide, sample

PRELUDE = """
import os, threading
import numpy as np
import subfloor
from reference import DIVIDE

a = np.arange(1 << 21, dtype=np.int32)
def divide():
    assert (subfloor.floor_divide(a, a + 1) == 0).all()
def repeat(work):
    def loop():
        while True:
            work()
    threading.Thread(target=loop, daemon=True).start()
"""


def run_script(script):
    command = [sys.executable, "-c", PRELUDE + script]
    subprocess.run(command, cwd=Path(__file__).parent, check=True, timeout=300)


def test_threads_compile_run_and_fail_at_once():
    def work(seed):
        rng = np.random.default_rng(seed)
        a, b = sample(rng, 300_000, "uint32"), sample(rng, 300_000, "uint16")
        for _ in range(5):
            assert_same(subfloor.floor_divide(a, b), numpy_divide(a, b))
            with pytest.raises(ZeroDivisionError):
                subfloor.floor_divide(a, np.zeros_like(b))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def test_other_threads_run_during_a_call():
    a = np.ones(1 << 22, np.int32)
    out = subfloor.floor_divide(a, a)
    ready, seen = threading.Lock(), []
    ready.acquire()
    watcher = threading.Thread(target=lambda: seen.append(ready.acquire()))
    interval = sys.getswitchinterval()
    # From here on a thread runs only when another gives up the GIL by itself.
    sys.setswitchinterval(1000)
    try:
        watcher.start()
        ready.release()
        for _ in range(2000):
            if not seen:
                subfloor.floor_divide(a, a, out=out)
        assert seen
    finally:
        sys.setswitchinterval(interval)
        watcher.join()


def test_fork_while_other_threads_compile_and_run():
    run_script("""
subfloor.set_num_threads(4)
divide()
repeat(divide)
repeat(lambda: subfloor.compile(DIVIDE))
for _ in range(3):
    child = os.fork()
    if not child:
        divide()
        os._exit(int(subfloor.compile(DIVIDE).main(a[7:8], a[2:3])[0]))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3
""")


def test_exit_while_other_threads_compile_and_run():
    run_script("""
divide()
repeat(divide)
repeat(lambda: subfloor.compile(DIVIDE))
divide()
""")


def test_number_of_threads(rng):
    default = subfloor.get_num_threads()
    assert 1 <= default <= len(os.sched_getaffinity(0))
    a = sample(rng, 1 << 21, "int32")
    try:
        for count in (1, 3):
            subfloor.set_num_threads(count)
            assert subfloor.get_num_threads() == count
            assert_same(subfloor.floor_divide(a, 7), a // 7)
        with pytest.raises(ValueError, match="positive"):
            subfloor.set_num_threads(0)
    finally:
        subfloor.set_num_threads(None)
    assert subfloor.get_num_threads() == default


def test_threads_follow_the_process_and_not_the_first_caller():
    run_script("""
cpus, default = os.sched_getaffinity(0), subfloor.get_num_threads()
def get_threads():
    return set(map(int, os.listdir("/proc/self/task")))
def pinned():
    os.sched_setaffinity(0, {min(cpus)})
    before = get_threads()
    divide()
    return subfloor.get_num_threads(), get_threads() - before

from concurrent.futures import ThreadPoolExecutor
count, workers = ThreadPoolExecutor(1).submit(pinned).result()
assert count == default and len(workers) >= default - 1
# A worker takes the process's CPUs when it gets work.
while workers and all(os.sched_getaffinity(each) != cpus for each in workers):
    divide()

os.sched_setaffinity(0, {min(cpus)})
assert subfloor.get_num_threads() == 1
""")
