"""A plugin for pytest that runs other people's tests under `patch_numpy`."""

import pytest
import subfloor
from subfloor import _subfloor


def pytest_addoption(parser):
    parser.addoption("--forced", action="store_true", help="kernels for every size")


@pytest.fixture(autouse=True, scope="session")
def patch(request):
    is_forced = request.config.getoption("--forced")
    with subfloor.patch_numpy():
        _subfloor.set_patched(True, is_forced)
        yield
    assert _subfloor.count_patched_elements() > 0 or not is_forced
