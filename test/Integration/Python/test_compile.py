import gc
import inspect
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import subfloor

from .reference import DIVIDE, FOLDABLE, assert_same, sample

ROOT = Path(__file__).parents[3]

SEVERAL = """
func.func @pair(%n: index, %v: f32) -> (tensor<?xf32>, tensor<2xui8>) {
  %0 = subfloor.fill_constant value(%v : f32) sizes(%n : index) : tensor<?xf32>
  %1 = subfloor.fill_constant value(200) : tensor<2xui8>
  return %0, %1 : tensor<?xf32>, tensor<2xui8>
}
func.func @"no result"(%ok: i1) {
  cf.assert %ok, "not ok"
  return
}
func.func private @hidden() {
  return
}
"""


@pytest.fixture(scope="module")
def divide():
    return subfloor.compile(DIVIDE).main


@pytest.fixture(scope="module")
def several():
    return subfloor.compile(SEVERAL)


def test_call(rng, divide):
    a, b = sample(rng, 100, "int32"), sample(rng, 200, "int32")[::-2]
    assert_same(divide(a, b), a // b)
    assert_same(divide(a[:0], b[:0]), a[:0])
    expected = a // b
    assert divide(a, b, out=a) is a
    assert_same(a, expected)


def test_scalars_and_several_results(several):
    filled, constant = several.pair(3, 0.1)
    assert_same(filled, np.full(3, 0.1, np.float32))
    assert_same(constant, np.full(2, 200, np.uint8))
    constant[:] = 0
    again = several.pair(np.int64(3), 2, out=(filled, None))
    assert again[0] is filled
    assert (filled.tolist(), again[1].tolist()) == ([2, 2, 2], [200, 200])
    assert several["no result"](True) is None


def test_names(several):
    assert (
        str(inspect.signature(several[next(iter(several))])) == "(*arguments, out=None)"
    )
    assert sorted(several) == ["no result", "pair"]
    assert "pair" in dir(several)
    with pytest.raises(AttributeError, match="'pair'"):
        _ = several.hidden


def test_run_time_errors(divide, several):
    a = np.arange(3, dtype=np.int32)
    for call, error, message in [
        (lambda: divide(a, a), ZeroDivisionError, "<string>:3:"),
        (lambda: divide(a, a[1:]), ValueError, "shape mismatch"),
        (lambda: divide(a, a[None]), ValueError, "shape mismatch"),
        (lambda: divide(a, a + 1, out=a[1:].copy()), ValueError, "shape mismatch"),
        (lambda: divide(a, a + 0.5), TypeError, "float64"),
        (lambda: divide(a), TypeError, "takes 2 arguments"),
        (lambda: divide(a, None), TypeError, "NoneType"),
        (lambda: divide(np.ma.masked_array(a), a), TypeError, "MaskedArray"),
        (lambda: several.pair(3, 1, out=a), TypeError, "2 results"),
        (lambda: several.pair(2.5, 1), TypeError, "expected int64"),
        (lambda: several.pair(2**63, 1), OverflowError, "too large"),
        (lambda: several.pair(-1, 1), ValueError, "bad extent"),
        (lambda: several.pair(2**58, 1), MemoryError, "out of memory"),
        (lambda: several["no result"](False), AssertionError, "not ok"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_results_outlive_the_executable():
    result = subfloor.compile(FOLDABLE).main()
    gc.collect()
    assert result.tolist() == [-4, 4]


def test_compile_errors():
    with pytest.raises(subfloor.CompileError, match=r"<string>:3:\d+: error"):
        subfloor.compile(DIVIDE.replace("%a, %b :", "%a, %c :"))
    with pytest.raises(subfloor.CompileError, match="error"):
        subfloor.compile(b"\x80\x00 func")
    with pytest.raises(subfloor.CompileError, match="z80"):
        subfloor.compile(DIVIDE, cpu="z80")
    with pytest.raises(ValueError, match="target"):
        subfloor.compile(DIVIDE, target="tpu")


def test_certain_failure_warns():
    with pytest.warns(subfloor.CompileWarning, match="zero"):
        executable = subfloor.compile(FOLDABLE.replace("value(2)", "value(0)"))
    with pytest.raises(ZeroDivisionError):
        executable.main()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_editors_save_them(tmp_path, encoding):
    path = tmp_path / "program.mlir"
    path.write_text(FOLDABLE, encoding, newline="\r\n")
    assert subfloor.compile(path).main().tolist() == [-4, 4]
    assert subfloor.optimize(path) == subfloor.optimize(FOLDABLE)


@pytest.mark.parametrize(
    "pipeline", ["canonicalize", "canonicalize,cse", "builtin.module(canonicalize)"]
)
def test_optimize(pipeline):
    text = subfloor.optimize(FOLDABLE, pipeline)
    assert "dense<[-4, 4]>" in text
    assert "subfloor." not in text


def test_optimize_runs_our_pipelines():
    assert "linalg.generic" in subfloor.optimize(DIVIDE, "subfloor-to-linalg")


def test_optimize_errors():
    with pytest.raises(subfloor.CompileError, match="no-such-pass"):
        subfloor.optimize(DIVIDE, "no-such-pass")
    with pytest.raises(subfloor.CompileError, match="<string>:1:1: error"):
        subfloor.optimize("nonsense")


@pytest.mark.parametrize("suffix", ["json", "pdmodel"])
def test_import_paddle(suffix):
    model = ROOT / f"test/Integration/Paddle/Inputs/divide.{suffix}"
    paddle = np.load(f"{model}.npz")
    main = subfloor.compile(subfloor.import_paddle(str(model))).main
    results = main(*(paddle[f"x{i}"] for i in range(9)))
    for i in range(5):
        assert_same(results[i], paddle[f"y{i}"])

    data = model.read_bytes()
    assert "<77x1xi32>" in subfloor.import_paddle(data, input_shapes={"x0": (77, 1)})
    assert "subfloor." not in subfloor.import_paddle(data, convert=False)
    with pytest.raises(subfloor.CompileError, match="<bytes>"):
        subfloor.import_paddle(data[:100])


def test_pickles(divide, several):
    a = np.array([-7, 9], np.int32)
    assert pickle.loads(pickle.dumps(divide))(a, a // 4).tolist() == [3, 4]
    assert pickle.loads(pickle.dumps(several)).pair(1, True)[0].tolist() == [1]
    assert pickle.loads(pickle.dumps(subfloor.floor_divide)) is subfloor.floor_divide
    error = pickle.loads(pickle.dumps(subfloor.CompileError("text")))
    assert type(error) is subfloor.CompileError


def test_dask_example():
    example = [sys.executable, ROOT / "examples/dask_chunks.py"]
    output = subprocess.check_output(example, text=True, timeout=300)
    assert output == "28 chunks, equal to NumPy: True\n"


def test_path_as_text(tmp_path):
    (tmp_path / "program").write_text(DIVIDE)
    for name in ["missing.mlir", str(tmp_path / "program")]:
        with pytest.raises(subfloor.CompileError, match=r"pass pathlib\.Path"):
            subfloor.compile(name)
    assert "module" in subfloor.optimize("// empty.mlir")
