"""Installs dist/*.whl in a new environment and uses it; run by `./dev wheel`."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from .reference import FOLDABLE

ROOT = Path(__file__).parents[3]
SYSTEM_LIBRARIES = r"(ld-linux.*|lib(c|m|z|dl|rt|pthread|gcc_s|stdc\+\+))\.so\.\d+"


@pytest.fixture(scope="module")
def wheel():
    (path,) = ROOT.glob("dist/*.whl")
    return path


@pytest.fixture(scope="module")
def home(tmp_path_factory, wheel):
    home = tmp_path_factory.mktemp("home")
    subprocess.run([sys.executable, "-m", "venv", home], check=True)
    subprocess.run([home / "bin/pip", "install", "--quiet", wheel], check=True)
    (home / "program.mlir").write_text(FOLDABLE)
    return home


def run(home, tool, *arguments):
    command = [home / "bin" / tool, *arguments]
    return subprocess.check_output(command, cwd=home, text=True)


def test_contents(wheel):
    assert wheel.stat().st_size < 40e6
    names = set(zipfile.ZipFile(wheel).namelist())
    assert {"subfloor/py.typed", "subfloor/_subfloor.pyi"} <= names


def test_self_contained(home):
    (extension,) = home.glob("lib/*/site-packages/subfloor/*.so")
    dynamic = subprocess.check_output(["readelf", "-d", extension], text=True)
    for library in re.findall(r"Shared library: \[(.*)\]", dynamic):
        assert re.fullmatch(SYSTEM_LIBRARIES, library)
    exported = subprocess.check_output(["nm", "-D", "--defined-only", extension])
    assert not re.search(b"llvm|mlir", exported, re.IGNORECASE)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_documented_examples(home, page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    run(home, "python", "-c", "\n".join(blocks))


def test_tools(home):
    assert "[-4, 4]" in run(home, "subfloor-opt", "program.mlir", "--canonicalize")
    assert re.search(r"-4,? +4", run(home, "subfloor-run", "program.mlir"))
    assert "--import-paddle" in run(home, "subfloor-translate", "--help")
    run(home, "subfloor-compile", "program.mlir", "--emit=shared", "-o", "program.so")
    symbols = subprocess.check_output(["nm", "-D", home / "program.so"], text=True)
    assert "subfloor_main" in symbols


def test_tools_fail_with_status_1(home):
    with pytest.raises(subprocess.CalledProcessError) as failure:
        run(home, "subfloor-opt", "missing.mlir")
    assert failure.value.returncode == 1
