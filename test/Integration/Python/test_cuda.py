"""CUDA against the mock driver, which a process must have from its start."""

import os
import subprocess
import sys
from pathlib import Path

import subfloor

DRIVER = Path(subfloor.__file__).parents[2] / "test/MockDriver"


def run_python(mode, *arguments):
    assert (DRIVER / "libcuda.so.1").exists(), "build the SubfloorMockDriver target"
    return subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | {"LD_LIBRARY_PATH": str(DRIVER), "MOCK_CUDA": mode},
        capture_output=True,
        text=True,
    )


def test_on_the_mock_driver():
    cases = Path(__file__).with_name("on_mock_driver.py")
    done = run_python("trace", "-m", "pytest", "-q", cases)
    assert done.returncode == 0, done.stdout
    assert "cuda: 0 blocks left" in done.stderr


def test_without_a_gpu():
    script = "import subfloor; subfloor.full(1, 0, 'int8', 'cuda')"
    done = run_python("no-device", "-c", script)
    assert "RuntimeError: device error: no GPU" in done.stderr
