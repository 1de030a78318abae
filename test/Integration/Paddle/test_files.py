"""Files as people have them, right and wrong, and the command line."""

import json
import pickle
import re

import pytest

from .tools import INPUTS, call, fold, optimize, refuse, translate
from .writer import Block, Pir, field

PIR = (INPUTS / "network.json").read_bytes()
DESC = (INPUTS / "loop.pdmodel").read_bytes()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_resaved_json(encoding):
    text = json.dumps(json.loads(PIR), indent=1, ensure_ascii=False)
    resaved = ("\n" + text + "\n").replace("\n", "\r\n").encode(encoding)
    assert translate(resaved) == translate(PIR)


def test_non_ascii_names_and_paths(tmp_path):
    pir = Pir()
    shape = pir.op("shape64", [pir.data('图="像"', "float32", [-1, -1])], "int64", [2])
    program = pir.save(shape)
    assert fold(program, '--input-shape=图="像"=2x3') == [[2, 3]]
    source, output = tmp_path / "模型 é", tmp_path / "结果.mlir"
    source.write_bytes(program)
    call("subfloor-translate", "--import-paddle", source, "-o", output)
    # Only the name of the file differs, in the locations.
    unnamed = re.sub(r'loc\("[^("]*', 'loc("<stdin>', output.read_text())
    assert unnamed == translate(program)


def test_program_desc_that_starts_like_json():
    def padded(length):
        desc = Block()
        desc.var("v" * length, "int64", [])
        return desc.save()

    program = next(p for p in map(padded, range(1, 120)) if p.startswith(b"\n{"))
    assert "func.func @main()" in translate(program)


def nested_blocks(depth):
    desc = block = Block()
    for _ in range(depth):
        parent, block = block, Block(block)
        parent.op("while", "scope", sub_block=block)
    return desc.save()


def nested_regions(depth):
    program = json.loads(Pir().save())
    region = program["program"]["regions"][0]
    for _ in range(depth):
        inner = {"blocks": [{"ops": []}]}
        region["blocks"][0]["ops"].append({"#": "1.if", "regions": [inner]})
        region = inner
    return json.dumps(program).encode()


@pytest.mark.parametrize("nest", [nested_blocks, nested_regions])
def test_nesting(nest):
    assert optimize(translate(nest(64))).count("({") == 64
    assert "nested too deeply" in refuse(nest(70))


def own_parent():
    desc = Block()
    desc.op("while", "scope", sub_block=desc)
    return desc.save()


BAD_FILES = {
    "the file is empty": b"",
    "the JSON is truncated": PIR[:5000],
    "corrupt JSON: parse error at line 1, column 13": PIR.replace(b":", b";", 1),
    "the JSON is nested too deeply": b"[" * 1_000_000,
    "this is JSON, but not a Paddle program": b'{"architectures": []}',
    "unknown PIR version 99": Pir().save(version=99),
    "key 'TT' not found": PIR.replace(b'"TT"', b'"T"'),
    "expected an integer, but found a JSON string": PIR.replace(b"[-1,", b'["n",'),
    "value 9 is used before it is defined": Pir().save(9),
    "ProgramDesc is truncated": DESC[:1000],
    "block 1 is missing": field(
        1, b"\x08\x00" + field(4, field(4, b"\x10\x08\x60\x01"))
    ),
    "belongs to two ops, or to itself": own_parent(),
    "invalid protobuf": field(1, b"\x08\x00\x07"),
    "an op has no valid name": field(1, b"\x08\x00" + field(4, b"")),
    "unknown ProgramDesc version 9000000": Block().save(version=9_000_000),
    "changed its line endings": DESC.replace(b"\n", b"\r\n"),
    "looks like a weights file": bytes(16) + b"\x04\0\0\0\x08\x05\x10\x01" + bytes(4),
    "(.pdiparams or .pdparams)": pickle.dumps({"weight": [1.0]}),
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\n",
    "neither a PIR program": b"module {}",
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_file(cause, tmp_path):
    source, output = tmp_path / "model", tmp_path / "out.mlir"
    source.write_bytes(BAD_FILES[cause])
    message = refuse(b"", source, "-o", output)
    assert f"{source}: " in message
    assert cause in message
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("image=1", "there is no input 'image'; the inputs are: x1, x0\n"),
        ("x0=1x3", "'x0' is a tensor<?x3x?x?xf32>, so its shape cannot be [1, 3]"),
        ("x0=1x4x8x8", "cannot be [1, 4, 8, 8]"),
        ("x0=1,3,8,8", "must have the form name=1x3x48x320"),
        ("1x3x8x8", "must have the form"),
    ],
)
def test_bad_input_shape(flag, cause):
    assert cause in refuse(PIR, f"--input-shape={flag}")
