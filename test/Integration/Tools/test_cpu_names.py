"""A CPU name is refused only for a feature that kernels can use."""

import platform
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"),
    reason="needs x86-64 and QEMU",
)


def run_on_haswell(cpu):
    command = ["qemu-x86_64", "-cpu", "Haswell", shutil.which("subfloor-run")]
    return subprocess.run(
        [*command, f"--cpu={cpu}", "-"],
        input="func.func @main() { return }",
        capture_output=True,
        text=True,
    )


def test_features_that_kernels_do_not_use():
    """Skylake added such instructions as `rdseed`, `clflushopt` and `xsavec`."""
    done = run_on_haswell("skylake")
    assert done.returncode == 0, done.stderr


def test_a_feature_that_kernels_use():
    done = run_on_haswell("x86-64-v4")
    assert done.returncode == 1 and "this CPU has no avx512" in done.stderr
