"""Runs command-line tools, and keeps what they build."""

import ctypes
import functools
import hashlib
import os
import platform
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.getenv("XDG_CACHE_HOME") or Path.home() / ".cache") / "subfloor-bench"


def run(*command: str | Path, stdin: str = "") -> str:
    """Returns both output streams."""
    done = subprocess.run(
        command, input=stdin, text=True, capture_output=True, check=False
    )
    if done.returncode:
        raise RuntimeError(f"exit status {done.returncode}: {done.stderr}")
    return done.stdout + done.stderr


@functools.cache
def describe_cpu() -> dict[str, str]:
    lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    fields = (line.partition(":") for line in lines)
    return {key.strip(): value.strip() for key, _, value in fields}


def get_cpu_features() -> list[str]:
    return describe_cpu().get("flags", platform.machine()).split()


def build_once(key: str, build: Callable[[Path], object]) -> Path:
    """The file that `build` writes, kept between runs on this kind of CPU."""
    digest = hashlib.sha256(" ".join([key, *get_cpu_features()]).encode())
    path = CACHE / digest.hexdigest()[:32]
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            build(Path(folder, "output"))
            Path(folder, "output").replace(path)
    return path


@functools.cache
def load_native() -> ctypes.CDLL:
    source, include = ROOT / "benchmarks/Native.cpp", ROOT / "include"
    flags = ["-std=c++17", "-O2", "-march=native", "-fopenmp", "-shared", "-fPIC"]
    path = build_once(
        source.read_text() + (include / "subfloor-c/Runtime.h").read_text(),
        lambda output: run("g++", *flags, "-I", include, source, "-o", output),
    )
    library = ctypes.CDLL(str(path))
    integer, pointer, size = ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t
    library.timeRoof.argtypes = [integer, integer, *[pointer] * 3, size, size]
    library.timeEntry.argtypes = [pointer, integer, pointer, pointer, size]
    library.timeRoof.restype = library.timeEntry.restype = ctypes.c_double
    return library
