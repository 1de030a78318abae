"""The ways to run a program.

`run` takes pairs of a function and its arguments, and gives for each a list of
arrays or a Failure.
"""

import ctypes
import functools
import io
import math
import re
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np

from . import ir
from .reference import BOOL, COMPLEXES, DTYPES, FLOATS, Failure

ROOT = Path(__file__).parents[3]
KINDS = "division by zero|shape mismatch|bad extent|value does not fit|out of memory"


def run_tool(*command, input=None):
    data = input.encode() if isinstance(input, str) else input
    done = subprocess.run(command, input=data, capture_output=True, timeout=600)
    assert done.returncode == 0, f"{command[0]}: {done.stderr.decode()[:4000]}"
    return done.stdout


def parse_failure(message):
    match = re.match(rf"(.*?): ({KINDS}): ", message)
    assert match, f"not an error with a location and a kind: {message}"
    return Failure(match[2], match[1])


class Backend:
    """Compiles each distinct function once, all in one module."""

    def run(self, calls):
        functions = list(dict.fromkeys(function for function, _ in calls))
        entries = dict(zip(functions, self.load(functions), strict=True))
        return [entries[function](arguments) for function, arguments in calls]


class Compiled(Backend):
    """Just in time, through the Python package."""

    def __init__(self, **options):
        self.options = options

    def compile(self, source):
        import subfloor

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", subfloor.CompileWarning)
            return subfloor.compile(source, **self.options)

    def load(self, functions):
        executable = self.compile(ir.module(functions))
        entries = [executable[f"f{i}"] for i in range(len(functions))]
        return [functools.partial(self.call, entry) for entry in entries]

    @staticmethod
    def call(entry, arguments):
        before = [x.tobytes() for x in arguments]
        try:
            results = entry(*arguments)
        except (ArithmeticError, ValueError, MemoryError) as error:
            return parse_failure(str(error))
        finally:
            assert [x.tobytes() for x in arguments] == before, "an argument changed"
        results = results if isinstance(results, tuple) else [results]
        return [x if isinstance(x, np.ndarray) else x.numpy() for x in results]


class Bound(Compiled):
    """The arguments become constants: what can be is folded, and the rest runs."""

    def run(self, calls):
        return super().run([(each.bind(arguments), []) for each, arguments in calls])


class Canonicalized(Compiled):
    """`subfloor.optimize` runs first, which must change nothing (F4)."""

    def compile(self, source):
        import subfloor

        return super().compile(subfloor.optimize(source))

    def run(self, calls):
        # The text that is compiled has lost the locations of the original.
        return [
            Failure(outcome.kind) if isinstance(outcome, Failure) else outcome
            for outcome in super().run(calls)
        ]


class Folded:
    """The arguments become constants, and `--canonicalize` alone must give the
    result. An op that stays counts as a failure (F4)."""

    def run(self, calls):
        text = run_tool(
            "subfloor-opt",
            "--canonicalize",
            "--mlir-disable-threading",
            "--mlir-print-elementsattrs-with-hex-if-larger=0",
            input=ir.module([each.bind(arguments) for each, arguments in calls]),
        )
        bodies = text.decode().split("func.func @")[1:]
        return [
            self.read_results(body, function.results)
            for body, (function, _) in zip(bodies, calls, strict=True)
        ]

    def read_results(self, body, types):
        if re.search(r"subfloor\.(?!constant|dtype)", body):
            return Failure(None)
        pattern = r"(%\w+) = \w+\.constant dense<([^>]*)> : tensor<((?:\d+x)*)"
        constants = {name: rest for name, *rest in re.findall(pattern, body)}
        for name, source in re.findall(r"(%\w+) = tensor\.cast (%\w+)", body):
            constants[name] = constants[source]
        names = re.search(r"return (.*) :", body)[1].split(", ")
        return [
            self.read_constant(*constants[name], type.dtype)
            for name, type in zip(names, types, strict=True)
        ]

    def read_constant(self, data, extents, dtype):
        shape = [int(extent) for extent in extents.split("x")[:-1]]
        if data.startswith('"') or not data:
            return np.frombuffer(bytes.fromhex(data[3:-1]), dtype).reshape(shape)
        return np.full(shape, self.read_element(data, dtype))

    def read_element(self, text, dtype):
        if dtype == BOOL:
            return np.array(text == "true")
        if dtype in COMPLEXES:
            part = np.finfo(dtype).dtype
            parts = [self.read_element(x, part) for x in text[1:-1].split(",")]
            return np.array(parts).view(dtype)[0]
        if dtype in FLOATS and not text.startswith("0x"):
            return np.array(float(text), dtype)
        word = int(text, 0) % 256**dtype.itemsize
        return np.array(word, f"u{dtype.itemsize}").view(dtype)


class Stock(Backend):
    """`--subfloor-to-linalg`, and then only upstream's tools."""

    PASSES = (
        "--convert-elementwise-to-linalg",
        "--one-shot-bufferize=bufferize-function-boundaries "
        "function-boundary-type-conversion=identity-layout-map "
        "allow-return-allocs-from-loops",
        "--convert-linalg-to-loops",
        "--convert-bufferization-to-memref",
        "--lower-vector-mask",
        "--lower-vector-multi-reduction",
        "--convert-vector-to-scf=full-unroll",
        "--arith-expand",
        "--expand-strided-metadata",
        "--lower-affine",
        "--convert-scf-to-cf",
        "--llvm-request-c-wrappers",
        "--convert-vector-to-llvm",
        "--convert-to-llvm",
        "--reconcile-unrealized-casts",
    )
    # A failed `cf.assert` prints and aborts; here it returns its message.
    CATCHER = """
        #include <setjmp.h>
        static jmp_buf escape;
        static const char *message;
        int puts(const char *text) { message = text; return 0; }
        void abort(void) { longjmp(escape, 1); }
    """
    # For clang.
    flags = ()

    def lower(self, text):
        return run_tool("subfloor-opt", "--subfloor-to-linalg", input=text)

    def load(self, functions):
        functions = [function.without_scalars() for function in functions]
        text = self.lower(ir.module(functions))
        text = run_tool("mlir-opt", *self.PASSES, input=text)
        text = run_tool("mlir-translate", "--mlir-to-llvmir", input=text)
        callers = [self.CATCHER]
        for i, function in enumerate(functions):
            slots = range(1 + len(function.parameters))
            callers.append(f"""
                void _mlir_ciface_f{i}({ir.join("void *" for _ in slots)});
                const char *call{i}(void **slots) {{
                  if (setjmp(escape)) return message;
                  _mlir_ciface_f{i}({ir.join(f"slots[{slot}]" for slot in slots)});
                  return 0;
                }}""")
        libraries = run_tool("llvm-config", "--libdir").decode().strip()
        with tempfile.TemporaryDirectory() as directory:
            code, library = Path(directory, "code.ll"), Path(directory, "code.so")
            code.write_bytes(text)
            run_tool(
                *("clang", "-shared", "-fPIC", "-w", "-fuse-ld=lld", "-o", library),
                *(*self.flags, code, "-xc", "-", "-lm", "-Wl,-Bsymbolic"),
                *(f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lmlir_c_runner_utils"),
                input="".join(callers),
            )
            loaded = ctypes.CDLL(str(library))
        return [
            functools.partial(self.call, loaded[f"call{i}"], function.results)
            for i, function in enumerate(functions)
        ]

    @staticmethod
    def call(entry, types, arguments):
        # Upstream reads only the lowest bit of a bool's byte.
        arguments = [x.view(np.uint8) != 0 if x.dtype == BOOL else x for x in arguments]
        # A memref descriptor is two pointers, an offset, sizes and strides.
        arrays = [np.array(x, order="C") for x in arguments]
        slots = [np.zeros(sum(3 + 2 * len(type.shape) for type in types), np.int64)]
        for x in arrays:
            strides = [stride // x.itemsize for stride in x.strides]
            slots.append(
                np.array([x.ctypes.data, x.ctypes.data, 0, *x.shape, *strides])
            )
        pointers = np.array([slot.ctypes.data for slot in slots])
        entry.restype = ctypes.c_char_p
        if message := entry(ctypes.c_void_p(pointers.ctypes.data)):
            return parse_failure(message.decode())

        results, words = [], slots[0].tolist()
        for type in types:
            rank, size = len(type.shape), type.dtype.itemsize
            (_, data, offset, *shape), words = words[: 3 + rank], words[3 + 2 * rank :]
            raw = ctypes.string_at(data + offset * size, math.prod(shape) * size)
            results.append(np.frombuffer(raw, type.dtype).reshape(shape))
        return results


class AheadOfTime:
    """`subfloor-compile`, with a driver that makes the calls in another process."""

    def __init__(self, triple):
        self.triple = triple
        self.compiler = ("clang++", f"--target={triple}", "-std=c++17")
        self.compiler += (f"-I{ROOT}/include",)

    @functools.cached_property
    def directory(self):
        """Holds the objects of the runtime and the driver."""
        directory = tempfile.TemporaryDirectory()
        for source in [*self.runtime_sources, Path(__file__).with_name("Driver.cpp")]:
            output = Path(directory.name, f"{source.parent.name}-{source.stem}.o")
            run_tool(
                *("ccache", *self.compiler, "-O2", "-isystem/usr/include/eigen3"),
                *("-c", source, "-o", output),
            )
        return directory

    def run(self, calls):
        functions = list(dict.fromkeys(function for function, _ in calls))
        indices = {function: i for i, function in enumerate(functions)}
        directory = Path(self.directory.name)
        run_tool(
            *("subfloor-compile", "-", f"--triple={self.triple}", "--emit=obj"),
            *("-o", directory / "program.o", f"--header={directory}/program.h"),
            input=ir.module(functions),
        )
        entries = ir.join(f"subfloor_f{i}" for i in indices.values())
        run_tool(
            *(*self.compiler, "-static", "-fuse-ld=lld", "-o", directory / "driver"),
            *(
                *directory.glob("*.o"),
                *self.libraries,
                "-include",
                directory / "program.h",
                "-xc++",
                "-",
            ),
            input=f"SubfloorEntry entries[] = {{{entries}}};",
        )

        request = []
        for function, arguments in calls:
            counts = [indices[function], len(arguments), len(function.results)]
            request.append(np.array(counts).tobytes())
            for x in arguments:
                header = np.array([DTYPES.index(x.dtype), x.ndim, *x.shape])
                request += [header.tobytes(), x.tobytes()]
        reply = run_tool(*self.emulator, directory / "driver", input=b"".join(request))
        stream = io.BytesIO(reply)
        return [self.read_outcome(stream, len(each.results)) for each, _ in calls]

    @staticmethod
    def read_outcome(stream, count):
        def read(dtype, shape):
            size = math.prod(shape) * np.dtype(dtype).itemsize
            return np.frombuffer(stream.read(size), dtype).reshape(shape)

        if message := stream.readline().strip():
            return parse_failure(message.decode())
        results = []
        for _ in range(count):
            dtype, rank = read(np.int64, [2])
            results.append(read(DTYPES[dtype], read(np.int64, [rank]).tolist()))
        return results


class AArch64(AheadOfTime):
    """For another machine, and run under QEMU."""

    runtime_sources = tuple(ROOT.glob("lib/Runtime/**/*.cpp"))
    libraries = ()
    emulator = ("qemu-aarch64",)

    def __init__(self):
        super().__init__("aarch64-linux-gnu")


class Portable(AheadOfTime):
    """For any x86-64, and run on QEMU's model `cpu`, or else on this machine."""

    runtime_sources = ()

    def __init__(self, cpu=None):
        super().__init__("x86_64-linux-gnu")
        self.cpu = cpu

    @property
    def libraries(self):
        root = Path(shutil.which("subfloor-compile")).parents[1]
        return [root / "lib/libSubfloorRuntime.a"]

    @property
    def emulator(self):
        return ("qemu-x86_64", "-cpu", self.cpu) if self.cpu else ()
