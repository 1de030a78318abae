"""Measures how import and folding grow with the number of ops.

The programs are one long chain of shape arithmetic, of which each link depends
on the one before, and the whole of which folds to one constant.
"""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from writer import Block, Pir

REPEATS = 3


def write_pir(num_ops: int) -> bytes:
    pir = Pir()
    x = pir.data("x", "float32", [-1, 3])
    while len(pir.ops) < num_ops:
        shape = pir.op("shape64", [x], "int64", [2])
        bounds = [pir.ints(0), pir.ints(1)]
        rows = pir.op("slice", [shape, *bounds], "int64", [], decrease_axis=[0])
        grown = pir.op(
            "scale", [rows, pir.full(2, "float32", [1])], "int64", [], bias=2.0
        )
        rows = pir.op("floor_divide", [grown, pir.full(2, "int64", [])], "int64", [])
        items = pir.op("0.combine", [rows, pir.full(3, "int64", [])], "int64", [])
        sizes = pir.op("stack", [items], "int64", [2], axis=0)
        operands = [pir.full(1, "float32", [1]), sizes]
        x = pir.op("full_with_tensor", operands, "float32", [-1, 3], dtype="float32")
    return pir.save(x)


def write_program_desc(num_ops: int) -> bytes:
    desc = Block()
    x = desc.feed("x", "float32", [-1, 3])
    for i in range(num_ops // 7):
        shape = desc.op("shape", desc.var(f"shape{i}", "int32", [2]), Input=x)
        rows, grown, half = (desc.var(f"{n}{i}", "int32", []) for n in "rgh")
        desc.op("slice", rows, Input=shape, starts=[0], ends=[1], decrease_axis=[0])
        desc.op("scale", grown, X=rows, scale=2.0, bias=2.0)
        two = desc.fill(f"two{i}", 2, "int32", shape=[])
        desc.op("elementwise_floordiv", half, X=grown, Y=two)
        sizes = f"{half} {desc.fill(f'three{i}', 3, 'int32')}"
        x = desc.fill(f"x{i}", 1, "float32", shape=[-1, 3], ShapeTensorList=sizes)
    return desc.save(x)


def measure(*command: str) -> tuple[float, float]:
    """The median CPU seconds and peak megabytes of a whole process."""
    seconds, megabytes = [], []
    for _ in range(REPEATS):
        _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
        if status != 0:
            sys.exit(f"{command[0]} failed")
        seconds.append(usage.ru_utime + usage.ru_stime)
        megabytes.append(usage.ru_maxrss / 1024)
    return statistics.median(seconds), statistics.median(megabytes)


def main() -> None:
    print("| Format | Ops | Import, s | Folding, s | Peak memory, MiB |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        source, imported, folded = (f"{folder}/{name}" for name in "abc")
        for name, write in [("PIR", write_pir), ("ProgramDesc", write_program_desc)]:
            for num_ops in [10_000, 100_000]:
                # In a child, as the peak memory of a process starts at its parent's.
                if (child := os.fork()) == 0:
                    Path(source).write_bytes(write(num_ops))
                    os._exit(0)
                os.waitpid(child, 0)
                flags = ["--import-paddle", "--input-shape=x=1x3", "-o", imported]
                first = measure("subfloor-translate", source, *flags)
                second = measure(
                    "subfloor-opt", imported, "--canonicalize", "-o", folded
                )
                if Path(folded).read_text().count(" = ") != 3:  # Two names, one op.
                    sys.exit("the program did not fold to one constant")
                row = (
                    f"{first[0]:.2f} | {second[0]:.2f} | {max(first[1], second[1]):.0f}"
                )
                print(f"| {name} | {num_ops:,} | {row} |", flush=True)


if __name__ == "__main__":
    main()
