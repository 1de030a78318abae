"""Installs dist/*.whl in a new environment and uses it; run by `./dev wheel`."""

import importlib.metadata
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from .reference import FOLDABLE

ROOT = Path(__file__).parents[3]
SYSTEM_LIBRARIES = r"(ld-linux.*|lib(c|m|z|dl|rt|pthread|gcc_s|stdc\+\+))\.so\.\d+"
# Their licences ask for no notice in a program that is compiled with their headers.
TOOLCHAIN = r"(libc6|linux-libc|lib(stdc\+\+|gcc|clang-common)-\d+|libpython3.*)-dev"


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


def test_metadata(wheel):
    assert re.search(r"-manylinux_2_\d+_", wheel.name)
    (package,) = importlib.metadata.distributions(path=[str(wheel)])
    assert package.metadata["Description-Content-Type"] == "text/markdown"
    assert package.metadata["Description"].startswith("# Subfloor")


def find_debian_packages_used():
    """Those that own a header that the build read, or an archive that it linked."""
    ninja = ["ninja", "-C", ROOT / "build-wheel", "-t"]
    text = subprocess.check_output([*ninja, "deps"], text=True)
    paths = set(re.findall(r"(?<= )/usr/\S+", text))
    text = subprocess.check_output([*ninja, "commands", "SubfloorPython"], text=True)
    paths |= set(re.findall(r"(?<= )/usr/\S+\.a\b", text))
    query = ["dpkg-query", "--search", *map(os.path.realpath, paths)]
    owners = subprocess.run(query, capture_output=True, text=True, check=False).stdout
    return set(re.findall(r"^[^:,]+", owners, re.MULTILINE))


def test_licence_notices(home):
    (folder,) = home.glob("lib/*/site-packages/subfloor-*.dist-info/licenses")
    used = {p for p in find_debian_packages_used() if not re.fullmatch(TOOLCHAIN, p)}
    assert {"libmlir-22-dev", "libzstd-dev"} <= used
    for package in used:
        notice = (folder / package / "copyright").read_text()
        for name in re.findall(r"common-licenses/([-.\w]*\w)", notice):
            assert (folder / package / name).stat().st_size > 1000
    for name in ["ConvertUTF", "nanobind", "robin-map", "xxHash"]:
        assert "Copyright" in (folder / name / "LICENSE").read_text()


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
