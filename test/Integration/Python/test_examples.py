"""The examples of `jit`, in examples/ and in the manual."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


def run(name, *options):
    command = [sys.executable, ROOT / "examples" / name, *options]
    return subprocess.check_output(command, text=True, timeout=300).splitlines()


def test_jobs():
    assert run("jobs.py") == [
        "hours: [23  7 -1]",
        "coordinates: [0 0 2] [  0   1 444] [  0   1 320]",
        "pixels: [153  72   0] [255   0 170]",
        "hours, by Dask: [23  7 -1]",
    ]


def test_time_jobs():
    """The program itself compares each result with NumPy's."""
    pytest.importorskip("pandas")
    header, _, *rows = run("time_jobs.py", "--scale=0.001", "--repeats=1")
    assert header in (ROOT / "docs/jit.md").read_text()
    assert len(rows) == 6
    assert all(re.fullmatch(r"\| [^|]+( \| [\d,]+){6} \|", row) for row in rows)
