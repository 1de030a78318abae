"""Every way of reading a source gives the same result, or the same refusal."""

import ctypes
import platform
import subprocess
import sys
import threading

import numpy as np
import pytest
import subfloor

TOOLS = [
    ["subfloor-opt"],
    ["subfloor-run"],
    ["subfloor-compile", "--emit=llvm"],
]
PROGRAM = """// Größe (
func.func @main() -> tensor<2xi32> {
  %a = arith.constant dense<[7, -7]> : tensor<2xi32>
  %b = subfloor.fill_constant value(2) : tensor<2xi32>
  %q = subfloor.floordiv %a, %b : tensor<2xi32>, tensor<2xi32> -> tensor<2xi32>
  return %q : tensor<2xi32>
}
"""


def run(command, source):
    data = source.encode() if isinstance(source, str) else source
    return subprocess.run([*command, "-"], input=data, capture_output=True)


def on_small_stack(function, *arguments):
    """What `function` returns or raises, on a thread with a stack of 256 KiB."""
    outcome = []

    def call():
        try:
            outcome.append(function(*arguments))
        except subfloor.CompileError as error:
            outcome.append(error)

    usual = threading.stack_size(256 << 10)
    thread = threading.Thread(target=call)
    thread.start()
    threading.stack_size(usual)
    thread.join()
    return outcome[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_text_as_windows_saves_it(encoding):
    saved = ("\ufeff" + PROGRAM.replace("\n", "\r\n")).encode(encoding)
    for tool in TOOLS:
        done = run(tool, saved)
        assert (done.returncode, done.stdout) == (0, run(tool, PROGRAM).stdout)
    assert subfloor.optimize(saved) == subfloor.optimize(PROGRAM)
    assert np.array_equal(subfloor.compile(saved).main(), np.array([7, -7]) // 2)


def test_truncated_utf16():
    done = run(["subfloor-opt"], PROGRAM.encode("utf-16")[:-1])
    assert done.returncode == 1 and b"UTF-16" in done.stderr


def test_failure_keeps_the_previous_output(tmp_path):
    output = tmp_path / "output.mlir"
    output.write_text("previous")
    for tool in ["subfloor-opt"], ["subfloor-translate", "--import-paddle"]:
        assert run([*tool, "-o", output], "nonsense").returncode == 1
        assert output.read_text() == "previous"
        assert list(tmp_path.iterdir()) == [output]


def with_attribute(text):
    return f"func.func @main() attributes {{a = {text}}} {{ return }}"


def nest_regions(n):
    opening = 'scf.if %c { cf.assert %c, ""\n'
    return f"func.func @main(%c: i1) {{ {opening * n} {'}' * n} return }}"


def chain_aliases(n, first, later):
    lines = [f"#a{i + 1} = " + later.format(f"#a{i}") for i in range(n)]
    return "\n".join([f"#a0 = {first}", *lines, ""])


NESTS = {
    "regions": nest_regions,
    "types": lambda n: with_attribute("tuple<" * n + ">" * n),
    "attributes": lambda n: with_attribute("[" * n + "]" * n),
    "locations": lambda n: with_attribute(
        "loc(" + '"a"(' * n + "unknown" + ")" * n + ")"
    ),
    "divisions": lambda n: with_attribute(
        f"affine_map<(d0)[s0] -> (d0{' floordiv s0' * n})>"
    ),
    "negations": lambda n: with_attribute(f"affine_map<(d0) -> ({'- ' * n}d0)>"),
    "aliases": lambda n: chain_aliases(n, "[]", "[{}]") + with_attribute(f"#a{n}"),
}


def check_refused(source, message):
    for tool in TOOLS:
        done = run(tool, source)
        assert done.returncode == 1 and message in done.stderr.decode(), tool
    for function in subfloor.compile, subfloor.optimize:
        assert message in str(on_small_stack(function, source))


@pytest.mark.parametrize("nest", NESTS.values(), ids=NESTS)
def test_deep_text_is_refused(nest):
    check_refused(nest(100_000), "nests more than 1000 levels deep")


@pytest.mark.parametrize("kind", [kind for kind in NESTS if kind != "negations"])
def test_deep_bytecode_is_refused(kind):
    bytecode = run(["mlir-opt", "--emit-bytecode"], NESTS[kind](1100))
    assert bytecode.returncode == 0, bytecode.stderr
    check_refused(bytecode.stdout, "nests more than 1000 levels deep")


@pytest.mark.parametrize("nest", NESTS.values(), ids=NESTS)
def test_nesting_within_the_limit_needs_no_large_stack(nest):
    assert list(on_small_stack(subfloor.compile, nest(990))) == ["main"]


def test_aliases_that_double():
    text = chain_aliases(60, "[]", "[{0}, {0}]") + with_attribute("#a60")
    check_refused(text, "through aliases")


def test_long_is_not_deep():
    numbers = ", ".join(["-1"] * 5000)
    constraints = ", ".join(["d0 - 1 <= 0, d0 >= 0"] * 2000)
    text = with_attribute(
        f'[array<i8: {numbers}>, affine_set<(d0) : ({constraints})>, "\\"{"[" * 5000}"]'
    )
    assert run(["subfloor-opt"], f"// {'(' * 5000}\n{text}").returncode == 0


def test_folding_ignores_the_rounding_mode():
    """Upstream folds `math.exp` with the C library's arithmetic (R5)."""
    lines = [
        f"""func.func @f{i}() -> f64 {{
          %x = arith.constant {i}.5 : f64
          %y = math.exp %x : f64
          return %y : f64 }}"""
        for i in range(20)
    ]
    source = "\n".join(lines)
    expected = subfloor.optimize(source)
    assert "math.exp" not in expected
    libm = ctypes.CDLL("libm.so.6")
    toward_zero = 0xC00 if platform.machine() == "x86_64" else 0xC00000
    assert libm.fesetround(toward_zero) == 0
    try:
        assert subfloor.optimize(source) == expected
        assert libm.fegetround() == toward_zero
    finally:
        libm.fesetround(0)


RUN_OUT_OF_MEMORY = """
import resource, sys
import numpy as np
import subfloor

vector = "tensor<?xi32>"
body = "".join(
    f"%x{i + 1} = subfloor.floordiv %x{i}, %x0 : {vector}, {vector} -> {vector}\\n"
    for i in range(100_000)
)
body += f"return %x100000 : {vector}"
source = f"func.func @main(%x0: {vector}) -> {vector} {{ {body} }}"
with open("/proc/self/statm") as file:
    used = int(file.read().split()[0]) * resource.getpagesize()
limits = resource.getrlimit(resource.RLIMIT_AS)
resource.setrlimit(resource.RLIMIT_AS, (used + (int(sys.argv[1]) << 20), limits[1]))
try:
    subfloor.compile(source)
except MemoryError as error:
    resource.setrlimit(resource.RLIMIT_AS, limits)
    print(error, subfloor.floor_divide(np.array([7, -7]), 2))
"""


@pytest.mark.parametrize("mebibytes", [30, 80, 95, 110, 130])
def test_running_out_of_memory(mebibytes):
    command = [sys.executable, "-c", RUN_OUT_OF_MEMORY, str(mebibytes)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout == "out of memory while compiling [ 3 -4]\n", done.stderr
