"""Passes files that NumPy wrote through subfloor-run, and reads them back."""

import io
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np

ELEMENT_TYPES = {
    "bool": "i1",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"ui{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    ml_dtypes.bfloat16: "bf16",
    "complex64": "complex<f32>",
    "complex128": "complex<f64>",
}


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
        Path(f"out{i}.npy").unlink(missing_ok=True)
        command += [f"--input=in{i}.npy", f"--output=out{i}.npy"]
    return subprocess.run(command, input=source, capture_output=True, text=True)


def check_accepted():
    cases = []

    def add(element, expected, content):
        cases.append((f"tensor<{'?x' * expected.ndim}{element}>", content, expected))

    for dtype, element in ELEMENT_TYPES.items():
        values = np.arange(24).reshape(2, 3, 4) * (5 - 2j if "<" in element else 5)
        array = values.astype(dtype)
        add(element, array, encode(array))
        if element != "bf16":
            swapped = array.astype(array.dtype.newbyteorder(">"), order="F")
            add(element, array, encode(swapped))

    array = np.int32([[1, -2, 3], [4, 5, -6]])
    for version in (1, 0), (2, 0), (3, 0):
        add("i32", array, encode(array, version))
    for other in array[0, 0, ...], array[0], array[:0], np.int32(range(100_000)):
        add("i32", other, encode(other))
    # Another writer's spelling, with data that is not aligned.
    header = b'{"shape": (2L, 3L), "fortran_order": False, "descr": "<i4"}\r\n'
    add("i32", array, with_header(header, array.tobytes()))
    add("i1", np.bool([0, 1, 1]), encode(np.uint8([0, 1, 2]).view(bool)))

    done = run_identity([case[:2] for case in cases])
    assert done.returncode == 0, done.stderr
    for i, (type, _, expected) in enumerate(cases):
        actual = np.load(f"out{i}.npy")
        dtype = "V2" if "bf16" in type else expected.dtype
        assert (actual.dtype, actual.shape) == (dtype, expected.shape), (i, actual)
        assert actual.tobytes() == expected.tobytes(), (i, actual)


def check_refused():
    good = encode(np.zeros((2, 3), np.int32))
    archive = io.BytesIO()
    np.savez(archive, np.zeros(1))

    def with_shape(shape):
        header = f"{{'descr': '<i4', 'fortran_order': False, 'shape': {shape}}}"
        return with_header(header.encode(), b"")

    expects = "but argument 0 of @main expects int32[?, 3]"
    for content, message in [
        (b"", "is empty"),
        (b"1,2,3\n", "is not a .npy file"),
        (archive.getvalue(), "is a zip archive (.npz)"),
        (good[:8], "it ends inside the header"),
        (good[:40], "it ends inside the header"),
        (good[:-1], "is truncated: expected 24 bytes of data for int32[2, 3]"),
        (good + good, "is too long: expected 24 bytes"),
        (good.replace(b"NUMPY\1", b"NUMPY\4"), "has .npy version 4.0"),
        (good.replace(b"shape", b"sharp"), "expected the key 'shape'"),
        (good.replace(b"False", b"maybe"), "expected True or False"),
        (with_shape((-1, 3)), "expected an extent"),
        (with_shape((2**64, 3)), "expected an extent"),
        (with_shape((2**62, 0, 2**62)), "past 2^63 bytes"),
        (with_shape((1,) * 33), "more than 32 dimensions"),
        (encode(np.array(["a"])), "unsupported dtype '<U1'"),
        (encode(np.array([None])), "unsupported dtype '|O'"),
        (encode(np.zeros(1, "i4,f4")), "holds a structured array"),
        (encode(np.zeros((2, 3))), f"holds float64[2, 3], {expects}"),
        (encode(np.zeros((2, 3), np.uint32)), f"holds uint32[2, 3], {expects}"),
        (encode(np.zeros((2, 4), np.int32)), f"holds int32[2, 4], {expects}"),
        (encode(np.zeros(3, np.int32)), f"holds int32[3], {expects}"),
    ]:
        done = run_identity([("tensor<?x3xsi32>", content)])
        assert done.returncode == 1, done
        assert "'in0.npy': " in done.stderr and message in done.stderr, done.stderr
        assert not Path("out0.npy").exists()


{"accepted": check_accepted, "refused": check_refused}[sys.argv[1]]()
