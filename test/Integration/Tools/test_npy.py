"""Passes files that NumPy wrote through subfloor-run, and reads them back."""

import io
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

ELEMENT_TYPES = {
    "bool": "i1",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"ui{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    ml_dtypes.bfloat16: "bf16",
    "complex64": "complex<f32>",
    "complex128": "complex<f64>",
}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def encode(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_header(header, data):
    return b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header + data


def run_identity(cases):
    """Runs one function that returns its arguments, on (type, file) pairs."""
    types = ", ".join(type for type, _ in cases)
    names = ", ".join(f"%a{i}" for i in range(len(cases)))
    arguments = ", ".join(f"%a{i}: {type}" for i, (type, _) in enumerate(cases))
    source = f"func.func @main({arguments}) -> ({types}) {{ return {names} : {types} }}"
    command = ["subfloor-run", "-"]
    for i, (_, content) in enumerate(cases):
        Path(f"in{i}.npy").write_bytes(content)
        command += [f"--input=in{i}.npy", f"--output=out{i}.npy"]
    return subprocess.run(command, input=source, capture_output=True, text=True)


def check_identity(element, cases):
    """Each case is an array, and a file that should be read as that array."""
    done = run_identity(
        [(f"tensor<{'?x' * array.ndim}{element}>", file) for array, file in cases]
    )
    assert done.returncode == 0, done.stderr
    for i, (expected, _) in enumerate(cases):
        actual = np.load(f"out{i}.npy")
        dtype = "V2" if element == "bf16" else expected.dtype
        assert (actual.dtype, actual.shape) == (dtype, expected.shape), i
        assert actual.tobytes() == expected.tobytes(), i


@pytest.mark.parametrize(("dtype", "element"), ELEMENT_TYPES.items())
def test_dtype_in_either_order(dtype, element):
    values = np.arange(24).reshape(2, 3, 4) * (5 - 2j if "<" in element else 5)
    array = values.astype(dtype)
    files = [encode(array)]
    if element != "bf16":
        files.append(encode(array.astype(array.dtype.newbyteorder(">"), order="F")))
    check_identity(element, [(array, file) for file in files])


MATRIX = np.int32([[1, -2, 3], [4, 5, -6]])


def test_versions():
    check_identity("i32", [(MATRIX, encode(MATRIX, (v, 0))) for v in (1, 2, 3)])


def test_shapes():
    arrays = MATRIX[0, 0, ...], MATRIX[0], MATRIX[:0], np.int32(range(100_000))
    check_identity("i32", [(array, encode(array)) for array in arrays])


def test_another_writers_header_and_unaligned_data():
    header = b'{"shape": (2L, 3L), "fortran_order": False, "descr": "<i4"}\r\n'
    check_identity("i32", [(MATRIX, with_header(header, MATRIX.tobytes()))])


def test_true_that_is_not_one():
    file = encode(np.uint8([0, 1, 2]).view(bool))
    check_identity("i1", [(np.bool([0, 1, 1]), file)])


def encode_archive():
    archive = io.BytesIO()
    np.savez(archive, np.zeros(1))
    return archive.getvalue()


def with_shape(shape):
    header = f"{{'descr': '<i4', 'fortran_order': False, 'shape': {shape}}}"
    return with_header(header.encode(), b"")


GOOD = encode(np.zeros((2, 3), np.int32))
EXPECTS = "but argument 0 of @main expects int32[?, 3]"
REFUSED = [
    (b"", "is empty"),
    (b"1,2,3\n", "is not a .npy file"),
    (encode_archive(), "is a zip archive (.npz)"),
    (GOOD[:8], "it ends inside the header"),
    (GOOD[:40], "it ends inside the header"),
    (GOOD[:-1], "is truncated: expected 24 bytes of data for int32[2, 3]"),
    (GOOD + GOOD, "is too long: expected 24 bytes"),
    (GOOD.replace(b"NUMPY\1", b"NUMPY\4"), "has .npy version 4.0"),
    (GOOD.replace(b"shape", b"sharp"), "expected the key 'shape'"),
    (GOOD.replace(b"False", b"maybe"), "expected True or False"),
    (with_shape((-1, 3)), "expected an extent"),
    (with_shape((2**64, 3)), "expected an extent"),
    (with_shape((2**62, 0, 2**62)), "past 2^63 bytes"),
    (with_shape((1,) * 33), "more than 32 dimensions"),
    (encode(np.array(["a"])), "unsupported dtype '<U1'"),
    (encode(np.array([None])), "unsupported dtype '|O'"),
    (encode(np.zeros(1, "i4,f4")), "holds a structured array"),
    (encode(np.zeros((2, 3))), f"holds float64[2, 3], {EXPECTS}"),
    (encode(np.zeros((2, 3), np.uint32)), f"holds uint32[2, 3], {EXPECTS}"),
    (encode(np.zeros((2, 4), np.int32)), f"holds int32[2, 4], {EXPECTS}"),
    (encode(np.zeros(3, np.int32)), f"holds int32[3], {EXPECTS}"),
]


@pytest.mark.parametrize(("file", "message"), REFUSED, ids=[m for _, m in REFUSED])
def test_refused(file, message):
    done = run_identity([("tensor<?x3xsi32>", file)])
    assert done.returncode == 1, done
    assert "'in0.npy': " in done.stderr and message in done.stderr, done.stderr
    assert not Path("out0.npy").exists()
