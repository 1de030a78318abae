import os

import numpy as np
import pytest
from numpy._core._multiarray_umath import __cpu_features__ as features

from .Agreement.backends import (
    ROOT,
    AArch64,
    Bound,
    Canonicalized,
    Compiled,
    Folded,
    Portable,
    Stock,
)
from .Agreement.pipelines import EXITS, Iree
from .Agreement.reference import DIVISIBLE
from .mock_driver import MockDriver

X86_LEVELS = {"x86-64": "SSE2", "x86-64-v3": "AVX2", "x86-64-v4": "AVX512_SKX"}
BACKENDS = {
    "folded": Folded(),
    "bound": Bound(),
    "canonicalized": Canonicalized(),
    "stock": Stock(),
    **EXITS,
    "iree": Iree(),
    "cpu": Compiled(),
    **{level: Compiled(cpu=level) for level in X86_LEVELS},
    "aarch64": AArch64(),
    "portable": Portable(),
    "cuda": Compiled(target="cuda"),
    "mock-cuda": Compiled(target="cuda", device_format="bitcode"),
}
LEVELS_HERE = [name for name, feature in X86_LEVELS.items() if features.get(feature)]
DEFAULT = ["folded", "bound", "stock", "cpu", *LEVELS_HERE, "mock-cuda"]


def pytest_addoption(parser):
    parser.addoption(
        "--backend",
        action="append",
        choices=list(BACKENDS),
        help="run each agreement test that it can on this backend; repeatable",
    )
    parser.addoption(
        "--dtype",
        action="append",
        choices=[dtype.name for dtype in DIVISIBLE],
        help="divide only this dtype, in the tests that take each; repeatable",
    )
    parser.addoption("--seed", type=int, default=0, help="of data and programs")
    parser.addoption("--programs", type=int, default=40, help="random ones to run")


def pytest_configure(config):
    # Tools that the caller has put on the path, such as a wheel's, come first.
    os.environ["PATH"] += f":{ROOT}/build/bin"
    os.environ["PATH"] = f"/usr/lib/llvm-22/bin:{os.environ['PATH']}"
    os.environ["SUBFLOOR_VERIFY_EACH"] = "1"
    if {"cuda", "mock-cuda"} <= set(config.getoption("backend") or []):
        raise pytest.UsageError("a process can load only one CUDA driver")
    config.addinivalue_line("markers", "never_on(*backends): they cannot run it")
    config.addinivalue_line("markers", "on_request(*backends): they would add little")
    config.addinivalue_line("markers", "also_on(*backends): besides the usual ones")


def pytest_generate_tests(metafunc):
    def marked(name):
        return [x for mark in metafunc.definition.iter_markers(name) for x in mark.args]

    if "backend" in metafunc.fixturenames:
        usual = [name for name in DEFAULT if name not in marked("on_request")]
        usual += marked("also_on")
        names = metafunc.config.getoption("backend") or usual
        never = marked("never_on")
        never += [*EXITS, "iree"] if "stock" in never else []
        names = [name for name in names if name not in never]
        metafunc.parametrize("backend", names, indirect=True)


@pytest.fixture(scope="session")
def mock_driver(request):
    if "cuda" in (request.config.getoption("backend") or []):
        pytest.skip("this process uses the real driver")
    return MockDriver()


@pytest.fixture(scope="session", autouse=True)
def mock_driver_comes_first(request):
    """Whatever the order of the tests, as PyTorch may load the real driver."""
    if "cuda" not in (request.config.getoption("backend") or []) and any(
        "mock_driver" in item.fixturenames or "mock-cuda" in item.name
        for item in request.session.items
    ):
        request.getfixturevalue("mock_driver")


@pytest.fixture
def backend(request):
    if request.param == "mock-cuda":
        request.getfixturevalue("mock_driver")
    return BACKENDS[request.param]


@pytest.fixture
def backend_names(request):
    """For a test that computes its expected values once, for all backends."""
    names = request.config.getoption("backend") or ["cpu"]
    if "mock-cuda" in names:
        request.getfixturevalue("mock_driver")
    return names


@pytest.fixture
def rng(request):
    return np.random.default_rng(request.config.getoption("seed"))


@pytest.fixture
def dtypes(request):
    names = request.config.getoption("dtype")
    return [dtype for dtype in DIVISIBLE if not names or dtype.name in names]
