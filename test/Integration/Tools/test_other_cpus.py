"""What `subfloor-compile` writes, on CPUs other than the one that compiled it."""

import platform
import re
import shutil
import subprocess

import numpy as np
import pytest

from ..Agreement import data, ir
from ..Agreement.backends import ROOT, Portable, run_tool
from ..Agreement.cases import Case, check
from ..Agreement.forms import BOTH_RESULTS, FLOORDIV

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"),
    reason="needs x86-64 and QEMU",
)
VECTOR = (None,)


def link_example(directory, *flags):
    run_tool(
        *("subfloor-compile", ROOT / "examples/divide.mlir", "--emit=obj", *flags),
        *("-o", directory / "divide.o", f"--header={directory}/divide.h"),
    )
    run_tool(
        *("cc", f"-I{directory}", ROOT / "examples/c/main.c", directory / "divide.o"),
        *(*Portable().libraries, "-lstdc++", "-lm", "-pthread"),
        *("-o", directory / "main"),
    )
    return directory / "main"


def emulate(cpu, *command):
    command = ["qemu-x86_64", "-cpu", cpu, *command]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return link_example(tmp_path_factory.mktemp("example"))


@pytest.mark.parametrize(
    ("cpu", "version"),
    [
        ("Opteron_G1", ""),
        ("Nehalem", ""),
        ("SandyBridge", ""),
        ("Haswell,-fma", ""),
        # The system does not save the registers of AVX.
        ("Haswell,-xsave", ""),
        ("Haswell", "x86-64-v3"),
        ("EPYC", "x86-64-v3"),
    ],
)
def test_the_best_version_runs(example, tmp_path, cpu, version):
    done = emulate(cpu, "-d", "in_asm", "-D", tmp_path / "log", example)
    assert done.stdout.startswith("3 -4 -4 3\n3 -4 3 -4\n"), done.stderr
    log = (tmp_path / "log").read_text()
    assert set(re.findall(r"IN: __subfloor_kernel\d+\.?([-a-z0-9]*)", log)) == {version}


@pytest.mark.parametrize(
    ("target", "cpu", "missing"),
    [
        ("x86-64-v3", "SandyBridge", "lzcnt, movbe, bmi, bmi2, avx2, f16c, fma"),
        ("x86-64-v4", "Haswell", "avx512f, avx512bw, avx512cd, avx512dq, avx512vl"),
        ("x86-64-v2", "Opteron_G1,+sse3,+lahf_lm", "ssse3, sse4.1, sse4.2, popcnt"),
        ("znver1", "Haswell", "sse4a"),
    ],
)
def test_a_named_cpu_is_refused(tmp_path, target, cpu, missing):
    done = emulate(cpu, link_example(tmp_path, f"--cpu={target}"))
    assert done.returncode == 1
    assert done.stderr.endswith(
        "divide.mlir:1:1: unsupported CPU: the program was compiled for "
        f"{target}, but this CPU has no {missing}\n"
    )


def test_a_named_cpu_that_is_present(tmp_path):
    done = emulate("Haswell", link_example(tmp_path, "--cpu=skylake"))
    assert done.stdout.startswith("3 -4 -4 3\n"), done.stderr


def test_code_for_the_host_is_checked(tmp_path):
    """Any machine that runs these tests has SSSE3."""
    done = emulate("Opteron_G1", link_example(tmp_path, "--cpu=host"))
    assert done.returncode == 1 and re.search("has no .*ssse3", done.stderr)


def sum_of_quotients(a, b):
    """The reduction is a loop of the function's own."""
    vector, total = ir.Type(VECTOR, a.dtype), ir.Type((), a.dtype)
    body = f"""
        %q = subfloor.floordiv %arg0, %arg1 : {vector}, {vector} -> {vector}
        %zero = arith.constant dense<0> : {total}
        %sum = linalg.reduce {{ arith.addi }} ins(%q : {vector})
            outs(%zero : {total}) dimensions = [0]
        return %sum : {total}"""
    function = ir.Function((vector, vector), (total,), body)
    return Case(function, [a, b], np.array((a // b).sum(dtype=a.dtype)))


def test_each_version_agrees(rng):
    """QEMU has no AVX-512, so those versions run only if this machine has it."""
    cases = [sum_of_quotients(*rng.integers(1, 1000, (2, 999), np.int32))]
    for dtype in map(np.dtype, ["i1", "u2", "i4", "u8", "f2", "f8"]):
        a, b = data.random_values(rng, dtype, (2, 333))
        form = FLOORDIV if dtype.kind == "f" else rng.choice(BOTH_RESULTS)
        for divisor in (b, b[:1], np.zeros_like(b)):
            cases.append(form.case(VECTOR, VECTOR, a, divisor))
    for cpu in ("Opteron_G1", "Haswell", None):
        check(Portable(cpu), cases)
