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


def limit_cpu(level: str) -> None:
    """Keeps every library in later processes to one x86-64 level."""
    has_avx2 = level == "x86-64-v3"
    os.environ.update(
        SUBFLOOR_BENCH_CPU=level,
        ATEN_CPU_CAPABILITY="avx2" if has_avx2 else "default",
        NPY_DISABLE_CPU_FEATURES=f"X86_V4 AVX512_ICL{'' if has_avx2 else ' X86_V3'}",
        NUMBA_CPU_NAME=level,
        NUMBA_CPU_FEATURES="",
        XLA_FLAGS=f"--xla_cpu_max_isa={'AVX2' if has_avx2 else 'SSE4_2'}",
    )


def get_cpu() -> str:
    """What everyone compiles for, as LLVM names it."""
    return os.getenv("SUBFLOOR_BENCH_CPU", "host")


def get_march() -> str:
    return f"-march={get_cpu().replace('host', 'native')}"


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


def build_library(text: str, language: str, *more_flags: str) -> ctypes.CDLL:
    flags = ("-O3", get_march(), "-w", "-shared", "-fPIC", *more_flags, "-x", language)
    path = build_once(
        " ".join([text, *flags]),
        lambda output: run("clang", *flags, "-", "-lm", "-o", output, stdin=text),
    )
    return ctypes.CDLL(str(path))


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
